use folkmoot::detect::Step;
use folkmoot::network::Weighting;
use folkmoot::simulate::{Plain, Rare, SimulateError};
use folkmoot::theory::{Experiment, Law, Population, Sensor, Timeline};

use crate::studies::*;
use crate::support::*;

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(work)
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

#[test]
fn threads_and_ranges_change_nothing() {
    let (population, policy) = (
        random_population(6, 3, 0.5, false, &mut rng(1)),
        directed_policy(6, Weighting::Random, 1),
    );
    let timeline = Timeline::new(vec![(1, 2), (20, 0)]).unwrap();
    for step in [Step::adaptive(0.1).unwrap(), Step::CLASSIC] {
        let experiment = Experiment::new(&population, &policy, step, &timeline, 50).unwrap();
        let (plain, rare) = (
            Plain::new(experiment, &[4, 0, 2], 9).unwrap(),
            Rare::new(experiment, &[4, 0, 2], 9, &|| true).unwrap(),
        );
        let whole = on_threads(1, || (plain.run(0..3000), rare.run(0..3000)));
        assert_eq!(
            on_threads(5, || (plain.run(0..3000), rare.run(0..3000))),
            whole
        );

        let (mut counts, mut weights) = (plain.run(1777..3000), rare.run(1777..3000));
        for range in [0..1, 70..1777, 5..5, 1..70] {
            counts
                .merge(&through_json(plain.run(range.clone())))
                .unwrap();
            weights.merge(&through_json(rare.run(range))).unwrap();
        }
        assert_eq!((&counts, &weights), (&whole.0, &whole.1));
        assert_eq!(
            counts.merge(&plain.run(2999..3005)),
            Err(SimulateError::Overlap(2999))
        );
        let reseeded = Plain::new(experiment, &[4, 0, 2], 10).unwrap();
        assert_eq!(
            counts.merge(&reseeded.run(3000..3005)),
            Err(SimulateError::Unlike)
        );
        assert!(
            (1..=50).any(|step| reseeded.run(0..3000).errors(step, 0) != counts.errors(step, 0))
        );
    }
}

#[test]
fn ties_are_errors_as_integer_counting_has_it() {
    // Classic agents that share everything err when at most half of all their readings favour the truth.
    let (population, complete) = (
        accurate(categoricals(&[&[0.52, 0.48], &[0.48, 0.52]]), 3),
        policy("complete", 3, Weighting::Uniform),
    );
    let timeline = Timeline::constant(0);
    let experiment =
        Experiment::new(&population, &complete, Step::CLASSIC, &timeline, 600).unwrap();
    let counts = Plain::new(experiment, &[1], 1).unwrap().run(0..400_000);
    let mut chances = vec![1.0];
    for readings in 1..=1800_usize {
        chances = (0..=readings)
            .map(|k| {
                0.48 * chances.get(k).unwrap_or(&0.0)
                    + 0.52 * chances.get(k.wrapping_sub(1)).unwrap_or(&0.0)
            })
            .collect();
        if [3, 6, 30, 300, 1800].contains(&readings) {
            let found = counts.estimate(readings as u64 / 3, 0);
            assert_close(
                found.error,
                chances[..=readings / 2].iter().sum(),
                4.0 * found.standard_error,
            );
            assert!(chances[readings / 2] > 8.0 * found.standard_error);
        }
    }
}

#[test]
fn laplace_ties_survive_single_precision_at_any_gap() {
    // Two agents with opposite gaps g: their first ratio is exactly 0 when both readings lie beyond the same kinks.
    for gap in [1e-6, 0.1] {
        let laws = |gap: f64| {
            [7.0, 7.0 + gap]
                .map(|location| Law::Laplace {
                    location,
                    scale: 1.0,
                })
                .to_vec()
        };
        let population =
            Population::new([gap, -gap].map(|gap| (Sensor::accurate(laws(gap)).unwrap(), 1)))
                .unwrap();
        let (pair, timeline) = (policy("path", 2, Weighting::Uniform), Timeline::constant(0));
        let experiment = Experiment::new(
            &population,
            &pair,
            Step::adaptive(0.01).unwrap(),
            &timeline,
            1,
        )
        .unwrap();
        let found = Plain::new(experiment, &[0], 1)
            .unwrap()
            .run(0..100_000)
            .estimate(1, 0);
        // They are right if neither has the worst reading, unless both fall between the kinks and sum past g.
        let (worst, between) = (0.5 * (-gap).exp(), -0.5 * (-gap).exp_m1());
        assert_close(
            found.error,
            1.0 - (1.0 - worst).powi(2) + 0.5 * between * between,
            4.0 * found.standard_error,
        );
    }
}

#[test]
fn a_small_step_size_gives_the_exact_gaussian_error() {
    let (population, ring) = (
        accurate(gaussians(&[0.0, 0.03], 1.0), 3),
        directed_policy(3, Weighting::Random, 1),
    );
    let timeline = Timeline::constant(0);
    let experiment = Experiment::new(
        &population,
        &ring,
        Step::adaptive(0.001).unwrap(),
        &timeline,
        5000,
    )
    .unwrap();
    let found = Plain::new(experiment, &[0], 1)
        .unwrap()
        .run(0..50_000)
        .estimate(5000, 0);
    assert_close(
        found.error,
        experiment.errors(&[0], &[5000], &|| true).unwrap()[0][0]
            .log_upper()
            .exp(),
        4.0 * found.standard_error,
    );
}

