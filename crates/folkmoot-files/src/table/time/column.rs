//! A table's time column, and the time of each row.

use folkmoot::recall::Moment;
use folkmoot::{Message, Setting, message};
use jiff::tz::Offset;

use super::cells::TimeCells;
use super::fields::{FieldOrder, Fields, Orders, Readings};
use super::finding::{Hints, Search};
use super::format::DateFormat;
use super::naming::unit_of;
use super::order::{Direction, Midnight, RowTime, TimeOrders};
use super::ranks::{Course, Form};
use super::saved::{StateTimes, respelling};
use super::survey::{Example, Survey};
use super::ticks::TimeUnit;
use super::totals::{ends_in_totals, is_summary_word};
use super::value::Time;
use crate::error::{Error, Result};
use crate::table::options::TableOptions;
use crate::table::reader::Table;
use crate::table::reshaped::TimeChoice;
use crate::table::sample::Sample;
use crate::table::words::is_missing;
use crate::text::excerpt;

/// A table's time column, and what it holds in the current row.
#[derive(Clone)]
pub(in crate::table) struct TimeColumn {
    pub(super) cells: TimeCells,
    pub(super) name: String,
    /// The seconds that a count stands for.
    unit: Option<f64>,
    pub(super) passed_over: Vec<usize>,
    choice: TimeChoice,

    /// Whether the first rows have dates such as `3/4/2023`.
    pub(super) starts_open: bool,
    pub(super) readings: Readings,
    /// The order that they are read in, which is a possible one.
    pub(super) order: FieldOrder,
    /// A date that the possible orders read differently.
    example: Option<Example>,
    /// What depends on the order, if more than the direction of the rows does.
    pub(super) stake: Option<&'static str>,
    /// Whether every time must be understood.
    pub(super) is_strict: bool,
    /// How the times are written, if they have only an order.
    pub(super) ranked: Option<Form>,
    course: Course,
    pub(super) state: Option<StateTimes>,
    /// What the state knows rows to, if version 0.1.0 may have cut finer digits from its times.
    pub(super) key_unit: Option<TimeUnit>,

    text: String,
    time: Option<Time>,
    midnight: Midnight,
    moment: Option<Moment>,
    /// The time as a state spells it, if that is not as the table does.
    key: Option<String>,
}

impl TimeColumn {
    /// The columns that the options name, or else those among the `free` that look like a time.
    /// The table must be at its header.
    pub fn find(
        table: &mut Table,
        sample: &Sample,
        options: &TableOptions,
        free: &[usize],
        hints: Hints,
    ) -> Result<Option<Self>> {
        let saved_format = hints.saved.and_then(|saved| saved.habits.format.as_ref());
        // A grid spells times of its own.
        let is_grid = table.reshaped.as_ref().is_some_and(|each| each.is_grid);
        let saved_format = saved_format.filter(|_| !is_grid);
        let format = table.date_format().or(saved_format.map(String::as_str));
        let format = format.map(DateFormat::new).transpose()?;
        let mut free = free.to_vec();
        free.retain(|&column| hints.may_be_time(column, table, sample));
        let search = Search {
            table,
            sample,
            free: &free,
            format: format.as_ref(),
            hints,
            sorts: options.shape.sort,
        };

        let named = match &options.time {
            Some(setting) => search.named(setting)?,
            None => Vec::from_iter(search.numbered_ds()),
        };
        let is_chosen = !named.is_empty();
        let found = search.find(named)?;
        let Some(&first) = found.columns.first() else {
            return Ok(None);
        };
        if ends_in_totals(sample, first, table.columns().len()) {
            let problem = "the last row has no time, and sums up the rows above it; delete the row";
            return Err(table.error(problem));
        }

        let mut column = Self::new(table, sample, &found.columns, format.as_ref());
        column.passed_over = found.passed_over;
        column.course = Course::new(hints.mixes_series);
        column.choice = TimeChoice {
            is_chosen,
            is_a_guess: found.is_a_guess,
        };
        if found.is_a_guess {
            column.note_guess(table);
        }
        // It was named by the reshaping, which is not the user's word for it.
        if let Some(reshaped) = &table.reshaped {
            column.choice = reshaped.time_choice;
        }
        if let Some(saved) = hints.saved {
            column.go_on_from(saved, table, sample)?;
        }
        Ok(Some(column))
    }

