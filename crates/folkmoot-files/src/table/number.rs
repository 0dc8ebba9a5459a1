//! Numbers as people write them.

use folkmoot::limits::MAGNITUDE;
use folkmoot::{Message, Setting, message};

use super::options::{Decimal, Percent};
use super::spelling::{Spelling, hundredth};
pub(super) use super::words::is_missing;
use super::words::state_value;
use crate::text::excerpt;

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
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum NumberError {
    NotANumber,
    /// It is a number, but cannot be this quantity.
    OutOfRange(Quantity),
    /// It depends on the decimal mark, which the file does not settle.
    Ambiguous,
    /// Its decimal mark is not the one that the rest of the file has.
    OtherMark,
    /// It shows a decimal comma, after cells such as `1.234` were read with a decimal point.
    LateComma,
    /// A number such as `1.039` stands beside a whole one such as `997`.
    MixedThousands {
        dotted: f64,
        whole: f64,
    },
    /// Some numbers have a percent sign, and others of the same kind have none.
    MixedPercentages,
    /// A word for 1 stands among numbers other than 1 and 0.
    MixedWords,
    /// It was given as missing, but was taken for a list of two values.
    TakenForList,
}

/// Whether a cell is a number with a unit after it, as in `18.1 °C`, or with a tag before it, as in
/// `T=18.1` or a serial monitor's `10:00:00 -> 514`.
pub(super) fn has_number_and_text(cell: &str) -> bool {
    const MAX_UNIT_LETTERS: usize = 6;

    if let Some((_, last)) = cell.rsplit_once("->").or(cell.rsplit_once('=')) {
        return is_number(last.trim());
    }
    let starts_unit = |letter: char| letter.is_alphabetic() || letter == '°';
    let Some(start) = cell.find(starts_unit) else {
        return false;
    };
    let (digits, unit) = cell.split_at(start);

    // One letter right after the digits may be a slip of the finger, or part of an id.
    let shortest = if digits.ends_with(' ') { 1 } else { 2 };
    let is_unit = (shortest..=MAX_UNIT_LETTERS).contains(&unit.chars().count());
    is_unit && is_number(digits.trim())
}

impl NumberError {
    /// What is wrong with the cell, and what would fix it.
    pub fn message(self, cell: &str) -> Message {
        let in_quotes = format!("\"{cell}\"");
        let as_missing = Setting::text("missing", cell);
        let has_number = has_number_and_text(cell);
        let cell = excerpt(cell);
        match self {
            Self::NotANumber if has_number => {
                message!("{cell} is not a number; take the other text out of the column's cells")
            }
            Self::NotANumber => message!("{cell} is not a number; correct the cell"),
            Self::OutOfRange(Quantity::Number) => {
                message!(
                    "{cell} is not within ±1e50; correct the cell, or empty it, or give ",
                    as_missing,
                    " if it means no value",
                )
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
            Self::LateComma => message!(
                "{cell} suggests that the points above it group thousands; if they do, give ",
                Setting::text("decimal", "comma"),
                ", and otherwise correct the cell",
            ),
            Self::MixedThousands { dotted, whole } => message!(
                "`{dotted:.3}` beside `{whole}` is ambiguous; give ",
                Setting::text("decimal", "comma"),
                " if its point groups thousands, or ",
                Setting::text("decimal", "point"),
                " if it marks decimals",
            ),
            Self::MixedPercentages => message!(
                "{cell} is ambiguous, since only some of the numbers beside it have a percent \
                 sign; give ",
                Setting::text("percent", "points"),
                " if a bare 12 means 12%, or ",
                Setting::text("percent", "fraction"),
                " if a bare 0.12 does",
            ),
            Self::MixedWords => message!(
                "{cell} makes this a column of both numbers and words such as `on` or `open`; \
                 write such a word as a number, or give it to ",
                Setting::named("missing"),
                " if it means no value",
            ),
            Self::TakenForList => message!(
                "{cell} was taken as a list of missing values; to name this one value, give ",
                Setting::text("missing", in_quotes),
            ),
        }
    }
}

/// How a file's decimal mark came to be known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Grounds {
    /// Nothing has shown it. If there is one, it is the point of a cell such as `1.234`.
    Assumed,
    Shown,
    Stated,
}

/// Reads one file's numbers, and holds it to one decimal mark.
#[derive(Debug, Clone, Copy)]
pub(super) struct NumberReader {
    /// `None` until a cell has one.
    decimal: Option<Decimal>,
    grounds: Grounds,
    percent: Percent,
}

impl NumberReader {
    /// For text that a program wrote inside a typed format, such as JSON or Parquet.
    pub const POINT: Self = Self {
        decimal: Some(Decimal::Point),
        grounds: Grounds::Stated,
        percent: Percent::Fraction,
    };

