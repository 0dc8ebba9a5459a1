//! What pandas records of a frame in a Parquet file's footer.

use parquet::file::metadata::FileMetaData;
use serde::Deserialize;
use serde_json::Value;

/// How pandas starts the name of a level of its index that has none.
pub(super) const UNNAMED_INDEX: &str = "__index_level_";

/// The parts of the record that matter here.
#[derive(Debug, Deserialize)]
pub(super) struct Pandas {
    pub index_columns: Vec<Level>,
    columns: Vec<Described>,
}

/// One level of the index.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Level {
    /// The column of this name.
    Stored(String),
    Range(Range),
}

/// An index of evenly spaced whole numbers, which has no column.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Range {
    name: Value,
    pub start: i64,
    stop: i64,
    pub step: i64,
}

impl Range {
    /// Its name, if it has one and is for so many rows. Each file of a partitioned frame has the
    /// record of the whole.
    pub fn name_for(&self, rows: u64) -> Option<&str> {
        let step = i128::from(self.step);
        let span = i128::from(self.stop) - i128::from(self.start);
        let length = (span + step - step.signum()).checked_div(step)?;
        self.name.as_str().filter(|_| length == rows.into())
    }
}

#[derive(Debug, Deserialize)]
struct Described {
    #[serde(default)]
    field_name: Value,
    #[serde(default)]
    numpy_type: Value,
    #[serde(default)]
    metadata: Value,
}

impl Pandas {
    /// The record in a footer, if it has one that can be read.
    pub fn of(footer: &FileMetaData) -> Option<Self> {
        let mut pairs = footer.key_value_metadata()?.iter();
        let json = pairs.find(|pair| pair.key == "pandas")?.value.as_ref()?;
        serde_json::from_str(json).ok()
    }

    /// Each column's NumPy type and zone, by its name.
    pub fn types(&self) -> impl Iterator<Item = (&str, Type<'_>)> {
        self.columns.iter().filter_map(|column| {
            let of_column = Type {
                numpy: column.numpy_type.as_str().unwrap_or_default(),
                zone: column.metadata["timezone"].as_str(),
            };
            Some((column.field_name.as_str()?, of_column))
        })
    }
}

/// A column's type in pandas.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    /// Such as `datetime64[ns]` or `period[M]`.
    pub numpy: &'a str,
    pub zone: Option<&'a str>,
}

impl<'a> Type<'a> {
    /// The frequency of a column of periods.
    pub fn period(self) -> Option<&'a str> {
        self.numpy.strip_prefix("period[")?.strip_suffix(']')
    }
}
