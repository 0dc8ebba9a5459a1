//! Saved state. That of `forecast` is a [`Database`], which a run changes in place, and any other
//! is JSON, which a run replaces.

mod database;
mod envelope;
mod file;

pub use database::{Database, Key};
pub use envelope::{decode, encode, is_torn};
pub use file::{StagedState, StateFile};
