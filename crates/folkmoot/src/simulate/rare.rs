//! Importance sampling for the error at the last step.
//!
//! There is a tilt j for each agent of interest and wrong hypothesis. It weights each past observation by
//! exp(ŝ c x), which centres that agent's ratio λ_j on zero. The trials take the tilts in turn, and an error counts
//! 1 / mean_j exp(ŝ_j λ_j − K_j(ŝ_j)). The estimate is unbiased, whatever the tilts are.

use std::ops::Range;

use fearless_simd::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::{Batch, Draw};
use super::plain::Compiled;
use super::program::{Program, Real};
use super::random::{LANES, Streams};
use super::sampler::Sampler;
use super::{SimulateError, Trials};
use crate::limits;
use crate::theory::{Evidence, Experiment, Stretch, log_add};

/// The most batches that share one working-out of each step's tilted laws.
const MOST_BATCHES: usize = 32;
/// Weights are summed as multiples of this, so that the order of the sum cannot matter.
const QUANTUM: f64 = 1.0 / (1_u64 << 58) as f64;
/// An estimate that rests on fewer effective trials than this is not to be trusted.
const TRUSTED_SAMPLE: f64 = 100.0;

#[derive(Debug, Clone)]
struct Tilt {
    agent: usize,
    /// The wrong hypothesis, and its place among the ratios.
    other: usize,
    ratio: usize,
    /// ŝ, for ratios over δ, and K(ŝ).
    slope: f64,
    log_normaliser: f64,
}

/// The rare-event estimator.
#[derive(Debug, Clone)]
pub struct Rare<'a> {
    experiment: Experiment<'a>,
    compiled: Compiled,
    agents: Vec<usize>,
    tilts: Vec<Tilt>,
    /// For each agent, the log of Chernoff's bound on its error, which is the unit of its weights.
    log_units: Vec<f64>,
    seed: u64,
}

