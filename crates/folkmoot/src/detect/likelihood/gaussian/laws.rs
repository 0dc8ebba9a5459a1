//! An agent's Gaussians, and the evidence that they give.

use serde::{Deserialize, Serialize};

use crate::detect::error::DetectError;
use crate::detect::health::Fault;
use crate::detect::likelihood::family::{Family, Likelihood};
use crate::detect::statistics::largest;
use crate::detect::watch::{Limits, SATURATED_SAY, Watch};

/// A reading is out of range when it is more than this many deviations from every class mean.
const RANGE_DEVIATIONS: f64 = 6.0;
/// A class's usual readings are within this many deviations of its mean.
const USUAL_DEVIATIONS: f64 = 2.0;
/// No hypothesis ends more than this many nats below an agent's best.
const CAP: f64 = 5.0;

/// Those of a column whose model gives none.
static NO_LIMITS: Limits = Limits {
    range: None,
    stuck_after: None,
    rests_at: Vec::new(),
    error_codes: Vec::new(),
};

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
    /// What its sensor does when it is sound, if that is known.
    pub limits: Option<Limits>,
}

impl GaussianColumn {
    /// Takes a reading, and adds its log-likelihoods to `sums`.
    fn add_evidence(&self, reading: f64, watch: &mut Watch, sums: &mut [f64]) {
        let limits = self.limits.as_ref().unwrap_or(&NO_LIMITS);
        let is_far = is_far(&self.laws, reading);
        let is_code = is_far && watch.take_repeated_code(reading, usual_range(&self.laws));
        if is_code || !watch.take(reading, limits) {
            return;
        }

        let mut value = reading;
        if is_far {
            watch.is_out_of_range = true;
            value = nearest_usual(&self.laws, reading);
        }
        if watch.is_live(limits) {
            add_log_likelihoods(&self.laws, value, 1.0, sums);
        } else if watch.is_saturated(limits) {
            add_log_likelihoods(&self.laws, value, SATURATED_SAY, sums);
        }
    }
}

/// Whether there are laws and a reading, and the reading is far from them all.
pub(super) fn is_far(laws: &[Gaussian], reading: f64) -> bool {
    let is_beyond = |law: &Gaussian| law.distance(reading) > RANGE_DEVIATIONS;
    !laws.is_empty() && laws.iter().all(is_beyond)
}

/// The least and the greatest usual reading of any class.
fn usual_range(laws: &[Gaussian]) -> [f64; 2] {
    let lows = laws.iter().map(|law| law.nearest_usual(f64::MIN));
    let highs = laws.iter().map(|law| law.nearest_usual(f64::MAX));
    [
        lows.fold(f64::MAX, f64::min),
        highs.fold(f64::MIN, f64::max),
    ]
}

/// The usual reading of any class that is nearest to this one. Far out in the tails the widest law
/// would always win, so that a fire hotter than the one in training could read as no fire.
fn nearest_usual(laws: &[Gaussian], reading: f64) -> f64 {
    // Distances from a huge reading would all round to the same number.
    let [low, high] = usual_range(laws);
    let reading = reading.clamp(low, high);

    let candidates = laws.iter().map(|law| law.nearest_usual(reading));
    let by_distance = |a: &f64, b: &f64| (a - reading).abs().total_cmp(&(b - reading).abs());
    candidates.min_by(by_distance).unwrap_or(reading)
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

    fn nearest_usual(&self, reading: f64) -> f64 {
        let reach = USUAL_DEVIATIONS * self.deviation;
        reading.clamp(self.mean - reach, self.mean + reach)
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

    fn memory_len(&self) -> usize {
        self.columns.len() * Watch::NUMBERS
    }

    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]) {
        evidence.fill(0.0);
        let memories = memory.as_chunks_mut().0;
        for ((column, &reading), memory) in self.columns.iter().zip(readings).zip(memories) {
            let mut watch = Watch::load(memory);
            column.add_evidence(reading, &mut watch, evidence);
            *memory = watch.numbers();
        }

        let best = largest(evidence);
        for value in evidence {
            *value = (self.factor * (*value - best)).max(-CAP);
        }
    }

    fn faults(&self, memory: &[f64], faults: &mut Vec<Fault>) {
        for (column, memory) in memory.as_chunks().0.iter().enumerate() {
            let limits = self.columns[column].limits.as_ref().unwrap_or(&NO_LIMITS);
            faults.extend(Watch::load(memory).fault(column, limits));
        }
    }

    fn idle(&self, memory: &mut [f64], rows: u64) {
        for memory in memory.as_chunks_mut().0 {
            let mut watch = Watch::load(memory);
            watch.skip(rows);
            *memory = watch.numbers();
        }
    }

    fn factor(&self) -> f64 {
        self.factor
    }
}

fn check_column(column: &GaussianColumn, hypotheses: usize) -> Result<(), DetectError> {
    let GaussianColumn { name, laws, limits } = column;
    if let Some(limits) = limits {
        limits.check(name)?;
    }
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

/// Adds a share of one reading's log-likelihoods to `sums`, unless it is missing.
pub(super) fn add_log_likelihoods(laws: &[Gaussian], reading: f64, share: f64, sums: &mut [f64]) {
    if reading.is_nan() {
        return;
    }
    for (sum, law) in sums.iter_mut().zip(laws) {
        *sum -= share * (0.5 * law.distance(reading).powi(2) + law.log_deviation);
    }
}

impl Family for GaussianLikelihood {
    const NAME: &'static str = "gaussian";

    const DESCRIPTION: &'static str = "\
        Each column has a Gaussian per hypothesis, in the order of `hypotheses`; one with\n\
        empty lists gives no evidence. An agent's `factor` multiplies the sum of its columns' \
        log-likelihoods.";
}

/// A column as `model.toml` has it: two lists are easier to read and edit than a table per law.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredColumn {
    name: String,
    mean: Vec<f64>,
    deviation: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limits: Option<Limits>,
}

impl From<GaussianColumn> for StoredColumn {
    fn from(column: GaussianColumn) -> Self {
        Self {
            name: column.name,
            mean: column.laws.iter().map(Gaussian::mean).collect(),
            deviation: column.laws.iter().map(Gaussian::deviation).collect(),
            limits: column.limits,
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
        let limits = stored.limits;
        Ok(Self { name, laws, limits })
    }
}
