//! Labels that are given as intervals of time.

use std::path::PathBuf;
use std::sync::Arc;

use folkmoot::{Message, Setting, limits, message};

use super::frame::Frame;
use super::options::{TableFormat, TableOptions};
use super::reader::Table;
use super::sample::Sample;
use super::time::{TimeColumn, TimeKind};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::names::{Labels, quoted};
use crate::text::excerpt;

const START_NAMES: [&str; 6] = [
    "start",
    "from",
    "begin",
    "start_time",
    "start_date",
    "onset",
];
const END_NAMES: [&str; 6] = ["end", "to", "stop", "end_time", "end_date", "until"];

/// Intervals are held in memory.
const MAX_INTERVALS: usize = 10_000_000;
/// A table's usual step is judged from this many rows.
const ROWS_FOR_STEP: usize = 200;
/// Loggers jitter, so the next row may come this many usual steps later.
const STEP_TOLERANCE: f64 = 1.5;
const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Debug, Clone, Copy)]
struct Interval {
    start: f64,
    /// It is infinite if the interval is open.
    end: f64,
    label: usize,
    /// Its row in the file.
    row: u64,
}

impl Interval {
    fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Whether it shares a time with the next. One that ends where it starts may stand for a day.
    fn overlaps(&self, next: &Self) -> bool {
        let touches = next.start == self.end;
        let are_both_empty = self.is_empty() && next.is_empty();
        let is_repeat = self.label == next.label && (self.is_empty() || next.is_empty());
        next.start < self.end || (touches && (are_both_empty || is_repeat))
    }
}

/// A file of `start,end,label`.
#[derive(Debug)]
pub struct Intervals {
    path: PathBuf,
    /// The header of the column of labels.
    name: String,
    labels: Labels,
    kind: TimeKind,
    /// In order. Each starts at or after the end of the one before.
    list: Vec<Interval>,
}

impl Intervals {
    /// Reads them. `label` may name the column of labels, and the `options` are those of the
    /// tables to be labelled.
    pub fn read(input: &Input<Frame>, label: Option<&str>, options: &TableOptions) -> Result<Self> {
        // The rest of the format describes the layout of another file.
        let mut format = TableFormat::with_encoding(options.format.encoding.as_deref());
        format.date_format.clone_from(&options.format.date_format);
        let mut table = Table::open(input, &format)?;
        let start_column = bound_column(&table, &START_NAMES)?;
        let end_column = bound_column(&table, &END_NAMES)?;
        let label_column = label_column(&table, label, [start_column, end_column])?;

        let sample = Sample::of(&table)?;
        let mut start = TimeColumn::of_column(&table, &sample, start_column)?;
        let mut end = TimeColumn::of_column(&table, &sample, end_column)?;
        start.read_like(&end);
        end.read_like(&start);
        start.require_instants(&table)?;
        end.require_instants(&table)?;

        let mut labels = Labels::default();
        let mut list = Vec::new();
        let mut kind = None;
        while table.advance()? {
            let Some(label) = table.label(label_column)? else {
                continue;
            };
            start.read(&table)?;
            end.read(&table)?;
            let kind = kind.get_or_insert_with(|| TimeKind::of(&start));
            for bound in [&start, &end] {
                if kind.clashes_with(TimeKind::of(bound)) {
                    return Err(
                        table.row_error("only some of the times say which zone they are in")
                    );
                }
                kind.follow(bound);
            }
            let Some(start) = kind.place(&start) else {
                return Err(table.cell_error(start_column, "an interval needs a start"));
            };
            let end = kind.place(&end).unwrap_or(f64::INFINITY);
            if end < start {
                return Err(table.row_error("the interval ends before it starts"));
            }

            list.push(Interval {
                start,
                end,
                label: labels.intern(label),
                row: table.row(),
            });
            check_limits(&table, labels.list().len(), list.len())?;
        }

        let Some(kind) = kind else {
            return Err(table.error("there are no intervals with a label"));
        };
        Ok(Self {
            list: without_overlaps(list, &labels, &table)?,
            path: table.path().to_owned(),
            name: table.columns()[label_column].clone(),
            labels,
            kind,
        })
    }

    /// The header of the column of labels.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The distance from each interval's end to the next one's start.
    fn gaps(&self) -> impl Iterator<Item = f64> {
        self.list.windows(2).map(|pair| pair[1].start - pair[0].end)
    }

    /// For intervals that do not include their ends.
    fn note_on_empty_one(&self) -> Option<Message> {
        let row = self.list.iter().find(|interval| interval.is_empty())?.row;
        let path = self.path.display();
        Some(message!(
            "{path}: the interval of row {row} ends where it starts, and so labels nothing. No \
             interval includes its end; to include it, give the next row's time as the end."
        ))
    }

