//! A choice of fusion with its settings, in a form that can be stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::detector::Detector;
use super::error::{DetectError, check_length};
use super::fusion::{Fusion, Readout, RecordedRelay, Relay, Step};
use crate::network::Policy;

/// How a network pools its evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The paper's recursion.
    Average {
        /// The step size, or `None` for classic social learning.
        delta: Option<f64>,
    },
    /// Agents pass on the newest scores, and each decides by their sum.
    Relay(Relay),
}

impl Method {
    /// The step size, if it has one.
    pub fn delta(&self) -> Option<f64> {
        match self {
            Self::Average { delta } => *delta,
            Self::Relay(_) => None,
        }
    }

    /// The relay, if it is one.
    pub fn relay(&self) -> Option<&Relay> {
        match self {
            Self::Average { .. } => None,
            Self::Relay(relay) => Some(relay),
        }
    }

    /// A network in one process.
    pub fn detector(&self, policy: &Policy, hypotheses: usize) -> Result<Detector, DetectError> {
        match self {
            Self::Average { delta } => Detector::new(policy.clone(), hypotheses, step(*delta)?),
            Self::Relay(relay) => {
                check_length("hypotheses", relay.hypotheses, hypotheses)?;
                Detector::relaying(RecordedRelay::on(relay.clone(), policy)?)
            }
        }
    }

    /// Agents that hear nobody. They step by what [`Detector::make_private`] gives.
    pub fn alone(&self, agents: usize, hypotheses: usize) -> Result<Detector, DetectError> {
        match self {
            Self::Average { delta } => Detector::alone(agents, hypotheses, step(*delta)?),
            Self::Relay(relay) => match relay.readout {
                Readout::Filter { .. } => Detector::relaying(RecordedRelay::alone(relay.clone())?),
                // An agent's private evidence is its own threshold beside its distance.
                Readout::Alarm { .. } => Detector::alone(agents, hypotheses, Step::adaptive(1.0)?),
            },
        }
    }

    /// The moves of an agent that sends real messages.
    pub fn fusion(&self) -> Result<Arc<dyn Fusion>, DetectError> {
        match self {
            Self::Average { delta } => Ok(Arc::new(step(*delta)?)),
            Self::Relay(relay) => {
                relay.check()?;
                Ok(Arc::new(relay.clone()))
            }
        }
    }
}

fn step(delta: Option<f64>) -> Result<Step, DetectError> {
    delta.map_or(Ok(Step::CLASSIC), Step::adaptive)
}