impl<'a> Rare<'a> {
    /// Finds the tilts for the given agents, which must be distinct. `proceed` is as for [`Experiment::errors`].
    pub fn new(
        experiment: Experiment<'a>,
        agents: &[usize],
        seed: u64,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, SimulateError> {
        let (population, truth) = (experiment.population, experiment.last_stretch().truth);
        let compiled = Compiled::new(&experiment, agents, Some(truth))?;
        // With every weight 1/N, all agents hold the same ratios.
        let distinct = if experiment.policy.is_plain_average() {
            &agents[..1]
        } else {
            agents
        };
        if (4 * distinct.len() * population.hypotheses() * agents.len()) as u64
            > limits::SIMULATED_CELLS
        {
            return Err(SimulateError::TooLarge);
        }
        let (errors, mut tilts) = (
            experiment.errors(distinct, &[experiment.steps], proceed)?,
            Vec::new(),
        );
        let margins: Vec<_> = population
            .others(truth)
            .map(|other| experiment.tie_margins(truth, other))
            .collect();
        for (&agent, error) in distinct.iter().zip(errors.iter().flatten()) {
            for (ratio, (other, tail)) in population.others(truth).zip(&error.pairwise).enumerate()
            {
                // Where only a tie can be an error there is no saddlepoint, and the margin sets the scale.
                let tie_slope = Some(-margins[ratio][agent].recip())
                    .filter(|slope| slope.is_finite())
                    .unwrap_or(-1.0);
                let slope = if tail.tilt == f64::NEG_INFINITY {
                    tie_slope
                } else {
                    tail.tilt.min(0.0)
                };
                tilts.push(Tilt {
                    agent,
                    other,
                    ratio,
                    slope,
                    log_normaliser: 0.0,
                });
            }
        }
        tilts
            .par_iter_mut()
            .for_each(|tilt| normalise(&experiment, tilt));
        let log_bound =
            |tilt: &Tilt| tilt.log_normaliser - tilt.slope * margins[tilt.ratio][tilt.agent];
        let by_agent = tilts
            .chunks(margins.len())
            .map(|own| own.iter().map(log_bound).fold(f64::NEG_INFINITY, f64::max));
        let log_units = by_agent.cycle().take(agents.len()).collect();
        Ok(Self {
            experiment,
            compiled,
            agents: agents.to_vec(),
            tilts,
            log_units,
            seed,
        })
    }

    /// The fewest consecutive trials that give an estimate: two for each tilt.
    pub fn least_trials(&self) -> u64 {
        2 * self.tilts.len() as u64
    }

    /// About the seconds that one trial takes on one core.
    pub fn trial_cost(&self) -> f64 {
        2.0 * self.compiled.trial_cost(self.experiment.steps)
    }

    /// A number of trials that keeps the vector lanes full.
    pub fn grain(&self) -> u64 {
        (self.tilts.len() * LANES) as u64
    }

    /// Runs some trials.
    pub fn run(&self, trials: Range<u64>) -> Weights {
        let (stride, population) = (self.tilts.len() as u64, self.experiment.population);
        let at_once = (LANES
            * (20_000 / (population.agents() * population.hypotheses())).clamp(1, MOST_BATCHES))
            as u64;
        let stratum = |index: u64| {
            let first = trials
                .start
                .saturating_add((index + stride - trials.start % stride) % stride);
            let count = trials.end.saturating_sub(first).div_ceil(stride);
            let part = |part: u64| {
                let (tilt, first, count) = (
                    &self.tilts[index as usize],
                    first + part * at_once * stride,
                    at_once.min(count - part * at_once),
                );
                match &self.compiled {
                    Compiled::Single(program) => self.run_tilted(program, tilt, first, count),
                    Compiled::Double(program) => self.run_tilted(program, tilt, first, count),
                }
            };
            (0..count.div_ceil(at_once))
                .into_par_iter()
                .map(part)
                .reduce(
                    || Stratum::empty(self.agents.len()),
                    |sum, part| sum.plus(&part),
                )
        };
        let strata = (0..stride).into_par_iter().map(stratum).collect();
        Weights {
            seed: self.seed,
            agents: self.agents.clone(),
            log_units: self.log_units.clone(),
            trials: Trials::of(trials),
            strata,
        }
    }

    /// Runs `count` trials under one tilt, from `first` on.
    fn run_tilted<R: Real>(
        &self,
        program: &Program<R>,
        tilt: &Tilt,
        first: u64,
        count: u64,
    ) -> Stratum {
        let (
            Experiment {
                population,
                timeline,
                steps,
                ..
            },
            stride,
        ) = (self.experiment, self.tilts.len() as u64);
        let lanes = |done: u64| (count - done).min(LANES as u64);
        let batch = |done: u64| {
            (
                lanes(done),
                Batch::new(
                    program,
                    Level::new(),
                    Streams::new(self.seed, first + done * stride, stride),
                    lanes(done),
                ),
            )
        };
        let mut batches: Vec<_> = (0..count).step_by(LANES).map(batch).collect();
        let (table, mut unused) = (
            self.experiment.coefficients(tilt.agent),
            vec![0; program.columns],
        );
        for Stretch {
            first,
            last,
            truth: holding,
        } in timeline.stretches(steps)
        {
            let (phase, evidence) = (
                &program.phases[&holding],
                tilted_evidence(&self.experiment, tilt, holding),
            );
            let sampler = |(&coefficient, &kind): (&f64, &usize)| {
                Sampler::tilted(
                    &population.kinds()[kind].data()[holding],
                    &evidence[kind],
                    tilt.slope * coefficient,
                )
            };
            for age in (steps - last..=steps - first).rev() {
                let row = table.chunks(population.agents()).nth(age as usize);
                let samplers: Option<Vec<Sampler>> =
                    row.map(|row| row.iter().zip(population.kind_of()).map(sampler).collect());
                let draw = samplers.as_deref().map_or(Draw::Plain, Draw::Tilted);
                unused.fill(0);
                batches
                    .iter_mut()
                    .for_each(|(_, batch)| batch.sweep(program, phase, draw, &mut unused));
            }
        }

        let (phase, mut stratum) = (
            &program.phases[&self.experiment.last_stretch().truth],
            Stratum {
                trials: count,
                ..Stratum::empty(self.agents.len())
            },
        );
        for (lanes, mut batch) in batches {
            batch.sweep(program, phase, Draw::Nothing, &mut unused);
            for lane in 0..lanes as usize {
                let log_density = |tilt: &Tilt| {
                    tilt.slope * batch.ratios(program, tilt.agent)[tilt.ratio][lane].into()
                        - tilt.log_normaliser
                };
                let log_weight = (stride as f64).ln()
                    - self
                        .tilts
                        .iter()
                        .map(log_density)
                        .fold(f64::NEG_INFINITY, log_add);
                for ((&agent, log_unit), sums) in self
                    .agents
                    .iter()
                    .zip(&self.log_units)
                    .zip(&mut stratum.sums)
                {
                    if batch
                        .ratios(program, agent)
                        .iter()
                        .zip(&phase.margins[agent * program.ratios..])
                        .any(|(row, &margin)| row[lane].into() <= margin.into())
                    {
                        let weight = (log_weight - log_unit).exp();
                        *sums = [
                            sums[0].saturating_add((weight / QUANTUM) as u128),
                            sums[1].saturating_add((weight * weight / QUANTUM) as u128),
                        ];
                    }
                }
            }
        }
        stratum
    }
}

/// Each kind's evidence for the last truth against a tilt's hypothesis, while `holding` holds.
fn tilted_evidence(experiment: &Experiment, tilt: &Tilt, holding: usize) -> Vec<Evidence> {
    experiment
        .population
        .kinds()
        .iter()
        .map(|sensor| sensor.evidence(experiment.last_stretch().truth, tilt.other, holding))
        .collect()
}

/// Sums K(ŝ) term by term, since any error in it would be a bias. It eases an ŝ that is just outside the domain.
fn normalise(experiment: &Experiment, tilt: &mut Tilt) {
    let (
        Experiment {
            population,
            timeline,
            steps,
            ..
        },
        table,
    ) = (*experiment, experiment.coefficients(tilt.agent));
    for easing in (0..60)
        .map(|attempt| 1.0 - 0.02 * f64::from(attempt))
        .chain([0.0])
    {
        tilt.slope *= easing.max(0.0);
        tilt.log_normaliser = 0.0;
        for Stretch {
            first,
            last,
            truth: holding,
        } in timeline.stretches(steps)
        {
            let evidence = tilted_evidence(experiment, tilt, holding);
            let rows = table
                .chunks(population.agents())
                .skip((steps - last) as usize)
                .take((last + 1 - first) as usize);
            let terms = rows.flat_map(|row| row.iter().zip(population.kind_of()));
            tilt.log_normaliser += terms
                .map(|(coefficient, &kind)| evidence[kind].at(tilt.slope * coefficient).value)
                .sum::<f64>();
        }
        if tilt.log_normaliser.is_finite() {
            return;
        }
    }
}

/// The trials of one tilt, with each agent's sum of error weights and of their squares.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Stratum {
    trials: u64,
    sums: Vec<[u128; 2]>,
}

