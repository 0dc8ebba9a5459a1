//! Typed columns in memory: a whole table, or one batch of a file's rows.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::time::Clock;
use crate::error::{Error, Result};
use crate::texts::Texts;

/// NumPy's "not a time".
const MISSING_TIME: i64 = i64::MIN;

/// One column's cells.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// Each is read as its shortest decimal spelling, as it would be from a CSV file. So `0.1_f32`
    /// is 0.1, and not 0.10000000149.
    Singles(Vec<f32>),
    /// Whole numbers.
    Integers(Vec<i64>),
    /// The ticks of a clock. `i64::MIN` is missing.
    Times(Vec<i64>, Clock),
    /// They are read as a file's cells are.
    Texts(Texts),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Singles(values) => values.len(),
            Self::Integers(values) | Self::Times(values, _) => values.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Every value as text.
    fn spell(&self) -> Texts {
        let mut texts = Texts::default();
        let mut digits = ryu::Buffer::new();
        for row in 0..self.len() {
            match self {
                Self::Numbers(values) => texts.push(digits.format(values[row])),
                Self::Singles(values) => texts.push(digits.format(values[row])),
                Self::Integers(values) => texts.push(values[row]),
                Self::Times(ticks, _) if ticks[row] == MISSING_TIME => texts.push(""),
                Self::Times(ticks, clock) => texts.push(clock.display(ticks[row])),
                Self::Texts(own) => texts.push(own.get(row)),
            }
        }
        texts
    }
}

/// A column's values, and which of them are not there at all.
#[derive(Debug)]
pub(super) struct Column {
    values: Values,
    /// Whether each cell is null, which reads as an empty cell does. It is empty if none is.
    nulls: Vec<bool>,
    /// Values that are not text are spelt out only once one of them is wanted as text.
    spelt: OnceLock<Texts>,
}

impl Column {
    pub fn new(values: Values, nulls: Vec<bool>) -> Self {
        Self {
            values,
            nulls,
            spelt: OnceLock::new(),
        }
    }

    #[inline]
    fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row) == Some(&true)
    }

    /// Whether a cell is null, or is text with nothing in it.
    pub fn is_blank(&self, row: usize) -> bool {
        match &self.values {
            _ if self.is_null(row) => true,
            Values::Texts(texts) => texts.get(row).trim().is_empty(),
            _ => false,
        }
    }

    /// A cell as a CSV file would hold it.
    pub fn text(&self, row: usize) -> &str {
        match &self.values {
            _ if self.is_null(row) => "",
            Values::Texts(texts) => texts.get(row),
            values => self.spelt.get_or_init(|| values.spell()).get(row),
        }
    }

    /// A cell's value, unless it has to be parsed from its text.
    #[inline]
    pub fn number(&self, row: usize) -> Option<f64> {
        match &self.values {
            _ if self.is_null(row) => Some(f64::NAN),
            Values::Numbers(values) => Some(values[row]),
            Values::Singles(values) => through_decimal(values[row]),
            Values::Integers(values) => Some(values[row] as f64),
            Values::Times(..) | Values::Texts(_) => None,
        }
    }
}

fn through_decimal(single: f32) -> Option<f64> {
    fast_float2::parse(ryu::Buffer::new().format(single)).ok()
}

/// Columns of one length.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Each row's number in messages, if the rows were made from those of another table.
    pub row_numbers: Vec<u64>,
}

/// A table in memory. Its rows are numbered from 0.
#[derive(Debug)]
pub struct Frame {
    pub(super) names: Vec<String>,
    pub(super) batch: Arc<Batch>,
}

impl Frame {
    /// Takes each column's name and values. It fails unless the columns have one length, and then
    /// calls the table by the `name` given.
    pub fn new(name: &Path, named_columns: Vec<(String, Values)>) -> Result<Self> {
        let mut names: Vec<String> = Vec::new();
        let mut batch = Batch::default();
        for (column_name, values) in named_columns {
            let rows = values.len();
            if let Some(first) = names.first()
                && rows != batch.rows
            {
                let expected = batch.rows;
                let problem =
                    format!("`{column_name}` has {rows} rows, and `{first}` has {expected}");
                return Err(Error::in_file(name, problem));
            }

            names.push(column_name);
            batch.columns.push(Column::new(values, Vec::new()));
            batch.rows = rows;
        }

        Ok(Self {
            names,
            batch: batch.into(),
        })
    }
}
