//! A table's first rows, by which its columns are judged before any is used.

use super::frame::SAMPLE_ROWS;
use super::kept::KeptRows;
use super::missing::MissingValues;
use super::number::{NumberReader, Quantity};
use super::reader::Table;
use crate::error::Result;

/// There are fewer rows if they would have more cells than this, though no fewer than the least.
const MAX_CELLS: usize = 100_000;
const LEAST_ROWS: usize = 100;
/// Rows may come slowly down a pipe, and nothing starts until these have.
const MAX_PIPED_ROWS: usize = 200;

/// The most rows in the sample of a table with so many columns.
pub(super) fn rows_to_judge_by(columns: usize) -> usize {
    (MAX_CELLS / columns.max(1)).clamp(LEAST_ROWS, SAMPLE_ROWS)
}

/// The first rows of a table.
pub(super) struct Sample {
    rows: KeptRows,
    numbers: NumberReader,
    missing: MissingValues,
    /// Whether the table has no other rows.
    pub is_whole: bool,
}

impl Sample {
    /// Reads them ahead of a table that is at its header.
    pub fn of(table: &Table) -> Result<Self> {
        let mut ahead = table.look_ahead()?;
        let mut sample = Self {
            rows: KeptRows::default(),
            numbers: ahead.number_reader(),
            missing: ahead.missing_values().clone(),
            is_whole: false,
        };

        let mut max_rows = rows_to_judge_by(table.columns().len());
        if table.is_piped() {
            max_rows = max_rows.min(MAX_PIPED_ROWS);
        }
        while sample.len() < max_rows && !sample.rows.is_full() {
            match ahead.advance() {
                Ok(true) => ahead.keep_row(&mut sample.rows),
                Ok(false) => {
                    sample.is_whole = true;
                    break;
                }
                // The table itself reports a bad row, after any fault in the rows above it.
                Err(_) => break,
            }
        }
        Ok(sample)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// A column's cells as text. For a column that is held as numbers this is slow.
    pub fn texts(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(move |row| self.rows.cell(row, column))
    }

    /// One of those.
    pub fn text(&self, row: usize, column: usize) -> &str {
        self.rows.cell(row, column)
    }

    /// A column's cells as numbers. A missing one is NaN, and one that is no number is `None`.
    pub fn numbers(&self, column: usize) -> impl Iterator<Item = Option<f64>> + Clone {
        (0..self.len()).map(move |row| {
            let value = self.number(row, column)?;
            Some(if self.missing.has_number(value) {
                f64::NAN
            } else {
                value
            })
        })
    }

    /// Whether every cell of a column is a whole number.
    pub fn is_whole_valued(&self, column: usize) -> bool {
        self.numbers(column)
            .all(|number| number.is_some_and(is_integer))
    }

    /// Whether a column has text, and no number.
    pub fn is_text(&self, column: usize) -> bool {
        let mut numbers = self.numbers(column);
        numbers.clone().flatten().all(f64::is_nan) && numbers.any(|number| number.is_none())
    }

    /// A column's first cell that is no number, after its row's number in messages.
    pub fn first_text(&self, column: usize) -> Option<(u64, &str)> {
        let row = self.numbers(column).position(|number| number.is_none())?;
        Some((self.rows.row_number(row), self.rows.cell(row, column)))
    }

    fn number(&self, row: usize, column: usize) -> Option<f64> {
        if let Some(value) = self.rows.typed_number(row, column) {
            return Some(value);
        }
        let cell = self.rows.cell(row, column);
        if self.missing.has_text(cell) {
            return Some(f64::NAN);
        }
        let mut reader = self.numbers;
        reader.read(cell, Quantity::Number).ok()
    }

    /// Whether a column has a number that is not missing.
    pub fn has_number(&self, column: usize) -> bool {
        self.numbers(column).flatten().any(|value| !value.is_nan())
    }
}

/// Whether a 64-bit integer could hold a value. Beyond that, no `f64` has a fraction anyway.
pub(super) fn is_integer(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() <= u64::MAX as f64
}
