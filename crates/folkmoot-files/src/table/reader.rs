//! A table's header and cells.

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
use super::kept::KeptRows;
use super::log_end::LogEnd;
use super::missing::{self, MissingValues};
use super::number::{NumberError, NumberReader, Quantity, has_number_and_text};
use super::options::{TableFormat, TableOptions};
use super::origin::{origin_of, origin_of_pipe};
use super::reshaped::Reshaped;
use super::source::{Origin, Rows, Source};
use super::words::UNSAVED_FORMULA;
use super::workbook::unsaved_formula;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::names::{nearest, quoted, rejoined};
use crate::text::excerpt;

const ALIGNED: &str =
    "the columns seem to be lined up with spaces; save the table with commas between its cells";

/// Delimited text, a sheet, a Parquet table or a [`Frame`], open at one row.
///
/// A file's rows are numbered as its lines are, and a frame's from 0.
pub struct Table {
    path: PathBuf,
    header: Header,
    heading: Arc<Heading>,
    rows: Rows,
    cells: CellReader,
    format: TableFormat,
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
    has_ended: bool,
    /// Whether rows were kept whose numbers are still to be read.
    has_kept_rows: bool,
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
        let mut ahead = Self::new(origin, &self.format)?;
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

        let mut cells = CellReader::new(source.numbers, format);
        cells.mixtures.waits_for_end = true;

        Ok(Self {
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
        })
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

    /// The columns' names. Some may be empty.
    pub fn columns(&self) -> &[String] {
        self.header.names.list()
    }

