//! The two estimators against exact errors, and against each other.

use folkmoot::detect::Step;
use folkmoot::network::{Policy, Weighting};
use folkmoot::simulate::{Plain, Rare, SimulateError};
use folkmoot::theory::{Experiment, Law, Population, Sensor, Timeline};

use crate::studies::*;
use crate::support::*;

/// What an [`Experiment`] borrows.
struct Scenario {
    population: Population,
    policy: Policy,
    timeline: Timeline,
}

impl Scenario {
    /// The first hypothesis holds throughout.
    fn constant(population: Population, policy: Policy) -> Self {
        Self {
            population,
            policy,
            timeline: Timeline::constant(0),
        }
    }

    fn experiment(&self, step: Step, steps: u64) -> Experiment<'_> {
        Experiment::new(&self.population, &self.policy, step, &self.timeline, steps).unwrap()
    }
}

fn adaptive(delta: f64) -> Step {
    Step::adaptive(delta).unwrap()
}

fn laplace_sensor(locations: [f64; 2]) -> Sensor {
    let law = |location| Law::Laplace {
        location,
        scale: 1.0,
    };
    Sensor::accurate(locations.map(law).to_vec()).unwrap()
}

/// The theory's upper limit on an agent's error at the last step.
fn predicted_error(experiment: Experiment, agent: usize) -> f64 {
    let errors = experiment.errors(&[agent], &[experiment.steps()], &|| true);
    errors.unwrap()[0][0].log_upper().exp()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

#[test]
fn threads_and_ranges_change_nothing() {
    let scenario = Scenario {
        population: random_population(6, 3, 0.5, false, &mut rng(1)),
        policy: directed_policy(6, Weighting::Random, 1),
        timeline: Timeline::new(vec![(1, 2), (20, 0)]).unwrap(),
    };
    let agents = [4, 0, 2];

    for step in [adaptive(0.1), Step::CLASSIC] {
        let experiment = scenario.experiment(step, 50);
        let plain = Plain::new(experiment, &agents, 9).unwrap();
        let rare = Rare::new(experiment, &agents, 9, &|| true).unwrap();
        let all_counts = on_threads(1, || plain.run(0..3000));
        let all_weights = on_threads(1, || rare.run(0..3000));
        assert_eq!(on_threads(5, || plain.run(0..3000)), all_counts);
        assert_eq!(on_threads(5, || rare.run(0..3000)), all_weights);

        let mut counts = plain.run(1777..3000);
        let mut weights = rare.run(1777..3000);
        for range in [0..1, 70..1777, 5..5, 1..70] {
            let more_counts = through_json(plain.run(range.clone()));
            counts.merge(&more_counts).unwrap();
            weights.merge(&through_json(rare.run(range))).unwrap();
        }
        assert_eq!(counts, all_counts);
        assert_eq!(weights, all_weights);

        let overlapping = plain.run(2999..3005);
        assert_eq!(
            counts.merge(&overlapping),
            Err(SimulateError::Overlap(2999))
        );

        let reseeded = Plain::new(experiment, &agents, 10).unwrap();
        let unlike = reseeded.run(3000..3005);
        assert_eq!(counts.merge(&unlike), Err(SimulateError::Unlike));
        let other_counts = reseeded.run(0..3000);
        assert!((1..=50).any(|step| other_counts.errors(step, 0) != counts.errors(step, 0)));
    }
}

#[test]
fn ties_are_errors_as_integer_counting_has_it() {
    // Classic agents that share everything err when at most half of all their readings favour the
    // truth.
    let scenario = Scenario::constant(
        accurate(categoricals(&[&[0.52, 0.48], &[0.48, 0.52]]), 3),
        policy("complete", 3, Weighting::Uniform),
    );
    let plain = Plain::new(scenario.experiment(Step::CLASSIC, 600), &[1], 1).unwrap();
    let counts = plain.run(0..400_000);

    // The binomial law of the number of readings that favour the truth.
    let mut chances = vec![1.0];
    for readings in 1..=1800_usize {
        let mut next = vec![0.0; readings + 1];
        for (favourable, chance) in chances.iter().enumerate() {
            next[favourable] += 0.48 * chance;
            next[favourable + 1] += 0.52 * chance;
        }
        chances = next;

        if [3, 6, 30, 300, 1800].contains(&readings) {
            let found = counts.estimate(readings as u64 / 3, 0);
            let expected = chances[..=readings / 2].iter().sum();
            assert_close(found.error, expected, 4.0 * found.standard_error);
            // Leaving out the ties would show.
            assert!(chances[readings / 2] > 8.0 * found.standard_error);
        }
    }
}

#[test]
fn laplace_ties_survive_single_precision_at_any_gap() {
    // Two agents have opposite gaps. Their first ratio is exactly 0 when both readings lie beyond
    // the same kinks.
    for gap in [1e-6, 0.1] {
        let sensors = [gap, -gap].map(|gap| (laplace_sensor([7.0, 7.0 + gap]), 1));
        let scenario = Scenario::constant(
            Population::new(sensors).unwrap(),
            policy("path", 2, Weighting::Uniform),
        );
        let plain = Plain::new(scenario.experiment(adaptive(0.01), 1), &[0], 1).unwrap();
        let found = plain.run(0..100_000).estimate(1, 0);

        // They are right if neither has the worst reading, unless both readings fall between the
        // kinks and sum past the gap.
        let worst = 0.5 * (-gap).exp();
        let between = -0.5 * (-gap).exp_m1();
        let expected = 1.0 - (1.0 - worst).powi(2) + 0.5 * between * between;
        assert_close(found.error, expected, 4.0 * found.standard_error);
    }
}

#[test]
fn a_small_step_size_gives_the_exact_gaussian_error() {
    let scenario = Scenario::constant(
        accurate(gaussians(&[0.0, 0.03], 1.0), 3),
        directed_policy(3, Weighting::Random, 1),
    );
    let experiment = scenario.experiment(adaptive(0.001), 5000);
    let plain = Plain::new(experiment, &[0], 1).unwrap();

    let found = plain.run(0..50_000).estimate(5000, 0);
    let expected = predicted_error(experiment, 0);
    assert_close(found.error, expected, 4.0 * found.standard_error);
}

#[test]
fn no_error_seen_is_an_upper_limit() {
    let scenario = Scenario::constant(
        accurate(gaussians(&[0.0, 30.0], 1.0), 1),
        policy("path", 1, Weighting::Uniform),
    );
    let plain = Plain::new(scenario.experiment(adaptive(0.5), 20), &[0], 1).unwrap();
    let counts = plain.run(0..1000);

    assert_eq!(counts.errors(20, 0), 0);
    assert_eq!(plain.measured_adaptation_time(&counts, 0.1), None);
    let chance_of_no_error = (1.0 - counts.estimate(20, 0).upper_limit).powi(1000);
    assert_close(chance_of_no_error, 0.05, 1e-12);
}

/// Three agents of one family, whose models are wrong about the second of three hypotheses.
fn misspecified_population(family: usize, seed: u64) -> Population {
    let mut rng = rng(seed);
    let mut three_laws = || [(); 3].map(|()| random_law(family, 0.4, &mut rng));
    let mut sensors = Vec::new();
    for _ in 0..3 {
        let model = three_laws().to_vec();
        let mut data = model.clone();
        data[1] = three_laws()[1].clone();
        sensors.push((Sensor::new(model, data).unwrap(), 1));
    }
    Population::new(sensors).unwrap()
}

#[test]
fn the_rare_estimator_agrees_with_counting_for_every_law() {
    let cases = [
        (directed_policy(3, Weighting::Random, 0), adaptive(0.15)),
        (policy("complete", 3, Weighting::Uniform), adaptive(0.15)),
        (directed_policy(3, Weighting::Random, 2), Step::CLASSIC),
    ];
    let agents = [0, 1, 2];

    for family in 0..FAMILIES {
        for (case, (policy, step)) in (0..).zip(cases.clone()) {
            let scenario = Scenario {
                population: misspecified_population(family, case),
                policy,
                timeline: Timeline::new(vec![(1, 1), (8, 0)]).unwrap(),
            };
            let experiment = scenario.experiment(step, 25);
            let counts = Plain::new(experiment, &agents, 1).unwrap().run(0..300_000);
            let rare = Rare::new(experiment, &agents, 2, &|| true).unwrap();
            let weights = rare.run(0..40_000);

            for place in 0..agents.len() {
                let counted = counts.estimate(25, place);
                let weighted = weights.estimate(place).unwrap();
                assert!(
                    counts.errors(25, place) > 100 && weighted.reliable,
                    "family {family}, case {case}"
                );
                let noise = f64::hypot(counted.standard_error, weighted.log_standard_error.exp());
                assert_close(weighted.log_error.exp(), counted.error, 4.0 * noise);
            }
        }
    }
}

#[test]
fn the_rare_estimator_finds_errors_that_only_ties_cause_and_doubts_few_trials() {
    // The agent errs only if every reading is the first symbol, which says nothing.
    let scenario = Scenario::constant(
        accurate(categoricals(&[&[0.5, 0.5, 0.0], &[0.5, 0.01, 0.49]]), 1),
        policy("path", 1, Weighting::Uniform),
    );
    let rare = Rare::new(scenario.experiment(Step::CLASSIC, 2000), &[0], 1, &|| true).unwrap();

    let found = rare.run(0..200).estimate(0).unwrap();
    assert_close(found.log_error, 2000.0 * 0.5_f64.ln(), 1e-6);
    assert!(found.reliable);
    assert!(!rare.run(0..50).estimate(0).unwrap().reliable);
    assert!(rare.run(0..1).estimate(0).is_none());
}

/// Checks the error at the far end of a path that starts at its only strong sensor.
fn assert_far_end_errs_as_predicted(strong: Sensor, weak: Sensor, agents: usize) {
    let scenario = Scenario::constant(
        Population::new([(strong, 1), (weak, agents - 1)]).unwrap(),
        policy("path", agents, Weighting::Metropolis),
    );
    let experiment = scenario.experiment(adaptive(0.3), 300);
    let expected = predicted_error(experiment, agents - 1);
    assert!(expected < 0.2);

    let plain = Plain::new(experiment, &[agents - 1], 1).unwrap();
    let found = plain.run(0..2000).estimate(300, 0);
    let tolerance = 4.0 * (expected / 2000.0).sqrt() + 1e-3;
    assert_close(found.error, expected, tolerance);
}

/// One margin of 1e-4 for the whole network would count all of these correct decisions as ties.
#[test]
fn small_ratios_far_from_a_strong_sensor_are_not_ties() {
    let laplace = |gap: f64| laplace_sensor([0.0, gap]);
    let gaussian = |gap: f64| Sensor::accurate(gaussians(&[0.0, gap], 1.0)).unwrap();
    assert_far_end_errs_as_predicted(gaussian(1000.0), gaussian(0.5), 20);
    assert_far_end_errs_as_predicted(laplace(1.0), laplace(0.0), 70);
    assert_far_end_errs_as_predicted(gaussian(0.5), gaussian(0.0), 120);
}
