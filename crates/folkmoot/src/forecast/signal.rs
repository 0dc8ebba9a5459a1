//! What an expert earns in a round.

use super::loss::Loss;
use crate::text::keywords;

/// The number r that an expert with forecast x earns in a round in which the mix was f.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// −ℓ(x, y), or −ℓ(f, y) if it slept.
    Loss,
    /// ℓ(f, y) − ℓ(x, y), which competes with the best expert.
    Regret,
    /// ℓ′(f, y)(f − x), which competes with the best convex combination.
    Gradient,
}

keywords!(Signal { Loss => "loss", Regret => "regret", Gradient => "gradient" });

impl Signal {
    /// The r of an expert that forecast `own`, or NaN if it slept, when the mix was `mixed`.
    #[inline]
    pub(super) fn value(self, loss: Loss, mixed: f64, own: f64, outcome: f64) -> f64 {
        // A sleeper is treated as if it had forecast the mix, so it neither gains nor loses on it.
        let asleep = own.is_nan();
        match self {
            Self::Loss if asleep => -loss.value(mixed, outcome),
            Self::Loss => -loss.value(own, outcome),
            Self::Regret | Self::Gradient if asleep => 0.0,
            Self::Regret => loss.value(mixed, outcome) - loss.value(own, outcome),
            Self::Gradient => loss.slope(mixed, outcome) * (mixed - own),
        }
    }
}
