//! Combination policies: the weight that each agent gives each other.

use folkmoot_linalg::SparseMatrix;

use super::graph::{check_connected, check_ends, check_size};
use super::{Eigenvalue, NetworkError, Stationary, spectrum};

/// How far from 1 a sum of weights may be, as when they were written to a file with seven digits.
const SUM_TOLERANCE: f64 = 1e-6;
/// Differences below this are rounding.
pub(super) const ROUNDING: f64 = 1e-12;

/// A matrix A, where a\[l,k\] is the weight that agent k gives agent l.
///
/// Every `Policy` is non-negative and primitive, and the weights into each agent sum to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// Aᵀ: row k holds the positive weights that k gives.
    pub(super) by_listener: SparseMatrix,
    plain_average: bool,
}

/// It is stored as the number of agents and each `(from, to, weight)`, and comes back exactly.
impl serde::Serialize for Policy {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.agents(), self.weights().collect::<Vec<_>>()).serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Policy {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (agents, weights) = <(usize, Vec<(usize, usize, f64)>)>::deserialize(deserializer)?;
        Self::new(agents, weights).map_err(serde::de::Error::custom)
    }
}

impl Policy {
    /// Builds a policy from `(from, to, weight)`, the weight that `to` gives `from`, self-weights included.
    /// Sums within 1e-6 of 1 are scaled to 1.
    pub fn new(
        agents: usize,
        weights: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, NetworkError> {
        let mut entries = Vec::new();
        check_size(agents, 0.0)?;
        for (from, to, weight) in weights {
            check_ends(from, to, agents)?;
            if !(weight >= 0.0 && weight.is_finite()) {
                return Err(NetworkError::BadWeight { from, to, weight });
            }
            entries.push((to as u32, from as u32, weight));
            check_size(agents, entries.len().saturating_sub(agents) as f64)?;
        }
        entries.sort_unstable_by_key(|&(to, from, _)| (to, from));
        let conflicting = |pair: &&[(u32, u32, f64)]| {
            (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1) && pair[0] != pair[1]
        };
        if let Some(&[(to, from, _), _]) = entries.windows(2).find(conflicting) {
            return Err(NetworkError::RepeatedWeight {
                from: from as usize,
                to: to as usize,
            });
        }
        Self::from_rows(SparseMatrix::from_entries(agents, entries))
    }

    /// The same from Aᵀ, whose entries are not negative.
    pub(super) fn from_rows(mut matrix: SparseMatrix) -> Result<Self, NetworkError> {
        matrix.drop_zeros();
        let agents = matrix.order();
        let sums = row_sums(&matrix);
        if let Some((agent, sum)) = furthest_from_one(&sums) {
            return Err(NetworkError::NotStochastic { agent, sum });
        }
        check_connected(&matrix, true)?;
        match period(&matrix) {
            1 => {}
            period => return Err(NetworkError::Periodic { period }),
        }
        let exact = |to: usize| (sums[to] - 1.0).abs() <= ROUNDING;
        let by_listener =
            matrix.map(&mut |to, _, weight| if exact(to) { weight } else { weight / sums[to] });
        let plain_average = by_listener
            .entries()
            .all(|(_, _, weight)| (weight * agents as f64 - 1.0).abs() <= 1e-9);
        Ok(Self {
            by_listener,
            plain_average,
        })
    }

    /// The number of agents.
    pub fn agents(&self) -> usize {
        self.by_listener.order()
    }

    /// The weight that `to` gives `from`.
    pub fn weight(&self, from: usize, to: usize) -> f64 {
        self.by_listener.get(to, from)
    }

    /// The agents that `to` gives a positive weight, with those weights.
    #[inline]
    pub fn heard_by(&self, to: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + '_ {
        self.by_listener.row(to)
    }

    /// Every positive `(from, to, weight)`, ordered by `to`.
    pub fn weights(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        self.by_listener
            .entries()
            .map(|(to, from, weight)| (from, to, weight))
    }

    /// The number of positive weights.
    pub fn links(&self) -> usize {
        self.by_listener.stored()
    }

    /// product = A · vector. Applied j times to the unit vector of k, it gives each agent's share in k's
    /// scores after j rounds.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        self.by_listener.multiply_transposed(vector, product);
    }

    /// A number of rounds within which every agent has heard of every other: the way to agent 0 and back.
    pub(crate) fn diameter_bound(&self) -> usize {
        let farthest = |matrix: &SparseMatrix| {
            matrix.distances(0).into_iter().flatten().max().unwrap_or(0) as usize
        };
        if self.plain_average {
            1
        } else {
            farthest(&self.by_listener) + farthest(&self.by_listener.transpose())
        }
    }

    /// Whether every weight is 1/N, so that one average serves all agents.
    pub fn is_plain_average(&self) -> bool {
        self.plain_average
    }

    /// Whether another policy has the same links, and weights within 1e-6 of these.
    pub fn is_close_to(&self, other: &Self) -> bool {
        let close = |((from, to, weight), (other_from, other_to, other_weight)): (
            (_, _, f64),
            (_, _, f64),
        )| {
            (from, to) == (other_from, other_to) && (weight - other_weight).abs() <= 1e-6
        };
        self.links() == other.links() && self.weights().zip(other.weights()).all(close)
    }

    /// Whether A = Aᵀ.
    pub fn is_symmetric(&self) -> bool {
        self.weights()
            .all(|(from, to, weight)| (weight - self.weight(to, from)).abs() <= ROUNDING)
    }

    /// Fails unless the weights out of each agent also sum to 1.
    pub fn check_doubly_stochastic(&self) -> Result<(), NetworkError> {
        match furthest_from_one(&self.influence()) {
            Some((agent, sum)) => Err(NetworkError::NotDoublyStochastic { agent, sum }),
            None => Ok(()),
        }
    }

    /// The sum of the weights out of each agent.
    pub(super) fn influence(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.agents()];
        self.multiply(&vec![1.0; self.agents()], &mut sums);
        sums
    }

    /// The Perron vector: the π with Aπ = π that sums to 1, which is each agent's share in the consensus.
    pub fn perron(&self) -> Stationary {
        spectrum::perron(self)
    }

    /// The second largest eigenvalue modulus r. Disagreement shrinks by about this factor each round.
    pub fn mixing_rate(&self) -> Eigenvalue {
        spectrum::mixing_rate(self)
    }
}

pub(super) fn row_sums(matrix: &SparseMatrix) -> Vec<f64> {
    (0..matrix.order())
        .map(|row| matrix.row(row).map(|(_, value)| value).sum())
        .collect()
}

/// The worst of the sums, if it is out of tolerance.
fn furthest_from_one(sums: &[f64]) -> Option<(usize, f64)> {
    let gaps = sums.iter().map(|sum| (sum - 1.0).abs()).enumerate().rev();
    let (agent, gap) = gaps.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (gap > SUM_TOLERANCE).then_some((agent, sums[agent]))
}

/// The greatest common divisor of the cycle lengths of a strongly connected matrix.
fn period(matrix: &SparseMatrix) -> usize {
    if (0..matrix.order()).any(|agent| matrix.get(agent, agent) > 0.0) {
        return 1;
    }
    let levels: Vec<u32> = matrix.distances(0).into_iter().flatten().collect();
    matrix.entries().fold(0, |mut divisor, (row, column, _)| {
        let mut slack = (levels[row] + 1 - levels[column]) as usize;
        while slack != 0 {
            (divisor, slack) = (slack, divisor % slack);
        }
        divisor
    })
}
