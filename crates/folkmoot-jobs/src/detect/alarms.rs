//! When an alarm sounded, and which agent contributed most.

use std::cmp::Reverse;

use folkmoot::detect::Agent;
use folkmoot_files::Result;
use folkmoot_files::results::{Field, TableWriter};
use serde::Serialize;

use crate::run::Run;

const ALARMS: &str = "alarms.csv";

/// How much an alarm sounded.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sounded {
    /// The rows at which it sounded at the first agent.
    pub alarm_rows: u64,
    /// The agents that contributed most at some of those, with the most rows first.
    pub suspects: Vec<Suspect>,
}

/// An agent that contributed most to an alarm.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suspect {
    /// Its name.
    pub name: String,
    /// The rows at which it did.
    pub rows: u64,
}

/// Writes a line for each spell of alarm at the first agent.
pub(super) struct Alarms<'a> {
    table: Box<dyn TableWriter>,
    names: &'a [String],
    /// The rows at which each agent was the suspect.
    all_rows: Vec<u64>,
    /// The same for the current spell.
    spell_rows: Vec<u64>,
    is_sounding: bool,
    start: String,
    end: String,
}

impl<'a> Alarms<'a> {
    pub fn start(run: &mut Run, names: &'a [String]) -> Result<Self> {
        let fields = vec![
            Field::text("start"),
            Field::text("end"),
            Field::count("rows"),
            Field::text("suspect"),
        ];
        Ok(Self {
            table: run.table(ALARMS, fields)?,
            names,
            all_rows: vec![0; names.len()],
            spell_rows: vec![0; names.len()],
            is_sounding: false,
            start: String::new(),
            end: String::new(),
        })
    }

    pub fn add(&mut self, time: &str, agents: &[Agent]) -> Result<()> {
        // Agents that hear each other late have their false alarms at different rows. Counting
        // those of all would multiply the rate.
        let suspect = agents[0].suspect;
        let Some(suspect) = suspect.filter(|&suspect| suspect < self.names.len()) else {
            return self.end_spell();
        };

        if !self.is_sounding {
            self.is_sounding = true;
            time.clone_into(&mut self.start);
        }
        time.clone_into(&mut self.end);
        self.all_rows[suspect] += 1;
        self.spell_rows[suspect] += 1;
        Ok(())
    }

    fn end_spell(&mut self) -> Result<()> {
        if !self.is_sounding {
            return Ok(());
        }
        let rows = &mut self.spell_rows;
        let suspect = (0..rows.len()).min_by_key(|&agent| Reverse(rows[agent]));
        self.table.text(&self.start)?;
        self.table.text(&self.end)?;
        self.table.count(rows.iter().sum())?;
        self.table.text(&self.names[suspect.unwrap_or(0)])?;

        rows.fill(0);
        self.is_sounding = false;
        self.table.end_row()
    }

    pub fn finish(mut self) -> Result<Sounded> {
        self.end_spell()?;
        self.table.finish()?;

        let mut suspects = Vec::new();
        for (name, &rows) in self.names.iter().zip(&self.all_rows) {
            if rows > 0 {
                let name = name.clone();
                suspects.push(Suspect { name, rows });
            }
        }
        suspects.sort_by_key(|suspect| Reverse(suspect.rows));
        Ok(Sounded {
            alarm_rows: self.all_rows.iter().sum(),
            suspects,
        })
    }
}
