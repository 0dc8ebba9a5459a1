//! Graphs of named nodes, and their files.
//!
//! A file is read as the graph that it means, or refused. GraphML, GEXF, GML and Matrix Market say
//! what they are. Edge lists, adjacency lists and matrices are all lines of cells, which `plain`
//! tells apart.

mod adjacency_list;
mod edge_list;
mod foreign;
mod gexf;
mod gml;
mod graphml;
mod header;
mod headless;
mod lines;
mod links;
mod matrix;
mod matrix_market;
mod named;
mod plain;
mod xml;

pub use named::NamedGraph;
