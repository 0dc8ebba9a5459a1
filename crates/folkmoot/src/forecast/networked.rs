//! One agent per expert, each hearing only its neighbours, run in one process.

use rayon::prelude::*;

use super::guard::Guard;
use super::kernels::pad_asleep;
use super::panel::Panel;
use super::plan::Plan;
use super::round::Round;
use super::tally::{Tally, floor};
use super::{Method, Rule};
use crate::network::Policy;

#[derive(Debug, Clone)]
pub(super) struct Networked {
    pub policy: Policy,
    plan: Plan,
    panels: Vec<Panel>,
    /// Each agent's B, and the B² that `mlpol` takes from it.
    scales: Vec<f64>,
    floors: Vec<f64>,
    guards: Vec<Guard>,
    /// The last round's signals, if they have yet to be added and exchanged. That waits for the next forecast,
    /// so that one pass over memory serves both.
    signals: Vec<f64>,
}

impl Networked {
    pub fn new(policy: Policy) -> Self {
        let (agents, plan) = (policy.agents(), Plan::new(&policy));
        let (scales, floors, guards) = (
            vec![0.0; agents],
            vec![floor(0.0); agents],
            vec![Guard::default(); agents],
        );
        Self {
            policy,
            panels: Panel::covering(&plan),
            plan,
            scales,
            floors,
            guards,
            signals: Vec::new(),
        }
    }

    pub fn uses_threads(&self) -> bool {
        self.panels.len() > 1
    }

    pub fn predict(&mut self, method: &Method, number: u64, round: &Round) -> Vec<f64> {
        let summed = method.settings.rule == Rule::MlPol && !self.signals.is_empty();
        if summed {
            self.exchange(&round.padded)
        } else {
            self.settle()
        }
        let from_tally = |agent: usize| self.tally(agent).mix(method, number, round);
        let agents = 0..self.policy.agents();
        if summed {
            let sums = |agent: usize| {
                self.panels[1..]
                    .iter()
                    .fold(self.panels[0].sums[agent], |sums, panel| {
                        sums.join(panel.sums[agent])
                    })
            };
            agents
                .map(|agent| {
                    round
                        .mix_sums(sums(agent))
                        .unwrap_or_else(|| from_tally(agent))
                })
                .collect()
        } else if self.uses_threads() {
            agents.into_par_iter().map(from_tally).collect()
        } else {
            agents.map(from_tally).collect()
        }
    }

    /// Learns the round, and returns the agents that left out a wild signal.
    pub fn learn(
        &mut self,
        method: &Method,
        number: u64,
        round: &Round,
        mixed: &[f64],
        outcome: f64,
    ) -> Vec<usize> {
        self.settle();
        let signals = mixed
            .iter()
            .zip(round.values())
            .map(|(&mixed, &own)| method.reward(mixed, own, outcome));
        self.signals.extend(signals);
        let (mut wild, mut all_equal, first_scale) = (Vec::new(), true, self.scales[0]);
        let agents = self
            .signals
            .iter_mut()
            .zip(&mut self.scales)
            .zip(&mut self.guards);
        for (agent, ((signal, scale), guard)) in agents.enumerate() {
            if !guard.admits(signal.abs(), Guard::limit(method, number, *scale)) {
                wild.push(agent);
                *signal = 0.0;
            } else if signal.abs() > *scale {
                *scale = signal.abs();
            }
            all_equal &= *scale == first_scale;
        }
        if !all_equal {
            let largest_heard = |to: usize| {
                self.policy
                    .heard_by(to)
                    .map(|(from, _)| self.scales[from])
                    .fold(self.scales[to], f64::max)
            };
            self.scales = (0..self.scales.len()).map(largest_heard).collect();
            self.floors = self.scales.iter().copied().map(floor).collect();
        }
        wild
    }

    /// Makes the exchange that is due, if one is, when no forecast needs it.
    fn settle(&mut self) {
        if !self.signals.is_empty() {
            self.exchange(&pad_asleep(&vec![f64::NAN; self.scales.len()]));
        }
    }

    fn exchange(&mut self, forecasts: &[f64]) {
        let Self {
            plan,
            panels,
            floors,
            signals,
            ..
        } = self;
        let exchange = |panel: &mut Panel| panel.exchange(plan, signals, floors, forecasts);
        if let [only] = &mut panels[..] {
            exchange(only)
        } else {
            panels.par_iter_mut().for_each(exchange)
        }
        signals.clear();
    }

    fn tally(&self, agent: usize) -> Tally {
        Tally::from_rows(
            self.scales.len(),
            self.panels.iter().map(|panel| panel.row(agent)),
            self.scales[agent],
        )
    }

    /// Every agent's tally and guard.
    pub fn agents(&mut self) -> impl Iterator<Item = (Tally, Guard)> {
        self.settle();
        (0..self.scales.len()).map(|agent| (self.tally(agent), self.guards[agent]))
    }

    pub fn set_agents(&mut self, agents: Vec<(Tally, Guard)>) {
        self.signals.clear();
        for (agent, (tally, guard)) in agents.into_iter().enumerate() {
            self.panels
                .iter_mut()
                .for_each(|panel| panel.set_row(agent, tally.pairs()));
            (self.scales[agent], self.floors[agent], self.guards[agent]) =
                (tally.scale, floor(tally.scale), guard);
        }
    }
}
