//! The largest eigenvalue of a symmetric operator, by Lanczos' three-term recurrence.
//!
//! It keeps three vectors and does not reorthogonalise: lost orthogonality only repeats eigenvalues that
//! have already converged, and the iteration stops at the first.

use crate::{Eigenvalue, add_scaled, dot, normalise, start_vector};

/// The largest eigenvalue of `apply(vector, product)`. `tolerance` gives the residual to accept at a value.
pub(crate) fn largest(
    order: usize,
    most_steps: usize,
    apply: &mut dyn FnMut(&[f64], &mut [f64]),
    tolerance: &dyn Fn(f64) -> f64,
) -> Eigenvalue {
    let mut current = start_vector(order);
    normalise(&mut current);
    let (mut previous, mut next) = (vec![0.0; order], vec![0.0; order]);
    let (mut diagonal, mut beside) = (Vec::new(), Vec::<f64>::new());
    let mut next_check = 1;
    loop {
        apply(&current, &mut next);
        add_scaled(&mut next, -beside.last().unwrap_or(&0.0), &previous);
        let alpha = dot(&next, &current);
        add_scaled(&mut next, -alpha, &current);
        let beta = normalise(&mut next);
        diagonal.push(alpha);

        let steps = diagonal.len();
        let exhausted = beta <= 1e-10 * alpha.abs();
        if steps >= next_check || steps >= most_steps || exhausted {
            let (value, last_component) = top_of_tridiagonal(&diagonal, &beside);
            let residual = beta * last_component.abs();
            let converged = residual <= tolerance(value) || exhausted;
            if converged || steps >= most_steps {
                return Eigenvalue {
                    value,
                    residual,
                    converged,
                };
            }
            next_check = steps + 1 + steps / 50;
        }
        beside.push(beta);
        std::mem::swap(&mut previous, &mut current);
        std::mem::swap(&mut current, &mut next);
    }
}

/// The largest eigenvalue of a symmetric tridiagonal T, and the last component of its unit eigenvector.
fn top_of_tridiagonal(diagonal: &[f64], beside: &[f64]) -> (f64, f64) {
    let largest = |values: &[f64]| {
        values
            .iter()
            .fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()))
    };
    let norm = largest(diagonal) + 2.0 * largest(beside);
    // σI − T has positive pivots exactly when σ is above every eigenvalue.
    let pivots = |shift: f64| -> Option<Vec<f64>> {
        let mut pivots = vec![shift - diagonal[0]];
        for (index, beta) in beside.iter().enumerate() {
            pivots.push(shift - diagonal[index + 1] - beta * beta / pivots[index]);
        }
        pivots.iter().all(|&pivot| pivot > 0.0).then_some(pivots)
    };
    let (mut low, mut high) = (-norm, 1.01 * norm);
    for _ in 0..60 {
        let middle = 0.5 * (low + high);
        if pivots(middle).is_some() {
            high = middle
        } else {
            low = middle
        }
    }
    let Some(pivots) = pivots(high + 1e-14 * norm) else {
        return (high, 1.0);
    };
    let mut vector = vec![1.0; diagonal.len()];
    for _ in 0..3 {
        for index in 0..beside.len() {
            vector[index + 1] += beside[index] / pivots[index] * vector[index];
        }
        vector[beside.len()] /= pivots[beside.len()];
        for index in (0..beside.len()).rev() {
            vector[index] = (vector[index] + beside[index] * vector[index + 1]) / pivots[index];
        }
        normalise(&mut vector);
    }
    (high, vector[beside.len()])
}
