//! The ends of the spectrum of a connected graph's Laplacian.
//!
//! Each end is found by the first of three methods that suits: a dense solver if the matrix is
//! small, Lanczos on an inverse if it factorises sparsely, and otherwise Lanczos on the matrix.

use faer::linalg::solvers::Solve;
use faer::{MatMut, Side};

use crate::eigenvalue::Eigenvalue;
use crate::lanczos;
use crate::sparse::{SparseMatrix, cholesky};
use crate::vector::{add_scaled, dot, normalise};

/// Up to this order, dense eigenvalues are as quick as any and need no tolerance.
const MAX_DENSE_ORDER: usize = 200;
/// The stored entries that an iterative solver may visit before it gives up.
const MAX_WORK: usize = 100_000_000_000;
/// The steps of Lanczos on an inverse, which usually needs about ten.
const MAX_INVERSE_STEPS: usize = 1000;
/// The residual to accept, as a share of the eigenvalue. The error is about its square.
const TOLERANCE: f64 = 1e-6;

/// A symmetric positive semidefinite matrix L of order two or more, with a known one-dimensional
/// null space.
#[derive(Debug, Clone)]
pub struct Laplacian {
    matrix: SparseMatrix,
    /// Of length one.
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
        self.dense_eigenvalue(1)
            .or_else(|| self.second_smallest_by_inversion())
            .unwrap_or_else(|| self.second_smallest_by_iteration())
    }

    /// λ_N, the largest eigenvalue.
    pub fn largest(&self) -> Eigenvalue {
        self.dense_eigenvalue(self.matrix.order() - 1)
            .or_else(|| self.largest_by_inversion())
            .unwrap_or_else(|| self.largest_by_iteration())
    }

    /// The eigenvalue with `rank` others below it, unless the matrix is large.
    fn dense_eigenvalue(&self, rank: usize) -> Option<Eigenvalue> {
        let order = self.matrix.order();
        if order > MAX_DENSE_ORDER {
            return None;
        }
        let dense = self.matrix.to_dense();
        let values = dense.self_adjoint_eigenvalues(Side::Lower).ok()?;
        Some(Eigenvalue::direct(values[rank], order, self.ceiling))
    }

    fn second_smallest_by_iteration(&self) -> Eigenvalue {
        // For the ceiling c and the null vector n, c (I − n nᵀ) − L reverses the spectrum and
        // leaves n at 0. Its top is c − λ₂.
        let mut apply = |vector: &[f64], product: &mut [f64]| {
            self.matrix.multiply(vector, product);
            let along_null = dot(vector, &self.null_vector);
            for ((product, entry), null) in product.iter_mut().zip(vector).zip(&self.null_vector) {
                *product = self.ceiling * (entry - along_null * null) - *product;
            }
        };
        let tolerance = |top: f64| TOLERANCE * (self.ceiling - top);
        let top = lanczos::largest(
            self.matrix.order(),
            self.max_steps(),
            &mut apply,
            &tolerance,
        );
        Eigenvalue {
            value: self.ceiling - top.value,
            ..top
        }
    }

    fn largest_by_iteration(&self) -> Eigenvalue {
        let mut apply = |vector: &[f64], product: &mut [f64]| self.matrix.multiply(vector, product);
        let tolerance = |top: f64| TOLERANCE * top;
        lanczos::largest(
            self.matrix.order(),
            self.max_steps(),
            &mut apply,
            &tolerance,
        )
    }

    fn max_steps(&self) -> usize {
        (MAX_WORK / self.matrix.stored()).min(100_000)
    }

    fn second_smallest_by_inversion(&self) -> Option<Eigenvalue> {
        // L is singular, and L + c e eᵀ is not, for a coordinate vector e. If b is orthogonal to
        // the null vector, (L + c e eᵀ) x = b forces x·e = 0, so it solves L x = b. The null
        // vector's largest coordinate gives the best condition.
        let null = &self.null_vector;
        let anchor = (0..null.len()).max_by(|&a, &b| null[a].total_cmp(&null[b]))?;
        let mut grounded = self
            .matrix
            .entries()
            .chain([(anchor, anchor, self.ceiling)]);

        let remove_null = |vector: &mut [f64]| add_scaled(vector, -dot(vector, null), null);
        self.smallest_by_inversion(&mut grounded, &remove_null)
    }

    fn largest_by_inversion(&self) -> Option<Eigenvalue> {
        // σI − L has the smallest eigenvalue σ − λ_N. The ceiling may equal λ_N, so σ is above it.
        let shift = self.ceiling * (1.0 + 1e-13);
        let negated = self
            .matrix
            .entries()
            .map(|(row, column, value)| (row, column, -value));
        let diagonal = (0..self.matrix.order()).map(|index| (index, index, shift));

        let smallest = self.smallest_by_inversion(&mut negated.chain(diagonal), &|_| ())?;
        Some(Eigenvalue {
            value: shift - smallest.value,
            ..smallest
        })
    }

    /// The smallest eigenvalue of a positive definite M with L's pattern, in the subspace onto
    /// which `project` maps. `None` if M would not factorise sparsely.
    fn smallest_by_inversion(
        &self,
        entries: &mut dyn Iterator<Item = (usize, usize, f64)>,
        project: &dyn Fn(&mut [f64]),
    ) -> Option<Eigenvalue> {
        if !self.matrix.factorises_sparsely() {
            return None;
        }
        let order = self.matrix.order();
        let factor = cholesky(order, entries)?;

        let mut apply = |vector: &[f64], product: &mut [f64]| {
            product.copy_from_slice(vector);
            project(product);
            factor.solve_in_place(MatMut::from_column_major_slice_mut(product, order, 1));
            project(product);
        };
        let top = lanczos::largest(order, MAX_INVERSE_STEPS, &mut apply, &|top| TOLERANCE * top);

        // A Ritz pair (θ, y) of M⁻¹ with residual ρ gives the vector M⁻¹y/θ the residual ρ/θ².
        // The factorisation adds its own rounding.
        let residual = top.residual / top.value.powi(2) + 4.0 * f64::EPSILON * self.ceiling;
        Some(Eigenvalue {
            value: 1.0 / top.value,
            residual,
            converged: top.converged,
        })
    }
}
