//! Scaling a positive pattern until its rows and columns sum to 1.

use folkmoot_linalg::{SparseMatrix, stationary};

use super::policy::row_sums;

/// The stored entries that the scaling may visit.
const WORK: usize = 1_000_000_000;
const TOLERANCE: f64 = 1e-14;

fn sweeps(matrix: &SparseMatrix) -> usize {
    (WORK / matrix.stored()).clamp(100, 1_000_000)
}

/// D M D for a symmetric M with a positive diagonal. The step d ← √(d / Md) converges at a rate that does
/// not depend on the graph's size.
pub(super) fn scale_symmetric(matrix: &SparseMatrix) -> SparseMatrix {
    let (mut factors, mut sums) = (vec![1.0; matrix.order()], vec![0.0; matrix.order()]);
    for _ in 0..sweeps(matrix) {
        matrix.multiply(&factors, &mut sums);
        if balanced(&factors, &sums) {
            break;
        }
        factors
            .iter_mut()
            .zip(&sums)
            .for_each(|(factor, sum)| *factor = (*factor / sum).sqrt());
    }
    matrix.map(&mut |row, column, value| value * (factors[row] * factors[column]))
}

/// D₁ M D₂, by Sinkhorn and Knopp's alternation.
///
/// That is slow on long directed paths. If its work runs out at a row-stochastic P with stationary p,
/// I + diag(p / max p)(P − I) is doubly stochastic on the same links, and is returned.
pub(super) fn scale(matrix: &SparseMatrix) -> SparseMatrix {
    let order = matrix.order();
    let (mut by_row, mut by_column, mut sums) =
        (vec![1.0; order], vec![1.0; order], vec![0.0; order]);
    let invert = |factors: &mut [f64], sums: &[f64]| {
        factors
            .iter_mut()
            .zip(sums)
            .for_each(|(factor, sum)| *factor = 1.0 / sum)
    };
    let mut converged = false;
    for _ in 0..sweeps(matrix) {
        matrix.multiply_transposed(&by_row, &mut sums);
        invert(&mut by_column, &sums);
        matrix.multiply(&by_column, &mut sums);
        converged = balanced(&by_row, &sums);
        invert(&mut by_row, &sums);
        if converged {
            break;
        }
    }
    let scaled = matrix.map(&mut |row, column, value| value * by_row[row] * by_column[column]);
    if converged {
        return scaled;
    }
    let shares = stationary(&scaled).shares;
    let largest = shares.iter().copied().fold(0.0, f64::max);
    let slowed = scaled.map(&mut |row, column, value| {
        if row == column {
            0.0
        } else {
            value * shares[row] / largest
        }
    });
    let given_away = row_sums(&slowed);
    slowed.map(&mut |row, column, value| {
        if row == column {
            1.0 - given_away[row]
        } else {
            value
        }
    })
}

fn balanced(factors: &[f64], sums: &[f64]) -> bool {
    factors
        .iter()
        .zip(sums)
        .all(|(factor, sum)| (factor * sum - 1.0).abs() <= TOLERANCE)
}
