//! Weights that a formula gives, link by link.
//!
//! Each function returns Aᵀ, whose row k holds the weights that k gives. Below, n_k is the number
//! of agents that k hears, itself included.

use folkmoot_linalg::{Laplacian, SparseMatrix};

use super::graph::Graph;
use super::policy::ROUNDING;

/// 1 / n_k.
pub(super) fn equal_share(graph: &Graph, agent: usize) -> f64 {
    1.0 / (graph.degree(agent) + 1) as f64
}

/// a\[l,k\] = 1 / n_k.
pub(super) fn uniform(graph: &Graph) -> SparseMatrix {
    graph.links.map(&mut |to, _, _| equal_share(graph, to))
}

/// a\[l,k\] = 1 / max(n_k, n_l), on an undirected graph.
pub(super) fn metropolis(graph: &Graph) -> SparseMatrix {
    with_self_weights(graph, &|from, to| {
        let larger_degree = graph.degree(from).max(graph.degree(to));
        1.0 / (larger_degree + 1) as f64
    })
}

/// A = I − s L, for the Laplacian L of an undirected graph and the best s.
pub(super) fn laplacian(graph: &Graph) -> SparseMatrix {
    let step = laplacian_step(graph);
    with_self_weights(graph, &|_, _| step)
}

fn laplacian_step(graph: &Graph) -> f64 {
    let agents = graph.agents();
    // A complete graph has λ₂ = λ_N = N. This also covers one agent, who has no λ₂.
    let is_complete = graph.links.stored() == agents * agents;
    if is_complete {
        return 1.0 / agents as f64;
    }

    // This step puts the eigenvalues 1 − s λ₂ and 1 − s λ_N equally far from zero.
    let laplacian = unweighted_laplacian(graph);
    let fastest_step = 2.0 / (laplacian.second_smallest().value + laplacian.largest().value);

    // The self-weight 1 − s d_k must not be negative.
    let degrees = (0..agents).map(|agent| graph.degree(agent));
    let max_degree = degrees.max().unwrap_or(0);
    fastest_step.min(1.0 / max_degree as f64)
}

fn unweighted_laplacian(graph: &Graph) -> Laplacian {
    let matrix = graph.links.map(&mut |to, from, _| {
        if from == to {
            graph.degree(to) as f64
        } else {
            -1.0
        }
    });

    // Anderson and Morley: λ_N is at most the largest d_k + d_l over the edges.
    let mut ceiling = 0;
    for agent in 0..graph.agents() {
        for neighbour in graph.neighbours(agent) {
            ceiling = ceiling.max(graph.degree(agent) + graph.degree(neighbour));
        }
    }
    Laplacian::new(matrix, vec![1.0; graph.agents()], ceiling as f64)
}

/// `weight(from, to)` on each link between different agents, and the rest of 1 on the diagonal.
pub(super) fn with_self_weights(
    graph: &Graph,
    weight: &dyn Fn(usize, usize) -> f64,
) -> SparseMatrix {
    graph.links.map(&mut |to, from, _| {
        if from != to {
            return weight(from, to);
        }
        let given_away: f64 = graph.neighbours(to).map(|from| weight(from, to)).sum();
        let kept = 1.0 - given_away;

        // Where only rounding sets the rest apart from 0 or from an equal share, it is made exact.
        for exact in [0.0, equal_share(graph, to)] {
            if (kept - exact).abs() <= 0.1 * ROUNDING {
                return exact;
            }
        }
        kept.max(0.0)
    })
}
