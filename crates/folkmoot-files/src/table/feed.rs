//! Rows that are taken as they come: CSV under a header, or JSON Lines. Each is one line.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use folkmoot::{Message, Setting, message};
use serde_json::Value;

use super::cell_reader::CellReader;
use super::dialect::{Dialect, split};
use super::json_line;
use super::lines::Lines;
use super::missing;
use super::number::{NumberError, NumberReader, Quantity};
use super::options::TableFormat;
use crate::error::{Error, Result};
use crate::limits;
use crate::names::{Names, quoted};
use crate::text::{STANDARD_INPUT, decoded, excerpt, not_utf8};

/// The header must be among this many lines.
const MAX_TITLE_LINES: usize = 20;

/// A stream of rows, open at one of them. Unlike a [`Table`](super::Table), it never reads ahead.
pub struct Feed {
    source: Box<dyn BufRead + Send>,
    /// The names that the column which says when a row is may have, the most preferred first.
    keys: Vec<String>,
    layout: Layout,
    /// The lines that have come before any header or row.
    titles: Vec<String>,
    /// The names in the header of CSV, or in the current row of JSON.
    columns: Names,
    cells: Vec<FedCell>,
    reader: CellReader,
    /// The columns whose numbers have been asked for. In JSON their places change from row to row.
    columns_read: Names,
    line: u64,
    /// What a user should know about how the stream was read.
    pub notes: Vec<String>,
}

/// How a stream is written, which its first header or row settles.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Unknown,
    Csv { separator: u8 },
    Json,
}

struct FedCell {
    text: String,
    /// A JSON number has a decimal point, whatever mark the stream's strings have.
    is_json_number: bool,
}

/// What a line turned out to be.
#[derive(Debug, PartialEq)]
pub enum Fed {
    /// A CSV header.
    Header,
    /// A row.
    Row,
    /// A line that cannot be read, and why. The next may be fine.
    Unreadable(Message),
    /// The end of the stream.
    End,
}

impl Feed {
    /// A CSV header is the first line that names one of the `keys`.
    pub fn new(
        bytes: impl Read + Send + 'static,
        keys: Vec<String>,
        format: &TableFormat,
    ) -> Result<Self> {
        let lines = Lines::new(decoded(bytes, format.encoding.as_deref())?);
        Ok(Self {
            source: Box::new(BufReader::new(lines)),
            keys,
            layout: Layout::Unknown,
            titles: Vec::new(),
            columns: Names::default(),
            cells: Vec::new(),
            reader: CellReader::new(NumberReader::new(format.decimal, None), format),
            columns_read: Names::default(),
            line: 0,
            notes: Vec::new(),
        })
    }

    /// Waits for the next line that has something in it.
    pub fn advance(&mut self) -> Result<Fed> {
        let failed = |error| Error::io("read", Path::new(STANDARD_INPUT), error);
        loop {
            self.line += 1;
            let mut line = Vec::new();
            let mut limited = self.source.by_ref().take(limits::FEED_LINE_BYTES);
            limited.read_until(b'\n', &mut line).map_err(failed)?;

            if line.is_empty() {
                // Titles are kept only until a header or a row comes.
                if !self.titles.is_empty() {
                    return Err(self.no_header());
                }
                return Ok(Fed::End);
            }
            if !line.ends_with(b"\n") {
                self.source.skip_until(b'\n').map_err(failed)?;
                let limit = limits::FEED_LINE_BYTES >> 20;
                return Ok(self.unreadable(format!("it is longer than the limit of {limit} MiB")));
            }
            let Ok(text) = str::from_utf8(&line) else {
                return Ok(self.unreadable(not_utf8()));
            };

            if let Some(fed) = self.take_line(text)? {
                return Ok(fed);
            }
        }
    }

    /// What a line is, or `None` if it is to be passed over.
    fn take_line(&mut self, text: &str) -> Result<Option<Fed>> {
        if text.trim().is_empty() {
            return Ok(None);
        }

        let is_object = text.trim_start().starts_with('{');
        match self.layout {
            Layout::Csv { separator } => Ok(self.take_csv_row(split(text, separator))),
            Layout::Json | Layout::Unknown if is_object => Ok(Some(self.take_json(text))),
            Layout::Json => {
                let problem = "it is not a JSON object, as earlier lines were";
                Ok(Some(self.unreadable(problem)))
            }
            Layout::Unknown => self.take_header_or_title(text),
        }
    }

