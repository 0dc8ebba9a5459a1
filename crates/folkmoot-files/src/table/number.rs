//! Numbers as people write them.

use folkmoot::limits::MAGNITUDE;
use folkmoot::{Message, Setting, message};

use super::options::Decimal;
use crate::text::excerpt;

/// What programs write, in any letter case, where there is no value.
const MISSING_MARKERS: [&str; 7] = ["na", "nan", "-nan", "null", "#n/a", "n/a", "<na>"];

/// The no-break spaces, which group thousands under either decimal mark.
const GROUPING_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// Whether a trimmed cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    let is_marker = |marker: &&str| cell.eq_ignore_ascii_case(marker);
    cell.is_empty() || MISSING_MARKERS.iter().any(is_marker)
}

/// What a cell is read as. NaN is always allowed, and means that the value is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    /// A number within ±1e50.
    Number,
    /// Anything but +∞.
    LogLikelihood,
}

impl Quantity {
    #[inline]
    pub fn refuses(self, value: f64) -> bool {
        match self {
            Self::Number => value.abs() > MAGNITUDE,
            Self::LogLikelihood => value == f64::INFINITY,
        }
    }
}

/// Why a cell gave no number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NumberError {
    NotANumber,
    /// It is a number, but cannot be this quantity.
    OutOfRange(Quantity),
    /// It depends on the decimal mark, which the file does not settle.
    Ambiguous,
    /// Its decimal mark is not the one that the rest of the file has.
    OtherMark,
}

impl NumberError {
    /// What is wrong with the cell, and what would fix it.
    pub fn message(self, cell: &str) -> Message {
        let cell = excerpt(cell);
        match self {
            Self::NotANumber => message!("{cell} is not a number; correct the cell"),
            Self::OutOfRange(Quantity::Number) => {
                message!("{cell} is not within ±1e50; correct the cell, or empty it")
            }
            Self::OutOfRange(Quantity::LogLikelihood) => {
                message!("{cell} is not a log-likelihood; correct the cell, or empty it")
            }
            Self::Ambiguous => message!(
                "{cell} depends on the decimal mark; give ",
                Setting::text("decimal", "point"),
                " or ",
                Setting::text("decimal", "comma"),
            ),
            Self::OtherMark => message!(
                "{cell} has another decimal mark than the rest of the file; correct it, or check ",
                Setting::named("decimal"),
            ),
        }
    }
}

/// Reads one file's numbers, and holds it to one decimal mark.
#[derive(Debug, Clone, Copy)]
pub(super) struct NumberReader {
    /// `None` until a cell shows it.
    decimal: Option<Decimal>,
    /// Whether the mark is certain. Only then is a lone separator read as grouping thousands.
    is_stated: bool,
}

impl NumberReader {
    /// For text that a program wrote inside a typed format, such as JSON or Parquet.
    pub const POINT: Self = Self {
        decimal: Some(Decimal::Point),
        is_stated: true,
    };

    /// Takes the mark that the user stated, or else the one that the file's first rows show.
    pub fn new(stated: Option<Decimal>, shown: Option<Decimal>) -> Self {
        Self {
            decimal: stated.or(shown),
            is_stated: stated.is_some(),
        }
    }

    /// The value of a trimmed cell, which is NaN if it is missing.
    #[inline]
    pub fn read(&mut self, cell: &str, quantity: Quantity) -> Result<f64, NumberError> {
        let value = match self.read_bare(cell.as_bytes()) {
            Some(value) => value,
            None => self.read_unusual(cell)?,
        };
        if quantity.refuses(value) {
            return Err(NumberError::OutOfRange(quantity));
        }
        Ok(value)
    }

    /// The value of a cell that is a number as Rust would write it, where that is sure to be what
    /// it means.
    #[inline(always)]
    pub fn read_bare(&self, cell: &[u8]) -> Option<f64> {
        let point_may_group = self.decimal != Some(Decimal::Point);
        if point_may_group && cell.contains(&b'.') {
            return None;
        }
        short_decimal(cell).or_else(|| fast_float2::parse(cell).ok())
    }

