//! Sources whose rows hold several things, such as a room's temperature and its humidity.
//!
//! Sensors seldom report at the same instant, so such rows need never contradict each other.

use std::collections::BTreeMap;

use folkmoot::{Setting, message};

use super::sources::Sources;
use super::turns::Turns;
use crate::error::{Error, Result};
use crate::names::are_same;
use crate::table::reader::Table;
use crate::text::excerpt;

/// The names of columns that say what was measured, or where.
const TELLING_NAMES: [&str; 20] = [
    "channel",
    "device",
    "device_id",
    "field",
    "host",
    "location",
    "measurement",
    "metric",
    "node",
    "parameter",
    "quantity",
    "room",
    "sensor",
    "sensor_id",
    "site",
    "station",
    "type",
    "unit",
    "unit_of_measurement",
    "variable",
];

/// At most so many other columns are judged by their values.
const MAX_OTHERS: usize = 16;
/// Only so many tracks are watched, since they are held in memory.
const MAX_TRACKS: usize = 100_000;

/// What a track's rows have had in one column.
#[derive(Clone)]
enum Seen {
    Nothing,
    One { row: u64, cell: String },
    Several(Error),
}

/// Watches the columns that should not change within a source.
pub(super) struct Mixing {
    columns: Vec<usize>,
    /// A track is one source in one series. These are their indices, by source and then series.
    tracks: Vec<BTreeMap<usize, usize>>,
    track_count: usize,
    /// By track and then column.
    seen: Vec<Seen>,
    /// The columns whose names tell nothing.
    others: Vec<usize>,
    /// By track and then other column.
    turns: Vec<Turns>,
}

impl Mixing {
    /// Watches some unused columns.
    pub fn new(table: &Table, unused: &[usize]) -> Self {
        let is_telling = |column: &usize| {
            let name = table.columns()[*column].trim_start_matches('_');
            TELLING_NAMES.iter().any(|known| are_same(known, name))
        };
        let (columns, mut others): (Vec<_>, Vec<_>) = unused.iter().copied().partition(is_telling);
        others.truncate(MAX_OTHERS);
        Self {
            columns,
            others,
            turns: Vec::new(),
            seen: Vec::new(),
            tracks: Vec::new(),
            track_count: 0,
        }
    }

    /// The index of a source's track in a series, if it is watched.
    #[inline]
    pub fn track(&mut self, source: usize, series: usize) -> Option<usize> {
        if self.tracks.len() <= source {
            self.tracks.resize_with(source + 1, BTreeMap::new);
        }
        let known = self.tracks[source].get(&series).copied();
        if known.is_some() || self.track_count == MAX_TRACKS {
            return known;
        }
        self.tracks[source].insert(series, self.track_count);
        self.track_count += 1;
        Some(self.track_count - 1)
    }

    /// A source beside each of its tracks.
    fn tracks_of(&self, source: usize) -> impl Iterator<Item = (usize, usize)> {
        self.tracks
            .get(source)
            .into_iter()
            .flatten()
            .map(move |(_, &track)| (source, track))
    }

    /// Takes the table's current row, which has a value of this track.
    #[inline]
    pub fn add(&mut self, table: &Table, track: usize, name: &str, time: f64) {
        let start = track * self.others.len();
        if self.turns.len() < start + self.others.len() {
            let length = start + self.others.len();
            self.turns.resize_with(length, Turns::default);
        }
        for (turns, &column) in self.turns[start..].iter_mut().zip(&self.others) {
            turns.add(table.cell(column), time);
        }

        let width = self.columns.len();
        if self.seen.len() < (track + 1) * width {
            self.seen.resize((track + 1) * width, Seen::Nothing);
        }

        for (seen, &column) in self.seen[track * width..].iter_mut().zip(&self.columns) {
            let now = table.cell(column);
            match seen {
                _ if now.is_empty() => {}
                Seen::Nothing => {
                    let row = table.row();
                    let cell = now.to_owned();
                    *seen = Seen::One { row, cell };
                }
                Seen::One { row, cell } if cell != now && !are_same(cell, now) => {
                    *seen = Seen::Several(error(table, name, column, *row, cell));
                }
                _ => {}
            }
        }
    }

    /// Fails if one of the chosen sources holds several things.
    pub fn check(&self, table: &Table, sources: &Sources, chosen: &[usize]) -> Result<()> {
        let width = self.columns.len();
        for (source, track) in chosen.iter().flat_map(|&source| self.tracks_of(source)) {
            for seen in self.seen.iter().skip(track * width).take(width) {
                if let Seen::Several(error) = seen {
                    return Err(error.clone());
                }
            }

            let own_turns = self.turns.iter().skip(track * self.others.len());
            for (turns, &column) in own_turns.zip(&self.others) {
                if let Some(devices) = turns.devices() {
                    return Err(in_turns(table, &sources.list[source].name, column, devices));
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn error(table: &Table, source: &str, column: usize, first_row: u64, first: &str) -> Error {
    let name = &table.columns()[column];
    let row = table.row();
    let source = excerpt(source);
    let both = format!("{} and {}", excerpt(first), excerpt(table.cell(column)));
    table.error(message!(
        "rows {first_row} and {row} are both of {source}, but their `{name}` is {both}, so the \
         source mixes several series; keep one with ",
        Setting::text("where", format!("{name}={first}")),
        ", or rename the column if they are one series",
    ))
}

fn in_turns(table: &Table, source: &str, column: usize, [first, second]: [&str; 2]) -> Error {
    let name = &table.columns()[column];
    let source = excerpt(source);
    let both = format!("{} and {}", excerpt(first), excerpt(second));
    table.error(message!(
        "the rows of {source} have {both} in `{name}` over the same times, so the source seems to \
         mix several series; keep one with ",
        Setting::text("where", format!("{name}={first}")),
        ", or if they are one series, give ",
        Setting::text("ignore", name),
    ))
}
