//! Tables whose rows follow each other in time.

use std::collections::HashMap;
use std::path::Path;

use super::{Table, TableOptions, date, moment};
use crate::names::{Labels, quoted};
use crate::{Result, limits};

/// The names of a time column.
pub const TIME_NAMES: [&str; 5] = ["time", "date", "datetime", "timestamp", "step"];
const SUMMARY_WORDS: [&str; 7] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
];

/// A table with its columns sorted into time, data and the rest. It has at least one row.
pub struct Series {
    /// The table.
    pub table: Table,
    time: Option<usize>,
    ignored: Vec<bool>,
    data: Vec<usize>,
    rows: u64,
    /// The columns that tell one series of rows from another, each with the values that it has had.
    by: Vec<(usize, Labels)>,
    key_of: HashMap<Vec<usize>, usize>,
    keys: Vec<Vec<String>>,
    key: usize,
    /// For each key.
    orders: Vec<Order>,
    keep_order: bool,
    ended: bool,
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
        Self::new(
            Table::open(path, &options.format)?,
            options,
            reserved,
            other,
        )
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
            named(name, "for --ignore")?
                .into_iter()
                .for_each(|column| ignored[column] = true);
        }
        let reserved: Vec<usize> = reserved
            .iter()
            .filter_map(|name| table.find(name))
            .collect();
        let free = |column: &usize| !ignored[*column] && !reserved.contains(column);
        let is_index = |column: usize| {
            names[column].is_empty() || (column == 0 && names[0].eq_ignore_ascii_case("Unnamed: 0"))
        };

        let stated = options
            .time
            .as_deref()
            .map(|name| named(name, "for --time"))
            .transpose()?
            .flatten();
        let timely = |column: &usize| {
            TIME_NAMES
                .iter()
                .any(|name| names[*column].eq_ignore_ascii_case(name))
        };
        let time = match (
            stated,
            &(0..names.len())
                .filter(free)
                .filter(timely)
                .collect::<Vec<_>>()[..],
        ) {
            (Some(column), _) | (None, &[column]) => Some(column),
            (None, []) => (is_index(0) && date(table.cell(0)).is_some()).then_some(0),
            (None, several) => {
                let several = quoted(several.iter().map(|&column| &names[column]));
                return Err(table.error(format!(
                    "{several} could each be the time; choose with --time, and --ignore the rest"
                )));
            }
        };
        if let Some(column) = reserved
            .iter()
            .find(|&&column| ignored[column] || time == Some(column))
        {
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
            by: Vec::new(),
            key_of: HashMap::new(),
            keys: Vec::new(),
            key: 0,
            orders: Vec::new(),
            keep_order,
            ended: false,
            step: String::new(),
        })
    }

    /// Before the first row, says which columns tell several interleaved series apart. They should be reserved.
    pub fn split_by(&mut self, names: &[String]) -> Result<()> {
        let column = |name: &String| Ok((self.table.require(name, "for --by")?, Labels::default()));
        self.by = names.iter().map(column).collect::<Result<_>>()?;
        Ok(())
    }

    /// Those columns' names.
    pub fn key_names(&self) -> Vec<String> {
        self.by
            .iter()
            .map(|(column, _)| self.table.columns()[*column].clone())
            .collect()
    }

    /// Each series' cells in those columns, in order of first appearance. They match as labels do.
    pub fn keys(&self) -> &[Vec<String>] {
        &self.keys
    }

    /// The current row's index into [`keys`](Self::keys).
    pub fn key(&self) -> usize {
        self.key
    }

    /// The index of a series, which is added if it is new.
    pub fn add_key(&mut self, cells: Vec<String>) -> usize {
        let values = self
            .by
            .iter_mut()
            .zip(&cells)
            .map(|((_, labels), cell)| labels.intern(cell))
            .collect();
        let index = *self.key_of.entry(values).or_insert(self.keys.len());
        if index == self.keys.len() {
            self.keys.push(cells);
            self.orders.push(Order::default());
        }
        index
    }

    /// Whether the table has a time column.
    pub fn has_time(&self) -> bool {
        self.time.is_some()
    }

    /// The columns that hold data.
    pub fn data(&self) -> &[usize] {
        &self.data
    }

    /// The names of some columns.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns
            .iter()
            .map(|&column| self.table.columns()[column].clone())
            .collect()
    }

    /// Whether `--ignore` named a column.
    pub fn is_ignored(&self, column: usize) -> bool {
        self.ignored[column]
    }

    /// The time column's name in results.
    pub fn time_name(&self) -> &str {
        match self
            .time
            .map(|column| self.table.columns()[column].as_str())
        {
            None => "step",
            Some("") => "time",
            Some(name) => name,
        }
    }

    /// The current row's time as it was written, or its number from 1.
    pub fn time(&self) -> &str {
        self.time
            .map_or(&self.step, |column| self.table.cell(column))
    }

    /// The number of rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Moves to the next row, and says whether there is one. At the end, it fails if time ran backwards.
    pub fn advance(&mut self) -> Result<bool> {
        if self.ended || (self.rows > 0 && !self.table.advance()?) {
            return if std::mem::replace(&mut self.ended, true) {
                Ok(false)
            } else {
                self.finish().map(|()| false)
            };
        }
        self.rows += 1;
        if self.keys.is_empty() || !self.by.is_empty() {
            let cells = self
                .by
                .iter()
                .map(|(column, _)| self.table.text(*column).map(Into::into))
                .collect::<Result<_>>()?;
            self.key = self.add_key(cells);
            if self.keys.len() > limits::SERIES {
                return Err(self.table.row_error(format!(
                    "there are more than {} series; is this the right --by?",
                    limits::SERIES
                )));
            }
        }
        let Some(column) = self.time else {
            self.step = self.rows.to_string();
            return Ok(true);
        };
        let time = self.table.text(column)?;
        if SUMMARY_WORDS
            .iter()
            .any(|word| time.trim_end_matches(':').eq_ignore_ascii_case(word))
        {
            return Err(self.table.cell_error(
                column,
                format!("`{time}` marks a summary of other rows; delete the row"),
            ));
        }
        self.orders[self.key].add(time, self.table.row());
        Ok(true)
    }

    /// A few steps back, as at a clock change or where recordings were joined, are only pointed out.
    fn finish(&mut self) -> Result<()> {
        self.table.notes.extend(
            self.by
                .iter()
                .filter_map(|(_, labels)| labels.respelling_note()),
        );
        let reversed = self
            .orders
            .iter()
            .find(|order| order.backwards > order.forwards);
        let backwards: u64 = self.orders.iter().map(|order| order.backwards).sum();
        let first_back = reversed
            .or(self.orders.iter().find(|order| order.backwards > 0))
            .map_or(0, |order| order.first_back);
        let place = format!("column `{}`, first at row {first_back}", self.time_name());
        if reversed.is_some() && !self.keep_order {
            let remedy =
                "sort the rows oldest first, or give --keep-order to take them as they are";
            return Err(self
                .table
                .error(format!("the times run backwards ({place}); {remedy}")));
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
        let Some(now) = moment(time) else { return };
        match self.last.replace(now) {
            Some(last) if now < last => {
                self.backwards += 1;
                self.first_back = if self.backwards == 1 {
                    row
                } else {
                    self.first_back
                };
            }
            Some(last) => self.forwards += u64::from(now > last),
            None => {}
        }
    }
}
