//! Which sensors were not sound and when, and the rows that got no decision.

use std::collections::BTreeMap;

use folkmoot::detect::{Agent, Condition, RowFault};
use folkmoot::list_of_at_most;
use serde::Serialize;

use super::block::Block;
use super::sensors::Sensors;
use crate::notes::Notes;
use crate::phrases::{counted, span};

/// The sensors that a note names before it only counts the rest.
pub(super) const SENSORS_NAMED: usize = 6;

/// One thing that was wrong with one sensor.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ailment {
    /// The column, or the agent if that was muted.
    pub name: String,
    /// What was wrong.
    pub condition: Condition,
    /// The number of rows. They need not follow each other.
    pub rows: u64,
    /// The agent that reads the column, or that was muted.
    pub agent: String,
    /// The time of the first of those rows.
    pub first: String,
    /// That of the last.
    pub last: String,
}

/// The rows at which something held.
#[derive(Default)]
struct Rows {
    count: u64,
    first: String,
    last: String,
    last_row: u64,
}

impl Rows {
    /// Counts a row, however often it is given. Rows are numbered from 1.
    fn add(&mut self, row: u64, time: &str) {
        if row == self.last_row {
            return;
        }
        if self.count == 0 {
            time.clone_into(&mut self.first);
        }
        time.clone_into(&mut self.last);
        self.last_row = row;
        self.count += 1;
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    condition: Condition,
    agent: usize,
    /// Among the agent's own. A muted agent has none.
    column: Option<usize>,
}

/// Counts the agents' faults, row by row.
#[derive(Default)]
pub(super) struct Health {
    /// In the blocks that have ended.
    rows: u64,
    ailing: BTreeMap<Subject, Rows>,
    /// The rows at which some agent decided nothing.
    undecided: Rows,
}

impl Health {
    /// Takes the agents as they are after a row of the current block. It may be spared a row in
    /// which nothing is wrong.
    pub fn add(&mut self, row: usize, time: &str, agents: &[Agent]) {
        let number = self.rows + row as u64 + 1;
        if agents.iter().any(|agent| agent.decision().is_none()) {
            self.undecided.add(number, time);
        }

        let mut count = |condition, agent, column| {
            let subject = Subject {
                condition,
                agent,
                column,
            };
            self.ailing.entry(subject).or_default().add(number, time);
        };
        for (index, agent) in agents.iter().enumerate() {
            for fault in &agent.faults {
                count(fault.condition, index, Some(fault.column));
            }
            if let Some(muted) = agent.muted {
                count(Condition::Muted, muted, None);
            }
        }
    }

    /// Ends a block, and takes its faults if other agents read it.
    pub fn end_block(&mut self, block: &Block) {
        let first_row = self.rows + 1;
        self.rows += block.rows.len() as u64;
        for &RowFault { row, agent, fault } in &block.sensed.faults {
            let subject = Subject {
                condition: fault.condition,
                agent,
                column: Some(fault.column),
            };
            let rows = self.ailing.entry(subject).or_default();
            rows.add(first_row + row as u64, block.times.get(row));
        }
    }

    pub fn undecided_rows(&self) -> u64 {
        self.undecided.count
    }

    /// By condition, and then with the most rows first.
    pub fn ailments(&self, sensors: &Sensors) -> Vec<Ailment> {
        let ailment = |(subject, rows): (&Subject, &Rows)| {
            let agent = sensors.agents.get(subject.agent)?;
            let mut name = agent;
            if let Some(column) = subject.column {
                // A remembered row may be from a model that had more columns.
                let model = sensors.model.as_ref()?;
                name = model.agents()[subject.agent].columns().get(column)?;
            }
            Some(Ailment {
                name: name.clone(),
                condition: subject.condition,
                rows: rows.count,
                agent: agent.clone(),
                first: rows.first.clone(),
                last: rows.last.clone(),
            })
        };
        let mut ailments: Vec<Ailment> = self.ailing.iter().filter_map(ailment).collect();
        ailments.sort_by(|a, b| a.condition.cmp(&b.condition).then(b.rows.cmp(&a.rows)));
        ailments
    }

    pub fn note_undecided(&self, is_scored: bool, notes: &mut Notes) {
        let rows = &self.undecided;
        if rows.count == 0 {
            return;
        }
        let mut note = format!(
            "An agent with no evidence makes no decision, and its cell is empty. That happened \
             in {}.",
            when(rows.count, &rows.first, &rows.last)
        );
        if is_scored {
            note += " The scores count such a cell as wrong.";
        }
        notes.push(note);
    }
}

/// Adds a note for each condition, which says what was done about it.
pub(super) fn note_ailments(ailments: &[Ailment], is_alarm: bool, notes: &mut Notes) {
    for alike in ailments.chunk_by(|a, b| a.condition == b.condition) {
        let (what, done) = match (alike[0].condition, is_alarm) {
            (Condition::Stuck, true) => ("Columns that were stuck", "An alarm still counts them."),
            (Condition::Stuck, false) => (
                "Columns that were stuck",
                "A stuck column is left out, unless it rests as a contact may, or as it did in \
                 some fault. One that may be saturated keeps a small say.",
            ),
            (Condition::Silent, _) => (
                "Columns that were silent",
                "A silent column gives no evidence.",
            ),
            (Condition::OutOfRange, true) => (
                "Columns that were out of range",
                "Such a reading counts towards the alarm.",
            ),
            (Condition::OutOfRange, false) => (
                "Columns that were out of range",
                "Such a reading counts as the most extreme one of training, or as missing if it \
                 repeats as an error code does.",
            ),
            (Condition::Muted, _) => (
                "Agents that were muted",
                "Their scores were unlike any in training, and counted only to break a near tie.",
            ),
        };
        let sensors = alike.iter().map(|ailment| {
            let rows = when(ailment.rows, &ailment.first, &ailment.last);
            format!("`{}` in {rows}", ailment.name)
        });
        notes.push(format!(
            "{what}: {}. {done}",
            list_of_at_most(SENSORS_NAMED, sensors)
        ));
    }
}

/// Such as "3 rows (10 to 14)".
fn when(rows: u64, first: &str, last: &str) -> String {
    let times = span([first.to_owned(), last.to_owned()]);
    format!("{} ({times})", counted(rows, "row"))
}
