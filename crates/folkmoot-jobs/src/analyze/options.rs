//! What `analyze` is asked for.

use std::path::PathBuf;

use clap::Args;
use folkmoot_files::Input;
use folkmoot_files::study::Study;
use serde::{Deserialize, Serialize};

/// The options of `analyze`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The study file
    pub study: Input<Study>,
    /// Work out the errors of these agents only, which is quicker on a large network
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub agents: Vec<String>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/analyze)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}
