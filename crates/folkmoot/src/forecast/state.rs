//! What one agent has learnt, in the form that is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::correction::Correction;
use super::error::ForecastError;
use super::interval::Interval;
use super::screen::Screen;

/// All that one agent has learnt, keyed by the experts' names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The rule's numbers for each expert, such as its sum of signals and of their squares.
    pub experts: BTreeMap<String, Vec<f64>>,
    /// The sum of the signals of an expert that has always slept, with which a new one joins.
    #[serde(default)]
    pub sleeper: f64,
    /// B: for most rules, the largest magnitude of a signal that it has heard of.
    pub scale: f64,
    /// The rounds learnt from.
    pub rounds: u64,
    /// The rounds issued in which some expert was awake. Format 1 has none of the fields from here.
    #[serde(default)]
    pub(super) issued: u64,
    #[serde(default)]
    pub(super) screen: Option<Screen>,
    #[serde(default)]
    pub(super) correction: Option<Correction>,
    #[serde(default)]
    pub(super) interval: Option<Interval>,
}

impl State {
    /// Gives an expert's numbers to `restore`, and fails if they are not finite or it refuses them.
    pub(super) fn restore_expert(
        &self,
        name: &str,
        numbers: &[f64],
        restore: impl FnOnce(&[f64]) -> bool,
    ) -> Result<(), ForecastError> {
        let is_finite = (numbers.iter().sum::<f64>() + self.scale).is_finite();
        if is_finite && restore(numbers) {
            Ok(())
        } else {
            Err(ForecastError::BadState(name.to_owned()))
        }
    }
}

/// Each expert's numbers under its name.
pub(super) fn by_name(
    names: &[String],
    save: impl Fn(usize) -> Vec<f64>,
) -> BTreeMap<String, Vec<f64>> {
    let named = names.iter().enumerate();
    named
        .map(|(expert, name)| (name.clone(), save(expert)))
        .collect()
}
