//! Whether a series' times run forwards.

use folkmoot::{Setting, message};

use super::fields::FieldOrder;
use crate::error::Result;
use crate::table::reader::Table;

const HALF_A_DAY: f64 = 43_200.0;

/// A row's time under each order of a date's fields.
#[derive(Debug, Clone, Copy)]
pub(in crate::table) struct RowTime {
    pub values: [Option<f64>; 3],
    pub is_time_of_day: bool,
}

impl RowTime {
    /// Whether a step from one time of day to another is more likely one into the next day.
    pub fn passes_midnight(from: f64, to: f64) -> bool {
        from - to >= HALF_A_DAY
    }
}

/// Watches times of day for a midnight, whichever way they run.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Midnight {
    has_stepped_back: bool,
    /// Whether a step would pass midnight if the rows were newest first.
    has_leapt: bool,
}

impl Midnight {
    /// Takes the next step, and says whether the times have passed one.
    pub fn is_passed(&mut self, from: f64, to: f64) -> bool {
        self.has_stepped_back |= to < from;
        self.has_leapt |= (HALF_A_DAY..2.0 * HALF_A_DAY).contains(&(to - from));
        RowTime::passes_midnight(from, to) || (self.has_stepped_back && self.has_leapt)
    }
}

/// Counts a series' steps forwards and backwards.
#[derive(Debug, Clone, Copy, Default)]
struct TimeOrder {
    first_time: Option<f64>,
    last_time: Option<f64>,
    steps_forward: u64,
    steps_back: u64,
    /// The row of the first step back.
    first_step_back: Option<u64>,
    /// The steps back to about the first time.
    restarts: u64,
}

impl TimeOrder {
    #[inline]
    fn add(&mut self, time: f64, is_time_of_day: bool, row: u64) {
        let Some(last_time) = self.last_time.replace(time) else {
            self.first_time = Some(time);
            return;
        };

        let is_next_day = is_time_of_day && RowTime::passes_midnight(last_time, time);
        if time > last_time || is_next_day {
            self.steps_forward += 1;
        } else if time < last_time {
            self.steps_back += 1;
            self.first_step_back.get_or_insert(row);
            let first_time = self.first_time.unwrap_or(time);
            let is_near_first = (time - first_time).abs() < (last_time - first_time) / 10.0;
            self.restarts += u64::from(is_near_first);
        }
    }

    /// Whether the rows are mostly newest first.
    fn is_reversed(&self) -> bool {
        self.steps_back > self.steps_forward
    }
}

/// The same under each order of a date's fields, since only the last row may show which it is.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::table) struct TimeOrders([TimeOrder; 3]);

impl TimeOrders {
    /// Takes the next row's time.
    #[inline]
    pub fn add(&mut self, time: RowTime, row: u64) {
        for (order, value) in self.0.iter_mut().zip(time.values) {
            if let Some(value) = value {
                order.add(value, time.is_time_of_day, row);
            }
        }
    }
}

/// How all of a table's series run under one order.
pub(super) struct Direction {
    /// Whether any is newest first.
    pub is_reversed: bool,
    /// Whether that is beyond what times that come round again, as weeks do, would explain.
    pub is_plainly_reversed: bool,
    pub steps_back: u64,
    restarts: u64,
    /// In that series, or else in the first that has one.
    first_step_back: Option<u64>,
}

impl Direction {
    pub fn of(series: &[TimeOrders], order: FieldOrder) -> Self {
        let orders = series.iter().map(|each| &each.0[order as usize]);
        let reversed = orders.clone().find(|order| order.is_reversed());
        Self {
            is_reversed: reversed.is_some(),
            is_plainly_reversed: reversed
                .is_some_and(|order| order.steps_back > 2 * order.steps_forward + 1),
            restarts: orders.clone().map(|order| order.restarts).sum(),
            steps_back: orders.clone().map(|order| order.steps_back).sum(),
            first_step_back: match reversed {
                Some(order) => order.first_step_back,
                None => orders.clone().find_map(|order| order.first_step_back),
            },
        }
    }

    /// Refuses rows that are newest first, and notes any other steps back. `name` is the time's.
    pub fn report(
        &self,
        name: &str,
        keep_order: bool,
        is_forecast: bool,
        table: &mut Table,
    ) -> Result<()> {
        let Some(row) = self.first_step_back else {
            return Ok(());
        };

        let place = format!("column `{name}`, first at row {row}");
        table.check_may_step_back(name, &place)?;
        if self.is_reversed && !keep_order {
            return Err(table.error(message!(
                "the times run backwards ({place}); give ",
                Setting::switch("sort"),
                " to take the rows oldest first (under ",
                Setting::switch("keep_order"),
                " each row would come after its future)",
            )));
        }

        let path = table.path().display();
        let how_often = match self.steps_back {
            1 => "once".to_owned(),
            steps => format!("in {steps} places"),
        };
        let mut note = message!(
            "{path}: the time steps back {how_often} ({place}); rows were taken in file order."
        );

        // To sort would interleave recordings that were joined, or an hour that came twice.
        let only_starts_again = self.restarts == self.steps_back;
        if only_starts_again && is_forecast {
            note.push(message!(
                " It starts again, so the table may hold several series; if so, give ",
                Setting::named("by"),
                " a column that names them.",
            ));
        } else if !only_starts_again {
            note.push(message!(
                " If the rows are out of order, and no clock was set back, give ",
                Setting::switch("sort"),
                ".",
            ));
        }
        table.notes.push(note);
        Ok(())
    }
}
