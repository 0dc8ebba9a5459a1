//! Evidence that is linear on each of a few pieces of an exponential density.
//!
//! This covers the Laplace, exponential and categorical laws in closed form, with any parameters.

use super::cumulants::Cumulants;

/// For u from 0 to `length`, the evidence is x = `start + slope · u`, and u has the density
/// exp(`log_density` − u).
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
            // exp(−u) has mass 1 over all u ≥ 0.
            length: f64::INFINITY,
            start: value,
            slope: 0.0,
            origin: 0.0,
            side: 0.0,
        }
    }

    /// Whether the evidence has one value over the whole piece.
    pub fn is_flat(&self) -> bool {
        self.slope == 0.0
    }

    /// The evidence at the far end.
    pub fn end(&self) -> f64 {
        if self.is_flat() {
            // The length may be infinite, and 0 · ∞ is not a number.
            self.start
        } else {
            self.start + self.slope * self.length
        }
    }

    /// The log of the piece's mass under the tilt exp(t x), with the mean and variance of x on it.
    pub fn tilted(&self, tilt: f64) -> Cumulants {
        // exp(−u) exp(t x) is exp(t · start) exp(−decay · u).
        let decay = 1.0 - tilt * self.slope;
        let u = if self.length.is_finite() {
            Decaying::on_unit_interval(decay * self.length).stretched(self.length)
        } else if decay > 0.0 {
            Decaying::on_half_line(decay)
        } else {
            return Cumulants::outside(tilt);
        };
        Cumulants {
            value: self.log_density + tilt * self.start + u.log_mass,
            slope: self.start + self.slope * u.mean,
            curvature: self.slope.powi(2) * u.variance,
        }
    }
}

/// The log of ∫ exp(−z u) du over some range, and the mean and variance of u under that density.
struct Decaying {
    log_mass: f64,
    mean: f64,
    variance: f64,
}

impl Decaying {
    /// For u ≥ 0 and z > 0.
    fn on_half_line(z: f64) -> Self {
        Self {
            // Every atom has z = 1, and the logarithm would be most of its cost.
            log_mass: if z == 1.0 { 0.0 } else { -z.ln() },
            mean: z.recip(),
            variance: z.powi(-2),
        }
    }

    /// For u in [0, 1].
    fn on_unit_interval(z: f64) -> Self {
        let square = z * z;
        if square < 1e-3 {
            // The closed forms cancel near z = 0, so these are their Taylor series.
            return Self {
                log_mass: -0.5 * z + square / 24.0 * (1.0 - square / 120.0 * (1.0 - square / 63.0)),
                mean: 0.5 - z / 12.0 * (1.0 - square / 60.0 * (1.0 - square / 42.0)),
                variance: (1.0 - square / 20.0 * (1.0 - square / 25.2)) / 12.0,
            };
        }

        // The part of the half line's mass that lies below 1 is 1 − exp(−|z|).
        let rate = z.abs();
        let inside = -(-rate).exp_m1();
        let falling = Self {
            log_mass: (inside / rate).ln(),
            mean: 1.0 / rate - (1.0 - inside) / inside,
            variance: 1.0 / square - (1.0 - inside) / (inside * inside),
        };
        if z > 0.0 {
            return falling;
        }
        // A rising density is the falling one seen from u = 1, where exp(|z|) cannot overflow.
        Self {
            log_mass: falling.log_mass + rate,
            mean: 1.0 - falling.mean,
            variance: falling.variance,
        }
    }

    /// The same for `length` · u.
    fn stretched(self, length: f64) -> Self {
        Self {
            log_mass: self.log_mass + length.ln(),
            mean: self.mean * length,
            variance: self.variance * length * length,
        }
    }
}

/// The cumulant function of a mixture of pieces, in one pass.
pub(super) fn mixture_cumulants(pieces: &[Piece], tilt: f64) -> Cumulants {
    // Masses are in units of the heaviest piece so far, so that they neither overflow nor vanish.
    let mut log_unit = f64::NEG_INFINITY;
    let mut mass = 0.0;
    let mut mean = 0.0;
    let mut squared_deviations = 0.0;
    for piece in pieces {
        let part = piece.tilted(tilt);
        if part.value == f64::INFINITY {
            return part;
        }

        let lighter_to_heavier = (-(part.value - log_unit).abs()).exp();
        let mut weight = lighter_to_heavier;
        if part.value > log_unit {
            log_unit = part.value;
            mass *= lighter_to_heavier;
            squared_deviations *= lighter_to_heavier;
            weight = 1.0;
        }

        // Pooling two groups adds the spread between their means to the spread within each.
        let gap = part.slope - mean;
        let total = mass + weight;
        squared_deviations += weight * (part.curvature + gap * gap * mass / total);
        mean = (mass * mean + weight * part.slope) / total;
        mass = total;
    }
    Cumulants {
        value: log_unit + mass.ln(),
        slope: mean,
        curvature: squared_deviations / mass,
    }
}
