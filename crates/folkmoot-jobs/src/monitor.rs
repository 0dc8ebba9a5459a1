//! Progress out, and cancelling in.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};

/// A table's progress is reported once in this many rows.
const ROWS_PER_REPORT: u64 = 32;

/// How far a job has come through its current stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// The work done, in the stage's own unit.
    pub done: u64,
    /// All the work, if it is known.
    pub total: Option<u64>,
}

/// A callback that is told of progress many times a second. Breaking stops the job with
/// [`Error::Cancelled`].
#[derive(Clone, Copy)]
pub struct Monitor<'a>(pub &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync));

impl<'a> Monitor<'a> {
    /// Shows nothing and never cancels.
    pub const SILENT: Monitor<'static> = Monitor(&|_| ControlFlow::Continue(()));

    pub(crate) fn report(self, done: u64, total: Option<u64>) -> Result<()> {
        let Self(callback) = self;
        match callback(Progress { done, total }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }

    /// A function that reports one more unit of work on each call, and says whether to go on.
    pub(crate) fn counter(self, total: Option<u64>) -> impl Fn() -> bool + Sync + 'a {
        let calls = AtomicU64::new(0);
        move || {
            let done = calls.fetch_add(1, Ordering::Relaxed);
            self.report(done, total).is_ok()
        }
    }

    /// Moves to a table's next row, and reports every few rows.
    pub(crate) fn next_row(self, series: &mut Series) -> Result<bool> {
        if series.rows().is_multiple_of(ROWS_PER_REPORT) {
            let (done, total) = series.table.progress();
            self.report(done, total)?;
        }
        series.advance()
    }
}
