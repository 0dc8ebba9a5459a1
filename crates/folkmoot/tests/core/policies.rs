//! Weights, their Perron vectors and their mixing rates.

use std::f64::consts::PI;

use folkmoot::network::{Fastest, Graph, NetworkError, Policy, Topology, Weighting};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::{assert_close, directed_policy, policy, rng, seeded};

#[test]
fn weights_follow_their_formulas() {
    let star = policy("star", 4, Weighting::Metropolis);
    assert_eq!(
        [
            star.weight(0, 1),
            star.weight(1, 1),
            star.weight(0, 0),
            star.weight(1, 2)
        ],
        [0.25, 0.75, 0.25, 0.0]
    );
    let star = policy("star", 4, Weighting::Uniform);
    assert_eq!([star.weight(0, 1), star.weight(1, 0)], [0.5, 0.25]);
    for (&found, share) in star.perron().shares.iter().zip([0.4, 0.2, 0.2, 0.2]) {
        assert_close(found, share, 1e-15);
    }
    // The ten-node ring has λ₂ = 2 − 2 cos(2π/10) and λ_N = 4.
    assert_close(
        policy("ring", 10, Weighting::Laplacian).weight(0, 1),
        2.0 / (6.0 - 2.0 * (PI / 5.0).cos()),
        1e-14,
    );
}

#[test]
fn correction_3_caps_the_laplacian_step_on_a_star() {
    // λ₂ = 1 and λ_N = 10, so the paper's step of 2/11 would leave the hub 1 − 18/11 = −0.636.
    let star = policy("star", 10, Weighting::Laplacian);
    assert_eq!([star.weight(1, 0), star.weight(0, 0)], [1.0 / 9.0, 0.0]);
    assert_close(star.mixing_rate().value, 8.0 / 9.0, 1e-14);
}

#[test]
fn mixing_rates_match_closed_forms_at_every_solver_size() {
    for agents in [5, 150, 3000] {
        let angle = PI / agents as f64;
        for (name, gap) in [
            ("ring", 4.0 / 3.0 * angle.sin().powi(2)),
            ("path", 4.0 / 3.0 * (angle / 2.0).sin().powi(2)),
        ] {
            let rate = policy(name, agents, Weighting::Metropolis).mixing_rate();
            assert!(rate.converged);
            assert_close(1.0 - rate.value, gap, 1e-8 * gap);
        }
        assert_close(
            policy("star", agents, Weighting::Metropolis)
                .mixing_rate()
                .value,
            1.0 - 1.0 / agents as f64,
            1e-9,
        );
    }
    let directed_ring = Weighting::Sinkhorn
        .policy(&Topology::Ring.build(12, true, 1).unwrap(), 1)
        .unwrap();
    assert_close(directed_ring.mixing_rate().value, (PI / 12.0).cos(), 1e-12);
    let directed_ring = Weighting::Sinkhorn
        .policy(&Topology::Ring.build(1500, true, 1).unwrap(), 1)
        .unwrap();
    assert_close(
        directed_ring.mixing_rate().value,
        (PI / 1500.0).cos(),
        1e-11,
    );
    let long_ring = policy("ring", 1000, Weighting::Laplacian);
    assert_close(
        long_ring.weight(0, 1),
        2.0 / (6.0 - 2.0 * (PI / 500.0).cos()),
        1e-10,
    );
}

#[test]
fn hypercubes_exercise_the_iterative_solvers() {
    // With self-weight s, the d-cube's eigenvalues run from 1 down to 2s − 1, in steps of
    // 2(1 − s)/d.
    let cube = |keep: f64| {
        let links = (0..4096)
            .flat_map(|k| (0..12).map(move |bit| (k ^ (1 << bit), k, (1.0 - keep) / 12.0)));
        Policy::new(4096, links.chain((0..4096).map(|k| (k, k, keep))))
            .unwrap()
            .mixing_rate()
            .value
    };
    assert_close(cube(0.4), 0.9, 1e-9);
    assert_close(cube(0.01), 0.98, 1e-9);
    // Seven directed triangles multiplied together, one of which moves per step:
    // r = |1 + (ω − 1)/14|.
    let moved = |k: usize, place: usize| k - k / place % 3 * place + (k / place + 1) % 3 * place;
    let links = (0..2187)
        .flat_map(|k| (0..7).map(move |axis| (moved(k, 3_usize.pow(axis)), k, 1.0 / 14.0)));
    let rate = Policy::new(2187, links.chain((0..2187).map(|k| (k, k, 0.5))))
        .unwrap()
        .mixing_rate();
    assert!(rate.converged);
    assert_close(rate.value, (12.5_f64).hypot(0.75_f64.sqrt()) / 14.0, 1e-7);
}

