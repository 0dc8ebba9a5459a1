//! Tables of text, read one row at a time.
//!
//! A [`Table`] gives cells by column. A [`Series`] is a table whose rows follow each other in time.

mod dialect;
mod lines;
mod number;
mod options;
mod parquet;
mod reader;
mod records;
mod series;
mod time;

pub use options::{Decimal, TableFormat, TableOptions};
pub use reader::{KeptRows, Table};
pub use series::Series;
pub use time::{date, moment};
