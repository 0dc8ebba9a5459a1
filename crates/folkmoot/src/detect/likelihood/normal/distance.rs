//! An agent's picture of normal rows, and a row's distance from it.

use folkmoot_linalg::{Symmetric, dot};
use serde::{Deserialize, Serialize};

use crate::detect::error::DetectError;
use crate::detect::features::Features;
use crate::detect::health::Fault;
use crate::detect::likelihood::family::{Family, Likelihood};
use crate::detect::statistics::is_flat;
use crate::detect::watch::Limits;

/// The decisions of an alarm.
pub const HYPOTHESES: [&str; 2] = ["normal", "abnormal"];

/// The level, mean, spread and change.
pub(super) const FEATURES: usize = 4;
/// A reading is clamped to so many deviations, so that a wild one is forgotten within some rows.
const CLAMP_DEVIATIONS: f64 = 1000.0;
/// A distance is at most this, whatever a person has made of the model.
const MAX_DISTANCE: f64 = 1e14;

/// One agent's picture of normal rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NormalLikelihood {
    /// The agent's name.
    pub name: String,
    /// What the squared Mahalanobis distance is divided by.
    pub scale: f64,
    /// What is added to that, so that the distance is about 1 on average in normal rows.
    #[serde(default)]
    pub offset: f64,
    /// The distance past which it would sound the alarm if it heard nobody.
    pub threshold_alone: f64,
    /// The inverse of the features' correlation matrix, in the order of the columns.
    pub precision: Vec<Vec<f64>>,
    /// The columns that the agent reads.
    pub columns: Vec<NormalColumn>,
}

/// What one column's level, moving mean, spread and change are in normal rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NormalColumn {
    /// The column's name.
    pub name: String,
    /// The mean of each.
    pub mean: [f64; FEATURES],
    /// The standard deviation of each. They are 0 for a column that had no readings.
    pub deviation: [f64; FEATURES],
    /// What its sensor does when it is sound.
    #[serde(default)]
    pub limits: Limits,
}

impl NormalColumn {
    /// Takes a row's reading into the column's features.
    pub(super) fn take(&self, reading: f64, features: &mut Features) {
        // Starting from 0 would make the first rows of every run look strangely calm.
        if !features.watch.has_begun() {
            [.., features.spread, features.change] = self.mean;
        }
        let reach = CLAMP_DEVIATIONS * self.deviation[0];
        features.take(
            reading,
            &self.limits,
            [self.mean[0] - reach, self.mean[0] + reach],
        );
    }

    /// Its z, which is NaN if the column has nothing to say.
    pub(super) fn standardised(&self, values: [f64; FEATURES]) -> [f64; FEATURES] {
        if self.deviation.contains(&0.0) {
            return [f64::NAN; FEATURES];
        }
        std::array::from_fn(|index| (values[index] - self.mean[index]) / self.deviation[index])
    }
}

/// A column's features, which are NaN if it is silent. A stuck column still counts.
pub(super) fn values_of(features: &Features) -> [f64; FEATURES] {
    if !features.watch.is_fresh() {
        return [f64::NAN; FEATURES];
    }
    [
        features.level,
        features.mean,
        features.spread,
        features.change,
    ]
}

/// zᵀPz over the features that are present, and how many are not. `None` if none is present.
///
/// A missing feature is given the value that fits the others best, which leaves the distance under
/// their own correlation. Its mean would not do: beside a close partner that looks like a fault.
pub(super) fn squared_distance(precision: &[Vec<f64>], z: &mut [f64]) -> Option<(f64, usize)> {
    let missing: Vec<usize> = (0..z.len()).filter(|&index| z[index].is_nan()).collect();
    if missing.len() == z.len() {
        return None;
    }

    if !missing.is_empty() {
        for &index in &missing {
            z[index] = 0.0;
        }
        // The best values solve P_mm x = −P_mo z_o.
        let pull = |&index: &usize| -dot(&precision[index], z);
        let mut best: Vec<f64> = missing.iter().map(pull).collect();
        let entry = |row: usize, column: usize| precision[missing[row]][missing[column]];
        if Symmetric::from_entries(missing.len(), &entry).solve(&mut best) {
            for (&index, value) in missing.iter().zip(best) {
                z[index] = value;
            }
        }
    }

    let terms = precision
        .iter()
        .zip(&*z)
        .map(|(row, own)| own * dot(row, z));
    Some((terms.sum(), missing.len()))
}

