//! The mixer. It keeps only each agent's latest offer, and answers it once: a second set of weights in one round
//! could be used to read off the others' forecasts.

use folkmoot::forecast::{Mixer, Settings};
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

use super::waiting::Patience;
use super::{Body, LEAP, Micros, Now, Output, Reason, Role, Row, SavedRole, micros, other_job};
use crate::config::Config;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Offer {
    round: u64,
    forecast: Option<f64>,
    stage: Stage,
    /// The latest round in which this agent got a mix with another's forecast in it.
    informed: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    Waiting { trust: Vec<f64> },
    Answered { mix: Option<f64>, experts: usize },
}

impl Offer {
    fn answer(&self) -> Option<Body> {
        let Stage::Answered { mix, experts } = self.stage else {
            return None;
        };
        Some(Body::Mix {
            round: self.round,
            forecast: mix,
            experts,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Saved {
    offers: Vec<Option<Offer>>,
}

#[derive(Debug)]
pub(super) struct Mix {
    mixer: Mixer,
    /// Half the agents' deadline, so that the answer reaches them within theirs.
    wait: Option<Micros>,
    offers: Vec<Option<Offer>>,
    arrivals: Vec<Micros>,
    patience: Vec<Patience>,
}

impl Mix {
    pub fn new(
        config: &Config,
        settings: Settings,
        saved: Option<SavedRole>,
        now: Now,
    ) -> Result<Self> {
        let (experts, wait) = (
            config.peers.len(),
            micros(config.deadline).map(|deadline| deadline / 2),
        );
        let offers = match saved {
            None => vec![None; experts],
            Some(SavedRole::Mix(Saved { offers })) if offers.len() == experts => offers,
            Some(_) => return Err(other_job()),
        };
        let mixer = Mixer::new(&settings.method().map_err(Error::input)?, experts);
        Ok(Self {
            mixer,
            wait,
            offers,
            arrivals: vec![now.steady; experts],
            patience: vec![Patience::new(wait); experts],
        })
    }

    fn round_of(&self, agent: usize) -> Option<u64> {
        self.offers[agent].as_ref().map(|offer| offer.round)
    }

    /// Answers a round's offers. Whoever has none in it sleeps.
    fn close(&mut self, round: u64, now: Now, out: &mut Output) {
        let forecast = |offer: &Option<Offer>| {
            offer
                .as_ref()
                .filter(|offer| offer.round == round)?
                .forecast
        };
        let forecasts: Vec<f64> = self
            .offers
            .iter()
            .map(|offer| forecast(offer).unwrap_or(f64::NAN))
            .collect();
        let experts = forecasts
            .iter()
            .filter(|forecast| !forecast.is_nan())
            .count();
        for agent in 0..self.offers.len() {
            let came = self.round_of(agent) >= Some(round);
            self.patience[agent].end_round(came, now);
            let Some(offer) = self.offers[agent]
                .as_mut()
                .filter(|offer| offer.round == round)
            else {
                continue;
            };
            let Stage::Waiting { trust } = &offer.stage else {
                continue;
            };
            let mix = self
                .mixer
                .mix(trust, &forecasts)
                .ok()
                .filter(|mix| !mix.is_nan());
            offer.stage = Stage::Answered { mix, experts };
            if experts > usize::from(offer.forecast.is_some()) {
                offer.informed = Some(round);
            }
            out.send
                .extend(offer.answer().map(|answer| (agent, answer)));
        }
        out.changed = true;
    }
}

impl Role for Mix {
    fn wants_row(&self) -> bool {
        false
    }

    fn handle_row(&mut self, _: Row, _: Now, out: &mut Output) {
        out.dropped
            .push((Reason::BadRow, "the mixer takes no rows".into()));
    }

    fn handle_message(
        &mut self,
        peer: usize,
        body: Body,
        now: Now,
        out: &mut Output,
    ) -> std::result::Result<(), Reason> {
        let Body::Offer {
            round,
            forecast,
            trust,
        } = body
        else {
            return Err(Reason::Shape);
        };
        if !self.mixer.is_trust(&trust)
            || !forecast.is_none_or(|forecast| self.mixer.is_forecast(forecast))
        {
            return Err(Reason::Absurd);
        }
        let informed = self.offers[peer].as_ref().and_then(|offer| offer.informed);
        // An agent that leapt to a mistyped round, where it learnt nothing, may come back.
        let comes_back = self.offers[peer].as_ref().is_some_and(|offer| {
            informed < Some(round)
                && offer.round.saturating_sub(round) > LEAP
                && offer.answer().is_some()
        });
        if self.round_of(peer) < Some(round) || comes_back {
            self.offers[peer] = Some(Offer {
                round,
                forecast,
                stage: Stage::Waiting { trust },
                informed,
            });
            self.arrivals[peer] = now.steady;
            self.patience[peer].spoke();
        } else if self.round_of(peer) == Some(round) {
            out.send.extend(
                self.offers[peer]
                    .as_ref()
                    .and_then(Offer::answer)
                    .map(|answer| (peer, answer)),
            );
        }
        Ok(())
    }

    fn poll(&mut self, now: Now, _: bool, out: &mut Output) {
        let waiting = self
            .offers
            .iter()
            .zip(&self.arrivals)
            .filter_map(|(offer, arrival)| match offer {
                Some(Offer {
                    round,
                    stage: Stage::Waiting { .. },
                    ..
                }) => Some((*round, *arrival)),
                _ => None,
            });
        let mut open: Vec<(u64, Micros)> = waiting.collect();
        open.sort_unstable();
        open.dedup_by_key(|(round, _)| *round);
        for (round, first_arrival) in open {
            let awaited = |agent: usize| {
                self.round_of(agent) < Some(round) && self.patience[agent].lasts(first_arrival)
            };
            match self.wait.map(|wait| first_arrival + wait) {
                _ if !(0..self.offers.len()).any(awaited) => self.close(round, now, out),
                Some(until) if now.steady >= until => self.close(round, now, out),
                Some(until) => out.wake_by(until),
                None => {}
            }
        }
    }

    fn save(&self) -> SavedRole {
        SavedRole::Mix(Saved {
            offers: self.offers.clone(),
        })
    }
}
