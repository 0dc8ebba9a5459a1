//! What `analyze` reports.

use std::f64::consts::LN_10;

use folkmoot::theory::{Exponents, Limiting, Role, StepError, adaptation_time};
use folkmoot_files::study::Study;
use serde::Serialize;

use super::options::Options;
use crate::phrases::{probability, span};
use crate::study::StudyRun;
use crate::summary::ByName;

/// What `analyze` found. An exponent that is infinite, and the log of an error that is 0, are null
/// in JSON.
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
    /// The agents whose errors were worked out, in the order of those lists. By default they are
    /// all.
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

/// A run's exponents under its last truth.
pub(super) struct RunExponents<'a> {
    pub truth: usize,
    pub limiting: Limiting,
    perron: Vec<f64>,
    all: Exponents<'a>,
}

impl<'a> RunExponents<'a> {
    pub fn new(study: &'a Study, run: &StudyRun) -> Self {
        let truth = run.experiment.last_stretch().truth;
        let perron = run.policy.perron().shares;
        let all = Exponents::new(&study.population, truth);
        Self {
            truth,
            limiting: all.limiting(&perron),
            perron,
            all,
        }
    }

    fn share_of_ceiling(&self) -> Option<f64> {
        let ceiling = self.all.ceiling();
        if ceiling.is_normal() {
            Some(self.limiting.exponent.value / ceiling)
        } else {
            None
        }
    }
}

impl RunResult {
    /// `errors` holds each chosen agent's curve, up to the run's last step.
    pub(super) fn new(
        study: &Study,
        run: &StudyRun,
        exponents: RunExponents,
        errors: &[Vec<StepError>],
    ) -> Self {
        let RunExponents {
            truth, limiting, ..
        } = exponents;
        let learnable = limiting.exponent.value > 0.0;
        let measured_adaptation_time = if learnable {
            run.experiment.adaptation_time_of(errors, study.epsilon)
        } else {
            None
        };

        let last: Vec<&StepError> = errors.iter().filter_map(|curve| curve.last()).collect();
        let log_lower: Vec<f64> = last.iter().map(|error| error.log_lower()).collect();
        let log_upper: Vec<f64> = last.iter().map(|error| error.log_upper()).collect();
        let rivals = ByRival::new(study, &exponents, &last);

        Self {
            policy: run.name.to_owned(),
            delta: run.delta,
            steps: run.experiment.steps(),
            truth: study.hypotheses[truth].clone(),
            steady: run.experiment.steady_from().is_some(),
            mixing_rate: run.policy.mixing_rate().value,
            learnable,
            exponent: limiting.exponent.value,
            exponents: ByName(rivals.exponents),
            limiting_hypothesis: study.hypotheses[limiting.hypothesis].clone(),
            contributions: exponents
                .all
                .contributions(&exponents.perron, limiting.hypothesis),
            share_of_ceiling: exponents.share_of_ceiling(),
            perron: exponents.perron,
            adaptation_time: run.delta.map(|delta| adaptation_time(delta, study.epsilon)),
            measured_adaptation_time,
            pairwise_error: ByName(rivals.errors),
            log10_pairwise_error: ByName(rivals.log10_errors),
            error_lower: from_logs(&log_lower),
            error_upper: from_logs(&log_upper),
            log10_error_lower: to_base_10(&log_lower),
            log10_error_upper: to_base_10(&log_upper),
            reliable: last.iter().map(|error| error.is_reliable()).collect(),
        }
    }

    /// The logs to base 10 of the least and greatest error that the worst agent may have.
    pub fn log10_worst(&self) -> [f64; 2] {
        [
            largest(&self.log10_error_lower),
            largest(&self.log10_error_upper),
        ]
    }

    /// Whether the approximation is to be trusted for every agent.
    pub(super) fn is_reliable(&self) -> bool {
        self.reliable.iter().all(|&reliable| reliable)
    }
}

/// What is reported for each wrong hypothesis, under its name.
#[derive(Default)]
struct ByRival {
    exponents: Vec<(String, f64)>,
    errors: Vec<(String, Vec<f64>)>,
    log10_errors: Vec<(String, Vec<f64>)>,
}

impl ByRival {
    fn new(study: &Study, exponents: &RunExponents, by_agent: &[&StepError]) -> Self {
        let mut rivals = Self::default();
        for (index, rival) in study.population.others(exponents.truth).enumerate() {
            let name = &study.hypotheses[rival];
            let exponent = exponents.all.of(&exponents.perron, rival);
            let logs: Vec<f64> = by_agent
                .iter()
                .map(|error| error.pairwise[index].log_probability)
                .collect();
            rivals.exponents.push((name.clone(), exponent.value));
            rivals.errors.push((name.clone(), from_logs(&logs)));
            rivals.log10_errors.push((name.clone(), to_base_10(&logs)));
        }
        rivals
    }
}

impl Results {
    pub(super) fn headline(&self) -> String {
        let first = &self.runs[0];
        if self.runs.iter().all(|run| !run.learnable) {
            return format!(
                "The network cannot learn that `{}` holds: it does not rule out `{}`.",
                first.truth, first.limiting_hypothesis
            );
        }

        let worst_error = |run: &RunResult| largest(&run.log10_error_upper);
        let best = self
            .runs
            .iter()
            .min_by(|a, b| worst_error(a).total_cmp(&worst_error(b)))
            .unwrap_or(first);
        let opening = if self.runs.len() > 1 {
            "The best run is"
        } else {
            "The run is"
        };
        let at_delta = match best.delta {
            Some(delta) => format!(" at delta {delta}"),
            None => String::new(),
        };
        let roughly = if best.is_reliable() { "" } else { "roughly " };
        let range = span(best.log10_worst().map(probability));
        format!(
            "{opening} `{}`{at_delta}: its worst agent errs with probability {roughly}{range} at \
             step {}.",
            best.policy, best.steps
        )
    }
}

fn from_logs(natural_logs: &[f64]) -> Vec<f64> {
    natural_logs.iter().map(|log| log.exp()).collect()
}

fn to_base_10(natural_logs: &[f64]) -> Vec<f64> {
    natural_logs.iter().map(|log| log / LN_10).collect()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}
