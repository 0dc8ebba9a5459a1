//! The vector kernel against the agents that `detect` runs.

use std::collections::BTreeMap;

use fearless_simd::Level;

use super::support::{laplace_of_one_scale, law_families, levels, observe};
use crate::detect::{Detector, Step};
use crate::network::{Topology, Weighting};
use crate::simulate::plain::Plain;
use crate::simulate::program::{Compiled, Program, tie_margins};
use crate::simulate::random::Streams;
use crate::simulate::sampler::Sampler;
use crate::theory::{Experiment, Law, Population, Sensor, Timeline};
use crate::vectors::real::Real;

const SEED: u64 = 5;
const FIRST_TRIAL: u64 = 100;
/// Fewer than a batch has lanes, so that some must go uncounted.
const TRIALS: usize = 60;

/// A [`Detector`] for each trial, on the observations that the kernel draws.
struct Reference<'a> {
    experiment: Experiment<'a>,
    level: Level,
    streams: Streams,
    detectors: Vec<Detector>,
}

impl<'a> Reference<'a> {
    fn new(experiment: Experiment<'a>, level: Level) -> Self {
        let hypotheses = experiment.population.hypotheses();
        let detector = Detector::new(experiment.policy.clone(), hypotheses, experiment.step);
        Self {
            experiment,
            level,
            streams: Streams::new(SEED, FIRST_TRIAL, 1),
            detectors: vec![detector.unwrap(); TRIALS],
        }
    }

    fn step(&mut self, truth: usize) {
        let population = self.experiment.population;
        let mut by_trial = vec![Vec::new(); TRIALS];
        for &kind in population.kind_of() {
            let sensor = &population.kinds()[kind];
            let data = &sensor.data()[truth];
            let observations = observe(self.level, &mut self.streams, &Sampler::plain(data), data);
            for (evidence, observation) in by_trial.iter_mut().zip(observations) {
                let laws = sensor.model().iter();
                evidence.extend(laws.map(|law| law.log_likelihood(observation)));
            }
        }

        for (detector, evidence) in self.detectors.iter_mut().zip(by_trial) {
            detector.step(&evidence).unwrap();
        }
    }

    /// An agent's ratios, as the kernel holds them.
    fn ratios(&self, trial: usize, agent: usize, truth: usize) -> Vec<f64> {
        let scores = &self.detectors[trial].agents()[agent].scores;
        let gain = self.experiment.step.gain();
        let others = self.experiment.population.others(truth);
        others
            .map(|other| (scores[truth] - scores[other]) / gain)
            .collect()
    }

    /// The trials in which an agent errs, with `slack` added to the margins.
    fn errors(&self, agent: usize, truth: usize, margins: &[Vec<f64>], slack: f64) -> usize {
        let errs = |&trial: &usize| {
            let mut ratios = self.ratios(trial, agent, truth).into_iter().zip(margins);
            ratios.any(|(ratio, by_agent)| ratio <= by_agent[agent] + slack)
        };
        (0..TRIALS).filter(errs).count()
    }
}

/// Checks a batch's counts at every step, and its ratios at the last.
fn assert_matches_the_agents<R: Real>(
    experiment: Experiment,
    program: &Program<R>,
    level: Level,
    tolerance: f64,
) {
    let agents = experiment.population.agents();
    let mut plain = Plain::new(experiment, &[0], SEED).unwrap();
    plain.level = level;
    let mut counts = vec![0; experiment.steps as usize * agents];
    let trials = FIRST_TRIAL..FIRST_TRIAL + TRIALS as u64;
    let batch = plain
        .run_batch(program, trials, &mut counts, &|| true)
        .unwrap();

    let mut reference = Reference::new(experiment, level);
    let mut margins_by_truth = BTreeMap::new();
    for (step, counts) in (1..).zip(counts.chunks(agents)) {
        let truth = experiment.timeline.truth_at(step);
        reference.step(truth);

        let margins = margins_by_truth
            .entry(truth)
            .or_insert_with(|| tie_margins(&experiment, truth));
        for (agent, &count) in counts.iter().enumerate() {
            // A ratio within the tolerance of its margin may fall either way.
            let fewest = reference.errors(agent, truth, margins, -tolerance);
            let most = reference.errors(agent, truth, margins, tolerance);
            assert!(
                (fewest..=most).contains(&(count as usize)),
                "{level:?}, step {step}, agent {agent}"
            );
        }
    }

    let truth = experiment.last_stretch().truth;
    for trial in 0..TRIALS {
        for agent in 0..agents {
            let rows = batch.ratios(program, agent);
            for (row, expected) in rows.iter().zip(reference.ratios(trial, agent, truth)) {
                let found: f64 = row[trial].into();
                assert!(
                    (found - expected).abs() <= tolerance,
                    "{level:?}: {found} against {expected}"
                );
            }
        }
    }
}

