//! Observations, plain or tilted.
//!
//! A sampler gives an observation y in standard form: (y − location) / scale, y · rate, the count less the
//! rounded rate, or the symbol, each by the parameters of the untilted data.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::discrete::Discrete;
use super::random::{Generator, Variates, exponential, four, laplace, minus_log_1p, uniform};
use crate::theory::{Evidence, Form, Law, Piece};

/// A stretch of exponential density: `origin − stride · ln(1 − kept · u)` for a uniform u.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Slope {
    /// The random bits from which it is chosen over those before it.
    threshold: u32,
    origin: f32,
    stride: f32,
    kept: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Sampler {
    Normal {
        mean: f32,
        deviation: f32,
    },
    Laplace,
    Exponential {
        mean: f32,
    },
    Discrete(Discrete),
    /// A tilted Laplace law.
    Slopes(Vec<Slope>),
}

impl Sampler {
    pub fn plain(data: &Law) -> Self {
        match data {
            Law::Gaussian { .. } => Self::Normal {
                mean: 0.0,
                deviation: 1.0,
            },
            Law::Laplace { .. } => Self::Laplace,
            Law::Exponential { .. } => Self::Exponential { mean: 1.0 },
            &Law::Poisson { rate } => Self::Discrete(Discrete::poisson(rate, rate.round())),
            Law::Categorical { probabilities } => Self::Discrete(Discrete::new(0.0, probabilities)),
        }
    }

    /// The data's law times exp(t x − Λ(t)), for a t in the domain of the evidence x.
    pub fn tilted(data: &Law, evidence: &Evidence, tilt: f64) -> Self {
        let shares = |pieces: &[Piece]| {
            let logs: Vec<f64> = pieces
                .iter()
                .map(|piece| piece.tilted(tilt).value)
                .collect();
            let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            logs.into_iter()
                .map(|log| (log - top).exp())
                .collect::<Vec<f64>>()
        };
        match (&evidence.form, data) {
            _ if tilt == 0.0 || evidence.is_silent() => Self::plain(data),
            (Form::Quadratic { square, linear, .. }, _) => {
                let precision = 1.0 - 2.0 * tilt * square;
                Self::Normal {
                    mean: (tilt * linear / precision) as f32,
                    deviation: precision.sqrt().recip() as f32,
                }
            }
            (Form::Counts { rate, jump, .. }, _) => {
                Self::Discrete(Discrete::poisson(rate * (tilt * jump).exp(), rate.round()))
            }
            (Form::Pieces(pieces), Law::Exponential { .. }) => Self::Exponential {
                mean: (1.0 - tilt * pieces[0].slope).recip() as f32,
            },
            (Form::Pieces(pieces), Law::Categorical { probabilities }) => {
                let mut weights = vec![0.0; probabilities.len()];
                pieces
                    .iter()
                    .zip(shares(pieces))
                    .for_each(|(piece, share)| weights[piece.origin as usize] = share);
                Self::Discrete(Discrete::new(0.0, &weights))
            }
            (Form::Pieces(pieces), _) => Self::Slopes(slopes(pieces, &shares(pieces), tilt)),
        }
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, generator: &mut Generator<S>) -> Variates<S> {
        match self {
            &Self::Normal { mean, deviation } => {
                let normal = generator.normal();
                four!(part => normal[part].mul_add(deviation, mean))
            }
            Self::Laplace => four!(part => laplace(generator.bits(part))),
            &Self::Exponential { mean } => four!(part => exponential(generator.bits(part)) * mean),
            Self::Discrete(law) => law.values(generator.simd, four!(part => generator.bits(part))),
            Self::Slopes(slopes) => {
                four!(part => on_slopes(slopes, generator.bits(part), generator.bits(part)))
            }
        }
    }
}

fn slopes(pieces: &[Piece], shares: &[f64], tilt: f64) -> Vec<Slope> {
    let (scale, mut before) = (4_294_967_296.0 / shares.iter().sum::<f64>(), 0.0);
    let slope = |(piece, share): (&Piece, &f64)| {
        let threshold = u32::try_from((before * scale).round() as u64).ok()?;
        before += share;
        // A rising density is drawn from its far end, and a flat one as if it fell very slightly.
        let decay = 1.0 - tilt * piece.slope;
        let (origin, side) = if decay < 0.0 {
            (piece.origin + piece.side * piece.length, -piece.side)
        } else {
            (piece.origin, piece.side)
        };
        let decay = decay.abs().max(1e-9 / piece.length);
        Some(Slope {
            threshold,
            origin: origin as f32,
            stride: (side / decay) as f32,
            kept: -(-decay * piece.length).exp_m1() as f32,
        })
    };
    pieces.iter().zip(shares).map_while(slope).collect()
}

#[inline(always)]
pub(super) fn on_slopes<S: Simd>(
    slopes: &[Slope],
    choice: u32x16<S>,
    place: u32x16<S>,
) -> f32x16<S> {
    let simd = choice.simd;
    let Slope {
        origin,
        stride,
        kept,
        ..
    } = slopes[0];
    let (mut origin, mut stride, mut kept) = (
        f32x16::splat(simd, origin),
        f32x16::splat(simd, stride),
        f32x16::splat(simd, kept),
    );
    for slope in &slopes[1..] {
        let chosen = choice.simd_ge(slope.threshold);
        origin = chosen.select(f32x16::splat(simd, slope.origin), origin);
        stride = chosen.select(f32x16::splat(simd, slope.stride), stride);
        kept = chosen.select(f32x16::splat(simd, slope.kept), kept);
    }
    minus_log_1p(-kept * uniform(place)).mul_add(stride, origin)
}
