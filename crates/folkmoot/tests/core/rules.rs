//! Expected values for the central rules that no dense network statement covers.
//!
//! Each rule is stated again here from its paper, in plain weights and with no shared code. The
//! listed forecasts come from the same formulas in 50-digit arithmetic.

use folkmoot::forecast::{Rule, Settings, Signal};

use crate::support::*;

/// Three experts over six rounds. The second sleeps in the third.
fn table() -> Rounds {
    vec![
        (vec![10.0, 14.0, 11.0], 11.0),
        (vec![12.0, 13.0, 9.0], 12.5),
        (vec![11.0, f64::NAN, 15.0], 12.0),
        (vec![13.0, 10.0, 12.0], 10.5),
        (vec![9.0, 12.0, 16.0], 11.0),
        (vec![14.0, 11.0, 10.0], 12.0),
    ]
}

fn awake(x: &[f64]) -> Vec<usize> {
    (0..x.len()).filter(|&k| !x[k].is_nan()).collect()
}

fn weighted_mean(w: &[f64], x: &[f64]) -> f64 {
    let total: f64 = awake(x).iter().map(|&k| w[k]).sum();
    awake(x).iter().map(|&k| w[k] * x[k] / total).sum()
}

/// What an expert that forecast x gains on the mix f, under square loss.
fn regret(signal: Signal, f: f64, x: f64, y: f64) -> f64 {
    match signal {
        Signal::Gradient => 2.0 * (f - y) * (f - x),
        _ => (f - y).powi(2) - (x - y).powi(2),
    }
}

fn plain_boa(signal: Signal, rounds: &Rounds) -> Vec<Vec<f64>> {
    let n = rounds[0].0.len();
    let mut q = vec![0.0_f64; n];
    let mut v = vec![0.0_f64; n];
    let mut issued = Vec::new();
    for (x, y) in rounds {
        let tried: Vec<usize> = awake(x).into_iter().filter(|&k| v[k] > 0.0).collect();
        let h = |k: usize| 1.0 / (2.2 * v[k]).sqrt();
        let u = |k: usize| h(k) * (h(k) * q[k]).exp();
        let mut w = vec![1.0; n];
        for &k in &tried {
            w[k] = tried.len() as f64 * u(k) / tried.iter().map(|&l| u(l)).sum::<f64>();
        }

        let f = weighted_mean(&w, x);
        for k in awake(x) {
            let r = regret(signal, f, x[k], *y);
            v[k] += r * r;
            if v[k] > 0.0 {
                q[k] += r - r * r / (2.2 * v[k]).sqrt();
            }
        }
        issued.push(vec![f]);
    }
    issued
}

fn plain_fixed_share(signal: Signal, eta: f64, alpha: f64, rounds: &Rounds) -> Vec<Vec<f64>> {
    let n = rounds[0].0.len();
    let mut w = vec![1.0 / n as f64; n];
    let mut issued = Vec::new();
    for (x, y) in rounds {
        let f = weighted_mean(&w, x);
        for k in awake(x) {
            w[k] *= (eta * regret(signal, f, x[k], *y)).exp();
        }
        let total: f64 = w.iter().sum();
        for weight in &mut w {
            *weight = alpha / n as f64 + (1.0 - alpha) * *weight / total;
        }
        issued.push(vec![f]);
    }
    issued
}

fn boa(signal: Signal) -> Settings {
    Settings {
        rule: Rule::Boa,
        signal: Some(signal),
        ..unscreened()
    }
}

fn fixed_share(signal: Signal, eta: f64, alpha: Option<f64>) -> Settings {
    Settings {
        rule: Rule::FixedShare,
        eta: Some(eta),
        alpha,
        ..boa(signal)
    }
}

fn forecasts(settings: Settings, rounds: &Rounds) -> Vec<Vec<f64>> {
    replay(&mut forecaster(settings, rounds[0].0.len(), None), rounds).0
}

#[test]
fn boa_has_its_expected_values() {
    let expected = [vec![
        11.666666666666666,
        10.015304577265635,
        12.362617437777413,
        12.025205206257956,
        11.5241929422103,
        12.478289890519681,
    ]];
    assert_same_forecasts(
        &forecasts(boa(Signal::Gradient), &table()),
        &expected,
        1e-13,
    );
    assert_same_forecasts(&plain_boa(Signal::Gradient, &table()), &expected, 1e-13);
}

#[test]
fn fixed_share_has_its_expected_values() {
    let expected = [vec![
        11.666666666666666,
        11.100063346169218,
        11.667168629678244,
        11.735529639134898,
        11.95387630660803,
        12.37692376617309,
    ]];
    let settings = fixed_share(Signal::Gradient, 0.2, Some(0.1));
    assert_same_forecasts(&forecasts(settings, &table()), &expected, 1e-13);
    let plain = plain_fixed_share(Signal::Gradient, 0.2, 0.1, &table());
    assert_same_forecasts(&plain, &expected, 1e-13);
}

#[test]
fn both_match_their_plain_statements_on_random_rounds() {
    for (seed, signal) in [(1, Signal::Gradient), (2, Signal::Regret)] {
        let rounds = random_rounds(11, 60, 0.2, seed);
        let found = forecasts(boa(signal), &rounds);
        assert_same_forecasts(&found, &plain_boa(signal, &rounds), 1e-10);

        // The share is 0.01 by default.
        let found = forecasts(fixed_share(signal, 0.05, None), &rounds);
        assert_same_forecasts(
            &found,
            &plain_fixed_share(signal, 0.05, 0.01, &rounds),
            1e-10,
        );
    }
}
