//! The main result of `forecast` or `detect` on a table of numbers, and nothing else.
//!
//! The table's first rows go through the job's own opening, which settles what each column is. All
//! the rows then go straight from memory to the mathematics. No row is scored, and there is no
//! summary. An error does not say which row caused it, so run the whole job to learn that.

use std::ops::Range;

use folkmoot::detect::{Detector, Sensed};
use folkmoot::forecast::Backtest;
use folkmoot::limits::MAGNITUDE;
use folkmoot_files::table::{Matrix, Series};
use folkmoot_files::{Error, Result};

use crate::detect::sensors::Sensors;
use crate::monitor::Monitor;
use crate::pipeline;

/// A block of rows has about this many cells, so that it stays in the cache.
const BLOCK_CELLS: usize = 1 << 16;

/// The columns of a table that come before its matrix's, such as an index of times.
#[derive(Debug, Clone, Copy)]
pub struct Leading(pub usize);

impl Leading {
    /// The places of some columns in the matrix. It is `None` if any is not in it, or if the rows
    /// have a time that might say something other than their order.
    pub(crate) fn places(
        self,
        columns: impl IntoIterator<Item = Option<usize>>,
        table: &Series,
    ) -> Option<Vec<usize>> {
        let Self(leading) = self;
        let has_own_time = table.time_columns().iter().any(|&column| column >= leading);
        if has_own_time || table.has_issue_times() || !table.key_names().is_empty() {
            return None;
        }
        let place = |column: Option<usize>| column?.checked_sub(leading);
        columns.into_iter().map(place).collect()
    }
}

/// Some rows, and their cells.
type Gathered = (Range<usize>, Vec<f64>);

fn block_rows(matrix: Matrix) -> usize {
    BLOCK_CELLS.div_ceil(matrix.width())
}

fn blocks(matrix: Matrix) -> impl Iterator<Item = Range<usize>> + use<> {
    let rows = matrix.rows();
    let length = block_rows(matrix);
    let starts = (0..rows).step_by(length);
    starts.map(move |start| start..rows.min(start + length))
}

/// Gives `take` each block's rows, with their cells in some columns. Cells that do not lie row
/// after row are gathered on this thread, while another takes the block before.
fn take_blocks(
    matrix: Matrix,
    columns: &[usize],
    monitor: Monitor,
    mut take: impl FnMut(Range<usize>, &[f64]) -> Result<()> + Send,
) -> Result<()> {
    let report = |row: usize| monitor.report(row as u64, Some(matrix.rows() as u64));
    let mut blocks = blocks(matrix);
    if let Some(cells) = matrix.as_rows_of(columns) {
        for (rows, own) in blocks.zip(cells.chunks(block_rows(matrix) * columns.len())) {
            report(rows.start)?;
            take(rows, own)?;
        }
        return Ok(());
    }

    let gather = |(rows, cells): &mut Gathered| {
        *rows = blocks.next().unwrap_or_default();
        report(rows.start)?;
        matrix.gather(rows.clone(), columns, cells);
        Ok(rows.end < matrix.rows())
    };
    pipeline::run(
        gather,
        &mut [&mut |(rows, cells)| take(rows.clone(), cells)],
    )
}

fn check_magnitudes(values: &[f64]) -> Result<()> {
    // With no early exit, this loop is vectorised.
    let is_too_large = |any, value: &f64| any | (value.abs() > MAGNITUDE);
    if values.iter().fold(false, is_too_large) {
        return Err(Error::input("a number is out of range"));
    }
    Ok(())
}

/// A central forecaster, and the columns of its experts.
pub struct Forecasting {
    pub(crate) backtest: Backtest,
    pub(crate) columns: Vec<usize>,
}

impl Forecasting {
    /// The forecast of each row, given the whole table and an outcome for each row.
    pub fn run(mut self, matrix: Matrix, outcomes: &[f64], monitor: Monitor) -> Result<Vec<f64>> {
        let mut issued = Vec::with_capacity(outcomes.len());
        take_blocks(matrix, &self.columns, monitor, |rows, forecasts| {
            let outcomes = &outcomes[rows];
            check_magnitudes(outcomes)?;
            let taken = self.backtest.take(forecasts, outcomes, &mut issued);
            taken.map_err(Error::input)
        })?;
        Ok(issued)
    }
}

/// A network of detecting agents, and the columns of their cells.
pub struct Detecting {
    pub(crate) sensors: Sensors,
    pub(crate) detector: Detector,
    pub(crate) columns: Vec<usize>,
}

impl Detecting {
    /// The agents' names.
    pub fn agents(&self) -> &[String] {
        &self.sensors.agents
    }

    /// The hypotheses' names.
    pub fn hypotheses(&self) -> &[String] {
        &self.sensors.hypotheses
    }

    /// Each agent's [decision](folkmoot::detect::Agent::decision_code) in each row of the table.
    pub fn run(mut self, matrix: Matrix, monitor: Monitor) -> Result<Vec<u32>> {
        let mut reader = self.detector.clone();
        let mut codes = Vec::with_capacity(matrix.rows() * self.sensors.agents.len());
        let mut decide = |evidence: &[f64]| {
            let decided = self.detector.step_rows(evidence, &mut codes);
            decided.map_err(Error::input)
        };
        if self.sensors.model.is_none() {
            take_blocks(matrix, &self.columns, monitor, |_, evidence| {
                decide(evidence)
            })?;
            return Ok(codes);
        }

        // Reading takes about as long as deciding, so each has a thread.
        let mut blocks = blocks(matrix);
        let mut readings = Vec::new();
        let read = |sensed: &mut Sensed| {
            sensed.clear();
            let rows = blocks.next().unwrap_or_default();
            monitor.report(rows.start as u64, Some(matrix.rows() as u64))?;
            matrix.gather(rows.clone(), &self.columns, &mut readings);
            check_magnitudes(&readings)?;
            self.sensors
                .read_rows(&mut reader, rows.len(), &readings, false, sensed)?;
            Ok(rows.end < matrix.rows())
        };
        pipeline::run(read, &mut [&mut |sensed| decide(&sensed.evidence)])?;
        Ok(codes)
    }
}
