//! What goes in and comes out when agents take many rows at once. Lists run by row, then by agent.

use fearless_simd::{Level, dispatch};

use super::agent::Agent;
use super::health::Fault;
use super::statistics::largest;
use crate::vectors::elementary::{DOUBLES, exp_all, ln_all};

/// The evidence of many rows of readings.
#[derive(Debug, Default)]
pub struct Sensed {
    /// The log-likelihoods.
    pub evidence: Vec<f64>,
    /// The same for agents that hear nobody. It is empty unless it was asked for.
    pub alone: Vec<f64>,
    /// What was wrong with the columns. Each column's are in the order of the rows.
    pub faults: Vec<RowFault>,
}

impl Sensed {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.evidence.clear();
        self.alone.clear();
        self.faults.clear();
    }
}

/// A fault in one of many rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowFault {
    /// The row's index.
    pub row: usize,
    /// The agent's.
    pub agent: usize,
    /// What was wrong with which of its columns.
    pub fault: Fault,
}

/// One agent's part of many rows.
pub struct OwnRows<'a> {
    /// The number of rows.
    pub(super) count: usize,
    pub(super) agent: usize,
    pub(super) columns: usize,
    pub(super) hypotheses: usize,
    /// From its own first reading on. Each row's are `readings_width` after the last's.
    pub(super) readings: &'a [f64],
    pub(super) readings_width: usize,
    /// The same for its log-likelihoods, which start as zeros.
    pub(super) evidence: &'a mut [f64],
    pub(super) alone: Option<&'a mut [f64]>,
    pub(super) evidence_width: usize,
    pub(super) faults: &'a mut Vec<RowFault>,
}

impl OwnRows<'_> {
    pub(super) fn note(&mut self, row: usize, fault: Fault) {
        let agent = self.agent;
        self.faults.push(RowFault { row, agent, fault });
    }
}

/// Where the agents' decisions in many rows are appended.
pub struct Decided<'a> {
    /// Each one's [code](Agent::decision_code).
    pub codes: &'a mut Vec<u32>,
    /// The number of agents, from the first, whose scores are wanted.
    pub agents_shown: usize,
    /// Those scores.
    pub scores: &'a mut Vec<f64>,
}

impl Decided<'_> {
    /// Appends a row, given the agents after it.
    pub fn add(&mut self, agents: &[Agent]) {
        self.codes.extend(agents.iter().map(Agent::decision_code));
        for agent in &agents[..self.agents_shown] {
            self.scores.extend(&agent.scores);
        }
    }
}

/// Turns many lists of scores into their [`log_beliefs`](super::log_beliefs), to within a rounding
/// of the largest belief. It is several times as fast.
pub fn make_log_beliefs(scores: &mut [f64], hypotheses: usize) {
    for own in scores.chunks_exact_mut(hypotheses) {
        let top = largest(own);
        for score in own {
            *score -= top;
        }
    }

    let mut odds = scores.to_vec();
    odds.resize(scores.len().next_multiple_of(DOUBLES), 0.0);
    dispatch!(Level::new(), simd => exp_all(simd, &mut odds));
    let by_list = odds[..scores.len()].chunks_exact(hypotheses);
    let mut totals: Vec<f64> = by_list.map(|own| own.iter().sum()).collect();
    totals.resize(totals.len().next_multiple_of(DOUBLES), 1.0);
    dispatch!(Level::new(), simd => ln_all(simd, &mut totals));

    for (own, log_total) in scores.chunks_exact_mut(hypotheses).zip(totals) {
        for score in own {
            *score -= log_total;
        }
    }
}
