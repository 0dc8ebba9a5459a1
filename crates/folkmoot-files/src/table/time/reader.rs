//! Reading the cells of one column as times.

use super::format::DateFormat;
use super::numbers::{Numbering, number};
use super::period::Period;
use super::spelling::{spelt_time, start_of_range};
use super::value::Time;

/// How a column's times are written.
#[derive(Debug, Clone, Default)]
pub struct TimeReader {
    pub format: Option<DateFormat>,
    pub numbering: Numbering,
    /// What whole numbers count, in a state that has pandas' periods as they are stored.
    pub period: Option<Period>,
    /// Whether its first time is not ISO 8601, which is then not worth trying first.
    is_spelt_otherwise: bool,
}

impl TimeReader {
    /// For a column that starts with these cells. `unit` is the seconds that its name says a
    /// number counts.
    pub fn for_cells<'a>(
        cells: impl Iterator<Item = &'a str> + Clone,
        format: Option<&DateFormat>,
        unit: Option<f64>,
    ) -> Self {
        let first = cells.clone().find(|cell| !cell.is_empty());
        let numbering = Numbering::of(cells.filter_map(number), unit);
        Self {
            format: format.cloned(),
            numbering: numbering.unwrap_or_default(),
            period: None,
            is_spelt_otherwise: first.is_some_and(|cell| Time::from_iso(cell).is_none()),
        }
    }

    /// A format is for the cells that need one. Any others are read as they would be without it,
    /// since the same format serves for every table of a run.
    #[inline]
    pub fn read(&self, text: &str) -> Option<Time> {
        match &self.format {
            None => self.read_freely(text),
            Some(format) if format.order.is_some() => {
                self.read_freely(text).or_else(|| format.read(text))
            }
            Some(format) => format.read(text).or_else(|| self.read_freely(text)),
        }
    }

    #[inline]
    fn read_freely(&self, text: &str) -> Option<Time> {
        if !self.is_spelt_otherwise
            && let Some(time) = Time::from_iso(text)
        {
            return Some(time);
        }
        if let Some(number) = number(text) {
            if let Some(period) = self.period
                && let Some(count) = period.count_in(text)
            {
                return Self::default().read(&period.spell(count)?);
            }
            return self.numbering.read(number, text);
        }
        spelt_time(text)
            .or_else(|| start_of_range(text))
            .or_else(|| Time::from_iso(text))
    }
}
