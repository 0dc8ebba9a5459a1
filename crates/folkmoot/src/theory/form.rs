//! The log-likelihood ratio x = log L_a(y) / L_b(y) of each family, in closed form.
//!
//! Throughout, a and b are the two models, and y follows a third law of the same family, the data.

use std::f64::consts::LN_2;

use super::cumulants::Cumulants;
use super::pieces::{Piece, mixture_cumulants};

/// x as a function of a standard random variable.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    /// `square` z² + `linear` z + `constant`, for a standard normal z.
    Quadratic {
        square: f64,
        linear: f64,
        constant: f64,
    },
    /// `jump` (n − `rate`) + `mean`, for a Poisson count n.
    Counts { rate: f64, jump: f64, mean: f64 },
    /// Linear on each piece of an exponential density.
    Pieces(Vec<Piece>),
}

/// The parameters of a Gaussian or a Laplace law.
#[derive(Clone, Copy)]
pub(super) struct LocationScale {
    pub location: f64,
    pub scale: f64,
}

impl Form {
    /// x = 0.
    pub(super) fn silent() -> Self {
        Self::Pieces(vec![Piece::atom(0.0, 1.0)])
    }

    pub(super) fn gaussian(a: LocationScale, b: LocationScale, data: LocationScale) -> Self {
        // A model standardises y to offset + stretch · z, and its log-likelihood is
        // −(offset + stretch · z)² / 2 − ln scale.
        let a_offset = (data.location - a.location) / a.scale;
        let b_offset = (data.location - b.location) / b.scale;
        let a_stretch = data.scale / a.scale;
        let b_stretch = data.scale / b.scale;

        // Differences of squares are factored, to keep their digits when the models are close.
        let log_scale_ratio = (b.scale / a.scale).ln();
        Self::Quadratic {
            square: 0.5 * (b_stretch - a_stretch) * (b_stretch + a_stretch),
            linear: b_offset * b_stretch - a_offset * a_stretch,
            constant: 0.5 * (b_offset - a_offset) * (b_offset + a_offset) + log_scale_ratio,
        }
    }

    /// The pieces run outwards from the data's location, and break at the two models'.
    pub(super) fn laplace(a: LocationScale, b: LocationScale, data: LocationScale) -> Self {
        let log_scale_ratio = (b.scale / a.scale).ln();
        let mut pieces = Vec::new();
        for side in [-1.0, 1.0] {
            let a = LaplacePenalty::new(a, data, side);
            let b = LaplacePenalty::new(b, data, side);
            let nearer = a.kink.min(b.kink).max(0.0);
            let farther = a.kink.max(b.kink).max(0.0);

            for (from, to) in [(0.0, nearer), (nearer, farther), (farther, f64::INFINITY)] {
                if from < to {
                    pieces.push(Piece {
                        // On each side, the distance v has the density exp(−v) / 2.
                        log_density: -from - LN_2,
                        length: to - from,
                        start: b.at(from) - a.at(from) + log_scale_ratio,
                        slope: b.slope_after(from) - a.slope_after(from),
                        origin: side * from,
                        side,
                    });
                }
            }
        }
        Self::Pieces(pieces)
    }

    /// The arguments are rates.
    pub(super) fn exponential(a: f64, b: f64, data: f64) -> Self {
        // x = ln(a/b) + (b − a) y, and y = u / data.
        Self::Pieces(vec![Piece {
            log_density: 0.0,
            length: f64::INFINITY,
            start: (a / b).ln(),
            slope: (b - a) / data,
            origin: 0.0,
            side: 1.0,
        }])
    }

    /// The arguments are rates.
    pub(super) fn poisson(a: f64, b: f64, data: f64) -> Self {
        // x = n ln(a/b) + b − a. The first way to the log keeps its digits when a is near b.
        let jump = if a > 0.5 * b {
            ((a - b) / b).ln_1p()
        } else {
            (a / b).ln()
        };
        Self::Counts {
            rate: data,
            jump,
            mean: jump * data + (b - a),
        }
    }

