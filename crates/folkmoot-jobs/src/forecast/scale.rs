//! Experts that are nowhere near the outcome's scale, such as one in other units.

/// A forecast is off the scale if it is so many times too large or too small.
const FACTOR: f64 = 5.0;
/// An expert is, if this share of its forecasts are, all on one side.
const MIN_SHARE: f64 = 0.9;
const MIN_ROWS: u32 = 3;
/// The first so many rows are compared, and after them one in so many.
const STRIDE: u64 = 64;

/// Counts how each expert's forecasts compare in size with the outcomes.
#[derive(Default)]
pub(super) struct Scales {
    counts: Vec<Counts>,
    rows: u64,
    has_positive_outcome: bool,
    has_negative_outcome: bool,
}

#[derive(Clone, Default)]
struct Counts {
    rows: u32,
    /// The rows whose outcome is 0, beside which any forecast is large.
    zero_outcomes: u32,
    too_large: u32,
    too_small: u32,
}

impl Scales {
    pub fn add(&mut self, forecasts: &[f64], outcome: f64) {
        if outcome.is_nan() {
            return;
        }
        self.has_positive_outcome |= outcome > 0.0;
        self.has_negative_outcome |= outcome < 0.0;
        self.rows += 1;
        if self.rows > STRIDE && !self.rows.is_multiple_of(STRIDE) {
            return;
        }

        self.counts.resize(forecasts.len(), Counts::default());
        let size = outcome.abs();
        for (counts, forecast) in self.counts.iter_mut().zip(forecasts) {
            if forecast.is_nan() {
                continue;
            }
            counts.rows += 1;
            counts.zero_outcomes += u32::from(size == 0.0);
            counts.too_large += u32::from(size > 0.0 && forecast.abs() > FACTOR * size);
            counts.too_small += u32::from(FACTOR * forecast.abs() < size);
        }
    }

    /// The indices of the experts that are off the scale.
    pub fn strays(&self) -> impl Iterator<Item = usize> {
        // A good forecast of something that changes sign, such as a return, is close to 0.
        let changes_sign = self.has_positive_outcome && self.has_negative_outcome;
        let is_most = |count: u32, rows: u32| {
            rows >= MIN_ROWS && f64::from(count) >= MIN_SHARE * f64::from(rows)
        };

        (0..self.counts.len()).filter(move |&expert| {
            let counts = &self.counts[expert];
            let is_large = is_most(counts.too_large, counts.rows - counts.zero_outcomes);
            let is_small = is_most(counts.too_small, counts.rows) && !changes_sign;
            is_large || is_small
        })
    }
}
