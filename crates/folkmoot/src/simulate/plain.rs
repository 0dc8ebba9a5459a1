//! Counting errors over independent trials.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::{Batch, Draw};
use super::program::{Program, Real, needs_double};
use super::random::{LANES, Streams};
use super::{SimulateError, Trials};
use crate::limits;
use crate::theory::{Experiment, Stretch, measured_adaptation_time};

/// The trials that a thread's 32-bit counts can take.
const MOST_AT_ONCE: u64 = 1 << 31;

/// A [`Program`] in the precision that its experiment needs.
#[derive(Debug, Clone)]
pub(super) enum Compiled {
    Single(Program<f32>),
    Double(Program<f64>),
}

impl Compiled {
    pub fn new(
        experiment: &Experiment,
        agents: &[usize],
        favoured: Option<usize>,
    ) -> Result<Self, SimulateError> {
        experiment.check_agents(agents)?;
        if experiment.population.agents() * experiment.population.hypotheses()
            > limits::SIMULATED_RATIOS
        {
            return Err(SimulateError::TooManyRatios);
        }
        Ok(match needs_double(experiment) {
            false => Self::Single(Program::new(experiment, agents, favoured)),
            true => Self::Double(Program::new(experiment, agents, favoured)),
        })
    }

    /// About the seconds that one trial takes on one core.
    pub fn trial_cost(&self, steps: u64) -> f64 {
        let step_cost = match self {
            Self::Single(program) => program.step_cost(),
            Self::Double(program) => program.step_cost(),
        };
        1e-9 * step_cost * steps as f64 / LANES as f64
    }
}

/// The plain estimator. Its memory does not depend on the number of trials.
#[derive(Debug, Clone)]
pub struct Plain<'a> {
    experiment: Experiment<'a>,
    compiled: Compiled,
    agents: Vec<usize>,
    seed: u64,
    pub(super) level: Level,
}

impl<'a> Plain<'a> {
    /// Prepares to count the errors of the given agents, which must be distinct.
    pub fn new(
        experiment: Experiment<'a>,
        agents: &[usize],
        seed: u64,
    ) -> Result<Self, SimulateError> {
        if experiment.steps * agents.len() as u64 > limits::SIMULATED_CELLS {
            return Err(SimulateError::TooLarge);
        }
        Ok(Self {
            experiment,
            compiled: Compiled::new(&experiment, agents, None)?,
            agents: agents.to_vec(),
            seed,
            level: Level::new(),
        })
    }

    /// About the seconds that one trial takes on one core.
    pub fn trial_cost(&self) -> f64 {
        self.compiled.trial_cost(self.experiment.steps)
    }

    /// The trials that one thread runs at once. Ranges that are multiples of it waste no work.
    pub fn grain(&self) -> u64 {
        LANES as u64
    }