    /// An atom at `evidence(symbol)` for each symbol that the data can give.
    pub(super) fn categorical(data: &[f64], evidence: impl Fn(usize) -> f64) -> Self {
        let mut atoms = Vec::new();
        for (symbol, &chance) in data.iter().enumerate() {
            if chance > 0.0 {
                atoms.push(Piece {
                    origin: symbol as f64,
                    ..Piece::atom(evidence(symbol), chance)
                });
            }
        }
        Self::Pieces(atoms)
    }

    /// Λ(t) = log E exp(t x) and its derivatives.
    pub(super) fn cumulants(&self, tilt: f64) -> Cumulants {
        match *self {
            Self::Quadratic {
                square,
                linear,
                constant,
            } => quadratic_cumulants(square, linear, constant, tilt),
            Self::Counts { rate, jump, mean } => count_cumulants(rate, jump, mean, tilt),
            Self::Pieces(ref pieces) => mixture_cumulants(pieces, tilt),
        }
    }

    /// The tilts at which a tail of exp(t x) times the density stops decaying. Some may be ±∞.
    pub(super) fn poles(&self) -> Vec<f64> {
        match self {
            Self::Quadratic { square, .. } => vec![0.5 / square],
            Self::Counts { .. } => Vec::new(),
            Self::Pieces(pieces) => pieces
                .iter()
                .filter(|piece| piece.length.is_infinite())
                .map(|piece| piece.slope.recip())
                .collect(),
        }
    }

    /// The widest jump or bounded range in x.
    pub(super) fn span(&self) -> f64 {
        match self {
            Self::Quadratic { .. } => 0.0,
            Self::Counts { jump, .. } => jump.abs(),
            Self::Pieces(pieces) => {
                let starts = || pieces.iter().map(|piece| piece.start);
                starts().fold(f64::MIN, f64::max) - starts().fold(f64::MAX, f64::min)
            }
        }
    }
}

/// A Laplace model's term |y − location| / scale. It is a function of v, the distance of y from the
/// data's location towards one side, in units of the data's scale.
struct LaplacePenalty {
    /// The v of the model's location.
    kink: f64,
    rate: f64,
}

impl LaplacePenalty {
    fn new(model: LocationScale, data: LocationScale, side: f64) -> Self {
        Self {
            kink: side * ((model.location - data.location) / data.scale),
            rate: data.scale / model.scale,
        }
    }

    fn at(&self, v: f64) -> f64 {
        (v - self.kink).abs() * self.rate
    }

    fn slope_after(&self, v: f64) -> f64 {
        if v >= self.kink {
            self.rate
        } else {
            -self.rate
        }
    }
}

fn quadratic_cumulants(square: f64, linear: f64, constant: f64, tilt: f64) -> Cumulants {
    // Completing the square shows that under the tilt, z is still normal.
    let precision = 1.0 - 2.0 * tilt * square;
    if precision <= 0.0 {
        return Cumulants::outside(tilt);
    }
    let mean = tilt * linear / precision;
    let variance = precision.recip();

    // About that mean, x = x(mean) + gradient · d + square · d², where d has that variance.
    let gradient = linear + 2.0 * square * mean;
    let log_precision = (-2.0 * tilt * square).ln_1p();
    Cumulants {
        value: tilt * (constant + 0.5 * linear * mean) - 0.5 * log_precision,
        slope: constant + linear * mean + square * (mean * mean + variance),
        curvature: variance * (2.0 * square * square * variance + gradient.powi(2)),
    }
}

fn count_cumulants(rate: f64, jump: f64, mean: f64, tilt: f64) -> Cumulants {
    // Λ = t · mean + rate (eᵖ − 1 − p), for p = t · jump. Near p = 0 that cancels, and its series
    // does not.
    let power = tilt * jump;
    let growth = power.exp_m1();
    let excess = if power.abs() < 1e-4 {
        0.5 * power * power * (1.0 + power / 3.0 * (1.0 + power / 4.0))
    } else {
        growth - power
    };
    Cumulants {
        value: tilt * mean + rate * excess,
        slope: mean + rate * jump * growth,
        curvature: rate * jump * jump * power.exp(),
    }
}
