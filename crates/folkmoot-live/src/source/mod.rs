//! Where an agent's rows come from.
//!
//! A driver reads any [`RowSource`]. The one that is built in, [`StreamSource`], reads CSV or JSON
//! Lines from a stream of bytes such as standard input.

mod columns;
mod mistakes;
mod rounds;
mod row_source;
mod stream;

pub use row_source::{RowSource, SourceEvent};
pub use stream::{StreamFormat, StreamSource};
