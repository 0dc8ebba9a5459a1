//! One forecaster that sees every expert's signal.

use super::guard::Guard;
use super::kernels::{self, Padded};
use super::round::Round;
use super::tally::Tally;
use super::{Method, Signal};

#[derive(Debug, Clone)]
pub(super) struct Central {
    pub tally: Tally,
    pub guard: Guard,
    /// Holds the weights while predicting, and the signals while learning.
    scratch: Padded,
}

impl Central {
    pub fn new(experts: usize) -> Self {
        let scratch = kernels::zeros(kernels::padded_length(experts));
        Self {
            tally: Tally::new(experts),
            guard: Guard::default(),
            scratch,
        }
    }

    pub fn predict(&mut self, method: &Method, number: u64, round: &Round) -> f64 {
        self.tally
            .weigh(method, number, &round.padded, &mut self.scratch);
        round.mix(&self.scratch)
    }

    /// Learns the round, or else returns the experts whose wild signals prevented it.
    pub fn learn(
        &mut self,
        method: &Method,
        number: u64,
        round: &Round,
        mixed: f64,
        outcome: f64,
    ) -> Vec<usize> {
        let signals = &mut self.scratch;
        if method.signal == Signal::Gradient {
            kernels::gradient_signals(
                &round.padded,
                method.settings.loss.slope(mixed, outcome),
                mixed,
                signals,
            );
        } else {
            signals
                .iter_mut()
                .zip(round.values())
                .for_each(|(signal, &own)| *signal = method.reward(mixed, own, outcome));
            signals[round.values().len()..].fill(0.0);
        }
        let (size, limit) = (
            kernels::largest_magnitude(signals),
            Guard::limit(method, number, self.tally.scale),
        );
        if !self.guard.admits(size, limit) {
            return (0..signals.len())
                .filter(|&expert| signals[expert].abs() > limit)
                .collect();
        }
        self.tally.add_all(method, signals, size);
        self.tally.sleeper += method.reward(mixed, f64::NAN, outcome);
        Vec::new()
    }
}
