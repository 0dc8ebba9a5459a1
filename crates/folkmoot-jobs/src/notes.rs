//! What a user should know about a run, besides its results.

use folkmoot::{Message, Wording};

/// Notes in the order in which they came up.
#[derive(Debug, Default)]
pub(crate) struct Notes(Vec<Message>);

impl Notes {
    /// Adds a note.
    pub fn push(&mut self, note: impl Into<Message>) {
        self.0.push(note.into());
    }

    /// Adds a note unless it is there already.
    pub fn push_once(&mut self, note: impl Into<Message>) {
        let note = note.into();
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    /// Adds several notes.
    pub fn extend(&mut self, notes: impl IntoIterator<Item: Into<Message>>) {
        self.0.extend(notes.into_iter().map(Into::into));
    }

    /// The notes, with their settings spelt as a front spells them.
    pub fn worded(&self, wording: Wording) -> Vec<String> {
        self.0.iter().map(|note| note.worded(wording)).collect()
    }
}

impl IntoIterator for Notes {
    type Item = Message;
    type IntoIter = std::vec::IntoIter<Message>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
