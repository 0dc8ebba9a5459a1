//! The Cholesky factor of a matrix that gains and loses rows, for solving Hu = 1.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use crate::vector::{add_scaled, dot};

const LANES: usize = 8;

/// The lower triangular L with LLᵀ = H.
#[derive(Default)]
pub(crate) struct GrowingFactor {
    /// Each column from its diagonal down. Every operation runs along them, and so vectorises.
    columns: Vec<Vec<f64>>,
    /// L⁻¹1, which is half of the solution.
    halfway: Vec<f64>,
}

impl GrowingFactor {
    /// Starts on several new rows h of H at once, which reads L from memory only once for eight.
    /// Each must have an entry for every row so far, and becomes L⁻¹h.
    pub fn start_rows(&self, rows: &mut [Vec<f64>]) {
        dispatch!(Level::new(), simd => {
            for group in rows.chunks_mut(LANES) {
                let mut lanes = vec![f64x8::splat(simd, 0.0); self.columns.len()];
                for (lane, row) in group.iter().enumerate() {
                    for (entries, &entry) in lanes.iter_mut().zip(row) {
                        entries[lane] = entry;
                    }
                }

                self.solve_eight(&mut lanes);

                for (lane, row) in group.iter_mut().enumerate() {
                    for (entries, entry) in lanes.iter().zip(row) {
                        *entry = entries[lane];
                    }
                }
            }
        });
    }

    /// Replaces the h in each lane by L⁻¹h. Four columns go through the entries below them at once.
    #[inline(always)]
    fn solve_eight<S: Simd>(&self, lanes: &mut [f64x8<S>]) {
        for (first, columns) in (0..).step_by(4).zip(self.columns.chunks(4)) {
            let (own, below) = lanes[first..].split_at_mut(columns.len());
            for (index, column) in columns.iter().enumerate() {
                own[index] /= column[0];
                for later in index + 1..own.len() {
                    own[later] -= own[index] * column[later - index];
                }
            }

            // Fewer than four are the last, and have nothing below.
            let Some(solved) = own.first_chunk::<4>() else {
                break;
            };
            let factors = solved.map(|solved| -solved);
            let tails = [0, 1, 2, 3].map(|index| &columns[index][4 - index..][..below.len()]);
            for (row, entries) in below.iter_mut().enumerate() {
                for (factor, tail) in factors.iter().zip(tails) {
                    *entries = factor.mul_add(tail[row], *entries);
                }
            }
        }
    }

    /// Adds a row and a column to H, given a `row` that has been [started](Self::start_rows), its
    /// entries for the rows that were added `since`, and the one on the diagonal. It does not, and
    /// returns false, if the pivot is under `min_share` of that last entry.
    pub fn try_push(
        &mut self,
        mut row: Vec<f64>,
        since: &[f64],
        diagonal: f64,
        min_share: f64,
    ) -> bool {
        // For a new row h of H, the new row of L is r = L⁻¹h, followed by √(H_ii − rᵀr).
        let started = row.len();
        row.extend(since);
        dispatch!(Level::new(), _ => {
            for (index, column) in self.columns.iter().enumerate() {
                if index >= started {
                    row[index] /= column[0];
                }
                let solved = row[index];
                let first = started.max(index + 1);
                add_scaled(&mut row[first..], -solved, &column[first - index..]);
            }
        });
        let pivot = diagonal - dot(&row, &row);

        let is_independent = pivot > min_share * diagonal;
        if is_independent {
            for (column, &entry) in self.columns.iter_mut().zip(&row) {
                column.push(entry);
            }
            let root = pivot.sqrt();
            self.columns.push(vec![root]);
            self.halfway.push((1.0 - dot(&row, &self.halfway)) / root);
        }
        is_independent
    }

    /// Drops a row and a column of H.
    pub fn remove(&mut self, position: usize) {
        let mut spare = self.columns.remove(position);
        let mut spare_halfway = self.halfway.remove(position);
        let (earlier, later) = self.columns.split_at_mut(position);
        for (index, column) in earlier.iter_mut().enumerate() {
            column.remove(position - index);
        }

        // A Givens rotation with each later column clears one more entry of the spare one, and
        // leaves LLᵀ as it is.
        let later = later.iter_mut().zip(&mut self.halfway[position..]);
        dispatch!(Level::new(), _ => {
            for (index, (column, halfway)) in later.enumerate() {
                let spare = &mut spare[index + 1..];
                let length = column[0].hypot(spare[0]);
                let cos = column[0] / length;
                let sin = spare[0] / length;
                let rotate = |own: &mut f64, other: &mut f64| {
                    (*own, *other) = (cos * *own + sin * *other, cos * *other - sin * *own);
                };
                for (own, other) in column.iter_mut().zip(spare) {
                    rotate(own, other);
                }
                rotate(halfway, &mut spare_halfway);
            }
        });
    }

    /// The u with Hu = 1.
    pub fn solution(&self) -> Vec<f64> {
        let mut solution = self.halfway.clone();
        dispatch!(Level::new(), _ => {
            for (index, column) in self.columns.iter().enumerate().rev() {
                let known = dot(&column[1..], &solution[index + 1..]);
                solution[index] = (solution[index] - known) / column[0];
            }
        });
        solution
    }
}
