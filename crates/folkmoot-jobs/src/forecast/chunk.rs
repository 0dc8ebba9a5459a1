//! A batch of rows, whose series are worked out in parallel and written in the table's order.

use std::collections::BTreeMap;

use folkmoot_files::results::TableWriter;
use folkmoot_files::table::{KeptRows, Series};
use rayon::prelude::*;

use super::book::{Book, Row, RowError, Shown};
use super::setup::{Delay, Setup};
use super::{ChangedOutcome, Listed, WildRow};
use crate::{Monitor, Result};

/// About the most cells, and bytes, in a chunk.
const CELLS: usize = 250_000;
const BYTES: u64 = 4 << 20;
const MOST_DELAY: f64 = 1e9;

struct Line {
    row: u64,
    series: usize,
    time: String,
    outcome: f64,
    delay: u64,
}

/// What the summary lists.
#[derive(Default)]
pub(super) struct Findings {
    pub wild: Listed<WildRow>,
    pub changed: Listed<ChangedOutcome>,
    pub softened: u64,
}

pub(super) struct Chunk {
    lines: Vec<Line>,
    /// Each line's forecasts in turn.
    forecasts: Vec<f64>,
    has_time: bool,
}

type Outcomes = Vec<(usize, std::result::Result<Shown, RowError>)>;

impl Chunk {
    pub fn read(series: &mut Series, setup: &Setup, monitor: Monitor) -> Result<Self> {
        let mut chunk = Self {
            lines: Vec::new(),
            forecasts: Vec::new(),
            has_time: series.has_time(),
        };
        let (mut kept, start) = (KeptRows::default(), series.table.progress().0);
        while chunk.lines.len() * (setup.columns.len() + 64) < CELLS
            && series.table.progress().0 - start < BYTES
            && monitor.next_row(series)?
        {
            let table = &mut series.table;
            table.keep_row(&mut kept);
            let delay = match setup.delay {
                Delay::Rounds(rounds) => rounds,
                Delay::Column(column) => match table.number(column)? {
                    rounds if rounds.fract() == 0.0 && (0.0..=MOST_DELAY).contains(&rounds) => {
                        rounds as u64
                    }
                    _ => {
                        return Err(table.cell_error(
                            column,
                            "a delay must be a whole number of rounds, 0 or more",
                        ));
                    }
                },
            };
            let (row, outcome) = (table.row(), table.number(setup.outcome)?);
            chunk.lines.push(Line {
                row,
                series: series.key(),
                time: series.time().to_owned(),
                outcome,
                delay,
            });
        }
        Ok(Self {
            forecasts: series.table.numbers(&kept, &setup.columns)?,
            ..chunk
        })
    }

    pub fn first_series(&self) -> usize {
        self.lines[0].series
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Gives each line to its series' book, and returns what became of each, in order.
    pub fn work_out(&self, books: &mut [Book]) -> Outcomes {
        let mut lines_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        self.lines
            .iter()
            .enumerate()
            .for_each(|(index, line)| lines_of.entry(line.series).or_default().push(index));
        let width = self.forecasts.len() / self.lines.len();
        let work = |(book, lines): (&mut Book, &Vec<usize>)| {
            let take = |&index: &usize| {
                let Line {
                    time,
                    outcome,
                    delay,
                    ..
                } = &self.lines[index];
                let (time, forecasts) = (
                    self.has_time.then_some(time.as_str()),
                    &self.forecasts[index * width..][..width],
                );
                (
                    index,
                    book.take(&Row {
                        time,
                        forecasts,
                        outcome: *outcome,
                        delay: *delay,
                    }),
                )
            };
            lines.iter().map(take).collect::<Outcomes>()
        };
        let busy: Vec<_> = books
            .iter_mut()
            .enumerate()
            .filter_map(|(series, book)| Some((book, lines_of.get(&series)?)))
            .collect();
        let mut outcomes: Outcomes = busy
            .into_par_iter()
            .map(work)
            .collect::<Vec<_>>()
            .into_iter()
            .flatten()
            .collect();
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes
    }

    /// Writes the forecasts, or fails at the first row that did.
    pub fn write(
        &self,
        outcomes: Outcomes,
        series: &Series,
        setup: &Setup,
        table: &mut dyn TableWriter,
        findings: &mut Findings,
    ) -> Result<()> {
        for (line, (_, shown)) in self.lines.iter().zip(outcomes) {
            let shown = shown.map_err(|error| match error {
                RowError::Time(message) => {
                    series.table.error(format!("row {}: {message}", line.row))
                }
                RowError::Host(error) => error,
                RowError::Value(error) => {
                    let column = error
                        .expert()
                        .and_then(|expert| setup.columns[expert])
                        .unwrap_or(setup.outcome);
                    series.table.error_at(line.row, column, error)
                }
            })?;
            let key = &series.keys()[line.series];
            if !shown.forecasts.is_empty() {
                [&line.time]
                    .into_iter()
                    .chain(key)
                    .try_for_each(|text| table.text(text))?;
                table.number_row(shown.forecasts)?;
            }
            findings.softened += shown.softened as u64;
            if let Some(learnt) = shown.earlier_outcome {
                findings.changed.add(ChangedOutcome {
                    row: line.row,
                    time: line.time.clone(),
                    learnt,
                    now: line.outcome,
                });
            }
            for (time, experts) in shown.wild {
                let (row, experts) = (
                    time.is_none().then_some(line.row),
                    experts
                        .iter()
                        .map(|&expert| setup.experts[expert].clone())
                        .collect(),
                );
                findings.wild.add(WildRow {
                    row,
                    time: time.unwrap_or_else(|| line.time.clone()),
                    series: key.clone(),
                    experts,
                });
            }
        }
        Ok(())
    }
}
