//! What a user should know about how a table was reshaped.

use folkmoot::{Message, Setting, message};

use super::layout::Layout;
use super::pace::{MICROS_PER_SECOND, Pace, spelt};
use super::sources::{Role, Source};
use super::wide::Wide;
use crate::names::quoted;
use crate::table::frame::Batch;
use crate::table::reader::Table;
use crate::table::time::TimeKind;

/// The lengths that advice offers, in seconds.
const ROUND_LENGTHS: [f64; 20] = [
    0.001, 0.01, 0.1, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0,
    3600.0, 7200.0, 21_600.0, 86_400.0, 604_800.0,
];

/// On the columns that have no use, and the names that were taken for others.
pub(super) fn on_names(table: &Table, layout: &Layout, wide: &Wide) -> Vec<Message> {
    let mut notes = Vec::new();
    if !layout.unused.is_empty() {
        let path = table.path().display();
        let unused = quoted(layout.unused.iter().map(|&column| &table.columns()[column]));
        notes.push(message!(
            "{path}: the long table's other columns were left out: {unused}."
        ));
    }

    let collected = &wide.collected;
    let of_sources = [&collected.sources.names, &collected.sources.labels];
    for names in of_sources.into_iter().chain(&collected.keys.values) {
        notes.extend(names.labels.respelling_note().map(Message::from));
    }
    notes
}

/// On a grid whose settings left something to be assumed.
pub(super) fn on_grid(
    table: &Table,
    wide: &Wide,
    pace: Pace,
    first: Option<&Batch>,
) -> Vec<Message> {
    let path = table.path().display();
    let mut notes = Vec::new();
    if wide.collected.kind == TimeKind::Number {
        notes.push(message!(
            "{path}: the times are bare numbers, and were taken as seconds."
        ));
    }

    if !pace.has_hold() {
        let mut note = message!(
            "{path}: without ",
            Setting::named("hold"),
            ", a reading counts only for the first row at or after it",
        );
        let share = first.map_or(0.0, |batch| share_empty(wide, batch));
        if share >= 0.01 {
            let percent = (100.0 * share).round();
            note.push(format!(
                ", which leaves {percent}% of the first cells empty"
            ));
        }
        note.push(".");
        notes.push(note);
    }
    notes
}

/// On a grid's times with no zone, if they step back as they do when summer time ends.
pub(super) fn on_repeated_hour(table: &Table, wide: &Wide) -> Option<Message> {
    if wide.collected.kind != TimeKind::Local {
        return None;
    }
    let data = wide.sources().filter(|source| source.role == Role::Data);
    let row = data.filter_map(|source| source.setbacks.row()).min()?;
    let path = table.path().display();
    Some(message!(
        "{path}: the time steps back at row {row}, and the readings were sorted. If the clock was \
         put back there, that mixes two hours; write the times in UTC or with their offsets."
    ))
}

/// On sensors that report at different times, and so leave most cells empty without a grid.
pub(super) fn on_unequal_rates(
    table: &Table,
    wide: &Wide,
    first: Option<&Batch>,
) -> Option<Message> {
    let share = share_empty(wide, first?);
    if share < 0.5 {
        return None;
    }

    let data = wide.sources().filter(|source| source.role == Role::Data);
    let steps: Vec<f64> = data.filter_map(mean_step).collect();
    let quickest = steps.iter().copied().reduce(f64::min)?;
    let slowest = steps.iter().copied().reduce(f64::max)?;
    let seconds_per_unit = 1.0 / wide.collected.units_per_second;
    let period = round_length(quickest * seconds_per_unit);
    let hold = round_length(2.0 * slowest * seconds_per_unit);

    let path = table.path().display();
    let percent = (100.0 * share).round();
    Some(message!(
        "{path}: the sources report at different times, so {percent}% of the first cells are \
         empty; put them on one grid, as with ",
        Setting::text("period", period),
        " ",
        Setting::text("hold", hold),
        ".",
    ))
}

/// The share of a batch's data that is missing.
fn share_empty(wide: &Wide, batch: &Batch) -> f64 {
    let of_sources = &batch.columns[batch.columns.len() - wide.chosen.len()..];
    let mut cells = 0;
    let mut empty = 0;
    for (column, source) in of_sources.iter().zip(wide.sources()) {
        if source.role == Role::Data {
            let is_empty = |row: &usize| column.number(*row).is_some_and(f64::is_nan);
            cells += batch.rows;
            empty += (0..batch.rows).filter(is_empty).count();
        }
    }
    empty as f64 / cells.max(1) as f64
}

/// The mean time between a source's readings, if it has several.
fn mean_step(source: &Source) -> Option<f64> {
    let extent = source.extent?;
    let length = extent.last.time - extent.first.time;
    (source.rows > 1).then(|| length / (source.rows - 1) as f64)
}

/// The first round length that is about as long as this, or longer.
fn round_length(seconds: f64) -> String {
    let mut lengths = ROUND_LENGTHS.into_iter();
    let length = lengths.find(|&length| length >= 0.9 * seconds);
    let length = length.unwrap_or(ROUND_LENGTHS[ROUND_LENGTHS.len() - 1]);
    spelt((length * MICROS_PER_SECOND as f64).round() as i64)
}
