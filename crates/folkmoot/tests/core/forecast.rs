use folkmoot::forecast::{ForecastError, Forecaster, Loss, Rule, Settings, Signal};
use folkmoot::network::{Policy, Weighting};
use proptest::prelude::*;

use crate::support::*;

/// The networked algorithm with square loss, on dense matrices, as the paper's (8) stacks it: agent by agent.
fn naive_network(rule: Rule, signal: Signal, policy: &Policy, rounds: &Rounds) -> Vec<Vec<f64>> {
    let n = policy.agents();
    let (mut s, mut v, mut b) = (
        vec![vec![0.0_f64; n]; n],
        vec![vec![0.0; n]; n],
        vec![0.0_f64; n],
    );
    let mut issued = Vec::new();
    for (t, (x, y)) in rounds.iter().enumerate() {
        let awake: Vec<usize> = (0..n).filter(|&l| !x[l].is_nan()).collect();
        let mix = |k: usize| {
            let weight = |l: usize| match rule {
                _ if b[k] == 0.0 => 1.0,
                Rule::Hedge => {
                    ((8.0 * (n as f64).ln() / (t + 1) as f64).sqrt() / b[k] * s[k][l]).exp()
                }
                _ if awake.iter().all(|&l| s[k][l] <= 0.0) => 1.0,
                _ => s[k][l].max(0.0) / (v[k][l] + b[k] * b[k]),
            };
            awake.iter().map(|&l| weight(l) * x[l]).sum::<f64>()
                / awake.iter().map(|&l| weight(l)).sum::<f64>()
        };
        let f: Vec<f64> = (0..n).map(mix).collect();
        for k in 0..n {
            let own = if x[k].is_nan() { f[k] } else { x[k] };
            let r = match signal {
                Signal::Loss => -(own - y).powi(2),
                Signal::Regret => (f[k] - y).powi(2) - (own - y).powi(2),
                Signal::Gradient => 2.0 * (f[k] - y) * (f[k] - own),
            };
            s[k][k] += n as f64 * r;
            v[k][k] += n as f64 * r * r;
            b[k] = b[k].max(r.abs());
        }
        let average = |m: &[Vec<f64>], k: usize| {
            (0..n)
                .map(|e| (0..n).map(|l| policy.weight(l, k) * m[l][e]).sum())
                .collect()
        };
        (s, v) = (
            (0..n).map(|k| average(&s, k)).collect(),
            (0..n).map(|k| average(&v, k)).collect(),
        );
        b = (0..n)
            .map(|k| {
                (0..n)
                    .filter(|&l| policy.weight(l, k) > 0.0)
                    .map(|l| b[l])
                    .fold(0.0, f64::max)
            })
            .collect();
        issued.push(f);
    }
    issued
}

const NETWORKED: [(Rule, Signal); 5] = [
    (Rule::MlPol, Signal::Gradient),
    (Rule::MlPol, Signal::Regret),
    (Rule::Hedge, Signal::Loss),
    (Rule::Hedge, Signal::Regret),
    (Rule::Hedge, Signal::Gradient),
];

