//! Watching one column for signs that its sensor is broken.

use serde::{Deserialize, Serialize};

use super::error::DetectError;
use super::health::{Condition, Fault};

/// A column falls silent after more than this many rows with no reading.
const MAX_GAP: f64 = 10.0;
/// A reading is out of range when it is beyond those of training by this share of their range.
const RANGE_MARGIN: f64 = 0.25;
/// A value that is this many widths outside a column's other readings is no measurement.
pub(super) const FAR_WIDTHS: f64 = 20.0;
/// A saturated sensor may be broken, or may be in a fire. So its score counts for this share, which
/// leaves the decision to the other sensors if they have anything to say.
pub(super) const SATURATED_SAY: f64 = 0.05;

/// What a column's sensor does when it is sound. A limit that is left out is not checked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Its least and greatest reading in training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// It is stuck once it has given the same reading more often than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck_after: Option<u32>,
    /// The readings that still count when it seems stuck, as a door contact's or a tripped pump's
    /// do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rests_at: Vec<f64>,
    /// The values that mean it has no reading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub error_codes: Vec<f64>,
}

impl Limits {
    pub(super) fn check(&self, column: &str) -> Result<(), DetectError> {
        match self.range {
            Some(range) => check_range(column, "range", range),
            None => Ok(()),
        }
    }

    /// The readings that give no cause for a closer look. There are none if a code lies among them.
    pub(super) fn sound(&self) -> Option<Sound> {
        let [low, high] = self
            .range
            .map_or([f64::MIN, f64::MAX], |range| widened(range, RANGE_MARGIN));
        let has_code = self
            .error_codes
            .iter()
            .any(|code| (low..=high).contains(code));
        (!has_code).then(|| Sound {
            low,
            high,
            longest_run: self.stuck_after.map_or(f64::INFINITY, f64::from),
        })
    }

    /// The reading, or NaN if it is an error code.
    #[inline]
    pub(super) fn without_code(&self, reading: f64) -> f64 {
        let is_code = self.error_codes.contains(&reading);
        if is_code { f64::NAN } else { reading }
    }
}

/// A reading in this range that has not come too often in a row leaves its column live, and with
/// no fault.
#[derive(Clone, Copy)]
pub(super) struct Sound {
    low: f64,
    high: f64,
    longest_run: f64,
}

/// Fails unless the key of a column holds a least and a greatest value.
pub(super) fn check_range(
    column: &str,
    key: &str,
    [low, high]: [f64; 2],
) -> Result<(), DetectError> {
    if low.is_finite() && high.is_finite() && low <= high {
        return Ok(());
    }
    Err(DetectError::Parameter(format!(
        "column `{column}`: `{key}` must be two finite numbers, the smaller first"
    )))
}

/// Whether a value is more than so many widths outside a range.
#[inline]
pub(super) fn is_beyond(value: f64, range: [f64; 2], widths: f64) -> bool {
    let [low, high] = widened(range, widths);
    value < low || value > high
}

#[inline]
fn widened([low, high]: [f64; 2], widths: f64) -> [f64; 2] {
    let margin = widths * (high - low);
    [low - margin, high + margin]
}

/// What is remembered of a column's readings. It starts as zeros.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Watch {
    last: f64,
    /// How many readings in a row have equalled the last. It is 0 before the first.
    run: f64,
    /// The rows since the last reading.
    gap: f64,
    /// The latest value that was far out, or 0.
    far: f64,
    /// Whether the last row had a value, and that was out of range.
    pub is_out_of_range: bool,
}

impl Watch {
    /// The numbers that it takes in a likelihood's memory.
    pub const NUMBERS: usize = 5;

    #[inline]
    pub fn load(&[last, run, gap, far, out]: &[f64; Self::NUMBERS]) -> Self {
        let is_out_of_range = out != 0.0;
        Self {
            last,
            run,
            gap,
            far,
            is_out_of_range,
        }
    }

    #[inline]
    pub fn numbers(&self) -> [f64; Self::NUMBERS] {
        let out = f64::from(self.is_out_of_range);
        [self.last, self.run, self.gap, self.far, out]
    }

    /// Takes a row's value, and says whether it is a reading.
    #[inline(always)]
    pub fn take(&mut self, value: f64, limits: &Limits) -> bool {
        if limits.without_code(value).is_nan() {
            self.skip(1);
            return false;
        }

        self.run = self.run_with(value);
        self.last = value;
        self.gap = 0.0;
        let is_outside = |range| is_beyond(value, range, RANGE_MARGIN);
        self.is_out_of_range = limits.range.is_some_and(is_outside);
        true
    }

