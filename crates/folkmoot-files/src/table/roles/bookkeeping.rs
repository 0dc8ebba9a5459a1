//! Columns that keep a table in order, and are not data: indices, ids and calendar fields.
//!
//! A name alone is seldom enough, since `hr` may be a heart rate and `Id` a motor's current. So the
//! values must fit the name too.

use super::counting::{Likeness, Numbers, wanders};
use crate::table::name_words::Words;
use crate::table::reader::Table;
use crate::table::sample::Sample;
use crate::table::time::is_time;

const INDEX_WORDS: [&str; 9] = [
    "index",
    "idx",
    "row",
    "rowid",
    "rownum",
    "rownumber",
    "rownames",
    "rowname",
    "rn",
];
/// What R, pandas, Spark and DuckDB call a column of row numbers that had no name.
const MADE_UP_NAMES: [&str; 6] = ["X", "X.1", "V1", "level_0", "_c0", "C0"];
const ID_WORDS: [&str; 3] = ["id", "uuid", "guid"];
/// These are ids in whole numbers. They are also short for how far ahead a forecast is.
const ID_NAMES: [&str; 9] = [
    "uid", "sku", "fips", "zipcode", "serial", "fold", "horizon", "leadtime", "moteid",
];
/// These are ids only where the rows are sorted by them, since each may also name a sensor.
const GROUP_WORDS: [&str; 19] = [
    "subject",
    "participant",
    "patient",
    "user",
    "device",
    "unit",
    "station",
    "site",
    "store",
    "location",
    "region",
    "item",
    "series",
    "group",
    "run",
    "trial",
    "batch",
    "session",
    "version",
];
/// With one of those, these make an id.
const NUMBER_WORDS: [&str; 5] = ["nr", "nbr", "number", "code", "key"];
/// These are counters if they count.
const COUNTER_WORDS: [&str; 23] = [
    "no",
    "nr",
    "num",
    "number",
    "record",
    "rec",
    "recno",
    "seq",
    "sequence",
    "sample",
    "scan",
    "frame",
    "packet",
    "line",
    "entry",
    "obs",
    "observation",
    "counter",
    "iteration",
    "step",
    "round",
    "cycle",
    "column",
];
/// These are clocks if they rise.
const CLOCK_WORDS: [&str; 11] = [
    "time",
    "timestamp",
    "date",
    "datetime",
    "ts",
    "unix",
    "unixtime",
    "epoch",
    "millis",
    "elapsed",
    "uptime",
];

/// Words for a field of the calendar or the clock, and the most that it can be.
const CALENDAR: [(&[&str], f64); 8] = [
    (&["year", "yr", "yyyy", "season", "epiyear"], 2200.0),
    (&["quarter", "qtr", "weekend", "holiday"], 4.0),
    (&["month", "mon", "mo", "mnth"], 12.0),
    (&["week", "wk", "epiweek", "weekofyear", "woy"], 53.0),
    (&["weekday", "wday", "dow", "dayofweek", "workingday"], 7.0),
    (
        &["day", "dayofmonth", "dayofyear", "doy", "yday", "period"],
        366.0,
    ),
    (&["hour", "hr", "hourofday"], 24.0),
    (&["minute", "second", "sec"], 60.0),
];

/// What a column is, if it is not data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bookkeeping {
    /// A frame's index, or a folder's partition.
    Index,
    /// It counts the rows.
    Counter,
    /// It says what a row belongs to.
    Id,
    /// A year, a weekday, an hour or the like.
    Calendar,
    /// Dates or a clock, beside the time column.
    Time,
    /// A second column with the name of the outcome or the label.
    Copy,
    /// An earlier run found it to be one of the above.
    AsBefore,
}

/// A column that was left out, though the user did not ask.
#[derive(Debug, Clone, Copy)]
pub struct LeftOut {
    /// Its place in the table.
    pub column: usize,
    /// Why.
    pub kind: Bookkeeping,
}

/// The table in which a column is judged.
pub(super) struct Surroundings<'a> {
    pub table: &'a Table,
    pub sample: &'a Sample,
    pub reserved: &'a [usize],
    pub outcome: Option<usize>,
}

