//! The named ways to put weights on a graph.

use folkmoot_linalg::{Laplacian, SparseMatrix};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::policy::{ROUNDING, row_sums};
use super::{Fastest, Graph, NetworkError, Policy, sinkhorn};
use crate::text::keywords;

/// A rule that gives each link a weight. Below, n_k is the number of agents that k hears, itself included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weighting {
    /// 1 / max(n_k, n_l). Symmetric; needs an undirected graph.
    Metropolis,
    /// 1 / n_k. Agents with many neighbours count for more.
    Uniform,
    /// min(2/(λ₂ + λ_N), 1/max degree) on every link, from the graph's Laplacian. The cap keeps self-weights
    /// from going negative. Symmetric; needs an undirected graph.
    Laplacian,
    /// The links, self-loops included, scaled until they are doubly stochastic.
    Sinkhorn,
    /// The symmetric weights with the least mixing rate: see [`Fastest`]. Needs an undirected graph.
    Fastest,
    /// Seeded positive weights, scaled to sum to 1 into each agent.
    Random,
    /// Seeded positive weights, scaled until they are doubly stochastic.
    RandomDoubly,
}

keywords!(Weighting {
    Metropolis => "metropolis",
    Uniform => "uniform",
    Laplacian => "laplacian",
    Sinkhorn => "sinkhorn",
    Fastest => "fastest",
    Random => "random",
    RandomDoubly => "random-doubly",
});

impl Weighting {
    /// `Metropolis`, or `Sinkhorn` on a directed graph. Both give every agent an equal say.
    pub fn default_for(graph: &Graph) -> Self {
        if graph.is_directed() {
            Self::Sinkhorn
        } else {
            Self::Metropolis
        }
    }

    /// The policy on a graph. Only the random rules use the seed.
    pub fn policy(self, graph: &Graph, seed: u64) -> Result<Policy, NetworkError> {
        if graph.is_directed() && matches!(self, Self::Metropolis | Self::Laplacian) {
            return Err(NetworkError::NeedsUndirected { weighting: self });
        }
        let heard = |agent: usize| (graph.degree(agent) + 1) as f64;
        let by_listener = match self {
            Self::Metropolis => {
                with_self_weights(graph, &|from, to| 1.0 / heard(from).max(heard(to)))
            }
            Self::Uniform => graph.links.map(&mut |to, _, _| 1.0 / heard(to)),
            Self::Laplacian => {
                let step = laplacian_step(graph);
                with_self_weights(graph, &|_, _| step)
            }
            Self::Sinkhorn if graph.is_directed() => sinkhorn::scale(&graph.links),
            Self::Sinkhorn => sinkhorn::scale_symmetric(&graph.links),
            Self::Fastest => return Ok(Fastest::on(graph)?.policy),
            Self::Random => {
                let drawn = draw(graph, seed);
                let sums = row_sums(&drawn);
                drawn.map(&mut |to, _, weight| weight / sums[to])
            }
            Self::RandomDoubly if graph.is_directed() => sinkhorn::scale(&draw(graph, seed)),
            Self::RandomDoubly => {
                let drawn = draw(graph, seed);
                sinkhorn::scale_symmetric(
                    &drawn.map(&mut |to, from, _| drawn.get(to.min(from), to.max(from))),
                )
            }
        };
        Policy::from_rows(by_listener)
    }
}

impl Policy {
    /// The `hastings` policy, whose Perron vector is in proportion to `shares`.
    ///
    /// On an undirected graph a\[l,k\] = min(1/n_k, π_l / (π_k n_l)). On a directed one, each agent of the
    /// `Uniform` policy, whose Perron vector is p, is slowed by the factor p/π, scaled to be at most 1.
    pub fn hastings(graph: &Graph, shares: &[f64]) -> Result<Self, NetworkError> {
        let largest = shares.iter().copied().fold(0.0, f64::max);
        if shares.len() != graph.agents() {
            return Err(NetworkError::ShareCount {
                shares: shares.len(),
                agents: graph.agents(),
            });
        } else if let Some(agent) = shares
            .iter()
            .position(|share| !(share.is_finite() && *share > 1e-12 * largest))
        {
            return Err(NetworkError::BadShare {
                agent,
                share: shares[agent],
            });
        }
        let even = |agent: usize| 1.0 / (graph.degree(agent) + 1) as f64;
        Self::from_rows(if graph.is_directed() {
            let natural = Weighting::Uniform.policy(graph, 0)?.perron().shares;
            let pace = |agent: usize| natural[agent] / shares[agent];
            let quickest = (0..shares.len()).map(pace).fold(0.0, f64::max);
            with_self_weights(graph, &|_, to| even(to) * pace(to) / quickest)
        } else {
            with_self_weights(graph, &|from, to| {
                even(to).min(even(from) * shares[from] / shares[to])
            })
        })
    }
}

/// `weight(from, to)` on each link between different agents, and what is left of 1 on the diagonal.
fn with_self_weights(graph: &Graph, weight: &dyn Fn(usize, usize) -> f64) -> SparseMatrix {
    graph.links.map(&mut |to, from, _| {
        if from != to {
            return weight(from, to);
        }
        // Where only rounding sets the rest apart from 0 or from an equal share, it is made exact.
        let kept = 1.0
            - graph
                .neighbours(to)
                .map(|from| weight(from, to))
                .sum::<f64>();
        let exact = [0.0, 1.0 / (graph.degree(to) + 1) as f64];
        exact
            .into_iter()
            .find(|exact| (kept - exact).abs() <= 0.1 * ROUNDING)
            .unwrap_or(kept.max(0.0))
    })
}

fn laplacian_step(graph: &Graph) -> f64 {
    let agents = graph.agents();
    if graph.links.stored() == agents * agents {
        return 1.0 / agents as f64;
    }
    let matrix = graph.links.map(&mut |to, from, _| {
        if from == to {
            graph.degree(to) as f64
        } else {
            -1.0
        }
    });
    // Anderson and Morley: λ_N is at most the largest d_k + d_l over the edges.
    let edges = graph.links.entries().filter(|(to, from, _)| from != to);
    let ceiling = edges
        .map(|(to, from, _)| graph.degree(to) + graph.degree(from))
        .max()
        .unwrap_or(0);
    let laplacian = Laplacian::new(matrix, vec![1.0; agents], ceiling as f64);
    let most_neighbours = (0..agents)
        .map(|agent| graph.degree(agent))
        .max()
        .unwrap_or(0);
    (2.0 / (laplacian.second_smallest().value + laplacian.largest().value))
        .min(1.0 / most_neighbours as f64)
}

/// Weights in [0.05, 1.05): none is so small that its link might as well be absent.
fn draw(graph: &Graph, seed: u64) -> SparseMatrix {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    // The graph may have been drawn from stream 0 of the same seed.
    rng.set_stream(1);
    graph.links.map(&mut |_, _, _| 0.05 + rng.random::<f64>())
}
