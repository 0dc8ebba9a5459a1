//! A table that has been opened, whatever its format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::batches::Batches;
use super::cells::clean;
use super::delimited::Delimited;
use super::heading::Heading;
use super::number::NumberReader;
use super::records::RecordError;
use crate::error::Result;

/// Rows, of which one is current.
pub(super) enum Rows {
    Delimited(Box<Delimited>),
    Typed(Batches),
}

impl Rows {
    /// Moves to the next row, and says whether there is one. `path` names the table in an error.
    #[inline]
    pub fn advance(&mut self, path: &Path) -> Result<bool> {
        let advanced = match self {
            Self::Delimited(text) => text.advance(),
            Self::Typed(batches) => batches.advance().map_err(RecordError::Io),
        };
        advanced.map_err(|error| error.at(path, self.row()))
    }

    /// Has rows with nothing in them kept from here on.
    pub fn keep_blank_rows(&mut self) {
        match self {
            Self::Delimited(text) => text.keeps_blank_rows = true,
            Self::Typed(batches) => batches.keeps_blank_rows = true,
        }
    }

    /// Whether a row with nothing in it may be just a gap that a person or a spreadsheet left.
    pub fn may_have_gaps(&self) -> bool {
        match self {
            Self::Delimited(_) => true,
            Self::Typed(batches) => batches.is_sheet,
        }
    }

    /// The current row's number in messages.
    pub fn row(&self) -> u64 {
        match self {
            Self::Delimited(text) => text.line(),
            Self::Typed(batches) => batches.row(),
        }
    }

    /// The number of cells in the current row.
    pub fn width(&self) -> usize {
        match self {
            Self::Delimited(text) => text.record.len(),
            Self::Typed(batches) => batches.batch.columns.len(),
        }
    }

    pub fn is_frame(&self) -> bool {
        matches!(self, Self::Typed(batches) if !batches.is_file())
    }

    /// A cell as text, without the spaces around it.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        clean(match self {
            Self::Delimited(text) => text.record.get(column),
            Self::Typed(batches) => batches.column(column).text(batches.index()),
        })
    }

    /// A cell's value, if it is held as a number.
    #[inline(always)]
    pub fn typed_number(&self, column: usize) -> Option<f64> {
        match self {
            Self::Delimited(_) => None,
            Self::Typed(batches) => batches.column(column).number(batches.index()),
        }
    }
}

/// A table that has been opened, and is at its header.
pub(super) struct Source {
    /// What messages call it.
    pub path: PathBuf,
    /// The header's cells.
    pub names: Arc<[String]>,
    pub rows: Rows,
    /// How to read the cells that are text.
    pub numbers: NumberReader,
    /// The header's number in messages.
    pub header_row: u64,
    /// What else the format says of the columns, and how it was read.
    pub heading: Arc<Heading>,
}

impl Source {
    /// Typed columns, which have nothing but their names above them.
    pub fn typed(
        path: &Path,
        names: impl Into<Arc<[String]>>,
        batches: Batches,
        numbers: NumberReader,
    ) -> Self {
        Self {
            path: path.to_owned(),
            names: names.into(),
            header_row: batches.row(),
            rows: Rows::Typed(batches),
            numbers,
            heading: Arc::default(),
        }
    }
}

/// Opens one table, as often as it is called.
pub(super) type Origin = Arc<dyn Fn() -> Result<Source> + Send + Sync>;
