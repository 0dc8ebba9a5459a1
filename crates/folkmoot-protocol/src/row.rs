//! An agent's input.

/// A round that is more than this past the one before may have been mistyped. Believing it would
/// make all the later rows old.
pub(crate) const MAX_LEAP: u64 = 8;

/// One row of an agent's input.
#[derive(Debug, Clone, PartialEq)]
pub struct InputRow {
    /// Its round.
    pub round: u64,
    /// For a detector, a reading per column of its model, or with no model a log-likelihood per
    /// hypothesis. For a forecaster, the forecast and the outcome. NaN is missing.
    pub values: Vec<f64>,
}
