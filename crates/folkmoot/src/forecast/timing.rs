//! Which outcomes a forecast may use.

use serde::{Deserialize, Serialize};

use crate::recall::IssueTime;

/// What a table says of when a row was issued, and when its outcome became known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    /// Its outcome was known before the next time's rows. Rows that share a time were issued
    /// together.
    InTurn,
    /// Its outcome was known once this many more rounds had been issued.
    Delay(u64),
    /// Both times are given.
    At(IssueTime),
}

/// A point in the life of a series. A table counts either rounds or time, and a series may have
/// had both kinds. So there are two hands, and the one that does not apply holds nothing back.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Clock {
    pub round: u64,
    pub time: f64,
}

impl Clock {
    pub const START: Self = Self {
        round: 0,
        time: f64::NEG_INFINITY,
    };
    pub const END: Self = Self {
        round: u64::MAX,
        time: f64::INFINITY,
    };

    /// When an outcome is known that the rounds from this one on may use.
    pub fn known_from_round(round: u64) -> Self {
        Self {
            round,
            ..Self::START
        }
    }

    /// When a round is issued whose time does not matter.
    pub fn issuing_round(round: u64) -> Self {
        Self { round, ..Self::END }
    }

    /// Whether an outcome that is known from this point on may be used at another.
    pub fn has_come_by(self, now: Self) -> bool {
        self.round <= now.round && self.time <= now.time
    }

    /// The first point by which both have come.
    pub fn later(self, other: Self) -> Self {
        Self {
            round: self.round.max(other.round),
            time: self.time.max(other.time),
        }
    }
}

/// When a round was issued.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Issue {
    /// Together with the round of this number, which may be itself.
    WithRound(u64),
    At(IssueTime),
}

impl Issue {
    /// The point by which an outcome must be known for the round to use it. `time` is the row's.
    pub fn now(self, time: Option<f64>) -> Clock {
        match self {
            // Whenever it was issued, that was before the time that it forecasts.
            Self::WithRound(round) => Clock {
                round,
                time: time.map_or(f64::INFINITY, f64::next_down),
            },
            Self::At(times) => Clock {
                time: times.issued,
                ..Clock::END
            },
        }
    }

    /// When its outcome becomes known, given what the row that has the outcome says.
    pub fn due(self, round: u64, timing: Timing) -> Clock {
        match (timing, self) {
            (Timing::Delay(delay), _) => Clock::known_from_round((round + 1).saturating_add(delay)),
            (Timing::At(times), _) | (Timing::InTurn, Self::At(times)) => Clock {
                time: times.known,
                ..Clock::START
            },
            (Timing::InTurn, Self::WithRound(first)) => Clock::known_from_round(first + 1),
        }
    }
}

/// Rounds that share a time, and so are issued together.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Turn {
    pub first_round: u64,
    /// It is empty if they have no time.
    text: String,
    moment: Option<f64>,
}

impl Turn {
    pub fn set(&mut self, first_round: u64, text: Option<&str>, moment: Option<f64>) {
        self.first_round = first_round;
        self.text.clear();
        self.text.push_str(text.unwrap_or_default());
        self.moment = moment;
    }

    pub fn has_time(&self) -> bool {
        !self.text.is_empty()
    }

    /// Whether a row with this time belongs to it.
    pub fn has(&self, text: Option<&str>, moment: Option<f64>) -> bool {
        if moment.is_some() && self.moment.is_some() {
            return moment == self.moment;
        }
        self.has_time() && text == Some(&self.text)
    }
}
