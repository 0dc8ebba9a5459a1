//! The step of a grid, and how long a reading counts on it.

use std::time::Duration;

use folkmoot::{Message, Setting, message};

use crate::error::{Error, Result};
use crate::table::duration::parse_duration;
use crate::table::log_end::LogEnd;
use crate::table::options::TableShape;
use crate::text::excerpt;

/// Times on a grid are whole microseconds, so that no rounding moves a reading to another row.
pub(super) const MICROS_PER_SECOND: i64 = 1_000_000;

const MIN_PERIOD: Duration = Duration::from_millis(1);
const MAX_LENGTH: Duration = Duration::from_secs(366 * 86_400);
/// Longer than any log, and still safe to add to a time.
const FOREVER: i64 = i64::MAX / 2;

/// The settings `period` and `hold`, in microseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::table) struct Pace {
    pub(super) period: i64,
    /// The greatest age at which a reading still counts.
    pub(super) max_age: i64,
}

impl Pace {
    /// It is `None` if there is to be no grid.
    pub fn of(shape: &TableShape) -> Result<Option<Self>> {
        let Some(period) = &shape.period else {
            if shape.hold.is_some() {
                return Err(Error::input(message!(
                    Setting::named("hold"),
                    " needs ",
                    Setting::named("period"),
                    ", the step of the grid on which readings are held",
                )));
            }
            return Ok(None);
        };

        let period = length("period", period, MIN_PERIOD, "a time from 1ms to 366days")?;
        let max_age = match &shape.hold {
            None => Self::own_row(period),
            Some(hold) if hold.eq_ignore_ascii_case("forever") => FOREVER,
            Some(hold) => {
                let allowed = "`forever` or a time of up to 366days";
                length("hold", hold, Duration::ZERO, allowed)?
            }
        };
        Ok(Some(Self { period, max_age }))
    }

    pub fn of_log(end: &LogEnd) -> Self {
        Self {
            period: end.period,
            max_age: end.max_age,
        }
    }

    /// The greatest age that lets a reading count for just one row.
    pub(super) fn own_row(period: i64) -> i64 {
        period - 1
    }

    /// Whether the user said how long to hold.
    pub(super) fn has_hold(self) -> bool {
        self.max_age != Self::own_row(self.period)
    }

    /// The first time of the grid that is not before this one.
    pub(super) fn row_of(self, time: i64) -> i64 {
        time + (-time).rem_euclid(self.period)
    }

    /// The settings that give it.
    pub fn as_settings(self) -> Message {
        let period = Setting::text("period", spelt(self.period));
        if self.has_hold() {
            message!(period, " and ", Setting::text("hold", spelt(self.max_age)))
        } else {
            message!(period, " and no ", Setting::named("hold"))
        }
    }
}

fn length(setting: &'static str, text: &str, least: Duration, allowed: &str) -> Result<i64> {
    // Months and years have no one length, and `1M` is easily meant as a minute.
    let is_calendar_unit = |unit: &str| {
        let is_year = matches!(unit, "y" | "yr" | "yrs" | "year" | "years");
        is_year || matches!(unit, "M" | "month" | "months")
    };
    let mut units = text.split(|letter: char| !letter.is_alphabetic());
    let is_regular = !units.any(is_calendar_unit);

    // pandas writes some units in capitals, as in `1D`.
    match parse_duration(&text.to_lowercase()) {
        Some(length) if is_regular && (least..=MAX_LENGTH).contains(&length) => {
            Ok((length.as_secs_f64() * MICROS_PER_SECOND as f64).round() as i64)
        }
        _ => Err(Error::input(message!(
            Setting::named(setting),
            " takes {allowed}, such as 10s, 15min, 2h or 7days, and not ",
            excerpt(text),
        ))),
    }
}

/// A length as a setting takes it.
pub(super) fn spelt(micros: i64) -> String {
    const UNITS: [(i64, &str); 5] = [
        (86_400 * MICROS_PER_SECOND, "d"),
        (3_600 * MICROS_PER_SECOND, "h"),
        (60 * MICROS_PER_SECOND, "min"),
        (MICROS_PER_SECOND, "s"),
        (1_000, "ms"),
    ];
    if micros == FOREVER {
        return "forever".to_owned();
    }
    let divides = |(unit, _): &(i64, &str)| micros % unit == 0;
    let (unit, name) = UNITS.into_iter().find(divides).unwrap_or((1, "us"));
    format!("{}{name}", micros / unit)
}
