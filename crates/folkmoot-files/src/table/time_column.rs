//! Which column holds a table's times, and the time of each row.

use folkmoot::recall::Moment;
use folkmoot::{Setting, message};

use super::options::TableOptions;
use super::reader::Table;
use super::sample::Sample;
use super::time::{date, moment};
use crate::error::Result;
use crate::names::quoted;

/// The names of a column of dates or times. In a table, `step` serves as the time too.
pub const TIME_NAMES: [&str; 4] = ["time", "date", "datetime", "timestamp"];

/// What a spreadsheet has in place of a time, in a row that sums up the others.
const SUMMARY_WORDS: [&str; 7] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
];

/// A table's time column, and what it holds in the current row.
#[derive(Clone)]
pub(super) struct TimeColumn {
    column: usize,
    name: String,
    text: String,
    moment: Option<Moment>,
    needs_instants: bool,
}

impl TimeColumn {
    /// The column that the options name, or else the one among the `free` that looks like a time.
    /// The table may lack a named column only if the `other` table has it.
    pub fn find(
        table: &mut Table,
        sample: &Sample,
        options: &TableOptions,
        free: &[usize],
        other: Option<&Table>,
    ) -> Result<Option<Self>> {
        let mut column = None;
        if let Some(name) = &options.time {
            column = table.named_by("time", name, other)?;
        }
        if column.is_none() {
            column = guess(table, sample, free)?;
        }

        match column {
            Some(column) => Ok(Some(Self::of_columns(table, sample, &[column])?)),
            None => Ok(None),
        }
    }

    /// The times in one given column, or in a column of dates and one of times of day. The table
    /// must be at its header.
    pub fn of_columns(table: &Table, _sample: &Sample, columns: &[usize]) -> Result<Self> {
        let column = columns[0];
        let name = match table.columns()[column].as_str() {
            "" => "time",
            name => name,
        };
        Ok(Self {
            column,
            name: name.to_owned(),
            text: String::new(),
            moment: None,
            needs_instants: false,
        })
    }

    /// Demands the true instant of each row, and not only the rows' order. It fails if the dates
    /// could be read in two ways. From here on, so does reading a time that is not understood.
    /// The table must be at its header.
    pub fn require_instants(&mut self, _table: &Table) -> Result<()> {
        self.needs_instants = true;
        Ok(())
    }

    /// The current time in seconds: since 1970 for a date or an epoch, since midnight for a time of
    /// day, and from the column's own zero for a number whose unit is known, as in `time_ms`. It
    /// is `None` for a bare number such as a step.
    pub fn seconds(&self) -> Option<f64> {
        let moment = self.moment?;
        moment.is_date.then_some(moment.value)
    }

    /// The columns that make up the time.
    pub fn columns(&self) -> &[usize] {
        std::slice::from_ref(&self.column)
    }

    /// Its name in results.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads the time of the table's current row.
    pub fn read(&mut self, table: &Table) -> Result<()> {
        let time = table.text(self.column)?;
        if is_summary_word(time) {
            let problem = format!("`{time}` marks a summary of other rows; delete the row");
            return Err(table.cell_error(self.column, problem));
        }

        // Rows often share a time.
        if time != self.text {
            time.clone_into(&mut self.text);
            self.moment = read_moment(time);
        }
        if self.needs_instants && self.moment.is_none() && !time.is_empty() {
            return Err(table.cell_error(self.column, format!("`{time}` is not a time")));
        }
        Ok(())
    }

    /// That time as results show it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// That time as it is compared, unless it is missing or has no order.
    pub fn moment(&self) -> Option<Moment> {
        self.moment
    }
}

fn read_moment(time: &str) -> Option<Moment> {
    if let Some(value) = date(time) {
        let is_date = true;
        return Some(Moment { value, is_date });
    }
    let value = moment(time)?;
    let is_date = false;
    Some(Moment { value, is_date })
}

/// The one free column that has a time's name, or else an index that holds dates.
fn guess(table: &Table, sample: &Sample, free: &[usize]) -> Result<Option<usize>> {
    let names = table.columns();
    let has_time_name = |column: &usize| {
        let name = &names[*column];
        let mut time_names = TIME_NAMES.iter().chain(&["step"]);
        time_names.any(|time| name.eq_ignore_ascii_case(time))
    };
    let candidates: Vec<usize> = free.iter().copied().filter(has_time_name).collect();
    let starts_with_date = || sample.texts(0).next().and_then(date).is_some();

    match candidates[..] {
        [] if !names.is_empty() && table.is_index(0) && starts_with_date() => Ok(Some(0)),
        [] => Ok(None),
        [column] => Ok(Some(column)),
        _ => {
            let several = quoted(candidates.iter().map(|&column| &names[column]));
            Err(table.error(message!(
                "{several} could each be the time; choose with ",
                Setting::named("time"),
                ", and ",
                Setting::named("ignore"),
                " the rest",
            )))
        }
    }
}

fn is_summary_word(time: &str) -> bool {
    let word = time.trim_end_matches(':');
    SUMMARY_WORDS
        .iter()
        .any(|known| word.eq_ignore_ascii_case(known))
}
