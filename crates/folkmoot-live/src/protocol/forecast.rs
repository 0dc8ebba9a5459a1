//! A forecasting agent. A forecast goes to the mixer, and an outcome starts an exchange with the neighbours.
//!
//! Rows are taken in order, but an outcome does not wait for the mix of another round. Otherwise two agents
//! that got those lines in opposite orders would wait for each other.

use std::collections::{BTreeMap, VecDeque};

use folkmoot::forecast::{Agent, Learnt, Mixer, Settings};
use folkmoot_files::{Error, Result};
use folkmoot_jobs::deploy::check_signal;
use serde::{Deserialize, Serialize};

use super::exchange::{Exchange, Recent};
use super::waiting::{Patience, Wait};
use super::{
    Attendance, Body, LEAP, Line, Micros, Now, Output, Reason, Role, Row, SavedRole, micros,
    other_job,
};
use crate::config::Config;

/// The forecasts that may wait for their outcomes. Beyond that, the oldest is given up.
pub const MOST_TICKETS: usize = 1000;

/// Its own expert's forecast, and the mix.
type Ticket = (Option<f64>, Option<f64>);

/// The rounds that are under way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Rounds {
    /// The latest that has been offered to the mixer.
    last: Option<u64>,
    /// The one before it. A row that falls well short of the last, and after this, shows that the last was mistyped.
    before: Option<u64>,
    /// Until its mix comes: its own expert's forecast, and the weights that were sent.
    offer: Option<(Option<f64>, Vec<f64>)>,
    /// Until their outcomes come.
    tickets: BTreeMap<u64, Ticket>,
    /// Those that seemed mistyped. A replay that fills in a gap looks the same, until their rows come again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    set_aside: BTreeMap<u64, Ticket>,
    /// Until the exchange ends: an outcome, and whether its signal was wild.
    lesson: Option<(f64, bool)>,
}

impl Rounds {
    fn keep(&mut self, round: u64, ticket: Ticket, out: &mut Output) {
        self.tickets.insert(round, ticket);
        if self.tickets.len() > MOST_TICKETS {
            let oldest = self.tickets.pop_first();
            out.dropped
                .extend(oldest.map(|(round, _)| (Reason::NoOutcome, format!("round {round}"))));
        }
    }

