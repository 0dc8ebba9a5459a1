//! Why a study cannot be set up or worked out.

use crate::message::{Message, Setting, error_with_message};
use crate::{limits, message};

/// Why a study cannot be set up or worked out.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum TheoryError {
    Parameter {
        name: &'static str,
        range: &'static str,
        value: f64,
    },
    ProbabilitySum(f64),
    MixedLaws,
    HypothesisCount,
    AgentCount,
    Overflow,
    Timeline,
    Mismatch,
    StepCount(u64),
    TooMuchWork,
    Cancelled,
}

impl TheoryError {
    /// What to tell the user.
    pub fn message(&self) -> Message {
        match self {
            Self::Parameter { name, range, value } => {
                message!("`{name}` must be {range}, not {value:?}")
            }
            Self::ProbabilitySum(sum) => {
                message!("`probabilities` sum to {sum}, and must sum to 1 within 1e-6")
            }
            Self::MixedLaws => message!(
                "an agent's laws must be of one family, with one number of symbols, one per \
                 hypothesis"
            ),
            Self::HypothesisCount => {
                let limit = limits::STUDY_HYPOTHESES;
                message!("there must be 2 to {limit} hypotheses, the same for every agent")
            }
            Self::AgentCount => {
                let limit = limits::AGENTS;
                message!("there must be 1 to {limit} agents")
            }
            Self::Overflow => message!(
                "the laws are so far apart, for their scale, that one observation's evidence \
                 would overflow"
            ),
            Self::Timeline => message!(
                "the truth must start at step 1, and each change must come after the one before"
            ),
            Self::Mismatch => message!(
                "the policy, the population, the truth and the agents asked about do not fit each \
                 other"
            ),
            Self::StepCount(steps) => {
                let limit = limits::STEPS;
                message!(
                    "there must be 1 to {limit} steps, not {steps}; raise delta, or give fewer \
                     `steps`"
                )
            }
            Self::TooMuchWork => message!(
                "this would take too long or too much memory; name a few agents with ",
                Setting::named("agents"),
                ", or raise delta"
            ),
            Self::Cancelled => message!("cancelled"),
        }
    }
}

error_with_message!(TheoryError);
