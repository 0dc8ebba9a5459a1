//! The chance that a weighted sum of evidence is not positive, by Lugannani and Rice's formula.

use super::coefficients::Occupied;
use super::numerics::{increasing_root, log_density, mills_ratio};
use super::{Cumulants, Evidence};

/// The most skewness² + |excess kurtosis| of the tilted sum at which the formula is trusted, set by comparing it
/// with simulation. Two exponential terms reach the first, which is for smooth laws. Seven fair coins reach the
/// second, for laws with atoms, and forty the third, for when their coefficients are also nearly equal.
const TRUSTED_SHAPE: [f64; 3] = [5.0, 0.3, 0.05];

/// A pairwise error probability P(λ ≤ 0).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tail {
    /// Its natural log, which is −∞ if the error is impossible.
    pub log_probability: f64,
    /// The log of Chernoff's bound, which holds even where the approximation does not.
    pub log_bound: f64,
    /// False when few terms carry the sum, or it lies on a lattice.
    pub reliable: bool,
    /// The saddlepoint ŝ, for coefficients c/δ. It is ±∞ if the sum cannot cross zero, and 0 if it cannot move.
    pub tilt: f64,
}

/// Σ c x over independent x, in groups that share a law.
pub(super) struct Sum<'a>(pub Vec<(&'a Evidence, &'a Occupied)>);

impl Sum<'_> {
    fn at(&self, tilt: f64) -> Cumulants {
        let mut sum = Cumulants::default();
        self.0.iter().for_each(|(evidence, coefficients)| {
            coefficients.add_cumulants(evidence, tilt, &mut sum)
        });
        sum
    }

    /// The sum's least or greatest value, and the log of the chance that it is exactly that.
    fn end(&self, side: f64) -> (f64, f64) {
        self.0.iter().fold(
            (0.0, 0.0),
            |(value, log_chance), (evidence, coefficients)| {
                let (end, (count, total)) = (evidence.end(side), coefficients.totals());
                (
                    value + total * end.value,
                    log_chance + count * end.log_chance,
                )
            },
        )
    }

    /// A bound on log P(sum ≤ margin), from the tilt −1/margin.
    fn log_bound_at(&self, margin: f64) -> f64 {
        (self.at(-margin.max(1e-12).recip()).value + 1.0).min(0.0)
    }

    /// P(sum ≤ 0), where a sum within `margin` of 0 is a tie. `unfading` says that old coefficients are about as large
    /// as new ones, and `guess` is a nearby saddlepoint.
    pub fn lower_tail(mut self, margin: f64, unfading: bool, guess: f64) -> Tail {
        self.0.retain(|(evidence, coefficients)| {
            !evidence.is_silent() && coefficients.totals().0 > 0.0
        });
        let exact = |log_probability: f64, tilt: f64| Tail {
            log_probability,
            log_bound: log_probability,
            reliable: true,
            tilt,
        };
        let (untilted, (least, log_chance)) = (self.at(0.0), self.end(-1.0));
        let deviation = untilted.curvature.sqrt();
        if untilted.slope + 6.0 * deviation <= margin {
            if untilted.slope >= -6.0 * deviation || self.end(1.0).0 <= margin {
                return exact(0.0, 0.0);
            }
        } else if least > margin {
            return exact(f64::NEG_INFINITY, f64::NEG_INFINITY);
        } else if least >= -margin && (log_chance.is_finite() || least >= 0.0) {
            // Only a tie can be an error. Evidence that has faded to within the margin would make more of them.
            let reliable = self
                .0
                .iter()
                .all(|(_, coefficients)| coefficients.smallest() > 1e-3);
            let log_bound = if reliable {
                log_chance
            } else {
                self.log_bound_at(margin)
            };
            return Tail {
                log_bound,
                reliable,
                ..exact(log_chance, f64::NEG_INFINITY)
            };
        } else if self.end(1.0).0 <= margin {
            return exact(0.0, f64::INFINITY);
        }

        let mut last = untilted;
        let newton = |tilt: f64| {
            last = self.at(tilt);
            (
                last.slope,
                -last.slope / last.curvature,
                last.value.is_finite() && last.slope.abs() <= 1e-4 * last.curvature.sqrt(),
            )
        };
        let near = increasing_root(
            newton,
            if guess.is_finite() { guess } else { 0.0 },
            f64::INFINITY,
            10.0 / deviation,
        );
        // One more Newton step is free, and K is flat there.
        let (tilt, least_value) = (
            near - last.slope / last.curvature,
            (last.value - 0.5 * last.slope.powi(2) / last.curvature).min(0.0),
        );
        let spread = last.curvature.sqrt();
        let [below, above] =
            [-0.1, 0.1].map(|step| self.at(near + step / spread).curvature / last.curvature);
        let (skewness, kurtosis) = ((above - below) / 0.2, (above + below - 2.0) / 0.01);

        let (w, v) = ((-2.0 * least_value).sqrt(), tilt.abs() * spread);
        // 1/|v| − 1/|w| tends to ± a sixth of the skewness as ŝ → 0.
        let correction = if v < 0.05 {
            -tilt.signum() * skewness / 6.0
        } else {
            v.recip() - w.recip()
        };
        let log_far_side = log_density(w) + (mills_ratio(w) + correction).ln();
        let sound = log_far_side <= least_value;
        let log_far_side = if sound {
            log_far_side
        } else {
            least_value - std::f64::consts::LN_2
        };

        let atoms = self.0.iter().map(|(evidence, _)| evidence.atoms());
        let (lumpy, lattice) = (
            atoms.clone().any(|(some, _)| some),
            unfading && atoms.clone().all(|(_, only)| only),
        );
        let shapely = skewness * skewness + kurtosis.abs()
            <= TRUSTED_SHAPE[usize::from(lumpy) + usize::from(lumpy && unfading)];
        let (log_probability, log_bound) = if tilt.is_sign_negative() {
            (log_far_side, least_value)
        } else {
            ((-log_far_side.exp()).ln_1p(), 0.0)
        };
        Tail {
            log_probability,
            log_bound,
            reliable: sound && shapely && !lattice,
            tilt,
        }
    }
}
