//! Dates such as `3/4/2023`, which do not say which of their fields is which.

use std::fmt;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// As in POSIX, a year of two digits is from 1969 to 2068.
const FIRST_SHORT_YEAR: i16 = 69;

/// One way to read such a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldOrder {
    Day,
    Month,
    Year,
}

impl FieldOrder {
    pub const ALL: [Self; 3] = [Self::Day, Self::Month, Self::Year];
}

/// A set of ways to read them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Orders([bool; 3]);

impl Orders {
    pub const ALL: Self = Self([true; 3]);

    pub fn only(order: FieldOrder) -> Self {
        Self(FieldOrder::ALL.map(|each| each == order))
    }

    pub fn has(self, order: FieldOrder) -> bool {
        self.0[order as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = FieldOrder> + Clone {
        let all = FieldOrder::ALL.into_iter();
        all.filter(move |&order| self.has(order))
    }

    /// Whether there is still a choice.
    pub fn is_open(self) -> bool {
        self.iter().count() > 1
    }

    /// The order, if there is just one.
    pub fn settled(self) -> Option<FieldOrder> {
        self.iter().next().filter(|_| !self.is_open())
    }

    /// Those that both have, if any.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        let shared = FieldOrder::ALL.map(|order| self.has(order) && other.has(order));
        shared.contains(&true).then_some(Self(shared))
    }
}

/// A date's three numbers, as they were written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fields {
    pub first: i16,
    pub middle: i16,
    pub last: i16,
}

impl Fields {
    pub fn date(self, order: FieldOrder) -> Option<Date> {
        match order {
            FieldOrder::Day => calendar_date(self.last, self.middle, self.first),
            FieldOrder::Month => calendar_date(self.last, self.first, self.middle),
            FieldOrder::Year => calendar_date(self.first, self.middle, self.last),
        }
    }

    /// The orders in which it is a date.
    pub fn orders(self) -> Orders {
        Orders(FieldOrder::ALL.map(|order| self.date(order).is_some()))
    }

    /// The format that reads it in an order.
    pub fn format(self, order: FieldOrder, mark: char) -> String {
        let year = if self.last < 100 { "%y" } else { "%Y" };
        match order {
            FieldOrder::Day => format!("%d{mark}%m{mark}{year}"),
            FieldOrder::Month => format!("%m{mark}%d{mark}{year}"),
            FieldOrder::Year => format!("%y{mark}%m{mark}%d"),
        }
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{:02}/{:02}/{:02}",
            self.first, self.middle, self.last
        )
    }
}

/// The date, if there is such a one. Its year may have two digits.
pub fn calendar_date(year: i16, month: i16, day: i16) -> Option<Date> {
    if month > 12 || day > 31 {
        return None;
    }
    Date::new(full_year(year), month as i8, day as i8).ok()
}

pub fn full_year(year: i16) -> i16 {
    match year {
        0..FIRST_SHORT_YEAR => 2000 + year,
        FIRST_SHORT_YEAR..100 => 1900 + year,
        _ => year,
    }
}

/// What a column's dates have shown so far of how they are to be read.
#[derive(Debug, Clone, Copy)]
pub struct Readings {
    /// It is never empty.
    pub possible: Orders,
    previous: Option<Fields>,
    /// How much more often the first field has changed alone than the others have without it.
    lead_of_first: i64,
}

impl Readings {
    pub fn among(possible: Orders) -> Self {
        Self {
            possible,
            previous: None,
            lead_of_first: 0,
        }
    }

    /// Takes the next date. It is false if the dates before it rule out every reading of it.
    pub fn narrow(&mut self, fields: Fields) -> bool {
        if self.previous == Some(fields) {
            return true;
        }
        let Some(possible) = self.possible.shared_with(fields.orders()) else {
            return false;
        };
        self.possible = possible;

        // Nearly any `dd/mm/yy` is a valid `yy/mm/dd`, but a year seldom changes within one month.
        if let Some(previous) = self.previous.replace(fields) {
            if previous.first == fields.first {
                self.lead_of_first -= 1;
            } else if (previous.middle, previous.last) == (fields.middle, fields.last) {
                self.lead_of_first += 1;
            }
        }
        if self.lead_of_first > 0 && possible.is_open() {
            self.possible.0[FieldOrder::Year as usize] = false;
        }
        true
    }
}
