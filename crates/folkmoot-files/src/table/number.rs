//! Numbers as people write them.

use super::Decimal;

/// Whether a trimmed cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    cell.is_empty()
        || ["na", "nan", "-nan", "null", "#n/a", "n/a", "<na>"]
            .iter()
            .any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Why a cell gave no number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unreadable {
    NotANumber,
    /// It depends on the decimal mark, which the file does not settle.
    Ambiguous,
    /// Its decimal mark is not the one that the rest of the file has.
    OtherMark,
}

/// A cell's value if the decimal mark is the one given. Groups of thousands must be well formed.
fn value_under(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouper) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let mut groups =
        whole.trim_start_matches(['-', '−', '+']).split([grouper, '\u{a0}', '\u{202f}']).peekable();
    let first = groups.next()?;
    let well_grouped = groups.peek().is_none()
        || ((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups.all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit())));
    if !well_grouped || fraction.contains(['.', ',', '\u{a0}', '\u{202f}']) {
        return None;
    }
    let kept = cell.chars().filter(|&letter| ![grouper, '\u{a0}', '\u{202f}'].contains(&letter));
    fast_float2::parse(
        kept.map(|letter| match letter {
            ',' => '.',
            '−' => '-',
            other => other,
        })
        .collect::<String>(),
    )
    .ok()
}

/// Whether a cell is a number under either mark.
pub(super) fn is_number(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| value_under(cell, decimal).is_some())
}

/// The one mark under which a cell is a number, if there is just one.
pub(super) fn mark_shown_by(cell: &str) -> Option<Decimal> {
    match (value_under(cell, Decimal::Point), value_under(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Reads one file's numbers, and holds it to one decimal mark.
#[derive(Debug, Clone, Copy)]
pub(super) struct NumberReader {
    /// `None` until a cell shows it.
    pub decimal: Option<Decimal>,
    /// Whether the user gave the mark. Only then is a lone separator read as grouping thousands.
    pub stated: bool,
}

impl NumberReader {
    /// The value of a trimmed cell, which is NaN if it is missing.
    #[inline]
    pub fn read(&mut self, cell: &str) -> Result<f64, Unreadable> {
        if (self.decimal == Some(Decimal::Point) || !cell.contains('.'))
            && let Ok(value) = fast_float2::parse(cell)
        {
            return Ok(value);
        }
        match ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)) {
            Some(truth) => Ok(truth as f64),
            None if is_missing(cell) => Ok(f64::NAN),
            None => self.read_marked(cell),
        }
    }

    fn read_marked(&mut self, cell: &str) -> Result<f64, Unreadable> {
        let (point, comma) = (value_under(cell, Decimal::Point), value_under(cell, Decimal::Comma));
        let (written, value) = match (point, comma) {
            (None, None) => return Err(Unreadable::NotANumber),
            (Some(point), Some(comma)) if point == comma => return Ok(point),
            (Some(point), None) => (Decimal::Point, point),
            (None, Some(comma)) => (Decimal::Comma, comma),
            (Some(point), Some(comma)) => match (self.decimal, cell.contains('.')) {
                (Some(Decimal::Point), has_point) if self.stated || has_point => (Decimal::Point, point),
                (Some(Decimal::Comma), has_point) if self.stated || !has_point => (Decimal::Comma, comma),
                (None, true) => (Decimal::Point, point),
                _ => return Err(Unreadable::Ambiguous),
            },
        };
        if *self.decimal.get_or_insert(written) == written { Ok(value) } else { Err(Unreadable::OtherMark) }
    }
}
