//! The flags of `detect`.

use std::path::{Path, PathBuf};

use clap::Args;
use folkmoot_files::model::ModelFile;
use folkmoot_files::table::Frame;
use serde::{Deserialize, Serialize};

use crate::{Input, NetworkOptions, StateOptions, TableOptions};

/// Where the likelihoods come from: exactly one of `train`, `model` and `evidence`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Likelihoods")]
pub struct Likelihoods {
    /// Fit them to this labelled table
    #[arg(long, value_name = "TABLE")]
    pub train: Option<Input<Frame>>,
    /// Take them from a model that `fit` wrote
    #[arg(long, value_name = "FILE")]
    pub model: Option<Input<ModelFile>>,
    /// The table already holds log-likelihoods, in columns named AGENT:HYPOTHESIS
    #[arg(long)]
    pub evidence: bool,
    /// The column that says which hypothesis held. If the table has it, decisions are scored against it
    #[arg(long, value_name = "COL")]
    pub label: Option<String>,
    /// With --train, make one agent of the columns whose names agree up to the first SEP
    #[arg(long, value_name = "SEP")]
    pub group_by_prefix: Option<String>,
}

impl Likelihoods {
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let model = self.model.iter().filter_map(Input::path);
        self.train.iter().filter_map(Input::path).chain(model)
    }
}

/// The options of `detect`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// A table with a row per time step and a column per sensor, or - for standard input
    pub table: Input<Frame>,
    /// The step size, above 0 and at most 1. Smaller errs less, and follows changes more slowly (default 0.1)
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    pub delta: Option<f64>,
    /// Use classic social learning, the baseline that never forgets
    #[arg(long)]
    pub classic: bool,
    /// Also write beliefs.csv, the natural log of each agent's belief in each hypothesis
    #[arg(long)]
    pub beliefs: bool,
    /// The folder for the results (default results/detect)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
    /// Where the likelihoods come from.
    #[command(flatten)]
    #[serde(flatten)]
    pub likelihoods: Likelihoods,
    /// The network, which is complete by default.
    #[command(flatten)]
    #[serde(flatten)]
    pub network: NetworkOptions,
    /// The saved state.
    #[command(flatten)]
    #[serde(flatten)]
    pub resuming: StateOptions,
    /// How to read the tables.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: TableOptions,
}
