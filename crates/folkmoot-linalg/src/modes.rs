//! Eigenvectors of a connected graph's Laplacian, whose null vector is constant.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::sparse::{SparseMatrix, cholesky};
use crate::vector::{start_vector, subtract_constant};

/// Up to this order all modes are found.
const MAX_DENSE_ORDER: usize = 200;
/// Up to this order a factorisation is affordable however it fills in.
const MAX_FILLED_ORDER: usize = 2000;
/// The modes followed in a larger matrix.
const TRACKED_MODES: usize = 12;
/// The sweeps of inverse iteration from a random start.
const COLD_SWEEPS: usize = 20;
/// The sweeps from the modes of a nearby matrix.
const WARM_SWEEPS: usize = 2;

/// An eigenvalue and its eigenvector.
#[derive(Debug, Clone, PartialEq)]
pub struct Mode {
    /// The eigenvalue.
    pub value: f64,
    /// The eigenvector, of length one.
    pub vector: Vec<f64>,
}

/// Follows the modes of a Laplacian whose weights change a little at a time.
#[derive(Debug, Clone)]
pub struct ModeTracker {
    /// The last estimate of the slowest modes, a column each, or `None` if the matrix is small.
    block: Option<Mat<f64>>,
    sweeps: usize,
}

impl ModeTracker {
    /// A tracker for matrices of this pattern, unless they are too costly to factorise.
    pub fn new(pattern: &SparseMatrix) -> Option<Self> {
        let order = pattern.order();
        if order > MAX_FILLED_ORDER && !pattern.factorises_sparsely() {
            return None;
        }
        let block = if order > MAX_DENSE_ORDER {
            Some(random_block(order))
        } else {
            None
        };
        Some(Self {
            block,
            sweeps: COLD_SWEEPS,
        })
    }

    /// Whether [`modes`](Self::modes) gives them all.
    pub fn is_complete(&self) -> bool {
        self.block.is_none()
    }

    /// The modes other than the constant one, by increasing eigenvalue: all of them, or estimates
    /// of the slowest few by inverse iteration from the last ones.
    pub fn modes(&mut self, laplacian: &SparseMatrix) -> Option<Vec<Mode>> {
        let Some(block) = &mut self.block else {
            return all_modes(laplacian);
        };

        // Adding to one diagonal entry makes L invertible. On vectors that sum to zero, the
        // inverse is then L's own, up to a constant that centring removes.
        let grounded = laplacian.entries().chain([(0, 0, 1.0)]);
        let factor = cholesky(laplacian.order(), grounded)?;
        for _ in 0..self.sweeps {
            centre_columns(block);
            factor.solve_in_place(block.as_mut());
            centre_columns(block);
            // Without this, every column would tend to the slowest mode.
            *block = block.qr().compute_thin_Q();
        }
        self.sweeps = WARM_SWEEPS;

        rayleigh_ritz(laplacian, block)
    }
}

fn random_block(order: usize) -> Mat<f64> {
    let values = start_vector(order * TRACKED_MODES);
    Mat::from_fn(order, TRACKED_MODES, |row, column| {
        values[column * order + row]
    })
}

fn all_modes(laplacian: &SparseMatrix) -> Option<Vec<Mode>> {
    let eigen = laplacian.to_dense().self_adjoint_eigen(Side::Lower).ok()?;
    let mode = |index: usize| Mode {
        value: eigen.S()[index],
        vector: eigen.U().col(index).iter().copied().collect(),
    };
    Some((1..laplacian.order()).map(mode).collect())
}

fn centre_columns(block: &mut Mat<f64>) {
    for index in 0..block.ncols() {
        let column = block.col_as_slice_mut(index);
        let mean = column.iter().sum::<f64>() / column.len() as f64;
        subtract_constant(column, mean);
    }
}

/// Rotates an orthonormal block Q into the best eigenvectors within its span, and returns them.
fn rayleigh_ritz(laplacian: &SparseMatrix, block: &mut Mat<f64>) -> Option<Vec<Mode>> {
    let mut product = Mat::zeros(laplacian.order(), TRACKED_MODES);
    for column in 0..TRACKED_MODES {
        laplacian.multiply(block.col_as_slice(column), product.col_as_slice_mut(column));
    }

    // If QᵀLQ = U S Uᵀ, they are the columns of QU.
    let projected = block.transpose() * product;
    let eigen = projected.self_adjoint_eigen(Side::Lower).ok()?;
    *block = &*block * eigen.U();

    let mode = |index: usize| Mode {
        value: eigen.S()[index],
        vector: block.col_as_slice(index).to_vec(),
    };
    Some((0..TRACKED_MODES).map(mode).collect())
}