    /// The times in a given column. The table must be at its header.
    pub fn of_column(table: &Table, sample: &Sample, column: usize) -> Result<Self> {
        let format = table.date_format().map(DateFormat::new).transpose()?;
        Ok(Self::new(table, sample, &[column], format.as_ref()))
    }

    /// The same with the format that this column has, which a state may have saved.
    pub fn beside(&self, table: &Table, sample: &Sample, column: usize) -> Self {
        Self::new(table, sample, &[column], self.cells.reader.format.as_ref())
    }

    fn new(table: &Table, sample: &Sample, columns: &[usize], format: Option<&DateFormat>) -> Self {
        let cells = TimeCells::new(table, sample, columns, format);
        let names: Vec<&str> = cells
            .columns
            .iter()
            .map(|&each| &*table.columns()[each])
            .collect();
        let name = match names.join(" ") {
            name if name.is_empty() => "time".to_owned(),
            name => name,
        };

        let given_order = format.and_then(|format| format.order);
        let mut survey = Survey::among(given_order.map_or(Orders::ALL, Orders::only));
        for text in sample.texts(cells.columns[0]) {
            if let Some(time) = cells.reader.read(text) {
                let _ = survey.add(time, text);
            }
        }

        let mut ranked = None;
        if let [column] = cells.columns[..]
            && format.is_none()
        {
            let is_unread = |text| !is_missing(text) && cells.reader.read(text).is_none();
            ranked = Form::of(sample.texts(column)).filter(|_| sample.texts(column).any(is_unread));
        }

        Self {
            ranked,
            course: Course::default(),
            unit: unit_of(&name),
            cells,
            name,
            passed_over: Vec::new(),
            choice: TimeChoice::default(),
            starts_open: survey.has_open_dates(),
            readings: Readings::among(survey.possible()),
            order: survey.likeliest(None, survey.possible()),
            example: None,
            stake: None,
            is_strict: false,
            state: None,
            key_unit: None,
            text: String::new(),
            time: None,
            midnight: Midnight::default(),
            moment: None,
            key: None,
        }
    }

    fn note_guess(&self, table: &mut Table) {
        let path = table.path().display();
        let name = &self.name;
        let note = message!(
            "{path}: `{name}` was taken as the time and left out of the data, since it runs as a \
             time does; ",
            Setting::named("include"),
            " takes it in as data.",
        );
        table.notes.push(note);
    }

    /// The columns that make up the time.
    pub fn columns(&self) -> &[usize] {
        &self.cells.columns
    }

    /// The other columns that would have been the time without them, and so are no data.
    pub fn passed_over(&self) -> &[usize] {
        &self.passed_over
    }

    /// Its name in results.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How a state's times are read, if the run has one.
    pub fn state(&self) -> Option<&StateTimes> {
        self.state.as_ref()
    }

    /// Whether its times may start again in each table, as times of day do, and the user has not
    /// vouched for them.
    pub fn may_recur(&self) -> bool {
        !self.choice.is_chosen && (self.choice.is_a_guess || self.is_time_of_day())
    }

    /// Whether the current time is what a clock shows, with no date.
    #[inline]
    pub fn is_time_of_day(&self) -> bool {
        matches!(self.time, Some(Time::Undated(_)))
    }

    /// How it came to be the time.
    pub fn choice(&self) -> TimeChoice {
        self.choice
    }

    /// Whether its times are steps or names, which may start again too, though they seldom do, and
    /// the user has not vouched for them.
    pub fn may_be_steps(&self) -> bool {
        !self.choice.is_chosen && matches!(self.time, None | Some(Time::Count(_)))
    }

