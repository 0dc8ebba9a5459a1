//! One forecaster that sees every expert's signal.

use super::definition::Reach;
use super::error::ForecastError;
use super::experts::ExpertForecasts;
use super::gossip::CentralGossip;
use super::guard::Guard;
use super::kernels::{self, Padded};
use super::learner::{Learner, Lesson};
use super::method::Method;
use super::signal::Signal;
use super::state::{State, by_name};
use super::tally::Tally;
use super::weights::shares;

#[derive(Debug, Clone)]
pub(super) struct Central {
    method: Method,
    experts: usize,
    learner: Box<dyn Learner>,
    guard: Guard,
    /// The rounds learnt from.
    rounds: u64,
    /// B.
    scale: f64,
    /// The summed signals of an expert that has always slept. Only the `loss` signal moves it.
    sleeper: f64,
    /// Holds the weights while predicting, and the signals while learning.
    scratch: Padded,
}

impl Central {
    pub fn new(method: Method, experts: usize) -> Self {
        let learner = match method.rule.definition().reach {
            Reach::Central(start) => start(&method.tuning, experts),
            Reach::Gossip(rule) => {
                let tally = Tally::new(experts);
                Box::new(CentralGossip { rule, tally })
            }
        };
        Self {
            method,
            experts,
            learner,
            guard: Guard::default(),
            rounds: 0,
            scale: 0.0,
            sleeper: 0.0,
            scratch: kernels::zeros(kernels::padded_length(experts)),
        }
    }

    pub fn experts(&self) -> usize {
        self.experts
    }

    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    pub fn predict(&mut self, experts: &ExpertForecasts) -> f64 {
        let stage = self.method.stage(self.rounds, self.scale);
        let weights = &mut self.scratch;
        self.learner.weigh(stage, experts.padded(), weights);
        experts.mix(weights)
    }

    /// Learns the round, or else returns the experts whose outlying signals prevented it.
    pub fn learn(&mut self, experts: &ExpertForecasts, mixed: f64, outcome: f64) -> Vec<usize> {
        self.work_out_signals(experts, mixed, outcome);
        let signals = &self.scratch;
        let largest = kernels::largest_magnitude(signals);

        let stage = self.method.stage(self.rounds, self.scale);
        if !self.guard.admits(largest, stage) {
            let limit = Guard::limit(stage);
            let is_outlier = |&expert: &usize| signals[expert].abs() > limit;
            return (0..self.experts).filter(is_outlier).collect();
        }

        self.learner.learn(Lesson {
            forecasts: experts.padded(),
            mixed,
            outcome,
            signals,
        });
        self.rounds += 1;
        self.scale = self.scale.max(largest);
        self.sleeper += self.method.earned(mixed, f64::NAN, outcome);
        Vec::new()
    }

    /// Puts each expert's signal in `scratch`, and 0 in its padding.
    fn work_out_signals(&mut self, experts: &ExpertForecasts, mixed: f64, outcome: f64) {
        if self.method.signal == Signal::Gradient {
            // The default signal has a vectorised form.
            let slope = self.method.loss.slope(mixed, outcome);
            kernels::gradient_signals(experts.padded(), slope, mixed, &mut self.scratch);
            return;
        }

        for (signal, &own) in self.scratch.iter_mut().zip(experts.values()) {
            *signal = self.method.earned(mixed, own, outcome);
        }
        self.scratch[self.experts..].fill(0.0);
    }

    /// The weights for a next round in which only the experts marked are awake.
    pub fn shares(&self, awake: &[bool]) -> Vec<f64> {
        let stage = self.method.stage(self.rounds, self.scale);
        shares(awake, |forecasts, weights| {
            self.learner.weigh(stage, forecasts, weights);
        })
    }

    pub fn save(&self, names: &[String]) -> State {
        State {
            experts: by_name(names, |expert| self.learner.save(expert)),
            sleeper: self.sleeper,
            scale: self.scale,
            rounds: self.rounds,
            outlier_last_round: self.guard.outlier_last_round,
        }
    }

    /// Takes up a state. An expert whose name it lacks joins as the rule sees fit.
    pub fn restore(&mut self, names: &[String], state: &State) -> Result<(), ForecastError> {
        // A copy takes the numbers, so that a bad state changes nothing.
        let mut learner = self.learner.clone();

        let mut saved = Vec::new();
        let mut newcomers = Vec::new();
        for (expert, name) in names.iter().enumerate() {
            let Some(numbers) = state.experts.get(name) else {
                newcomers.push(expert);
                continue;
            };
            state.restore_expert(name, numbers, |numbers| learner.restore(expert, numbers))?;
            saved.push(numbers.as_slice());
        }

        let numbers = learner.newcomer(&saved, state.sleeper);
        for expert in newcomers {
            let restore = |numbers: &[f64]| learner.restore(expert, numbers);
            state.restore_expert(&names[expert], &numbers, restore)?;
        }

        self.learner = learner;
        self.guard.outlier_last_round = state.outlier_last_round;
        self.rounds = state.rounds;
        self.scale = state.scale;
        self.sleeper = state.sleeper;
        Ok(())
    }
}
