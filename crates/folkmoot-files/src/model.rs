//! `model.toml`: fitted likelihoods, in a form that a person can read and edit.
//!
//! The keys at the top are the same for every family of likelihoods. Each `[[agents]]` table is in
//! the serde form of the family that the key `likelihood` names.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use folkmoot::detect::likelihood::gaussian::GaussianLikelihood;
use folkmoot::detect::likelihood::normal::NormalLikelihood;
use folkmoot::detect::likelihood::tables::TableLikelihood;
use folkmoot::detect::likelihood::{FamilyTask, with_family};
use folkmoot::detect::{AgentModel, Family, FromLabels, Guard, Model, Readout};
use folkmoot::{Setting, message};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::text::read_whole;
use crate::{limits, toml_file};

/// The version of the format that is written. Format 1 has only Gaussians with no limits, and
/// nothing for a relay. So it is a part of this one, and is read in the same way.
const FORMAT: u32 = 2;

/// The family of a file with no key `likelihood`. It is part of the format, whatever is fitted by
/// default.
const UNNAMED_FAMILY: &str = GaussianLikelihood::NAME;

const GUARDS_COMMENT: &str = "\
    # What each agent's scores were like in training. A relay clamps them to this range, and mutes\n\
    # an agent that strays from what is typical. If you change the scores, delete all the guards.\n";

const TRAINING_COMMENT: &str = "\
    # What the training rows were like, to point out scoring on those same rows, or rows that come at\n\
    # another rate. This may be deleted.\n";

/// A model, with how its training table was read.
#[derive(Debug, Clone)]
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// The label column, which is scored if a table has it.
    pub label: Option<String>,
    /// The separator by whose prefix columns were grouped into agents, if they were.
    pub group_by_prefix: Option<String>,
    /// For an alarm, the labels of the rows that it was fitted to.
    pub normal_labels: Vec<String>,
    /// What is known of its training rows.
    pub training: TrainingMarks,
}

/// What a table is compared with, to tell how it stands to a model's training rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingMarks {
    /// The usual time from one row to the next, if they had dates.
    pub step_seconds: Option<f64>,
    /// Hashes of some windows of them.
    pub hashes: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredModel<Agent> {
    format: u32,
    likelihood: Option<String>,
    label: Option<String>,
    group_by_prefix: Option<String>,
    hypotheses: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    normal_labels: Vec<String>,
    switch_rate: Option<f64>,
    threshold: Option<f64>,
    agents: Vec<Agent>,
    /// By agent. They are written apart, below a comment.
    #[serde(default, skip_serializing)]
    guards: HashMap<String, Guard>,
    /// This too.
    #[serde(default, skip_serializing)]
    training: TrainingMarks,
}

/// The keys that say how to read the rest.
#[derive(Deserialize)]
struct Heading {
    format: u32,
    likelihood: Option<toml::Value>,
}

impl ModelFile {
    /// A model with nothing known of its training table.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            label: None,
            group_by_prefix: None,
            normal_labels: Vec::new(),
            training: TrainingMarks::default(),
        }
    }

    /// Reads and checks a file.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::TOML_BYTES)?)
    }

    /// The same for text in memory. `path` only names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let Heading { format, likelihood } = toml_file::parse(path, text)?;
        toml_file::check_format(path, "model", format, FORMAT)?;

        // A value that is no name is refused below, with its line.
        let named = likelihood.as_ref().and_then(toml::Value::as_str);
        let task = Parse { path, text };
        match named.unwrap_or(UNNAMED_FAMILY) {
            NormalLikelihood::NAME => task.parse::<NormalLikelihood>(),
            family => with_family(family, task).map_err(|error| Error::in_file(path, error))?,
        }
    }

    /// Text in memory as the input of a job, which will call it by `name`.
    pub fn input(name: &str, text: &str) -> Result<Input<Self>> {
        let file = Self::parse(Path::new(name), text)?;
        Ok(Input::memory(name, file))
    }

    /// The file's text, which reads back exactly.
    pub fn to_toml(&self) -> Result<String> {
        let text = match self.model.family() {
            NormalLikelihood::NAME => Write(self).write::<NormalLikelihood>()?,
            family => with_family(family, Write(self)).map_err(Error::input)??,
        };
        if text.len() as u64 >= limits::TOML_BYTES {
            let advice = match self.model.family() {
                TableLikelihood::NAME => message!(
                    ", or ",
                    Setting::text("likelihood", GaussianLikelihood::NAME)
                ),
                NormalLikelihood::NAME => message!(", or smaller agents"),
                _ => message!(""),
            };
            let limit = limits::TOML_BYTES >> 20;
            let problem = message!(
                "the model would be over the limit of {limit} MiB; use fewer columns",
                advice
            );
            return Err(Error::input(problem));
        }
        Ok(text)
    }
}

