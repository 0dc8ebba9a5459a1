//! Rows that are put aside, so that their numbers can be read on many threads at once.

use std::sync::Arc;

use folkmoot_linalg::transpose;
use rayon::prelude::*;

use super::cells::{Cells, clean};
use super::frame::Batch;
use super::number::{NumberReader, Quantity};
use super::source::Rows;

/// Stands for a cell that needs a closer look. It is out of range, so it is no cell's final value.
const UNREAD: f64 = f64::INFINITY;

/// A thread takes so many rows at a time.
const ROWS_PER_TASK: usize = 64;

/// Kept rows are full at this much text, or on reaching this many batches, which is about as much.
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_BATCHES: usize = 3;

/// Rows that have been read, and whose numbers have not.
#[derive(Default)]
pub struct KeptRows {
    rows: Vec<KeptRow>,
    /// The cells of all the rows of text.
    cells: Cells,
    /// The batches of all the typed rows. Each is held whole, with its ignored columns.
    batches: Vec<Arc<Batch>>,
}

struct KeptRow {
    /// Its number in messages.
    number: u64,
    place: Place,
}

#[derive(PartialEq)]
enum Place {
    Text { first_cell: usize },
    Typed { batch: usize, index: usize },
}

impl KeptRow {
    /// Whether two rows can be read as one run: rows of text always, and typed ones if they follow
    /// each other in a batch. A table has only one of the two kinds.
    fn runs_on_to(&self, next: &Self) -> bool {
        match self.place {
            Place::Text { .. } => true,
            Place::Typed { batch, index } => {
                next.place
                    == Place::Typed {
                        batch,
                        index: index + 1,
                    }
            }
        }
    }
}

impl KeptRows {
    /// About the memory that they take once they are [full](Self::is_full).
    pub(super) const BYTES_WHEN_FULL: usize = MAX_TEXT_BYTES;

    /// Drops the rows, and keeps their memory for the next ones.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.cells.text.clear();
        self.cells.ends.clear();
        self.batches.clear();
    }

    /// Whether they hold so much memory that their numbers should be read before more are kept.
    pub fn is_full(&self) -> bool {
        self.cells.text.len() >= MAX_TEXT_BYTES || self.batches.len() >= MAX_BATCHES
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Keeps the current row of a table that has `width` columns.
    pub(super) fn push(&mut self, rows: &Rows, width: usize) {
        let place = match rows {
            Rows::Delimited(text) => {
                let first_cell = self.cells.len();
                self.cells.extend(&text.record, width);
                Place::Text { first_cell }
            }
            Rows::Typed(typed) => {
                let last_batch = self.batches.last();
                if !last_batch.is_some_and(|last| Arc::ptr_eq(last, &typed.batch)) {
                    self.batches.push(typed.batch.clone());
                }
                Place::Typed {
                    batch: self.batches.len() - 1,
                    index: typed.index(),
                }
            }
        };
        let number = rows.row();
        self.rows.push(KeptRow { number, place });
    }

    /// A kept row's number in messages.
    pub(super) fn row_number(&self, row: usize) -> u64 {
        self.rows[row].number
    }

    /// A cell as text, without the spaces around it.
    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        clean(match &self.rows[row].place {
            Place::Text { first_cell } => self.cells.get(first_cell + column),
            Place::Typed { batch, index } => self.batches[*batch].columns[column].text(*index),
        })
    }

    /// A cell's value, if it is held as a number.
    pub(super) fn typed_number(&self, row: usize, column: usize) -> Option<f64> {
        match &self.rows[row].place {
            Place::Text { .. } => None,
            Place::Typed { batch, index } => self.batches[*batch].columns[column].number(*index),
        }
    }

    /// Fills `values` row by row, in parallel, with the cells that are bare numbers or are empty.
    /// Any other cell gets a value that [`Quantity::Number`] refuses. Returns the rows that have
    /// such a value, in order.
    pub(super) fn read_bare(
        &self,
        reader: NumberReader,
        columns: &[Option<usize>],
        values: &mut [f64],
    ) -> Vec<usize> {
        let width = columns.len().max(1);
        let doubles: Vec<_> = (self.batches.iter().map(|batch| batch.doubles(columns))).collect();
        let read_task = |(task, values): (usize, &mut [f64])| {
            let first = task * ROWS_PER_TASK;
            let rows = &self.rows[first..][..values.len() / width];
            let mut rest = &mut *values;
            for run in rows.chunk_by(KeptRow::runs_on_to) {
                let own;
                (own, rest) = rest.split_at_mut(run.len() * width);
                if let Place::Typed { batch, index } = run[0].place
                    && let Some(doubles) = &doubles[batch]
                {
                    let parts = doubles.iter().map(|column| &column[index..][..run.len()]);
                    transpose(&Vec::from_iter(parts), own);
                    continue;
                }
                for (row, own) in run.iter().zip(own.chunks_mut(width)) {
                    self.read_row(row, reader, columns, own);
                }
            }
            refused_rows(values, width, first)
        };

        let tasks = values.par_chunks_mut(ROWS_PER_TASK * width).enumerate();
        tasks.map(read_task).collect::<Vec<_>>().concat()
    }

    fn read_row(
        &self,
        row: &KeptRow,
        reader: NumberReader,
        columns: &[Option<usize>],
        values: &mut [f64],
    ) {
        match row.place {
            Place::Text { first_cell } => fill(values, columns, |column| {
                self.cells.bare_number(first_cell + column, reader)
            }),
            Place::Typed { batch, index } => fill(values, columns, |column| {
                self.batches[batch].columns[column].number(index)
            }),
        }
    }
}

/// The rows that have a value which is refused, numbered from the `first`.
fn refused_rows(values: &[f64], width: usize, first: usize) -> Vec<usize> {
    // With no early exit, this loop is vectorised.
    let has_refused = |values: &[f64]| {
        let refusals = values.iter().map(|&value| Quantity::Number.refuses(value));
        refusals.fold(false, |any, is_refused| any | is_refused)
    };
    if !has_refused(values) {
        return Vec::new();
    }
    let rows = (first..).zip(values.chunks(width));
    rows.filter_map(|(row, own)| has_refused(own).then_some(row))
        .collect()
}

#[inline(always)]
fn fill(values: &mut [f64], columns: &[Option<usize>], read: impl Fn(usize) -> Option<f64>) {
    for (value, column) in values.iter_mut().zip(columns) {
        *value = match *column {
            Some(column) => read(column).unwrap_or(UNREAD),
            None => f64::NAN,
        };
    }
}
