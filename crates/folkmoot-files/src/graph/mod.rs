//! Graph files: edge lists, GraphML and Matrix Market.

mod edge_list;
mod graphml;
mod matrix_market;

use std::path::{Path, PathBuf};

use folkmoot::network::Graph;

use crate::names::{Names, quoted};
use crate::text::read_whole;
use crate::{Error, Result, limits};

/// What a parser found: edges `(from, to)` between named nodes.
#[derive(Debug, Clone, Default)]
struct Parsed {
    nodes: Names,
    edges: Vec<(usize, usize)>,
    /// Whether the format itself says that each edge goes one way. Those that go both ways are then listed twice.
    directed: bool,
}

impl Parsed {
    fn add(&mut self, from: usize, to: usize, both_ways: bool) {
        self.edges.push((from, to));
        self.edges.extend(both_ways.then_some((to, from)));
    }
}

/// A graph as a file gives it, before its nodes are matched with agents.
#[derive(Debug, Clone)]
pub struct GraphFile {
    path: PathBuf,
    parsed: Parsed,
}

impl GraphFile {
    /// Reads a file, whose format is told from its start.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::GRAPH_BYTES)?)
    }

    /// The same for text that has been read. `path` names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let start = text.trim_start();
        let parsed = if ["<?", "<!", "<graphml"]
            .iter()
            .any(|opening| start.starts_with(opening))
        {
            graphml::parse(start)
        } else if start
            .get(..14)
            .is_some_and(|banner| banner.eq_ignore_ascii_case("%%MatrixMarket"))
        {
            matrix_market::parse(text)
        } else {
            edge_list::parse(text)
        };
        match parsed {
            Ok(parsed) if parsed.nodes.list().is_empty() => {
                Err(Error::in_file(path, "the graph has no nodes"))
            }
            Ok(parsed) => Ok(Self {
                path: path.to_owned(),
                parsed,
            }),
            Err(message) => Err(Error::in_file(path, message)),
        }
    }

    /// The nodes' names, in order of first appearance.
    pub fn nodes(&self) -> &[String] {
        self.parsed.nodes.list()
    }

    /// The graph over the agents given, who must be the file's nodes in some order. Under `directed`, or if a
    /// GraphML file says so, `to` hears `from` and not the reverse.
    pub fn graph(&self, agents: &[String], directed: bool) -> Result<Graph> {
        let agent_of = match_agents(&self.path, self.nodes(), agents)?;
        let edges = self
            .parsed
            .edges
            .iter()
            .map(|&(from, to)| (agent_of[from], agent_of[to]));
        Graph::new(agents.len(), edges, directed || self.parsed.directed)
            .map_err(|error| Error::in_file(&self.path, error.with_names(agents)))
    }
}

/// The agent that each node is. Every node must be an agent, and every agent a node. `[0]` is the first
/// agent, whatever its name.
pub(crate) fn match_agents(path: &Path, nodes: &[String], agents: &[String]) -> Result<Vec<usize>> {
    if nodes == agents {
        return Ok((0..nodes.len()).collect());
    }
    let known = Names::new(agents.iter().cloned());
    let by_place = |node: &str| {
        node.strip_prefix('[')?
            .strip_suffix(']')?
            .parse()
            .ok()
            .filter(|&place| place < agents.len())
    };
    let found: Vec<Option<usize>> = nodes
        .iter()
        .map(|node| known.find(node).or_else(|| by_place(node)))
        .collect();
    let mut present = vec![false; agents.len()];
    found
        .iter()
        .flatten()
        .for_each(|&agent| present[agent] = true);
    let strangers = nodes
        .iter()
        .zip(&found)
        .filter(|(_, agent)| agent.is_none())
        .map(|(node, _)| node);
    let absent = agents
        .iter()
        .zip(&present)
        .filter(|(_, present)| !**present)
        .map(|(agent, _)| agent);
    let lists = [
        ("nodes that are not agents", quoted(strangers)),
        ("agents that are not nodes", quoted(absent)),
    ];
    let problems: Vec<String> = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(what, list)| format!("{what}: {list}"))
        .collect();
    if problems.is_empty() {
        Ok(found.into_iter().flatten().collect())
    } else {
        Err(Error::in_file(
            path,
            format!("the names must match the agents'; {}", problems.join("; ")),
        ))
    }
}
