//! The law of one observation's log-likelihood ratio, through its cumulant function.

use super::numerics::log_add;
use super::pieces::{self, Piece};
use super::{Law, Sensor};
use crate::detect::EVIDENCE_FLOOR;

/// A cumulant function Λ(t) = log E exp(t x) at one t. Its derivatives are the tilted mean and variance.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cumulants {
    /// Λ(t), which is +∞ outside the domain.
    pub value: f64,
    /// Λ′(t).
    pub slope: f64,
    /// Λ″(t).
    pub curvature: f64,
}

impl Cumulants {
    pub(super) fn outside(tilt: f64) -> Self {
        Self {
            value: f64::INFINITY,
            slope: f64::INFINITY.copysign(tilt),
            curvature: f64::INFINITY,
        }
    }

    /// Adds `count` independent terms `factor · x`, given x's own at the tilt times the factor.
    pub(crate) fn add(&mut self, count: f64, factor: f64, term: Self) {
        self.value += count * term.value;
        self.slope += count * factor * term.slope;
        self.curvature += count * factor * factor * term.curvature;
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    /// `square` z² + `linear` z + `constant`, for a standard normal z.
    Quadratic {
        square: f64,
        linear: f64,
        constant: f64,
    },
    /// `jump` (n − `rate`) + `mean`, for a Poisson count n.
    Counts {
        rate: f64,
        jump: f64,
        mean: f64,
    },
    Pieces(Vec<Piece>),
}

/// One end of the range of x.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct End {
    pub value: f64,
    /// The log of the chance that x is exactly there.
    pub log_chance: f64,
}

/// The law of x = log L(θ₀) / L(θ) for one observation.
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub(crate) form: Form,
    untilted: Cumulants,
    /// The widest jump or bounded range in x. Λ is smooth over changes of t much smaller than its inverse.
    span: f64,
    /// Λ is finite between these.
    domain: [f64; 2],
}

impl Evidence {
    pub(super) fn new(sensor: &Sensor, favoured: usize, other: usize, holding: usize) -> Self {
        let law = &sensor.data()[holding];
        let (a, b, data) = (
            sensor.model()[favoured].parameters(),
            sensor.model()[other].parameters(),
            law.parameters(),
        );
        let form = match law {
            _ if a == b => Form::Pieces(vec![Piece::atom(0.0, 1.0)]),
            Law::Gaussian { .. } => {
                // Under a model, the standardised observation is offset + stretch · z.
                let [(a_offset, a_stretch), (b_offset, b_stretch)] =
                    [&a, &b].map(|law| ((data[0] - law[0]) / law[1], data[1] / law[1]));
                Form::Quadratic {
                    square: 0.5 * (b_stretch - a_stretch) * (b_stretch + a_stretch),
                    linear: b_offset * b_stretch - a_offset * a_stretch,
                    constant: 0.5 * (b_offset - a_offset) * (b_offset + a_offset)
                        + (b[1] / a[1]).ln(),
                }
            }
            Law::Laplace { .. } => Form::Pieces(pieces::laplace(&a, &b, &data)),
            Law::Exponential { rate } => Form::Pieces(vec![Piece {
                slope: (b[0] - a[0]) / rate,
                side: 1.0,
                ..Piece::atom((a[0] / b[0]).ln(), 1.0)
            }]),
            &Law::Poisson { rate } => {
                let jump = if a[0] > 0.5 * b[0] {
                    ((a[0] - b[0]) / b[0]).ln_1p()
                } else {
                    (a[0] / b[0]).ln()
                };
                Form::Counts {
                    rate,
                    jump,
                    mean: jump * rate + (b[0] - a[0]),
                }
            }
            Law::Categorical { probabilities } => {
                let atom = |(symbol, &chance): (usize, &f64)| {
                    let value = sensor.floored(favoured, symbol) - sensor.floored(other, symbol);
                    Piece {
                        origin: symbol as f64,
                        ..Piece::atom(value, chance)
                    }
                };
                Form::Pieces(
                    probabilities
                        .iter()
                        .enumerate()
                        .filter(|(_, chance)| **chance > 0.0)
                        .map(atom)
                        .collect(),
                )
            }
        };
        let (span, poles) = match &form {
            Form::Quadratic { square, .. } => (0.0, vec![0.5 / square]),
            Form::Counts { jump, .. } => (jump.abs(), Vec::new()),
            Form::Pieces(pieces) => {
                let starts = pieces.iter().map(|piece| piece.start);
                let span =
                    starts.clone().fold(f64::MIN, f64::max) - starts.fold(f64::MAX, f64::min);
                (
                    span,
                    pieces
                        .iter()
                        .filter(|piece| piece.length.is_infinite())
                        .map(|piece| piece.slope.recip())
                        .collect(),
                )
            }
        };
        let nearest = |side: f64| {
            side * poles
                .iter()
                .map(|pole| side * pole)
                .filter(|&distance| distance > 0.0)
                .fold(f64::INFINITY, f64::min)
        };
        Self {
            untilted: Cumulants {
                value: 0.0,
                ..closed_form(&form, 0.0)
            },
            form,
            span,
            domain: [nearest(-1.0), nearest(1.0)],
        }
    }

