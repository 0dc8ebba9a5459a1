//! Tables, read one row at a time.
//!
//! A [`Table`] gives cells by column. Its rows come from delimited text, or from typed batches of
//! columns, which is what a Parquet file and a [`Frame`] in memory both are. A [`Series`] is a
//! table whose rows follow each other in time. A [`Feed`] is a stream whose rows are wanted as soon
//! as they come.

mod batches;
mod cell_reader;
mod cells;
mod conditions;
mod delimited;
mod dialect;
mod duration;
mod feed;
mod file_reader;
mod filter;
mod folder;
mod former;
mod frame;
mod guard;
mod header;
mod heading;
mod hub_names;
mod interrupt;
mod intervals;
mod issue;
mod json_line;
mod kept;
mod layout;
mod lines;
mod log_end;
mod long;
mod lookup;
mod lower_rows;
mod matrix;
mod missing;
mod mixtures;
mod name_words;
mod number;
mod observations;
mod options;
mod origin;
mod packed;
mod parquet;
mod pipe;
mod plain_lines;
mod quantiles;
mod reader;
mod record;
mod records;
mod repeats;
mod reshaped;
mod roles;
mod sample;
mod series;
mod series_key;
mod shape;
mod short_number;
mod sorting;
mod source;
mod spelling;
mod stacking;
mod time;
mod truth;
mod truth_options;
mod values;
mod words;
mod workbook;

pub use duration::parse_duration;
pub use feed::{Fed, Feed};
pub use frame::{Frame, FrameColumn, Values};
pub use interrupt::Interrupt;
pub use intervals::Intervals;
pub use issue::{IssueOptions, Issuing};
pub use kept::KeptRows;
pub use log_end::{Continuation, LogEnd};
pub use matrix::Matrix;
pub use observations::Observation;
pub use options::{Decimal, Percent, TableFormat, TableOptions, TableShape};
pub use quantiles::{
    ForecastSource, ModelFolder, QuantileRequest, QuantileTable, Step, TableTask, TaskColumns,
    Unused, whole_day,
};
pub use reader::Table;
pub use record::{Record, RecordReader, text_of};
pub use roles::{Bookkeeping, LeftOut, Uses};
pub use series::Series;
pub use series_key::{KeyCell, SeriesKey};
pub use time::{
    Clock, SavedTimes, StateTimes, TIME_NAMES, TimeHabits, TimeUnit, date, epoch_seconds, moment,
};
pub use truth::{Truth, TruthUses};
pub use words::is_missing;

pub use crate::coded_texts::CodedTexts;
pub use crate::texts::Texts;
