//! A table of nothing but numbers, which stays in its owner's memory.

use std::ops::Range;
use std::path::Path;

use folkmoot_linalg::transpose;

use super::frame::{Frame, FrameColumn, Values};
use super::sample::rows_to_judge_by;
use crate::error::Result;

/// Rows × columns of numbers, in which NaN is missing.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f64],
    rows: usize,
    width: usize,
    is_by_row: bool,
}

impl<'a> Matrix<'a> {
    /// The values stand row after row if `is_by_row`, and otherwise column after column.
    pub fn new(values: &'a [f64], width: usize, is_by_row: bool) -> Self {
        Self {
            values,
            rows: values.len().checked_div(width).unwrap_or(0),
            width,
            is_by_row,
        }
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(self) -> usize {
        self.width
    }

    /// The rows that a [head](Self::head) has, in a table of so many columns in all. They are those
    /// by which its columns are judged, and one more to show whether it goes on.
    pub fn head_rows(columns: usize) -> usize {
        rows_to_judge_by(columns) + 1
    }

    /// Its first rows as a frame, whose columns get the roles that they have in the whole table.
    /// The columns `before` and `after` its own must have been cut to the same rows.
    pub fn head(
        self,
        name: &Path,
        names: Vec<String>,
        [before, after]: [Vec<FrameColumn>; 2],
    ) -> Result<Frame> {
        let rows = Self::head_rows(before.len() + self.width + after.len()).min(self.rows);
        let mut columns = before;
        columns.reserve(self.width + after.len());
        for (name, values) in names.into_iter().zip(self.tops_of_columns(rows)) {
            columns.push((name, Values::Numbers(values)).into());
        }
        columns.extend(after);
        Frame::of_columns(name, columns)
    }

    /// So many of the first numbers in each column.
    fn tops_of_columns(self, rows: usize) -> Vec<Vec<f64>> {
        let mut turned = Vec::new();
        let (by_column, length) = if self.is_by_row {
            let lines = Vec::from_iter((0..rows).map(|row| self.row(row)));
            turned.resize(rows * self.width, 0.0);
            transpose(&lines, &mut turned);
            (&turned[..], rows)
        } else {
            (self.values, self.rows)
        };
        let top = |column: usize| by_column[column * length..][..rows].to_vec();
        (0..self.width).map(top).collect()
    }

    /// A row of a matrix that lies row after row.
    fn row(self, row: usize) -> &'a [f64] {
        &self.values[row * self.width..][..self.width]
    }

    /// Some columns of some rows, row after row. Unless they lie so, they are `gathered` first.
    pub fn cells<'b>(
        self,
        rows: Range<usize>,
        columns: &[usize],
        gathered: &'b mut Vec<f64>,
    ) -> &'b [f64]
    where
        'a: 'b,
    {
        if !self.is_by_row {
            let part_of = |&column: &usize| &self.values[column * self.rows..][rows.clone()];
            gathered.resize(rows.len() * columns.len(), 0.0);
            transpose(&Vec::from_iter(columns.iter().map(part_of)), gathered);
            return gathered;
        }

        if columns.iter().copied().eq(0..self.width) {
            return &self.values[rows.start * self.width..rows.end * self.width];
        }
        gathered.clear();
        for row in rows.map(|row| self.row(row)) {
            gathered.extend(columns.iter().map(|&column| row[column]));
        }
        gathered
    }
}

#[test]
fn the_cells_asked_for_are_gathered_from_either_layout() {
    let values: Vec<f64> = (0..30 * 21).map(f64::from).collect();
    let mut buffer = Vec::new();
    for is_by_row in [true, false] {
        let matrix = Matrix::new(&values, 21, is_by_row);
        for columns in [Vec::from_iter(0..21), Vec::from_iter((2..19).rev())] {
            for rows in [0..30, 3..11, 5..26, 28..30] {
                let place = |row, column| {
                    if is_by_row {
                        21 * row + column
                    } else {
                        30 * column + row
                    }
                };
                let cells_of = |row| columns.iter().map(move |&column| place(row, column) as f64);
                let expected: Vec<f64> = rows.clone().flat_map(cells_of).collect();
                assert_eq!(matrix.cells(rows, &columns, &mut buffer), expected);
            }
        }
    }
}
