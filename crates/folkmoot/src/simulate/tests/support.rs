//! Instruction sets and laws to test with.

use fearless_simd::{Level, dispatch};

use crate::simulate::random::Streams;
use crate::simulate::sampler::Sampler;
use crate::theory::Law;

/// Every instruction set that this machine has, down to the one that its architecture guarantees.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[allow(unused_mut, reason = "only x86 has several")]
    let mut levels = vec![best, Level::baseline()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(best.as_avx2().map(Level::Avx2));
        levels.extend(best.as_sse4_2().map(Level::Sse4_2));
    }
    levels
}

/// The next observation of each of 64 trials, in the data's own units.
pub fn observe(level: Level, streams: &mut Streams, sampler: &Sampler, data: &Law) -> Vec<f64> {
    let variates: [[f32; 16]; 4] =
        dispatch!(level, simd => sampler.sample(simd, streams).map(Into::into));
    let standard = variates.as_flattened().iter();
    standard.map(|&z| in_own_units(data, z.into())).collect()
}

fn in_own_units(data: &Law, z: f64) -> f64 {
    match *data {
        Law::Gaussian { location, scale } | Law::Laplace { location, scale } => {
            location + scale * z
        }
        Law::Exponential { rate } => z / rate,
        Law::Poisson { rate } => z + rate.round(),
        Law::Categorical { .. } => z,
    }
}

fn categorical(weights: &[f64]) -> Law {
    let total: f64 = weights.iter().sum();
    let probabilities = weights.iter().map(|weight| weight / total).collect();
    Law::Categorical { probabilities }
}

/// Laplace laws of one scale, which tie exactly.
pub fn laplace_of_one_scale(shift: f64) -> Law {
    Law::Laplace {
        location: 5.0 + shift * (1.0 - 3.0 * shift),
        scale: 2.0,
    }
}

/// A family for each path through the samplers and readings. Different shifts give different laws.
pub fn law_families() -> Vec<fn(f64) -> Law> {
    vec![
        |shift| Law::Gaussian {
            location: 5.0 + shift,
            scale: 2.0,
        },
        |shift| Law::Gaussian {
            location: shift,
            scale: 1.0 + shift,
        },
        laplace_of_one_scale,
        |shift| Law::Laplace {
            location: shift,
            scale: 1.0 + shift,
        },
        |shift| Law::Exponential {
            rate: 3.0 + 3.0 * shift,
        },
        // Each discrete law comes with few values, which are compared with, and with many, which
        // are looked up.
        |shift| Law::Poisson { rate: 0.3 + shift },
        |shift| Law::Poisson {
            rate: 400.5 + 20.0 * shift,
        },
        |shift| categorical(&[0.0, 1.0, 0.0, 2.0 + 4.0 * shift, 0.01, 0.0]),
        |shift| {
            let weight = |symbol: u32| 1.0 + f64::from(symbol % 7) * (shift + 0.1);
            categorical(&(0..120).map(weight).collect::<Vec<_>>())
        },
    ]
}
