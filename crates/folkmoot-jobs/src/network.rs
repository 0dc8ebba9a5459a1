//! `network`: the weights, Perron vector and mixing rate of a graph.

use std::path::PathBuf;

use clap::Args;
use folkmoot::limits;
use folkmoot::network::{Fastest, Policy, Weighting};
use folkmoot_files::graph::GraphFile;
use folkmoot_files::weights::WeightFile;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::phrases::counted;
use crate::run::Run;
use crate::wiring::{DEFAULT_SEED, Wiring};
use crate::{Error, NetworkOptions, NetworkUsed, Result, Summary, percent, significant};
use folkmoot_files::results::Field;

/// The options of `network`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// ring, path, star, complete, grid, regular:D, random:P, geometric:R, small-world:D:P, or a file (an edge
    /// list, GraphML or Matrix Market). It can be left out if --weights is a file
    pub graph: Option<String>,
    /// The number of agents in a named graph
    #[arg(long, value_name = "N")]
    pub agents: Option<usize>,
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
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/network)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// What `network` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The number of agents.
    pub agents: usize,
    /// The number of edges between different agents. An undirected edge counts once.
    pub edges: usize,
    /// The second largest eigenvalue modulus r.
    pub mixing_rate: f64,
    /// ‖Av − λv‖ for the eigenvector found.
    pub mixing_rate_residual: f64,
    /// Whether the solvers met their tolerances.
    pub converged: bool,
    /// The rounds in which disagreement shrinks tenfold, in the long run.
    pub rounds_per_decade: Option<f64>,
    /// For `fastest`, a spectral gap 1 − r that no symmetric weights on this graph can exceed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap_bound: Option<f64>,
    /// Whether the weights out of each agent also sum to 1.
    pub doubly_stochastic: bool,
    /// The network.
    pub network: NetworkUsed,
    /// The options as they were given.
    pub settings: Options,
    /// ‖Aπ − π‖₁.
    pub perron_residual: f64,
    /// Each agent's share in the consensus.
    pub perron: Vec<f64>,
    /// The agents' names, in the same order.
    pub names: Vec<String>,
}

/// Writes `weights.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let Options {
        graph,
        directed,
        weights,
        perron,
        seed,
        ..
    } = options.clone();
    let given = NetworkOptions {
        graph,
        directed,
        weights,
        perron,
        seed,
    };
    let mut run = Run::start(
        "network",
        context,
        options.out.as_deref(),
        &["weights.csv"],
        given.files(),
    )?;
    let encoding = options.encoding.as_deref();
    let names = agent_names(options)?;
    let wiring = Wiring::for_flags(&names, encoding);
    let graph = given
        .graph
        .as_ref()
        .map(|name| wiring.graph(name, directed, seed.unwrap_or(DEFAULT_SEED)))
        .transpose()?;
    let fastest = graph.as_ref().filter(|_| {
        given.perron.is_none()
            && given.weights.as_ref().and_then(|name| name.parse().ok()) == Some(Weighting::Fastest)
    });
    let ((policy, network), gap_bound) =
        match fastest.map(Fastest::on).transpose().map_err(Error::input)? {
            Some(Fastest { policy, gap_bound }) => (
                (policy, given.used(Weighting::Fastest.to_string(), false)),
                Some(gap_bound),
            ),
            None => (given.policy_on(wiring, graph.as_ref())?, None),
        };
    let links = policy.weights().filter(|(from, to, _)| from != to);
    let edges = graph.map_or_else(
        || links.count() / if network.directed { 1 } else { 2 },
        |graph| graph.edges(),
    );
    monitor.report(0, None)?;
    let (written, (perron, rate)) = rayon::join(
        || write_weights(&mut run, &policy, &names),
        || (policy.perron(), policy.mixing_rate()),
    );
    written?;

    let (agents, gap) = (names.len(), 1.0 - rate.value);
    let converged = rate.converged && perron.residual <= 1e-9;
    run.notes.extend((!converged).then(
        || "A solver ran out of work before it converged; the residuals say how far off it may be.",
    ));
    let proven = gap_bound
        .map(|bound| gap / bound)
        .filter(|&share| share < 0.95);
    run.notes.extend(proven.map(|share| {
        format!(
            "Faster weights may exist: these are proven to reach only {} of the best spectral gap.",
            percent(share)
        )
    }));
    let rounds_per_decade = Some(-(10_f64.ln() / rate.value.ln()))
        .filter(|rounds| (0.0..f64::INFINITY).contains(rounds));
    let pace = match rounds_per_decade {
        _ if !converged => "the mixing rate could not be found reliably".to_owned(),
        _ if rate.value < 1e-12 => "they agree after one round".to_owned(),
        Some(rounds) => format!(
            "disagreement shrinks tenfold every {} rounds",
            significant((rounds * 10.0).round() / 10.0)
        ),
        None => "they mix too slowly to measure".to_owned(),
    };
    let headline = format!(
        "With {}, {} and `{}` weights, {pace}.",
        counted(agents, "agent"),
        counted(edges, "edge"),
        network.weights
    );
    let results = Results {
        mixing_rate: rate.value,
        mixing_rate_residual: rate.residual,
        doubly_stochastic: policy.check_doubly_stochastic().is_ok(),
        settings: options.clone(),
        perron_residual: perron.residual,
        perron: perron.shares,
        agents,
        edges,
        converged,
        rounds_per_decade,
        gap_bound,
        network,
        names,
    };
    run.report(options, serde_json::json!(results.network), || {
        crate::figures::network::figures(&policy, &results)
    });
    run.finish(headline, results)
}

/// A file's own names, or else 1 to N.
fn agent_names(options: &Options) -> Result<Vec<String>> {
    let (encoding, wiring) = (options.encoding.as_deref(), Wiring::for_flags(&[], None));
    let graph_file = options
        .graph
        .as_deref()
        .map(|given| wiring.graph_file(given))
        .transpose()?
        .flatten();
    let names = match (
        graph_file,
        wiring.weight_file(options.weights.as_deref(), options.perron.is_some())?,
        options.agents,
    ) {
        (Some(path), _, _) => GraphFile::read(&path, encoding)?.nodes().to_vec(),
        (None, None, _) if options.graph.is_none() => {
            return Err(Error::input(
                "give a graph, or a file of weights with --weights",
            ));
        }
        (None, _, Some(agents @ 1..=limits::AGENTS)) if options.graph.is_some() => {
            (1..=agents).map(|agent| agent.to_string()).collect()
        }
        (None, Some(path), _) => WeightFile::read(&path, encoding)?.nodes().to_vec(),
        (None, None, _) => {
            return Err(Error::input(format!(
                "a named graph needs --agents N, from 1 to {}",
                limits::AGENTS
            )));
        }
    };
    match options.agents {
        Some(agents) if agents != names.len() => Err(Error::input(format!(
            "--agents is {agents}, but the file has {}; drop it",
            names.len()
        ))),
        _ => Ok(names),
    }
}

/// Writes `weights.csv` as `from,to,weight`. Self-weights come first, which keeps the agents' order.
pub(crate) fn write_weights(run: &mut Run, policy: &Policy, names: &[String]) -> Result<()> {
    let mut table = run.table(
        "weights.csv",
        vec![
            Field::text("from"),
            Field::text("to"),
            Field::number("weight"),
        ],
    )?;
    let own = (0..names.len()).map(|agent| (agent, agent, policy.weight(agent, agent)));
    for (from, to, weight) in own.chain(policy.weights().filter(|(from, to, _)| from != to)) {
        table.text(&names[from])?;
        table.text(&names[to])?;
        table.number_row([weight])?;
    }
    table.finish()
}
