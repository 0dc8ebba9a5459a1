//! Whether a column's numbers only count the rows, or follow an outcome.

use crate::table::sample::Sample;

/// So many even steps are no chance, whatever the column is called.
const MIN_EVEN_STEPS: usize = 20;
/// Whole numbers that rise in uneven steps so many times are an index with gaps, or a clock.
const MIN_RISING_STEPS: usize = 50;
/// A counter may start again where tables were joined, but seldom.
const MIN_SHARE_OF_UNIT_STEPS: f64 = 0.96;
/// A clock's steps differ by rounding.
const STEP_TOLERANCE: f64 = 1e-3;

/// The first numbers of a column, without the missing ones.
pub(super) struct Numbers(pub Vec<f64>);

impl Numbers {
    /// `None` if a cell holds something else.
    pub fn of(sample: &Sample, column: usize) -> Option<Self> {
        let mut values: Vec<f64> = sample.numbers(column).collect::<Option<_>>()?;
        values.retain(|value| !value.is_nan());
        Some(Self(values))
    }

    pub fn are_whole(&self) -> bool {
        self.0.iter().all(|value| value.fract() == 0.0)
    }

    pub fn are_within(&self, low: f64, high: f64) -> bool {
        self.0.iter().all(|value| (low..=high).contains(value))
    }

    /// Whether they rise, and never fall.
    pub fn rise(&self) -> bool {
        self.0.is_sorted() && self.0.first() < self.0.last()
    }

    /// The change from each round to the next. Where several series are interleaved, a round is
    /// several rows of one value.
    fn steps(&self) -> Vec<f64> {
        let first_round = self.0.iter().take_while(|&value| *value == self.0[0]);
        let rows_per_round = first_round.count().max(1);
        let rounds: Vec<f64> = self.0.iter().copied().step_by(rows_per_round).collect();
        rounds.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    /// Whether they go up by 1 at every step, and take at least so many.
    pub fn count_up(&self, min_steps: usize) -> bool {
        let steps = self.steps();
        self.are_whole() && steps.len() >= min_steps && steps.iter().all(|&step| step == 1.0)
    }

    /// Whether they count up or down for long, with few jumps.
    pub fn count_for_long(&self) -> bool {
        let steps = self.steps();
        let are_mostly = |unit: f64| {
            let matching = steps.iter().filter(|&&step| step == unit).count();
            matching as f64 >= MIN_SHARE_OF_UNIT_STEPS * steps.len() as f64
        };
        self.are_whole() && steps.len() >= MIN_EVEN_STEPS && (are_mostly(1.0) || are_mostly(-1.0))
    }

    /// Whether they rise as a clock does.
    pub fn tick(&self) -> bool {
        let steps = self.steps();
        if steps.len() < MIN_EVEN_STEPS || !self.rise() || steps.contains(&0.0) {
            return false;
        }
        let is_even = |step: &f64| (step / steps[0] - 1.0).abs() <= STEP_TOLERANCE;
        steps.iter().all(is_even) || (self.are_whole() && steps.len() >= MIN_RISING_STEPS)
    }
}

/// Whether a column soon goes both up and down, as data does. This spares reading the rest of it.
pub(super) fn wanders(sample: &Sample, column: usize) -> bool {
    let mut rises = 0;
    let mut falls = 0;
    let mut last = f64::NAN;
    for value in sample.numbers(column).take(MIN_EVEN_STEPS).flatten() {
        rises += usize::from(value > last);
        falls += usize::from(value < last);
        if rises.min(falls) >= 2 {
            return true;
        }
        last = value;
    }
    false
}

/// How a column compares with the outcome, on the rows that have both.
#[derive(Default)]
pub(super) struct Likeness {
    /// It is within about a quarter of the outcome.
    pub is_close: bool,
    /// It is of the outcome's size, and explains most of its changes.
    pub follows: bool,
}

impl Likeness {
    pub fn of(sample: &Sample, column: usize, outcome: Option<usize>) -> Self {
        let Some(outcome) = outcome else {
            return Self::default();
        };

        let mut outcomes = Vec::new();
        let mut errors = Vec::new();
        for pair in sample.numbers(column).zip(sample.numbers(outcome)) {
            if let (Some(value), Some(outcome)) = pair
                && (value - outcome).is_finite()
            {
                outcomes.push(outcome);
                errors.push(value - outcome);
            }
        }

        // With no such rows these are NaN, and every comparison fails.
        let size = mean(outcomes.iter().map(|outcome| outcome.abs()));
        let distance = mean(errors.iter().map(|error| error.abs()));
        let spread = variance(&outcomes);
        let is_near = distance <= 0.25 * size + 2.0 * spread.sqrt();
        Self {
            is_close: distance <= 0.25 * size,
            follows: is_near && variance(&errors) < 0.5 * spread,
        }
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2)))
}
