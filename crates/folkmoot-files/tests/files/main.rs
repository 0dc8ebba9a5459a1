//! Each format, as people really save it.

mod cells;
mod fuzz;
mod graph_forms;
mod graphs;
mod headings;
mod issue_times;
mod memory;
mod models;
mod parquet;
mod results;
mod studies;
mod tables;
mod times;
mod upgrade;
