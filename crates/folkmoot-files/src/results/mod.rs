//! A run's result files.

mod csv_writer;
mod folder;

pub use csv_writer::{CsvWriter, unescape};
pub use folder::ResultFolder;
