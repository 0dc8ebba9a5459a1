//! The wide table: its columns, and its rows as typed batches.

use std::sync::{Mutex, PoisonError};

use super::collect::Collected;
use super::conflict::Conflicts;
use super::reading::Value;
use super::sources::{Role, Source};
use crate::error::Error;
use crate::table::frame::{Batch, Column, Values};
use crate::texts::Texts;

/// A batch is full at this many rows, or this many cells.
const MAX_ROWS: usize = 4096;
const MAX_CELLS: usize = 250_000;

/// All that the rows are made from. Its columns are the time's, the keys, and the chosen sources.
pub(super) struct Wide {
    pub collected: Collected,
    pub time_columns: usize,
    /// The sources that are columns, in order.
    pub chosen: Vec<usize>,
    /// Each source's place among those.
    pub places: Vec<Option<usize>>,
    pub conflicts: Mutex<Conflicts>,
}

impl Wide {
    /// The chosen sources, in order.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let all = &self.collected.sources.list;
        self.chosen.iter().map(|&index| &all[index])
    }

    /// The error for two rows that give a source different values.
    #[cold]
    pub fn conflict(&self, source: u32, rows: [u64; 2]) -> Error {
        let conflicts = self.conflicts.lock();
        let conflicts = conflicts.unwrap_or_else(PoisonError::into_inner);
        conflicts.error(&self.collected.sources.list[source as usize], rows)
    }
}

/// Rows that are gathered for a batch.
pub(super) struct BatchBuilder<'a> {
    wide: &'a Wide,
    times: Vec<Texts>,
    series: Vec<usize>,
    /// The sources' values, row by row.
    values: Vec<Value>,
    row_numbers: Vec<u64>,
}

impl<'a> BatchBuilder<'a> {
    pub fn new(wide: &'a Wide) -> Self {
        Self {
            wide,
            times: vec![Texts::default(); wide.time_columns],
            series: Vec::new(),
            values: Vec::new(),
            row_numbers: Vec::new(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.series.len() >= MAX_ROWS || self.values.len() >= MAX_CELLS
    }

    /// Adds a row. Messages will give it the number of this `row` of the user's file.
    pub fn push<'t>(
        &mut self,
        time_cells: impl Iterator<Item = &'t str>,
        series: usize,
        row: u64,
        values: impl Iterator<Item = Value>,
    ) {
        for (times, cell) in self.times.iter_mut().zip(time_cells) {
            times.push_str(cell);
        }
        self.series.push(series);
        self.values.extend(values);
        self.row_numbers.push(row);
    }

    /// It is `None` if there are no rows.
    pub fn finish(self) -> Option<Batch> {
        if self.series.is_empty() {
            return None;
        }
        let collected = &self.wide.collected;

        let mut keys = vec![Texts::default(); collected.keys.values.len()];
        for &series in &self.series {
            for (texts, cell) in keys.iter_mut().zip(collected.keys.cells(series)) {
                texts.push_str(cell);
            }
        }
        let texts = self.times.into_iter().chain(keys);
        let mut columns: Vec<Values> = texts.map(Values::Texts).collect();

        let labels = collected.sources.labels.labels.list();
        let label = |value: &Value| match value.is_missing() {
            true => "",
            false => &labels[value.number() as usize],
        };
        for (place, source) in self.wide.sources().enumerate() {
            let values = self.values[place..].iter().step_by(self.wide.chosen.len());
            columns.push(match source.role {
                Role::Label => Values::Texts(values.map(label).collect()),
                _ if source.is_unreadable => {
                    Values::Numbers(vec![Value::FAULTY.number(); self.series.len()])
                }
                _ => Values::Numbers(values.map(|value| value.number()).collect()),
            });
        }

        let column = |values| Column::new(values, Vec::new());
        Some(Batch {
            columns: columns.into_iter().map(column).collect(),
            rows: self.series.len(),
            row_numbers: self.row_numbers,
        })
    }
}
