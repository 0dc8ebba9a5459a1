//! From `--graph` and `--weights` to a policy over the agents.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use folkmoot::ParseError;
use folkmoot::network::{Graph, Policy, Topology, Weighting};
use folkmoot_files::graph::GraphFile;
use folkmoot_files::perron;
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
    /// metropolis (the default), sinkhorn (the default if directed), uniform, laplacian, fastest, hastings,
    /// random, random-doubly, or a CSV file of from,to,weight
    #[arg(long, value_name = "NAME|FILE")]
    pub weights: Option<String>,
    /// For hastings, the Perron vector: a number per agent, or a table of agent,perron
    #[arg(long, value_name = "FILE")]
    pub perron: Option<PathBuf>,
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

impl NetworkOptions {
    /// Whether the user asked for a network.
    pub(crate) fn is_given(&self) -> bool {
        self.graph.is_some() || self.weights.is_some() || self.perron.is_some()
    }

    /// The paths that may be read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.graph
            .iter()
            .chain(&self.weights)
            .map(Path::new)
            .chain(self.perron.as_deref())
    }

    pub(crate) fn used(&self, weights: String, directed: bool) -> NetworkUsed {
        NetworkUsed {
            graph: self.graph.clone(),
            directed,
            weights,
            seed: self.seed.unwrap_or(DEFAULT_SEED),
        }
    }

    /// The policy over the agents. With no graph and no weight file, the graph is complete.
    pub(crate) fn policy(
        &self,
        agents: &[String],
        encoding: Option<&str>,
    ) -> Result<(Policy, NetworkUsed)> {
        let wiring = Wiring::for_flags(agents, encoding);
        let from_file = wiring
            .weight_file(self.weights.as_deref(), self.perron.is_some())?
            .is_some();
        let options = Self {
            graph: self
                .graph
                .clone()
                .or((!from_file).then(|| "complete".into())),
            ..self.clone()
        };
        let graph = options
            .graph
            .as_ref()
            .map(|given| wiring.graph(given, self.directed, self.seed.unwrap_or(DEFAULT_SEED)));
        options.policy_on(wiring, graph.transpose()?.as_ref())
    }

    /// The same once the graph has been built.
    pub(crate) fn policy_on(
        &self,
        wiring: Wiring,
        graph: Option<&Graph>,
    ) -> Result<(Policy, NetworkUsed)> {
        if let Some(path) = wiring.weight_file(self.weights.as_deref(), self.perron.is_some())? {
            let policy = wiring.policy_from_file(&path, graph)?;
            let directed = policy
                .weights()
                .any(|(from, to, _)| policy.weight(to, from) == 0.0);
            return Ok((policy, self.used(path.display().to_string(), directed)));
        }
        let graph = graph.ok_or_else(|| Error::input("named weights need a graph"))?;
        let shares = self
            .perron
            .as_deref()
            .map(|path| wiring.perron(path))
            .transpose()?;
        let (policy, name) = wiring.named_policy(
            self.weights.as_deref(),
            graph,
            shares.as_deref(),
            self.seed.unwrap_or(DEFAULT_SEED),
        )?;
        Ok((policy, self.used(name, graph.is_directed())))
    }
}

/// Builds graphs and policies over some agents, from names and files. A name wins over a file of that name.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wiring<'a> {
    pub agents: &'a [String],
    /// What paths are relative to.
    pub folder: &'a Path,
    pub encoding: Option<&'a str>,
    /// What goes before a setting's name in a message.
    pub flag: &'static str,
}

impl<'a> Wiring<'a> {
    pub fn for_flags(agents: &'a [String], encoding: Option<&'a str>) -> Self {
        Self {
            agents,
            folder: Path::new(""),
            encoding,
            flag: "--",
        }
    }

