//! The step size at which every agent meets a target, whichever hypothesis is true.

use super::{Experiment, Population, TheoryError, Timeline};
use crate::detect::Step;
use crate::network::Policy;

/// The worst steady error over agents and truths, at one step size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SteadyError {
    /// The step size.
    pub delta: f64,
    /// The log of the sum of the pairwise errors, with Chernoff's bound for any that is not to be trusted.
    pub log_upper: f64,
    /// Whether no such bound mattered.
    pub reliable: bool,
    /// The agent that has it.
    pub agent: usize,
    /// The truth under which it does.
    pub truth: usize,
}

/// The worst error after 10/δ steps. `proceed` is as for [`Experiment::errors`].
pub fn steady_error(
    population: &Population,
    policy: &Policy,
    delta: f64,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<SteadyError, TheoryError> {
    let step = Step::adaptive(delta).map_err(|_| TheoryError::Parameter {
        name: "delta",
        range: "above 0 and at most 1",
        value: delta,
    })?;
    let (agents, steps): (Vec<usize>, _) = (
        (0..population.agents()).collect(),
        Experiment::default_steps(delta),
    );
    let mut worst = SteadyError {
        delta,
        log_upper: f64::NEG_INFINITY,
        reliable: true,
        agent: 0,
        truth: 0,
    };
    for truth in 0..population.hypotheses() {
        let errors = Experiment::new(population, policy, step, &Timeline::constant(truth), steps)?
            .errors(&agents, &[steps], proceed)?;
        for (agent, error) in errors.iter().flatten().enumerate() {
            if error.log_cautious_upper() > worst.log_upper {
                worst = SteadyError {
                    delta,
                    log_upper: error.log_cautious_upper(),
                    reliable: error.is_reliable(),
                    agent,
                    truth,
                };
            }
        }
    }
    Ok(worst)
}

/// Step sizes are searched on a grid of three significant digits: 1, 0.999, …, 0.1, 0.0999, …
fn grid_point(index: i32) -> f64 {
    f64::from(1000 - index % 900) / 10_f64.powi(3 + index / 900)
}

/// The index of the largest grid point that is at most δ.
fn grid_index(delta: f64) -> i32 {
    (0..)
        .find(|&index| grid_point(index) <= delta * (1.0 + 1e-12))
        .unwrap_or(0)
}

/// The smallest δ that a search tries: 1e-5, or more for a network on which that would take over a few seconds.
pub fn smallest_step_size(population: &Population, policy: &Policy) -> f64 {
    let per_step = (6 * population.agents()
        + if policy.is_plain_average() {
            0
        } else {
            policy.links()
        }) as f64;
    let distinct = if policy.is_plain_average() {
        1
    } else {
        population.agents()
    };
    let by_time = 10.0 * per_step * (distinct * population.hypotheses()) as f64 / 2e10;
    grid_point(grid_index(
        by_time
            .max(population.agents() as f64 * 1e-7)
            .clamp(1e-5, 0.1),
    ))
}

/// The largest δ, to three digits and no less than `least`, whose steady error is at most exp(`log_target`).
/// If there is none, it is the δ with the least error seen, which the caller can tell by comparing.
pub fn largest_step_size(
    population: &Population,
    policy: &Policy,
    log_target: f64,
    least: f64,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<SteadyError, TheoryError> {
    let at = |index: i32| {
        steady_error(population, policy, grid_point(index), proceed).map(|error| (index, error))
    };
    let (last, mut failing) = (grid_index(least), at(0)?);
    let mut best = failing.1;
    if best.log_upper <= log_target {
        return Ok(best);
    }
    let mut meeting = loop {
        if failing.0 >= last {
            return Ok(best);
        }
        let next = at(grid_index(0.3 * failing.1.delta).min(last))?;
        if next.1.log_upper <= log_target {
            break next;
        }
        best = if next.1.log_upper < best.log_upper {
            next.1
        } else {
            best
        };
        failing = next;
    };
    // The log of the error is nearly linear in 1/δ. Every third step halves the bracket, in case it is not.
    for round in 1.. {
        let ((low, high_error), (high, low_error)) = (failing, meeting);
        if high - low <= 1 {
            break;
        }
        let share =
            (high_error.log_upper - log_target) / (high_error.log_upper - low_error.log_upper);
        let interpolated =
            grid_index(((1.0 - share) / high_error.delta + share / low_error.delta).recip());
        let next = at(if round % 3 == 0 {
            (low + high) / 2
        } else {
            interpolated.clamp(low + 1, high - 1)
        })?;
        if next.1.log_upper <= log_target {
            meeting = next
        } else {
            failing = next
        }
    }
    Ok(meeting.1)
}
