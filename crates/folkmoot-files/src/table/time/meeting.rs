//! Bringing a table's times and a state's to one reading, so that they can be compared.

use std::ops::ControlFlow;

use folkmoot::{Setting, message};

use super::cells::TimeCells;
use super::fields::{FieldOrder, Orders};
use super::numbers::{Numbering, number};
use super::overlap::{Overlap, Reading};
use super::ranks::Form;
use super::reader::TimeReader;
use super::saved::SavedTimes;
use super::survey::{Survey, scan};
use super::value::Time;
use crate::error::Result;
use crate::table::former::FormerSpelling;
use crate::table::reader::Table;
use crate::text::excerpt;

/// What reads the saved times. One number seldom shows what it stands for, so the table's reader
/// and this one take each other's word. `numbers` are the table's first, and `former` is about
/// its column.
pub(super) fn saved_reader(
    saved: &SavedTimes,
    table_reader: &mut TimeReader,
    numbers: &[f64],
    former: Option<FormerSpelling>,
) -> TimeReader {
    let mut reader = TimeReader::default();
    reader.format.clone_from(&table_reader.format);
    if let Some(FormerSpelling::Periods(period)) = former {
        let mut periods = TimeReader::default();
        periods.period = Some(period);
        let is_a_count = |text| period.count_in(text).is_some() && periods.read(text).is_some();
        if saved.texts().next_back().is_some_and(is_a_count) {
            return periods;
        }
    }

    let Some(mut numbering) = Numbering::of(saved.texts().filter_map(number), None) else {
        return reader;
    };

    if !numbers.is_empty() {
        match (numbering, table_reader.numbering, saved.habits.numbering) {
            // A clock that has run out of the range of likely epochs.
            (_, Numbering::Count, Some(earlier)) => table_reader.numbering = earlier,
            (_, Numbering::Count, None) => numbering = Numbering::Count,
            (Numbering::Count, ..) => table_reader.numbering = Numbering::Count,
            // From 2033 on, some epochs have the digits of a date and an hour.
            (Numbering::SECONDS, Numbering::Packed(1), _) if is_near_saved(numbers[0], saved) => {
                table_reader.numbering = Numbering::SECONDS;
            }
            _ => {}
        }
    }
    reader.numbering = numbering;
    reader
}

/// Whether a number of seconds is within a year of the last saved one.
fn is_near_saved(seconds: f64, saved: &SavedTimes) -> bool {
    let last = saved.texts().next_back().and_then(number);
    last.is_some_and(|last| (seconds - last).abs() < 365.0 * 86_400.0)
}

/// Fails if the state has dates and the table has no time that is understood, so that every row
/// would be learnt again. `text` is the table's first time.
pub(super) fn check_needs_no_dates(saved: &SavedTimes, table: &Table, text: &str) -> Result<()> {
    let Some(saved_text) = saved.texts().next_back() else {
        return Ok(());
    };
    let saved_time = TimeReader::default().read(saved_text);
    let has_dates = matches!(saved_time, Some(Time::Dated(..) | Time::Epoch(_)));
    // The week `2024-12` only looks like a month.
    let are_alike = Form::of([text, saved_text].into_iter()).is_some();
    if !has_dates || are_alike {
        return Ok(());
    }

    Err(table.error(message!(
        "the state knows its rows by times such as ",
        excerpt(saved_text),
        ", which cannot be compared with ",
        excerpt(text),
        "; write the times as before, choose their column with ",
        Setting::named("time"),
        ", or start a new state file",
    )))
}

/// How open dates are read in a run with a state.
pub(super) struct Agreement {
    pub table: Orders,
    pub state: Orders,
    /// For whichever is still open.
    pub guess: FieldOrder,
    pub state_has_open_dates: bool,
}

pub(super) struct Meeting<'a> {
    /// It is at its header.
    pub table: &'a Table,
    pub cells: &'a TimeCells,
    pub saved: &'a SavedTimes<'a>,
    pub saved_reader: &'a TimeReader,
}

