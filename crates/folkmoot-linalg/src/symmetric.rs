//! A dense symmetric matrix, for systems that are positive definite.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::{Mat, MatMut, Par};

/// A symmetric matrix. Only its lower triangle is kept.
#[derive(Debug, Clone)]
pub struct Symmetric {
    lower: Mat<f64>,
}

impl Symmetric {
    /// The matrix whose entry is `entry(row, column)`, which is asked only for row ≥ column.
    pub fn from_entries(order: usize, entry: &dyn Fn(usize, usize) -> f64) -> Self {
        let lower_entry = |row, column| {
            if row >= column {
                entry(row, column)
            } else {
                0.0
            }
        };
        Self {
            lower: Mat::from_fn(order, order, lower_entry),
        }
    }

    /// One entry.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.lower[(row.max(column), row.min(column))]
    }

    /// Replaces each right-hand side b by the x with Mx = b. They stand one after another.
    /// It returns false, and leaves them, if the matrix is not positive definite.
    #[must_use]
    pub fn solve(mut self, sides: &mut [f64]) -> bool {
        let order = self.lower.nrows();
        if order == 0 {
            return true;
        }

        let needed = factor::cholesky_in_place_scratch::<f64>(order, Par::Seq, Default::default());
        let mut buffer = MemBuffer::new(needed);
        let stack = MemStack::new(&mut buffer);
        let lower = self.lower.as_mut();
        let factored = factor::cholesky_in_place(
            lower,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        );
        if factored.is_err() {
            return false;
        }

        let count = sides.len() / order;
        let sides = MatMut::from_column_major_slice_mut(sides, order, count);
        solve::solve_in_place(self.lower.as_ref(), sides, Par::Seq, stack);
        true
    }
}
