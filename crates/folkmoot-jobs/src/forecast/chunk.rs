//! A batch of rows, whose series are worked out in parallel and written in the table's order.

use std::collections::BTreeMap;

use folkmoot::forecast::{RowResult, SessionError, TableRow};
use folkmoot_files::results::TableWriter;
use folkmoot_files::table::{KeptRows, Series, Table};
use folkmoot_files::{Error, Result};
use rayon::prelude::*;

use super::remote;
use super::results::{ChangedOutcome, Listed, OutlierRow};
use super::scale::Scales;
use super::setup::Setup;
use super::table::Delay;
use super::tracks::{Taken, Track, Tracks};
use crate::monitor::Monitor;

/// A chunk ends at about this many cells, or sooner if its rows are long.
const MAX_CELLS: usize = 250_000;
/// The fixed cost of a row, as a number of cells.
const CELLS_PER_ROW: usize = 64;
const MAX_DELAY: f64 = 1e9;

/// A row of the table, apart from its forecasts.
struct Line {
    /// Its number in the file.
    row: u64,
    series: usize,
    time: String,
    /// `None` unless a state spells it otherwise.
    time_in_state: Option<String>,
    outcome: f64,
    delay: u64,
}

/// What the summary lists.
#[derive(Default)]
pub(super) struct Findings {
    pub outliers: Listed<OutlierRow>,
    pub changed_outcomes: Listed<ChangedOutcome>,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: u64,
    pub scales: Scales,
}

pub(super) struct Chunk {
    lines: Vec<Line>,
    /// Each line's forecasts in turn.
    forecasts: Vec<f64>,
    experts: usize,
    has_time: bool,
}

impl Chunk {
    /// Reads the next rows. The chunk is empty at the end of the table.
    ///
    /// `kept` is room for their text. It is megabytes, which the system would otherwise take back
    /// and hand out again for every chunk.
    pub fn read(
        series: &mut Series,
        kept: &mut KeptRows,
        setup: &Setup,
        monitor: Monitor,
    ) -> Result<Self> {
        let columns = &setup.experts.columns;
        let max_lines = MAX_CELLS.div_ceil(columns.len() + CELLS_PER_ROW);

        let mut lines = Vec::new();
        kept.clear();
        while lines.len() < max_lines && !kept.is_full() {
            if !monitor.next_row(series)? {
                break;
            }

            // The forecasts are most of the cells, and are parsed later on all threads.
            series.table.keep_row(kept);
            let outcome = series.table.number(setup.outcome)?;
            lines.push(Line {
                row: series.table.row(),
                series: series.key(),
                time: series.time().to_owned(),
                time_in_state: series.time_in_state().map(str::to_owned),
                delay: read_delay(&mut series.table, setup.delay, outcome)?,
                outcome,
            });
        }

        Ok(Self {
            lines,
            forecasts: series.table.numbers(kept, columns)?,
            experts: columns.len(),
            has_time: series.has_time(),
        })
    }

    pub fn first_series(&self) -> Option<usize> {
        Some(self.lines.first()?.series)
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn table_row(&self, index: usize) -> TableRow<'_> {
        let line = &self.lines[index];
        TableRow {
            time: if self.has_time {
                Some(&line.time)
            } else {
                None
            },
            forecasts: &self.forecasts[index * self.experts..][..self.experts],
            outcome: line.outcome,
            delay: line.delay,
        }
    }

    /// Gives each line to its series. Returns what became of each line, after its index, in order.
    pub fn work_out(&self, tracks: &mut Tracks) -> Vec<(usize, Taken)> {
        let mut lines_by_series: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, line) in self.lines.iter().enumerate() {
            lines_by_series.entry(line.series).or_default().push(index);
        }

        let take_all = |(mut track, lines): (Track, Vec<usize>)| {
            let take = |index: usize| {
                let time_in_state = self.lines[index].time_in_state.as_deref();
                (index, track.take(self.table_row(index), time_in_state))
            };
            lines.into_iter().map(take).collect::<Vec<_>>()
        };
        let assigned = tracks.assign(lines_by_series);
        let by_series: Vec<_> = assigned.into_par_iter().map(take_all).collect();

        let mut in_order: Vec<_> = by_series.into_iter().flatten().collect();
        in_order.sort_by_key(|(index, _)| *index);
        in_order
    }

    /// Writes the forecasts and notes the findings, or fails at the first row that failed.
    pub fn write(
        &self,
        worked_out: Vec<(usize, Taken)>,
        series: &Series,
        setup: &Setup,
        writer: &mut dyn TableWriter,
        findings: &mut Findings,
    ) -> Result<()> {
        for (index, taken) in worked_out {
            let line = &self.lines[index];
            let taken = taken.map_err(|error| locate(error, line, &series.table, setup))?;
            let Some(result) = taken else {
                continue;
            };

            let key = &series.keys()[line.series];
            writer.text(&line.time)?;
            for cell in key {
                writer.text(cell)?;
            }
            writer.number_row(result.forecasts.iter().copied())?;
            findings.add(result, line, key, &setup.experts.names);
            let row = self.table_row(index);
            findings.scales.add(row.forecasts, row.outcome);
        }
        Ok(())
    }
}

impl Findings {
    fn add(&mut self, result: RowResult, line: &Line, key: &[String], experts: &[String]) {
        self.softened += result.softened as u64;

        if let Some(learnt) = result.earlier_outcome {
            self.changed_outcomes.add(ChangedOutcome {
                row: line.row,
                time: line.time.clone(),
                learnt,
                now: line.outcome,
            });
        }

        for outliers in result.outliers {
            // A round that waited may be from an earlier table, where it had another row.
            let (row, time) = match outliers.delayed_round {
                Some(time) => (None, time),
                None => (Some(line.row), line.time.clone()),
            };
            let names = outliers.experts.iter().map(|&expert| &experts[expert]);
            self.outliers.add(OutlierRow {
                row,
                time,
                series: key.to_vec(),
                experts: names.cloned().collect(),
            });
        }
    }
}

/// The current row's delay. A row with no outcome, such as a gap in a grid, needs none.
fn read_delay(table: &mut Table, delay: Delay, outcome: f64) -> Result<u64> {
    let column = match delay {
        Delay::Rounds(rounds) => return Ok(rounds),
        Delay::Column(column) => column,
    };

    let rounds = table.number(column)?;
    if rounds.is_nan() && outcome.is_nan() {
        return Ok(0);
    }
    if rounds.fract() == 0.0 && (0.0..=MAX_DELAY).contains(&rounds) {
        return Ok(rounds as u64);
    }
    let message = "a delay must be a whole number of rounds, 0 or more";
    Err(table.cell_error(column, message))
}

/// An error of the session, with the place in the table that caused it.
fn locate(error: SessionError, line: &Line, table: &Table, setup: &Setup) -> Error {
    match error {
        SessionError::Value(error) => {
            // If no expert in the table is at fault, the outcome is.
            let columns = &setup.experts.columns;
            let column = error.expert().and_then(|expert| columns[expert]);
            table.error_at(line.row, column.unwrap_or(setup.outcome), error)
        }
        SessionError::Time(error) => table.error(format!("row {}: {error}", line.row)),
        SessionError::Remote(error) => remote::unboxed(error),
    }
}
