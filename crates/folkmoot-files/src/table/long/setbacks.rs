//! Signs that a log's clock was put back, so that an hour of it comes twice.

use super::pace::MICROS_PER_SECOND;

const HOUR: f64 = 3600.0 * MICROS_PER_SECOND as f64;
/// A source runs forwards if it has so many steps that way for each step back.
const MIN_STEPS_FORWARD: u64 = 4;

/// How one source's times on a grid move from row to row.
#[derive(Default)]
pub(super) struct Setbacks {
    last_time: Option<f64>,
    last_series: usize,
    steps_forward: u64,
    steps_back: u64,
    /// The row of the first step back of at most an hour.
    first_row: Option<u64>,
}

impl Setbacks {
    #[inline]
    pub fn add(&mut self, series: usize, time: f64, row: u64) {
        let step = time - self.last_time.replace(time).unwrap_or(time);
        // Where series come one after another, each starts again.
        let is_next_series = series > self.last_series;
        self.last_series = series;

        if step > 0.0 {
            self.steps_forward += 1;
        } else if step < 0.0 && !is_next_series {
            self.steps_back += 1;
            if -step <= HOUR {
                self.first_row.get_or_insert(row);
            }
        }
    }

    /// The row at which the clock seems to have been put back, if there is one.
    pub fn row(&self) -> Option<u64> {
        let runs_forwards = self.steps_forward >= MIN_STEPS_FORWARD * self.steps_back;
        self.first_row.filter(|_| runs_forwards)
    }
}
