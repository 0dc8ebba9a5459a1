//! Why a forecaster cannot be built or run.

use super::{Rule, Signal};
use crate::limits;
use crate::network::NetworkError;

/// Why a forecaster cannot be built or run. After any of these, its state is as it was.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ForecastError {
    #[error("{flag} does not apply to --rule {rule}")]
    UnusedSetting { flag: &'static str, rule: Rule },
    #[error("{flag} must be {range}, not {value}")]
    OutOfRange {
        flag: &'static str,
        range: &'static str,
        value: f64,
    },
    #[error("--rule fixed-share needs a learning rate; give --eta")]
    NeedsRate,
    #[error("--horizon chooses the learning rate, and --eta gives it; drop one of them")]
    TwoRates,
    #[error("--rule {rule} takes --signal gradient or regret, not {signal}")]
    WrongSignal { rule: Rule, signal: Signal },
    #[error("--rule {0} is central only; on a graph, use mlpol or hedge")]
    CentralOnly(Rule),
    #[error("there are no experts")]
    NoExperts,
    #[error(
        "{0} experts on a graph would need {gigabytes:.1} GB, since every agent scores every expert, and the \
         limit is {limit} experts; forecast centrally, or choose fewer",
        gigabytes = 32e-9 * (*.0 as f64).powi(2),
        limit = limits::NETWORKED_EXPERTS
    )]
    TooManyExperts(usize),
    #[error("expected {expected} {what}, but got {found}")]
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    #[error("the forecast {value:?} is not {domain}")]
    BadForecast {
        expert: usize,
        value: f64,
        domain: &'static str,
    },
    #[error("the outcome {value:?} is not {domain}")]
    BadOutcome { value: f64, domain: &'static str },
    #[error("the loss {loss} is above --loss-bound {bound}; raise the bound or drop it")]
    LossAboveBound {
        expert: usize,
        loss: f64,
        bound: f64,
    },
    #[error("the state has no finite entry for expert `{0}`")]
    BadState(String),
    #[error(transparent)]
    Network(#[from] NetworkError),
}

impl ForecastError {
    /// The index of the expert at fault, if one is.
    pub fn expert(&self) -> Option<usize> {
        match self {
            Self::BadForecast { expert, .. } | Self::LossAboveBound { expert, .. } => Some(*expert),
            _ => None,
        }
    }
}

impl From<ForecastError> for crate::Message {
    fn from(error: ForecastError) -> Self {
        error.to_string().into()
    }
}

pub(super) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), ForecastError> {
    if expected == found {
        Ok(())
    } else {
        Err(ForecastError::Length {
            what,
            expected,
            found,
        })
    }
}
