//! Numbers as people write them.

use folkmoot::limits::MAGNITUDE;

use super::Decimal;
use crate::text::excerpt;

/// Whether a trimmed cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    cell.is_empty()
        || ["na", "nan", "-nan", "null", "#n/a", "n/a", "<na>"]
            .iter()
            .any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Why a cell gave no number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unreadable {
    NotANumber,
    /// It depends on the decimal mark, which the file does not settle.
    Ambiguous,
    /// Its decimal mark is not the one that the rest of the file has.
    OtherMark,
}

/// A cell's value if the decimal mark is the one given. Groups of thousands must be well formed.
fn value_under(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouper) = if decimal == Decimal::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let mut groups = whole
        .trim_start_matches(['-', '−', '+'])
        .split([grouper, '\u{a0}', '\u{202f}'])
        .peekable();
    let first = groups.next()?;
    let well_grouped = groups.peek().is_none()
        || ((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups.all(|group| {
                group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit())
            }));
    if !well_grouped || fraction.contains(['.', ',', '\u{a0}', '\u{202f}']) {
        return None;
    }
    let kept = cell
        .chars()
        .filter(|&letter| ![grouper, '\u{a0}', '\u{202f}'].contains(&letter));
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
    [Decimal::Point, Decimal::Comma]
        .into_iter()
        .any(|decimal| value_under(cell, decimal).is_some())
}

/// The one mark under which a cell is a number, if there is just one.
pub(super) fn mark_shown_by(cell: &str) -> Option<Decimal> {
    match (
        value_under(cell, Decimal::Point),
        value_under(cell, Decimal::Comma),
    ) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// A plain decimal of up to 15 characters, in a third of the general parser's time. Its digits and its power of
/// ten are both exact, so their quotient is correctly rounded.
#[inline(always)]
fn short_decimal(cell: &[u8]) -> Option<f64> {
    const POWERS: [f64; 16] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    ];
    let negative = cell.first() == Some(&b'-');
    let digits = Some(&cell[usize::from(negative)..])
        .filter(|digits| digits.len() < 16 && digits.last().is_some_and(u8::is_ascii_digit))?;
    let (mut whole, mut places) = (0_i64, 0);
    for (index, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = 10 * whole + i64::from(byte - b'0'),
            b'.' if places == 0 => places = digits.len() - 1 - index,
            _ => return None,
        }
    }
    Some((whole as f64 / POWERS[places]).copysign(0.5 - f64::from(negative)))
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
    /// The value of a cell that is a number as Rust would write it, where that is sure to be what it means.
    #[inline(always)]
    pub fn read_bare(&self, cell: &[u8]) -> Option<f64> {
        (self.decimal == Some(Decimal::Point) || !cell.contains(&b'.'))
            .then(|| short_decimal(cell).or_else(|| fast_float2::parse(cell).ok()))?
    }

    /// A trimmed cell within ±1e50, or what is wrong with it.
    #[inline]
    pub fn read_within_limit(&mut self, cell: &str) -> Result<f64, String> {
        self.read_unless(cell, |value| value.abs() > MAGNITUDE, "within ±1e50")
    }

    /// A trimmed cell that is not +∞, or what is wrong with it.
    pub fn read_log_likelihood(&mut self, cell: &str) -> Result<f64, String> {
        self.read_unless(cell, |value| value == f64::INFINITY, "a log-likelihood")
    }

    #[inline]
    fn read_unless(
        &mut self,
        cell: &str,
        refused: impl Fn(f64) -> bool,
        wanted: &str,
    ) -> Result<f64, String> {
        let problem = match self.read(cell) {
            Ok(value) if !refused(value) => return Ok(value),
            Ok(_) => &format!("is not {wanted}; correct the cell, or empty it"),
            Err(Unreadable::NotANumber) => {
                "is not a number; correct the cell, or leave the column out with --ignore"
            }
            Err(Unreadable::Ambiguous) => {
                "depends on the decimal mark; give --decimal point or --decimal comma"
            }
            Err(Unreadable::OtherMark) => {
                "has another decimal mark than the rest of the file; correct it, or check --decimal"
            }
        };
        Err(format!("{} {problem}", excerpt(cell)))
    }

    /// The value of a trimmed cell, which is NaN if it is missing.
    #[inline]
    fn read(&mut self, cell: &str) -> Result<f64, Unreadable> {
        if let Some(value) = self.read_bare(cell.as_bytes()) {
            return Ok(value);
        }
        match ["false", "true"]
            .iter()
            .position(|word| cell.eq_ignore_ascii_case(word))
        {
            Some(truth) => Ok(truth as f64),
            None if is_missing(cell) => Ok(f64::NAN),
            None => self.read_marked(cell),
        }
    }

    fn read_marked(&mut self, cell: &str) -> Result<f64, Unreadable> {
        let (point, comma) = (
            value_under(cell, Decimal::Point),
            value_under(cell, Decimal::Comma),
        );
        let (written, value) = match (point, comma) {
            (None, None) => return Err(Unreadable::NotANumber),
            (Some(point), Some(comma)) if point == comma => return Ok(point),
            (Some(point), None) => (Decimal::Point, point),
            (None, Some(comma)) => (Decimal::Comma, comma),
            (Some(point), Some(comma)) => match (self.decimal, cell.contains('.')) {
                (Some(Decimal::Point), has_point) if self.stated || has_point => {
                    (Decimal::Point, point)
                }
                (Some(Decimal::Comma), has_point) if self.stated || !has_point => {
                    (Decimal::Comma, comma)
                }
                (None, true) => (Decimal::Point, point),
                _ => return Err(Unreadable::Ambiguous),
            },
        };
        if *self.decimal.get_or_insert(written) == written {
            Ok(value)
        } else {
            Err(Unreadable::OtherMark)
        }
    }
}
