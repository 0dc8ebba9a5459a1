//! Limits on an agent's error, from its pairwise errors.

use super::numerics::{log_sum, maximum};
use super::saddlepoint::Tail;

/// One agent's chance of error at one step.
#[derive(Debug, Clone, PartialEq)]
pub struct StepError {
    /// The step.
    pub step: u64,
    /// The chance of preferring, or tying with, each wrong hypothesis in order.
    pub pairwise: Vec<Tail>,
}

impl StepError {
    /// The log of the largest pairwise error, which the error is at least.
    pub fn log_lower(&self) -> f64 {
        maximum(self.pairwise.iter().map(|tail| tail.log_probability))
    }

    /// The log of their sum, or of 1, which the error is at most.
    pub fn log_upper(&self) -> f64 {
        log_union_bound(self.pairwise.iter().map(|tail| tail.log_probability))
    }

    /// The same with Chernoff's bound in place of each approximation that is not to be trusted.
    pub fn log_cautious_upper(&self) -> f64 {
        log_union_bound(self.pairwise.iter().map(|tail| {
            if tail.reliable {
                tail.log_probability
            } else {
                tail.log_bound
            }
        }))
    }

    /// Whether the untrusted approximations could move the upper limit by under 1%.
    pub fn is_reliable(&self) -> bool {
        let untrusted = self.pairwise.iter().filter(|tail| !tail.reliable);
        let log_doubt = log_union_bound(untrusted.map(|tail| tail.log_bound));
        log_doubt <= self.log_upper() + 0.01_f64.ln()
    }
}

/// The log of min(Σ p, 1), from each log p.
fn log_union_bound(log_probabilities: impl Iterator<Item = f64>) -> f64 {
    log_sum(log_probabilities).min(0.0)
}
