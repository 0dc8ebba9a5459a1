//! Why a simulation cannot be set up, or two results merged.

use crate::message::{Message, Setting, error_with_message};
use crate::theory::TheoryError;
use crate::{limits, message};

/// Why a simulation cannot be set up, or two results merged.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum SimulateError {
    Unlike,
    Overlap(u64),
    TooLarge,
    TooManyRatios,
    Theory(TheoryError),
}

impl SimulateError {
    /// What to tell the user.
    pub fn message(&self) -> Message {
        match self {
            Self::Unlike => message!("the results are not from the same simulation"),
            Self::Overlap(trial) => message!("trials {trial} and on would be counted twice"),
            Self::TooLarge => message!(
                "the results would take too much memory; name a few agents with ",
                Setting::named("agents"),
                ", or give fewer `steps`"
            ),
            Self::TooManyRatios => {
                let limit = limits::SIMULATED_RATIOS;
                message!("agents times hypotheses is over the limit of {limit}")
            }
            Self::Theory(error) => error.message(),
        }
    }
}

error_with_message!(SimulateError);

impl From<TheoryError> for SimulateError {
    fn from(error: TheoryError) -> Self {
        Self::Theory(error)
    }
}
