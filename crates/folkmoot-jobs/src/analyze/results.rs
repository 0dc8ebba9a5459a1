//! What `analyze` reports.

use folkmoot::theory::Role;
use serde::Serialize;

use super::Options;
use crate::phrases::probability;
use crate::summary::ByName;

/// What `analyze` found. An exponent that is infinite, and the log of an error that is 0, are null in JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The hypotheses.
    pub hypotheses: Vec<String>,
    /// The truth at the last step of the longest run, to which the next three refer.
    pub truth: String,
    /// The largest exponent that any policy could have.
    pub exponent_ceiling: f64,
    /// The Perron vector with the largest exponent.
    pub optimal_perron: Vec<f64>,
    /// What each agent's evidence does for the truth.
    pub roles: Vec<Role>,
    /// The agents, in the order of the Perron vectors, roles and contributions.
    pub agents: Vec<String>,
    /// The agents whose errors were worked out, in the order of those lists. By default they are all.
    pub chosen_agents: Vec<String>,
    /// Each policy at each step size.
    pub runs: Vec<RunResult>,
    /// The options as they were given.
    pub settings: Options,
}

/// One policy at one step size. Errors are at the last step.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunResult {
    /// The policy's name.
    pub policy: String,
    /// The step size, or `None` for classic social learning.
    pub delta: Option<f64>,
    /// The number of steps.
    pub steps: u64,
    /// The truth at the last step.
    pub truth: String,
    /// Whether it has held for 7/δ steps.
    pub steady: bool,
    /// The policy's Perron vector.
    pub perron: Vec<f64>,
    /// Its mixing rate.
    pub mixing_rate: f64,
    /// Whether the exponent is above 0.
    pub learnable: bool,
    /// The error exponent Φ.
    pub exponent: f64,
    /// The exponent against each wrong hypothesis.
    pub exponents: ByName<f64>,
    /// The one whose exponent is least.
    pub limiting_hypothesis: String,
    /// Each agent's term in Φ, unless Φ is infinite.
    pub contributions: Option<Vec<f64>>,
    /// Φ over its ceiling, unless that is 0 or infinite.
    pub share_of_ceiling: Option<f64>,
    /// The paper's estimate of the adaptation time.
    pub adaptation_time: Option<f64>,
    /// The adaptation time of the mean of `error_upper` over the agents, if the run is steady.
    pub measured_adaptation_time: Option<u64>,
    /// By wrong hypothesis, each agent's chance of preferring it to the truth, or of a tie.
    pub pairwise_error: ByName<Vec<f64>>,
    /// The same as logs to base 10.
    pub log10_pairwise_error: ByName<Vec<f64>>,
    /// Each agent's largest pairwise error.
    pub error_lower: Vec<f64>,
    /// The sum of its pairwise errors, or 1.
    pub error_upper: Vec<f64>,
    /// The log of `error_lower`.
    pub log10_error_lower: Vec<f64>,
    /// The log of `error_upper`.
    pub log10_error_upper: Vec<f64>,
    /// Whether the approximation is to be trusted for each agent.
    pub reliable: Vec<bool>,
}

impl RunResult {
    /// The logs to base 10 of the least and greatest error that the worst agent may have.
    pub fn log10_worst(&self) -> [f64; 2] {
        [&self.log10_error_lower, &self.log10_error_upper]
            .map(|logs| logs.iter().copied().fold(f64::NEG_INFINITY, f64::max))
    }
}

impl Results {
    pub(super) fn headline(&self) -> String {
        if self.runs.iter().all(|run| !run.learnable) {
            let run = &self.runs[0];
            return format!(
                "The network cannot learn that `{}` holds: it does not rule out `{}`.",
                run.truth, run.limiting_hypothesis
            );
        }
        let best = self
            .runs
            .iter()
            .min_by(|a, b| a.log10_worst()[1].total_cmp(&b.log10_worst()[1]))
            .unwrap_or(&self.runs[0]);
        let place = best
            .delta
            .map(|delta| format!(" at delta {delta}"))
            .unwrap_or_default();
        let opening = if self.runs.len() > 1 {
            "The best run is"
        } else {
            "The run is"
        };
        let span = crate::span(best.log10_worst().map(probability));
        let caution = if best.reliable.iter().all(|&reliable| reliable) {
            ""
        } else {
            "roughly "
        };
        format!(
            "{opening} `{}`{place}: its worst agent errs with probability {caution}{span} at step {}.",
            best.policy, best.steps
        )
    }
}
