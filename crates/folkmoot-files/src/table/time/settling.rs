//! Settling how a column's dates are read, as far as a job or a state needs it.

use std::ops::ControlFlow;

use super::column::TimeColumn;
use super::fields::{FieldOrder, Orders, Readings};
use super::meeting::{Meeting, check_needs_no_dates, saved_reader};
use super::naming::is_standard;
use super::numbers::{Numbering, number};
use super::saved::{SavedTimes, StateTimes, TimeHabits};
use super::survey::{Survey, scan};
use super::ticks::TimeUnit;
use crate::error::Result;
use crate::table::former::FormerSpelling;
use crate::table::reader::Table;
use crate::table::sample::Sample;
use crate::table::words::is_missing;

impl TimeColumn {
    /// What the whole table shows of its dates. It is read only as far as is needed.
    fn survey(&self, table: &Table) -> Result<Survey> {
        let mut survey = Survey::among(self.readings.possible);
        if self.starts_open && self.readings.possible.is_open() {
            scan(table, &self.cells, |time, text| survey.add(time, text))?;
        }
        Ok(survey)
    }

    fn settle(&mut self, possible: Orders, guess: FieldOrder, stake: &'static str) {
        self.readings = Readings::among(possible);
        self.order = possible.settled().unwrap_or(guess);
        self.stake = Some(stake);
    }

    /// Demands the true instant of each row, and not only the rows' order. It fails if the dates
    /// could be read in two ways. From here on, so does reading a time that is not understood.
    /// The table must be at its header.
    pub fn require_instants(&mut self, table: &Table) -> Result<()> {
        self.ranked = None;
        self.require(table, "the rows' times", |_| false)
    }

    /// The same for two columns of one table, of which either may show how both are read.
    pub fn require_instants_with(&mut self, other: &mut Self, table: &Table) -> Result<()> {
        self.readings = Readings::among(self.survey(table)?.possible());
        other.readings = Readings::among(other.survey(table)?.possible());
        self.read_like(other);
        other.read_like(self);

        self.require_instants(table)?;
        if let Some(state) = &mut self.state {
            state.habits.order = self.readings.possible.settled().or(state.habits.order);
        }
        other.require_instants(table)
    }

    /// The same for rows that are only to be sorted, so that dates may be read in two ways if both
    /// give them one order.
    pub fn require_order(&mut self, table: &Table) -> Result<()> {
        self.require(table, "the order of the rows", Survey::readings_sort_alike)
    }

    fn require(
        &mut self,
        table: &Table,
        stake: &'static str,
        may_stay_open: fn(&Survey) -> bool,
    ) -> Result<()> {
        let survey = self.survey(table)?;
        let possible = survey.possible();
        if let Some(example) = survey.example(possible)
            && !may_stay_open(&survey)
        {
            return Err(table.error(example.question(possible, stake)));
        }
        self.settle(possible, survey.likeliest(None, possible), stake);
        self.is_strict = true;
        Ok(())
    }

    /// Reads dates that are open as the other column's are read, since both have one source.
    pub fn read_like(&mut self, other: &Self) {
        if let Some(shared) = self.readings.possible.shared_with(other.readings.possible) {
            self.readings = Readings::among(shared);
            self.keep_order_possible();
        }
    }

    /// Settles all that is needed to tell which rows a state has seen.
    pub(super) fn go_on_from(
        &mut self,
        saved: &SavedTimes,
        table: &Table,
        sample: &Sample,
    ) -> Result<()> {
        // A state may know `01.2024` as a number.
        if self.cells.columns.len() == 1 && saved.texts().any(|text| number(text).is_some()) {
            self.cells.calendar = None;
        }
        let first_cells = sample.texts(self.cells.columns[0]);
        let numbers: Vec<f64> = first_cells.filter_map(number).collect();
        let former = table.former_spelling(self.cells.columns[0]);
        let reader = saved_reader(saved, &mut self.cells.reader, &numbers, former);
        let former_unit = match former {
            Some(FormerSpelling::Milliseconds) => Some(TimeUnit::Millisecond),
            _ => table.is_frame().then_some(TimeUnit::Microsecond),
        };
        self.key_unit = former_unit.filter(|&unit| saved.are_whole(unit));
        let meeting = Meeting {
            table,
            cells: &self.cells,
            saved,
            saved_reader: &reader,
        };

        let mut kinds_fit = Ok(());
        if saved.has_rows() {
            // This stands if no time is understood.
            let mut texts = sample.texts(self.cells.columns[0]);
            if let Some(text) = texts.find(|text| !is_missing(text)) {
                kinds_fit = check_needs_no_dates(saved, table, text);
            }
            scan(table, &self.cells, |time, text| {
                kinds_fit = meeting.check_kinds(time, text);
                ControlFlow::Break(())
            })?;
        }
        kinds_fit?;

        let agreement = meeting.agree(&self.survey(table)?)?;
        self.settle(
            agreement.table,
            agreement.guess,
            "which rows the state has seen",
        );

        let is_open = (self.starts_open && agreement.table.is_open())
            || (agreement.state_has_open_dates && agreement.state.is_open());
        let mut habits = self.habits(table);
        habits.order = agreement.table.settled().or(saved.habits.order);
        // A grid spells times of its own, and the next run has the file's to read.
        if let Some(reshaped) = &table.reshaped {
            habits = reshaped.habits.clone();
        }
        habits.is_open = is_open;
        self.state = Some(StateTimes {
            habits,
            was_open: saved.habits.is_open || agreement.state_has_open_dates,
            reader,
            settled: agreement.state.settled(),
            guess: agreement.guess,
        });
        Ok(())
    }

    /// Those that do not depend on what was saved.
    fn habits(&self, table: &Table) -> TimeHabits {
        let mut habits = TimeHabits::default();
        let is_found_by_name = is_standard(&self.name) && self.passed_over.is_empty();
        if !is_found_by_name {
            let name_of = |&column: &usize| table.columns()[column].clone();
            habits.columns = self.columns().iter().map(name_of).collect();
        }

        let reader = &self.cells.reader;
        let format = reader
            .format
            .as_ref()
            .filter(|format| format.order.is_none());
        habits.format = format.map(|format| format.text.clone());
        if matches!(reader.numbering, Numbering::Epoch(2..)) {
            habits.numbering = Some(reader.numbering);
        }
        habits
    }
}
