//! The order of a folder's rows, which its files' names may not give.
//!
//! A writer deals a table's rows out to files by a key, and often names the files at random. The
//! times in the rows, or else pandas' index, show how they went together.

use std::collections::HashMap;
use std::io;

use super::file::{FileColumn, ParquetFile};
use crate::table::frame::{Column, Values};
use crate::table::time::{Naming, moment, nanoseconds_in};

/// So many of each file's first places show whether other files have the same.
const COMPARED_PLACES: usize = 32;

/// A row's place in the order: nanoseconds for a time, and billionths for a number.
pub(super) type Place = i128;
const PLACES_PER_UNIT: Place = 1_000_000_000;

/// The column that orders the rows: the time, or else an index of one level that has no name.
pub(super) fn ordering_column(columns: &[FileColumn]) -> Option<&FileColumn> {
    let only = |is_wanted: &dyn Fn(&FileColumn) -> bool| {
        let mut wanted = columns.iter().filter(|at| at.is_stored() && is_wanted(at));
        wanted.next().filter(|_| wanted.next().is_none())
    };

    only(&|column| column.is_time && has_time_name(column))
        .or_else(|| only(&|column| column.is_time))
        .or_else(|| only(&has_time_name))
        .or_else(|| only(&|column| column.is_index).filter(|index| index.shown_name().is_empty()))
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
    end: Place,
    /// The first few that differ.
    first: Vec<Place>,
}

impl Span {
    /// Reads one column of a file. It is `None` if that gives no order.
    pub fn of(file: &ParquetFile, column: usize) -> io::Result<Option<Self>> {
        // If an index falls, the frame was sorted by something else. If `t` does, it is a reading.
        let must_rise = !file.columns[column].is_time && !is_plainly_time(&file.columns[column]);
        let mut span = Self {
            start: Place::MAX,
            end: Place::MIN,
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
        Ok((!span.first.is_empty()).then_some(span))
    }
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
