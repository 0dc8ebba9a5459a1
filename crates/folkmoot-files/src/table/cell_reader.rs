//! The cells of one table or stream, read as its settings and its other cells say.

use folkmoot::{Message, Setting, message};
use rayon::prelude::*;

use super::kept::KeptRows;
use super::missing::MissingValues;
use super::mixtures::Mixtures;
use super::number::{NumberError, NumberReader, Quantity};
use super::options::TableFormat;
use super::words::{is_missing_label, state_value};

/// Fewer rows than this are not worth a thread.
const MIN_ROWS_PER_THREAD: usize = 1024;

/// Reads cells in order. A `column` is any small number that stands for cells of one kind.
#[derive(Debug, Clone)]
pub(super) struct CellReader {
    pub numbers: NumberReader,
    pub missing: MissingValues,
    pub mixtures: Mixtures,
}

impl CellReader {
    pub fn new(numbers: NumberReader, format: &TableFormat) -> Self {
        Self {
            numbers: numbers.with_percent(format.percent),
            missing: MissingValues::new(&format.missing, numbers.decimal()),
            mixtures: Mixtures::new(format, numbers.decimal().is_none()),
        }
    }

    /// The value of a trimmed cell, which is NaN if it is missing.
    #[inline(always)]
    pub fn read(&mut self, column: usize, cell: &str, of: Quantity) -> Result<f64, NumberError> {
        if self.missing.is_empty()
            && let Some(value) = self.numbers.read_bare(cell.as_bytes())
            && !of.refuses(value)
            && !self.mixtures.is_news(column, value)
        {
            return Ok(value);
        }
        self.read_closely(column, cell, of)
    }

    fn read_closely(
        &mut self,
        column: usize,
        cell: &str,
        of: Quantity,
    ) -> Result<f64, NumberError> {
        let bare = self.numbers.read_bare(cell.as_bytes());
        let value = self.given_value(cell, bare)?;
        if of.refuses(value) {
            return Err(NumberError::OutOfRange(of));
        }

        if bare.is_none() || self.mixtures.is_news(column, value) {
            self.mixtures.add(column, Some(cell), value)?;
        }
        Ok(value)
    }

    /// A trimmed cell's value whatever its size and its neighbours, or NaN if it is missing.
    /// `bare` is its value if it is a bare number.
    fn given_value(&mut self, cell: &str, bare: Option<f64>) -> Result<f64, NumberError> {
        if cell.is_empty() || self.missing.has_text(cell) {
            return Ok(f64::NAN);
        }
        if self.missing.was_taken_for_list(cell) {
            return Err(NumberError::TakenForList);
        }

        let value = match bare {
            Some(value) => value,
            None => self.numbers.value(cell)?,
        };
        // That 0 means no value says nothing of `off`.
        let is_missing = self.missing.has_number(value) && state_value(cell).is_none();
        Ok(if is_missing { f64::NAN } else { value })
    }

    /// The same as [`read`](Self::read) for a cell that is held as a number.
    #[inline(always)]
    pub fn typed(&mut self, column: usize, value: f64, of: Quantity) -> Result<f64, NumberError> {
        if self.missing.has_number(value) {
            return Ok(f64::NAN);
        }
        if of.refuses(value) {
            return Err(NumberError::OutOfRange(of));
        }
        if self.mixtures.is_news(column, value) {
            self.mixtures.add(column, None, value)?;
        }
        Ok(value)
    }

    /// Whether a trimmed cell says that there is no label.
    pub fn is_missing_label(&self, cell: &str) -> bool {
        is_missing_label(cell) || self.missing.has_label(cell)
    }

    /// What a user should know of the cells so far. `separator` is that of a table of text.
    pub fn notes(&self, format: &TableFormat, separator: Option<u8>) -> Vec<Message> {
        let mut notes = Vec::new();
        if self.mixtures.has_percentages() && format.percent.is_none() {
            notes.push(message!(
                "`12%` is read as 0.12; ",
                Setting::text("percent", "points"),
                " reads it as 12."
            ));
        }
        for number in &self.missing.doubtful_numbers {
            notes.push(message!(
                "`{number}` was taken as one missing value; for two, give each to ",
                Setting::named("missing"),
                " by itself."
            ));
        }

        // Semicolons come from the places where points group thousands.
        if separator == Some(b';')
            && let Some(number) = self.mixtures.doubtful_number()
        {
            notes.push(message!(
                "the point of `{number:.3}` was taken to mark decimals; if it groups thousands, \
                 give ",
                Setting::text("decimal", "comma"),
                "."
            ));
        }
        notes
    }

    /// Whether what [`KeptRows::read_bare`] gave is not yet the last word on its cell.
    #[inline]
    pub fn needs_closer_look(&self, column: usize, value: f64) -> bool {
        Quantity::Number.refuses(value) || self.mixtures.is_news(column, value)
    }

    /// Fills `values` row by row with the cells that any thread can read. Returns, in order, the
    /// rows of which some value [needs a closer look](Self::needs_closer_look).
    pub fn read_bare(
        &self,
        kept: &KeptRows,
        columns: &[Option<usize>],
        values: &mut [f64],
    ) -> Vec<usize> {
        let unfinished_rows = kept.read_bare(self.numbers, columns, values);
        if !self.missing.is_empty() {
            // An infinity here stands for a cell that is still to be read.
            let codes = values.iter_mut().filter(|value| value.is_finite());
            for code in codes.filter(|value| self.missing.has_number(**value)) {
                *code = f64::NAN;
            }
        }

        let mut watched = Vec::new();
        for (place, &column) in columns.iter().enumerate() {
            if let Some(column) = column.filter(|&column| !self.mixtures.is_settled(column)) {
                watched.push((place, column));
            }
        }
        if watched.is_empty() {
            return unfinished_rows;
        }

        let has_news = |row: &[f64]| {
            let mut cells = watched.iter();
            cells.any(|&(place, column)| self.mixtures.is_news(column, row[place]))
        };
        let mut rows: Vec<usize> = values
            .par_chunks(columns.len())
            .enumerate()
            .with_min_len(MIN_ROWS_PER_THREAD)
            .filter_map(|(row, values)| has_news(values).then_some(row))
            .collect();
        rows.extend(unfinished_rows);
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
