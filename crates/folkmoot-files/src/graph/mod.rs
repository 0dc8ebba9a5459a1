//! Graphs of named nodes, and their files: edge lists, GraphML and Matrix Market.

mod edge_list;
mod graphml;
mod links;
mod matrix_market;
mod named;

pub use named::NamedGraph;