    fn file<Named: FromStr<Err = ParseError>>(
        &self,
        setting: &str,
        given: &str,
    ) -> Result<Option<PathBuf>> {
        match (given.parse::<Named>(), self.folder.join(given)) {
            (Ok(_), _) => Ok(None),
            (Err(_), path) if path.exists() => Ok(Some(path)),
            (Err(error), _) => Err(Error::input(format!(
                "{}{setting} {error}, and there is no such file",
                self.flag
            ))),
        }
    }

    /// The file that a graph setting refers to, unless it is a name.
    pub fn graph_file(&self, given: &str) -> Result<Option<PathBuf>> {
        self.file::<Topology>("graph", given)
    }

    /// The file that a weights setting refers to, unless it is a name. It also checks that `hastings`, which is
    /// the default if there is a Perron vector, comes with one.
    pub fn weight_file(&self, given: Option<&str>, has_perron: bool) -> Result<Option<PathBuf>> {
        let flag = self.flag;
        match (
            given,
            given.is_some_and(|given| given.eq_ignore_ascii_case("hastings")),
            has_perron,
        ) {
            (None, _, _) | (_, true, true) => Ok(None),
            (_, true, false) => Err(Error::input(format!(
                "`hastings` weights need {flag}perron, the share of each agent"
            ))),
            (_, false, true) => Err(Error::input(format!(
                "{flag}perron is only for `hastings` weights"
            ))),
            (Some(given), false, false) => self.file::<Weighting>("weights", given),
        }
    }

    pub fn graph(&self, given: &str, directed: bool, seed: u64) -> Result<Graph> {
        match self.graph_file(given)? {
            Some(path) => GraphFile::read(&path, self.encoding)?.graph(self.agents, directed),
            None => given
                .parse::<Topology>()
                .map_err(Error::input)?
                .build(self.agents.len(), directed, seed)
                .map_err(Error::input),
        }
    }

    pub fn perron(&self, path: &Path) -> Result<Vec<f64>> {
        perron::read(&self.folder.join(path), self.agents, self.encoding)
    }

    /// A file's weights, which must lie on the graph if there is one.
    pub fn policy_from_file(&self, path: &Path, graph: Option<&Graph>) -> Result<Policy> {
        let policy = WeightFile::read(path, self.encoding)?.policy(self.agents)?;
        if let Some((from, to, _)) = graph.and_then(|graph| {
            policy
                .weights()
                .find(|&(from, to, _)| !graph.hears(to, from))
        }) {
            let (from, to) = (&self.agents[from], &self.agents[to]);
            return Err(Error::in_file(
                path,
                format!(
                    "`{to}` gives weight to `{from}`, but the graph has no such link; drop one of them"
                ),
            ));
        }
        Ok(policy)
    }

    /// The policy that a name stands for, and its name in full.
    pub fn named_policy(
        &self,
        given: Option<&str>,
        graph: &Graph,
        perron: Option<&[f64]>,
        seed: u64,
    ) -> Result<(Policy, String)> {
        if let Some(shares) = perron {
            return Ok((hastings(graph, shares, self.agents)?, "hastings".into()));
        }
        let weighting = given
            .map_or(Ok(Weighting::default_for(graph)), str::parse)
            .map_err(Error::input)?;
        Ok((
            weighting
                .policy(graph, seed)
                .map_err(|error| Error::input(error.with_names(self.agents)))?,
            weighting.to_string(),
        ))
    }
}

pub(crate) fn hastings(graph: &Graph, shares: &[f64], agents: &[String]) -> Result<Policy> {
    Policy::hastings(graph, shares).map_err(|error| Error::input(error.with_names(agents)))
}

/// The policies worth comparing on a graph, the default first. `fastest` is among them where it takes a moment.
pub(crate) fn default_candidates(graph: &Graph) -> Vec<Weighting> {
    let symmetric = [Weighting::Metropolis, Weighting::Laplacian]
        .into_iter()
        .chain((graph.agents() <= 60).then_some(Weighting::Fastest));
    symmetric
        .filter(|_| !graph.is_directed())
        .chain([Weighting::Sinkhorn, Weighting::Uniform])
        .collect()
}
