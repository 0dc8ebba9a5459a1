//! The relay: against a naive filter, and the recorded form against real messages.

use folkmoot::detect::{Agent, Detector, Fusion, Guard, Method, Readout, Relay};
use folkmoot::network::{Policy, Weighting};

use crate::support::{assert_close, directed_policy, normal, policy, rng};

const AGENTS: usize = 7;
const HYPOTHESES: usize = 3;
const RATE: f64 = 0.02;

fn relay(exchanges: usize) -> Relay {
    let readout = Readout::Filter { switch_rate: RATE };
    Relay {
        exchanges,
        ..Relay::new(AGENTS, HYPOTHESES, readout)
    }
}

/// Scores near ±1 are typical, and ±3 is the most that is believed.
fn guarded(exchanges: usize) -> Relay {
    let typical = |class| (0..HYPOTHESES).map(move |h| if h == class { 1.0 } else { -0.5 });
    let guard = Guard {
        least: vec![-3.0; HYPOTHESES],
        greatest: vec![3.0; HYPOTHESES],
        typical: (0..HYPOTHESES)
            .map(|class| typical(class).collect())
            .collect(),
        usual: 1.0,
    };
    Relay {
        guards: vec![guard; AGENTS],
        ..relay(exchanges)
    }
}

fn ring() -> Policy {
    policy("ring", AGENTS, Weighting::Metropolis)
}

fn recorded(relay: &Relay, policy: &Policy) -> Detector {
    Method::Relay(relay.clone())
        .detector(policy, relay.hypotheses)
        .unwrap()
}

fn truth(row: usize) -> usize {
    row / 40 % HYPOTHESES
}

/// Noisy evidence for the truth, by agent and then hypothesis.
fn evidence(rows: usize) -> Vec<Vec<f64>> {
    let mut rng = rng(1);
    let mut all = Vec::new();
    for row in 0..rows {
        let mean = |index: usize| {
            if index % HYPOTHESES == truth(row) {
                1.5
            } else {
                0.0
            }
        };
        let value = |index| mean(index) + 0.5 * normal(&mut rng);
        all.push((0..AGENTS * HYPOTHESES).map(value).collect());
    }
    all
}

/// Agent 2 says with all its might that the next class holds.
fn with_a_liar(mut rows: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for (row, evidence) in rows.iter_mut().enumerate() {
        evidence[2 * HYPOTHESES + (truth(row) + 1) % HYPOTHESES] = 1e6;
    }
    rows
}

#[test]
fn beliefs_are_those_of_a_naive_filter_on_late_sums() {
    let rows = evidence(100);
    for exchanges in [1, 2, 3] {
        let mut detector = recorded(&relay(exchanges), &ring());
        let mut p = [[1.0 / 3.0; HYPOTHESES]; AGENTS];
        for (row, evidence) in rows.iter().enumerate() {
            detector.step(evidence).unwrap();
            for (k, p) in p.iter_mut().enumerate() {
                let mut z = [0.0; HYPOTHESES];
                for l in 0..AGENTS {
                    let hops = k.abs_diff(l).min(AGENTS - k.abs_diff(l));
                    if let Some(then) = row.checked_sub(hops.div_ceil(exchanges).max(1) - 1) {
                        z = std::array::from_fn(|h| z[h] + rows[then][l * HYPOTHESES + h]);
                    }
                }
                let best = z.into_iter().fold(f64::MIN, f64::max);
                let prior = p.map(|p| (1.0 - RATE) * p + RATE * (1.0 - p) / 2.0);
                *p = std::array::from_fn(|h| prior[h] * (z[h] - best).max(-5.0).exp());
                let total: f64 = p.iter().sum();
                *p = p.map(|p| p / total);

                let tempered: f64 = p.iter().map(|p| p.powf(0.4)).sum();
                for (found, p) in detector.agents()[k].log_beliefs().zip(*p) {
                    assert_close(found.exp(), p.powf(0.4) / tempered, 1e-10);
                }
            }
        }
    }
}

#[test]
fn the_recorded_relay_equals_real_messages_to_the_last_bit() {
    let mut rows = with_a_liar(evidence(150));
    for evidence in &mut rows[60..90] {
        evidence[..HYPOTHESES].fill(f64::NAN);
    }
    let mut policies = vec![directed_policy(AGENTS, Weighting::Uniform, 1)];
    policies.extend(
        ["ring", "path", "star", "complete"]
            .map(|graph| policy(graph, AGENTS, Weighting::Metropolis)),
    );

    for policy in policies {
        for relay in [relay(1), guarded(1), guarded(2)] {
            let mut by_formula = recorded(&relay, &policy);
            let mut by_messages = Detector::new(policy.clone(), HYPOTHESES, relay).unwrap();
            for evidence in &rows {
                by_formula.step(evidence).unwrap();
                by_messages.step(evidence).unwrap();
                let shown = |detector: &Detector| -> Vec<Agent> {
                    detector
                        .agents()
                        .iter()
                        .map(Agent::without_memory)
                        .collect()
                };
                assert_eq!(shown(&by_formula), shown(&by_messages));
            }
        }
    }
}

