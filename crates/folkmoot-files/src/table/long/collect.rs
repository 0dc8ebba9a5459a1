//! The one pass over the user's file.

use folkmoot::{Message, Setting, message};

use super::keys::Keys;
use super::layout::Layout;
use super::mixing::Mixing;
use super::pace::MICROS_PER_SECOND;
use super::reading::{EARLIER_RUN, Reading, Value};
use super::sources::{Extent, Sighting, Sources};
use super::spool::{Spool, SpoolWriter};
use crate::error::Result;
use crate::limits;
use crate::names::{Names, quoted};
use crate::table::log_end::{Continuation, LogEnd};
use crate::table::reader::Table;
use crate::table::roles::Uses;
use crate::table::time::TimeKind;

/// What separates the cells of a time that has several columns. No such cell can hold it.
pub(super) const BETWEEN_TIME_CELLS: char = '\n';

/// About the year 9999, in microseconds.
const MAX_GRID_TIME: f64 = 2.5e17;

/// A file's readings, and what is known about them. Times are microseconds if they are for a grid.
pub(super) struct Collected {
    pub spool: Spool,
    pub sources: Sources,
    pub keys: Keys,
    pub mixing: Mixing,
    /// The times of each series.
    pub extents: Vec<Option<Extent>>,
    pub kind: TimeKind,
    /// Whether the times have hours and minutes and no date.
    pub is_clock: bool,
    /// The time column's units in a second, if it holds numbers.
    pub units_per_second: f64,
    /// Whether the readings had to be sorted.
    pub was_sorted: bool,
    /// The most rows that they can make, without a grid.
    pub max_rows: u64,
}

/// Whether readings can be replayed as they came.
#[derive(Default)]
struct Order {
    time: Option<f64>,
    /// Counts the blocks from 1. They are stretches of rows with one time.
    block: u64,
    /// For each series, its last time and the block that had it.
    series: Vec<Option<(f64, u64)>>,
    /// Whether the time ever steps back.
    steps_back: bool,
    /// Whether it does so within a series, or a series has one time in two blocks.
    is_scattered: bool,
    /// Counts each series once for each block that it is in.
    visits: u64,
}

impl Order {
    /// Takes a row, and says whether it is its series' first in its block.
    #[inline]
    fn add(&mut self, series: usize, time: f64) -> bool {
        if self.time != Some(time) {
            self.steps_back |= self.time.is_some_and(|last| time < last);
            self.time = Some(time);
            self.block += 1;
        }
        if series == self.series.len() {
            self.series.push(None);
        }

        let last = self.series[series].replace((time, self.block));
        if last == Some((time, self.block)) {
            return false;
        }
        self.is_scattered |= last.is_some_and(|(last, _)| time <= last);
        self.visits += 1;
        true
    }
}

/// What a column held in the row above.
#[derive(Clone, Default)]
struct LastCell {
    block: u64,
    series: usize,
    /// Its text, or the bytes of its number.
    cell: Vec<u8>,
}

struct Collector<'a> {
    /// The table, at its current row.
    table: Table,
    layout: &'a mut Layout,
    is_grid: bool,
    spool: SpoolWriter,
    sources: Sources,
    keys: Keys,
    mixing: Mixing,
    extents: Vec<Option<Extent>>,
    order: Order,
    kind: Option<TimeKind>,
    units_per_second: Option<f64>,
    /// For each source that has a column of its own.
    last_cells: Vec<LastCell>,
}

/// Reads every row of a table that is at its header, and leaves it there.
pub(super) fn collect(
    table: &mut Table,
    layout: &mut Layout,
    is_grid: bool,
    uses: Uses,
) -> Result<Collected> {
    // Forecasts share their times, so those of two series contradict each other.
    let may_mix = is_grid || !uses.is_forecast();
    let mut collector = Collector {
        mixing: Mixing::new(table, if may_mix { &layout.unused } else { &[] }),
        table: table.look_ahead()?,
        is_grid,
        spool: SpoolWriter::new(),
        sources: Sources::new(table, layout, uses),
        keys: Keys::new(&layout.keys),
        extents: Vec::new(),
        order: Order::default(),
        kind: None,
        units_per_second: None,
        last_cells: vec![LastCell::default(); layout.own.len()],
        layout,
    };
    if let Continuation::After(end) = uses.continuation {
        collector.take_over(end)?;
    }
    let mut rows = 0;
    while collector.table.advance()? {
        uses.report(&collector.table, rows)?;
        rows += 1;
        collector.add_row()?;
    }
    if uses.is_forecast() {
        table.notes.extend(collector.add_silent_experts(uses));
    }
    for note in &collector.table.notes {
        if !table.notes.contains(note) {
            table.notes.push(note.clone());
        }
    }
    collector.finish()
}

