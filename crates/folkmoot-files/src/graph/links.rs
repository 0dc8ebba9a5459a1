//! What every graph format comes down to.

use crate::names::Names;

/// Edges `(from, to)` between named nodes.
#[derive(Debug, Clone, Default)]
pub(super) struct Links {
    pub nodes: Names,
    pub edges: Vec<(usize, usize)>,
    /// Whether the source itself says which way each edge goes. Otherwise a setting does.
    pub states_directions: bool,
}

impl Links {
    /// Adds an edge, and the edge back if it goes both ways.
    pub fn add(&mut self, from: usize, to: usize, both_ways: bool) {
        self.edges.push((from, to));
        if both_ways {
            self.edges.push((to, from));
        }
    }
}
