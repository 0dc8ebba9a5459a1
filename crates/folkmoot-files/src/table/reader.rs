//! A table's header and cells.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folkmoot::limits::MAGNITUDE;
use folkmoot::{Message, message};
use rayon::prelude::*;

use super::dialect::{Dialect, clean};
use super::lines::Lines;
use super::number::{NumberReader, is_missing};
use super::records::{Cells, RecordError, Records};
use super::{Decimal, Frame, TableFormat, parquet};
use crate::names::{Names, nearest, quoted};
use crate::text::{NOT_UTF8, decoded, excerpt};
use crate::{Error, Result, limits};

/// The dialect is judged from this many lines, or from the lines that start within this many bytes.
const SAMPLE: (usize, usize) = (200, 1 << 20);

/// Rows that have been read, and whose numbers have not.
#[derive(Default)]
pub struct KeptRows {
    rows: Vec<u64>,
    cells: Cells,
}

/// A CSV, TSV or Parquet table or a [`Frame`], open at one row. Rows are numbered as the lines of the file are.
pub struct Table {
    path: PathBuf,
    reader: Records,
    record: Cells,
    /// What stands in for those two if the table is in memory, with the number of its rows that have been seen.
    frame: Option<(Arc<Frame>, usize)>,
    numbers: NumberReader,
    skipped_lines: u64,
    columns: Names,
    /// Columns after the first that have no name, and so must be empty.
    unnamed: Vec<usize>,
    pad_short_rows: bool,
    size: Option<u64>,
    /// What a user should know about how the file was read.
    pub notes: Vec<String>,
}

