//! The times that a state knows its rows by.
//!
//! A state holds each time as text. It is ISO 8601 or a number wherever the instant is known, so
//! that its meaning does not depend on the next table. A date such as `3/4/2023` stays open until
//! a table settles it. A state may also hold times as a table wrote them, which are spelt anew when
//! it is read.

use folkmoot::recall::{Moment, ReadTime, Times};
use serde::{Deserialize, Serialize};

use super::fields::FieldOrder;
use super::numbers::{Numbering, number};
use super::reader::TimeReader;
use super::spelling::spelt_time;
use super::ticks::TimeUnit;
use super::value::Time;

/// What a run found out about its table's times that the next table may be too short to show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimeHabits {
    /// The time's columns, unless their name is enough to find them.
    pub(super) columns: Vec<String>,
    /// The field that dates start with.
    pub(super) order: Option<FieldOrder>,
    /// A format that says more than that.
    pub(super) format: Option<String>,
    /// What the numbers were, if they were epochs in less than seconds.
    pub(super) numbering: Option<Numbering>,
    /// Whether rows were forgotten, if any were, by a mere guess at the order.
    pub(super) is_open: bool,
}

impl TimeHabits {
    /// Whether there is nothing to save.
    pub fn are_none(&self) -> bool {
        *self == Self::default()
    }
}

/// What a state has to say about the times of the next table.
#[derive(Debug, Default)]
pub struct SavedTimes<'a> {
    /// What the last run found.
    pub habits: TimeHabits,
    /// Each series' times. There are no series before the first run.
    pub series: Vec<Times<'a>>,
}

impl<'a> SavedTimes<'a> {
    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = &'a str> + Clone {
        let series = self.series.iter();
        series.flat_map(|times| times.remembered.iter().copied())
    }

    pub(super) fn has_rows(&self) -> bool {
        self.texts().next().is_some()
    }

    /// Whether there are times, and none has digits below this unit.
    pub(super) fn are_whole(&self, unit: TimeUnit) -> bool {
        let is_whole = |time: Time| time == time.cut_to(unit);
        let mut times = self.texts().map(Time::from_iso);
        self.has_rows() && times.all(|time| time.is_some_and(is_whole))
    }

    pub(super) fn had_no_time(&self) -> bool {
        !self.series.is_empty() && !self.has_rows()
    }
}

/// How a run reads the times of a state, and what it saves about its own.
#[derive(Debug, Clone)]
pub struct StateTimes {
    /// What to save.
    pub habits: TimeHabits,
    /// Whether the saved time of the last forgotten row may rest on a wrong guess.
    pub was_open: bool,
    pub(super) reader: TimeReader,
    /// That of the state's own open dates, if it is now known.
    pub(super) settled: Option<FieldOrder>,
    /// For dates that are still open. No result depends on it.
    pub(super) guess: FieldOrder,
}

impl StateTimes {
    /// The spelling that a saved time is to have from now on, unless it has it.
    pub fn respell(&self, text: &str) -> Option<String> {
        if Time::from_iso(text).is_some() {
            return None;
        }
        let time = self.reader.read(text)?;
        let order = match time.fields() {
            // A state may have rows from tables of both orders.
            Some(fields) => Some(fields.orders().settled().or(self.settled)?),
            None => None,
        };
        respelling(text, time, order)
    }

    /// What reads the times once they are so spelt.
    pub fn read_time(&self) -> ReadTime {
        match self.guess {
            FieldOrder::Day => |text| read_saved(text, FieldOrder::Day),
            FieldOrder::Month => |text| read_saved(text, FieldOrder::Month),
            FieldOrder::Year => |text| read_saved(text, FieldOrder::Year),
        }
    }
}

/// How a state spells this time, if not as the text does.
pub(super) fn respelling(text: &str, time: Time, order: Option<FieldOrder>) -> Option<String> {
    let is_standard = match time {
        Time::Epoch(value) | Time::Count(value) => number(text) == Some(value),
        Time::Dated(..) => Time::from_iso(text) == Some(time),
        Time::Undated(_) => false,
    };
    if is_standard {
        return None;
    }
    time.standard_spelling(order).filter(|spelt| spelt != text)
}

/// A time of day has no order, since the next day's morning is later than this evening.
fn read_saved(text: &str, guess: FieldOrder) -> Option<Moment> {
    let count = || number(text).map(Time::Count);
    let open_date = || spelt_time(text).filter(|time| time.day().is_some());
    let time = Time::from_iso(text).or_else(count).or_else(open_date)?;
    time.moment(guess)
}