#[test]
fn no_error_seen_is_an_upper_limit() {
    let (population, alone) = (
        accurate(gaussians(&[0.0, 30.0], 1.0), 1),
        policy("path", 1, Weighting::Uniform),
    );
    let timeline = Timeline::constant(0);
    let plain = Plain::new(
        Experiment::new(
            &population,
            &alone,
            Step::adaptive(0.5).unwrap(),
            &timeline,
            20,
        )
        .unwrap(),
        &[0],
        1,
    )
    .unwrap();
    let counts = plain.run(0..1000);
    assert_eq!(
        (
            counts.errors(20, 0),
            plain.measured_adaptation_time(&counts, 0.1)
        ),
        (0, None)
    );
    assert_close(
        (1.0 - counts.estimate(20, 0).upper_limit).powi(1000),
        0.05,
        1e-12,
    );
}

#[test]
fn the_rare_estimator_agrees_with_counting_for_every_law() {
    let timeline = Timeline::new(vec![(1, 1), (8, 0)]).unwrap();
    for (family, case) in (0..FAMILIES).flat_map(|family| (0..3).map(move |case| (family, case))) {
        let rng = &mut rng(case);
        let mut sensor = |_| {
            let [model, other] = [0; 2].map(|_| {
                (0..3)
                    .map(|_| random_law(family, 0.4, rng))
                    .collect::<Vec<_>>()
            });
            let data = vec![model[0].clone(), other[1].clone(), model[2].clone()];
            (Sensor::new(model, data).unwrap(), 1)
        };
        let population = Population::new((0..3).map(&mut sensor)).unwrap();
        let policy = if case == 1 {
            policy("complete", 3, Weighting::Uniform)
        } else {
            directed_policy(3, Weighting::Random, case)
        };
        let step = if case == 2 {
            Step::CLASSIC
        } else {
            Step::adaptive(0.15).unwrap()
        };
        let experiment = Experiment::new(&population, &policy, step, &timeline, 25).unwrap();
        let counts = Plain::new(experiment, &[0, 1, 2], 1)
            .unwrap()
            .run(0..300_000);
        let weights = Rare::new(experiment, &[0, 1, 2], 2, &|| true)
            .unwrap()
            .run(0..40_000);
        for place in 0..3 {
            let (counted, weighted) =
                (counts.estimate(25, place), weights.estimate(place).unwrap());
            assert!(
                counts.errors(25, place) > 100 && weighted.reliable,
                "family {family}, case {case}"
            );
            assert_close(
                weighted.log_error.exp(),
                counted.error,
                4.0 * counted
                    .standard_error
                    .hypot(weighted.log_standard_error.exp()),
            );
        }
    }
}

#[test]
fn the_rare_estimator_finds_errors_that_only_ties_cause_and_doubts_few_trials() {
    let (population, alone) = (
        accurate(categoricals(&[&[0.5, 0.5, 0.0], &[0.5, 0.01, 0.49]]), 1),
        policy("path", 1, Weighting::Uniform),
    );
    let timeline = Timeline::constant(0);
    let rare = Rare::new(
        Experiment::new(&population, &alone, Step::CLASSIC, &timeline, 2000).unwrap(),
        &[0],
        1,
        &|| true,
    )
    .unwrap();
    let found = rare.run(0..200).estimate(0).unwrap();
    assert_close(found.log_error, 2000.0 * 0.5_f64.ln(), 1e-6);
    assert!(
        found.reliable
            && !rare.run(0..50).estimate(0).unwrap().reliable
            && rare.run(0..1).estimate(0).is_none()
    );
}

/// One margin of 1e-4 for the whole network would count all of these correct decisions as ties.
#[test]
fn small_ratios_far_from_a_strong_sensor_are_not_ties() {
    let laplace = |gap: f64| {
        Sensor::accurate(
            [0.0, gap]
                .map(|location| Law::Laplace {
                    location,
                    scale: 1.0,
                })
                .to_vec(),
        )
        .unwrap()
    };
    let gaussian = |gap: f64| Sensor::accurate(gaussians(&[0.0, gap], 1.0)).unwrap();
    for (strong, weak, agents) in [
        (gaussian(1000.0), gaussian(0.5), 20),
        (laplace(1.0), laplace(0.0), 70),
        (gaussian(0.5), gaussian(0.0), 120),
    ] {
        let (population, path) = (
            Population::new([(strong, 1), (weak, agents - 1)]).unwrap(),
            policy("path", agents, Weighting::Metropolis),
        );
        let timeline = Timeline::constant(0);
        let experiment = Experiment::new(
            &population,
            &path,
            Step::adaptive(0.3).unwrap(),
            &timeline,
            300,
        )
        .unwrap();
        let expected = experiment.errors(&[agents - 1], &[300], &|| true).unwrap()[0][0]
            .log_upper()
            .exp();
        let found = Plain::new(experiment, &[agents - 1], 1)
            .unwrap()
            .run(0..2000)
            .estimate(300, 0);
        assert!(expected < 0.2);
        assert_close(
            found.error,
            expected,
            4.0 * (expected / 2000.0).sqrt() + 1e-3,
        );
    }
}
