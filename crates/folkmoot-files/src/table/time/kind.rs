//! What sort of times a column holds, where they are compared with another file's or spelt anew.

use super::column::TimeColumn;

/// How a time is tied to the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::table) enum TimeKind {
    /// A number whose unit is not known.
    Number,
    /// A length of time from some start, or a time of day.
    Elapsed,
    /// A date that does not say which zone it is in.
    Local,
    /// A date in UTC.
    Utc,
    /// A date with another offset.
    Zoned,
}

impl TimeKind {
    /// The kind of a column's current time.
    pub fn of(time: &TimeColumn) -> Self {
        if time.seconds().is_none() {
            return Self::Number;
        }
        if !time.moment().is_some_and(|moment| moment.is_date) {
            return Self::Elapsed;
        }

        match time.offset() {
            Some(offset) if offset.seconds() == 0 => Self::Utc,
            Some(_) => Self::Zoned,
            None => Self::Local,
        }
    }

    /// Whether only one of the two says which zone it is in, and that is not UTC.
    pub fn clashes_with(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Local, Self::Zoned) | (Self::Zoned, Self::Local)
        )
    }

    /// Takes a later time of the column into account. London's are in UTC only in winter.
    #[inline]
    pub fn follow(&mut self, time: &TimeColumn) {
        if *self == Self::Utc && time.offset().is_some_and(|offset| offset.seconds() != 0) {
            *self = Self::Zoned;
        }
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Local | Self::Utc | Self::Zoned)
    }

    /// A column's current time on the scale of times of this kind. Bare numbers are taken to be in
    /// the unit of the column that they are compared with.
    pub fn place(self, time: &TimeColumn) -> Option<f64> {
        let value = time.moment()?.value;
        match self {
            Self::Number => Some(value),
            _ => Some(time.seconds().unwrap_or(value)),
        }
    }
}
