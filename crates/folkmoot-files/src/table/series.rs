//! Tables whose rows follow each other in time.

use std::path::Path;

use super::{Table, TableOptions};
use crate::Result;
use crate::names::quoted;

const TIME_NAMES: [&str; 5] = ["time", "date", "datetime", "timestamp", "step"];
const SUMMARY_WORDS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "average", "mean"];

/// A table with its columns sorted into time, data and the rest. It has at least one row.
pub struct Series {
    /// The table.
    pub table: Table,
    time: Option<usize>,
    ignored: Vec<bool>,
    data: Vec<usize>,
    rows: u64,
    order: Order,
    keep_order: bool,
    step: String,
}

impl Series {
    /// Opens a table. The `reserved` columns, such as a label, are neither time nor data. A name in the options
    /// that the table lacks is an error unless `other`, a table that the same options apply to, has it.
    pub fn open(
        path: &Path,
        options: &TableOptions,
        reserved: &[&str],
        other: Option<&Table>,
    ) -> Result<Self> {
        Self::new(Table::open(path, &options.format)?, options, reserved, other)
    }

    /// The same for a table that is already open, at its header.
    pub fn new(
        mut table: Table,
        options: &TableOptions,
        reserved: &[&str],
        other: Option<&Table>,
    ) -> Result<Self> {
        if !table.advance()? {
            return Err(table.error("there are no rows below the header"));
        }
        let named = |name: &str, flag: &str| match other.and_then(|other| other.find(name)) {
            Some(_) => Ok(table.find(name)),
            None => table.require(name, flag).map(Some),
        };
        let names = table.columns();
        let mut ignored = vec![false; names.len()];
        for name in &options.ignore {
            named(name, "for --ignore")?.into_iter().for_each(|column| ignored[column] = true);
        }
        let reserved: Vec<usize> = reserved.iter().filter_map(|name| table.find(name)).collect();
        let free = |column: &usize| !ignored[*column] && !reserved.contains(column);
        let is_index = |column: usize| {
            names[column].is_empty() || (column == 0 && names[0].eq_ignore_ascii_case("Unnamed: 0"))
        };

        let stated = options.time.as_deref().map(|name| named(name, "for --time")).transpose()?.flatten();
        let timely = |column: &usize| TIME_NAMES.iter().any(|name| names[*column].eq_ignore_ascii_case(name));
        let time = match (stated, &(0..names.len()).filter(free).filter(timely).collect::<Vec<_>>()[..]) {
            (Some(column), _) | (None, &[column]) => Some(column),
            (None, []) => (is_index(0) && parse_date(table.cell(0)).is_some()).then_some(0),
            (None, several) => {
                let several = quoted(several.iter().map(|&column| &names[column]));
                return Err(table.error(format!(
                    "{several} could each be the time; choose with --time, and --ignore the rest"
                )));
            }
        };
        if let Some(column) = reserved.iter().find(|&&column| ignored[column] || time == Some(column)) {
            return Err(table.error(format!(
                "column `{}` is needed, so it cannot be given to --time or --ignore",
                names[*column]
            )));
        }
        let data = (0..names.len())
            .filter(free)
            .filter(|&column| !is_index(column) && time != Some(column))
            .collect();
        let keep_order = options.format.keep_order;
        Ok(Self {
            table,
            time,
            ignored,
            data,
            rows: 0,
            order: Order::default(),
            keep_order,
            step: String::new(),
        })
    }

    /// The columns that hold data.
    pub fn data(&self) -> &[usize] {
        &self.data
    }

    /// The names of some columns.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.table.columns()[column].clone()).collect()
    }

    /// Whether `--ignore` named a column.
    pub fn is_ignored(&self, column: usize) -> bool {
        self.ignored[column]
    }

    /// The time column's name in results.
    pub fn time_name(&self) -> &str {
        match self.time.map(|column| self.table.columns()[column].as_str()) {
            None => "step",
            Some("") => "time",
            Some(name) => name,
        }
    }

    /// The current row's time as it was written, or its number from 1.
    pub fn time(&self) -> &str {
        self.time.map_or(&self.step, |column| self.table.cell(column))
    }

    /// The number of rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Moves to the next row, and says whether there is one. At the end, it fails if time ran backwards.
    pub fn advance(&mut self) -> Result<bool> {
        if self.rows > 0 && !self.table.advance()? {
            return self.check_order().map(|()| false);
        }
        self.rows += 1;
        let Some(column) = self.time else {
            self.step = self.rows.to_string();
            return Ok(true);
        };
        let time = self.table.text(column)?;
        if SUMMARY_WORDS.iter().any(|word| time.trim_end_matches(':').eq_ignore_ascii_case(word)) {
            return Err(self
                .table
                .cell_error(column, format!("`{time}` marks a summary of other rows; delete the row")));
        }
        self.order.add(time, self.table.row());
        Ok(true)
    }

    /// A few steps back, as at a clock change or where recordings were joined, are only pointed out.
    fn check_order(&mut self) -> Result<()> {
        let Order { forwards, backwards, first_back, .. } = self.order;
        let place = format!("column `{}`, first at row {first_back}", self.time_name());
        if backwards > forwards && !self.keep_order {
            let remedy = "sort the rows oldest first, or give --keep-order to take them as they are";
            return Err(self.table.error(format!("the times run backwards ({place}); {remedy}")));
        } else if backwards > 0 {
            let path = self.table.path().display();
            self.table.notes.push(format!(
                "{path}: the time steps back in {backwards} places ({place}); rows were taken in file order."
            ));
        }
        Ok(())
    }
}

/// Counts the steps forwards and backwards among times that are numbers or ISO 8601.
#[derive(Debug, Clone, Copy, Default)]
struct Order {
    last: Option<f64>,
    forwards: u64,
    backwards: u64,
    first_back: u64,
}

impl Order {
    fn add(&mut self, time: &str, row: u64) {
        let number =
            || fast_float2::parse(time).ok().or_else(|| fast_float2::parse(time.replace(',', ".")).ok());
        let Some(now) = (if time.as_bytes().get(4) == Some(&b'-') { parse_date(time) } else { number() })
        else {
            return;
        };
        match self.last.replace(now) {
            Some(last) if now < last => {
                self.backwards += 1;
                self.first_back = if self.backwards == 1 { row } else { self.first_back };
            }
            Some(last) => self.forwards += u64::from(now > last),
            None => {}
        }
    }
}

/// Seconds since 1970 for an ISO 8601 month, date or time, taken as UTC if it has no offset.
fn parse_date(text: &str) -> Option<f64> {
    if text.len() == 7 {
        return parse_date(&format!("{text}-01"));
    }
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok().filter(|_| text.contains('-'))?;
    let offset = pieces.to_numeric_offset().unwrap_or(jiff::tz::Offset::UTC);
    let moment = offset.to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default())).ok()?;
    Some(moment.as_duration().as_secs_f64())
}
