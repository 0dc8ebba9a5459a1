//! Finding columns, agents and labels by the names that people give them.

use std::collections::HashMap;

use ahash::RandomState;
use compact_str::CompactString;
use folkmoot::short_list;
use unicode_normalization::UnicodeNormalization;

use crate::text::excerpt;

/// The least Jaro-Winkler similarity, out of 1, at which a name is offered for a mistyped one.
const MIN_SIMILARITY: f64 = 0.75;

/// A name in a list may hold one comma fewer than this.
const MAX_PIECES: usize = 32;

/// The ways to spell the two labels of a switch, which are all one.
const SWITCH_LABELS: [[&str; 4]; 2] = [["1", "true", "on", "yes"], ["0", "false", "off", "no"]];

/// A name without what makes like ones differ: letter case, and Unicode's several ways to write one
/// letter.
pub(crate) fn folded(name: &str) -> String {
    folded_key(name).into()
}

/// The same in a string that needs no memory of its own if it is short.
fn folded_key(name: &str) -> CompactString {
    let name = without_zero_fraction(name);
    if !name.is_ascii() {
        return name.nfkc().collect::<String>().to_lowercase().into();
    }
    let mut key = CompactString::new(name);
    key.make_ascii_lowercase();
    key
}

/// Whether two texts are one label.
pub(crate) fn are_same(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return without_zero_fraction(one).eq_ignore_ascii_case(without_zero_fraction(other));
    }
    one == other || folded(one) == folded(other)
}

/// A spreadsheet writes the name 1 as 1.0.
pub(crate) fn without_zero_fraction(name: &str) -> &str {
    match name.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => whole,
        _ => name,
    }
}

/// The whole number in a Parquet decimal as version 0.1.0 saved it, such as `1.` or `1.000`.
pub fn whole_decimal(saved: &str) -> Option<&str> {
    let (whole, fraction) = saved.split_once('.')?;
    let is_whole = whole.parse::<i128>().is_ok() && fraction.bytes().all(|digit| digit == b'0');
    is_whole.then_some(whole)
}

/// A list of names that can be searched: exactly, or else in any letter case if only one name fits.
#[derive(Debug, Clone, Default)]
pub struct Names {
    list: Vec<String>,
    exact: HashMap<CompactString, usize, RandomState>,
    /// `None` where several names fold to the same text.
    folded: HashMap<CompactString, Option<usize>, RandomState>,
}

impl Names {
    /// The names, in the order given.
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        let names = names.into_iter();
        let (count, _) = names.size_hint();
        let mut all = Self::default();
        all.list.reserve(count);
        all.exact.reserve(count);
        all.folded.reserve(count);
        for name in names {
            all.push(name);
        }
        all
    }

    fn push(&mut self, name: String) -> usize {
        let index = self.list.len();
        self.exact.entry(name.as_str().into()).or_insert(index);
        self.folded
            .entry(folded_key(&name))
            .and_modify(|only| *only = None)
            .or_insert(Some(index));
        self.list.push(name);
        index
    }

    /// The index of a name.
    pub fn find(&self, name: &str) -> Option<usize> {
        match self.exact.get(name) {
            Some(&index) => Some(index),
            None => self.folded.get(&folded_key(name.trim())).copied().flatten(),
        }
    }

    /// The index of a name exactly as written, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> usize {
        match self.exact.get(name) {
            Some(&index) => index,
            None => self.push(name.to_owned()),
        }
    }

    /// The names.
    pub fn list(&self) -> &[String] {
        &self.list
    }
}

/// The names in a list that was cut at every comma, though a name may hold some.
///
/// Neighbouring pieces are joined where they spell a known name, the longest first, unless each is
/// a known name itself. Double quotes around a name join its pieces whatever is known.
pub fn rejoined(pieces: &[String], is_known: impl Fn(&str) -> bool) -> Vec<String> {
    // A space after a comma is how a name is written, and not how a list is.
    let stands_alone = |piece: &String| !piece.starts_with(' ') && is_known(piece);
    if pieces.iter().all(stands_alone) {
        return pieces.to_vec();
    }

    let name_of = |run: &[String]| {
        let joined = run.join(",");
        let is_a_list = run.len() > 1 && run.iter().all(stands_alone);
        if !is_a_list && is_known(&joined) {
            return Some(joined);
        }
        let inside = joined.trim().strip_prefix('"')?.strip_suffix('"')?;
        (!inside.contains('"')).then(|| inside.to_owned())
    };

    let mut names = Vec::new();
    let mut rest = pieces;
    while let Some(first) = rest.first() {
        let mut lengths = (1..=rest.len().min(MAX_PIECES)).rev();
        let longest = lengths.find_map(|length| Some((length, name_of(&rest[..length])?)));
        let (length, name) = longest.unwrap_or_else(|| (1, first.clone()));
        names.push(name);
        rest = &rest[length..];
    }
    names
}

