//! What `design` reports.

use std::f64::consts::LN_10;

use folkmoot::theory::SteadyError;
use folkmoot_files::study::Study;
use serde::Serialize;

use super::options::Options;

/// What `design` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The design chosen.
    #[serde(flatten)]
    pub chosen: Candidate,
    /// The step size.
    pub delta: f64,
    /// The paper's estimate of the adaptation time.
    pub adaptation_time: f64,
    /// The longest that the error curve takes to settle after a change to the worst truth, if it
    /// could be worked out.
    pub measured_adaptation_time: Option<u64>,
    /// The agents.
    pub agents: Vec<String>,
    /// The policy's Perron vector.
    pub perron: Vec<f64>,
    /// Every policy that was tried, at the chosen step size.
    pub candidates: Vec<Candidate>,
    /// The options as they were given.
    pub settings: Options,
}

/// A policy's worst steady error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Candidate {
    /// The policy's name.
    pub policy: String,
    /// The most that any agent errs, under any truth.
    pub error_upper: f64,
    /// Its log to base 10.
    pub log10_error_upper: f64,
    /// False if Chernoff's bound stood in for an approximation that was not to be trusted.
    pub reliable: bool,
    /// The agent that errs most.
    pub worst_agent: String,
    /// The truth under which it does.
    pub worst_truth: String,
}

impl Candidate {
    pub(super) fn new(policy: &str, error: &SteadyError, study: &Study) -> Self {
        Self {
            policy: policy.to_owned(),
            error_upper: error.log_upper.exp(),
            log10_error_upper: error.log_upper / LN_10,
            reliable: error.reliable,
            worst_agent: study.agents[error.agent].clone(),
            worst_truth: study.hypotheses[error.truth].clone(),
        }
    }
}
