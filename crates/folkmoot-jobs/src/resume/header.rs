//! The part of a state that says how it was made, so that a run with other settings is refused.

use std::collections::BTreeMap;

use folkmoot::network::{Policy, Weighting};
use folkmoot::{Message, Setting, message};
use folkmoot_files::names::{Names, quoted, whole_decimal};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::{Series, TimeHabits};
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::StateOptions;
use crate::network_options::NetworkUsed;

const DEFAULT_REMEMBER: usize = 10_000;
/// The settings that a state which lacks them may gain, since what it has learnt holds under them.
const MAY_BE_ADDED: [&str; 2] = ["issued_every", "keep_outliers"];
/// Fingerprints this close are of the same weights, worked out with other rounding.
const FINGERPRINT_TOLERANCE: f64 = 1e-7;

/// How a state was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    /// By [`stored_key`].
    settings: BTreeMap<String, Value>,
    /// The fields of the options that those are. Only this run's header has them.
    #[serde(skip)]
    fields: Vec<&'static str>,
    network: Option<StoredNetwork>,
    /// Under `fastest` weights, a fingerprint of the links alone. The search for those weights may
    /// end elsewhere in another release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    searched_links: Option<f64>,
    /// Kept from run to run, unless it is given again.
    pub remember: usize,
    /// The columns that were found not to be data. One new row cannot show that a column counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// How the times were written. One new row cannot show whether its day or its month is first.
    #[serde(default, skip_serializing_if = "TimeHabits::are_none")]
    pub times: TimeHabits,
}

/// The key under which a field of the options is stored.
fn stored_key(field: &str) -> String {
    field.replace('_', "-")
}

