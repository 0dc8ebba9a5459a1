//! The parts of a written number: its signs, its groups of thousands and its decimal mark.

use super::options::Decimal;

/// Spaces and Swiss apostrophes group thousands under either decimal mark.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

const MINUS_SIGNS: [char; 2] = ['-', '−'];

/// Currencies that are written with letters. Each comes before any that is a part of it.
const CURRENCY_NAMES: [&str; 40] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "NT$", "R$", "C$", "A$", "S$", "CN¥", "USD", "EUR",
    "GBP", "CHF", "JPY", "CNY", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF",
    "INR", "BRL", "MXN", "ZAR", "Fr.", "kr.", "kr", "Rs.", "Rs", "zł", "Kč", "円", "元",
];

/// Before the digits, these come from places where a comma groups thousands.
const SIGNS_OF_DECIMAL_POINT: [&str; 5] = ["$", "US$", "£", "¥", "₹"];

/// A cell, cut into its digits and the signs around them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spelling<'a> {
    /// What is left without the signs. It may be no number at all.
    digits: &'a str,
    /// Whether there is a sign of plus or minus, or the brackets of a debt.
    is_signed: bool,
    is_negative: bool,
    is_percentage: bool,
    currency: Option<&'a str>,
    is_currency_first: bool,
}

impl<'a> Spelling<'a> {
    /// Takes each kind of sign off a trimmed cell at most once, in any order: `-$5`, `$-5`, `($5)`.
    pub fn of(cell: &'a str) -> Self {
        let mut spelling = Self {
            digits: cell,
            ..Self::default()
        };
        while !spelling.is_bare()
            && let Some(rest) = spelling.take_unit().or_else(|| spelling.take_sign())
        {
            spelling.digits = rest.trim();
        }
        spelling
    }

    fn is_bare(&self) -> bool {
        let is_digit = |letter: char| letter.is_ascii_digit();
        self.digits.starts_with(is_digit) && self.digits.ends_with(is_digit)
    }

    fn take_unit(&mut self) -> Option<&'a str> {
        if self.is_percentage || self.currency.is_some() {
            return None;
        }
        if let Some(rest) = self.digits.strip_suffix(['%', '％']) {
            self.is_percentage = true;
            return Some(rest);
        }
        let (currency, rest) = split_currency(self.digits)?;
        self.currency = Some(currency);
        self.is_currency_first = self.digits.starts_with(currency);
        Some(rest)
    }

    fn take_sign(&mut self) -> Option<&'a str> {
        if self.is_signed {
            return None;
        }
        let in_brackets = || self.digits.strip_prefix('(')?.strip_suffix(')');
        let negated = self.digits.strip_prefix(MINUS_SIGNS).or_else(in_brackets);
        let rest = negated.or_else(|| self.digits.strip_prefix('+'))?;
        self.is_signed = true;
        self.is_negative = negated.is_some();
        Some(rest)
    }

    pub fn is_percentage(&self) -> bool {
        self.is_percentage
    }

    pub fn is_money(&self) -> bool {
        self.currency.is_some()
    }

    /// Whether it is money from a place where nobody writes `1,000` for one.
    pub fn is_english_money(&self) -> bool {
        let is_english = |currency| SIGNS_OF_DECIMAL_POINT.contains(&currency);
        self.currency.is_some_and(is_english) && self.is_currency_first
    }

    /// Whether it is a number under either mark, and not the same one, as `1.234` is.
    pub fn is_ambiguous(&self) -> bool {
        let under_point = self.value_under(Decimal::Point);
        let under_comma = self.value_under(Decimal::Comma);
        under_point.is_some() && under_comma.is_some() && under_point != under_comma
    }

    /// The number as it is written, if the decimal mark is the one given. So `12%` is 12.
    pub fn value_under(&self, decimal: Decimal) -> Option<f64> {
        // Accounts write zero as `$ -`.
        if self.digits.is_empty() && self.is_money() && self.is_negative {
            return Some(0.0);
        }
        let size: f64 = fast_float2::parse(plain_digits(self.digits, decimal)?).ok()?;
        Some(if self.is_negative { -size } else { size })
    }
}

/// A hundredth of a number, as if its decimal mark were moved. Dividing would make `0.7%` differ
/// from `0.007` in the last place.
pub(super) fn hundredth(value: f64) -> f64 {
    let mut buffer = ryu::Buffer::new();
    let moved = format!("{}e-2", buffer.format(value));
    fast_float2::parse(moved).unwrap_or(value / 100.0)
}

/// The currency at either end of some text, and the rest.
fn split_currency(text: &str) -> Option<(&str, &str)> {
    // Most cells are plain, and are spared the search among the names.
    if (text.bytes()).all(|byte| byte.is_ascii_digit() || b"+-.,".contains(&byte)) {
        return None;
    }
    let is_symbol = |letter: char| matches!(letter, '$' | '£'..='¥' | '฿' | '₠'..='₿' | '￥');
    if let Some(rest) = text.strip_prefix(is_symbol) {
        return Some((&text[..text.len() - rest.len()], rest));
    }
    for name in CURRENCY_NAMES {
        if let Some(rest) = text.strip_prefix(name).or_else(|| text.strip_suffix(name)) {
            return Some((name, rest));
        }
    }
    let rest = text.strip_suffix(is_symbol)?;
    Some((&text[rest.len()..], rest))
}

/// Unsigned digits as Rust would write them. Groups of thousands must be well formed.
fn plain_digits(digits: &str, decimal: Decimal) -> Option<String> {
    let (mark, other_mark) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let is_grouper = |letter: char| letter == other_mark || GROUPERS.contains(&letter);

    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let is_grouped_badly = match whole.chars().find(|&letter| is_grouper(letter)) {
        Some(grouper) => !are_thousands(whole, grouper),
        None => false,
    };
    let has_stray_mark = fraction.contains(mark) || fraction.contains(is_grouper);
    if is_grouped_badly || has_stray_mark || whole.starts_with(['-', '−', '+']) {
        return None;
    }

    let mut plain = String::with_capacity(digits.len());
    for letter in digits.chars().filter(|&letter| !is_grouper(letter)) {
        plain.push(match letter {
            ',' => '.',
            '−' => '-',
            other => other,
        });
    }
    Some(plain)
}

/// Whether these are up to three digits with no leading zero, and then groups of exactly three.
/// India's `12,34,567` will do too.
fn are_thousands(whole: &str, grouper: char) -> bool {
    let groups: Vec<&str> = whole.split(grouper).collect();
    let [first, middle @ .., last] = &groups[..] else {
        return false;
    };
    let are_digits = |group: &&str| group.bytes().all(|byte| byte.is_ascii_digit());
    let have_length = |length| middle.iter().all(|group| group.len() == length);
    let are_lakhs = grouper == ',' && first.len() <= 2 && have_length(2);

    groups.iter().all(are_digits)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && (have_length(3) || are_lakhs)
        && last.len() == 3
}
