//! Primitive row-stochastic matrices P that have no symmetry to use.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::Lu;
use faer::{Mat, MatMut, c64};

use crate::arnoldi::{self, KRYLOV_ORDER, RitzValue, modulus};
use crate::eigenvalue::Eigenvalue;
use crate::sparse::{SparseMatrix, to_faer};
use crate::vector::{add_scaled, dot, start_vector, subtract_constant};

/// Up to this order, dense methods are affordable.
const MAX_DENSE_ORDER: usize = 1000;
/// The multiplications that an iterative solver may spend before it gives up.
const MAX_WORK: usize = 20_000_000_000;
/// The residual to accept in a stationary distribution.
const STATIONARY_TOLERANCE: f64 = 1e-14;
/// The residual to accept in an eigenvalue.
const EIGENVALUE_TOLERANCE: f64 = 1e-8;

/// A stationary distribution, with how well it is known.
#[derive(Debug, Clone, PartialEq)]
pub struct Stationary {
    /// Positive shares that sum to one.
    pub shares: Vec<f64>,
    /// ‖Pᵀπ − π‖₁.
    pub residual: f64,
}

impl Stationary {
    /// Shares that were found in some other way, with their residual under P.
    pub fn of(matrix: &SparseMatrix, shares: Vec<f64>) -> Self {
        let mut moved = vec![0.0; shares.len()];
        matrix.multiply_transposed(&shares, &mut moved);
        let residual = l1_distance(&shares, &moved);
        Self { shares, residual }
    }
}

/// The π with Pᵀπ = π, for a primitive row-stochastic P.
pub fn stationary(matrix: &SparseMatrix) -> Stationary {
    let order = matrix.order();
    // Power iteration polishes a direct solution, or does the whole job where there is none.
    let mut shares = solve_balance(matrix).unwrap_or_else(|| vec![1.0; order]);
    let mut moved = vec![0.0; order];
    let mut steps_left = (MAX_WORK / 10 / matrix.stored()).min(100_000);
    loop {
        let total: f64 = shares.iter().sum();
        for share in &mut shares {
            *share = (*share / total).max(f64::MIN_POSITIVE);
        }

        matrix.multiply_transposed(&shares, &mut moved);
        let residual = l1_distance(&shares, &moved);
        if residual <= STATIONARY_TOLERANCE || steps_left == 0 {
            return Stationary { shares, residual };
        }

        // The lazy step π + Pᵀπ damps eigenvalues near −1.
        add_scaled(&mut shares, 1.0, &moved);
        steps_left -= 1;
    }
}

fn l1_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

/// A multiple of π by one linear solve, unless the factorisation would be too costly.
fn solve_balance(matrix: &SparseMatrix) -> Option<Vec<f64>> {
    let order = matrix.order();
    if order > MAX_DENSE_ORDER && !matrix.factorises_sparsely() {
        return None;
    }

    // (I − Pᵀ + e eᵀ) x = e forces x·e = 1, so it solves Pᵀx = x.
    let transposed = matrix
        .entries()
        .map(|(row, column, value)| (column, row, value));
    let factor = grounded_factor(order, transposed)?;
    let mut shares = vec![0.0; order];
    shares[0] = 1.0;
    factor.solve_in_place(MatMut::from_column_major_slice_mut(&mut shares, order, 1));

    // Rounding can make a tiny share negative, and shares too far apart overflow.
    for share in &mut shares {
        *share = share.abs();
    }
    if shares.iter().sum::<f64>().is_finite() {
        Some(shares)
    } else {
        None
    }
}

/// The factors of I − M + e eᵀ, where M has these entries and e is the first unit vector.
fn grounded_factor(
    order: usize,
    entries: impl Iterator<Item = (usize, usize, f64)>,
) -> Option<Lu<usize, f64>> {
    let negated = entries.map(|(row, column, value)| (row, column, -value));
    let identity = (0..order).map(|index| (index, index, 1.0));
    let grounded = negated.chain(identity).chain([(0, 0, 1.0)]);
    to_faer(order, grounded)?.sp_lu().ok()
}

