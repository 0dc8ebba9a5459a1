//! What the theory promises about the regret of `hedge`.
//!
//! Equation numbers are those of the distributed sequence prediction paper. Each bound is stated
//! for losses in [0, 1], so it is evaluated on the losses over B, at the rate ηB, and multiplied
//! by B.

use rayon::prelude::*;
use serde::Serialize;

use super::evaluation::Evaluation;
use super::forecaster::Forecaster;
use super::rules::{Rule, hedge};
use super::signal::Signal;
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
/// There are none unless the rule is `Hedge` with the `Loss` signal and a loss bound, and no expert
/// slept.
pub fn regret_bounds(forecaster: &Forecaster, evaluation: &Evaluation) -> Vec<Bound> {
    let Some(run) = UnitRun::new(forecaster, evaluation) else {
        return Vec::new();
    };
    let Some(policy) = forecaster.policy() else {
        return vec![run.central_bound()];
    };

    let mut bounds = Vec::new();
    if policy.is_symmetric() {
        bounds.push(run.network_bound(policy));
    }
    if let Some(rate) = run.fixed_rate {
        bounds.push(run.additive_bound(policy, rate));
    }
    bounds
}

/// A run of `hedge`, with its losses scaled to [0, 1].
struct UnitRun {
    /// B.
    scale: f64,
    /// N.
    experts: f64,
    /// T.
    rounds: u64,
    /// L*, the best expert's summed loss.
    best_loss: f64,
    /// η, unless it falls from round to round.
    fixed_rate: Option<f64>,
}

impl UnitRun {
    /// `None` if the theory does not cover the run.
    fn new(forecaster: &Forecaster, evaluation: &Evaluation) -> Option<Self> {
        let method = forecaster.method();
        if method.rule != Rule::Hedge || method.signal != Signal::Loss {
            return None;
        }
        let scale = method.tuning.loss_bound?;
        let best = evaluation.best_expert()?;

        let mut fixed_rate = None;
        if method.tuning.eta.is_some() || method.tuning.horizon.is_some() {
            let rate = hedge::rate(method.stage(0, scale), forecaster.experts());
            fixed_rate = Some(scale * rate);
        }

        let rounds = evaluation.rounds();
        Some(Self {
            scale,
            experts: forecaster.experts() as f64,
            rounds,
            best_loss: best.performance.loss * rounds as f64 / scale,
            fixed_rate,
        })
    }

    /// A bound in the user's units.
    fn bound(&self, name: &'static str, unit_regret: f64) -> Bound {
        let value = unit_regret * self.scale;
        Bound {
            name,
            value: if value.is_finite() { Some(value) } else { None },
            vacuous: unit_regret.is_nan() || unit_regret > self.rounds as f64,
            by_agent: Vec::new(),
        }
    }

    /// What a central forecaster's regret is at most.
    fn central_regret(&self) -> f64 {
        if self.experts == 1.0 {
            return 0.0;
        }
        let log_experts = self.experts.ln();
        let rounds = self.rounds as f64;
        match self.fixed_rate {
            // (6): ln N / η + T η / 8.
            Some(rate) => log_experts / rate + rounds * rate / 8.0,
            // (7): √(ln N / 8) + √(2 T ln N).
            None => (log_experts / 8.0).sqrt() + (2.0 * rounds * log_experts).sqrt(),
        }
    }

    fn central_bound(&self) -> Bound {
        let name = match self.fixed_rate {
            Some(_) => "equation_6",
            None => "equation_7",
        };
        self.bound(name, self.central_regret())
    }

    /// The paper's bound, for symmetric weights.
    fn network_bound(&self, policy: &Policy) -> Bound {
        let (name, largest_rate) = match self.fixed_rate {
            Some(rate) => ("equation_13", rate),
            None => ("equation_15", (8.0 * self.experts.ln()).sqrt()),
        };

        // The loss is at most e^c (L* + central + c), where c = 2 η N r / (1 − r).
        let mixing = policy.mixing_rate().value;
        let lag = 2.0 * largest_rate * self.experts * mixing / (1.0 - mixing);
        let regret = lag.exp_m1() * self.best_loss + lag.exp() * (self.central_regret() + lag);
        self.bound(name, regret)
    }

    /// A bound with no factor e^c, for a fixed rate and any doubly stochastic weights.
    fn additive_bound(&self, policy: &Policy, rate: f64) -> Bound {
        // Scores within a range D of the central ones give weights within ηD/4 in total variation.
        let central = self.central_regret();
        let rounds = self.rounds as f64;
        let regret_of =
            |agent| central + rounds * rate * score_range(policy, agent, self.rounds) / 4.0;
        let agents = (0..policy.agents()).into_par_iter();
        let regrets: Vec<f64> = agents.map(regret_of).collect();

        let worst = regrets.iter().copied().fold(0.0, f64::max);
        Bound {
            by_agent: regrets.iter().map(|regret| regret * self.scale).collect(),
            ..self.bound("additive", worst)
        }
    }
}

/// The range of agent k's scores about the central ones.
///
/// A signal of agent l counts at k, j rounds later, with the error e = N (A^j)\[l,k\] − 1. So
/// D = max_l Σ_j max(e, 0) + max_l Σ_j max(−e, 0), over j = 1..T.
fn score_range(policy: &Policy, agent: usize, rounds: u64) -> f64 {
    if policy.is_plain_average() {
        return 0.0;
    }

    let agents = policy.agents();
    let mut errors = vec![-1.0; agents];
    errors[agent] += agents as f64;
    let mut next_errors = vec![0.0; agents];

    let mut above = vec![0.0; agents];
    let mut below = vec![0.0; agents];
    let mut tail = 0.0;
    for rounds_left in (0..rounds).rev() {
        policy.multiply(&errors, &mut next_errors);
        std::mem::swap(&mut errors, &mut next_errors);

        let mut largest: f64 = 0.0;
        for ((above, below), error) in above.iter_mut().zip(&mut below).zip(&errors) {
            *above += error.max(0.0);
            *below -= error.min(0.0);
            largest = largest.max(error.abs());
        }

        // Averaging never raises the largest |e|, so this covers the rounds left.
        tail = 2.0 * largest * rounds_left as f64;
        let only_rounding_is_left = largest <= 1e-14 * agents as f64;
        if tail <= 1e-9 || only_rounding_is_left {
            break;
        }
    }

    let largest = |sums: Vec<f64>| sums.into_iter().fold(0.0, f64::max);
    largest(above) + largest(below) + tail
}
