//! Each format, as people really save it.

mod fuzz;
mod graphs;
mod models;
mod results;
mod studies;
mod tables;
