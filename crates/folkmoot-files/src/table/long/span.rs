//! Which times of a grid get a row.

use std::fmt::Write;

use folkmoot::{Message, Setting, message};
use jiff::Timestamp;
use jiff::tz::Offset;

use super::collect::Collected;
use super::pace::{MICROS_PER_SECOND, Pace, spelt};
use super::reading::Value;
use super::sources::{Extent, Role};
use super::wide::Wide;
use crate::error::Result;
use crate::table::log_end::{Continuation, LastReading, LogEnd};
use crate::table::reader::Table;
use crate::table::time::TimeKind;

/// A grid may have this many rows, or else this many for each reading.
const MAX_ROWS: u64 = 10_000_000;
const MAX_ROWS_PER_READING: u64 = 10;

const DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// A clock that was never set counts from the start of 1970.
const UNSET_CLOCK: std::ops::Range<i64> = -DAY..366 * DAY;
const DECADE: i64 = 3653 * DAY;

/// The times of a series' first and last row. It has none if they are the wrong way round.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub first: i64,
    pub last: i64,
}

impl Span {
    fn of(extent: Extent, pace: Pace) -> Self {
        Self {
            first: pace.row_of(extent.first.time as i64),
            last: pace.row_of(extent.last.time as i64),
        }
    }

    pub fn rows(self, pace: Pace) -> u64 {
        ((self.last - self.first) / pace.period + 1).max(0) as u64
    }
}

/// The rows of a grid.
pub(super) struct GridPlan {
    pub pace: Pace,
    /// For each series.
    pub spans: Vec<Span>,
    /// Whether a later row of the file replaces an earlier one of the same source and time.
    pub later_row_wins: bool,
    pub log_end: Option<LogEnd>,
    pub notes: Vec<Message>,
}

impl GridPlan {
    /// It fails if the grid is absurdly long. `table` names the file.
    pub fn new(
        table: &Table,
        wide: &Wide,
        pace: Pace,
        continuation: Continuation,
        later_row_wins: bool,
    ) -> Result<Self> {
        let extents = extents(wide);
        let mut plan = Self {
            pace,
            spans: extents.iter().map(|&each| Span::of(each, pace)).collect(),
            later_row_wins,
            log_end: None,
            notes: Vec::new(),
        };
        match continuation {
            Continuation::Whole => {}
            Continuation::First => plan.go_on(table, wide, extents[0], None),
            Continuation::After(end) => plan.go_on(table, wide, extents[0], Some(end)),
        }
        plan.check_length(table, wide, &extents)?;
        Ok(plan)
    }

    pub fn rows(&self) -> u64 {
        let rows = self.spans.iter().map(|span| span.rows(self.pace));
        rows.fold(0, u64::saturating_add)
    }

    /// Fits the one series between the run before and the run after, so that a log gives the same
    /// rows wherever it is cut.
    fn go_on(&mut self, table: &Table, wide: &Wide, extent: Extent, earlier: Option<&LogEnd>) {
        let pace = self.pace;
        let path = table.path().display();
        let shown = |time: i64| spelt_time(&wide.collected, pace, time);
        let first_time = extent.first.time as i64;
        let span = &mut self.spans[0];

        // Only the last readings were handed on, so an old row is whole only if the table has every
        // reading that may count in it.
        if let Some(earlier) = earlier
            && first_time > earlier.start
        {
            let first_whole = pace.row_of(first_time + pace.max_age.max(0) + 1);
            if span.first < earlier.next_row {
                let next_row = shown(earlier.next_row);
                self.notes.push(message!(
                    "{path}: an earlier run decided the rows before {next_row}, and these readings \
                     do not change them."
                ));
            }
            span.first = first_whole.min(earlier.next_row);
        }

        let is_read_at_last_row =
            |latest: Option<(f64, Value)>| latest.is_some_and(|(time, _)| time as i64 >= span.last);
        let mut data = wide.sources().filter(|source| source.role == Role::Data);
        if !data.all(|source| is_read_at_last_row(source.latest)) {
            if earlier.is_none_or(|earlier| span.last >= earlier.next_row) {
                let last = shown(span.last);
                self.notes.push(message!(
                    "{path}: the row of {last} waits for the next run, since more of its readings \
                     may come."
                ));
            }
            span.last -= pace.period;
        }

        let next_row = span.last + pace.period;
        self.log_end = Some(LogEnd {
            period: pace.period,
            max_age: pace.max_age,
            start: earlier.map_or(first_time, |earlier| earlier.start.min(first_time)),
            next_row: earlier.map_or(next_row, |earlier| earlier.next_row.max(next_row)),
            readings: last_readings(wide),
        });
    }

