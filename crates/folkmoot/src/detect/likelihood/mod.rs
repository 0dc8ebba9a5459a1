//! Likelihoods: from an agent's readings to its evidence.
//!
//! To add one, write a file here with a type that implements [`Likelihood`] and [`Family`], and add
//! a line to the list in this file. It can then be fitted, stored in `model.toml` and run
//! anywhere, and `tests/core/likelihoods.rs` checks it.

mod family;
mod registry;

pub use family::{Family, FamilyTask, Likelihood};

// Each line is `file::Type`. The first is the default.
registry::families! {
    gaussian::GaussianLikelihood,
}
