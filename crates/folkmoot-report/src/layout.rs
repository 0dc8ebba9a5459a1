//! Placing a graph's nodes by stress majorisation.
//!
//! The stress is Σ (distance − hops)² / hops² over the pairs of nodes. It is low when nodes are
//! about as far apart on the page as they are in the graph.

use std::f64::consts::TAU;

use crate::canvas::Point;

/// The times that every node is moved.
const SWEEPS: usize = 200;

/// A place for each node of a connected graph, on a scale where an edge is about 1 long.
pub(crate) fn layout(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<Point> {
    // A start on a circle needs no seed, and suits rings.
    let mut places: Vec<Point> = (0..nodes)
        .map(|node| (TAU * node as f64 / nodes as f64).sin_cos())
        .collect();
    if nodes < 2 {
        return places;
    }

    let hops = hop_counts(nodes, edges);
    for _ in 0..SWEEPS {
        for node in 0..nodes {
            places[node] = better_place(node, &places, &hops[node]);
        }
    }
    places
}

/// The fewest edges between each two nodes, in either direction, by Floyd and Warshall's method.
fn hop_counts(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<f64>> {
    // No path has as many edges as there are nodes, so that number stands for infinity.
    let mut hops = vec![vec![nodes as f64; nodes]; nodes];
    for (from, to) in edges {
        hops[from][to] = 1.0;
        hops[to][from] = 1.0;
    }

    for via in 0..nodes {
        let onwards = hops[via].clone();
        for row in &mut hops {
            let to_via = row[via];
            for (best, from_via) in row.iter_mut().zip(&onwards) {
                *best = best.min(to_via + from_via);
            }
        }
    }
    hops
}

/// A place of no more stress for one node, while the others stay.
///
/// Each other node proposes the point at the right distance from itself, in the direction in which
/// this node lies. The result is the weighted mean of those points.
fn better_place(node: usize, places: &[Point], hops: &[f64]) -> Point {
    let (x, y) = places[node];
    let mut sum_x = 0.0;
    let mut sum_y = 0.0;
    let mut total_weight = 0.0;
    for (other, &(other_x, other_y)) in places.iter().enumerate() {
        if other == node {
            continue;
        }
        let apart_x = x - other_x;
        let apart_y = y - other_y;
        let distance = (apart_x * apart_x + apart_y * apart_y).sqrt().max(1e-9);
        let stretch = hops[other] / distance;
        let weight = hops[other].powi(-2);

        sum_x += weight * (other_x + stretch * apart_x);
        sum_y += weight * (other_y + stretch * apart_y);
        total_weight += weight;
    }
    (sum_x / total_weight, sum_y / total_weight)
}
