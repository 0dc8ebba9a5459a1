//! A Gram matrix, gathered from a stream of rows.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

use crate::simplex;
use crate::symmetric::Symmetric;

/// Rows are multiplied in batches, which runs at the speed of a matrix product.
const BATCH_ROWS: usize = 128;

/// G = Σ e eᵀ over the rows e seen so far.
#[derive(Debug, Clone)]
pub struct Gram {
    order: usize,
    /// The lower triangle. It is empty until the first batch, so that many short streams take
    /// little memory.
    lower: Mat<f64>,
    /// The rows that are not yet in `lower`, one after another.
    batch: Vec<f64>,
}

impl Gram {
    /// An empty sum, for rows of the given length.
    pub fn new(order: usize) -> Self {
        Self {
            order,
            lower: Mat::new(),
            batch: Vec::new(),
        }
    }

    /// Adds the row `values − offset`.
    pub fn add(&mut self, values: &[f64], offset: f64) {
        self.batch.extend(values.iter().map(|value| value - offset));
        if !values.is_empty() && self.batch.len() >= BATCH_ROWS * values.len() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let order = self.order;
        self.lower.resize_with(order, order, |_, _| 0.0);

        // G += E Eᵀ, where each row e is a column of E.
        let batch = MatRef::from_column_major_slice(&self.batch, order, self.batch.len() / order);
        matmul(
            self.lower.as_mut(),
            BlockStructure::TriangularLower,
            Accum::Add,
            batch,
            BlockStructure::Rectangular,
            batch.transpose(),
            BlockStructure::Rectangular,
            1.0,
            Par::Seq,
        );
        self.batch.clear();
    }

    /// The sum.
    pub fn finish(mut self) -> Symmetric {
        if self.order > 0 {
            self.flush();
        }
        Symmetric { lower: self.lower }
    }

    /// The weights w ≥ 0 with Σw = 1 that minimise wᵀGw, and that minimum.
    pub fn least_convex_combination(self) -> (Vec<f64>, f64) {
        let order = self.order;
        let sum = self.finish();
        let full_row = |row| (0..order).map(|column| sum.get(row, column)).collect();
        let rows: Vec<Vec<f64>> = (0..order).map(full_row).collect();
        simplex::minimise(&rows)
    }
}