struct Parse<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Parse<'_> {
    fn parse<F: Family>(&self) -> Result<ModelFile> {
        // Parsing the text again, straight into the family's type, lets an error give its line.
        let stored: StoredModel<F> = toml_file::parse(self.path, self.text)?;
        let readout = self.readout(&stored)?;
        let model = Model::new(stored.hypotheses, stored.agents);
        let model = model.map_err(|error| Error::in_file(self.path, error))?;
        let guards = self.guards_in_order(stored.guards, &model)?;

        // The error names a key of the file, and not an option.
        let model = model.for_relay(readout, guards);
        Ok(ModelFile {
            model: model.map_err(|error| Error::in_file(self.path, error.to_string()))?,
            label: stored.label,
            group_by_prefix: stored.group_by_prefix,
            normal_labels: stored.normal_labels,
            training: stored.training,
        })
    }

    fn readout<F: Family>(&self, stored: &StoredModel<F>) -> Result<Option<Readout>> {
        let is_alarm = F::NAME == NormalLikelihood::NAME;
        let problem = match (is_alarm, stored.switch_rate, stored.threshold) {
            (true, None, Some(threshold)) if stored.guards.is_empty() => {
                return Ok(Some(Readout::Alarm { threshold }));
            }
            (false, rate, None) => {
                return Ok(rate.map(|switch_rate| Readout::Filter { switch_rate }));
            }
            (true, ..) => "an alarm needs a `threshold`, and has no `switch_rate` or `guards`",
            (false, ..) => "only an alarm, whose `likelihood` is `normal`, has a `threshold`",
        };
        Err(Error::in_file(self.path, problem))
    }

    /// The guards of the agents that the model has, so that one may be deleted by hand.
    fn guards_in_order(
        &self,
        mut by_name: HashMap<String, Guard>,
        model: &Model,
    ) -> Result<Vec<Guard>> {
        let mut guards = Vec::new();
        if by_name.is_empty() {
            return Ok(guards);
        }
        for agent in model.agents() {
            let name = agent.name();
            let Some(guard) = by_name.remove(name) else {
                let problem = format!(
                    "agent `{name}` has no guard; give every agent one, or delete them all"
                );
                return Err(Error::in_file(self.path, problem));
            };
            guards.push(guard);
        }
        Ok(guards)
    }
}

impl FamilyTask for Parse<'_> {
    type Output = Result<ModelFile>;

    fn run<F: FromLabels>(self) -> Result<ModelFile> {
        self.parse::<F>()
    }
}

struct Write<'a>(&'a ModelFile);

impl Write<'_> {
    fn write<F: Family>(&self) -> Result<String> {
        let Self(file) = self;
        let model = &file.model;
        let Some(agents) = model.likelihoods::<F>() else {
            let problem = format!("two families of likelihoods are named `{}`", F::NAME);
            return Err(Error::input(problem));
        };

        let stored = StoredModel {
            format: FORMAT,
            likelihood: Some(F::NAME.to_owned()),
            label: file.label.clone(),
            group_by_prefix: file.group_by_prefix.clone(),
            hypotheses: model.hypotheses().to_vec(),
            normal_labels: file.normal_labels.clone(),
            switch_rate: model.readout().and_then(Readout::switch_rate),
            threshold: model.readout().and_then(Readout::threshold),
            agents,
            guards: HashMap::new(),
            training: TrainingMarks::default(),
        };

        let comment = F::DESCRIPTION.replace('\n', "\n# ");
        let mut text = format!("# A Folkmoot model. {comment}\n\n{}", toml_text(&stored)?);
        if !model.guards().is_empty() {
            let names = model.agents().iter().map(AgentModel::name);
            let guards: BTreeMap<&str, &Guard> = names.zip(model.guards()).collect();
            let guards = toml_text(&BTreeMap::from([("guards", guards)]))?;
            text += &format!("\n{GUARDS_COMMENT}{guards}");
        }
        if file.training != TrainingMarks::default() {
            let training = toml_text(&BTreeMap::from([("training", &file.training)]))?;
            text += &format!("\n{TRAINING_COMMENT}{training}");
        }
        Ok(text)
    }
}

impl FamilyTask for Write<'_> {
    type Output = Result<String>;

    fn run<F: FromLabels>(self) -> Result<String> {
        self.write::<F>()
    }
}

/// TOML in which a table of numbers has a line for each row. The library would put it all on one
/// line, or each number on its own.
fn toml_text(value: &impl Serialize) -> Result<String> {
    let plain = toml::to_string(value)
        .map_err(|error| Error::system(format!("cannot write the model: {error}")))?;

    let mut text = String::with_capacity(plain.len());
    let mut is_in_text = false;
    for line in plain.split_inclusive('\n') {
        // A name with a line break is written over several lines, which must stay as they are.
        is_in_text |= line.contains("\"\"\"") || line.contains("'''");
        let table = line
            .strip_suffix("]]\n")
            .and_then(|line| line.split_once(" = [["));
        match table {
            Some((key, rows)) if !is_in_text => {
                let rows = rows.replace("], [", "],\n  [");
                text += &format!("{key} = [\n  [{rows}],\n]\n");
            }
            _ => text += line,
        }
    }
    Ok(text)
}
