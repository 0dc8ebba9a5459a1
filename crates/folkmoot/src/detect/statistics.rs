//! Summaries of a list of numbers, for any likelihood or fusion to use.

use std::ops::RangeInclusive;

/// A reading is an outlier if it is more than this many widths outside the central 95%.
const OUTLIER_WIDTHS: f64 = 20.0;

/// The largest value that is not NaN, or −∞ if there is none.
pub(super) fn largest(values: &[f64]) -> f64 {
    // A comparison is one instruction, and `f64::max` is several.
    let mut best = f64::NEG_INFINITY;
    for &value in values {
        if value > best {
            best = value;
        }
    }
    best
}

/// The range outside which a reading is an outlier. It reorders the readings.
pub(super) fn plausible_range(readings: &mut [f64]) -> RangeInclusive<f64> {
    let everything = f64::NEG_INFINITY..=f64::INFINITY;
    if readings.len() < 2 {
        return everything;
    }

    let low = quantile(readings, 0.025);
    let high = quantile(readings, 0.975);
    let margin = OUTLIER_WIDTHS * (high - low);
    if margin > 0.0 {
        low - margin..=high + margin
    } else {
        // A column that nearly always rests at one value has no width to judge the others by.
        everything
    }
}

/// The quantile at a level below 1, interpolated between the two nearest values.
fn quantile(values: &mut [f64], level: f64) -> f64 {
    let position = level * (values.len() - 1) as f64;
    let (_, &mut below, greater) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = greater.iter().copied().fold(f64::INFINITY, f64::min);
    below + position.fract() * (above - below)
}

/// Welford's running mean and variance, which is exactly 0 for a constant.
#[derive(Debug, Clone, Default)]
pub(super) struct Moments {
    pub count: usize,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let from_old_mean = value - self.mean;
        self.mean += from_old_mean / self.count as f64;
        self.squares += from_old_mean * (value - self.mean);
    }

    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.max(1) as f64).sqrt()
    }
}
