//! Parquet files, and folders of them, as typed batches.

mod arrow;
mod codes;
mod dataset;
mod file;
mod merge;
mod order;
mod pandas;
mod parts;
mod shared_file;
mod start;

pub(super) use dataset::origin_of_folder;
pub(super) use start::origin_of_file;
