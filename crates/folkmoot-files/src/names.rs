//! Finding columns, agents and labels by the names that people give them.

use std::collections::HashMap;

use folkmoot::short_list;
use unicode_normalization::UnicodeNormalization;

use crate::text::excerpt;

/// A name without what makes like ones differ: letter case, and Unicode's several ways to write one letter.
fn folded(name: &str) -> String {
    // A spreadsheet writes the name 1 as 1.0.
    let whole = name
        .split_once(['.', ','])
        .filter(|(whole, zeros)| whole.parse::<i64>().is_ok() && matches!(*zeros, "0" | "00"));
    let name = whole.map_or(name, |(whole, _)| whole);
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkc().collect::<String>().to_lowercase()
    }
}

/// A list of names that can be searched: exactly, or else in any letter case if only one name fits.
#[derive(Debug, Clone, Default)]
pub struct Names {
    list: Vec<String>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, Option<usize>>,
}

impl Names {
    /// The names, in the order given.
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|name| all.push(name));
        all
    }

    fn push(&mut self, name: String) {
        let index = self.list.len();
        self.exact.entry(name.clone()).or_insert(index);
        self.folded
            .entry(folded(&name))
            .and_modify(|only| *only = None)
            .or_insert(Some(index));
        self.list.push(name);
    }

    /// The index of a name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact
            .get(name)
            .copied()
            .or_else(|| *self.folded.get(&folded(name.trim()))?)
    }

    /// The index of a name exactly as written, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> usize {
        self.exact.get(name).copied().unwrap_or_else(|| {
            self.push(name.to_owned());
            self.list.len() - 1
        })
    }

    /// The names.
    pub fn list(&self) -> &[String] {
        &self.list
    }
}

/// Names in backquotes, cut short if there are many.
pub fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    short_list(names.into_iter().map(|name| excerpt(name.as_ref())))
}

/// The choice most like a mistyped name, if any is close.
pub fn nearest<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = choices
        .into_iter()
        .map(|choice| (strsim::jaro_winkler(&name, &choice.to_lowercase()), choice));
    scored
        .filter(|(score, _)| *score > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

/// Class labels in order of first appearance. Letter case does not matter, and `1.0` is `1`.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    list: Vec<String>,
    by_spelling: HashMap<String, usize>,
    by_meaning: HashMap<String, usize>,
    respelt: Vec<(String, usize)>,
}

impl Labels {
    /// Labels that are known to be distinct.
    pub fn new(known: &[String]) -> Self {
        let mut labels = Self {
            list: known.to_vec(),
            ..Self::default()
        };
        for (index, label) in known.iter().enumerate() {
            labels.by_spelling.insert(label.clone(), index);
            labels.by_meaning.entry(folded(label)).or_insert(index);
        }
        labels
    }

    /// The index of a label, which is added if it is new.
    pub fn intern(&mut self, label: &str) -> usize {
        if let Some(&index) = self.by_spelling.get(label) {
            return index;
        }
        let index = *self
            .by_meaning
            .entry(folded(label))
            .or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(label.to_owned());
        } else {
            self.respelt.push((label.to_owned(), index));
        }
        self.by_spelling.insert(label.to_owned(), index);
        index
    }

    /// The labels, each as it was first spelt.
    pub fn list(&self) -> &[String] {
        &self.list
    }

    /// A sentence on the spellings that were taken for another, if any were.
    pub fn respelling_note(&self) -> Option<String> {
        let pairs = self
            .respelt
            .iter()
            .map(|(label, index)| format!("{} as {}", excerpt(label), excerpt(&self.list[*index])));
        (!self.respelt.is_empty())
            .then(|| format!("Labels were read as others: {}.", short_list(pairs)))
    }
}
