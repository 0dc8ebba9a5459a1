use super::*;
use crate::detect::{Detector, Step};
use crate::network::{Topology, Weighting};
use crate::simulate::Plain;
use crate::simulate::plain::Compiled;
use crate::simulate::program::{Program, Real};
use crate::theory::{Experiment, Population, Sensor, Timeline};

/// Runs a batch, and beside it a [`Detector`] per trial on the same observations.
fn assert_matches_the_agents<R: Real>(
    experiment: Experiment,
    program: &Program<R>,
    level: Level,
    tolerance: f64,
) {
    let Experiment {
        population,
        policy,
        step,
        timeline,
        steps,
        ..
    } = experiment;
    let (agents, hypotheses) = (population.agents(), population.hypotheses());
    let mut plain = Plain::new(experiment, &[0], 5).unwrap();
    plain.level = level;
    let mut counts = vec![0; steps as usize * agents];
    let batch = plain.run_batch(program, 100..160, &mut counts);

    let (mut streams, mut detectors) = (
        Streams::new(5, 100, 1),
        vec![Detector::new(policy.clone(), hypotheses, step).unwrap(); 60],
    );
    let ratios = |detector: &Detector, agent: usize, truth: usize| {
        let scores = &detector.agents()[agent].scores;
        population
            .others(truth)
            .map(|other| (scores[truth] - scores[other]) / step.gain())
            .collect::<Vec<f64>>()
    };
    let mut all_margins = std::collections::BTreeMap::new();
    for (now, counts) in (1..).zip(counts.chunks(agents)) {
        let (truth, mut evidence) = (timeline.truth_at(now), vec![Vec::new(); 60]);
        for sensor in population
            .kind_of()
            .iter()
            .map(|&kind| &population.kinds()[kind])
        {
            let data = &sensor.data()[truth];
            for (evidence, observation) in
                evidence
                    .iter_mut()
                    .zip(observe(level, &mut streams, &Sampler::plain(data), data))
            {
                evidence.extend(
                    sensor
                        .model()
                        .iter()
                        .map(|law| law.log_likelihood(observation)),
                );
            }
        }
        detectors
            .iter_mut()
            .zip(evidence)
            .for_each(|(detector, evidence)| detector.step(&evidence).unwrap());
        let margins = all_margins.entry(truth).or_insert_with(|| {
            population
                .others(truth)
                .map(|other| experiment.tie_margins(truth, other))
                .collect::<Vec<_>>()
        });
        for (agent, &count) in counts.iter().enumerate() {
            let errs = |detector: &Detector, slack: f64| {
                ratios(detector, agent, truth)
                    .iter()
                    .zip(&*margins)
                    .any(|(ratio, margin)| *ratio <= margin[agent] + slack)
            };
            let [fewest, most] = [-tolerance, tolerance].map(|slack| {
                detectors
                    .iter()
                    .filter(|detector| errs(detector, slack))
                    .count()
            });
            assert!(
                (fewest..=most).contains(&(count as usize)),
                "{level:?}, step {now}, agent {agent}"
            );
        }
    }
    for (lane, detector) in detectors.iter().enumerate() {
        for agent in 0..agents {
            for (row, expected) in batch.ratios(program, agent).iter().zip(ratios(
                detector,
                agent,
                timeline.truth_at(steps),
            )) {
                assert!(
                    (row[lane].into() - expected).abs() <= tolerance,
                    "{level:?}: {} against {expected}",
                    row[lane].into()
                );
            }
        }
    }
}

fn on_every_level(
    population: &Population,
    topology: Topology,
    weighting: Weighting,
    step: Step,
    timeline: &Timeline,
    steps: u64,
    tolerance: f64,
) {
    let policy = weighting
        .policy(&topology.build(population.agents(), true, 1).unwrap(), 1)
        .unwrap();
    let experiment = Experiment::new(population, &policy, step, timeline, steps).unwrap();
    for level in levels() {
        match Compiled::new(
            &experiment,
            &(0..population.agents()).collect::<Vec<_>>(),
            None,
        )
        .unwrap()
        {
            Compiled::Single(program) => {
                assert_matches_the_agents(experiment, &program, level, tolerance)
            }
            Compiled::Double(program) => {
                assert_matches_the_agents(experiment, &program, level, tolerance)
            }
        }
    }
}

#[test]
fn every_instruction_set_matches_the_agents_for_every_law() {
    let sensor = |law: fn(f64) -> Law| {
        (
            Sensor::new(
                [0.0, 0.2, 0.5, 0.1].map(law).to_vec(),
                [0.05, 0.2, 0.4, 0.1].map(law).to_vec(),
            )
            .unwrap(),
            1,
        )
    };
    let population = Population::new(law_families().into_iter().map(sensor)).unwrap();
    let timeline = Timeline::new(vec![(1, 1), (10, 3), (11, 0), (24, 2), (30, 1)]).unwrap();
    on_every_level(
        &population,
        Topology::Random(0.3),
        Weighting::Random,
        Step::adaptive(0.1).unwrap(),
        &timeline,
        40,
        1e-5,
    );
    on_every_level(
        &population,
        Topology::Complete,
        Weighting::Uniform,
        Step::adaptive(0.3).unwrap(),
        &timeline,
        40,
        1e-5,
    );
    on_every_level(
        &population,
        Topology::Ring,
        Weighting::Random,
        Step::CLASSIC,
        &timeline,
        40,
        1e-10,
    );
}

/// The ratios have a spread of about 0.5, so the rounding allowed here moves no error probability.
#[test]
fn rounding_stays_far_below_the_noise_at_a_small_step_size_and_in_a_long_classic_run() {
    let population = Population::new([(
        Sensor::accurate([0.0, 0.2].map(law_families()[2]).to_vec()).unwrap(),
        3,
    )])
    .unwrap();
    let timeline = Timeline::new(vec![(1, 0), (3000, 1)]).unwrap();
    on_every_level(
        &population,
        Topology::Ring,
        Weighting::Random,
        Step::adaptive(0.001).unwrap(),
        &timeline,
        4000,
        1e-4,
    );
    on_every_level(
        &population,
        Topology::Ring,
        Weighting::Random,
        Step::CLASSIC,
        &timeline,
        6000,
        1e-9,
    );
}
