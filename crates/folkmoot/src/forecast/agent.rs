//! One agent of a network, for a driver that carries its messages, and the mixer that serves it.

use serde::{Deserialize, Serialize};

use super::error::check_length;
use super::guard::Guard;
use super::round::Round;
use super::tally::Tally;
use super::{ForecastError, Forecaster, Loss, Method, Rule};

/// Above any signal that numbers within ±1e50 can give.
const MOST_SIGNAL: f64 = 1e102;
/// More rounds than any run has.
const MOST_ROUNDS: f64 = 1e16;
/// Above any trust, and still safe to multiply by a forecast.
const MOST_TRUST: f64 = 1e250;

/// An agent that owns one expert. Agents that each [`learn`](Self::learn) and then [`combine`](Self::combine)
/// do what a networked [`Forecaster`] does.
#[derive(Debug, Clone)]
pub struct Agent {
    method: Method,
    own: usize,
    tally: Tally,
    guard: Guard,
    rounds: u64,
}

/// All that an [`Agent`] has learnt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Learnt {
    message: Vec<f64>,
    rounds: u64,
    wild_last_round: bool,
}

impl Agent {
    /// The owner of expert `own`. The policy's `mixing_rate` matters only with a horizon.
    pub fn new(
        method: Method,
        experts: usize,
        own: usize,
        mixing_rate: f64,
    ) -> Result<Self, ForecastError> {
        Forecaster::check_networked(&method, experts)?;
        check_length("experts, or more", experts.max(own + 1), experts)?;
        let method = Method {
            mixing_rate,
            ..method
        };
        Ok(Self {
            method,
            own,
            tally: Tally::new(experts),
            guard: Guard::default(),
            rounds: 0,
        })
    }

    /// Its own expert's forecast as the mixer will take it, if the loss allows that value.
    pub fn admit(&self, forecast: f64) -> Result<f64, ForecastError> {
        Ok(Round::new(&[forecast], self.method.settings.loss)?.values()[0])
    }

    /// What the [`Mixer`] needs: each expert's weight up to a factor, or under `hedge` its log, since the
    /// weights of those awake may all underflow.
    pub fn trust(&self) -> Vec<f64> {
        self.tally.trust(&self.method, self.rounds + 1)
    }

    /// Its weights for a next round in which every expert is awake. They sum to 1.
    pub fn weights(&self) -> Vec<f64> {
        self.tally.shares(
            &self.method,
            self.rounds + 1,
            &vec![true; self.tally.experts()],
        )
    }

    /// Adds the signal of its own expert, which forecast `own` (NaN if it slept) when the mix was `mixed`.
    /// Returns whether the signal was wild, and so left out.
    pub fn learn(&mut self, own: f64, mixed: f64, outcome: f64) -> Result<bool, ForecastError> {
        self.method.check_outcome(&[own], outcome)?;
        self.rounds += 1;
        let signal = self.method.reward(mixed, own, outcome);
        let tame = self.guard.admits(
            signal.abs(),
            Guard::limit(&self.method, self.rounds, self.tally.scale),
        );
        if tame {
            self.tally.add_own(self.own, signal);
        }
        Ok(!tame)
    }

    /// What it sends its neighbours after learning: the scale B, and then each expert's S and V.
    pub fn message(&self) -> Vec<f64> {
        self.tally.to_message()
    }

    /// Whether an agent of this network could have sent a message: |S| ≤ N T B and 0 ≤ V ≤ N T B².
    pub fn is_plausible(&self, message: &[f64]) -> bool {
        let (experts, Some((&scale, entries))) = (self.tally.experts(), message.split_first())
        else {
            return false;
        };
        let most = MOST_ROUNDS * experts as f64 * scale;
        let within =
            |entry: &[f64]| entry[0].abs() <= most && (0.0..=most * scale).contains(&entry[1]);
        entries.len() == 2 * experts
            && (0.0..=MOST_SIGNAL).contains(&scale)
            && entries.chunks(2).all(within)
    }

    /// Replaces S and V by the weighted sum of the messages heard, its own among them, and B by their largest.
    pub fn combine<'a>(&mut self, heard: impl Iterator<Item = (f64, &'a [f64])>) {
        self.tally = Tally::from_messages(self.tally.experts(), heard);
    }

    /// What to store.
    pub fn save(&self) -> Learnt {
        Learnt {
            message: self.message(),
            rounds: self.rounds,
            wild_last_round: self.guard.tripped_last_round,
        }
    }

    /// Goes on from what was stored.
    pub fn restore(&mut self, learnt: &Learnt) -> Result<(), ForecastError> {
        check_length(
            "stored numbers",
            1 + 2 * self.tally.experts(),
            learnt.message.len(),
        )?;
        self.combine([(1.0, &learnt.message[..])].into_iter());
        (self.rounds, self.guard.tripped_last_round) = (learnt.rounds, learnt.wild_last_round);
        Ok(())
    }
}

/// The paper's genie: it sees every expert's forecast, and gives each agent its own mix.
#[derive(Debug, Clone, Copy)]
pub struct Mixer {
    rule: Rule,
    loss: Loss,
    experts: usize,
}

impl Mixer {
    /// The mixer of a network.
    pub fn new(method: &Method, experts: usize) -> Self {
        Self {
            rule: method.settings.rule,
            loss: method.settings.loss,
            experts,
        }
    }

    /// Whether a value is one that [`Agent::admit`] or [`mix`](Self::mix) could give for an expert awake.
    pub fn is_forecast(&self, value: f64) -> bool {
        self.loss.domain().0.contains(&value)
            && (self.loss != Loss::Log || value * (1.0 - value) > 0.0)
    }

    /// Whether [`Agent::trust`] could have given these.
    pub fn is_trust(&self, trust: &[f64]) -> bool {
        let allowed = if self.rule == Rule::Hedge {
            -MOST_TRUST..=0.0
        } else {
            0.0..=MOST_TRUST
        };
        trust.len() == self.experts && trust.iter().all(|value| allowed.contains(value))
    }

    /// An agent's forecast, from its trust and the experts' forecasts. NaN is asleep, and the result if all are.
    pub fn mix(&self, trust: &[f64], forecasts: &[f64]) -> Result<f64, ForecastError> {
        check_length("weights", self.experts, trust.len())?;
        check_length("forecasts", self.experts, forecasts.len())?;
        let round = Round::new(forecasts, self.loss)?;
        let awake = trust
            .iter()
            .zip(forecasts)
            .filter(|(_, forecast)| !forecast.is_nan());
        let best = awake.fold(f64::NEG_INFINITY, |best, (trust, _)| best.max(*trust));
        let weight = |&trust: &f64| {
            if self.rule == Rule::Hedge {
                (trust - best).min(0.0).exp()
            } else {
                trust
            }
        };
        let mut weights: Vec<f64> = trust.iter().map(weight).collect();
        weights.resize(round.padded.len(), 0.0);
        Ok(round.mix(&weights))
    }
}
