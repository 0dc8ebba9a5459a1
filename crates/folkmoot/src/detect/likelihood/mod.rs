//! Likelihoods: from an agent's readings to its evidence.
//!
//! To add one, write a file here with a type that implements [`Likelihood`], [`Family`] and
//! [`FromLabels`], and add a line to the list in this file. It can then be fitted, stored in
//! `model.toml` and run anywhere, and `tests/core/likelihoods.rs` checks it.

mod family;
pub mod normal;
mod registry;

pub use family::{Family, FamilyTask, FromLabels, Likelihood};

// Each line is `file::Type`. The first is the default.
registry::families! {
    tables::TableLikelihood,
    gaussian::GaussianLikelihood,
}