/// Gelfand's formula: ‖(A − π1ᵀ)^n‖^(1/n) tends to r. Forty squarings make n = 2⁴⁰.
fn mixing_rate_by_squaring(policy: &Policy, perron: &[f64]) -> f64 {
    let size = policy.agents();
    let mut power: Vec<Vec<f64>> = (0..size)
        .map(|l| (0..size).map(|k| policy.weight(l, k) - perron[l]).collect())
        .collect();
    let mut log_rate = 0.0;
    for squaring in 0..40 {
        let norm = power
            .concat()
            .iter()
            .map(|entry| entry.abs())
            .sum::<f64>()
            .max(1e-150);
        log_rate += norm.ln() / 2_f64.powi(squaring);
        let entry = |l: usize, k: usize| {
            (0..size).map(|j| power[l][j] * power[j][k]).sum::<f64>() / (norm * norm)
        };
        power = (0..size)
            .map(|l| (0..size).map(|k| entry(l, k)).collect())
            .collect();
    }
    log_rate.exp()
}

/// Entry k of A · vector.
fn product_entry(policy: &Policy, k: usize, vector: &[f64]) -> f64 {
    (0..vector.len())
        .map(|l| policy.weight(k, l) * vector[l])
        .sum()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_weighting_keeps_its_promises(agents in 1..14_usize, directed: bool, seed: u64) {
        let graph = Topology::Random(0.4).build(agents, directed, seed).unwrap();
        for &weighting in Weighting::ALL {
            let symmetric = matches!(
                weighting,
                Weighting::Metropolis | Weighting::Laplacian | Weighting::Fastest
            );
            let Ok(policy) = weighting.policy(&graph, seed) else {
                prop_assert!(symmetric && graph.is_directed());
                continue;
            };
            let perron = policy.perron().shares;
            assert_close(perron.iter().sum(), 1.0, 1e-12);
            for k in 0..agents {
                let others = policy.heard_by(k).map(|(l, _)| l).filter(|&l| l != k);
                prop_assert!(others.eq(graph.neighbours(k)));
                assert_close((0..agents).map(|l| policy.weight(l, k)).sum(), 1.0, 1e-12);
                assert_close(product_entry(&policy, k, &perron), perron[k], 1e-12);
                if !matches!(weighting, Weighting::Uniform | Weighting::Random) {
                    assert_close((0..agents).map(|l| policy.weight(k, l)).sum(), 1.0, 1e-12);
                }
            }
            prop_assert!(!symmetric || policy.is_symmetric());
            let expected = mixing_rate_by_squaring(&policy, &perron);
            assert_close(policy.mixing_rate().value, expected, 1e-4);
        }
    }

    #[test]
    fn hastings_has_the_perron_vector_asked_for(agents in 1..14_usize, directed: bool, seed: u64) {
        let mut rng = rng(seed);
        let draw = |_| rng.random_range(-4.0..0.0_f64).exp();
        let shares: Vec<f64> = (0..agents).map(draw).collect();
        let graph = Topology::Random(0.4).build(agents, directed, seed).unwrap();
        let policy = Policy::hastings(&graph, &shares).unwrap();
        for k in 0..agents {
            assert_close(product_entry(&policy, k, &shares), shares[k], 1e-12);
        }
    }

    #[test]
    fn sinkhorn_only_scales_rows_and_columns(agents in 2..10_usize, seed: u64) {
        let policy = directed_policy(agents, Weighting::Sinkhorn, seed);
        for (a, b, ab) in policy.weights() {
            for (c, d, cd) in policy.weights() {
                let crossed = policy.weight(a, d) * policy.weight(c, b);
                prop_assert!(crossed == 0.0 || (crossed - ab * cd).abs() < 1e-14);
            }
        }
    }
}

