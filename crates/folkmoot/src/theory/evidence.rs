//! The law of one observation's log-likelihood ratio, through its cumulant function.

use super::cumulants::Cumulants;
use super::form::Form;
use super::numerics::{log_sum, maximum, minimum};
use super::pieces::Piece;
use crate::detect::EVIDENCE_FLOOR;

/// The law of x = log L(θ₀) / L(θ) for one observation.
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub(crate) form: Form,
    untilted: Cumulants,
    /// The widest jump or bounded range in x. Λ is smooth over changes of t much smaller than its
    /// inverse.
    span: f64,
    /// Λ is finite between these two tilts.
    min_tilt: f64,
    max_tilt: f64,
}

/// Which end of a range.
#[derive(Debug, Clone, Copy)]
pub(super) enum Side {
    Least,
    Greatest,
}

impl Side {
    fn sign(self) -> f64 {
        match self {
            Self::Least => -1.0,
            Self::Greatest => 1.0,
        }
    }
}

/// One end of the range of a random variable.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Extreme {
    pub value: f64,
    /// The log of the chance that the variable is exactly there.
    pub log_chance: f64,
}

impl Extreme {
    fn never_reached(value: f64) -> Self {
        Self {
            value,
            log_chance: f64::NEG_INFINITY,
        }
    }
}

impl Evidence {
    pub(super) fn new(form: Form) -> Self {
        let poles = form.poles();
        Self {
            untilted: Cumulants {
                // Λ(0) = log 1, whatever rounding makes of it.
                value: 0.0,
                ..form.cumulants(0.0)
            },
            span: form.span(),
            min_tilt: maximum(poles.iter().copied().filter(|&pole| pole < 0.0)),
            max_tilt: minimum(poles.iter().copied().filter(|&pole| pole > 0.0)),
            form,
        }
    }

    /// Λ and its first two derivatives at t.
    pub fn at(&self, tilt: f64) -> Cumulants {
        // A mixture's Λ is the log of a sum near 1 when t is near 0, so there its series is better.
        let is_mixture = matches!(self.form, Form::Pieces(_));
        if is_mixture && tilt.abs() * self.roughness(0.0) < 1e-6 {
            return Cumulants {
                value: tilt * (self.mean() + 0.5 * tilt * self.variance()),
                slope: self.mean() + tilt * self.variance(),
                curvature: self.variance(),
            };
        }
        self.form.cumulants(tilt)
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
        [self.min_tilt, self.max_tilt]
    }

    /// Whether x is always 0.
    pub fn is_silent(&self) -> bool {
        self.mean() == 0.0 && self.variance() == 0.0
    }

    /// The typical size of x: its root mean square, without the symbols that a model rules out.
    pub(super) fn magnitude(&self) -> f64 {
        match &self.form {
            Form::Pieces(atoms) if self.is_discrete() => {
                // A symbol that is ruled out has evidence as large as the floor.
                let mean_square: f64 = atoms
                    .iter()
                    .filter(|atom| atom.start.abs() < -0.5 * EVIDENCE_FLOOR)
                    .map(|atom| atom.log_density.exp() * atom.start.powi(2))
                    .sum();
                mean_square.sqrt()
            }
            _ => self.mean().hypot(self.variance().sqrt()),
        }
    }

    /// The inverse of the distance in t over which Λ stops looking like a cubic, anywhere from 0 to
    /// `tilt`.
    pub(super) fn roughness(&self, tilt: f64) -> f64 {
        let room_above = self.max_tilt - tilt.max(0.0);
        let room_below = tilt.min(0.0) - self.min_tilt;
        let distance_to_pole = room_above.min(room_below).max(0.0);
        self.span.max(distance_to_pole.recip())
    }

    /// Whether x has some value with positive probability.
    pub(super) fn has_atoms(&self) -> bool {
        match &self.form {
            Form::Quadratic { .. } => false,
            Form::Counts { .. } => true,
            Form::Pieces(pieces) => pieces.iter().any(Piece::is_flat),
        }
    }

    /// Whether x has only such values.
    pub(super) fn is_discrete(&self) -> bool {
        match &self.form {
            Form::Quadratic { .. } => false,
            Form::Counts { .. } => true,
            Form::Pieces(pieces) => pieces.iter().all(Piece::is_flat),
        }
    }

    /// The least or greatest value of x.
    pub(super) fn extreme(&self, side: Side) -> Extreme {
        let sign = side.sign();
        match self.form {
            // The vertex of a parabola that opens the other way.
            Form::Quadratic {
                square,
                linear,
                constant,
            } if sign * square < 0.0 => {
                Extreme::never_reached(constant - linear * linear / (4.0 * square))
            }
            // A count of zero, if every count moves x the other way.
            Form::Counts { rate, jump, mean } if sign * jump < 0.0 => Extreme {
                value: mean - jump * rate,
                log_chance: -rate,
            },
            Form::Pieces(ref pieces) => self.extreme_of_pieces(pieces, sign),
            _ => Extreme::never_reached(sign * f64::INFINITY),
        }
    }

    fn extreme_of_pieces(&self, pieces: &[Piece], sign: f64) -> Extreme {
        let reach = |piece: &Piece| (sign * piece.start).max(sign * piece.end());
        let value = sign * maximum(pieces.iter().map(reach));

        // Several flat pieces may lie there, apart only by rounding.
        let log_masses = pieces
            .iter()
            .filter(|piece| piece.is_flat() && (piece.start - value).abs() <= 1e-12 * self.span)
            .map(|piece| piece.tilted(0.0).value);
        Extreme {
            value,
            log_chance: log_sum(log_masses),
        }
    }
}
