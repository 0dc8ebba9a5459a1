//! Error exponents and optimal Perron vectors.

use folkmoot::theory::{Exponents, Population, Role, Sensor, optimal_perron};
use proptest::prelude::*;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::studies::*;
use crate::support::{assert_close, rng, seeded};

fn normalised(parts: Vec<f64>) -> Vec<f64> {
    parts
        .iter()
        .map(|part| part / parts.iter().sum::<f64>())
        .collect()
}

/// Each share moved by a random factor of up to exp(spread).
fn shaken(perron: &[f64], spread: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    normalised(
        perron
            .iter()
            .map(|share| share * rng.random_range(-spread..spread).exp())
            .collect(),
    )
}

/// Gaussian agents given as (locations, real deviation). Their models assume a deviation of 1.
fn noisy(agents: &[([f64; 3], f64)]) -> Population {
    let mut groups = Vec::new();
    for (locations, noise) in agents {
        let sensor = Sensor::new(gaussians(locations, 1.0), gaussians(locations, *noise));
        groups.push((sensor.unwrap(), 1));
    }
    Population::new(groups).unwrap()
}

/// The network's exponent, which is the least over the wrong hypotheses.
fn least(exponents: &Exponents, perron: &[f64]) -> f64 {
    exponents.limiting(perron).exponent.value
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn with_accurate_models_no_perron_vector_beats_the_uniform_one(
        agents in 1..7_usize, hypotheses in 2..5_usize, spread in 0.05..2.0, seed: u64,
    ) {
        let rng = &mut rng(seed);
        let population = random_population(agents, hypotheses, spread, true, rng);
        let exponents = Exponents::new(&population, 0);
        let uniform = vec![1.0 / agents as f64; agents];

        let best = least(&exponents, &uniform);
        assert_close(best, exponents.ceiling(), 1e-9 * best);
        for spread in [0.01, 0.3, 3.0] {
            prop_assert!(least(&exponents, &shaken(&uniform, spread, rng)) <= best * (1.0 + 1e-9));
        }
        for share in optimal_perron(&population, &[0]) {
            assert_close(share, uniform[0], 1e-9);
        }
    }

    #[test]
    fn with_unequal_extra_noise_the_optimal_vector_reaches_the_ceiling(
        agents in 2..8_usize, seed: u64,
    ) {
        let rng = &mut rng(seed);
        let mut laws = Vec::new();
        for k in 0..agents {
            let locations = [0.0, rng.random_range(0.1..1.0), rng.random_range(0.1..1.0)];
            laws.push((locations, 1.0 + k as f64 * 0.5));
        }
        let population = noisy(&laws);
        let exponents = Exponents::new(&population, 0);
        let optimal = optimal_perron(&population, &[0]);

        let best = least(&exponents, &optimal);
        assert_close(best, exponents.ceiling(), 1e-9 * best);
        prop_assert!(best > least(&exponents, &vec![1.0 / agents as f64; agents]) * 1.001);

        // For a gap g between the locations, x has mean g²/2 and deviation g σ.
        let perron = shaken(&optimal, 1.0, rng);
        let mut mean = 0.0;
        let mut variance = 0.0;
        for (([_, gap, _], noise), share) in laws.iter().zip(&perron) {
            mean += share * gap * gap / 2.0;
            variance += (share * gap * noise).powi(2);
        }
        let expected = mean * mean / variance;
        assert_close(exponents.of(&perron, 1).value, expected, 1e-10 * expected);
        let contributions = exponents.contributions(&perron, 1).unwrap();
        assert_close(contributions.iter().sum(), expected, 1e-10 * expected);
    }

    #[test]
    fn with_any_mismatch_no_allowed_vector_beats_the_optimal_one(agents in 2..6_usize, seed: u64) {
        let rng = &mut rng(seed);
        let population = random_population(agents, 3, 1.0, false, rng);
        let exponents = Exponents::new(&population, 0);
        let optimal = optimal_perron(&population, &[0]);
        let floor = 0.05 / agents as f64 * (1.0 - 1e-12);
        let allowed = |perron: &[f64]| {
            (0..agents).all(|k| exponents.role(k) != Role::Misleading || perron[k] >= floor)
        };

        let best = least(&exponents, &optimal);
        assert_close(optimal.iter().sum(), 1.0, 1e-12);
        prop_assert!(allowed(&optimal) && best <= exponents.ceiling() * (1.0 + 1e-9));
        for spread in [0.03, 0.3, 3.0].repeat(10) {
            let other = shaken(&optimal, spread, rng);
            if allowed(&other) {
                prop_assert!(least(&exponents, &other) <= best + 1e-4 * exponents.ceiling());
            }
        }
    }
}

#[test]
fn the_papers_uniform_exponents_are_those_of_its_ceiling() {
    let population = papers_population();
    let exponents = Exponents::new(&population, 0);
    assert_eq!(exponents.limiting(&[0.1; 10]).hypothesis, 2);
    assert_close(
        exponents.of(&[0.1; 10], 2).value,
        exponents.ceiling(),
        1e-12,
    );
}

#[test]
fn silent_and_misleading_agents_keep_their_floors() {
    let liar = Sensor::new(gaussians(&[0.0, 1.0], 1.0), gaussians(&[1.0, 0.0], 1.0)).unwrap();
    let honest = |gap: f64| Sensor::accurate(gaussians(&[0.0, gap], 1.0)).unwrap();
    let population =
        Population::new([(honest(0.0), 1), (liar.clone(), 1), (honest(0.5), 2)]).unwrap();
    let exponents = Exponents::new(&population, 0);
    let optimal = optimal_perron(&population, &[0]);
    assert_eq!(
        [0, 1, 2].map(|agent| exponents.role(agent)),
        [Role::Silent, Role::Misleading, Role::Informative]
    );
    for (&found, share) in optimal.iter().zip([0.25, 0.0125, 0.36875, 0.36875]) {
        assert_close(found, share, 1e-12);
    }
    let uniform = exponents.of(&[0.25; 4], 1);
    assert!(uniform.value == 0.0 && uniform.drift < 0.0 && exponents.of(&optimal, 1).value > 0.0);

    let tied = Population::new([(liar, 1), (honest(1.0), 1)]).unwrap();
    let tie = Exponents::new(&tied, 0).of(&[0.5; 2], 1);
    assert_eq!((tie.value, tie.drift), (0.0, 0.0));
}

#[test]
fn evidence_that_never_opposes_the_truth_has_an_infinite_exponent() {
    let population = accurate(categoricals(&[&[1.0, 0.0], &[0.5, 0.5]]), 2);
    assert_eq!(
        Exponents::new(&population, 0).of(&[0.5; 2], 1).value,
        f64::INFINITY
    );
    assert_eq!(optimal_perron(&population, &[0]), [0.5; 2]);
    assert!(
        Exponents::new(&population, 1)
            .of(&[0.5; 2], 0)
            .value
            .is_normal()
    );
}

#[test]
fn the_first_result_needs_laws_that_allow_the_same_symbols() {
    let sensors = [
        categoricals(&[&[0.5, 0.5, 0.0], &[0.2, 0.6, 0.2]]),
        gaussians(&[0.0, 1.0], 1.0),
    ];
    let population =
        Population::new(sensors.map(|laws| (Sensor::accurate(laws).unwrap(), 1))).unwrap();
    let exponents = Exponents::new(&population, 0);
    assert!(
        exponents.of(&optimal_perron(&population, &[0]), 1).value
            > 1.1 * exponents.of(&[0.5; 2], 1).value
    );
}
