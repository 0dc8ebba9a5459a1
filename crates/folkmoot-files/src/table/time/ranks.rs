//! Times such as `Week 2` and `02-Jan`, which have an order and no instant.
//!
//! They may come round again, so a state knows them only as text, and they are sorted only if they
//! run one way.

use std::cmp::Ordering;

use super::scanner::Parts;
use crate::table::words::is_missing;

/// How they are written.
#[derive(Debug, Clone, PartialEq)]
pub enum Form {
    /// These letters and a number, as in `wk1` and `EW202402`.
    Numbered(String),
    /// A month's name, perhaps with a day.
    Month,
    /// A week as in `2024-30`, or a season as in `2019-20`.
    YearAndPart,
}

impl Form {
    /// The form that all the cells have, apart from missing ones.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut cells = cells.filter(|cell| !is_missing(cell));
        let first = cells.next()?;
        let prefix = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let mut forms = vec![Self::YearAndPart, Self::Month];

        // In `T-5`, the dash may be a minus.
        let is_a_word = prefix.starts_with(char::is_alphabetic) && !prefix.ends_with('-');
        if is_a_word {
            forms.push(Self::Numbered(prefix.to_owned()));
        }
        let form = forms.into_iter().find(|form| form.rank(first).is_some())?;
        cells.all(|cell| form.rank(cell).is_some()).then_some(form)
    }

    /// A number that rises with the time.
    pub fn rank(&self, text: &str) -> Option<f64> {
        let whole = |digits: &str| digits.parse::<u32>().ok().map(f64::from);
        match self {
            Self::Numbered(prefix) => whole(text.strip_prefix(prefix)?),
            Self::Month => {
                let parts = Parts::of(text).filter(|parts| parts.clock.is_none())?;
                let day = match parts.numbers() {
                    [] => 0,
                    [day] if day.digits <= 2 => day.value,
                    _ => return None,
                };
                Some(100.0 * f64::from(parts.month?) + f64::from(day))
            }
            Self::YearAndPart => {
                let (year, part) = text.split_once('-')?;
                let fits = year.len() == 4 && part.len() <= 2;
                fits.then_some(100.0 * whole(year)? + whole(part)?)
            }
        }
    }
}

/// Watches whether ranks run one way.
#[derive(Debug, Clone, Default)]
pub struct Course {
    /// Whether they may go back to the first, as where another series begins.
    may_restart: bool,
    first: Option<f64>,
    last: Option<f64>,
    direction: Option<Ordering>,
}

impl Course {
    pub fn new(may_restart: bool) -> Self {
        Self {
            may_restart,
            ..Self::default()
        }
    }

    /// Takes the next, and says whether they still do.
    pub fn holds_with(&mut self, rank: f64) -> bool {
        let first = *self.first.get_or_insert(rank);
        let step = rank.total_cmp(&self.last.replace(rank).unwrap_or(rank));
        let restarts = self.may_restart && rank == first;
        step.is_eq() || restarts || *self.direction.get_or_insert(step) == step
    }
}
