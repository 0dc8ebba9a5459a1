//! Events caught and missed, false alarms and delay: decisions against labels, spell by spell.
//!
//! An event is a spell of one label other than the resting one. An agent catches it by deciding
//! that label at some row of the spell. A false alarm is a spell of deciding a label, other than
//! the resting one, that overlaps no row with that label.

use serde::Serialize;

const SECONDS_PER_DAY: f64 = 86_400.0;
/// A step in time that is this many times the usual one is a gap between recordings.
pub const GAP_STEPS: f64 = 10.0;
/// The share of the way that the usual step moves with each step.
const STEP_RATE: f64 = 0.125;
/// Rows with no label are passed over, but more than this many together end every spell.
const MAX_UNLABELLED: u64 = 10;

/// How one agent followed the events.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Events {
    /// The events that it decided rightly at some row.
    pub caught: u64,
    /// The others.
    pub missed: u64,
    /// Its false alarms.
    pub false_alarms: u64,
    /// The same for each day watched, if the times are dates.
    pub false_alarms_per_day: Option<f64>,
    /// The share of the resting label's rows at which it decided another, if there are any.
    pub false_alarm_rate: Option<f64>,
    /// The mean rows from the start of an event to its catching, if any was caught.
    pub delay_rows: Option<f64>,
    /// The same in seconds, if the times are dates.
    pub delay_seconds: Option<f64>,
}

/// Measures the time between rows, with a gap between recordings counted as one usual step.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    last: Option<f64>,
    /// A moving mean of the steps forward, or 0 before the first.
    usual_step: f64,
}

impl Clock {
    /// The seconds watched since the last row, given this one's date in seconds if it has one.
    pub fn step(&mut self, seconds: Option<f64>) -> f64 {
        let Some(now) = seconds else {
            return 0.0;
        };
        let step = now - self.last.replace(now).unwrap_or(now);
        if step == 0.0 {
            return 0.0;
        }
        if step < 0.0 {
            return self.usual_step;
        }
        if self.usual_step == 0.0 {
            self.usual_step = step;
        }

        // A gap raises the usual step too, so that a slower rate of sampling is soon the usual one.
        let usual = self.usual_step;
        let longest = GAP_STEPS * usual;
        self.usual_step += STEP_RATE * (step.min(longest) - usual);
        if step > longest { usual } else { step }
    }
}

/// A count for each day, unless no time was watched.
pub fn per_day(count: u64, watched_seconds: f64) -> Option<f64> {
    (watched_seconds > 0.0).then(|| count as f64 * SECONDS_PER_DAY / watched_seconds)
}

/// Counts for every label over a stream of rows, so that the resting one can be chosen at the end.
#[derive(Debug, Clone)]
pub struct EventCounter {
    classes: Vec<Class>,
    agents: Vec<Follower>,
    clock: Clock,
    now: Instant,
    /// The seconds that led up to labelled rows.
    watched: f64,
    /// The label of the current spell, and when that began.
    label: Option<usize>,
    start: Instant,
    last_labelled_row: u64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Instant {
    row: u64,
    seconds: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Class {
    rows: u64,
    spells: u64,
}

#[derive(Debug, Clone, Default)]
struct Follower {
    deciding: Option<usize>,
    /// Whether its spell of deciding has met a row with that label.
    is_borne_out: bool,
    /// Whether it has caught the current spell of labels.
    has_caught: bool,
    /// By label.
    tallies: Vec<Tally>,
}

/// What one agent made of one label.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    caught: u64,
    /// Summed over the spells caught.
    delay: Instant,
    false_spells: u64,
    /// The rows with this label at which it decided another.
    mistaken_rows: u64,
}

impl Follower {
    #[inline]
    fn tally(&mut self, label: usize) -> &mut Tally {
        if label >= self.tallies.len() {
            self.tallies.resize(label + 1, Tally::default());
        }
        &mut self.tallies[label]
    }

