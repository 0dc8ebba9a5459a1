//! Series that stand one below another, which a table's first rows cannot show.

use super::shape::{Evidence, Shape};
use crate::table::reader::Table;

/// A column that does not change in so many rows may stand for a series.
const STEADY_ROWS: usize = 20;
/// Judging each takes a look at all the others. The likeliest come first.
const MAX_WATCHED: usize = 16;

/// Watches for the time to start again in a row where such a column changes.
#[derive(Default)]
pub(super) struct Restart {
    watched: Vec<Watched>,
    /// The first and the latest time so far.
    span: Option<(f64, f64)>,
}

struct Watched {
    column: usize,
    first_cell: String,
    /// A writer may deal one series out to partitions, so those must start at the very same time.
    is_index: bool,
    /// What the table is if this column tells its parts apart.
    shape: Shape,
}

impl Restart {
    pub fn new(evidence: &Evidence) -> Self {
        if evidence.identity.is_empty() {
            return Self::default();
        }
        let sample = evidence.sample;
        // Numbers are compared first, since to spell out a column of them is slow.
        let is_steady = |&column: &usize| {
            let mut numbers = sample.numbers(column).take(STEADY_ROWS);
            let first = numbers.next();
            numbers.all(|number| Some(number) == first)
        };

        let mut watched = Vec::new();
        let mut columns = evidence.labelling_columns();
        columns.extend(evidence.numbering_columns());
        for column in columns.into_iter().filter(is_steady).take(MAX_WATCHED) {
            let mut cells = sample.texts(column).take(STEADY_ROWS);
            let first_cell = cells.next().unwrap_or_default().to_owned();
            if !cells.all(|cell| cell == first_cell) {
                continue;
            }

            let keys = vec![column];
            let shape = match evidence.long_shape(&keys) {
                Some(long) => long,
                None if evidence.is_forecast => Shape::Mixed { keys },
                // Recordings of sensors are often joined end to end, and rightly so.
                None => continue,
            };
            watched.push(Watched {
                column,
                first_cell,
                is_index: evidence.table.is_index(column),
                shape,
            });
        }
        let span = None;
        Self { watched, span }
    }

    /// Takes the time of the table's current row. It gives a shape at most once.
    #[inline]
    pub fn add(&mut self, time: f64, table: &Table) -> Option<Shape> {
        if self.watched.is_empty() {
            return None;
        }
        let (first, latest) = self.span.get_or_insert((time, time));
        *latest = latest.max(time);

        // A shorter step back is a change of the clocks, or a late row.
        let starts_again = time < first.midpoint(*latest);
        if !starts_again {
            return None;
        }
        let repeats_first = time == *first;
        self.start_again(repeats_first, table)
    }

    /// Takes a row in which the times start again, and says if a watched column has changed too.
    pub fn start_again(&mut self, repeats_first: bool, table: &Table) -> Option<Shape> {
        let has_changed = |watched: &Watched| {
            let counts = repeats_first || !watched.is_index;
            counts && table.cell(watched.column) != watched.first_cell
        };
        let changed = self.watched.iter().position(has_changed)?;
        Some(std::mem::take(&mut self.watched).swap_remove(changed).shape)
    }
}
