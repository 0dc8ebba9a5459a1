//! A mean that forgets.

use serde::{Deserialize, Serialize};

/// The share κ of the past that a mean of the last few rounds keeps.
pub(super) const RECENT: f64 = 0.8;
/// The same for a mean of the last hundred or so.
pub(super) const LASTING: f64 = 0.99;

/// F(κ), which takes a value a by n ← κn + 1 and v ← v + (a − v)/n.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FadingMean {
    count: f64,
    value: f64,
}

impl FadingMean {
    #[inline]
    pub fn add(&mut self, keep: f64, value: f64) {
        self.count = keep * self.count + 1.0;
        self.value += (value - self.value) / self.count;
    }

    /// It is 0 while the mean is empty.
    pub fn value(&self) -> f64 {
        self.value
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0.0
    }
}