    /// The column of this name, in any letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        let found = self.header.names.find(name);
        found.filter(|&column| !self.columns()[column].is_empty())
    }

    /// Whether the user's file has a column or a source of this name, which may have been left out.
    pub fn had_column(&self, name: &str) -> bool {
        let former = self.reshaped.as_ref();
        let former = former.and_then(|reshaped| reshaped.former_names.find(name));
        former.or(self.find(name)).is_some()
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

    /// The column of this name. `purpose` says in the error who wanted it, as in "for the model".
    pub fn require(&self, name: &str, purpose: impl Into<Message>) -> Result<usize> {
        if let Some(column) = self.find(name) {
            return Ok(column);
        }

        let what = if self.is_long() {
            "source or column"
        } else {
            "column"
        };
        let mut problem = message!("there is no {what} `{name}` ", purpose);
        if let Some(guess) = nearest(name, self.columns().iter().map(String::as_str)) {
            problem.push(format!(" (did you mean `{guess}`?)"));
        }
        let columns = quoted(self.columns().iter().filter(|name| !name.is_empty()));
        if self.is_long() {
            problem.push(message!("; ", Setting::named("long"), " leaves {columns}"));
        } else {
            problem.push(format!("; the columns are {columns}"));
        }
        if let [only] = self.columns()
            && only.split(' ').any(|word| word == name)
        {
            problem.push(format!("; {ALIGNED}"));
        }
        problem.push(self.heading.advice_for(name).unwrap_or_default());
        Err(self.error(problem))
    }

    /// The names in a setting's list, which was cut at every comma, with those of this table's
    /// columns and the `other` table's [`rejoined`].
    pub fn listed(&self, pieces: &[String], other: Option<&Self>) -> Vec<String> {
        let other_has = |name: &str| other.is_some_and(|other| other.had_column(name));
        rejoined(pieces, |name| self.had_column(name) || other_has(name))
    }

    /// The column that a setting names. The table may lack it only if the `other` table has it.
    pub(super) fn named_by(
        &self,
        setting: &'static str,
        name: &str,
        other: Option<&Self>,
    ) -> Result<Option<usize>> {
        let other_has_it = other.is_some_and(|other| other.had_column(name));
        if other_has_it || self.had_column(name) {
            return Ok(self.find(name));
        }
        let column = self.require(name, message!("for ", Setting::named(setting)))?;
        Ok(Some(column))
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
            " to take the rows oldest first, or ",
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

    /// Says that these columns are in one unit, as an outcome and its forecasts are. What is
    /// ambiguous within a column is then ambiguous between them.
    pub fn share_unit(&mut self, columns: impl IntoIterator<Item = usize>) {
        for column in columns {
            self.cells.mixtures.share_unit(column);
        }
    }

    /// Says that the columns go on from those of the same names in a table that has been read.
    pub fn continue_from(&mut self, other: &Self) {
        for (other_column, name) in other.columns().iter().enumerate() {
            if let Some(column) = self.find(name) {
                let mixtures = &mut self.cells.mixtures;
                mixtures.continue_from(column, &other.cells.mixtures, other_column);
            }
        }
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

    /// A cell as a name or a time.
    pub fn text(&self, column: usize) -> Result<&str> {
        let cell = self.cell(column);
        if cell.contains('\n') {
            let problem = "the cell runs over several lines; is a quote left open?";
            return Err(self.cell_error(column, problem));
        }
        if cell == UNSAVED_FORMULA {
            return Err(self.cell_error(column, unsaved_formula()));
        }
        if cell.len() > limits::TEXT_BYTES {
            let problem = format!("the cell is over the limit of {} bytes", limits::TEXT_BYTES);
            return Err(self.cell_error(column, problem));
        }
        Ok(cell)
    }

    /// A cell as a label, or `None` if it is missing.
    pub fn label(&self, column: usize) -> Result<Option<&str>> {
        let cell = self.text(column)?;
        let is_missing = self.cells.is_missing_label(cell);
        Ok(if is_missing { None } else { Some(cell) })
    }

    /// A cell as a number within ±1e50, or NaN if it is missing.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<f64> {
        self.read(column, column, Quantity::Number)
    }

    /// A cell as a log-likelihood, which may be −∞, or NaN if it is missing.
    pub fn log_likelihood(&mut self, column: usize) -> Result<f64> {
        self.read(column, column, Quantity::LogLikelihood)
    }

    /// A cell of a long table, whose column holds many sources. Each is judged by its own cells,
    /// and by those of the others if it `shares_unit` with them.
    #[inline]
    pub(super) fn value_of_source(
        &mut self,
        column: usize,
        source: usize,
        shares_unit: bool,
        quantity: Quantity,
    ) -> Result<f64> {
        let kind = self.columns().len() + source;
        if shares_unit {
            self.cells.mixtures.share_unit(kind);
        }
        self.read(column, kind, quantity)
    }

    /// The cell is compared with earlier ones of the same `kind`.
    #[inline(always)]
    fn read(&mut self, column: usize, kind: usize, quantity: Quantity) -> Result<f64> {
        let read = match self.rows.typed_number(column) {
            Some(value) => self.cells.typed(kind, value, quantity),
            None => self.cells.read(kind, self.rows.cell(column), quantity),
        };
        read.map_err(|error| self.number_error(self.row(), column, self.cell(column), error))
    }

    /// Keeps the current row for [`numbers`](Self::numbers).
    pub fn keep_row(&mut self, kept: &mut KeptRows) {
        self.has_kept_rows = true;
        kept.push(&self.rows, self.columns().len());
    }

    /// Some cells of each kept row as [`number`](Self::number) gives them, row after row. A column
    /// that is `None` gives NaN.
    pub fn numbers(&mut self, kept: &KeptRows, columns: &[Option<usize>]) -> Result<Vec<f64>> {
        // Nearly every cell is a bare number, which any thread can read.
        let mut values = vec![0.0; kept.len() * columns.len()];
        let unfinished_rows = self.cells.read_bare(kept, columns, &mut values);

        // The others are read in order, since one may settle the decimal mark for the next.
        for row in unfinished_rows {
            let row_values = &mut values[row * columns.len()..];
            for (value, &column) in row_values.iter_mut().zip(columns) {
                if let Some(column) = column
                    && self.cells.needs_closer_look(column, *value)
                {
                    *value = self.read_kept(kept, row, column)?;
                }
            }
        }

        self.has_kept_rows = false;
        if self.has_ended {
            self.finish_cells()?;
        }
        Ok(values)
    }

    fn read_kept(&mut self, kept: &KeptRows, row: usize, column: usize) -> Result<f64> {
        let cell = || kept.cell(row, column);
        let read = match kept.typed_number(row, column) {
            Some(value) => self.cells.typed(column, value, Quantity::Number),
            None => self.cells.read(column, cell(), Quantity::Number),
        };
        read.map_err(|error| self.number_error(kept.row_number(row), column, cell(), error))
    }

    /// Judges the cells that have been read, now that there are no more rows.
    fn finish_cells(&mut self) -> Result<()> {
        let checked = self.cells.mixtures.check_thousands();
        checked.map_err(|error| self.error(error.message("")))?;
        self.add_notes_on_cells();
        Ok(())
    }

    fn add_notes_on_cells(&mut self) {
        let separator = match &self.rows {
            Rows::Delimited(text) => Some(text.separator),
            _ => None,
        };
        let path = self.path.display();
        for note in self.cells.notes(&self.format, separator) {
            let note = message!("{path}: ", note);
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    #[cold]
    fn number_error(&self, row: u64, column: usize, cell: &str, error: NumberError) -> Error {
        if cell == UNSAVED_FORMULA {
            return self.error_at(row, column, unsaved_formula());
        }
        if let Some(reshaped) = &self.reshaped
            && let Some(fault) = &reshaped.faults[column]
        {
            return fault.clone();
        }

        let mut problem = error.message(cell);
        if has_number_and_text(cell) {
            return self.error_at(row, column, problem);
        }
        if error == NumberError::NotANumber
            && self.numeric_columns.contains(&column)
            && let Some(advice) = missing::advice_on(cell)
        {
            problem.push(advice);
        }
        if error == NumberError::NotANumber && self.ignorable.contains(&column) {
            problem.push(", or leave the column out with ");
            problem.push(Setting::named("ignore"));
        }
        self.error_at(row, column, problem)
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
