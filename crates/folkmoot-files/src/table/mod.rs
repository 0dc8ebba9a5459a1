//! Tables, read one row at a time.
//!
//! A [`Table`] gives cells by column. Its rows come from delimited text, or from typed batches of
//! columns, which is what a Parquet file and a [`Frame`] in memory both are. A [`Series`] is a
//! table whose rows follow each other in time. A [`Feed`] is a stream whose rows are wanted as soon
//! as they come.

mod arrow;
mod batches;
mod cells;
mod delimited;
mod dialect;
mod feed;
mod frame;
mod header;
mod json_line;
mod kept;
mod lines;
mod number;
mod options;
mod order;
mod parquet;
mod pipe;
mod reader;
mod records;
mod roles;
mod sample;
mod series;
mod source;
mod time;
mod time_column;

pub use feed::{Fed, Feed};
pub use frame::{Frame, Values};
pub use kept::KeptRows;
pub use options::{Decimal, TableFormat, TableOptions, TableShape};
pub use reader::Table;
pub use roles::{Bookkeeping, LeftOut, Uses};
pub use series::Series;
pub use time::{Clock, TimeUnit, date, moment};
pub use time_column::TIME_NAMES;

pub use crate::texts::Texts;