    /// Takes a value only if it is sound and is not the first reading, and says whether it did.
    #[inline(always)]
    pub fn take_if_sound(&mut self, value: f64, sound: Sound) -> bool {
        let run = self.run_with(value);
        let is_in_range = sound.low <= value && value <= sound.high;
        if !(is_in_range && run <= sound.longest_run && self.has_begun()) {
            return false;
        }
        self.run = run;
        self.last = value;
        self.gap = 0.0;
        self.is_out_of_range = false;
        true
    }

    #[inline(always)]
    fn run_with(&self, reading: f64) -> f64 {
        if reading == self.last {
            self.run + 1.0
        } else {
            1.0
        }
    }

    /// Takes a row's value as missing if it is an error code that training never showed, and says
    /// so. That is one exact value other than 0, far outside the range, which has come before.
    #[inline]
    pub fn take_repeated_code(&mut self, value: f64, range: [f64; 2]) -> bool {
        let is_far = is_beyond(value, range, FAR_WIDTHS) && value != 0.0 && range[0] < range[1];
        if !is_far {
            return false;
        }
        if value != self.far {
            self.far = value;
            return false;
        }

        // Features must not be held at what its first coming made of them.
        self.gap = if self.last == value {
            MAX_GAP + 1.0
        } else {
            self.gap + 1.0
        };
        self.is_out_of_range = true;
        true
    }

    /// Lets rows with no reading pass.
    #[inline]
    pub fn skip(&mut self, rows: u64) {
        if rows > 0 {
            self.gap += rows as f64;
            self.is_out_of_range = false;
        }
    }

    /// Whether it has had any reading.
    #[inline]
    pub fn has_begun(&self) -> bool {
        self.run > 0.0
    }

    /// Whether it has a reading from the last few rows.
    #[inline]
    pub fn is_fresh(&self) -> bool {
        self.has_begun() && self.gap <= MAX_GAP
    }

    /// Whether the column gives evidence: it is neither silent nor stuck.
    #[inline]
    pub fn is_live(&self, limits: &Limits) -> bool {
        self.is_fresh() && (!self.is_stuck(limits) || limits.rests_at.contains(&self.last))
    }

    /// Whether it is stuck in an outer quarter of its range, or beyond.
    #[inline]
    pub fn is_saturated(&self, limits: &Limits) -> bool {
        let is_extreme = |range| is_beyond(self.last, range, -RANGE_MARGIN);
        self.is_fresh() && self.is_stuck(limits) && limits.range.is_some_and(is_extreme)
    }

    #[inline]
    fn is_stuck(&self, limits: &Limits) -> bool {
        let is_past = |limit: u32| self.run > f64::from(limit);
        limits.stuck_after.is_some_and(is_past)
    }

    /// What is wrong with it, as an agent's column with this index.
    #[inline]
    pub fn fault(&self, column: usize, limits: &Limits) -> Option<Fault> {
        let condition = if self.is_fresh() && self.is_stuck(limits) {
            Condition::Stuck
        } else if self.is_out_of_range {
            Condition::OutOfRange
        } else if self.gap > MAX_GAP {
            Condition::Silent
        } else {
            return None;
        };
        Some(Fault { column, condition })
    }
}

#[test]
fn a_sound_reading_is_taken_as_any_other_and_leaves_no_fault() {
    let readings = [
        1.0,
        1.0,
        1.0,
        1.0,
        2.0,
        5.0,
        5.1,
        f64::NAN,
        2.0,
        -1.0,
        -1.1,
        0.0,
    ];
    let mut taken = 0;
    for range in [None, Some([0.0, 4.0])] {
        for stuck_after in [None, Some(0), Some(2)] {
            for error_codes in [vec![], vec![2.0], vec![-1.1]] {
                let limits = Limits {
                    range,
                    stuck_after,
                    error_codes,
                    ..Limits::default()
                };
                let mut watch = Watch::default();
                for reading in readings {
                    let mut quick = watch;
                    let is_reading = watch.take(reading, &limits);
                    if limits
                        .sound()
                        .is_some_and(|sound| quick.take_if_sound(reading, sound))
                    {
                        assert!(is_reading && watch.is_live(&limits));
                        assert_eq!(watch.fault(0, &limits), None);
                        assert_eq!(quick.numbers(), watch.numbers());
                        taken += 1;
                    }
                }
            }
        }
    }
    assert!(taken > 0);
}
