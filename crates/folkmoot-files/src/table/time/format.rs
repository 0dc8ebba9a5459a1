//! The format that a user gives for dates, in the terms of `strptime`.

use folkmoot::{Setting, message};
use jiff::SignedDuration;
use jiff::fmt::strtime::{self, BrokenDownTime};

use super::fields::{FieldOrder, calendar_date, full_year};
use super::value::{Day, Time, TimeOfDay};
use crate::error::{Error, Result};
use crate::text::excerpt;

#[derive(Debug, Clone)]
pub struct DateFormat {
    pub text: String,
    /// Its order, if it starts with a day, a month and a year that are numbers with marks between
    /// them. It then settles any such date, whatever its marks, and whether a time follows or not.
    pub order: Option<FieldOrder>,
}

impl DateFormat {
    pub fn new(text: &str) -> Result<Self> {
        let is_valid = strtime::format(text, &jiff::Zoned::default()).is_ok();
        if !text.contains('%') || !is_valid {
            return Err(Error::input(message!(
                excerpt(text),
                " is not a format for dates; write it as for strptime, as in ",
                Setting::text("date_format", "%d/%m/%Y"),
            )));
        }
        Ok(Self {
            text: text.to_owned(),
            order: plain_order(text).filter(|_| format_of_start(text).is_none()),
        })
    }

    /// The time of a text that has just this format.
    pub fn read(&self, text: &str) -> Option<Time> {
        if let Some(rest) = self.text.strip_prefix("%M")
            && rest.starts_with(":%S")
            && self.has_no_date()
        {
            return stopwatch_time(rest, text);
        }
        let parsed = match format_of_start(&self.text) {
            Some(format) => BrokenDownTime::parse(format, text.rsplit_once('-')?.0.trim_end()),
            None => BrokenDownTime::parse(&self.text, text),
        };
        let mut parsed = parsed.ok()?;
        if let Some(instant) = parsed.timestamp() {
            return Some(Time::Epoch(instant.as_duration().as_secs_f64()));
        }

        let time = clock_of(&mut parsed)?;
        match day_of(parsed) {
            Some(day) => Some(Time::Dated(day, time)),
            None if self.has_no_date() => Some(Time::Undated(time)),
            None => None,
        }
    }

    fn has_no_date(&self) -> bool {
        let mut specifiers = self.text.split('%').skip(1);
        specifiers.all(|rest| letter_of(rest).is_some_and(|letter| "HIklMSfpPTRz".contains(letter)))
    }
}

/// The part for a period's start, in a format that goes on to its end, as `%H:%M-%H:%M` does.
fn format_of_start(format: &str) -> Option<&str> {
    let (start, end) = format.rsplit_once('-')?;
    (start.contains("%H") && end.contains("%H")).then(|| start.trim_end())
}

/// A time such as `75:30`, whose minutes may pass the hour. `format` is that of what follows them.
fn stopwatch_time(format: &str, text: &str) -> Option<Time> {
    let (minutes, rest) = text.split_at(text.find(':')?);
    let minutes: u32 = minutes.parse().ok()?;
    let mut parsed = BrokenDownTime::parse(format, rest).ok()?;
    let mut time = clock_of(&mut parsed)?;
    time.since_midnight += SignedDuration::from_mins(minutes.into());
    Some(Time::Undated(time))
}

/// Hours and minutes that the format lacks are 0.
fn clock_of(parsed: &mut BrokenDownTime) -> Option<TimeOfDay> {
    if parsed.hour().is_none() {
        parsed.set_hour(Some(0)).ok()?;
    }
    if parsed.minute().is_none() {
        parsed.set_minute(Some(0)).ok()?;
    }
    let mut time = TimeOfDay::from(parsed.to_time().ok()?);
    time.offset = parsed.offset();
    Some(time)
}

/// A month or a week stands for its first day. With no year, the date is in a leap year.
fn day_of(mut parsed: BrokenDownTime) -> Option<Day> {
    let has_week = parsed.iso_week().is_some()
        || parsed.monday_based_week().is_some()
        || parsed.sunday_based_week().is_some();
    if has_week || parsed.day_of_year().is_some() {
        if has_week && parsed.weekday().is_none() {
            parsed.set_weekday(Some(jiff::civil::Weekday::Monday));
        }
        return parsed.to_date().ok().map(Day::Known);
    }

    if parsed.year().is_none() && parsed.month().is_none() {
        return None;
    }
    let year = full_year(parsed.year().unwrap_or(2000));
    let month = parsed.month().unwrap_or(1);
    let day = parsed.day().unwrap_or(1);
    calendar_date(year, month.into(), day.into()).map(Day::Known)
}

/// The letter of a specifier, from the text after its `%`.
fn letter_of(specifier: &str) -> Option<char> {
    specifier.chars().find(char::is_ascii_alphabetic)
}

fn plain_order(format: &str) -> Option<FieldOrder> {
    let spelt_out = format.replace("%D", "%m/%d/%y").replace("%F", "%Y-%m-%d");
    let mut letters = String::new();
    for specifier in spelt_out.split('%').skip(1) {
        let letter = letter_of(specifier)?.to_ascii_lowercase();
        let is_field = specifier.contains(['d', 'e', 'm', 'y', 'Y']) && "demy".contains(letter);
        let ends_with_mark = !specifier.ends_with(|last: char| last.is_ascii_alphabetic());
        if is_field && (ends_with_mark || letters.len() == 2) {
            letters.push(letter);
        }
    }
    match letters.as_str() {
        "dmy" | "emy" => Some(FieldOrder::Day),
        "mdy" | "mey" => Some(FieldOrder::Month),
        "ymd" | "yme" => Some(FieldOrder::Year),
        _ => None,
    }
}
