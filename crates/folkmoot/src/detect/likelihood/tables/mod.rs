//! Tables: each feature of a column looks up a score per hypothesis, and an agent adds them up.
//!
//! The features are a column's level, spread and change. A table gives the scores at a few knots,
//! and is linear between them and constant beyond, so a reading past any in training scores as the
//! farthest one did. A column that is silent or stuck adds nothing.
//!
//! The tables come from linear discriminant analysis on the ramps between the knots.

mod discriminant;
mod fit;
mod lookup;
mod ramps;
mod table;

pub use lookup::{TableColumn, TableLikelihood, Tables};
pub use table::Table;
