//! `model.toml`: fitted likelihoods, in a form that a person can read and edit.

use std::path::Path;

use folkmoot::detect::{AgentModel, ColumnModel, Gaussian, Model};
use serde::{Deserialize, Serialize};

use crate::text::read_whole;
use crate::{Error, Result, limits, toml_file};

/// The version of the format that is written. Every earlier one must still be read.
const FORMAT: u32 = 1;

const PREAMBLE: &str = "\
# A Folkmoot model. Each column has a Gaussian per hypothesis, in the order of `hypotheses`; one with
# empty lists gives no evidence. An agent's `factor` multiplies the sum of its columns' log-likelihoods.

";

/// A model, with how its training table was read.
#[derive(Debug, Clone, PartialEq)]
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
struct Stored {
    format: u32,
    label: Option<String>,
    group_by_prefix: Option<String>,
    hypotheses: Vec<String>,
    agents: Vec<StoredAgent>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredAgent {
    name: String,
    factor: f64,
    columns: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredColumn {
    name: String,
    mean: Vec<f64>,
    deviation: Vec<f64>,
}

impl ModelFile {
    /// Reads and checks a file.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::TOML_BYTES)?)
    }

    /// The same for text that has been read. `path` names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let Stored {
            label,
            group_by_prefix,
            hypotheses,
            agents,
            ..
        } = toml_file::parse_versioned(path, text, "model", FORMAT)?;
        let column = |StoredColumn {
                          name,
                          mean,
                          deviation,
                      }: StoredColumn| {
            if mean.len() != deviation.len() {
                return Err(Error::in_file(
                    path,
                    format!("column `{name}`: `mean` and `deviation` differ in length"),
                ));
            }
            Ok(ColumnModel {
                name,
                laws: mean
                    .into_iter()
                    .zip(deviation)
                    .map(|(mean, deviation)| Gaussian::new(mean, deviation))
                    .collect(),
            })
        };
        let agent = |StoredAgent {
                         name,
                         factor,
                         columns,
                     }: StoredAgent| {
            Ok(AgentModel {
                name,
                factor,
                columns: columns.into_iter().map(column).collect::<Result<_>>()?,
            })
        };
        let model = Model::new(
            hypotheses,
            agents.into_iter().map(agent).collect::<Result<_>>()?,
        );
        Ok(Self {
            model: model.map_err(|error| Error::in_file(path, error))?,
            label,
            group_by_prefix,
        })
    }

    /// The file's text, which reads back exactly.
    pub fn to_toml(&self) -> Result<String> {
        let column = |ColumnModel { name, laws }: &ColumnModel| StoredColumn {
            name: name.clone(),
            mean: laws.iter().map(Gaussian::mean).collect(),
            deviation: laws.iter().map(Gaussian::deviation).collect(),
        };
        let agent = |AgentModel {
                         name,
                         factor,
                         columns,
                     }: &AgentModel| StoredAgent {
            name: name.clone(),
            factor: *factor,
            columns: columns.iter().map(column).collect(),
        };
        let stored = Stored {
            format: FORMAT,
            label: self.label.clone(),
            group_by_prefix: self.group_by_prefix.clone(),
            hypotheses: self.model.hypotheses().to_vec(),
            agents: self.model.agents().iter().map(agent).collect(),
        };
        let text = toml::to_string(&stored)
            .map_err(|error| Error::system(format!("cannot write the model: {error}")))?;
        if text.len() as u64 >= limits::TOML_BYTES - PREAMBLE.len() as u64 {
            return Err(Error::input(format!(
                "the model would be over the limit of {} MiB; use fewer columns",
                limits::TOML_BYTES >> 20
            )));
        }
        Ok(format!("{PREAMBLE}{text}"))
    }
}
