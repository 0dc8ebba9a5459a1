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
    SwitchRate {
        rate: f64,
        hypotheses: usize,
    },
    Exchanges(usize),
    Singular,
    FalseAlarms(f64),
    RelayingAgents(usize),
    FewNormalRows {
        rows: usize,
        needed: usize,
    },
    AlarmColumns {
        agent: String,
        columns: usize,
    },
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
            Self::SwitchRate { rate, hypotheses } => message!(
                Setting::named("switch_rate"),
                " must be above 0, and with {hypotheses} hypotheses at most ",
                format!("{}/{hypotheses}, not {rate}", hypotheses - 1)
            ),
            Self::Exchanges(count) => {
                let limit = limits::EXCHANGES;
                message!(
                    Setting::named("exchanges"),
                    " must be from 1 to {limit}, not {count}"
                )
            }
            Self::Singular => message!("the readings are too extreme to be fitted; rescale them"),
            Self::FalseAlarms(rate) => message!(
                Setting::named("false_alarms"),
                " is a share of the normal rows, above 0 and below 1, not {rate}"
            ),
            Self::RelayingAgents(agents) => {
                let limit = limits::RELAYING_AGENTS;
                message!(
                    "on this graph a relay is limited to {limit} agents, and there are {agents}; \
                     use a complete graph, or fewer agents, or ",
                    Setting::text("fusion", "average")
                )
            }
            Self::FewNormalRows { rows, needed } => {
                message!("an alarm needs {needed} normal rows with readings, and there are {rows}")
            }
            Self::AlarmColumns { agent, columns } => {
                let limit = limits::ALARM_COLUMNS;
                message!(
                    "agent `{agent}` has {columns} columns, and one of an alarm is limited to \
                     {limit}; form smaller agents"
                )
            }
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
