//! The linear algebra behind Folkmoot.
//!
//! This crate exposes no generic function, so that `faer`'s large instantiations compile once, here,
//! and not on every change to the crates above.

mod descent;
mod general;
mod gram;
mod lanczos;
mod modes;
mod simplex;
mod sparse;
mod symmetric;

pub use descent::{Objective, minimise};
pub use general::{Stationary, second_modulus, stationary};
pub use gram::Gram;
pub use modes::{Mode, ModeTracker};
pub use sparse::SparseMatrix;
pub use symmetric::Laplacian;

/// An eigenvalue, with how well it is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Eigenvalue {
    /// The eigenvalue, or its modulus if it is complex.
    pub value: f64,
    /// ‖Mv − λv‖ for the unit vector v found. A symmetric M has an eigenvalue within this of `value`.
    pub residual: f64,
    /// Whether the solver met its tolerance before its work ran out.
    pub converged: bool,
}

impl Eigenvalue {
    /// The result of a backward-stable dense solver on a matrix of the given order and norm.
    fn direct(value: f64, order: usize, norm: f64) -> Self {
        Self {
            value,
            residual: f64::EPSILON * order as f64 * norm,
            converged: true,
        }
    }
}

/// Σ aᵢbᵢ, over independent partial sums so that it vectorises.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// target += factor · source.
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// Scales a vector to length one, and returns the length that it had.
fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    let inverse = 1.0 / length;
    vector.iter_mut().for_each(|entry| *entry *= inverse);
    length
}

/// A fixed pseudo-random vector, from which the Krylov solvers start.
fn start_vector(order: usize) -> Vec<f64> {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    (0..order).map(|_| rng.random::<f64>() - 0.5).collect()
}
