//! The last rows of a series, by which a later run knows what it has seen.

use std::collections::{HashMap, VecDeque};

use folkmoot_files::table::{date, moment};
use serde::{Deserialize, Serialize};

use super::Resumed;

/// The seconds by which a clock goes back.
const CLOCK_CHANGE: f64 = 3600.0;

/// What is saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory<Row> {
    /// Each row's time, and what the job keeps of it, oldest first.
    pub rows: VecDeque<(String, Row)>,
    /// The first time ever seen, once it has been forgotten.
    first_forgotten: Option<String>,
    /// The latest of the forgotten times that can be compared.
    last_forgotten: Option<f64>,
}

impl<Row> Default for Memory<Row> {
    fn default() -> Self {
        Self {
            rows: VecDeque::new(),
            first_forgotten: None,
            last_forgotten: None,
        }
    }
}

impl<Row> Memory<Row> {
    fn forget_oldest(&mut self) -> Option<Row> {
        let (time, row) = self.rows.pop_front()?;
        self.last_forgotten = self
            .last_forgotten
            .into_iter()
            .chain(moment(&time))
            .reduce(f64::max);
        self.first_forgotten.get_or_insert(time);
        Some(row)
    }
}

/// How a row compares with a remembered one of the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    Same,
    /// It differs, but could well be the same round.
    Akin,
    Different,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    New,
    /// The remembered row with this index.
    Seen(usize),
    /// Older than any remembered.
    Old,
}

/// Two spellings of one moment are one time.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Moment(u64),
    Text(String),
}

fn key(time: &str) -> Key {
    moment(time).map_or_else(
        || Key::Text(time.to_owned()),
        |moment| Key::Moment(moment.to_bits()),
    )
}

/// A memory during a run.
pub(crate) struct Recall<Row> {
    /// Earlier runs' rows, which all stay until the run ends.
    pub saved: Memory<Row>,
    fresh: Memory<Row>,
    capacity: usize,
    /// The saved rows that this run has yet to meet.
    unmet: HashMap<Key, Vec<usize>>,
    newest: Option<f64>,
    /// Where the row before this one was.
    previous: Option<Place>,
    pub counts: Resumed,
}

impl<Row> Recall<Row> {
    pub fn new(saved: Memory<Row>, capacity: usize) -> Self {
        let mut unmet: HashMap<Key, Vec<usize>> = HashMap::new();
        saved
            .rows
            .iter()
            .enumerate()
            .for_each(|(index, (time, _))| unmet.entry(key(time)).or_default().push(index));
        let newest = saved
            .rows
            .iter()
            .filter_map(|(time, _)| moment(time))
            .reduce(f64::max);
        Self {
            saved,
            fresh: Memory::default(),
            capacity,
            unmet,
            newest,
            previous: None,
            counts: Resumed::default(),
        }
    }

    /// Says what a row is. The error is a message about its time.
    ///
    /// A row is the remembered one of its time, even if its values were revised. The exception is a time that comes
    /// round again, as at a clock change, where different values are a new round.
    pub fn place(
        &mut self,
        time: &str,
        likeness: impl Fn(&Row) -> Likeness,
    ) -> Result<Place, &'static str> {
        if time.is_empty() {
            return Err("the time is missing, and the state knows rows by their times");
        }
        let now = moment(time);
        let (mut none, opening) = (Vec::new(), matches!(self.previous, None | Some(Place::Old)));
        let unmet = self.unmet.get_mut(&key(time)).unwrap_or(&mut none);
        let find = |wanted: Likeness| {
            unmet
                .iter()
                .position(|&index| likeness(&self.saved.rows[index].1) == wanted)
        };
        let next_in_line = unmet
            .iter()
            .position(|&index| index > 0 && self.previous == Some(Place::Seen(index - 1)));
        let is_old = opening
            && match now.zip(self.saved.last_forgotten) {
                Some((now, last)) => now <= last,
                None => {
                    unmet.is_empty()
                        && (self.previous.is_some()
                            || self.saved.first_forgotten.as_deref() == Some(time))
                }
            };
        let may_recur = match now.zip(self.newest) {
            Some((now, newest)) => {
                now >= newest
                    - if date(time).is_some() {
                        CLOCK_CHANGE
                    } else {
                        0.0
                    }
            }
            None => unmet.last() == Some(&self.saved.rows.len().wrapping_sub(1)),
        };
        let same = find(Likeness::Same);
        let revised = || {
            find(Likeness::Akin).or((!unmet.is_empty()
                && (!may_recur || self.previous == Some(Place::Old)))
            .then_some(0))
        };
        let place = match next_in_line
            .or(same)
            .or_else(|| revised().filter(|_| !is_old))
        {
            Some(position) => Place::Seen(unmet.remove(position)),
            None if is_old => Place::Old,
            None => Place::New,
        };
        match place {
            Place::Seen(_)
                if now.is_none()
                    && self.saved.first_forgotten.is_some()
                    && self.counts.new_rows > 0
                    && self.counts.seen_rows == 0 =>
            {
                return Err(
                    "the rows above this remembered one may have been seen and forgotten; write times as ISO 8601, or start the table here",
                );
            }
            Place::Seen(index) => {
                self.counts.seen_rows += 1;
                self.counts.revised_rows +=
                    u64::from(likeness(&self.saved.rows[index].1) != Likeness::Same);
            }
            Place::Old => self.counts.skipped_rows += 1,
            Place::New => {
                self.counts.new_rows += 1;
                self.counts.out_of_order_rows += u64::from(
                    now.zip(self.newest)
                        .is_some_and(|(now, newest)| now <= newest),
                );
            }
        }
        self.previous = Some(place);
        Ok(place)
    }

    /// Remembers a new row, and returns the one that it pushes out, if any.
    pub fn add(&mut self, time: &str, row: Row) -> Option<Row> {
        self.fresh.rows.push_back((time.to_owned(), row));
        (self.fresh.rows.len() > self.capacity).then(|| self.fresh.forget_oldest())?
    }

    /// The number of rows held.
    pub fn held(&self) -> usize {
        self.saved.rows.len() + self.fresh.rows.len()
    }

    /// What to save, and the earlier runs' rows that no longer fit.
    pub fn finish(self) -> (Memory<Row>, Vec<Row>) {
        let Self {
            mut saved,
            mut fresh,
            capacity,
            ..
        } = self;
        saved.rows.append(&mut fresh.rows);
        let forgotten = (capacity..saved.rows.len())
            .filter_map(|_| saved.forget_oldest())
            .collect();
        saved.first_forgotten = saved.first_forgotten.or(fresh.first_forgotten);
        saved.last_forgotten = saved
            .last_forgotten
            .into_iter()
            .chain(fresh.last_forgotten)
            .reduce(f64::max);
        (saved, forgotten)
    }
}
