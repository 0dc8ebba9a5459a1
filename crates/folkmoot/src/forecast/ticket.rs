//! What is kept of a round until its outcome comes.

use serde::{Deserialize, Serialize};

use super::experts::{ExpertForecasts, is_certain};
use super::loss::Loss;

/// The forecasts issued in a round, and those of the experts that they were made from.
///
/// It is serialised as `experts` and `mixed`, with `null` for NaN.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredTicket", into = "StoredTicket")]
pub struct Ticket {
    pub(super) experts: ExpertForecasts,
    pub(super) mixed: Vec<f64>,
}

impl Ticket {
    /// A ticket for forecasts that were issued elsewhere. A forecaster checks it when it is used.
    pub fn new(experts: &[f64], forecasts: Vec<f64>) -> Self {
        Self {
            experts: ExpertForecasts::new(experts),
            mixed: forecasts,
        }
    }

    /// Each agent's forecast, or the single central one. They are NaN if every expert sleeps.
    pub fn forecasts(&self) -> &[f64] {
        &self.mixed
    }

    /// The experts' forecasts as they were given, with NaN for those that slept.
    pub fn experts(&self) -> &[f64] {
        self.experts.values()
    }

    /// How many of those were probabilities of 0 or 1, which log loss mixes as 0.01 or 0.99.
    pub fn softened(&self, loss: Loss) -> usize {
        if !self.experts.needs_softening(loss) {
            return 0;
        }
        let values = self.experts().iter();
        values.filter(|&&value| is_certain(value)).count()
    }
}

impl PartialEq for Ticket {
    /// Two sleepers are equal, although NaNs are not.
    fn eq(&self, other: &Self) -> bool {
        to_stored(self.experts()) == to_stored(other.experts())
            && to_stored(&self.mixed) == to_stored(&other.mixed)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredTicket {
    experts: Vec<Option<f64>>,
    mixed: Vec<Option<f64>>,
}

impl From<Ticket> for StoredTicket {
    fn from(ticket: Ticket) -> Self {
        Self {
            experts: to_stored(ticket.experts()),
            mixed: to_stored(&ticket.mixed),
        }
    }
}

impl From<StoredTicket> for Ticket {
    fn from(stored: StoredTicket) -> Self {
        Self::new(&from_stored(&stored.experts), from_stored(&stored.mixed))
    }
}

/// A ticket marks a missing number by NaN. This gives the form that is stored or sent.
pub fn none_if_nan(value: f64) -> Option<f64> {
    if value.is_nan() { None } else { Some(value) }
}

/// Values in a form that JSON can hold, since it has no NaN.
pub(super) fn to_stored(values: &[f64]) -> Vec<Option<f64>> {
    values.iter().copied().map(none_if_nan).collect()
}

pub(super) fn from_stored(stored: &[Option<f64>]) -> Vec<f64> {
    let values = stored.iter().map(|value| value.unwrap_or(f64::NAN));
    values.collect()
}
