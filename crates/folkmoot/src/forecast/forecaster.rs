//! The one interface to central and networked forecasting.

use std::sync::Arc;

use super::central::Central;
use super::error::{ForecastError, check_length};
use super::interval::Band;
use super::method::Method;
use super::networked::Networked;
use super::ordinary::Rounds;
use super::screen::Screened;
use super::state::State;
use super::ticket::Ticket;
use crate::limits;
use crate::network::Policy;

#[derive(Debug, Clone)]
enum Agents {
    Central(Box<Central>),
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
    /// The graph of a joint rule. It makes no difference to the sums, so one `Central` serves all.
    joint_policy: Option<Arc<Policy>>,
    /// The rounds issued in which some expert was awake.
    issued: u64,
}

impl Forecaster {
    /// One forecaster that sees every expert's signal.
    pub fn central(method: Method, experts: usize) -> Result<Self, ForecastError> {
        if experts == 0 {
            return Err(ForecastError::NoExperts);
        }
        let method = method.with_mixing_rate(0.0);
        let agents = Agents::Central(Box::new(Central::new(method, experts)));
        Ok(Self {
            method,
            agents,
            joint_policy: None,
            issued: 0,
        })
    }

    /// One agent per node of a policy, where agent k owns expert k.
    ///
    /// Under a [joint](super::Rule::is_joint) rule they all have the central forecast, weights and
    /// state, which are given once. Under any other, the policy must be doubly stochastic.
    pub fn networked(method: Method, policy: Policy) -> Result<Self, ForecastError> {
        Self::check_networked(&method, policy.agents())?;
        if method.rule.is_joint() {
            let mut forecaster = Self::central(method, policy.agents())?;
            forecaster.joint_policy = Some(Arc::new(policy));
            return Ok(forecaster);
        }
        policy.check_doubly_stochastic()?;

        // Finding the mixing rate takes an eigenvalue, and only a horizon needs it.
        let mixing_rate = match method.tuning.horizon {
            Some(_) => policy.mixing_rate().value,
            None => 0.0,
        };
        let method = method.with_mixing_rate(mixing_rate);
        let agents = Agents::Networked(Box::new(Networked::new(method, policy)?));
        Ok(Self {
            method,
            agents,
            joint_policy: None,
            issued: 0,
        })
    }

    /// The checks of [`networked`](Self::networked) that can be made before a graph is built.
    pub fn check_networked(method: &Method, experts: usize) -> Result<(), ForecastError> {
        if method.rule.is_joint() {
            return Ok(());
        }
        method.gossip()?;
        if method.coverage.is_some() {
            return Err(ForecastError::IntervalUnderGossip(method.rule));
        }
        if experts > limits::NETWORKED_EXPERTS {
            return Err(ForecastError::TooManyExperts(experts));
        }
        Ok(())
    }

    /// Mixes one forecast per expert, NaN for an expert that sleeps.
    ///
    /// Nothing is learnt, but the round is counted as [issued](Self::rounds_issued).
    pub fn predict(&mut self, forecasts: &[f64]) -> Result<Ticket, ForecastError> {
        let mut ticket = Ticket::new(forecasts, Vec::new());
        self.fill_in(&mut ticket, None)?;
        Ok(ticket)
    }

    /// The same for a new ticket that has the experts' forecasts. Any `weights` that are given take
    /// the place of its own, though gossip takes none.
    #[inline]
    pub(super) fn fill_in(
        &mut self,
        ticket: &mut Ticket,
        weights: Option<&[f64]>,
    ) -> Result<(), ForecastError> {
        check_length("forecasts", self.experts(), ticket.experts().len())?;
        if let Some(weights) = weights {
            check_length("weights", self.experts(), weights.len())?;
        }
        ticket.experts.check(self.method.loss)?;
        if ticket.experts.awake() == 0 {
            ticket.mixed = vec![f64::NAN; self.agents()];
            return Ok(());
        }

        match &mut self.agents {
            Agents::Central(central) => central.predict(ticket, weights, self.issued),
            Agents::Networked(network) => network.predict(ticket),
        }
        self.issued = self.issued.saturating_add(1);
        ticket.number = self.issued;
        Ok(())
    }

