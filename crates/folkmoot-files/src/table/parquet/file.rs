//! One Parquet file, as a stream of typed batches.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch};
use arrow_schema::{ArrowError, DataType, Field, Schema, TimeUnit};
use jiff::fmt::temporal::DateTimeParser;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::schema::types::Type as StoredType;

use super::pandas::{Level, Pandas, Range, Type, UNNAMED_INDEX};
use super::shared_file::SharedFile;
use super::{arrow, codes};
use crate::table::former::FormerSpelling;
use crate::table::frame::{Batch, Column, Values};
use crate::table::guard::guarded;
use crate::table::time::{Period, TimeStyle};

const WHAT: &str = "Parquet file";

/// About the size of a batch. Memory stays flat, and a batch is still in the cache when it is read.
const BATCH_BYTES: usize = 2 << 20;
const MIN_BATCH_ROWS: usize = 64;
const MAX_BATCH_ROWS: usize = 2048;
/// Each batch has its own copy of a dictionary, and rows of codes are narrow.
const MAX_CODED_BATCH_ROWS: usize = 8192;
/// About the memory that zstd takes for each column that is being read.
const DECODER_BYTES: u64 = 128 << 10;
const MANY_COLUMNS: u64 = 64;

pub(super) fn former_spellings(columns: &[FileColumn]) -> HashMap<usize, FormerSpelling> {
    let spelling = |(at, column): (usize, &FileColumn)| Some((at, column.former?));
    columns.iter().enumerate().filter_map(spelling).collect()
}

/// A file whose footer has been read.
pub(super) struct ParquetFile {
    /// The levels of a pandas index come first, as they do in a CSV file.
    pub columns: Vec<FileColumn>,
    /// The rows in the whole file.
    pub rows: u64,
    file: SharedFile,
    metadata: ArrowReaderMetadata,
}

/// One column of a file.
#[derive(Clone)]
pub(super) struct FileColumn {
    /// Its name in the file.
    pub name: String,
    pub is_index: bool,
    /// Whether it holds dates, timestamps or periods.
    pub is_time: bool,
    former: Option<FormerSpelling>,
    content: Content,
}

#[derive(Clone)]
enum Content {
    /// The field at this place in the file.
    Stored(usize, Shown),
    Range(Range),
}

/// How the writer of a file shows a column.
#[derive(Clone)]
enum Shown {
    Plainly,
    Times(TimeStyle),
    Periods(Period),
}

impl FileColumn {
    /// Its name in the table, which is empty if pandas made it up.
    pub fn shown_name(&self) -> &str {
        if self.name.starts_with(UNNAMED_INDEX) {
            ""
        } else {
            &self.name
        }
    }

    pub fn is_stored(&self) -> bool {
        self.place().is_some()
    }

    fn place(&self) -> Option<usize> {
        match self.content {
            Content::Stored(place, _) => Some(place),
            Content::Range(_) => None,
        }
    }
}

impl ParquetFile {
    pub fn open(file: File) -> io::Result<Self> {
        guarded(WHAT, || Ok(Self::read_footer(SharedFile::new(file)?)?))
    }

    fn read_footer(file: SharedFile) -> Result<Self, ParquetError> {
        // A writer may have stored the Arrow types that it had, such as dictionaries and views.
        // Going by Parquet's own types instead leaves one kind of array for each kind of value.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ArrowReaderMetadata::load(&file, options)?;
        let footer = metadata.metadata().file_metadata();
        let rows = footer.num_rows().max(0) as u64;

        let pandas = Pandas::of(footer);
        let types: HashMap<&str, Type> = pandas.iter().flat_map(Pandas::types).collect();
        let mut columns = stored_columns(&metadata, &types);
        if let Some(pandas) = &pandas {
            put_index_first(&mut columns, pandas, rows);
        }
        columns.sort_by_key(|column| !column.is_index);

        Ok(Self {
            columns,
            rows,
            file,
            metadata: with_exact_int96(metadata, &types)?,
        })
    }

    /// Has the texts that repeat much decoded as their codes, and not spelt out row by row.
    pub fn with_codes(mut self) -> io::Result<Self> {
        self.metadata = guarded(WHAT, || Ok(codes::for_repeated_texts(&self.metadata)?))?;
        Ok(self)
    }

    pub fn index_levels(&self) -> usize {
        self.columns.iter().filter(|column| column.is_index).count()
    }

