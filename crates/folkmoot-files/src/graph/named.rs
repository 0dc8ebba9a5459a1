//! A graph from a file or from memory, and how it is laid over a run's agents.

use std::path::{Path, PathBuf};

use folkmoot::network::Graph;

use super::links::Links;
use super::{edge_list, graphml, matrix_market};
use crate::agents::match_agents;
use crate::error::{Error, Result};
use crate::limits;
use crate::names::Names;
use crate::text::read_whole;

/// A graph as a user gives it, before its nodes are matched with agents.
#[derive(Debug, Clone)]
pub struct NamedGraph {
    /// What messages call it.
    source: PathBuf,
    links: Links,
}

impl NamedGraph {
    /// A graph in memory, which `source` names in messages.
    ///
    /// An edge is a pair of indices `(from, to)` into the `nodes`. If the graph is `directed`, `to`
    /// hears `from` and not the reverse.
    pub fn new(
        source: &Path,
        nodes: Vec<String>,
        edges: impl IntoIterator<Item = (usize, usize)>,
        directed: bool,
    ) -> Result<Self> {
        let node_count = nodes.len();
        let mut links = Links {
            nodes: Names::new(nodes),
            edges: Vec::new(),
            states_directions: true,
        };
        for (from, to) in edges {
            if from.max(to) >= node_count {
                return Err(Error::in_file(
                    source,
                    "an edge ends at a node that is not listed",
                ));
            }
            links.add(from, to, !directed);
        }
        Self::from_links(source, links)
    }

    /// Reads a file, whose format is told from its start.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::GRAPH_BYTES)?)
    }

    /// The same for text that has been read. `path` names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let start = text.trim_start();
        let parsed = if graphml::is_opening(start) {
            graphml::parse(start)
        } else if matrix_market::is_opening(start) {
            matrix_market::parse(text)
        } else {
            edge_list::parse(text)
        };
        let links = parsed.map_err(|problem| Error::in_file(path, problem))?;
        Self::from_links(path, links)
    }

    fn from_links(source: &Path, links: Links) -> Result<Self> {
        if links.nodes.list().is_empty() {
            return Err(Error::in_file(source, "the graph has no nodes"));
        }
        let source = source.to_owned();
        Ok(Self { source, links })
    }

    /// The nodes' names, in order of first appearance.
    pub fn nodes(&self) -> &[String] {
        self.links.nodes.list()
    }

    /// The graph over the agents given, who must be the nodes in some order.
    ///
    /// Under `directed`, `to` hears `from` and not the reverse. GraphML and a graph in memory state
    /// their own directions.
    pub fn graph(&self, agents: &[String], directed: bool) -> Result<Graph> {
        let agent_of = match_agents(&self.source, self.nodes(), agents)?;
        let between_agents = |&(from, to): &(usize, usize)| (agent_of[from], agent_of[to]);
        let edges = self.links.edges.iter().map(between_agents);
        Graph::new(
            agents.len(),
            edges,
            directed || self.links.states_directions,
        )
        .map_err(|error| Error::in_file(&self.source, error.with_names(agents)))
    }
}
