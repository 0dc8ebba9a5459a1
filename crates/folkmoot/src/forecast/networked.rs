//! One agent per expert, each hearing only its neighbours, run in one process.
//!
//! After an outcome, each agent adds its own expert's signal to its tally, and then averages the
//! tallies that it hears. That exchange is put off until the next forecast, so that one pass over
//! memory serves both.

use rayon::prelude::*;

use super::error::ForecastError;
use super::experts::ExpertForecasts;
use super::gossip::Gossip;
use super::kernels::{Sums, pad_asleep, polynomial_floor};
use super::method::Method;
use super::panel::Panel;
use super::plan::Plan;
use super::rules::Rule;
use super::screen::{FarForecasts, Finding, Screen, Screened};
use super::state::{State, by_name};
use super::tally::Tally;
use super::ticket::Ticket;
use super::weights::shares;
use crate::network::Policy;

#[derive(Debug, Clone)]
pub(super) struct Networked {
    method: Method,
    rule: &'static dyn Gossip,
    policy: Policy,
    plan: Plan,
    /// All the agents' tallies.
    panels: Vec<Panel>,
    /// The rounds that each agent has learnt from.
    rounds: Vec<u64>,
    /// Each agent's B.
    scales: Vec<f64>,
    /// Each agent's B², as `mlpol` takes it.
    floors: Vec<f64>,
    screens: Vec<Option<Screen>>,
    /// The last round's signals if an exchange is due, and otherwise none.
    pending: Vec<f64>,
}

