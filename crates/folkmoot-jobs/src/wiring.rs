//! From `--graph` and `--weights` to a policy over the agents.

use std::path::Path;
use std::str::FromStr;

use clap::Args;
use folkmoot::ParseError;
use folkmoot::network::{Graph, Policy, Topology, Weighting};
use folkmoot_files::graph::GraphFile;
use folkmoot_files::weights::WeightFile;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub(crate) const DEFAULT_SEED: u64 = 1;

/// Who hears whom, and with what weight.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Network")]
pub struct NetworkOptions {
    /// ring, path, star, complete, grid, regular:D, random:P, geometric:R, small-world:D:P, or a file (an edge
    /// list, GraphML or Matrix Market)
    #[arg(long, value_name = "NAME|FILE")]
    pub graph: Option<String>,
    /// Make each link one way: `from to` means that `to` hears `from`
    #[arg(long)]
    pub directed: bool,
    /// metropolis (the default), sinkhorn (the default if directed), uniform, laplacian, random, random-doubly,
    /// or a CSV file of from,to,weight
    #[arg(long, value_name = "NAME|FILE")]
    pub weights: Option<String>,
    /// The seed of a random graph or policy (default 1)
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

/// The network that a run used, with the defaults filled in.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NetworkUsed {
    /// The graph's name or file. `None` if a weight file gave the links.
    pub graph: Option<String>,
    /// Whether some link has no link back.
    pub directed: bool,
    /// The policy's name or file.
    pub weights: String,
    /// The seed.
    pub seed: u64,
}

/// A name, or else a file. A name wins, so a file called `ring` is given as `./ring`.
enum Choice<'a, Named> {
    Named(Named),
    File(&'a Path),
}

fn choose<'a, Named: FromStr<Err = ParseError>>(flag: &str, given: &'a str) -> Result<Choice<'a, Named>> {
    match given.parse() {
        Ok(named) => Ok(Choice::Named(named)),
        Err(_) if Path::new(given).exists() => Ok(Choice::File(Path::new(given))),
        Err(error) => Err(Error::input(format!("{flag}: {error}, and there is no such file"))),
    }
}

impl NetworkOptions {
    /// Whether the user asked for a network.
    pub(crate) fn is_given(&self) -> bool {
        self.graph.is_some() || self.weights.is_some()
    }

    /// The paths that may be read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.graph.iter().chain(&self.weights).map(Path::new)
    }

    fn graph(&self, given: &str, agents: &[String], encoding: Option<&str>) -> Result<Graph> {
        match choose::<Topology>("--graph", given)? {
            Choice::Named(topology) => topology
                .build(agents.len(), self.directed, self.seed.unwrap_or(DEFAULT_SEED))
                .map_err(Error::input),
            Choice::File(path) => GraphFile::read(path, encoding)?.graph(agents, self.directed),
        }
    }

    /// The policy over the agents. With no graph and no weight file, the graph is complete.
    pub(crate) fn policy(&self, agents: &[String], encoding: Option<&str>) -> Result<(Policy, NetworkUsed)> {
        let seed = self.seed.unwrap_or(DEFAULT_SEED);
        let weighting =
            match self.weights.as_deref().map(|given| choose::<Weighting>("--weights", given)).transpose()? {
                None => None,
                Some(Choice::Named(weighting)) => Some(weighting),
                Some(Choice::File(path)) => {
                    let policy = WeightFile::read(path, encoding)?.policy(agents)?;
                    if let Some(given) = &self.graph {
                        check_links(&policy, &self.graph(given, agents, encoding)?, agents, path)?;
                    }
                    let directed = policy.weights().any(|(from, to, _)| policy.weight(to, from) == 0.0);
                    return Ok((
                        policy,
                        NetworkUsed {
                            graph: self.graph.clone(),
                            directed,
                            weights: path.display().to_string(),
                            seed,
                        },
                    ));
                }
            };
        let given = self.graph.as_deref().unwrap_or("complete");
        let graph = self.graph(given, agents, encoding)?;
        let weighting = weighting.unwrap_or_else(|| Weighting::default_for(&graph));
        let policy =
            weighting.policy(&graph, seed).map_err(|error| Error::input(error.with_names(agents)))?;
        Ok((
            policy,
            NetworkUsed {
                graph: Some(given.to_owned()),
                directed: graph.is_directed(),
                weights: weighting.to_string(),
                seed,
            },
        ))
    }
}

fn check_links(policy: &Policy, graph: &Graph, agents: &[String], path: &Path) -> Result<()> {
    match policy.weights().find(|&(from, to, _)| !graph.hears(to, from)) {
        None => Ok(()),
        Some((from, to, _)) => Err(Error::in_file(
            path,
            format!(
                "`{}` gives weight to `{}`, but --graph has no such link; drop --graph, or the weight",
                agents[to], agents[from]
            ),
        )),
    }
}
