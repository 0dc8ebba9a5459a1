//! Why a study cannot be set up or worked out.

use crate::limits;

/// Why a study cannot be set up or worked out.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum TheoryError {
    #[error("`{name}` must be {range}, not {value:?}")]
    Parameter {
        name: &'static str,
        range: &'static str,
        value: f64,
    },
    #[error("`probabilities` sum to {0}, and must sum to 1 within 1e-6")]
    ProbabilitySum(f64),
    #[error(
        "an agent's laws must be of one family, with one number of symbols, one per hypothesis"
    )]
    MixedLaws,
    #[error("there must be 2 to {limit} hypotheses, the same for every agent", limit = limits::STUDY_HYPOTHESES)]
    HypothesisCount,
    #[error("there must be 1 to {limit} agents", limit = limits::AGENTS)]
    AgentCount,
    #[error(
        "the laws are so far apart, for their scale, that one observation's evidence would overflow"
    )]
    Overflow,
    #[error("the truth must start at step 1, and each change must come after the one before")]
    Timeline,
    #[error(
        "the policy, the population, the truth and the agents asked about do not fit each other"
    )]
    Mismatch,
    #[error("there must be 1 to {limit} steps, not {0}; raise delta, or give fewer `steps`", limit = limits::STEPS)]
    StepCount(u64),
    #[error(
        "this would take too long or too much memory; name a few agents with --agents, or raise delta"
    )]
    TooMuchWork,
    #[error("cancelled")]
    Cancelled,
}