    fn read_unusual(&mut self, cell: &str) -> Result<f64, NumberError> {
        if cell.eq_ignore_ascii_case("false") {
            Ok(0.0)
        } else if cell.eq_ignore_ascii_case("true") {
            Ok(1.0)
        } else if is_missing(cell) {
            Ok(f64::NAN)
        } else {
            self.read_marked(cell)
        }
    }

    /// Reads a cell under each decimal mark, and takes the reading that fits the file.
    fn read_marked(&mut self, cell: &str) -> Result<f64, NumberError> {
        let under_point = value_under(cell, Decimal::Point);
        let under_comma = value_under(cell, Decimal::Comma);
        let (mark, value) = match (under_point, under_comma) {
            (None, None) => return Err(NumberError::NotANumber),
            (Some(point), None) => (Decimal::Point, point),
            (None, Some(comma)) => (Decimal::Comma, comma),
            (Some(point), Some(comma)) if point == comma => return Ok(point),
            (Some(point), Some(comma)) => match self.mark_of_ambiguous(cell)? {
                Decimal::Point => (Decimal::Point, point),
                Decimal::Comma => (Decimal::Comma, comma),
            },
        };

        // The first cell to show a mark settles it for the file.
        if *self.decimal.get_or_insert(mark) != mark {
            return Err(NumberError::OtherMark);
        }
        Ok(value)
    }

    /// The mark under which to read a cell such as `1.234` or `1,234`. A wrong guess would be out
    /// by a factor of 1,000, so its separator groups thousands only if the mark was stated.
    fn mark_of_ambiguous(&self, cell: &str) -> Result<Decimal, NumberError> {
        let written = if cell.contains('.') {
            Decimal::Point
        } else {
            Decimal::Comma
        };
        match self.decimal {
            Some(mark) if self.is_stated || mark == written => Ok(mark),
            None if written == Decimal::Point => Ok(Decimal::Point),
            _ => Err(NumberError::Ambiguous),
        }
    }
}

/// Whether a cell is a number under either mark.
pub(super) fn is_number(cell: &str) -> bool {
    value_under(cell, Decimal::Point).is_some() || value_under(cell, Decimal::Comma).is_some()
}

/// The one mark under which a cell is a number, if there is just one.
pub(super) fn mark_shown_by(cell: &str) -> Option<Decimal> {
    let under_point = value_under(cell, Decimal::Point);
    let under_comma = value_under(cell, Decimal::Comma);
    match (under_point, under_comma) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// A cell's value if the decimal mark is the one given. Groups of thousands must be well formed.
fn value_under(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouper) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let is_grouper = |letter: char| letter == grouper || GROUPING_SPACES.contains(&letter);

    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let digits = whole.trim_start_matches(['-', '−', '+']);
    if digits.contains(is_grouper) && !are_thousands(digits.split(is_grouper)) {
        return None;
    }
    if fraction.contains(mark) || fraction.contains(is_grouper) {
        return None;
    }

    let mut plain = String::new();
    for letter in cell.chars().filter(|&letter| !is_grouper(letter)) {
        plain.push(match letter {
            ',' => '.',
            '−' => '-',
            other => other,
        });
    }
    fast_float2::parse(plain).ok()
}

/// Whether these are up to three digits with no leading zero, and then groups of exactly three.
fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let is_full = |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(is_full)
}

/// A plain decimal of up to 15 characters, in about 60% of the general parser's time. Its
/// digits and its power of ten are both exact, so their quotient is correctly rounded.
#[inline(always)]
fn short_decimal(cell: &[u8]) -> Option<f64> {
    const POWERS_OF_TEN: [f64; 16] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    ];

    let negative = cell.first() == Some(&b'-');
    let digits = &cell[usize::from(negative)..];
    let ends_with_digit = digits.last().is_some_and(u8::is_ascii_digit);
    if digits.len() >= POWERS_OF_TEN.len() || !ends_with_digit {
        return None;
    }

    let mut whole = 0_i64;
    let mut places = 0;
    for (index, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = 10 * whole + i64::from(byte - b'0'),
            b'.' if places == 0 => places = digits.len() - 1 - index,
            _ => return None,
        }
    }

    // Signs in data are unpredictable, so this one is copied in without a branch.
    let sign = 0.5 - f64::from(negative);
    Some((whole as f64 / POWERS_OF_TEN[places]).copysign(sign))
}
