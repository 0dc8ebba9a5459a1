//! Which column has the times that are forecast, and which says when the forecasts were made.

use folkmoot::{Setting, message};

use super::counting::wanders;
use super::uses::Uses;
use super::vocabulary::ISSUE_NAMES;
use crate::error::Result;
use crate::names::quoted;
use crate::table::issue::{IssueOptions, IssueReader, Issuing};
use crate::table::options::TableOptions;
use crate::table::reader::Table;
use crate::table::sample::Sample;
use crate::table::time::{Hints, TimeColumn};

/// A table's times.
pub(in crate::table) struct Timing {
    pub time: Option<TimeColumn>,
    /// It may be only carried along, and it may be the time or a key as well.
    pub issue_column: Option<usize>,
    pub issues: Option<IssueReader>,
}

/// How a column's times compare with the table's in the first rows that have both.
#[derive(Default)]
struct Comparison {
    rows: usize,
    later: usize,
}

impl Timing {
    /// Finds the time among the `free` columns, and the issue times among all. The table must be
    /// at its header.
    pub fn find(
        table: &mut Table,
        sample: &Sample,
        options: &TableOptions,
        free: &[usize],
        mut hints: Hints,
        uses: Uses,
    ) -> Result<Self> {
        if uses
            .issuing
            .is_some_and(|each| may_have_issue_times(table, each))
        {
            hints = hints.for_issue_times();
        }
        let named = named_column(table, uses)?;
        let mut others = free.to_vec();
        others.retain(|&column| Some(column) != named);
        let mut time = TimeColumn::find(table, sample, options, &others, hints)?;
        if time.is_none() && named.is_some() {
            time = TimeColumn::find(table, sample, options, free, hints)?;
        }

        let mut timing = Self {
            time,
            issue_column: named,
            issues: None,
        };
        let Some(issuing) = uses.issuing else {
            return Ok(timing);
        };
        if named.is_none()
            && let Some(time) = &timing.time
        {
            let found = usual_columns(table, sample, time, options, uses)?;
            timing.issue_column = only_one(&found, table, issuing)?;
        }
        if issuing.has_delay {
            return Ok(timing);
        }

        let issue = match (timing.issue_column, &timing.time) {
            (Some(column), Some(time)) => Some(time.beside(table, sample, column)),
            (Some(column), None) => Some(TimeColumn::of_column(table, sample, column)?),
            (None, _) => None,
        };
        timing.issues = IssueReader::new(issuing.options, table, timing.time.as_mut(), issue)?;
        if let Some(issue) = timing.issues.as_ref().and_then(IssueReader::column) {
            check_no_grid(issue, table, options)?;
            if let (None, Some(time)) = (named, &timing.time) {
                check_is_earlier(issue, time, table, sample)?;
            }
        }
        Ok(timing)
    }
}

fn may_have_issue_times(table: &Table, issuing: Issuing) -> bool {
    let has_usual_name = ISSUE_NAMES.iter().any(|name| table.find(name).is_some());
    !issuing.has_delay && (has_usual_name || *issuing.options != IssueOptions::default())
}

/// The column that the setting `issued` names.
fn named_column(table: &Table, uses: Uses) -> Result<Option<usize>> {
    let Some(name) = uses.issuing.and_then(|each| each.options.issued.as_ref()) else {
        return Ok(None);
    };
    let column = table.named_by("issued", name, None)?;
    if column.is_some() && column == uses.outcome.and_then(|name| table.find(name)) {
        return Err(table.error(message!(
            "column `{name}` is the outcome, so it cannot be given to ",
            Setting::named("issued"),
        )));
    }
    Ok(column)
}

