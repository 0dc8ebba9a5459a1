//! The step size at which every agent meets a target, whichever hypothesis is true.

use super::error::TheoryError;
use super::experiment::Experiment;
use super::population::Population;
use super::timeline::Timeline;
use crate::detect::Step;
use crate::network::Policy;

/// The grid of step sizes has three significant digits: 1, 0.999, …, 0.1, 0.0999, …
const GRID_POINTS_PER_DECADE: i32 = 900;
/// About the nanoseconds on one core that the steady error at one step size may take.
const MAX_WORK: f64 = 2e10;

/// The worst steady error over agents and truths, at one step size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SteadyError {
    /// The step size.
    pub delta: f64,
    /// The log of the sum of the pairwise errors, with Chernoff's bound for any that is not to be
    /// trusted.
    pub log_upper: f64,
    /// Whether no such bound mattered.
    pub reliable: bool,
    /// The agent that has it.
    pub agent: usize,
    /// The truth under which it does.
    pub truth: usize,
}

impl SteadyError {
    /// Whether the error is at most exp(`log_target`).
    pub fn meets(&self, log_target: f64) -> bool {
        self.log_upper <= log_target
    }
}

/// The worst error after 10/δ steps. `proceed` is as for [`Experiment::errors`].
pub fn steady_error(
    population: &Population,
    policy: &Policy,
    delta: f64,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<SteadyError, TheoryError> {
    let step = adaptive_step(delta)?;
    let steps = Experiment::default_steps(delta);
    let agents: Vec<usize> = (0..population.agents()).collect();

    let mut worst = SteadyError {
        delta,
        log_upper: f64::NEG_INFINITY,
        reliable: true,
        agent: 0,
        truth: 0,
    };
    for truth in 0..population.hypotheses() {
        let timeline = Timeline::constant(truth);
        let experiment = Experiment::new(population, policy, step, &timeline, steps)?;
        let curves = experiment.errors(&agents, &[steps], proceed)?;
        for (agent, curve) in curves.iter().enumerate() {
            let error = &curve[0];
            let log_upper = error.log_cautious_upper();
            if log_upper > worst.log_upper {
                worst = SteadyError {
                    delta,
                    log_upper,
                    reliable: error.is_reliable(),
                    agent,
                    truth,
                };
            }
        }
    }
    Ok(worst)
}

pub(super) fn adaptive_step(delta: f64) -> Result<Step, TheoryError> {
    Step::adaptive(delta).map_err(|_| TheoryError::Parameter {
        name: "delta",
        range: "above 0 and at most 1",
        value: delta,
    })
}

/// The smallest δ that a search tries: 1e-5, or more for a network on which that would take over a
/// few seconds.
pub fn smallest_step_size(population: &Population, policy: &Policy) -> f64 {
    // With every weight 1/N there is no product with A, and one agent stands for all.
    let agents = population.agents();
    let mut work_per_step = 6 * agents;
    let mut curves = population.hypotheses();
    if !policy.is_plain_average() {
        work_per_step += policy.links();
        curves *= agents;
    }

    // A curve has 10/δ steps, and holds a coefficient for each step and agent: 1e8 at this limit.
    let limit_of_time = 10.0 * work_per_step as f64 * curves as f64 / MAX_WORK;
    let limit_of_memory = agents as f64 * 1e-7;
    let smallest = limit_of_time.max(limit_of_memory).clamp(1e-5, 0.1);
    grid_point(grid_index(smallest))
}

/// The largest δ, to three digits and no less than `least`, whose steady error is at most
/// exp(`log_target`). If there is none, it is the δ with the least error seen, which the caller can
/// tell by [`SteadyError::meets`].
pub fn largest_step_size(
    population: &Population,
    policy: &Policy,
    log_target: f64,
    least: f64,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<SteadyError, TheoryError> {
    let probe = |index: i32| {
        let error = steady_error(population, policy, grid_point(index), proceed)?;
        Ok(Probe { index, error })
    };
    let mut failing = probe(0)?;
    if failing.error.meets(log_target) {
        return Ok(failing.error);
    }

    // A small δ costs more to work out, so come down from 1 until the target is met.
    let last_index = grid_index(least);
    let mut best = failing.error;
    while failing.index < last_index {
        let next = probe(grid_index(0.3 * failing.error.delta).min(last_index))?;
        if next.error.meets(log_target) {
            return narrow_bracket(failing, next, log_target, &probe);
        }
        if next.error.log_upper < best.log_upper {
            best = next.error;
        }
        failing = next;
    }
    Ok(best)
}

/// The steady error at a point of the grid.
struct Probe {
    index: i32,
    error: SteadyError,
}

/// Closes in on two neighbouring grid points, from a larger δ that misses the target and a smaller
/// one that meets it. It returns the error at the one that meets it.
fn narrow_bracket(
    mut failing: Probe,
    mut meeting: Probe,
    log_target: f64,
    probe: &dyn Fn(i32) -> Result<Probe, TheoryError>,
) -> Result<SteadyError, TheoryError> {
    let mut round = 0;
    while meeting.index - failing.index > 1 {
        round += 1;
        // Every third round halves the bracket, in case interpolation is making no headway.
        let index = if round % 3 == 0 {
            (failing.index + meeting.index) / 2
        } else {
            let delta = interpolate(&failing.error, &meeting.error, log_target);
            grid_index(delta).clamp(failing.index + 1, meeting.index - 1)
        };

        let next = probe(index)?;
        if next.error.meets(log_target) {
            meeting = next;
        } else {
            failing = next;
        }
    }
    Ok(meeting.error)
}

/// The δ that meets the target exactly if the log of the error is linear in 1/δ, as it nearly is.
fn interpolate(failing: &SteadyError, meeting: &SteadyError, log_target: f64) -> f64 {
    let share = (failing.log_upper - log_target) / (failing.log_upper - meeting.log_upper);
    ((1.0 - share) / failing.delta + share / meeting.delta).recip()
}

/// The step size at an index of the grid, which starts from 1 and falls.
fn grid_point(index: i32) -> f64 {
    let decade = index / GRID_POINTS_PER_DECADE;
    let digits = 1000 - index % GRID_POINTS_PER_DECADE;
    f64::from(digits) / 10_f64.powi(3 + decade)
}

/// The index of the largest grid point that is at most δ, give or take rounding.
fn grid_index(delta: f64) -> i32 {
    (0..)
        .find(|&index| grid_point(index) <= delta * (1.0 + 1e-12))
        .unwrap_or(0)
}

/// The smallest δ of three significant digits that is no less than the one given, up to 1.
pub(super) fn round_up_to_grid(delta: f64) -> f64 {
    let scale = 10_f64.powi(2 - delta.log10().floor() as i32);
    ((delta * scale).ceil() / scale).min(1.0)
}