    fn check_length(&self, table: &Table, wide: &Wide, extents: &[Extent]) -> Result<()> {
        let rows = self.rows();
        let readings: u64 = wide.sources().map(|source| source.rows).sum();
        if rows <= MAX_ROWS_PER_READING * readings {
            return Ok(());
        }

        let length = |extent: &&Extent| (extent.last.time - extent.first.time) as i64;
        let Some(longest) = extents.iter().max_by_key(length) else {
            return Ok(());
        };
        let starts_unset = wide.collected.kind.is_date()
            && UNSET_CLOCK.contains(&(longest.first.time as i64))
            && length(&longest) > DECADE;
        if rows <= MAX_ROWS && !starts_unset {
            return Ok(());
        }

        let shown = |time: f64| spelt_time(&wide.collected, self.pace, time as i64);
        let first = format!("{} (row {})", shown(longest.first.time), longest.first.row);
        let last = format!("{} (row {})", shown(longest.last.time), longest.last.row);
        let mut problem = message!(
            "the times run from {first} to {last}, so ",
            Setting::text("period", spelt(self.pace.period)),
            " would make {rows} rows of {readings} readings; ",
        );
        if starts_unset {
            problem.push("delete the rows from before the clock was set");
        } else {
            problem.push("correct a time that is wrong, or give a longer period");
        }
        Err(table.error(problem))
    }
}

/// The times of each series. Where there is just one, a source that is left out does not count.
fn extents(wide: &Wide) -> Vec<Extent> {
    let mut chosen = None;
    for extent in wide.sources().filter_map(|source| source.extent) {
        Extent::widen(&mut chosen, extent.first);
        Extent::widen(&mut chosen, extent.last);
    }
    match (&wide.collected.extents[..], chosen) {
        ([_], Some(chosen)) => vec![chosen],
        (all, _) => all.iter().flatten().copied().collect(),
    }
}

/// The latest reading of each source, oldest first. One that ended a hold counts too, or else a
/// table with older rows would start the hold again.
fn last_readings(wide: &Wide) -> Vec<LastReading> {
    let mut readings = Vec::new();
    for source in wide.sources() {
        if let Some((time, value)) = source.latest
            && value != Value::FAULTY
        {
            readings.push(LastReading {
                source: source.name.clone(),
                time: time as i64,
                value: wide.collected.sources.spell(source, value),
            });
        }
    }
    readings.sort_by_key(|reading| reading.time);
    readings
}

fn spelt_time(collected: &Collected, pace: Pace, time: i64) -> String {
    let mut text = String::new();
    spell_time(collected, pace, time, &mut text);
    text
}

/// Writes a time in ISO 8601, as a clock shows it, or as a number in the unit of the file's.
pub(super) fn spell_time(collected: &Collected, pace: Pace, time: i64, text: &mut String) {
    let instant = Timestamp::from_microsecond(time).ok();
    let is_day = pace.period % DAY == 0 && time % DAY == 0;

    // Writing to a string cannot fail.
    let _ = match (collected.kind, instant) {
        (TimeKind::Utc | TimeKind::Zoned, Some(instant)) => write!(text, "{instant}"),
        (TimeKind::Local, Some(instant)) if is_day => {
            write!(text, "{}", Offset::UTC.to_datetime(instant).date())
        }
        (TimeKind::Local, Some(instant)) => write!(text, "{}", Offset::UTC.to_datetime(instant)),
        _ if collected.is_clock && time >= 0 => {
            let seconds = time / MICROS_PER_SECOND;
            let hours_and_minutes = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
            let rest = (time % (60 * MICROS_PER_SECOND)) as f64 / MICROS_PER_SECOND as f64;
            let padding = if rest < 10.0 { "0" } else { "" };
            write!(text, "{hours_and_minutes}:{padding}{rest}")
        }
        _ => {
            let micros_per_unit = MICROS_PER_SECOND as f64 / collected.units_per_second;
            // The ratio came from a division, and units are whole nanoseconds.
            let nanos_per_unit = (1e3 * micros_per_unit).round();
            write!(text, "{}", 1e3 * time as f64 / nanos_per_unit)
        }
    };
}
