//! What can be wrong with a sensor.

use serde::{Deserialize, Serialize};

/// A way in which a sensor is not sound.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// A column has repeated one reading for much longer than it ever did in training.
    Stuck,
    /// A column has had no reading for more than ten rows.
    Silent,
    /// A column's reading is well beyond any in training.
    OutOfRange,
    /// An agent's scores are so unlike those of training that they count only to break a near tie.
    Muted,
}

impl Condition {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stuck => "stuck",
            Self::Silent => "silent",
            Self::OutOfRange => "out_of_range",
            Self::Muted => "muted",
        }
    }
}

/// What is wrong with one of an agent's columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Its place among the agent's own columns.
    pub column: usize,
    /// What is wrong.
    pub condition: Condition,
}
