//! The table in a sheet, wherever it starts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use super::book::{Book, BookKind};
use super::cell::Value;
use super::choice::choose_sheet;
use super::columns::{column, spelt};
use super::grid::{Cell, Grid, cell_name};
use crate::error::{Error, Result};
use crate::table::batches::Batches;
use crate::table::dialect::commonest_mark;
use crate::table::frame::Batch;
use crate::table::heading::Heading;
use crate::table::layout::{SampleRow, header_index};
use crate::table::number::NumberReader;
use crate::table::options::TableFormat;
use crate::table::source::{Origin, Source};
use crate::text::excerpt;

/// The header is found from this many rows.
const SAMPLE_ROWS: usize = 200;

/// The origin of a workbook's table. `path` names it in messages.
pub(in crate::table) fn origin_of(
    path: &Path,
    file: File,
    kind: BookKind,
    format: &TableFormat,
) -> Result<Origin> {
    let failed = |error| Error::io("read", path, error);
    let mut book = Book::open(file, kind).map_err(failed)?;
    let mut notes = Vec::new();
    let name = choose_sheet(path, &mut book, format.sheet.as_deref(), &mut notes)?;
    let grid = book.load(&name).map_err(failed)?;
    drop(book);

    let rows: Vec<&[Cell]> = grid.rows().collect();
    let header = match format.skip_rows {
        Some(skipped) => rows.partition_point(|row| u64::from(row[0].row) < skipped),
        None => find_header(&rows),
    };
    let table = &rows[header..];
    let columns = columns_of(table);
    let sample = sample_rows(table, &columns);
    let Some(header_cells) = sample.first() else {
        return Err(Error::in_file(path, format!("the sheet `{name}` is empty")));
    };

    let header_row = header_cells.number;
    let mut heading = Heading::of(path, &sample, format)?;
    if header > 0 && format.skip_rows.is_none() {
        heading.note_title(path, header_row);
    }
    heading.notes.splice(0..0, notes);
    let names = heading.names.take();
    let names = names.unwrap_or_else(|| header_cells.names());

    let (heading_rows, body) = table.split_at(1 + heading.lower_rows.len());
    check_all_are_named(path, body, &columns, &names, &heading)?;
    let row_numbers = row_numbers(&grid, heading_rows, body);
    let batch = Arc::new(batch(body, row_numbers, &columns));
    let shown_mark = commonest_mark(body.iter().take(SAMPLE_ROWS).flat_map(|row| texts(row)));
    let numbers = NumberReader::new(format.decimal, shown_mark);

    let path = path.to_owned();
    let heading = Arc::new(heading);
    Ok(Arc::new(move || {
        let mut batches = Batches::of_whole(batch.clone());
        batches.is_sheet = true;
        let mut source = Source::typed(&path, names.clone(), batches, numbers);
        source.header_row = header_row;
        source.heading = heading.clone();
        Ok(source)
    }))
}

/// The cells of a row that are stored as text.
fn texts(row: &[Cell]) -> impl Iterator<Item = &str> {
    row.iter().filter_map(|cell| match &cell.value {
        Value::Text(text) => Some(&**text),
        _ => None,
    })
}

/// Which of the rows is the header. A column with just one cell holds a title or a remark.
fn find_header(rows: &[&[Cell]]) -> usize {
    let rows = &rows[..rows.len().min(SAMPLE_ROWS)];
    let mut cells_in: BTreeMap<u32, usize> = BTreeMap::new();
    for cell in rows.iter().copied().flatten() {
        *cells_in.entry(cell.column).or_default() += 1;
    }
    cells_in.retain(|_, cells| *cells > 1);

    let mut sample = sample_rows(rows, &Vec::from_iter(cells_in.into_keys()));
    sample.retain(|row| row.filled() > 0);
    match sample.get(header_index(&sample)) {
        Some(header) => rows.partition_point(|row| row_number(row) < header.number),
        None => 0,
    }
}

/// A row's number as the sheet shows it.
fn row_number(row: &[Cell]) -> u64 {
    u64::from(row[0].row) + 1
}

/// The columns that have a cell in some rows.
fn columns_of(rows: &[&[Cell]]) -> Vec<u32> {
    let mut columns = BTreeSet::new();
    for cell in rows.iter().copied().flatten() {
        columns.insert(cell.column);
    }
    Vec::from_iter(columns)
}

fn value_in(row: &[Cell], column: u32) -> Option<&Value> {
    let place = row.binary_search_by_key(&column, |cell| cell.column).ok()?;
    Some(&row[place].value)
}

/// The first rows' cells in some columns.
fn sample_rows(rows: &[&[Cell]], columns: &[u32]) -> Vec<SampleRow> {
    let mut sample = Vec::new();
    for row in rows.iter().take(SAMPLE_ROWS) {
        let text = |&column: &u32| value_in(row, column).map(spelt).unwrap_or_default();
        sample.push(SampleRow {
            number: row_number(row),
            cells: columns.iter().map(text).map(Into::into).collect(),
        });
    }
    sample
}

/// Fails on a cell in a column with no name, unless that is an index.
fn check_all_are_named(
    path: &Path,
    body: &[&[Cell]],
    columns: &[u32],
    names: &[String],
    heading: &Heading,
) -> Result<()> {
    let index_levels = names.iter().take_while(|name| name.is_empty()).count();
    for (index, &column) in columns.iter().enumerate().skip(index_levels) {
        let has_name = names.get(index).is_some_and(|name| !name.is_empty());
        if has_name || heading.index_columns.contains(&index) {
            continue;
        }
        for row in body {
            if let Some(value) = value_in(row, column) {
                let problem = format!(
                    "cell {} holds {}, but the header gives that column no name; name it, or \
                     clear the cell",
                    cell_name(row[0].row, column),
                    excerpt(&spelt(value)),
                );
                return Err(Error::in_file(path, problem));
            }
        }
    }
    Ok(())
}

/// The numbers of the rows of data. A row above the last for which the file has only empty cells is
/// one, as `,,` is in text. A row of which it has nothing is like a blank line.
fn row_numbers(grid: &Grid, heading: &[&[Cell]], body: &[&[Cell]]) -> Vec<u64> {
    let last_of = |rows: &[&[Cell]]| rows.last().map_or(0, |row| row[0].row);
    let is_in_body = |row: &&u32| (last_of(heading) + 1..=last_of(body)).contains(*row);
    let rows = grid.stored_rows.iter().filter(is_in_body);
    rows.map(|&row| u64::from(row) + 1).collect()
}

fn batch(body: &[&[Cell]], row_numbers: Vec<u64>, columns: &[u32]) -> Batch {
    let mut filled = body.iter().copied().peekable();
    let mut rows = Vec::new();
    for &number in &row_numbers {
        let row = filled.next_if(|row| row_number(row) <= number);
        rows.push(row.unwrap_or_default());
    }

    let column_at = |&at: &u32| {
        let values: Vec<Option<&Value>> = rows.iter().map(|row| value_in(row, at)).collect();
        column(&values)
    };
    Batch {
        columns: columns.iter().map(column_at).collect(),
        rows: rows.len(),
        row_numbers,
    }
}
