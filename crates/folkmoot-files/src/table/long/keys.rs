//! Numbers for the names that a long table repeats on every row.

use std::collections::HashMap;

use folkmoot::{Setting, message};

use crate::error::Result;
use crate::limits;
use crate::names::Labels;
use crate::table::reader::Table;

/// Names that match as labels do, and mostly come in the same order again and again.
#[derive(Default)]
pub(super) struct Recurring {
    pub labels: Labels,
    /// For each name, the one that followed it last time.
    successors: Vec<usize>,
    last: usize,
}

impl Recurring {
    /// The index of a name, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> usize {
        // A comparison is several times as quick as a hash.
        let known = self.labels.list();
        let guesses = [self.successors.get(self.last).copied(), Some(self.last)];
        for guess in guesses.into_iter().flatten() {
            if known.get(guess).is_some_and(|known| known == name) {
                self.last = guess;
                return guess;
            }
        }

        let index = self.labels.intern(name);
        self.successors.resize(self.labels.list().len(), 0);
        self.successors[self.last] = index;
        self.last = index;
        index
    }
}

/// The distinct cells of the key columns. Each such set of cells is a series.
pub(super) struct Keys {
    columns: Vec<usize>,
    /// For each column.
    pub values: Vec<Recurring>,
    /// Each series' index into each column's values.
    series: Vec<Vec<usize>>,
    series_of: HashMap<Vec<usize>, usize>,
    /// The last row's indices, and its series.
    current: Vec<usize>,
    last: usize,
}

impl Keys {
    pub fn new(columns: &[usize]) -> Self {
        Self {
            columns: columns.to_vec(),
            values: columns.iter().map(|_| Recurring::default()).collect(),
            series: Vec::new(),
            series_of: HashMap::new(),
            current: vec![0; columns.len()],
            last: 0,
        }
    }

    /// The number of series.
    pub fn len(&self) -> usize {
        self.series.len()
    }

    /// The series of the table's current row.
    #[inline]
    pub fn read(&mut self, table: &Table) -> Result<usize> {
        let mut is_same = !self.series.is_empty();
        for (place, &column) in self.columns.iter().enumerate() {
            let index = self.values[place].intern(table.text(column)?);
            is_same &= index == self.current[place];
            self.current[place] = index;
        }
        if !is_same {
            self.last = self.find_or_add(table)?;
        }
        Ok(self.last)
    }

    fn find_or_add(&mut self, table: &Table) -> Result<usize> {
        if self.series.get(self.last + 1) == Some(&self.current) {
            return Ok(self.last + 1);
        }
        if let Some(&series) = self.series_of.get(&self.current) {
            return Ok(series);
        }

        let series = self.series.len();
        if series == limits::SERIES {
            return Err(table.row_error(message!(
                "there are more than {series} series; is this the right ",
                Setting::named("by"),
                "?",
            )));
        }
        self.series.push(self.current.clone());
        self.series_of.insert(self.current.clone(), series);
        Ok(series)
    }

    /// A series' cells.
    pub fn cells(&self, series: usize) -> impl Iterator<Item = &str> {
        let indices = self.values.iter().zip(&self.series[series]);
        indices.map(|(values, &index)| values.labels.list()[index].as_str())
    }
}
