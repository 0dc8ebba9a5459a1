//! Ticks at round dates and times.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use crate::ticks::{Tick, multiples};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
pub(crate) const DAY: f64 = 24.0 * HOUR;
/// On average.
const MONTH: f64 = 30.44 * DAY;
/// 1970 began on a Thursday.
const FIRST_MONDAY: f64 = 4.0 * DAY;

/// A panel has room for about this many whole dates, and for this many years or months.
const MAX_DATES: f64 = 4.7;
const MAX_MONTHS: f64 = 6.0;

/// The steps of a fixed length, as a unit and the counts of it that are round.
const FIXED_STEPS: [(f64, &[u8]); 4] = [
    (1.0, &[1, 2, 5, 10, 15, 30]),
    (MINUTE, &[1, 2, 5, 10, 15, 30]),
    (HOUR, &[1, 2, 3, 6, 12]),
    (DAY, &[1, 2, 4, 7, 14]),
];
const MONTH_STEPS: [u16; 13] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 12_000];

/// The ticks between two times, which are in seconds since 1970.
pub(crate) fn ticks(low: f64, high: f64) -> Vec<Tick> {
    let length = high - low;
    for (unit, counts) in FIXED_STEPS {
        for &count in counts {
            let step = unit * f64::from(count);
            if length / step <= MAX_DATES {
                return fixed_ticks(step, low, high);
            }
        }
    }
    for months in MONTH_STEPS {
        if length / (MONTH * f64::from(months)) <= MAX_MONTHS {
            return month_ticks(months.into(), low, high).unwrap_or_default();
        }
    }
    Vec::new()
}

/// The day that holds both times, if one does. No tick between them is then a date.
pub(crate) fn only_day(low: f64, high: f64) -> Option<Date> {
    let day = civil(low)?.date();
    (civil(high)?.date() == day).then_some(day)
}

fn fixed_ticks(step: f64, low: f64, high: f64) -> Vec<Tick> {
    let mut ticks = Vec::new();
    for since_monday in multiples(step, low - FIRST_MONDAY, high - FIRST_MONDAY) {
        let value = FIRST_MONDAY + since_monday;
        let format = if value % DAY == 0.0 {
            "%F"
        } else if step < MINUTE {
            "%T"
        } else {
            "%R"
        };
        if let Some(time) = civil(value) {
            let text = time.strftime(format).to_string();
            ticks.push(Tick { value, text });
        }
    }
    ticks
}

/// Ticks on the first of every `step`th month, or `None` beyond the calendar's ends.
fn month_ticks(step: i32, low: f64, high: f64) -> Option<Vec<Tick>> {
    let months_since_year_0 =
        |time: DateTime| 12 * i32::from(time.year()) + i32::from(time.month()) - 1;
    let first = months_since_year_0(civil(low)?);
    let last = months_since_year_0(civil(high)?);
    let format = if step < 12 { "%b %Y" } else { "%Y" };

    let mut ticks = Vec::new();
    for count in (first..=last).filter(|count| count % step == 0) {
        let year = count.div_euclid(12) as i16;
        let month = count.rem_euclid(12) as i8 + 1;
        let date = Date::new(year, month, 1).ok()?;
        let value = Offset::UTC.to_timestamp(date.into()).ok()?.as_second() as f64;
        if value >= low {
            let text = date.strftime(format).to_string();
            ticks.push(Tick { value, text });
        }
    }
    Some(ticks)
}

fn civil(seconds: f64) -> Option<DateTime> {
    let instant = Timestamp::from_second(seconds as i64).ok()?;
    Some(Offset::UTC.to_datetime(instant))
}
