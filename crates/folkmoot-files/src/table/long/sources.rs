//! The sources of a file, and what their cells hold.

use folkmoot::{Setting, message};

use super::keys::Recurring;
use super::layout::Layout;
use super::reading::Value;
use super::setbacks::Setbacks;
use crate::error::{Error, Result};
use crate::limits;
use crate::names::are_same;
use crate::table::missing;
use crate::table::number::{Quantity, is_number};
use crate::table::reader::Table;
use crate::table::roles::Uses;

/// What programs write in a cell for which they have no reading. Any other missing value is the
/// source's own word that it has none.
const GAPS: [&str; 9] = [
    "", "na", "nan", "-nan", "null", "#n/a", "n/a", "<na>", "none",
];

/// How [`Value::UNAVAILABLE`] is handed to the next run. It is never a label.
const UNAVAILABLE: &str = "unavailable";

/// No job takes so many labels, and they are held in memory.
const MAX_LABELS: usize = 10_000;

/// What a source's values are to the job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Forecasts or readings.
    Data,
    /// Outcomes or delays.
    Outcome,
    /// Labels, which are text.
    Label,
}

/// A time in the file, and the row that has it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    pub time: f64,
    pub row: u64,
}

/// The first and the last of some times.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    pub first: Sighting,
    pub last: Sighting,
}

impl Extent {
    #[inline]
    pub fn widen(extent: &mut Option<Self>, seen: Sighting) {
        let extent = extent.get_or_insert(Self {
            first: seen,
            last: seen,
        });
        if seen.time > extent.last.time {
            extent.last = seen;
        } else if seen.time < extent.first.time {
            extent.first = seen;
        }
    }
}

/// One expert, sensor, outcome or label.
pub(super) struct Source {
    pub name: String,
    pub role: Role,
    /// The file's column that holds its values.
    pub column: usize,
    /// Whether it is a forecast or an outcome, which all have one unit.
    shares_unit: bool,
    /// The times of its rows in this file, and how many those are.
    pub extent: Option<Extent>,
    pub rows: u64,
    pub setbacks: Setbacks,
    /// Its latest value that is not blank, with the time.
    pub latest: Option<(f64, Value)>,
    /// Whether a cell is a number or a word that is read as one, such as `on`.
    pub has_value: bool,
    /// Whether a cell is a number in figures.
    pub has_figures: bool,
    /// The error of its first cell that is no number.
    pub fault: Option<Error>,
    /// Whether that cell is no log-likelihood either. It may show that others were misread, so it
    /// must be reported even if a grid passes over it.
    pub is_unreadable: bool,
}

impl Source {
    /// Takes note of a value at a time.
    #[inline]
    pub fn see(&mut self, time: f64, value: Value) {
        let is_latest =
            |(latest, _): (f64, Value)| time > latest || (time == latest && !value.is_missing());
        if value != Value::BLANK && self.latest.is_none_or(is_latest) {
            self.latest = Some((time, value));
        }
    }

    /// Whether it holds something other than numbers. A heater that is `off` or `heat` does.
    pub fn is_text(&self) -> bool {
        let is_never_available = !self.has_value && self.latest.is_some();
        let has_only_words = self.is_unreadable && !self.has_figures;
        self.role == Role::Data && (is_never_available || has_only_words)
    }

    fn read_number(&mut self, index: usize, table: &mut Table, is_named_in_rows: bool) -> Value {
        let column = self.column;
        let number = match table.value_of_source(column, index, self.shares_unit, Quantity::Number)
        {
            Ok(number) if number.is_nan() => return missing_value(table, column),
            Ok(number) => number,
            Err(error) => {
                self.add_fault(error, table.cell(column), is_named_in_rows);
                return self.read_refused(index, table);
            }
        };

        self.has_value = true;
        if !self.has_figures {
            let is_word = || table.cell(column).starts_with(char::is_alphabetic);
            self.has_figures = table.typed_number(column).is_some() || !is_word();
        }
        Value::of(number)
    }

    /// A cell that is no reading may still be a log-likelihood, such as −∞.
    fn read_refused(&mut self, index: usize, table: &mut Table) -> Value {
        self.has_figures |= is_number(table.cell(self.column));
        let quantity = Quantity::LogLikelihood;
        match table.value_of_source(self.column, index, self.shares_unit, quantity) {
            Ok(number) => {
                self.has_value = true;
                Value::of(number)
            }
            Err(_) => {
                self.is_unreadable = true;
                Value::FAULTY
            }
        }
    }

    #[cold]
    fn add_fault(&mut self, mut error: Error, cell: &str, is_named_in_rows: bool) {
        if self.fault.is_some() {
            return;
        }
        if let Error::Input(problem) = &mut error {
            if !is_number(cell) {
                problem.push(missing::advice_on(cell).unwrap_or_default());
            }
            if self.role == Role::Data {
                let what = if is_named_in_rows { "source" } else { "column" };
                problem.push(format!(", or leave the {what} out with "));
                problem.push(Setting::text("ignore", &self.name));
            }
        }
        self.fault = Some(error);
    }
}

