//! Connected graphs.

use folkmoot_linalg::SparseMatrix;

use super::NetworkError;
use crate::limits;

/// A strongly connected graph on agents `0..N`, in which every agent also hears itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    /// Row k has a 1 for each agent that k hears, itself included.
    pub(super) links: SparseMatrix,
    directed: bool,
}

impl Graph {
    /// Builds a graph from edges `(from, to)`, where `to` hears `from`, and the reverse too unless `directed`.
    /// Repeated edges and self-loops change nothing.
    pub fn new(
        agents: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
        directed: bool,
    ) -> Result<Self, NetworkError> {
        check_size(agents, 0.0)?;
        let mut entries: Vec<_> = (0..agents as u32)
            .map(|agent| (agent, agent, 1.0))
            .collect();
        for (from, to) in edges {
            check_ends(from, to, agents)?;
            entries.push((to as u32, from as u32, 1.0));
            if !directed {
                entries.push((from as u32, to as u32, 1.0));
            }
            check_size(agents, (entries.len() - agents) as f64)?;
        }
        let links = SparseMatrix::from_entries(agents, entries);
        let directed = directed
            && links
                .entries()
                .any(|(to, from, _)| links.get(from, to) == 0.0);
        check_connected(&links, directed)?;
        Ok(Self { links, directed })
    }

    /// The number of agents.
    pub fn agents(&self) -> usize {
        self.links.order()
    }

    /// The number of edges between different agents. An undirected edge counts once.
    pub fn edges(&self) -> usize {
        (self.links.stored() - self.agents()) / if self.directed { 1 } else { 2 }
    }

    /// Whether some link has no link back.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// Whether `to` hears `from`. Every agent hears itself.
    pub fn hears(&self, to: usize, from: usize) -> bool {
        self.links.get(to, from) > 0.0
    }

    /// The other agents that `agent` hears, in increasing order.
    pub fn neighbours(&self, agent: usize) -> impl Iterator<Item = usize> + '_ {
        self.links
            .row(agent)
            .map(|(other, _)| other)
            .filter(move |&other| other != agent)
    }

    /// The number of other agents that `agent` hears.
    pub fn degree(&self, agent: usize) -> usize {
        self.links.row(agent).len() - 1
    }
}

pub(super) fn check_size(agents: usize, links: f64) -> Result<(), NetworkError> {
    if !(1..=limits::AGENTS).contains(&agents) {
        Err(NetworkError::AgentCount { agents })
    } else if links > limits::LINKS as f64 {
        Err(NetworkError::TooManyLinks { links })
    } else {
        Ok(())
    }
}

pub(super) fn check_ends(from: usize, to: usize, agents: usize) -> Result<(), NetworkError> {
    match from.max(to) {
        agent if agent >= agents => Err(NetworkError::UnknownAgent { agent, agents }),
        _ => Ok(()),
    }
}

/// Fails with the strongly connected parts, unless there is only one.
pub(super) fn check_connected(links: &SparseMatrix, directed: bool) -> Result<(), NetworkError> {
    let spans = |links: &SparseMatrix| links.distances(0).iter().all(Option::is_some);
    if spans(links) && (!directed || spans(&links.transpose())) {
        return Ok(());
    }
    // Kosaraju: searches of the reversed graph, in falling order of finishing time, each find one part.
    let finished = search(links, 0..links.order()).concat();
    let mut parts = search(&links.transpose(), finished.into_iter().rev());
    parts.iter_mut().for_each(|part| part.sort_unstable());
    parts.sort_by_key(|part| (part.len(), part[0]));
    Err(NetworkError::Disconnected { parts })
}

/// A depth-first search from each root not yet reached. Each lists its agents in the order they finish.
fn search(links: &SparseMatrix, roots: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut reached = vec![false; links.order()];
    let mut trees = Vec::new();
    for root in roots {
        if std::mem::replace(&mut reached[root], true) {
            continue;
        }
        let (mut path, mut finished) = (vec![(root, links.row(root))], Vec::new());
        while let Some((agent, rest)) = path.last_mut() {
            if let Some((next, _)) = rest.find(|&(next, _)| !reached[next]) {
                reached[next] = true;
                path.push((next, links.row(next)));
            } else {
                finished.push(*agent);
                path.pop();
            }
        }
        trees.push(finished);
    }
    trees
}
