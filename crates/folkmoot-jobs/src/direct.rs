//! The main result of `forecast` or `detect` on a table of numbers, and nothing else.
//!
//! The table's first rows go through the job's own opening, which settles what each column is. All
//! the rows then go straight from memory to the mathematics. No row is scored, and there is no
//! summary. An error does not say which row caused it, so run the whole job to learn that.

use std::ops::Range;

use folkmoot::detect::{Detector, Sensed};
use folkmoot::forecast::Backtest;
use folkmoot::limits::{HYPOTHESES, MAGNITUDE};
use folkmoot_files::table::{Matrix, Series};
use folkmoot_files::{Error, Result};

use crate::detect::sensors::Sensors;
use crate::monitor::Monitor;
use crate::pipeline;

/// A block of rows has about this many cells, so that it stays in the cache.
const BLOCK_CELLS: usize = 1 << 16;
/// Columns are turned into rows so many at a time.
const TILE_ROWS: usize = 8;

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

/// Some columns of a matrix, a few rows at a time.
struct Blocks<'a> {
    matrix: Matrix<'a>,
    columns: &'a [usize],
    monitor: Monitor<'a>,
    /// The rows that have been handed out.
    passed: usize,
    /// Room for cells that do not lie row after row. Another thread could gather them, but that
    /// takes half as long again where the cores share no cache.
    gathered: Vec<f64>,
}

impl<'a> Blocks<'a> {
    fn new(matrix: Matrix<'a>, columns: &'a [usize], monitor: Monitor<'a>) -> Self {
        Self {
            matrix,
            columns,
            monitor,
            passed: 0,
            gathered: Vec::new(),
        }
    }

    fn has_more(&self) -> bool {
        self.passed < self.matrix.rows()
    }

    /// The next rows, and their cells row after row.
    fn advance(&mut self) -> Result<(Range<usize>, &[f64])> {
        let matrix = self.matrix;
        let start = self.passed;
        self.monitor
            .report(start as u64, Some(matrix.rows() as u64))?;

        let length = BLOCK_CELLS.div_ceil(matrix.width());
        self.passed = matrix
            .rows()
            .min(start + length.next_multiple_of(TILE_ROWS));
        let cells = matrix.cells(start..self.passed, self.columns, &mut self.gathered);
        Ok((start..self.passed, cells))
    }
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
        let mut blocks = Blocks::new(matrix, &self.columns, monitor);
        while blocks.has_more() {
            let (rows, forecasts) = blocks.advance()?;
            let outcomes = &outcomes[rows];
            check_magnitudes(outcomes)?;
            let taken = self.backtest.take(forecasts, outcomes, &mut issued);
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
    /// The codes are narrowed, since fresh memory for them takes a good part of the time.
    pub fn run(mut self, matrix: Matrix, monitor: Monitor) -> Result<Vec<u16>> {
        const { assert!(HYPOTHESES <= u16::MAX as usize) };

        let mut reader = self.detector.clone();
        let mut codes = Vec::with_capacity(matrix.rows() * self.sensors.agents.len());
        let mut of_block = Vec::new();
        let mut decide = |evidence: &[f64]| {
            let decided = self.detector.step_rows(evidence, &mut of_block);
            codes.extend(of_block.drain(..).map(|code| code as u16));
            decided.map_err(Error::input)
        };
        let mut blocks = Blocks::new(matrix, &self.columns, monitor);
        if self.sensors.model.is_none() {
            while blocks.has_more() {
                let (_, evidence) = blocks.advance()?;
                decide(evidence)?;
            }
            return Ok(codes);
        }

        // Reading takes about as long as deciding, so each has a thread.
        let read = |sensed: &mut Sensed| {
            sensed.clear();
            let (rows, readings) = blocks.advance()?;
            check_magnitudes(readings)?;
            self.sensors
                .read_rows(&mut reader, rows.len(), readings, false, sensed)?;
            Ok(blocks.has_more())
        };
        pipeline::run(read, &mut [&mut |sensed| decide(&sensed.evidence)])?;
        Ok(codes)
    }
}
