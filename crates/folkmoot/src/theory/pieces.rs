//! Evidence that is linear on each of a few pieces of an exponential density.
//!
//! This covers the Laplace, exponential and categorical laws in closed form, with any parameters.

use super::Cumulants;

/// For u from 0 to `length`, the evidence is `start + slope · u`, with density exp(`log_density` − u).
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Piece {
    pub log_density: f64,
    pub length: f64,
    pub start: f64,
    pub slope: f64,
    /// The observation, in standard form, is `origin + side · u`.
    pub origin: f64,
    pub side: f64,
}

impl Piece {
    /// A single value with the given chance.
    pub fn atom(value: f64, chance: f64) -> Self {
        Self {
            log_density: chance.ln(),
            length: f64::INFINITY,
            start: value,
            slope: 0.0,
            origin: 0.0,
            side: 0.0,
        }
    }

    /// The evidence at the far end.
    pub fn end(&self) -> f64 {
        if self.slope == 0.0 {
            self.start
        } else {
            self.start + self.slope * self.length
        }
    }

    /// The log of the piece's mass under the tilt exp(t x), with the mean and variance of x on it.
    pub fn tilted(&self, tilt: f64) -> Cumulants {
        let decay = 1.0 - tilt * self.slope;
        let (log_mass, mean, variance) = if self.length.is_finite() {
            let (log_mass, mean, variance) = unit_interval(decay * self.length);
            (
                log_mass + self.length.ln(),
                mean * self.length,
                variance * self.length * self.length,
            )
        } else if decay > 0.0 {
            (
                if decay == 1.0 { 0.0 } else { -decay.ln() },
                decay.recip(),
                decay.powi(-2),
            )
        } else {
            return Cumulants::outside(tilt);
        };
        Cumulants {
            value: self.log_density + tilt * self.start + log_mass,
            slope: self.start + self.slope * mean,
            curvature: self.slope.powi(2) * variance,
        }
    }
}

/// The log of ∫₀¹ exp(−z u) du, and the mean and variance of u under that density.
fn unit_interval(z: f64) -> (f64, f64, f64) {
    let square = z * z;
    if square < 1e-3 {
        let log_mass = -0.5 * z + square / 24.0 * (1.0 - square / 120.0 * (1.0 - square / 63.0));
        return (
            log_mass,
            0.5 - z / 12.0 * (1.0 - square / 60.0 * (1.0 - square / 42.0)),
            (1.0 - square / 20.0 * (1.0 - square / 25.2)) / 12.0,
        );
    }
    let (size, kept) = (z.abs(), -(-z.abs()).exp_m1());
    let (log_mass, mean, variance) = (
        (kept / size).ln(),
        1.0 / size - (1.0 - kept) / kept,
        1.0 / square - (1.0 - kept) / (kept * kept),
    );
    if z > 0.0 {
        (log_mass, mean, variance)
    } else {
        (log_mass + size, 1.0 - mean, variance)
    }
}

/// The cumulant function of a mixture of pieces, in one pass.
pub(super) fn cumulants(pieces: &[Piece], tilt: f64) -> Cumulants {
    let (mut top, mut mass, mut mean, mut squares) = (f64::NEG_INFINITY, 0.0, 0.0, 0.0);
    for piece in pieces {
        let part = piece.tilted(tilt);
        if part.value == f64::INFINITY {
            return part;
        }
        let ratio = (-(part.value - top).abs()).exp();
        let weight = if part.value > top { 1.0 } else { ratio };
        if part.value > top {
            (top, mass, squares) = (part.value, mass * ratio, squares * ratio);
        }
        let (step, total) = (part.slope - mean, mass + weight);
        squares += weight * (part.curvature + step * step * mass / total);
        (mean, mass) = ((mass * mean + weight * part.slope) / total, total);
    }
    Cumulants {
        value: top + mass.ln(),
        slope: mean,
        curvature: squares / mass,
    }
}

/// The pieces of x = log L_a / L_b for Laplace laws, each given as `[location, scale]`. They run outwards from
/// the data's location, and break at the two models'.
pub(super) fn laplace(a: &[f64], b: &[f64], data: &[f64]) -> Vec<Piece> {
    let standard = |law: &[f64]| ((law[0] - data[0]) / data[1], data[1] / law[1]);
    let ((a_place, a_rate), (b_place, b_rate)) = (standard(a), standard(b));
    let mut pieces = Vec::new();
    for side in [-1.0, 1.0] {
        let (a_place, b_place) = (side * a_place, side * b_place);
        let breaks = [
            0.0,
            a_place.min(b_place).max(0.0),
            a_place.max(b_place).max(0.0),
            f64::INFINITY,
        ];
        for (&from, to) in breaks
            .iter()
            .zip(&breaks[1..])
            .filter(|(from, to)| from < to)
        {
            let falling = |place: f64, rate: f64| if from >= place { rate } else { -rate };
            pieces.push(Piece {
                log_density: -from - std::f64::consts::LN_2,
                length: to - from,
                origin: side * from,
                side,
                start: (from - b_place).abs() * b_rate - (from - a_place).abs() * a_rate
                    + (b[1] / a[1]).ln(),
                slope: falling(b_place, b_rate) - falling(a_place, a_rate),
            });
        }
    }
    pieces
}
