//! A run's result files.

mod csv_writer;
mod folder;
mod reader;

pub use csv_writer::{CsvWriter, unescape};
pub use folder::ResultFolder;
pub use reader::{Columns, read_columns};
