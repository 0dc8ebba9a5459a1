//! The result of the rare-event estimator.

use serde::{Deserialize, Serialize};

use super::error::SimulateError;
use super::trials::Trials;

/// Weights are summed as whole multiples of this, so that the order of the sum cannot matter.
const QUANTUM: f64 = 1.0 / (1_u64 << 58) as f64;
/// An estimate that rests on fewer effective trials than this is not to be trusted.
const MIN_EFFECTIVE_TRIALS: f64 = 100.0;

/// Σw and Σw² over the weights of one agent's errors, in multiples of [`QUANTUM`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct WeightSums {
    weights: u128,
    squares: u128,
}

impl WeightSums {
    fn add(&mut self, other: Self) {
        self.weights = self.weights.saturating_add(other.weights);
        self.squares = self.squares.saturating_add(other.squares);
    }
}

/// The trials of one tilt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stratum {
    trials: u64,
    /// By place in the list of the agents of interest.
    sums: Vec<WeightSums>,
}

impl Stratum {
    /// Some trials, with no errors so far.
    pub fn new(trials: u64, agents: usize) -> Self {
        Self {
            trials,
            sums: vec![WeightSums::default(); agents],
        }
    }

    pub fn add_error(&mut self, place: usize, weight: f64) {
        self.sums[place].add(WeightSums {
            weights: (weight / QUANTUM) as u128,
            squares: (weight * weight / QUANTUM) as u128,
        });
    }

    pub fn merge(&mut self, other: &Self) {
        self.trials += other.trials;
        for (own, &other) in self.sums.iter_mut().zip(&other.sums) {
            own.add(other);
        }
    }
}

/// An error probability from weighted trials.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RareEstimate {
    /// The natural log of the estimate, which is −∞ if no error was seen.
    pub log_error: f64,
    /// The natural log of its standard error.
    pub log_standard_error: f64,
    /// The natural log of Chernoff's bound on the largest pairwise error, which needs no trials.
    pub log_bound: f64,
    /// (Σw)² / Σw² over the weights of the errors.
    pub effective_sample_size: f64,
    /// Whether that is at least 100.
    pub reliable: bool,
}

/// The weighted errors of some agents at the last step, over some trials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub(super) seed: u64,
    pub(super) agents: Vec<usize>,
    /// For each agent, the log of the unit in which its weights are given.
    pub(super) log_units: Vec<f64>,
    pub(super) trials: Trials,
    /// By tilt.
    pub(super) strata: Vec<Stratum>,
}

impl Weights {
    /// Adds the weights of other trials of the same simulation.
    pub fn merge(&mut self, other: &Self) -> Result<(), SimulateError> {
        let same_simulation = self.seed == other.seed
            && self.agents == other.agents
            && self.log_units == other.log_units
            && self.strata.len() == other.strata.len();
        if !same_simulation {
            return Err(SimulateError::Unlike);
        }

        self.trials = self.trials.merged(&other.trials)?;
        for (own, other) in self.strata.iter_mut().zip(&other.strata) {
            own.merge(other);
        }
        Ok(())
    }

    /// The number of trials.
    pub fn trials(&self) -> u64 {
        self.trials.count()
    }

    /// The error of the agent at a place in the list of those of interest.
    ///
    /// `None` if some tilt has under two trials, which give no variance.
    pub fn estimate(&self, place: usize) -> Option<RareEstimate> {
        let mut sum_of_means = 0.0;
        let mut sum_of_variances = 0.0;
        let mut all_weights = 0.0;
        let mut all_squares = 0.0;
        for stratum in &self.strata {
            if stratum.trials < 2 {
                return None;
            }
            let trials = stratum.trials as f64;
            let weights = stratum.sums[place].weights as f64 * QUANTUM;
            let squares = stratum.sums[place].squares as f64 * QUANTUM;

            // The stratum's mean, and the variance of that mean.
            let scatter = (squares - weights * weights / trials).max(0.0);
            sum_of_means += weights / trials;
            sum_of_variances += scatter / (trials * (trials - 1.0));
            all_weights += weights;
            all_squares += squares;
        }

        let effective_sample_size = if all_squares > 0.0 {
            all_weights * all_weights / all_squares
        } else {
            0.0
        };

        // The estimate is the mean over the strata, times the unit of the weights.
        let log_unit = self.log_units[place];
        let log_factor = log_unit - (self.strata.len() as f64).ln();
        Some(RareEstimate {
            log_error: (log_factor + sum_of_means.ln()).min(0.0),
            log_standard_error: log_factor + 0.5 * sum_of_variances.ln(),
            log_bound: log_unit.min(0.0),
            effective_sample_size,
            reliable: effective_sample_size >= MIN_EFFECTIVE_TRIALS,
        })
    }
}
