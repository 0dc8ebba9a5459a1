//! How long to wait, and for whom.

use crate::output::Output;
use crate::time::{Micros, Now, SECOND};

/// The longest time between two requests for the same thing.
const MAX_ASK_INTERVAL: Micros = SECOND / 10;

/// A wait for an answer, in which the other side is asked again and again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    pub began: Micros,
    /// When it gives up, if ever.
    until: Option<Micros>,
    ask_at: Micros,
    ask_interval: Micros,
}

impl Wait {
    /// A wait that gives up after `length`. It asks about ten times in the node's `deadline`.
    pub fn new(now: Now, length: Option<Micros>, deadline: Option<Micros>) -> Self {
        let ask_interval = match deadline {
            Some(deadline) => (deadline / 10).min(MAX_ASK_INTERVAL),
            None => MAX_ASK_INTERVAL,
        };
        Self {
            began: now.steady,
            until: length.map(|length| now.steady + length),
            ask_at: now.steady + ask_interval,
            ask_interval,
        }
    }

    /// The same wait, with its first request due at once.
    pub fn asking_at_once(self) -> Self {
        Self {
            ask_at: self.began,
            ..self
        }
    }

    pub fn is_over(&self, now: Now) -> bool {
        self.until.is_some_and(|until| now.steady >= until)
    }

    /// Sets the next wake-up, and returns whether it is time to ask.
    pub fn keep_waiting(&mut self, now: Now, out: &mut Output) -> bool {
        let should_ask = now.steady >= self.ask_at;
        if should_ask {
            self.ask_at = now.steady + self.ask_interval;
        }

        out.wake_by(self.ask_at);
        if let Some(until) = self.until {
            out.wake_by(until);
        }
        should_ask
    }
}

/// Whether another node is worth waiting for.
///
/// One that missed an exchange is not, until it sends something or this node has been idle for a
/// whole deadline. So waiting for a dead one never builds a backlog.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Patience {
    deadline: Option<Micros>,
    /// When the last wait ended, if it ended with no word from the other node.
    missed_at: Option<Micros>,
    /// Whether it has sent anything since the last wait ended.
    has_spoken: bool,
}

impl Patience {
    pub fn new(deadline: Option<Micros>) -> Self {
        Self {
            deadline,
            missed_at: None,
            has_spoken: false,
        }
    }

    /// Whether a wait that began at this time should include the other node.
    pub fn is_worth_waiting(self, began: Micros) -> bool {
        match (self.missed_at, self.deadline) {
            (Some(missed_at), Some(deadline)) => self.has_spoken || began - missed_at >= deadline,
            _ => true,
        }
    }

    pub fn note_message(&mut self) {
        self.has_spoken = true;
    }

    /// Ends a wait, in which the other node answered or did not.
    pub fn end_wait(&mut self, answered: bool, now: Now) {
        // One that spoke of another round is behind or ahead, but alive.
        let is_alive = answered || self.has_spoken;
        self.missed_at = if is_alive { None } else { Some(now.steady) };
        self.has_spoken = false;
    }
}