proptest! {
    #![proptest_config(seeded(20))]

    /// Directed weights also tell (8) from the Kronecker order of (9), which is correction 4.
    #[test]
    fn the_network_matches_a_dense_statement(experts in 8..24_usize, seed: u64) {
        let (rounds, policy) = (random_rounds(experts, 25, 0.15, seed), directed_policy(experts, Weighting::RandomDoubly, seed));
        for (rule, signal) in NETWORKED {
            let settings = Settings { rule, signal: Some(signal), ..unscreened() };
            let (issued, _) = replay(&mut forecaster(settings, experts, Some(policy.clone())), &rounds);
            assert_same_forecasts(&issued, &naive_network(rule, signal, &policy, &rounds), 1e-9);
        }
    }

    #[test]
    fn a_complete_graph_equals_the_central_result(experts in 1..12_usize, seed: u64) {
        let rounds = random_rounds(experts, 50, 0.15, seed);
        for (rule, signal) in NETWORKED {
            let settings = Settings { rule, signal: Some(signal), ..Settings::default() };
            let complete = Some(policy("complete", experts, Weighting::Metropolis));
            let (central, _) = replay(&mut forecaster(settings, experts, None), &rounds);
            let expected: Vec<_> = central.iter().map(|row| row.repeat(experts)).collect();
            assert_same_forecasts(&replay(&mut forecaster(settings, experts, complete), &rounds).0, &expected, 1e-10);
        }
    }

    #[test]
    fn regret_counts_the_rounds_in_which_each_expert_was_awake(sleep in 0.0..0.4, seed: u64) {
        let rounds = random_rounds(5, 40, sleep, seed);
        let ring = Some(policy("ring", 5, Weighting::Metropolis));
        let (issued, evaluation) = replay(&mut forecaster(Settings::default(), 5, ring), &rounds);
        for k in 0..5 {
            let excess = |l: usize| -> f64 {
                let awake = rounds.iter().zip(&issued).filter(|((x, _), _)| !x[l].is_nan());
                awake.map(|((x, y), f)| (f[k] - y).powi(2) - (x[l] - y).powi(2)).sum()
            };
            assert_close(evaluation.agent(k).unwrap().regret, (0..5).map(excess).fold(f64::MIN, f64::max), 1e-9);
        }
    }

    /// At the optimum, no expert's direction goes downhill, even with more experts than rounds or with copies.
    #[test]
    fn the_best_convex_combination_is_optimal(experts in 1..40_usize, length in 1..300_usize, seed: u64) {
        let mut rounds = random_rounds(experts, length, 0.0, seed);
        rounds.iter_mut().for_each(|(x, _)| x.push(x[0]));
        let (_, evaluation) = replay(&mut forecaster(Settings::default(), experts + 1, None), &rounds);
        let best = evaluation.baselines().unwrap().best_convex.unwrap();
        prop_assert!(best.weights.iter().all(|&weight| weight >= 0.0));
        assert_close(best.weights.iter().sum(), 1.0, 1e-12);
        let mix = |x: &[f64]| x.iter().zip(&best.weights).map(|(x, w)| x * w).sum::<f64>();
        let loss = rounds.iter().map(|(x, y)| (mix(x) - y).powi(2)).sum::<f64>() / length as f64;
        assert_close(best.performance.loss, loss, 1e-10);
        for l in 0..=experts {
            prop_assert!(rounds.iter().map(|(x, y)| (mix(x) - y) * (x[l] - mix(x))).sum::<f64>() > -1e-8);
        }
    }
}

#[test]
fn a_network_large_enough_for_threads_matches_the_dense_statement() {
    let (rounds, policy) = (
        random_rounds(150, 4, 0.0, 1),
        policy("regular:6", 150, Weighting::Metropolis),
    );
    let (issued, _) = replay(
        &mut forecaster(unscreened(), 150, Some(policy.clone())),
        &rounds,
    );
    assert_same_forecasts(
        &issued,
        &naive_network(Rule::MlPol, Signal::Gradient, &policy, &rounds),
        1e-9,
    );
}

#[test]
fn losses_and_slopes_have_their_values() {
    let at = |name: &str, forecast, outcome| name.parse::<Loss>().unwrap().value(forecast, outcome);
    assert_eq!(
        [at("square", 1.0, 4.0), at("absolute", 1.0, 4.0)],
        [9.0, 3.0]
    );
    assert_eq!(
        [at("pinball:0.75", 0.0, 4.0), at("pinball:0.75", 4.0, 0.0)],
        [3.0, 1.0]
    );
    assert_close(at("log", 0.25, 1.0), 4_f64.ln(), 1e-15);
    for loss in [Loss::Square, Loss::Absolute, Loss::Pinball(0.2), Loss::Log] {
        for (f, y) in [(0.3, 0.9), (0.7, 0.0)] {
            assert_close(
                loss.slope(f, y),
                (loss.value(f + 1e-6, y) - loss.value(f - 1e-6, y)) / 2e-6,
                1e-8,
            );
        }
    }
}

#[test]
fn certain_probabilities_are_softened_and_counted() {
    let mut forecaster = forecaster(
        Settings {
            loss: Loss::Log,
            ..Settings::default()
        },
        3,
        None,
    );
    let ticket = forecaster.predict(&[0.0, 1.0, 0.001]).unwrap();
    assert_eq!(ticket.experts(), [0.0, 1.0, 0.001]);
    assert_eq!(ticket.softened(Loss::Log), 2);

    // A sleeper on either side shows what each was mixed as.
    let low = forecaster.predict(&[0.0, f64::NAN, f64::NAN]).unwrap();
    let high = forecaster.predict(&[f64::NAN, 1.0, f64::NAN]).unwrap();
    assert_eq!([low.forecasts(), high.forecasts()], [[0.01], [0.99]]);
}