impl Table {
    /// Opens a file, or standard input for `-`, and reads its header.
    pub fn open(path: &Path, format: &TableFormat) -> Result<Self> {
        if let Some(frame) = format
            .frames
            .iter()
            .find(|frame| path == Path::new(&frame.name))
        {
            let mut table = Self::unread(
                path,
                Records::new(Box::new(io::empty()), b','),
                format.decimal,
                format,
            );
            (table.size, table.frame) = (Some(frame.rows as u64), Some((frame.clone(), 0)));
            return table
                .name_columns(
                    frame
                        .names
                        .iter()
                        .map(|name| clean(name).to_owned())
                        .collect(),
                    format.number_duplicates,
                )
                .map(|()| table);
        }
        let piped = path == Path::new("-");
        let path = if piped {
            Path::new("standard input")
        } else {
            path
        };
        let failed = |error: io::Error| Error::io("read", path, error);
        let mut bytes: Box<dyn Read + Send> = if piped {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(failed)?)
        };
        let size = std::fs::metadata(path)
            .ok()
            .filter(|metadata| !piped && metadata.is_file())
            .map(|metadata| metadata.len());
        let mut start = Vec::new();
        bytes
            .by_ref()
            .take(parquet::MAGIC.len() as u64 + 1)
            .read_to_end(&mut start)
            .map_err(failed)?;
        // What follows the magic is binary, which tells it from a column named PAR1.
        let is_parquet = start
            .strip_prefix(parquet::MAGIC)
            .is_some_and(|next| matches!(next, [0x15 | 0x19 | 0x26]));
        let mut bytes = Cursor::new(start).chain(bytes);
        if !is_parquet {
            return Ok(Self {
                size,
                ..Self::from_reader(path, bytes, format)?
            });
        }
        // Parquet is read from its end, so a pipe is first copied to a file.
        let spool = |mut file: File| io::copy(&mut bytes, &mut file).map(|_| file);
        let file = if size.is_some() {
            File::open(path)
        } else {
            tempfile::tempfile().and_then(spool)
        };
        let plain = TableFormat {
            separator: Some(",".into()),
            decimal: Some(Decimal::Point),
            encoding: None,
            skip_rows: Some(0),
            ..format.clone()
        };
        Self::from_reader(
            path,
            file.and_then(parquet::AsCsv::new).map_err(failed)?,
            &plain,
        )
    }

    /// Reads a table's header from any source. `path` names it in messages.
    pub fn from_reader(
        path: &Path,
        bytes: impl Read + Send + 'static,
        format: &TableFormat,
    ) -> Result<Self> {
        let separator = match format.separator.as_deref() {
            None => None,
            Some("tab" | "\\t") => Some(b'\t'),
            Some(one) if one.len() == 1 => Some(one.as_bytes()[0]),
            Some(other) => {
                return Err(Error::input(format!(
                    "--separator takes one ASCII character or `tab`, not `{other}`"
                )));
            }
        };
        let mut text = BufReader::new(Lines::new(decoded(bytes, format.encoding.as_deref())?));
        let skipped_lines = format.skip_rows.unwrap_or(0);
        let sample = read_sample(&mut text, skipped_lines)
            .map_err(|error| Error::io("read", path, error))?;
        if sample.starts_with(b"PK\x03\x04") || sample.starts_with(b"\x1f\x8b") {
            return Err(Error::in_file(
                path,
                "this is a workbook or another packed file; save the table as CSV",
            ));
        } else if sample.contains(&0) {
            return Err(Error::in_file(
                path,
                "the text holds zero bytes; if it is UTF-16, give --encoding utf-16le",
            ));
        }
        let dialect = Dialect::of(&sample, separator, format.skip_rows.is_none());
        let title_bytes = sample
            .split_inclusive(|&byte| byte == b'\n')
            .take(dialect.title_lines as usize)
            .map(<[u8]>::len)
            .sum::<usize>();
        let mut sample = Cursor::new(sample);
        sample.set_position(title_bytes as u64);
        let reader = Records::new(Box::new(sample.chain(text)), dialect.separator);
        let mut table = Self::unread(path, reader, format.decimal.or(dialect.decimal), format);
        table.skipped_lines = skipped_lines + dialect.title_lines;
        if !table.read_record()? {
            return Err(table.error("the file is empty"));
        }
        let names = table
            .record
            .iter()
            .map(|name| clean(name).to_owned())
            .collect();
        table.name_columns(names, format.number_duplicates)?;
        if dialect.title_lines > 0 {
            table.notes.push(format!(
                "{}: row {} was taken as the header; --skip-rows chooses another.",
                path.display(),
                table.row()
            ));
        }
        Ok(table)
    }

    fn unread(
        path: &Path,
        reader: Records,
        decimal: Option<Decimal>,
        format: &TableFormat,
    ) -> Self {
        Self {
            path: path.to_owned(),
            reader,
            record: Cells::default(),
            frame: None,
            numbers: NumberReader {
                decimal,
                stated: format.decimal.is_some(),
            },
            skipped_lines: 0,
            columns: Names::default(),
            unnamed: Vec::new(),
            pad_short_rows: format.pad_short_rows,
            size: None,
            notes: Vec::new(),
        }
    }

    fn name_columns(&mut self, mut names: Vec<String>, number_duplicates: bool) -> Result<()> {
        if names.len() > limits::COLUMNS {
            return Err(self.error(format!(
                "there are {} columns, and the limit is {}",
                names.len(),
                limits::COLUMNS
            )));
        }
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let mut seen: HashMap<String, usize> = HashMap::new();
        for name in names.iter_mut().filter(|name| !name.is_empty()) {
            if name.len() > limits::TEXT_BYTES {
                return Err(self.row_error(format!(
                    "the name {} is over the limit of {} bytes",
                    excerpt(name),
                    limits::TEXT_BYTES
                )));
            }
            while let Some(count) = seen.get_mut(name.as_str()) {
                if !number_duplicates {
                    let remedy = format!(
                        "rename one, or give --number-duplicates to call the second `{name}.2`"
                    );
                    return Err(self
                        .row_error(format!("two columns are named {}; {remedy}", excerpt(name))));
                }
                *count += 1;
                *name = format!("{name}.{count}");
            }
            seen.insert(name.clone(), 1);
        }
        self.unnamed = (1..names.len())
            .filter(|&column| names[column].is_empty())
            .collect();
        self.columns = Names::new(names);
        Ok(())
    }

    /// Reads the next record that has something in it.
    fn read_record(&mut self) -> Result<bool> {
        loop {
            match self.reader.read(&mut self.record) {
                Ok(true) if self.record.iter().all(|cell| clean(cell).is_empty()) => {}
                Ok(more) => return Ok(more),
                Err(RecordError::Io(error)) => return Err(Error::io("read", &self.path, error)),
                Err(RecordError::NotUtf8) => return Err(self.row_error(NOT_UTF8)),
            }
        }
    }

    /// Moves to the next row, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        if let Some((frame, seen)) = &mut self.frame {
            return Ok((*seen < frame.rows).then(|| *seen += 1).is_some());
        } else if !self.read_record()? {
            return Ok(false);
        }
        let (cells, width) = (self.record.len(), self.columns().len());
        if cells < width && !self.pad_short_rows {
            let remedy = "mend the row, or give --pad-short-rows to read the rest as empty";
            return Err(self.row_error(format!(
                "there are {cells} cells, and the header has {width}; {remedy}"
            )));
        }
        match self.unnamed.iter().copied().chain(width..cells).find(|&column| !self.cell(column).is_empty()) {
            Some(column) => Err(self.row_error(format!(
                "cell {} holds {}, but the header gives that column no name; name it, or quote any cell that holds the separator",
                column + 1,
                excerpt(self.cell(column))
            ))),
            None => Ok(true),
        }
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The columns' names. Some may be empty.
    pub fn columns(&self) -> &[String] {
        self.columns.list()
    }

    /// The column of this name, in any letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns
            .find(name)
            .filter(|&column| !self.columns()[column].is_empty())
    }

    /// The column of this name. `purpose` says in the error who wanted it.
    pub fn require(&self, name: &str, purpose: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            let guess = nearest(name, self.columns().iter().map(String::as_str))
                .map(|guess| format!(" (did you mean `{guess}`?)"));
            let columns = quoted(self.columns().iter().filter(|name| !name.is_empty()));
            self.error(format!(
                "there is no column `{name}` {purpose}{}; the columns are {columns}",
                guess.unwrap_or_default()
            ))
        })
    }

    /// The current row's number.
    pub fn row(&self) -> u64 {
        self.frame
            .as_ref()
            .map_or(self.skipped_lines + self.reader.lines_read, |(_, seen)| {
                seen.saturating_sub(1) as u64
            })
    }

    /// About how many bytes (or a frame's rows) have been read, and how many there are if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (
            self.frame
                .as_ref()
                .map_or(self.reader.bytes_read, |(_, seen)| *seen as u64),
            self.size,
        )
    }

    #[inline]
    pub(super) fn cell(&self, column: usize) -> &str {
        cell(&self.frame, &self.record, column)
    }

    /// A frame's cell, if it is held as a number that passes a test. Otherwise its text says what is wrong.
    #[inline]
    fn held(&self, column: usize, refused: impl Fn(f64) -> bool) -> Option<f64> {
        self.frame
            .as_ref()
            .and_then(|(frame, seen)| frame.number(seen - 1, column))
            .filter(|value| !refused(*value))
    }

    /// A cell as a name or a time.
    pub fn text(&self, column: usize) -> Result<&str> {
        match self.cell(column) {
            cell if cell.contains('\n') => Err(self.cell_error(
                column,
                "the cell runs over several lines; is a quote left open?",
            )),
            cell if cell.len() > limits::TEXT_BYTES => Err(self.cell_error(
                column,
                format!("the cell is over the limit of {} bytes", limits::TEXT_BYTES),
            )),
            cell => Ok(cell),
        }
    }

    /// A cell as a label, or `None` if it is missing.
    pub fn label(&self, column: usize) -> Result<Option<&str>> {
        self.text(column)
            .map(|cell| Some(cell).filter(|cell| !is_missing(cell)))
    }

    /// A cell as a number within ±1e50, or NaN if it is missing.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<f64> {
        let held = self.held(column, |value| value.abs() > MAGNITUDE);
        let read = held.map_or_else(
            || {
                self.numbers
                    .read_within_limit(cell(&self.frame, &self.record, column))
            },
            Ok,
        );
        read.map_err(|message| self.cell_error(column, message))
    }

    /// Keeps the current row for [`numbers`](Self::numbers).
    pub fn keep_row(&self, kept: &mut KeptRows) {
        kept.rows.push(self.row());
        if self.frame.is_none() {
            kept.cells.extend(&self.record, self.columns().len());
        }
    }

    /// Some cells of each row as [`number`](Self::number) gives them, with NaN for a column that is `None`.
    pub fn numbers(&mut self, kept: &KeptRows, columns: &[Option<usize>]) -> Result<Vec<f64>> {
        // Nearly every cell is a bare number, which any thread can read. The others are marked with ∞ for later.
        let (mut values, reader, width) = (
            vec![0.0; kept.rows.len() * columns.len()],
            self.numbers,
            self.columns().len(),
        );
        let frame = self.frame.as_ref().map(|(frame, _)| frame);
        let read = |(row, values): (usize, &mut [f64])| {
            for (value, column) in values.iter_mut().zip(columns) {
                *value = match (*column, frame) {
                    (None, _) => f64::NAN,
                    (Some(column), Some(frame)) => frame
                        .number(kept.rows[row] as usize, column)
                        .unwrap_or(f64::INFINITY),
                    (Some(column), None) => match kept.cells.bytes(row * width + column) {
                        [] => f64::NAN,
                        cell => reader.read_bare(cell).unwrap_or(f64::INFINITY),
                    },
                };
            }
            values
                .iter()
                .fold(false, |any, value| any | (value.abs() > MAGNITUDE))
                .then_some(row)
        };
        for row in values
            .par_chunks_mut(columns.len().max(1))
            .enumerate()
            .with_min_len(32)
            .filter_map(read)
            .collect::<Vec<_>>()
        {
            for (value, column) in values[row * columns.len()..].iter_mut().zip(columns) {
                if let Some(column) = column.filter(|_| value.abs() > MAGNITUDE) {
                    let held = frame.map(|frame| frame.text(kept.rows[row] as usize, column));
                    let read = self.numbers.read_within_limit(clean(
                        held.unwrap_or_else(|| kept.cells.get(row * width + column)),
                    ));
                    *value =
                        read.map_err(|message| self.error_at(kept.rows[row], column, message))?;
                }
            }
        }
        Ok(values)
    }

    /// A cell as a log-likelihood, which may be −∞, or NaN if it is missing.
    pub fn log_likelihood(&mut self, column: usize) -> Result<f64> {
        let held = self.held(column, |value| value == f64::INFINITY);
        let read = held.map_or_else(
            || {
                self.numbers
                    .read_log_likelihood(cell(&self.frame, &self.record, column))
            },
            Ok,
        );
        read.map_err(|message| self.cell_error(column, message))
    }

    /// An error about the whole file.
    pub fn error(&self, message: impl Into<Message>) -> Error {
        Error::in_file(&self.path, message)
    }

    /// An error about the current row.
    pub fn row_error(&self, message: impl Into<Message>) -> Error {
        let row = self.row();
        self.error(message!("row {row}: ", message))
    }

    /// An error about one cell of the current row.
    pub fn cell_error(&self, column: usize, message: impl Into<Message>) -> Error {
        self.error_at(self.row(), column, message)
    }

    /// An error about a cell of any row.
    pub fn error_at(&self, row: u64, column: usize, message: impl Into<Message>) -> Error {
        let name = excerpt(&self.columns()[column]);
        self.error(message!("row {row}, column {name}: ", message))
    }
}

#[inline(always)]
fn cell<'a>(frame: &'a Option<(Arc<Frame>, usize)>, record: &'a Cells, column: usize) -> &'a str {
    clean(frame.as_ref().map_or_else(
        || record.get(column),
        |(frame, seen)| frame.text(seen - 1, column),
    ))
}

/// Skips some lines, and returns the next few.
fn read_sample(text: &mut impl BufRead, skip: u64) -> io::Result<Vec<u8>> {
    let (mut sample, mut line, mut lines) = (Vec::new(), Vec::new(), 0);
    while lines < skip.saturating_add(SAMPLE.0 as u64) && sample.len() < SAMPLE.1 {
        line.clear();
        if text
            .take(limits::ROW_BYTES as u64 + 2)
            .read_until(b'\n', &mut line)?
            == 0
        {
            break;
        }
        if lines >= skip {
            sample.extend(&line);
        }
        // Empty lines say nothing about the dialect, however many there are.
        lines += u64::from(lines < skip || !line.trim_ascii().is_empty());
    }
    Ok(sample)
}
