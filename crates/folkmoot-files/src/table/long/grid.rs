//! A row for each time of a regular grid, with each source's last reading at or before it.

use std::iter;
use std::sync::Arc;

use super::pace::Pace;
use super::reading::{EARLIER_RUN, Reading, Value};
use super::sources::Role;
use super::span::{GridPlan, spell_time};
use super::spool::Replay;
use super::wide::{BatchBuilder, Wide};
use crate::error::Result;
use crate::table::frame::Batch;

/// A source's last reading.
#[derive(Clone, Copy)]
struct Held {
    time: i64,
    value: Value,
    row: u64,
}

/// How far a series has come.
#[derive(Clone, Copy)]
struct Progress {
    /// The time of its next row.
    next: i64,
    /// The file's row of its last reading.
    row: u64,
}

/// Turns readings that are in order of time into rows.
pub(super) struct Grid {
    wide: Arc<Wide>,
    plan: Arc<GridPlan>,
    replay: Replay,
    /// For each column, the greatest age at which a reading counts.
    max_ages: Vec<i64>,
    /// By series and then column.
    held: Vec<Held>,
    /// For each series.
    progress: Vec<Progress>,
    /// Once the readings have run out, the series that have had their last rows.
    finished: usize,
    spelling: String,
}

impl Grid {
    pub fn new(wide: Arc<Wide>, plan: Arc<GridPlan>) -> Result<Self> {
        // An outcome that was held would be learnt from again and again.
        let max_age = |role: Role| match role {
            Role::Outcome => Pace::own_row(plan.pace.period),
            Role::Data | Role::Label => plan.pace.max_age,
        };
        let nothing = Held {
            time: i64::MIN,
            value: Value::BLANK,
            row: EARLIER_RUN,
        };
        let start = |next: i64| Progress { next, row: 0 };

        Ok(Self {
            replay: wide.collected.spool.replay()?,
            max_ages: wide.sources().map(|source| max_age(source.role)).collect(),
            held: vec![nothing; plan.spans.len() * wide.chosen.len()],
            progress: plan.spans.iter().map(|span| start(span.first)).collect(),
            finished: 0,
            spelling: String::new(),
            wide,
            plan,
        })
    }

    /// The next rows, unless there are no more.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let wide = self.wide.clone();
        let mut batch = BatchBuilder::new(&wide);
        while !batch.is_full() && self.finished < self.progress.len() {
            let Some((time, reading)) = self.replay.reading() else {
                if !self.add_row_before(i64::MAX, self.finished, &mut batch) {
                    self.finished += 1;
                }
                continue;
            };

            // A row is made before any later reading is looked at.
            if !self.add_row_before(time as i64, reading.series as usize, &mut batch) {
                self.hold(time as i64, reading)?;
                self.replay.advance()?;
            }
        }
        Ok(batch.finish())
    }

    /// Adds a series' next row if that is before a time, and says whether it did.
    #[inline]
    fn add_row_before(&mut self, limit: i64, series: usize, batch: &mut BatchBuilder) -> bool {
        let Progress { next, row } = self.progress[series];
        if next >= limit || next > self.plan.spans[series].last {
            return false;
        }
        self.progress[series].next += self.plan.pace.period;

        self.spelling.clear();
        spell_time(
            &self.wide.collected,
            self.plan.pace,
            next,
            &mut self.spelling,
        );
        let held = &self.held[series * self.max_ages.len()..];
        let values = held.iter().zip(&self.max_ages).map(|(held, max_age)| {
            if held.time >= next - max_age {
                held.value
            } else {
                Value::BLANK
            }
        });
        batch.push(iter::once(&*self.spelling), series, row, values);
        true
    }

    #[inline]
    fn hold(&mut self, time: i64, reading: Reading) -> Result<()> {
        let Some(place) = self.wide.places[reading.source as usize] else {
            return Ok(());
        };
        let Reading { value, row, .. } = reading;
        let series = reading.series as usize;
        if row != EARLIER_RUN {
            self.progress[series].row = row;
        }
        if value == Value::BLANK {
            return Ok(());
        }

        let held = &mut self.held[series * self.max_ages.len() + place];
        let replaces = time > held.time || held.row == EARLIER_RUN || self.plan.later_row_wins;
        if !replaces {
            match held.value.merged(value) {
                None => return Err(self.wide.conflict(reading.source, [held.row, row])),
                Some(merged) if merged == held.value => return Ok(()),
                Some(_) => {}
            }
        }
        *held = Held { time, value, row };
        Ok(())
    }
}