    /// Reads the time of the table's current row.
    pub fn read(&mut self, table: &Table) -> Result<()> {
        if !self.cells.update(table, &mut self.text)? {
            return Ok(());
        }
        let previous = self.time;
        self.time = self.cells.time(table, &self.text);
        let rank = self.ranked.as_ref().and_then(|form| form.rank(&self.text));
        match self.time {
            _ if rank.is_some() => {}
            None => self.check_unread(table)?,
            Some(Time::Undated(_)) if self.is_strict => self.check_same_day(previous, table)?,
            Some(time) => {
                if let Some(fields) = time.fields() {
                    self.take_open_date(fields, table)?;
                }
            }
        }

        self.moment = self.time.and_then(|time| time.moment(self.order));
        if self.ranked.is_some() {
            self.take_rank(rank, table)?;
        }
        if self.state.is_some() {
            let order = self.readings.possible.settled();
            self.key = match self.time {
                Some(time) => {
                    let time = self.key_unit.map_or(time, |unit| time.cut_to(unit));
                    respelling(&self.text, time, order)
                }
                None => self.cells.lack_a_part(table).then(String::new),
            };
        }
        Ok(())
    }

    fn take_rank(&mut self, rank: Option<f64>, table: &Table) -> Result<()> {
        let is_date = false;
        self.moment = rank.map(|value| Moment { value, is_date });
        if self.is_strict && rank.is_some_and(|rank| !self.course.holds_with(rank)) {
            let problem = message!(
                "times such as ",
                excerpt(&self.text),
                " may come round again, and these do not run one way, so their order is not \
                 known; write them as dates with their years"
            );
            return Err(self.error(table, problem));
        }
        Ok(())
    }

    fn error(&self, table: &Table, problem: impl Into<Message>) -> Error {
        table.cell_error(self.columns()[0], problem)
    }

    /// A time that is not understood is still a name for its row, where no more is needed.
    fn check_unread(&self, table: &Table) -> Result<()> {
        let time = &self.text;
        if is_summary_word(time) {
            let problem = format!("`{time}` marks a summary of other rows; delete the row");
            return Err(self.error(table, problem));
        }
        let is_absent = is_missing(time) || table.label(self.columns()[0])?.is_none();
        if is_absent {
            return Ok(());
        }

        if let Some(format) = table.date_format() {
            return Err(self.does_not_fit(format, table));
        }
        if self.is_strict {
            let problem = message!(
                excerpt(time),
                " is not a time; if it is one, say how it is written with ",
                Setting::named("date_format"),
            );
            return Err(self.error(table, problem));
        }
        Ok(())
    }

    fn does_not_fit(&self, format: &str, table: &Table) -> Error {
        let format = Setting::text("date_format", format);
        self.error(
            table,
            message!(excerpt(&self.text), " does not fit ", format),
        )
    }

    /// Sorting would put the hours after a midnight before those that led up to it.
    fn check_same_day(&mut self, previous: Option<Time>, table: &Table) -> Result<()> {
        let value = |time: Option<Time>| time?.value(self.order);
        let step = value(previous).zip(value(self.time));
        if step.is_some_and(|(from, to)| self.midnight.is_passed(from, to)) {
            let problem = "the times of day start again here, so they need their dates; add a \
                           column of dates";
            return Err(self.error(table, problem));
        }
        Ok(())
    }

    fn take_open_date(&mut self, fields: Fields, table: &Table) -> Result<()> {
        if !self.readings.narrow(fields) {
            return self.check_conflict(table);
        }
        self.keep_order_possible();

        let possible = self.readings.possible;
        if self.example.is_some() || !possible.is_open() {
            return Ok(());
        }
        let example = Example::new(fields, &self.text);
        if !example.differs_among(possible) {
            return Ok(());
        }

        // The table changes to this spelling so far down that it was not read ahead.
        if let Some(stake) = self.stake
            && !self.starts_open
        {
            return Err(self.error(table, example.question(possible, stake)));
        }
        self.example = Some(example);
        Ok(())
    }

