//! The one measure in which the headline and the report give their scores.

use folkmoot::forecast::Loss;

/// A mean loss, or for square loss its root, which is in the outcome's own units.
pub(crate) fn measured(mean_loss: f64, loss: Loss) -> f64 {
    match loss {
        Loss::Square => mean_loss.sqrt(),
        _ => mean_loss,
    }
}
