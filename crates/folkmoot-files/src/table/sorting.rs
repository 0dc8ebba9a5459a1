//! A wide table with its rows sorted by time. It is held in memory.

use std::sync::Arc;

use folkmoot::{Setting, message};

use super::batches::Batches;
use super::frame::{Batch, Column};
use super::kept::KeptRows;
use super::options::TableOptions;
use super::reader::Table;
use super::roles::{Roles, Uses};
use super::time::TimeColumn;
use crate::error::Result;
use crate::limits;
use crate::texts::Texts;

/// The sorted rows are handed on in batches of about so many cells.
const BATCH_CELLS: usize = 100_000;

/// All of a table's rows, and their order.
struct Held {
    chunks: Vec<KeptRows>,
    /// Oldest first.
    places: Vec<Place>,
    width: usize,
}

struct Place {
    time: f64,
    chunk: u32,
    row: u32,
}

/// Takes a table at its header. Rows that share a time keep their order.
pub(super) fn sorted(mut table: Table, options: &TableOptions, uses: Uses) -> Result<Table> {
    // The columns are judged again once the rows are in order, and give their notes then.
    let notes = table.notes.clone();
    let Some(mut time) = Roles::assign(&mut table, options, uses)?.time else {
        return Err(table.error(message!(
            Setting::switch("sort"),
            " needs a column of times; name it with ",
            Setting::named("time"),
        )));
    };
    time.require_order(&table)?;

    let held = Arc::new(Held::read(&mut table, &mut time, uses)?);
    let mut sorted = table.with_rows(move || batches(held.clone()))?;
    sorted.notes = notes;
    Ok(sorted)
}

fn batches(held: Arc<Held>) -> Batches {
    let rows = held.places.len();
    let batch_rows = BATCH_CELLS.div_ceil(held.width);
    let starts = (0..rows).step_by(batch_rows);
    let stream = starts.map(move |start| {
        let end = rows.min(start + batch_rows);
        Ok(held.batch(&held.places[start..end]))
    });
    Batches::of_file(Box::new(stream), rows as u64)
}

impl Held {
    fn read(table: &mut Table, time: &mut TimeColumn, uses: Uses) -> Result<Self> {
        let width = table.columns().len();
        let mut chunks = Vec::new();
        let mut places = Vec::new();
        let mut chunk = KeptRows::default();

        while table.advance()? {
            uses.report(table, places.len())?;
            time.read(table)?;
            let Some(moment) = time.moment() else {
                return Err(table.row_error("the time is missing, so the row cannot be sorted"));
            };
            places.push(Place {
                time: moment.value,
                chunk: chunks.len() as u32,
                row: chunk.len() as u32,
            });
            table.keep_row(&mut chunk);
            if chunk.is_full() {
                chunks.push(std::mem::take(&mut chunk));
            }

            let bytes = chunks.len() * KeptRows::BYTES_WHEN_FULL;
            if places.len() * width > limits::SORTED_CELLS || bytes > limits::SORTED_BYTES {
                return Err(table.error(message!(
                    Setting::switch("sort"),
                    format!(
                        " is limited to {} cells and {} GiB; sort the file oldest first",
                        limits::SORTED_CELLS,
                        limits::SORTED_BYTES >> 30,
                    ),
                )));
            }
        }
        chunks.push(chunk);

        places.sort_by(|one, other| one.time.total_cmp(&other.time));
        Ok(Self {
            chunks,
            places,
            width,
        })
    }

    fn batch(&self, places: &[Place]) -> Batch {
        let locate = |place: &Place| (&self.chunks[place.chunk as usize], place.row as usize);
        let rows = places.iter().map(locate);

        let mut columns = Vec::new();
        for column in 0..self.width {
            let mut texts = Texts::default();
            let mut numbers = Vec::new();
            for (chunk, row) in rows.clone() {
                texts.push_str(chunk.cell(row, column));
                numbers.push(chunk.typed_number(row, column));
            }
            columns.push(Column::mixed(texts, numbers));
        }
        Batch {
            columns,
            rows: places.len(),
            row_numbers: rows.map(|(chunk, row)| chunk.row_number(row)).collect(),
        }
    }
}
