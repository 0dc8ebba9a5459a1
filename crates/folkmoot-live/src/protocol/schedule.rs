//! When a detecting agent runs which round.

use std::collections::BTreeMap;

use super::waiting::SECOND;
use super::{LEAP, Micros, Now, Output, Reason, Row, micros};
use crate::config::Config;

/// Up to this many rounds without a row are run one by one. A longer gap is crossed in one step.
const MOST_FILLED: u64 = 1000;
/// The readings that may wait. It is above `MOST_FILLED`, so that early ones cannot crowd out those that are due.
const MOST_WAITING: usize = 1024;
/// How long the clock ends no period after a start, a freeze or an old reading, since more may be in the pipe.
const HOLD: Micros = SECOND;

/// How far in the future a reading may lie, unless that is under two periods or over `MOST_FILLED`.
const MOST_EARLY: Micros = 600 * SECOND;

/// A round to run.
pub(super) struct Turn {
    pub round: u64,
    pub evidence: Option<Vec<f64>>,
    /// How long it may wait, beside the deadline. Counting from a period's end keeps waits from piling up.
    pub at_most: Micros,
}

#[derive(Debug, Clone, Copy)]
struct Periods {
    length: Micros,
    /// How long after its end a period still takes readings.
    grace: Micros,
}

impl Periods {
    /// The first that is not closed.
    fn open(self, now: Now) -> u64 {
        ((now.wall - self.grace) / self.length).max(0) as u64
    }

    /// The time since a period closed, which is negative until then.
    fn since_close(self, round: u64, now: Now) -> Micros {
        now.wall.saturating_sub(
            (round as Micros + 1)
                .saturating_mul(self.length)
                .saturating_add(self.grace),
        )
    }
}

#[derive(Debug)]
pub(super) struct Schedule {
    periods: Option<Periods>,
    deadline: Micros,
    /// Each round's evidence, and whether it came after its period had closed.
    waiting: BTreeMap<u64, (Vec<f64>, bool)>,
    /// A numbered row that leaps ahead, until the next row shows whether it was mistyped.
    doubted: Option<Row>,
    started: Now,
    polled: Micros,
    hold_until: Micros,
}

impl Schedule {
    pub fn new(config: &Config, now: Now) -> Self {
        let deadline = micros(config.deadline).unwrap_or(Micros::MAX);
        Self {
            periods: micros(config.period).map(|length| Periods {
                length,
                grace: length.min(deadline) / 4,
            }),
            deadline,
            waiting: BTreeMap::new(),
            doubted: None,
            started: now,
            polled: now.steady,
            hold_until: now.steady + HOLD,
        }
    }

    pub fn has_room(&self) -> bool {
        self.waiting.len()
            < if self.periods.is_some() {
                MOST_WAITING
            } else {
                2
            }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// `last` is the round most recently begun.
    pub fn add(&mut self, row: Row, last: Option<u64>, now: Now, out: &mut Output) {
        let (round, latest) = (row.round, self.waiting.keys().next_back().copied().or(last));
        let mut drop =
            |reason: Reason, round: u64| out.dropped.push((reason, format!("round {round}")));
        let late = match self.periods {
            None if latest >= Some(round) => return drop(Reason::OldRow, round),
            None => match self.doubted.take() {
                Some(leap) if leap.round < round => {
                    self.waiting.insert(leap.round, (leap.values, false));
                    false
                }
                leap => {
                    leap.into_iter()
                        .for_each(|leap| drop(Reason::FarRow, leap.round));
                    if latest.is_some_and(|latest| round - latest > LEAP) {
                        return self.doubted = Some(row);
                    }
                    false
                }
            },
            Some(_) if last >= Some(round) => return drop(Reason::OldRow, round),
            Some(periods)
                if round
                    > periods.open(now)
                        + ((MOST_EARLY / periods.length) as u64).clamp(2, MOST_FILLED) =>
            {
                return drop(Reason::FarRow, round);
            }
            Some(periods) => round < periods.open(now),
        };
        if late {
            self.hold_until = now.steady + HOLD;
        }
        self.waiting.insert(round, (row.values, late));
    }

    /// Notices if the process has been frozen. Call it at every poll.
    pub fn tick(&mut self, now: Now) {
        if now.steady - std::mem::replace(&mut self.polled, now.steady) > 2 * HOLD {
            self.hold_until = now.steady + HOLD;
        }
    }

    /// The next round, if it is due.
    pub fn next(
        &mut self,
        last: Option<u64>,
        now: Now,
        ended: bool,
        out: &mut Output,
    ) -> Option<Turn> {
        self.waiting.extend(
            self.doubted
                .take_if(|_| ended)
                .map(|leap| (leap.round, (leap.values, false))),
        );
        let (first, clock) = (
            self.waiting.keys().next().copied(),
            self.periods.filter(|_| !ended),
        );
        let by_clock = clock.map(|periods| match last {
            Some(last) => periods.open(now).saturating_sub(1).max(last + 1),
            None => (self.started.wall / periods.length).max(0) as u64,
        });
        let target = first.into_iter().chain(by_clock).min()?;
        let round = last
            .filter(|last| target - last <= MOST_FILLED)
            .map_or(target, |last| last + 1);
        if let Some(periods) = self.periods {
            let (overtaken, to_close) = (
                self.waiting.keys().next_back() > Some(&round),
                -periods.since_close(round, now),
            );
            let left = match (overtaken, ended) {
                (true, _) => to_close,
                (false, false) => to_close.max(self.hold_until - now.steady),
                // No more can come, so the last period need only have begun.
                (false, true) => to_close - periods.grace - periods.length,
            };
            if left > 0 {
                out.wake_by(now.steady + left.min(HOLD));
                return None;
            }
        }
        // Old readings are a replay or a backlog, to which the clock does not apply.
        let on_time = self
            .periods
            .filter(|_| !self.waiting.values().next().is_some_and(|(_, late)| *late));
        let at_most = on_time.map_or(Micros::MAX, |periods| {
            self.deadline
                .saturating_sub(periods.since_close(round, now))
        });
        Some(Turn {
            round,
            evidence: self.waiting.remove(&round).map(|(values, _)| values),
            at_most,
        })
    }
}
