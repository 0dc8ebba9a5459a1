//! One forecaster that sees every expert's signal.

use std::any::Any;

use super::correction::{Correction, Review};
use super::definition::{Reach, Scale};
use super::error::ForecastError;
use super::experts::ExpertForecasts;
use super::gossip::CentralGossip;
use super::interval::{Band, Interval};
use super::kernels::{self, Padded};
use super::learner::{Learner, Lesson};
use super::method::Method;
use super::ordinary::{Rounds, Weights};
use super::screen::{FarForecasts, Screen, Screened};
use super::signal::Signal;
use super::state::{State, by_name};
use super::tally::Tally;
use super::ticket::Ticket;
use super::weights::shares;

#[derive(Debug, Clone)]
pub(super) struct Central {
    method: Method,
    experts: usize,
    learner: Box<dyn Learner>,
    screen: Option<Screen>,
    correction: Option<Correction>,
    interval: Interval,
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
        Self {
            method,
            experts,
            learner: new_learner(&method, experts),
            screen: method.screen(None),
            correction: method.corrects.then(Correction::default),
            interval: Interval::default().aimed_at(method.coverage),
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

    /// Fills in the ticket of the round that follows so many `issued`. Some expert is awake in it.
    /// Any `weights` that are given take the place of its own.
    pub fn predict(&mut self, ticket: &mut Ticket, weights: Option<&[f64]>, issued: u64) {
        let experts = ticket.experts.softened(self.method.loss);
        if let Some(screen) = &self.screen {
            let far = experts.far(|forecast| screen.is_far(forecast));
            ticket.far = FarForecasts::among(far, experts.awake());
        }
        let mixed = self.mix(&experts.without(ticket.left_out()), weights);
        self.issue(ticket, mixed, issued);
    }

    /// The same from a mix that has been made.
    #[inline]
    pub fn issue(&self, ticket: &mut Ticket, mixed: f64, issued: u64) {
        let mut forecast = mixed;
        if let Some(correction) = &self.correction {
            let proposal = correction.propose(mixed, issued);
            forecast = correction.forecast(&proposal);
            ticket.proposal = Some(proposal);
        }
        ticket.mixed.clear();
        ticket.mixed.push(forecast);
        ticket.band = self.interval.band();
    }

    pub fn is_far(&self, forecast: f64) -> bool {
        self.screen.is_some_and(|screen| screen.is_far(forecast))
    }

    /// The first expert's weight over that of an expert which has always slept.
    pub fn weight_beside_newcomer(&self) -> f64 {
        let stage = self.method.stage(self.rounds, self.scale);
        let first_weight = |learner: &dyn Learner| {
            let mut weights = self.scratch.clone();
            learner.weigh(stage, &self.scratch, &mut weights);
            weights[0]
        };
        let own = first_weight(self.learner.as_ref());
        let newcomer = first_weight(new_learner(&self.method, self.experts).as_ref());

        // While no expert has weight, the mix is the plain mean.
        if newcomer > 0.0 { own / newcomer } else { 1.0 }
    }

    fn mix(&mut self, experts: &ExpertForecasts, given: Option<&[f64]>) -> f64 {
        let stage = self.method.stage(self.rounds, self.scale);
        let weights = &mut self.scratch;
        match given {
            Some(given) => weights[..given.len()].copy_from_slice(given),
            None => self.learner.weigh(stage, experts.padded(), weights),
        }
        experts.mix(weights)
    }

    /// Learns an outcome that has come `late` rounds after its own.
    pub fn learn(&mut self, ticket: &Ticket, outcome: f64, late: u64) -> Screened {
        let experts = ticket.experts.softened(self.method.loss);
        let forecast = ticket.mixed[0];
        let mixed = ticket.uncorrected().unwrap_or(forecast);

        let mut screened = Screened::default();
        if let Some(screen) = &mut self.screen {
            let is_accepted = screen.accepts(outcome, mixed, ticket.any_far());

            // A round with far forecasts is refused only for those, any other for its outcome.
            if is_accepted || ticket.any_far() {
                screened.experts = experts.far(|own| screen.is_far_from(own, outcome));
            } else {
                screened.outcome = true;
            }
            if !is_accepted {
                return screened;
            }
        }
        self.learn_weights(&experts.without(&screened.experts), mixed, outcome);

        if let (Some(correction), Some(proposal)) = (&mut self.correction, &ticket.proposal) {
            let review = Review {
                proposal,
                forecast,
                outcome,
                number: ticket.number,
                late,
            };
            correction.learn(self.method.loss, review);
        }
        self.interval.learn(ticket.band, (outcome - forecast).abs());
        screened
    }

    /// Takes the [ordinary](super::ordinary) rounds that follow so many `issued`, into `rounds`,
    /// which is empty. Under most rules it takes none. The interval learns nothing from them.
    pub fn take_ordinary(
        &mut self,
        forecasts: &[f64],
        outcomes: &[f64],
        issued: u64,
        rounds: &mut Rounds,
    ) {
        if let Some(weights) = self.ordinary_weights() {
            weights.take(forecasts, outcomes, &mut rounds.forecasts);
        }
        self.rounds += rounds.len() as u64;

        // The weights learn from the mixes alone, so these can be corrected afterwards.
        if let Some(correction) = &mut self.correction {
            rounds.uncorrected.clone_from(&rounds.forecasts);
            correction.correct_all(self.method.loss, &mut rounds.forecasts, outcomes, issued);
        }
    }

    #[inline]
    pub fn follow_interval(&mut self, forecast: f64, outcome: f64) -> Option<Band> {
        let band = self.interval.band();
        self.interval.learn(band, (outcome - forecast).abs());
        band
    }

    fn ordinary_weights(&mut self) -> Option<Weights<'_>> {
        if self.method.signal != Signal::Gradient || self.method.tuning.loss_bound.is_some() {
            return None;
        }
        let learner: &mut dyn Any = self.learner.as_mut();
        let CentralGossip { rule, tally } = learner.downcast_mut()?;
        Some(Weights {
            experts: self.experts,
            polynomial: rule.polynomial(self.scale)?,
            tally: tally.pairs_mut(),
            screen: &mut self.screen,
            loss: self.method.loss,
            scale: self.scale,
            scale_of: self.method.rule.definition().scale,
        })
    }

