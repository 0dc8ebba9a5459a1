//! A batch of rows, whose series are worked out in parallel.

use std::collections::BTreeMap;

use folkmoot::forecast::{ExpertBands, RowResult, SessionError, TableRow};
use folkmoot::{Setting, message};
use folkmoot_files::table::{KeptRows, Series, Table};
use folkmoot_files::{Error, Result};
use rayon::prelude::*;

use super::line::Line;
use super::order::{Watch, sort};
use super::remote;
use super::setup::Setup;
use super::table::Order;
use super::tracks::{Failure, Track, Tracks};
use super::truth::Join;
use crate::handed_list::HandedList;
use crate::monitor::Monitor;

/// A chunk ends at about this many cells, or sooner if its rows are long.
const MAX_CELLS: usize = 250_000;
/// The fixed cost of a row, as a number of cells.
const CELLS_PER_ROW: usize = 64;
/// A series takes its rows in lists of this length, which stay in the cache. The last row of a
/// list is taken by itself, and the others fill whole vectors.
const MAX_ROWS_AT_ONCE: usize = 256 + 1;
/// The most cells of a table that is held whole, to be put in order. They take 2 GB.
const MAX_HELD_CELLS: usize = 250_000_000;

pub(super) struct Chunk {
    pub lines: Vec<Line>,
    /// Each line's numbers in turn: the experts' forecasts, and then the ends of their intervals.
    numbers: Vec<f64>,
    /// The numbers in a line.
    width: usize,
    experts: usize,
    /// The levels of those intervals.
    levels: Vec<f64>,
    /// `None` unless the series share them.
    pub weights: Option<RowWeights>,
    has_time: bool,
    /// The first row that was issued before one above it, if there is one.
    pub first_out_of_order: Option<u64>,
}

/// The weights to mix each line with.
pub(super) struct RowWeights {
    pub lists: Vec<Vec<f64>>,
    /// Each line's place among those.
    pub of_line: Vec<usize>,
}

/// Cuts a table into chunks.
pub(super) struct Reader<'a> {
    setup: &'a Setup,
    monitor: Monitor<'a>,
    watch: Watch,
    /// The columns of a line's numbers.
    columns: Vec<Option<usize>>,
    pub join: Option<Join<'a>>,
    /// Room for the rows' text. It is megabytes, which the system would otherwise take back and
    /// hand out again for every chunk.
    kept: KeptRows,
}

impl<'a> Reader<'a> {
    pub fn new(setup: &'a Setup, monitor: Monitor<'a>, join: Option<Join<'a>>) -> Self {
        Self {
            setup,
            monitor,
            watch: Watch::new(setup.order),
            columns: [&setup.experts.columns[..], &setup.bands.columns].concat(),
            join,
            kept: KeptRows::default(),
        }
    }

    fn cells_per_row(&self) -> usize {
        CELLS_PER_ROW + self.setup.numbers_per_row()
    }

    /// Reads the next rows. The chunk is empty at the end of the table.
    pub fn read(&mut self, series: &mut Series) -> Result<Chunk> {
        let max_lines = MAX_CELLS.div_ceil(self.cells_per_row());
        let mut lines = HandedList::with_capacity(max_lines);
        let mut first_out_of_order = None;

        self.kept.clear();
        while lines.len() < max_lines && !self.kept.is_full() {
            if !self.monitor.next_row(series)? {
                break;
            }

            // The forecasts are most of the cells, and are parsed later on all threads.
            series.table.keep_row(&mut self.kept);
            let truth = match &mut self.join {
                Some(join) => join.of_row(series)?,
                None => None,
            };
            let line = Line::read(series, self.setup, truth)?;
            if !self.watch.follows(&line) {
                first_out_of_order.get_or_insert(line.row);
            }
            lines.push(line);
        }

        let chunk = Chunk {
            lines: lines.into_vec(),
            numbers: series.table.numbers(&self.kept, &self.columns)?,
            width: self.columns.len(),
            experts: self.setup.experts.columns.len(),
            levels: self.setup.bands.levels.clone(),
            weights: None,
            has_time: series.has_time(),
            first_out_of_order,
        };
        if series.has_issue_times() {
            chunk.check_issue_times(&series.table)?;
        }
        Ok(chunk)
    }

    /// Adds all the remaining rows to a chunk.
    pub fn read_the_rest(&mut self, chunk: &mut Chunk, series: &mut Series) -> Result<()> {
        let max_lines = MAX_HELD_CELLS / self.cells_per_row();
        loop {
            let mut next = self.read(series)?;
            if next.lines.is_empty() {
                return Ok(());
            }
            chunk.lines.append(&mut next.lines);
            chunk.numbers.append(&mut next.numbers);
            chunk.first_out_of_order = chunk.first_out_of_order.or(next.first_out_of_order);

            self.setup.check_memory(series)?;
            if chunk.lines.len() > max_lines {
                return Err(series.table.error(too_long(self.setup, max_lines)));
            }
        }
    }
}

