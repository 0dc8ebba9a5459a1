//! What a column's name suggests.

use super::vocabulary as known;
use crate::table::name_words::Words;
use crate::table::reader::Table;

/// A column's name.
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub words: Words,
}

impl<'a> Name<'a> {
    pub fn new(text: &'a str) -> Self {
        let words = Words::of(text);
        Self { text, words }
    }

    /// Whether it says only these words. With a digit, as in `node2`, it is one sensor of several.
    pub fn is_only(&self, words: &[&str]) -> bool {
        self.words.are_among(words) && !self.text.contains(|letter: char| letter.is_ascii_digit())
    }

    /// As pandas' `Unnamed: 0.1` and `__index_level_0__` do, whatever the column holds.
    pub fn marks_an_index(&self) -> bool {
        self.words.are_among(&["unnamed"]) || self.text.starts_with("__index_level_")
    }

    /// As in `store_id`, `sku` and `store_nbr`.
    pub fn is_an_id(&self) -> bool {
        let words = &self.words;
        let is_numbered = words.has(known::GROUP) && words.starts_or_ends_with(known::NUMBERED);
        words.starts_or_ends_with(known::ID) || words.are_among(known::ID_ALONE) || is_numbered
    }

    /// As in `RECORD`, `S.No`, `#` and R's `X`.
    pub fn is_a_counter(&self) -> bool {
        let is_a_mark = matches!(self.text, "#" | "...1") || known::MADE_UP.contains(&self.text);
        is_a_mark || self.text.eq_ignore_ascii_case("s.no") || self.is_only(known::COUNTER)
    }

    /// As in `Time (s)`, `millis` and `t_ms`, but not in `response time`.
    pub fn is_a_clock(&self) -> bool {
        let is_clockwork = self.words.has(known::CLOCK) || self.words.has(known::CLOCK_UNIT);
        is_clockwork && self.is_only(&[known::CLOCK, known::CLOCK_UNIT, &["t"]].concat())
    }

    /// As in `ETS-lo-80` and `ETS-hi-97.5`, which statsforecast and neuralforecast write.
    pub fn is_an_interval_s_end(&self) -> bool {
        let Some((rest, level)) = self.text.rsplit_once('-') else {
            return false;
        };
        (rest.ends_with("-lo") || rest.ends_with("-hi")) && level.parse::<f64>().is_ok()
    }

    /// The most that a calendar field of this name can be. `day_of_year` has the larger of two.
    pub fn calendar_limit(&self) -> Option<f64> {
        let fields = known::CALENDAR.iter();
        let named = fields.clone().filter(|(words, _)| self.words.has(words));
        let limit = named.map(|&(_, most)| most).reduce(f64::max)?;

        // DuckDB calls a column `year(date)`.
        let mut all_words = vec!["date"];
        all_words.extend(fields.flat_map(|(words, _)| *words));
        if self.words.are_among(&all_words) {
            Some(limit)
        } else {
            None
        }
    }

    /// Whether the table's other columns make it a calendar field.
    pub fn is_calendar_in(&self, table: &Table) -> bool {
        let mut others = table.columns().iter();
        self.is_only(known::CALENDAR_IN_COMPANY)
            && others.any(|other| Name::new(other).is_only(known::YEAR_OR_HOUR))
    }
}

/// Whether a name is one that programs give to the numbers of the rows.
pub(in crate::table) fn is_a_row_number(text: &str) -> bool {
    let name = Name::new(text);
    let is_made_up = text == "...1" || known::MADE_UP.contains(&text);
    is_made_up || name.marks_an_index() || name.is_only(known::INDEX)
}

/// Whether a name is that of the levels of quantiles, as `quantile_level` and `tau` are.
pub(in crate::table) fn names_levels(name: &str) -> bool {
    let words = Words::of(name);
    words.has(&["quantile", "quantiles"]) || words.are_among(&["q", "tau"])
}

/// Whether a name says how far ahead a forecast is, as `h` and `lead_time` do.
pub(in crate::table) fn is_a_horizon(name: &str) -> bool {
    let words = Words::of(name);
    let says_no_more = || words.are_among(&[known::HORIZON_ALONE, known::BESIDE_HORIZON].concat());
    words.has(known::HORIZON) || (words.has(known::HORIZON_ALONE) && says_no_more())
}
