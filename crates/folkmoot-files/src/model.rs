//! `model.toml`: fitted likelihoods, in a form that a person can read and edit.
//!
//! The keys at the top are the same for every family of likelihoods. Each `[[agents]]` table is in
//! the serde form of the family that the key `likelihood` names.

use std::path::Path;

use folkmoot::detect::likelihood::gaussian::GaussianLikelihood;
use folkmoot::detect::likelihood::{FamilyTask, with_family};
use folkmoot::detect::{Family, Model};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::text::read_whole;
use crate::{limits, toml_file};

/// The version of the format that is written. Every earlier one must still be read.
const FORMAT: u32 = 1;

/// The family of a file with no key `likelihood`. It is part of the format, whatever is fitted by
/// default.
const UNNAMED_FAMILY: &str = GaussianLikelihood::NAME;

/// A model, with how its training table was read.
#[derive(Debug, Clone)]
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// The label column, which is scored if a table has it.
    pub label: Option<String>,
    /// The separator by whose prefix columns were grouped into agents, if they were.
    pub group_by_prefix: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredModel<Agent> {
    format: u32,
    likelihood: Option<String>,
    label: Option<String>,
    group_by_prefix: Option<String>,
    hypotheses: Vec<String>,
    agents: Vec<Agent>,
}

/// The key that says how to read the rest.
#[derive(Deserialize)]
struct FamilyKey {
    likelihood: Option<String>,
}

impl ModelFile {
    /// Reads and checks a file.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::TOML_BYTES)?)
    }

    /// The same for text in memory. `path` only names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let FamilyKey { likelihood } = toml_file::parse_versioned(path, text, "model", FORMAT)?;
        let family = likelihood.as_deref().unwrap_or(UNNAMED_FAMILY);
        with_family(family, Parse { path, text }).map_err(|error| Error::in_file(path, error))?
    }

    /// Text in memory as the input of a job, which will call it by `name`.
    pub fn input(name: &str, text: &str) -> Result<Input<Self>> {
        let file = Self::parse(Path::new(name), text)?;
        Ok(Input::memory(name, file))
    }

    /// The file's text, which reads back exactly.
    pub fn to_toml(&self) -> Result<String> {
        let text = with_family(self.model.family(), Write(self)).map_err(Error::input)??;
        if text.len() as u64 >= limits::TOML_BYTES {
            return Err(Error::input(format!(
                "the model would be over the limit of {} MiB; use fewer columns",
                limits::TOML_BYTES >> 20
            )));
        }
        Ok(text)
    }
}

struct Parse<'a> {
    path: &'a Path,
    text: &'a str,
}

impl FamilyTask for Parse<'_> {
    type Output = Result<ModelFile>;

    fn run<F: Family>(self) -> Result<ModelFile> {
        // Parsing the text again, straight into the family's type, lets an error give its line.
        let stored: StoredModel<F> = toml_file::parse(self.path, self.text)?;
        let model = Model::new(stored.hypotheses, stored.agents)
            .map_err(|error| Error::in_file(self.path, error))?;

        Ok(ModelFile {
            model,
            label: stored.label,
            group_by_prefix: stored.group_by_prefix,
        })
    }
}

struct Write<'a>(&'a ModelFile);

impl FamilyTask for Write<'_> {
    type Output = Result<String>;

    fn run<F: Family>(self) -> Result<String> {
        let Self(file) = self;
        let Some(agents) = file.model.likelihoods::<F>() else {
            let problem = format!("two families of likelihoods are named `{}`", F::NAME);
            return Err(Error::input(problem));
        };

        let mut stored = StoredModel {
            format: FORMAT,
            likelihood: None,
            label: file.label.clone(),
            group_by_prefix: file.group_by_prefix.clone(),
            hypotheses: file.model.hypotheses().to_vec(),
            agents,
        };
        if F::NAME != UNNAMED_FAMILY {
            stored.likelihood = Some(F::NAME.to_owned());
        }

        let comment = F::DESCRIPTION.replace('\n', "\n# ");
        let body = toml::to_string(&stored)
            .map_err(|error| Error::system(format!("cannot write the model: {error}")))?;
        Ok(format!("# A Folkmoot model. {comment}\n\n{body}"))
    }
}
