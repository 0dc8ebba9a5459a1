//! What `simulate` reports.

use folkmoot_files::study::Study;
use serde::Serialize;

use super::{Method, Options};
use crate::phrases::counted;
use crate::probability;
use crate::study::StudyRun;

/// What `simulate` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The estimator.
    pub method: Method,
    /// The seed of the trials.
    pub seed: u64,
    /// The trials that were run.
    pub trials: u64,
    /// Whether they are fewer than were asked for, because the job was stopped.
    pub partial: bool,
    /// The agents reported on, in the order of each run's lists.
    pub agents: Vec<String>,
    /// Each policy at each step size.
    pub runs: Vec<RunResult>,
    /// The options as they were given.
    pub settings: Options,
}

/// One policy at one step size. Errors are at the last step, and the log of 0 is null in JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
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
    /// Each agent's error.
    pub error: Vec<f64>,
    /// Its standard error.
    pub standard_error: Vec<f64>,
    /// The log of `error` to base 10.
    pub log10_error: Vec<f64>,
    /// The log of `standard_error`.
    pub log10_standard_error: Vec<f64>,
    /// The adaptation time of the mean error, if the run is plain and steady and its trials suffice.
    pub measured_adaptation_time: Option<u64>,
    /// What only the plain estimator gives.
    #[serde(flatten)]
    pub plain: Option<PlainDetail>,
    /// What only the rare-event estimator gives.
    #[serde(flatten)]
    pub rare: Option<RareDetail>,
}

/// What only the plain estimator gives.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PlainDetail {
    /// A one-sided 95% upper limit on each agent's error, which is above 0 even if no error was seen.
    pub upper_limit: Vec<f64>,
}

/// What only the rare-event estimator gives.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RareDetail {
    /// (Σw)² / Σw² over the weights of each agent's errors.
    pub effective_sample_size: Vec<f64>,
    /// Whether that is enough to trust the estimate and its standard error.
    pub reliable: Vec<bool>,
}

impl RunResult {
    pub(super) fn empty(study: &Study, run: &StudyRun) -> Self {
        let (truth, steady) = (
            study.hypotheses[run.experiment.last_stretch().truth].clone(),
            run.experiment.steady_from().is_some(),
        );
        Self {
            policy: run.name.to_owned(),
            delta: run.delta,
            steps: run.experiment.steps(),
            truth,
            steady,
            ..Self::default()
        }
    }

    /// The place of the agent with the largest error, or the first of several.
    pub fn worst_agent(&self) -> usize {
        (0..self.error.len())
            .rev()
            .max_by(|&a, &b| self.log10_error[a].total_cmp(&self.log10_error[b]))
            .unwrap_or(0)
    }

    /// An agent's error, for a person.
    pub fn describe(&self, place: usize) -> String {
        let log10_error = self.log10_error[place];
        let doubt = if self.rare.as_ref().is_some_and(|rare| !rare.reliable[place]) {
            "?"
        } else {
            ""
        };
        match &self.plain {
            _ if log10_error.is_finite() => {
                format!(
                    "{} ± {:.1}%{doubt}",
                    probability(log10_error),
                    100.0 * 10_f64.powf(self.log10_standard_error[place] - log10_error)
                )
            }
            Some(plain) => format!("under {}", probability(plain.upper_limit[place].log10())),
            None => "too small to find".to_owned(),
        }
    }
}

impl Results {
    pub(super) fn headline(&self, wanted: u64) -> String {
        let worst = |run: &RunResult| run.log10_error[run.worst_agent()];
        let best = self
            .runs
            .iter()
            .min_by(|a, b| worst(a).total_cmp(&worst(b)))
            .unwrap_or(&self.runs[0]);
        let trials = if self.partial {
            format!("Partial result: in {} of {wanted} trials", self.trials)
        } else {
            format!("In {}", counted(self.trials, "trial"))
        };
        let place = best
            .delta
            .map(|delta| format!(" at delta {delta}"))
            .unwrap_or_default();
        let run = format!(
            "{}`{}`{place}",
            if self.runs.len() > 1 {
                "the best run, "
            } else {
                ""
            },
            best.policy
        );
        format!(
            "{trials}, the worst agent's error at step {} is {} under {run}.",
            best.steps,
            best.describe(best.worst_agent())
        )
    }
}
