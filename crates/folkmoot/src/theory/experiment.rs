//! One run of a study: who observes what, on which policy, and for how long.

use super::{Population, TheoryError, Timeline};
use crate::detect::Step;
use crate::limits;
use crate::network::Policy;

/// The error is steady once the truth has held for this many times 1/δ steps.
const STEADY_MEMORIES: f64 = 7.0;

/// A population on a policy, with a step size and a truth, from uniform beliefs up to some step.
#[derive(Debug, Clone, Copy)]
pub struct Experiment<'a> {
    pub(crate) population: &'a Population,
    pub(crate) policy: &'a Policy,
    pub(crate) step: Step,
    pub(crate) timeline: &'a Timeline,
    pub(crate) steps: u64,
}

impl<'a> Experiment<'a> {
    /// Checks that the parts fit.
    pub fn new(
        population: &'a Population,
        policy: &'a Policy,
        step: Step,
        timeline: &'a Timeline,
        steps: u64,
    ) -> Result<Self, TheoryError> {
        if policy.agents() != population.agents()
            || timeline.changes().iter().any(|&(_, truth)| truth >= population.hypotheses())
        {
            return Err(TheoryError::Mismatch);
        } else if !(1..=limits::STEPS).contains(&steps) {
            return Err(TheoryError::StepCount(steps));
        }
        Ok(Self { population, policy, step, timeline, steps })
    }

    /// The default number of steps, 10/δ, after which the start has faded to 5e-5.
    pub fn default_steps(delta: f64) -> u64 {
        (10.0 / delta * (1.0 - 1e-12)).ceil() as u64
    }

    /// The number of steps.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The truth at the last step, and the first step of its stretch: `(first step, hypothesis)`.
    pub fn last_truth(&self) -> (u64, usize) {
        self.timeline.at(self.steps)
    }

    /// The first step at which the last truth has held for 7/δ steps, if the run gets there. A classic run never does.
    pub fn steady_from(&self) -> Option<u64> {
        let held = (STEADY_MEMORIES / self.step.gain() * (1.0 - 1e-12)).ceil() as u64;
        Some(held.saturating_add(self.last_truth().0 - 1))
            .filter(|&step| step <= self.steps && self.step != Step::CLASSIC)
    }

    /// Round steps that show the error curve: every step just after a change, and about a hundred per stretch later.
    pub fn landmarks(&self) -> Vec<u64> {
        let mut steps = Vec::new();
        for (first, last, _) in self.timeline.stretches(self.steps) {
            let (length, mut held) = (last - first + 1, 0);
            while held < length {
                let widest = (held / 10).min(length / 100).max(1);
                let decade = 10_u64.pow(widest.ilog10());
                let spacing =
                    decade * [5, 2, 1].into_iter().find(|digit| digit * decade <= widest).unwrap_or(1);
                held = (held + 1).next_multiple_of(spacing).min(length);
                steps.push(first - 1 + held);
            }
        }
        steps
    }

    /// Fails unless there are some agents, all distinct and in the population.
    pub(crate) fn check_agents(&self, agents: &[usize]) -> Result<(), TheoryError> {
        let mut unseen = vec![true; self.population.agents()];
        let distinct = agents.iter().all(|&agent| unseen.get_mut(agent).is_some_and(std::mem::take));
        if distinct && !agents.is_empty() { Ok(()) } else { Err(TheoryError::Mismatch) }
    }

    /// The number of past steps whose evidence still counts: those that have faded by less than 1e-10.
    pub(crate) fn horizon(&self) -> usize {
        let fading = -self.step.memory().ln();
        (if fading > 0.0 { (23.0 / fading).floor() + 1.0 } else { f64::INFINITY }).min(self.steps as f64)
            as usize
    }

    /// Row m holds each agent's c/δ = (1 − δ)^m (A^(m+1))\[l,k\], for m up to the horizon.
    pub(crate) fn coefficients(&self, agent: usize) -> Vec<f64> {
        let agents = self.policy.agents();
        let (mut table, mut previous) = (vec![0.0; self.horizon() * agents], vec![0.0; agents]);
        previous[agent] = 1.0;
        for row in table.chunks_mut(agents) {
            if self.policy.is_plain_average() {
                row.fill(previous.iter().sum::<f64>() / agents as f64);
            } else {
                self.policy.multiply(&previous, row);
            }
            // Flushing what cannot matter keeps subnormal numbers out of the loop.
            previous.iter_mut().zip(row).for_each(|(next, &mut now)| {
                *next = if now > 1e-100 { self.step.memory() * now } else { 0.0 }
            });
        }
        table
    }
}
