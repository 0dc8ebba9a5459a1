//! Independent Gaussians, one per column and hypothesis. It has no memory.
//!
//! With mean m and deviation σ for each column under hypothesis h, and readings x:
//!
//! ```text
//! s[h] = −Σ (½ ((x − m) / σ)² + ln σ)        evidence[h] = max(factor · (s[h] − max s), −5)
//! ```
//!
//! Real columns are neither Gaussian nor independent. The factor and the cap keep the sum from
//! being overconfident. An agent's fit depends on no other agent's columns.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::family::{Family, Likelihood};
use crate::detect::calibration::best_factor;
use crate::detect::error::DetectError;
use crate::detect::statistics::{Moments, largest, plausible_range};
use crate::detect::training::{Findings, Training, TrainingAgent};

/// A column abstains when its reading is more than this many deviations from every class mean.
const ABSTAIN_DEVIATIONS: f64 = 6.0;
/// No hypothesis ends more than this many nats below an agent's best.
const CAP: f64 = 5.0;
/// A class's deviation is at least this share of its column's overall one.
const DEVIATION_FLOOR: f64 = 0.3;

/// One agent's Gaussians.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GaussianLikelihood {
    /// The agent's name.
    pub name: String,
    /// Multiplies the sum of the columns' log-likelihoods.
    pub factor: f64,
    /// The columns that the agent reads.
    pub columns: Vec<GaussianColumn>,
}

/// What one column reads under each hypothesis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredColumn", into = "StoredColumn")]
pub struct GaussianColumn {
    /// The column's name.
    pub name: String,
    /// A law per hypothesis, or none at all for a column that gives no evidence.
    pub laws: Vec<Gaussian>,
}

/// A normal law.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gaussian {
    mean: f64,
    deviation: f64,
    log_deviation: f64,
}

impl Gaussian {
    /// The law with this mean and standard deviation. They are checked when a model is made.
    pub fn new(mean: f64, deviation: f64) -> Self {
        Self {
            mean,
            deviation,
            log_deviation: deviation.ln(),
        }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation.
    pub fn deviation(&self) -> f64 {
        self.deviation
    }

    /// How many deviations away a reading is, limited so that sums of squares stay finite.
    fn distance(&self, reading: f64) -> f64 {
        let deviations = (reading - self.mean) / self.deviation;
        deviations.abs().clamp(0.0, 1e100)
    }
}

impl Likelihood for GaussianLikelihood {
    fn agent(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> Vec<String> {
        let names = self.columns.iter().map(|column| column.name.clone());
        names.collect()
    }

    fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        let Self { name, factor, .. } = self;
        if !(0.0..f64::INFINITY).contains(factor) {
            return Err(DetectError::Parameter(format!(
                "agent `{name}`: the factor must be finite and 0 or more, not {factor}"
            )));
        }

        for column in &self.columns {
            check_column(column, hypotheses)?;
        }
        Ok(())
    }

    fn evidence(&self, readings: &[f64], _memory: &mut [f64], evidence: &mut [f64]) {
        evidence.fill(0.0);
        for (column, &reading) in self.columns.iter().zip(readings) {
            add_log_likelihoods(&column.laws, reading, evidence);
        }

        let best = largest(evidence);
        for value in evidence {
            *value = (self.factor * (*value - best)).max(-CAP);
        }
    }

    fn factor(&self) -> f64 {
        self.factor
    }
}

fn check_column(column: &GaussianColumn, hypotheses: usize) -> Result<(), DetectError> {
    let GaussianColumn { name, laws } = column;
    if !laws.is_empty() && laws.len() != hypotheses {
        return Err(DetectError::Parameter(format!(
            "column `{name}` has {} laws, and needs one for each of the {hypotheses} hypotheses",
            laws.len()
        )));
    }

    // The log is finite just when the deviation is finite and above 0.
    let is_usable = |law: &Gaussian| law.mean.is_finite() && law.log_deviation.is_finite();
    if !laws.iter().all(is_usable) {
        return Err(DetectError::Parameter(format!(
            "column `{name}`: each mean must be finite, and each deviation finite and above 0"
        )));
    }
    Ok(())
}

/// Adds one reading's log-likelihoods to `sums`, unless it is missing or far from every law.
fn add_log_likelihoods(laws: &[Gaussian], reading: f64, sums: &mut [f64]) {
    // A missing reading is NaN, which is near no law.
    let is_near = |law: &Gaussian| law.distance(reading) <= ABSTAIN_DEVIATIONS;
    if !laws.iter().any(is_near) {
        return;
    }

    for (sum, law) in sums.iter_mut().zip(laws) {
        *sum -= 0.5 * law.distance(reading).powi(2) + law.log_deviation;
    }
}

impl Family for GaussianLikelihood {
    const NAME: &'static str = "gaussian";

