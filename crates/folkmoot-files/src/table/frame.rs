//! Typed columns in memory: a whole table, or one batch of a file's rows.

use std::convert::identity;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::time::{Clock, TimeStyle, WholeSeconds};
use crate::coded_texts::CodedTexts;
use crate::error::{Error, Result};
use crate::texts::Texts;

/// NumPy's "not a time".
const MISSING_TIME: i64 = i64::MIN;
/// The most rows by which a table's columns are judged. There are fewer if they are long.
pub(super) const SAMPLE_ROWS: usize = 1000;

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
    /// The same, for texts that repeat.
    Coded(CodedTexts),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Singles(values) => values.len(),
            Self::Integers(values) | Self::Times(values, _) => values.len(),
            Self::Texts(texts) => texts.len(),
            Self::Coded(texts) => texts.codes().len(),
        }
    }

    /// The values in some rows, as text.
    fn spell(&self, rows: &[usize]) -> Texts {
        let mut texts = Texts::default();
        let mut digits = ryu::Buffer::new();
        let mut whole_seconds = WholeSeconds::default();
        for &row in rows {
            match self {
                Self::Numbers(values) if values[row].is_nan() => texts.push(""),
                Self::Numbers(values) => texts.push_str(digits.format(values[row])),
                Self::Singles(values) => texts.push_str(digits.format(values[row])),
                Self::Integers(values) => texts.push_str(itoa::Buffer::new().format(values[row])),
                Self::Times(ticks, _) if ticks[row] == MISSING_TIME => texts.push(""),
                Self::Times(ticks, clock) => {
                    clock.spell(ticks[row], &mut whole_seconds, &mut texts)
                }
                Self::Texts(own) => texts.push(own.get(row)),
                Self::Coded(own) => texts.push(own.get(row)),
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
    spelt: OnceLock<CodedTexts>,
    /// The same for the rows that a long column of numbers is judged by, often all that is wanted.
    spelt_top: OnceLock<Texts>,
    /// How times are spelt, if not as their clock spells them.
    style: Option<TimeStyle>,
    /// In a column of text, the cells that are held as numbers too. It is empty if none is.
    numbers: Vec<Option<f64>>,
}

impl Column {
    pub fn new(mut values: Values, nulls: Vec<bool>) -> Self {
        // The numbers can then be copied in bulk.
        if let Values::Numbers(numbers) = &mut values {
            for (number, &is_null) in numbers.iter_mut().zip(&nulls) {
                *number = if is_null { f64::NAN } else { *number };
            }
        }
        Self {
            values,
            nulls,
            spelt: OnceLock::new(),
            spelt_top: OnceLock::new(),
            style: None,
            numbers: Vec::new(),
        }
    }

    /// Cells of which some are numbers and some are not, as in a sheet.
    pub fn mixed(texts: Texts, numbers: Vec<Option<f64>>) -> Self {
        let mut column = Self::new(Values::Texts(texts), Vec::new());
        column.numbers = numbers;
        column
    }

    /// The same column, with any times in another style.
    pub fn spelt_as(mut self, style: TimeStyle) -> Self {
        self.style = Some(style);
        self
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Dates and keys come in runs, so only the first cell of each run is spelt.
    fn spell(&self) -> CodedTexts {
        let mut repeats = vec![true; self.values.len()];
        self.mark_changes(&mut repeats);

        let mut first_rows = Vec::new();
        let mut codes = Vec::with_capacity(repeats.len());
        for (row, &is_repeat) in repeats.iter().enumerate() {
            if row == 0 || !is_repeat {
                first_rows.push(row);
            }
            codes.push(first_rows.len() as u32 - 1);
        }
        CodedTexts::new(self.spell_rows(&first_rows), codes).expect("each run has a text")
    }

    fn spell_rows(&self, rows: &[usize]) -> Texts {
        let (Values::Times(ticks, clock), Some(style)) = (&self.values, &self.style) else {
            return self.values.spell(rows);
        };
        let is_present = |row: usize| !self.is_null(row) && ticks[row] != MISSING_TIME;
        let present = rows
            .iter()
            .map(|&row| is_present(row).then_some(ticks[row]));
        style.spell(present, clock.unit)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row) == Some(&true)
    }

    pub fn has_nulls(&self) -> bool {
        !self.nulls.is_empty()
    }

    /// Whether a cell is null, or is text with nothing in it.
    pub fn is_blank(&self, row: usize) -> bool {
        match &self.values {
            _ if self.is_null(row) => true,
            Values::Texts(_) | Values::Coded(_) => self.text(row).trim().is_empty(),
            _ => false,
        }
    }

    /// Clears the mark of each row but the first whose cell may differ from the one above it.
    pub fn mark_changes(&self, repeats: &mut [bool]) {
        fn compare<T: Copy, Key: PartialEq>(
            cells: &[T],
            key: impl Fn(T) -> Key,
            repeats: &mut [bool],
        ) {
            let below = cells.get(1..).unwrap_or_default();
            let marks = repeats.get_mut(1..).unwrap_or_default();
            for ((&above, &cell), repeats) in cells.iter().zip(below).zip(marks) {
                *repeats &= key(above) == key(cell);
            }
        }

        compare(&self.nulls, identity, repeats);
        match &self.values {
            Values::Numbers(values) => compare(values, f64::to_bits, repeats),
            Values::Singles(values) => compare(values, f32::to_bits, repeats),
            Values::Integers(values) | Values::Times(values, _) => {
                compare(values, identity, repeats)
            }
            Values::Texts(texts) => compare(&Vec::from_iter(texts.bytes()), identity, repeats),
            Values::Coded(texts) => compare(texts.codes(), identity, repeats),
        }
    }

    /// A cell as a CSV file would hold it.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        match &self.values {
            _ if self.is_null(row) => "",
            Values::Texts(texts) => texts.get(row),
            Values::Coded(texts) => texts.get(row),
            Values::Numbers(values) if row < SAMPLE_ROWS && values.len() > SAMPLE_ROWS => {
                let spell_top = || self.values.spell(&Vec::from_iter(0..SAMPLE_ROWS));
                self.spelt_top.get_or_init(spell_top).get(row)
            }
            _ => self.spelt.get_or_init(|| self.spell()).get(row),
        }
    }

    /// A cell's value, unless it has to be parsed from its text.
    #[inline(always)]
    pub fn number(&self, row: usize) -> Option<f64> {
        match &self.values {
            _ if self.is_null(row) => Some(f64::NAN),
            Values::Numbers(values) => Some(values[row]),
            Values::Singles(values) => through_decimal(values[row]),
            Values::Integers(values) => Some(values[row] as f64),
            Values::Times(..) | Values::Coded(_) => None,
            Values::Texts(_) => self.numbers.get(row).copied().flatten(),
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
    /// Each row's number in messages, if they are a sheet's or were made from another table's.
    pub row_numbers: Vec<u64>,
}

impl Batch {
    /// The values of some columns, if each is there and has a plain number or NaN in every row.
    pub fn doubles(&self, columns: &[Option<usize>]) -> Option<Vec<&[f64]>> {
        let doubles = |column: &Option<usize>| match &self.columns[(*column)?].values {
            Values::Numbers(values) => Some(&values[..]),
            _ => None,
        };
        columns.iter().map(doubles).collect()
    }
}

/// One column of a [`Frame`], and what its source says of it.
#[derive(Debug, Clone, PartialEq)]
pub struct FrameColumn {
    /// Its name.
    pub name: String,
    /// Its cells.
    pub values: Values,
    /// Whether each cell is null. It may be empty if none is.
    pub nulls: Vec<bool>,
    /// Whether it is an index, and so not data unless it is named as such.
    pub is_index: bool,
    /// Whether its times are spelt as pandas spells them, and not as their clock does.
    pub is_of_pandas: bool,
}

impl From<(String, Values)> for FrameColumn {
    fn from((name, values): (String, Values)) -> Self {
        Self {
            name,
            values,
            nulls: Vec::new(),
            is_index: false,
            is_of_pandas: false,
        }
    }
}

/// A table in memory. Its rows are numbered from 0.
#[derive(Debug)]
pub struct Frame {
    pub(super) names: Arc<[String]>,
    pub(super) index_columns: Vec<usize>,
    pub(super) batch: Arc<Batch>,
}

impl Frame {
    /// Takes each column's name and values. It fails unless the columns have one length, and then
    /// calls the table by the `name` given.
    pub fn new(name: &Path, named_columns: Vec<(String, Values)>) -> Result<Self> {
        Self::of_columns(name, named_columns.into_iter().map(Into::into).collect())
    }

    /// The same for columns of which more is known.
    pub fn of_columns(name: &Path, columns: Vec<FrameColumn>) -> Result<Self> {
        let mut names: Vec<String> = Vec::new();
        let mut index_columns = Vec::new();
        let mut batch = Batch::default();
        for given in columns {
            let rows = given.values.len();
            if let Some(first) = names.first()
                && rows != batch.rows
            {
                let own = given.name;
                let expected = batch.rows;
                let problem = format!("`{own}` has {rows} rows, and `{first}` has {expected}");
                return Err(Error::in_file(name, problem));
            }

            let mut column = Column::new(given.values, given.nulls);
            if given.is_of_pandas {
                column = column.spelt_as(TimeStyle::Local);
            }
            if given.is_index {
                index_columns.push(names.len());
            }
            names.push(given.name);
            batch.columns.push(column);
            batch.rows = rows;
        }

        Ok(Self {
            names: names.into(),
            index_columns,
            batch: batch.into(),
        })
    }
}

#[test]
fn a_long_column_is_spelt_alike_within_the_sample_and_after_it() {
    let rows = SAMPLE_ROWS + 5;
    let value = |row: usize| (row / 2) as f64 + 0.5;
    let nulls = Vec::from_iter((0..rows).map(|row| row % 7 == 0));
    let column = Column::new(Values::Numbers((0..rows).map(value).collect()), nulls);
    for row in 0..rows {
        let expected = match row % 7 {
            0 => String::new(),
            _ => format!("{}.5", row / 2),
        };
        assert_eq!(column.text(row), expected);
    }
}
