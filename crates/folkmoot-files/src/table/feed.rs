//! Rows that are taken as they come: CSV under a header, or JSON Lines. Each is one line.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::{Map, Value};

use super::Decimal;
use super::dialect::{Dialect, split};
use super::lines::Lines;
use super::number::NumberReader;
use crate::names::{Names, quoted};
use crate::text::{NOT_UTF8, decoded};
use crate::{Error, Result, limits};

/// The header must be among this many lines.
const MOST_TITLE_LINES: usize = 20;

/// A stream of rows, open at one of them. Unlike a [`Table`](super::Table), it never reads ahead.
pub struct Feed {
    source: Box<dyn BufRead + Send>,
    /// The names that the column which says when a row is may have, the most preferred first.
    keys: Vec<String>,
    /// The separator of a CSV stream, once its header has come.
    separator: Option<u8>,
    titles: Vec<String>,
    header: Names,
    /// The current row's names, if it is JSON.
    fields: Option<Names>,
    /// Each with whether it is a JSON number, whose decimal mark is known.
    cells: Vec<(String, bool)>,
    numbers: NumberReader,
    line: u64,
    /// What a user should know about how the stream was read.
    pub notes: Vec<String>,
}

/// What a line turned out to be.
#[derive(Debug, PartialEq)]
pub enum Fed {
    /// A CSV header.
    Header,
    /// A row.
    Row,
    /// A line that cannot be read, and why. The next may be fine.
    Unreadable(String),
    /// The end of the stream.
    End,
}

impl Feed {
    /// A CSV header is the first line that names one of the `keys`.
    pub fn new(
        bytes: impl Read + Send + 'static,
        keys: Vec<String>,
        decimal: Option<Decimal>,
        encoding: Option<&str>,
    ) -> Result<Self> {
        Ok(Self {
            source: Box::new(BufReader::new(Lines::new(decoded(bytes, encoding)?))),
            keys,
            separator: None,
            titles: Vec::new(),
            header: Names::default(),
            fields: None,
            cells: Vec::new(),
            numbers: NumberReader {
                decimal,
                stated: decimal.is_some(),
            },
            line: 0,
            notes: Vec::new(),
        })
    }

    /// Waits for the next line that has something in it.
    pub fn advance(&mut self) -> Result<Fed> {
        loop {
            let (mut bytes, failed) = (Vec::new(), |error| {
                Error::io("read", Path::new("standard input"), error)
            });
            self.line += 1;
            let mut limited = self.source.by_ref().take(limits::FEED_LINE_BYTES);
            if limited.read_until(b'\n', &mut bytes).map_err(failed)? == 0 {
                let headless = self.separator.is_none() && !self.titles.is_empty();
                return if headless {
                    Err(self.no_header())
                } else {
                    Ok(Fed::End)
                };
            } else if !bytes.ends_with(b"\n") {
                self.source.skip_until(b'\n').map_err(failed)?;
                return Ok(self.unreadable("it is longer than the limit of 1 MiB"));
            }
            let fed = match str::from_utf8(&bytes) {
                Err(_) => Some(self.unreadable(NOT_UTF8)),
                Ok(text) if text.trim().is_empty() => None,
                Ok(text) if self.separator.is_none() && text.trim_start().starts_with('{') => {
                    Some(self.take_json(text))
                }
                Ok(_) if self.fields.is_some() => {
                    Some(self.unreadable("it is not a JSON object, as earlier lines were"))
                }
                Ok(text) => self.take_csv(text)?,
            };
            if let Some(fed) = fed {
                return Ok(fed);
            }
        }
    }

    fn take_json(&mut self, text: &str) -> Fed {
        let object: Map<String, Value> = match serde_json::from_str(text)
            .or_else(|error| serde_json::from_str(&quote_words(text)).map_err(|_| error))
        {
            Ok(object) => object,
            Err(error) => {
                return self.unreadable(format!("it is not JSON from column {}", error.column()));
            }
        };
        let cell = |value: &Value| match value {
            Value::String(text) => (text.trim().to_owned(), false),
            other => (other.to_string(), other.is_number()),
        };
        self.skip_titles();
        self.cells = object.values().map(cell).collect();
        self.fields = Some(Names::new(object.into_iter().map(|(name, _)| name)));
        Fed::Row
    }

