//! The separator, the header's place and the decimal mark, from a table's first lines.

use std::collections::BTreeMap;

use super::Decimal;
use super::number::{is_number, mark_shown_by};
use crate::limits;

/// In order of preference. A comma is last because it also marks decimals.
const SEPARATORS: [u8; 4] = *b"\t;|,";

/// A row that has something in it.
struct Row {
    /// The lines up to its end.
    last_line: u64,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// A cell without the spaces around it, or the quotes that a space before them hid from the parser.
#[inline]
pub(super) fn clean(cell: &str) -> &str {
    let trimmed = cell.trim();
    if cell.starts_with(' ') {
        return trimmed
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .map_or(trimmed, str::trim);
    }
    trimmed
}

fn csv_builder(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16);
    builder
}

fn rows(sample: &[u8], separator: u8) -> Vec<Row> {
    let (mut reader, mut record, mut rows) = (
        csv_builder(separator).from_reader(sample),
        csv::ByteRecord::new(),
        Vec::new(),
    );
    while reader.read_byte_record(&mut record).unwrap_or(false) {
        let cells = record
            .iter()
            .take(limits::COLUMNS + 1)
            .map(|cell| clean(&String::from_utf8_lossy(cell)).to_owned());
        rows.push(Row {
            last_line: reader.position().line() - 1,
            cells: cells.collect(),
        });
        rows.pop_if(|row| row.filled() == 0);
        if record.len() > limits::COLUMNS {
            break;
        }
    }
    rows
}

/// The cells of one line.
pub(super) fn split(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv_builder(separator)
        .buffer_capacity(line.len())
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| clean(cell).to_owned()).collect()
}

/// How many rows have the commonest number of cells above one, and that number.
fn commonest_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    rows.iter()
        .filter(|row| row.cells.len() > 1)
        .for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
    counts
        .into_iter()
        .map(|(width, count)| (count, width))
        .max()
        .unwrap_or((0, 1))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    pub separator: u8,
    /// The sample's lines up to the end of the last row above the header.
    pub title_lines: u64,
    pub decimal: Option<Decimal>,
}

impl Dialect {
    /// The separator is the one that cuts the most rows into the same number of cells.
    pub fn of(sample: &[u8], separator: Option<u8>, find_header: bool) -> Self {
        let declared = match sample.strip_prefix(b"\"").unwrap_or(sample) {
            [
                b's' | b'S',
                b'e' | b'E',
                b'p' | b'P',
                b'=',
                separator,
                b'\n' | b'"',
                ..,
            ] => Some(*separator),
            _ => None,
        };
        let regularity = |separator: &u8| commonest_width(&rows(sample, *separator)).0;
        let separator = separator
            .or(declared)
            .or_else(|| SEPARATORS.into_iter().rev().max_by_key(regularity))
            .unwrap_or(b',');
        let rows = rows(sample, separator);
        let first = usize::from(declared.is_some()).min(rows.len());
        let header = first
            + if find_header {
                header_index(&rows[first..])
            } else {
                0
            };
        let cells = rows
            .iter()
            .skip(header + 1)
            .flat_map(|row| &row.cells)
            .filter(|cell| cell.contains(['.', ',']));
        let (mut points, mut commas) = (0, 0);
        for mark in cells.filter_map(|cell| mark_shown_by(cell)).take(10_000) {
            if mark == Decimal::Point {
                points += 1
            } else {
                commas += 1
            }
        }
        let decimal = (points + commas > 0).then_some(if commas > points {
            Decimal::Comma
        } else {
            Decimal::Point
        });
        Self {
            separator,
            title_lines: header
                .checked_sub(1)
                .map_or(0, |title| rows[title].last_line),
            decimal,
        }
    }
}

/// The first row that names every column in use. One that names most of them will do, as with pandas' unnamed
/// index, unless a better header follows it.
fn header_index(rows: &[Row]) -> usize {
    let (_, width) = commonest_width(rows);
    let regular = || rows.iter().filter(|row| row.cells.len() == width);
    let used = (0..width)
        .filter(|&column| regular().any(|row| !row.cells[column].is_empty()))
        .count();
    let all_names =
        |row: &Row| row.filled() >= used && !row.cells.iter().any(|cell| is_number(cell));
    let is_header = |index: &usize| {
        let (row, next) = (&rows[*index], rows.get(index + 1));
        let comment = row.cells[0].starts_with('#')
            && next.is_some_and(|next| all_names(next) || next.cells[0].starts_with('#'));
        let most = 2 * (row.filled() + usize::from(row.cells[0].is_empty())) > used;
        !comment && (row.filled() >= used || (most && !next.is_some_and(all_names)))
    };
    (0..rows.len()).find(is_header).unwrap_or(0)
}
