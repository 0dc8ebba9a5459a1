//! Eigenvectors of a connected graph's Laplacian, whose null vector is constant.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::sparse::for_factoring;
use crate::{SparseMatrix, start_vector};

/// Up to this order all modes are found.
const DENSE_ORDER: usize = 200;
/// Up to this order a factorisation is affordable however it fills in.
const FACTOR_ORDER: usize = 2000;
/// The modes followed in a larger matrix.
const BLOCK: usize = 12;

/// An eigenvalue and its unit eigenvector.
pub type Mode = (f64, Vec<f64>);

/// Follows the modes of a Laplacian whose weights change a little at a time.
#[derive(Debug, Clone)]
pub struct ModeTracker {
    /// The last estimate of the slowest modes, or `None` if the matrix is small.
    block: Option<Mat<f64>>,
    sweeps: usize,
}

impl ModeTracker {
    /// A tracker for matrices of this pattern, unless they are too costly to factorise.
    pub fn new(pattern: &SparseMatrix) -> Option<Self> {
        let order = pattern.order();
        let block = || {
            let values = start_vector(order * BLOCK);
            Mat::from_fn(order, BLOCK, |row, column| values[column * order + row])
        };
        (order <= FACTOR_ORDER || pattern.factorises_sparsely()).then(|| Self {
            block: (order > DENSE_ORDER).then(block),
            sweeps: 20,
        })
    }

    /// Whether [`modes`](Self::modes) gives them all.
    pub fn is_complete(&self) -> bool {
        self.block.is_none()
    }

    /// The modes other than the constant one, by increasing eigenvalue: all of them, or estimates of the slowest
    /// few by inverse iteration from the last ones.
    pub fn modes(&mut self, laplacian: &SparseMatrix) -> Option<Vec<Mode>> {
        let order = laplacian.order();
        let Some(block) = &mut self.block else {
            let eigen = laplacian.to_dense().self_adjoint_eigen(Side::Lower).ok()?;
            return Some(
                (1..order)
                    .map(|index| {
                        (
                            eigen.S()[index],
                            eigen.U().col(index).iter().copied().collect(),
                        )
                    })
                    .collect(),
            );
        };
        let grounded = laplacian
            .entries()
            .filter(|(row, column, _)| row >= column)
            .chain([(0, 0, 1.0)]);
        let factor = for_factoring(order, grounded)?
            .sp_cholesky(Side::Lower)
            .ok()?;
        let centre = |block: &mut Mat<f64>| {
            for column in 0..BLOCK {
                let column = block.col_as_slice_mut(column);
                let mean = column.iter().sum::<f64>() / order as f64;
                column.iter_mut().for_each(|entry| *entry -= mean);
            }
        };
        for _ in 0..std::mem::replace(&mut self.sweeps, 2) {
            centre(block);
            factor.solve_in_place(block.as_mut());
            centre(block);
            *block = block.qr().compute_thin_Q();
        }
        // Rayleigh and Ritz: the best eigenvectors within the block's span.
        let mut product = Mat::zeros(order, BLOCK);
        (0..BLOCK).for_each(|column| {
            laplacian.multiply(block.col_as_slice(column), product.col_as_slice_mut(column))
        });
        let eigen = (block.transpose() * product)
            .self_adjoint_eigen(Side::Lower)
            .ok()?;
        *block = &*block * eigen.U();
        Some(
            (0..BLOCK)
                .map(|index| (eigen.S()[index], block.col_as_slice(index).to_vec()))
                .collect(),
        )
    }
}
