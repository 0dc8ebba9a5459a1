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

fn blocks(matrix: Matrix) -> impl Iterator<Item = Range<usize>> + use<> {
    let rows = matrix.rows();
    let length = BLOCK_CELLS.div_ceil(matrix.width());
    let starts = (0..rows).step_by(length);
    starts.map(move |start| start..rows.min(start + length))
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
        check_magnitudes(outcomes)?;
        let mut issued = Vec::with_capacity(outcomes.len());
        let mut buffer = Vec::new();
        for rows in blocks(matrix) {
            monitor.report(rows.start as u64, Some(matrix.rows() as u64))?;
            let forecasts = matrix.part(rows.clone(), &self.columns, &mut buffer);
            let taken = self.backtest.take(forecasts, &outcomes[rows], &mut issued);
            taken.map_err(Error::input)?;
        }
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
        let report = |row: usize| monitor.report(row as u64, Some(matrix.rows() as u64));
        let mut buffer = Vec::new();

        if self.sensors.model.is_none() {
            for rows in blocks(matrix) {
                report(rows.start)?;
                decide(matrix.part(rows, &self.columns, &mut buffer))?;
            }
            return Ok(codes);
        }

        // Reading takes about as long as deciding, so each has a thread.
        let mut blocks = blocks(matrix);
        let read = |sensed: &mut Sensed| {
            sensed.clear();
            let Some(rows) = blocks.next() else {
                return Ok(false);
            };
            report(rows.start)?;
            let readings = matrix.part(rows.clone(), &self.columns, &mut buffer);
            check_magnitudes(readings)?;
            self.sensors
                .read_rows(&mut reader, rows.len(), readings, false, sensed)?;
            Ok(rows.end < matrix.rows())
        };
        pipeline::run(read, &mut [&mut |sensed| decide(&sensed.evidence)])?;
        Ok(codes)
    }
}
