//! Time, and whom to wait for.

use folkmoot_jobs::deploy::Span;

use super::Output;

/// A time in microseconds.
pub type Micros = i64;

pub(super) const SECOND: Micros = 1_000_000;

/// A span in microseconds, unless it is `none`.
pub fn micros(span: Span) -> Option<Micros> {
    span.0.map(|length| length.as_micros() as Micros)
}

/// The present.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Now {
    /// By a clock that never jumps, for deadlines.
    pub steady: Micros,
    /// Since 1970, for periods.
    pub wall: Micros,
}

/// A wait that ends at a deadline if there is one, and in which the other side is asked again and again.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wait {
    pub began: Micros,
    until: Option<Micros>,
    ask_at: Micros,
    interval: Micros,
}

impl Wait {
    /// A wait for `length`, of a node with this `deadline`.
    pub fn new(now: Now, length: Option<Micros>, deadline: Option<Micros>) -> Self {
        let interval = deadline.map_or(SECOND / 10, |deadline| (deadline / 10).min(SECOND / 10));
        Self {
            began: now.steady,
            until: length.map(|length| now.steady + length),
            ask_at: now.steady + interval,
            interval,
        }
    }

    /// The same wait, with its first asking due at once.
    pub fn asking_now(self) -> Self {
        Self {
            ask_at: self.ask_at - self.interval,
            ..self
        }
    }

    pub fn is_over(&self, now: Now) -> bool {
        self.until.is_some_and(|until| now.steady >= until)
    }

    /// Goes on waiting, and says whether it is time to ask.
    pub fn go_on(&mut self, now: Now, out: &mut Output) -> bool {
        let due = now.steady >= self.ask_at;
        if due {
            self.ask_at = now.steady + self.interval;
        }
        out.wake_by(
            self.until
                .map_or(self.ask_at, |until| until.min(self.ask_at)),
        );
        due
    }
}

/// Whether a peer is worth waiting for. One that missed a round is not, until it sends something or this node has
/// been idle for a whole deadline. So waiting for a dead peer never builds a backlog.
#[derive(Debug, Clone, Copy)]
pub(super) struct Patience {
    deadline: Option<Micros>,
    /// When the last round ended, if it ended without the peer.
    missed_at: Option<Micros>,
    spoke_since: bool,
}

impl Patience {
    pub fn new(deadline: Option<Micros>) -> Self {
        Self {
            deadline,
            missed_at: None,
            spoke_since: false,
        }
    }

    /// For a round that began at this time.
    pub fn lasts(self, began: Micros) -> bool {
        self.spoke_since
            || self
                .missed_at
                .zip(self.deadline)
                .is_none_or(|(missed, deadline)| began - missed >= deadline)
    }

    pub fn spoke(&mut self) {
        self.spoke_since = true;
    }

    /// Ends a round. A peer that spoke during it but not for it is behind or ahead, and alive.
    pub fn end_round(&mut self, came: bool, now: Now) {
        self.missed_at = (!std::mem::take(&mut self.spoke_since) && !came).then_some(now.steady);
    }
}