    /// Runs some trials.
    pub fn run(&self, trials: Range<u64>) -> Counts {
        let cells = self.experiment.steps as usize * self.agents.len();
        let mut errors = vec![0; cells];
        for start in trials.clone().step_by(MOST_AT_ONCE as usize) {
            let (next, end) = (
                AtomicU64::new(0),
                trials.end.min(start.saturating_add(MOST_AT_ONCE)),
            );
            let batches = (end - start).div_ceil(LANES as u64);
            let work = |_| {
                let mut counts = vec![0; cells];
                while let Some(batch) =
                    Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&batch| batch < batches)
                {
                    let trials = start + batch * LANES as u64..end;
                    match &self.compiled {
                        Compiled::Single(program) => {
                            drop(self.run_batch(program, trials, &mut counts))
                        }
                        Compiled::Double(program) => {
                            drop(self.run_batch(program, trials, &mut counts))
                        }
                    }
                }
                counts
            };
            for counts in (0..batches.min(rayon::current_num_threads() as u64))
                .into_par_iter()
                .map(work)
                .collect::<Vec<_>>()
            {
                errors
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, count)| *total += u64::from(count));
            }
        }
        Counts {
            seed: self.seed,
            agents: self.agents.clone(),
            trials: Trials::of(trials),
            errors,
        }
    }

    /// Runs the first 64 of the trials.
    pub(super) fn run_batch<R: Real>(
        &self,
        program: &Program<R>,
        trials: Range<u64>,
        counts: &mut [u32],
    ) -> Batch<R> {
        let mut batch = Batch::new(
            program,
            self.level,
            Streams::new(self.seed, trials.start, 1),
            trials.end - trials.start,
        );
        let (mut favoured, columns) = (None, program.columns);
        for Stretch { first, last, truth } in
            self.experiment.timeline.stretches(self.experiment.steps)
        {
            favoured
                .replace(truth)
                .into_iter()
                .for_each(|old| batch.rebase(program, old, truth));
            let (phase, counts) = (
                &program.phases[&truth],
                &mut counts[(first - 1) as usize * columns..last as usize * columns],
            );
            let (early, final_step) = counts.split_at_mut(counts.len() - columns);
            // The first sweep ends the step before this stretch, which has been counted under its own truth.
            batch.sweep(program, phase, Draw::Plain, &mut vec![0; columns]);
            batch.sweep(program, phase, Draw::Plain, early);
            batch.sweep(program, phase, Draw::Nothing, final_step);
        }
        batch
    }

    /// The adaptation time of the mean error over the agents counted. `None` if the run is not steady, or the
    /// trials are too few to tell the level in question from the steady error.
    pub fn measured_adaptation_time(&self, counts: &Counts, epsilon: f64) -> Option<u64> {
        let (since, steady_from) = (
            self.experiment.last_stretch().first,
            self.experiment.steady_from()?,
        );
        let tries = (counts.trials() * counts.agents.len() as u64) as f64;
        let means = counts
            .errors
            .chunks(counts.agents.len())
            .map(|row| row.iter().sum::<u64>() as f64 / tries);
        let steady = means.clone().skip(steady_from as usize - 1).sum::<f64>()
            / (self.experiment.steps + 1 - steady_from) as f64;
        if steady.powf(1.0 - epsilon) - steady <= 5.0 * (steady / counts.trials() as f64).sqrt() {
            return None;
        }
        let curve: Vec<(u64, f64)> = (1..)
            .zip(means.skip(since as usize - 1).map(f64::ln))
            .collect();
        measured_adaptation_time(&curve, steady.ln(), epsilon)
    }
}

/// An error probability from a count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The share of trials with an error.
    pub error: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// A one-sided 95% upper limit: Wilson's, or the exact one if that is larger, as when no error was seen.
    pub upper_limit: f64,
}

/// The errors of some agents at each step, over some trials.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    seed: u64,
    agents: Vec<usize>,
    trials: Trials,
    /// By step, then agent.
    errors: Vec<u64>,
}

impl Counts {
    /// Adds the counts of other trials of the same simulation.
    pub fn merge(&mut self, other: &Self) -> Result<(), SimulateError> {
        if (self.seed, &self.agents, self.errors.len())
            != (other.seed, &other.agents, other.errors.len())
        {
            return Err(SimulateError::Unlike);
        }
        self.trials = self.trials.merged(&other.trials)?;
        self.errors
            .iter_mut()
            .zip(&other.errors)
            .for_each(|(total, count)| *total += count);
        Ok(())
    }

    /// The number of trials.
    pub fn trials(&self) -> u64 {
        self.trials.count()
    }

    /// The errors at a step from 1, for the agent at a place in the list of those counted.
    pub fn errors(&self, step: u64, place: usize) -> u64 {
        self.errors[(step - 1) as usize * self.agents.len()..][..self.agents.len()][place]
    }

    /// The same as a probability. There must be at least one trial.
    pub fn estimate(&self, step: u64, place: usize) -> Estimate {
        const Z: f64 = 1.644_853_626_951_472;
        let trials = self.trials() as f64;
        let error = self.errors(step, place) as f64 / trials;
        let (variance, shift) = (error * (1.0 - error) / trials, 0.5 * Z * Z / trials);
        let wilson =
            (error + shift + (Z * Z * variance + shift * shift).sqrt()) / (1.0 + 2.0 * shift);
        Estimate {
            error,
            standard_error: variance.sqrt(),
            upper_limit: wilson.clamp(-(0.05_f64.ln() / trials).exp_m1(), 1.0),
        }
    }
}
