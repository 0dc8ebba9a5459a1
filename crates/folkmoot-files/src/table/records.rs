//! From lines to cells.
//!
//! Most of the time in a long table goes here. A line without quotes is only searched for separators, which is
//! several times quicker than the CSV parser that reads the others.

use std::io::{self, BufRead, BufReader, Read};

use csv_core::ReadFieldResult;
use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::limits;

/// Cells one after another, each followed by one byte that is not part of it.
#[derive(Debug, Clone, Default)]
pub(super) struct Cells {
    text: String,
    ends: Vec<u32>,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    fn span(&self, index: usize) -> std::ops::Range<usize> {
        let Some(&end) = self.ends.get(index) else {
            return 0..0;
        };
        index
            .checked_sub(1)
            .map_or(0, |before| self.ends[before] as usize + 1)..end as usize
    }

    /// A cell, which is empty if there are not that many.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }

    #[inline(always)]
    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.text.as_bytes()[self.span(index)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Adds exactly `width` of another's cells, cutting them short or making up with empty ones.
    pub fn extend(&mut self, other: &Self, width: usize) {
        let (start, ends) = (
            self.text.len() as u32,
            &other.ends[..width.min(other.len())],
        );
        self.text += &other.text[..ends.last().map_or(0, |&end| end as usize + 1)];
        self.ends.extend(ends.iter().map(|end| start + end));
        for _ in ends.len()..width {
            self.ends.push(self.text.len() as u32);
            self.text.push('\n');
        }
    }
}

pub(super) enum RecordError {
    Io(io::Error),
    NotUtf8,
}

/// Reads records from text in which every line ends with `\n`.
pub(super) struct Records {
    source: BufReader<Box<dyn Read + Send>>,
    separator: u8,
    parser: csv_core::Reader,
    pub lines_read: u64,
    pub bytes_read: u64,
}

impl Records {
    pub fn new(source: Box<dyn Read + Send>, separator: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self {
            source: BufReader::with_capacity(1 << 16, source),
            separator,
            parser,
            lines_read: 0,
            bytes_read: 0,
        }
    }

    /// Reads the next record, and says whether there is one.
    pub fn read(&mut self, cells: &mut Cells) -> Result<bool, RecordError> {
        let mut line = std::mem::take(&mut cells.text).into_bytes();
        line.clear();
        cells.ends.clear();
        if self.read_line(&mut line, 0).map_err(RecordError::Io)? == 0 {
            return Ok(false);
        } else if memchr::memchr(b'"', &line).is_some() {
            line = self
                .read_quoted(line, &mut cells.ends)
                .map_err(RecordError::Io)?;
        } else {
            find_all(self.separator, &line[..line.len() - 1], &mut cells.ends);
            cells.ends.push(line.len() as u32 - 1);
        }
        cells.text = String::from_utf8(line)
            .map_err(|_| RecordError::NotUtf8)
            .inspect_err(|_| cells.ends.clear())?;
        Ok(true)
    }

    /// Appends a line to a record that has `used` bytes already.
    fn read_line(&mut self, line: &mut Vec<u8>, used: usize) -> io::Result<usize> {
        let length = self
            .source
            .by_ref()
            .take((limits::ROW_BYTES + 1).saturating_sub(used) as u64)
            .read_until(b'\n', line)?;
        if used + length > limits::ROW_BYTES {
            let message = format!(
                "a row is longer than the limit of {} MiB; is a quote left open?",
                limits::ROW_BYTES >> 20
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        self.lines_read += u64::from(length > 0);
        self.bytes_read += length as u64;
        Ok(length)
    }

    /// The cells of a record that starts with this line, without their quotes.
    fn read_quoted(&mut self, mut line: Vec<u8>, ends: &mut Vec<u32>) -> io::Result<Vec<u8>> {
        let (mut text, mut written, mut used) = (Vec::new(), 0, 0);
        loop {
            used += line.len();
            text.resize(used + 2, 0);
            let mut rest = &line[..];
            loop {
                let (result, read, wrote) = self.parser.read_field(rest, &mut text[written..]);
                (rest, written) = (&rest[read..], written + wrote);
                if result == ReadFieldResult::InputEmpty {
                    break;
                }
                ends.push(written as u32);
                text[written] = b'\n';
                written += 1;
                if result != (ReadFieldResult::Field { record_end: false }) {
                    text.truncate(written);
                    return Ok(text);
                }
            }
            line.clear();
            self.read_line(&mut line, used)?;
        }
    }
}

/// Appends each place of a byte. They are too close together for a search that starts afresh at each.
fn find_all(wanted: u8, bytes: &[u8], places: &mut Vec<u32>) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    dispatch!(Level::new(), simd => {
        for (start, block) in (0..).step_by(64).zip(blocks) {
            let mut found = u8x64::from_slice(simd, block).simd_eq(wanted).to_bitmask();
            while found != 0 {
                places.push(start + found.trailing_zeros());
                found &= found - 1;
            }
        }
    });
    places.extend(
        (64 * blocks.len() as u32..)
            .zip(rest)
            .filter(|(_, byte)| **byte == wanted)
            .map(|(place, _)| place),
    );
}
