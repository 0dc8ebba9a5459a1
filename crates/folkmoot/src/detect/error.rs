//! Why a detector or a model cannot be built or run.

use crate::limits;

/// Why a detector or a model cannot be built or run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum DetectError {
    #[error("the step size --delta must be above 0 and at most 1, not {0}")]
    StepSize(f64),
    #[error("there must be 2 to {limit} hypotheses, not {0}", limit = limits::HYPOTHESES)]
    HypothesisCount(usize),
    #[error("expected {expected} {what}, but got {found}")]
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    #[error("a log-likelihood is +∞")]
    InfiniteEvidence,
    #[error(
        "the label `{name}` has {rows} training rows, and needs 3; add rows, or remove or correct the label"
    )]
    RareClass { name: String, rows: usize },
    #[error("a label has index {0}, past the last hypothesis")]
    UnknownLabel(usize),
    #[error("column `{0}` has a reading beyond ±{limit:e}", limit = limits::MAGNITUDE)]
    HugeReading(String),
    #[error("the {kind} `{name}` appears twice")]
    Repeated { kind: &'static str, name: String },
    #[error("the model has no agents")]
    NoAgents,
    #[error("agent `{agent}`: the factor must be finite and 0 or more, not {factor}")]
    Factor { agent: String, factor: f64 },
    #[error(
        "column `{column}` has {found} laws, and needs one for each of the {expected} hypotheses"
    )]
    LawCount {
        column: String,
        expected: usize,
        found: usize,
    },
    #[error("column `{0}`: each mean must be finite, and each deviation finite and above 0")]
    Law(String),
}

pub(super) fn check_hypotheses(count: usize) -> Result<(), DetectError> {
    if (2..=limits::HYPOTHESES).contains(&count) {
        Ok(())
    } else {
        Err(DetectError::HypothesisCount(count))
    }
}

pub(super) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), DetectError> {
    if expected == found {
        Ok(())
    } else {
        Err(DetectError::Length {
            what,
            expected,
            found,
        })
    }
}
