//! The separator, the header's place and the decimal mark, from a table's first lines.

use std::collections::BTreeMap;

use super::cells::clean;
use super::number::{is_number, mark_shown_by};
use super::options::Decimal;
use crate::limits;

/// In order of preference. A comma is last because it also marks decimals.
const SEPARATORS: [u8; 4] = *b"\t;|,";

/// The decimal mark is judged from at most this many cells that show one.
const MAX_MARKS_COUNTED: usize = 10_000;

/// How a table of text is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    pub separator: u8,
    /// The sample's lines up to the end of the last row above the header.
    pub title_lines: u64,
    /// `None` if no cell shows it.
    pub decimal: Option<Decimal>,
}

impl Dialect {
    /// Judges a table by its first lines. Unless `find_header`, no title is looked for.
    pub fn of(sample: &[u8], stated_separator: Option<u8>, find_header: bool) -> Self {
        let declared = declared_separator(sample);
        let separator = match stated_separator.or(declared) {
            Some(separator) => separator,
            None => likeliest_separator(sample),
        };
        let rows = sample_rows(sample, separator);

        // The line that declares a separator is a title too.
        let mut header = usize::from(declared.is_some()).min(rows.len());
        if find_header {
            header += header_index(&rows[header..]);
        }

        let titles = &rows[..header];
        let body = rows.get(header + 1..).unwrap_or_default();
        Self {
            separator,
            title_lines: titles.last().map_or(0, |title| title.last_line),
            decimal: commonest_mark(body),
        }
    }
}

/// The cells of one line.
pub(super) fn split(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv_reader(line.as_bytes(), separator);
    let record = reader.records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| clean(cell).to_owned()).collect()
}

fn csv_reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(text.len().clamp(1, 1 << 16))
        .from_reader(text)
}

/// A row of the sample that has something in it.
struct SampleRow {
    /// The lines up to its end.
    last_line: u64,
    cells: Vec<String>,
}

impl SampleRow {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn starts_with_hash(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    /// Whether it has a name, and no number, for each of so many columns.
    fn names_all(&self, columns: usize) -> bool {
        self.filled() >= columns && !self.cells.iter().any(|cell| is_number(cell))
    }
}

fn sample_rows(sample: &[u8], separator: u8) -> Vec<SampleRow> {
    let mut reader = csv_reader(sample, separator);
    let mut record = csv::ByteRecord::new();
    let mut rows = Vec::new();
    while let Ok(true) = reader.read_byte_record(&mut record) {
        let mut cells = Vec::new();
        for cell in record.iter().take(limits::COLUMNS + 1) {
            cells.push(clean(&String::from_utf8_lossy(cell)).to_owned());
        }
        let last_line = reader.position().line() - 1;
        let row = SampleRow { last_line, cells };
        if row.filled() > 0 {
            rows.push(row);
        }

        // The table will be refused, so more of its rows would only fill the memory.
        if record.len() > limits::COLUMNS {
            break;
        }
    }
    rows
}

/// The separator that a first line such as `sep=;` declares, as Excel has it.
fn declared_separator(sample: &[u8]) -> Option<u8> {
    let line = sample.strip_prefix(b"\"").unwrap_or(sample);
    let (key, rest) = line.split_at_checked("sep=".len())?;
    match rest {
        [separator, b'\n' | b'"', ..] if key.eq_ignore_ascii_case(b"sep=") => Some(*separator),
        _ => None,
    }
}

/// The separator that cuts the most rows into the same number of cells.
fn likeliest_separator(sample: &[u8]) -> u8 {
    let mut best = SEPARATORS[0];
    let mut most_rows = 0;
    for separator in SEPARATORS {
        let regular_rows = commonest_shape(&sample_rows(sample, separator)).rows;
        if regular_rows > most_rows {
            best = separator;
            most_rows = regular_rows;
        }
    }
    best
}

/// So many rows of one width.
struct Shape {
    rows: usize,
    width: usize,
}

/// The commonest number of cells above one. Among equals, it is the largest.
fn commonest_shape(rows: &[SampleRow]) -> Shape {
    let mut rows_of_width = BTreeMap::new();
    for row in rows.iter().filter(|row| row.cells.len() > 1) {
        *rows_of_width.entry(row.cells.len()).or_insert(0) += 1;
    }

    let mut commonest = Shape { rows: 0, width: 1 };
    for (width, rows) in rows_of_width {
        if rows >= commonest.rows {
            commonest = Shape { rows, width };
        }
    }
    commonest
}

/// The columns that hold something in a row of the commonest width.
fn columns_in_use(rows: &[SampleRow]) -> usize {
    let width = commonest_shape(rows).width;
    let is_used = |column: &usize| {
        let mut regular = rows.iter().filter(|row| row.cells.len() == width);
        regular.any(|row| !row.cells[*column].is_empty())
    };
    (0..width).filter(is_used).count()
}

/// The first row that fills every column in use. One that fills most of them will do, unless a
/// better header follows it.
fn header_index(rows: &[SampleRow]) -> usize {
    let columns = columns_in_use(rows);
    for (index, row) in rows.iter().enumerate() {
        let next = rows.get(index + 1);
        let header_follows = next.is_some_and(|next| next.names_all(columns));

        // A header may itself start with `#`, as NumPy writes it, but then data comes next.
        let comment_follows = next.is_some_and(SampleRow::starts_with_hash);
        if row.starts_with_hash() && (header_follows || comment_follows) {
            continue;
        }

        // pandas leaves the first name empty, for its index.
        let named = row.filled() + usize::from(row.cells[0].is_empty());
        let fills_most = 2 * named > columns;
        if row.filled() >= columns || (fills_most && !header_follows) {
            return index;
        }
    }
    0
}

/// The decimal mark that most cells show. A tie goes to the point.
fn commonest_mark(rows: &[SampleRow]) -> Option<Decimal> {
    let marks = rows
        .iter()
        .flat_map(|row| &row.cells)
        .filter(|cell| cell.contains(['.', ',']))
        .filter_map(|cell| mark_shown_by(cell));

    let mut points = 0;
    let mut commas = 0;
    for mark in marks.take(MAX_MARKS_COUNTED) {
        match mark {
            Decimal::Point => points += 1,
            Decimal::Comma => commas += 1,
        }
    }

    if commas > points {
        Some(Decimal::Comma)
    } else if points > 0 {
        Some(Decimal::Point)
    } else {
        None
    }
}
