//! Result tables as CSV.

use std::io::{self, Write};
use std::path::PathBuf;

use super::sink::{Field, TableWriter};
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;

/// Whether a spreadsheet would run the text. Text that only apostrophes keep from it counts too,
/// so that escaping can be undone.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let starts_like_one =
        bare.trim_start().starts_with(['=', '+', '-', '@']) || bare.starts_with(['\t', '\r']);
    if !starts_like_one {
        return false;
    }

    let is_number = fast_float2::parse::<f64, _>(bare).is_ok_and(f64::is_finite);
    !is_number
}

/// A name as it was before it was written to a result table.
pub fn unescape(text: &str) -> &str {
    match text.strip_prefix('\'') {
        Some(rest) if is_formula(rest) => rest,
        _ => text,
    }
}

/// Where CSV text can go.
pub(super) trait Destination: Write + Send {
    /// Is told that all of it has been written.
    fn end(&self) {}
}

impl Destination for &mut Vec<u8> {}

/// Writes CSV cell by cell.
pub(super) struct CsvWriter<To: Destination> {
    writer: csv::Writer<To>,
    /// Where the table will end up, for messages.
    path: PathBuf,
}

impl<To: Destination> CsvWriter<To> {
    /// Starts with the header.
    pub fn new(destination: To, path: PathBuf, fields: &[Field]) -> Result<Self> {
        let writer = csv::WriterBuilder::new()
            .buffer_capacity(BUFFER_BYTES)
            .from_writer(destination);
        let mut table = Self { writer, path };
        for name in fields.iter().flat_map(|field| &field.columns) {
            table.text(name)?;
        }
        table.end_row()?;
        Ok(table)
    }

    fn cell(&mut self, text: &str) -> Result<()> {
        let written = self.writer.write_field(text);
        written.map_err(|error| self.failed(error.into()))
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::io("write", &self.path, error)
    }
}

impl<To: Destination> TableWriter for CsvWriter<To> {
    /// An apostrophe goes before any text that a spreadsheet would run as a formula.
    fn text(&mut self, text: &str) -> Result<()> {
        if is_formula(text) {
            self.cell(&format!("'{text}"))
        } else {
            self.cell(text)
        }
    }

    /// The number reads back exactly. NaN is an empty cell.
    fn number(&mut self, value: f64) -> Result<()> {
        if value.is_nan() {
            self.cell("")
        } else {
            self.cell(ryu::Buffer::new().format(value))
        }
    }

    fn count(&mut self, value: u64) -> Result<()> {
        self.cell(&value.to_string())
    }

    fn flag(&mut self, value: bool) -> Result<()> {
        self.cell(if value { "true" } else { "false" })
    }

    fn end_row(&mut self) -> Result<()> {
        let written = self.writer.write_record(None::<&[u8]>);
        written.map_err(|error| self.failed(error.into()))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer.flush().map_err(|error| self.failed(error))?;
        self.writer.get_ref().end();
        Ok(())
    }
}
