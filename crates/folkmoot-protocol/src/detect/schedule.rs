//! When a detecting agent runs which round.
//!
//! Numbered rounds run as their rows come. With a period, a round runs when the clock closes it,
//! with or without a row. Throughout, `last` is the round most recently begun.

use std::collections::BTreeMap;

use crate::output::Output;
use crate::reason::Reason;
use crate::row::{InputRow, MAX_LEAP};
use crate::setup::Setup;
use crate::time::{Micros, Now, SECOND};

/// Up to this many rounds without a row are run one by one. A longer gap is crossed in one step.
const MAX_FILLED: u64 = 1000;
/// The timed rows that may wait. It is above `MAX_FILLED`, so that early rows cannot crowd out
/// those that are due.
const MAX_TIMED_ROWS: usize = 1024;
/// The numbered rows that may wait. The rest can stay in the pipe.
const MAX_NUMBERED_ROWS: usize = 2;
/// How far in the future a row may lie, unless that is under two periods or over `MAX_FILLED`.
const MAX_EARLY: Micros = 600 * SECOND;
/// How long the clock closes no period after a start, a freeze or an old row, since more rows may
/// be in the pipe.
const HOLD: Micros = SECOND;

/// A round to run.
pub(super) struct Turn {
    pub round: u64,
    /// Those of its row, if it has one.
    pub values: Option<Vec<f64>>,
    /// How long it may wait for the neighbours, beside the deadline.
    pub max_wait: Micros,
}

/// Rounds by the wall clock: round r covers the times from r to r + 1 lengths after 1970.
#[derive(Debug, Clone, Copy)]
struct Periods {
    length: Micros,
    /// How long after its end a period still takes rows. Then it closes.
    grace: Micros,
}

impl Periods {
    /// The round that covers a time.
    fn round_at(self, wall: Micros) -> u64 {
        (wall / self.length).max(0) as u64
    }

    /// The first round that has not closed.
    fn first_open(self, now: Now) -> u64 {
        self.round_at(now.wall - self.grace)
    }

    /// The time since a round closed, which is negative until then.
    fn since_close(self, round: u64, now: Now) -> Micros {
        let end = (round as Micros + 1).saturating_mul(self.length);
        now.wall.saturating_sub(end.saturating_add(self.grace))
    }
}

#[derive(Debug)]
struct WaitingRow {
    values: Vec<f64>,
    /// Whether it came after its period had closed.
    is_late: bool,
}

#[derive(Debug)]
pub(super) struct Schedule {
    periods: Option<Periods>,
    deadline: Micros,
    /// By round.
    waiting: BTreeMap<u64, WaitingRow>,
    /// A numbered row that leaps ahead, until the next row shows whether it was mistyped.
    doubted: Option<InputRow>,
    started: Now,
    polled_at: Micros,
    hold_until: Micros,
}

impl Schedule {
    pub fn new(setup: &Setup, now: Now) -> Self {
        let deadline = setup.deadline.unwrap_or(Micros::MAX);
        let periods = setup.period.map(|length| Periods {
            length,
            grace: length.min(deadline) / 4,
        });
        Self {
            periods,
            deadline,
            waiting: BTreeMap::new(),
            doubted: None,
            started: now,
            polled_at: now.steady,
            hold_until: now.steady + HOLD,
        }
    }

