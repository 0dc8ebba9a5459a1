//! Which of a table's rows count.

use super::source::Rows;
use crate::names::are_same;

/// The values that a column must have one of.
#[derive(Debug, Clone)]
pub(super) struct Condition {
    pub column: usize,
    pub values: Vec<String>,
}

impl Condition {
    /// Whether a cell has one of the values. They match as labels do, and `0.5` is `0.500`.
    pub fn accepts(&self, cell: &str) -> bool {
        let is_wanted = |value: &String| are_same(value, cell) || are_same_fraction(value, cell);
        self.values.iter().any(is_wanted)
    }
}

fn are_same_fraction(one: &str, other: &str) -> bool {
    let are_fractions = one.contains('.') && other.contains('.');
    are_fractions
        && one
            .parse::<f64>()
            .is_ok_and(|value| other.parse() == Ok(value))
}

/// Conditions on distinct columns, which a row must all meet.
#[derive(Debug, Clone, Default)]
pub(super) struct Filter {
    pub conditions: Vec<Condition>,
}

impl Filter {
    /// Adds a value that a column may have.
    pub fn allow(&mut self, column: usize, value: &str) {
        let mut conditions = self.conditions.iter_mut();
        match conditions.find(|condition| condition.column == column) {
            Some(condition) => condition.values.push(value.to_owned()),
            None => self.conditions.push(Condition {
                column,
                values: vec![value.to_owned()],
            }),
        }
    }

    /// Whether a column has a condition.
    pub fn tests(&self, column: usize) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.any(|condition| condition.column == column)
    }

    /// Whether a column may have just one value.
    pub fn fixes(&self, column: usize) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.any(|condition| condition.column == column && condition.values.len() == 1)
    }

    /// Whether the current row counts.
    #[inline]
    pub fn accepts(&self, rows: &Rows) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.all(|condition| condition.accepts(rows.cell(condition.column)))
    }
}
