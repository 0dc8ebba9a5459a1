//! Reading one time by itself, with no column around it to show how it is written.

use super::fields::FieldOrder;
use super::numbers::{Numbering, number};
use super::reader::TimeReader;
use super::value::{Day, Time};

/// A time that is a number, or a [`date`] as seconds since 1970.
pub fn moment(time: &str) -> Option<f64> {
    date(time).or_else(|| number(time))
}

/// Seconds since 1970 for a date or a time that can be read in only one way, taken as UTC if it
/// has no offset. That rules out `3/4/2023`, and so `13/4/2023` too, which the same clock writes.
pub fn date(text: &str) -> Option<f64> {
    match TimeReader::default().read(text)? {
        // No order has any bearing on it.
        time @ Time::Dated(Day::Known(_), _) => time.value(FieldOrder::Year),
        _ => None,
    }
}

/// Seconds since 1970 for a number of seconds, milliseconds, microseconds or nanoseconds since
/// then, if that is from 1973 to 2103.
pub fn epoch_seconds(number: f64) -> Option<f64> {
    Numbering::likely_seconds(number)
}

/// Whether a text is a date or a time of day, in any spelling that is not a bare number.
pub(in crate::table) fn is_time(text: &str) -> bool {
    let time = TimeReader::default().read(text);
    matches!(time, Some(Time::Dated(..) | Time::Undated(_)))
}
