//! The Perron vector and mixing rate of some weights, each by the cheapest method that their
//! structure allows.
//!
//! Each function takes Aᵀ, whose row k holds the weights that k gives.

use std::collections::VecDeque;

use folkmoot_linalg::{
    Eigenvalue, Laplacian, SparseMatrix, Stationary, second_modulus, stationary,
};

/// Two values of one share that differ by less than this part of it agree.
const BALANCE_TOLERANCE: f64 = 1e-10;

/// The π with Aπ = π that sums to 1.
pub(super) fn perron(by_listener: &SparseMatrix) -> Stationary {
    match reversible_perron(by_listener) {
        Some(shares) => Stationary::of(by_listener, shares),
        None => stationary(by_listener),
    }
}

/// The π with π_k a\[l,k\] = π_l a\[k,l\] on every link, if there is one.
fn reversible_perron(by_listener: &SparseMatrix) -> Option<Vec<f64>> {
    // One share fixes those of its neighbours, and so on through the graph. Zero means not reached.
    let mut shares = vec![0.0; by_listener.order()];
    shares[0] = 1.0;
    let mut queue = VecDeque::from([0]);
    while let Some(to) = queue.pop_front() {
        for (from, weight) in by_listener.row(to) {
            // This is infinite if the link has no link back.
            let share = shares[to] * weight / by_listener.get(from, to);
            if !share.is_normal() {
                return None;
            }
            if shares[from] == 0.0 {
                shares[from] = share;
                queue.push_back(from);
            } else if (share / shares[from] - 1.0).abs() > BALANCE_TOLERANCE {
                return None;
            }
        }
    }

    let total: f64 = shares.iter().sum();
    for share in &mut shares {
        *share /= total;
        if !share.is_normal() {
            return None;
        }
    }
    Some(shares)
}

/// The second largest eigenvalue modulus of A. `perron` is called only if A is not reversible.
pub(super) fn mixing_rate(
    by_listener: &SparseMatrix,
    perron: impl FnOnce() -> Stationary,
) -> Eigenvalue {
    match reversible_perron(by_listener) {
        Some(shares) => reversible_mixing_rate(by_listener, &shares),
        None => second_modulus(by_listener, &perron().shares),
    }
}

fn reversible_mixing_rate(by_listener: &SparseMatrix, shares: &[f64]) -> Eigenvalue {
    // A is similar to the symmetric S with s[l,k] = √(a[l,k] a[k,l]), and I − S is a Laplacian
    // with the null vector √π. So the rate is the larger of |1 − λ₂| and λ_N − 1.
    let given_away = weight_given_to_others(by_listener);
    let matrix = symmetric_laplacian(by_listener, &given_away);
    let null_vector = shares.iter().map(|share| share.sqrt()).collect();
    // Gershgorin's bound on the largest eigenvalue of I − A.
    let ceiling = 2.0 * given_away.iter().copied().fold(0.0, f64::max);
    let laplacian = Laplacian::new(matrix, null_vector, ceiling);

    let second = laplacian.second_smallest();
    let slowest = Eigenvalue {
        value: (1.0 - second.value).abs(),
        ..second
    };
    // Usually the bound alone shows that λ_N cannot matter.
    if ceiling - 1.0 <= slowest.value {
        return slowest;
    }

    let largest = laplacian.largest();
    let alternating = Eigenvalue {
        value: largest.value - 1.0,
        ..largest
    };
    if alternating.value > slowest.value {
        alternating
    } else {
        slowest
    }
}

/// Each 1 − a\[k,k\], as a sum, since the subtraction would lose a small one's digits.
fn weight_given_to_others(by_listener: &SparseMatrix) -> Vec<f64> {
    let given_by = |to: usize| {
        let others = by_listener.row(to).filter(|&(from, _)| from != to);
        others.map(|(_, weight)| weight).sum()
    };
    (0..by_listener.order()).map(given_by).collect()
}

/// I − S, where s\[l,k\] = √(a\[l,k\] a\[k,l\]).
fn symmetric_laplacian(by_listener: &SparseMatrix, diagonal: &[f64]) -> SparseMatrix {
    let mut entries = Vec::with_capacity(by_listener.stored());
    for (to, from, weight) in by_listener.entries() {
        if from != to {
            let geometric_mean = (weight * by_listener.get(from, to)).sqrt();
            entries.push((to as u32, from as u32, -geometric_mean));
        }
    }
    for (agent, &value) in diagonal.iter().enumerate() {
        entries.push((agent as u32, agent as u32, value));
    }
    SparseMatrix::from_entries(by_listener.order(), entries)
}
