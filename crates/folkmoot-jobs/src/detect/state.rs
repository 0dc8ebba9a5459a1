//! What a state file holds for `detect`, and whether a run can go on from it.

use folkmoot::detect::Agent;
use folkmoot::recall::Memory;
use folkmoot_files::names::quoted;
use folkmoot_files::state::StateFile;
use folkmoot_files::table::LogEnd;
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::resume::{Header, same_names};

/// Its lists are in the order of `agents` and `hypotheses`.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedDetection {
    pub header: Header,
    pub agents: Vec<String>,
    pub hypotheses: Vec<String>,
    /// The agents of the network. They hold what their likelihoods remember.
    pub together: Vec<Agent>,
    /// The same agents had they heard nobody.
    pub alone: Vec<Agent>,
    pub memory: Memory<DecidedRow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<MemoryMeaning>,
    /// The readings that are still held, if the rows were those of a grid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_end: Option<LogEnd>,
}

/// A row as it was first decided.
#[derive(Serialize, Deserialize)]
pub(super) struct DecidedRow {
    pub fingerprint: u32,
    /// The agents after the row, without their memories.
    pub together: Vec<Agent>,
    /// Their decisions had they heard nobody.
    pub alone: Vec<usize>,
}

/// What the numbers that a likelihood remembers stand for. A model may be fitted again between
/// runs, so long as this stays the same.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct MemoryMeaning {
    family: String,
    columns: Vec<String>,
}

impl MemoryMeaning {
    /// It is `None` if nothing is remembered, and then any model may follow.
    pub fn of(sensors: &Sensors) -> Option<Self> {
        let model = sensors.model.as_ref()?;
        let mut agents = model.agents().iter();
        if agents.all(|agent| agent.likelihood().memory_len() == 0) {
            return None;
        }
        Some(Self {
            family: model.family().to_owned(),
            columns: model.columns().map(str::to_owned).collect(),
        })
    }
}

impl SavedDetection {
    /// Puts this run's agents and hypotheses in the saved order. It fails if they are not the
    /// saved ones, or if the model cannot use what the agents remember.
    pub fn align(
        &self,
        sensors: &mut Sensors,
        rows: &mut SensorRows,
        file: &StateFile,
    ) -> Result<()> {
        let agents = same_names("agents", &self.agents, &sensors.agents, file)?;
        let hypotheses = same_names("hypotheses", &self.hypotheses, &sensors.hypotheses, file)?;
        sensors.reorder(&agents, &hypotheses)?;
        rows.reorder(&agents, &sensors.hypotheses);

        if let Some(saved) = &self.likelihood
            && self.likelihood != MemoryMeaning::of(sensors)
        {
            let problem = format!(
                "the agents remember readings for a `{}` model of the columns {}, in that order. \
                 Use such a model, or start a new state file",
                saved.family,
                quoted(&saved.columns)
            );
            return Err(Error::in_file(file.path(), problem));
        }
        Ok(())
    }
}
