//! How a job remembers rows, and what it tells the user about them.

use folkmoot::recall::{Moment, RecallSettings, Resumed};
use folkmoot_files::table::{date, moment};

use crate::notes::Notes;
use crate::phrases::counted;

/// The most numbers in all the rows that are remembered or waiting.
pub(crate) const MAX_REMEMBERED: usize = 50_000_000;

/// For a memory of so many rows, whose times are read as a table's are.
pub(crate) fn recall_settings(capacity: usize) -> RecallSettings {
    RecallSettings {
        capacity,
        read_time,
    }
}

fn read_time(time: &str) -> Option<Moment> {
    if let Some(value) = date(time) {
        let is_date = true;
        return Some(Moment { value, is_date });
    }
    let value = moment(time)?;
    let is_date = false;
    Some(Moment { value, is_date })
}

/// Says what became of the rows of a run with a state.
pub(crate) fn add_notes(notes: &mut Notes, counts: Resumed, has_time: bool) {
    if counts.seen_rows > 0 {
        let rows = counted(counts.seen_rows, "row");
        notes.push(format!("Seen before, and shown as first issued: {rows}."));
    }
    if counts.skipped_rows > 0 {
        let rows = counted(counts.skipped_rows, "row");
        notes.push(format!("Skipped {rows} older than the state remembers."));
    }
    if counts.revised_rows > 0 {
        let rows = counted(counts.revised_rows, "row");
        notes.push(format!(
            "Ignored changes to the values of {rows} seen before."
        ));
    }
    if counts.out_of_order_rows > 0 {
        let rows = counted(counts.out_of_order_rows, "row");
        notes.push(format!(
            "Taken as new rounds, though an earlier run had reached their time: {rows}."
        ));
    }
    if !has_time {
        notes.push("There is no time column, so every row is new to the state.");
    }
}
