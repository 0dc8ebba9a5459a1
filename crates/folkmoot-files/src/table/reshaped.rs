//! What a table that was made from a long one keeps of it.

use super::log_end::LogEnd;
use super::time::TimeHabits;
use crate::error::Error;
use crate::names::Names;

/// How a column came to be the time.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TimeChoice {
    /// Whether the user named it.
    pub is_chosen: bool,
    /// Whether only its name and its numbers suggest that it is no data.
    pub is_a_guess: bool,
}

/// How the columns of a reshaped table relate to the user's file.
pub(super) struct Reshaped {
    /// Whether the file had a row for each source. If not, it was wide and was put on a grid.
    pub is_long: bool,
    pub is_grid: bool,
    /// The file's columns and sources, which a setting may name though they are gone.
    pub former_names: Names,
    /// The names of the columns that make up the time, as the setting `time` takes them.
    pub time: String,
    pub time_choice: TimeChoice,
    /// Whether the file has offsets other than UTC's, which a grid's times no longer show.
    pub is_zoned: bool,
    /// How the file's own times are written, for a state to keep.
    pub habits: TimeHabits,
    /// For each column, the error of its first cell in the file that is not a number.
    pub faults: Vec<Option<Error>>,
    /// What to hand to the next run, if one may follow.
    pub log_end: Option<LogEnd>,
}
