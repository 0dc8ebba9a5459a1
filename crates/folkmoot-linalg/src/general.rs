//! Row-stochastic matrices that have no symmetry to use.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::Lu;
use faer::{Mat, MatMut};

use crate::sparse::for_factoring;
use crate::{Eigenvalue, SparseMatrix, add_scaled, dot, normalise, start_vector};

const DENSE_ORDER: usize = 1000;
/// The size of the Krylov space between restarts.
const KRYLOV_ORDER: usize = 60;
/// The multiplications that an iterative solver may spend before it gives up.
const WORK: usize = 20_000_000_000;

/// A stationary distribution, with how well it is known.
#[derive(Debug, Clone, PartialEq)]
pub struct Stationary {
    /// Positive shares that sum to one.
    pub shares: Vec<f64>,
    /// ‖Pᵀπ − π‖₁.
    pub residual: f64,
}

/// The π with Pᵀπ = π, for a primitive row-stochastic P.
pub fn stationary(matrix: &SparseMatrix) -> Stationary {
    let order = matrix.order();
    let mut shares = solve_balance(matrix).unwrap_or_else(|| vec![1.0; order]);
    let mut moved = vec![0.0; order];
    let mut steps_left = (WORK / 10 / matrix.stored()).min(100_000);
    loop {
        let total: f64 = shares.iter().sum();
        shares
            .iter_mut()
            .for_each(|share| *share = (*share / total).max(f64::MIN_POSITIVE));
        matrix.multiply_transposed(&shares, &mut moved);
        let residual: f64 = shares
            .iter()
            .zip(&moved)
            .map(|(share, moved)| (share - moved).abs())
            .sum();
        if residual <= 1e-14 || steps_left == 0 {
            return Stationary { shares, residual };
        }
        // The lazy step π + Pᵀπ damps eigenvalues near −1.
        add_scaled(&mut shares, 1.0, &moved);
        steps_left -= 1;
    }
}

/// The factors of I − P + e eᵀ, or of its transpose, where e is the first unit vector.
fn grounded(matrix: &SparseMatrix, transposed: bool) -> Option<Lu<usize, f64>> {
    let negated = matrix.entries().map(|(row, column, value)| {
        if transposed {
            (column, row, -value)
        } else {
            (row, column, -value)
        }
    });
    let diagonal = (0..matrix.order())
        .chain([0])
        .map(|index| (index, index, 1.0));
    for_factoring(matrix.order(), negated.chain(diagonal))?
        .sp_lu()
        .ok()
}

/// (I − Pᵀ + e eᵀ) x = e forces x·e = 1, so it solves Pᵀx = x.
fn solve_balance(matrix: &SparseMatrix) -> Option<Vec<f64>> {
    let order = matrix.order();
    if order > DENSE_ORDER && !matrix.factorises_sparsely() {
        return None;
    }
    let factor = grounded(matrix, true)?;
    let mut shares = vec![0.0; order];
    shares[0] = 1.0;
    factor.solve_in_place(MatMut::from_column_major_slice_mut(&mut shares, order, 1));
    shares.iter_mut().for_each(|share| *share = share.abs());
    shares.iter().sum::<f64>().is_finite().then_some(shares)
}

