//! All that one agent carries from row to row, and how to read its decision from that.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::error::{DetectError, check_hypotheses, check_length};
use super::health::Fault;
use super::statistics::{is_flat, largest};

/// One agent's whole state. Likelihoods and fusions keep none of their own, so saving this is
/// enough to go on later.
///
/// It is stored as JSON, so every number in it must be finite. An empty memory is left out, which
/// a format that is not self-describing, such as postcard, could not read back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// A score per hypothesis, which is the log-belief up to a constant.
    pub scores: Vec<f64>,
    /// What its likelihood remembers of earlier readings. It is empty before the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likelihood_memory: Vec<f64>,
    /// What its fusion remembers beside the scores.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fusion_memory: Vec<f64>,
    /// Whether it goes by any evidence, its own or a neighbour's. Equal scores are then a tie.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub informed: bool,
    /// What was wrong with its own columns at the last row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// The agent that it muted at the last row, as being unlike any in training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub muted: Option<usize>,
    /// While it sounds an alarm, the agent that contributes most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect: Option<usize>,
}

impl Agent {
    /// An agent with a uniform belief and no memory.
    pub fn new(hypotheses: usize) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses)?;
        Ok(Self::with_scores(vec![0.0; hypotheses]))
    }

    /// A copy that is enough to show the agent's belief and health, but not to go on from.
    pub fn without_memory(&self) -> Self {
        Self {
            informed: self.informed,
            faults: self.faults.clone(),
            muted: self.muted,
            suspect: self.suspect,
            ..Self::with_scores(self.scores.clone())
        }
    }

    fn with_scores(scores: Vec<f64>) -> Self {
        Self {
            scores,
            likelihood_memory: Vec::new(),
            fusion_memory: Vec::new(),
            informed: false,
            faults: Vec::new(),
            muted: None,
            suspect: None,
        }
    }

    /// Its [likeliest](Self::likeliest) hypothesis, or `None` if it has no evidence to go by.
    #[inline]
    pub fn decision(&self) -> Option<usize> {
        // An agent that release 0.1.0 stored shows its evidence only in its scores.
        let has_evidence = self.informed || !is_flat(&self.scores);
        has_evidence.then(|| self.likeliest())
    }

    /// Its decision as a number: 0 for none, and otherwise 1 more than the hypothesis.
    #[inline]
    pub fn decision_code(&self) -> u32 {
        self.decision()
            .map_or(0, |hypothesis| hypothesis as u32 + 1)
    }

    /// The hypothesis with the largest belief, or the first of several.
    #[inline]
    pub fn likeliest(&self) -> usize {
        let mut best = 0;
        let mut top = f64::NEG_INFINITY;
        for (hypothesis, &score) in self.scores.iter().enumerate() {
            if score > top {
                best = hypothesis;
                top = score;
            }
        }
        best
    }

    /// The natural logs of the beliefs. They are tempered scores, not calibrated probabilities.
    pub fn log_beliefs(&self) -> impl Iterator<Item = f64> + '_ {
        log_beliefs(&self.scores)
    }
}

/// The log-beliefs that an agent's scores stand for.
#[inline]
pub fn log_beliefs(scores: &[f64]) -> impl Iterator<Item = f64> + '_ {
    // log μ = s − log Σ exp(s). Taking off the top score first keeps the sum from underflowing.
    let top = largest(scores);
    let total: f64 = scores.iter().map(|score| (score - top).exp()).sum();
    let log_total = total.ln();
    scores.iter().map(move |score| score - top - log_total)
}

/// Fails unless there are `expected` log-likelihoods, and none is +∞.
pub fn check_evidence(expected: usize, evidence: &[f64]) -> Result<(), DetectError> {
    check_length("log-likelihoods", expected, evidence.len())?;
    if evidence.contains(&f64::INFINITY) {
        return Err(DetectError::InfiniteEvidence);
    }
    Ok(())
}
