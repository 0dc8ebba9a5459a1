//! Error probabilities at a finite step size, and designs.

use folkmoot::detect::Step;
use folkmoot::network::{Policy, Weighting};
use folkmoot::theory::*;
use proptest::prelude::*;

use crate::studies::*;
use crate::support::*;

fn errors(
    population: &Population,
    policy: &Policy,
    step: Step,
    timeline: &Timeline,
    steps: &[u64],
) -> Vec<Vec<StepError>> {
    let experiment =
        Experiment::new(population, policy, step, timeline, steps[steps.len() - 1]).unwrap();
    experiment
        .errors(
            &(0..population.agents()).collect::<Vec<_>>(),
            steps,
            &|| true,
        )
        .unwrap()
}

/// Every term (c, the law of x) of an agent's ratio, found by running the recursion on the coefficients.
fn terms(
    population: &Population,
    policy: &Policy,
    step: Step,
    timeline: &Timeline,
    at: u64,
    agent: usize,
    other: usize,
) -> Vec<(f64, Evidence)> {
    let (agents, mut terms) = (population.agents(), Vec::new());
    let mut shares: Vec<f64> = (0..agents)
        .map(|l| step.gain() * policy.weight(l, agent))
        .collect();
    for then in (1..=at).rev() {
        let evidence = |l: usize| {
            population.kinds()[population.kind_of()[l]].evidence(
                timeline.at(at).1,
                other,
                timeline.at(then).1,
            )
        };
        terms.extend((0..agents).map(|l| (shares[l], evidence(l))));
        shares = (0..agents)
            .map(|l| {
                (0..agents)
                    .map(|j| step.memory() * policy.weight(l, j) * shares[j])
                    .sum()
            })
            .collect();
    }
    terms
}

fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / 2_f64.sqrt())
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn gaussian_errors_are_exact_through_changes_of_truth(agents in 1..6_usize, delta in 0.02..1.0, classic: bool, seed: u64) {
        let rng = &mut rng(seed);
        let mut sensor = |_| {
            let locations = [0.0, 0.4 * normal(rng), 0.4 * normal(rng)];
            (Sensor::new(gaussians(&locations, 1.0), gaussians(&locations.map(|at| at + 0.05), 1.3)).unwrap(), 1)
        };
        let (population, policy) = (Population::new((0..agents).map(&mut sensor)).unwrap(), directed_policy(agents, Weighting::Random, seed));
        let (timeline, steps) = (Timeline::new(vec![(1, 0), (31, 2), (50, 0), (71, 1)]).unwrap(), [1, 2, 30, 31, 40, 60, 75, 200]);
        let step = if classic { Step::CLASSIC } else { Step::adaptive(delta).unwrap() };
        for (agent, error) in errors(&population, &policy, step, &timeline, &steps).iter().enumerate().flat_map(|(k, curve)| curve.iter().map(move |error| (k, error))) {
            for (other, tail) in population.others(timeline.at(error.step).1).zip(&error.pairwise) {
                let terms = terms(&population, &policy, step, &timeline, error.step, agent, other);
                let mean: f64 = terms.iter().map(|(c, x)| c * x.mean()).sum();
                let variance: f64 = terms.iter().map(|(c, x)| c * c * x.variance()).sum();
                assert_close(tail.log_probability, normal_tail(mean / variance.sqrt()).ln(), 1e-7);
                prop_assert!(tail.reliable);
            }
        }
    }

    #[test]
    fn compressing_the_coefficients_changes_the_formula_by_under_half_a_percent(agents in 1..5_usize, spread in 0.1..1.5, seed: u64) {
        let (population, policy) = (random_population(agents, 2, spread, true, &mut rng(seed)), directed_policy(agents, Weighting::Random, seed));
        let (step, timeline) = (Step::adaptive(0.02).unwrap(), Timeline::constant(0));
        let terms = terms(&population, &policy, step, &timeline, 500, 0, 1);
        let sum = |s: f64, part: fn(f64, Cumulants) -> f64| terms.iter().map(|(c, x)| part(*c, x.at(s * c))).sum::<f64>();
        let (mut low, mut high) = (-1e5, 0.0);
        for _ in 0..50 {
            if sum((low + high) / 2.0, |c, at| c * at.slope) > 0.0 { high = (low + high) / 2.0 } else { low = (low + high) / 2.0 }
        }
        let (w, v) = ((-2.0 * sum(high, |_, at| at.value)).sqrt(), -high * sum(high, |c, at| c * c * at.curvature).sqrt());
        let expected = normal_tail(w) + (-w * w / 2.0).exp() / std::f64::consts::TAU.sqrt() * (1.0 / v - 1.0 / w);
        assert_close(errors(&population, &policy, step, &timeline, &[500])[0][0].log_upper(), expected.ln(), 5e-3);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_study_gives_probabilities(agents in 1..4_usize, log_spread in -14.0..2.3_f64, log_delta in -4.0..0.1_f64, accurate: bool, seed: u64) {
        let population = random_population(agents, 3, log_spread.exp(), accurate, &mut rng(seed));
        let (policy, step) = (directed_policy(agents, Weighting::Random, seed), Step::adaptive(log_delta.exp()).unwrap_or(Step::CLASSIC));
        let timeline = Timeline::new(vec![(1, 0), (40, 1)]).unwrap();
        for tail in errors(&population, &policy, step, &timeline, &[1, 2, 39, 40, 45, 60, 300]).concat().iter().flat_map(|error| &error.pairwise) {
            prop_assert!(tail.log_probability <= tail.log_bound && tail.log_bound <= 0.0, "{:?}", tail);
        }
        let exponents = Exponents::new(&population, 0);
        for perron in [policy.perron().shares, optimal_perron(&population, &[0])] {
            prop_assert!((0.0..=exponents.ceiling() * (1.0 + 1e-3)).contains(&exponents.limiting(&perron).1.value));
        }
    }
}