    /// Whether it has many columns, which take less memory than their decoders. It is then read as
    /// one batch.
    pub fn is_short_and_wide(&self) -> bool {
        let columns = self.columns.len() as u64;
        let bytes = self.rows.saturating_mul(row_bytes(&self.metadata) as u64);
        columns >= MANY_COLUMNS && bytes <= DECODER_BYTES * columns
    }

    fn batch_rows(&self) -> usize {
        if self.is_short_and_wide() {
            return (self.rows as usize).max(MIN_BATCH_ROWS);
        }
        let fields = self.metadata.schema().fields();
        let has_codes = fields
            .iter()
            .any(|field| matches!(field.data_type(), DataType::Dictionary(..)));
        let most = if has_codes {
            MAX_CODED_BATCH_ROWS
        } else {
            MAX_BATCH_ROWS
        };
        (BATCH_BYTES / row_bytes(&self.metadata)).clamp(MIN_BATCH_ROWS, most)
    }

    /// The batches of some of the columns.
    pub fn read(&self, wanted: &[usize]) -> io::Result<FileBatches> {
        let columns: Vec<FileColumn> = wanted.iter().map(|&at| self.columns[at].clone()).collect();
        let places = places_of(&columns);

        let file = self.file.clone();
        let reader = guarded(WHAT, || {
            let mask = ProjectionMask::roots(self.metadata.parquet_schema(), places.clone());
            let metadata = self.metadata.clone();
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
                .with_projection(mask)
                .with_batch_size(self.batch_rows());
            Ok(builder.build()?)
        })?;
        Ok(FileBatches {
            columns,
            places,
            reader,
            passed: 0,
        })
    }
}

fn stored_columns(metadata: &ArrowReaderMetadata, types: &HashMap<&str, Type>) -> Vec<FileColumn> {
    // Parquet's own types have no zones, which Arrow's writers record beside them.
    let footer = metadata.metadata().file_metadata();
    let written = parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata()).ok();

    let stored_types = footer.schema().get_fields();
    let mut columns = Vec::new();
    for (place, field) in metadata.schema().fields().iter().enumerate() {
        let as_written = written.as_ref().and_then(|all| all.fields().get(place));
        let in_pandas = types.get(field.name().as_str()).copied();
        let shown = shown(as_written.unwrap_or(field), &stored_types[place], in_pandas);
        let has_time_type = matches!(
            field.data_type(),
            DataType::Date32 | DataType::Timestamp(..)
        );
        columns.push(FileColumn {
            name: field.name().clone(),
            is_index: field.name().starts_with(UNNAMED_INDEX),
            is_time: has_time_type || matches!(shown, Shown::Periods(_)),
            former: former_spelling(field, &stored_types[place], &shown),
            content: Content::Stored(place, shown),
        });
    }
    columns
}

fn shown(field: &Field, stored: &StoredType, in_pandas: Option<Type>) -> Shown {
    if let Some(period) = in_pandas.and_then(Type::period).and_then(Period::of) {
        return Shown::Periods(period);
    }
    let DataType::Timestamp(_, written_zone) = field.data_type() else {
        return Shown::Plainly;
    };

    let zone = in_pandas.and_then(|of_column| of_column.zone);
    match zone.or(written_zone.as_deref()) {
        Some("UTC") => Shown::Plainly,
        Some(zone) => match DateTimeParser::new().parse_time_zone(zone) {
            Ok(zone) => Shown::Times(TimeStyle::Zoned(zone)),
            Err(_) => Shown::Plainly,
        },
        // Only Spark means UTC by an INT96 time.
        None if in_pandas.is_some() && is_int96(stored) => Shown::Times(TimeStyle::Local),
        None => Shown::Plainly,
    }
}

fn former_spelling(field: &Field, stored: &StoredType, shown: &Shown) -> Option<FormerSpelling> {
    match (shown, field.data_type()) {
        (Shown::Periods(period), _) => Some(FormerSpelling::Periods(*period)),
        _ if is_int96(stored) => Some(FormerSpelling::Milliseconds),
        (_, DataType::Decimal128(..) | DataType::Decimal256(..)) => Some(FormerSpelling::Decimals),
        _ => None,
    }
}

fn is_int96(stored: &StoredType) -> bool {
    stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96
}

/// Marks the levels of pandas' index, and moves them to the front in their order.
fn put_index_first(columns: &mut Vec<FileColumn>, pandas: &Pandas, rows: u64) {
    for level in pandas.index_columns.iter().rev() {
        let (name, range) = match level {
            Level::Stored(name) => (name.as_str(), None),
            Level::Range(range) => match range.name_for(rows) {
                Some(name) => (name, Some(range)),
                None => continue,
            },
        };

        let stored = columns.iter().position(|column| column.name == name);
        let mut column = match (stored, range) {
            (Some(place), None) => columns.remove(place),
            (None, Some(range)) => FileColumn {
                name: name.to_owned(),
                is_index: true,
                is_time: false,
                former: None,
                content: Content::Range(range.clone()),
            },
            _ => continue,
        };
        column.is_index = true;
        columns.insert(0, column);
    }
}

