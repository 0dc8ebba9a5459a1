//! What a node asks of its driver.

use std::fmt;

use folkmoot::detect::Agent;
use serde::{Deserialize, Serialize};

use super::{Body, Micros};

/// What follows from a poll.
#[derive(Debug, Default)]
pub struct Output {
    /// Whether the node must be stored. Nothing may be sent or printed until it has been.
    pub changed: bool,
    /// Messages, each with its peer's index in the configuration.
    pub send: Vec<(usize, Body)>,
    /// Results.
    pub lines: Vec<Line>,
    /// Messages and rows that changed nothing, each with some detail.
    pub dropped: Vec<(Reason, String)>,
    /// The steady time at which to poll again, if nothing comes before.
    pub wake: Option<Micros>,
    /// Whether the input has ended, and nothing is left to do.
    pub done: bool,
}

impl Output {
    pub(super) fn wake_by(&mut self, time: Micros) {
        self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
    }

    pub(super) fn print(&mut self, line: Line) {
        self.changed = true;
        self.lines.push(line);
    }
}

/// Which of the neighbours that an agent gives weight to were heard in a round, as indices into its peers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attendance {
    /// Their scores came in time.
    pub heard: Vec<usize>,
    /// Their weight went to the agent itself.
    pub silent: Vec<usize>,
}

/// One result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Line {
    /// A detecting agent after a round, and whether it had a reading.
    Decided {
        round: u64,
        agent: Agent,
        reading: bool,
        attendance: Attendance,
    },
    /// A forecast from so many experts. If the mixer did not answer, it is the agent's own expert's.
    Mixed {
        round: u64,
        forecast: Option<f64>,
        experts: usize,
        mixer: bool,
    },
    /// An outcome, whether the agent's signal was wild, and its weights afterwards.
    Learnt {
        round: u64,
        outcome: f64,
        wild: bool,
        weights: Vec<f64>,
        attendance: Attendance,
    },
}

/// Why a message or a row was dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each variant's text describes it")]
pub enum Reason {
    TooLarge,
    Version,
    Foreign,
    Shape,
    Absurd,
    BadRow,
    OldRow,
    FarRow,
    NoForecast,
    NoOutcome,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooLarge => "a message over the size limit",
            Self::Version => "a message in another version of the protocol",
            Self::Foreign => "a message of another deployment",
            Self::Shape => "a message of the wrong shape",
            Self::Absurd => "a message with a wrong count of numbers, or non-finite or absurd ones",
            Self::BadRow => "a row that cannot be used",
            Self::OldRow => "a row whose round has been run",
            Self::FarRow => "a row that is too far ahead",
            Self::NoForecast => "an outcome that no forecast waits for",
            Self::NoOutcome => "a forecast whose outcome never came",
        })
    }
}