impl Collector<'_> {
    /// Starts with the readings that an earlier run handed on.
    fn take_over(&mut self, end: &LogEnd) -> Result<()> {
        let own = self.sources.list[..self.sources.own].iter();
        let own = Names::new(own.map(|source| source.name.clone()));
        for last in &end.readings {
            let source = match (own.find(&last.source), self.layout.pair) {
                (Some(source), _) => source,
                (None, Some(pair)) => self.sources.named(&last.source, pair.value),
                (None, None) => continue,
            };

            let time = last.time as f64;
            let reading = Reading {
                series: 0,
                source: source as u32,
                row: EARLIER_RUN,
                value: self.sources.read_spelt(source, &last.value),
            };
            self.order.add(0, time);
            self.sources.list[source].see(time, reading.value);
            self.spool.push(time, reading, |_| {})?;
        }
        Ok(())
    }

    /// Gives empty columns to the experts and the outcome of a state that have no rows today, as a
    /// wide table would. It returns a note on those experts.
    fn add_silent_experts(&mut self, uses: Uses) -> Option<Message> {
        let pair = self.layout.pair?;
        if uses.saved_data.is_empty() {
            return None;
        }

        let mut silent = Vec::new();
        let experts = uses.saved_data.iter().map(String::as_str);
        for name in experts.chain(uses.outcome) {
            let known = self.sources.list.len();
            let is_new =
                self.table.find(name).is_none() && self.sources.named(name, pair.value) == known;
            if is_new && Some(name) != uses.outcome {
                silent.push(name);
            }
        }
        let names = quoted(&silent);
        (!silent.is_empty()).then(|| message!("These experts have no rows, and sleep: {names}."))
    }

    fn add_row(&mut self) -> Result<()> {
        let time = match self.read_time() {
            Ok(time) => time,
            Err(_) if holds_no_reading(&self.table) => return Ok(()),
            Err(error) => return Err(error),
        };
        let series = self.keys.read(&self.table)?;
        let seen = Sighting {
            time,
            row: self.table.row(),
        };
        if self.order.add(series, time) {
            self.check_can_sort()?;
        }
        self.extents.resize(self.keys.len(), None);
        Extent::widen(&mut self.extents[series], seen);

        if let Some(pair) = self.layout.pair {
            let name = self.table.text(pair.name)?;
            if name.is_empty() {
                let problem = "the row names no source; fill the cell in, or delete the row";
                return Err(self.table.cell_error(pair.name, problem));
            }
            let source = self.sources.named(name, pair.value);
            self.sources.check_count(&self.table, pair.name)?;
            let reading = self.read_value(series, source, seen)?;
            if !reading.value.is_missing()
                && let Some(track) = self.mixing.track(source, series)
            {
                let name = &self.sources.list[source].name;
                self.mixing.add(&self.table, track, name, time);
            }
            self.push(time, reading)?;
        }

        for source in 0..self.sources.own {
            // An outcome is repeated on the row of every expert, and once is enough.
            if self.layout.pair.is_some() && self.repeats_last_cell(source, series) {
                continue;
            }
            let reading = self.read_value(series, source, seen)?;
            self.push(time, reading)?;
        }
        Ok(())
    }

    /// Whether a source with a column of its own has the same cell as in the row above, for the
    /// same time and series.
    #[inline]
    fn repeats_last_cell(&mut self, source: usize, series: usize) -> bool {
        let column = self.sources.list[source].column;
        let number = self.table.typed_number(column).map(f64::to_ne_bytes);
        let cell = match &number {
            Some(bytes) => bytes,
            None => self.table.cell(column).as_bytes(),
        };

        let last = &mut self.last_cells[source];
        if last.block == self.order.block && last.series == series && last.cell == cell {
            return true;
        }
        last.block = self.order.block;
        last.series = series;
        cell.clone_into(&mut last.cell);
        false
    }

    fn read_time(&mut self) -> Result<f64> {
        let time = &mut self.layout.time;
        time.read(&self.table)?;
        let column = time.columns()[0];
        let Some(moment) = time.moment() else {
            let problem = "the row has no time; fill the cell in, or delete the row";
            return Err(self.table.cell_error(column, problem));
        };
        self.kind
            .get_or_insert_with(|| TimeKind::of(time))
            .follow(time);
        let seconds = || time.seconds().unwrap_or(moment.value);
        if self.units_per_second.is_none() && seconds() != 0.0 {
            self.units_per_second = Some(moment.value / seconds());
        }
        if !self.is_grid {
            // Adding 0 turns −0 into 0, which would sort apart from it.
            return Ok(moment.value + 0.0);
        }

        let micros = (seconds() * MICROS_PER_SECOND as f64).round() + 0.0;
        if micros.abs() > MAX_GRID_TIME {
            let problem = message!(
                "this is too large for a time in seconds, which ",
                Setting::named("period"),
                " needs",
            );
            return Err(self.table.cell_error(column, problem));
        }
        Ok(micros)
    }

    #[inline]
    fn read_value(&mut self, series: usize, index: usize, seen: Sighting) -> Result<Reading> {
        let value = self.sources.read(index, &mut self.table)?;
        let source = &mut self.sources.list[index];
        source.see(seen.time, value);
        source.rows += u64::from(value != Value::BLANK);
        Extent::widen(&mut source.extent, seen);
        if self.is_grid {
            source.setbacks.add(series, seen.time, seen.row);
        }
        Ok(Reading {
            series: series as u32,
            source: index as u32,
            row: seen.row,
            value,
        })
    }

    #[inline]
    fn push(&mut self, time: f64, reading: Reading) -> Result<()> {
        // A grid spells times of its own.
        let columns = if self.is_grid {
            &[]
        } else {
            self.layout.time.columns()
        };
        self.spool.push(time, reading, |bytes| {
            for &column in columns {
                bytes.extend_from_slice(self.table.cell(column).as_bytes());
                bytes.push(BETWEEN_TIME_CELLS as u8);
            }
        })
    }

    fn needs_sorting(&self) -> bool {
        self.order.is_scattered || (self.is_grid && self.order.steps_back)
    }

    fn check_can_sort(&self) -> Result<()> {
        if self.spool.bytes() <= limits::UNSORTED_BYTES || !self.needs_sorting() {
            return Ok(());
        }
        let limit = limits::UNSORTED_BYTES >> 30;
        Err(self.table.row_error(format!(
            "sorting the rows would take over the limit of {limit} GiB on disk; sort them by time"
        )))
    }

    fn finish(self) -> Result<Collected> {
        let Some(kind) = self.kind else {
            return Err(self.table.error("there are no rows below the header"));
        };
        let was_sorted = self.needs_sorting();
        Ok(Collected {
            spool: self.spool.finish(was_sorted)?,
            sources: self.sources,
            keys: self.keys,
            extents: self.extents,
            mixing: self.mixing,
            kind,
            is_clock: kind == TimeKind::Elapsed && self.layout.time.text().contains(':'),
            units_per_second: self.units_per_second.unwrap_or(1.0),
            was_sorted,
            max_rows: self.order.visits,
        })
    }
}

/// Whether the current row is empty, or is the header again or one of the notes that InfluxDB puts
/// above it.
fn holds_no_reading(table: &Table) -> bool {
    let mut columns = table.columns().iter().enumerate();
    let is_header = columns.all(|(column, name)| table.cell(column) == name);
    let is_empty = (0..table.columns().len()).all(|column| table.label(column) == Ok(None));
    is_header || is_empty || ["#group", "#datatype", "#default"].contains(&table.cell(0))
}
