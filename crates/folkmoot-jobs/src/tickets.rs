//! Tickets that can be learnt from only once, and only by the forecaster that issued them.
//!
//! A ticket that was never copied knows for itself whether it has been learnt from. One that is
//! copied gets a [`Serial`], which the forecaster's `Ledger` keeps once it learns from any of the
//! copies. Issuing changes nothing in the ledger, so a forecaster may be saved before or after it.

use std::hash::{BuildHasher, RandomState};
use std::process;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use folkmoot::forecast;
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

/// The most runs of consecutive serials that a ledger keeps.
const MAX_RUNS: usize = 10_000;

/// What the copies of one ticket share, and no other ticket has. Older ones sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "[u64; 3]", into = "[u64; 3]")]
pub struct Serial {
    /// When its forecaster was made or loaded.
    started: u64,
    /// Tells apart the forecasters that were loaded from the same bytes.
    session: u64,
    number: u64,
}

impl From<[u64; 3]> for Serial {
    fn from([started, session, number]: [u64; 3]) -> Self {
        Self {
            started,
            session,
            number,
        }
    }
}

impl From<Serial> for [u64; 3] {
    fn from(serial: Serial) -> Self {
        [serial.started, serial.session, serial.number]
    }
}

/// Hands out serials.
#[derive(Debug)]
struct Counter {
    started: u64,
    session: u64,
    next_number: AtomicU64,
}

impl Default for Counter {
    fn default() -> Self {
        let started = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        Self {
            started,
            session: RandomState::new().hash_one((started, process::id())),
            next_number: AtomicU64::new(0),
        }
    }
}

impl Counter {
    fn take(&self) -> Serial {
        Serial {
            started: self.started,
            // Forked processes each count on from the same number.
            session: self.session ^ u64::from(process::id()),
            number: self.next_number.fetch_add(1, Ordering::Relaxed),
        }
    }
}

#[derive(Debug)]
enum Copies {
    None(Arc<Counter>),
    Share(Serial),
}

/// The forecasts of a round, and what keeps its outcome from being learnt twice.
#[derive(Debug)]
pub struct Ticket {
    /// The forecasts.
    pub issued: forecast::Ticket,
    /// Whether an outcome was learnt from this very copy.
    pub observed: bool,
    /// The forecaster's identity. Release 0.1.0 did not record it.
    pub issuer: Option<u64>,
    copies: Copies,
}

impl Ticket {
    /// A copy of a ticket, from its parts. Release 0.1.0 stored no `issuer` and no `serial`.
    pub fn restore(
        issued: forecast::Ticket,
        observed: bool,
        issuer: Option<u64>,
        serial: Option<Serial>,
    ) -> Self {
        let copies = match serial {
            Some(serial) => Copies::Share(serial),
            None => Copies::None(Arc::default()),
        };
        Self {
            issued,
            observed,
            issuer,
            copies,
        }
    }

    /// The serial to give to a copy.
    pub fn share(&mut self) -> Serial {
        let serial = match &self.copies {
            Copies::None(counter) => counter.take(),
            Copies::Share(serial) => *serial,
        };
        self.copies = Copies::Share(serial);
        serial
    }
}

/// Consecutive serials.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Run {
    first: Serial,
    count: u64,
}

impl Run {
    /// The serial after its last.
    fn end(self) -> Serial {
        let number = self.first.number.saturating_add(self.count);
        Serial {
            number,
            ..self.first
        }
    }
}

/// A forecaster's identity, and the copied tickets that it has learnt from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ledger {
    identity: u64,
    /// Whether the forecaster dates from 0.1.0, and so may have issued tickets that name nobody.
    takes_unsigned: bool,
    /// In order.
    learnt: Vec<Run>,
    /// Of the serials below this one, it is no longer known which were learnt from.
    known_from: Option<Serial>,
    #[serde(skip)]
    counter: Arc<Counter>,
}

impl Ledger {
    /// For a new forecaster.
    pub fn new() -> Self {
        let counter = Arc::<Counter>::default();
        Self {
            identity: counter.session,
            takes_unsigned: false,
            learnt: Vec::new(),
            known_from: None,
            counter,
        }
    }

    /// For a forecaster that was saved without one. The same bytes are the same forecaster.
    pub fn for_saved(bytes: &[u8]) -> Self {
        Self {
            identity: crc32fast::hash(bytes).into(),
            takes_unsigned: true,
            ..Self::new()
        }
    }

    pub fn issue(&self, issued: forecast::Ticket) -> Ticket {
        Ticket {
            issued,
            observed: false,
            issuer: Some(self.identity),
            copies: Copies::None(self.counter.clone()),
        }
    }

    /// Fails unless the ticket may be learnt from.
    pub fn check(&self, ticket: &Ticket) -> Result<()> {
        let is_own = match ticket.issuer {
            Some(issuer) => issuer == self.identity,
            None => self.takes_unsigned,
        };
        if !is_own {
            return Err(Error::input(
                "another forecaster issued this ticket; each learns only from its own `predict`",
            ));
        }

        let learnt_already = || Error::input("this ticket's outcome has been learnt already");
        if ticket.observed {
            return Err(learnt_already());
        }
        let Copies::Share(serial) = ticket.copies else {
            return Ok(());
        };
        if self.known_from.is_some_and(|known| serial < known) {
            return Err(Error::input(format!(
                "this copied ticket may have been learnt already: it is older than the last \
                 {MAX_RUNS} runs of tickets, which are all that a forecaster remembers"
            )));
        }
        match self.learnt.get(self.place_of(serial)) {
            Some(run) if run.first <= serial => Err(learnt_already()),
            _ => Ok(()),
        }
    }

    /// Notes that a ticket which passed the [`check`](Self::check) was learnt from.
    pub fn record(&mut self, ticket: &mut Ticket) {
        ticket.observed = true;
        let Copies::Share(first) = ticket.copies else {
            return;
        };

        let place = self.place_of(first);
        let mut run = Run { first, count: 1 };
        let following = self.learnt.get(place);
        if following.is_some_and(|following| following.first == run.end()) {
            run.count += self.learnt.remove(place).count;
        }
        match self.learnt[..place].last_mut() {
            Some(preceding) if preceding.end() == first => preceding.count += run.count,
            _ => self.learnt.insert(place, run),
        }

        if self.learnt.len() > MAX_RUNS {
            self.known_from = Some(self.learnt.remove(0).end());
        }
    }

    /// The index of the first run that does not end before a serial.
    fn place_of(&self, serial: Serial) -> usize {
        self.learnt.partition_point(|run| run.end() <= serial)
    }
}
