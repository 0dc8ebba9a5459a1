//! The search for a policy and a step size, against closed forms and a scan of every choice.

use folkmoot::network::{Policy, Weighting};
use folkmoot::theory::*;

use crate::studies::*;
use crate::support::*;

const EPSILON: f64 = 0.1;

fn best(
    population: &Population,
    policies: &[&Policy],
    error: Option<f64>,
    adapt_within: Option<f64>,
) -> Design {
    let goal = Goal {
        error,
        adapt_within,
        epsilon: EPSILON,
    };
    design(population, policies, goal, &|| true).unwrap()
}

/// Four agents that tell N(0, 1) from N(0.5, 1), and share everything.
fn four_equals() -> (Population, Policy) {
    let population = accurate(gaussians(&[0.0, 0.5], 1.0), 4);
    (population, policy("complete", 4, Weighting::Uniform))
}

/// Their steady ratio is N(g²/2, g² δ / (4 (2 − δ))), for the gap g = 0.5.
fn error_of_four_equals(delta: f64) -> f64 {
    normal_tail(0.5 * ((2.0 - delta) / delta).sqrt())
}

/// Every step size of three significant digits from 1 down to 0.01.
fn step_sizes() -> impl Iterator<Item = f64> {
    let above_a_tenth = (101..=1000).rev().map(|n| f64::from(n) / 1e3);
    above_a_tenth.chain((100..=1000).rev().map(|n| f64::from(n) / 1e4))
}

/// The worst agent's error after 10/δ steps, where agent k tells N(0, 1) from N(`gaps[k]`, 1). Its
/// evidence is N(g²/2, g²), so each ratio is normal, with moments that add up term by term.
fn gaussian_error(gaps: &[f64], policy: &Policy, delta: f64) -> f64 {
    let agents = gaps.len();
    let mut worst = 0.0_f64;
    for agent in 0..agents {
        let mut shares: Vec<f64> = (0..agents).map(|l| policy.weight(l, agent)).collect();
        let mut mean = 0.0;
        let mut variance = 0.0;
        for _ in 0..Experiment::default_steps(delta) {
            for (share, gap) in shares.iter().zip(gaps) {
                mean += share * gap * gap / 2.0;
                variance += (share * gap).powi(2);
            }
            let one_step_older = |l: usize| {
                let heard = (0..agents).map(|j| policy.weight(l, j) * shares[j]);
                (1.0 - delta) * heard.sum::<f64>()
            };
            shares = (0..agents).map(one_step_older).collect();
        }
        worst = worst.max(normal_tail(mean / variance.sqrt()));
    }
    worst
}

#[test]
fn one_policy_gets_the_largest_step_size_that_meets_its_target() {
    let (population, complete) = four_equals();
    let search = |log_target: f64, least: f64| {
        largest_step_size(&population, &complete, log_target, least, &|| true).unwrap()
    };
    for target in [0.4, 0.1, 1e-3, 1e-12] {
        let delta = search(f64::ln(target), 1e-5).delta;
        assert!(error_of_four_equals(delta) <= target, "{target}: {delta}");
        let is_largest = delta == 1.0 || error_of_four_equals(delta * 1.011) > target;
        assert!(is_largest, "{target}: {delta}");
    }

    let out_of_reach = search(-500.0, 0.01);
    assert!(out_of_reach.delta == 0.01 && out_of_reach.log_upper > -500.0);
}

