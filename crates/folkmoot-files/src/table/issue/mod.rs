//! When each row's forecasts were made, and when its outcome became known.

mod length;
mod options;
mod reader;

pub use options::{IssueOptions, Issuing};
pub(super) use reader::IssueReader;
