//! What `design` is asked for.

use std::path::PathBuf;

use clap::Args;
use folkmoot::theory::Goal;
use folkmoot::{Setting, message};
use folkmoot_files::study::Study;
use folkmoot_files::{Error, Input, Result};
use serde::{Deserialize, Serialize};

/// The options of `design`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The study file. Its delta, steps and truth are not used
    pub study: Input<Study>,
    /// Find the quickest design in which every agent's steady error is at most P, whichever
    /// hypothesis is true
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub error: Option<f64>,
    /// Find the design with the least error that adapts within this many steps
    #[arg(long, value_name = "STEPS", allow_negative_numbers = true)]
    pub adapt_within: Option<f64>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/design)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

impl Options {
    /// Checks the request. `epsilon` is the study's.
    pub(super) fn goal(&self, epsilon: f64) -> Result<Goal> {
        if self.error.is_none() && self.adapt_within.is_none() {
            return Err(Error::input(message!(
                "give ",
                Setting::number("error", "P"),
                ", ",
                Setting::number("adapt_within", "STEPS"),
                ", or both"
            )));
        }
        if let Some(error) = self.error
            && !(error > 0.0 && error < 1.0)
        {
            return Err(Error::input(message!(
                Setting::named("error"),
                " must be between 0 and 1, not {error}"
            )));
        }
        if let Some(steps) = self.adapt_within
            && !(1.0..=1e9).contains(&steps)
        {
            return Err(Error::input(message!(
                Setting::named("adapt_within"),
                " must be from 1 to 1e9, not {steps}"
            )));
        }
        Ok(Goal {
            error: self.error,
            adapt_within: self.adapt_within,
            epsilon,
        })
    }
}