/// The share of right decisions, and of rows in which the liar is muted, at an honest agent.
fn outcome(relay: &Relay, rows: &[Vec<f64>]) -> [f64; 2] {
    let mut detector = recorded(relay, &ring());
    let mut counts = [0.0; 2];
    for (row, evidence) in rows.iter().enumerate() {
        detector.step(evidence).unwrap();
        let agent = &detector.agents()[5];
        counts[0] += f64::from(agent.decision() == Some(truth(row)));
        counts[1] += f64::from(agent.muted == Some(2));
    }
    counts.map(|count| count / rows.len() as f64)
}

#[test]
fn the_guard_mutes_a_crude_liar_and_nobody_else() {
    let honest = evidence(400);
    let lying = with_a_liar(honest.clone());
    assert_eq!(outcome(&guarded(1), &honest), outcome(&relay(1), &honest));

    assert!(outcome(&relay(1), &lying)[0] < 0.1);
    let [right, muted] = outcome(&guarded(1), &lying);
    assert!(right > 0.9 && muted > 0.95, "{right} {muted}");
}

#[test]
fn nothing_is_decided_until_evidence_arrives() {
    let path = policy("path", AGENTS, Weighting::Metropolis);
    let averaging = Method::Average { delta: Some(0.1) };
    for method in [Method::Relay(relay(1)), averaging] {
        let mut detector = method.detector(&path, HYPOTHESES).unwrap();
        let mut evidence = [f64::NAN; AGENTS * HYPOTHESES];
        for _ in 0..50 {
            detector.step(&evidence).unwrap();
        }
        assert!(
            detector
                .agents()
                .iter()
                .all(|agent| agent.decision().is_none())
        );

        // It travels one link in each row.
        evidence[..HYPOTHESES].copy_from_slice(&[0.0, 1.0, 0.0]);
        for reach in 1..AGENTS {
            detector.step(&evidence).unwrap();
            for (number, agent) in detector.agents().iter().enumerate() {
                assert_eq!(agent.decision(), (number <= reach).then_some(1));
            }
        }
    }
}

#[test]
fn a_long_silence_ends_in_no_decision_and_never_in_another() {
    for method in [
        Method::Relay(relay(1)),
        Method::Average { delta: Some(0.3) },
    ] {
        let mut detector = method.detector(&ring(), HYPOTHESES).unwrap();
        detector.step(&[0.0, 1.0, 3.0].repeat(AGENTS)).unwrap();
        for _ in 0..3000 {
            detector.step(&[0.0; AGENTS * HYPOTHESES]).unwrap();
            let mut decisions = detector.agents().iter().map(Agent::decision);
            assert!(decisions.all(|decision| decision.is_none_or(|decided| decided == 2)));
        }
        assert!(
            detector
                .agents()
                .iter()
                .all(|agent| agent.decision().is_none())
        );
    }
}

#[test]
fn evidence_that_cancels_is_still_a_tie_for_the_first_hypothesis() {
    let pair = policy("complete", 2, Weighting::Metropolis);
    let mut detector = Method::Average { delta: None }.detector(&pair, 2).unwrap();
    detector.step(&[0.0, -1.0, -1.0, 0.0]).unwrap();
    assert_eq!(detector.agents()[1].decision(), Some(0));
}

#[test]
fn an_entry_counts_until_it_is_stale_and_idling_equals_empty_rounds() {
    let relay = relay(1);
    let mut detector = Detector::new(ring(), HYPOTHESES, relay.clone()).unwrap();
    for evidence in evidence(20) {
        detector.step(&evidence).unwrap();
    }

    // The agent hears nobody any more. Its neighbours' entries were new, so they last longest.
    let mut agent = detector.agents()[0].clone();
    let round = |agent: &mut Agent| {
        relay.adapt(agent, 0, &[f64::NAN; HYPOTHESES]);
        relay.conclude(agent);
        let message = relay.message(agent, 0, None);
        message[1 + HYPOTHESES..]
            .iter()
            .any(|&number| number != 0.0)
    };
    let rounds_held = (0..100).take_while(|_| round(&mut agent)).count();
    assert_eq!(rounds_held, AGENTS + 10);

    let mut idled = agent.clone();
    relay.idle(&mut idled, 29);
    round(&mut idled);
    for _ in 0..30 {
        round(&mut agent);
    }
    for (found, expected) in idled.scores.iter().zip(&agent.scores) {
        assert_close(*found, *expected, 1e-12);
    }
}
