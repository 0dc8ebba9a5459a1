//! One feature's scores, as a function that is linear between knots and constant beyond them.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use crate::limits::MAGNITUDE;
use crate::vectors::elementary::DOUBLES;
use crate::vectors::unrolled::{fixed_or, unrolled};

/// Scores at some rising knots. With no knots it adds nothing.
///
/// It is stored as rows, each of which is a knot and then a score per hypothesis.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")]
pub struct Table {
    knots: Vec<f64>,
    /// By knot, then hypothesis.
    scores: Vec<f64>,
    hypotheses: usize,
}

impl Table {
    /// Adds a knot above the others, with as many scores as they have.
    pub(super) fn push(&mut self, knot: f64, scores: &[f64]) {
        self.knots.push(knot);
        self.scores.extend(scores);
        self.hypotheses = scores.len();
    }

    /// The knots.
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// The scores at the knot with this index.
    #[inline]
    pub fn scores(&self, knot: usize) -> &[f64] {
        &self.scores[knot * self.hypotheses..][..self.hypotheses]
    }

    pub(super) fn suits(&self, hypotheses: usize) -> bool {
        self.knots.is_empty() || self.hypotheses == hypotheses
    }

    /// Adds the scores at a feature's value to `sums`.
    #[inline(always)]
    pub(super) fn add_scores(&self, value: f64, sums: &mut [f64]) {
        let [first, inner @ .., last] = &self.knots[..] else {
            // One knot gives the same scores everywhere.
            for (sum, score) in sums.iter_mut().zip(&self.scores) {
                *sum += score;
            }
            return;
        };

        // Counting has no branch to mispredict, which a search of so few knots would.
        let value = value.clamp(*first, *last);
        let below = inner.iter().filter(|&&knot| knot <= value).count();
        add_between(&self.knots, &self.scores, below, value, sums);
    }

    /// The same for each of many rows whose value is not NaN. A row's sums are the first
    /// `hypotheses` in each `width` of them.
    pub(super) fn add_to_rows(&self, values: &[f64], sums: &mut [f64], width: usize) {
        dispatch!(Level::new(), simd => {
            unrolled!(self.hypotheses, self.add_to_rows_with(simd, values, sums, width))
        });
    }

    #[inline(always)]
    fn add_to_rows_with<const FIXED: usize>(
        &self,
        simd: impl Simd,
        values: &[f64],
        sums: &mut [f64],
        width: usize,
    ) {
        let hypotheses = fixed_or::<FIXED>(self.hypotheses);
        let knots = &self.knots[..];
        let scores = &self.scores[..];
        let (Some(&first), Some(&last)) = (knots.first(), knots.last()) else {
            return;
        };

        // The inner knots of a fitted table fit in one vector.
        let is_usual = (2..=DOUBLES + 2).contains(&knots.len());
        let mut padded = [f64::INFINITY; DOUBLES];
        if is_usual {
            padded[..knots.len() - 2].copy_from_slice(&knots[1..knots.len() - 1]);
        }
        let inner = f64x8::from_slice(simd, &padded);

        for (row, &value) in values.iter().enumerate() {
            let sums = &mut sums[row * width..row * width + hypotheses];
            if value.is_nan() {
                continue;
            }
            if !is_usual {
                self.add_scores(value, sums);
                continue;
            }

            let value = value.clamp(first, last);
            let below = inner.simd_le(value).to_bitmask().count_ones() as usize;
            if let Ok(sums) = <&mut [f64; FIXED]>::try_from(&mut *sums) {
                // A copy cannot overlap the scores, so the compiler adds them as one vector.
                let mut copy = *sums;
                add_between(knots, scores, below, value, &mut copy);
                *sums = copy;
            } else {
                add_between(knots, scores, below, value, sums);
            }
        }
    }
}

/// Adds a table's scores at a value that is between the knot `below` and the next.
#[inline(always)]
fn add_between(knots: &[f64], scores: &[f64], below: usize, value: f64, sums: &mut [f64]) {
    let share = (value - knots[below]) / (knots[below + 1] - knots[below]);

    let ends = &scores[below * sums.len()..(below + 2) * sums.len()];
    let (lows, highs) = ends.split_at(sums.len());
    for (sum, (low, high)) in sums.iter_mut().zip(lows.iter().zip(highs)) {
        *sum += low + share * (high - low);
    }
}

impl From<Table> for Vec<Vec<f64>> {
    fn from(table: Table) -> Self {
        let row = |index: usize| [&table.knots[index..=index], table.scores(index)].concat();
        (0..table.knots.len()).map(row).collect()
    }
}

impl TryFrom<Vec<Vec<f64>>> for Table {
    type Error = String;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, String> {
        let mut table = Self::default();
        for row in &rows {
            let (Some((knot, scores)), true) = (row.split_first(), row.len() == rows[0].len())
            else {
                return Err("each row of a table needs a knot and a score per hypothesis".into());
            };
            table.push(*knot, scores);
        }

        // The spread and the change can be a few times the largest reading.
        let most = 10.0 * MAGNITUDE;
        if !rows.iter().flatten().all(|number| number.abs() <= most) {
            return Err(format!("each number of a table must be within ±{most:e}"));
        }
        if !table.knots.is_sorted_by(|first, second| first < second) {
            return Err("the knots of a table, which come first in each row, must rise".into());
        }
        Ok(table)
    }
}
