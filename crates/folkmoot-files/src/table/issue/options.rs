//! What a user can say about when forecasts were made.

use clap::Args;
use serde::{Deserialize, Serialize};

/// When each forecast was made, and when its outcome became known.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Issue times")]
pub struct IssueOptions {
    /// The column that says when each forecast was made (found if it has a usual name, such as
    /// cutoff or issued)
    #[arg(long, value_name = "COL")]
    pub issued: Option<String>,
    /// All forecasts of a calendar period, such as 1d, 1week or 1month, were made at its start
    #[arg(long, value_name = "DURATION")]
    pub issued_every: Option<String>,
    /// An outcome is known to forecasts issued at least this long after its time (by default any
    /// time after it, and for cutoff also at it)
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    pub known_after: Option<String>,
}

/// What a job wants of a table's issue times.
#[derive(Debug, Clone, Copy)]
pub struct Issuing<'a> {
    /// What the user said of them.
    pub options: &'a IssueOptions,
    /// Whether a delay says when outcomes are known, so that their column is only carried along.
    pub has_delay: bool,
}