#[test]
fn exponential_errors_match_the_gamma_law_in_the_tail_and_at_the_centre() {
    // Over n readings, the ratio of rate 1 to rate 2 is Σy − n ln 2, and P(Σy ≤ t) is a Poisson tail.
    let model = [1.0, 2.0].map(|rate| Law::Exponential { rate }).to_vec();
    for (rate, steps) in [
        (1.0, 20),
        (1.0, 15_000),
        (1.0 / 2_f64.ln(), 30),
        (1.44, 30),
        (1.46, 30),
        (1.6, 30),
    ] {
        let population = Population::new([(
            Sensor::new(model.clone(), vec![Law::Exponential { rate }; 2]).unwrap(),
            1,
        )])
        .unwrap();
        let found = errors(
            &population,
            &policy("path", 1, Weighting::Uniform),
            Step::CLASSIC,
            &Timeline::constant(0),
            &[steps],
        );
        let count = Law::Poisson {
            rate: rate * steps as f64 * 2_f64.ln(),
        };
        let first = count.log_likelihood(steps as f64);
        let expected = first
            + (steps..steps + 500)
                .map(|n| (count.log_likelihood(n as f64) - first).exp())
                .sum::<f64>()
                .ln();
        assert_close(found[0][0].log_upper(), expected, 2e-4);
        assert!(found[0][0].is_reliable() && (steps < 1000 || expected < -350.0 * 10_f64.ln()));
    }
}

#[test]
fn ties_count_as_errors_and_lattices_are_flagged() {
    let honest = |laws| (Sensor::accurate(laws).unwrap(), 1);
    let silent = || honest(gaussians(&[0.0, 0.0], 1.0));
    let (timeline, step) = (Timeline::constant(0), Step::adaptive(0.05).unwrap());
    // News takes two steps to cross this path. The last agent can never be fooled, only left with a tie.
    let population = Population::new([
        silent(),
        silent(),
        honest(categoricals(&[&[0.7, 0.3, 0.0], &[0.7, 0.0, 0.3]])),
    ])
    .unwrap();
    let found = errors(
        &population,
        &policy("path", 3, Weighting::Metropolis),
        step,
        &timeline,
        &[1, 4],
    );
    assert_eq!(found[0][0].log_upper(), 0.0);
    assert_close(found[0][1].log_upper(), 3.0 * 0.7_f64.ln(), 1e-12);
    assert_close(found[2][1].log_upper(), 4.0 * 0.7_f64.ln(), 1e-12);

    let (coins, complete) = (
        accurate(categoricals(&[&[0.6, 0.4], &[0.4, 0.6]]), 4),
        policy("complete", 4, Weighting::Uniform),
    );
    let reliable = |step, at| errors(&coins, &complete, step, &timeline, &[at])[0][0].is_reliable();
    assert_eq!(
        [
            reliable(step, 2),
            reliable(step, 100),
            reliable(Step::CLASSIC, 100)
        ],
        [false, true, false]
    );
}

#[test]
fn the_adaptation_estimate_is_the_papers() {
    assert_close(adaptation_time(0.01, 0.1), 295.49, 0.005);
    assert_close(
        step_size_for_adaptation(adaptation_time(0.03, 0.2), 0.2),
        0.03,
        1e-15,
    );
    let curve = [(1, -1.0), (5, -9.5), (10, -8.0), (20, -10.5), (30, -10.0)];
    assert_eq!(measured_adaptation_time(&curve, -10.0, 0.1), Some(14));
    assert_eq!(measured_adaptation_time(&curve[..3], -10.0, 0.1), None);
}

#[test]
fn a_design_is_the_largest_step_size_that_meets_its_target() {
    // Four agents that share everything have the ratio N(g²/2, g² δ / (4 (2 − δ))).
    let (population, complete) = (
        accurate(gaussians(&[0.0, 0.5], 1.0), 4),
        policy("complete", 4, Weighting::Uniform),
    );
    let error = |delta: f64| normal_tail(0.5 * ((2.0 - delta) / delta).sqrt());
    for target in [0.4, 0.1, 1e-3, 1e-12] {
        let delta = largest_step_size(&population, &complete, f64::ln(target), 1e-5, &|| true)
            .unwrap()
            .delta;
        assert!(
            error(delta) <= target && (delta == 1.0 || error(delta * 1.011) > target),
            "{target}: {delta}"
        );
    }
    let best = largest_step_size(&population, &complete, -500.0, 0.01, &|| true).unwrap();
    assert!(best.delta == 0.01 && best.log_upper > -500.0);
}