    /// What the ends mean, for a table whose rows are usually `step` apart.
    fn ends(&self, step: f64) -> Ends {
        // Intervals that included their ends would overlap there.
        if self.gaps().any(|gap| gap == 0.0) {
            return Ends::Excluded;
        }

        let most_gaps = |is_such: &dyn Fn(f64) -> bool| {
            2 * self.gaps().filter(|&gap| is_such(gap)).count() > self.list.len() - 1
        };

        // A list of single days or rows would otherwise label next to nothing.
        let empty_ones = self.list.iter().filter(|interval| interval.is_empty());
        let are_most_empty = 2 * empty_ones.count() > self.list.len();

        let is_midnight = |time: f64| time.is_infinite() || time % SECONDS_PER_DAY == 0.0;
        let mut bounds = self.list.iter().flat_map(|each| [each.start, each.end]);
        let are_days = self.kind.is_date() && bounds.all(is_midnight);

        if are_days && (are_most_empty || most_gaps(&|gap| gap == SECONDS_PER_DAY)) {
            Ends::LastDay
        } else if are_most_empty || most_gaps(&|gap| gap <= STEP_TOLERANCE * step) {
            Ends::Included
        } else {
            Ends::Excluded
        }
    }
}

fn bound_column(table: &Table, names: &[&str]) -> Result<usize> {
    match names.iter().find_map(|name| table.find(name)) {
        Some(column) => Ok(column),
        None => table.require(names[0], purpose()),
    }
}

/// The column that the user named, or `label`, or the only other one.
fn label_column(table: &Table, named: Option<&str>, bounds: [usize; 2]) -> Result<usize> {
    let by_name = named.and_then(|name| table.find(name));
    if let Some(column) = by_name.or(table.find("label")) {
        return Ok(column);
    }

    let is_other = |column: &usize| !bounds.contains(column) && !table.is_index(*column);
    let others: Vec<usize> = (0..table.columns().len()).filter(is_other).collect();
    match others[..] {
        [] => table.require("label", purpose()),
        [column] => Ok(column),
        _ => Err(table.error(message!(
            quoted(others.iter().map(|&column| &table.columns()[column])),
            " could each hold the labels; choose with ",
            Setting::named("label"),
        ))),
    }
}

fn purpose() -> Message {
    message!(
        "for ",
        Setting::named("labels"),
        ", whose header is start,end,label"
    )
}

fn check_limits(table: &Table, labels: usize, intervals: usize) -> Result<()> {
    if labels > limits::HYPOTHESES {
        let limit = limits::HYPOTHESES;
        return Err(table.row_error(format!("there are more than {limit} labels")));
    }
    if intervals > MAX_INTERVALS {
        return Err(table.row_error(format!("there are more than {MAX_INTERVALS} intervals")));
    }
    Ok(())
}

/// Sorts intervals, and joins those that overlap. It fails if their labels differ.
fn without_overlaps(
    mut list: Vec<Interval>,
    labels: &Labels,
    table: &Table,
) -> Result<Vec<Interval>> {
    list.sort_by(|one, other| {
        let by_start = one.start.total_cmp(&other.start);
        by_start.then(one.end.total_cmp(&other.end))
    });

    let mut joined: Vec<Interval> = Vec::new();
    for interval in list {
        match joined.last_mut() {
            Some(last) if last.overlaps(&interval) && interval.label != last.label => {
                let label_of = |interval: &Interval| excerpt(&labels.list()[interval.label]);
                return Err(table.error(format!(
                    "the intervals of row {} ({}) and row {} ({}) overlap; a time can have only \
                     one label",
                    last.row,
                    label_of(last),
                    interval.row,
                    label_of(&interval),
                )));
            }
            Some(last) if last.overlaps(&interval) => {
                if interval.end > last.end {
                    last.end = interval.end;
                    last.row = interval.row;
                }
            }
            _ => joined.push(interval),
        }
    }
    Ok(joined)
}

/// What an interval's end stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ends {
    /// The first time that is outside.
    Excluded,
    /// The last time that is inside.
    Included,
    /// The last day that is inside.
    LastDay,
}

/// Gives the rows of one table their labels.
pub(super) struct Labeller {
    intervals: Arc<Intervals>,
    ends: Ends,
    /// The current row's label.
    label: Option<usize>,
    has_labelled: bool,
}

