//! The one interface to central and networked forecasting.

use super::central::Central;
use super::error::{ForecastError, check_length};
use super::experts::ExpertForecasts;
use super::method::Method;
use super::networked::Networked;
use super::state::State;
use super::ticket::Ticket;
use crate::limits;
use crate::network::Policy;

#[derive(Debug, Clone)]
enum Agents {
    Central(Central),
    Networked(Box<Networked>),
}

/// Combines experts' forecasts, and learns from outcomes.
///
/// A large network uses `rayon`'s threads. Its rounds are quicker from inside `rayon::scope`, where
/// the calling thread works too.
#[derive(Debug, Clone)]
pub struct Forecaster {
    method: Method,
    agents: Agents,
}

impl Forecaster {
    /// One forecaster that sees every expert's signal.
    pub fn central(method: Method, experts: usize) -> Result<Self, ForecastError> {
        if experts == 0 {
            return Err(ForecastError::NoExperts);
        }
        let method = method.with_mixing_rate(0.0);
        let agents = Agents::Central(Central::new(method, experts));
        Ok(Self { method, agents })
    }

    /// One agent per node of a doubly stochastic policy, where agent k owns expert k.
    pub fn networked(method: Method, policy: Policy) -> Result<Self, ForecastError> {
        Self::check_networked(&method, policy.agents())?;
        policy.check_doubly_stochastic()?;

        // Finding the mixing rate takes an eigenvalue, and only a horizon needs it.
        let mixing_rate = match method.tuning.horizon {
            Some(_) => policy.mixing_rate().value,
            None => 0.0,
        };
        let method = method.with_mixing_rate(mixing_rate);
        let agents = Agents::Networked(Box::new(Networked::new(method, policy)?));
        Ok(Self { method, agents })
    }

    /// The checks of [`networked`](Self::networked) that can be made before a graph is built.
    pub fn check_networked(method: &Method, experts: usize) -> Result<(), ForecastError> {
        method.gossip()?;
        if experts > limits::NETWORKED_EXPERTS {
            return Err(ForecastError::TooManyExperts(experts));
        }
        Ok(())
    }

    /// Mixes one forecast per expert, NaN for an expert that sleeps. Nothing is learnt.
    pub fn predict(&mut self, forecasts: &[f64]) -> Result<Ticket, ForecastError> {
        check_length("forecasts", self.experts(), forecasts.len())?;
        let experts = ExpertForecasts::new(forecasts);
        experts.check(self.method.loss)?;

        let mixed = self.mix(&experts);
        Ok(Ticket { experts, mixed })
    }

    /// Each agent's mix of forecasts that have been checked.
    pub(super) fn mix(&mut self, experts: &ExpertForecasts) -> Vec<f64> {
        let experts = experts.softened(self.method.loss);
        match &mut self.agents {
            Agents::Central(central) => vec![central.predict(&experts)],
            Agents::Networked(network) => network.predict(&experts),
        }
    }

    /// Learns an outcome against the forecasts on the ticket, however long ago it was issued.
    ///
    /// Returns the experts whose signals were left out as outliers. A central forecaster leaves out
    /// the rest of that round too. A NaN outcome, or a round in which all slept, teaches nothing.
    pub fn observe(&mut self, ticket: &Ticket, outcome: f64) -> Result<Vec<usize>, ForecastError> {
        self.check(ticket, outcome)?;
        Ok(self.learn(&ticket.experts, &ticket.mixed, outcome))
    }

    /// The same for a round that has been checked.
    pub(super) fn learn(
        &mut self,
        experts: &ExpertForecasts,
        mixed: &[f64],
        outcome: f64,
    ) -> Vec<usize> {
        if !experts.can_be_scored(outcome) {
            return Vec::new();
        }
        let experts = experts.softened(self.method.loss);
        match &mut self.agents {
            Agents::Central(central) => central.learn(&experts, mixed[0], outcome),
            Agents::Networked(network) => network.learn(&experts, mixed, outcome),
        }
    }

    /// Fails if [`observe`](Self::observe) would.
    pub fn check(&self, ticket: &Ticket, outcome: f64) -> Result<(), ForecastError> {
        let experts = &ticket.experts;
        let found = experts.values().len();
        check_length("experts on the ticket", self.experts(), found)?;
        check_length("agents on the ticket", self.agents(), ticket.mixed.len())?;
        experts.check(self.method.loss)?;

        if !experts.can_be_scored(outcome) {
            return Ok(());
        }

        // Softening may copy the forecasts, and only a loss bound needs them.
        if self.method.tuning.loss_bound.is_none() {
            return self.method.check_outcome(&[], outcome);
        }
        let experts = experts.softened(self.method.loss);
        self.method.check_outcome(experts.values(), outcome)
    }

    /// Each agent's weights for a next round in which every expert is awake. Each list sums to 1.
    pub fn weights(&mut self) -> Vec<Vec<f64>> {
        self.weights_among(&vec![true; self.experts()])
    }

    /// The same for a round in which only the experts marked are awake. The others get 0.
    pub fn weights_among(&mut self, awake: &[bool]) -> Vec<Vec<f64>> {
        let mut awake = awake.to_vec();
        awake.resize(self.experts(), false);
        match &mut self.agents {
            Agents::Central(central) => vec![central.shares(&awake)],
            Agents::Networked(network) => network.shares(&awake),
        }
    }

    /// Each agent's state, given the experts' names.
    pub fn states(&mut self, names: &[String]) -> Result<Vec<State>, ForecastError> {
        check_length("names", self.experts(), names.len())?;
        Ok(match &mut self.agents {
            Agents::Central(central) => vec![central.save(names)],
            Agents::Networked(network) => network.save(names),
        })
    }

    /// Takes up a state per agent. Experts are found by name, so their order may have changed.
    /// A central forecaster may have new ones, which under most rules join as if they had slept.
    pub fn restore(&mut self, names: &[String], states: &[State]) -> Result<(), ForecastError> {
        check_length("names", self.experts(), names.len())?;
        check_length("states", self.agents(), states.len())?;
        match &mut self.agents {
            Agents::Central(central) => central.restore(names, &states[0]),
            Agents::Networked(network) => network.restore(names, states),
        }
    }

    /// Whether it is large enough to use `rayon`'s threads.
    pub fn uses_threads(&self) -> bool {
        match &self.agents {
            Agents::Central(_) => false,
            Agents::Networked(network) => network.uses_threads(),
        }
    }

    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The policy, or `None` for a central forecaster.
    pub fn policy(&self) -> Option<&Policy> {
        match &self.agents {
            Agents::Central(_) => None,
            Agents::Networked(network) => Some(network.policy()),
        }
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        match &self.agents {
            Agents::Central(central) => central.experts(),
            Agents::Networked(network) => network.policy().agents(),
        }
    }

    /// The number of forecasts on each ticket.
    pub fn agents(&self) -> usize {
        self.policy().map_or(1, Policy::agents)
    }

    /// The number of rounds learnt from.
    pub fn rounds(&self) -> u64 {
        match &self.agents {
            Agents::Central(central) => central.rounds(),
            Agents::Networked(network) => network.rounds(),
        }
    }
}
