//! Where a job's results go.
//!
//! A job writes typed tables, documents and a summary to a [`Sink`]. A [`ResultFolder`] makes
//! files of them, and a [`MemorySink`] keeps them as values.

mod csv_writer;
mod folder;
mod held;
mod memory;
mod sink;

pub use csv_writer::unescape;
pub use folder::ResultFolder;
pub use held::{Cells, HeldTable};
pub use memory::{HeldFile, HeldResults, MemorySink};
pub use sink::{Field, Kind, Sink, TableWriter};
