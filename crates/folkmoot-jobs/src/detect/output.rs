//! What is written and counted for each decided row.

use folkmoot::detect::{Agent, Scorer};
use folkmoot_files::Result;
use folkmoot_files::results::{Field, Kind, TableWriter};

use super::replay::Replay;
use super::results::AgentResult;
use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::run::Run;

const DECISIONS: &str = "decisions.csv";
const BELIEFS: &str = "beliefs.csv";

/// The result tables, which have a row for each decided row.
pub(super) struct Tables {
    decisions: Box<dyn TableWriter>,
    beliefs: Option<Box<dyn TableWriter>>,
}

impl Tables {
    pub fn names(with_beliefs: bool) -> &'static [&'static str] {
        if with_beliefs {
            &[DECISIONS, BELIEFS]
        } else {
            &[DECISIONS]
        }
    }

    pub fn start(
        run: &mut Run,
        sensors: &Sensors,
        time_name: &str,
        with_beliefs: bool,
    ) -> Result<Self> {
        let time = Field::new("time", Kind::Text, [time_name]);
        let by_agent = Field::new("decisions", Kind::Text, &sensors.agents);
        let decisions = run.table(DECISIONS, vec![time.clone(), by_agent])?;

        let mut beliefs = None;
        if with_beliefs {
            let mut columns = Vec::new();
            for agent in &sensors.agents {
                for hypothesis in &sensors.hypotheses {
                    columns.push(format!("{agent}:{hypothesis}"));
                }
            }
            let log_beliefs = Field::new("log_beliefs", Kind::Number, columns);
            beliefs = Some(run.table(BELIEFS, vec![time, log_beliefs])?);
        }
        Ok(Self { decisions, beliefs })
    }

    pub fn add(&mut self, time: &str, agents: &[Agent], hypotheses: &[String]) -> Result<()> {
        let name = |hypothesis: usize| hypotheses[hypothesis].as_str();
        let decided = agents.iter().map(|agent| agent.decision().map_or("", name));
        self.decisions.text(time)?;
        self.decisions.text_row(decided)?;

        if let Some(beliefs) = &mut self.beliefs {
            beliefs.text(time)?;
            beliefs.number_row(agents.iter().flat_map(Agent::log_beliefs))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.decisions.finish()?;
        if let Some(beliefs) = self.beliefs {
            beliefs.finish()?;
        }
        Ok(())
    }
}

/// Each agent's decisions against the labels, in the network and alone.
pub(super) struct Scores {
    together: Scorer,
    alone: Scorer,
}

impl Scores {
    pub fn new(agents: usize) -> Self {
        Self {
            together: Scorer::new(agents),
            alone: Scorer::new(agents),
        }
    }

    /// Counts the current row, if it has a label.
    pub fn add(&mut self, rows: &SensorRows, replay: &Replay) {
        if let Some(label) = rows.label() {
            let decisions = replay.agents().iter().map(Agent::decision);
            self.together.add(label, decisions);
            self.alone.add(label, replay.decisions_alone());
        }
    }

    pub fn labelled_rows(&self) -> u64 {
        self.together.rows()
    }

    /// Each agent's result, given the agents after the last row.
    pub fn by_agent(&self, sensors: &Sensors, last: &[Agent]) -> Vec<AgentResult> {
        let mut results = Vec::new();
        for (index, name) in sensors.agents.iter().enumerate() {
            let decision = last[index].decision();
            results.push(AgentResult {
                name: name.clone(),
                last_decision: decision.map(|hypothesis| sensors.hypotheses[hypothesis].clone()),
                score: self.together.score(index),
                alone: self.alone.score(index),
            });
        }
        results
    }
}
