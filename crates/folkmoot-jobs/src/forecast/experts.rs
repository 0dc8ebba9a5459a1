//! Which columns are experts, and which saved experts they are.

use std::collections::HashSet;

use folkmoot::{Setting, message};
use folkmoot_files::Result;
use folkmoot_files::names::Names;
use folkmoot_files::table::Series;

/// The experts of a run: the saved ones in their saved order, and then the table's new ones.
pub(super) struct Experts {
    pub names: Vec<String>,
    /// Each one's column, unless it has left the table.
    pub columns: Vec<Option<usize>>,
    /// Whether each has one. All count as there in a table that brings only outcomes.
    pub in_table: Vec<bool>,
    /// How many were saved.
    saved: usize,
}

impl Experts {
    /// Matches these columns of the table with the saved experts, by name in any letter case.
    pub fn new(table: &Series, columns: &[usize], saved: &[String]) -> Self {
        let names = table.names(columns);
        // With nothing to match, a wide table is spared the look-up of every name.
        if saved.is_empty() {
            return Self {
                names,
                columns: columns.iter().copied().map(Some).collect(),
                in_table: vec![true; columns.len()],
                saved: 0,
            };
        }

        let mut experts = Self {
            names: saved.to_vec(),
            columns: vec![None; saved.len()],
            in_table: Vec::new(),
            saved: saved.len(),
        };
        let known = Names::new(saved.iter().cloned());
        let exact_names: HashSet<&String> = names.iter().collect();

        for (name, &column) in names.iter().zip(columns) {
            // A saved `a` is not given to the column `A` if there is a column `a` as well.
            let is_free = |&expert: &usize| {
                let kept_for_another =
                    saved[expert] != *name && exact_names.contains(&saved[expert]);
                experts.columns[expert].is_none() && !kept_for_another
            };
            if let Some(expert) = known.find(name).filter(is_free) {
                experts.columns[expert] = Some(column);
            } else {
                experts.names.push(name.clone());
                experts.columns.push(Some(column));
            }
        }
        let is_there = |column: &Option<usize>| column.is_some() || columns.is_empty();
        experts.in_table = experts.columns.iter().map(is_there).collect();
        experts
    }

    /// The indices of those that are in the table.
    pub fn indices_in_table(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&expert| self.in_table[expert])
    }

    /// The saved ones that are not.
    pub fn absent(&self) -> impl Iterator<Item = &String> {
        let all = self.names.iter().zip(&self.in_table);
        all.filter(|(_, is_there)| !**is_there)
            .map(|(name, _)| name)
    }

    /// Those that are new to a saved state. In a first run, nobody joins.
    pub fn joining(&self) -> &[String] {
        if self.saved == 0 {
            return &[];
        }
        &self.names[self.saved..]
    }
}

/// The columns that the user named as experts, or else all that have no other use.
pub(super) fn expert_columns(series: &Series, named: &[String]) -> Result<Vec<usize>> {
    let table = &series.table;
    if series.data().is_empty() {
        let message = "there are no columns of forecasts beside the time and the outcome";
        return Err(series.no_data_error(message));
    }
    if named.is_empty() {
        return Ok(series.data().to_vec());
    }

    let setting = || Setting::named("experts");
    let mut available: HashSet<usize> = series.data().iter().copied().collect();
    let mut columns = Vec::new();
    for name in &table.listed(named, None) {
        let column = table.require(name, message!("for ", setting()))?;
        if !available.remove(&column) {
            return Err(table.error(message!(
                setting(),
                " names `{name}` twice, or it is the outcome, the time or ignored"
            )));
        }
        columns.push(column);
    }
    Ok(columns)
}
