//! Finding a table's columns by the names that settings give.

use folkmoot::{Message, Setting, message};

use super::reader::{ALIGNED, Table};
use crate::error::Result;
use crate::names::{nearest, quoted, rejoined};

impl Table {
    /// The column of this name, in any letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        let found = self.header.names.find(name);
        found.filter(|&column| !self.columns()[column].is_empty())
    }

    /// Whether the user's file has a column or a source of this name, which may have been left out.
    pub fn had_column(&self, name: &str) -> bool {
        let former = self.reshaped.as_ref();
        let former = former.and_then(|reshaped| reshaped.former_names.find(name));
        former.or(self.find(name)).is_some()
    }

    /// The column of this name. `purpose` says in the error who wanted it, as in "for the model".
    pub fn require(&self, name: &str, purpose: impl Into<Message>) -> Result<usize> {
        if let Some(column) = self.find(name) {
            return Ok(column);
        }

        let what = if self.is_long() {
            "source or column"
        } else {
            "column"
        };
        let mut problem = message!("there is no {what} `{name}` ", purpose);
        if let Some(guess) = nearest(name, self.columns().iter().map(String::as_str)) {
            problem.push(format!(" (did you mean `{guess}`?)"));
        }
        let columns = quoted(self.columns().iter().filter(|name| !name.is_empty()));
        if self.is_long() {
            problem.push(message!("; ", Setting::named("long"), " leaves {columns}"));
        } else {
            problem.push(format!("; the columns are {columns}"));
        }
        if let [only] = self.columns()
            && only.split(' ').any(|word| word == name)
        {
            problem.push(format!("; {ALIGNED}"));
        }
        problem.push(self.heading.advice_for(name).unwrap_or_default());
        Err(self.error(problem))
    }

    /// The names in a setting's list, which was cut at every comma, with those of this table's
    /// columns and the `other` table's [`rejoined`].
    pub fn listed(&self, pieces: &[String], other: Option<&Self>) -> Vec<String> {
        let other_has = |name: &str| other.is_some_and(|other| other.had_column(name));
        rejoined(pieces, |name| self.had_column(name) || other_has(name))
    }

    /// The column that a setting names. The table may lack it only if the `other` table has it.
    pub(super) fn named_by(
        &self,
        setting: &'static str,
        name: &str,
        other: Option<&Self>,
    ) -> Result<Option<usize>> {
        let other_has_it = other.is_some_and(|other| other.had_column(name));
        if other_has_it || self.had_column(name) {
            return Ok(self.find(name));
        }
        let column = self.require(name, message!("for ", Setting::named(setting)))?;
        Ok(Some(column))
    }
}