    pub(super) fn keep_order_possible(&mut self) {
        let possible = self.readings.possible;
        if !possible.has(self.order) {
            self.order = possible.iter().next().unwrap_or(self.order);
        }
    }

    /// For a date that no possible order reads.
    fn check_conflict(&self, table: &Table) -> Result<()> {
        if let Some(format) = table.date_format() {
            return Err(self.does_not_fit(format, table));
        }
        let Some(stake) = self.stake else {
            return Ok(());
        };
        let problem = message!(
            excerpt(&self.text),
            " has its day and month in another order than the dates before it, which changes \
             {stake}; write all the dates one way"
        );
        Err(self.error(table, problem))
    }

    /// That time as results show it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// That time as a state knows it, if that is not its text.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// That time as it is compared, unless it is missing or has no order.
    pub fn moment(&self) -> Option<Moment> {
        self.moment
    }

    /// The current time in seconds: since 1970 for a date or an epoch, since midnight for a time of
    /// day, and from the column's own zero for a number whose unit is known, as in `time_ms`. It
    /// is `None` for a bare number such as a step.
    pub fn seconds(&self) -> Option<f64> {
        let moment = self.moment.filter(|_| self.ranked.is_none())?;
        if !matches!(self.time?, Time::Count(_)) {
            return Some(moment.value);
        }
        // To divide by 1000 is exact where to multiply by 0.001 is not.
        match self.unit? {
            unit if unit < 1.0 => Some(moment.value / unit.recip().round()),
            unit => Some(moment.value * unit),
        }
    }

    /// How far that time's clock is ahead of UTC, if it says. An epoch is in UTC.
    pub fn offset(&self) -> Option<Offset> {
        match self.time? {
            Time::Dated(_, time) | Time::Undated(time) => time.offset,
            Time::Epoch(_) => Some(Offset::UTC),
            Time::Count(_) => None,
        }
    }

    /// That time under each order that its date may have.
    #[inline]
    pub fn row_time(&self) -> Option<RowTime> {
        let mut values = [self.moment.map(|moment| moment.value); 3];
        match self.time {
            None if self.moment.is_none() => return None,
            Some(time) if time.fields().is_some() && self.readings.possible.is_open() => {
                values = FieldOrder::ALL.map(|order| time.value(order));
            }
            _ => {}
        }
        Some(RowTime {
            values,
            is_time_of_day: self.is_time_of_day(),
        })
    }

    /// At the table's end, fails if a series is newest first. A few steps back, as at a clock
    /// change or where recordings were joined, are only pointed out.
    pub fn check_order(
        &self,
        series: &[TimeOrders],
        keep_order: bool,
        is_forecast: bool,
        table: &mut Table,
    ) -> Result<()> {
        let possible = self.readings.possible;
        let directions = possible.iter().map(|order| Direction::of(series, order));
        let is_in_doubt = directions.clone().any(|direction| direction.is_reversed);
        let Some(best) = directions.min_by_key(|each| (each.is_reversed, each.steps_back)) else {
            return Ok(());
        };

        if let Some(example) = &self.example
            && is_in_doubt
            && !best.is_reversed
            && !keep_order
        {
            return Err(table.error(example.question(possible, "whether the times run backwards")));
        }
        if self.ranked.is_some() && !best.is_plainly_reversed {
            if best.steps_back > 0 {
                self.note_unchecked(table);
            }
            return Ok(());
        }
        best.report(&self.name, keep_order, is_forecast, table)
    }

    /// Says that the times are in no order that is understood.
    pub fn note_unchecked(&self, table: &mut Table) {
        let path = table.path().display();
        let name = &self.name;
        let note = message!(
            "{path}: the order of the times in `{name}` could not be checked; rows were taken in \
             file order, which must be oldest first."
        );
        table.notes.push(note);
    }
}
