//! Tables that are already in memory, column by column.

use std::sync::OnceLock;

use jiff::{Timestamp, civil::Time, tz::Offset};

/// One column's cells.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// None is missing.
    Integers(Vec<i64>),
    /// Microseconds since 1970. `i64::MIN` is missing.
    Times(Vec<i64>),
    /// They are read as a file's cells are.
    Texts(Texts),
}

/// Many short texts in one allocation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Adds one.
    pub fn push(&mut self, text: impl std::fmt::Display) {
        use std::fmt::Write;
        // Writing to a string cannot fail.
        let _ = write!(self.joined, "{text}");
        self.ends.push(self.joined.len());
    }

    fn get(&self, index: usize) -> &str {
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Integers(values) | Self::Times(values) => values.len(),
            Self::Texts(texts) => texts.ends.len(),
        }
    }

    fn spelt(&self) -> Texts {
        let mut texts = Texts::default();
        match self {
            Self::Numbers(values) => values
                .iter()
                .for_each(|value| texts.push(ryu::Buffer::new().format(*value))),
            Self::Integers(values) => values.iter().for_each(|value| texts.push(value)),
            Self::Times(values) => {
                for &micros in values {
                    match Timestamp::from_microsecond(micros)
                        .map(|moment| Offset::UTC.to_datetime(moment))
                    {
                        Ok(moment) if moment.time() == Time::midnight() => {
                            texts.push(moment.date())
                        }
                        Ok(moment) => texts.push(moment),
                        Err(_) => texts.push(""),
                    }
                }
            }
            Self::Texts(own) => return own.clone(),
        }
        texts
    }
}

/// A table in memory. Its rows are numbered from 0.
#[derive(Debug, PartialEq)]
pub struct Frame {
    /// The path that stands for it in the options, and so in messages.
    pub(super) name: String,
    pub(super) names: Vec<String>,
    /// A column that is not text is spelt out only if it is wanted as text.
    columns: Vec<(Values, OnceLock<Texts>)>,
    pub(super) rows: usize,
}

impl Frame {
    /// Fails unless the columns have one length.
    pub fn new(name: String, columns: Vec<(String, Values)>) -> crate::Result<Self> {
        let rows = columns.first().map_or(0, |(_, values)| values.len());
        if let Some((other, values)) = columns.iter().find(|(_, values)| values.len() != rows) {
            let (first, found) = (&columns[0].0, values.len());
            return Err(crate::Error::input(format!(
                "{name}: `{other}` has {found} rows, and `{first}` has {rows}"
            )));
        }
        let (names, columns) = columns
            .into_iter()
            .map(|(name, values)| (name, (values, OnceLock::new())))
            .unzip();
        Ok(Self {
            name,
            names,
            columns,
            rows,
        })
    }

    pub(super) fn text(&self, row: usize, column: usize) -> &str {
        match &self.columns[column] {
            (Values::Texts(texts), _) => texts.get(row),
            (values, spelt) => spelt.get_or_init(|| values.spelt()).get(row),
        }
    }

    /// A cell that is held as a number.
    #[inline]
    pub(super) fn number(&self, row: usize, column: usize) -> Option<f64> {
        match &self.columns[column].0 {
            Values::Numbers(values) => Some(values[row]),
            Values::Integers(values) => Some(values[row] as f64),
            _ => None,
        }
    }
}
