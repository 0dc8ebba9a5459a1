//! `tune`: the policy and step size that do best on labelled rows.

mod job;
mod options;
mod results;
mod trials;

pub use job::run;
pub use options::Options;
pub use results::{Best, Results, RunResult};
