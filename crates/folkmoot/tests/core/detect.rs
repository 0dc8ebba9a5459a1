//! The detector with the paper's fusion, and the scorer.

use folkmoot::detect::{Agent, DetectError, Detector, Scorer, Step};
use folkmoot::network::{Policy, Weighting};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::{assert_close, directed_policy, policy, rng, seeded};

fn normalised(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total: f64 = values.clone().sum();
    values.map(|value| value / total).collect()
}

/// The paper's (1) and (2), in probabilities: ψ ∝ μ^(1−δ) L^δ, then μ ∝ Π ψ^a. Classic social
/// learning has no δ, and both powers are 1.
fn step_in_probabilities(
    beliefs: &[Vec<f64>],
    likelihoods: &[f64],
    policy: &Policy,
    delta: Option<f64>,
) -> Vec<Vec<f64>> {
    let agents = beliefs.len();
    let hypotheses = beliefs[0].len();
    let old_power = 1.0 - delta.unwrap_or(0.0);
    let new_power = delta.unwrap_or(1.0);

    let adapt = |k: usize, h: usize| {
        beliefs[k][h].powf(old_power) * likelihoods[k * hypotheses + h].powf(new_power)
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

fn assert_follows_the_paper(agents: usize, hypotheses: usize, delta: Option<f64>, seed: u64) {
    let policy = directed_policy(agents, Weighting::Random, seed);
    let step = match delta {
        Some(delta) => Step::adaptive(delta).unwrap(),
        None => Step::CLASSIC,
    };
    let mut detector = Detector::new(policy.clone(), hypotheses, step).unwrap();
    let mut beliefs = vec![vec![1.0 / hypotheses as f64; hypotheses]; agents];
    let mut rng = rng(seed);

    for _ in 0..60 {
        let likelihoods: Vec<f64> = (0..agents * hypotheses)
            .map(|_| rng.random_range(0.01..3.0))
            .collect();
        let evidence: Vec<f64> = likelihoods.iter().map(|value| value.ln()).collect();
        detector.step(&evidence).unwrap();
        beliefs = step_in_probabilities(&beliefs, &likelihoods, &policy, delta);

        for (agent, expected) in detector.agents().iter().zip(&beliefs) {
            for (found, &belief) in agent.log_beliefs().zip(expected) {
                assert_close(found, belief.ln(), 1e-10);
                assert!(belief <= expected[agent.likeliest()]);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn beliefs_match_the_papers_equations(
        agents in 1..9_usize,
        hypotheses in 2..6_usize,
        delta in prop::option::of(prop_oneof![0.001..1.0, Just(1.0)]),
        seed: u64,
    ) {
        assert_follows_the_paper(agents, hypotheses, delta, seed);
    }
}

#[test]
fn beliefs_are_finite_after_ten_million_steps() {
    let assert_ends_at = |step: Step, limit: f64| {
        let mut detector = Detector::new(policy("path", 2, Weighting::Random), 2, step).unwrap();
        let extremes = [-1e300, 1e300, f64::NEG_INFINITY, 0.0];
        for _ in 0..10_000_000 {
            detector.step(&extremes).unwrap();
        }

        let beliefs: Vec<f64> = detector.agents()[0].log_beliefs().collect();
        assert_close(beliefs[0], limit, 1e-6 * -limit);
        assert_eq!(beliefs[1], 0.0);
    };

    std::thread::scope(|scope| {
        scope.spawn(|| assert_ends_at(Step::adaptive(0.1).unwrap(), -700.0));
        scope.spawn(|| assert_ends_at(Step::CLASSIC, -7e9));
    });
}

#[test]
fn a_complete_graph_gives_everyone_the_mean_evidence() {
    let complete = policy("complete", 3, Weighting::Metropolis);
    let mut detector = Detector::new(complete, 2, Step::CLASSIC).unwrap();
    detector.step(&[0.0, -1.0, 0.0, -2.0, 0.0, -6.0]).unwrap();

    for agent in detector.agents() {
        assert_close(agent.scores[0] - agent.scores[1], 3.0, 1e-14);
    }
}

#[test]
fn missing_evidence_is_flat_and_ties_go_to_the_first() {
    let missing = [-9.0, f64::NAN, 0.0];
    let impossible = [f64::NEG_INFINITY; 3];
    let tied = [-1.0, 2.0, 2.0];
    let mut detector = Detector::alone(3, 3, Step::CLASSIC).unwrap();
    detector
        .step(&[missing, impossible, tied].concat())
        .unwrap();

    assert_eq!(detector.decisions().collect::<Vec<_>>(), [0, 0, 1]);
    let uniform = Agent::new(3).unwrap();
    assert_eq!(detector.agents()[0], uniform);
    assert_eq!(detector.agents()[1], uniform);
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
}

#[test]
fn a_step_size_is_above_0_and_at_most_1() {
    for delta in [0.0, -0.1, 1.1, f64::NAN] {
        assert!(Step::adaptive(delta).is_err());
    }
}

#[test]
fn an_agent_with_no_memory_is_stored_as_its_scores() {
    let stored = r#"{"scores":[0.0,0.0]}"#;
    let agent = Agent::new(2).unwrap();
    assert_eq!(serde_json::to_string(&agent).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Agent>(stored).unwrap(), agent);
}

#[test]
fn the_adaptive_agent_follows_a_change_that_the_classic_one_lags() {
    let steps_to_switch = |step: Step| {
        let mut detector = Detector::alone(1, 2, step).unwrap();
        for _ in 0..1000 {
            detector.step(&[0.0, -1.0]).unwrap();
        }

        let mut steps = 0;
        while detector.agents()[0].decision() == Some(0) {
            detector.step(&[-1.0, 0.0]).unwrap();
            steps += 1;
        }
        steps
    };

    // The ratio crosses zero when (1 − δ)^n < 1/2.
    assert_eq!(steps_to_switch(Step::adaptive(0.1).unwrap()), 7);
    assert_eq!(steps_to_switch(Step::CLASSIC), 1001);
}

#[test]
fn scores_match_a_count_by_hand() {
    let mut scorer = Scorer::new(1);
    assert_eq!(scorer.score(0), None);

    // Class 1 never occurs, and class 3 is one that no agent can decide.
    let labels = [0, 0, 0, 0, 2, 2, 3, 3];
    let decisions = [0, 0, 1, 0, 0, 2, 2, 2];
    for (label, decision) in labels.into_iter().zip(decisions) {
        scorer.add(label, [Some(decision)].into_iter());
    }

    let score = scorer.score(0).unwrap();
    assert_eq!(score.accuracy, 0.5);
    assert_eq!(score.balanced_accuracy, 1.25 / 3.0);
    assert_eq!(score.mean_delay, Some(1.5));
}