    /// Takes the mark that the user stated, or else the one that the file's first rows show.
    pub fn new(stated: Option<Decimal>, shown: Option<Decimal>) -> Self {
        let grounds = match (stated, shown) {
            (Some(_), _) => Grounds::Stated,
            (None, Some(_)) => Grounds::Shown,
            (None, None) => Grounds::Assumed,
        };
        Self {
            decimal: stated.or(shown),
            grounds,
            percent: Percent::Fraction,
        }
    }

    /// The same reader, with what the user said of percent signs.
    pub fn with_percent(self, stated: Option<Percent>) -> Self {
        let percent = stated.unwrap_or(self.percent);
        Self { percent, ..self }
    }

    pub fn decimal(&self) -> Option<Decimal> {
        self.decimal
    }

    /// The value of a trimmed cell, which is NaN if it is missing.
    #[inline]
    pub fn read(&mut self, cell: &str, quantity: Quantity) -> Result<f64, NumberError> {
        let value = self.value(cell)?;
        if quantity.refuses(value) {
            return Err(NumberError::OutOfRange(quantity));
        }
        Ok(value)
    }

    /// The same, of any size.
    #[inline]
    pub fn value(&mut self, cell: &str) -> Result<f64, NumberError> {
        match self.read_bare(cell.as_bytes()) {
            Some(value) => Ok(value),
            None => self.read_unusual(cell),
        }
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
        if let Some(state) = state_value(cell) {
            return Ok(state);
        }
        if is_missing(cell) {
            return Ok(f64::NAN);
        }

        let spelling = Spelling::of(cell);
        let value = self.read_marked(cell, spelling)?;
        let is_fraction = spelling.is_percentage() && self.percent == Percent::Fraction;
        Ok(if is_fraction { hundredth(value) } else { value })
    }

    /// Reads a cell under each decimal mark, and takes the reading that fits the file.
    fn read_marked(&mut self, cell: &str, spelling: Spelling) -> Result<f64, NumberError> {
        let under_point = spelling.value_under(Decimal::Point);
        let under_comma = spelling.value_under(Decimal::Comma);
        let (mark, value) = match (under_point, under_comma) {
            (None, None) => return Err(NumberError::NotANumber),
            (Some(point), None) => (Decimal::Point, point),
            (None, Some(comma)) => (Decimal::Comma, comma),
            (Some(point), Some(comma)) if point == comma => return Ok(point),
            (Some(point), Some(comma)) => {
                let mark = self.mark_of_ambiguous(cell, spelling)?;
                self.decimal = Some(mark);
                return Ok(if mark == Decimal::Point { point } else { comma });
            }
        };

        // The first cell to show a mark settles it for the file.
        let is_assumed = self.grounds == Grounds::Assumed;
        match *self.decimal.get_or_insert(mark) {
            settled if settled == mark => {}
            _ if is_assumed => return Err(NumberError::LateComma),
            _ => return Err(NumberError::OtherMark),
        }
        if is_assumed {
            self.grounds = Grounds::Shown;
        }
        Ok(value)
    }

    /// The mark under which to read a cell such as `1.234` or `1,234`. A wrong guess would be out
    /// by a factor of 1,000, so its separator groups thousands only if the mark was stated, or if
    /// this is money, which seldom has three decimals.
    fn mark_of_ambiguous(&self, cell: &str, spelling: Spelling) -> Result<Decimal, NumberError> {
        let written = if cell.contains('.') {
            Decimal::Point
        } else {
            Decimal::Comma
        };
        let is_money = spelling.is_money();
        match (self.grounds, self.decimal) {
            (Grounds::Stated, Some(mark)) => Ok(mark),
            (Grounds::Shown, Some(mark)) if is_money || mark == written => Ok(mark),
            (Grounds::Assumed, _) if spelling.is_english_money() => Ok(Decimal::Point),
            (Grounds::Assumed, _) if written == Decimal::Point && !is_money => Ok(written),
            _ => Err(NumberError::Ambiguous),
        }
    }
}

/// Whether a cell is a number under either mark.
pub(super) fn is_number(cell: &str) -> bool {
    let spelling = Spelling::of(cell);
    let marks = [Decimal::Point, Decimal::Comma];
    marks
        .iter()
        .any(|&mark| spelling.value_under(mark).is_some())
}

/// The one mark under which a cell is a number, if there is just one.
pub(super) fn mark_shown_by(cell: &str) -> Option<Decimal> {
    let spelling = Spelling::of(cell);
    let under_point = spelling.value_under(Decimal::Point);
    let under_comma = spelling.value_under(Decimal::Comma);
    match (under_point, under_comma) {
        (Some(_), None) if !may_be_month(cell) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Whether a cell is like `03.2026`, which is a month or a week where commas mark decimals.
fn may_be_month(cell: &str) -> bool {
    let Some((month, year)) = cell.split_once('.') else {
        return false;
    };
    let is_year = year.len() == 4 && (year.starts_with("19") || year.starts_with("20"));
    is_year && matches!(month.parse(), Ok(1..=53_u8))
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
