//! Tables whose rows follow each other in time.

use std::collections::HashMap;

use ahash::RandomState;
use folkmoot::recall::{IssueTime, Moment};
use folkmoot::{Message, Setting, message};

use super::frame::Frame;
use super::intervals::Labeller;
use super::issue::IssueReader;
use super::options::TableOptions;
use super::reader::Table;
use super::roles::{LeftOut, Roles, Uses, is_a_horizon};
use super::time::{SavedKeys, StateTimes, TimeKind, TimeOrders};
use super::truth::Truth;
use super::words::is_missing;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::names::Labels;
use crate::text::excerpt;

/// A column that tells one series of rows from another.
struct KeyColumn {
    column: usize,
    /// The values that it has had.
    values: Labels,
    saved: SavedKeys,
}

/// A table with its columns sorted into time, data and the rest. It has at least one row,
/// unless it is a part of a log.
pub struct Series {
    /// The table.
    pub table: Table,
    /// Whether the caller will sort the rows by their moments, so that their order is no fault.
    pub will_be_sorted: bool,
    roles: Roles,
    keep_order: bool,
    is_forecast: bool,
    labeller: Option<Labeller>,

    key_columns: Vec<KeyColumn>,
    /// Each series' cells in the key columns.
    keys: Vec<Vec<String>>,
    /// The index of each key column's value in the current row.
    key_values: Vec<usize>,
    /// From those to the index of the series, unless there is just one key column.
    series_of: HashMap<Vec<usize>, usize, RandomState>,
    /// For each series.
    orders: Vec<TimeOrders>,

    /// The rows so far.
    rows: u64,
    /// Those whose time is missing, and those whose time has no order.
    rows_with_no_time: u64,
    unordered_rows: u64,
    /// The current row's series.
    key: usize,
    /// The current row's issue time, and the first row's.
    issue: Option<IssueTime>,
    first_issue: Option<(IssueTime, Moment)>,
    /// The current row's number as text, which stands in for a time column.
    step: String,
    ended: bool,
}

impl Series {
    /// Opens a table, and sorts its columns.
    pub fn open(input: &Input<Frame>, options: &TableOptions, uses: Uses) -> Result<Self> {
        let table = Table::open_in_order(input, options)?;
        Self::new(table, options, uses)
    }

    /// The same for a table that is already open, at its header.
    pub fn new(table: Table, options: &TableOptions, uses: Uses) -> Result<Self> {
        let mut table = table.shaped(options, uses)?;
        let options = &table.options_as_shaped(options);
        let mut roles = Roles::assign(&mut table, options, uses)?;
        let mut labeller = None;
        if let Some(labels) = uses.labels {
            labeller = Some(Labeller::new(labels, &mut table, roles.time.as_mut())?);
        }

        // A row with nothing in it would belong to none of several series.
        if roles.keys.is_empty() {
            table.keep_blank_rows(roles.time.is_some());
        }

        // The readings of a log that has no whole row yet are kept for the next run.
        let is_empty = !table.advance()?;
        if is_empty && table.log_end().is_none() {
            return Err(table.error("there are no rows below the header"));
        }
        table.decode_aside()?;
        // Leaving out the only column of data would end in another error.
        if roles.data.len() > 1 {
            table.ignorable.clone_from(&roles.data);
        }

        let key_column = |&column: &usize| KeyColumn {
            column,
            values: Labels::default(),
            saved: SavedKeys::default(),
        };
        Ok(Self {
            key_columns: roles.keys.iter().map(key_column).collect(),
            roles,
            table,
            will_be_sorted: false,
            keep_order: options.format.keep_order,
            is_forecast: uses.is_forecast(),
            keys: Vec::new(),
            key_values: Vec::new(),
            series_of: HashMap::default(),
            orders: Vec::new(),
            rows: 0,
            rows_with_no_time: 0,
            unordered_rows: 0,
            key: 0,
            issue: None,
            first_issue: None,
            step: String::new(),
            labeller,
            ended: is_empty,
        })
    }

