//! A table's header and rows.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folkmoot::{Message, Setting, message};

use super::batches::Batches;
use super::cell_reader::CellReader;
use super::filter::Filter;
use super::former::FormerSpelling;
use super::frame::Frame;
use super::header::Header;
use super::heading::{FileOrder, Heading};
use super::log_end::LogEnd;
use super::missing::MissingValues;
use super::number::NumberReader;
use super::options::{TableFormat, TableOptions};
use super::origin::{origin_of, origin_of_pipe};
use super::reshaped::Reshaped;
use super::source::{Origin, Rows, Source};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::text::excerpt;

pub(super) const ALIGNED: &str =
    "the columns seem to be lined up with spaces; save the table with commas between its cells";

/// Delimited text, a sheet, a Parquet table or a [`Frame`], open at one row.
///
/// A file's rows are numbered as its lines are, and a frame's from 0.
pub struct Table {
    path: PathBuf,
    pub(super) header: Arc<Header>,
    pub(super) heading: Arc<Heading>,
    pub(super) rows: Rows,
    pub(super) cells: CellReader,
    pub(super) format: TableFormat,
    /// It is dropped at the first row, so that a pipe is no longer copied.
    origin: Option<Origin>,
    /// The columns that an error may advise the user to leave out.
    pub(super) ignorable: Vec<usize>,
    /// The rows that fail it are passed over.
    pub(super) filter: Filter,
    /// Whether [`shaped`](Self::shaped) has been applied.
    pub(super) is_shaped: bool,
    /// It is `None` if the rows are the file's own.
    pub(super) reshaped: Option<Arc<Reshaped>>,
    /// The columns that are known to hold numbers, where a word is likely to mean no value.
    pub(super) numeric_columns: Vec<usize>,
    pub(super) has_ended: bool,
    /// Whether rows were kept whose numbers are still to be read.
    pub(super) has_kept_rows: bool,
    /// What a user should know about how the file was read.
    pub notes: Vec<Message>,
}

impl Table {
    /// Opens a frame, a file, or standard input for `-`, and reads its header.
    pub fn open(input: &Input<Frame>, format: &TableFormat) -> Result<Self> {
        let options = TableOptions {
            format: format.clone(),
            ..TableOptions::default()
        };
        Self::open_in_order(input, &options)
    }

    /// The same for rows in time, whose options say what puts a folder's files in order.
    pub fn open_in_order(input: &Input<Frame>, options: &TableOptions) -> Result<Self> {
        Self::new(origin_of(input, options)?, &options.format)
    }

    /// Reads the header of a table from any source. `path` names it in messages.
    pub fn from_reader(
        path: &Path,
        bytes: impl Read + Send + 'static,
        format: &TableFormat,
    ) -> Result<Self> {
        Self::new(origin_of_pipe(path, bytes, format)?, format)
    }

    /// The same table again, to read ahead in. This one must still be at its header.
    pub(super) fn look_ahead(&self) -> Result<Self> {
        let origin = self.origin.clone().expect("no row has been read");
        let source = origin()?;
        let mut ahead = Self::of_source(source, self.header.clone(), origin, &self.format);
        ahead.filter = self.filter.clone();
        ahead.reshaped = self.reshaped.clone();
        Ok(ahead)
    }

    /// A table like this one at its header, whose rows are those that `batches` gives.
    pub(super) fn with_rows(
        &self,
        batches: impl Fn() -> Batches + Send + Sync + 'static,
    ) -> Result<Self> {
        let path = self.path.clone();
        let names = self.columns().to_vec();
        let numbers = self.number_reader();
        let heading = self.heading.clone();
        let origin = move || {
            let mut source = Source::typed(&path, names.clone(), batches(), numbers);
            source.heading = heading.clone();
            Ok(source)
        };

        let mut table = Self::new(Arc::new(origin), &self.format)?;
        table.filter = self.filter.clone();
        Ok(table)
    }

    pub(super) fn new(origin: Origin, format: &TableFormat) -> Result<Self> {
        let source = origin()?;
        let mut header = Header::new(&source.names, source.header_row, format.number_duplicates)
            .map_err(|problem| Error::in_file(&source.path, problem))?;
        let index_columns = &source.heading.index_columns;
        header
            .unnamed
            .retain(|column| !index_columns.contains(column));
        Ok(Self::of_source(source, header.into(), origin, format))
    }