/// Agents and a truth, to be run on several networks.
struct Scenario {
    population: Population,
    timeline: Timeline,
}

impl Scenario {
    fn check_every_level(
        &self,
        topology: Topology,
        weighting: Weighting,
        step: Step,
        steps: u64,
        tolerance: f64,
    ) {
        let agents: Vec<usize> = (0..self.population.agents()).collect();
        let graph = topology.build(agents.len(), true, 1).unwrap();
        let policy = weighting.policy(&graph, 1).unwrap();
        let experiment =
            Experiment::new(&self.population, &policy, step, &self.timeline, steps).unwrap();
        let compiled = Compiled::new(&experiment, &agents, None).unwrap();

        for level in levels() {
            match &compiled {
                Compiled::Single(program) => {
                    assert_matches_the_agents(experiment, program, level, tolerance);
                }
                Compiled::Double(program) => {
                    assert_matches_the_agents(experiment, program, level, tolerance);
                }
            }
        }
    }
}

#[test]
fn every_instruction_set_matches_the_agents_for_every_law() {
    let mut sensors = Vec::new();
    for law in law_families() {
        let model = [0.0, 0.2, 0.5, 0.1].map(law).to_vec();
        let data = [0.05, 0.2, 0.4, 0.1].map(law).to_vec();
        sensors.push((Sensor::new(model, data).unwrap(), 1));
    }
    // Its kinks are within the reach of `near_laplace` under the last hypothesis, and no other.
    let close = [0.0, 0.0, 0.6, 0.33].map(|location| Law::Laplace {
        location,
        scale: 1.0,
    });
    sensors.push((Sensor::accurate(close.to_vec()).unwrap(), 1));
    let scenario = Scenario {
        population: Population::new(sensors).unwrap(),
        timeline: Timeline::new(vec![(1, 1), (10, 3), (11, 0), (24, 2), (30, 1)]).unwrap(),
    };

    // These take the sparse update, the shared average, and double precision.
    let slow = Step::adaptive(0.1).unwrap();
    let fast = Step::adaptive(0.3).unwrap();
    scenario.check_every_level(Topology::Random(0.3), Weighting::Random, slow, 40, 1e-5);
    scenario.check_every_level(Topology::Complete, Weighting::Uniform, fast, 40, 1e-5);
    scenario.check_every_level(Topology::Ring, Weighting::Random, Step::CLASSIC, 40, 1e-10);
}

/// The ratios have a spread of about 0.5, so the rounding allowed here moves no error probability.
#[test]
fn rounding_stays_far_below_the_noise_at_a_small_step_size_and_in_a_long_classic_run() {
    let sensor = Sensor::accurate([0.0, 0.2].map(laplace_of_one_scale).to_vec()).unwrap();
    let scenario = Scenario {
        population: Population::new([(sensor, 3)]).unwrap(),
        timeline: Timeline::new(vec![(1, 0), (3000, 1)]).unwrap(),
    };

    let small = Step::adaptive(0.001).unwrap();
    scenario.check_every_level(Topology::Ring, Weighting::Random, small, 4000, 1e-4);
    scenario.check_every_level(Topology::Ring, Weighting::Random, Step::CLASSIC, 6000, 1e-9);
}
