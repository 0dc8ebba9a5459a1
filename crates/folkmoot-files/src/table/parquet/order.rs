//! The order of a folder's rows, which its files' names may not give.
//!
//! A writer deals a table's rows out to files by a key, and often names the files at random. The
//! times in the rows, or else pandas' index, show how they went together.

use std::collections::{BTreeSet, HashMap};
use std::io;

use super::file::{FileColumn, ParquetFile};
use crate::names::rejoined;
use crate::table::folder::Key;
use crate::table::frame::{Column, Values};
use crate::table::options::TableOptions;
use crate::table::time::{Naming, date, epoch_seconds, moment, nanoseconds_in};

/// So many of each file's first places show whether other files have the same.
const COMPARED_PLACES: usize = 32;

/// A row's place in the order: nanoseconds for a time, and billionths for a number.
pub(super) type Place = i128;
const PLACES_PER_UNIT: Place = 1_000_000_000;

/// The column that orders the rows: the time if that is one column, or else an index of one level
/// that has no name.
pub(super) fn ordering_column<'a>(
    columns: &'a [FileColumn],
    options: &TableOptions,
) -> Option<&'a FileColumn> {
    let is_called =
        |column: &FileColumn, name: &str| column.shown_name().to_lowercase() == name.to_lowercase();
    let is_known = |name: &str| columns.iter().any(|column| is_called(column, name));
    let ignored = rejoined(&options.ignore, is_known);
    let is_usable = |column: &&FileColumn| {
        column.is_stored() && !ignored.iter().any(|name| is_called(column, name))
    };
    let only = |is_wanted: &dyn Fn(&FileColumn) -> bool| {
        let mut wanted = columns.iter().filter(|at| is_wanted(at)).filter(is_usable);
        wanted.next().filter(|_| wanted.next().is_none())
    };

    let time = match &options.time {
        Some(name) => only(&|column| is_called(column, name)),
        None => only(&|column| column.is_time && has_time_name(column))
            .or_else(|| only(&|column| column.is_time))
            .or_else(|| only(&has_time_name)),
    };
    time.or_else(|| only(&|column| column.is_index).filter(|index| index.shown_name().is_empty()))
}

/// Whether a key such as `day=3` says when a file's rows are from.
pub(super) fn tells_time(key: &Key) -> bool {
    let is_named = Naming::of(&key.name).may_count() || key.name.eq_ignore_ascii_case("hour");
    date(&key.value).is_some() || (is_named && moment(&key.value).is_some())
}

fn has_time_name(column: &FileColumn) -> bool {
    is_plainly_time(column) || Naming::of(&column.name) == Naming::Loose
}

fn is_plainly_time(column: &FileColumn) -> bool {
    column.name.eq_ignore_ascii_case("step") || Naming::of(&column.name) == Naming::Plain
}

/// A cell's place, unless it is missing or has no order.
pub(super) fn place(column: &Column, row: usize) -> Option<Place> {
    let number = match column.values() {
        _ if column.is_null(row) => return None,
        Values::Times(ticks, clock) => {
            return Some(Place::from(ticks[row]) * nanoseconds_in(clock.unit));
        }
        Values::Integers(values) => return Some(Place::from(values[row]) * PLACES_PER_UNIT),
        Values::Texts(texts) => moment(texts.get(row))?,
        _ => column.number(row).filter(|number| number.is_finite())?,
    };
    Some((number * PLACES_PER_UNIT as f64) as Place)
}

/// The places of one file's rows.
pub(super) struct Span {
    pub start: Place,
    pub end: Place,
    /// Whether the places are dates or an index, and so do not start again in each file.
    pub is_absolute: bool,
    /// The first few that differ.
    first: Vec<Place>,
}

impl Span {
    /// Reads one column of a file. It is `None` if that gives no order.
    pub fn of(file: &ParquetFile, column: usize) -> io::Result<Option<Self>> {
        // If an index falls, the frame was sorted by something else. If `t` does, it is a reading.
        let ordering = &file.columns[column];
        let must_rise = !ordering.is_time && !is_plainly_time(ordering);
        let mut span = Self {
            start: Place::MAX,
            end: Place::MIN,
            is_absolute: ordering.is_time || ordering.shown_name().is_empty(),
            first: Vec::new(),
        };

        for batch in file.read(&[column])? {
            let batch = batch?;
            for place in (0..batch.rows).filter_map(|row| place(&batch.columns[0], row)) {
                if must_rise && place < span.end {
                    return Ok(None);
                }
                if span.first.len() < COMPARED_PLACES && !span.first.contains(&place) {
                    span.first.push(place);
                }
                span.start = span.start.min(place);
                span.end = span.end.max(place);
            }
        }
        // Dates that are held as text have the places of an epoch's seconds.
        span.is_absolute |= epoch_seconds((span.start / PLACES_PER_UNIT) as f64).is_some();
        Ok((!span.first.is_empty()).then_some(span))
    }
}

/// Whether the files' first places mostly make one even count, as if they had been dealt out.
pub(super) fn count_together(spans: &[&Span]) -> bool {
    let places: BTreeSet<Place> = spans.iter().flat_map(|span| &span.first).copied().collect();
    let first = Vec::from_iter(places.into_iter().take(COMPARED_PLACES));
    let steps = first.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
    let mut steps = Vec::from_iter(steps);
    steps.sort_unstable();

    // Steps of 0.1 differ by their rounding.
    let is_least = |step: &&u128| **step - steps[0] <= steps[0] / 100;
    4 * steps.iter().filter(is_least).count() >= 3 * steps.len()
}

/// How the rows of several files go together.
#[derive(Debug, PartialEq)]
pub(super) enum Arrangement {
    /// Each file's rows come after those of the one that starts before it.
    InTurn,
    /// Those that overlap have the same places, so they are of different series.
    SideBySide,
    /// Their rows fall between each other's.
    Interleaved,
    /// The places start again under each key that tells the time.
    ByKeys,
}

impl Arrangement {
    pub fn of(spans: &[&Span]) -> Self {
        let mut spans = spans.to_vec();
        spans.sort_by_key(|span| span.start);
        if spans.windows(2).all(|pair| pair[0].end <= pair[1].start) {
            return Self::InTurn;
        }

        let mut ends: Vec<Place> = spans.iter().map(|span| span.end).collect();
        ends.sort_unstable();
        let files_around = |place: Place| {
            let started = spans.partition_point(|span| span.start <= place);
            started - ends.partition_point(|&end| end < place)
        };
        let mut files_with: HashMap<Place, usize> = HashMap::new();
        for place in spans.iter().flat_map(|span| &span.first) {
            *files_with.entry(*place).or_default() += 1;
        }

        // A place in just one file's span says nothing either way.
        let mut shared = 0;
        let mut unshared = 0;
        for (place, files) in files_with {
            if files < files_around(place) {
                unshared += 1;
            } else if files > 1 {
                shared += 1;
            }
        }
        if shared > 4 * unshared {
            Self::SideBySide
        } else {
            Self::Interleaved
        }
    }
}
