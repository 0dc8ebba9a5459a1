//! A Gram matrix, gathered from a stream of rows.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

use crate::simplex;

/// Rows are multiplied in batches, which runs at the speed of a matrix product.
const BATCH: usize = 128;

/// G = Σ e eᵀ over the rows e seen so far.
#[derive(Debug, Clone)]
pub struct Gram {
    order: usize,
    /// Empty until the first batch, so that many short streams take little memory.
    lower: Mat<f64>,
    waiting: Vec<f64>,
}

impl Gram {
    /// An empty sum, for rows of the given length.
    pub fn new(order: usize) -> Self {
        Self {
            order,
            lower: Mat::new(),
            waiting: Vec::new(),
        }
    }

    /// Adds the row `values − offset`.
    pub fn add(&mut self, values: &[f64], offset: f64) {
        self.waiting
            .extend(values.iter().map(|value| value - offset));
        if self.waiting.len() >= BATCH * values.len() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let order = self.order;
        self.lower.resize_with(order, order, |_, _| 0.0);
        let rows =
            MatRef::from_column_major_slice(&self.waiting, order, self.waiting.len() / order);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(
            self.lower.as_mut(),
            lower,
            Accum::Add,
            rows,
            full,
            rows.transpose(),
            full,
            1.0,
            Par::Seq,
        );
        self.waiting.clear();
    }

    /// The weights w ≥ 0 with Σw = 1 that minimise wᵀGw, and that minimum.
    pub fn least_convex_combination(mut self) -> (Vec<f64>, f64) {
        self.flush();
        let order = self.order;
        let row = |i: usize| {
            (0..order)
                .map(|j| self.lower[(i.max(j), i.min(j))])
                .collect()
        };
        simplex::minimise(&(0..order).map(row).collect::<Vec<Vec<f64>>>())
    }
}
