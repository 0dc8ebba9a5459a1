//! A time that is spread over fields of the calendar, such as a `year` and a `month`.

use std::collections::HashMap;

use jiff::Span;
use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::fields::{FieldOrder, calendar_date};
use super::numbers::{LIKELY_YEARS, number};
use super::scanner::clock;
use super::steps::Steps;
use super::value::{Day, Time, TimeOfDay};
use super::vocabulary::Word;
use crate::table::name_words::Words;
use crate::table::sample::Sample;
use crate::table::words::is_missing;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
}

const NAMES: [(Field, &[&str]); 8] = [
    (
        Field::Year,
        &["year", "yr", "yyyy", "yy", "epiyear", "jahr"],
    ),
    (Field::Quarter, &["quarter", "qtr", "quartal"]),
    (Field::Month, &["month", "mon", "mo", "mnth", "mm", "monat"]),
    (
        Field::Week,
        &["week", "wk", "epiweek", "weekofyear", "woche"],
    ),
    (Field::Day, &["day", "dy", "dd", "dayofmonth", "tag"]),
    (Field::Hour, &["hour", "hr", "hourofday", "stunde"]),
    (Field::Minute, &["minute"]),
    (Field::Second, &["second", "sec"]),
];

/// The fields that make a time together, the finest first. A month alone is as in `01.2024`.
const LAYOUTS: [&[Field]; 8] = {
    use Field::{Day, Hour, Minute, Month, Quarter, Second, Week, Year};
    [
        &[Year, Month, Day, Hour, Minute, Second],
        &[Year, Month, Day, Hour, Minute],
        &[Year, Month, Day, Hour],
        &[Year, Month, Day],
        &[Year, Week],
        &[Year, Month],
        &[Year, Quarter],
        &[Month],
    ]
};

impl Field {
    pub fn of(name: &str) -> Option<Self> {
        let words = Words::of(name);
        let (field, _) = NAMES.iter().find(|(_, known)| words.are_among(known))?;
        Some(*field)
    }

    /// Reads `3`, `Q3`, `W03` or `March`.
    pub fn read(self, cell: &str) -> Option<i16> {
        let mut digits = cell;
        match (self, Word::of(cell)) {
            (Self::Month, Some(Word::Month(month))) => return Some(month),
            (Self::Quarter | Self::Month | Self::Week, _) => {
                digits = cell.trim_start_matches(char::is_alphabetic).trim_start();
            }
            _ => {}
        }
        let range = match self {
            Self::Year => LIKELY_YEARS,
            Self::Quarter => 1..5,
            Self::Month => 1..13,
            Self::Week => 0..54,
            Self::Day => 1..32,
            Self::Hour => 0..25,
            Self::Minute | Self::Second => 0..60,
        };
        let value = number(digits).filter(|value| value.fract() == 0.0)? as i16;
        range.contains(&value).then_some(value)
    }
}

/// The field of each of a time's columns.
#[derive(Debug, Clone)]
pub struct Calendar(Vec<Field>);

impl Calendar {
    /// For columns whose names make a time together, in any order.
    pub fn of(columns: &[usize], names: &[String], sample: &Sample) -> Option<Self> {
        let fields = columns.iter().map(|&column| Field::of(&names[column]));
        let fields: Vec<Field> = fields.collect::<Option<_>>()?;
        let fits = |layout: &&[Field]| {
            layout.len() == fields.len() && layout.iter().all(|field| fields.contains(field))
        };
        let calendar = LAYOUTS.iter().any(fits).then_some(Self(fields))?;

        // One column may as well hold a count of months.
        if columns.len() == 1 {
            calendar.steps(columns, sample)?;
        }
        Some(calendar)
    }

    /// The columns among the `free` that make a time which runs one way, if any do.
    pub fn find(free: &[usize], names: &[String], sample: &Sample) -> Option<Vec<usize>> {
        let fields = named_fields(free, names);
        LAYOUTS.iter().find_map(|layout| {
            let columns = layout.iter().map(|&field| column_of(field, &fields));
            let columns: Vec<usize> = columns.collect::<Option<_>>()?;
            let steps = Self(layout.to_vec()).steps(&columns, sample)?;
            steps.mostly_run_one_way().then_some(columns)
        })
    }

