//! Where a log stopped, so that a later run can go on from there.

use serde::{Deserialize, Serialize};

/// What a run on a grid hands to the next. Times and lengths are in microseconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogEnd {
    pub(super) period: i64,
    /// The greatest age at which a reading still counts.
    pub(super) max_age: i64,
    /// The time of the log's first reading.
    pub(super) start: i64,
    /// The first time of the grid that has had no row.
    pub(super) next_row: i64,
    /// Each source's latest reading, oldest first.
    pub(super) readings: Vec<LastReading>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LastReading {
    pub source: String,
    pub time: i64,
    /// A number, a label, or `unavailable`.
    pub value: String,
}

/// Whether a run is one of several over a log.
#[derive(Debug, Clone, Copy, Default)]
pub enum Continuation<'a> {
    /// The table is all that there is.
    #[default]
    Whole,
    /// A later run may have more of it.
    First,
    /// The same, and an earlier run stopped here.
    After(&'a LogEnd),
}