    /// Has a file's rows with nothing in them skipped if it has a time column, as a state needs,
    /// which knows rows by their times. No row may have been read yet.
    pub fn skip_blank_rows(&mut self) -> Result<()> {
        if self.has_time() && !self.ended && !self.table.skip_blank_rows()? {
            return Err(self.table.error("there are no rows below the header"));
        }
        Ok(())
    }

    /// The names of the columns that tell series apart.
    pub fn key_names(&self) -> Vec<String> {
        let columns: Vec<usize> = self.key_columns.iter().map(|key| key.column).collect();
        self.names(&columns)
    }

    /// The name of one of those that says how far ahead a forecast is, if any does.
    pub fn horizon_key(&self) -> Option<String> {
        self.key_names().into_iter().find(|name| is_a_horizon(name))
    }

    /// Whether the key at a place says only how long before its time a forecast was made: it is a
    /// horizon, the issue time, or the column that `delay` names.
    pub fn is_lead(&self, place: usize, delay: Option<&str>) -> bool {
        let column = self.key_columns[place].column;
        let delay = delay.and_then(|name| self.table.find(name));
        let is_timing = [self.roles.issue_column, delay].contains(&Some(column));
        is_timing || is_a_horizon(&self.table.columns()[column])
    }

    /// Each series' cells in those columns, in order of first appearance. They match as labels do.
    pub fn keys(&self) -> &[Vec<String>] {
        &self.keys
    }

    /// The current row's index into [`keys`](Self::keys).
    pub fn key(&self) -> usize {
        self.key
    }

    /// The index of a series that a state has, which is added if it is new.
    pub fn add_saved_key(&mut self, mut cells: Vec<String>) -> usize {
        for (key_column, cell) in self.key_columns.iter_mut().zip(&mut cells) {
            let former = self.table.former_spelling(key_column.column);
            if let Some(respelt) = former.and_then(|former| former.respell(cell)) {
                *cell = respelt;
            }
            key_column.saved.add(cell);
        }

        self.key_values.clear();
        for (key_column, cell) in self.key_columns.iter_mut().zip(&cells) {
            self.key_values.push(key_column.values.intern(cell));
        }
        self.find_series().unwrap_or_else(|| self.add_series(cells))
    }

    /// The series that has the `key_values`, unless it is new.
    fn find_series(&self) -> Option<usize> {
        match self.key_values[..] {
            // Values and series are both numbered as they come.
            [value] => (value < self.keys.len()).then_some(value),
            _ => self.series_of.get(&self.key_values).copied(),
        }
    }

    fn add_series(&mut self, cells: Vec<String>) -> usize {
        let index = self.keys.len();
        if cells.len() != 1 {
            self.series_of.insert(self.key_values.clone(), index);
        }
        self.keys.push(cells);
        self.orders.push(TimeOrders::default());
        index
    }

    /// Whether the table has a time column.
    pub fn has_time(&self) -> bool {
        self.roles.time.is_some()
    }

    /// The columns that hold the time.
    pub fn time_columns(&self) -> &[usize] {
        self.roles.time_columns()
    }

    /// The columns that hold data.
    pub fn data(&self) -> &[usize] {
        &self.roles.data
    }

