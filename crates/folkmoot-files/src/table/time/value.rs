//! A time once its text is understood.

use std::fmt;

use folkmoot::recall::Moment;
use jiff::SignedDuration;
use jiff::civil::{self, Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::fields::{FieldOrder, Fields};
use super::style::nanoseconds_in;
use super::ticks::TimeUnit;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A day of the calendar. A week, a month or a quarter stands for its first day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Day {
    Known(Date),
    /// It takes an order of the fields to know it.
    Open(Fields),
}

impl Day {
    pub fn date(self, order: FieldOrder) -> Option<Date> {
        match self {
            Self::Known(date) => Some(date),
            Self::Open(fields) => fields.date(order),
        }
    }
}

/// What a clock shows. With no offset, it is taken to show UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TimeOfDay {
    pub since_midnight: SignedDuration,
    pub offset: Option<Offset>,
}

impl TimeOfDay {
    fn in_utc(self) -> SignedDuration {
        let offset = self.offset.map_or(0, Offset::seconds);
        self.since_midnight - SignedDuration::from_secs(offset.into())
    }
}

impl From<civil::Time> for TimeOfDay {
    fn from(time: civil::Time) -> Self {
        Self {
            since_midnight: time.duration_since(civil::Time::midnight()),
            offset: None,
        }
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hours = self.since_midnight.as_hours();
        let minutes = self.since_midnight.as_mins() % 60;
        let seconds = self.since_midnight.as_secs() % 60;
        write!(formatter, "{hours:02}:{minutes:02}:{seconds:02}")?;

        let nanoseconds = self.since_midnight.subsec_nanos();
        if nanoseconds > 0 {
            write!(formatter, ".{nanoseconds:09}")?;
        }
        match self.offset {
            Some(offset) => write!(formatter, "{offset}"),
            None => Ok(()),
        }
    }
}

/// Whether some zone has this offset. What follows the dash in `20:00-21:00` is a period's end.
pub fn is_of_a_zone(offset: &Offset) -> bool {
    (Offset::constant(-12)..=Offset::constant(14)).contains(offset)
}

/// What a cell of a time column says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Time {
    Dated(Day, TimeOfDay),
    /// A time of day with no date, or the hours, minutes and seconds since some start.
    Undated(TimeOfDay),
    /// A number that counts from 1970, in seconds.
    Epoch(f64),
    /// Any other number.
    Count(f64),
}

impl Time {
    /// An ISO 8601 month, date or time with its dashes.
    #[inline]
    pub fn from_iso(text: &str) -> Option<Self> {
        // Without the dash after the year, a number such as 20240101 would pass for a date.
        if text.as_bytes().get(4) != Some(&b'-') {
            return None;
        }
        if let Some(time) = Self::from_plain_iso(text.as_bytes()) {
            return Some(time);
        }
        let is_month = text.len() == "2024-01".len();
        if is_month {
            return Self::from_iso(&format!("{text}-01"));
        }

        let pieces = Pieces::parse(text).ok()?;
        let mut time = TimeOfDay::from(pieces.time().unwrap_or_default());
        time.offset = pieces.to_numeric_offset();
        if time.offset.is_some_and(|offset| !is_of_a_zone(&offset)) {
            return None;
        }
        Some(Self::Dated(Day::Known(pieces.date()), time))
    }

    /// The usual forms, which are read in a fraction of the time that any form takes.
    #[inline]
    fn from_plain_iso(text: &[u8]) -> Option<Self> {
        let pair = |at: usize| {
            let [tens, ones] = [text[at], text[at + 1]].map(|digit| digit.wrapping_sub(b'0'));
            (tens < 10 && ones < 10).then(|| (10 * tens + ones) as i8)
        };
        let [_, _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = text else {
            return None;
        };
        let clock = match rest {
            [] => civil::Time::midnight(),
            [b'T' | b' ', _, _, b':', _, _, b':', _, _] => {
                civil::Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?
            }
            _ => return None,
        };
        let year = 100 * i16::from(pair(0)?) + i16::from(pair(2)?);
        let date = Date::new(year, pair(5)?, pair(8)?).ok()?;
        Some(Self::Dated(Day::Known(date), clock.into()))
    }

    pub fn day(self) -> Option<Day> {
        match self {
            Self::Dated(day, _) => Some(day),
            _ => None,
        }
    }

    /// Its date's fields, if it takes an order to read them.
    pub fn fields(self) -> Option<Fields> {
        match self {
            Self::Dated(Day::Open(fields), _) => Some(fields),
            _ => None,
        }
    }

    /// Whether it is a date and no more.
    pub fn is_midnight(self) -> bool {
        matches!(self, Self::Dated(_, time) if time.since_midnight.is_zero())
    }

    /// A date's time without any digits below a unit, which is less than a second.
    pub fn cut_to(self, unit: TimeUnit) -> Self {
        let Self::Dated(day, mut time) = self else {
            return self;
        };
        let below = time.since_midnight.subsec_nanos() % nanoseconds_in(unit) as i32;
        time.since_midnight -= SignedDuration::from_nanos(below.into());
        Self::Dated(day, time)
    }

    /// Seconds since 1970 or since midnight, or the count.
    #[inline]
    pub fn value(self, order: FieldOrder) -> Option<f64> {
        match self {
            Self::Dated(day, time) => Some(since_1970(day.date(order)?, time).as_secs_f64()),
            Self::Undated(time) => Some(time.in_utc().as_secs_f64()),
            Self::Epoch(value) | Self::Count(value) => Some(value),
        }
    }

    #[inline]
    pub fn moment(self, order: FieldOrder) -> Option<Moment> {
        Some(Moment {
            value: self.value(order)?,
            is_date: matches!(self, Self::Dated(..) | Self::Epoch(_)),
        })
    }

    /// Its spelling in a state. A date stays open if no order is given.
    pub fn standard_spelling(self, order: Option<FieldOrder>) -> Option<String> {
        let iso = |date, time| EPOCH.checked_add(since_1970(date, time)).ok();
        match (self, order) {
            (Self::Dated(Day::Known(date), time), _) => Some(iso(date, time)?.to_string()),
            (Self::Dated(Day::Open(fields), time), Some(order)) => {
                Some(iso(fields.date(order)?, time)?.to_string())
            }
            (Self::Dated(Day::Open(fields), time), None) => Some(format!("{fields} {time}")),
            (Self::Undated(time), _) => Some(time.to_string()),
            (Self::Epoch(value) | Self::Count(value), _) => Some(value.to_string()),
        }
    }
}

#[inline]
fn since_1970(date: Date, time: TimeOfDay) -> SignedDuration {
    date.duration_since(EPOCH.date()) + time.in_utc()
}
