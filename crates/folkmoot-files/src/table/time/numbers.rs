//! Times that are written as numbers: epochs, dates with no marks in them, and plain counts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::scanner::clock;
use super::spelling::packed_date;
use super::value::{Day, Time, TimeOfDay};

/// From 1973 to 2103. Steps, years and dates such as 20240610 are all below it.
const LIKELY_SECONDS: Range<f64> = 1e8..4.2e9;
/// The years of a likely date such as 20240610.
pub const LIKELY_YEARS: Range<i16> = 1800..2200;
/// With the hour after it, an earlier year would have the digits of a present epoch.
const FIRST_YEAR_WITH_HOUR: i16 = 1990;

/// What the numbers in a time column stand for. One number seldom shows it, so all are read alike.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Numbering {
    /// Steps, years, or the time since a start that is not known.
    #[default]
    Count,
    /// `yyyymmdd`, and then so many of the hour, the minute and the second.
    Packed(u32),
    /// Since 1970, with so many ticks to a second.
    Epoch(i64),
}

impl Numbering {
    pub const SECONDS: Self = Self::Epoch(1);

    const EPOCHS: [Self; 4] = [
        Self::SECONDS,
        Self::Epoch(1000),
        Self::Epoch(1_000_000),
        Self::Epoch(1_000_000_000),
    ];

    /// The first that all the numbers fit, or `None` if there are none. `unit` is the seconds that
    /// the column's name says a number counts.
    pub fn of(numbers: impl Iterator<Item = f64> + Clone, unit: Option<f64>) -> Option<Self> {
        numbers.clone().next()?;
        let suits_unit = |numbering: &Self| match (numbering, unit) {
            (_, None) => true,
            (Self::Epoch(ticks), Some(unit)) => (*ticks as f64 * unit).round() == 1.0,
            _ => false,
        };
        let all = (0..4).map(Self::Packed).chain(Self::EPOCHS);
        let mut likely = all.filter(suits_unit);
        let found = likely.find(|each| numbers.clone().all(|number| each.fits(number)));
        Some(found.unwrap_or(Self::Count))
    }

    /// The seconds since 1970 that one number is likely to stand for, in whatever unit.
    pub fn likely_seconds(number: f64) -> Option<f64> {
        let ticks = Self::EPOCHS.into_iter().find_map(|each| match each {
            Self::Epoch(ticks) if each.fits(number) => Some(ticks),
            _ => None,
        })?;
        Some(number / ticks as f64)
    }

    pub fn fits(self, number: f64) -> bool {
        match self {
            Self::Count => true,
            Self::Epoch(ticks) => LIKELY_SECONDS.contains(&(number / ticks as f64)),
            Self::Packed(clock_fields) => {
                let Some(Time::Dated(Day::Known(date), _)) = unpack(number, clock_fields) else {
                    return false;
                };
                let may_be_epoch = clock_fields == 1 && date.year() < FIRST_YEAR_WITH_HOUR;
                LIKELY_YEARS.contains(&date.year()) && !may_be_epoch
            }
        }
    }

    /// `text` is the number as it was written, if that is at hand.
    #[inline]
    pub fn read(self, number: f64, text: &str) -> Option<Time> {
        match self {
            Self::Count => Some(Time::Count(number)),
            Self::Packed(clock_fields) => unpack(number, clock_fields),
            Self::Epoch(ticks) => Some(Time::Epoch(match text.parse::<i64>() {
                // Nanoseconds have more digits than a float holds.
                Ok(whole) => (whole / ticks) as f64 + (whole % ticks) as f64 / ticks as f64,
                Err(_) => number / ticks as f64,
            })),
        }
    }
}

fn unpack(number: f64, clock_fields: u32) -> Option<Time> {
    if number.fract() != 0.0 || !(0.0..1e14).contains(&number) {
        return None;
    }
    let missing_fields = 3_u32.checked_sub(clock_fields)?;
    let padded = (number as i64).checked_mul(100_i64.pow(missing_fields))?;
    let date = packed_date(padded / 1_000_000)?;
    let field = |place: i64| (padded / place % 100) as i32;
    if field(10_000) > 24 {
        return None;
    }
    let time = TimeOfDay {
        since_midnight: clock(field(10_000), field(100), field(1))?,
        offset: None,
    };
    Some(Time::Dated(Day::Known(date), time))
}

/// A finite number, with a decimal point or comma.
#[inline]
pub fn number(text: &str) -> Option<f64> {
    let number: f64 = match fast_float2::parse(text) {
        Ok(number) => number,
        Err(_) if text.contains(',') && !text.contains(' ') => {
            fast_float2::parse(text.replace(',', ".")).ok()?
        }
        Err(_) => return None,
    };
    number.is_finite().then_some(number)
}
