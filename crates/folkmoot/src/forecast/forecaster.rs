//! The one interface to central and networked forecasting.

use super::central::Central;
use super::error::check_length;
use super::guard::Guard;

use super::networked::Networked;
use super::round::Round;
use super::tally::Tally;
use super::{ForecastError, Method, Rule, State};
use crate::limits;
use crate::network::Policy;

/// The forecasts issued in a round, and those of the experts that they were made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Ticket {
    pub(super) round: Round,
    mixed: Vec<f64>,
}

impl Ticket {
    /// Each agent's forecast, or the single central one. They are NaN if every expert sleeps.
    pub fn forecasts(&self) -> &[f64] {
        &self.mixed
    }

    /// The experts' forecasts as they were mixed.
    pub fn experts(&self) -> &[f64] {
        self.round.values()
    }

    /// How many probabilities of exactly 0 or 1 were mixed as 0.01 or 0.99, under log loss.
    pub fn softened(&self) -> usize {
        self.round.softened
    }
}

#[derive(Debug, Clone)]
enum Agents {
    Central(Central),
    Networked(Networked),
}

/// Combines experts' forecasts, and learns from outcomes.
///
/// A large network uses `rayon`'s threads. Its rounds are quicker from inside `rayon::scope`, where the
/// calling thread works too.
#[derive(Debug, Clone)]
pub struct Forecaster {
    method: Method,
    agents: Agents,
    rounds: u64,
}

impl Forecaster {
    /// One forecaster that sees every expert's signal.
    pub fn central(method: Method, experts: usize) -> Result<Self, ForecastError> {
        if experts == 0 {
            return Err(ForecastError::NoExperts);
        }
        let method = Method {
            mixing_rate: 0.0,
            ..method
        };
        Ok(Self {
            method,
            agents: Agents::Central(Central::new(experts)),
            rounds: 0,
        })
    }

    /// One agent per node of a doubly stochastic policy, where agent k owns expert k.
    pub fn networked(method: Method, policy: Policy) -> Result<Self, ForecastError> {
        Self::check_networked(&method, policy.agents())?;
        policy.check_doubly_stochastic()?;
        let mixing_rate = if method.settings.horizon.is_some() {
            policy.mixing_rate().value
        } else {
            0.0
        };
        Ok(Self {
            method: Method {
                mixing_rate,
                ..method
            },
            agents: Agents::Networked(Networked::new(policy)),
            rounds: 0,
        })
    }

    /// The checks of [`networked`](Self::networked) that can be made before a graph is built.
    pub fn check_networked(method: &Method, experts: usize) -> Result<(), ForecastError> {
        match method.settings.rule {
            rule @ (Rule::Boa | Rule::FixedShare) => Err(ForecastError::CentralOnly(rule)),
            _ if experts > limits::NETWORKED_EXPERTS => Err(ForecastError::TooManyExperts(experts)),
            _ => Ok(()),
        }
    }

    /// Mixes one forecast per expert, NaN for an expert that sleeps. Nothing is learnt.
    pub fn predict(&mut self, forecasts: &[f64]) -> Result<Ticket, ForecastError> {
        check_length("forecasts", self.experts(), forecasts.len())?;
        let round = Round::new(forecasts, self.method.settings.loss)?;
        let mixed = match &mut self.agents {
            Agents::Central(central) => {
                vec![central.predict(&self.method, self.rounds + 1, &round)]
            }
            Agents::Networked(network) => network.predict(&self.method, self.rounds + 1, &round),
        };
        Ok(Ticket { round, mixed })
    }

    /// Learns an outcome against the forecasts on the ticket, however long ago it was issued.
    ///
    /// Returns the experts whose signals were wild and were left out; a central forecaster leaves out the
    /// rest of that round too. A NaN outcome, or a round in which everyone slept, teaches nothing.
    pub fn observe(&mut self, ticket: &Ticket, outcome: f64) -> Result<Vec<usize>, ForecastError> {
        self.check(ticket, outcome)?;
        let Ticket { round, mixed } = ticket;
        if outcome.is_nan() || round.awake() == 0 {
            return Ok(Vec::new());
        }
        let wild = match &mut self.agents {
            Agents::Central(central) => {
                central.learn(&self.method, self.rounds + 1, round, mixed[0], outcome)
            }
            Agents::Networked(network) => {
                network.learn(&self.method, self.rounds + 1, round, mixed, outcome)
            }
        };
        self.rounds += u64::from(wild.is_empty() || self.policy().is_some());
        Ok(wild)
    }

