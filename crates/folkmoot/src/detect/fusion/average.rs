//! The paper's fusion: add the evidence to a fading score, then average with the neighbours.
//!
//! ```text
//! ψ_k = memory · s_k + gain · log L_k        s_k = Σ_l a[l,k] ψ_l
//! ```
//!
//! The message is ψ_k, so its size does not depend on the network. The scores are its only state.

use super::moves::{Fusion, Heard, Sent};
use super::ordinary;
use super::step::{EVIDENCE_FLOOR, FADED, Step};
use crate::detect::agent::Agent;
use crate::detect::many_rows::Decided;
use crate::detect::statistics::is_flat;
use crate::network::Policy;

impl Fusion for Step {
    #[inline]
    fn adapt(&self, agent: &mut Agent, _number: usize, evidence: &[f64]) {
        let has_no_reading = !self.add_evidence(&mut agent.scores, evidence);

        // After a long silence, underflow and not evidence would pick the decision.
        let has_faded = agent.scores.iter().all(|score| score.abs() < FADED);
        if !has_faded {
            agent.informed = true;
        } else if self.memory() < 1.0 && (has_no_reading || is_flat(evidence)) {
            agent.scores.fill(0.0);
            agent.informed = false;
        }
    }

    fn message(&self, agent: &Agent, _from: usize, _to: Option<usize>) -> Vec<f64> {
        agent.scores.clone()
    }

    fn is_plausible(&self, hypotheses: usize, message: &[f64]) -> bool {
        // An adaptive score is an average of floored evidence, give or take rounding. A classic one
        // is a sum, over more rounds than will ever be run.
        let floors = if *self == Self::CLASSIC { 1e16 } else { 1.001 };
        let possible = floors * EVIDENCE_FLOOR..=0.0;
        message.len() == hypotheses && message.iter().all(|score| possible.contains(score))
    }

    fn combine(&self, agent: &mut Agent, heard: Heard) {
        weighted_sum(heard, agent);
    }

    fn idle(&self, agent: &mut Agent, rounds: u64) {
        let kept = self.memory().powf(rounds as f64);
        for score in &mut agent.scores {
            *score *= kept;
        }
    }

    fn step_ordinary_rows(
        &self,
        policy: &Policy,
        agents: &mut [Agent],
        evidence: &[f64],
        decided: &mut Decided,
    ) -> usize {
        ordinary::take_rows(*self, policy, agents, evidence, decided)
    }

    fn exchange_all(&self, policy: &Policy, agents: &mut [Agent], sent: &mut [Vec<f64>]) {
        // The scores are the messages, so swapping buffers sends them with no copy.
        for (agent, message) in agents.iter_mut().zip(&mut *sent) {
            message.resize(agent.scores.len(), 0.0);
            std::mem::swap(&mut agent.scores, message);
        }
        let heard_by = |to| {
            let links = policy.heard_by(to);
            links.map(|(from, weight)| Sent {
                from,
                weight,
                numbers: &sent[from],
            })
        };

        if policy.is_plain_average()
            && let [first, others @ ..] = agents
        {
            // Everyone gets the same sum, so working it out once saves a factor of N.
            weighted_sum(heard_by(0), first);
            for other in others {
                other.scores.copy_from_slice(&first.scores);
                other.informed = other.informed || first.informed;
            }
            return;
        }

        for (to, agent) in agents.iter_mut().enumerate() {
            weighted_sum(heard_by(to), agent);
        }
    }
}

fn weighted_sum<'a>(heard: impl Iterator<Item = Sent<'a>>, agent: &mut Agent) {
    agent.scores.fill(0.0);
    for sent in heard {
        for (sum, score) in agent.scores.iter_mut().zip(sent.numbers) {
            *sum += sent.weight * score;
        }
        agent.informed = agent.informed || !is_flat(sent.numbers);
    }
}
