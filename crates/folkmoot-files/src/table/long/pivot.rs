//! A row for each time and series that has a reading.

use std::sync::Arc;

use super::collect::BETWEEN_TIME_CELLS;
use super::reading::{Reading, Value};
use super::spool::Replay;
use super::wide::{BatchBuilder, Wide};
use crate::error::Result;
use crate::table::frame::Batch;

#[derive(Clone, Copy)]
struct Cell {
    value: Value,
    /// The file's row that gave it.
    row: u64,
}

/// A row of the current time.
#[derive(Clone, Copy)]
struct OpenRow {
    series: usize,
    /// The first of the file's rows that belongs to it.
    row: u64,
    /// Where its cells start.
    first_cell: usize,
}

/// Turns readings into rows, one time after another.
pub(super) struct Pivot {
    wide: Arc<Wide>,
    replay: Replay,
    /// How the file spelt the current time.
    spelling: String,
    rows: Vec<OpenRow>,
    cells: Vec<Cell>,
    /// Where each series' cells start, if it has a row at the current time.
    first_cells: Vec<Option<usize>>,
}

impl Pivot {
    pub fn new(wide: Arc<Wide>) -> Result<Self> {
        Ok(Self {
            replay: wide.collected.spool.replay()?,
            spelling: String::new(),
            rows: Vec::new(),
            cells: Vec::new(),
            first_cells: vec![None; wide.collected.keys.len()],
            wide,
        })
    }

    /// The next rows, unless there are no more.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let wide = self.wide.clone();
        let mut batch = BatchBuilder::new(&wide);
        while !batch.is_full()
            && let Some((time, _)) = self.replay.reading()
        {
            self.replay.spelling().clone_into(&mut self.spelling);
            while let Some((own_time, reading)) = self.replay.reading()
                && own_time == time
            {
                self.add(reading)?;
                self.replay.advance()?;
            }
            self.close_rows(&mut batch);
        }
        Ok(batch.finish())
    }

    #[inline]
    fn add(&mut self, reading: Reading) -> Result<()> {
        let Some(place) = self.wide.places[reading.source as usize] else {
            return Ok(());
        };
        let first_cell = match self.first_cells[reading.series as usize] {
            Some(first_cell) => first_cell,
            None => self.open_row(reading),
        };

        let cell = &mut self.cells[first_cell + place];
        let Some(value) = cell.value.merged(reading.value) else {
            return Err(self.wide.conflict(reading.source, [cell.row, reading.row]));
        };
        if value != cell.value {
            let row = reading.row;
            *cell = Cell { value, row };
        }
        Ok(())
    }

    /// Returns where the new row's cells start.
    fn open_row(&mut self, reading: Reading) -> usize {
        let row = OpenRow {
            series: reading.series as usize,
            row: reading.row,
            first_cell: self.cells.len(),
        };
        let blank = Cell {
            value: Value::BLANK,
            row: reading.row,
        };
        let end = row.first_cell + self.wide.chosen.len();
        self.cells.resize(end, blank);
        self.first_cells[row.series] = Some(row.first_cell);
        self.rows.push(row);
        row.first_cell
    }

    fn close_rows(&mut self, batch: &mut BatchBuilder) {
        // The order of a file that had to be sorted means nothing, so it must not show.
        let collected = &self.wide.collected;
        if collected.was_sorted {
            let cells = |row: &OpenRow| collected.keys.cells(row.series);
            self.rows.sort_by(|one, other| cells(one).cmp(cells(other)));
        }

        for row in self.rows.drain(..) {
            let cells = &self.cells[row.first_cell..][..self.wide.chosen.len()];
            let time_cells = self.spelling.split(BETWEEN_TIME_CELLS);
            let values = cells.iter().map(|cell| cell.value);
            batch.push(time_cells, row.series, row.row, values);
            self.first_cells[row.series] = None;
        }
        self.cells.clear();
    }
}
