//! Result tables.

use std::fs::File;
use std::path::PathBuf;

use crate::{Error, Result};

/// Whether a spreadsheet would run the text. Text that only apostrophes keep from it counts too, so that
/// escaping can be undone.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let number = || fast_float2::parse::<f64, _>(bare).is_ok_and(f64::is_finite);
    (bare.trim_start().starts_with(['=', '+', '-', '@']) || bare.starts_with(['\t', '\r']))
        && !number()
}

/// A name as it was before [`CsvWriter::text`] wrote it.
pub fn unescape(text: &str) -> &str {
    text.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(text)
}

/// Writes a CSV file cell by cell.
pub struct CsvWriter {
    writer: csv::Writer<File>,
    /// Where the file will end up, for messages.
    path: PathBuf,
}

impl CsvWriter {
    pub(super) fn new(file: File, path: PathBuf) -> Self {
        Self {
            writer: csv::WriterBuilder::new()
                .buffer_capacity(1 << 16)
                .from_writer(file),
            path,
        }
    }

    fn checked(&self, written: csv::Result<()>) -> Result<()> {
        written.map_err(|error| Error::io("write", &self.path, error.into()))
    }

    /// Writes a user's text. An apostrophe goes before any that a spreadsheet would run as a formula.
    pub fn text(&mut self, text: &str) -> Result<()> {
        let written = if is_formula(text) {
            self.writer.write_field(format!("'{text}"))
        } else {
            self.writer.write_field(text)
        };
        self.checked(written)
    }

    /// Writes a number so that it reads back exactly, or an empty cell for NaN.
    pub fn number(&mut self, value: f64) -> Result<()> {
        let mut digits = ryu::Buffer::new();
        let written = self.writer.write_field(if value.is_nan() {
            ""
        } else {
            digits.format(value)
        });
        self.checked(written)
    }

    /// Writes a whole number.
    pub fn count(&mut self, value: u64) -> Result<()> {
        let written = self.writer.write_field(value.to_string());
        self.checked(written)
    }

    /// Ends a row.
    pub fn end_row(&mut self) -> Result<()> {
        let written = self.writer.write_record(None::<&[u8]>);
        self.checked(written)
    }

    /// Writes the rest of a row, all text.
    pub fn text_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        cells
            .into_iter()
            .try_for_each(|cell| self.text(cell.as_ref()))?;
        self.end_row()
    }

    /// Writes the rest of a row, all numbers.
    pub fn number_row(&mut self, values: impl IntoIterator<Item = f64>) -> Result<()> {
        values
            .into_iter()
            .try_for_each(|value| self.number(value))?;
        self.end_row()
    }

    /// Puts the whole file on the disk.
    pub fn finish(mut self) -> Result<()> {
        self.writer
            .flush()
            .and_then(|()| self.writer.get_ref().sync_all())
            .map_err(|error| Error::io("write", &self.path, error))
    }
}
