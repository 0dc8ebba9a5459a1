//! Columns that keep a table in order, and are not data: indices, ids and calendar fields.
//!
//! A name alone is seldom enough, since `hr` may be a heart rate and `Id` a motor's current. So the
//! values must fit the name too.

use super::counting::{Likeness, Numbers, wanders};
use super::name::{Name, is_a_horizon};
use super::vocabulary as known;
use crate::table::reader::Table;
use crate::table::sample::Sample;
use crate::table::time::is_time;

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
    /// One end of an interval around a forecast.
    Bound,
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
            Self::Bound => "the end of an interval",
            Self::AsBefore => "as in earlier runs",
        }
    }

    /// `None` for a column that may be data.
    pub(super) fn of(column: usize, around: &Surroundings) -> Option<Self> {
        let name = Name::new(&around.table.columns()[column]);
        if around.table.is_index(column) || name.marks_an_index() {
            return Some(Self::Index);
        }
        if is_copy_of_reserved(name.text, around) {
            return Some(Self::Copy);
        }

        let named = Self::named_by(&name, around.table);
        let may_be_sorted_anew = around.sample.is_whole && around.sample.is_whole_valued(column);
        let is_suspect = named.is_some() || name.is_only(known::WRITER) || may_be_sorted_anew;
        if !is_suspect && wanders(around.sample, column) {
            return None;
        }
        let Some(numbers) = Numbers::of(around.sample, column) else {
            return Self::of_text(column, named, around.sample);
        };

        if numbers.0.is_empty() {
            // A sensor may start late.
            return named.filter(|&kind| kind == Self::Id);
        }

        let is_forecast = around.outcome.is_some();
        let likeness = || Likeness::of(around.sample, column, around.outcome);
        if let Some(kind) = named
            && kind.fits(&name, &numbers)
        {
            // Whatever it is called, what goes up and down with the outcome forecasts it.
            let is_a_forecast = wanders(around.sample, column) && likeness().follows;
            return if is_a_forecast { None } else { Some(kind) };
        }

        // A forecast of a trend can rise as evenly as a counter does.
        let kind = Self::shown_by(&name, &numbers, is_forecast)?;
        let likeness = likeness();
        let is_a_forecast = match kind {
            Self::Counter => likeness.follows,
            Self::Time => likeness.is_near,
            _ => likeness.follows || likeness.is_close,
        };
        if is_a_forecast { None } else { Some(kind) }
    }

    /// What a name strongly suggests.
    fn named_by(name: &Name, table: &Table) -> Option<Self> {
        let words = &name.words;
        if words.are_among(known::INDEX) {
            Some(Self::Index)
        } else if name.is_an_id() || is_horizon_beside_issue(name, table) {
            Some(Self::Id)
        } else if name.calendar_limit().is_some() || name.is_calendar_in(table) {
            Some(Self::Calendar)
        } else if name.is_a_counter() {
            Some(Self::Counter)
        } else if name.is_a_clock() {
            Some(Self::Time)
        } else {
            None
        }
    }

    /// Whether these numbers bear a name out.
    fn fits(self, name: &Name, numbers: &Numbers) -> bool {
        let is_whole = numbers.are_whole();
        match self {
            Self::Index => is_whole && (numbers.0.is_sorted() || numbers.could_number_rows()),
            Self::Counter => is_whole && numbers.could_number_rows(),
            // A day may also be counted from some start, and a week written as 202401.
            Self::Calendar => {
                let limit = name.calendar_limit().unwrap_or(60.0);
                let is_in_range = numbers.are_within(0.0, limit);
                (is_whole && (is_in_range || numbers.0.is_sorted())) || numbers.rise()
            }
            Self::Time => name.words.has(known::CLOCK) || numbers.mostly_run_one_way(),
            _ => is_whole,
        }
    }

    /// What the numbers themselves suggest.
    fn shown_by(name: &Name, numbers: &Numbers, is_forecast: bool) -> Option<Self> {
        // A short run of readings may count by chance, and has no outcome to be compared with.
        let min_steps = if is_forecast { 4 } else { 7 };
        let counts_from_the_start =
            matches!(numbers.0.first(), Some(0.0 | 1.0)) && numbers.count_up(min_steps);
        let is_a_group = name.is_only(known::GROUP) && numbers.are_whole();
        if counts_from_the_start || numbers.count_for_long() || numbers.fill_a_range() {
            return Some(if is_a_group { Self::Id } else { Self::Counter });
        }

        let rises_awhile = numbers.0.len() >= 3 && numbers.rise();
        let is_named_clock = rises_awhile && name.words.has(known::CLOCK);
        if is_named_clock || (rises_awhile && numbers.are_epochs()) || numbers.tick() {
            return Some(Self::Time);
        }

        let is_sorted_by_it = is_a_group && numbers.0.len() >= 3 && numbers.0.is_sorted();
        if is_sorted_by_it || (name.is_only(known::WRITER) && numbers.take_turns()) {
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
        named.filter(|kind| !matches!(kind, Self::Counter | Self::Time))
    }
}

/// Whether a column's first cell of text is a date or a time.
pub(super) fn holds_times(sample: &Sample, column: usize) -> bool {
    let first_text = sample.first_text(column);
    first_text.is_some_and(|(_, cell)| is_time(cell))
}

/// By itself, a name such as `h` or `lead` could as well be an expert's or a sensor's.
fn is_horizon_beside_issue(name: &Name, table: &Table) -> bool {
    let mut issue_names = known::ISSUE_NAMES.iter();
    is_a_horizon(name.text) && issue_names.any(|issue| table.find(issue).is_some())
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