#[test]
fn the_quickest_design_is_the_one_that_a_scan_finds_in_any_order_of_policies() {
    let gaps = [1.5, 0.4, 0.8, 0.2];
    let sensor = |gap: f64| (Sensor::accurate(gaussians(&[0.0, gap], 1.0)).unwrap(), 1);
    let population = Population::new(gaps.map(sensor)).unwrap();
    let owned = [
        policy("path", 4, Weighting::Metropolis),
        policy("star", 4, Weighting::Uniform),
        policy("ring", 4, Weighting::Metropolis),
    ];

    for target in [0.3, 0.05, 1e-3, 1e-6] {
        let some_policy_meets = |&delta: &f64| {
            let mut errors = owned
                .iter()
                .map(|policy| gaussian_error(&gaps, policy, delta));
            errors.any(|error| error <= target)
        };
        let delta = step_sizes().find(some_policy_meets).unwrap();

        for order in [[0, 1, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let policies = order.map(|index| &owned[index]);
            let found = best(&population, &policies, Some(target), None);
            assert_eq!(found.error().delta, delta, "{target} {order:?}");
            assert_eq!(found.shortfall, None);

            let expected = policies.map(|policy| gaussian_error(&gaps, policy, delta));
            for (found, expected) in found.errors.iter().zip(expected) {
                assert_close(found.log_upper, expected.ln(), 1e-6);
            }
            assert!(
                expected
                    .iter()
                    .all(|&error| expected[found.policy] <= error)
            );
        }
    }
}

#[test]
fn a_limit_on_the_time_gets_the_smallest_step_size_that_keeps_it() {
    let (population, complete) = four_equals();
    for steps in [2.0, 30.0, 250.0] {
        // Old evidence must fade to 1 − √(1 − ε) within the steps.
        let quick_enough = |&delta: &f64| f64::powf(1.0 - delta, steps) <= 1.0 - 0.9_f64.sqrt();
        let expected = step_sizes().take_while(quick_enough).last().unwrap();

        let found = best(&population, &[&complete, &complete], None, Some(steps));
        assert_eq!(found.error().delta, expected);
        assert_eq!(found.policy, 0, "the first of equal policies is chosen");
        assert_eq!(found.shortfall, None);
    }
}

#[test]
fn an_error_that_needs_more_time_than_is_allowed_gives_way() {
    let (population, complete) = four_equals();
    let needed = step_sizes()
        .find(|&delta| error_of_four_equals(delta) <= 1e-3)
        .unwrap();
    let steps_needed = adaptation_time(needed, EPSILON);
    let within = |steps: f64| best(&population, &[&complete], Some(1e-3), Some(steps));

    let relaxed = within(1.1 * steps_needed);
    assert_eq!(relaxed.error().delta, needed);
    assert_eq!(relaxed.shortfall, None);

    let hurried = within(0.9 * steps_needed);
    assert_eq!(hurried.shortfall, Some(Shortfall::TooSlow { steps_needed }));
    assert!(adaptation_time(hurried.error().delta, EPSILON) <= 0.9 * steps_needed);
}

#[test]
fn evidence_too_weak_for_any_step_size_falls_short() {
    // One agent with the gap g errs with the chance P(Z > g √((2 − δ)/δ) / 2): 0.41 at δ = 1e-5.
    let alone = policy("path", 1, Weighting::Uniform);
    let weak = accurate(gaussians(&[0.0, 1e-3], 1.0), 1);
    let found = best(&weak, &[&alone], Some(0.01), None);
    let smallest = 1e-5;
    assert_eq!(
        found.shortfall,
        Some(Shortfall::StepSizeTooSmall { smallest })
    );
    assert_eq!(found.error().delta, smallest);

    // Three pairwise errors of nearly a half each add up to more than 1.
    let crowded = accurate(gaussians(&[0.0, 0.01, 0.02, 0.03], 1.0), 1);
    let found = best(&crowded, &[&alone], None, Some(2.0));
    assert_eq!(found.shortfall, Some(Shortfall::AlwaysErrs));
}

#[test]
fn a_truth_is_unlearnable_only_if_no_policy_learns_it() {
    let model = gaussians(&[0.0, 1.0], 1.0);
    let liar = Sensor::new(model.clone(), gaussians(&[1.0, 0.0], 1.0)).unwrap();
    let population = Population::new([(liar, 1), (Sensor::accurate(model).unwrap(), 1)]).unwrap();
    // The drift is half of the honest agent's share less the liar's.
    let giving_the_liar = |share: f64| {
        let weights = (0..2).flat_map(|to| [(0, to, share), (1, to, 1.0 - share)]);
        Policy::new(2, weights).unwrap()
    };
    let [trusting, even, wary] = [0.8, 0.5, 0.2].map(giving_the_liar);
    let shortfall = |policies: &[&Policy]| best(&population, policies, Some(0.01), None).shortfall;
    let unlearnable = |rival_wins| {
        Some(Shortfall::Unlearnable(Unlearnable {
            truth: 0,
            rival: 1,
            rival_wins,
        }))
    };

    assert_eq!(shortfall(&[&trusting]), unlearnable(true));
    assert_eq!(shortfall(&[&trusting, &even]), unlearnable(false));
    assert_eq!(shortfall(&[&trusting, &wary, &even]), None);
}

#[test]
fn the_time_after_a_change_is_where_the_closed_form_settles() {
    let (population, complete) = four_equals();
    let delta = 0.05;
    // After n steps the old truth still has the weight (1 − δ)ⁿ, which scales the ratio's mean by
    // 1 − 2 (1 − δ)ⁿ and leaves its variance alone.
    let steady_z = 0.5 * f64::sqrt((2.0 - delta) / delta);
    let level = normal_tail(steady_z).powf(1.0 - EPSILON);
    let error_after = |n: i32| normal_tail(steady_z * (1.0 - 2.0 * f64::powi(1.0 - delta, n)));
    let expected = (1..).find(|&n| error_after(n) <= level).unwrap();

    let found = adaptation_time_after_change(&population, &complete, delta, 1, EPSILON, &|| true);
    assert_close(found.unwrap().unwrap() as f64, f64::from(expected), 1.0);
}

#[test]
fn a_design_can_be_cancelled_and_needs_policies_that_fit() {
    let (population, complete) = four_equals();
    let goal = Goal {
        error: Some(0.01),
        adapt_within: None,
        epsilon: EPSILON,
    };
    let cancelled = design(&population, &[&complete], goal, &|| false);
    assert_eq!(cancelled, Err(TheoryError::Cancelled));

    let too_small = policy("ring", 3, Weighting::Metropolis);
    for policies in [&[][..], &[&complete, &too_small]] {
        let refused = design(&population, policies, goal, &|| true);
        assert_eq!(refused, Err(TheoryError::Mismatch));
    }
}
