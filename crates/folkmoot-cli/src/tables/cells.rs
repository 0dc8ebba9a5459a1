//! Text that several commands' tables share.

use folkmoot::list_of_at_most;
use folkmoot_jobs::{NetworkUsed, significant};

/// The names of columns that are listed before the rest are only counted.
const MAX_COLUMNS: usize = 100;

/// A value as `show` writes it, or a dash for none.
pub fn or_dash<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    match value {
        Some(value) => show(value),
        None => "-".to_owned(),
    }
}

/// A number to a few digits, or a dash for none.
pub fn number(value: Option<f64>) -> String {
    or_dash(value, significant)
}

/// The columns that were used, so that a stray one is noticed.
pub fn column_list(columns: &[String]) -> String {
    list_of_at_most(MAX_COLUMNS, columns)
}

/// Such as "graph ring, weights sinkhorn, directed".
pub fn network_used(used: &NetworkUsed) -> String {
    let mut parts = Vec::new();
    if let Some(graph) = &used.graph {
        parts.push(format!("graph {graph}"));
    }
    parts.push(format!("weights {}", used.weights));
    if used.directed {
        parts.push("directed".to_owned());
    }
    parts.join(", ")
}