impl Networked {
    pub fn new(method: Method, policy: Policy) -> Result<Self, ForecastError> {
        let agents = policy.agents();
        let plan = Plan::new(&policy);
        Ok(Self {
            method,
            rule: method.gossip()?,
            policy,
            panels: Panel::covering(&plan),
            plan,
            rounds: vec![0; agents],
            scales: vec![0.0; agents],
            floors: vec![polynomial_floor(0.0); agents],
            screens: vec![method.screen(None); agents],
            pending: Vec::new(),
        })
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn rounds(&self) -> u64 {
        self.rounds.iter().copied().max().unwrap_or(0)
    }

    pub fn uses_threads(&self) -> bool {
        self.panels.len() > 1
    }

    fn agents(&self) -> usize {
        self.scales.len()
    }

    /// Fills in a ticket. Each agent says whether its own expert is far.
    pub fn predict(&mut self, ticket: &mut Ticket) {
        let experts = ticket.experts.softened(self.method.loss);
        let mut far = Vec::new();
        for (agent, (screen, &own)) in self.screens.iter().zip(experts.values()).enumerate() {
            if screen.as_ref().is_some_and(|screen| screen.is_far(own)) {
                far.push(agent);
            }
        }
        ticket.far = FarForecasts::among(far, experts.awake());
        ticket.mixed = self.mix(&experts.without(ticket.left_out()));
    }

    /// Each agent's forecast.
    fn mix(&mut self, experts: &ExpertForecasts) -> Vec<f64> {
        let agents = 0..self.agents();

        // The fast path: an exchange sums the `mlpol` weights of the tallies as it makes them.
        if self.method.rule == Rule::MlPol && !self.pending.is_empty() {
            self.exchange(experts.padded());
            let mix = |agent| match experts.mix_sums(self.sums(agent)) {
                Some(mixed) => mixed,
                None => self.mix_from_tally(agent, experts),
            };
            return agents.map(mix).collect();
        }

        self.settle();
        let mix = |agent| self.mix_from_tally(agent, experts);
        if self.uses_threads() {
            agents.into_par_iter().map(mix).collect()
        } else {
            agents.map(mix).collect()
        }
    }

    /// An agent's sums from the last exchange, over all experts.
    #[inline]
    fn sums(&self, agent: usize) -> Sums {
        let mut sums = self.panels[0].sums[agent];
        for panel in &self.panels[1..] {
            sums = sums.join(panel.sums[agent]);
        }
        sums
    }

    fn mix_from_tally(&self, agent: usize, experts: &ExpertForecasts) -> f64 {
        let mut weights = vec![0.0; experts.padded().len()];
        self.weigh(agent, experts.padded(), &mut weights);
        experts.mix(&weights)
    }

    fn weigh(&self, agent: usize, forecasts: &[f64], weights: &mut [f64]) {
        let stage = self.method.stage(self.rounds[agent], self.scales[agent]);
        let tally = self.tally(agent);
        self.rule.weigh(stage, &tally, forecasts, weights);
    }

    /// An agent that refuses the outcome adds nothing, but still averages with its neighbours.
    pub fn learn(&mut self, ticket: &Ticket, outcome: f64) -> Screened {
        self.settle();
        let experts = ticket.experts.softened(self.method.loss);

        let mut screened = Screened::default();
        let old_scale = self.scales[0];
        for (agent, (&mixed, &own)) in ticket.mixed.iter().zip(experts.values()).enumerate() {
            let finding = match &mut self.screens[agent] {
                Some(screen) => screen.judge(own, mixed, ticket.any_far(), outcome),
                None => Finding::Clean,
            };
            screened.note(agent, finding);

            let signal = self.method.earned_after(finding, mixed, own, outcome);
            self.rounds[agent] += u64::from(signal.is_some());
            let signal = signal.unwrap_or(0.0);
            self.pending.push(signal);
            if signal.abs() > self.scales[agent] {
                self.scales[agent] = signal.abs();
            }
        }

        // A new largest signal is rare, so most rounds have no scale to pass on.
        if self.scales.iter().any(|&scale| scale != old_scale) {
            self.spread_scales();
        }
        screened
    }

    /// Each agent takes the largest B that it hears.
    fn spread_scales(&mut self) {
        let largest_heard = |agent: usize| {
            let heard = self.policy.heard_by(agent);
            let scales = heard.map(|(from, _)| self.scales[from]);
            scales.fold(self.scales[agent], f64::max)
        };
        self.scales = (0..self.agents()).map(largest_heard).collect();
        self.floors = self.scales.iter().copied().map(polynomial_floor).collect();
    }

    /// Makes the exchange that is due, if one is, without forecasts to sum.
    fn settle(&mut self) {
        if !self.pending.is_empty() {
            let all_asleep = pad_asleep(&vec![f64::NAN; self.agents()]);
            self.exchange(&all_asleep);
        }
    }

    fn exchange(&mut self, forecasts: &[f64]) {
        let exchange =
            |panel: &mut Panel| panel.exchange(&self.plan, &self.pending, &self.floors, forecasts);
        match &mut self.panels[..] {
            [only] => exchange(only),
            several => several.par_iter_mut().for_each(exchange),
        }
        self.pending.clear();
    }

    /// An agent's tally, gathered from the panels. It is up to date if no exchange is due.
    fn tally(&self, agent: usize) -> Tally {
        let parts = self.panels.iter().map(|panel| panel.row(agent));
        Tally::from_parts(self.agents(), parts)
    }

    /// Each agent's weights for a next round in which only the experts marked are awake.
    pub fn shares(&mut self, awake: &[bool]) -> Vec<Vec<f64>> {
        self.settle();
        let of_agent = |agent| {
            shares(awake, |forecasts, weights| {
                self.weigh(agent, forecasts, weights);
            })
        };
        (0..self.agents()).map(of_agent).collect()
    }

    pub fn save(&mut self, names: &[String], issued: u64) -> Vec<State> {
        self.settle();
        let mut states = Vec::new();
        for agent in 0..self.agents() {
            let tally = self.tally(agent);
            states.push(State {
                experts: by_name(names, |expert| tally.save(expert)),
                scale: self.scales[agent],
                rounds: self.rounds[agent],
                issued,
                screen: self.screens[agent],
                ..State::default()
            });
        }
        states
    }

    /// Takes up a state per agent. Each must have every expert, since each expert is an agent.
    pub fn restore(&mut self, names: &[String], states: &[State]) -> Result<(), ForecastError> {
        // All are read first, so that a bad one changes nothing.
        let mut tallies = Vec::new();
        for state in states {
            tallies.push(restored_tally(names, state)?);
        }

        for (agent, (tally, state)) in tallies.iter().zip(states).enumerate() {
            for panel in &mut self.panels {
                panel.set_row(agent, tally.pairs());
            }
            self.scales[agent] = state.scale;
            self.floors[agent] = polynomial_floor(state.scale);
            self.screens[agent] = self.method.screen(state.screen);
            self.rounds[agent] = state.rounds;
        }
        self.pending.clear();
        Ok(())
    }
}

fn restored_tally(names: &[String], state: &State) -> Result<Tally, ForecastError> {
    let mut tally = Tally::new(names.len());
    for (expert, name) in names.iter().enumerate() {
        let Some(numbers) = state.experts.get(name) else {
            return Err(ForecastError::BadState(name.clone()));
        };
        state.restore_expert(name, numbers, |numbers| tally.restore(expert, numbers))?;
    }
    Ok(tally)
}
