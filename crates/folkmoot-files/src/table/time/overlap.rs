//! Whether the reading of open dates changes which of a table's rows a state has seen.

use super::fields::{FieldOrder, Orders};
use super::reader::TimeReader;
use super::saved::SavedTimes;
use super::value::{Day, Time};

/// The order of each side's open dates in one way of reading both.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub table: FieldOrder,
    pub state: FieldOrder,
}

/// What a table's row is to the state.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    New,
    /// It has the time with this index among the saved ones.
    Seen(usize),
    Forgotten,
}

struct SavedTime {
    value: f64,
    index: usize,
}

/// The table held against the state under one reading.
struct Trial {
    /// The order that is on trial.
    order: FieldOrder,
    reading: Reading,
    /// Each once, from the earliest.
    saved: Vec<SavedTime>,
    /// The rows before this may have been forgotten.
    remembered_from: f64,
    /// The last row's day and its place in `saved`, if it was seen.
    previous: Option<(Option<Day>, usize)>,
    /// Whether the table has gone from one day to the next just as the saved rows do.
    has_kept_step: bool,
}

/// The same under each reading that is possible.
pub(super) struct Overlap {
    trials: Vec<Trial>,
    /// Whether two readings have made different things of a row.
    pub differs: bool,
}

impl Overlap {
    pub fn new(
        saved: &SavedTimes,
        reader: &TimeReader,
        orders: Orders,
        reading_of: impl Fn(FieldOrder) -> Reading,
    ) -> Self {
        let trial = |order| Trial::new(saved, reader, order, reading_of(order));
        Self {
            trials: orders.iter().map(trial).collect(),
            differs: false,
        }
    }

    /// Takes the table's next time.
    pub fn add(&mut self, time: Time) {
        let mut first = None;
        for trial in &mut self.trials {
            let standing = trial.add(time);
            self.differs |= *first.get_or_insert(standing) != standing;
        }
    }

    /// The one order in which the table repeats a stretch of the saved rows, if there is one.
    ///
    /// To have many saved times is not enough: the 4th to the 7th of August, misread, are the 8th
    /// of four earlier months.
    pub fn repeating_order(&self) -> Option<FieldOrder> {
        let mut repeating = self.trials.iter().filter(|trial| trial.has_kept_step);
        let first = repeating.next()?;
        repeating.next().is_none().then_some(first.order)
    }
}

impl Trial {
    fn new(state: &SavedTimes, reader: &TimeReader, order: FieldOrder, reading: Reading) -> Self {
        let value_of = |text: &str| reader.read(text)?.value(reading.state);
        let mut saved = Vec::new();
        for (index, text) in state.texts().enumerate() {
            saved.extend(value_of(text).map(|value| SavedTime { value, index }));
        }
        saved.sort_by(|one, other| one.value.total_cmp(&other.value));
        saved.dedup_by_key(|time| time.value);

        let forgetful = state.series.iter().filter(|times| times.has_forgotten);
        let oldest = forgetful.filter_map(|times| value_of(times.remembered.first()?));
        Self {
            order,
            reading,
            saved,
            remembered_from: oldest.fold(f64::NEG_INFINITY, f64::max),
            previous: None,
            has_kept_step: false,
        }
    }

    fn add(&mut self, time: Time) -> Standing {
        let previous = self.previous.take();
        let Some(value) = time.value(self.reading.table) else {
            return Standing::New;
        };
        let Ok(place) = self
            .saved
            .binary_search_by(|saved| saved.value.total_cmp(&value))
        else {
            let is_forgotten = value < self.remembered_from;
            return if is_forgotten {
                Standing::Forgotten
            } else {
                Standing::New
            };
        };

        if let Some((previous_day, previous_place)) = previous {
            self.has_kept_step |= previous_day != time.day() && previous_place + 1 == place;
        }
        self.previous = Some((time.day(), place));
        Standing::Seen(self.saved[place].index)
    }
}
