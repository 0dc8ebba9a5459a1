//! What a sheet's cell holds.

use calamine::{Data, ExcelDateTime, ExcelDateTimeType};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::Offset;

pub(in crate::table) fn unsaved_formula() -> &'static str {
    "the cell holds a formula with no saved value; open the workbook in a spreadsheet, have it \
     recalculated, and save it"
}

const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// The serial number of the start of 1970, in each of the two systems of dates.
const SERIAL_OF_1970: f64 = 25_569.0;
const SERIAL_OF_1970_FROM_1904: f64 = 24_107.0;
/// The 1900 system counts a 29 February 1900, which never was.
const FALSE_LEAP_DAY: f64 = 60.0;

/// The content of a cell that is not empty.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Value {
    /// As it is stored, whatever its format shows: 12% is 0.12.
    Number(f64),
    Text(Box<str>),
    /// Milliseconds since 1970.
    Date(i64),
    /// A time of day or a duration, in milliseconds.
    Clock(i64),
}

impl Value {
    pub fn of(data: Data) -> Option<Self> {
        Some(match data {
            Data::Int(whole) => Self::Number(whole as f64),
            Data::Float(number) => Self::Number(number),
            Data::DateTime(serial) => Self::of_serial(serial),
            Data::DateTimeIso(text) => Self::of_iso_date(&text).or_else(|| Self::text(&text))?,
            Data::DurationIso(text) => match text.parse::<SignedDuration>() {
                Ok(duration) => Self::Clock(duration.as_millis_f64().round() as i64),
                Err(_) => Self::text(&text)?,
            },
            Data::String(text) => Self::text(&text)?,
            Data::Bool(truth) => Self::text(if truth { "TRUE" } else { "FALSE" })?,
            Data::Error(error) => Self::text(&error.to_string())?,
            Data::Empty => return None,
        })
    }

    /// A line break in a cell only wraps it, as in a long name.
    pub fn text(text: &str) -> Option<Self> {
        let lines: Vec<&str> = text.trim().lines().map(str::trim).collect();
        (!lines.is_empty()).then(|| Self::Text(lines.join(" ").into()))
    }

    fn of_serial(serial: ExcelDateTime) -> Self {
        let days = serial.as_f64();
        let milliseconds = |days: f64| (days * MILLISECONDS_PER_DAY as f64).round() as i64;

        // A time of day that is added up past midnight goes on into the first days of 1900.
        if serial.is_duration() || days < FALSE_LEAP_DAY {
            return Self::Clock(milliseconds(days));
        }
        let is_from_1904 = serial == ExcelDateTime::new(days, ExcelDateTimeType::DateTime, true);
        let epoch = match is_from_1904 {
            true => SERIAL_OF_1970_FROM_1904,
            false => SERIAL_OF_1970,
        };
        Self::Date(milliseconds(days - epoch))
    }

    fn of_iso_date(text: &str) -> Option<Self> {
        let local: DateTime = text.parse().ok()?;
        let instant = Offset::UTC.to_timestamp(local).ok()?;
        Some(Self::Date(
            instant.as_duration().as_millis_f64().round() as i64
        ))
    }
}