    fn of_source(
        source: Source,
        header: Arc<Header>,
        origin: Origin,
        format: &TableFormat,
    ) -> Self {
        let mut cells = CellReader::new(source.numbers, format);
        cells.mixtures.waits_for_end = true;

        Self {
            path: source.path,
            header,
            rows: source.rows,
            cells,
            format: format.clone(),
            origin: Some(origin),
            ignorable: Vec::new(),
            filter: Filter::default(),
            is_shaped: false,
            reshaped: None,
            numeric_columns: Vec::new(),
            has_ended: false,
            has_kept_rows: false,
            notes: source.heading.notes.clone(),
            heading: source.heading,
        }
    }

    /// Moves to the next row, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.origin = None;
        while self.advance_unfiltered()? {
            if self.filter.accepts(&self.rows) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn advance_unfiltered(&mut self) -> Result<bool> {
        if !self.rows.advance(&self.path)? {
            self.has_ended = true;
            if !self.has_kept_rows {
                self.finish_cells()?;
            }
            return Ok(false);
        }
        // A frame's cells cannot slip from under their names.
        if !self.rows.is_frame() {
            self.check_row_fits_header()?;
        }
        Ok(true)
    }

    /// Has the rest of a long typed file decoded on another thread. A row must have been read, so
    /// that nothing reads ahead any more.
    pub(super) fn decode_aside(&mut self) -> Result<()> {
        if let Rows::Typed(batches) = &mut self.rows
            && batches.total > batches.batch.rows as u64
        {
            let started = batches.decode_aside();
            started.map_err(|error| Error::io("read", &self.path, error))?;
        }
        Ok(())
    }

    /// Has the rows with nothing in them kept from here on, where they are rows. In text and sheets
    /// they are gaps instead if a row would have a time or an index.
    pub(super) fn keep_blank_rows(&mut self, has_time: bool) {
        let has_index = (0..self.columns().len()).any(|column| self.is_index(column));
        let are_gaps = self.rows.may_have_gaps() && (has_time || has_index);
        if !are_gaps {
            self.rows.keep_blank_rows();
        }
    }

    /// Undoes that, and moves on if the current row is one. It says whether there is still a row.
    pub(super) fn skip_blank_rows(&mut self) -> Result<bool> {
        match &mut self.rows {
            Rows::Typed(batches) if batches.is_file() => {
                batches.keeps_blank_rows = false;
                Ok(!batches.is_blank() || self.advance()?)
            }
            _ => Ok(true),
        }
    }

    fn check_row_fits_header(&self) -> Result<()> {
        let cells = self.rows.width();
        let width = self.columns().len();
        if cells != width && self.is_aligned_with_spaces() {
            return Err(self.row_error(ALIGNED));
        }
        if cells < width && !self.format.pad_short_rows {
            if cells == 1 {
                return Err(self.row_error(format!(
                    "there is 1 cell, {}, and the header has {width}; delete the line if it is a \
                     remark, or else fill the row in",
                    excerpt(self.cell(0))
                )));
            }
            return Err(self.row_error(message!(
                "there are {cells} cells, and the header has {width}; fix the row, or if it lacks \
                 only empty cells at its end, give ",
                Setting::switch("pad_short_rows"),
            )));
        }

        let unnamed = self.header.unnamed.iter().copied();
        for column in unnamed.chain(width..cells) {
            let cell = self.cell(column);
            if !cell.is_empty() {
                return Err(self.row_error(format!(
                    "cell {} holds {}, but the header gives that column no name; name it, or \
                     quote any cell that holds the separator",
                    column + 1,
                    excerpt(cell)
                )));
            }
        }
        Ok(())
    }

    /// Whether spaces separate the cells, and the header has runs of them.
    fn is_aligned_with_spaces(&self) -> bool {
        let is_spaced = matches!(&self.rows, Rows::Delimited(text) if text.separator == b' ');
        let between = self.columns().get(1..).unwrap_or_default();
        is_spaced && between.iter().rev().skip(1).any(String::is_empty)
    }

    /// The file's path, or what else messages call the table.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Has messages call it by another path, as that of the file that the current row came from.
    pub(super) fn rename(&mut self, path: &Path) {
        path.clone_into(&mut self.path);
    }

    /// The columns' names. Some may be empty.
    pub fn columns(&self) -> &[String] {
        self.header.names.list()
    }

    /// Whether the columns are the sources of a long table. One that has no rows has no column.
    pub fn is_long(&self) -> bool {
        let reshaped = self.reshaped.as_ref();
        reshaped.is_some_and(|reshaped| reshaped.is_long)
    }

    /// What a later run needs to go on with the log, if it is on a grid and one may follow.
    pub fn log_end(&self) -> Option<&LogEnd> {
        self.reshaped.as_ref()?.log_end.as_ref()
    }

    /// Whether the format marks a column as an index. pandas gives its own no name, and makes one
    /// up when it reads its file back.
    pub(super) fn is_index(&self, column: usize) -> bool {
        let name = &self.columns()[column];
        let is_made_up = column == 0 && name.eq_ignore_ascii_case("Unnamed: 0");
        name.is_empty() || is_made_up || self.heading.index_columns.contains(&column)
    }

    /// How a state may have a column's cells, if not as they are spelt now.
    pub(super) fn former_spelling(&self, column: usize) -> Option<FormerSpelling> {
        self.heading.former_spellings.get(&column).copied()
    }

    /// Fails if a time that steps back may do so because a folder's files are out of order.
    pub(super) fn check_may_step_back(&self, time: &str, place: &str) -> Result<()> {
        let is_explained = match &self.heading.file_order {
            FileOrder::Known => true,
            FileOrder::By(column) => column == time,
            FileOrder::Unknown => false,
        };
        if is_explained {
            return Ok(());
        }
        Err(self.error(message!(
            "the time steps back ({place}), so the files may be out of order; give ",
            Setting::switch("sort"),
            " to take the rows oldest first. Only if the clock itself was set back, give ",
            Setting::switch("keep_order"),
            " to take the files by name",
        )))
    }

    pub(super) fn is_frame(&self) -> bool {
        self.rows.is_frame()
    }

    pub(super) fn is_piped(&self) -> bool {
        matches!(&self.rows, Rows::Delimited(text) if text.is_piped)
    }

    /// The format that the user gave for dates.
    pub(super) fn date_format(&self) -> Option<&str> {
        self.format.date_format.as_deref()
    }

    pub(super) fn number_reader(&self) -> NumberReader {
        self.cells.numbers
    }

    pub(super) fn missing_values(&self) -> &MissingValues {
        &self.cells.missing
    }

    /// The current row's number.
    pub fn row(&self) -> u64 {
        self.rows.row()
    }

    /// About how much has been read, and how much there is if that is known. Text is measured in
    /// bytes, and typed columns in rows.
    pub fn progress(&self) -> (u64, Option<u64>) {
        match &self.rows {
            Rows::Delimited(text) => (text.bytes_read(), text.total_bytes),
            Rows::Typed(batches) => (batches.passed, Some(batches.total)),
        }
    }

    /// A cell as text, with no checks.
    #[inline]
    pub(super) fn cell(&self, column: usize) -> &str {
        self.rows.cell(column)
    }

    /// A cell's value, with no checks, if it is held as a number.
    pub(super) fn typed_number(&self, column: usize) -> Option<f64> {
        self.rows.typed_number(column)
    }

    /// An error about the whole file.
    pub fn error(&self, message: impl Into<Message>) -> Error {
        Error::in_file(&self.path, message)
    }

    /// An error about the current row.
    pub fn row_error(&self, message: impl Into<Message>) -> Error {
        let row = self.row();
        self.error(message!("row {row}: ", message))
    }

    /// An error about one cell of the current row.
    pub fn cell_error(&self, column: usize, message: impl Into<Message>) -> Error {
        self.error_at(self.row(), column, message)
    }

    /// An error about a cell of any row.
    pub fn error_at(&self, row: u64, column: usize, message: impl Into<Message>) -> Error {
        let name = excerpt(&self.columns()[column]);
        let place = match self.reshaped {
            Some(_) => format!("{name} at the time of row {row}"),
            None => format!("row {row}, column {name}"),
        };
        self.error(message!("{place}: ", message))
    }
}