/// The distance whose mean is 1 in normal rows. The features that are missing add their usual
/// share.
pub(super) fn scaled(squared: f64, missing_share: f64, scale: f64, offset: f64) -> f64 {
    let distance = squared / scale + offset * (1.0 - missing_share) + missing_share;
    // This order also turns the NaN of an overflow into the largest distance.
    if distance < MAX_DISTANCE {
        distance.max(0.0)
    } else {
        MAX_DISTANCE
    }
}

impl Likelihood for NormalLikelihood {
    fn agent(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> Vec<String> {
        self.columns
            .iter()
            .map(|column| column.name.clone())
            .collect()
    }

    fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        let name = &self.name;
        let fail =
            |problem: &str| Err(DetectError::Parameter(format!("agent `{name}`: {problem}")));
        if hypotheses != HYPOTHESES.len() {
            return fail("an alarm has two hypotheses, the normal one first");
        }
        let is_positive = |value: f64| value > 0.0 && value.is_finite();
        if !is_positive(self.scale) || !is_positive(self.threshold_alone) {
            return fail("`scale` and `threshold_alone` must be finite and above 0");
        }

        if !(0.0..=1.0).contains(&self.offset) {
            return fail("`offset` must be from 0 to 1");
        }

        let order = FEATURES * self.columns.len();
        let is_whole = |row: &Vec<f64>| row.len() == order && row.iter().all(|x| x.is_finite());
        if self.precision.len() != order || !self.precision.iter().all(is_whole) {
            return fail(&format!(
                "`precision` needs {order} rows of {order} finite numbers"
            ));
        }

        for column in &self.columns {
            column.limits.check(&column.name)?;
            let has_means = column.mean.iter().all(|mean| mean.is_finite());
            let is_deviation = |value: &f64| (0.0..f64::INFINITY).contains(value);
            if !has_means || !column.deviation.iter().all(is_deviation) {
                return fail("each mean must be finite, and each deviation finite and 0 or more");
            }
        }
        Ok(())
    }

    fn memory_len(&self) -> usize {
        self.columns.len() * Features::NUMBERS
    }

    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]) {
        let mut z = Vec::with_capacity(self.precision.len());
        let memories = memory.as_chunks_mut().0;
        for ((column, &reading), memory) in self.columns.iter().zip(readings).zip(memories) {
            let mut features = Features::load(memory);
            column.take(reading, &mut features);
            features.store(memory);
            z.extend(column.standardised(values_of(&features)));
        }

        evidence.fill(0.0);
        if let Some((squared, missing)) = squared_distance(&self.precision, &mut z) {
            let missing_share = missing as f64 / z.len() as f64;
            let distance = scaled(squared, missing_share, self.scale, self.offset);
            evidence.copy_from_slice(&[1.0, distance]);
        }
    }

    fn evidence_alone(&self, _memory: &[f64], evidence: &mut [f64]) {
        if !is_flat(evidence) {
            evidence[0] = self.threshold_alone;
        }
    }

    fn faults(&self, memory: &[f64], faults: &mut Vec<Fault>) {
        Features::faults(
            memory,
            self.columns.iter().map(|column| &column.limits),
            faults,
        );
    }

    fn idle(&self, memory: &mut [f64], rows: u64) {
        Features::idle(memory, rows);
    }
}

impl Family for NormalLikelihood {
    const NAME: &'static str = "normal";

    const DESCRIPTION: &'static str = "\
        Each agent measures how far its readings are from normal rows, as a\n\
        squared Mahalanobis distance over its `scale`, plus its `offset`. That is about 1 when all\n\
        is well, and the alarm sounds when the agents' sum is above `threshold`. A column's `mean` and\n\
        `deviation` are those of its reading, its moving mean, its spread and its change.";
}
