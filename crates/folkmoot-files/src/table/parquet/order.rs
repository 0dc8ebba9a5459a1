//! The order of a folder's rows, which its files' names may not give.
//!
//! A writer deals a table's rows out to files by a key, and often names the files at random. The
//! times in the rows, or else pandas' index, show how they went together.

use std::collections::HashMap;
use std::io;

use super::file::{FileColumn, ParquetFile};
use crate::table::frame::{Column, Values};
use crate::table::time::{TIME_NAMES, moment, nanoseconds_in};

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
    let has_time_name = |column: &FileColumn| {
        let mut names = TIME_NAMES.iter().chain(&["step", "ds"]);
        names.any(|name| column.name.eq_ignore_ascii_case(name))
    };

    only(&|column| column.is_time && has_time_name(column))
        .or_else(|| only(&|column| column.is_time))
        .or_else(|| only(&has_time_name))
        .or_else(|| only(&|column| column.is_index).filter(|index| index.shown_name().is_empty()))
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

/// The places of one file's rows, which never fall.
pub(super) struct Span {
    /// The first few.
    first: Vec<Place>,
    last: Place,
}

impl Span {
    /// Reads one column of a file. It is `None` if the file's own rows are not in that order.
    pub fn of(file: &ParquetFile, column: usize) -> io::Result<Option<Self>> {
        let mut first = Vec::new();
        let mut last = Place::MIN;
        for batch in file.read(&[column])? {
            let batch = batch?;
            for place in (0..batch.rows).filter_map(|row| place(&batch.columns[0], row)) {
                if place < last {
                    return Ok(None);
                }
                if place > last && first.len() < COMPARED_PLACES {
                    first.push(place);
                }
                last = place;
            }
        }
        Ok((!first.is_empty()).then_some(Self { first, last }))
    }

    pub fn start(&self) -> Place {
        self.first[0]
    }
}

/// How the rows of several files go together.
#[derive(Debug, PartialEq)]
pub(super) enum Arrangement {
    /// Each file's rows come after those of the one that starts before it.
    InTurn,
    /// They have the same places, so they are several series.
    SideBySide,
    /// Their rows fall between each other's.
    Interleaved,
}

impl Arrangement {
    pub fn of(spans: &[&Span]) -> Self {
        let mut spans = spans.to_vec();
        spans.sort_by_key(|span| span.start());
        let follows = |pair: &[&Span]| pair[0].last <= pair[1].start();
        if spans.windows(2).all(follows) {
            return Self::InTurn;
        }

        let mut files_with: HashMap<Place, usize> = HashMap::new();
        for place in spans.iter().flat_map(|span| &span.first) {
            *files_with.entry(*place).or_default() += 1;
        }
        let shared = files_with.values().filter(|&&files| files > 1).count();
        if 2 * shared > files_with.len() {
            Self::SideBySide
        } else {
            Self::Interleaved
        }
    }
}
