//! Unconstrained minimisation by limited-memory BFGS.

use std::collections::VecDeque;

use crate::vector::{add_scaled, difference, dot, max_norm, scale};

/// The past moves from which the curvature is estimated.
const MEMORY: usize = 20;
/// Armijo's condition: a step must gain this share of what the slope promises.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// A step that does not is shortened by this factor.
const BACKTRACK: f64 = 0.3;

/// A function that writes its gradient at a point, and returns its value.
pub type Objective<'a> = dyn FnMut(&[f64], &mut [f64]) -> f64 + 'a;

/// Moves `point` downhill until no step gains `tolerance`, or the evaluations run out. The
/// coordinates should be logarithms or on that scale: no step moves one by more than 1.
pub fn minimise(objective: &mut Objective, point: &mut [f64], evaluations: usize, tolerance: f64) {
    let mut current = Sample::take(objective, point.to_vec());
    let mut history = History::default();
    let mut search = LineSearch {
        objective,
        evaluations_left: evaluations,
        tolerance,
    };

    loop {
        let uphill = history.times_inverse_hessian(&current.gradient);
        // With no history, the direction's length means nothing, so the first step is cautious.
        let first_step = if history.moves.is_empty() {
            0.1 / max_norm(&uphill)
        } else {
            1.0 / max_norm(&uphill).max(1.0)
        };

        if let Some(next) = search.step_down(&current, &uphill, first_step) {
            history.record(&current, &next);
            current = next;
        } else if history.moves.is_empty() || search.evaluations_left == 0 {
            break;
        } else {
            // The history may be to blame, so plain descent gets a last try.
            history.moves.clear();
        }
    }
    point.copy_from_slice(&current.point);
}

/// The objective at one point.
struct Sample {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

impl Sample {
    fn take(objective: &mut Objective, point: Vec<f64>) -> Self {
        let mut gradient = vec![0.0; point.len()];
        let value = objective(&point, &mut gradient);
        Self {
            point,
            value,
            gradient,
        }
    }
}

struct LineSearch<'a, 'b> {
    objective: &'a mut Objective<'b>,
    evaluations_left: usize,
    tolerance: f64,
}

impl LineSearch<'_, '_> {
    /// The first point `start − step · uphill` that is enough lower, as the step shrinks.
    fn step_down(&mut self, start: &Sample, uphill: &[f64], mut step: f64) -> Option<Sample> {
        let slope = dot(uphill, &start.gradient);
        while self.evaluations_left > 0 && step.is_finite() && step * slope > self.tolerance {
            self.evaluations_left -= 1;
            let mut point = start.point.clone();
            add_scaled(&mut point, -step, uphill);
            let trial = Sample::take(self.objective, point);
            if trial.value <= start.value - SUFFICIENT_DECREASE * step * slope {
                return Some(trial);
            }
            step *= BACKTRACK;
        }
        None
    }
}

/// One accepted step, in the usual notation of BFGS.
struct Move {
    /// The change of the point.
    s: Vec<f64>,
    /// The change of the gradient.
    y: Vec<f64>,
}

#[derive(Default)]
struct History {
    /// Newest first.
    moves: VecDeque<Move>,
}

impl History {
    fn record(&mut self, from: &Sample, to: &Sample) {
        let s = difference(&to.point, &from.point);
        let y = difference(&to.gradient, &from.gradient);
        // Only a move with sᵀy > 0 keeps the estimate of the Hessian positive definite.
        let curves_upwards = dot(&s, &y) > 1e-10 * (dot(&s, &s) * dot(&y, &y)).sqrt();
        if curves_upwards {
            self.moves.truncate(MEMORY - 1);
            self.moves.push_front(Move { s, y });
        }
    }

    /// H⁻¹ · gradient, by Nocedal's two-loop recursion.
    fn times_inverse_hessian(&self, gradient: &[f64]) -> Vec<f64> {
        let mut direction = gradient.to_vec();
        let mut alphas = Vec::new();
        for Move { s, y } in &self.moves {
            let alpha = dot(s, &direction) / dot(s, y);
            add_scaled(&mut direction, -alpha, y);
            alphas.push(alpha);
        }

        // Directions that no move has explored get the newest move's inverse curvature, sᵀy / yᵀy.
        if let Some(Move { s, y }) = self.moves.front() {
            scale(&mut direction, dot(s, y) / dot(y, y));
        }

        for (Move { s, y }, alpha) in self.moves.iter().zip(alphas).rev() {
            let beta = dot(y, &direction) / dot(s, y);
            add_scaled(&mut direction, alpha - beta, s);
        }
        direction
    }
}
