//! The mixer, which sees every expert's forecast and gives each agent its own mix.
//!
//! It keeps only each agent's latest offer, and answers it once: a second set of weights in one
//! round could be used to read off the others' forecasts.

use folkmoot::forecast::{FarForecasts, Mixer, Settings};

use crate::error::SetupError;
use crate::message::Body;
use crate::output::Output;
use crate::reason::Reason;
use crate::role::Role;
use crate::row::{InputRow, MAX_LEAP};
use crate::setup::{Party, Setup};
use crate::snapshot::{LatestOffer, MixerSnapshot, RoleSnapshot, Stage};
use crate::time::{Micros, Now};
use crate::waiting::Patience;

/// An agent, as the mixer knows it.
#[derive(Debug)]
struct Client {
    offer: Option<LatestOffer>,
    offered_at: Micros,
    patience: Patience,
}

impl Client {
    fn round(&self) -> Option<u64> {
        self.offer.as_ref().map(|offer| offer.round)
    }

    /// Its expert's forecast for a round, or NaN if it has made none.
    fn forecast_for(&self, round: u64) -> f64 {
        match &self.offer {
            Some(offer) if offer.round == round => offer.forecast.unwrap_or(f64::NAN),
            _ => f64::NAN,
        }
    }

    fn is_far_in(&self, round: u64) -> bool {
        let offer = self.offer.as_ref();
        offer.is_some_and(|offer| offer.round == round && offer.is_far)
    }

    /// Whether an offer for this round may replace the one that it has.
    fn may_offer(&self, round: u64) -> bool {
        let Some(offer) = &self.offer else {
            return true;
        };
        // An agent that leapt to a mistyped round may come back, if it learnt nothing there.
        let comes_back = offer.round.saturating_sub(round) > MAX_LEAP
            && offer.informed < Some(round)
            && matches!(offer.stage, Stage::Answered { .. });
        round > offer.round || comes_back
    }
}

/// A round with an offer that has not been answered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OpenRound {
    round: u64,
    /// When its first such offer came.
    began: Micros,
}

#[derive(Debug)]
pub(crate) struct MixerRole {
    mixer: Mixer,
    /// Half the agents' deadline, so that the answer reaches them within theirs.
    deadline: Option<Micros>,
    /// In the order of their experts.
    clients: Vec<Client>,
}

impl MixerRole {
    pub fn new(
        setup: &Setup,
        settings: &Settings,
        stored: Option<RoleSnapshot>,
        now: Now,
    ) -> Result<Self, SetupError> {
        let experts = setup.neighbourhood.peers.len();
        let offers = match stored {
            None => vec![None; experts],
            Some(RoleSnapshot::Mix(stored)) if stored.offers.len() == experts => stored.offers,
            Some(_) => return Err(SetupError::SnapshotOfAnotherJob),
        };

        let deadline = setup.deadline.map(|deadline| deadline / 2);
        let client = |offer| Client {
            offer,
            offered_at: now.steady,
            patience: Patience::new(deadline),
        };
        Ok(Self {
            mixer: Mixer::new(&settings.method()?, experts),
            deadline,
            clients: offers.into_iter().map(client).collect(),
        })
    }

    /// In order.
    fn open_rounds(&self) -> Vec<OpenRound> {
        let mut open = Vec::new();
        for client in &self.clients {
            if let Some(offer) = &client.offer
                && matches!(offer.stage, Stage::Waiting { .. })
            {
                open.push(OpenRound {
                    round: offer.round,
                    began: client.offered_at,
                });
            }
        }
        // Sorting puts each round's earliest offer first, and that is the one that is kept.
        open.sort_unstable();
        open.dedup_by_key(|open| open.round);
        open
    }

    fn awaits_an_offer(&self, open: OpenRound) -> bool {
        self.clients.iter().any(|client| {
            client.round() < Some(open.round) && client.patience.is_worth_waiting(open.began)
        })
    }

    /// A round's forecasts as they are mixed, and what became of the far ones. An expert with no
    /// offer in it sleeps.
    fn forecasts(&self, round: u64) -> (Vec<f64>, FarForecasts) {
        let forecast = |client: &Client| client.forecast_for(round);
        let mut forecasts: Vec<f64> = self.clients.iter().map(forecast).collect();

        let is_far = |&peer: &usize| self.clients[peer].is_far_in(round);
        let far = (0..self.clients.len()).filter(is_far).collect();
        let far = FarForecasts::among(far, count_awake(&forecasts));
        for &peer in &far.left_out {
            forecasts[peer] = f64::NAN;
        }
        (forecasts, far)
    }

