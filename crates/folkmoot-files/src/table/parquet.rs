//! Parquet files, streamed as CSV so that one reader serves both.

use std::fs::File;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::{SignedDuration, Timestamp};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

/// A Parquet file starts with these bytes.
pub(super) const MAGIC: &[u8] = b"PAR1";
/// pandas' name for an index that has none.
const UNNAMED_INDEX: &str = "__index_level_0__";

/// How a column's whole numbers are times, if they are.
#[derive(Clone, Copy)]
struct Clock {
    nanoseconds: i128,
    utc: bool,
}

pub(super) struct AsCsv {
    rows: RowIter<'static>,
    /// Each column's place in the file, and its clock.
    columns: Vec<(usize, Option<Clock>)>,
    line: io::Cursor<Vec<u8>>,
}

/// The library panics on some damaged files, which must be errors here.
fn guarded<T>(work: impl FnOnce() -> parquet::errors::Result<T>) -> io::Result<T> {
    let invalid = |reason: &dyn std::fmt::Display| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("the Parquet file is damaged or unsupported: {reason}"),
        )
    };
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| invalid(&"it could not be decoded"))?
        .map_err(|error| invalid(&error))
}

fn clock(column: &Type) -> Option<Clock> {
    let Some(LogicalType::Timestamp(kind)) = column.get_basic_info().logical_type_ref() else {
        return None;
    };
    let nanoseconds = match kind.unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1000,
        TimeUnit::NANOS => 1,
    };
    Some(Clock {
        nanoseconds,
        utc: kind.is_adjusted_to_u_t_c,
    })
}

impl AsCsv {
    pub fn new(file: File) -> io::Result<Self> {
        let reader = guarded(|| SerializedFileReader::new(file))?;
        let fields = reader
            .metadata()
            .file_metadata()
            .schema()
            .get_fields()
            .to_vec();
        let mut columns: Vec<_> = fields
            .iter()
            .map(|field| clock(field))
            .enumerate()
            .collect();
        columns.sort_by_key(|&(place, _)| fields[place].name() != UNNAMED_INDEX);
        let mut line = Vec::new();
        columns.iter().for_each(|&(place, _)| {
            quote(
                &mut line,
                fields[place]
                    .name()
                    .trim_start_matches(UNNAMED_INDEX)
                    .as_bytes(),
            )
        });
        line.pop();
        line.push(b'\n');
        Ok(Self {
            rows: RowIter::from_file_into(Box::new(reader)),
            columns,
            line: io::Cursor::new(line),
        })
    }
}

impl Read for AsCsv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let Some(row) = guarded(|| self.rows.next().transpose())? else {
                return Ok(0);
            };
            let (fields, mut line) = (row.into_columns(), std::mem::take(self.line.get_mut()));
            line.clear();
            self.columns
                .iter()
                .for_each(|&(place, clock)| write_cell(&mut line, &fields[place].1, clock));
            line.pop();
            line.push(b'\n');
            self.line = io::Cursor::new(line);
        }
        self.line.read(buffer)
    }
}

fn quote(line: &mut Vec<u8>, text: &[u8]) {
    line.push(b'"');
    text.iter()
        .for_each(|&byte| line.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
    line.extend(b"\",");
}

/// Writes a value as pandas would, and a comma.
fn write_cell(line: &mut Vec<u8>, field: &Field, clock: Option<Clock>) {
    let mut digits = ryu::Buffer::new();
    match (field, clock) {
        (Field::Null, _) => line.push(b','),
        (Field::Double(value), _) => quote(line, digits.format(*value).as_bytes()),
        (Field::Float(value), _) => quote(line, digits.format(*value).as_bytes()),
        (Field::Str(text), _) => quote(line, text.as_bytes()),
        (Field::Bytes(bytes), _) => quote(line, bytes.data()),
        (&Field::Date(days), _) => quote(
            line,
            time(
                days.into(),
                Clock {
                    nanoseconds: 86_400_000_000_000,
                    utc: false,
                },
            )
            .as_bytes(),
        ),
        (
            &(Field::Long(ticks) | Field::TimestampMillis(ticks) | Field::TimestampMicros(ticks)),
            Some(clock),
        ) => quote(line, time(ticks, clock).as_bytes()),
        (&Field::TimestampMillis(ticks), None) => quote(
            line,
            time(
                ticks,
                Clock {
                    nanoseconds: 1_000_000,
                    utc: true,
                },
            )
            .as_bytes(),
        ),
        (&Field::TimestampMicros(ticks), None) => quote(
            line,
            time(
                ticks,
                Clock {
                    nanoseconds: 1000,
                    utc: true,
                },
            )
            .as_bytes(),
        ),
        (other, _) => quote(line, other.to_string().as_bytes()),
    }
}

/// ISO 8601, and only the date for a local midnight.
fn time(ticks: i64, Clock { nanoseconds, utc }: Clock) -> String {
    let total = i128::from(ticks) * nanoseconds;
    let since = i64::try_from(total / 1_000_000_000)
        .map(|seconds| SignedDuration::new(seconds, (total % 1_000_000_000) as i32));
    match since
        .ok()
        .and_then(|since| Timestamp::from_duration(since).ok())
    {
        Some(moment) if utc => moment.to_string(),
        Some(moment) => moment
            .to_string()
            .trim_end_matches('Z')
            .trim_end_matches("T00:00:00")
            .to_owned(),
        None => ticks.to_string(),
    }
}
