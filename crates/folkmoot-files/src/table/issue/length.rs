//! Lengths of time that follow the calendar.

use folkmoot::{Message, Setting, message};
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};

use crate::error::{Error, Result};
use crate::text::excerpt;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const WEEK: f64 = 7.0 * DAY;
/// 1970 starts this long after a Monday does.
const SINCE_MONDAY: f64 = 3.0 * DAY;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Amount {
    /// In the unit of times that are plain numbers.
    Plain(f64),
    Seconds(f64),
    Months(i32),
}

/// A length that a setting gives.
pub(super) struct Length {
    setting: &'static str,
    pub text: String,
    amount: Amount,
}

impl Length {
    pub fn new(setting: &'static str, text: &str) -> Result<Self> {
        let Some(amount) = Amount::of(text.trim()) else {
            return Err(Error::input(message!(
                Setting::named(setting),
                " takes a length such as 6h, 1d, 1week or 3months, or a number from 0 if the \
                 times are numbers, not ",
                excerpt(text),
            )));
        };
        Ok(Self {
            setting,
            text: text.to_owned(),
            amount,
        })
    }

    /// The same for the length of periods, whose starts the calendar must fix.
    pub fn of_period(setting: &'static str, text: &str) -> Result<Self> {
        let length = Self::new(setting, text)?;
        let has_fixed_starts = match length.amount {
            Amount::Plain(number) => number > 0.0,
            Amount::Seconds(seconds) => seconds == WEEK || DAY % seconds == 0.0,
            Amount::Months(months) => 12 % months == 0,
        };
        if has_fixed_starts {
            return Ok(length);
        }
        Err(Error::input(message!(
            "the calendar does not say where the periods of ",
            Setting::text(setting, text),
            " start; give a length that divides a day, 1week, or months that divide a year, or \
             else add a column of issue times and name it with ",
            Setting::named("issued"),
        )))
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.amount, Amount::Plain(0.0) | Amount::Seconds(0.0))
    }

    /// Whether the clocks may change within a period of this length.
    pub fn spans_clock_changes(&self) -> bool {
        !matches!(self.amount, Amount::Seconds(..=HOUR))
    }

    /// What is wrong with it for times that are dates, or else numbers.
    pub fn misfit(&self, are_dates: bool) -> Option<Message> {
        let is_plain = matches!(self.amount, Amount::Plain(_));
        if self.is_zero() || is_plain != are_dates {
            return None;
        }
        let setting = Setting::named(self.setting);
        Some(if are_dates {
            message!(
                "the times are dates, so ",
                setting,
                " needs a unit, as in 6h, 1d or 1month"
            )
        } else {
            message!(
                "the times are plain numbers, so ",
                setting,
                " takes a number with no unit"
            )
        })
    }

    /// The start of the period that holds a time, on a clock that is `offset` seconds ahead.
    pub fn start_of(&self, time: f64, offset: f64) -> Option<f64> {
        let local = time + offset;
        let start = match self.amount {
            Amount::Plain(length) => (local / length).floor() * length,
            Amount::Seconds(length) => {
                ((local + SINCE_MONDAY) / length).floor() * length - SINCE_MONDAY
            }
            Amount::Months(months) => {
                let date = date_of(local)?;
                let month = date.month() - (date.month() - 1) % months as i8;
                midnight_of(Date::new(date.year(), month, 1).ok()?)
            }
        };
        Some(start - offset)
    }

    /// The time that is this long after one, on such a clock.
    pub fn after(&self, time: f64, offset: f64) -> Option<f64> {
        match self.amount {
            Amount::Plain(length) | Amount::Seconds(length) => Some(time + length),
            Amount::Months(months) => {
                let date = date_of(time + offset)?;
                let later = date.checked_add(Span::new().months(months)).ok()?;
                Some(time + later.duration_since(date).as_secs_f64())
            }
        }
    }
}

impl Amount {
    /// Takes a number, a length such as `1h 30min` or `2quarters`, or a unit alone.
    fn of(text: &str) -> Option<Self> {
        if let Ok(number) = text.parse::<f64>() {
            return (number.is_finite() && number >= 0.0).then_some(Self::Plain(number));
        }
        if text.starts_with(char::is_alphabetic) {
            return Self::of(&format!("1{text}"));
        }
        if let Some(count) = text.trim_end_matches('s').strip_suffix("quarter") {
            let quarters: u8 = count.trim().parse().ok()?;
            return Self::of(&format!("{}months", 3 * i32::from(quarters)));
        }

        let span = text
            .parse::<Span>()
            .ok()
            .filter(|span| !span.is_negative())?;
        let months = 12 * i32::from(span.get_years()) + span.get_months();
        let days = 7.0 * f64::from(span.get_weeks()) + f64::from(span.get_days());
        let rest = SignedDuration::try_from(span.years(0).months(0).weeks(0).days(0)).ok()?;
        let seconds = days * DAY + rest.as_secs_f64();
        if months == 0 {
            return Some(Self::Seconds(seconds));
        }
        let is_in_range = Span::new().try_months(months).is_ok();
        (seconds == 0.0 && is_in_range).then_some(Self::Months(months))
    }
}

fn date_of(seconds: f64) -> Option<Date> {
    let instant = Timestamp::from_second(seconds.floor() as i64).ok()?;
    Some(Offset::UTC.to_datetime(instant).date())
}

fn midnight_of(date: Date) -> f64 {
    date.duration_since(Date::constant(1970, 1, 1))
        .as_secs_f64()
}
