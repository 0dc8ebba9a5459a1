//! One run of a study: who observes what, on which policy, and for how long.

use super::{Population, TheoryError, Timeline};
use crate::detect::Step;
use crate::limits;
use crate::network::Policy;

/// The error is steady once the truth has held for this many times 1/δ steps.
const STEADY_MEMORIES: f64 = 7.0;

/// A ratio within this share of one step's evidence counts as a tie, so that rounding does not decide.
const TIE: f64 = 1e-4;

/// A population on a policy, with a step size and a truth, from uniform beliefs up to some step.
#[derive(Debug, Clone, Copy)]
pub struct Experiment<'a> {
    pub(crate) population: &'a Population,
    pub(crate) policy: &'a Policy,
    pub(crate) step: Step,
    pub(crate) timeline: &'a Timeline,
    pub(crate) steps: u64,
    /// No news takes more steps than this to cross the network.
    pub(crate) depth: usize,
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
            || timeline
                .changes()
                .iter()
                .any(|&(_, truth)| truth >= population.hypotheses())
        {
            return Err(TheoryError::Mismatch);
        } else if !(1..=limits::STEPS).contains(&steps) {
            return Err(TheoryError::StepCount(steps));
        }
        Ok(Self {
            population,
            policy,
            step,
            timeline,
            steps,
            depth: policy.diameter_bound(),
        })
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

    /// The steps at which the truth changes.
    pub fn changes(&self) -> impl Iterator<Item = u64> + '_ {
        self.timeline
            .stretches(self.steps)
            .skip(1)
            .map(|(first, _, _)| first)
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
                let spacing = decade
                    * [5, 2, 1]
                        .into_iter()
                        .find(|digit| digit * decade <= widest)
                        .unwrap_or(1);
                held = (held + 1).next_multiple_of(spacing).min(length);
                steps.push(first - 1 + held);
            }
        }
        steps
    }

    /// Fails unless there are some agents, all distinct and in the population.
    pub(crate) fn check_agents(&self, agents: &[usize]) -> Result<(), TheoryError> {
        let mut unseen = vec![true; self.population.agents()];
        let distinct = agents
            .iter()
            .all(|&agent| unseen.get_mut(agent).is_some_and(std::mem::take));
        if distinct && !agents.is_empty() {
            Ok(())
        } else {
            Err(TheoryError::Mismatch)
        }
    }

    /// The number of past steps whose evidence still counts: the time to fade by 1e-10, and to spread from afar.
    pub(crate) fn horizon(&self) -> usize {
        let fading = (-self.step.memory().ln()).abs();
        (23.0 / fading + self.depth as f64 * (1.0 + 1.5 / fading.sqrt()) + 1.0)
            .min(self.steps as f64) as usize
    }

    /// For each agent, the log-belief ratio of `truth` to `other`, over δ, at or below which it has erred.
    ///
    /// That is 1e-4 of the most that one step's evidence weighs by the time it reaches the agent. One margin for
    /// all would swallow the small ratios far from a strong sensor. Only laws with atoms can tie, so only they count.
    pub fn tie_margins(&self, truth: usize, other: usize) -> Vec<f64> {
        let evidence = self
            .population
            .kinds()
            .iter()
            .map(|sensor| sensor.evidence(truth, other, truth));
        let sizes: Vec<f64> = evidence
            .map(|evidence| {
                if evidence.atoms().0 {
                    TIE * evidence.magnitude()
                } else {
                    0.0
                }
            })
            .collect();
        let mut sent: Vec<f64> = self
            .population
            .kind_of()
            .iter()
            .map(|&kind| sizes[kind])
            .collect();
        let mut margins = vec![0.0; sent.len()];
        for _ in 0..self.horizon() {
            if sent.iter().copied().fold(0.0, f64::max)
                <= 1.01 * margins.iter().copied().fold(f64::INFINITY, f64::min)
            {
                break;
            }
            let heard = |to: usize| {
                self.policy
                    .heard_by(to)
                    .map(|(from, weight)| weight * sent[from])
                    .sum::<f64>()
            };
            sent = (0..sent.len()).map(heard).collect();
            for (margin, size) in margins.iter_mut().zip(&mut sent) {
                (*margin, *size) = (
                    size.max(*margin),
                    if *size > 1e-100 {
                        self.step.memory() * *size
                    } else {
                        0.0
                    },
                );
            }
        }
        margins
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
                *next = if now > 1e-100 {
                    self.step.memory() * now
                } else {
                    0.0
                }
            });
        }
        table
    }
}
