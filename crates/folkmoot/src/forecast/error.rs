//! Why a forecaster cannot be built or run.

use super::loss::Loss;
use super::rules::Rule;
use super::signal::Signal;
use crate::limits;
use crate::message::{Message, Setting, error_with_message};
use crate::network::NetworkError;
use crate::recall::RecallError;

/// Why a forecaster cannot be built or run. After any of these, its state is as it was.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ForecastError {
    UnusedSetting {
        setting: &'static str,
        rule: Rule,
    },
    MissingSetting {
        setting: &'static str,
        meaning: &'static str,
        rule: Rule,
    },
    OutOfRange {
        setting: &'static str,
        range: &'static str,
        value: f64,
    },
    BadLevel(f64),
    TwoRates,
    WrongSignal {
        rule: Rule,
        signal: Signal,
    },
    CentralOnly(Rule),
    NoExperts,
    TooManyExperts(usize),
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    BadForecast {
        expert: usize,
        value: f64,
        loss: Loss,
    },
    BadOutcome {
        value: f64,
        loss: Loss,
    },
    LossAboveBound {
        expert: usize,
        loss: f64,
        bound: f64,
    },
    BadState(String),
    Network(NetworkError),
}

impl ForecastError {
    /// The index of the expert at fault, if one is.
    pub fn expert(&self) -> Option<usize> {
        match self {
            Self::BadForecast { expert, .. } | Self::LossAboveBound { expert, .. } => Some(*expert),
            _ => None,
        }
    }

    /// What to tell the user.
    pub fn message(&self) -> Message {
        let named = Setting::named;
        let chosen = |rule: &Rule| Setting::text("rule", rule);
        match self {
            Self::UnusedSetting { setting, rule } => {
                crate::message!(named(setting), " does not apply to ", chosen(rule))
            }
            Self::MissingSetting {
                setting,
                meaning,
                rule,
            } => crate::message!(chosen(rule), " needs {meaning}; give ", named(setting)),
            Self::OutOfRange {
                setting,
                range,
                value,
            } => crate::message!(named(setting), " must be {range}, not {value}"),
            Self::BadLevel(level) => {
                format!("the pinball level must be between 0 and 1, not {level}").into()
            }
            Self::TwoRates => crate::message!(
                named("horizon"),
                " chooses the learning rate, and ",
                named("eta"),
                " gives it; drop one of them"
            ),
            Self::WrongSignal { rule, signal } => {
                let signals = rule.definition().signals.iter().map(Signal::to_string);
                let taken = signals.collect::<Vec<_>>().join(" or ");
                crate::message!(
                    named("signal"),
                    " must be {taken} for ",
                    chosen(rule),
                    ", not {signal}"
                )
            }
            Self::CentralOnly(rule) => {
                let others = Rule::names_where(Rule::runs_on_a_graph).join(" or ");
                crate::message!(chosen(rule), " is central only; on a graph, use {others}")
            }
            Self::NoExperts => "there are no experts".into(),
            Self::TooManyExperts(experts) => too_many_experts(*experts),
            Self::Length {
                what,
                expected,
                found,
            } => format!("expected {expected} {what}, but got {found}").into(),
            Self::BadForecast { value, loss, .. } => {
                crate::message!("the forecast {value:?} is not ", loss.domain_in_words())
            }
            Self::BadOutcome { value, loss } => {
                crate::message!("the outcome {value:?} is not ", loss.domain_in_words())
            }
            Self::LossAboveBound { loss, bound, .. } => crate::message!(
                "the loss {loss} is above ",
                Setting::number("loss_bound", bound),
                "; raise the bound or drop it"
            ),
            Self::BadState(name) => {
                format!("the state has no finite entry for expert `{name}`").into()
            }
            Self::Network(error) => error.message(),
        }
    }
}

error_with_message!(ForecastError);

impl From<NetworkError> for ForecastError {
    fn from(error: NetworkError) -> Self {
        Self::Network(error)
    }
}

fn too_many_experts(experts: usize) -> Message {
    // S and V take 16 bytes for each agent and expert, and an exchange may need a second copy.
    let gigabytes = 32e-9 * (experts as f64).powi(2);
    let limit = limits::NETWORKED_EXPERTS;
    crate::message!(
        "{experts} experts on a graph would need {gigabytes:.1} GB, since every agent scores every \
         expert, and the limit is {limit} experts; forecast centrally, or choose fewer"
    )
}

pub(super) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), ForecastError> {
    if expected == found {
        return Ok(());
    }
    Err(ForecastError::Length {
        what,
        expected,
        found,
    })
}

/// A failure of agents that run elsewhere, in the terms of whoever runs them.
pub type RemoteError = Box<dyn std::error::Error + Send + Sync>;

/// Why an event or a row was not taken.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    /// A forecast or the outcome is at fault.
    #[error(transparent)]
    Value(#[from] ForecastError),
    /// The row's time is at fault.
    #[error(transparent)]
    Time(#[from] RecallError),
    /// Agents that run elsewhere failed.
    #[error(transparent)]
    Remote(RemoteError),
}