impl Labeller {
    /// For a table that is at its header.
    pub fn new(
        intervals: &Arc<Intervals>,
        table: &mut Table,
        time: Option<&mut TimeColumn>,
    ) -> Result<Self> {
        let Some(time) = time else {
            return Err(table.error(message!(
                Setting::named("labels"),
                " needs a time column; name it with ",
                Setting::named("time"),
            )));
        };
        time.require_instants(table)?;
        let step = usual_step(intervals, table, time.clone())?;

        let ends = intervals.ends(step);
        let path = intervals.path.display();
        match ends {
            Ends::Excluded => table.notes.extend(intervals.note_on_empty_one()),
            Ends::Included => table.notes.push(message!(
                "{path}: most intervals stop one row short of the next or are single times, so \
                 each includes its end."
            )),
            Ends::LastDay => table.notes.push(message!(
                "{path}: most intervals stop one day short of the next or are single days, so each \
                 includes its last day."
            )),
        }
        table
            .notes
            .extend(intervals.labels.respelling_note().map(Message::from));

        Ok(Self {
            intervals: intervals.clone(),
            ends,
            label: None,
            has_labelled: false,
        })
    }

    /// Moves to the table's current row, which has this time.
    pub fn read(&mut self, table: &Table, time: &TimeColumn) -> Result<()> {
        check_zone(&self.intervals, table, time)?;
        let place = self.intervals.kind.place(time);
        self.label = place.and_then(|place| self.label_at(place));
        self.has_labelled |= self.label.is_some();
        Ok(())
    }

    fn label_at(&self, time: f64) -> Option<usize> {
        let list = &self.intervals.list;
        let started = list.partition_point(|interval| interval.start <= time);
        let latest = list[..started].last()?;
        let is_inside = match self.ends {
            Ends::Excluded => time < latest.end,
            Ends::Included => time <= latest.end,
            Ends::LastDay => time < latest.end + SECONDS_PER_DAY,
        };
        is_inside.then_some(latest.label)
    }

    /// The current row's label, unless it is in no interval.
    pub fn label(&self) -> Option<&str> {
        Some(&self.intervals.labels.list()[self.label?])
    }

    /// What there is to say once every row of the table has been read.
    pub fn closing_note(&self, table: &Table) -> Option<Message> {
        let path = table.path().display();
        let labels = self.intervals.path.display();
        (!self.has_labelled).then(|| message!("{path}: no row is in an interval of {labels}."))
    }
}

/// The median distance between a table's first rows, or 0. It fails if their times cannot be
/// compared with the intervals'.
fn usual_step(intervals: &Intervals, table: &mut Table, mut time: TimeColumn) -> Result<f64> {
    let mut ahead = table.look_ahead()?;
    let mut places = Vec::new();
    // The table itself reports a bad row.
    while places.len() < ROWS_FOR_STEP && ahead.advance() == Ok(true) {
        time.read(&ahead)?;
        if places.is_empty() && time.moment().is_some() {
            check_comparable(intervals, table, &time)?;
        }
        places.extend(intervals.kind.place(&time));
    }

    let steps = places.windows(2).map(|pair| pair[1] - pair[0]);
    let mut steps: Vec<f64> = steps.filter(|&step| step > 0.0).collect();
    steps.sort_by(f64::total_cmp);
    Ok(steps.get(steps.len() / 2).copied().unwrap_or(0.0))
}

fn check_comparable(intervals: &Intervals, table: &mut Table, time: &TimeColumn) -> Result<()> {
    check_zone(intervals, table, time)?;
    match (intervals.kind, TimeKind::of(time)) {
        (TimeKind::Local, TimeKind::Utc) | (TimeKind::Utc, TimeKind::Local) => {
            let path = table.path().display();
            let labels = intervals.path.display();
            let note = message!(
                "Only one of {path} and {labels} has times with a zone; the other's were taken as \
                 UTC too."
            );
            table.notes.push(note);
            Ok(())
        }
        (own, other) if own.is_date() != other.is_date() => {
            let problem = "these times cannot be compared with the table's";
            Err(unlike_times(intervals, table, time, problem))
        }
        _ => Ok(()),
    }
}

/// It is for every row, since a table may leave UTC when summer time starts.
fn check_zone(intervals: &Intervals, table: &Table, time: &TimeColumn) -> Result<()> {
    let was_zoned = table.reshaped.as_ref().is_some_and(|file| file.is_zoned);
    let kind = if was_zoned {
        TimeKind::Zoned
    } else {
        TimeKind::of(time)
    };
    if !intervals.kind.clashes_with(kind) {
        return Ok(());
    }
    let problem = "only one of the two files says which zone its times are in";
    Err(unlike_times(intervals, table, time, problem))
}

fn unlike_times(intervals: &Intervals, table: &Table, time: &TimeColumn, problem: &str) -> Error {
    let path = table.path().display();
    let example = excerpt(time.text());
    let problem = format!("{problem}; write them as {path} does, which has {example}");
    Error::in_file(&intervals.path, problem)
}