/// The columns that have an issue time's usual name, and hold times.
fn usual_columns(
    table: &Table,
    sample: &Sample,
    time: &TimeColumn,
    options: &TableOptions,
    uses: Uses,
) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for column in ISSUE_NAMES.iter().filter_map(|name| table.find(name)) {
        let is_it = |name: &str| table.find(name) == Some(column);
        if time.columns().contains(&column) || uses.reserved.iter().any(|name| is_it(name)) {
            continue;
        }
        let data = [
            uses.data,
            uses.saved_data,
            &options.include,
            &options.shape.long,
        ];
        let is_data = data.into_iter().flatten().any(|name| is_it(name));
        if is_spelt_as_times(sample, column)
            || (!is_data && counts_as_time_does(table, sample, column, time)?)
        {
            found.push(column);
        }
    }
    Ok(found)
}

/// Whether most of a column's cells are text with digits, be that understood or not.
fn is_spelt_as_times(sample: &Sample, column: usize) -> bool {
    let mut filled = 0;
    let mut spelt = 0;
    for (row, number) in sample.numbers(column).enumerate() {
        filled += usize::from(!number.is_some_and(f64::is_nan));
        let has_digits = || sample.text(row, column).contains(char::is_numeric);
        spelt += usize::from(number.is_none() && has_digits());
    }
    2 * spelt > filled
}

/// Whether a column has whole numbers that are times of the table's kind, and no forecasts.
fn counts_as_time_does(
    table: &Table,
    sample: &Sample,
    column: usize,
    time: &TimeColumn,
) -> Result<bool> {
    let mut numbers = sample.numbers(column).flatten();
    if numbers.any(|number| !number.is_nan() && number.fract() != 0.0) {
        return Ok(false);
    }
    let comparison = Comparison::of(&time.beside(table, sample, column), time, table, sample)?;
    Ok(comparison.rows > 0 && (comparison.later == 0 || !wanders(sample, column)))
}

fn only_one(found: &[usize], table: &Table, issuing: Issuing) -> Result<Option<usize>> {
    if found.len() < 2 || issuing.has_delay {
        return Ok(found.first().copied());
    }
    Err(table.error(message!(
        quoted(found.iter().map(|&column| &table.columns()[column])),
        " could each say when the forecasts were made; choose with ",
        Setting::named("issued"),
    )))
}

fn check_no_grid(issue: &TimeColumn, table: &Table, options: &TableOptions) -> Result<()> {
    if options.shape.period.is_none() {
        return Ok(());
    }
    let name = issue.name();
    Err(table.error(message!(
        "column `{name}` says when each forecast was made, which a grid does not keep; drop ",
        Setting::named("period"),
        ", or give ",
        Setting::named("delay"),
        " for the rounds that pass before each outcome is known",
    )))
}

/// `forecast_date` may as well be the date that is forecast.
fn check_is_earlier(
    issue: &TimeColumn,
    time: &TimeColumn,
    table: &Table,
    sample: &Sample,
) -> Result<()> {
    let comparison = Comparison::of(issue, time, table, sample)?;
    if 2 * comparison.later <= comparison.rows {
        return Ok(());
    }
    let issue = issue.name();
    let time = time.name();
    Err(table.error(message!(
        "`{issue}` is mostly later than `{time}`, so say which is which: give ",
        Setting::text("issued", issue),
        " if the forecasts were made then, or ",
        Setting::text("time", issue),
        " and ",
        Setting::text("issued", time),
        " if that is the time that they are for; if it is neither, give ",
        Setting::number("delay", 0),
    )))
}

impl Comparison {
    fn of(issue: &TimeColumn, time: &TimeColumn, table: &Table, sample: &Sample) -> Result<Self> {
        let mut ahead = table.look_ahead()?;
        let mut issue = issue.clone();
        let mut time = time.clone();
        let mut comparison = Self::default();
        for _ in 0..sample.len() {
            ahead.advance()?;
            // The table itself reports a bad cell, after any fault in the rows above it.
            if issue.read(&ahead).is_err() || time.read(&ahead).is_err() {
                break;
            }
            if let Some((issued, moment)) = issue.moment().zip(time.moment())
                && issued.is_date == moment.is_date
            {
                comparison.rows += 1;
                comparison.later += usize::from(issued.value > moment.value);
            }
        }
        Ok(comparison)
    }
}
