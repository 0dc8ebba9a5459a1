//! Where an agent's results go.
//!
//! A driver publishes to any [`ResultSink`]. The one that is built in, [`StandardOutput`], prints
//! each result as the JSON of [`to_json`].

mod json;
mod result_sink;
mod standard_output;

pub use json::to_json;
pub use result_sink::ResultSink;
pub use standard_output::StandardOutput;
pub(crate) use standard_output::print_line;