impl Bookkeeping {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Index => "an index",
            Self::Counter => "a row counter",
            Self::Id => "an id",
            Self::Calendar => "a calendar field",
            Self::Time => "a date or a clock",
            Self::Copy => "a repeated column",
            Self::AsBefore => "as in earlier runs",
        }
    }

    /// `None` for a column that may be data.
    pub(super) fn of(column: usize, around: &Surroundings) -> Option<Self> {
        let name = &around.table.columns()[column];
        let words = Words::of(name);
        if around.table.is_index(column) || words.are_among(&["unnamed"]) {
            return Some(Self::Index);
        }
        if is_copy_of_reserved(name, around) {
            return Some(Self::Copy);
        }

        let named = Self::named_by(&words);
        if named.is_none() && wanders(around.sample, column) {
            return None;
        }
        let Some(numbers) = Numbers::of(around.sample, column) else {
            return Self::of_text(column, named, around.sample);
        };
        if let Some(kind) = named
            && kind.fits(&words, &numbers)
        {
            return Some(kind);
        }

        // A forecast of a trend can rise as evenly as a counter does.
        let kind = Self::shown_by(name, &words, &numbers)?;
        let likeness = Likeness::of(around.sample, column, around.outcome);
        let is_a_forecast = likeness.follows || (likeness.is_close && kind != Self::Counter);
        if is_a_forecast { None } else { Some(kind) }
    }

    /// What a name strongly suggests.
    fn named_by(words: &Words) -> Option<Self> {
        if words.are_among(&INDEX_WORDS) {
            Some(Self::Index)
        } else if is_named_id(words) {
            Some(Self::Id)
        } else if calendar_limit(words).is_some() {
            Some(Self::Calendar)
        } else if words.are_among(&COUNTER_WORDS) {
            Some(Self::Counter)
        } else {
            None
        }
    }

    /// Whether these numbers bear a name out.
    fn fits(self, words: &Words, numbers: &Numbers) -> bool {
        match self {
            Self::Counter => numbers.count_up(1),
            // A day may also be counted from some start, and a week written as 202401.
            Self::Calendar => {
                let limit = calendar_limit(words).unwrap_or_default();
                let is_in_range = numbers.are_whole() && numbers.are_within(0.0, limit);
                let never_falls = numbers.are_whole() && numbers.0.is_sorted();
                is_in_range || never_falls || numbers.rise()
            }
            _ => numbers.are_whole(),
        }
    }

    /// What the numbers themselves suggest.
    fn shown_by(name: &str, words: &Words, numbers: &Numbers) -> Option<Self> {
        let is_made_up = words.is_empty() || MADE_UP_NAMES.contains(&name);
        let min_steps = if is_made_up { 2 } else { 7 };
        let starts_at_the_start = matches!(numbers.0.first(), Some(0.0 | 1.0));
        if numbers.count_for_long() || (starts_at_the_start && numbers.count_up(min_steps)) {
            return Some(Self::Counter);
        }

        let is_named_clock = words.has(&CLOCK_WORDS) && numbers.0.len() >= 3 && numbers.rise();
        if is_named_clock || numbers.tick() {
            return Some(Self::Time);
        }

        let is_sorted_id = numbers.are_whole() && numbers.0.len() >= 3 && numbers.0.is_sorted();
        if words.are_among(&GROUP_WORDS) && is_sorted_id {
            return Some(Self::Id);
        }
        None
    }

    fn of_text(column: usize, named: Option<Self>, sample: &Sample) -> Option<Self> {
        // One bad cell among numbers is an error to report, and says nothing of the column.
        if !sample.is_text(column) {
            return named.filter(|kind| matches!(kind, Self::Index | Self::Id));
        }
        if holds_times(sample, column) {
            return Some(Self::Time);
        }
        named.filter(|&kind| kind != Self::Counter)
    }
}

/// Whether a column's first cell of text is a date or a time.
pub(super) fn holds_times(sample: &Sample, column: usize) -> bool {
    let first_text = sample.first_text(column);
    first_text.is_some_and(|(_, cell)| is_time(cell))
}

/// As in `store_id`, `sku` and `store_nbr`.
fn is_named_id(words: &Words) -> bool {
    let is_numbered_group = words.has(&GROUP_WORDS) && words.starts_or_ends_with(&NUMBER_WORDS);
    words.starts_or_ends_with(&ID_WORDS) || words.are_among(&ID_NAMES) || is_numbered_group
}

/// The most that a calendar field of this name can be. `day_of_year` has the larger of two limits.
fn calendar_limit(words: &Words) -> Option<f64> {
    let mut limit = None;
    for (field_words, most) in CALENDAR {
        if words.has(field_words) {
            limit = Some(most.max(limit.unwrap_or(0.0)));
        }
    }
    limit?;

    let all_words: Vec<&str> = CALENDAR.iter().flat_map(|(all, _)| *all).copied().collect();
    if words.are_among(&all_words) {
        limit
    } else {
        None
    }
}

/// Whether a name is that of a reserved column with a number after it. pandas calls a second `y`
/// `y.1`, and as an expert it would give the outcome away.
fn is_copy_of_reserved(name: &str, around: &Surroundings) -> bool {
    let Some((original, number)) = name.rsplit_once('.') else {
        return false;
    };
    let (Some(original), Some(copy)) = (around.table.find(original), around.table.find(name))
    else {
        return false;
    };
    if number.parse::<u8>().is_err() || !around.reserved.contains(&original) {
        return false;
    }

    // R also names a matrix's columns `y.1` and `y.2`, and those differ from `y`.
    let sample = around.sample;
    let bits = |column| sample.numbers(column).map(|value| value.map(f64::to_bits));
    bits(original).eq(bits(copy))
}