    /// Answers a round's offers.
    fn close(&mut self, round: u64, now: Now, out: &mut Output) {
        let (forecasts, far) = self.forecasts(round);
        let experts = count_awake(&forecasts);

        for (peer, client) in self.clients.iter_mut().enumerate() {
            let has_offered = client.round() >= Some(round);
            client.patience.end_wait(has_offered, now);

            if let Some(offer) = &mut client.offer
                && offer.round == round
                && let Stage::Waiting { trust } = &offer.stage
            {
                let mix = match self.mixer.mix(trust, &forecasts) {
                    Ok(mix) if !mix.is_nan() => Some(mix),
                    _ => None,
                };
                offer.stage = Stage::Answered {
                    mix,
                    experts,
                    any_far: far.any,
                    left_out: far.left_out.contains(&peer),
                };

                let other_experts = experts - usize::from(!forecasts[peer].is_nan());
                if other_experts > 0 {
                    offer.informed = Some(round);
                }
                send_answer(peer, offer, self.deadline, out);
            }
        }
        out.changed = true;
    }
}

fn count_awake(forecasts: &[f64]) -> usize {
    forecasts.iter().filter(|value| !value.is_nan()).count()
}

/// Sends an agent the answer to its offer, if there is one yet.
fn send_answer(peer: usize, offer: &LatestOffer, deadline: Option<Micros>, out: &mut Output) {
    let Stage::Answered {
        mix: forecast,
        experts,
        any_far,
        left_out,
    } = offer.stage
    else {
        return;
    };
    let round = offer.round;
    if any_far {
        out.send_to_peer(
            peer,
            Body::FarMix {
                round,
                forecast,
                experts,
                left_out,
            },
        );
    }
    if !any_far || deadline.is_some() {
        out.send_to_peer(
            peer,
            Body::Mix {
                round,
                forecast,
                experts,
            },
        );
    }
}

impl Role for MixerRole {
    fn wants_row(&self) -> bool {
        false
    }

    fn handle_row(&mut self, _: InputRow, _: Now, out: &mut Output) {
        out.drop_input(Reason::BadRow, "the mixer takes no rows".into());
    }

    fn handle_message(
        &mut self,
        from: Party,
        body: Body,
        now: Now,
        out: &mut Output,
    ) -> Result<(), Reason> {
        let Party::Peer(peer) = from else {
            return Err(Reason::Shape);
        };
        let is_far = matches!(body, Body::FarOffer { .. });
        let (Body::Offer {
            round,
            forecast,
            trust,
        }
        | Body::FarOffer {
            round,
            forecast,
            trust,
        }) = body
        else {
            return Err(Reason::Shape);
        };
        let is_plausible = self.mixer.is_trust(&trust)
            && forecast.is_none_or(|forecast| self.mixer.is_forecast(forecast));
        if !is_plausible || (is_far && forecast.is_none()) {
            return Err(Reason::Absurd);
        }

        let client = &mut self.clients[peer];
        if client.may_offer(round) {
            client.offer = Some(LatestOffer {
                round,
                forecast,
                is_far,
                stage: Stage::Waiting { trust },
                informed: client.offer.as_ref().and_then(|offer| offer.informed),
            });
            client.offered_at = now.steady;
            client.patience.note_message();
        } else if let Some(offer) = &client.offer
            && offer.round == round
        {
            // The answer may have been lost. It stays the same, whatever weights came this time.
            send_answer(peer, offer, self.deadline, out);
        }
        Ok(())
    }

    fn poll(&mut self, now: Now, _: bool, out: &mut Output) {
        for open in self.open_rounds() {
            let until = self.deadline.map(|deadline| open.began + deadline);
            let is_overdue = until.is_some_and(|until| now.steady >= until);
            if is_overdue || !self.awaits_an_offer(open) {
                self.close(open.round, now, out);
            } else if let Some(until) = until {
                out.wake_by(until);
            }
        }
    }

    fn snapshot(&self) -> RoleSnapshot {
        let offers = self.clients.iter().map(|client| client.offer.clone());
        RoleSnapshot::Mix(MixerSnapshot {
            offers: offers.collect(),
        })
    }
}
