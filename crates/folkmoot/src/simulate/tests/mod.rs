//! The parts of the simulator that its interface hides.

mod kernel;
mod samplers;

use fearless_simd::{Level, dispatch};

use super::random::{Generator, Streams};
use super::sampler::Sampler;
use crate::theory::Law;

/// Every instruction set that this machine has, down to the portable one that its architecture guarantees.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[allow(unused_mut, reason = "only x86 has several")]
    let mut levels = vec![best, Level::baseline()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
        ]
        .into_iter()
        .flatten(),
    );
    levels
}

/// The next observation of each of 64 trials, in the data's own units.
fn observe(level: Level, streams: &mut Streams, sampler: &Sampler, data: &Law) -> Vec<f64> {
    let variates: [[f32; 16]; 4] = dispatch!(level, simd => {
        let mut generator = Generator::load(simd, streams);
        let variates = sampler.sample(&mut generator);
        generator.store(streams);
        variates.map(Into::into)
    });
    let natural = |z: f64| match *data {
        Law::Gaussian { location, scale } | Law::Laplace { location, scale } => {
            location + scale * z
        }
        Law::Exponential { rate } => z / rate,
        Law::Poisson { rate } => z + rate.round(),
        Law::Categorical { .. } => z,
    };
    variates
        .as_flattened()
        .iter()
        .map(|&z| natural(z.into()))
        .collect()
}

fn categorical(weights: impl Iterator<Item = f64> + Clone) -> Law {
    Law::Categorical {
        probabilities: weights
            .clone()
            .map(|weight| weight / weights.clone().sum::<f64>())
            .collect(),
    }
}

/// A family for each path through the samplers and readings. Different shifts give different laws.
fn law_families() -> Vec<fn(f64) -> Law> {
    vec![
        |shift| Law::Gaussian {
            location: 5.0 + shift,
            scale: 2.0,
        },
        |shift| Law::Gaussian {
            location: shift,
            scale: 1.0 + shift,
        },
        |shift| Law::Laplace {
            location: 5.0 + shift * (1.0 - 3.0 * shift),
            scale: 2.0,
        },
        |shift| Law::Laplace {
            location: shift,
            scale: 1.0 + shift,
        },
        |shift| Law::Exponential {
            rate: 3.0 + 3.0 * shift,
        },
        |shift| Law::Poisson { rate: 0.3 + shift },
        |shift| Law::Poisson {
            rate: 400.5 + 20.0 * shift,
        },
        |shift| categorical([0.0, 1.0, 0.0, 2.0 + 4.0 * shift, 0.01, 0.0].into_iter()),
        |shift| {
            categorical((0..120).map(move |symbol| 1.0 + f64::from(symbol % 7) * (shift + 0.1)))
        },
    ]
}
