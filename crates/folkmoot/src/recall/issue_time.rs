//! When a forecast was made, and when its outcome became known.

use serde::{Deserialize, Serialize};

/// Both are in the unit of the row's [`Moment`](super::Moment), and `known` is above `issued`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct IssueTime {
    /// When the forecast was made.
    pub issued: f64,
    /// The outcome may be used by exactly those forecasts that were issued at or after this.
    pub known: f64,
}
