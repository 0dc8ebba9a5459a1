//! Times: from text to a number that can be compared, and from a typed column's ticks to text.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const SECONDS_PER_DAY: i64 = 86_400;

/// A time that is a number, or ISO 8601 as seconds since 1970.
pub fn moment(time: &str) -> Option<f64> {
    if let Some(seconds) = date(time) {
        return Some(seconds);
    }

    let number: f64 = match fast_float2::parse(time) {
        Ok(number) => number,
        Err(_) => fast_float2::parse(time.replace(',', ".")).ok()?,
    };
    if number.is_finite() {
        Some(number)
    } else {
        None
    }
}

/// Seconds since 1970 for an ISO 8601 month, date or time, taken as UTC if it has no offset.
pub fn date(text: &str) -> Option<f64> {
    // Without the dash after the year, a number such as 20240101 would pass for a date.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let is_month = text.len() == "2024-01".len();
    if is_month {
        return date(&format!("{text}-01"));
    }

    let pieces = Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    let instant = offset.to_timestamp(local).ok()?;
    Some(instant.as_duration().as_secs_f64())
}

/// The length of a [`Clock`]'s tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Day,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

/// How whole numbers stand for times. They count ticks from the start of 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    /// The length of a tick.
    pub unit: TimeUnit,
    /// Whether the times are in UTC. Otherwise they are local, in a zone that is not known.
    pub utc: bool,
}

impl Clock {
    /// A time in ISO 8601, with only the date for a local midnight.
    pub(super) fn display(self, ticks: i64) -> impl fmt::Display {
        fmt::from_fn(move |formatter| {
            let Some(instant) = self.instant(ticks) else {
                // It is beyond the year 9999.
                return write!(formatter, "{ticks}");
            };
            if self.utc {
                return write!(formatter, "{instant}");
            }

            let local = Offset::UTC.to_datetime(instant);
            if local.time() == Time::midnight() {
                write!(formatter, "{}", local.date())
            } else {
                write!(formatter, "{local}")
            }
        })
    }

    fn instant(self, ticks: i64) -> Option<Timestamp> {
        let instant = match self.unit {
            TimeUnit::Day => Timestamp::from_second(ticks.checked_mul(SECONDS_PER_DAY)?),
            TimeUnit::Second => Timestamp::from_second(ticks),
            TimeUnit::Millisecond => Timestamp::from_millisecond(ticks),
            TimeUnit::Microsecond => Timestamp::from_microsecond(ticks),
            TimeUnit::Nanosecond => Timestamp::from_nanosecond(ticks.into()),
        };
        instant.ok()
    }
}
