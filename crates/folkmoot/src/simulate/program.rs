//! An experiment in the form that the kernel runs.
//!
//! For each agent the kernel holds H − 1 *ratios*, log(μ(θ₀) / μ(θ)) / δ. The *favoured*
//! hypothesis θ₀ is the truth, and θ is each other one in order. Ratios need no exp and no
//! normalisation, and an agent errs when any of its own is at or below the tie margin.

use std::collections::BTreeMap;
use std::ops::Range;

use super::error::SimulateError;
use super::random::LANES;
use super::reading::Reading;
use super::sampler::Sampler;
use super::variates::NEAR;
use crate::limits;
use crate::theory::{Experiment, Sensor};
use crate::vectors::real::Real;

/// Below this δ, and in classic runs, rounding in `f32` would add up to more than a tie.
const MIN_SINGLE_DELTA: f64 = 2e-4;
/// Evidence that is relayed over more links than this could underflow in `f32`.
const MAX_SINGLE_DEPTH: usize = 16;

/// A [`Program`] in the precision that its experiment needs.
#[derive(Debug, Clone)]
pub(super) enum Compiled {
    Single(Program<f32>),
    Double(Program<f64>),
}

impl Compiled {
    /// `counted` lists the agents whose errors are counted. The ratios favour `favoured`
    /// throughout if it is given, and otherwise the truth at each step.
    pub fn new(
        experiment: &Experiment,
        counted: &[usize],
        favoured: Option<usize>,
    ) -> Result<Self, SimulateError> {
        experiment.check_agents(counted)?;
        check_size(experiment)?;
        if needs_double(experiment) {
            Ok(Self::Double(Program::new(experiment, counted, favoured)))
        } else {
            Ok(Self::Single(Program::new(experiment, counted, favoured)))
        }
    }

    /// About the seconds that one trial takes on one core.
    pub fn trial_cost(&self, steps: u64) -> f64 {
        let nanoseconds = match self {
            Self::Single(program) => program.step_nanoseconds(),
            Self::Double(program) => program.step_nanoseconds(),
        };
        1e-9 * nanoseconds * steps as f64 / LANES as f64
    }
}

pub(super) fn check_size(experiment: &Experiment) -> Result<(), SimulateError> {
    let population = experiment.population;
    if population.agents() * population.hypotheses() > limits::SIMULATED_RATIOS {
        return Err(SimulateError::TooManyRatios);
    }
    Ok(())
}

pub(super) fn needs_double(experiment: &Experiment) -> bool {
    // An agent that cannot tell two hypotheses apart only passes their ratio on, and shrinks it.
    let sensors = experiment.population.kinds();
    let relayed_far = experiment.depth > MAX_SINGLE_DEPTH && sensors.iter().any(has_equal_laws);
    let forgets_slowly = 1.0 - experiment.step.memory() < MIN_SINGLE_DELTA;
    relayed_far || forgets_slowly
}

pub(super) fn has_equal_laws(sensor: &Sensor) -> bool {
    let laws = sensor.model();
    (1..laws.len()).any(|index| laws[..index].contains(&laws[index]))
}

/// One term of an agent's weighted average.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link<R> {
    /// The row of the first ratio of the agent that is heard.
    pub source: u32,
    pub weight: R,
}

/// One agent's update: λ = Σ weight · source, and then λ − decay · λ + x for the evidence x.
#[derive(Debug, Clone)]
pub(super) struct Listener<R> {
    /// Its part of [`Program::links`].
    pub links: Range<usize>,
    /// δ, corrected for the rounding of the weights.
    pub decay: R,
    /// Its kind of sensor, which indexes a phase's samplers and readings.
    pub kind: usize,
    /// Its place among a step's counts, if its errors are counted.
    pub column: Option<usize>,
}

/// What the agents observe while one hypothesis holds.
#[derive(Debug, Clone)]
pub(super) struct Phase<R> {
    /// By kind of sensor.
    pub samplers: Vec<Sampler>,
    /// By kind of sensor.
    pub readings: Vec<Reading<R>>,
    /// The tie margins, by agent and then ratio.
    pub margins: Vec<R>,
}

