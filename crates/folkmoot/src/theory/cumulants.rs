//! A cumulant function and its derivatives at one point.

/// A cumulant function Λ(t) = log E exp(t x) at one t. Its derivatives are the mean and variance
/// of x under the tilted law, whose density is x's own times exp(t x − Λ(t)).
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
    /// At a tilt outside the domain. The slope's sign tells a root finder which way to go back.
    pub(super) fn outside(tilt: f64) -> Self {
        Self {
            value: f64::INFINITY,
            slope: f64::INFINITY.copysign(tilt),
            curvature: f64::INFINITY,
        }
    }

    /// Adds `count` independent terms `factor · x`, given x's own at the tilt times the factor.
    pub(crate) fn add(&mut self, count: f64, factor: f64, term: Self) {
        // The cumulant function of c x is Λ(c t), so each derivative brings out a factor c.
        self.value += count * term.value;
        self.slope += count * factor * term.slope;
        self.curvature += count * factor * factor * term.curvature;
    }
}
