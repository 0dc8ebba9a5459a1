//! Scaling a positive pattern until its rows and columns sum to 1.

use folkmoot_linalg::{SparseMatrix, stationary};

/// The stored entries that the scaling may visit.
const MAX_WORK: usize = 1_000_000_000;
/// How far from 1 a sum may end.
const TOLERANCE: f64 = 1e-14;

/// D M D for a symmetric M with a positive diagonal.
pub(super) fn scale_symmetric(matrix: &SparseMatrix) -> SparseMatrix {
    let mut factors = vec![1.0; matrix.order()];
    let mut sums = vec![0.0; matrix.order()];
    for _ in 0..max_sweeps(matrix) {
        matrix.multiply(&factors, &mut sums);
        if is_balanced(&factors, &sums) {
            break;
        }
        // The step d ← √(d / Md) converges at a rate that does not depend on the graph's size.
        for (factor, sum) in factors.iter_mut().zip(&sums) {
            *factor = (*factor / sum).sqrt();
        }
    }
    // Multiplying the two factors first keeps the result symmetric to the last bit.
    matrix.map(&mut |row, column, value| value * (factors[row] * factors[column]))
}

/// D₁ M D₂, by Sinkhorn and Knopp's alternation. That is slow on long directed paths, so if its
/// work runs out, the result is some other doubly stochastic matrix on the same links.
pub(super) fn scale(matrix: &SparseMatrix) -> SparseMatrix {
    let mut row_factors = vec![1.0; matrix.order()];
    let mut column_factors = vec![1.0; matrix.order()];
    let mut sums = vec![0.0; matrix.order()];
    let mut converged = false;
    for _ in 0..max_sweeps(matrix) {
        // Make the columns sum to 1, and then the rows. It is done when the rows already do.
        matrix.multiply_transposed(&row_factors, &mut sums);
        set_to_reciprocals(&mut column_factors, &sums);
        matrix.multiply(&column_factors, &mut sums);
        converged = is_balanced(&row_factors, &sums);
        set_to_reciprocals(&mut row_factors, &sums);
        if converged {
            break;
        }
    }

    let scaled =
        matrix.map(&mut |row, column, value| value * row_factors[row] * column_factors[column]);
    if converged {
        scaled
    } else {
        balance_by_slowing(&scaled)
    }
}

/// I + diag(p / max p)(P − I), which is doubly stochastic for any row-stochastic P with the
/// stationary distribution p.
fn balance_by_slowing(stochastic: &SparseMatrix) -> SparseMatrix {
    let shares = stationary(stochastic).shares;
    let largest = shares.iter().copied().fold(0.0, f64::max);
    let off_diagonal = stochastic.map(&mut |row, column, value| {
        if row == column {
            0.0
        } else {
            value * shares[row] / largest
        }
    });

    let given_away = off_diagonal.row_sums();
    off_diagonal.map(&mut |row, column, value| {
        if row == column {
            1.0 - given_away[row]
        } else {
            value
        }
    })
}

fn max_sweeps(matrix: &SparseMatrix) -> usize {
    (MAX_WORK / matrix.stored()).clamp(100, 1_000_000)
}

fn set_to_reciprocals(factors: &mut [f64], sums: &[f64]) {
    for (factor, sum) in factors.iter_mut().zip(sums) {
        *factor = 1.0 / sum;
    }
}

/// Whether each row's sum is 1 once its own factor is applied.
fn is_balanced(factors: &[f64], sums: &[f64]) -> bool {
    factors
        .iter()
        .zip(sums)
        .all(|(factor, sum)| (factor * sum - 1.0).abs() <= TOLERANCE)
}