fn too_long(setup: &Setup, max_lines: usize) -> folkmoot::Message {
    if setup.shares_weights {
        return message!(
            Setting::switch("share_weights"),
            " holds the whole table, and over {max_lines} rows are too many; split it",
        );
    }
    let advice = match setup.order {
        Order::ByIssue => message!("sort each series by issue time and then by time"),
        _ => message!(
            "give ",
            Setting::switch("sort"),
            ", or ",
            Setting::switch("keep_order"),
            " to take them as they stand"
        ),
    };
    message!(
        "the rows are out of order, and over {max_lines} are too many to hold; ",
        advice
    )
}

impl Chunk {
    #[inline]
    pub fn table_row(&self, index: usize) -> TableRow<'_> {
        let numbers = &self.numbers[index * self.width..][..self.width];
        let (forecasts, ends) = numbers.split_at(self.experts);
        let shared = self.weights.as_ref();
        TableRow {
            bands: ExpertBands {
                levels: &self.levels,
                ends: ends.as_chunks().0,
            },
            weights: shared.map(|all| all.lists[all.of_line[index]].as_slice()),
            ..self.lines[index].with(forecasts, self.has_time)
        }
    }

    /// Fails if a row that would be scored does not say what it could have known.
    fn check_issue_times(&self, table: &Table) -> Result<()> {
        for (index, line) in self.lines.iter().enumerate() {
            let is_scored = || !line.outcome.is_nan() && self.table_row(index).has_forecast();
            if line.issued().is_none() && is_scored() {
                return Err(table.error(format!(
                    "row {} has forecasts and an outcome, but does not say when it was issued; \
                     fill that in, or delete the row",
                    line.row
                )));
            }
        }
        Ok(())
    }

    /// Gives each line to its series, in order of issue.
    pub fn work_out(&self, tracks: &mut Tracks, order: Order) -> WorkedOut {
        let mut lines_by_series: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut start = 0;
        for run in self.lines.chunk_by(|one, next| one.series == next.series) {
            let indices = lines_by_series.entry(run[0].series).or_default();
            indices.extend(start..start + run.len());
            start += run.len();
        }

        let take_all = |(track, mut indices): (Track, Vec<usize>)| {
            if self.first_out_of_order.is_some() {
                let has_forecast = |index| self.table_row(index).has_forecast();
                sort(order, &mut indices, &self.lines, has_forecast);
            }
            self.take_all(track, indices)
        };
        let assigned = tracks.assign(lines_by_series);
        WorkedOut(assigned.into_par_iter().map(take_all).collect())
    }

    fn take_all(&self, mut track: Track, indices: Vec<usize>) -> TakenRows {
        let mut taken = HandedList::with_capacity(indices.len());
        let mut rows = Vec::with_capacity(indices.len().min(MAX_ROWS_AT_ONCE));
        let mut rest = &indices[..];
        while !rest.is_empty() {
            let count = rest.len().min(MAX_ROWS_AT_ONCE).min(track.room());
            let (next, later) = rest.split_at(count);
            rest = later;

            rows.clear();
            rows.extend(next.iter().map(|&index| self.table_row(index)));
            track.take(&rows, next, &mut taken)?;
        }
        let taken = taken.into_vec();
        track.note_newest(&taken, &self.lines);
        Ok(taken)
    }
}

/// What became of each line of a series that was not too old, after its index.
type TakenRows = std::result::Result<Vec<(usize, RowResult)>, Failure>;

/// The same for each series in a chunk.
pub(super) struct WorkedOut(Vec<TakenRows>);

impl WorkedOut {
    /// What became of the lines, in the table's order. It fails at the first line that failed.
    pub fn in_order(
        self,
        chunk: &Chunk,
        table: &Table,
        setup: &Setup,
    ) -> Result<Vec<(usize, RowResult)>> {
        let mut results = Vec::new();
        let mut failures = Vec::new();
        for series in self.0 {
            match series {
                Ok(taken) if results.is_empty() => results = taken,
                Ok(mut taken) => results.append(&mut taken),
                Err(failure) => failures.push(failure),
            }
        }

        // Results are large, so this sorts their places and moves each one once.
        if !results.is_sorted_by_key(|(index, _)| index) {
            results.sort_by_cached_key(|&(index, _)| index);
        }
        match failures.into_iter().min_by_key(|failure| failure.index) {
            Some(first) => Err(locate(first.error, &chunk.lines[first.index], table, setup)),
            None => Ok(results),
        }
    }
}

/// An error of the session, with the place in the table that caused it.
fn locate(error: SessionError, line: &Line, table: &Table, setup: &Setup) -> Error {
    let in_row = |error: &dyn std::fmt::Display| table.error(format!("row {}: {error}", line.row));
    match error {
        SessionError::Value(error) => {
            // If no expert in the table is at fault, the outcome is.
            let columns = &setup.experts.columns;
            let column = error.expert().and_then(|expert| columns[expert]);
            match column.or(setup.outcome) {
                Some(column) => table.error_at(line.row, column, error),
                None => in_row(&error),
            }
        }
        SessionError::Time(error) => in_row(&error),
        SessionError::Remote(error) => remote::unboxed(error),
    }
}