    const DESCRIPTION: &'static str = "\
        Each column has a Gaussian per hypothesis, in the order of `hypotheses`; one with\n\
        empty lists gives no evidence. An agent's `factor` multiplies the sum of its columns' \
        log-likelihoods.";

    fn fit(training: &Training, findings: &mut Findings) -> Result<Vec<Self>, DetectError> {
        let agents = training.agents.par_iter();
        let fits: Vec<_> = agents.map(|agent| fit_agent(agent, training)).collect();

        let mut likelihoods = Vec::new();
        for (likelihood, found) in fits {
            likelihoods.push(likelihood);
            findings.outliers.extend(found.outliers);
            findings.constant_columns.extend(found.constant_columns);
        }
        Ok(likelihoods)
    }
}

fn fit_agent(agent: &TrainingAgent, training: &Training) -> (GaussianLikelihood, Findings) {
    let mut findings = Findings::default();
    let mut columns = Vec::new();
    for column in &agent.columns {
        let name = column.name.clone();
        let ColumnFit { laws, outliers } = fit_column(&column.readings, training, None);
        if outliers > 0 {
            findings.outliers.push((name.clone(), outliers));
        }
        if laws.is_empty() {
            findings.constant_columns.push(name.clone());
        }
        columns.push(GaussianColumn { name, laws });
    }

    let held_out = held_out_log_likelihoods(agent, training);
    let likelihood = GaussianLikelihood {
        name: agent.name.to_owned(),
        factor: best_factor(&held_out, training),
        columns,
    };
    (likelihood, findings)
}

/// Each training row's log-likelihoods, less their largest, under laws fitted to the other folds.
fn held_out_log_likelihoods(agent: &TrainingAgent, training: &Training) -> Vec<f64> {
    let hypotheses = training.hypotheses();
    let mut held_out = vec![0.0; training.labels.len() * hypotheses];
    for column in &agent.columns {
        let without_fold: Vec<ColumnFit> = (0..Training::FOLDS)
            .map(|fold| fit_column(&column.readings, training, Some(fold)))
            .collect();
        for (row, sums) in held_out.chunks_mut(hypotheses).enumerate() {
            let laws = &without_fold[training.folds[row]].laws;
            add_log_likelihoods(laws, column.readings[row], sums);
        }
    }

    for sums in held_out.chunks_mut(hypotheses) {
        let best = largest(sums);
        for sum in sums {
            *sum -= best;
        }
    }
    held_out
}

struct ColumnFit {
    /// Empty if the column never varies.
    laws: Vec<Gaussian>,
    /// The readings that were left out.
    outliers: usize,
}

/// Fits a law per class to the rows outside a fold, or else to all the rows.
fn fit_column(readings: &[f64], training: &Training, held_out: Option<usize>) -> ColumnFit {
    let is_used = |&row: &usize| Some(training.folds[row]) != held_out && !readings[row].is_nan();
    let rows = (0..readings.len()).filter(is_used);
    let mut used: Vec<f64> = rows.clone().map(|row| readings[row]).collect();
    let plausible = plausible_range(&mut used);

    let mut overall = Moments::default();
    let mut by_class = vec![Moments::default(); training.hypotheses()];
    for row in rows {
        if plausible.contains(&readings[row]) {
            overall.add(readings[row]);
            by_class[training.labels[row]].add(readings[row]);
        }
    }

    // With no floor, a class that rested at one value would be ruled out by the least change.
    let floor = DEVIATION_FLOOR * overall.deviation();
    let mut laws = Vec::new();
    if floor > 0.0 {
        for class in &by_class {
            // A class that this column never saw gets the column's overall law.
            let moments = if class.count > 0 { class } else { &overall };
            laws.push(Gaussian::new(moments.mean, moments.deviation().max(floor)));
        }
    }

    let outliers = used.len() - overall.count;
    ColumnFit { laws, outliers }
}

/// A column as `model.toml` has it: two lists are easier to read and edit than a table per law.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredColumn {
    name: String,
    mean: Vec<f64>,
    deviation: Vec<f64>,
}

impl From<GaussianColumn> for StoredColumn {
    fn from(column: GaussianColumn) -> Self {
        Self {
            name: column.name,
            mean: column.laws.iter().map(Gaussian::mean).collect(),
            deviation: column.laws.iter().map(Gaussian::deviation).collect(),
        }
    }
}

impl TryFrom<StoredColumn> for GaussianColumn {
    type Error = String;

    fn try_from(stored: StoredColumn) -> Result<Self, String> {
        let name = stored.name;
        if stored.mean.len() != stored.deviation.len() {
            return Err(format!(
                "column `{name}`: `mean` and `deviation` differ in length"
            ));
        }

        let mut laws = Vec::new();
        for (mean, deviation) in stored.mean.into_iter().zip(stored.deviation) {
            laws.push(Gaussian::new(mean, deviation));
        }
        Ok(Self { name, laws })
    }
}
