//! The cell or cells of a row that make up its time.

use jiff::SignedDuration;

use super::calendar::{Calendar, Field};
use super::format::DateFormat;
use super::naming::{names_hours, unit_of};
use super::numbers::number;
use super::reader::TimeReader;
use super::scanner::clock;
use super::value::{Time, TimeOfDay};
use crate::error::Result;
use crate::table::reader::Table;
use crate::table::sample::Sample;

/// What a number means in a column of times of day.
#[derive(Debug, Clone, Copy, PartialEq)]
enum ClockNumbers {
    Hours,
    /// As in 930 for 09:30.
    HoursAndMinutes,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct TimeCells {
    /// A column of dates comes before one of times of day.
    pub columns: Vec<usize>,
    /// For the first column.
    pub reader: TimeReader,
    /// For the second.
    clock_numbers: ClockNumbers,
    /// The columns' fields, if each holds one of the calendar.
    pub calendar: Option<Calendar>,
}

impl TimeCells {
    pub fn new(
        table: &Table,
        sample: &Sample,
        columns: &[usize],
        format: Option<&DateFormat>,
    ) -> Self {
        let names = table.columns();
        let reader_of = |column: usize| {
            TimeReader::for_cells(sample.texts(column), format, unit_of(&names[column]))
        };
        let holds_dates = |column: usize| {
            let reader = reader_of(column);
            let mut times = sample.texts(column).filter_map(|text| reader.read(text));
            times.next().and_then(Time::day).is_some()
        };

        let mut columns = columns.to_vec();
        let mut clock_numbers = ClockNumbers::Unknown;
        if let [first, second] = columns[..] {
            if !holds_dates(first) && holds_dates(second) {
                columns.reverse();
            }
            clock_numbers = ClockNumbers::of(&names[columns[1]], sample.texts(columns[1]));
        }
        if let [_, hours, minutes] = columns[..]
            && Field::of(&names[hours]) == Some(Field::Hour)
            && Field::of(&names[minutes]) == Some(Field::Minute)
        {
            clock_numbers = ClockNumbers::Hours;
        }
        Self {
            calendar: Calendar::of(&columns, names, sample),
            reader: reader_of(columns[0]),
            columns,
            clock_numbers,
        }
    }

    /// Puts the text of the table's current row in `text`, and says whether it is another than was
    /// there. Rows often share a time.
    #[inline]
    pub fn update(&self, table: &Table, text: &mut String) -> Result<bool> {
        if let [column] = self.columns[..] {
            let cell = table.text(column)?;
            let is_new = cell != text;
            if is_new {
                cell.clone_into(text);
            }
            return Ok(is_new);
        }

        text.clear();
        for &column in &self.columns {
            let cell = table.text(column)?;
            if !text.is_empty() && !cell.is_empty() {
                text.push(' ');
            }
            text.push_str(cell);
        }
        Ok(true)
    }

    /// The time of the table's current row, whose text that is.
    #[inline]
    pub fn time(&self, table: &Table, text: &str) -> Option<Time> {
        if let Some(calendar) = &self.calendar {
            let by_format = self.reader.format.as_ref().and_then(|each| each.read(text));
            let cells = self.columns.iter().map(|&column| table.cell(column));
            if let Some(time) = by_format.or_else(|| calendar.read(cells)) {
                return Some(time);
            }
        }
        match self.columns[..] {
            [_] => self.reader.read(text),
            [date, clock] => self.join(table.cell(date), table.cell(clock), text),
            [date, hours, minutes] if self.clock_numbers == ClockNumbers::Hours => {
                let hours = Field::Hour.read(table.cell(hours))?;
                let minutes = Field::Minute.read(table.cell(minutes))?;
                self.join(table.cell(date), &format!("{hours}:{minutes:02}"), text)
            }
            _ => self.reader.read(text).filter(|time| time.day().is_some()),
        }
    }

    /// Whether the current row lacks a part of its time.
    pub fn lack_a_part(&self, table: &Table) -> bool {
        let mut cells = self.columns.iter().map(|&column| table.cell(column));
        cells.any(str::is_empty)
    }

    fn join(&self, date: &str, clock: &str, both: &str) -> Option<Time> {
        if let Some(format) = &self.reader.format
            && format.order.is_none()
            && let Some(time) = format.read(both)
        {
            return Some(time);
        }

        // Such as a year and a quarter.
        let Some(Time::Dated(day, of_date)) = self.reader.read(date) else {
            return self.reader.read(both).filter(|time| time.day().is_some());
        };
        let mut time = match self.reader.read(clock) {
            Some(Time::Undated(time)) => time,
            // Alone, `10.30.00` could be a date.
            _ if clock.matches('.').count() == 2 => return self.reader.read(both),
            _ => self.clock_numbers.read(number(clock)?)?,
        };
        time.offset = time.offset.or(of_date.offset);
        Some(Time::Dated(day, time))
    }
}

impl ClockNumbers {
    fn of<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> Self {
        let numbers: Vec<f64> = cells.filter_map(number).collect();
        let fit = |kind: Self| numbers.iter().all(|&each| kind.read(each).is_some());

        // Without the name, small numbers could as well count half hours.
        if fit(Self::Hours) && (names_hours(name) || numbers.contains(&23.0)) {
            Self::Hours
        } else if fit(Self::HoursAndMinutes) && numbers.iter().any(|&each| each >= 100.0) {
            Self::HoursAndMinutes
        } else {
            Self::Unknown
        }
    }

    fn read(self, number: f64) -> Option<TimeOfDay> {
        let since_midnight = match self {
            Self::Hours if (0.0..=24.0).contains(&number) => {
                SignedDuration::from_secs((number * 3600.0).round() as i64)
            }
            Self::HoursAndMinutes if (0.0..=2400.0).contains(&number) => {
                clock(number as i32 / 100, number as i32 % 100, 0)?
            }
            _ => return None,
        };
        Some(TimeOfDay {
            since_midnight,
            offset: None,
        })
    }
}
