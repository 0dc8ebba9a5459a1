//! `fixed-share`: exponential weights that hand a share back to every expert each round, so that
//! one that was bad for long can come back. It is central only.
//!
//! With N experts, a rate η and a share α (0.01 by default), each round
//!
//! ```text
//! w ← α / N + (1 − α) w exp(η r) / Σ w exp(η r)
//! ```
//!
//! The rule is from Herbster and Warmuth, "Tracking the best expert" (1998).

use crate::forecast::definition::{Definition, Need, Reach};
use crate::forecast::learner::{Learner, Lesson, Stage, Tuning};
use crate::forecast::weights::{exponential_weights, log_sum_exp};

pub(super) const DEFINITION: Definition = Definition {
    eta: Need::Required,
    alpha: Need::Default(0.01),
    ..Definition::new("fixed-share", Reach::Central(FixedShare::start))
};

#[derive(Debug, Clone)]
struct FixedShare {
    eta: f64,
    alpha: f64,
    /// Logs, so that no weight underflows for good when α = 0.
    log_weights: Vec<f64>,
}

impl FixedShare {
    fn start(tuning: &Tuning, experts: usize) -> Box<dyn Learner> {
        Box::new(Self {
            eta: tuning.eta.expect("the definition requires it"),
            alpha: tuning.alpha.expect("the definition gives a default"),
            log_weights: vec![0.0; experts],
        })
    }
}

impl Learner for FixedShare {
    fn weigh(&self, _stage: Stage, forecasts: &[f64], weights: &mut [f64]) {
        exponential_weights(1.0, self.log_weights.iter().copied(), forecasts, weights);
    }

    fn learn(&mut self, lesson: Lesson) {
        for (log_weight, signal) in self.log_weights.iter_mut().zip(lesson.signals) {
            *log_weight += self.eta * signal;
        }
        let log_total = log_sum_exp(self.log_weights.iter().copied());

        let log_shared = (self.alpha / self.log_weights.len() as f64).ln();
        let log_kept = (-self.alpha).ln_1p();
        for log_weight in &mut self.log_weights {
            let log_own = log_kept + (*log_weight - log_total);
            *log_weight = log_sum_exp([log_shared, log_own].into_iter());
        }
    }

    /// The stored form has a second number, which this rule leaves at 0.
    fn save(&self, expert: usize) -> Vec<f64> {
        vec![self.log_weights[expert], 0.0]
    }

    fn restore(&mut self, expert: usize, saved: &[f64]) -> bool {
        let &[log_weight, _] = saved else {
            return false;
        };
        self.log_weights[expert] = log_weight;
        true
    }

    /// It gets the others' mean weight, and so 1/N of the new total.
    fn newcomer(&self, saved: &[&[f64]], _sleeper: f64) -> Vec<f64> {
        let log_total = log_sum_exp(saved.iter().map(|numbers| numbers[0]));
        vec![log_total - (saved.len() as f64).ln(), 0.0]
    }
}
