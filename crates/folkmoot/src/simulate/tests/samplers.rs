use fearless_simd::{prelude::*, u32x16};

use super::*;
use crate::simulate::random::{exponential, laplace, normal_pair};
use crate::theory::Sensor;

const DRAWS: usize = 1 << 18;

/// Holds a sampler's draws against a log density, which is summed or integrated on a fine grid.
#[track_caller]
fn assert_follows(sampler: &Sampler, data: &Law, log_density: impl Fn(f64) -> f64) {
    let mut streams = Streams::new(3, 0, 1);
    let mut draws: Vec<f64> = (0..DRAWS / 64)
        .flat_map(|_| observe(Level::new(), &mut streams, sampler, data))
        .collect();
    draws.sort_unstable_by(f64::total_cmp);
    let (start, width, cells) = match data {
        Law::Poisson { .. } | Law::Categorical { .. } => (-0.5, 1.0, 1000),
        Law::Exponential { .. } => (0.0, 2e-4, 200_000),
        _ => (-100.0, 1e-3, 200_000),
    };
    let (mut below, mut distance) = (0.0, 0.0_f64);
    for cell in 0..cells {
        below += width * log_density(start + width * (f64::from(cell) + 0.5)).exp();
        let seen =
            draws.partition_point(|&draw| draw <= start + width * f64::from(cell + 1)) as f64;
        distance = distance.max((seen / DRAWS as f64 - below).abs());
        // The tails, which Kolmogorov's distance hardly sees, are held to five binomial deviations.
        let expected = DRAWS as f64 * below;
        assert!(
            (seen - expected).abs() <= 5.0 * (expected * (1.0 - below)).abs().sqrt() + 3.0,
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
        let (a, b, data) = (law(0.0), law(0.5), law(0.1));
        assert_follows(&Sampler::plain(&data), &data, |y| data.log_likelihood(y));
        let evidence = Sensor::new(vec![a.clone(), b.clone()], vec![data.clone(); 2])
            .unwrap()
            .evidence(0, 1, 0);
        // At −0.5, a piece of a Laplace law is flat.
        for tilt in [-0.5, -1.2] {
            let x = |y: f64| {
                Some(a.log_likelihood(y) - b.log_likelihood(y))
                    .filter(|x| !x.is_nan())
                    .unwrap_or(0.0)
            };
            let normaliser = evidence.at(tilt).value;
            assert_follows(&Sampler::tilted(&data, &evidence, tilt), &data, |y| {
                data.log_likelihood(y) + tilt * x(y) - normaliser
            });
        }
    }
}

#[test]
fn the_far_tails_are_right_for_given_bits() {
    for level in levels() {
        for bits in (0..31)
            .flat_map(|power| [1_u32 << power, (1 << power) + (1 << power) / 3])
            .chain([0])
        {
            let expected = -((f64::from(bits) + 0.5) / 2_f64.powi(31)).ln();
            let found = dispatch!(level, simd => {
                let word = |bits: u32| u32x16::splat(simd, bits);
                let (sine, cosine) = normal_pair(word(bits), word(bits.wrapping_mul(0x9e37_79b9)));
                [exponential(word(bits))[0], -laplace(word(bits | 1 << 31))[0], 0.5 * (sine[0].powi(2) + cosine[0].powi(2))]
            });
            assert!(
                found
                    .iter()
                    .all(|&found| (f64::from(found) / expected - 1.0).abs() < 4e-6),
                "{found:?} against {expected}"
            );
        }
    }
}

#[test]
fn discrete_tails_end_where_their_chance_falls_below_the_resolution() {
    for rate in [0.3, 400.5] {
        let Sampler::Discrete(law) = Sampler::plain(&Law::Poisson { rate }) else {
            panic!()
        };
        let ends = [0, u32::MAX].map(
            |bits| dispatch!(Level::new(), simd => law.values(simd, [u32x16::splat(simd, bits); 4])[0][0]),
        );
        let tail = |counts: &mut dyn Iterator<Item = f64>| {
            counts
                .map(|count| Law::Poisson { rate }.log_likelihood(count).exp())
                .sum::<f64>()
                * 2_f64.powi(33)
        };
        let [low, high] = ends.map(|end| f64::from(end) + f64::round(rate));
        assert!(
            tail(&mut (0..low as u32).map(f64::from)) < 1.0
                && tail(&mut (0..=low as u32).map(f64::from)) >= 1.0
        );
        assert!(
            tail(&mut (1..200).map(|extra| high + f64::from(extra))) < 1.0
                && tail(&mut (0..200).map(|extra| high + f64::from(extra))) >= 1.0
        );
    }
}

#[test]
fn the_generator_is_xoshiro128_plus_plus() {
    use rand::{Rng, SeedableRng};
    // The same words, through the scalar generator that `rand` ships.
    let streams = Streams::new(1, 0, 1);
    let seed: Vec<u8> = streams.words[0]
        .iter()
        .flat_map(|word| word[0].to_le_bytes())
        .collect();
    let mut scalar = rand::rngs::Xoshiro128PlusPlus::from_seed(seed.try_into().unwrap());
    dispatch!(Level::new(), simd => {
        let mut generator = Generator::load(simd, &streams);
        (0..100).for_each(|_| assert_eq!(generator.bits(0)[0], scalar.next_u32()));
    });
}
