//! What a user can say about a table.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

/// The character between a number's whole part and its fraction. The other one groups thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// What a number with a percent sign is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Percent {
    /// 12% is 0.12
    Fraction,
    /// 12% is 12
    Points,
}

/// How a table is written. Each is needed only when a file is ambiguous.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Ambiguous files")]
pub struct TableFormat {
    /// The character between cells, or `tab` (found from the file if not given)
    #[arg(long, value_name = "CHAR")]
    pub separator: Option<String>,
    /// The decimal mark, which settles what `1,234` means
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// What `12%` is, where other numbers have no percent sign
    #[arg(long, value_name = "AS")]
    pub percent: Option<Percent>,
    /// More values that mean missing, such as -999 or ERR
    // It is cut at its commas only once the decimal mark is known.
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// How dates are written, as in %d/%m/%Y, which settles what `3/4/2023` means
    #[arg(long, value_name = "FMT")]
    pub date_format: Option<String>,
    /// The encoding of text that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The sheet of a workbook (by default the one that holds a table)
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The number of lines above the header (found from the file if not given)
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<u64>,
    /// Read the cells that a short row lacks as empty
    #[arg(long)]
    pub pad_short_rows: bool,
    /// Call a second column named X `X.2`, a third `X.3`, and so on
    #[arg(long)]
    pub number_duplicates: bool,
    /// Take the rows in file order even if their times run backwards
    #[arg(long)]
    pub keep_order: bool,
    /// Whether it is a small file beside the data, such as one of weights, to which these settings
    /// do not apply. Its reader says what header it wants.
    #[arg(skip)]
    #[serde(skip)]
    pub is_side_file: bool,
}

impl TableFormat {
    /// The format of a file of which only the encoding may have been stated.
    pub fn with_encoding(encoding: Option<&str>) -> Self {
        Self {
            encoding: encoding.map(String::from),
            is_side_file: true,
            ..Self::default()
        }
    }
}

/// Which rows of a table count, and how they become one row for each time.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Long tables and logs")]
pub struct TableShape {
    /// The table has a row per time and source, with the source's name in the column NAME and its
    /// value in the column VALUE
    #[arg(long, value_name = "NAME,VALUE", value_delimiter = ',')]
    pub long: Vec<String>,
    /// Keep only the rows that have this value in this column. It may be given more than once
    #[arg(long = "where", value_name = "COL=VALUE")]
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// Sort the rows by time, oldest first. A long table needs no sorting
    #[arg(long, conflicts_with = "keep_order")]
    pub sort: bool,
    /// Put the readings on a regular grid with this step, such as 10s or 5min
    #[arg(long, value_name = "DURATION")]
    pub period: Option<String>,
    /// On that grid, keep each reading for at most this long, or `forever` (by default it counts
    /// for one row)
    #[arg(long, value_name = "DURATION")]
    pub hold: Option<String>,
}

/// Which columns of a table are not data, and how it is written.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Columns")]
pub struct TableOptions {
    /// The time column, or a column of dates and one of times of day (found from the table if not
    /// given)
    #[arg(long, value_name = "COL[,COL]")]
    pub time: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// Columns that are data, though they look like an index, an id or a calendar field
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub include: Vec<String>,
    /// Which rows count, and how they are put together.
    #[command(flatten)]
    #[serde(flatten)]
    pub shape: TableShape,
    /// How the table is written.
    #[command(flatten)]
    #[serde(flatten)]
    pub format: TableFormat,
}
