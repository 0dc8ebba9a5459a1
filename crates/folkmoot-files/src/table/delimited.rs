//! Rows that come from delimited text, such as CSV and TSV.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use folkmoot::{Setting, message};

use super::cells::{Cells, clean};
use super::dialect::Dialect;
use super::lines::Lines;
use super::options::TableFormat;
use super::records::{RecordError, Records};
use crate::error::{Error, Result};
use crate::limits;
use crate::text::decoded;

/// The dialect is judged from this many lines, or from those that start within this many bytes.
const SAMPLE_LINES: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";

/// Text that is open at one record.
pub(super) struct Delimited {
    pub dialect: Dialect,
    /// The current record.
    pub record: Cells,
    /// The file's size, if it is known.
    pub total_bytes: Option<u64>,
    records: Records,
    /// The lines above the header.
    skipped_lines: u64,
}

impl Delimited {
    /// Judges the dialect from the first lines, and stops just above the header.
    pub fn open(
        path: &Path,
        bytes: impl Read + Send + 'static,
        format: &TableFormat,
    ) -> Result<Self> {
        let separator = stated_separator(format)?;
        let mut text = BufReader::new(Lines::new(decoded(bytes, format.encoding.as_deref())?));
        let stated_skip = format.skip_rows.unwrap_or(0);
        let mut sample =
            read_sample(&mut text, stated_skip).map_err(|error| Error::io("read", path, error))?;
        check_is_text(path, &sample)?;

        let find_header = format.skip_rows.is_none();
        let dialect = Dialect::of(&sample, separator, find_header);
        let lines = sample.split_inclusive(|&byte| byte == b'\n');
        let title_bytes: usize = lines
            .take(dialect.title_lines as usize)
            .map(<[u8]>::len)
            .sum();
        sample.drain(..title_bytes);

        // A pipe cannot be read twice, so the sample is put back in front of the rest.
        let from_header = Cursor::new(sample).chain(text);
        Ok(Self {
            dialect,
            record: Cells::default(),
            total_bytes: None,
            records: Records::new(Box::new(from_header), dialect.separator),
            skipped_lines: stated_skip + dialect.title_lines,
        })
    }

    /// Moves to the next record that has something in it, and says whether there is one.
    pub fn advance(&mut self) -> std::result::Result<bool, RecordError> {
        while self.records.read(&mut self.record)? {
            if self.record.iter().any(|cell| !clean(cell).is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line on which the current record ends.
    pub fn line(&self) -> u64 {
        self.skipped_lines + self.records.lines_read
    }

    pub fn bytes_read(&self) -> u64 {
        self.records.bytes_read
    }
}

fn stated_separator(format: &TableFormat) -> Result<Option<u8>> {
    let Some(stated) = &format.separator else {
        return Ok(None);
    };
    match stated.as_bytes() {
        b"tab" | b"\\t" => Ok(Some(b'\t')),
        &[separator] => Ok(Some(separator)),
        _ => Err(Error::input(message!(
            Setting::named("separator"),
            " takes one ASCII character or `tab`, not `{stated}`",
        ))),
    }
}

/// Skips some lines, and returns the next few.
fn read_sample(text: &mut impl BufRead, skip: u64) -> io::Result<Vec<u8>> {
    let mut sample = Vec::new();
    let mut line = Vec::new();
    let mut skipped = 0;
    let mut sampled = 0;
    while sampled < SAMPLE_LINES && sample.len() < SAMPLE_BYTES {
        // A line that is cut short here is refused later, when it is read as a row.
        line.clear();
        let mut limited = text.take(limits::ROW_BYTES as u64 + 2);
        if limited.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if skipped < skip {
            skipped += 1;
            continue;
        }

        // Empty lines say nothing about the dialect, however many there are.
        sample.extend(&line);
        if !line.trim_ascii().is_empty() {
            sampled += 1;
        }
    }
    Ok(sample)
}

fn check_is_text(path: &Path, sample: &[u8]) -> Result<()> {
    if sample.starts_with(ZIP_SIGNATURE) || sample.starts_with(GZIP_SIGNATURE) {
        let problem = "this is a workbook or another packed file; save the table as CSV";
        return Err(Error::in_file(path, problem));
    }
    if sample.contains(&0) {
        let problem = message!(
            "the text holds zero bytes; if it is UTF-16, give ",
            Setting::text("encoding", "utf-16le"),
        );
        return Err(Error::in_file(path, problem));
    }
    Ok(())
}
