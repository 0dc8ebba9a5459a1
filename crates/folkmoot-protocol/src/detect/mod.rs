//! A detecting agent: each round it adapts to its row, exchanges scores, and decides.

mod role;
mod schedule;

pub(crate) use role::DetectRole;
