//! Which of a table's first rows is its header, and what the rows below that are.
//!
//! Text and sheets are judged alike, from their cells as text.

use std::collections::{BTreeMap, HashSet};

use compact_str::CompactString;

use super::number::{NumberReader, Quantity, is_number};

/// A column is judged by its cells in this many rows.
pub(super) const JUDGED_ROWS: usize = 20;

/// One of a table's first rows. It has something in it.
#[derive(Debug, Clone)]
pub(super) struct SampleRow {
    /// Its number in messages.
    pub number: u64,
    pub cells: Vec<CompactString>,
}

impl SampleRow {
    /// A cell, which is empty if there are not that many.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", CompactString::as_str)
    }

    /// The cells, as names of columns.
    pub fn names(&self) -> Vec<String> {
        self.cells.iter().map(CompactString::to_string).collect()
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &str> {
        let cells = self.cells.iter().map(CompactString::as_str);
        cells.filter(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> usize {
        self.filled_cells().count()
    }

    /// The empty cells at its start, where pandas has the levels of an index without names.
    fn indent(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    /// Its cells up to the last that is filled.
    pub fn extent(&self) -> usize {
        let last_filled = self.cells.iter().rposition(|cell| !cell.is_empty());
        last_filled.map_or(0, |last| last + 1)
    }

    pub fn has_values(&self) -> bool {
        self.filled_cells().any(is_value)
    }

    pub fn has_repeats(&self) -> bool {
        let mut seen = HashSet::new();
        !self.filled_cells().all(|cell| seen.insert(cell))
    }

    fn starts_with_hash(&self) -> bool {
        self.cell(0).starts_with('#')
    }

    /// Whether a cell of it comes again in the same column of a row of data.
    pub fn recurs(&self, column: usize, below: &[Self]) -> bool {
        let cell = self.cell(column);
        let repeats_it = |row: &Self| row.cell(column) == cell && row.cells != self.cells;
        !cell.is_empty() && below.iter().any(|row| repeats_it(row) && row.has_values())
    }
}

/// Whether a cell is a number, a date or a time.
pub(super) fn is_value(cell: &str) -> bool {
    if is_number(cell) {
        return true;
    }
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    digits >= 3 && cell.contains(['-', '/', ':', '.']) && is_mostly_digits(cell)
}

/// Whether a cell can be read as a number or as missing, as `true` and `NA` can.
pub(super) fn is_readable(cell: &str) -> bool {
    let mut reader = NumberReader::POINT;
    reader.read(cell, Quantity::Number).is_ok()
}

/// Whether a cell starts with a digit, and has more digits than letters.
pub(super) fn is_mostly_digits(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let letters = cell.chars().filter(|letter| letter.is_alphabetic()).count();
    cell.starts_with(|first: char| first.is_ascii_digit()) && digits > letters
}

/// So many rows of one width.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub rows: usize,
    pub width: usize,
}

impl Shape {
    /// The commonest of the rows' widths above one. Among equals, it is the largest.
    pub fn commonest(widths: impl Iterator<Item = usize>) -> Self {
        let mut rows_of_width = BTreeMap::new();
        for width in widths.filter(|&width| width > 1) {
            *rows_of_width.entry(width).or_insert(0) += 1;
        }

        let mut commonest = Self { rows: 0, width: 1 };
        for (width, rows) in rows_of_width {
            if rows >= commonest.rows {
                commonest = Self { rows, width };
            }
        }
        commonest
    }
}

/// The first row that fills every column in use. One that fills most of them will do, unless a
/// better header follows it.
pub(super) fn header_index(rows: &[SampleRow]) -> usize {
    let width = Shape::commonest(rows.iter().map(|row| row.cells.len())).width;
    let columns = columns_in_use(rows, width);

    for (index, row) in rows.iter().enumerate() {
        let below = &rows[index + 1..];
        let names_follow = starts_with_names(below, columns);

        // A header may itself start with `#`, as NumPy writes it, but then data comes next.
        let comment_follows = below.first().is_some_and(SampleRow::starts_with_hash);
        if row.starts_with_hash() && (names_follow || comment_follows) {
            continue;
        }
        if is_long_title(row, below, width, columns) {
            continue;
        }

        let header_follows =
            names_follow && below[0].filled() > row.filled() && !tops_levels(row, below, columns);
        if row.filled() >= columns || (fills_most(row, below, columns) && !header_follows) {
            return index;
        }
    }
    0
}

/// The columns that hold something in a row of the commonest width.
fn columns_in_use(rows: &[SampleRow], width: usize) -> usize {
    let is_used = |column: &usize| {
        let mut regular = rows.iter().filter(|row| row.cells.len() == width);
        regular.any(|row| !row.cells[*column].is_empty())
    };
    (0..width).filter(is_used).count()
}

/// Whether the first of some rows has a name, and no data, for each of so many columns.
fn starts_with_names(rows: &[SampleRow], columns: usize) -> bool {
    let Some((row, below)) = rows.split_first() else {
        return false;
    };
    if row.filled() + row.indent().min(1) < columns || row.has_values() {
        return false;
    }

    // A column may be called `NA` or `true`, but not half of them.
    let words_of_data = row.filled_cells().filter(|cell| is_readable(cell)).count();
    let has_labels = (0..row.cells.len()).any(|column| row.recurs(column, below));
    2 * words_of_data < row.filled() && !has_labels
}

/// Whether a row names all but the index, and the next is only a further level of pandas' header.
fn tops_levels(row: &SampleRow, below: &[SampleRow], columns: usize) -> bool {
    let names_index = |row: &SampleRow| row.extent() == 1 && !row.has_values();
    let is_level = below[0].has_repeats() || below.get(1).is_some_and(names_index);
    row.indent() == 1 && row.filled() + 1 == columns && is_level
}

/// Whether a row is a title although it fills the table's width, as a logger's first line does.
fn is_long_title(row: &SampleRow, below: &[SampleRow], width: usize, columns: usize) -> bool {
    let is_data = |row: &SampleRow| row.filled() * 2 > columns && row.has_values();
    let Some(first_data) = below.iter().position(is_data) else {
        return false;
    };

    // Units repeat, and names do not.
    let is_header = |index| starts_with_names(&below[index..], columns);
    let has_distinct_names = |index: usize| is_header(index) && !below[index].has_repeats();
    if row.filled() > width {
        return (0..first_data).any(is_header);
    }
    first_data > 0 && row.has_values() && has_distinct_names(0)
}

fn fills_most(row: &SampleRow, below: &[SampleRow], columns: usize) -> bool {
    // pandas gives the levels of its index no names, and R gives its row names no cell.
    let data_follows = below.first().is_some_and(SampleRow::has_values);
    let lacks_one_cell = data_follows && row.cells.len() + 1 == columns && !row.has_values();
    let unnamed = match data_follows {
        true => row.indent().max(usize::from(lacks_one_cell)),
        false => row.indent().min(1),
    };
    let is_lone_cell = row.filled() == 1 && row.indent() > 2;
    !is_lone_cell && 2 * (row.filled() + unnamed) > columns
}
