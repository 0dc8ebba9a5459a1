//! The ends of the spectrum of a connected graph's Laplacian.

use faer::linalg::solvers::Solve;
use faer::{MatMut, Side};

use crate::sparse::for_factoring;
use crate::{Eigenvalue, SparseMatrix, add_scaled, dot, lanczos, normalise};

/// Up to this order, dense eigenvalues are as quick as any and need no tolerance.
const DENSE_ORDER: usize = 200;
/// The stored entries that an iterative solver may visit before it gives up.
const WORK: usize = 100_000_000_000;
/// The residual to accept, as a share of the eigenvalue. The error is about its square.
const TOLERANCE: f64 = 1e-6;

/// A symmetric positive semidefinite matrix of order two or more, with a known one-dimensional null space.
#[derive(Debug, Clone)]
pub struct Laplacian {
    matrix: SparseMatrix,
    null_vector: Vec<f64>,
    ceiling: f64,
}

impl Laplacian {
    /// `null_vector` must be positive, and `ceiling` no less than the largest eigenvalue.
    pub fn new(matrix: SparseMatrix, mut null_vector: Vec<f64>, ceiling: f64) -> Self {
        normalise(&mut null_vector);
        Self {
            matrix,
            null_vector,
            ceiling,
        }
    }

    /// λ₂, the smallest eigenvalue above zero.
    pub fn second_smallest(&self) -> Eigenvalue {
        self.dense(1)
            .or_else(|| self.second_smallest_by_inversion())
            .unwrap_or_else(|| {
                // The top of ceiling · I − L, with the null vector moved to the bottom.
                let mut apply = |vector: &[f64], product: &mut [f64]| {
                    self.matrix.multiply(vector, product);
                    let along_null = dot(vector, &self.null_vector);
                    for ((product, entry), null) in
                        product.iter_mut().zip(vector).zip(&self.null_vector)
                    {
                        *product = self.ceiling * (entry - along_null * null) - *product;
                    }
                };
                let top = self.iterate(&mut apply, &|value| TOLERANCE * (self.ceiling - value));
                Eigenvalue {
                    value: self.ceiling - top.value,
                    ..top
                }
            })
    }

    /// λ_N, the largest eigenvalue.
    pub fn largest(&self) -> Eigenvalue {
        self.dense(self.matrix.order() - 1)
            .or_else(|| self.largest_by_inversion())
            .unwrap_or_else(|| {
                self.iterate(
                    &mut |vector, product| self.matrix.multiply(vector, product),
                    &|top| TOLERANCE * top,
                )
            })
    }

    fn dense(&self, rank: usize) -> Option<Eigenvalue> {
        let order = self.matrix.order();
        if order > DENSE_ORDER {
            return None;
        }
        let values = self
            .matrix
            .to_dense()
            .self_adjoint_eigenvalues(Side::Lower)
            .ok()?;
        Some(Eigenvalue::direct(values[rank], order, self.ceiling))
    }

    fn iterate(
        &self,
        apply: &mut dyn FnMut(&[f64], &mut [f64]),
        tolerance: &dyn Fn(f64) -> f64,
    ) -> Eigenvalue {
        let most_steps = (WORK / self.matrix.stored()).min(100_000);
        lanczos::largest(self.matrix.order(), most_steps, apply, tolerance)
    }

    /// For b ⟂ the null vector, (L + e eᵀ) x = b forces x·e = 0, so it solves L x = b.
    fn second_smallest_by_inversion(&self) -> Option<Eigenvalue> {
        let anchor = (0..self.matrix.order())
            .max_by(|&a, &b| self.null_vector[a].total_cmp(&self.null_vector[b]))?;
        let project = |vector: &mut [f64]| {
            add_scaled(vector, -dot(vector, &self.null_vector), &self.null_vector)
        };
        self.smallest_of(
            &mut self
                .matrix
                .entries()
                .chain([(anchor, anchor, self.ceiling)]),
            &project,
        )
    }

    fn largest_by_inversion(&self) -> Option<Eigenvalue> {
        let shift = self.ceiling * (1.0 + 1e-13);
        let negated = self
            .matrix
            .entries()
            .map(|(row, column, value)| (row, column, -value));
        let diagonal = (0..self.matrix.order()).map(|index| (index, index, shift));
        let smallest = self.smallest_of(&mut negated.chain(diagonal), &|_| ())?;
        Some(Eigenvalue {
            value: shift - smallest.value,
            ..smallest
        })
    }

    /// The smallest eigenvalue of a positive definite matrix within a subspace, by Lanczos on its inverse.
    fn smallest_of(
        &self,
        entries: &mut dyn Iterator<Item = (usize, usize, f64)>,
        project: &dyn Fn(&mut [f64]),
    ) -> Option<Eigenvalue> {
        if !self.matrix.factorises_sparsely() {
            return None;
        }
        let order = self.matrix.order();
        let lower = for_factoring(order, entries.filter(|(row, column, _)| row >= column))?;
        let factor = lower.sp_cholesky(Side::Lower).ok()?;
        let mut apply = |vector: &[f64], product: &mut [f64]| {
            product.copy_from_slice(vector);
            project(product);
            factor.solve_in_place(MatMut::from_column_major_slice_mut(product, order, 1));
            project(product);
        };
        let top = lanczos::largest(order, 1000, &mut apply, &|top| TOLERANCE * top);
        // A Ritz pair (θ, y) of the inverse with residual ρ gives the vector M⁻¹y/θ the residual ρ/θ².
        let residual = top.residual / top.value.powi(2) + 4.0 * f64::EPSILON * self.ceiling;
        Some(Eigenvalue {
            value: 1.0 / top.value,
            residual,
            converged: top.converged,
        })
    }
}
