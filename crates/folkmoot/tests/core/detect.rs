use folkmoot::detect::{Agent, DetectError, Detector, Scorer, Step};
use folkmoot::network::{Policy, Weighting};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::{assert_close, directed_policy, policy, rng, seeded};

fn normalised(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total: f64 = values.clone().sum();
    values.map(|value| value / total).collect()
}

/// The paper's (1) and (2), in probabilities: ψ ∝ μ^(1−δ) L^δ, then μ ∝ Π ψ^a.
fn step_in_probabilities(
    beliefs: &[Vec<f64>],
    likelihoods: &[f64],
    policy: &Policy,
    powers: (f64, f64),
) -> Vec<Vec<f64>> {
    let (agents, hypotheses) = (beliefs.len(), beliefs[0].len());
    let adapt = |k: usize, h: usize| {
        beliefs[k][h].powf(powers.0) * likelihoods[k * hypotheses + h].powf(powers.1)
    };
    let sent: Vec<_> = (0..agents)
        .map(|k| normalised((0..hypotheses).map(|h| adapt(k, h))))
        .collect();
    let combine = |k: usize, h: usize| {
        (0..agents)
            .map(|l| sent[l][h].powf(policy.weight(l, k)))
            .product()
    };
    (0..agents)
        .map(|k| normalised((0..hypotheses).map(|h| combine(k, h))))
        .collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn beliefs_match_the_papers_equations(
        agents in 1..9_usize, hypotheses in 2..6_usize, delta in prop_oneof![0.001..1.0, Just(1.0)], classic: bool, seed: u64,
    ) {
        let policy = directed_policy(agents, Weighting::Random, seed);
        let (step, powers) = if classic { (Step::CLASSIC, (1.0, 1.0)) } else { (Step::adaptive(delta).unwrap(), (1.0 - delta, delta)) };
        let mut detector = Detector::new(policy.clone(), hypotheses, step).unwrap();
        let mut beliefs = vec![vec![1.0 / hypotheses as f64; hypotheses]; agents];
        let mut rng = rng(seed);
        for _ in 0..60 {
            let likelihoods: Vec<f64> = (0..agents * hypotheses).map(|_| rng.random_range(0.01..3.0)).collect();
            detector.step(&likelihoods.iter().map(|value| value.ln()).collect::<Vec<_>>()).unwrap();
            beliefs = step_in_probabilities(&beliefs, &likelihoods, &policy, powers);
            for (agent, expected) in detector.agents().iter().zip(&beliefs) {
                agent.log_beliefs().zip(expected).for_each(|(found, belief)| assert_close(found, belief.ln(), 1e-10));
                prop_assert!(expected.iter().all(|&belief| belief <= expected[agent.decision()]));
            }
        }
    }
}

#[test]
fn beliefs_are_finite_after_ten_million_steps() {
    std::thread::scope(|scope| {
        for (step, limit) in [
            (Step::adaptive(0.1).unwrap(), -700.0),
            (Step::CLASSIC, -7e9),
        ] {
            scope.spawn(move || {
                let mut detector =
                    Detector::new(policy("path", 2, Weighting::Random), 2, step).unwrap();
                for _ in 0..10_000_000 {
                    detector
                        .step(&[-1e300, 1e300, f64::NEG_INFINITY, 0.0])
                        .unwrap();
                }
                let beliefs: Vec<f64> = detector.agents()[0].log_beliefs().collect();
                assert_close(beliefs[0], limit, 1e-6 * -limit);
                assert_eq!(beliefs[1], 0.0);
            });
        }
    });
}

#[test]
fn a_complete_graph_gives_everyone_the_mean_evidence() {
    let mut detector = Detector::new(
        policy("complete", 3, Weighting::Metropolis),
        2,
        Step::CLASSIC,
    )
    .unwrap();
    detector.step(&[0.0, -1.0, 0.0, -2.0, 0.0, -6.0]).unwrap();
    detector
        .agents()
        .iter()
        .for_each(|agent| assert_close(agent.message()[0] - agent.message()[1], 3.0, 1e-14));
}

#[test]
fn missing_evidence_is_flat_and_ties_go_to_the_first() {
    let mut detector = Detector::alone(3, 3, Step::CLASSIC).unwrap();
    let minus = f64::NEG_INFINITY;
    detector
        .step(&[-9.0, f64::NAN, 0.0, minus, minus, minus, -1.0, 2.0, 2.0])
        .unwrap();
    assert_eq!(detector.decisions().collect::<Vec<_>>(), [0, 0, 1]);
    assert_eq!(
        detector.agents()[..2],
        [Agent::new(3).unwrap(), Agent::new(3).unwrap()]
    );
}

#[test]
fn bad_evidence_changes_nothing() {
    let mut detector = Detector::alone(2, 2, Step::CLASSIC).unwrap();
    assert_eq!(
        detector.step(&[-1.0, 0.0, f64::INFINITY, 0.0]),
        Err(DetectError::InfiniteEvidence)
    );
    assert!(detector.step(&[-1.0, 0.0]).is_err());
    assert_eq!(detector.agents()[0], Agent::new(2).unwrap());
    assert!(
        [0.0, -0.1, 1.1, f64::NAN]
            .iter()
            .all(|&delta| Step::adaptive(delta).is_err())
    );
}

#[test]
fn the_adaptive_agent_follows_a_change_that_the_classic_one_lags() {
    let steps_to_switch = |step| {
        let mut agent = Agent::new(2).unwrap();
        (0..1000).for_each(|_| agent.adapt(step, &[0.0, -1.0]).unwrap());
        (1..).find(|_| {
            agent
                .adapt(step, &[-1.0, 0.0])
                .map(|()| agent.decision() == 1)
                .unwrap()
        })
    };
    // The ratio crosses zero when (1 − δ)^n < 1/2.
    assert_eq!(steps_to_switch(Step::adaptive(0.1).unwrap()), Some(7));
    assert_eq!(steps_to_switch(Step::CLASSIC), Some(1001));
}

#[test]
fn scores_match_a_count_by_hand() {
    let mut scorer = Scorer::new(1);
    assert_eq!(scorer.score(0), None);
    // Class 1 never occurs, and class 3 is one that no agent can decide.
    for (label, decision) in [
        (0, 0),
        (0, 0),
        (0, 1),
        (0, 0),
        (2, 0),
        (2, 2),
        (3, 2),
        (3, 2),
    ] {
        scorer.add(label, [decision].into_iter());
    }
    let score = scorer.score(0).unwrap();
    assert_eq!(
        (score.accuracy, score.balanced_accuracy, score.mean_delay),
        (0.5, 1.25 / 3.0, Some(1.5))
    );
}
