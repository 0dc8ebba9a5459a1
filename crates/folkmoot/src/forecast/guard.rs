//! The guard against wild values, one of which would otherwise inflate V and B for ever.

use super::Method;

/// The first round in which the scale B is trusted.
const FIRST_ROUND: u64 = 11;
/// A signal is wild above this many times B.
const FACTOR: f64 = 100.0;

/// Lets a wild signal through only if the round before had one too, since then the data have really changed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Guard {
    pub tripped_last_round: bool,
}

impl Guard {
    /// The size above which a signal is wild in round t. A user who fixes the rate has fixed the scale too.
    pub fn limit(method: &Method, round: u64, scale: f64) -> f64 {
        let adaptive = method.settings.eta.is_none() && method.settings.loss_bound.is_none();
        if adaptive && round >= FIRST_ROUND && scale > 0.0 {
            FACTOR * scale
        } else {
            f64::INFINITY
        }
    }

    /// Whether to learn from a signal of this size.
    pub fn admits(&mut self, size: f64, limit: f64) -> bool {
        let wild = size > limit;
        std::mem::replace(&mut self.tripped_last_round, wild) || !wild
    }
}
