//! What the theory promises about the regret of `hedge`.
//!
//! Equation numbers are those of the distributed sequence prediction paper. Each bound is stated for losses in
//! [0, 1], so it is evaluated on the losses over B, at the rate ηB, and multiplied by B.

use rayon::prelude::*;
use serde::Serialize;

use super::{Evaluation, Forecaster, Rule, Signal};
use crate::network::Policy;

/// An upper bound on regret.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bound {
    /// `equation_6`, `equation_7`, `equation_13`, `equation_15` or `additive`.
    pub name: &'static str,
    /// The bound on every agent's regret, or `None` if it overflows.
    pub value: Option<f64>,
    /// Whether it is above TB, which no regret can exceed anyway.
    pub vacuous: bool,
    /// Each agent's own bound, where they can differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_agent: Vec<f64>,
}

/// The bounds that hold for a run in which each outcome was observed before the next forecast.
///
/// There are none unless the rule is `Hedge` with the `Loss` signal and a loss bound, and no expert slept.
pub fn regret_bounds(forecaster: &Forecaster, evaluation: &Evaluation) -> Vec<Bound> {
    let method = forecaster.method();
    let settings = method.settings;
    let (Rule::Hedge, Signal::Loss, Some(scale), Some(best)) = (
        settings.rule,
        method.signal,
        settings.loss_bound,
        evaluation.best_expert(),
    ) else {
        return Vec::new();
    };
    let (experts, rounds) = (forecaster.experts() as f64, evaluation.rounds() as f64);
    let bound = |name: &'static str, unit_value: f64| Bound {
        name,
        value: Some(unit_value * scale).filter(|value| value.is_finite()),
        vacuous: unit_value.is_nan() || unit_value > rounds,
        by_agent: Vec::new(),
    };
    let fixed = settings.eta.is_some() || settings.horizon.is_some();
    let fixed_rate = fixed.then(|| scale * method.hedge_rate(forecaster.experts(), 1, scale));
    let central = match fixed_rate {
        _ if forecaster.experts() == 1 => 0.0,
        Some(rate) => experts.ln() / rate + rounds * rate / 8.0,
        None => (experts.ln() / 8.0).sqrt() + (2.0 * rounds * experts.ln()).sqrt(),
    };
    let Some(policy) = forecaster.policy() else {
        return vec![bound(
            if fixed { "equation_6" } else { "equation_7" },
            central,
        )];
    };

    let mut bounds = Vec::new();
    if policy.is_symmetric() {
        // The paper bounds the loss by e^c (L* + central + c), where c = 2ηNr / (1 − r) at the largest η.
        let mixing = policy.mixing_rate().value;
        let lag = 2.0 * fixed_rate.unwrap_or((8.0 * experts.ln()).sqrt()) * experts * mixing
            / (1.0 - mixing);
        let best_loss = best.performance.loss * rounds / scale;
        let regret = lag.exp_m1() * best_loss + lag.exp() * (central + lag);
        bounds.push(bound(
            if fixed { "equation_13" } else { "equation_15" },
            regret,
        ));
    }
    if let Some(rate) = fixed_rate {
        // Scores within a range D of the central ones give weights within ηD/4 in total variation.
        let additive =
            |agent| central + rounds * rate * score_range(policy, agent, evaluation.rounds()) / 4.0;
        let by_agent: Vec<f64> = (0..policy.agents()).into_par_iter().map(additive).collect();
        let worst = bound("additive", by_agent.iter().copied().fold(0.0, f64::max));
        bounds.push(Bound {
            by_agent: by_agent.iter().map(|value| value * scale).collect(),
            ..worst
        });
    }
    bounds
}

/// D_k = max_l Σ_j max(e, 0) + max_l Σ_j max(−e, 0), where e = N (A^j)[l,k] − 1 for j = 1..T.
fn score_range(policy: &Policy, agent: usize, rounds: u64) -> f64 {
    if policy.is_plain_average() {
        return 0.0;
    }
    let agents = policy.agents();
    let (mut excess, mut next) = (vec![-1.0; agents], vec![0.0; agents]);
    excess[agent] += agents as f64;
    let (mut above, mut below, mut tail) = (vec![0.0; agents], vec![0.0; agents], 0.0);
    for rounds_left in (0..rounds).rev() {
        policy.multiply(&excess, &mut next);
        std::mem::swap(&mut excess, &mut next);
        let mut largest: f64 = 0.0;
        for ((above, below), excess) in above.iter_mut().zip(&mut below).zip(&excess) {
            *above += excess.max(0.0);
            *below -= excess.min(0.0);
            largest = largest.max(excess.abs());
        }
        // Averaging never raises the largest |e|, so this covers the rounds left.
        tail = 2.0 * largest * rounds_left as f64;
        if tail <= 1e-9 || largest <= 1e-14 * agents as f64 {
            break;
        }
    }
    above.into_iter().fold(0.0, f64::max) + below.into_iter().fold(0.0, f64::max) + tail
}
