//! The factor that tempers overconfident log-likelihoods.

use super::training::Training;

const MIN_FACTOR: f64 = 0.01;
const MAX_FACTOR: f64 = 2.0;
const MAX_ITERATIONS: usize = 100;
const TOLERANCE: f64 = 1e-12;

/// The factor f that minimises the class-balanced log loss of softmax(f · s).
///
/// `held_out` has the log-likelihoods s of each labelled row in turn, from a fit that did not see
/// that row. The largest of each row must be 0, so that no exponential overflows.
pub(super) fn best_factor(held_out: &[f64], training: &Training) -> f64 {
    // The loss is convex, so the sign of its slope says on which side the minimum lies.
    let mut low = MIN_FACTOR;
    let mut high = MAX_FACTOR;
    if loss_derivatives(low, held_out, training).slope >= 0.0 {
        return low;
    }
    if loss_derivatives(high, held_out, training).slope <= 0.0 {
        return high;
    }

    let mut factor = (low * high).sqrt();
    for _ in 0..MAX_ITERATIONS {
        let Derivatives { slope, curvature } = loss_derivatives(factor, held_out, training);
        if slope > 0.0 {
            high = factor;
        } else {
            low = factor;
        }

        let newton = factor - slope / curvature;
        if (newton - factor).abs() <= TOLERANCE {
            break;
        }

        // Newton's step overshoots where the loss is nearly flat, and bisection is safe there.
        let is_in_bracket = low < newton && newton < high;
        factor = if is_in_bracket {
            newton
        } else {
            0.5 * (low + high)
        };
    }
    factor
}

struct Derivatives {
    slope: f64,
    curvature: f64,
}

fn loss_derivatives(factor: f64, held_out: &[f64], training: &Training) -> Derivatives {
    let mut slope = 0.0;
    let mut curvature = 0.0;
    let labels = training.labels.iter().flatten();
    for (scores, &label) in held_out.chunks(training.hypotheses()).zip(labels) {
        let mut total = 0.0;
        let mut sum = 0.0;
        let mut sum_of_squares = 0.0;
        for &score in scores {
            let weight = (factor * score).exp();
            total += weight;
            sum += weight * score;
            sum_of_squares += weight * score * score;
        }

        // A row's slope is E[s] − s(label) and its curvature is Var[s], under softmax(f · s).
        // Dividing by the size of its class makes a rare class count as much as a common one.
        let mean = sum / total;
        let class_size = training.class_rows[label] as f64;
        slope += (mean - scores[label]) / class_size;
        curvature += (sum_of_squares / total - mean.powi(2)) / class_size;
    }
    Derivatives { slope, curvature }
}
