//! A detecting agent: adapt, exchange, decide.

use folkmoot::detect::{Agent, Fusion, Step, check_evidence};
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

use super::exchange::{Exchange, Recent};
use super::schedule::{Schedule, Turn};
use super::{Body, Line, Now, Output, Reason, Role, Row, SavedRole, other_job};
use crate::config::Config;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Saved {
    agent: Agent,
    open: Option<bool>,
    outbox: Recent,
}

#[derive(Debug)]
pub(super) struct Detect {
    step: Step,
    number: usize,
    agent: Agent,
    /// While a round is open, whether it had a reading.
    open: Option<bool>,
    exchange: Exchange,
    schedule: Schedule,
}

impl Detect {
    pub fn new(
        config: &Config,
        hypotheses: usize,
        delta: Option<f64>,
        saved: Option<SavedRole>,
        now: Now,
    ) -> Result<Self> {
        let (_, step) = folkmoot_jobs::detect::step(delta, delta.is_none())?;
        let fresh = step.start(hypotheses).map_err(Error::input)?;
        let Saved {
            agent,
            open,
            outbox,
        } = match saved {
            None => Saved {
                agent: fresh,
                open: None,
                outbox: Recent::default(),
            },
            Some(SavedRole::Detect(saved))
                if step.is_plausible(hypotheses, &saved.agent.scores) =>
            {
                saved
            }
            Some(_) => return Err(other_job()),
        };
        let (exchange, schedule) = (
            Exchange::new(config, outbox, open.is_some(), now),
            Schedule::new(config, now),
        );
        Ok(Self {
            step,
            number: config.number,
            agent,
            open,
            exchange,
            schedule,
        })
    }

    fn begin(
        &mut self,
        Turn {
            round,
            evidence,
            at_most,
        }: Turn,
        now: Now,
        out: &mut Output,
    ) {
        let evidence = evidence.filter(|values| {
            values.iter().any(|value| value.is_finite())
                && !values.iter().any(|value| value.is_nan())
        });
        let flat = vec![0.0; self.agent.scores.len()];
        self.step.idle(
            &mut self.agent,
            self.exchange.last().map_or(0, |last| round - last - 1),
        );
        self.step.adapt(
            &mut self.agent,
            self.number,
            evidence.as_ref().unwrap_or(&flat),
        );
        self.exchange.begin(
            round,
            self.step.message(&self.agent, self.number, None),
            at_most,
            now,
            out,
        );
        self.open = Some(evidence.is_some());
    }
}

impl Role for Detect {
    fn wants_row(&self) -> bool {
        self.schedule.has_room()
    }

    fn handle_row(&mut self, row: Row, now: Now, out: &mut Output) {
        match check_evidence(self.agent.scores.len(), &row.values) {
            Ok(()) => self.schedule.add(row, self.exchange.last(), now, out),
            Err(error) => out
                .dropped
                .push((Reason::BadRow, format!("round {}: {error}", row.round))),
        }
    }

    fn handle_message(
        &mut self,
        peer: usize,
        body: Body,
        _: Now,
        out: &mut Output,
    ) -> std::result::Result<(), Reason> {
        let next = self.exchange.last().map_or(0, |last| last + 1);
        let is_plausible = |scores: &[f64]| self.step.is_plausible(self.agent.scores.len(), scores);
        self.exchange
            .handle(peer, body, is_plausible, |round| round.max(next), out)
    }

    fn poll(&mut self, now: Now, ended: bool, out: &mut Output) {
        self.schedule.tick(now);
        if let Some((round, attendance)) = self
            .exchange
            .finish(now, out, |heard| self.step.combine(&mut self.agent, heard))
        {
            self.step.conclude(&mut self.agent);
            let reading = self.open.take() == Some(true);
            out.print(Line::Decided {
                round,
                agent: self.agent.clone(),
                reading,
                attendance,
            });
        }
        if self.open.is_some() {
            return;
        }
        // One round a poll lets rows and messages in between, however many rounds are due.
        if let Some(turn) = self.schedule.next(self.exchange.last(), now, ended, out) {
            self.begin(turn, now, out);
            out.wake_by(now.steady);
        } else if ended && self.schedule.is_empty() {
            self.exchange.leave(now, out);
        }
    }

    fn save(&self) -> SavedRole {
        SavedRole::Detect(Saved {
            agent: self.agent.clone(),
            open: self.open,
            outbox: self.exchange.outbox().clone(),
        })
    }
}