    /// `None` unless each of the first rows that has all the fields makes a time.
    fn steps(&self, columns: &[usize], sample: &Sample) -> Option<Steps> {
        let mut values = Vec::new();
        for row in 0..sample.len() {
            let cells = columns.iter().map(|&column| sample.text(row, column));
            if !cells.clone().any(is_missing) {
                values.push(self.read(cells)?.value(FieldOrder::Year)?);
            }
        }
        Some(Steps::new(values))
    }

    /// Takes a cell of each column.
    pub fn read<'a>(&self, mut cells: impl Iterator<Item = &'a str>) -> Option<Time> {
        if self.0.len() == 1 {
            let day = Day::Known(month_dot_year(cells.next()?)?);
            return Some(Time::Dated(day, TimeOfDay::default()));
        }

        let mut values = [None; NAMES.len()];
        for (&field, cell) in self.0.iter().zip(cells) {
            values[field as usize] = Some(field.read(cell)?);
        }
        let [year, quarter, month, week, day, hour, minute, second] = values;
        let month = month.or(quarter.map(|quarter| 3 * quarter - 2));
        let date = match week {
            Some(week) => start_of_week(year?, week)?,
            None => calendar_date(year?, month?, day.unwrap_or(1))?,
        };
        let or_zero = |field: Option<i16>| i32::from(field.unwrap_or(0));
        let time = TimeOfDay {
            since_midnight: clock(or_zero(hour), or_zero(minute), or_zero(second))?,
            offset: None,
        };
        Some(Time::Dated(Day::Known(date), time))
    }
}

/// The column of hours that tells a date's rows apart, and any of minutes. There may be none.
pub fn clock_fields(dates: usize, free: &[usize], names: &[String], sample: &Sample) -> Vec<usize> {
    let fields = named_fields(free, names);
    let holding = |field: Field| {
        let fits = |cell| is_missing(cell) || field.read(cell).is_some();
        column_of(field, &fields).filter(|&column| sample.texts(column).all(fits))
    };
    let Some(hours) = holding(Field::Hour) else {
        return Vec::new();
    };
    let mut columns = vec![hours];
    columns.extend(holding(Field::Minute));

    let varies_within_a_date = |&column: &usize| {
        let mut first_of_date = HashMap::new();
        let mut rows = sample.texts(dates).zip(sample.texts(column));
        rows.any(|(date, cell)| *first_of_date.entry(date).or_insert(cell) != cell)
    };
    if !columns.iter().any(varies_within_a_date) {
        columns.clear();
    }
    columns
}

struct NamedField {
    field: Field,
    column: usize,
}

fn named_fields(free: &[usize], names: &[String]) -> Vec<NamedField> {
    let named = |&column: &usize| {
        let field = Field::of(&names[column])?;
        Some(NamedField { field, column })
    };
    free.iter().filter_map(named).collect()
}

fn column_of(field: Field, fields: &[NamedField]) -> Option<usize> {
    Some(fields.iter().find(|each| each.field == field)?.column)
}

/// By ISO 8601. A week 0 or 53 that only other calendars have gets a day between its neighbours.
fn start_of_week(year: i16, week: i16) -> Option<Date> {
    let first = ISOWeekDate::new(year, 1, Weekday::Monday).ok()?;
    let days = match week {
        0 => -1,
        53 if !first.in_long_year() => 7 * 52 - 2,
        _ => 7 * (week - 1),
    };
    first.date().checked_add(Span::new().days(days)).ok()
}

/// `01.2024`, which a spreadsheet may have saved as 1.2024.
fn month_dot_year(cell: &str) -> Option<Date> {
    let (month, year) = cell.split_once('.')?;
    let year = Field::Year.read(&format!("{year:0<4}"))?;
    calendar_date(year, Field::Month.read(month)?, 1)
}
