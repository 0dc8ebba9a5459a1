//! Parquet files, as a stream of typed batches.

use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, DataType, Field, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;

use super::arrow;
use super::frame::Batch;

/// The bytes that tell a Parquet file from text.
pub(super) const SIGNATURE_BYTES: usize = 5;

/// pandas' name for an index that has none.
const UNNAMED_INDEX: &str = "__index_level_0__";

/// About the size of a batch. Memory stays flat, and a batch is still in the cache when it is read.
const BATCH_BYTES: usize = 2 << 20;
const MIN_BATCH_ROWS: usize = 64;
const MAX_BATCH_ROWS: usize = 2048;

/// Whether a file that starts with these [`SIGNATURE_BYTES`] is Parquet.
pub(super) fn has_signature(start: &[u8]) -> bool {
    // What follows the magic is a Thrift field's header, which tells it from a column named PAR1.
    matches!(start, [b'P', b'A', b'R', b'1', 0x15 | 0x19 | 0x26])
}

/// A file that gives its rows in batches. A pandas index comes first, as it does in a CSV file.
pub(super) struct ParquetFile {
    /// The columns' names.
    pub names: Vec<String>,
    /// The rows in the whole file.
    pub rows: u64,
    /// Each column's place in the file.
    places: Vec<usize>,
    reader: ParquetRecordBatchReader,
}

impl ParquetFile {
    pub fn open(file: File) -> io::Result<Self> {
        guarded(|| Ok(Self::read_footer(file)?))
    }

    fn read_footer(file: File) -> Result<Self, ParquetError> {
        let metadata = load_metadata(&file)?;

        let fields = metadata.schema().fields();
        let mut places: Vec<usize> = (0..fields.len()).collect();
        places.sort_by_key(|&place| fields[place].name() != UNNAMED_INDEX);
        let mut names = Vec::new();
        for &place in &places {
            let name = fields[place].name().trim_start_matches(UNNAMED_INDEX);
            names.push(name.to_owned());
        }

        let rows = metadata.metadata().file_metadata().num_rows().max(0) as u64;
        let batch_rows = batch_rows(metadata.metadata());
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
            .with_batch_size(batch_rows)
            .build()?;
        Ok(Self {
            names,
            rows,
            places,
            reader,
        })
    }

    fn convert(&self, records: &RecordBatch) -> Batch {
        let arrays = self.places.iter().map(|&place| records.column(place));
        Batch {
            row_numbers: Vec::new(),
            columns: arrays.map(|array| arrow::column(array)).collect(),
            rows: records.num_rows(),
        }
    }
}

impl Iterator for ParquetFile {
    type Item = io::Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = guarded(|| match self.reader.next() {
            Some(Ok(records)) => Ok(Some(self.convert(&records))),
            // Arrow's own wording would call a fault of the file an "argument error".
            Some(Err(ArrowError::ParquetError(reason))) => Err(reason.into()),
            Some(Err(error)) => Err(error.into()),
            None => Ok(None),
        });
        batch.transpose()
    }
}

/// Reads a file's footer, and settles the type in which each column is to be decoded.
fn load_metadata(file: &File) -> Result<ArrowReaderMetadata, ParquetError> {
    // A writer may have stored the Arrow types that it had, such as dictionaries and views. Going
    // by Parquet's own types instead leaves one kind of array for each kind of value.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let metadata = ArrowReaderMetadata::load(file, options.clone())?;

    // Spark's INT96 times are in UTC, and as nanoseconds they would wrap around after 2262.
    let spark_time = DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into()));
    let stored_types = metadata.parquet_schema().root_schema().get_fields();
    let mut fields = Vec::new();
    let mut has_spark_times = false;
    for (field, stored) in metadata.schema().fields().iter().zip(stored_types) {
        let mut field = Field::clone(field);
        if stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96 {
            field.set_data_type(spark_time.clone());
            has_spark_times = true;
        }
        fields.push(field);
    }
    if !has_spark_times {
        return Ok(metadata);
    }

    let options = options.with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

/// The rows that fill [`BATCH_BYTES`] in the row group whose rows are longest.
fn batch_rows(metadata: &ParquetMetaData) -> usize {
    // A value that is stored in a few bits still takes a word once it is decoded.
    let columns = metadata.file_metadata().schema_descr().num_columns();
    let mut row_bytes = size_of::<f64>() * columns.max(1);
    for group in metadata.row_groups() {
        let stored_bytes = group.total_byte_size().max(0) / group.num_rows().max(1);
        row_bytes = row_bytes.max(stored_bytes as usize);
    }
    (BATCH_BYTES / row_bytes).clamp(MIN_BATCH_ROWS, MAX_BATCH_ROWS)
}

/// Does some decoding. The library panics on some damaged files, which must be errors here.
fn guarded<T>(decode: impl FnOnce() -> Result<T, Box<dyn Error>>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(damaged(error)),
        Err(_) => Err(damaged("it could not be decoded")),
    }
}

fn damaged(reason: impl Display) -> io::Error {
    let message = format!("the Parquet file is damaged or unsupported: {reason}");
    io::Error::new(io::ErrorKind::InvalidData, message)
}
