//! What a state file holds for `detect`, and whether a run can go on from it.

use std::collections::HashMap;

use folkmoot::detect::likelihood::gaussian::GaussianLikelihood;
use folkmoot::detect::likelihood::normal::NormalLikelihood;
use folkmoot::detect::{Agent, Family, Method};
use folkmoot::recall::Memory;
use folkmoot::{Setting, message};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::LogEnd;
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fusing::FusionName;
use super::options::Options;
use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::resume::{Header, same_names};
use crate::training::setting_for;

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
    /// Beside a relay, the same agents had they averaged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub average: Vec<Agent>,
    pub memory: Memory<DecidedRow>,
    #[serde(default)]
    pub choices: Choices,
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
    pub alone: Vec<Option<usize>>,
    /// Beside a relay, their decisions had they averaged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub average: Vec<Option<usize>>,
}

/// The likelihood and the fusion, which later runs keep. Release 0.1.0 had only the defaults.
#[derive(Serialize, Deserialize)]
pub(super) struct Choices {
    family: String,
    /// The columns that each agent remembers readings of, if it remembers any.
    columns: Vec<Vec<String>>,
    private: bool,
    false_alarms: Option<f64>,
    fusion: FusionName,
    /// Only if it was given, since otherwise it follows the model.
    switch_rate: Option<f64>,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            family: GaussianLikelihood::NAME.to_owned(),
            columns: Vec::new(),
            private: false,
            false_alarms: None,
            fusion: FusionName::Average,
            switch_rate: None,
        }
    }
}

impl Choices {
    pub fn of(options: &Options, sensors: &Sensors, method: &Method) -> Self {
        let fitting = &options.likelihoods.fitting;
        let agents = sensors.model.iter().flat_map(|model| model.agents());
        Self {
            family: family_of(sensors).to_owned(),
            columns: agents.map(|agent| agent.columns().to_vec()).collect(),
            private: fitting.private,
            false_alarms: fitting.false_alarms,
            fusion: FusionName::of(method),
            switch_rate: options.fusing.switch_rate,
        }
    }
}

/// Given log-likelihoods count as Gaussians', since those too come from their own row alone.
fn family_of(sensors: &Sensors) -> &'static str {
    let model = sensors.model.as_ref();
    model.map_or(GaussianLikelihood::NAME, |model| model.family())
}

impl SavedDetection {
    /// The options with the saved likelihood and fusion in place of those that are left out. It
    /// fails if they ask for the other fusion.
    pub fn completed(&self, options: &Options, file: &StateFile) -> Result<Options> {
        let saved = &self.choices;
        if let Some(asked) = options.fusion().asked_for()?
            && asked != saved.fusion
        {
            let problem = message!(
                "its agents have used ",
                Setting::text("fusion", saved.fusion.word()),
                format!(", and these settings are for `{}`. ", asked.word()),
                "Leave them out, or start a new state file"
            );
            return Err(Error::in_file(file.path(), problem));
        }

        let mut options = options.clone();
        let settings: HashMap<_, _> = self.header.settings().collect();
        let setting = |name: &str| settings.get(name).unwrap_or(&Value::Null);
        if options.delta.is_none() && !options.classic {
            options.delta = setting("delta").as_f64();
            options.classic = setting("classic") == true;
        }
        let fusing = &mut options.fusing;
        let exchanges = setting("exchanges").as_u64().map(|count| count as usize);
        fusing.fusion = Some(saved.fusion);
        fusing.exchanges = fusing.exchanges.or(exchanges);
        fusing.switch_rate = fusing.switch_rate.or(saved.switch_rate);

        if options.likelihoods.train.is_some() {
            let fitting = &mut options.likelihoods.fitting;
            fitting.private |= saved.private;
            let is_left_out = fitting.likelihood.is_none() && !fitting.normal;
            if is_left_out && saved.family == NormalLikelihood::NAME {
                fitting.normal = true;
            } else if is_left_out {
                fitting.likelihood = Some(saved.family.clone());
            }
            if fitting.normal {
                fitting.false_alarms = fitting.false_alarms.or(saved.false_alarms);
            }
        }
        Ok(options)
    }

    /// Puts this run's agents and hypotheses in the saved order, and the agents' memories in the
    /// order of the model's columns. It fails unless the names and the family are the saved ones.
    pub fn align(
        &mut self,
        sensors: &mut Sensors,
        rows: &mut SensorRows,
        file: &StateFile,
    ) -> Result<()> {
        self.check_family(sensors, file)?;
        let agents = same_names("agents", &self.agents, &sensors.agents, file)?;
        let hypotheses = same_names("hypotheses", &self.hypotheses, &sensors.hypotheses, file)?;
        sensors.reorder(&agents, &hypotheses)?;
        rows.reorder(&agents, &sensors.hypotheses);

        let Some(model) = &sensors.model else {
            for agent in &mut self.together {
                agent.likelihood_memory.clear();
                agent.faults.clear();
            }
            return Ok(());
        };
        let remembered = self.together.iter_mut().zip(&self.choices.columns);
        for ((agent, columns), own) in remembered.zip(model.agents()) {
            own.carry_over(agent, columns)
                .map_err(|error| file.damaged(error))?;
        }
        Ok(())
    }

    fn check_family(&self, sensors: &Sensors, file: &StateFile) -> Result<()> {
        let saved = &self.choices.family;
        if saved == family_of(sensors) {
            return Ok(());
        }
        let problem = message!(
            "its agents have used a `{saved}` model, and this run has another kind. Fit the model \
             with ",
            setting_for(saved),
            ", or start a new state file"
        );
        Err(Error::in_file(file.path(), problem))
    }
}
