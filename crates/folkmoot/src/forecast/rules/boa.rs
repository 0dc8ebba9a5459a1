//! `boa`: Bernstein online aggregation, with a rate for each expert. It is central only.
//!
//! Each round, an expert that earned r has
//!
//! ```text
//! V ← V + r²        h = 1 / √(2.2 V)        Q ← Q + r − h r²
//! ```
//!
//! The experts with V > 0 share their number in proportion to h exp(h Q), and the rest get 1 each.
//! The rule is from Wintenberger, "Optimal learning with Bernstein online aggregation" (2017), and
//! the rate is the one that the R package opera uses.

use crate::forecast::definition::{Definition, Reach};
use crate::forecast::learner::{Learner, Lesson, Stage, Tuning};
use crate::forecast::weights::log_sum_exp;

pub(super) const DEFINITION: Definition = Definition::new("boa", Reach::Central(Boa::start));

#[derive(Debug, Clone, Copy, Default)]
struct Record {
    /// Q.
    score: f64,
    /// V.
    squares: f64,
}

impl Record {
    /// Whether it has earned anything but 0. Until then it has no rate.
    fn is_tried(&self) -> bool {
        self.squares > 0.0
    }

    /// h.
    fn rate(&self) -> f64 {
        (2.2 * self.squares).sqrt().recip()
    }
}

#[derive(Debug, Clone)]
struct Boa {
    experts: Vec<Record>,
}

impl Boa {
    fn start(_tuning: &Tuning, experts: usize) -> Box<dyn Learner> {
        let experts = vec![Record::default(); experts];
        Box::new(Self { experts })
    }
}

impl Learner for Boa {
    fn weigh(&self, _stage: Stage, forecasts: &[f64], weights: &mut [f64]) {
        let tried = (0..self.experts.len())
            .filter(|&expert| self.experts[expert].is_tried() && !forecasts[expert].is_nan());
        weights.fill(1.0);

        // exp(h Q) can overflow, so their weights start as logs.
        for expert in tried.clone() {
            let record = self.experts[expert];
            weights[expert] = record.rate().ln() + record.rate() * record.score;
        }

        // Dividing by their mean makes them sum to their number.
        let log_total = log_sum_exp(tried.clone().map(|expert| weights[expert]));
        let log_mean = log_total - (tried.clone().count() as f64).ln();
        for expert in tried {
            weights[expert] = (weights[expert] - log_mean).exp();
        }
    }

    fn learn(&mut self, lesson: Lesson) {
        for (record, signal) in self.experts.iter_mut().zip(lesson.signals) {
            record.squares += signal * signal;
            if record.is_tried() {
                record.score += signal - record.rate() * signal * signal;
            }
        }
    }

    fn save(&self, expert: usize) -> Vec<f64> {
        let Record { score, squares } = self.experts[expert];
        vec![score, squares]
    }

    fn restore(&mut self, expert: usize, saved: &[f64]) -> bool {
        let &[score, squares] = saved else {
            return false;
        };
        self.experts[expert] = Record { score, squares };
        squares >= 0.0
    }

    fn newcomer(&self, _saved: &[&[f64]], _sleeper: f64) -> Vec<f64> {
        vec![0.0, 0.0]
    }
}