/// Settles how INT96 times are decoded. Spark's are in UTC and exact to the microsecond, and as
/// nanoseconds they would wrap around after 2262. pandas says what its own are.
fn with_exact_int96(
    metadata: ArrowReaderMetadata,
    types: &HashMap<&str, Type>,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let stored_types = metadata.parquet_schema().root_schema().get_fields();
    let mut fields = Vec::new();
    let mut has_int96 = false;
    for (field, stored) in metadata.schema().fields().iter().zip(stored_types) {
        let mut field = Field::clone(field);
        if is_int96(stored) {
            let unit = match types.get(field.name().as_str()) {
                Some(in_pandas) if in_pandas.numpy.contains("[ns") => TimeUnit::Nanosecond,
                _ => TimeUnit::Microsecond,
            };
            field.set_data_type(DataType::Timestamp(unit, Some("UTC".into())));
            has_int96 = true;
        }
        fields.push(field);
    }
    if !has_int96 {
        return Ok(metadata);
    }

    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

/// About the size of a row, in the row group whose rows are longest.
fn row_bytes(reader: &ArrowReaderMetadata) -> usize {
    let metadata = reader.metadata();
    // A value that is stored in a few bits still takes a word once it is decoded.
    let columns = metadata.file_metadata().schema_descr().num_columns();
    let mut row_bytes = size_of::<f64>() * columns.max(1);
    for group in metadata.row_groups() {
        let stored_bytes = group.total_byte_size().max(0) / group.num_rows().max(1);
        row_bytes = row_bytes.max(stored_bytes as usize);
    }
    row_bytes
}

/// A file's batches, in order.
pub(super) struct FileBatches {
    columns: Vec<FileColumn>,
    /// The places in the file of the fields that are decoded, in order.
    places: Vec<usize>,
    reader: ParquetRecordBatchReader,
    /// The rows so far.
    passed: i64,
}

/// The places in the file of the fields that some columns need, in order.
fn places_of(columns: &[FileColumn]) -> Vec<usize> {
    let mut places: Vec<usize> = columns.iter().filter_map(FileColumn::place).collect();
    places.sort_unstable();
    places
}

/// The batch of some records, which follow so many rows that have `passed`.
fn convert(
    columns: &[FileColumn],
    places: &[usize],
    records: &RecordBatch,
    passed: i64,
) -> io::Result<Batch> {
    let rows = records.num_rows();
    let convert = |column: &FileColumn| match &column.content {
        Content::Stored(place, shown) => {
            let decoded = places.partition_point(|other| other < place);
            as_shown(records.column(decoded), shown)
        }
        Content::Range(range) => {
            let row_numbers = passed..passed + rows as i64;
            let values = row_numbers.map(|row| range.start + row * range.step);
            Column::new(Values::Integers(values.collect()), Vec::new())
        }
    };
    Ok(Batch {
        columns: guarded(WHAT, || Ok(columns.iter().map(convert).collect()))?,
        rows,
        row_numbers: Vec::new(),
    })
}

fn as_shown(array: &dyn Array, shown: &Shown) -> Column {
    let column = arrow::column(array);
    match (shown, column.values()) {
        (Shown::Times(style), _) => column.spelt_as(style.clone()),
        (Shown::Periods(period), Values::Integers(counts)) => {
            let spell = |(row, &count): (usize, &i64)| match column.is_null(row) {
                true => String::new(),
                false => period.spell(count).unwrap_or_else(|| count.to_string()),
            };
            let texts = counts.iter().enumerate().map(spell).collect();
            Column::new(Values::Texts(texts), Vec::new())
        }
        _ => column,
    }
}

impl Iterator for FileBatches {
    type Item = io::Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let records = guarded(WHAT, || match self.reader.next().transpose() {
            Ok(records) => Ok(records),
            // Arrow's own wording would call a fault of the file an "argument error".
            Err(ArrowError::ParquetError(reason)) => Err(reason.into()),
            Err(error) => Err(error.into()),
        });
        Some(records.transpose()?.and_then(|records| {
            let passed = self.passed;
            self.passed += records.num_rows() as i64;
            convert(&self.columns, &self.places, &records, passed)
        }))
    }
}
