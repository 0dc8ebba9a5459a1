//! Telling new rows from remembered and forgotten ones.

use std::collections::HashMap;
use std::ops::AddAssign;

use serde::Serialize;

use super::memory::{Memory, Moment, ReadTime, later};
use crate::message::{Message, error_with_message};

/// The seconds by which a clock goes back.
pub const CLOCK_CHANGE: f64 = 3600.0;

/// So many new rows that repeat remembered ones are no accident.
const REPEATS_REFUSED: u64 = 4;

/// How a row compares with a remembered one of the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// It has the same values.
    Same,
    /// It differs, but could well be the same round.
    Akin,
    /// Nothing but its time suggests that it is the same round.
    Different,
    /// It is known to be another round, such as one issued at another time.
    Other,
}

/// What a row is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// No earlier run had it.
    New,
    /// The remembered row with this index.
    Seen(usize),
    /// Older than any that is remembered.
    Old,
}

/// Why a row cannot be placed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecallError {
    /// Its time is empty.
    MissingTime,
    /// It is remembered, but the rows above it were taken as new, and their times have no order.
    UnorderedTimes,
    /// It and the rows above it are remembered under other times.
    ShiftedTimes,
}

impl RecallError {
    /// What to tell the user.
    pub fn message(&self) -> Message {
        let text = match self {
            Self::MissingTime => "the time is missing, and the state knows rows by their times",
            Self::UnorderedTimes => {
                "the rows above this remembered one may have been seen and forgotten; write times \
                 as ISO 8601, or start the table here"
            }
            Self::ShiftedTimes => {
                "this row and those above it have the values of remembered rows at other times, as \
                 when the zone or the day that stands for a month has changed; write the times as \
                 before, or start a new state file"
            }
        };
        text.into()
    }
}

error_with_message!(RecallError);

/// What became of the rows of a run with a state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Resumed {
    /// Rows that no earlier run had.
    pub new_rows: u64,
    /// Rows that were remembered, and are shown as they were first issued.
    pub seen_rows: u64,
    /// Rows older than any that are remembered, which are left out of the results.
    pub skipped_rows: u64,
    /// Seen rows whose values are not what they were.
    pub revised_rows: u64,
    /// New rows whose time is no later than one that an earlier run had.
    pub out_of_order_rows: u64,
}

impl AddAssign for Resumed {
    fn add_assign(&mut self, other: Self) {
        self.new_rows += other.new_rows;
        self.seen_rows += other.seen_rows;
        self.skipped_rows += other.skipped_rows;
        self.revised_rows += other.revised_rows;
        self.out_of_order_rows += other.out_of_order_rows;
    }
}

/// How rows are remembered.
#[derive(Debug, Clone, Copy)]
pub struct RecallSettings {
    /// How many are saved.
    pub capacity: usize,
    /// How their times are read.
    pub read_time: ReadTime,
}

/// What a run leaves behind.
#[derive(Debug)]
pub struct Finished<Kept> {
    /// What to save.
    pub memory: Memory<Kept>,
    /// The rows that no longer fit in it, apart from those that [`Recall::add`] returned.
    pub forgotten: Vec<Kept>,
    /// What became of the run's rows.
    pub counts: Resumed,
}

/// A time as it is looked up. Two spellings of one moment are one time.
#[derive(PartialEq, Eq, Hash)]
enum TimeKey {
    Moment(u64),
    Text(String),
}

impl TimeKey {
    fn new(time: &str, moment: Option<Moment>) -> Self {
        match moment {
            Some(moment) => Self::Moment(moment.value.to_bits()),
            None => Self::Text(time.to_owned()),
        }
    }
}

/// A row that is being placed.
struct Arrival<'a> {
    time: &'a str,
    moment: Option<Moment>,
    /// The remembered rows of its time that this run has yet to meet, oldest first.
    candidates: &'a [usize],
}

