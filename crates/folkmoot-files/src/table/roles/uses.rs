//! What a job wants of a table's columns.

use std::sync::Arc;

use crate::table::intervals::Intervals;
use crate::table::log_end::Continuation;
use crate::table::reader::Table;
use crate::table::time::SavedTimes;

/// What a job wants of a table's columns, by their names.
#[derive(Clone, Copy, Default)]
pub struct Uses<'a> {
    /// Those that are neither time nor data, such as an outcome or a label.
    pub reserved: &'a [&'a str],
    /// The reserved column that the data forecast. Without one, the data are sensors' readings.
    pub outcome: Option<&'a str>,
    /// Those that tell several interleaved series apart.
    pub keys: &'a [String],
    /// The only data that will be read, if any are named. They are data whatever they look like.
    pub data: &'a [String],
    /// Those that a saved model or state has as data. They stay data, with a note if they look
    /// like something else.
    pub saved_data: &'a [String],
    /// Those that an earlier run left out. This table may have too few rows to show why.
    pub saved_left_out: &'a [String],
    /// What a state knows of the times, if the run has one.
    pub saved_times: Option<&'a SavedTimes<'a>>,
    /// A table that the same options apply to. They may name a column that only it has.
    pub other: Option<&'a Table>,
    /// The labels of the rows, if those do not come from a column.
    pub labels: Option<&'a Arc<Intervals>>,
    /// Whether other runs have other parts of the table.
    pub continuation: Continuation<'a>,
}

impl Uses<'_> {
    /// Whether the data are forecasts.
    pub(in crate::table) fn is_forecast(self) -> bool {
        self.outcome.is_some()
    }
}