    /// A ticket that was issued earlier, from the experts' forecasts and the agents' that were kept of it.
    pub fn reissue(&self, experts: &[f64], mixed: Vec<f64>) -> Result<Ticket, ForecastError> {
        let ticket = Ticket {
            round: Round::new(experts, self.method.settings.loss)?,
            mixed,
        };
        self.check(&ticket, f64::NAN).map(|()| ticket)
    }

    /// Fails if [`observe`](Self::observe) would.
    pub fn check(
        &self,
        Ticket { round, mixed }: &Ticket,
        outcome: f64,
    ) -> Result<(), ForecastError> {
        check_length(
            "experts on the ticket",
            self.experts(),
            round.values().len(),
        )?;
        check_length("agents on the ticket", self.agents(), mixed.len())?;
        if outcome.is_nan() || round.awake() == 0 {
            return Ok(());
        }
        self.method.check_outcome(round.values(), outcome)
    }

    /// Each agent's weights for a next round in which every expert is awake. Each list sums to 1.
    pub fn weights(&mut self) -> Vec<Vec<f64>> {
        self.weights_among(&vec![true; self.experts()])
    }

    /// The same for a round in which only the experts marked are awake. The others get 0.
    pub fn weights_among(&mut self, awake: &[bool]) -> Vec<Vec<f64>> {
        let (method, number) = (self.method, self.rounds + 1);
        let awake: Vec<bool> = (0..self.experts())
            .map(|expert| awake.get(expert) == Some(&true))
            .collect();
        self.map_agents(|tally, _| tally.shares(&method, number, &awake))
    }

    /// Each agent's state, given the experts' names.
    pub fn states(&mut self, names: &[String]) -> Result<Vec<State>, ForecastError> {
        check_length("names", self.experts(), names.len())?;
        let rounds = self.rounds;
        Ok(self.map_agents(|tally, guard| tally.save(names, rounds, guard)))
    }

    /// Takes up a state per agent. Experts are found by name, so their order may have changed.
    /// A central forecaster may have new ones, which join as if they had always slept.
    pub fn restore(&mut self, names: &[String], states: &[State]) -> Result<(), ForecastError> {
        check_length("names", self.experts(), names.len())?;
        check_length("states", self.agents(), states.len())?;
        let mut restored: Vec<_> = states
            .iter()
            .map(|state| Tally::restore(&self.method, names, state, self.policy().is_none()))
            .collect::<Result<_, _>>()?;
        match &mut self.agents {
            Agents::Central(central) => (central.tally, central.guard) = restored.remove(0),
            Agents::Networked(network) => network.set_agents(restored),
        }
        self.rounds = states[0].rounds;
        Ok(())
    }

    fn map_agents<T>(&mut self, read: impl Fn(&Tally, Guard) -> T) -> Vec<T> {
        match &mut self.agents {
            Agents::Central(central) => vec![read(&central.tally, central.guard)],
            Agents::Networked(network) => network
                .agents()
                .map(|(tally, guard)| read(&tally, guard))
                .collect(),
        }
    }

    /// Whether it is large enough to use `rayon`'s threads.
    pub fn uses_threads(&self) -> bool {
        matches!(&self.agents, Agents::Networked(network) if network.uses_threads())
    }

    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The policy, or `None` for a central forecaster.
    pub fn policy(&self) -> Option<&Policy> {
        if let Agents::Networked(network) = &self.agents {
            Some(&network.policy)
        } else {
            None
        }
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        match &self.agents {
            Agents::Central(central) => central.tally.experts(),
            Agents::Networked(network) => network.policy.agents(),
        }
    }

    /// The number of forecasts on each ticket.
    pub fn agents(&self) -> usize {
        self.policy().map_or(1, Policy::agents)
    }

    /// The number of rounds learnt from.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }
}
