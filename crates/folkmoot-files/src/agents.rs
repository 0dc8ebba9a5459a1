//! Matching the names in a graph, a weight file or a list of addresses with a run's agents.

use std::path::Path;

use crate::error::{Error, Result};
use crate::names::{Names, quoted};

/// The agent that each node is. Every node must be an agent, and every agent a node. `[0]` is the
/// first agent, whatever its name. `path` names the nodes' source in an error.
pub(crate) fn match_agents(path: &Path, nodes: &[String], agents: &[String]) -> Result<Vec<usize>> {
    if nodes == agents {
        return Ok((0..nodes.len()).collect());
    }

    let known = Names::new(agents.iter().cloned());
    let mut agent_of = Vec::new();
    let mut has_node = vec![false; agents.len()];
    let mut strangers = Vec::new();
    for node in nodes {
        match known.find(node).or_else(|| bracketed_index(node)) {
            Some(agent) if agent < agents.len() => {
                agent_of.push(agent);
                has_node[agent] = true;
            }
            _ => strangers.push(node),
        }
    }
    let absent: Vec<&String> = (0..agents.len())
        .filter(|&agent| !has_node[agent])
        .map(|agent| &agents[agent])
        .collect();

    let mut problems = Vec::new();
    if !strangers.is_empty() {
        problems.push(format!("nodes that are not agents: {}", quoted(strangers)));
    }
    if !absent.is_empty() {
        problems.push(format!("agents that are not nodes: {}", quoted(absent)));
    }
    if !problems.is_empty() {
        let problem = format!("the names must match the agents'; {}", problems.join("; "));
        return Err(Error::in_file(path, problem));
    }
    Ok(agent_of)
}

fn bracketed_index(node: &str) -> Option<usize> {
    node.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}
