//! What `detect` and `forecast` share in order to go on from a saved state.

mod header;
mod options;
mod rows;

pub(crate) use header::{Header, same_names};
pub use options::StateOptions;
pub(crate) use rows::{MAX_REMEMBERED, add_notes, recall_settings};
