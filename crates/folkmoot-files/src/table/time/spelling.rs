//! From the parts of a time's text to the time, for the spellings that need no format.

use jiff::SignedDuration;
use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::fields::{Fields, calendar_date};
use super::scanner::{AFTER_WORD, Number, Parts, clock, packed_clock};
use super::value::{Day, Time, TimeOfDay};
use super::vocabulary::Unit;

/// The time that a text spells. A bare number spells none.
pub fn spelt_time(text: &str) -> Option<Time> {
    let parts = Parts::of(text)?;
    let numbers = parts.numbers();
    let time_of_day = |since_midnight| TimeOfDay {
        since_midnight,
        offset: parts.offset,
    };

    let mut shown = parts.clock;
    let day = match (parts.month, parts.unit, numbers) {
        (None, None, []) => return Some(Time::Undated(time_of_day(shown?))),
        // pandas writes a span as `0 days 00:00:01`.
        (None, Some(Unit::Days), [days]) => {
            let whole_days = SignedDuration::from_hours(24 * i64::from(days.value));
            let span = whole_days + shown.unwrap_or_default();
            return Some(Time::Undated(time_of_day(span)));
        }
        (None, Some(Unit::Quarter), _) => Day::Known(quarter(numbers)?),
        (None, Some(Unit::Week), _) => Day::Known(week(numbers)?),
        (Some(month), None, [year]) if shown.is_none() => Day::Known(month_of(*year, month)?),
        (Some(month), None, _) => Day::Known(day_of_month(numbers, month)?),
        (None, None, _) => numeric_day(numbers, &mut shown)?,
        _ => return None,
    };

    let shown = shown.unwrap_or_default();
    if shown > SignedDuration::from_hours(24) {
        return None;
    }
    Some(Time::Dated(day, time_of_day(shown)))
}

/// The start of a period that is written as its first and last day, as pandas writes a week.
pub fn start_of_range(text: &str) -> Option<Time> {
    let (start, end) = text.split_once('/')?;
    let start = Time::from_iso(start)?;
    Time::from_iso(end).and(Some(start))
}

fn long_year(number: Number) -> Option<i16> {
    let is_year = number.digits == 4 && number.value >= 1000;
    is_year.then_some(number.value as i16)
}

fn any_year(number: Number) -> Option<i16> {
    match number.digits {
        2 => Some(number.value as i16),
        _ => long_year(number),
    }
}

/// A day, a month or a week.
fn small(number: Number) -> Option<i16> {
    (number.digits <= 2).then_some(number.value as i16)
}

/// `2024Q1`, `Q1 2024` or `1Q24`.
fn quarter(numbers: &[Number]) -> Option<Date> {
    let (year, quarter) = match *numbers {
        [quarter, year] if quarter.digits == 1 => (year, quarter),
        [year, quarter] => (year, quarter),
        _ => return None,
    };
    calendar_date(any_year(year)?, 3 * small(quarter)? - 2, 1)
}

/// `2024-W03`, `2024-W03-2`, `2024W032` or `W03 2024`.
fn week(numbers: &[Number]) -> Option<Date> {
    let (year, week, weekday) = match *numbers {
        [week, year] if year.digits == 4 => (year, small(week)?, 1),
        [year, both] if both.digits == 3 => (year, both.value as i16 / 10, both.value as i16 % 10),
        [year, week] => (year, small(week)?, 1),
        [year, week, weekday] => (year, small(week)?, small(weekday)?),
        _ => return None,
    };
    let weekday = Weekday::from_monday_one_offset(weekday as i8).ok()?;
    let date = ISOWeekDate::new(long_year(year)?, week as i8, weekday).ok()?;
    Some(date.date())
}

/// `Jan 2024`, or `Jan-24` as Excel has it. In `Jan 24`, the number is more likely a day.
fn month_of(year: Number, month: i16) -> Option<Date> {
    let year = match year.mark {
        '-' | '\'' => any_year(year)?,
        _ => long_year(year)?,
    };
    calendar_date(year, month, 1)
}

/// `5 Jan 2024`, `Jan 5, 2024`, `05-Jan-24` or `2024-Jan-05`.
fn day_of_month(numbers: &[Number], month: i16) -> Option<Date> {
    let (year, day) = match *numbers {
        [year, day] if year.digits == 4 => (year, day),
        [day, year] => (year, day),
        _ => return None,
    };
    calendar_date(any_year(year)?, month, small(day)?)
}

/// A date in numbers alone. Any that are left over are a clock with no colons.
fn numeric_day(numbers: &[Number], shown: &mut Option<SignedDuration>) -> Option<Day> {
    let (day, rest) = match numbers {
        [packed, rest @ ..] if packed.digits == "yyyymmdd".len() => {
            // 20240610 and 20240610.12 are numbers.
            let has_clock = shown.is_some()
                || rest
                    .first()
                    .is_some_and(|next| next.mark != '.' && next.mark != ',');
            let day = packed_date(packed.value.into()).filter(|_| has_clock)?;
            (Day::Known(day), rest)
        }
        [first, last] if shown.is_none() => return numeric_month(*first, *last).map(Day::Known),
        [first, middle, last, rest @ ..] => {
            // Four small numbers are more likely an address or a version.
            let has_long_year = first.digits == 4 || last.digits == 4;
            if !has_long_year && !rest.is_empty() {
                return None;
            }
            (three_fields(*first, *middle, *last)?, rest)
        }
        _ => return None,
    };

    if !rest.is_empty() {
        let second_clock = shown.replace(clock_without_colons(rest)?);
        if second_clock.is_some() {
            return None;
        }
    }
    Some(day)
}

/// The date that is written as `yyyymmdd`.
pub fn packed_date(number: i64) -> Option<Date> {
    let year = i16::try_from(number / 10_000)
        .ok()
        .filter(|year| *year >= 1000)?;
    calendar_date(year, (number / 100 % 100) as i16, (number % 100) as i16)
}

/// `2024/01`, `01/2024` or `2024M01`. With a dot it would be a number.
fn numeric_month(first: Number, last: Number) -> Option<Date> {
    if !matches!(last.mark, '-' | '/' | '_' | AFTER_WORD) {
        return None;
    }
    match long_year(first) {
        Some(year) => calendar_date(year, small(last)?, 1),
        None => calendar_date(long_year(last)?, small(first)?, 1),
    }
}

fn three_fields(first: Number, middle: Number, last: Number) -> Option<Day> {
    if matches!(middle.mark, ',' | ':') || matches!(last.mark, ',' | ':') {
        return None;
    }
    if let Some(year) = long_year(first) {
        return calendar_date(year, small(middle)?, small(last)?).map(Day::Known);
    }

    let fields = Fields {
        first: small(first)?,
        middle: small(middle)?,
        last: any_year(last)?,
    };
    let is_a_date = fields.orders().iter().next().is_some();
    is_a_date.then_some(Day::Open(fields))
}

/// `1030`, `103000`, `10.30` or `10-30-00`.
fn clock_without_colons(numbers: &[Number]) -> Option<SignedDuration> {
    match *numbers {
        [packed] => packed_clock(packed),
        [hours, minutes] => clock(hours.value, minutes.value, 0),
        [hours, minutes, seconds] => clock(hours.value, minutes.value, seconds.value),
        _ => None,
    }
}