    fn learn_weights(&mut self, experts: &ExpertForecasts, mixed: f64, outcome: f64) {
        self.work_out_signals(experts, mixed, outcome);
        let signals = &self.scratch;
        self.learner.learn(Lesson {
            forecasts: experts.padded(),
            mixed,
            outcome,
            signals,
        });

        let magnitude = match self.method.rule.definition().scale {
            Scale::Signals => kernels::largest_magnitude(signals),
            Scale::OwnError => self.method.earned(mixed, outcome, outcome).abs(),
        };
        self.rounds += 1;
        self.scale = self.scale.max(magnitude);
        self.sleeper += self.method.earned(mixed, f64::NAN, outcome);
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

    pub fn save(&self, names: &[String], issued: u64) -> State {
        State {
            experts: by_name(names, |expert| self.learner.save(expert)),
            sleeper: self.sleeper,
            scale: self.scale,
            rounds: self.rounds,
            issued,
            screen: self.screen,
            correction: self.correction.clone(),
            interval: Some(self.interval),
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
        self.screen = self.method.screen(state.screen);
        if let Some(correction) = &mut self.correction {
            let fresh = || Correction::starting_after(state.issued);
            *correction = state.correction.clone().unwrap_or_else(fresh);
        }
        let interval = state.interval.unwrap_or_default();
        self.interval = interval.aimed_at(self.method.coverage);
        self.rounds = state.rounds;
        self.scale = state.scale;
        self.sleeper = state.sleeper;
        Ok(())
    }
}

fn new_learner(method: &Method, experts: usize) -> Box<dyn Learner> {
    match method.rule.definition().reach {
        Reach::Central(start) => start(&method.tuning, experts),
        Reach::Gossip(rule) => {
            let tally = Tally::new(experts);
            Box::new(CentralGossip { rule, tally })
        }
    }
}