#[test]
fn baselines_match_a_count_by_hand() {
    let mut rounds = vec![(vec![0.0, 1.0, 8.0], 1.0), (vec![2.0, 4.0, 3.0], 1.0)];
    let baselines = |rounds: &Rounds| {
        replay(&mut forecaster(Settings::default(), 3, None), rounds)
            .1
            .baselines()
            .unwrap()
    };
    let awake = baselines(&rounds);
    let best = awake.best_expert.unwrap();
    assert_eq!(
        (
            awake.mean.loss,
            awake.median.loss,
            best.expert,
            best.performance.rmse
        ),
        (4.0, 2.0, 0, 1.0)
    );
    rounds[1].0[2] = f64::NAN;
    let sleepy = baselines(&rounds);
    assert_eq!(
        (sleepy.median.loss, sleepy.best_expert, sleepy.best_convex),
        (2.0, None, None)
    );
}

#[test]
fn late_outcomes_are_learnt_against_the_ticket_first_issued() {
    let mut forecaster = forecaster(
        Settings::default(),
        2,
        Some(policy("path", 2, Weighting::Metropolis)),
    );
    let tickets = [
        forecaster.predict(&[0.0, 2.0]).unwrap(),
        forecaster.predict(&[0.0, 4.0]).unwrap(),
    ];
    tickets
        .iter()
        .for_each(|ticket| assert!(forecaster.observe(ticket, 0.0).unwrap().is_empty()));
    // Both mixes were plain means, so the first expert earns 2·1·1 + 2·2·2.
    let states = forecaster.states(&["a".into(), "b".into()]).unwrap();
    assert_eq!(
        (&states[1].experts["a"], states[1].scale, states[1].rounds),
        (&vec![10.0, 68.0], 8.0, 2)
    );
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let settings = Settings {
        rule: Rule::Hedge,
        loss_bound: Some(1.0),
        ..Settings::default()
    };
    let mut forecaster = forecaster(settings, 2, None);
    assert_eq!(
        forecaster
            .predict(&[f64::NAN, f64::INFINITY])
            .unwrap_err()
            .expert(),
        Some(1)
    );
    let ticket = forecaster.predict(&[0.0, 2.0]).unwrap();
    assert_eq!(
        forecaster.observe(&ticket, 0.0),
        Err(ForecastError::LossAboveBound {
            expert: 1,
            loss: 4.0,
            bound: 1.0
        })
    );
    assert!(matches!(
        forecaster.observe(&ticket, 1e51),
        Err(ForecastError::BadOutcome { .. })
    ));
    assert_eq!(
        (forecaster.rounds(), forecaster.weights()),
        (0, vec![vec![0.5, 0.5]])
    );
}

#[test]
fn settings_that_do_not_fit_are_refused() {
    let base = Settings::default();
    for (settings, message) in [
        (
            Settings {
                eta: Some(1.0),
                ..base
            },
            "`eta` does not apply to `rule = \"mlpol\"`",
        ),
        (
            Settings {
                signal: Some(Signal::Loss),
                ..base
            },
            "gradient or regret",
        ),
        (
            Settings {
                rule: Rule::FixedShare,
                ..base
            },
            "give `eta`",
        ),
        (
            Settings {
                rule: Rule::Hedge,
                eta: Some(-1.0),
                ..base
            },
            "`eta` must be",
        ),
        (
            Settings {
                rule: Rule::Hedge,
                eta: Some(1.0),
                horizon: Some(5),
                ..base
            },
            "drop one",
        ),
        (
            Settings {
                loss: Loss::Pinball(1.0),
                ..base
            },
            "pinball level",
        ),
    ] {
        assert!(
            settings.method().unwrap_err().to_string().contains(message),
            "{settings:?}"
        );
    }
    let boa = Settings {
        rule: Rule::Boa,
        ..base
    }
    .method()
    .unwrap();
    assert!(Forecaster::networked(boa, policy("ring", 3, Weighting::Metropolis)).is_err());
    assert!(
        Forecaster::networked(
            base.method().unwrap(),
            policy("star", 3, Weighting::Uniform)
        )
        .is_err()
    );
}
