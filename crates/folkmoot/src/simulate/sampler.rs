//! Observations, plain or tilted.
//!
//! A sampler gives an observation y in standard form, by the parameters of the untilted data:
//!
//! | law | standard form z |
//! | --- | --- |
//! | Gaussian, Laplace | (y − location) / scale |
//! | exponential | y · rate |
//! | Poisson | y − round(rate) |
//! | categorical | the symbol's index |

use fearless_simd::prelude::*;

use super::discrete::Discrete;
use super::random::{Streams, Variates, four};
use super::tilted_laplace::TiltedLaplace;
use super::variates::{exponential, laplace, near_laplace};
use crate::theory::{Evidence, Form, Law, Piece};

/// The law of an observation in standard form.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Sampler {
    Normal {
        mean: f32,
        deviation: f32,
    },
    Laplace,
    /// A quicker one, for a reading that is flat beyond [`NEAR`](super::variates::NEAR).
    NearLaplace,
    TiltedLaplace(TiltedLaplace),
    Exponential {
        mean: f32,
    },
    Discrete(Discrete),
}

impl Sampler {
    /// The data's own law.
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

    /// The data's law times exp(t x − Λ(t)), for a tilt t in the domain of the evidence x.
    pub fn tilted(data: &Law, evidence: &Evidence, tilt: f64) -> Self {
        if tilt == 0.0 || evidence.is_silent() {
            return Self::plain(data);
        }

        match (&evidence.form, data) {
            (Form::Quadratic { square, linear, .. }, _) => {
                // Complete the square in −z²/2 + t (square z² + linear z).
                let precision = 1.0 - 2.0 * tilt * square;
                Self::Normal {
                    mean: (tilt * linear / precision) as f32,
                    deviation: precision.sqrt().recip() as f32,
                }
            }
            (Form::Counts { rate, jump, .. }, _) => {
                // rateⁿ exp(t jump n) is Poisson again.
                let tilted_rate = rate * (tilt * jump).exp();
                Self::Discrete(Discrete::poisson(tilted_rate, rate.round()))
            }
            (Form::Pieces(pieces), Law::Exponential { .. }) => {
                // exp(−z + t slope z) is exponential again.
                let tilted_rate = 1.0 - tilt * pieces[0].slope;
                Self::Exponential {
                    mean: tilted_rate.recip() as f32,
                }
            }
            (Form::Pieces(pieces), Law::Categorical { probabilities }) => {
                // Each piece is one symbol, and a symbol that never occurs has none.
                let mut weights = vec![0.0; probabilities.len()];
                for (piece, mass) in pieces.iter().zip(tilted_masses(pieces, tilt)) {
                    weights[piece.origin as usize] = mass;
                }
                Self::Discrete(Discrete::new(0.0, &weights))
            }
            (Form::Pieces(pieces), _) => {
                let masses = tilted_masses(pieces, tilt);
                Self::TiltedLaplace(TiltedLaplace::new(pieces, &masses, tilt))
            }
        }
    }

    /// The next observation of each trial.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, streams: &mut Streams) -> Variates<S> {
        match self {
            &Self::Normal { mean, deviation } => {
                let normal = streams.normal(simd);
                four!(part => normal[part].mul_add(deviation, mean))
            }
            Self::Laplace => {
                let bits = streams.bits(simd);
                four!(part => laplace(bits[part]))
            }
            Self::NearLaplace => {
                let bits = streams.bits(simd);
                four!(part => near_laplace(bits[part]))
            }
            Self::TiltedLaplace(law) => {
                let first = streams.bits(simd);
                let second = streams.bits(simd);
                four!(part => law.values(first[part], second[part]))
            }
            &Self::Exponential { mean } => {
                let bits = streams.bits(simd);
                four!(part => exponential(bits[part]) * mean)
            }
            Self::Discrete(law) => law.values(simd, streams.bits(simd)),
        }
    }
}

/// The pieces' chances under a tilt, over the largest of them so that none overflows.
fn tilted_masses(pieces: &[Piece], tilt: f64) -> Vec<f64> {
    let log_masses: Vec<f64> = pieces
        .iter()
        .map(|piece| piece.tilted(tilt).value)
        .collect();
    let largest = log_masses.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    log_masses
        .into_iter()
        .map(|log_mass| (log_mass - largest).exp())
        .collect()
}
