//! The separator, the header's place and the decimal mark, from a table's first lines.

use super::cells::clean;
use super::layout::{SampleRow, Shape, header_index};
use super::number::mark_shown_by;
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
        Self::with_rows(sample, stated_separator, find_header).0
    }

    /// The same, with the sample's rows from the header on.
    pub fn with_rows(
        sample: &[u8],
        stated_separator: Option<u8>,
        find_header: bool,
    ) -> (Self, Vec<SampleRow>) {
        let declared = declared_separator(sample);
        let separator = match stated_separator.or(declared) {
            Some(separator) => separator,
            None => likeliest_separator(sample),
        };
        let mut titles = sample_rows(sample, separator);

        // The line that declares a separator is a title too.
        let mut header = usize::from(declared.is_some()).min(titles.len());
        if find_header {
            header += header_index(&titles[header..]);
        }

        let rows = titles.split_off(header);
        let body = rows.get(1..).unwrap_or_default();
        let dialect = Self {
            separator,
            title_lines: titles.last().map_or(0, |title| title.number),
            decimal: commonest_mark(body.iter().flat_map(SampleRow::filled_cells)),
        };
        (dialect, rows)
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

/// The rows that have something in them, each with the number of its last line.
fn sample_rows(sample: &[u8], separator: u8) -> Vec<SampleRow> {
    let mut reader = csv_reader(sample, separator);
    let mut record = csv::ByteRecord::new();
    let mut rows = Vec::new();
    while let Ok(true) = reader.read_byte_record(&mut record) {
        let cells = record.iter().take(limits::COLUMNS + 1);
        let as_text = |cell| clean(&String::from_utf8_lossy(cell)).into();
        let cells = cells.map(as_text).collect();
        let number = reader.position().line() - 1;
        let row = SampleRow { number, cells };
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
        let regular_rows = commonest_shape(sample, separator).rows;
        if regular_rows > most_rows {
            best = separator;
            most_rows = regular_rows;
        }
    }
    if is_spaced(sample, most_rows) {
        b' '
    } else {
        best
    }
}

/// Whether single spaces are between the cells, as R has them by default. Spaces are common inside
/// cells too, so the names must be in quotes if another separator cuts most rows alike.
fn is_spaced(sample: &[u8], other_rows: usize) -> bool {
    let mut lines = sample.split(|&byte| byte == b'\n');
    let first_line = lines.next().unwrap_or_default();
    let is_quoted = first_line.starts_with(b"\"") && first_line.ends_with(b"\"");
    let has_others = first_line.iter().any(|byte| SEPARATORS.contains(byte));
    let has_quoted_names =
        is_quoted && !has_others && first_line.windows(3).any(|at| at == b"\" \"");
    let others_fit = 2 * other_rows > lines.filter(|line| !line.is_empty()).count();
    if others_fit && !has_quoted_names {
        return false;
    }

    let rows = sample_rows(sample, b' ');
    let shape = Shape::commonest(rows.iter().map(|row| row.cells.len()));
    let is_full = |row: &&SampleRow| row.cells.len() == shape.width && row.filled() == shape.width;
    let full_rows = rows.iter().filter(is_full).count();

    // One column of times, such as `2024-01-31 09:00`, has two cells a row as well.
    let is_wide_enough = shape.width > 2 || has_quoted_names;
    let has_values = rows.last().is_some_and(SampleRow::has_values);
    is_wide_enough && has_values && full_rows >= 2 && 2 * full_rows > rows.len()
}

/// The shape of the rows that have something in them.
fn commonest_shape(sample: &[u8], separator: u8) -> Shape {
    let mut widths = Vec::new();
    if memchr::memchr(separator, sample).is_some() {
        let mut reader = csv_reader(sample, separator);
        let mut record = csv::ByteRecord::new();
        while let Ok(true) = reader.read_byte_record(&mut record) {
            if !record.as_slice().trim_ascii().is_empty() {
                widths.push(record.len());
            }
        }
    }
    Shape::commonest(widths.into_iter())
}

/// The decimal mark that most cells show. A tie goes to the point.
pub(super) fn commonest_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let marks = cells
        .filter(|cell| cell.contains(['.', ',']))
        .filter_map(mark_shown_by);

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
