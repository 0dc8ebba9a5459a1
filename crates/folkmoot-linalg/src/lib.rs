//! The linear algebra behind Folkmoot.
//!
//! No function that uses `faer` is generic, so that its large instantiations compile once,
//! here, and not on every change to the crates above.

mod arnoldi;
mod descent;
mod eigenvalue;
mod gram;
mod growing_factor;
mod lanczos;
mod laplacian;
mod modes;
mod simplex;
mod sparse;
mod stochastic;
mod symmetric;
mod transpose;
mod triangle;
mod vector;

pub use descent::{Objective, minimise};
pub use eigenvalue::Eigenvalue;
pub use gram::Gram;
pub use laplacian::Laplacian;
pub use modes::{Mode, ModeTracker};
pub use sparse::SparseMatrix;
pub use stochastic::{Stationary, second_modulus, stationary};
pub use symmetric::Symmetric;
pub use transpose::{transpose, transposed};
pub use vector::{add_scaled, dot};
