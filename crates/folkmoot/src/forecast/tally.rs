//! What one agent knows about every expert, and the rules that turn it into weights.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::guard::Guard;
use super::kernels::{self, Padded, Pair, pairs, pairs_mut};
use super::round::Round;
use super::{ForecastError, Method, Rule};

/// A score S and a sum of squares V per expert, and a scale B.
///
/// For `boa`, S holds Q. For `fixed-share`, it holds the log of the weight.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tally {
    /// S and V in alternate blocks of eight, so that one pass averages both.
    values: Padded,
    experts: usize,
    pub scale: f64,
    /// The S of an expert that has always slept, which is 0 except under the `loss` signal. Kept only centrally.
    pub sleeper: f64,
}

impl Tally {
    pub fn new(experts: usize) -> Self {
        Self {
            values: kernels::zeros(2 * kernels::padded_length(experts)),
            experts,
            scale: 0.0,
            sleeper: 0.0,
        }
    }

    /// A tally from consecutive runs of its blocks.
    pub fn from_rows<'a>(
        experts: usize,
        rows: impl Iterator<Item = &'a [Pair]>,
        scale: f64,
    ) -> Self {
        let mut values = Padded::with_capacity(64, 2 * kernels::padded_length(experts));
        rows.for_each(|row| values.extend_from_slice(row.as_flattened().as_flattened()));
        Self {
            values,
            experts,
            scale,
            sleeper: 0.0,
        }
    }

    pub fn pairs(&self) -> &[Pair] {
        pairs(&self.values)
    }

    pub fn experts(&self) -> usize {
        self.experts
    }

    /// An expert's S and V.
    #[inline]
    fn entry(&self, expert: usize) -> (f64, f64) {
        let [scores, squares] = &pairs(&self.values)[expert / 8];
        (scores[expert % 8], squares[expert % 8])
    }

    #[inline]
    fn entry_mut(&mut self, expert: usize) -> (&mut f64, &mut f64) {
        let [scores, squares] = &mut pairs_mut(&mut self.values)[expert / 8];
        (&mut scores[expert % 8], &mut squares[expert % 8])
    }

    fn scores(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.experts).map(|expert| self.entry(expert).0)
    }

    /// Adds every expert's signal, as a central forecaster does. The largest has magnitude `size`.
    pub fn add_all(&mut self, method: &Method, signals: &[f64], size: f64) {
        self.scale = self.scale.max(size);
        match (
            method.settings.rule,
            method.settings.eta.zip(method.settings.alpha),
        ) {
            (Rule::Boa, _) => {
                for (expert, signal) in signals[..self.experts].iter().enumerate() {
                    let (score, square) = self.entry_mut(expert);
                    *square += signal * signal;
                    *score += if *square > 0.0 {
                        signal - boa_rate(*square) * signal * signal
                    } else {
                        0.0
                    };
                }
            }
            (Rule::FixedShare, Some((eta, alpha))) => {
                // v ← α/N + (1 − α) normalise(v exp(η r)), in logs so that no weight underflows when α = 0.
                let log_total = log_sum_exp(
                    self.scores()
                        .zip(signals)
                        .map(|(score, signal)| score + eta * signal),
                );
                let (log_shared, log_kept) = ((alpha / self.experts as f64).ln(), (-alpha).ln_1p());
                for (expert, signal) in signals[..self.experts].iter().enumerate() {
                    let (score, _) = self.entry_mut(expert);
                    *score = log_sum_exp(
                        [log_shared, log_kept + (*score + eta * signal - log_total)].into_iter(),
                    );
                }
            }
            _ => kernels::accumulate(pairs_mut(&mut self.values), signals),
        }
    }

    /// Adds one agent's signal, as that agent does on a graph.
    pub fn add_own(&mut self, own: usize, signal: f64) {
        let (agents, (score, square)) = (self.experts, self.entry_mut(own));
        add_own_signal(score, square, agents, signal);
        self.scale = self.scale.max(signal.abs());
    }

    /// B, and then each expert's S and V.
    pub fn to_message(&self) -> Vec<f64> {
        let mut message = Vec::with_capacity(1 + 2 * self.experts);
        message.push(self.scale);
        (0..self.experts).for_each(|expert| message.extend(<[f64; 2]>::from(self.entry(expert))));
        message
    }

    /// The weighted sum of such messages' S and V, with their largest B.
    pub fn from_messages<'a>(
        experts: usize,
        heard: impl Iterator<Item = (f64, &'a [f64])>,
    ) -> Self {
        let mut tally = Self::new(experts);
        for (weight, message) in heard {
            tally.scale = tally.scale.max(message[0]);
            for (expert, entry) in message[1..].chunks(2).enumerate() {
                let (score, square) = tally.entry_mut(expert);
                (*score, *square) = (*score + weight * entry[0], *square + weight * entry[1]);
            }
        }
        tally
    }

    /// The weights for round t up to a factor, or under `hedge` their logs.
    pub fn trust(&self, method: &Method, round: u64) -> Vec<f64> {
        if method.settings.rule == Rule::Hedge {
            let rate = method.hedge_rate(self.experts, round, self.scale);
            let best = self.scores().fold(f64::NEG_INFINITY, f64::max);
            return self.scores().map(|score| rate * (score - best)).collect();
        }
        self.weights_among(method, round, &vec![true; self.experts])
    }

    fn weights_among(&self, method: &Method, round: u64, awake: &[bool]) -> Vec<f64> {
        let forecasts: Vec<f64> = awake
            .iter()
            .map(|&awake| if awake { 0.0 } else { f64::NAN })
            .collect();
        let mut weights = vec![0.0; kernels::padded_length(self.experts)];
        self.weigh(
            method,
            round,
            &kernels::pad_asleep(&forecasts),
            &mut weights,
        );
        weights.truncate(self.experts);
        weights
    }

    /// The weights for round t, which sum to 1 over the experts awake. The others get 0.
    pub fn shares(&self, method: &Method, round: u64, awake: &[bool]) -> Vec<f64> {
        let weights = self.weights_among(method, round, awake);
        let none = weights
            .iter()
            .zip(awake)
            .all(|(weight, awake)| !awake || *weight == 0.0);
        let kept = weights
            .iter()
            .zip(awake)
            .map(|(&weight, &awake)| f64::from(awake) * if none { 1.0 } else { weight });
        let total = kept.clone().sum::<f64>().max(f64::MIN_POSITIVE);
        kept.map(|weight| weight / total).collect()
    }

    /// The agent's forecast in round t.
    pub fn mix(&self, method: &Method, number: u64, round: &Round) -> f64 {
        let mut weights = vec![0.0; round.padded.len()];
        self.weigh(method, number, &round.padded, &mut weights);
        round.mix(&weights)
    }

    /// Writes the weights for round t, up to a factor. Those of experts whose forecast is NaN mean nothing.
    pub fn weigh(&self, method: &Method, round: u64, forecasts: &[f64], weights: &mut [f64]) {
        match method.settings.rule {
            Rule::MlPol => {
                kernels::polynomial_weights(pairs(&self.values), floor(self.scale), weights)
            }
            Rule::Hedge => self.exponential(
                method.hedge_rate(self.experts, round, self.scale),
                forecasts,
                weights,
            ),
            Rule::FixedShare => self.exponential(1.0, forecasts, weights),
            Rule::Boa => {
                // Those with V > 0 share their number in proportion to h exp(hQ), and the rest get 1 each.
                let tried = (0..self.experts)
                    .filter(|&expert| self.entry(expert).1 > 0.0 && !forecasts[expert].is_nan());
                weights.fill(1.0);
                for expert in tried.clone() {
                    let (score, square) = self.entry(expert);
                    weights[expert] = boa_rate(square).ln() + boa_rate(square) * score;
                }
                let offset = log_sum_exp(tried.clone().map(|expert| weights[expert]))
                    - (tried.clone().count() as f64).ln();
                tried.for_each(|expert| weights[expert] = (weights[expert] - offset).exp());
            }
        }
    }

    /// exp(rate · S), scaled so that the best expert awake gets 1.
    fn exponential(&self, rate: f64, forecasts: &[f64], weights: &mut [f64]) {
        let awake = self
            .scores()
            .zip(forecasts)
            .filter(|(_, forecast)| !forecast.is_nan());
        let best = awake.fold(f64::NEG_INFINITY, |best, (score, _)| best.max(score));
        for ((weight, score), forecast) in weights.iter_mut().zip(self.scores()).zip(forecasts) {
            *weight = if forecast.is_nan() {
                0.0
            } else {
                (rate * (score - best)).exp()
            };
        }
    }

    pub fn save(&self, names: &[String], rounds: u64, guard: Guard) -> State {
        let experts = names
            .iter()
            .enumerate()
            .map(|(expert, name)| (name.clone(), self.entry(expert)))
            .collect();
        State {
            experts,
            sleeper: self.sleeper,
            scale: self.scale,
            rounds,
            wild_last_round: guard.tripped_last_round,
        }
    }

    /// If `open`, a name that the state lacks joins as if it had always slept, or in `fixed-share` with 1/N.
    pub fn restore(
        method: &Method,
        names: &[String],
        state: &State,
        open: bool,
    ) -> Result<(Self, Guard), ForecastError> {
        let mut tally = Self {
            scale: state.scale,
            sleeper: state.sleeper,
            ..Self::new(names.len())
        };
        let saved = names.iter().filter_map(|name| state.experts.get(name));
        let joining = if method.settings.rule == Rule::FixedShare {
            log_sum_exp(saved.clone().map(|(score, _)| *score)) - (saved.count() as f64).ln()
        } else {
            state.sleeper
        };
        let usable = |&(score, square): &(f64, f64)| {
            square >= 0.0 && (score + square + state.scale).is_finite()
        };
        for (expert, name) in names.iter().enumerate() {
            let entry = state
                .experts
                .get(name)
                .copied()
                .or(open.then_some((joining, 0.0)))
                .filter(usable);
            let (score, square) = tally.entry_mut(expert);
            (*score, *square) = entry.ok_or_else(|| ForecastError::BadState(name.clone()))?;
        }
        Ok((
            tally,
            Guard {
                tripped_last_round: state.wild_last_round,
            },
        ))
    }
}

/// All that one agent has learnt, keyed by the experts' names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Each expert's score and sum of squares.
    pub experts: BTreeMap<String, (f64, f64)>,
    /// The score of an expert that has always slept, with which a new one joins.
    #[serde(default)]
    pub sleeper: f64,
    /// The largest signal heard of.
    pub scale: f64,
    /// The rounds learnt from.
    pub rounds: u64,
    /// Whether the last round had a wild signal.
    pub wild_last_round: bool,
}

/// Adds an agent's signal to its own expert's S and V. The factor N undoes the averaging, which spreads it
/// over N agents.
#[inline]
pub(super) fn add_own_signal(score: &mut f64, square: &mut f64, agents: usize, signal: f64) {
    let share = agents as f64 * signal;
    *score += share;
    *square += share * signal;
}

/// B², kept above zero so that an untried expert gets 0 and not 0/0.
pub(super) fn floor(scale: f64) -> f64 {
    scale.powi(2).max(1e-300)
}

/// h = 1/√(2.2 V).
fn boa_rate(square: f64) -> f64 {
    (2.2 * square).sqrt().recip()
}

fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    top + logs.map(|log| (log - top).exp()).sum::<f64>().ln()
}
