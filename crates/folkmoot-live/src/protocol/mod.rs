//! What an agent does, as a state machine with no I/O.
//!
//! Rows, messages and the time come in by a [`Node`]'s `handle_*` methods, and all that follows from them goes out
//! by [`poll`](Node::poll). Messages may be lost, repeated, reordered or late: a node asks again for what it lacks.

mod detect;
mod exchange;
mod forecast;
mod message;
mod mixer;
mod output;
mod schedule;
mod waiting;

use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

pub use self::forecast::MOST_TICKETS;
pub use self::message::{Body, MOST_BYTES};
pub use self::output::{Attendance, Line, Output, Reason};
pub use self::waiting::{Micros, Now, micros};
use crate::config::{Config, Job};

/// A round that is more than this past the one before may have been mistyped, which would make later rows old.
const LEAP: u64 = 8;

/// One row of an agent's input.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Its round.
    pub round: u64,
    /// A log-likelihood per hypothesis, or else the forecast and the outcome. NaN is missing.
    pub values: Vec<f64>,
}

/// A node's state and outbox, which are stored as one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Saved(SavedRole);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedRole {
    Detect(detect::Saved),
    Forecast(forecast::Saved),
    Mix(mixer::Saved),
}

/// The part of a node that depends on its job. A peer is an index into the configuration's.
trait Role: std::fmt::Debug {
    fn wants_row(&self) -> bool;
    fn handle_row(&mut self, row: Row, now: Now, out: &mut Output);
    /// Changes nothing if it fails.
    fn handle_message(
        &mut self,
        peer: usize,
        body: Body,
        now: Now,
        out: &mut Output,
    ) -> std::result::Result<(), Reason>;
    fn poll(&mut self, now: Now, ended: bool, out: &mut Output);
    fn save(&self) -> SavedRole;
}

/// An agent or the mixer.
#[derive(Debug)]
pub struct Node {
    deployment: String,
    names: Vec<String>,
    role: Box<dyn Role>,
    ended: bool,
    out: Output,
}

impl Node {
    /// A node that starts afresh, or goes on from what it stored.
    pub fn new(config: &Config, saved: Option<Saved>, now: Now) -> Result<Self> {
        let role: Box<dyn Role> = match (&config.job, saved.map(|saved| saved.0)) {
            (
                Job::Detect {
                    hypotheses, delta, ..
                },
                saved,
            ) => Box::new(detect::Detect::new(
                config,
                hypotheses.len(),
                *delta,
                saved,
                now,
            )?),
            (
                Job::Forecast {
                    experts,
                    mixing_rate,
                    learning,
                    ..
                },
                saved,
            ) => Box::new(forecast::Forecast::new(
                config,
                experts.len(),
                *mixing_rate,
                *learning,
                saved,
                now,
            )?),
            (Job::Mix { learning }, saved) => {
                Box::new(mixer::Mix::new(config, *learning, saved, now)?)
            }
        };
        let names = config.peers.iter().map(|peer| peer.name.clone()).collect();
        Ok(Self {
            deployment: config.deployment.clone(),
            names,
            role,
            ended: false,
            out: Output::default(),
        })
    }

    /// Whether there is room for another row. Until there is, rows should stay where they are.
    pub fn wants_row(&self) -> bool {
        !self.ended && self.role.wants_row()
    }

    /// Takes a row.
    pub fn handle_row(&mut self, row: Row, now: Now) {
        self.role.handle_row(row, now, &mut self.out);
    }

    /// Takes the news that no more rows will come.
    pub fn handle_end(&mut self) {
        self.ended = true;
    }

    /// Takes a message from one of the configuration's peers.
    pub fn handle_message(&mut self, peer: usize, bytes: &[u8], now: Now) {
        let body = Body::decode(bytes, &self.deployment);
        if let Err(reason) =
            body.and_then(|body| self.role.handle_message(peer, body, now, &mut self.out))
        {
            self.out
                .dropped
                .push((reason, format!("from `{}`", self.names[peer])));
        }
    }

    /// Does what is due. Call it after anything was handled, and at the time that it asks for.
    pub fn poll(&mut self, now: Now) -> Output {
        self.role.poll(now, self.ended, &mut self.out);
        std::mem::take(&mut self.out)
    }

    /// What to store.
    pub fn save(&self) -> Saved {
        Saved(self.role.save())
    }
}

fn other_job() -> Error {
    Error::input(
        "the store does not fit the job in agent.toml; restore that file, or remove the store to start afresh",
    )
}