/// A memory during a run.
pub struct Recall<Kept> {
    settings: RecallSettings,
    /// Earlier runs' rows, which all stay until the run ends.
    saved: Memory<Kept>,
    /// This run's new rows.
    fresh: Memory<Kept>,
    /// The saved rows that this run has yet to meet.
    unmet: HashMap<TimeKey, Vec<usize>>,
    /// The latest time among the saved rows.
    newest: Option<f64>,
    /// Whether the forgotten times are out of order with the others.
    has_wrapped: bool,
    /// What the row before this one was.
    previous: Option<Place>,
    /// The remembered row that the last new one repeats, while all the new ones repeat a stretch.
    repeated: Option<usize>,
    counts: Resumed,
}

impl<Kept> Recall<Kept> {
    /// Starts a run from what the last one saved.
    pub fn new(saved: Memory<Kept>, settings: RecallSettings) -> Self {
        let mut recall = Self {
            has_wrapped: saved.has_wrapped(settings.read_time),
            settings,
            saved,
            fresh: Memory::default(),
            unmet: HashMap::new(),
            newest: None,
            previous: None,
            repeated: None,
            counts: Resumed::default(),
        };
        recall.index_first(recall.saved.rows.len());
        recall
    }

    /// Lets so many of the oldest saved rows be found by their times.
    fn index_first(&mut self, count: usize) {
        for (index, (time, _)) in self.saved.rows.iter().enumerate().take(count).rev() {
            let moment = (self.settings.read_time)(time);
            let key = TimeKey::new(time, moment);
            self.unmet.entry(key).or_default().insert(0, index);
            self.newest = later(self.newest, moment.map(|moment| moment.value));
        }
    }

    /// Adds the saved rows that come just before those at hand. Every index moves up.
    pub fn extend_back(&mut self, earlier: Vec<(String, Kept)>) {
        let count = earlier.len();
        if count == 0 {
            return;
        }
        for index in self.unmet.values_mut().flatten().chain(&mut self.repeated) {
            *index += count;
        }
        if let Some(Place::Seen(index)) = &mut self.previous {
            *index += count;
        }

        self.saved.put_back(earlier);
        self.index_first(count);
    }

    /// Notes that a saved row with this time is forgotten, which was older than all those at hand.
    pub fn forget(&mut self, time: String) {
        self.saved.note_forgotten(time, self.settings.read_time);
    }

    /// The saved rows at hand.
    pub fn saved(&self) -> &Memory<Kept> {
        &self.saved
    }

    /// The saved rows of this time that the run has yet to meet, oldest first.
    pub fn unmet_at(&self, time: &str) -> Vec<usize> {
        let key = TimeKey::new(time, (self.settings.read_time)(time));
        self.unmet.get(&key).cloned().unwrap_or_default()
    }

    /// The time of the last row that was saved.
    fn last_saved(&self) -> Option<Moment> {
        let (time, _) = self.saved.rows.back()?;
        (self.settings.read_time)(time)
    }

    /// Whether a date is earlier than the last row saved, by more than a change of the clocks.
    pub fn has_passed(&self, time: &str) -> bool {
        let both = (self.settings.read_time)(time).zip(self.last_saved());
        let is_earlier = |(own, last): (Moment, Moment)| own.value < last.value - CLOCK_CHANGE;
        !self.has_wrapped && both.is_some_and(|both| both.0.is_date && is_earlier(both))
    }

    /// Whether a date goes on from the last row saved, in a series that runs forwards. It is then
    /// new even if a forgotten row was later, as one with a mistyped year is.
    fn goes_on(&self, moment: Moment) -> bool {
        let first = self.saved.first_forgotten.as_deref();
        let first = first.and_then(self.settings.read_time);
        let ends = first.zip(self.last_saved());
        moment.is_date
            && ends
                .is_some_and(|(first, last)| first.value < last.value && last.value < moment.value)
    }