#[test]
fn a_long_directed_cycle_with_a_chord_still_gets_doubly_stochastic_weights() {
    let graph = Graph::new(
        1500,
        (0..1500).map(|k| (k, (k + 1) % 1500)).chain([(0, 700)]),
        true,
    )
    .unwrap();
    let policy = Weighting::default_for(&graph).policy(&graph, 1).unwrap();
    assert_eq!(policy.check_doubly_stochastic(), Ok(()));
    assert_eq!(policy.links(), 3001);
}

#[test]
fn bad_weights_are_refused() {
    let error =
        |weights: &[(usize, usize, f64)]| Policy::new(2, weights.iter().copied()).unwrap_err();
    assert_eq!(
        error(&[(0, 1, 1.0), (1, 0, 1.0)]),
        NetworkError::Periodic { period: 2 }
    );
    assert_eq!(
        error(&[(0, 1, 1.0), (1, 0, 0.5)]),
        NetworkError::NotStochastic { agent: 0, sum: 0.5 }
    );
    assert_eq!(
        error(&[(0, 1, -1.0)]),
        NetworkError::BadWeight {
            from: 0,
            to: 1,
            weight: -1.0
        }
    );
    assert_eq!(
        error(&[(0, 1, 0.5), (0, 1, 0.25)]),
        NetworkError::RepeatedWeight { from: 0, to: 1 }
    );
    assert_eq!(
        error(&[(0, 0, 1.0), (0, 1, 1.0), (1, 0, 0.0)]),
        NetworkError::Disconnected {
            parts: vec![vec![0], vec![1]]
        }
    );
    assert!(
        policy("star", 4, Weighting::Uniform)
            .check_doubly_stochastic()
            .is_err()
    );
}

#[test]
fn fastest_reaches_the_known_optima_and_bounds_them() {
    // A path's optimum is cos(π/N), a star's 1 − 1/(N − 1), and a ring's is that of its best
    // constant weight.
    let ring = policy("ring", 9, Weighting::Laplacian).mixing_rate().value;
    for (name, agents, best) in [
        ("path", 4, (PI / 4.0).cos()),
        ("path", 30, (PI / 30.0).cos()),
        ("path", 250, (PI / 250.0).cos()),
        ("star", 8, 6.0 / 7.0),
        ("ring", 9, ring),
    ] {
        let found = Fastest::on(
            &name
                .parse::<Topology>()
                .unwrap()
                .build(agents, false, 1)
                .unwrap(),
        )
        .unwrap();
        assert_close(
            1.0 - found.policy.mixing_rate().value,
            1.0 - best,
            1e-3 * (1.0 - best),
        );
        assert!(
            (1.0 - 1e-9..1.02).contains(&(found.gap_bound / (1.0 - best))),
            "{name} {}",
            found.gap_bound / (1.0 - best)
        );
    }
}

#[test]
fn fastest_is_never_worse_than_metropolis_and_is_proven_near_the_best() {
    for (seed, name) in (0..12).zip(
        ["random:0.3", "geometric:0.5", "small-world:4:0.2"]
            .iter()
            .cycle(),
    ) {
        let graph = name
            .parse::<Topology>()
            .unwrap()
            .build(5 + seed, false, seed as u64)
            .unwrap();
        let Fastest { policy, gap_bound } = Fastest::on(&graph).unwrap();
        let gap = 1.0 - policy.mixing_rate().value;
        assert!(
            gap >= 1.0
                - Weighting::Metropolis
                    .policy(&graph, 1)
                    .unwrap()
                    .mixing_rate()
                    .value
        );
        assert!(
            (0.99..1.0 + 1e-9).contains(&(gap / gap_bound)),
            "{name}: {gap} of {gap_bound}"
        );
    }
}
