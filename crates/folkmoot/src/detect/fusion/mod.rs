//! Fusions: from an agent's evidence and its neighbours' messages to its belief.

mod average;
mod moves;

pub(crate) use average::EVIDENCE_FLOOR;
pub use average::Step;
pub use moves::{Fusion, Heard};
