//! A sheet's filled cells, within the limits.

use std::io;

use calamine::Dimensions;

use super::cell::Value;
use crate::limits;
use crate::table::packed::invalid;

/// A filled cell. Its row and column count from 0.
#[derive(Debug, Clone)]
pub(super) struct Cell {
    pub row: u32,
    pub column: u32,
    pub value: Value,
}

/// A cell's name in a spreadsheet, such as `C4`.
pub(super) fn cell_name(row: u32, column: u32) -> String {
    let mut letters = Vec::new();
    let mut rest = u64::from(column) + 1;
    while rest > 0 {
        letters.push(char::from(b'A' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    let letters: String = letters.into_iter().rev().collect();
    format!("{letters}{}", u64::from(row) + 1)
}

/// The cells of a sheet.
#[derive(Default)]
pub(super) struct Grid {
    /// Once it is [sorted](Self::sort), they are in reading order.
    pub cells: Vec<Cell>,
    /// The rows for which the file has cells, though perhaps only empty ones.
    pub stored_rows: Vec<u32>,
    /// The corners of all the filled cells.
    bounds: Option<Dimensions>,
    text_bytes: u64,
}

impl Grid {
    /// Adds a cell that the file has. It fails past the limits.
    pub fn add(&mut self, row: u32, column: u32, value: Option<Value>) -> io::Result<()> {
        if self.stored_rows.last() != Some(&row) {
            self.stored_rows.push(row);
        }
        let Some(value) = value else {
            return Ok(());
        };

        let alone = Dimensions::new((row, column), (row, column));
        let Dimensions { start, end } = self.bounds.unwrap_or(alone);
        let start = (start.0.min(row), start.1.min(column));
        let end = (end.0.max(row), end.1.max(column));
        self.bounds = Some(Dimensions::new(start, end));
        let rows = u64::from(end.0 - start.0) + 1;
        let columns = u64::from(end.1 - start.1) + 1;
        let cells = rows.saturating_mul(columns).max(self.cells.len() as u64);
        if cells > limits::SHEET_CELLS {
            let first = cell_name(start.0, start.1);
            let last = cell_name(end.0, end.1);
            return Err(too_many_cells(&format!("reaches from {first} to {last}")));
        }

        // A file may store a long text once, and use it in every cell.
        if let Value::Text(text) = &value {
            self.text_bytes += text.len() as u64;
        }
        if self.text_bytes > limits::UNPACKED_BYTES {
            let limit = limits::UNPACKED_BYTES >> 30;
            let problem = format!("the sheet's text is over the limit of {limit} GiB");
            return Err(invalid(problem));
        }
        self.cells.push(Cell { row, column, value });
        Ok(())
    }

    /// Puts the cells in reading order. Of two in one place, the first is kept.
    pub fn sort(&mut self) {
        if !self.cells.is_sorted_by_key(|cell| (cell.row, cell.column)) {
            self.cells.sort_by_key(|cell| (cell.row, cell.column));
        }
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
        self.stored_rows.sort_unstable();
        self.stored_rows.dedup();
    }

    /// The cells of each row that has any.
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> + Clone {
        self.cells.chunk_by(|cell, next| cell.row == next.row)
    }

    fn row(&self, row: u32) -> &[Cell] {
        let start = self.cells.partition_point(|cell| cell.row < row);
        let end = self.cells.partition_point(|cell| cell.row <= row);
        &self.cells[start..end]
    }

    /// Gives each cell of a merged range the range's value, as pandas' index of several levels
    /// needs. A range that is alone in its row is a title, and stays one cell.
    pub fn spread(&mut self, merged: &[Dimensions]) -> io::Result<()> {
        let Some(bounds) = self.bounds else {
            return Ok(());
        };

        let mut spreads = Vec::new();
        for range in merged {
            let row = self.row(range.start.0);
            let first = row.binary_search_by_key(&range.start.1, |cell| cell.column);
            if let Ok(first) = first
                && row.len() > 1
            {
                spreads.push((range, row[first].value.clone()));
            }
        }

        for (range, value) in spreads {
            for row in range.start.0..=range.end.0.min(bounds.end.0) {
                for column in range.start.1..=range.end.1.min(bounds.end.1) {
                    self.add(row, column, Some(value.clone()))?;
                }
            }
        }
        self.sort();
        Ok(())
    }
}

/// The error for a sheet of some `extent`.
pub(super) fn too_many_cells(extent: &str) -> io::Error {
    let limit = limits::SHEET_CELLS;
    invalid(format!(
        "a sheet {extent}, which is over the limit of {limit} cells; delete any stray cell, or \
         save the table as CSV"
    ))
}
