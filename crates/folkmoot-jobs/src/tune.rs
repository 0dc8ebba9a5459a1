//! `tune`: the policy and step size that do best on labelled rows.

use std::path::PathBuf;

use clap::Args;
use folkmoot::detect::{Detector, Scorer, Step};
use folkmoot::network::Policy;
use folkmoot_files::Input;
use folkmoot_files::graph::NamedGraph;
use folkmoot_files::perron::PerronShares;
use folkmoot_files::table::Frame;
use folkmoot_files::weights::NamedWeights;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::detect::{Evidence, Likelihoods};
use crate::network_builder::{DEFAULT_SEED, NetworkBuilder, default_candidates};
use crate::run::Run;
use crate::{Error, NetworkOptions, Result, Summary, TableOptions, flags, percent};
use folkmoot_files::results::Field;

const DELTAS: [f64; 13] = [
    1.0, 0.7, 0.5, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005,
];

/// The options of `tune`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Labelled rows in time order, which the model was not fitted to, or - for standard input
    pub table: Input<Frame>,
    /// The step sizes to try (default thirteen, from 1 to 0.005)
    #[arg(long, value_name = "D,D", value_delimiter = ',')]
    pub delta: Vec<f64>,
    /// The graph, as for detect (default complete)
    #[arg(long, value_name = "NAME|FILE")]
    pub graph: Option<Input<NamedGraph>>,
    /// Make each link one way: `from to` means that `to` hears `from`
    #[arg(long)]
    pub directed: bool,
    /// The policies or weight files to try (by default the usual ones that suit the graph)
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub weights: Vec<Input<NamedWeights>>,
    /// The Perron vector, if hastings is among them
    #[arg(long, value_name = "FILE")]
    pub perron: Option<Input<PerronShares>>,
    /// The seed of a random graph or policy (default 1)
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The folder for the results (default results/tune)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
    /// Where the likelihoods come from.
    #[command(flatten)]
    #[serde(flatten)]
    pub likelihoods: Likelihoods,
    /// How to read the tables.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: TableOptions,
}

/// What `tune` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The run whose worst agent did best. Among equals, it is the one with the least delay.
    pub best: Best,
    /// Each policy at each step size.
    pub runs: Vec<RunResult>,
    /// The labelled rows.
    pub labelled_rows: u64,
    /// The columns used.
    pub columns: Vec<String>,
    /// The options as they were given.
    pub settings: Options,
}

/// The best run, and how to repeat it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Best {
    /// The run.
    #[serde(flatten)]
    pub run: RunResult,
    /// The flags that give `detect` this network and step size, quoted for a shell.
    pub flags: String,
    /// The whole `detect` command for this table.
    pub command: String,
}

/// One policy at one step size.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunResult {
    /// The policy's name or file.
    pub policy: String,
    /// The step size.
    pub delta: f64,
    /// The worst agent's balanced accuracy.
    pub worst_balanced_accuracy: f64,
    /// The mean over the agents.
    pub mean_balanced_accuracy: f64,
    /// The mean over agents of the rows from a change of label to the first right decision.
    pub mean_delay: Option<f64>,
}

