//! Lines and aligned tables for a terminal.

use std::io::{self, Write};

use folkmoot::harmless;
use tabwriter::TabWriter;

/// The rows of a table that are shown. The summary has them all.
const MAX_ROWS: usize = 24;

/// Lines whose cells are divided by tabs until they are aligned.
#[derive(Default)]
pub struct Page {
    text: String,
}

impl Page {
    pub fn line(&mut self, text: &str) {
        self.row(&[text]);
    }

    /// Adds a table, followed by an empty line.
    pub fn table<const WIDTH: usize>(
        &mut self,
        header: [&str; WIDTH],
        rows: impl IntoIterator<Item = [String; WIDTH], IntoIter: ExactSizeIterator>,
    ) {
        self.table_of_at_most(MAX_ROWS, header, rows);
    }

    /// The same, with the rows after the first `shown` only counted.
    pub fn table_of_at_most<const WIDTH: usize>(
        &mut self,
        shown: usize,
        header: [&str; WIDTH],
        rows: impl IntoIterator<Item = [String; WIDTH], IntoIter: ExactSizeIterator>,
    ) {
        self.row(&header);
        let mut rows = rows.into_iter();
        for row in rows.by_ref().take(shown) {
            self.row(&row);
        }

        let hidden = rows.len();
        if hidden > 0 {
            self.line(&format!("and {hidden} more"));
        }
        self.line("");
    }

    /// Adds one row of a table whose columns vary.
    pub fn row(&mut self, cells: &[impl AsRef<str>]) {
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                self.text.push('\t');
            }
            // Names come from files, and may hold tabs or a terminal's escape codes.
            self.text += &harmless(cell.as_ref());
        }
        self.text.push('\n');
    }

    /// The text of a page that has no tables.
    pub fn into_text(self) -> String {
        self.text
    }

    /// The text, with the columns of each table aligned by spaces.
    pub fn aligned(&self) -> io::Result<String> {
        let mut padded = Vec::new();
        let mut writer = TabWriter::new(&mut padded);
        writer.write_all(self.text.as_bytes())?;
        writer.flush()?;

        // A row that ends in empty cells would end in their padding.
        let mut aligned = String::new();
        for line in String::from_utf8_lossy(&padded).lines() {
            aligned += line.trim_end();
            aligned.push('\n');
        }
        Ok(aligned)
    }
}
