//! `fit`: a likelihood model from labelled rows.

use std::path::PathBuf;

use clap::Args;
use folkmoot::detect::AgentModel;
use folkmoot_files::Input;
use folkmoot_files::table::Frame;
use folkmoot_files::table::Series;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::phrases::counted;
use crate::run::Run;
use crate::training::{Trained, train};
use crate::{Result, Summary, TableOptions};

/// The options of `fit`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// A table of readings with a label column, or - for standard input
    pub table: Input<Frame>,
    /// The column that says which hypothesis held
    #[arg(long, value_name = "COL")]
    pub label: String,
    /// Make one agent of the columns whose names agree up to the first SEP
    #[arg(long, value_name = "SEP")]
    pub group_by_prefix: Option<String>,
    /// The folder for the results (default results/fit)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
    /// How to read the table.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: TableOptions,
}

/// What `fit` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The labels, in order of first appearance.
    pub hypotheses: Vec<String>,
    /// The training rows of each.
    pub hypothesis_rows: Vec<usize>,
    /// The agents.
    pub agents: Vec<Agent>,
    /// The options as they were given.
    pub settings: Options,
}

/// One agent's part of the model.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Agent {
    /// Its name.
    pub name: String,
    /// The columns that it reads.
    pub columns: Vec<String>,
    /// The factor on its log-likelihoods. A small one means that its readings deserve little trust.
    pub factor: f64,
}

/// Writes `model.toml`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let series = Series::open(&options.table, &options.reading, &[&options.label], None)?;
    let mut run = Run::start(
        "fit",
        context,
        options.out.as_deref(),
        &["model.toml"],
        options.table.path(),
    )?;
    let Trained { file, class_rows } = train(
        series,
        &options.label,
        options.group_by_prefix.as_deref(),
        monitor,
        &mut run.notes,
    )?;
    run.document("model.toml", &file.to_toml()?)?;

    let describe = |agent: &AgentModel| Agent {
        name: agent.name().to_owned(),
        columns: agent.columns().to_vec(),
        factor: agent.likelihood().factor(),
    };
    let (hypotheses, agents) = (
        file.model.hypotheses().to_vec(),
        file.model.agents().iter().map(describe).collect::<Vec<_>>(),
    );
    let rows: usize = class_rows.iter().sum();
    let headline = format!(
        "Fitted {} and {} hypotheses to {rows} labelled rows.",
        counted(agents.len(), "agent"),
        hypotheses.len()
    );
    run.report(options, serde_json::json!({}), || {
        crate::figures::fit::figures(&file.model)
    });
    run.finish(
        headline,
        Results {
            hypotheses,
            hypothesis_rows: class_rows,
            agents,
            settings: options.clone(),
        },
    )
}