impl Header {
    /// The header of this run. `settings` are those that may not change, by their fields' names.
    pub fn new(
        settings: impl IntoIterator<Item = (&'static str, Value)>,
        network: Option<(&Policy, &NetworkUsed)>,
        table: &Series,
        options: &StateOptions,
        saved: Option<&Self>,
    ) -> Self {
        let saved_remember = saved.map_or(DEFAULT_REMEMBER, |saved| saved.remember);
        let mut header = Self {
            settings: BTreeMap::new(),
            fields: Vec::new(),
            network: network.map(|(policy, used)| StoredNetwork::new(policy, used)),
            searched_links: network.and_then(|(policy, used)| searched_links(policy, used)),
            remember: options.remember.unwrap_or(saved_remember),
            left_out: left_out(table, saved),
            times: time_habits(table, saved),
        };
        for (field, value) in settings {
            header.settings.insert(stored_key(field), value);
            header.fields.push(field);
        }
        header.fields.sort_unstable();
        header
    }

    /// Fails, naming them, if any settings are not those saved.
    pub fn check(&self, saved: &Self, file: &StateFile) -> Result<()> {
        let mut changes = Vec::new();
        for field in &self.fields {
            let before = saved.value(field);
            let now = self.value(field);
            let is_added = before.is_null() && MAY_BE_ADDED.contains(field);
            if before != now && !is_added {
                let before = in_words(before);
                let now = in_words(now);
                let setting = Setting::named(field);
                changes.push(message!(setting, " was {before} and is now {now}"));
            }
        }

        if !self.has_the_network_of(saved) {
            changes.push(message!(
                "the network's weights differ: it was ",
                saved.network_in_words(),
                " and is now ",
                self.network_in_words()
            ));
        }

        if changes.is_empty() {
            return Ok(());
        }
        Err(settings_differ(file, Message::join(changes, "; ")))
    }

    fn has_the_network_of(&self, saved: &Self) -> bool {
        let (Some(before), Some(now)) = (&saved.network, &self.network) else {
            return saved.network.is_none() && self.network.is_none();
        };
        if before.has_the_weights_of(now) {
            return true;
        }
        match (saved.searched_links, self.searched_links) {
            (Some(saved_links), Some(links)) => are_alike(saved_links, links),
            // Release 0.1.0 kept no fingerprint of the links.
            (None, Some(_)) => before.has_the_description_of(now),
            (_, None) => false,
        }
    }

    /// Each setting's field and value.
    pub fn settings(&self) -> impl Iterator<Item = (String, Value)> {
        let all = self.settings.iter();
        all.map(|(key, value)| (key.replace('-', "_"), value.clone()))
    }

    fn value(&self, field: &str) -> &Value {
        let stored = self.settings.get(&stored_key(field));
        stored.unwrap_or(&Value::Null)
    }

    fn network_in_words(&self) -> Message {
        match &self.network {
            Some(network) => network.in_words(),
            None => message!("central, with no ", Setting::named("graph")),
        }
    }
}

/// The columns that this run or an earlier one left out, unless this run has them as data.
fn left_out(table: &Series, saved: Option<&Header>) -> Vec<String> {
    let columns: Vec<usize> = table.left_out().iter().map(|left| left.column).collect();
    let mut names = table.names(&columns);
    names.retain(|name| !name.is_empty());

    let earlier = saved.iter().flat_map(|saved| &saved.left_out);
    let absent = earlier.filter(|name| table.table.find(name).is_none());
    names.extend(absent.cloned());
    names
}

fn time_habits(table: &Series, saved: Option<&Header>) -> TimeHabits {
    let own = table.state_times().map(|times| &times.habits);
    let habits = own.or(saved.map(|saved| &saved.times));
    habits.cloned().unwrap_or_default()
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Null => "not given".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A network's description, `[--graph G ]--weights W[ --directed] (seed S)`, and its fingerprint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct StoredNetwork(String, f64);

impl StoredNetwork {
    fn new(policy: &Policy, used: &NetworkUsed) -> Self {
        let mut description = String::new();
        if let Some(graph) = &used.graph {
            description += &format!("--graph {graph} ");
        }
        description += &format!("--weights {}", used.weights);
        if used.directed {
            description += " --directed";
        }
        description += &format!(" (seed {})", used.seed);
        Self(description, fingerprint(policy.weights()))
    }

    /// Only the weights count, so a graph may be renamed or given as a file.
    fn has_the_weights_of(&self, other: &Self) -> bool {
        let Self(_, own) = self;
        let Self(_, others) = other;
        are_alike(*own, *others)
    }

    fn has_the_description_of(&self, other: &Self) -> bool {
        let Self(own, _) = self;
        let Self(others, _) = other;
        own == others
    }

    /// The description, with its settings left for the front to spell.
    fn in_words(&self) -> Message {
        let Self(description, _) = self;
        let Some((flags, seed)) = description.rsplit_once(" (") else {
            return description.as_str().into();
        };
        let Some((graph, weights)) = flags.split_once("--weights ") else {
            return description.as_str().into();
        };

        let mut settings = Vec::new();
        if let Some(graph) = graph.strip_prefix("--graph ") {
            settings.push(Setting::text("graph", graph.trim_end()));
        }
        let without_direction = weights.trim_end_matches(" --directed");
        settings.push(Setting::text("weights", without_direction));
        if without_direction != weights {
            settings.push(Setting::switch("directed"));
        }

        let settings = Message::join(settings.into_iter().map(Message::from), " ");
        message!(settings, " ({seed}")
    }
}

/// A number that changes with any weight.
///
/// A hash would also change with the last bit of a weight that a solver found on another processor.
/// This is a weighted sum instead, so rounding moves it only a little. The sine gives each link a
/// coefficient with no pattern, so that moving weight from one link to another does not cancel.
fn fingerprint(weights: impl Iterator<Item = (usize, usize, f64)>) -> f64 {
    let term = |(from, to, weight): (usize, usize, f64)| {
        let angle = (from + 1) as f64 * (to as f64 + 0.5).sqrt();
        weight * angle.sin()
    };
    weights.map(term).sum()
}

fn searched_links(policy: &Policy, used: &NetworkUsed) -> Option<f64> {
    let links = policy.weights().filter(|(from, to, _)| from != to);
    let is_searched = used.weights == Weighting::Fastest.to_string();
    is_searched.then(|| fingerprint(links.map(|(from, to, _)| (from, to, 1.0))))
}

fn are_alike(fingerprint: f64, other: f64) -> bool {
    (fingerprint - other).abs() <= FINGERPRINT_TOLERANCE
}

pub(crate) fn settings_differ(file: &StateFile, how: impl Into<Message>) -> Error {
    let message = message!(
        "the settings differ from the saved ones: ",
        how,
        ". Use those, or start a new state file"
    );
    Error::in_file(file.path(), message)
}

/// The place among `now` of each saved name. They must be the same names, in some order.
pub(crate) fn same_names(
    kind: &str,
    saved: &[String],
    now: &[String],
    file: &StateFile,
) -> Result<Vec<usize>> {
    let present = Names::new(now.iter().cloned());
    let known = Names::new(saved.iter().cloned());
    let place_of = |name: &String| {
        let whole = whole_decimal(name).filter(|whole| known.find(whole).is_none());
        present.find(name).or_else(|| present.find(whole?))
    };
    let places: Option<Vec<usize>> = saved.iter().map(place_of).collect();
    if let Some(places) = places
        && saved.len() == now.len()
    {
        return Ok(places);
    }

    let missing = quoted(saved.iter().filter(|name| present.find(name).is_none()));
    let new = quoted(now.iter().filter(|name| known.find(name).is_none()));
    let how =
        format!("the {kind} must stay the same, but [{missing}] are missing and [{new}] are new");
    Err(settings_differ(file, how))
}
