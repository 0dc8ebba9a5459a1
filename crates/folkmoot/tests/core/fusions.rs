//! The moves of a fusion, with one that has memory and exists only here.

use folkmoot::detect::{Agent, Detector, Fusion, Heard, Sent, Step};
use folkmoot::network::{Policy, Weighting};

use crate::support::{assert_close, normal, policy, rng};

const AGENTS: usize = 5;
const HYPOTHESES: usize = 2;
/// The numbers in an entry of the relay: the round in which evidence was made, then the evidence.
const ENTRY: usize = 1 + HYPOTHESES;

/// Each agent holds the newest evidence that it has seen from every agent, and passes it on. Its
/// scores are the sum of what it holds.
#[derive(Debug, Clone, Copy)]
struct Relay {
    exchanges: usize,
}

impl Fusion for Relay {
    fn memory_len(&self, _: usize) -> usize {
        AGENTS * ENTRY
    }

    fn exchanges(&self) -> usize {
        self.exchanges
    }

    fn adapt(&self, agent: &mut Agent, number: usize, evidence: &[f64]) {
        let own = &mut agent.fusion_memory[number * ENTRY..][..ENTRY];
        own[0] += 1.0;
        own[1..].copy_from_slice(evidence);
    }

    /// Each entry after the number of the agent that made it. Nobody is sent their own.
    fn message(&self, agent: &Agent, _: usize, to: Option<usize>) -> Vec<f64> {
        let mut message = Vec::new();
        for (maker, entry) in agent.fusion_memory.chunks(ENTRY).enumerate() {
            if Some(maker) != to {
                message.push(maker as f64);
                message.extend(entry);
            }
        }
        message
    }

    fn is_plausible(&self, _: usize, message: &[f64]) -> bool {
        message.len().is_multiple_of(1 + ENTRY)
    }

    fn combine(&self, agent: &mut Agent, heard: Heard) {
        for message in heard {
            for sent in message.numbers.chunks(1 + ENTRY) {
                let maker = sent[0] as usize;
                let entry = &sent[1..];
                let held = &mut agent.fusion_memory[maker * ENTRY..][..ENTRY];
                if entry[0] > held[0] {
                    held.copy_from_slice(entry);
                }
            }
        }
    }

    fn conclude(&self, agent: &mut Agent) {
        for (hypothesis, score) in agent.scores.iter_mut().enumerate() {
            let entries = agent.fusion_memory.chunks(ENTRY);
            *score = entries.map(|entry| entry[1 + hypothesis]).sum();
        }
    }

    fn idle(&self, _: &mut Agent, _: u64) {}
}

/// Evidence by row, then agent, then hypothesis.
fn random_evidence(rows: usize) -> Vec<Vec<f64>> {
    let mut rng = rng(1);
    let mut row = || (0..AGENTS * HYPOTHESES).map(|_| normal(&mut rng)).collect();
    (0..rows).map(|_| row()).collect()
}

fn on_a_path(fusion: impl Fusion + 'static) -> Detector {
    let path = policy("path", AGENTS, Weighting::Metropolis);
    Detector::new(path, HYPOTHESES, fusion).unwrap()
}

#[test]
fn relayed_evidence_moves_one_link_in_each_exchange() {
    let evidence = random_evidence(10);
    for exchanges in 1..=4 {
        let mut detector = on_a_path(Relay { exchanges });
        for row in &evidence {
            detector.step(row).unwrap();
        }

        for (receiver, agent) in detector.agents().iter().enumerate() {
            let mut expected = 0.0;
            for maker in 0..AGENTS {
                let hops = receiver.abs_diff(maker);
                let rows_late = hops.div_ceil(exchanges).saturating_sub(1);
                expected += evidence[evidence.len() - 1 - rows_late][maker * HYPOTHESES];
            }
            assert_close(agent.scores[0], expected, 1e-14);
        }
    }
}

#[test]
fn a_fusion_with_memory_resumes_from_its_agents() {
    let relay = Relay { exchanges: 1 };
    let mut uncut = on_a_path(relay);
    for row in random_evidence(10) {
        let stored = serde_json::to_string(uncut.agents()).unwrap();
        let agents: Vec<Agent> = serde_json::from_str(&stored).unwrap();
        let mut resumed = on_a_path(relay);
        resumed.restore(agents).unwrap();

        uncut.step(&row).unwrap();
        resumed.step(&row).unwrap();
        assert_eq!(resumed.agents(), uncut.agents());
    }
}

#[test]
fn the_agents_of_another_fusion_are_refused() {
    let mut relaying = on_a_path(Relay { exchanges: 1 });
    let mut averaging = on_a_path(Step::CLASSIC);
    assert!(relaying.restore(averaging.agents().to_vec()).is_err());
    assert!(averaging.restore(relaying.agents().to_vec()).is_err());
}

/// A round as agents on separate hosts take it, each sending one message to all its neighbours.
fn step_one_by_one(fusion: &dyn Fusion, policy: &Policy, agents: &mut [Agent], evidence: &[f64]) {
    for (number, own) in evidence.chunks(HYPOTHESES).enumerate() {
        fusion.adapt(&mut agents[number], number, own);
    }

    for _ in 0..fusion.exchanges() {
        let mut sent = Vec::new();
        for (number, agent) in agents.iter().enumerate() {
            let message = fusion.message(agent, number, None);
            assert!(fusion.is_plausible(HYPOTHESES, &message));
            sent.push(message);
        }
        for (number, agent) in agents.iter_mut().enumerate() {
            let links = policy.heard_by(number);
            let mut heard = links.map(|(from, weight)| Sent {
                from,
                weight,
                numbers: &sent[from],
            });
            fusion.combine(agent, &mut heard);
        }
    }

    for agent in agents {
        fusion.conclude(agent);
    }
}

fn assert_same_one_by_one(fusion: impl Fusion + Copy + 'static, policy: &Policy) {
    let mut detector = Detector::new(policy.clone(), HYPOTHESES, fusion).unwrap();
    let mut agents = detector.agents().to_vec();
    for row in random_evidence(10) {
        detector.step(&row).unwrap();
        step_one_by_one(&fusion, policy, &mut agents, &row);

        for (found, expected) in detector.agents().iter().zip(&agents) {
            assert_eq!(found.fusion_memory, expected.fusion_memory);
            for (&found, &expected) in found.scores.iter().zip(&expected.scores) {
                assert_close(found, expected, 1e-14);
            }
        }
    }
}

#[test]
fn a_detector_equals_its_agents_run_one_by_one() {
    for graph in ["ring", "star", "complete"] {
        let policy = policy(graph, AGENTS, Weighting::Metropolis);
        assert_same_one_by_one(Step::adaptive(0.2).unwrap(), &policy);
        assert_same_one_by_one(Step::CLASSIC, &policy);
        assert_same_one_by_one(Relay { exchanges: 2 }, &policy);
    }
}
