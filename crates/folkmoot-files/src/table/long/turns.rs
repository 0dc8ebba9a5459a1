//! Whether a column's values, whatever its name, show that several devices wrote one source.

use crate::table::number::is_number;

/// A column with more values than this in one source holds remarks or ids.
const MAX_NAMES: usize = 16;
/// Names recur if they have so many rows each, on average.
const MIN_ROWS_PER_NAME: u64 = 4;
/// A stray remark or two make fewer changes of name than this.
const MIN_CHANGES: u64 = 6;

struct Name {
    text: String,
    /// The time of its last row.
    time: f64,
}

/// How the names in one column follow each other in one source's rows.
#[derive(Default)]
pub(super) struct Turns {
    names: Vec<Name>,
    /// The last row's place in `names`.
    last: usize,
    rows: u64,
    changes: u64,
    /// Whether the time has stepped back where the name changed, as where two logs were joined.
    starts_again: bool,
    /// Whether it has stepped back under one name, so that the rows' order shows nothing.
    is_unsorted: bool,
    /// Whether the column holds numbers, or too many names.
    is_ruled_out: bool,
}

impl Turns {
    #[inline]
    pub fn add(&mut self, cell: &str, time: f64) {
        if self.is_ruled_out || cell.is_empty() {
            return;
        }
        let known = self.names.iter().position(|name| name.text == cell);
        let place = known.unwrap_or(self.names.len());
        if known.is_none() {
            if place == MAX_NAMES || is_number(cell) {
                self.is_ruled_out = true;
                return;
            }
            let text = cell.to_owned();
            self.names.push(Name { text, time });
        }

        if place != self.last {
            self.changes += 1;
            self.starts_again |= time < self.names[self.last].time;
        }
        self.is_unsorted |= time < self.names[place].time;
        self.names[place].time = time;
        self.last = place;
        self.rows += 1;
    }

    /// The first two names, if they seem to be those of devices that report side by side. A status
    /// changes too, but it lasts, and the time goes on.
    pub fn devices(&self) -> Option<[&str; 2]> {
        let [first, second, ..] = &self.names[..] else {
            return None;
        };
        let recur = self.rows >= MIN_ROWS_PER_NAME * self.names.len() as u64;
        let alternate = self.changes >= MIN_CHANGES && 3 * self.changes >= self.rows;
        let were_joined = self.starts_again && !self.is_unsorted;
        let are_devices = !self.is_ruled_out && recur && (alternate || were_joined);
        are_devices.then_some([&first.text, &second.text])
    }
}