/// Writes `tuning.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let deltas = if options.delta.is_empty() {
        &DELTAS[..]
    } else {
        &options.delta
    };
    let steps: Vec<Step> = deltas
        .iter()
        .map(|&delta| Step::adaptive(delta).map_err(Error::input))
        .collect::<Result<_>>()?;
    let named = options
        .weights
        .iter()
        .filter_map(Input::path)
        .chain(options.graph.as_ref().and_then(Input::path))
        .chain(options.perron.as_ref().and_then(Input::path));
    let mut run = Run::start(
        "tune",
        context,
        options.out.as_deref(),
        &["tuning.csv"],
        options
            .likelihoods
            .files()
            .chain(named)
            .chain(options.table.path()),
    )?;
    let mut evidence = Evidence::open(
        &options.table,
        &options.likelihoods,
        &options.reading,
        monitor,
        &mut run.notes,
    )?;
    let no_labels = evidence
        .series
        .table
        .error("tuning needs labelled rows; name their column with --label");
    if !evidence.has_labels() {
        return Err(no_labels);
    }
    let (agents, hypotheses) = (evidence.agents.len(), evidence.hypotheses.len());
    let (policies, mut replays) = (policies(options, &evidence.agents)?, Vec::new());
    for (network, policy) in &policies {
        for (&delta, &step) in deltas.iter().zip(&steps) {
            replays.push((
                network,
                delta,
                Detector::new(policy.clone(), hypotheses, step).map_err(Error::input)?,
                Scorer::new(agents),
            ));
        }
    }
    while evidence.advance(monitor)? {
        for (_, _, detector, scorer) in &mut replays {
            detector.step(evidence.values()).map_err(Error::input)?;
            evidence
                .label()
                .into_iter()
                .for_each(|label| scorer.add(label, detector.decisions()));
        }
    }
    let runs: Option<Vec<_>> = replays
        .iter()
        .map(|(network, delta, _, scorer)| run_result(network, *delta, scorer, agents))
        .collect();
    let runs = runs.ok_or(no_labels)?;
    let mut table = run.table(
        "tuning.csv",
        vec![
            Field::text("policy"),
            Field::number("delta"),
            Field::number("worst_balanced_accuracy"),
            Field::number("mean_balanced_accuracy"),
            Field::number("mean_delay"),
        ],
    )?;
    for run in &runs {
        table.text(&run.policy)?;
        table.number_row([
            run.delta,
            run.worst_balanced_accuracy,
            run.mean_balanced_accuracy,
            run.mean_delay.unwrap_or(f64::NAN),
        ])?;
    }
    table.finish()?;

    let rank = |index: usize| (-runs[index].worst_balanced_accuracy, runs[index].mean_delay);
    let winner = (0..runs.len()).fold(
        0,
        |best, next| if rank(next) < rank(best) { next } else { best },
    );
    let flags = format!(
        "{} --delta {}",
        flags::of(replays[winner].0),
        runs[winner].delta
    );
    let parts = [
        "folkmoot detect".to_owned(),
        flags::path(options.table.name()),
        flags::of(&options.likelihoods),
        flags::of(&options.reading),
        flags.clone(),
    ];
    let command = parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let best = Best {
        run: runs[winner].clone(),
        flags,
        command,
    };
    run.notes.extend(evidence.closing_notes());
    run.notes.extend(
        best.run
            .mean_delay
            .is_none()
            .then(|| "The label never changes in these rows, which favours the smallest delta."),
    );
    run.notes.push(
        "The best of many runs looks a little better on these rows than it will on new ones.",
    );
    let headline = format!(
        "The worst agent does best, at {} balanced accuracy, with: {}",
        percent(best.run.worst_balanced_accuracy),
        best.flags
    );
    let results = Results {
        best,
        runs,
        labelled_rows: replays[0].3.rows(),
        columns: evidence.columns,
        settings: options.clone(),
    };
    run.report(
        options,
        serde_json::json!({ "seed": options.seed.unwrap_or(DEFAULT_SEED) }),
        || crate::figures::tune::figures(&results),
    );
    run.finish(headline, results)
}

/// Each policy to try, with the options that give it. Of the default ones, repeats are left out.
fn policies(options: &Options, agents: &[String]) -> Result<Vec<(NetworkOptions, Policy)>> {
    let Options {
        graph,
        directed,
        perron,
        seed,
        ..
    } = options;
    let (encoding, mut names) = (
        options.reading.format.encoding.as_deref(),
        options.weights.clone(),
    );
    if names.is_empty() {
        let graph = NetworkBuilder::new(agents, encoding).graph(
            &graph.clone().unwrap_or("complete".into()),
            *directed,
            seed.unwrap_or(DEFAULT_SEED),
        )?;
        names.extend(
            default_candidates(&graph)
                .iter()
                .map(ToString::to_string)
                .chain(perron.as_ref().map(|_| "hastings".to_owned()))
                .map(Input::from),
        );
    }
    let mut policies: Vec<(NetworkOptions, Policy)> = Vec::new();
    for name in names {
        let perron = perron.clone().filter(|_| name.is_word("hastings"));
        let network = NetworkOptions {
            graph: graph.clone(),
            directed: *directed,
            weights: Some(name),
            perron,
            seed: *seed,
        };
        let (policy, _) = network.policy(agents, encoding)?;
        if !options.weights.is_empty()
            || !policies
                .iter()
                .any(|(_, earlier)| earlier.is_close_to(&policy))
        {
            policies.push((network, policy));
        }
    }
    Ok(policies)
}

fn run_result(
    network: &NetworkOptions,
    delta: f64,
    scorer: &Scorer,
    agents: usize,
) -> Option<RunResult> {
    let scores: Vec<_> = (0..agents)
        .map(|agent| scorer.score(agent))
        .collect::<Option<_>>()?;
    let accuracies = scores.iter().map(|score| score.balanced_accuracy);
    Some(RunResult {
        policy: network.weights.as_ref()?.to_string(),
        delta,
        worst_balanced_accuracy: accuracies.clone().fold(1.0, f64::min),
        mean_balanced_accuracy: accuracies.sum::<f64>() / agents as f64,
        mean_delay: scores
            .iter()
            .map(|score| score.mean_delay)
            .sum::<Option<f64>>()
            .map(|sum| sum / agents as f64),
    })
}