/// The second largest eigenvalue modulus of a primitive row-stochastic P with stationary distribution π:
/// the spectral radius of P − 1πᵀ.
pub fn second_modulus(matrix: &SparseMatrix, stationary: &[f64]) -> Eigenvalue {
    let order = matrix.order();
    if order <= DENSE_ORDER {
        let deflated =
            matrix.to_dense() - Mat::from_fn(order, order, |_, column| stationary[column]);
        if let Ok(values) = deflated.eigenvalues() {
            let modulus = values
                .iter()
                .map(|value| value.re.hypot(value.im))
                .fold(0.0, f64::max);
            return Eigenvalue::direct(modulus, order, 1.0);
        }
    }
    let deflate = |vector: &mut [f64]| {
        let mean = dot(stationary, vector);
        vector.iter_mut().for_each(|entry| *entry -= mean);
    };
    let plain = |vector: &[f64], product: &mut [f64]| {
        matrix.multiply(vector, product);
        deflate(product);
    };
    let modulus = |(re, im, residual): Ritz| Eigenvalue {
        value: re.hypot(im).min(1.0),
        residual,
        converged: residual <= 1e-8,
    };
    // A slowly mixing P has eigenvalues crowded near 1, which only the inverse of I − P pulls apart.
    let slowest = matrix
        .factorises_sparsely()
        .then(|| grounded(matrix, false))
        .flatten()
        .and_then(|factor| {
            let inverse = |vector: &[f64], product: &mut [f64]| {
                product.copy_from_slice(vector);
                deflate(product);
                factor.solve_in_place(MatMut::from_column_major_slice_mut(product, order, 1));
                deflate(product);
            };
            let original = |(re, im, residual): Ritz| {
                let square = re * re + im * im;
                modulus((1.0 - re / square, im / square, residual / square))
            };
            let found = arnoldi_cycle(&inverse, &mut start_vector(order))?
                .into_iter()
                .map(original);
            found
                .filter(|found| found.converged)
                .max_by(|a, b| a.value.total_cmp(&b.value))
        });
    let work_per_cycle = KRYLOV_ORDER * (matrix.stored() + 2 * KRYLOV_ORDER * order);
    let mut start = start_vector(order);
    let mut best = Eigenvalue {
        value: 1.0,
        residual: 1.0,
        converged: false,
    };
    for _ in 0..(WORK / work_per_cycle).clamp(3, if slowest.is_some() { 10 } else { 200 }) {
        let Some(found) = arnoldi_cycle(&plain, &mut start).map(|all| modulus(all[0])) else {
            break;
        };
        if found.residual < best.residual {
            best = found;
        }
        if best.converged {
            break;
        }
    }
    slowest
        .filter(|slowest| slowest.value >= best.value - best.residual)
        .unwrap_or(best)
}

/// An approximate eigenvalue's real and imaginary parts, and its residual.
type Ritz = (f64, f64, f64);

/// One cycle of Arnoldi's method, with the largest modulus first. It leaves a real vector from that pair in `start`.
fn arnoldi_cycle(apply: &dyn Fn(&[f64], &mut [f64]), start: &mut [f64]) -> Option<Vec<Ritz>> {
    normalise(start);
    let mut basis = vec![start.to_vec()];
    let mut hessenberg = Mat::<f64>::zeros(KRYLOV_ORDER + 1, KRYLOV_ORDER);
    let mut size = 0;
    while size < KRYLOV_ORDER && (size == 0 || hessenberg[(size, size - 1)] > 1e-13) {
        let mut next = vec![0.0; start.len()];
        apply(&basis[size], &mut next);
        // A second pass restores the orthogonality that the first loses once a pair has converged.
        for (row, earlier) in basis.iter().enumerate().chain(basis.iter().enumerate()) {
            let along = dot(&next, earlier);
            hessenberg[(row, size)] += along;
            add_scaled(&mut next, -along, earlier);
        }
        hessenberg[(size + 1, size)] = normalise(&mut next);
        basis.push(next);
        size += 1;
    }
    let eigen = hessenberg
        .as_ref()
        .submatrix(0, 0, size, size)
        .eigen()
        .ok()?;
    let modulus = |index: usize| eigen.S()[index].re.hypot(eigen.S()[index].im);
    let top = (0..size).max_by(|&a, &b| modulus(a).total_cmp(&modulus(b)))?;
    let ritz = eigen.U().col(top);
    start.fill(0.0);
    for (index, vector) in basis[..size].iter().enumerate() {
        add_scaled(start, ritz[index].re + ritz[index].im, vector);
    }
    let pair = |index: usize| {
        let (value, last) = (eigen.S()[index], eigen.U()[(size - 1, index)]);
        (
            value.re,
            value.im,
            hessenberg[(size, size - 1)] * last.re.hypot(last.im) / eigen.U().col(index).norm_l2(),
        )
    };
    Some([top].into_iter().chain(0..size).map(pair).collect())
}