    /// Places a row that its issue time helps to identify, so that its neighbours need not.
    /// `likeness` says `Other` of every remembered row that it cannot be.
    pub fn place_issued(
        &mut self,
        time: &str,
        may_be_forgotten: bool,
        likeness: impl Fn(&Kept) -> Likeness,
    ) -> Result<Place, RecallError> {
        if time.is_empty() {
            return Err(RecallError::MissingTime);
        }
        let moment = (self.settings.read_time)(time);
        let key = TimeKey::new(time, moment);
        let candidates = self.unmet.get(&key).map_or(&[][..], Vec::as_slice);

        for wanted in [Likeness::Same, Likeness::Akin] {
            let is_it = |&&index: &&usize| likeness(self.seen(index)) == wanted;
            if let Some(&index) = candidates.iter().find(is_it) {
                self.count_seen(&key, index, wanted);
                return Ok(Place::Seen(index));
            }
        }

        let is_old = moment.is_some_and(|moment| moment.value <= self.saved.last_forgotten());
        if may_be_forgotten && is_old {
            self.counts.skipped_rows += 1;
            return Ok(Place::Old);
        }
        self.counts.new_rows += 1;
        Ok(Place::New)
    }

    /// Says what the table's next row is, and counts it. `likeness` compares it with a remembered
    /// one. In a table with no time column, every row is new.
    pub fn place(
        &mut self,
        time: Option<&str>,
        likeness: impl Fn(&Kept) -> Likeness,
    ) -> Result<Place, RecallError> {
        let Some(time) = time else {
            self.counts.new_rows += 1;
            return Ok(Place::New);
        };
        if time.is_empty() {
            return Err(RecallError::MissingTime);
        }

        let moment = (self.settings.read_time)(time);
        let key = TimeKey::new(time, moment);
        let mut candidates = self.unmet.get(&key).cloned().unwrap_or_default();
        candidates.retain(|&index| likeness(self.seen(index)) != Likeness::Other);
        let arrival = Arrival {
            time,
            moment,
            candidates: &candidates,
        };
        let place = self.identify(&arrival, &likeness);

        match place {
            Place::New => {
                self.count_new(moment);
                self.repeated = self.repeated_row(&likeness);
                if self.repeated.is_some() && self.counts.new_rows >= REPEATS_REFUSED {
                    return Err(RecallError::ShiftedTimes);
                }
            }
            Place::Old => self.counts.skipped_rows += 1,
            Place::Seen(index) => {
                let has_no_order = moment.is_none() || self.has_wrapped;
                if has_no_order && self.may_have_relearnt_rows() {
                    return Err(RecallError::UnorderedTimes);
                }
                self.count_seen(&key, index, likeness(self.seen(index)));
            }
        }
        self.previous = Some(place);
        Ok(place)
    }

    /// A row is the remembered one of its time, even if its values were revised. The exception is a
    /// time that comes round again, as at a clock change, where different values are a new round.
    fn identify(&self, row: &Arrival, likeness: impl Fn(&Kept) -> Likeness) -> Place {
        let first_that_is = |wanted: Likeness| {
            let mut candidates = row.candidates.iter().copied();
            candidates.find(|&index| likeness(self.seen(index)) == wanted)
        };

        // A table that follows the remembered rows one by one is that history, whatever it holds.
        if let Some(Place::Seen(above)) = self.previous
            && row.candidates.contains(&(above + 1))
        {
            return Place::Seen(above + 1);
        }
        if let Some(index) = first_that_is(Likeness::Same) {
            return Place::Seen(index);
        }
        if self.was_forgotten(row) {
            return Place::Old;
        }
        if let Some(index) = first_that_is(Likeness::Akin) {
            return Place::Seen(index);
        }

        // Straight after the forgotten rows come the remembered ones, and not yet the new.
        let follows_forgotten = self.previous == Some(Place::Old);
        match row.candidates.first() {
            Some(&index) if follows_forgotten || !self.may_recur(row) => Place::Seen(index),
            _ => Place::New,
        }
    }

    /// Whether a row is among those that were seen and no longer fit in the memory.
    fn was_forgotten(&self, row: &Arrival) -> bool {
        // They can only be at the top of a table.
        let follows_forgotten = self.previous == Some(Place::Old);
        if self.previous.is_some() && !follows_forgotten {
            return false;
        }
        if let (Some(moment), Some(last)) = (row.moment, self.saved.last_forgotten)
            && !(self.has_wrapped && Some(moment.value) > self.newest)
        {
            return moment.value <= last && (follows_forgotten || !self.goes_on(moment));
        }

        // With no order, they run from the series' very first time up to a remembered one.
        let is_this_time = |time: &str| {
            TimeKey::new(time, (self.settings.read_time)(time))
                == TimeKey::new(row.time, row.moment)
        };
        let starts_the_series = self
            .saved
            .first_forgotten
            .as_deref()
            .is_some_and(is_this_time);
        row.candidates.is_empty() && (follows_forgotten || starts_the_series)
    }

