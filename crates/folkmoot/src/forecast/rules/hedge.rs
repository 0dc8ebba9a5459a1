//! `hedge`: exponential weights, the rule of the distributed sequence prediction paper.
//!
//! With S = Σ r for each of N experts, the weights in round t are
//!
//! ```text
//! w ∝ exp(η S)        η = √(8 ln N / t) / B
//! ```
//!
//! unless η is given. B is the loss bound if there is one, and otherwise max |r|. A known horizon T
//! fixes the rate, by putting (T + 2Nr) / (1 − r) in place of t, where r is the mixing rate.

use std::ops::RangeInclusive;

use crate::forecast::definition::{Definition, Need, Reach};
use crate::forecast::gossip::{Gossip, MAX_TRUST};
use crate::forecast::learner::Stage;
use crate::forecast::signal::Signal;
use crate::forecast::tally::Tally;
use crate::forecast::weights::exponential_weights;

pub(super) const DEFINITION: Definition = Definition {
    signals: &[Signal::Loss, Signal::Regret, Signal::Gradient],
    eta: Need::Optional,
    takes_bounds: true,
    ..Definition::new("hedge", Reach::Gossip(&Hedge))
};

/// A scale below this counts as 0, since dividing by it could overflow.
const MIN_SCALE: f64 = 1e-300;

/// The learning rate η.
pub(in crate::forecast) fn rate(stage: Stage, experts: usize) -> f64 {
    let tuning = stage.tuning;
    if let Some(eta) = tuning.eta {
        return eta;
    }

    let scale = tuning.loss_bound.unwrap_or(stage.scale);
    if scale <= MIN_SCALE {
        // Nobody has earned anything yet, so the weights are equal.
        return 0.0;
    }

    let experts = experts as f64;
    let mixing = tuning.mixing_rate;
    let rounds = match tuning.horizon {
        Some(horizon) => (horizon as f64 + 2.0 * experts * mixing) / (1.0 - mixing),
        None => stage.round as f64,
    };
    (8.0 * experts.ln() / rounds).sqrt() / scale
}

#[derive(Debug)]
struct Hedge;

impl Gossip for Hedge {
    fn weigh(&self, stage: Stage, tally: &Tally, forecasts: &[f64], weights: &mut [f64]) {
        let rate = rate(stage, tally.experts());
        exponential_weights(rate, tally.scores(), forecasts, weights);
    }

    /// The weights' logs. If the best expert sleeps, the others' weights may all have underflowed.
    fn trust(&self, stage: Stage, tally: &Tally) -> Vec<f64> {
        let rate = rate(stage, tally.experts());
        let best = tally.scores().fold(f64::NEG_INFINITY, f64::max);
        tally.scores().map(|score| rate * (score - best)).collect()
    }

    fn trust_range(&self) -> RangeInclusive<f64> {
        -MAX_TRUST..=0.0
    }

    fn weights_from_trust(&self, trust: &[f64], forecasts: &[f64]) -> Vec<f64> {
        let mut weights = vec![0.0; trust.len()];
        exponential_weights(1.0, trust.iter().copied(), forecasts, &mut weights);
        weights
    }
}
