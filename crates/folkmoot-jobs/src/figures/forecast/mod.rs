//! The figures and tables of `forecast`.

mod curves;
mod latest;
mod parts;
mod scores;
mod subject;

pub(crate) use parts::parts;
pub(crate) use subject::Subject;