    /// Whether a new round could have this row's time, although a remembered one has it too.
    fn may_recur(&self, row: &Arrival) -> bool {
        if let (Some(moment), Some(newest)) = (row.moment, self.newest) {
            let slack = if moment.is_date { CLOCK_CHANGE } else { 0.0 };
            return moment.value >= newest - slack;
        }

        // With no order, only the last row's time counts as the newest.
        let is_last_row = |&index: &usize| index + 1 == self.saved.rows.len();
        row.candidates.last().is_some_and(is_last_row)
    }

    /// At a table's first remembered row: whether those above it, taken as new, may have been seen.
    fn may_have_relearnt_rows(&self) -> bool {
        let any_forgotten = self.saved.first_forgotten.is_some();
        any_forgotten && self.counts.seen_rows == 0 && self.counts.new_rows > 0
    }

    /// For a new row that has been counted: the remembered one with its values, if the run's new
    /// rows lie in the past and all repeat a stretch.
    fn repeated_row(&self, likeness: impl Fn(&Kept) -> Likeness) -> Option<usize> {
        let is_same = |&index: &usize| likeness(self.seen(index)) == Likeness::Same;
        let mut indices = 0..self.saved.rows.len();
        if self.counts.new_rows > 1 {
            return indices.nth(self.repeated? + 1).filter(is_same);
        }
        if self.counts.out_of_order_rows == 0 || self.counts.seen_rows > 0 {
            return None;
        }

        // Values that many rows share, as zeros at night do, show nothing.
        let mut same = indices.filter(is_same);
        same.next().filter(|_| same.next().is_none())
    }

    fn count_new(&mut self, moment: Option<Moment>) {
        self.counts.new_rows += 1;
        if let (Some(moment), Some(newest)) = (moment, self.newest)
            && moment.value <= newest
        {
            self.counts.out_of_order_rows += 1;
        }
    }

    fn count_seen(&mut self, key: &TimeKey, index: usize, likeness: Likeness) {
        self.counts.seen_rows += 1;
        if likeness != Likeness::Same {
            self.counts.revised_rows += 1;
        }

        // A second row with this time must be another round.
        if let Some(candidates) = self.unmet.get_mut(key) {
            candidates.retain(|&candidate| candidate != index);
        }
    }

    /// What is kept of the row at [`Place::Seen`].
    pub fn seen(&self, index: usize) -> &Kept {
        let (_, kept) = &self.saved.rows[index];
        kept
    }

    /// The same, to change it.
    pub fn seen_mut(&mut self, index: usize) -> &mut Kept {
        let (_, kept) = &mut self.saved.rows[index];
        kept
    }

    /// Remembers a new row, and returns the one that it pushes out, if any.
    pub fn add(&mut self, time: &str, kept: Kept) -> Option<Kept> {
        self.fresh.rows.push_back((time.to_owned(), kept));
        let settings = self.settings;
        self.fresh
            .forget_one_beyond(settings.capacity, settings.read_time)
    }

    /// What has become of the rows so far.
    pub fn counts(&self) -> Resumed {
        self.counts
    }

    /// The number of rows held.
    pub fn held(&self) -> usize {
        self.saved.rows.len() + self.fresh.rows.len()
    }

    /// Ends the run.
    pub fn finish(mut self) -> Finished<Kept> {
        let settings = self.settings;
        let mut memory = self.saved;
        memory.rows.append(&mut self.fresh.rows);

        let mut forgotten = Vec::new();
        while let Some(kept) = memory.forget_one_beyond(settings.capacity, settings.read_time) {
            forgotten.push(kept);
        }

        // A long run has already forgotten some of its own rows.
        memory.first_forgotten = memory.first_forgotten.or(self.fresh.first_forgotten);
        memory.last_forgotten = later(memory.last_forgotten, self.fresh.last_forgotten);
        Finished {
            memory,
            forgotten,
            counts: self.counts,
        }
    }
}