    /// Λ and its first two derivatives at t.
    pub fn at(&self, tilt: f64) -> Cumulants {
        // So near 0, the series is more accurate than the log of a sum near 1.
        if matches!(self.form, Form::Pieces(_)) && tilt.abs() * self.roughness(0.0) < 1e-6 {
            let Cumulants {
                slope, curvature, ..
            } = self.untilted;
            return Cumulants {
                value: tilt * (slope + 0.5 * tilt * curvature),
                slope: slope + tilt * curvature,
                curvature,
            };
        }
        closed_form(&self.form, tilt)
    }

    /// E x.
    pub fn mean(&self) -> f64 {
        self.untilted.slope
    }

    /// Var x.
    pub fn variance(&self) -> f64 {
        self.untilted.curvature
    }

    /// The open interval of t on which Λ is finite.
    pub fn domain(&self) -> [f64; 2] {
        self.domain
    }

    /// Whether x is always 0.
    pub fn is_silent(&self) -> bool {
        self.mean() == 0.0 && self.variance() == 0.0
    }

    /// The typical size of x: its root mean square, leaving out the symbols that a model rules out.
    pub(super) fn magnitude(&self) -> f64 {
        match &self.form {
            Form::Pieces(pieces) if pieces.iter().all(|piece| piece.slope == 0.0) => {
                let ordinary = pieces
                    .iter()
                    .filter(|piece| piece.start.abs() < -0.5 * EVIDENCE_FLOOR);
                ordinary
                    .map(|piece| piece.log_density.exp() * piece.start.powi(2))
                    .sum::<f64>()
                    .sqrt()
            }
            _ => self.mean().hypot(self.variance().sqrt()),
        }
    }

    /// The inverse of the distance in t over which Λ stops looking like a cubic, anywhere from 0 to `tilt`.
    pub(super) fn roughness(&self, tilt: f64) -> f64 {
        let room = (self.domain[1] - tilt.max(0.0)).min(tilt.min(0.0) - self.domain[0]);
        self.span.max(room.max(0.0).recip())
    }

    /// Whether x has some value with positive probability, and whether it has only such values.
    pub(super) fn atoms(&self) -> (bool, bool) {
        match &self.form {
            Form::Quadratic { .. } => (false, false),
            Form::Counts { .. } => (true, true),
            Form::Pieces(pieces) => (
                pieces.iter().any(|piece| piece.slope == 0.0),
                pieces.iter().all(|piece| piece.slope == 0.0),
            ),
        }
    }

    /// The least value of x if `side` is −1, and the greatest if it is 1.
    pub(super) fn end(&self, side: f64) -> End {
        let never = |value: f64| End {
            value,
            log_chance: f64::NEG_INFINITY,
        };
        match self.form {
            Form::Quadratic {
                square,
                linear,
                constant,
            } if side * square < 0.0 => never(constant - linear * linear / (4.0 * square)),
            Form::Counts { rate, jump, mean } if side * jump < 0.0 => End {
                value: mean - jump * rate,
                log_chance: -rate,
            },
            Form::Pieces(ref pieces) => {
                let value = side
                    * pieces
                        .iter()
                        .map(|piece| (side * piece.start).max(side * piece.end()))
                        .fold(f64::NEG_INFINITY, f64::max);
                let there = pieces.iter().filter(|piece| {
                    piece.slope == 0.0 && (piece.start - value).abs() <= 1e-12 * self.span
                });
                End {
                    value,
                    log_chance: there
                        .map(|piece| piece.tilted(0.0).value)
                        .fold(f64::NEG_INFINITY, log_add),
                }
            }
            _ => never(side * f64::INFINITY),
        }
    }
}

fn closed_form(form: &Form, tilt: f64) -> Cumulants {
    match *form {
        Form::Quadratic {
            square,
            linear,
            constant,
        } => {
            let precision = 1.0 - 2.0 * tilt * square;
            if precision <= 0.0 {
                return Cumulants::outside(tilt);
            }
            // Tilted, z is normal with this mean and the variance 1/precision.
            let (mean, variance) = (tilt * linear / precision, precision.recip());
            Cumulants {
                value: tilt * (constant + 0.5 * linear * mean)
                    - 0.5 * (-2.0 * tilt * square).ln_1p(),
                slope: constant + linear * mean + square * (mean * mean + variance),
                curvature: variance
                    * (2.0 * square * square * variance + (linear + 2.0 * square * mean).powi(2)),
            }
        }
        Form::Counts { rate, jump, mean } => {
            let (power, growth) = (tilt * jump, (tilt * jump).exp_m1());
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
        Form::Pieces(ref pieces) => pieces::cumulants(pieces, tilt),
    }
}
