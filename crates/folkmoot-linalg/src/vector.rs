//! Arithmetic on dense vectors.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The partial sums that a dot product keeps.
const LANES: usize = 8;

/// Σ aᵢbᵢ.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();

    // The compiler may not reorder one sum of floats, but it can vectorise independent ones.
    let mut sums = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }

    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    sums.iter().sum::<f64>() + rest
}

/// target += factor · source.
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// vector *= factor.
pub(crate) fn scale(vector: &mut [f64], factor: f64) {
    for entry in vector {
        *entry *= factor;
    }
}

/// Subtracts one number from every entry.
pub(crate) fn subtract_constant(vector: &mut [f64], constant: f64) {
    for entry in vector {
        *entry -= constant;
    }
}

/// a − b.
pub(crate) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// max |xᵢ|, or 0 if the vector is empty.
pub(crate) fn max_norm(vector: &[f64]) -> f64 {
    vector.iter().map(|entry| entry.abs()).fold(0.0, f64::max)
}

/// Scales a vector to length one, and returns the length that it had.
pub(crate) fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    scale(vector, 1.0 / length);
    length
}

/// The vector from which the Krylov solvers start. It is random, so that it has a part along every
/// eigenvector, and seeded, so that results repeat.
pub(crate) fn start_vector(order: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..order).map(|_| rng.random::<f64>() - 0.5).collect()
}
