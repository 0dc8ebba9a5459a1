//! The guard against outliers, one of which would otherwise inflate V and B for ever.

use super::learner::Stage;

/// The first round in which the scale B is trusted.
const FIRST_ROUND: u64 = 11;
/// A signal is an outlier above this many times B.
const FACTOR: f64 = 100.0;

/// Lets an outlier through only if the round before had one too, since then the data have really
/// changed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Guard {
    pub outlier_last_round: bool,
}

impl Guard {
    /// The magnitude above which a signal is an outlier.
    pub fn limit(stage: Stage) -> f64 {
        // A user who fixes the rate or bounds the loss has chosen the scale.
        let scale_is_learnt = stage.tuning.eta.is_none() && stage.tuning.loss_bound.is_none();
        if scale_is_learnt && stage.round >= FIRST_ROUND && stage.scale > 0.0 {
            FACTOR * stage.scale
        } else {
            f64::INFINITY
        }
    }

    /// Whether to learn from a round whose largest signal has this magnitude.
    pub fn admits(&mut self, magnitude: f64, stage: Stage) -> bool {
        let is_outlier = magnitude > Self::limit(stage);
        let follows_one = self.outlier_last_round;
        self.outlier_last_round = is_outlier;
        !is_outlier || follows_one
    }
}
