//! A Gram matrix, gathered from a stream of rows.

use crate::simplex;
use crate::symmetric::Symmetric;
use crate::triangle::Triangle;

/// Rows are multiplied in batches, which runs at the speed of a matrix product.
const BATCH_ROWS: usize = 128;

/// G = Σ e eᵀ over the rows e seen so far.
#[derive(Debug, Clone)]
pub struct Gram {
    /// It is blank until the first batch, so that many short streams take little memory.
    sum: Triangle,
    /// The rows that are not yet in it, one after another.
    batch: Vec<f64>,
}

impl Gram {
    /// An empty sum, for rows of the given length.
    pub fn new(order: usize) -> Self {
        Self {
            sum: Triangle::blank(order),
            batch: Vec::new(),
        }
    }

    /// Adds the row `values − offset`.
    pub fn add(&mut self, values: &[f64], offset: f64) {
        self.batch.extend(values.iter().map(|value| value - offset));
        if self.batch.len() >= BATCH_ROWS * values.len() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.sum.add_products(&self.batch);
        self.batch.clear();
    }

    /// Says that no rows follow for now. A large sum then needs no copy to be read.
    pub fn settle(&mut self) {
        if !self.sum.is_blank() {
            self.flush();
        }
    }

    /// The sum.
    pub fn finish(mut self) -> Symmetric {
        self.flush();
        Symmetric::from_entries(self.sum.order(), &|row, column| self.sum.get(row, column))
    }

    /// The weights w ≥ 0 with Σw = 1 that minimise wᵀGw, and that minimum.
    pub fn least_convex_combination(&self) -> (Vec<f64>, f64) {
        if self.batch.is_empty() && !self.sum.is_blank() {
            return simplex::minimise(&self.sum);
        }
        let mut sum = self.sum.clone();
        sum.add_products(&self.batch);
        simplex::minimise(&sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::{dot, start_vector};

    #[test]
    fn it_has_the_sums_of_products() {
        for (rows, order) in [(0, 3), (5, 3), (128, 9), (300, 5), (140, 131), (270, 300)] {
            let values = start_vector(rows * order);
            let mut gram = Gram::new(order);
            values.chunks(order).for_each(|row| gram.add(row, 0.5));

            let symmetric = gram.finish();
            for place in 0..order * order {
                let (one, other) = (place / order, place % order);
                let product = |row: &[f64]| (row[one] - 0.5) * (row[other] - 0.5);
                let expected: f64 = values.chunks(order).map(product).sum();
                let found = symmetric.get(one, other);
                assert!((found - expected).abs() < 1e-10, "{rows} × {order}");
            }
        }
    }

    /// Small sets are where indices most often depend on each other, or tie.
    #[test]
    fn the_least_combination_of_a_few_is_optimal() {
        let noise = start_vector(100_000);
        for case in 0..3000 {
            let (rows, order) = (1 + case % 23, 1 + case % 37);
            let coarseness = [3.0, 10.0, 1e9][case % 3];
            let value = |value: &f64| (value * coarseness).round() / coarseness;
            let errors = Vec::from_iter(noise[30 * case..][..rows * order].iter().map(value));
            assert_is_optimal(&errors, order, [0.0, 0.1][case % 2]);
        }
    }

    #[test]
    fn the_least_combination_of_many_is_optimal() {
        for (rows, order) in [(40, 300), (150, 300), (200, 300), (600, 150), (350, 700)] {
            let mut errors = start_vector(rows * order);
            for row in errors.chunks_mut(order) {
                row[1] = row[0];
                row[3] = 0.5 * (row[2] + row[4]);
            }
            assert_is_optimal(&errors, order, 0.0);
        }
    }

    /// At the minimum, no vertex has a lower product with the mix than the mix has with itself.
    fn assert_is_optimal(values: &[f64], order: usize, offset: f64) {
        let mut gram = Gram::new(order);
        values.chunks(order).for_each(|row| gram.add(row, offset));
        let (weights, least) = gram.least_convex_combination();
        gram.settle();
        assert_eq!(gram.least_convex_combination(), (weights.clone(), least));

        assert!(weights.iter().all(|&weight| weight >= 0.0));
        assert!((weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        let error = |row: &[f64]| dot(row, &weights) - offset;
        let squares: f64 = values.chunks(order).map(|row| error(row).powi(2)).sum();
        assert!((squares - least).abs() < 1e-9);
        for vertex in 0..order {
            let product = |row: &[f64]| (row[vertex] - offset) * error(row);
            let products: f64 = values.chunks(order).map(product).sum();
            assert!(
                products > least - 1e-9,
                "{} × {order}",
                values.len() / order
            );
        }
    }
}