    /// Learns an outcome against the forecasts on the ticket, however long ago it was issued.
    ///
    /// Returns what the outlier screen kept from being learnt. A NaN outcome, or a round in which
    /// all slept, teaches nothing.
    pub fn observe(&mut self, ticket: &Ticket, outcome: f64) -> Result<Screened, ForecastError> {
        self.check(ticket, outcome)?;
        Ok(self.learn(ticket, outcome))
    }

    /// The same for a round that has been checked.
    pub(super) fn learn(&mut self, ticket: &Ticket, outcome: f64) -> Screened {
        // A forecaster may have been saved before it issued the ticket.
        self.issued = self.issued.max(ticket.number);
        if !ticket.experts.can_be_scored(outcome) {
            return Screened::default();
        }

        let late = self.issued - ticket.number;
        let mut screened = match &mut self.agents {
            Agents::Central(central) => central.learn(ticket, outcome, late),
            Agents::Networked(network) => network.learn(ticket, outcome),
        };
        let left_out = ticket.left_out();
        screened.experts.retain(|expert| !left_out.contains(expert));
        screened
    }

    /// Takes rounds with their outcomes for as long as they are [ordinary](super::ordinary), and
    /// makes them the only `rounds`.
    pub(super) fn take_ordinary(
        &mut self,
        forecasts: &[f64],
        outcomes: &[f64],
        rounds: &mut Rounds,
    ) {
        rounds.forecasts.clear();
        rounds.uncorrected.clear();
        if let Agents::Central(central) = &mut self.agents {
            central.take_ordinary(forecasts, outcomes, self.issued, rounds);
        }
        self.issued += rounds.len() as u64;
    }

    /// Returns the band of the next of those rounds, and has the interval learn its outcome.
    #[inline]
    pub(super) fn follow_interval(&mut self, forecast: f64, outcome: f64) -> Option<Band> {
        match &mut self.agents {
            Agents::Central(central) => central.follow_interval(forecast, outcome),
            Agents::Networked(_) => None,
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
            Agents::Central(central) => vec![central.save(names, self.issued)],
            Agents::Networked(network) => network.save(names, self.issued),
        })
    }

    /// Takes up a state per agent. Experts are found by name, so their order may have changed.
    /// A central forecaster may have new ones, which under most rules join as if they had slept.
    pub fn restore(&mut self, names: &[String], states: &[State]) -> Result<(), ForecastError> {
        check_length("names", self.experts(), names.len())?;
        check_length("states", self.agents(), states.len())?;
        match &mut self.agents {
            Agents::Central(central) => central.restore(names, &states[0])?,
            Agents::Networked(network) => network.restore(names, states)?,
        }
        self.issued = states[0].issued;
        Ok(())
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
            Agents::Central(_) => self.joint_policy.as_deref(),
            Agents::Networked(network) => Some(network.policy()),
        }
    }

    /// Whether it has agents that gossip, each with weights and a forecast of its own.
    pub fn gossips(&self) -> bool {
        matches!(self.agents, Agents::Networked(_))
    }

    /// Whether it has agents that all issue the one central forecast.
    pub fn is_joint(&self) -> bool {
        self.joint_policy.is_some()
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        match &self.agents {
            Agents::Central(central) => central.experts(),
            Agents::Networked(network) => network.policy().agents(),
        }
    }

    /// The number of forecasts on each ticket, which is 1 unless the agents gossip.
    pub fn agents(&self) -> usize {
        if self.gossips() { self.experts() } else { 1 }
    }

    /// The number of rounds issued in which some expert was awake. From it, the correction of
    /// `auto` knows how far ahead of the outcomes it forecasts.
    pub fn rounds_issued(&self) -> u64 {
        self.issued
    }

    /// Winds that count back or on, as when a round is to be issued again.
    pub fn set_rounds_issued(&mut self, rounds: u64) {
        self.issued = rounds;
    }

    /// The number of rounds learnt from. On a graph, it is the most that any agent has.
    pub fn rounds(&self) -> u64 {
        match &self.agents {
            Agents::Central(central) => central.rounds(),
            Agents::Networked(network) => network.rounds(),
        }
    }
}
