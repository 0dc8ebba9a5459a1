//! Tables of text, read one row at a time.
//!
//! A [`Table`] gives cells by column. A [`Series`] is a table whose rows follow each other in time. A
//! [`Feed`] is a stream whose rows are wanted as soon as they come.

mod dialect;
mod feed;
mod frame;
mod lines;
mod number;
mod options;
mod parquet;
mod reader;
mod records;
mod series;
mod time;

pub use feed::{Fed, Feed};
pub use frame::{Frame, Texts, Values};
pub use options::{Decimal, TableFormat, TableOptions};
pub use reader::{KeptRows, Table};
pub use series::{Series, TIME_NAMES};
pub use time::{date, moment};