/// The second largest eigenvalue modulus of a primitive row-stochastic P with stationary
/// distribution π: the spectral radius of P − 1πᵀ.
pub fn second_modulus(matrix: &SparseMatrix, stationary: &[f64]) -> Eigenvalue {
    let deflated = Deflated { matrix, stationary };
    if let Some(exact) = deflated.dense_radius() {
        return exact;
    }

    let Some(near_one) = deflated.radius_near_one() else {
        return deflated.iterated_radius(200);
    };
    // An eigenvalue far from 1, such as one near −1, may be larger still. A few cycles would
    // show it.
    let elsewhere = deflated.iterated_radius(10);
    if near_one.value >= elsewhere.value - elsewhere.residual {
        near_one
    } else {
        elsewhere
    }
}

/// P − 1πᵀ, which has P's eigenvalues with 0 in place of 1.
struct Deflated<'a> {
    matrix: &'a SparseMatrix,
    stationary: &'a [f64],
}

impl Deflated<'_> {
    /// vector ← (I − 1πᵀ) vector.
    fn project(&self, vector: &mut [f64]) {
        subtract_constant(vector, dot(self.stationary, vector));
    }

    /// The spectral radius from every eigenvalue, unless the matrix is large.
    fn dense_radius(&self) -> Option<Eigenvalue> {
        let order = self.matrix.order();
        if order > MAX_DENSE_ORDER {
            return None;
        }
        let limit = Mat::from_fn(order, order, |_, column| self.stationary[column]);
        let values = (self.matrix.to_dense() - limit).eigenvalues().ok()?;
        let radius = values.into_iter().map(modulus).fold(0.0, f64::max);
        Some(Eigenvalue::direct(radius, order, 1.0))
    }

    /// The largest modulus among the eigenvalues nearest 1, if P factorises sparsely. A slowly
    /// mixing P has them crowded there, and only the inverse of I − P pulls them apart.
    fn radius_near_one(&self) -> Option<Eigenvalue> {
        if !self.matrix.factorises_sparsely() {
            return None;
        }
        let order = self.matrix.order();
        let factor = grounded_factor(order, self.matrix.entries())?;
        let apply_inverse = |vector: &[f64], product: &mut [f64]| {
            product.copy_from_slice(vector);
            self.project(product);
            factor.solve_in_place(MatMut::from_column_major_slice_mut(product, order, 1));
            self.project(product);
        };

        let cycle = arnoldi::cycle(&apply_inverse, start_vector(order))?;
        let of_matrix = cycle.values.into_iter().map(undo_inversion);
        of_matrix
            .map(to_modulus)
            .filter(|found| found.converged)
            .max_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// The spectral radius by restarted Arnoldi: the estimate with the least residual.
    fn iterated_radius(&self, max_cycles: usize) -> Eigenvalue {
        let order = self.matrix.order();
        let apply = |vector: &[f64], product: &mut [f64]| {
            self.matrix.multiply(vector, product);
            self.project(product);
        };
        // Each step is one product with P, and two passes over the basis.
        let work_per_cycle = KRYLOV_ORDER * (self.matrix.stored() + 2 * KRYLOV_ORDER * order);
        let cycles = (MAX_WORK / work_per_cycle).clamp(3, max_cycles);

        let mut start = start_vector(order);
        let mut best = Eigenvalue {
            value: 1.0,
            residual: 1.0,
            converged: false,
        };
        for _ in 0..cycles {
            let Some(cycle) = arnoldi::cycle(&apply, start) else {
                break;
            };
            if cycle.dominant.residual < best.residual {
                best = to_modulus(cycle.dominant);
            }
            if best.converged {
                break;
            }
            start = cycle.restart;
        }
        best
    }
}

/// The eigenvalue λ = 1 − 1/μ of P, from the eigenvalue μ of (I − P)⁻¹.
fn undo_inversion(ritz: RitzValue) -> RitzValue {
    let c64 { re, im } = ritz.value;
    let square = re * re + im * im;
    RitzValue {
        value: c64::new(1.0 - re / square, im / square),
        residual: ritz.residual / square,
    }
}

fn to_modulus(ritz: RitzValue) -> Eigenvalue {
    Eigenvalue {
        // No eigenvalue of P lies outside the unit circle, though an estimate may.
        value: ritz.modulus().min(1.0),
        residual: ritz.residual,
        converged: ritz.residual <= EIGENVALUE_TOLERANCE,
    }
}