    pub fn has_room(&self) -> bool {
        let capacity = match self.periods {
            Some(_) => MAX_TIMED_ROWS,
            None => MAX_NUMBERED_ROWS,
        };
        self.waiting.len() < capacity
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Keeps a row until its round runs, or drops it.
    pub fn add(&mut self, row: InputRow, last: Option<u64>, now: Now, out: &mut Output) {
        match self.periods {
            Some(periods) => self.add_timed(row, periods, last, now, out),
            None => self.add_numbered(row, last, out),
        }
    }

    fn add_numbered(&mut self, row: InputRow, last: Option<u64>, out: &mut Output) {
        let latest = self.last_waiting().or(last);
        if latest >= Some(row.round) {
            out.drop_round(Reason::OldRow, row.round);
            return;
        }

        if let Some(doubted) = self.doubted.take() {
            let leap_was_real = row.round > doubted.round;
            if leap_was_real {
                self.keep(doubted);
                self.keep(row);
                return;
            }
            out.drop_round(Reason::FarRow, doubted.round);
        }

        if latest.is_some_and(|latest| row.round - latest > MAX_LEAP) {
            self.doubted = Some(row);
        } else {
            self.keep(row);
        }
    }

    fn keep(&mut self, InputRow { round, values }: InputRow) {
        let is_late = false;
        self.waiting.insert(round, WaitingRow { values, is_late });
    }

    fn add_timed(
        &mut self,
        InputRow { round, values }: InputRow,
        periods: Periods,
        last: Option<u64>,
        now: Now,
        out: &mut Output,
    ) {
        if last >= Some(round) {
            out.drop_round(Reason::OldRow, round);
            return;
        }
        let first_open = periods.first_open(now);
        let max_rounds_early = ((MAX_EARLY / periods.length) as u64).clamp(2, MAX_FILLED);
        if round > first_open + max_rounds_early {
            out.drop_round(Reason::FarRow, round);
            return;
        }

        let is_late = round < first_open;
        if is_late {
            self.hold_until = now.steady + HOLD;
        }
        // This replaces any earlier row of the period.
        self.waiting.insert(round, WaitingRow { values, is_late });
    }

    /// Holds the clock if the process has been frozen. Call it at every poll.
    pub fn notice_freeze(&mut self, now: Now) {
        if now.steady - self.polled_at > 2 * HOLD {
            self.hold_until = now.steady + HOLD;
        }
        self.polled_at = now.steady;
    }

    /// The next round, if it is due.
    pub fn next_turn(
        &mut self,
        last: Option<u64>,
        now: Now,
        input_ended: bool,
        out: &mut Output,
    ) -> Option<Turn> {
        // No row is left that could speak against the leap.
        if input_ended && let Some(doubted) = self.doubted.take() {
            self.keep(doubted);
        }

        let target = self.target(last, now, input_ended)?;
        let round = match last {
            Some(last) if target - last <= MAX_FILLED => last + 1,
            _ => target,
        };

        let time_left = self.time_until_due(round, now, input_ended);
        if time_left > 0 {
            // Waking often keeps a long period from passing for a freeze.
            out.wake_by(now.steady + time_left.min(HOLD));
            return None;
        }

        let max_wait = self.max_wait(round, now);
        let values = self.waiting.remove(&round).map(|row| row.values);
        Some(Turn {
            round,
            values,
            max_wait,
        })
    }

    /// The round to head for: that of the first row, or the clock's if that is earlier.
    fn target(&self, last: Option<u64>, now: Now, input_ended: bool) -> Option<u64> {
        let first_row = self.waiting.keys().next().copied();
        let periods = match self.periods {
            Some(periods) if !input_ended => periods,
            _ => return first_row,
        };

        let by_clock = match last {
            Some(last) => {
                let last_closed = periods.first_open(now).saturating_sub(1);
                last_closed.max(last + 1)
            }
            None => periods.round_at(self.started.wall),
        };
        Some(first_row.unwrap_or(by_clock).min(by_clock))
    }

    fn time_until_due(&self, round: u64, now: Now, input_ended: bool) -> Micros {
        let Some(periods) = self.periods else {
            return 0;
        };
        let until_close = -periods.since_close(round, now);

        if self.last_waiting() > Some(round) {
            // A later row has come, so the pipe holds no more of this period.
            until_close
        } else if input_ended {
            // No more can come, so the last period need only have begun.
            until_close - periods.grace - periods.length
        } else {
            until_close.max(self.hold_until - now.steady)
        }
    }

    fn max_wait(&self, round: u64, now: Now) -> Micros {
        // Late rows are a replay or a backlog, to which the clock does not apply.
        let is_replay = self.waiting.values().next().is_some_and(|row| row.is_late);
        match self.periods {
            // Counting from the period's close keeps waits from piling up.
            Some(periods) if !is_replay => self
                .deadline
                .saturating_sub(periods.since_close(round, now)),
            _ => Micros::MAX,
        }
    }

    fn last_waiting(&self) -> Option<u64> {
        self.waiting.keys().next_back().copied()
    }
}
