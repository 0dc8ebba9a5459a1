//! The rows between a header and the data: units, and further levels of names.

use super::layout::{JUDGED_ROWS, SampleRow, is_mostly_digits, is_readable};
use super::missing::MissingValues;
use super::number::{is_missing, is_number};
use super::time::is_time;
use super::words::UNSAVED_FORMULA;

/// The most rows of units or names below a header.
const MAX_LOWER_ROWS: usize = 8;

/// How many of the rows below a header are units or further names.
pub(super) fn count_lower_rows(
    header: &SampleRow,
    below: &[SampleRow],
    missing: &MissingValues,
) -> usize {
    let is_data = |cell: &str| is_like_a_value(cell) && !is_scale(cell);
    let has_data = |row: &SampleRow| row.filled_cells().any(is_data);
    let Some(first_data) = below.iter().position(has_data) else {
        return 0;
    };
    let data = &below[first_data..];

    let mut levels = vec![header];
    for row in below[..first_data].iter().take(MAX_LOWER_ROWS) {
        let names_index = levels.len() > 1 && could_name_index(row, &levels);
        let names_unnamed_index = names_index && header.cell(0).is_empty();
        if !names_unnamed_index && !are_units(row, data, missing) {
            break;
        }
        levels.push(row);
    }
    levels.len() - 1
}

/// Whether a cell is a value, though perhaps with a sign, a unit or a slip of the finger.
fn is_like_a_value(cell: &str) -> bool {
    if cell == UNSAVED_FORMULA {
        return true;
    }
    let is_sign = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '[' | '(');
    let unsigned = cell.trim_start_matches(is_sign);
    let is_date = cell.contains(|letter: char| letter.is_ascii_digit()) && is_time(cell);
    !is_missing(cell) && (is_number(cell) || is_mostly_digits(unsigned) || is_date)
}

/// Whether a cell is like `1e-6`, which is also the unit of parts per million.
fn is_scale(cell: &str) -> bool {
    let exponent = cell.strip_prefix("1e-").or(cell.strip_prefix("1E-"));
    exponent.is_some_and(|exponent| exponent.parse::<u8>().is_ok())
}

/// Whether a row without values has words where the data has values, and none of the data's words.
fn are_units(row: &SampleRow, data: &[SampleRow], missing: &MissingValues) -> bool {
    let first_rows = &data[..data.len().min(JUDGED_ROWS)];
    let mut over_values = 0;
    let mut others = 0;
    for (column, cell) in row.cells.iter().enumerate() {
        // A dash stands for no unit as often as for no value.
        if cell.is_empty() || cell == "-" {
            continue;
        }
        if is_readable(cell) || missing.has_text(cell) {
            others += 1;
        } else if row.recurs(column, data) {
            return false;
        } else if holds_values(column, first_rows) {
            over_values += 1;
        } else {
            others += 1;
        }
    }
    over_values > others
}

/// Whether most of a column's cells that are not missing are values.
fn holds_values(column: usize, rows: &[SampleRow]) -> bool {
    let cells = rows.iter().map(|row| row.cell(column));
    let present = cells.filter(|cell| !is_missing(cell));
    let values = present.clone().filter(|cell| is_like_a_value(cell)).count();
    2 * values >= present.count()
}

/// Whether a row is the one in which pandas names an index, below a header of several levels.
pub(super) fn could_name_index(row: &SampleRow, levels: &[&SampleRow]) -> bool {
    let header = levels[0];
    let fills_start = row.filled() == row.extent() && row.extent() < header.extent();
    fills_start && (levels.len() > 1 || header.cell(0).is_empty())
}

/// The first level that gives each column a name of its own, or else the levels joined by `_`.
pub(super) fn names_from(levels: &[&SampleRow], index_levels: usize) -> Vec<String> {
    let header = levels[0];
    if !header.has_repeats() {
        return header.names();
    }

    let width = header.extent();
    let is_named = |column: &usize| !header.cell(*column).is_empty();
    let columns: Vec<usize> = (index_levels..width).filter(is_named).collect();
    let names_all = |level: &&&SampleRow| {
        !level.has_repeats() && columns.iter().all(|&at| !level.cell(at).is_empty())
    };
    if let Some(level) = levels.iter().find(names_all) {
        return level.names();
    }

    let joined = SampleRow {
        number: header.number,
        cells: (0..width)
            .map(|column| joined_name(levels, column).into())
            .collect(),
    };
    if joined.has_repeats() {
        header.names()
    } else {
        joined.names()
    }
}

fn joined_name(levels: &[&SampleRow], column: usize) -> String {
    let mut parts: Vec<&str> = levels.iter().map(|level| level.cell(column)).collect();
    parts.retain(|part| !part.is_empty());
    parts.dedup();
    parts.join("_")
}