/// The same for at least two new names. A comma is part of one inside double quotes or brackets,
/// or before a space if the list has other commas without one.
pub fn rejoined_by_form(pieces: &[String]) -> Vec<String> {
    let follows_space = |piece: &String| piece.starts_with(' ');
    let is_spaced_list = pieces.iter().skip(1).all(follows_space);
    let is_open = |name: &str| name.matches(['(', '[']).count() > name.matches([')', ']']).count();

    let mut names: Vec<String> = Vec::new();
    for piece in rejoined(pieces, |_| false) {
        match names.last_mut() {
            Some(name) if is_open(name) || (follows_space(&piece) && !is_spaced_list) => {
                name.push(',');
                name.push_str(&piece);
            }
            _ => names.push(piece),
        }
    }
    names
}

/// Names in backquotes, cut short if there are many.
pub fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    short_list(names.into_iter().map(|name| excerpt(name.as_ref())))
}

/// The choice most like a mistyped name, if any is close.
pub fn nearest<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let mut best = None;
    let mut best_similarity = MIN_SIMILARITY.next_up();
    for choice in choices {
        let similarity = strsim::jaro_winkler(&name, &choice.to_lowercase());
        if similarity >= best_similarity {
            best = Some(choice);
            best_similarity = similarity;
        }
    }
    best
}

/// Class labels in order of first appearance. Letter case does not matter, and `1.0` is `1`.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    list: Vec<String>,
    by_spelling: HashMap<CompactString, usize, RandomState>,
    by_meaning: HashMap<CompactString, usize, RandomState>,
    /// Each later spelling of a label, with that label's index.
    respelt: Vec<(String, usize)>,
    /// The index that was given last.
    last: usize,
}

impl Labels {
    /// Labels that are known to be distinct. If they are just `True` and `False` or the like, `1`
    /// and `0` are other spellings of them.
    pub fn new(known: &[String]) -> Self {
        let mut labels = Self {
            list: known.to_vec(),
            ..Self::default()
        };
        for (index, label) in known.iter().enumerate() {
            labels.by_spelling.insert(label.into(), index);
            labels.by_meaning.entry(folded_key(label)).or_insert(index);
        }

        // This comes last, since `1.000` is a thousand if there is a `1` as well.
        for (index, label) in known.iter().enumerate() {
            if let Some(whole) = whole_decimal(label) {
                labels.by_meaning.entry(whole.into()).or_insert(index);
            }
        }

        let index_of = |words: [&str; 4]| {
            let mut known = words.iter().filter_map(|word| labels.by_meaning.get(*word));
            known.next().copied()
        };
        if let ([Some(on), Some(off)], 2) = (SWITCH_LABELS.map(index_of), known.len()) {
            for (words, index) in SWITCH_LABELS.into_iter().zip([on, off]) {
                let spellings = words.map(|word| (word.into(), index));
                labels.by_meaning.extend(spellings);
            }
        }
        labels
    }

    /// The index of a label, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, label: &str) -> usize {
        // Labels come in runs, and the keys of series in turn.
        // Both are quicker to see than to hash.
        let is_at = |index: usize| self.list.get(index).is_some_and(|known| known == label);
        if !is_at(self.last) {
            let next = self.last + 1;
            self.last = if is_at(next) {
                next
            } else {
                self.look_up(label)
            };
        }
        self.last
    }

    fn look_up(&mut self, label: &str) -> usize {
        // Folding is slow, so each spelling is folded only once.
        if let Some(&index) = self.by_spelling.get(label) {
            return index;
        }

        let next_index = self.list.len();
        let index = *self
            .by_meaning
            .entry(folded_key(label))
            .or_insert(next_index);
        if index == next_index {
            self.list.push(label.to_owned());
        } else {
            self.respelt.push((label.to_owned(), index));
        }
        self.by_spelling.insert(label.into(), index);
        index
    }

    /// The labels, each as it was first spelt.
    pub fn list(&self) -> &[String] {
        &self.list
    }

    /// A sentence on the spellings that were taken for another, if any were.
    pub fn respelling_note(&self) -> Option<String> {
        if self.respelt.is_empty() {
            return None;
        }

        let mut pairs = Vec::new();
        for (spelling, index) in &self.respelt {
            let first_spelling = excerpt(&self.list[*index]);
            pairs.push(format!("{} as {first_spelling}", excerpt(spelling)));
        }
        Some(format!(
            "Labels were read as others: {}.",
            short_list(pairs)
        ))
    }
}
