//! Unconstrained minimisation by limited-memory BFGS.

use std::collections::VecDeque;

use crate::{add_scaled, dot};

const MEMORY: usize = 20;

/// A function that writes its gradient at a point, and returns its value.
pub type Objective<'a> = dyn FnMut(&[f64], &mut [f64]) -> f64 + 'a;

/// Moves `point` downhill until no step gains `tolerance`, or the evaluations run out. The coordinates should
/// be logarithms or on that scale: no step moves one by more than 1.
pub fn minimise(
    objective: &mut Objective,
    point: &mut [f64],
    mut evaluations: usize,
    tolerance: f64,
) {
    let (mut gradient, mut trial_gradient) = (vec![0.0; point.len()], vec![0.0; point.len()]);
    let mut value = objective(point, &mut gradient);
    let mut history: VecDeque<(Vec<f64>, Vec<f64>)> = VecDeque::new();
    let difference =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<f64>>();
    loop {
        let uphill = scaled_by_inverse_hessian(&gradient, &history);
        let (slope, longest) = (
            dot(&uphill, &gradient),
            uphill
                .iter()
                .fold(0.0_f64, |most, entry| most.max(entry.abs())),
        );
        let mut step = if history.is_empty() {
            0.1 / longest
        } else {
            1.0 / longest.max(1.0)
        };
        loop {
            if evaluations == 0 || !(step * slope > tolerance && step.is_finite()) {
                if history.is_empty() || evaluations == 0 {
                    return;
                }
                // The memory may be to blame, so plain descent gets a last try.
                history.clear();
                break;
            }
            evaluations -= 1;
            let mut trial = point.to_vec();
            add_scaled(&mut trial, -step, &uphill);
            let trial_value = objective(&trial, &mut trial_gradient);
            if trial_value <= value - 1e-4 * step * slope {
                let (moved, turned) = (
                    difference(&trial, point),
                    difference(&trial_gradient, &gradient),
                );
                if dot(&moved, &turned)
                    > 1e-10 * (dot(&moved, &moved) * dot(&turned, &turned)).sqrt()
                {
                    history.truncate(MEMORY - 1);
                    history.push_front((moved, turned));
                }
                point.copy_from_slice(&trial);
                gradient.copy_from_slice(&trial_gradient);
                value = trial_value;
                break;
            }
            step *= 0.3;
        }
    }
}

/// Nocedal's two-loop recursion, over pairs of a move and its change of gradient, newest first.
fn scaled_by_inverse_hessian(
    gradient: &[f64],
    history: &VecDeque<(Vec<f64>, Vec<f64>)>,
) -> Vec<f64> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    for (moved, turned) in history {
        shares.push(dot(moved, &direction) / dot(moved, turned));
        add_scaled(&mut direction, -shares[shares.len() - 1], turned);
    }
    let scale = history.front().map_or(1.0, |(moved, turned)| {
        dot(moved, turned) / dot(turned, turned)
    });
    direction.iter_mut().for_each(|entry| *entry *= scale);
    for ((moved, turned), share) in history.iter().zip(shares).rev() {
        let correction = share - dot(turned, &direction) / dot(moved, turned);
        add_scaled(&mut direction, correction, moved);
    }
    direction
}