impl Stratum {
    fn empty(agents: usize) -> Self {
        Self {
            trials: 0,
            sums: vec![[0; 2]; agents],
        }
    }

    fn plus(&self, other: &Self) -> Self {
        let sums = self
            .sums
            .iter()
            .zip(&other.sums)
            .map(|(own, other)| [0, 1].map(|power| own[power].saturating_add(other[power])));
        Self {
            trials: self.trials + other.trials,
            sums: sums.collect(),
        }
    }
}

/// An error probability from weighted trials.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RareEstimate {
    /// The natural log of the estimate, which is −∞ if no error was seen.
    pub log_error: f64,
    /// The natural log of its standard error.
    pub log_standard_error: f64,
    /// The natural log of Chernoff's bound on the largest pairwise error, which needs no trials.
    pub log_bound: f64,
    /// (Σw)² / Σw² over the weights of the errors.
    pub effective_sample_size: f64,
    /// Whether that is at least 100.
    pub reliable: bool,
}

/// The weighted errors of some agents at the last step, over some trials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    seed: u64,
    agents: Vec<usize>,
    log_units: Vec<f64>,
    trials: Trials,
    strata: Vec<Stratum>,
}

impl Weights {
    /// Adds the weights of other trials of the same simulation.
    pub fn merge(&mut self, other: &Self) -> Result<(), SimulateError> {
        if (self.seed, &self.agents, &self.log_units, self.strata.len())
            != (
                other.seed,
                &other.agents,
                &other.log_units,
                other.strata.len(),
            )
        {
            return Err(SimulateError::Unlike);
        }
        self.trials = self.trials.merged(&other.trials)?;
        self.strata
            .iter_mut()
            .zip(&other.strata)
            .for_each(|(own, other)| *own = own.plus(other));
        Ok(())
    }

    /// The number of trials.
    pub fn trials(&self) -> u64 {
        self.trials.count()
    }

    /// The error of the agent at a place in the list of those of interest. `None` if some tilt has under two trials.
    pub fn estimate(&self, place: usize) -> Option<RareEstimate> {
        let (mut error, mut variance, mut total, mut total_squares) = (0.0, 0.0, 0.0, 0.0);
        for stratum in &self.strata {
            let (trials, [sum, squares]) = (
                Some(stratum.trials as f64).filter(|&trials| trials >= 2.0)?,
                stratum.sums[place].map(|sum| sum as f64 * QUANTUM),
            );
            error += sum / trials;
            variance += (squares - sum * sum / trials).max(0.0) / (trials * (trials - 1.0));
            (total, total_squares) = (total + sum, total_squares + squares);
        }
        let (log_bound, log_tilts) = (self.log_units[place], (self.strata.len() as f64).ln());
        let effective_sample_size = if total_squares > 0.0 {
            total * total / total_squares
        } else {
            0.0
        };
        Some(RareEstimate {
            log_error: (log_bound - log_tilts + error.ln()).min(0.0),
            log_standard_error: log_bound - log_tilts + 0.5 * variance.ln(),
            log_bound: log_bound.min(0.0),
            effective_sample_size,
            reliable: effective_sample_size >= TRUSTED_SAMPLE,
        })
    }
}
