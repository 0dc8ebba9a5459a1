//! A table of nothing but numbers, which stays in its owner's memory.

use std::ops::Range;
use std::path::Path;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use folkmoot_linalg::transposed;
use prefetch_index::prefetch_index;

use super::frame::{Frame, FrameColumn, Values};
use super::sample::rows_to_judge_by;
use crate::error::Result;

/// Numbers are turned from columns to rows in tiles of so many of each.
const TILE: usize = 8;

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
        for (column, name) in names.into_iter().enumerate() {
            let values = (0..rows).map(|row| self.get(row, column)).collect();
            columns.push((name, Values::Numbers(values)).into());
        }
        columns.extend(after);
        Frame::of_columns(name, columns)
    }

    #[inline]
    fn get(self, row: usize, column: usize) -> f64 {
        if self.is_by_row {
            self.values[row * self.width + column]
        } else {
            self.values[column * self.rows + row]
        }
    }

    /// Some columns of some rows, row after row. They are copied to `buffer` unless they lie so.
    pub fn part<'b>(
        self,
        rows: Range<usize>,
        columns: &[usize],
        buffer: &'b mut Vec<f64>,
    ) -> &'b [f64]
    where
        'a: 'b,
    {
        if self.is_by_row && columns.iter().copied().eq(0..self.width) {
            return &self.values[rows.start * self.width..rows.end * self.width];
        }

        buffer.resize(rows.len() * columns.len(), 0.0);
        let mut done = 0;
        if !self.is_by_row && rows.len() >= TILE {
            done = columns.len() / TILE * TILE;
            self.turn_tiles(rows.clone(), columns, buffer);
        }
        for (place, &column) in columns.iter().enumerate().skip(done) {
            for (row, cells) in rows.clone().zip(buffer.chunks_exact_mut(columns.len())) {
                cells[place] = self.get(row, column);
            }
        }
        buffer
    }

    /// Copies all the columns that fill whole tiles, given at least a tile of rows.
    fn turn_tiles(self, rows: Range<usize>, columns: &[usize], buffer: &mut [f64]) {
        dispatch!(Level::new(), simd => {
            for (strip, own) in columns.as_chunks::<TILE>().0.iter().enumerate() {
                let next = columns.get((strip + 1) * TILE..).unwrap_or_default();
                for start in (0..rows.len()).step_by(TILE) {
                    // The last tile may overlap the one before.
                    let start = start.min(rows.len() - TILE);
                    let place_in = |column: usize| column * self.rows + rows.start + start;
                    for &column in next.iter().take(TILE) {
                        prefetch_index(self.values, place_in(column));
                    }

                    let mut tile = [f64x8::splat(simd, 0.0); TILE];
                    for (lanes, &column) in tile.iter_mut().zip(own) {
                        *lanes = f64x8::from_slice(simd, &self.values[place_in(column)..][..TILE]);
                    }
                    for (row, lanes) in (start..).zip(transposed(tile)) {
                        let start = row * columns.len() + strip * TILE;
                        lanes.store_slice(&mut buffer[start..][..TILE]);
                    }
                }
            }
        });
    }
}

#[test]
fn a_part_has_the_cells_asked_for_in_either_layout() {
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
                assert_eq!(matrix.part(rows, &columns, &mut buffer), expected);
            }
        }
    }
}
