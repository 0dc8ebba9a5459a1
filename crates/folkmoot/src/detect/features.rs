//! What a column's recent readings come to: their level, spread and change.
//!
//! For a reading v, clamped to the column's range:
//!
//! ```text
//! mean += (v − mean)/3                    spread += (|v − mean| − spread)/3
//! change += (|v − level| − change)/3      level = v
//! ```
//!
//! The first reading starts the level and the mean. A missing one leaves all four as they are.

use super::health::Fault;
use super::statistics::moved;
use super::watch::{Limits, Watch};

/// The share of the way that a moving mean goes to each new value.
const RATE: f64 = 1.0 / 3.0;

/// All that is remembered of a column. It starts as zeros.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Features {
    pub watch: Watch,
    pub level: f64,
    pub mean: f64,
    pub spread: f64,
    pub change: f64,
}

/// A column's part of a likelihood's memory.
pub(super) type ColumnMemory = [f64; Features::NUMBERS];

impl Features {
    /// The numbers that it takes in a likelihood's memory.
    pub const NUMBERS: usize = 4 + Watch::NUMBERS;

    #[inline]
    pub fn load(memory: &ColumnMemory) -> Self {
        let [level, mean, spread, change, watch @ ..] = *memory;
        let watch = Watch::load(&watch);
        Self {
            watch,
            level,
            mean,
            spread,
            change,
        }
    }

    #[inline]
    pub fn store(&self, memory: &mut ColumnMemory) {
        let [level, mean, spread, change, watch @ ..] = memory;
        *level = self.level;
        *mean = self.mean;
        *spread = self.spread;
        *change = self.change;
        *watch = self.watch.numbers();
    }

    /// Takes a row's reading, which is NaN if there is none.
    #[inline(always)]
    pub fn take(&mut self, reading: f64, limits: &Limits, [low, high]: [f64; 2]) {
        let is_first = !self.watch.has_begun();
        if !self.watch.take(reading, limits) {
            return;
        }

        let value = reading.clamp(low, high);
        if is_first {
            self.level = value;
            self.mean = value;
            return;
        }
        self.follow(value);
    }

    /// Moves on by a reading that the watch has taken, after the first. It must be clamped.
    #[inline(always)]
    pub fn follow(&mut self, value: f64) {
        self.mean = moved(self.mean, value, RATE);
        self.spread = moved(self.spread, (value - self.mean).abs(), RATE);
        self.change = moved(self.change, (value - self.level).abs(), RATE);
        self.level = value;
    }

    /// Adds what is wrong with any of an agent's columns, given their memory and their limits.
    pub fn faults<'a>(
        memory: &[f64],
        limits: impl Iterator<Item = &'a Limits>,
        faults: &mut Vec<Fault>,
    ) {
        for (column, (memory, limits)) in memory.as_chunks().0.iter().zip(limits).enumerate() {
            faults.extend(Self::load(memory).watch.fault(column, limits));
        }
    }

    /// Lets rows with no readings pass, in the memory of all an agent's columns.
    pub fn idle(memory: &mut [f64], rows: u64) {
        for memory in memory.as_chunks_mut().0 {
            let mut features = Self::load(memory);
            features.watch.skip(rows);
            features.store(memory);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_follow_a_sequence_worked_by_hand() {
        let expected = [
            (1.0, [1.0, 0.0, 0.0]),
            (4.0, [4.0, 2.0 / 3.0, 1.0]),
            (f64::NAN, [4.0, 2.0 / 3.0, 1.0]),
            (4.0, [4.0, 8.0 / 9.0, 2.0 / 3.0]),
            (0.0, [0.0, 32.0 / 27.0, 16.0 / 9.0]),
        ];
        let mut features = Features::default();
        for (reading, expected) in expected {
            features.take(reading, &Limits::default(), [-10.0, 10.0]);
            let found = [features.level, features.spread, features.change];
            for (found, expected) in found.iter().zip(expected) {
                assert!((found - expected).abs() < 1e-14, "{found} after {reading}");
            }
        }
    }
}
