//! pandas' periods, which it stores as counts from the one that holds the start of 1970.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::style::{date_and_time, nanoseconds_in};
use super::ticks::TimeUnit;

/// The days on which a week can end, from the one that is usual.
const WEEK_ENDS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// The length of a period.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::table) enum Period {
    Year,
    Quarter,
    Month,
    /// It ends so many days after a Sunday.
    Week(i64),
    BusinessDay,
    Day,
    /// An hour is 60.
    Minutes(i64),
    /// A second, or the last of so many decimal places of one.
    Second(usize),
}

impl Period {
    /// Takes a frequency such as `M`, `Q-DEC` or `15min`, as any version of pandas spells it.
    pub fn of(frequency: &str) -> Option<Self> {
        let single = frequency.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let (length, end) = single.split_once('-').unwrap_or((single, "SUN"));
        Some(match length {
            "Y" | "A" => Self::Year,
            "Q" => Self::Quarter,
            "M" => Self::Month,
            "W" => Self::Week(WEEK_ENDS.iter().position(|day| *day == end)? as i64),
            "B" => Self::BusinessDay,
            "D" => Self::Day,
            "h" | "H" => Self::Minutes(60),
            "min" | "T" => Self::Minutes(1),
            "s" | "S" => Self::Second(0),
            "ms" | "L" => Self::Second(3),
            "us" | "U" => Self::Second(6),
            "ns" | "N" => Self::Second(9),
            _ => return None,
        })
    }

    /// The count that a text is, unless it is a period that has been spelt.
    pub fn count_in(self, text: &str) -> Option<i64> {
        let is_a_year = self == Self::Year && text.len() >= 4 && !text.starts_with('-');
        text.parse().ok().filter(|_| !is_a_year)
    }

    /// A period as pandas shows it, unless it is beyond the year 9999.
    pub fn spell(self, count: i64) -> Option<String> {
        let count = i128::from(count);
        let year = |per_year: i128| 1970 + count.div_euclid(per_year);
        let within_year = |per_year: i128| 1 + count.rem_euclid(per_year);
        Some(match self {
            Self::Year => format!("{:04}", year(1)),
            Self::Quarter => format!("{}Q{}", year(4), within_year(4)),
            Self::Month => format!("{:04}-{:02}", year(12), within_year(12)),
            Self::Week(end) => {
                let last_day = 7 * count - 4 + i128::from(end);
                format!("{}/{}", day(last_day - 6)?, day(last_day)?)
            }
            Self::BusinessDay => {
                // 1970 starts three days after a Monday.
                let from_monday = count + 3;
                day(7 * from_monday.div_euclid(5) + from_monday.rem_euclid(5) - 3)?.to_string()
            }
            Self::Day => day(count)?.to_string(),
            Self::Minutes(minutes) => {
                let seconds = count * 60 * i128::from(minutes);
                let start = time(seconds * nanoseconds_in(TimeUnit::Second))?;
                format!("{} {:02}:{:02}", start.date(), start.hour(), start.minute())
            }
            Self::Second(places) => {
                let start = time(count * 10_i128.pow(9 - places as u32))?;
                date_and_time(start, places).to_string()
            }
        })
    }
}

fn day(days: i128) -> Option<Date> {
    Some(time(days * nanoseconds_in(TimeUnit::Day))?.date())
}

fn time(nanoseconds: i128) -> Option<DateTime> {
    let instant = Timestamp::from_nanosecond(nanoseconds).ok()?;
    Some(Offset::UTC.to_datetime(instant))
}
