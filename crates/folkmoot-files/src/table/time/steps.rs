//! How a column's first values move from row to row.

use super::numbers::LIKELY_YEARS;

/// Steps this close are even, since a logger's clock jitters.
const EVEN_TOLERANCE: f64 = 0.05;

pub struct Steps {
    values: Vec<f64>,
    pub forward: usize,
    pub back: usize,
    /// The steps back to the first value, as where another series begins.
    restarts: usize,
}

impl Steps {
    pub fn new(values: Vec<f64>) -> Self {
        let count = |is_such: &dyn Fn(f64, f64) -> bool| {
            let pairs = values.windows(2);
            pairs.filter(|pair| is_such(pair[0], pair[1])).count()
        };
        Self {
            forward: count(&|from, to| to > from),
            back: count(&|from, to| to < from),
            restarts: count(&|from, to| to < from && to == values[0]),
            values,
        }
    }

    pub fn never_move(&self) -> bool {
        self.values.len() > 1 && self.forward + self.back == 0
    }

    /// Readings go up about as often as they go down.
    pub fn mostly_run_one_way(&self) -> bool {
        let back = self.back - self.restarts;
        !self.values.is_empty() && (4 * back <= self.forward || 4 * self.forward <= back)
    }

    /// Whether there are so many values, and each is above the last. Where series are mixed, one
    /// may also stay or start again.
    pub fn rise(&self, mixes_series: bool, least: usize) -> bool {
        let always_rise = self.forward + 1 == self.values.len();
        let rise_in_each = mixes_series && self.forward > 0 && self.back == self.restarts;
        self.forward + 1 >= least && (always_rise || rise_in_each)
    }

    /// Those of the same rows oldest first, if they are plainly newest first.
    pub fn reversed(&self) -> Option<Self> {
        let only_fall = self.back >= 2 && self.back + 1 == self.values.len();
        only_fall.then(|| Self::new(self.values.iter().rev().copied().collect()))
    }

    /// As 2024.25 is, and 2024.2 for a quarter.
    pub fn are_years(&self) -> bool {
        let is_a_year = |&value: &f64| LIKELY_YEARS.contains(&(value as i16));
        self.values.iter().all(is_a_year)
    }

    pub fn are_whole(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    pub fn start_within(&self, step: f64) -> bool {
        let most = step * (1.0 + EVEN_TOLERANCE);
        self.values.first().is_some_and(|first| first.abs() <= most)
    }

    /// The length of the usual step, if four in five have it, and there are two or more.
    pub fn even_step(&self) -> Option<f64> {
        let mut lengths = Vec::new();
        for pair in self.values.windows(2) {
            if pair[1] != pair[0] && pair[1] != self.values[0] {
                lengths.push((pair[1] - pair[0]).abs());
            }
        }
        lengths.sort_by(f64::total_cmp);
        let usual = *lengths.get(lengths.len() / 2)?;

        let is_usual = |length: &&f64| (**length - usual).abs() <= EVEN_TOLERANCE * usual;
        let even = lengths.iter().filter(is_usual).count();
        (even >= 2 && 5 * even >= 4 * lengths.len()).then_some(usual)
    }
}
