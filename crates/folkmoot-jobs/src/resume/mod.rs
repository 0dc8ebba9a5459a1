//! What `detect` and `forecast` share in order to go on from a saved state.

mod memory;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use folkmoot::network::Policy;
use folkmoot_files::names::{Names, quoted};
use folkmoot_files::state::StateFile;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::memory::{Likeness, Memory, Place, Recall};
use crate::phrases::counted;
use crate::{Error, NetworkUsed, Result};

const DEFAULT_REMEMBER: usize = 10_000;
/// The numbers in all the rows that are remembered or waiting.
pub(crate) const MOST_REMEMBERED: usize = 50_000_000;

/// How a run goes on from an earlier one.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Resuming")]
pub struct StateOptions {
    /// Go on from this file if it exists, and save to it. Rows seen before are not learnt from twice
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// The rows of each series that the state remembers (default 10000)
    #[arg(long, value_name = "ROWS")]
    pub remember: Option<usize>,
}

impl StateOptions {
    pub(crate) fn lock(&self, command: &'static str) -> Result<Option<StateFile>> {
        match (&self.state, self.remember) {
            (None, Some(_)) => Err(Error::input("--remember needs --state")),
            (_, Some(0)) => Err(Error::input("--remember must be 1 or more")),
            (state, _) => state
                .as_deref()
                .map(|path| StateFile::lock(path, command))
                .transpose(),
        }
    }
}

/// The part of a state that says how it was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    /// By flag.
    settings: BTreeMap<String, Value>,
    /// The network in words, and a number that changes with its weights.
    network: Option<(String, f64)>,
    /// Kept from run to run, unless it is given again.
    pub remember: usize,
}

impl Header {
    pub fn new<'a>(
        settings: impl IntoIterator<Item = (&'a str, Value)>,
        network: Option<(&Policy, &NetworkUsed)>,
        options: &StateOptions,
        saved: Option<&Self>,
    ) -> Self {
        let describe = |(policy, used): (&Policy, &NetworkUsed)| {
            let graph = used
                .graph
                .iter()
                .map(|graph| format!("--graph {graph} "))
                .collect::<String>();
            let words = format!(
                "{graph}--weights {}{} (seed {})",
                used.weights,
                if used.directed { " --directed" } else { "" },
                used.seed
            );
            (
                words,
                policy
                    .weights()
                    .map(|(from, to, weight)| {
                        weight * ((from + 1) as f64 * (to as f64 + 0.5).sqrt()).sin()
                    })
                    .sum(),
            )
        };
        Self {
            settings: settings
                .into_iter()
                .map(|(flag, value)| (flag.to_owned(), value))
                .collect(),
            network: network.map(describe),
            remember: options
                .remember
                .or(saved.map(|saved| saved.remember))
                .unwrap_or(DEFAULT_REMEMBER),
        }
    }

    /// Fails, naming them, if any settings are not those saved.
    pub fn check(&self, saved: &Self, file: &StateFile) -> Result<()> {
        let show = |value: &Value| match value {
            Value::Null => "not given".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let before = |flag: &String| saved.settings.get(flag).unwrap_or(&Value::Null);
        let changed = self
            .settings
            .iter()
            .filter(|(flag, value)| before(flag) != *value);
        let mut changes: Vec<String> = changed
            .map(|(flag, value)| {
                format!(
                    "--{flag} was {} and is now {}",
                    show(before(flag)),
                    show(value)
                )
            })
            .collect();
        match (&saved.network, &self.network) {
            (None, None) => {}
            (Some((_, before)), Some((_, now))) if (before - now).abs() <= 1e-7 => {}
            (before, now) => {
                let [before, now] = [before, now].map(|network| {
                    network
                        .as_ref()
                        .map_or("central, with no --graph", |(words, _)| words)
                });
                changes.push(format!(
                    "the network's weights differ: it was {before} and is now {now}"
                ));
            }
        }
        if changes.is_empty() {
            Ok(())
        } else {
            Err(different(file, &changes.join("; ")))
        }
    }
}

fn different(file: &StateFile, how: &str) -> Error {
    Error::in_file(
        file.path(),
        format!(
            "the settings differ from the saved ones: {how}. Use those, or start a new state file"
        ),
    )
}

/// The place among `now` of each saved name, which must be the same names in some order.
pub(crate) fn same_names(
    kind: &str,
    saved: &[String],
    now: &[String],
    file: &StateFile,
) -> Result<Vec<usize>> {
    let (present, known) = (
        Names::new(now.iter().cloned()),
        Names::new(saved.iter().cloned()),
    );
    match saved
        .iter()
        .map(|name| present.find(name))
        .collect::<Option<Vec<usize>>>()
    {
        Some(places) if saved.len() == now.len() => Ok(places),
        _ => {
            let (gone, new) = (
                quoted(saved.iter().filter(|name| present.find(name).is_none())),
                quoted(now.iter().filter(|name| known.find(name).is_none())),
            );
            Err(different(
                file,
                &format!(
                    "the {kind} must stay the same, but [{gone}] are missing and [{new}] are new"
                ),
            ))
        }
    }
}

/// What became of the rows of a run with a state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Resumed {
    /// Rows that no earlier run had.
    pub new_rows: u64,
    /// Rows that were remembered, and are shown as they were first issued.
    pub seen_rows: u64,
    /// Rows older than any that are remembered, which are left out of the results.
    pub skipped_rows: u64,
    /// Seen rows whose values are not what they were.
    pub revised_rows: u64,
    /// New rows whose time is no later than one that an earlier run had.
    pub out_of_order_rows: u64,
}

impl Resumed {
    pub(crate) fn add(&mut self, other: Self) {
        self.new_rows += other.new_rows;
        self.seen_rows += other.seen_rows;
        self.skipped_rows += other.skipped_rows;
        self.revised_rows += other.revised_rows;
        self.out_of_order_rows += other.out_of_order_rows;
    }

    pub(crate) fn notes(self, has_time: bool) -> impl Iterator<Item = String> {
        let counts = [
            (self.seen_rows, "Seen before, and shown as first issued"),
            (
                self.skipped_rows,
                "Older than the state remembers, and skipped",
            ),
            (
                self.revised_rows,
                "Changed since they were first seen, which changes nothing",
            ),
            (
                self.out_of_order_rows,
                "Taken as new rounds, though an earlier run had reached their time",
            ),
        ];
        let notes = counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, what)| format!("{what}: {}.", counted(count, "row")));
        notes.chain(
            (!has_time)
                .then(|| "There is no time column, so every row is new to the state.".to_owned()),
        )
    }
}
