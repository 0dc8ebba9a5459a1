//! What one agent knows about every expert, and its three moves: add evidence, combine messages, read out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::guard::Guard;
use super::kernels::{self, Padded};
use super::{ForecastError, Method, Rule};

/// A score S and a sum of squares V per expert, and a scale B. It is also the message between neighbours.
///
/// For `boa`, S holds Q. For `fixed-share`, it holds the log of the weight.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tally {
    /// S and then V, each padded, so that one pass averages both.
    values: Padded,
    experts: usize,
    pub scale: f64,
}

impl Tally {
    pub fn new(experts: usize) -> Self {
        Self { values: kernels::zeros(2 * kernels::padded_length(experts)), experts, scale: 0.0 }
    }

    pub fn experts(&self) -> usize {
        self.experts
    }

    fn halves(&self) -> (&[f64], &[f64]) {
        self.values.split_at(self.values.len() / 2)
    }

    fn halves_mut(&mut self) -> (&mut [f64], &mut [f64]) {
        let middle = self.values.len() / 2;
        self.values.split_at_mut(middle)
    }

    /// Adds the signal of the agent's own expert. The factor N undoes the averaging, which spreads it over
    /// N agents.
    pub fn add_own(&mut self, expert: usize, signal: f64) {
        let share = self.experts as f64 * signal;
        let (scores, squares) = self.halves_mut();
        scores[expert] += share;
        squares[expert] += share * signal;
        self.scale = self.scale.max(signal.abs());
    }

    /// Adds every expert's signal, as a central forecaster does. The largest has magnitude `size`.
    pub fn add_all(&mut self, method: &Method, signals: &[f64], size: f64) {
        let experts = self.experts;
        self.scale = self.scale.max(size);
        let (scores, squares) = self.halves_mut();
        match (method.settings.rule, method.settings.eta.zip(method.settings.alpha)) {
            (Rule::Boa, _) => {
                for ((score, square), signal) in scores.iter_mut().zip(squares).zip(signals) {
                    *square += signal * signal;
                    *score += if *square > 0.0 { signal - boa_rate(*square) * signal * signal } else { 0.0 };
                }
            }
            (Rule::FixedShare, Some((eta, alpha))) => share(&mut scores[..experts], signals, eta, alpha),
            _ => kernels::accumulate(scores, squares, signals),
        }
    }

    /// Becomes the weighted average of the tallies heard, with the largest of their scales.
    /// `sources` is working space.
    pub fn combine<'a>(
        &mut self,
        heard: impl Iterator<Item = (f64, &'a Tally)>,
        sources: &mut Vec<(f64, &'a [f64])>,
    ) {
        self.scale = 0.0;
        sources.clear();
        for (weight, tally) in heard {
            self.scale = self.scale.max(tally.scale);
            sources.push((weight, &tally.values));
        }
        kernels::weighted_average(sources, &mut self.values);
    }

    /// Writes the weights for round t, up to a factor. Those of experts whose forecast is NaN mean nothing.
    pub fn weigh(&self, method: &Method, round: u64, forecasts: &[f64], weights: &mut [f64]) {
        let (scores, squares) = self.halves();
        match method.settings.rule {
            Rule::MlPol => {
                kernels::polynomial_weights(scores, squares, self.scale.powi(2).max(1e-300), weights)
            }
            Rule::Hedge => {
                exponential(scores, method.hedge_rate(self.experts, round, self.scale), forecasts, weights)
            }
            Rule::FixedShare => exponential(scores, 1.0, forecasts, weights),
            Rule::Boa => {
                // Those with V > 0 share their number in proportion to h exp(hQ), and the rest get 1 each.
                let tried = || {
                    (0..self.experts).filter(|&expert| squares[expert] > 0.0 && !forecasts[expert].is_nan())
                };
                weights.fill(1.0);
                for expert in tried() {
                    let rate = boa_rate(squares[expert]);
                    weights[expert] = rate.ln() + rate * scores[expert];
                }
                let offset =
                    log_sum_exp(tried().map(|expert| weights[expert])) - (tried().count() as f64).ln();
                tried().for_each(|expert| weights[expert] = (weights[expert] - offset).exp());
            }
        }
    }

    pub fn save(&self, names: &[String], rounds: u64, guard: Guard) -> State {
        let (scores, squares) = self.halves();
        let experts =
            names.iter().cloned().zip(scores.iter().copied().zip(squares.iter().copied())).collect();
        State { experts, scale: self.scale, rounds, wild_last_round: guard.tripped_last_round }
    }

    pub fn restore(names: &[String], state: &State) -> Result<(Self, Guard), ForecastError> {
        let mut tally = Self { scale: state.scale, ..Self::new(names.len()) };
        let (scores, squares) = tally.halves_mut();
        let usable =
            |&&(score, square): &&(f64, f64)| square >= 0.0 && (score + square + state.scale).is_finite();
        for (expert, name) in names.iter().enumerate() {
            let entry = state
                .experts
                .get(name)
                .filter(usable)
                .ok_or_else(|| ForecastError::BadState(name.clone()))?;
            (scores[expert], squares[expert]) = *entry;
        }
        Ok((tally, Guard { tripped_last_round: state.wild_last_round }))
    }
}

/// All that one agent has learnt, keyed by the experts' names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Each expert's score and sum of squares.
    pub experts: BTreeMap<String, (f64, f64)>,
    /// The largest signal heard of.
    pub scale: f64,
    /// The rounds learnt from.
    pub rounds: u64,
    /// Whether the last round had a wild signal.
    pub wild_last_round: bool,
}

/// h = 1/√(2.2 V).
fn boa_rate(square: f64) -> f64 {
    (2.2 * square).sqrt().recip()
}

/// exp(rate · S), scaled so that the best expert awake gets 1.
fn exponential(scores: &[f64], rate: f64, forecasts: &[f64], weights: &mut [f64]) {
    let awake = scores.iter().zip(forecasts).filter(|(_, forecast)| !forecast.is_nan());
    let best = awake.fold(f64::NEG_INFINITY, |best, (&score, _)| best.max(score));
    for ((weight, score), forecast) in weights.iter_mut().zip(scores).zip(forecasts) {
        *weight = if forecast.is_nan() { 0.0 } else { (rate * (score - best)).exp() };
    }
}

/// v ← α/N + (1 − α) normalise(v exp(η r)), in logs so that no weight underflows when α = 0.
fn share(log_weights: &mut [f64], signals: &[f64], eta: f64, alpha: f64) {
    log_weights.iter_mut().zip(signals).for_each(|(log_weight, signal)| *log_weight += eta * signal);
    let log_total = log_sum_exp(log_weights.iter().copied());
    let (log_shared, log_kept) = ((alpha / log_weights.len() as f64).ln(), (-alpha).ln_1p());
    for log_weight in log_weights {
        *log_weight = log_sum_exp([log_shared, log_kept + (*log_weight - log_total)].into_iter());
    }
}

fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    top + logs.map(|log| (log - top).exp()).sum::<f64>().ln()
}
