//! The agents, in the network and alone, going through rows that they may have seen before.

use folkmoot::detect::{Agent, Detector, Step};
use folkmoot::network::Policy;
use folkmoot::recall::{Likeness, Memory, Place, Recall, Resumed};
use folkmoot::{Setting, message};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::{LogEnd, Series};
use folkmoot_files::{Error, Result};

use super::rows::SensorRows;
use super::sensors::Sensors;
use super::state::{DecidedRow, MemoryMeaning, SavedDetection};
use crate::hosts::HostedDetector;
use crate::resume::{Header, MAX_REMEMBERED, recall_settings, respell_for};

/// What a remembered agent costs beside its scores, counted in numbers.
const AGENT_OVERHEAD: usize = 4;

pub(super) struct Replay {
    together: Detector,
    alone: Detector,
    /// The agents that take the steps of `together`, if they run elsewhere.
    hosted: Option<Hosted>,
    /// The rows that a state remembers, if there is one.
    recall: Option<Recall<DecidedRow>>,
    /// Whether the current row is new, or where it is remembered.
    place: Place,
    /// The log-likelihoods of the last new row.
    evidence: Vec<f64>,
}

struct Hosted {
    detector: Box<dyn HostedDetector>,
    /// As they were after the last row.
    agents: Vec<Agent>,
}

impl Replay {
    /// Agents that start afresh, and to whom every row is new.
    pub fn new(policy: Policy, hypotheses: usize, step: Step) -> Result<Self> {
        Ok(Self {
            alone: Detector::alone(policy.agents(), hypotheses, step).map_err(Error::input)?,
            together: Detector::new(policy, hypotheses, step).map_err(Error::input)?,
            hosted: None,
            recall: None,
            place: Place::New,
            evidence: Vec::new(),
        })
    }

    /// Has the network's steps taken elsewhere.
    pub fn run_on(&mut self, detector: Box<dyn HostedDetector>) {
        let agents = self.together.agents().to_vec();
        self.hosted = Some(Hosted { detector, agents });
    }

    /// Remembers up to `capacity` rows, and goes on from what the file held, if anything.
    pub fn resume(
        &mut self,
        saved: Option<SavedDetection>,
        capacity: usize,
        table: &Series,
        file: &StateFile,
    ) -> Result<()> {
        let settings = recall_settings(capacity, table);
        let Some(mut saved) = saved else {
            self.recall = Some(Recall::new(Memory::default(), settings));
            return Ok(());
        };

        for row in saved.memory.kept() {
            let fits = row.alone.len() == self.alone.agents().len()
                && self.together.check_agents(&row.together).is_ok();
            if !fits {
                return Err(file.damaged("a remembered row does not fit the agents"));
            }
        }

        let damaged = |error| file.damaged(error);
        self.together.restore(saved.together).map_err(damaged)?;
        self.alone.restore(saved.alone).map_err(damaged)?;
        respell_for(table, |change| saved.memory.respell(change));
        self.recall = Some(Recall::new(saved.memory, settings));
        Ok(())
    }

    /// Takes the current row, and says whether there are decisions to show for it.
    pub fn take(&mut self, sensors: &Sensors, rows: &SensorRows) -> Result<bool> {
        // Rows are known by their times, so with no time column each one is new.
        let can_recall = self.recall.is_some() && rows.series.has_time();
        if !can_recall {
            self.step(sensors, rows)?;
            return Ok(true);
        }

        let fingerprint = rows.fingerprint();
        self.place = self.look_up(rows, fingerprint)?;
        if self.place == Place::New {
            self.step(sensors, rows)?;
            self.remember(rows, fingerprint)?;
        }
        Ok(self.place != Place::Old)
    }

    fn look_up(&mut self, rows: &SensorRows, fingerprint: u32) -> Result<Place> {
        let Some(recall) = &mut self.recall else {
            return Ok(Place::New);
        };
        let likeness = |row: &DecidedRow| {
            if row.fingerprint == fingerprint {
                Likeness::Same
            } else {
                Likeness::Different
            }
        };
        recall
            .place(Some(time_in_state(&rows.series)), likeness)
            .map_err(|problem| rows.series.table.row_error(problem))
    }

    /// Has the agents learn from a new row. Only here does a row reach their likelihoods.
    fn step(&mut self, sensors: &Sensors, rows: &SensorRows) -> Result<()> {
        sensors.read(&mut self.together, rows.cells(), &mut self.evidence)?;

        match &mut self.hosted {
            Some(hosted) => {
                hosted.agents = hosted.detector.step(rows.cells())?;
                let checked = self.together.check_agents(&hosted.agents);
                checked.map_err(Error::input)?;
            }
            None => self.together.step(&self.evidence).map_err(Error::input)?,
        }

        // The agents alone matter only to scores, which a later run of a state may be asked for.
        if rows.has_labels() || self.recall.is_some() {
            self.alone.step(&self.evidence).map_err(Error::input)?;
        }
        Ok(())
    }

    fn remember(&mut self, rows: &SensorRows, fingerprint: u32) -> Result<()> {
        let Some(recall) = &mut self.recall else {
            return Ok(());
        };
        let agents = self.together.agents();
        let row = DecidedRow {
            fingerprint,
            together: agents.iter().map(Agent::without_memory).collect(),
            alone: self.alone.decisions().collect(),
        };
        recall.add(time_in_state(&rows.series), row);

        let numbers_per_row = self.evidence.len() + AGENT_OVERHEAD * agents.len();
        if recall.held() * numbers_per_row > MAX_REMEMBERED {
            return Err(rows.series.table.row_error(message!(
                "the state would hold over {MAX_REMEMBERED} numbers; lower ",
                Setting::named("remember")
            )));
        }
        Ok(())
    }

    /// The current row as an earlier run decided it, if one did.
    fn seen(&self) -> Option<&DecidedRow> {
        let Place::Seen(index) = self.place else {
            return None;
        };
        Some(self.recall.as_ref()?.seen(index))
    }

    /// The agents after the current row.
    pub fn agents(&self) -> &[Agent] {
        if let Some(row) = self.seen() {
            &row.together
        } else if let Some(hosted) = &self.hosted {
            &hosted.agents
        } else {
            self.together.agents()
        }
    }

    /// Their decisions had they heard nobody.
    pub fn decisions_alone(&self) -> impl Iterator<Item = usize> + '_ {
        let seen = self.seen();
        let agents = self.alone.agents();
        (0..agents.len()).map(move |index| match seen {
            Some(row) => row.alone[index],
            None => agents[index].decision(),
        })
    }

    /// What became of the rows, if there is a state.
    pub fn counts(&self, rows: &SensorRows) -> Option<Resumed> {
        let recall = self.recall.as_ref()?;
        if rows.series.has_time() {
            return Some(recall.counts());
        }
        Some(Resumed {
            new_rows: rows.series.rows(),
            ..Resumed::default()
        })
    }

    /// All that a later run needs in order to go on.
    pub fn into_saved(
        self,
        header: Header,
        sensors: &Sensors,
        log_end: Option<LogEnd>,
    ) -> SavedDetection {
        let memory = self.recall.map(|recall| recall.finish().memory);
        SavedDetection {
            header,
            agents: sensors.agents.clone(),
            hypotheses: sensors.hypotheses.clone(),
            together: self.together.agents().to_vec(),
            alone: self.alone.agents().to_vec(),
            memory: memory.unwrap_or_default(),
            likelihood: MemoryMeaning::of(sensors),
            log_end,
        }
    }
}

fn time_in_state(table: &Series) -> &str {
    table.time_in_state().unwrap_or(table.time())
}
