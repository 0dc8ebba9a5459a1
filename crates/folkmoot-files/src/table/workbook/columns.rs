//! A sheet's cells as text and numbers.

use std::fmt::Write;

use super::cell::Value;
use crate::table::frame::Column;
use crate::table::time::{TimeStyle, TimeUnit};
use crate::texts::Texts;

/// Times that are added up, or saved with six decimals, miss the second by up to so many
/// milliseconds.
const MAX_DRIFT: i64 = 50;

/// One cell as text.
pub(super) fn spelt(value: &Value) -> String {
    column(&[Some(value)]).text(0).to_owned()
}

/// One column, from each row's cell. Its dates are spelt alike.
pub(super) fn column(values: &[Option<&Value>]) -> Column {
    let step = time_step(values);
    let rounded = |time: i64| time.saturating_add(step / 2).div_euclid(step) * step;
    let dates = values.iter().filter_map(|value| match value {
        Some(Value::Date(time)) => Some(Some(rounded(*time))),
        _ => None,
    });
    let dates = TimeStyle::Local.spell(dates, TimeUnit::Millisecond);

    let mut texts = Texts::default();
    let mut numbers = vec![None; values.len()];
    let mut dates_used = 0;
    for (value, number) in values.iter().zip(&mut numbers) {
        match value {
            None => texts.push_str(""),
            Some(Value::Text(text)) => texts.push_str(text),
            Some(Value::Number(stored)) => {
                *number = Some(*stored);
                texts.push(stored);
            }
            Some(Value::Date(_)) => {
                texts.push_str(dates.get(dates_used));
                dates_used += 1;
            }
            Some(Value::Clock(time)) => texts.push(clock(rounded(*time))),
        }
    }
    Column::mixed(texts, numbers)
}

/// The milliseconds to which a column's times are rounded: a second, if all are a hair off one.
fn time_step(values: &[Option<&Value>]) -> i64 {
    let times = values.iter().filter_map(|value| match value {
        Some(Value::Date(time) | Value::Clock(time)) => Some(*time),
        _ => None,
    });
    let is_near_second =
        |time: i64| time.saturating_add(MAX_DRIFT).rem_euclid(1000) <= 2 * MAX_DRIFT;

    // A few readings from a fast logger may all be near one second.
    let earliest = times.clone().min().unwrap_or(0);
    let span = times.clone().max().unwrap_or(0).saturating_sub(earliest);
    let is_burst = (1..=2 * MAX_DRIFT).contains(&span);
    if !is_burst && times.clone().all(is_near_second) {
        1000
    } else {
        1
    }
}

/// `09:30:00`, with as many hours as there are, and any milliseconds.
fn clock(milliseconds: i64) -> String {
    let sign = if milliseconds < 0 { "-" } else { "" };
    let length = milliseconds.unsigned_abs();
    let hours = length / 3_600_000;
    let minutes = length / 60_000 % 60;
    let seconds = length / 1000 % 60;

    let mut text = format!("{sign}{hours:02}:{minutes:02}:{seconds:02}");
    if !length.is_multiple_of(1000) {
        // Writing to a string cannot fail.
        let _ = write!(text, ".{:03}", length % 1000);
    }
    text
}
