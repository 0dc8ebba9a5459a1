//! `analyze`: error exponents, error probabilities and adaptation times, without simulating.

mod command;
mod notes;
mod options;
mod results;

pub use command::run;
pub use options::Options;
pub use results::{Results, RunResult};
