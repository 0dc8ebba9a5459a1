//! Result tables, read back as arrays.

use std::collections::HashMap;

use super::unescape;
use crate::{Error, Result};

/// Some of a table's columns, row by row.
#[derive(Debug, Default)]
pub struct Columns {
    /// The names of all its columns.
    pub header: Vec<String>,
    /// The rows read, which are none if no column was asked for.
    pub rows: usize,
    /// The cells of the numeric columns. An empty one is NaN.
    pub numbers: Vec<f64>,
    /// The cells of the text columns, as indices into `words`.
    pub codes: Vec<u32>,
    /// The distinct texts, in order of first appearance.
    pub words: Vec<String>,
}

/// Reads what a [`CsvWriter`](super::CsvWriter) wrote.
pub fn read_columns(csv: &[u8], numbers: &[usize], texts: &[usize]) -> Result<Columns> {
    let damaged = |error: &dyn std::fmt::Display| {
        Error::input(format!("this is not a table of results: {error}"))
    };
    let (mut reader, mut record) = (csv::Reader::from_reader(csv), csv::StringRecord::new());
    let header = reader
        .headers()
        .map_err(|error| damaged(&error))?
        .iter()
        .map(|name| unescape(name).into())
        .collect();
    let (mut read, mut known) = (
        Columns {
            header,
            ..Columns::default()
        },
        HashMap::<String, u32>::new(),
    );
    if numbers
        .iter()
        .chain(texts)
        .any(|&column| column >= read.header.len())
    {
        return Err(damaged(&"it has too few columns"));
    }
    let mut above = vec![usize::MAX; texts.len()];
    while numbers.len() + texts.len() > 0
        && reader
            .read_record(&mut record)
            .map_err(|error| damaged(&error))?
    {
        read.rows += 1;
        read.numbers.extend(
            numbers
                .iter()
                .map(|&column| fast_float2::parse(&record[column]).unwrap_or(f64::NAN)),
        );
        for (code, word) in above
            .iter_mut()
            .zip(texts.iter().map(|&column| unescape(&record[column])))
        {
            // Most cells repeat the one above, which is quicker to see than to look up.
            if read.words.get(*code).is_none_or(|same| same != word) {
                *code = known
                    .get(word)
                    .map_or(read.words.len(), |&code| code as usize);
                if *code == read.words.len() {
                    known.insert(word.into(), *code as u32);
                    read.words.push(word.into());
                }
            }
            read.codes.push(*code as u32);
        }
    }
    Ok(read)
}
