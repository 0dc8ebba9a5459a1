//! The samplers against their laws.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use rand::{Rng, SeedableRng};

use super::support::{law_families, levels, observe};
use crate::simulate::random::{LANES, Streams};
use crate::simulate::sampler::Sampler;
use crate::simulate::variates::{NEAR, exponential, laplace, near_laplace, normal_pair};
use crate::theory::{Law, Sensor};

const DRAWS: usize = 1 << 18;

/// Equal cells that cover nearly all of a law.
struct Grid {
    start: f64,
    width: f64,
    cells: u32,
}

impl Grid {
    fn covering(data: &Law) -> Self {
        let grid = |start, width, cells| Self {
            start,
            width,
            cells,
        };
        match data {
            Law::Poisson { .. } | Law::Categorical { .. } => grid(-0.5, 1.0, 1000),
            Law::Exponential { .. } => grid(0.0, 2e-4, 200_000),
            _ => grid(-100.0, 1e-3, 200_000),
        }
    }
}

/// Holds a sampler's draws against a log density, which is summed or integrated on a fine grid.
#[track_caller]
fn assert_follows(sampler: &Sampler, data: &Law, log_density: impl Fn(f64) -> f64) {
    let mut streams = Streams::new(3, 0, 1);
    let mut draws = Vec::new();
    for _ in 0..DRAWS / LANES {
        draws.extend(observe(Level::new(), &mut streams, sampler, data));
    }
    draws.sort_unstable_by(f64::total_cmp);

    let grid = Grid::covering(data);
    let mut chance_below = 0.0;
    let mut distance = 0.0_f64;
    for cell in 0..grid.cells {
        let middle = grid.start + grid.width * (f64::from(cell) + 0.5);
        let end = grid.start + grid.width * f64::from(cell + 1);
        chance_below += grid.width * log_density(middle).exp();
        let seen = draws.partition_point(|&draw| draw <= end) as f64;
        distance = distance.max((seen / DRAWS as f64 - chance_below).abs());

        // Kolmogorov's distance hardly sees the tails, so each count is held to five deviations.
        let expected = DRAWS as f64 * chance_below;
        let deviation = (expected * (1.0 - chance_below)).abs().sqrt();
        assert!(
            (seen - expected).abs() <= 5.0 * deviation + 3.0,
            "{sampler:?}: {seen} against {expected}"
        );
    }

    // Kolmogorov's test, at a level of 1e-4.
    assert!(
        distance * (DRAWS as f64).sqrt() < 2.23,
        "{sampler:?}: {distance}"
    );
}

#[test]
fn every_sampler_follows_its_law_plain_and_tilted() {
    for law in law_families() {
        let data = law(0.1);
        assert_follows(&Sampler::plain(&data), &data, |y| data.log_likelihood(y));

        let model = [law(0.0), law(0.5)];
        let sensor = Sensor::new(model.to_vec(), vec![data.clone(); 2]).unwrap();
        let evidence = sensor.evidence(0, 1, 0);
        let log_ratio = |y: f64| {
            // Where both laws rule y out, the difference is NaN.
            let difference = model[0].log_likelihood(y) - model[1].log_likelihood(y);
            if difference.is_nan() { 0.0 } else { difference }
        };

        // At −0.5, a piece of a Laplace law is flat.
        for tilt in [-0.5, -1.2] {
            let normaliser = evidence.at(tilt).value;
            let log_density = |y| data.log_likelihood(y) + tilt * log_ratio(y) - normaliser;
            assert_follows(&Sampler::tilted(&data, &evidence, tilt), &data, log_density);
        }
    }
}

/// The exponential variate behind each of the exponential, Laplace and normal ones for some bits.
fn underlying_exponentials(level: Level, bits: u32) -> [f32; 3] {
    dispatch!(level, simd => {
        let positive = u32x16::splat(simd, bits);
        let negative = u32x16::splat(simd, bits | 1 << 31);
        let angular = u32x16::splat(simd, bits.wrapping_mul(0x9e37_79b9));
        let (x, y) = normal_pair(positive, angular);
        let half_square_radius = 0.5 * (x[0].powi(2) + y[0].powi(2));
        [exponential(positive)[0], -laplace(negative)[0], half_square_radius]
    })
}

#[test]
fn the_far_tails_are_right_for_given_bits() {
    let mut patterns = vec![0];
    for power in 0..31 {
        let bits = 1_u32 << power;
        patterns.extend([bits, bits + bits / 3]);
    }

    for level in levels() {
        for &bits in &patterns {
            let expected = -((f64::from(bits) + 0.5) / 2_f64.powi(31)).ln();
            for found in underlying_exponentials(level, bits) {
                let relative_error = (f64::from(found) / expected - 1.0).abs();
                assert!(relative_error < 4e-6, "{found} against {expected}");
            }
        }
    }
}

#[test]
fn the_short_way_to_laplace_variates_differs_only_beyond_its_reach() {
    let reach = NEAR as f32;
    for level in levels() {
        for bits in (0..=u32::MAX).step_by(65_535) {
            let [full, near] = dispatch!(level, simd => {
                let bits = u32x16::splat(simd, bits);
                [laplace(bits)[0], near_laplace(bits)[0]]
            });
            assert_eq!(near.clamp(-reach, reach), full.clamp(-reach, reach));
        }
    }
}

#[test]
fn discrete_tails_end_where_their_chance_falls_below_the_resolution() {
    let half_resolution = 2_f64.powi(-33);
    for rate in [0.3, 400.5] {
        let law = Law::Poisson { rate };
        let Sampler::Discrete(sampler) = Sampler::plain(&law) else {
            panic!("a Poisson law is discrete");
        };
        let count_for = |bits: u32| {
            let standard = dispatch!(Level::new(), simd => {
                sampler.values(simd, [u32x16::splat(simd, bits); 4])[0][0]
            });
            (f64::from(standard) + rate.round()) as u32
        };
        let chance = |counts: Range<u32>| -> f64 {
            let log_chances = counts.map(|count| law.log_likelihood(count.into()));
            log_chances.map(f64::exp).sum()
        };

        let lowest = count_for(0);
        assert!(chance(0..lowest) < half_resolution);
        assert!(chance(0..lowest + 1) >= half_resolution);

        let highest = count_for(u32::MAX);
        assert!(chance(highest + 1..highest + 200) < half_resolution);
        assert!(chance(highest..highest + 200) >= half_resolution);
    }
}

#[test]
fn the_generator_is_xoshiro128_plus_plus() {
    // The first lane's state, in the scalar generator that `rand` ships.
    let mut streams = Streams::new(1, 0, 1);
    let words = streams.words[0].iter();
    let seed: Vec<u8> = words.flat_map(|word| word[0].to_le_bytes()).collect();
    let mut scalar = rand::rngs::Xoshiro128PlusPlus::from_seed(seed.try_into().unwrap());

    dispatch!(Level::new(), simd => {
        for _ in 0..100 {
            assert_eq!(streams.bits(simd)[0][0], scalar.next_u32());
        }
    });
}
