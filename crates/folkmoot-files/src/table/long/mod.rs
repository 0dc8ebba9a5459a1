//! Long tables, and logs that are put on a grid.
//!
//! The file is read once. Each value becomes a reading, with its series, source and time, and goes
//! to a spool on disk, which is sorted if the file was not. The readings are then replayed into
//! the rows of a wide table, which the jobs take as they take any other. So memory is flat in any
//! order of rows.

mod choice;
mod collect;
mod conflict;
mod grid;
mod keys;
mod layout;
mod mixing;
mod notes;
mod pace;
mod pivot;
mod reading;
mod reshape;
mod setbacks;
mod sources;
mod span;
mod spool;
mod turns;
mod wide;

pub(super) use pace::Pace;
pub(super) use reshape::reshape;