    #[inline]
    fn add(&mut self, label: usize, decision: Option<usize>, since_start: Instant) {
        let is_new_spell = decision != self.deciding;
        self.deciding = decision;
        let Some(decision) = decision else {
            return;
        };

        // A spell counts as false until it is borne out, so that none is left open at the end.
        if is_new_spell {
            self.is_borne_out = false;
            self.tally(decision).false_spells += 1;
        }
        if decision != label {
            self.tally(label).mistaken_rows += 1;
            return;
        }
        if !self.is_borne_out {
            self.is_borne_out = true;
            self.tally(label).false_spells -= 1;
        }
        if !self.has_caught {
            self.has_caught = true;
            let tally = self.tally(label);
            tally.caught += 1;
            tally.delay.row += since_start.row;
            tally.delay.seconds += since_start.seconds;
        }
    }
}

impl EventCounter {
    /// A counter that has seen no rows.
    pub fn new(agents: usize) -> Self {
        Self {
            classes: Vec::new(),
            agents: vec![Follower::default(); agents],
            clock: Clock::default(),
            now: Instant::default(),
            watched: 0.0,
            label: None,
            start: Instant::default(),
            last_labelled_row: 0,
        }
    }

    /// Counts a row, given its date in seconds if it has one, and each agent's decision.
    pub fn add(
        &mut self,
        label: Option<usize>,
        seconds: Option<f64>,
        decisions: impl Iterator<Item = Option<usize>>,
    ) {
        let step = self.clock.step(seconds);
        self.now.row += 1;
        self.now.seconds += step;
        let Some(label) = label else {
            if self.now.row - self.last_labelled_row == MAX_UNLABELLED + 1 {
                self.end_event();
                for agent in &mut self.agents {
                    agent.deciding = None;
                }
            }
            return;
        };

        if self.label != Some(label) {
            self.begin_spell(label);
        }
        self.classes[label].rows += 1;
        self.watched += step;
        self.last_labelled_row = self.now.row;

        let since_start = Instant {
            row: self.now.row - self.start.row,
            seconds: self.now.seconds - self.start.seconds,
        };
        for (agent, decision) in self.agents.iter_mut().zip(decisions) {
            agent.add(label, decision, since_start);
        }
    }

    /// Has the next row begin a new event, even if its label is the same.
    pub fn end_event(&mut self) {
        self.label = None;
    }

    fn begin_spell(&mut self, label: usize) {
        if label >= self.classes.len() {
            self.classes.resize(label + 1, Class::default());
        }
        self.classes[label].spells += 1;
        self.label = Some(label);
        self.start = self.now;
        for agent in &mut self.agents {
            agent.has_caught = false;
        }
    }

    /// The rows that had a label.
    pub fn rows_of(&self, label: usize) -> u64 {
        self.classes.get(label).map_or(0, |class| class.rows)
    }

    /// The time that the labelled rows cover, if their times are dates.
    pub fn watched_seconds(&self) -> Option<f64> {
        (self.watched > 0.0).then_some(self.watched)
    }

    /// An agent's figures, given the label that is no event.
    pub fn events(&self, agent: usize, resting: usize) -> Events {
        let mut all = Tally::default();
        for (label, tally) in self.agents[agent].tallies.iter().enumerate() {
            if label == resting {
                all.mistaken_rows = tally.mistaken_rows;
                continue;
            }
            all.caught += tally.caught;
            all.delay.row += tally.delay.row;
            all.delay.seconds += tally.delay.seconds;
            all.false_spells += tally.false_spells;
        }

        let spells: u64 = self.classes.iter().map(|class| class.spells).sum();
        let rests = self.classes.get(resting).copied().unwrap_or_default();
        let mean = |total: f64, count: u64| (count > 0).then(|| total / count as f64);
        Events {
            caught: all.caught,
            missed: spells - rests.spells - all.caught,
            false_alarms: all.false_spells,
            false_alarms_per_day: per_day(all.false_spells, self.watched),
            false_alarm_rate: mean(all.mistaken_rows as f64, rests.rows),
            delay_rows: mean(all.delay.row as f64, all.caught),
            delay_seconds: mean(all.delay.seconds, all.caught).filter(|_| self.watched > 0.0),
        }
    }
}
