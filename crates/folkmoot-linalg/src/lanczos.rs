//! The largest eigenvalue of a symmetric operator, by Lanczos' three-term recurrence.
//!
//! It keeps three vectors and does not reorthogonalise: lost orthogonality only repeats eigenvalues
//! that have already converged, and the iteration stops as soon as the largest has.

use crate::eigenvalue::Eigenvalue;
use crate::vector::{add_scaled, dot, max_norm, normalise, start_vector};

/// The largest eigenvalue of the M for which `apply(vector, product)` sets product = M · vector.
/// M is `order` × `order`. `tolerance(estimate)` is the largest residual to accept.
pub(crate) fn largest(
    order: usize,
    max_steps: usize,
    apply: &mut dyn FnMut(&[f64], &mut [f64]),
    tolerance: &dyn Fn(f64) -> f64,
) -> Eigenvalue {
    let mut previous = vec![0.0; order];
    let mut current = start_vector(order);
    let mut next = vec![0.0; order];
    normalise(&mut current);

    // M in the basis of the vectors q so far, with the α on its diagonal and the β beside it.
    let mut projected = Tridiagonal::default();
    let mut beta = 0.0;
    let mut next_check = 1;
    loop {
        // β_j q_(j+1) = M q_j − β_(j−1) q_(j−1) − α_j q_j.
        apply(&current, &mut next);
        add_scaled(&mut next, -beta, &previous);
        let alpha = dot(&next, &current);
        add_scaled(&mut next, -alpha, &current);
        // β is the length that it had before it was scaled to 1.
        beta = normalise(&mut next);
        projected.diagonal.push(alpha);

        let steps = projected.diagonal.len();
        let out_of_steps = steps >= max_steps;
        // If M maps the basis into itself, the projection's eigenvalues are exact.
        let invariant = beta <= 1e-10 * alpha.abs();
        if steps >= next_check || out_of_steps || invariant {
            let value = projected.largest_eigenvalue();
            // A Ritz pair's residual is β times the last entry of its eigenvector.
            let residual = beta * projected.last_entry_of_top_eigenvector(value).abs();
            let converged = residual <= tolerance(value) || invariant;
            if converged || out_of_steps {
                return Eigenvalue {
                    value,
                    residual,
                    converged,
                };
            }
            // A check costs more as the steps add up, so checks come 2% apart.
            next_check = steps + 1 + steps / 50;
        }

        projected.off_diagonal.push(beta);
        std::mem::swap(&mut previous, &mut current);
        std::mem::swap(&mut current, &mut next);
    }
}

/// A symmetric tridiagonal matrix T.
#[derive(Default)]
struct Tridiagonal {
    diagonal: Vec<f64>,
    off_diagonal: Vec<f64>,
}

impl Tridiagonal {
    /// Gershgorin's bound on the size of any eigenvalue, kept above zero.
    fn norm(&self) -> f64 {
        let largest = |entries: &[f64]| max_norm(entries).max(f64::MIN_POSITIVE);
        largest(&self.diagonal) + 2.0 * largest(&self.off_diagonal)
    }

    /// The D in σI − T = LDLᵀ if it is positive, which is exactly when the shift σ is above every
    /// eigenvalue.
    fn positive_pivots(&self, shift: f64) -> Option<Vec<f64>> {
        let mut pivots = vec![shift - self.diagonal[0]];
        for (index, beta) in self.off_diagonal.iter().enumerate() {
            pivots.push(shift - self.diagonal[index + 1] - beta * beta / pivots[index]);
        }
        if pivots.iter().all(|&pivot| pivot > 0.0) {
            Some(pivots)
        } else {
            None
        }
    }

    /// By bisection, to the last bit, and from above.
    fn largest_eigenvalue(&self) -> f64 {
        let norm = self.norm();
        let mut low = -norm;
        let mut high = 1.01 * norm;
        for _ in 0..60 {
            let middle = 0.5 * (low + high);
            if self.positive_pivots(middle).is_some() {
                high = middle;
            } else {
                low = middle;
            }
        }
        high
    }

    /// The last entry of the largest eigenvalue's unit eigenvector, or else its bound of 1.
    fn last_entry_of_top_eigenvector(&self, largest_eigenvalue: f64) -> f64 {
        let Some(pivots) = self.positive_pivots(largest_eigenvalue + 1e-14 * self.norm()) else {
            return 1.0;
        };
        let betas = &self.off_diagonal;
        let last = betas.len();

        // Inverse iteration, x ← (σI − T)⁻¹ x, needs few steps with σ so near the eigenvalue.
        let mut vector = vec![1.0; last + 1];
        for _ in 0..3 {
            for index in 0..last {
                vector[index + 1] += betas[index] / pivots[index] * vector[index];
            }
            vector[last] /= pivots[last];
            for index in (0..last).rev() {
                vector[index] = (vector[index] + betas[index] * vector[index + 1]) / pivots[index];
            }
            normalise(&mut vector);
        }
        vector[last]
    }
}
