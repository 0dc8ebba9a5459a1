//! Why a detector or a model cannot be built or run.

use crate::message::{Message, Setting, error_with_message};
use crate::{limits, message};

/// Why a detector or a model cannot be built or run.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum DetectError {
    StepSize(f64),
    HypothesisCount(usize),
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    InfiniteEvidence,
    RareClass {
        name: String,
        rows: usize,
    },
    UnknownLabel(usize),
    HugeReading(String),
    Repeated {
        kind: &'static str,
        name: String,
    },
    NoAgents,
    UnknownLikelihood {
        name: String,
        known: &'static [&'static str],
    },
    /// A likelihood's own account of a parameter that it cannot use.
    Parameter(String),
    OtherModel(String),
}

impl DetectError {
    /// What to tell the user.
    pub fn message(&self) -> Message {
        match self {
            Self::StepSize(delta) => message!(
                "the step size ",
                Setting::named("delta"),
                " must be above 0 and at most 1, not {delta}"
            ),
            Self::HypothesisCount(count) => {
                let limit = limits::HYPOTHESES;
                message!("there must be 2 to {limit} hypotheses, not {count}")
            }
            Self::Length {
                what,
                expected,
                found,
            } => message!("expected {expected} {what}, but got {found}"),
            Self::InfiniteEvidence => message!("a log-likelihood is +∞"),
            Self::RareClass { name, rows } => message!(
                "the label `{name}` has {rows} training rows, and needs 3; add rows, or remove or \
                 correct the label"
            ),
            Self::UnknownLabel(index) => {
                message!("a label has index {index}, past the last hypothesis")
            }
            Self::HugeReading(column) => {
                let limit = limits::MAGNITUDE;
                message!("column `{column}` has a reading beyond ±{limit:e}")
            }
            Self::Repeated { kind, name } => message!("the {kind} `{name}` appears twice"),
            Self::NoAgents => message!("the model has no agents"),
            Self::UnknownLikelihood { name, known } => {
                let known = known.join("`, `");
                message!("there is no likelihood `{name}`; this version has `{known}`")
            }
            Self::Parameter(problem) => message!("{problem}"),
            Self::OtherModel(agent) => message!(
                "agent `{agent}` remembers readings for another model; use that model, or start \
                 afresh"
            ),
        }
    }
}

error_with_message!(DetectError);

pub(super) fn check_hypotheses(count: usize) -> Result<(), DetectError> {
    if !(2..=limits::HYPOTHESES).contains(&count) {
        return Err(DetectError::HypothesisCount(count));
    }
    Ok(())
}

pub(super) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), DetectError> {
    if expected != found {
        return Err(DetectError::Length {
            what,
            expected,
            found,
        });
    }
    Ok(())
}