/// For a cell that was read as missing.
fn missing_value(table: &Table, column: usize) -> Value {
    let is_gap = match table.typed_number(column) {
        Some(number) => number.is_nan(),
        None => {
            let cell = table.cell(column);
            GAPS.iter().any(|gap| cell.eq_ignore_ascii_case(gap))
        }
    };
    if is_gap {
        Value::BLANK
    } else {
        Value::UNAVAILABLE
    }
}

/// The sources so far: those with a column of their own, and then those that rows name.
pub(super) struct Sources {
    pub list: Vec<Source>,
    /// How many have a column of their own.
    pub own: usize,
    /// The names of the others.
    pub names: Recurring,
    /// The values of a source whose role is [`Role::Label`].
    pub labels: Recurring,
    reserved: Vec<String>,
    reserved_role: Role,
}

impl Sources {
    pub fn new(table: &Table, layout: &Layout, uses: Uses) -> Self {
        let mut sources = Self {
            list: Vec::new(),
            own: layout.own.len(),
            names: Recurring::default(),
            labels: Recurring::default(),
            reserved: uses.reserved.iter().map(|&name| name.to_owned()).collect(),
            reserved_role: if uses.is_forecast() {
                Role::Outcome
            } else {
                Role::Label
            },
        };
        for &column in &layout.own {
            let mut reserved = uses.reserved.iter();
            let is_reserved = reserved.any(|name| table.find(name) == Some(column));
            sources.add(&table.columns()[column], column, is_reserved);
        }
        sources
    }

    fn add(&mut self, name: &str, column: usize, is_reserved: bool) {
        let is_forecast = self.reserved_role == Role::Outcome;
        self.list.push(Source {
            name: name.to_owned(),
            role: if is_reserved {
                self.reserved_role
            } else {
                Role::Data
            },
            column,
            shares_unit: is_forecast,
            extent: None,
            rows: 0,
            setbacks: Setbacks::default(),
            latest: None,
            has_value: false,
            has_figures: false,
            fault: None,
            is_unreadable: false,
        });
    }

    /// The source that a row calls by this name, whose values are in this column.
    #[inline]
    pub fn named(&mut self, name: &str, column: usize) -> usize {
        let index = self.own + self.names.intern(name);
        if index == self.list.len() {
            let is_reserved = self.reserved.iter().any(|known| are_same(known, name));
            self.add(name, column, is_reserved);
        }
        index
    }

    /// Fails if there are more sources than a table may have columns.
    #[inline]
    pub fn check_count(&self, table: &Table, name_column: usize) -> Result<()> {
        if self.list.len() <= limits::COLUMNS {
            return Ok(());
        }
        let limit = limits::COLUMNS;
        let problem = message!(
            "there are more than {limit} sources; is this the right ",
            Setting::named("long"),
            "? It takes the column of names first",
        );
        Err(table.cell_error(name_column, problem))
    }

    /// A source's value in the table's current row.
    #[inline]
    pub fn read(&mut self, index: usize, table: &mut Table) -> Result<Value> {
        let source = &mut self.list[index];
        if source.role != Role::Label {
            return Ok(source.read_number(index, table, index >= self.own));
        }

        let Some(label) = table.label(source.column)? else {
            return Ok(missing_value(table, source.column));
        };
        if label.eq_ignore_ascii_case(UNAVAILABLE) {
            return Ok(Value::UNAVAILABLE);
        }
        let label = self.labels.intern(label);
        if label > MAX_LABELS {
            let problem = message!(
                "there are more than {MAX_LABELS} labels; is this the right ",
                Setting::named("label"),
                "?",
            );
            return Err(table.cell_error(source.column, problem));
        }
        Ok(Value::of(label as f64))
    }

    /// A value that is not blank, as text.
    pub fn spell(&self, source: &Source, value: Value) -> String {
        match source.role {
            _ if value == Value::UNAVAILABLE => UNAVAILABLE.to_owned(),
            Role::Label => self.labels.labels.list()[value.number() as usize].clone(),
            _ => value.number().to_string(),
        }
    }

    /// The reverse, for a value that an earlier run handed on.
    pub fn read_spelt(&mut self, index: usize, text: &str) -> Value {
        let source = &mut self.list[index];
        if text == UNAVAILABLE {
            // The earlier run found it to be a source of numbers.
            source.has_value = true;
            return Value::UNAVAILABLE;
        }
        if source.role == Role::Label {
            return Value::of(self.labels.intern(text) as f64);
        }
        let number = text.parse().ok().filter(|number: &f64| !number.is_nan());
        source.has_value |= number.is_some();
        number.map_or(Value::BLANK, Value::of)
    }
}