    fn take_json(&mut self, text: &str) -> Fed {
        let object = match json_line::parse(text) {
            Ok(object) => object,
            Err(error) => {
                return self.unreadable(format!("it is not JSON from column {}", error.column()));
            }
        };
        self.settle_layout(Layout::Json);

        self.cells.clear();
        for value in object.values() {
            let text = match value {
                Value::String(text) => text.trim().to_owned(),
                other => other.to_string(),
            };
            self.cells.push(FedCell {
                text,
                is_json_number: value.is_number(),
            });
        }
        self.columns = Names::new(object.into_iter().map(|(name, _)| name));
        Fed::Row
    }

    fn take_header_or_title(&mut self, text: &str) -> Result<Option<Fed>> {
        let separator = Dialect::of(text.as_bytes(), None, false).separator;
        let cells = split(text, separator);
        if cells.iter().all(String::is_empty) {
            return Ok(None);
        }

        let names = Names::new(cells);
        if self.keys.iter().any(|key| names.find(key).is_some()) {
            self.columns = names;
            self.settle_layout(Layout::Csv { separator });
            return Ok(Some(Fed::Header));
        }

        self.titles.push(text.trim().to_owned());
        if self.titles.len() >= MAX_TITLE_LINES {
            return Err(self.no_header());
        }
        Ok(None)
    }

    fn take_csv_row(&mut self, cells: Vec<String>) -> Option<Fed> {
        // A producer that is restarted prints its header again.
        let header = self.columns.list();
        if cells.iter().all(String::is_empty) || cells == header {
            return None;
        }

        // Separators at the end of the header or of the row mean nothing.
        let last_named = header.iter().rposition(|name| !name.is_empty());
        let named = last_named.map_or(0, |last| last + 1);
        let fits = cells.len() >= named && cells[named..].iter().all(String::is_empty);
        if !fits {
            let found = cells.len();
            let width = header.len();
            let problem = match found {
                1 => format!("there is 1 cell, and the header has {width}"),
                _ => format!("there are {found} cells, and the header has {width}"),
            };
            return Some(self.unreadable(problem));
        }

        let as_cell = |text| FedCell {
            text,
            is_json_number: false,
        };
        self.cells = cells.into_iter().map(as_cell).collect();
        Some(Fed::Row)
    }

    fn settle_layout(&mut self, layout: Layout) {
        self.layout = layout;
        for title in self.titles.drain(..) {
            let note = format!("skipped {}, above the first row", excerpt(&title));
            self.notes.push(note);
        }
    }

    fn no_header(&self) -> Error {
        let keys = quoted(&self.keys);
        let first_line = excerpt(&self.titles[0]);
        Error::input(message!(
            "{STANDARD_INPUT}: no header names a column {keys}; the first line is {first_line}. ",
            Setting::named("time"),
            " names another",
        ))
    }

    fn unreadable(&self, problem: impl Into<Message>) -> Fed {
        Fed::Unreadable(self.describe(problem))
    }

    /// A message about the current line.
    pub fn describe(&self, message: impl Into<Message>) -> Message {
        let line = self.line;
        message!("line {line}: ", message)
    }

    /// The current row's columns.
    pub fn columns(&self) -> &Names {
        &self.columns
    }

    /// The first key column that the current row has.
    pub fn key_column(&self) -> Option<usize> {
        self.keys.iter().find_map(|key| self.columns.find(key))
    }

    /// Its cell.
    pub fn key(&self) -> std::result::Result<&str, String> {
        match self.key_column() {
            Some(column) => Ok(&self.cells[column].text),
            None => Err(format!("it has no {}", quoted(&self.keys))),
        }
    }

    /// A cell as a number within ±1e50, or if `log` as a log-likelihood. NaN is missing.
    pub fn number(&mut self, column: usize, log: bool) -> std::result::Result<f64, Message> {
        let quantity = if log {
            Quantity::LogLikelihood
        } else {
            Quantity::Number
        };

        let cell = &self.cells[column];
        let name = &self.columns.list()[column];
        let kind = self.columns_read.intern(name);
        let read = if cell.is_json_number
            && let Some(value) = NumberReader::POINT.read_bare(cell.text.as_bytes())
        {
            self.reader.typed(kind, value, quantity)
        } else {
            self.reader.read(kind, &cell.text, quantity)
        };

        read.map_err(|error| {
            let name = excerpt(name);
            let mut problem = message!("{name}: ", error.message(&cell.text));
            if error == NumberError::NotANumber
                && let Some(advice) = missing::advice_on(&cell.text)
            {
                problem.push(advice);
            }
            problem
        })
    }
}