    /// The columns that were found not to be data.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.roles.left_out
    }

    /// Adds a note if the ends of intervals were left out, apart from the columns that are `mixed`.
    pub fn note_other_bounds(&mut self, mixed: &[usize]) {
        let note = self.roles.bounds_note(&self.table, mixed);
        self.table.notes.extend(note);
    }

    /// An error for a table with too little data, which tells of any columns that were left out.
    pub fn no_data_error(&self, problem: &str) -> Error {
        match self.roles.left_out_note(&self.table) {
            Some(note) => self.table.error(message!("{problem}. ", note)),
            None => self.table.error(problem),
        }
    }

    /// The names of some columns.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        let names = self.table.columns();
        columns
            .iter()
            .map(|&column| names[column].clone())
            .collect()
    }

    /// Whether the options ask to leave a column out.
    pub fn is_ignored(&self, column: usize) -> bool {
        self.roles.is_ignored(column)
    }

    /// The time column's name in results.
    pub fn time_name(&self) -> &str {
        match &self.roles.time {
            Some(time) => time.name(),
            None => "step",
        }
    }

    /// The current row's time as it was written, or its number from 1.
    pub fn time(&self) -> &str {
        match &self.roles.time {
            Some(time) => time.text(),
            None => &self.step,
        }
    }

    /// The current row's time as it is compared, unless it is missing, has no order, or is only a
    /// time of day.
    pub fn moment(&self) -> Option<Moment> {
        let time = self.roles.time.as_ref()?;
        time.moment().filter(|_| !time.is_time_of_day())
    }

    /// Fails unless the current row's time can be compared with the truth's.
    pub fn check_time_fits(&self, truth: &Truth) -> Result<()> {
        let (Some(time), Some(other)) = (&self.roles.time, truth.time_kind) else {
            return Ok(());
        };
        let own = TimeKind::of(time);
        let cause = if own.is_date() != other.is_date() {
            "is a date"
        } else if own.clashes_with(other) {
            "says which zone it is in"
        } else {
            return Ok(());
        };
        let problem = message!(
            "its time ",
            excerpt(&truth.first_time),
            " cannot be compared with the forecasts' ",
            excerpt(time.text()),
            ", since only one of them {cause}; write both alike",
        );
        Err(Error::in_file(truth.path(), problem))
    }

    /// Whether the last time read has an offset from UTC, so that its moment is in UTC.
    pub fn has_offset(&self) -> bool {
        let time = self.roles.time.as_ref();
        time.is_some_and(|time| time.offset().is_some())
    }

    /// Whether the rows say when they were issued. They may then be in any order.
    pub fn has_issue_times(&self) -> bool {
        self.roles.issues.is_some()
    }

    /// When the current row was issued and its outcome became known, unless it does not say.
    ///
    /// The starts of periods of over an hour are on the local clock, so compare these times only
    /// with each other.
    pub fn issue(&self) -> Option<IssueTime> {
        self.issue
    }

    /// The name of the column of issue times, which may also be a key or the time.
    pub fn issue_name(&self) -> Option<&str> {
        Some(&self.table.columns()[self.roles.issue_column?])
    }

    /// The current row's cell in that column, which is empty if there is none.
    pub fn issue_text(&self) -> &str {
        let column = self.roles.issue_column;
        column.map_or("", |column| self.table.cell(column))
    }

    /// Which outcomes each forecast may use, as a sentence, if there are issue times.
    pub fn issue_assumption(&self) -> Option<Message> {
        self.roles.issues.as_ref().map(IssueReader::assumption)
    }

    /// Whether the rows have their labels from intervals.
    pub fn has_intervals(&self) -> bool {
        self.labeller.is_some()
    }

    /// The current row's label: from the intervals if there are any, and else from this column.
    pub fn label(&self, column: Option<usize>) -> Result<Option<&str>> {
        match (&self.labeller, column) {
            (Some(labeller), _) => Ok(labeller.label()),
            (None, Some(column)) => self.table.label(column),
            (None, None) => Ok(None),
        }
    }

    /// An error about that label.
    pub fn label_error(&self, column: Option<usize>, problem: Message) -> Error {
        match column {
            Some(column) if !self.has_intervals() => self.table.cell_error(column, problem),
            _ => self.table.row_error(problem),
        }
    }

    /// That time as a state knows it, if the run has one and that is not as it was written.
    pub fn time_in_state(&self) -> Option<&str> {
        self.roles.time.as_ref()?.key()
    }

    /// How a state's times are read, if the run has one and the table has a time.
    pub fn state_times(&self) -> Option<&StateTimes> {
        self.roles.time.as_ref()?.state()
    }

    /// Whether the times may start again in each table, and the user has not vouched for them.
    pub fn times_may_recur(&self) -> bool {
        self.roles
            .time
            .as_ref()
            .is_some_and(|time| time.may_recur())
    }

    /// Whether the times are steps or names, and the user has not vouched for them.
    pub fn times_may_be_steps(&self) -> bool {
        let time = self.roles.time.as_ref();
        time.is_some_and(|time| time.may_be_steps())
    }

    /// The number of rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Moves to the next row, and says whether there is one. At the end, it fails if time ran
    /// backwards.
    pub fn advance(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        let is_read_ahead = self.rows == 0;
        if !is_read_ahead && !self.table.advance()? {
            self.ended = true;
            self.finish()?;
            return Ok(false);
        }

        self.rows += 1;
        self.read_key()?;
        self.read_time()?;
        Ok(true)
    }

    fn read_key(&mut self) -> Result<()> {
        // With no key columns there is one series, whose key is empty.
        if self.key_columns.is_empty() && !self.keys.is_empty() {
            return Ok(());
        }

        self.key_values.clear();
        for KeyColumn {
            column,
            values,
            saved,
        } in &mut self.key_columns
        {
            let cell = saved.as_saved(self.table.text(*column)?);
            self.key_values.push(values.intern(cell));
        }
        if let Some(known) = self.find_series() {
            self.key = known;
            return Ok(());
        }

        let mut cells = Vec::with_capacity(self.key_columns.len());
        for key_column in &self.key_columns {
            let cell = self.table.text(key_column.column)?;
            cells.push(key_column.saved.as_saved(cell).to_owned());
        }
        self.key = self.add_series(cells);

        if self.keys.len() > limits::SERIES {
            let limit = limits::SERIES;
            return Err(self.table.row_error(message!(
                "there are more than {limit} series; is this the right ",
                Setting::named("by"),
                "?",
            )));
        }
        Ok(())
    }

    fn read_time(&mut self) -> Result<()> {
        let Some(time) = &mut self.roles.time else {
            self.step.clear();
            self.step.push_str(itoa::Buffer::new().format(self.rows));
            return Ok(());
        };

        time.read(&self.table)?;
        if let Some(labeller) = &mut self.labeller {
            labeller.read(&self.table, time)?;
        }
        if let Some(issues) = &mut self.roles.issues {
            self.issue = issues.read(&self.table, time)?;
            self.rows_with_no_time += u64::from(time.moment().is_none());
            return self.watch_first_issue();
        }
        if let Some(row_time) = time.row_time() {
            self.orders[self.key].add(row_time, self.table.row());
        } else if is_missing(time.text()) {
            self.rows_with_no_time += 1;
        } else {
            self.unordered_rows += 1;
        }
        if let Some(moment) = time.moment()
            && self.key == 0
        {
            self.roles.watch(moment.value, &mut self.table)?;
        }
        Ok(())
    }

    /// Rows with issue times have no order to check, but the first may come again in a series
    /// that stands further down.
    fn watch_first_issue(&mut self) -> Result<()> {
        let Some(current) = self.issue.zip(self.moment()) else {
            return Ok(());
        };
        if self.key == 0 && self.first_issue == Some(current) {
            return self.roles.watch_repeat(&mut self.table);
        }
        self.first_issue.get_or_insert(current);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        for key_column in &self.key_columns {
            if let Some(note) = key_column.values.respelling_note() {
                self.table.notes.push(note.into());
            }
        }
        if let Some(labeller) = &self.labeller {
            let note = labeller.closing_note(&self.table);
            self.table.notes.extend(note);
        }
        let Some(time) = &self.roles.time else {
            return Ok(());
        };

        let table = &mut self.table;
        if self.rows_with_no_time > 0 {
            let path = table.path().display();
            let count = self.rows_with_no_time;
            let note = message!(
                "{path}: rows with no time were taken as data: {count}. Delete any that hold \
                 totals."
            );
            table.notes.push(note);
        }
        if self.unordered_rows > 1 {
            time.note_unchecked(table);
        }
        if self.will_be_sorted {
            return Ok(());
        }
        time.check_order(&self.orders, self.keep_order, self.is_forecast, table)
    }
}
