//! What `tune` reports.

use serde::Serialize;

use super::options::Options;
use crate::detect::FusionName;
use crate::figures::tune::TuningPoint;
use crate::phrases::percent;

/// What `tune` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The run whose worst agent did best. Among equals, it is the one with the least delay.
    pub best: Best,
    /// Each policy at each step size, and the relay at each switching rate.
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
    /// The flags that give `detect` this network and fusion, quoted for a shell.
    pub flags: String,
    /// The whole `detect` command for this table.
    pub command: String,
}

/// One policy at one step size, or the relay at one switching rate.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunResult {
    /// The fusion.
    pub fusion: FusionName,
    /// The policy's name or file, or `relay`.
    pub policy: String,
    /// The step size of averaging.
    pub delta: Option<f64>,
    /// The relay's switching rate.
    pub switch_rate: Option<f64>,
    /// The worst agent's balanced accuracy.
    pub worst_balanced_accuracy: f64,
    /// The mean over the agents.
    pub mean_balanced_accuracy: f64,
    /// The mean over agents of the rows from a change of label to the first right decision.
    pub mean_delay: Option<f64>,
}

impl Results {
    pub(super) fn headline(&self) -> String {
        format!(
            "The worst agent does best, at {} balanced accuracy, with: {}",
            percent(self.best.run.worst_balanced_accuracy),
            self.best.flags
        )
    }
}

impl RunResult {
    /// Whether its worst agent did better than the other's, or as well and with less delay.
    pub(super) fn beats(&self, other: &Self) -> bool {
        if self.worst_balanced_accuracy == other.worst_balanced_accuracy {
            self.mean_delay < other.mean_delay
        } else {
            self.worst_balanced_accuracy > other.worst_balanced_accuracy
        }
    }

    pub(super) fn point(&self) -> TuningPoint<'_> {
        TuningPoint {
            policy: &self.policy,
            is_relay: self.fusion == FusionName::Relay,
            pace: self.delta.or(self.switch_rate).unwrap_or(f64::NAN),
            accuracy: self.worst_balanced_accuracy,
            delay: self.mean_delay,
        }
    }
}
