//! How a job remembers rows, and what it tells the user about them.

use folkmoot::recall::{ReadTime, RecallSettings, Respelling, Resumed, Times};
use folkmoot::{Setting, message};
use folkmoot_files::Result;
use folkmoot_files::table::{SavedTimes, Series, StateTimes};

use super::header::Header;
use crate::notes::Notes;
use crate::phrases::counted;

/// The most numbers in all the rows that are remembered or waiting.
pub(crate) const MAX_REMEMBERED: usize = 50_000_000;

/// So many revised rows do not show that steps have started again, even if no others were seen.
const FEW_REVISED: u64 = 5;

/// What a state has to say about the next table's times. It has no header before the first run.
pub(crate) fn saved_times<'a>(header: Option<&Header>, series: Vec<Times<'a>>) -> SavedTimes<'a> {
    let habits = header.map(|header| header.times.clone());
    SavedTimes {
        habits: habits.unwrap_or_default(),
        series,
    }
}

/// For a memory of so many rows of this table.
pub(crate) fn recall_settings(capacity: usize, table: &Series) -> RecallSettings {
    let no_times: ReadTime = |_| None;
    RecallSettings {
        capacity,
        read_time: table.state_times().map_or(no_times, StateTimes::read_time),
    }
}

/// Has a memory's times spelt as this table's will be.
pub(crate) fn respell_for(table: &Series, respell: impl FnOnce(Respelling)) {
    if let Some(times) = table.state_times() {
        respell(Respelling {
            respell: &|time| times.respell(time),
            read_time: times.read_time(),
            may_read_otherwise: times.was_open,
        });
    }
}

/// Fails if the table seems to hold new rows under old times, as when each day's clock starts anew.
pub(crate) fn check_times_go_on(counts: Resumed, table: &Series) -> Result<()> {
    let are_most_revised = 2 * counts.revised_rows > counts.seen_rows;
    let are_many_revised = counts.revised_rows > FEW_REVISED;
    let may_recur = table.times_may_recur() || (table.times_may_be_steps() && are_many_revised);
    if !(may_recur && are_most_revised) {
        return Ok(());
    }

    let name = table.time_name();
    let rows = counted(counts.revised_rows, "row");
    // A table cannot be reshaped without its time.
    let advice = if table.table.is_long() || table.table.log_end().is_some() {
        message!("add a column of dates and start a new state file")
    } else {
        message!(
            "give ",
            Setting::text("ignore", name),
            ", and every row is new"
        )
    };
    Err(table.table.error(message!(
        "the state has seen the `{name}` of {rows} with other values. If `{name}` starts again in \
         each table, ",
        advice,
        "; if these are the same rows, revised, give ",
        Setting::text("time", name),
    )))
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
        notes.push(message!(
            "There is no time column, so every row is new to the state. ",
            Setting::named("time"),
            " names one."
        ));
    }
}
