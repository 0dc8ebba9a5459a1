//! The regret bounds, and the corrections to the paper that they expose.

use folkmoot::forecast::{Bound, Evaluation, Loss, Rule, Settings, regret_bounds};
use folkmoot::network::{Policy, Topology, Weighting};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

const HEDGE: Settings = Settings {
    rule: Rule::Hedge,
    signal: None,
    loss: Loss::Absolute,
    eta: None,
    alpha: None,
    loss_bound: Some(1.0),
    horizon: None,
    no_correction: false,
    keep_outliers: false,
    interval: None,
};

/// Ten experts, of which one is always right and the others always lose 1, for 2000 rounds.
fn papers_case(settings: Settings, policy: Option<Policy>) -> (f64, Vec<Bound>) {
    let forecasts: Vec<f64> = (0..10).map(|expert| f64::from(expert > 0)).collect();
    let mut forecaster = forecaster(settings, 10, policy);
    let (_, evaluation) = replay(&mut forecaster, &vec![(forecasts, 0.0); 2000]);
    (
        evaluation.agent(0).unwrap().regret,
        regret_bounds(&forecaster, &evaluation),
    )
}

/// In that case, weights exp(−rate · loss) give a regret of Σ_t 9 / (9 + exp(rate · t)).
fn regret_at(rate: f64) -> f64 {
    (0..2000)
        .map(|round| 9.0 / (9.0 + (rate * f64::from(round)).exp()))
        .sum()
}

#[test]
fn corrections_1_and_2_mend_the_sign_and_the_factor_n() {
    let eta = (8.0 * 10_f64.ln() / 2000.0).sqrt();
    let complete = Some(policy("complete", 10, Weighting::Laplacian));
    let (regret, bounds) = papers_case(
        Settings {
            horizon: Some(2000),
            ..HEDGE
        },
        complete.clone(),
    );
    assert_close(bounds[0].value.unwrap(), 47.99, 0.005);
    assert_close(regret, 24.44, 0.005);
    assert_close(regret, regret_at(eta), 1e-9);
    // As printed, and then with the sign alone mended, which is the same as a rate N times too small.
    assert_close(regret_at(-eta / 10.0), 1988.97, 0.005);
    assert_close(
        papers_case(
            Settings {
                eta: Some(eta / 10.0),
                ..HEDGE
            },
            complete,
        )
        .0,
        240.38,
        0.005,
    );
}

#[test]
fn correction_5_evaluates_equation_13_at_the_papers_rate() {
    let ring = policy("ring", 10, Weighting::Laplacian);
    let (r, log_n) = (ring.mixing_rate().value, 10_f64.ln());
    let (_, bounds) = papers_case(
        Settings {
            horizon: Some(2000),
            ..HEDGE
        },
        Some(ring),
    );
    let eta = (8.0 * (1.0 - r) * log_n / (2000.0 + 20.0 * r)).sqrt();
    let c = 20.0 * eta * r / (1.0 - r);
    assert_eq!((bounds[0].name, bounds[0].vacuous), ("equation_13", true));
    assert_close(
        bounds[0].value.unwrap(),
        c.exp() * (log_n / eta + 250.0 * eta + c),
        1e-8,
    );
    assert!(bounds[0].value.unwrap() > 3000.0);
}

#[test]
fn the_additive_bound_is_290_on_the_ring_at_its_best_rate() {
    let at = |eta: f64| {
        papers_case(
            Settings {
                eta: Some(eta),
                ..HEDGE
            },
            Some(policy("ring", 10, Weighting::Laplacian)),
        )
        .1
    };
    // The bound is a/η + bη with a = ln N, so its least value is 2√(ab).
    let slope = at(1.0)[1].value.unwrap() - 10_f64.ln();
    let best = &at((10_f64.ln() / slope).sqrt())[1];
    assert_eq!(
        (best.name, best.vacuous, best.by_agent.len()),
        ("additive", false, 10)
    );
    assert_close(best.value.unwrap(), 290.0, 0.5);
}

#[test]
fn only_the_bounds_that_hold_are_reported() {
    let names = |settings, policy| {
        papers_case(settings, policy)
            .1
            .iter()
            .map(|bound| bound.name)
            .collect::<Vec<_>>()
    };
    let fixed = Settings {
        eta: Some(0.1),
        ..HEDGE
    };
    assert_eq!(names(HEDGE, None), ["equation_7"]);
    assert_eq!(names(fixed, None), ["equation_6"]);
    assert_eq!(
        names(fixed, Some(directed_policy(10, Weighting::Sinkhorn, 1))),
        ["additive"]
    );
    assert!(
        names(
            Settings {
                loss_bound: None,
                ..fixed
            },
            None
        )
        .is_empty()
    );
    let on = |name| {
        papers_case(HEDGE, Some(policy(name, 10, Weighting::Laplacian)))
            .1
            .remove(0)
    };
    assert_eq!(
        (on("ring").name, on("ring").value.unwrap().log10().floor()),
        ("equation_15", 179.0)
    );
    assert_eq!((on("path").value, on("path").vacuous), (None, true));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_adversary_never_breaks_a_reported_bound(
        experts in 1..9_usize,
        graph in 0..6_usize,
        rate in 0..3_usize,
        eta in 0.002..1.0,
        scale in prop_oneof![Just(1.0), 0.01..100.0],
        rounds in 1..400_u64,
        strategy in 0..4_usize,
        seed: u64,
    ) {
        let policy = match graph {
            0 => None,
            1 => Some(directed_policy(experts, Weighting::RandomDoubly, seed)),
            2 => Some(Weighting::RandomDoubly.policy(&Topology::Random(0.9).build(experts, false, seed).unwrap(), seed).unwrap()),
            _ => Some(policy(["complete", "ring", "star"][graph - 3], experts, Weighting::Laplacian)),
        };
        let (eta, horizon) = [(Some(eta / scale), None), (None, Some(rounds)), (None, None)][rate];
        let mut forecaster = forecaster(Settings { eta, horizon, loss_bound: Some(scale), ..HEDGE }, experts, policy);
        let mut evaluation = Evaluation::new(&forecaster);
        let (mut rng, victim) = (rng(seed), seed as usize % forecaster.agents());
        for round in 0..rounds {
            // With the outcome at 0, each expert's loss is its forecast. The adversary sees the victim's weights.
            let weights = forecaster.weights().swap_remove(victim);
            let heaviest = weights.iter().copied().fold(0.0, f64::max);
            let loses = |expert: usize| match strategy {
                0 => weights[expert] >= 1.0 / experts as f64 && (expert > 0 || weights[0] > 1.0 / experts as f64),
                1 => Some(expert) == weights.iter().position(|&weight| weight == heaviest),
                2 => expert != usize::from(3 * round > rounds),
                _ => rng.random(),
            };
            let losses: Vec<f64> = (0..experts).map(loses).map(|loses| scale * f64::from(loses)).collect();
            let ticket = forecaster.predict(&losses).unwrap();
            forecaster.observe(&ticket, 0.0).unwrap();
            evaluation.add(&ticket, 0.0);
        }
        let bounds = regret_bounds(&forecaster, &evaluation);
        prop_assert!(!bounds.is_empty() || (graph, rate) == (1, 2));
        for (bound, agent) in bounds.iter().flat_map(|bound| (0..forecaster.agents()).map(move |agent| (bound, agent))) {
            let limit = bound.by_agent.get(agent).copied().or(bound.value).unwrap_or(f64::INFINITY);
            prop_assert!(evaluation.agent(agent).unwrap().regret <= limit, "{:?}", bound);
        }
    }
}