    fn take_csv(&mut self, text: &str) -> Result<Option<Fed>> {
        let separator = self
            .separator
            .unwrap_or_else(|| Dialect::of(text.as_bytes(), None, false).separator);
        let cells = split(text, separator);
        let (found, width) = (cells.len(), self.header.list().len());
        if cells.iter().all(String::is_empty) || cells == self.header.list() {
            return Ok(None);
        } else if self.separator.is_none() {
            let header = Names::new(cells);
            if self.keys.iter().any(|key| header.find(key).is_some()) {
                (self.header, self.separator) = (header, Some(separator));
                self.skip_titles();
                return Ok(Some(Fed::Header));
            }
            self.titles.push(text.trim().to_owned());
            return if self.titles.len() < MOST_TITLE_LINES {
                Ok(None)
            } else {
                Err(self.no_header())
            };
        }
        let named = self
            .header
            .list()
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1);
        if found < named || cells[named..].iter().any(|cell| !cell.is_empty()) {
            return Ok(Some(self.unreadable(format!(
                "there are {found} cells, and the header has {width}"
            ))));
        }
        self.cells = cells.into_iter().map(|cell| (cell, false)).collect();
        Ok(Some(Fed::Row))
    }

    fn skip_titles(&mut self) {
        self.notes.extend(
            self.titles
                .drain(..)
                .map(|title| format!("skipped {}, above the first row", quoted([title]))),
        );
    }

    fn no_header(&self) -> Error {
        Error::input(format!(
            "standard input: no header names a column {}; the first line is {}. --time names another",
            quoted(&self.keys),
            quoted(&self.titles[..1])
        ))
    }

    fn unreadable(&self, message: impl Display) -> Fed {
        Fed::Unreadable(self.describe(message))
    }

    /// A message about the current line.
    pub fn describe(&self, message: impl Display) -> String {
        format!("line {}: {message}", self.line)
    }

    /// The current row's columns.
    pub fn columns(&self) -> &Names {
        self.fields.as_ref().unwrap_or(&self.header)
    }

    /// The first key column that the current row has.
    pub fn key_column(&self) -> Option<usize> {
        self.keys.iter().find_map(|key| self.columns().find(key))
    }

    /// Its cell.
    pub fn key(&self) -> std::result::Result<&str, String> {
        self.key_column()
            .map(|column| self.cells[column].0.as_str())
            .ok_or_else(|| format!("it has no {}", quoted(&self.keys)))
    }

    /// A cell as a number within ±1e50, or if `log` as a log-likelihood. It is NaN if it is missing.
    pub fn number(&mut self, column: usize, log: bool) -> std::result::Result<f64, String> {
        let ((cell, is_json), mut json) = (
            &self.cells[column],
            NumberReader {
                decimal: Some(Decimal::Point),
                stated: true,
            },
        );
        let reader = if *is_json {
            &mut json
        } else {
            &mut self.numbers
        };
        let read = if log {
            reader.read_log_likelihood(cell)
        } else {
            reader.read_within_limit(cell)
        };
        // The advice to leave the column out is for tables.
        let plain =
            |message: String| message.replace(", or leave the column out with --ignore", "");
        read.map_err(|message| {
            format!(
                "{}: {}",
                quoted([&self.columns().list()[column]]),
                plain(message)
            )
        })
    }
}

/// JSON with quotes around the `NaN` and `Infinity` that Python writes.
fn quote_words(json: &str) -> String {
    let (mut inside, mut parts) = (false, Vec::new());
    for part in json.split('"') {
        let spelt = || {
            part.replace("NaN", "\"NaN\"")
                .replace("Infinity", "\"inf\"")
                .replace("-\"inf", "\"-inf")
        };
        parts.push(if inside { part.to_owned() } else { spelt() });
        // A quote after an odd number of backslashes is part of the text.
        inside ^= (part.len() - part.trim_end_matches('\\').len()).is_multiple_of(2);
    }
    parts.join("\"")
}
