//! The rows of several files, merged in memory.

use super::order::{Place, place};
use crate::table::frame::{Batch, Column, Values};
use crate::texts::Texts;

/// Where a row is.
struct Pick {
    batch: u32,
    row: u32,
}

/// All the rows, in the order of one column. A row with no place there stays after the one before.
pub(super) fn merged(mut batches: Vec<Batch>, ordering_column: usize) -> Batch {
    let mut placed = Vec::new();
    let mut last_place = Place::MIN;
    for (batch, rows) in (0..).zip(&batches) {
        for row in 0..rows.rows {
            last_place = place(&rows.columns[ordering_column], row).unwrap_or(last_place);
            let row = row as u32;
            placed.push((last_place, Pick { batch, row }));
        }
    }
    placed.sort_by_key(|(place, _)| *place);
    let picks: Vec<Pick> = placed.into_iter().map(|(_, pick)| pick).collect();

    // The batches give up each column once it is gathered, so that the table is not held twice.
    let width = batches.first().map_or(0, |batch| batch.columns.len());
    let mut columns = Vec::new();
    for _ in 0..width {
        let pieces = batches.iter_mut().filter_map(|batch| batch.columns.pop());
        columns.push(gathered(&Vec::from_iter(pieces), &picks));
    }
    columns.reverse();
    Batch {
        columns,
        rows: picks.len(),
        row_numbers: Vec::new(),
    }
}

/// Files may hold one column in different types, and text can stand for any.
fn gathered(pieces: &[Column], picks: &[Pick]) -> Column {
    let cells = picks
        .iter()
        .map(|pick| (&pieces[pick.batch as usize], pick.row as usize));
    let holds_fractions =
        |piece: &Column| matches!(piece.values(), Values::Numbers(_) | Values::Singles(_));

    if pieces.iter().all(holds_fractions) {
        let nulls = cells.clone().map(|(piece, row)| piece.is_null(row));
        let numbers = cells.map(|(piece, row)| piece.number(row).unwrap_or(f64::NAN));
        return Column::new(Values::Numbers(numbers.collect()), nulls.collect());
    }
    let mut texts = Texts::default();
    for (piece, row) in cells {
        texts.push_str(piece.text(row));
    }
    Column::new(Values::Texts(texts), Vec::new())
}