impl<R: Real> Phase<R> {
    fn new(experiment: &Experiment, favoured: usize, holding: usize) -> Self {
        let population = experiment.population;
        let mut samplers = Vec::new();
        let mut readings = Vec::new();
        for sensor in population.kinds() {
            let data = &sensor.data()[holding];
            let reading = Reading::new(sensor, favoured, data);
            samplers.push(match Sampler::plain(data) {
                Sampler::Laplace if reading.is_flat_beyond(NEAR) => Sampler::NearLaplace,
                sampler => sampler,
            });
            readings.push(reading);
        }

        let by_ratio = tie_margins(experiment, favoured);
        let mut margins = Vec::new();
        for agent in 0..population.agents() {
            margins.extend(by_ratio.iter().map(|by_agent| R::round(by_agent[agent])));
        }

        Self {
            samplers,
            readings,
            margins,
        }
    }
}

/// The tie margins, by ratio and then agent.
pub(super) fn tie_margins(experiment: &Experiment, favoured: usize) -> Vec<Vec<f64>> {
    let others = experiment.population.others(favoured);
    others
        .map(|other| experiment.tie_margins(favoured, other))
        .collect()
}

/// Everything about an experiment that the kernel reads.
#[derive(Debug, Clone)]
pub(super) struct Program<R> {
    /// The number of ratios that each agent holds.
    pub ratios: usize,
    /// By agent.
    pub listeners: Vec<Listener<R>>,
    pub links: Vec<Link<R>>,
    /// If every weight is 1/N, the links of the one average that all agents hear. It is kept in
    /// the rows after the last agent's, and cuts the work of a step from N² to N.
    pub average: Option<Range<usize>>,
    /// By the hypothesis that holds.
    pub phases: BTreeMap<usize, Phase<R>>,
    /// The number of agents whose errors are counted.
    pub columns: usize,
}

impl<R: Real> Program<R> {
    fn new(experiment: &Experiment, counted: &[usize], favoured: Option<usize>) -> Self {
        let mut program = Self {
            ratios: experiment.population.hypotheses() - 1,
            listeners: Vec::new(),
            links: Vec::new(),
            average: None,
            phases: BTreeMap::new(),
            columns: counted.len(),
        };

        program.add_listeners(experiment);
        for (column, &agent) in counted.iter().enumerate() {
            program.listeners[agent].column = Some(column);
        }

        for stretch in experiment.timeline.stretches(experiment.steps) {
            let holding = stretch.truth;
            let phase = || Phase::new(experiment, favoured.unwrap_or(holding), holding);
            program.phases.entry(holding).or_insert_with(phase);
        }
        program
    }

    fn add_listeners(&mut self, experiment: &Experiment) {
        let policy = experiment.policy;
        let population = experiment.population;
        let mut average_sum = None;
        if policy.is_plain_average() {
            let links = self.add_links(policy.heard_by(0));
            average_sum = Some(self.weight_sum(&links));
            self.average = Some(links);
        }

        for (agent, &kind) in population.kind_of().iter().enumerate() {
            let links = if self.average.is_some() {
                self.add_links([(population.agents(), 1.0)])
            } else {
                self.add_links(policy.heard_by(agent))
            };

            // Rounded weights do not sum to exactly 1, and at a small δ the gap would rival δ.
            // So the decay is the one with (1 − decay) · sum = 1 − δ.
            let sum = average_sum.unwrap_or_else(|| self.weight_sum(&links));
            self.listeners.push(Listener {
                links,
                decay: R::round(1.0 - experiment.step.memory() / sum),
                kind,
                column: None,
            });
        }
    }

    /// Appends a link for each `(agent, weight)`, and returns where they are.
    fn add_links(&mut self, heard: impl IntoIterator<Item = (usize, f64)>) -> Range<usize> {
        let start = self.links.len();
        for (agent, weight) in heard {
            self.links.push(Link {
                source: (agent * self.ratios) as u32,
                weight: R::round(weight),
            });
        }
        start..self.links.len()
    }

    fn weight_sum(&self, links: &Range<usize>) -> f64 {
        let links = &self.links[links.clone()];
        links.iter().map(|link| link.weight.into()).sum()
    }

    /// About the time that one step of a batch takes.
    fn step_nanoseconds(&self) -> f64 {
        let agents = self.listeners.len();
        let sampling = 15 * agents;
        // A row is read for each link, and each agent adapts and stores its own.
        let rows = self.ratios * (self.links.len() + 2 * agents);
        (sampling + rows * size_of::<R>() / size_of::<f32>()) as f64
    }
}