    /// Makes a round the last, in place of a mistyped one or after it. Gives its ticket if this row was issued before.
    fn advance(&mut self, round: u64, own: Option<f64>, mistyped: Option<u64>) -> Option<Ticket> {
        match mistyped {
            Some(leap) => self.set_aside.extend(self.tickets.remove_entry(&leap)),
            None => self.before = self.last,
        }
        self.last = Some(round);
        self.set_aside.retain(|held, _| Some(*held) > self.before);
        if self.set_aside.len() > MOST_TICKETS {
            self.set_aside.pop_last();
        }
        self.set_aside
            .remove(&round)
            .filter(|(earlier, _)| earlier.is_none() || *earlier == own)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Saved {
    learnt: Learnt,
    rounds: Rounds,
    outbox: Recent,
}

#[derive(Debug)]
pub(super) struct Forecast {
    agent: Agent,
    rounds: Rounds,
    exchange: Exchange,
    /// Each row's round, forecast and outcome.
    rows: VecDeque<(u64, f64, f64)>,

    deadline: Option<Micros>,
    mixer: Mixer,
    mixer_peer: usize,
    mixer_patience: Patience,
    mixer_wait: Wait,
    /// The mixer's answer to the open offer.
    mix: Option<(Option<f64>, usize)>,
}

impl Forecast {
    pub fn new(
        config: &Config,
        experts: usize,
        mixing_rate: f64,
        settings: Settings,
        saved: Option<SavedRole>,
        now: Now,
    ) -> Result<Self> {
        let (method, deadline) = (
            settings.method().map_err(Error::input)?,
            micros(config.deadline),
        );
        check_signal(&method.settings(), config.deadline)?;
        let mut agent =
            Agent::new(method, experts, config.number, mixing_rate).map_err(Error::input)?;
        let (rounds, outbox) = match saved {
            None => Default::default(),
            Some(SavedRole::Forecast(saved))
                if saved.outbox.all(|scores| agent.is_plausible(scores)) =>
            {
                agent.restore(&saved.learnt).map_err(|_| other_job())?;
                (saved.rounds, saved.outbox)
            }
            Some(_) => return Err(other_job()),
        };
        Ok(Self {
            agent,
            exchange: Exchange::new(config, outbox, rounds.lesson.is_some(), now),
            rounds,
            rows: VecDeque::new(),

            deadline,
            mixer: Mixer::new(&method, experts),
            mixer_peer: config
                .peers
                .iter()
                .position(|peer| peer.number == experts)
                .ok_or_else(other_job)?,
            mixer_patience: Patience::new(deadline),
            mixer_wait: Wait::new(now, deadline, deadline),
            mix: None,
        })
    }

    /// Issues the open offer's forecast if it can, and else asks the mixer when that is due.
    fn settle_offer(&mut self, now: Now, out: &mut Output) {
        let Some((round, (own, trust))) = self.rounds.last.zip(self.rounds.offer.as_ref()) else {
            return;
        };
        let (own, mix) = (*own, self.mix.take());
        if mix.is_none() && self.mixer_wait.go_on(now, out) {
            out.send.push((
                self.mixer_peer,
                Body::Offer {
                    round,
                    forecast: own,
                    trust: trust.clone(),
                },
            ));
        }
        if mix.is_none()
            && self.mixer_patience.lasts(self.mixer_wait.began)
            && !self.mixer_wait.is_over(now)
        {
            return;
        }
        // Against its own forecast, an expert's signal is 0.
        let (forecast, experts) = mix.unwrap_or((own, usize::from(own.is_some())));
        self.mixer_patience.end_round(mix.is_some(), now);
        self.rounds.offer = None;
        self.rounds.keep(round, (own, forecast), out);
        out.print(Line::Mixed {
            round,
            forecast,
            experts,
            mixer: mix.is_some(),
        });
    }

    fn settle_lesson(&mut self, now: Now, out: &mut Output) {
        let finished = self
            .exchange
            .finish(now, out, |heard| self.agent.combine(heard));
        if let Some(((round, attendance), (outcome, wild))) =
            finished.and_then(|finished| Some(finished).zip(self.rounds.lesson.take()))
        {
            out.print(Line::Learnt {
                round,
                outcome,
                wild,
                weights: self.agent.weights(),
                attendance,
            });
        }
    }

    /// Acts on the first row, unless it must wait.
    fn take_row(&mut self, now: Now, out: &mut Output) -> bool {
        let (
            Some(&(round, forecast, outcome)),
            Rounds {
                last,
                before,
                offer,
                tickets,
                lesson,
                ..
            },
        ) = (self.rows.front(), &self.rounds)
        else {
            return false;
        };
        // Outcomes come late by nature, so only a forecast can show that. A round that has had its outcome was real.
        let falls_short = |last: &u64| {
            !forecast.is_nan() && *before < Some(round) && last.saturating_sub(round) > LEAP
        };
        let mistyped = last
            .filter(|last| falls_short(last) && (offer.is_some() || tickets.contains_key(last)));
        let is_new = *last < Some(round) || mistyped.is_some();
        if lesson.is_some() || (offer.is_some() && (is_new || *last == Some(round))) {
            return false;
        } else if is_new {
            out.dropped.extend(mistyped.map(|leap| {
                (
                    Reason::FarRow,
                    format!("round {leap} was followed by {round}"),
                )
            }));
            let own = Some(forecast).filter(|forecast| !forecast.is_nan());
            if let Some(issued) = self.rounds.advance(round, own, mistyped) {
                self.rounds.keep(round, issued, out);
            } else {
                self.rounds.offer = Some((own, self.agent.trust()));
                self.mixer_wait = Wait::new(now, self.deadline, self.deadline).asking_now();
            }
            out.changed = true;
            if !outcome.is_nan() {
                // The row stays, for its outcome.
                return true;
            }
        } else if outcome.is_nan() {
            out.dropped.push((Reason::OldRow, format!("round {round}")));
        } else {
            self.learn(round, outcome, now, out);
        }
        self.rows.pop_front();
        true
    }

    fn learn(&mut self, round: u64, outcome: f64, now: Now, out: &mut Output) {
        let Some(&(own, mixed)) = self.rounds.tickets.get(&round) else {
            return out
                .dropped
                .push((Reason::NoForecast, format!("round {round}")));
        };
        match mixed.map(|mixed| self.agent.learn(own.unwrap_or(f64::NAN), mixed, outcome)) {
            Some(Err(error)) => {
                return out
                    .dropped
                    .push((Reason::BadRow, format!("round {round}: {error}")));
            }
            Some(Ok(wild)) => {
                self.rounds.lesson = Some((outcome, wild));
                self.exchange
                    .begin(round, self.agent.message(), Micros::MAX, now, out);
            }
            None => {
                let (weights, attendance) = (self.agent.weights(), Attendance::default());
                out.print(Line::Learnt {
                    round,
                    outcome,
                    wild: false,
                    weights,
                    attendance,
                });
            }
        }
        self.rounds.tickets.remove(&round);
    }
}

impl Role for Forecast {
    fn wants_row(&self) -> bool {
        self.rows.len() < 3
    }

    fn handle_row(&mut self, Row { round, values }: Row, _: Now, out: &mut Output) {
        let value = |index: usize| values.get(index).copied().unwrap_or(f64::NAN);
        match self.agent.admit(value(0)) {
            Ok(forecast) => self.rows.push_back((round, forecast, value(1))),
            Err(error) => out
                .dropped
                .push((Reason::BadRow, format!("round {round}: {error}"))),
        }
    }

    fn handle_message(
        &mut self,
        peer: usize,
        body: Body,
        _: Now,
        out: &mut Output,
    ) -> std::result::Result<(), Reason> {
        let Rounds {
            last,
            offer,
            tickets,
            ..
        } = &self.rounds;
        match body {
            Body::Mix {
                round,
                forecast,
                experts,
            } if peer == self.mixer_peer => {
                if !forecast.is_none_or(|forecast| self.mixer.is_forecast(forecast)) {
                    return Err(Reason::Absurd);
                } else if offer.is_some() && *last == Some(round) {
                    self.mix = Some((forecast, experts));
                }
                self.mixer_patience.spoke();
                Ok(())
            }
            other => {
                let next = last.map_or(0, |last| last + u64::from(offer.is_none()));
                let upcoming = |round: u64| {
                    tickets
                        .range(round..)
                        .next()
                        .map_or(round.max(next), |(held, _)| *held)
                };
                self.exchange.handle(
                    peer,
                    other,
                    |scores| self.agent.is_plausible(scores),
                    upcoming,
                    out,
                )
            }
        }
    }

    fn poll(&mut self, now: Now, ended: bool, out: &mut Output) {
        loop {
            self.settle_offer(now, out);
            self.settle_lesson(now, out);
            if !self.take_row(now, out) {
                break;
            }
        }
        if ended
            && self.rows.is_empty()
            && self.rounds.offer.is_none()
            && self.rounds.lesson.is_none()
        {
            self.exchange.leave(now, out);
        }
    }

    fn save(&self) -> SavedRole {
        let (learnt, outbox) = (self.agent.save(), self.exchange.outbox().clone());
        SavedRole::Forecast(Saved {
            learnt,
            rounds: self.rounds.clone(),
            outbox,
        })
    }
}
