//! The values that a user says are missing.

use folkmoot::{Message, Setting, message};

use super::options::Decimal;
use super::spelling::Spelling;
use crate::names::rejoined;

/// A longer cell is a remark, and no code for a missing value.
const MAX_WORD_BYTES: usize = 40;

/// Words such as `ERR` and numbers such as −999, which stand where there is no value.
#[derive(Debug, Clone, Default)]
pub(super) struct MissingValues {
    /// Each as it was given, in lower case.
    texts: Vec<String>,
    /// Those that are numbers, which match however a cell spells them.
    numbers: Vec<f64>,
    /// Lists such as `9,999`, which could have been meant as one number.
    doubtful_lists: Vec<String>,
    /// Numbers such as `-999,9`, which could have been meant as a list.
    pub doubtful_numbers: Vec<String>,
}

impl MissingValues {
    /// Each of the `lists` has commas between its values, unless it is one number under the
    /// table's decimal mark.
    pub fn new(lists: &[String], decimal: Option<Decimal>) -> Self {
        let mut missing = Self::default();
        for list in lists {
            let list = list.trim();
            let is_number = |mark| Spelling::of(list).value_under(mark).is_some();
            let may_be_number = is_number(Decimal::Point) || is_number(Decimal::Comma);

            if !list.contains(',') || !may_be_number {
                // A phrase may hold a comma, and no harm comes of looking for its pieces too.
                missing.texts.push(list.to_lowercase());
            } else if decimal == Some(Decimal::Comma) && is_number(Decimal::Comma) {
                missing.doubtful_numbers.push(list.to_owned());
                missing.add(list, decimal);
                continue;
            } else {
                missing.doubtful_lists.push(list.to_owned());
            }

            let pieces: Vec<String> = list.split(',').map(str::to_owned).collect();
            for value in rejoined(&pieces, |_| false) {
                missing.add(value.trim(), decimal);
            }
        }
        missing.texts.sort();
        missing.texts.dedup();
        missing
    }

    fn add(&mut self, value: &str, decimal: Option<Decimal>) {
        self.texts.push(value.to_lowercase());

        let spelling = Spelling::of(value);
        let marks = [decimal, Some(Decimal::Point), Some(Decimal::Comma)];
        let mut marks = marks.into_iter().flatten();
        if !spelling.is_percentage() {
            let number = marks.find_map(|mark| spelling.value_under(mark));
            self.numbers.extend(number);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Whether a trimmed cell is one of them, letter for letter in any case.
    pub fn has_text(&self, cell: &str) -> bool {
        if cell.is_ascii() {
            self.texts
                .iter()
                .any(|text| cell.eq_ignore_ascii_case(text))
        } else {
            !self.is_empty() && self.texts.contains(&cell.to_lowercase())
        }
    }

    #[inline]
    pub fn has_number(&self, value: f64) -> bool {
        self.numbers.contains(&value)
    }

    /// Whether a label is one of them. `-1.0` is `-1`.
    pub fn has_label(&self, cell: &str) -> bool {
        let is_number = || fast_float2::parse(cell).is_ok_and(|value| self.has_number(value));
        !self.is_empty() && (self.has_text(cell) || is_number())
    }

    /// Whether a cell spells out what was taken for a list, which then was none.
    pub fn was_taken_for_list(&self, cell: &str) -> bool {
        self.doubtful_lists.iter().any(|list| list == cell)
    }
}

/// What to add to the error for a cell that is no number, among others that are.
pub(super) fn advice_on(cell: &str) -> Option<Message> {
    let has_digits = cell.contains(|letter: char| letter.is_ascii_digit());
    let is_word = cell.starts_with(char::is_alphabetic) || cell.starts_with('#') || !has_digits;
    if !is_word || cell.len() > MAX_WORD_BYTES || cell.contains('\n') {
        return None;
    }

    let meaning = match cell {
        "-" => "no value and not zero",
        _ => "no value",
    };
    let setting = Setting::text("missing", cell);
    Some(message!(", or give ", setting, " if it means {meaning}"))
}