impl Meeting<'_> {
    /// Fails if no time of the table could be one of the state's, so that every row would be
    /// learnt again. `time` is the table's first.
    pub fn check_kinds(&self, time: Time, text: &str) -> Result<()> {
        let Some(saved_text) = self.saved.texts().next_back() else {
            return Ok(());
        };
        let Some(saved_time) = self.saved_reader.read(saved_text) else {
            return Ok(());
        };

        // Dates alone cannot tell which of a day's rows were seen.
        let is_newly_joined = self.cells.columns.len() > 1 && self.saved.habits.columns.is_empty();
        let lacks_times_of_day = || {
            let is_a_date = |text| self.saved_reader.read(text).is_some_and(Time::is_midnight);
            let mut pairs = self
                .saved
                .series
                .iter()
                .flat_map(|each| each.remembered.windows(2));
            self.saved.texts().all(is_a_date) && pairs.any(|pair| pair[0] == pair[1])
        };
        let is_other_kind = match (saved_time, time) {
            (Time::Dated(..), Time::Dated(..)) => is_newly_joined && lacks_times_of_day(),
            (Time::Dated(..), other) | (other, Time::Dated(..)) => !matches!(other, Time::Epoch(_)),
            _ => false,
        };
        if !is_other_kind {
            return Ok(());
        }

        // To go back to times of day alone would have each day's rows taken for the last day's.
        let advice = match saved_time {
            Time::Undated(_) => message!("start a new state file"),
            _ => message!(
                "write the times as before, choose the same column with ",
                Setting::named("time"),
                ", or start a new state file",
            ),
        };
        Err(self.table.error(message!(
            "the state knows its rows by times such as ",
            excerpt(saved_text),
            ", which cannot be compared with ",
            excerpt(text),
            "; ",
            advice,
        )))
    }

    /// `own` is what the table's dates show. It fails if the reading is open and matters.
    pub fn agree(&self, own: &Survey) -> Result<Agreement> {
        let saved = self.survey_state();
        let mut table = own.possible();
        let mut state = saved.possible();

        // One source most likely writes all its dates alike.
        if let Some(shared) = table.shared_with(state) {
            table = shared;
            state = shared;
        }

        let mut open = None;
        if own.has_open_dates() && table.is_open() {
            open = Some(table);
        } else if saved.has_open_dates() && state.is_open() {
            open = Some(state);
        }
        if let Some(open) = open {
            let reading_of = |order| Reading {
                table: table.settled().unwrap_or(order),
                state: state.settled().unwrap_or(order),
            };
            let overlap = self.overlap(open, reading_of)?;
            let repeating = overlap.repeating_order().filter(|_| overlap.differs);
            let habit = self.saved.habits.order.filter(|&order| open.has(order));

            if let Some(order) = repeating.or(habit) {
                table = table.shared_with(Orders::only(order)).unwrap_or(table);
                state = state.shared_with(Orders::only(order)).unwrap_or(state);
            } else if overlap.differs {
                self.refuse(own, &saved, open)?;
            }
        }

        Ok(Agreement {
            table,
            state,
            guess: own.likeliest(Some(&saved), open.unwrap_or(table)),
            state_has_open_dates: saved.has_open_dates(),
        })
    }

    /// The newest rows come first, in case older ones are from a table of another order.
    fn survey_state(&self) -> Survey {
        let mut survey = Survey::among(Orders::ALL);
        for text in self.saved.texts().rev() {
            if let Some(time) = self.saved_reader.read(text)
                && survey.add(time, text).is_break()
            {
                break;
            }
        }
        survey
    }

    fn overlap(&self, open: Orders, reading_of: impl Fn(FieldOrder) -> Reading) -> Result<Overlap> {
        let mut overlap = Overlap::new(self.saved, self.saved_reader, open, reading_of);
        if self.saved.has_rows() {
            scan(self.table, self.cells, |time, _| {
                overlap.add(time);
                ControlFlow::Continue(())
            })?;
        }
        Ok(overlap)
    }

    fn refuse(&self, own: &Survey, saved: &Survey, open: Orders) -> Result<()> {
        let stake = "which rows the state has seen";
        if let Some(example) = own.example(open) {
            return Err(self.table.error(example.question(open, stake)));
        }
        match saved.example(open) {
            Some(example) => {
                let problem = message!("the state's time ", example.question(open, stake));
                Err(self.table.error(problem))
            }
            None => Ok(()),
        }
    }
}
