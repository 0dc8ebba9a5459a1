//! One agent's three moves: add evidence, combine messages, read out.

use serde::{Deserialize, Serialize};

use super::DetectError;
use super::error::{check_hypotheses, check_length};

/// Evidence is floored this far below its best value, since −∞ would veto a hypothesis for ever.
pub(crate) const EVIDENCE_FLOOR: f64 = -700.0;

/// The factors by which an agent multiplies its old log-belief and its new log-likelihood.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    memory: f64,
    gain: f64,
}

impl Step {
    /// The default δ.
    pub const DEFAULT_DELTA: f64 = 0.1;
    /// Factors 1 and 1: classic social learning, which never forgets and so cannot follow a change.
    pub const CLASSIC: Self = Self {
        memory: 1.0,
        gain: 1.0,
    };

    /// Factors 1 − δ and δ, for 0 < δ ≤ 1. An agent remembers about 1/δ steps.
    pub fn adaptive(delta: f64) -> Result<Self, DetectError> {
        if delta > 0.0 && delta <= 1.0 {
            Ok(Self {
                memory: 1.0 - delta,
                gain: delta,
            })
        } else {
            Err(DetectError::StepSize(delta))
        }
    }

    /// The factor on the old log-belief.
    pub fn memory(self) -> f64 {
        self.memory
    }

    /// The factor on the new log-likelihood.
    pub fn gain(self) -> f64 {
        self.gain
    }
}

/// One agent's state: a score per hypothesis, which is its log-belief up to a constant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    scores: Vec<f64>,
}

impl Agent {
    /// An agent with a uniform belief.
    pub fn new(hypotheses: usize) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses)?;
        Ok(Self {
            scores: vec![0.0; hypotheses],
        })
    }

    /// Adds a log-likelihood per hypothesis. A NaN among them, or −∞ in all, means that there is no reading.
    pub fn adapt(&mut self, step: Step, evidence: &[f64]) -> Result<(), DetectError> {
        check_evidence(self.scores.len(), evidence)?;
        let (top, best) = (largest(&self.scores), largest(evidence));
        let flat = best == f64::NEG_INFINITY || evidence.iter().any(|value| value.is_nan());
        for (score, value) in self.scores.iter_mut().zip(evidence) {
            let relative = if flat {
                0.0
            } else {
                (value - best).max(EVIDENCE_FLOOR)
            };
            *score = step.memory * (*score - top) + step.gain * relative;
        }
        Ok(())
    }

    /// What the agent sends its neighbours after [`adapt`](Self::adapt).
    pub fn message(&self) -> &[f64] {
        &self.scores
    }

    /// Whether an agent of this network could have sent a message. Under a step size, no score is below the floor.
    pub fn is_plausible(&self, step: Step, message: &[f64]) -> bool {
        let rounds = if step == Step::CLASSIC { 1e16 } else { 1.001 };
        message.len() == self.scores.len()
            && message
                .iter()
                .all(|score| (rounds * EVIDENCE_FLOOR..=0.0).contains(score))
    }

    /// Lets rounds pass in which it read nothing and heard nobody.
    pub fn idle(&mut self, step: Step, rounds: u64) {
        let kept = step.memory.powf(rounds as f64);
        self.scores.iter_mut().for_each(|score| *score *= kept);
    }

    /// Replaces the scores by the weighted sum of the messages heard, the agent's own among them.
    pub fn combine<'a>(&mut self, heard: impl Iterator<Item = (f64, &'a [f64])>) {
        self.scores.fill(0.0);
        for (weight, message) in heard {
            self.scores
                .iter_mut()
                .zip(message)
                .for_each(|(score, sent)| *score += weight * sent);
        }
    }

    /// The hypothesis with the largest belief, or the first of several.
    pub fn decision(&self) -> usize {
        (1..self.scores.len()).fold(0, |best, next| {
            if self.scores[next] > self.scores[best] {
                next
            } else {
                best
            }
        })
    }

    /// The natural logs of the beliefs. They are tempered scores, not calibrated probabilities.
    pub fn log_beliefs(&self) -> impl Iterator<Item = f64> + '_ {
        let top = largest(&self.scores);
        let log_total = self
            .scores
            .iter()
            .map(|score| (score - top).exp())
            .sum::<f64>()
            .ln();
        self.scores.iter().map(move |score| score - top - log_total)
    }
}

pub(super) fn check_evidence(expected: usize, evidence: &[f64]) -> Result<(), DetectError> {
    check_length("log-likelihoods", expected, evidence.len())?;
    if evidence.contains(&f64::INFINITY) {
        Err(DetectError::InfiniteEvidence)
    } else {
        Ok(())
    }
}

pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().fold(
        f64::NEG_INFINITY,
        |best, &value| if value > best { value } else { best },
    )
}
