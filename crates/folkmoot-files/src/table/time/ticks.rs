//! From a typed column's ticks to text.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::Offset;

const SECONDS_PER_DAY: i64 = 86_400;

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
    pub(in crate::table) fn display(self, ticks: i64) -> impl fmt::Display {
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
