//! Some rows of a table, on their way from readings to decisions.

use folkmoot::detect::{Decided, Sensed};
use folkmoot::recall::Moment;
use folkmoot_files::Result;
use folkmoot_files::table::Texts;

use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::monitor::Monitor;

/// A block has about this many cells and log-likelihoods, so that it stays in the cache.
const MAX_NUMBERS: usize = 1 << 16;

/// Each list runs by row, and then by agent.
#[derive(Default)]
pub(crate) struct Block {
    pub rows: Vec<Row>,
    pub times: Texts,
    pub cells: Vec<f64>,
    /// The log-likelihoods and the faults, if a later stage needs them.
    pub sensed: Sensed,
    pub together: Decisions,
    /// The baselines' decisions, if there are labels.
    pub alone: Decisions,
    pub averaging: Decisions,
    /// The scores of as many of the network's agents as are shown, from the first.
    pub scores: Vec<f64>,
}

/// What is known of a row beside its time's text and its cells.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub moment: Option<Moment>,
    pub label: Option<usize>,
    /// See [`SensorRows::is_another_fault`].
    pub is_another_fault: bool,
}

impl Row {
    /// Its time in seconds, if that is a date.
    pub fn date(self) -> Option<f64> {
        let date = self.moment.filter(|moment| moment.is_date);
        date.map(|moment| moment.value)
    }
}

/// Decisions as [codes](folkmoot::detect::Agent::decision_code).
#[derive(Default)]
pub(crate) struct Decisions(pub Vec<u32>);

impl Decisions {
    pub fn extend(&mut self, decisions: impl Iterator<Item = Option<usize>>) {
        let code = |decision: Option<usize>| decision.map_or(0, |index| index as u32 + 1);
        self.0.extend(decisions.map(code));
    }

    /// The codes of a row, in a network of so many agents.
    pub fn codes(&self, row: usize, agents: usize) -> &[u32] {
        &self.0[row * agents..][..agents]
    }

    /// The decisions that those stand for.
    pub fn of_row(&self, row: usize, agents: usize) -> impl Iterator<Item = Option<usize>> + Clone {
        let codes = self.codes(row, agents).iter();
        codes.map(decision_of)
    }

    /// One agent's in each row.
    pub fn of_agent(&self, agent: usize, agents: usize) -> impl Iterator<Item = Option<usize>> {
        self.0.iter().skip(agent).step_by(agents).map(decision_of)
    }
}

fn decision_of(&code: &u32) -> Option<usize> {
    (code as usize).checked_sub(1)
}

impl Block {
    /// Starts afresh with the table's next rows, and says whether more may follow.
    pub fn fill(
        &mut self,
        rows: &mut SensorRows,
        sensors: &Sensors,
        monitor: Monitor,
    ) -> Result<bool> {
        self.clear();
        while !self.is_full(sensors) {
            if !rows.advance(monitor)? {
                return Ok(false);
            }
            self.push(rows);
        }
        Ok(true)
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.times.clear();
        self.cells.clear();
        self.sensed.clear();
        self.together.0.clear();
        self.alone.0.clear();
        self.averaging.0.clear();
        self.scores.clear();
    }

    /// Adds the table's current row.
    pub fn push(&mut self, rows: &SensorRows) {
        self.rows.push(Row {
            moment: rows.series.moment(),
            label: rows.label(),
            is_another_fault: rows.is_another_fault(),
        });
        self.times.push_str(rows.series.time());
        self.cells.extend_from_slice(rows.cells());
    }

    /// Where the network's decisions go, with the scores of so many agents.
    pub fn decided(&mut self, agents_shown: usize) -> Decided<'_> {
        Decided {
            codes: &mut self.together.0,
            agents_shown,
            scores: &mut self.scores,
        }
    }

    pub fn is_full(&self, sensors: &Sensors) -> bool {
        self.cells.len() + self.rows.len() * sensors.evidence_len() >= MAX_NUMBERS
    }

    /// The part of one of its lists that belongs to a row.
    pub fn part<'a>(&self, list: &'a [f64], row: usize) -> &'a [f64] {
        let width = list.len() / self.rows.len();
        &list[row * width..][..width]
    }
}
