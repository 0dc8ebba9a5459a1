//! Fusions: from an agent's evidence and its neighbours' messages to its belief.

mod average;
mod filters;
mod guard;
mod moves;
mod ordinary;
mod reach;
mod readout;
mod recorded;
mod relay;
mod step;
mod tiles;

pub use guard::Guard;
pub use moves::{Fusion, Heard, Sent};
pub use readout::Readout;
pub(super) use recorded::RecordedRelay;
pub use relay::Relay;
pub(super) use relay::level_scores;
pub(crate) use step::EVIDENCE_FLOOR;
pub use step::Step;
