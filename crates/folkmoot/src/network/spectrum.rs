//! A policy's Perron vector and mixing rate, each by the cheapest method that its structure allows.

use folkmoot_linalg::{Laplacian, SparseMatrix, second_modulus, stationary};

use super::policy::ROUNDING;
use super::{Eigenvalue, Policy, Stationary};

pub(super) fn perron(policy: &Policy) -> Stationary {
    let agents = policy.agents();
    let doubly_stochastic = policy
        .influence()
        .iter()
        .all(|sum| (sum - 1.0).abs() <= ROUNDING);
    let known = if doubly_stochastic {
        Some(vec![1.0 / agents as f64; agents])
    } else {
        reversible_perron(policy)
    };
    let Some(shares) = known else {
        return stationary(&policy.by_listener);
    };
    let mut moved = vec![0.0; agents];
    policy.multiply(&shares, &mut moved);
    Stationary {
        residual: shares
            .iter()
            .zip(&moved)
            .map(|(share, moved)| (share - moved).abs())
            .sum(),
        shares,
    }
}

/// The π with π_k a[l,k] = π_l a[k,l] on every link, if there is one.
fn reversible_perron(policy: &Policy) -> Option<Vec<f64>> {
    let mut shares = vec![0.0; policy.agents()];
    shares[0] = 1.0;
    let mut queue = std::collections::VecDeque::from([0]);
    while let Some(to) = queue.pop_front() {
        for (from, weight) in policy.heard_by(to) {
            let share = shares[to] * weight / policy.weight(to, from);
            if !share.is_normal() {
                return None;
            } else if shares[from] == 0.0 {
                shares[from] = share;
                queue.push_back(from);
            } else if (share / shares[from] - 1.0).abs() > 1e-10 {
                return None;
            }
        }
    }
    let total: f64 = shares.iter().sum();
    shares
        .iter()
        .map(|share| Some(share / total).filter(|share| share.is_normal()))
        .collect()
}

pub(super) fn mixing_rate(policy: &Policy) -> Eigenvalue {
    if policy.is_plain_average() {
        return Eigenvalue {
            value: 0.0,
            residual: 0.0,
            converged: true,
        };
    }
    let Some(shares) = reversible_perron(policy) else {
        return second_modulus(&policy.by_listener, &policy.perron().shares);
    };
    // A reversible A is similar to the symmetric S with s[l,k] = √(a[l,k] a[k,l]), and I − S is a Laplacian.
    let agents = policy.agents();
    let off_diagonal = policy.weights().filter(|(from, to, _)| from != to);
    let entries = off_diagonal.map(|(from, to, weight)| {
        (
            to as u32,
            from as u32,
            -(weight * policy.weight(to, from)).sqrt(),
        )
    });
    let given_away: Vec<f64> = (0..agents)
        .map(|to| {
            policy
                .heard_by(to)
                .filter(|&(from, _)| from != to)
                .map(|(_, weight)| weight)
                .sum()
        })
        .collect();
    let diagonal = (0..)
        .zip(&given_away)
        .map(|(agent, &weight)| (agent, agent, weight));
    let matrix = SparseMatrix::from_entries(agents, entries.chain(diagonal).collect());
    // Gershgorin's bound on the largest eigenvalue of I − A.
    let ceiling = 2.0 * given_away.iter().copied().fold(0.0, f64::max);
    let laplacian = Laplacian::new(
        matrix,
        shares.iter().map(|share| share.sqrt()).collect(),
        ceiling,
    );

    let gap = laplacian.second_smallest();
    let slowest = Eigenvalue {
        value: (1.0 - gap.value).abs(),
        ..gap
    };
    if ceiling - 1.0 <= slowest.value {
        return slowest;
    }
    let top = laplacian.largest();
    if top.value - 1.0 > slowest.value {
        Eigenvalue {
            value: top.value - 1.0,
            ..top
        }
    } else {
        slowest
    }
}
