//! The words of a column's name.

use compact_str::CompactString;
use smallvec::SmallVec;

/// Words that add nothing to what a name means, as in `day_of_the_week` and `record_no`.
const FILLERS: [&str; 14] = [
    "of", "the", "is", "no", "nr", "nbr", "num", "number", "name", "iso", "epi", "mmwr", "fiscal",
    "calendar",
];

/// The runs of letters in a name, in lower case. `storeID_2` has `store` and `id`.
pub(super) struct Words(SmallVec<[CompactString; 2]>);

impl Words {
    pub fn of(name: &str) -> Self {
        let mut words: SmallVec<[CompactString; 2]> = SmallVec::new();
        let mut previous = ' ';
        for letter in name.chars() {
            if letter.is_alphabetic() {
                let rises_in_case = previous.is_lowercase() && letter.is_uppercase();
                match words.last_mut() {
                    Some(word) if previous.is_alphabetic() && !rises_in_case => {
                        word.extend(letter.to_lowercase());
                    }
                    _ => words.push(letter.to_lowercase().collect()),
                }
            }
            previous = letter;
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(CompactString::as_str)
    }

    /// Whether any word is one of these.
    pub fn has(&self, known: &[&str]) -> bool {
        self.0.iter().any(|word| known.contains(&word.as_str()))
    }

    /// Whether the first or the last word is one of these.
    pub fn starts_or_ends_with(&self, known: &[&str]) -> bool {
        let mut ends = [self.0.first(), self.0.last()].into_iter().flatten();
        ends.any(|word| known.contains(&word.as_str()))
    }

    /// Whether the name has some of these words, and no others that mean anything.
    pub fn are_among(&self, known: &[&str]) -> bool {
        let fits = |word: &CompactString| {
            let word = word.as_str();
            known.contains(&word) || FILLERS.contains(&word)
        };
        self.has(known) && self.0.iter().all(fits)
    }
}

#[test]
fn a_name_is_cut_at_marks_digits_and_capitals() {
    assert_eq!(Words::of("storeID_2").0[..], ["store", "id"]);
    assert_eq!(Words::of("Day of Year").0[..], ["day", "of", "year"]);
    assert_eq!(Words::of("HUMID").0[..], ["humid"]);
    assert!(Words::of("...1").0.is_empty());
}
