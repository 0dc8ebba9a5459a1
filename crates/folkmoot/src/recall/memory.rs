//! The rows that are saved, and what is known of those that were forgotten.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// A float holds every whole number below this.
const EXACT_WHOLE_NUMBERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A time that can be compared with others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// Seconds for a date, and otherwise the number itself.
    pub value: f64,
    /// Whether it is a date or a time of day, and so subject to a change of the clocks.
    pub is_date: bool,
}

/// Reads a row's time, or gives `None` for one that cannot be ordered, such as "week A".
pub type ReadTime = fn(&str) -> Option<Moment>;

/// The times in a memory.
#[derive(Debug, Clone)]
pub struct Times<'a> {
    /// Each remembered row's, oldest first.
    pub remembered: Vec<&'a str>,
    /// Whether there were rows before those.
    pub has_forgotten: bool,
}

/// A change in how saved times are spelt or read.
#[derive(Clone, Copy)]
pub struct Respelling<'a> {
    /// A time's new spelling, or `None` if it stays.
    pub respell: &'a dyn Fn(&str) -> Option<String>,
    /// How times are read from now on.
    pub read_time: ReadTime,
    /// Whether a time that keeps its spelling may have been read otherwise.
    pub may_read_otherwise: bool,
}

/// What is saved. `Kept` is whatever a job keeps of each row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory<Kept> {
    /// Each row's time and what is kept of it, oldest first.
    pub(super) rows: VecDeque<(String, Kept)>,
    /// The first time ever seen, once it has been forgotten.
    pub(super) first_forgotten: Option<String>,
    /// The latest of the forgotten times that can be compared.
    pub(super) last_forgotten: Option<f64>,
}

impl<Kept> Default for Memory<Kept> {
    fn default() -> Self {
        Self {
            rows: VecDeque::new(),
            first_forgotten: None,
            last_forgotten: None,
        }
    }
}

impl<Kept> Memory<Kept> {
    /// What is kept of each row, oldest first.
    pub fn kept(&self) -> impl Iterator<Item = &Kept> {
        self.rows.iter().map(|(_, kept)| kept)
    }

    /// Each row's time and what is kept of it, oldest first.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &(String, Kept)> {
        self.rows.iter()
    }

    /// Takes out so many of the oldest rows, without forgetting them.
    pub fn take_oldest(&mut self, count: usize) -> Vec<(String, Kept)> {
        self.rows.drain(..count).collect()
    }

    /// Puts such rows back.
    pub fn put_back(&mut self, earlier: Vec<(String, Kept)>) {
        for row in earlier.into_iter().rev() {
            self.rows.push_front(row);
        }
    }

    /// The latest time among the forgotten rows, or −∞.
    pub fn last_forgotten(&self) -> f64 {
        self.last_forgotten.unwrap_or(f64::NEG_INFINITY)
    }

    /// The rows' times.
    pub fn times(&self) -> Times<'_> {
        Times {
            remembered: self.rows.iter().map(|(time, _)| time.as_str()).collect(),
            has_forgotten: self.first_forgotten.is_some(),
        }
    }

    /// Spells the times anew, and keeps the forgotten rows known as such.
    pub fn respell(&mut self, change: Respelling) {
        let respell = |time: &mut String| (change.respell)(time).map(|new| *time = new).is_some();
        let read = |time: &str| (change.read_time)(time).map(|moment| moment.value);

        let mut has_oldest_changed = false;
        for (index, (time, _)) in self.rows.iter_mut().enumerate() {
            has_oldest_changed |= respell(time) && index == 0;
        }
        let Some(first) = &mut self.first_forgotten else {
            return;
        };
        let has_first_changed = respell(first);
        if !(has_oldest_changed || has_first_changed || change.may_read_otherwise) {
            return;
        }

        // A number such as 20240610 was kept as it was written, and so can be read again.
        // Nanoseconds have more digits than were kept, and may have been rounded down.
        let is_exact = |last: &f64| last.abs() < EXACT_WHOLE_NUMBERS;
        let as_written = self
            .last_forgotten
            .filter(is_exact)
            .map(|last| last.to_string());
        let exact = as_written.and_then(|last| read(&(change.respell)(&last)?));

        // Any other was kept with no order, or in another. The forgotten rows then end where the
        // remembered ones begin, or at the very first row if the rows ran backwards.
        let oldest = self.rows.front().and_then(|(time, _)| read(time));
        let first = read(first).filter(|_| has_first_changed);
        self.last_forgotten = exact.or(later(oldest, first)).or(self.last_forgotten);
    }

    /// The same rows, with what is kept of them in another form.
    pub fn map<Other>(self, mut convert: impl FnMut(Kept) -> Other) -> Memory<Other> {
        let rows = self.rows.into_iter();
        Memory {
            rows: rows.map(|(time, kept)| (time, convert(kept))).collect(),
            first_forgotten: self.first_forgotten,
            last_forgotten: self.last_forgotten,
        }
    }

    /// Whether the times rise, and yet the first of all reads as later than the last. It does if
    /// 1950 is written `50`, and the forgotten rows then cannot be told by their order.
    pub(super) fn has_wrapped(&self, read_time: ReadTime) -> bool {
        let read = |time: Option<&String>| Some(read_time(time?)?.value);
        let first = read(self.first_forgotten.as_ref());
        let oldest = read(self.rows.front().map(|(time, _)| time));
        let newest = read(self.rows.back().map(|(time, _)| time));
        oldest < newest && newest < first
    }

    /// Forgets the oldest row if there are more than `capacity`, and returns it.
    pub(super) fn forget_one_beyond(
        &mut self,
        capacity: usize,
        read_time: ReadTime,
    ) -> Option<Kept> {
        if self.rows.len() <= capacity {
            return None;
        }
        let (time, kept) = self.rows.pop_front()?;
        self.note_forgotten(time, read_time);
        Some(kept)
    }

    pub(super) fn note_forgotten(&mut self, time: String, read_time: ReadTime) {
        let moment = read_time(&time).map(|moment| moment.value);
        self.last_forgotten = later(self.last_forgotten, moment);
        self.first_forgotten.get_or_insert(time);
    }
}

/// The later of two moments, either of which may be unknown.
pub(super) fn later(first: Option<f64>, second: Option<f64>) -> Option<f64> {
    match (first, second) {
        (Some(first), Some(second)) => Some(first.max(second)),
        _ => first.or(second),
    }
}
