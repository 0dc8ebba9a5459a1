//! Reading a table's dates ahead of its rows, until one shows which field is the day.

use std::collections::HashSet;
use std::ops::ControlFlow;

use folkmoot::{Message, Setting, message};

use super::cells::TimeCells;
use super::fields::{FieldOrder, Fields, Orders, Readings};
use super::value::{Day, Time};
use crate::error::Result;
use crate::table::reader::Table;
use crate::text::excerpt;

/// Visits each time of a table that is at its header, with its text, but not twice running.
pub(super) fn scan(
    table: &Table,
    cells: &TimeCells,
    mut visit: impl FnMut(Time, &str) -> ControlFlow<()>,
) -> Result<()> {
    let mut ahead = table.look_ahead()?;
    let mut text = String::new();
    while ahead.advance()? {
        if cells.update(&ahead, &mut text)?
            && let Some(time) = cells.time(&ahead, &text)
            && visit(time, &text).is_break()
        {
            break;
        }
    }
    Ok(())
}

/// What some dates show of how they are to be read.
pub(super) struct Survey {
    readings: Readings,
    /// There are few, since a day above 12 ends the survey.
    days: HashSet<Day>,
    /// Each open date's fields and text, in order of first appearance.
    examples: Vec<Example>,
}

impl Survey {
    pub fn among(orders: Orders) -> Self {
        Self {
            readings: Readings::among(orders),
            days: HashSet::new(),
            examples: Vec::new(),
        }
    }

    /// It breaks off once the order is settled.
    pub fn add(&mut self, time: Time, text: &str) -> ControlFlow<()> {
        if let Some(day) = time.day() {
            let is_new = self.days.insert(day);
            if let Day::Open(fields) = day
                && self.readings.narrow(fields)
                && is_new
            {
                self.examples.push(Example::new(fields, text));
            }
        }
        if self.possible().is_open() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    pub fn possible(&self) -> Orders {
        self.readings.possible
    }

    pub fn has_open_dates(&self) -> bool {
        !self.examples.is_empty()
    }

    /// A date that these orders read differently.
    pub fn example(&self, orders: Orders) -> Option<&Example> {
        self.examples.iter().find(|each| each.differs_among(orders))
    }

    /// Whether every possible reading puts the days in the same order.
    pub fn readings_sort_alike(&self) -> bool {
        let sorted = |order| {
            let mut days: Vec<Day> = self.days.iter().copied().collect();
            days.sort_by_key(|day| day.date(order));
            let same_days = days
                .windows(2)
                .map(|pair| pair[0].date(order) == pair[1].date(order));
            (same_days.collect::<Vec<_>>(), days)
        };
        let sortings: Vec<_> = self.possible().iter().map(sorted).collect();
        sortings.windows(2).all(|pair| pair[0] == pair[1])
    }

    /// The order that puts these days and the other's closest together, as a series' days are.
    pub fn likeliest(&self, other: Option<&Self>, orders: Orders) -> FieldOrder {
        let span = |order: &FieldOrder| {
            let others = other.into_iter().flat_map(|other| &other.days);
            let dates = self
                .days
                .iter()
                .chain(others)
                .filter_map(|day| day.date(*order));
            let (first, last) = dates.clone().min().zip(dates.max())?;
            Some(last.duration_since(first))
        };
        orders.iter().min_by_key(span).unwrap_or(FieldOrder::Day)
    }
}

/// An open date, for a message.
#[derive(Debug, Clone)]
pub(super) struct Example {
    fields: Fields,
    text: String,
}

impl Example {
    pub fn new(fields: Fields, text: &str) -> Self {
        let text = text.to_owned();
        Self { fields, text }
    }

    pub fn differs_among(&self, orders: Orders) -> bool {
        let mut dates = orders.iter().filter_map(|order| self.fields.date(order));
        let first = dates.next();
        dates.any(|date| Some(date) != first)
    }

    /// Asks for a format. `stake` is what depends on it.
    pub fn question(&self, orders: Orders, stake: &str) -> Message {
        let is_mark = |letter: &char| matches!(letter, '/' | '.' | '-');
        let mark = self.text.chars().find(is_mark).unwrap_or('/');

        let mut choices = Vec::new();
        for order in orders.iter() {
            if let Some(date) = self.fields.date(order) {
                let format = Setting::text("date_format", self.fields.format(order, mark));
                let date = date.strftime("%-d %B %Y");
                choices.push(message!(format, " for {date}"));
            }
        }
        message!(
            excerpt(&self.text),
            " can be read in more than one way, which changes {stake}; give ",
            Message::join(choices, ", or "),
        )
    }
}
