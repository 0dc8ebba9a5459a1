//! What every command reports.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

/// The contents of `summary.json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary<Results> {
    /// The command's name.
    pub command: &'static str,
    /// Folkmoot's version.
    pub version: &'static str,
    /// The answer, in a sentence or two.
    pub headline: String,
    /// What a user should know about the input or the result.
    pub notes: Vec<String>,
    /// The command's own results, whose keys stand beside these.
    #[serde(flatten)]
    pub results: Results,
    /// The other result files.
    pub files: Vec<String>,
    /// The hidden file that goes with them, and shows a later run whether they were edited.
    pub record: &'static str,
    /// The folder that holds them. It is empty if the job was given a sink in memory.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// Values in order, which JSON holds as an object keyed by their names.
#[derive(Debug, Clone, PartialEq)]
pub struct ByName<T>(pub Vec<(String, T)>);

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
