//! The agents, in the network and alone, going through rows that they may have seen before.

use folkmoot::detect::{Agent, Detector, Method, Readout, Step};
use folkmoot::network::Policy;
use folkmoot::recall::{Likeness, Memory, Place, Recall, Resumed};
use folkmoot::{Setting, message};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::{LogEnd, Series};
use folkmoot_files::{Error, Result};

use super::rows::SensorRows;
use super::sensors::Sensors;
use super::state::{Choices, DecidedRow, SavedDetection};
use crate::hosts::HostedDetector;
use crate::resume::{Header, MAX_REMEMBERED, recall_settings, respell_for};

/// What a remembered agent costs beside its scores, counted in numbers.
const AGENT_OVERHEAD: usize = 4;

pub(super) struct Replay {
    together: Detector,
    alone: Detector,
    /// The paper's recursion on the same evidence, beside a relay that filters.
    average: Option<Detector>,
    /// The agents that take the steps of `together`, if they run elsewhere.
    hosted: Option<Hosted>,
    /// The rows that a state remembers, if there is one.
    recall: Option<Recall<DecidedRow>>,
    /// Whether the current row is new, or where it is remembered.
    place: Place,
    /// The log-likelihoods of the last new row.
    evidence: Vec<f64>,
    /// The same for agents that hear nobody.
    evidence_alone: Vec<f64>,
}

struct Hosted {
    detector: Box<dyn HostedDetector>,
    /// As they were after the last row.
    agents: Vec<Agent>,
}

impl Replay {
    /// Agents that start afresh, and to whom every row is new.
    pub fn new(policy: &Policy, hypotheses: usize, method: &Method) -> Result<Self> {
        let mut average = None;
        if let Some(Readout::Filter { .. }) = method.relay().map(|relay| relay.readout) {
            let delta = Some(Step::DEFAULT_DELTA);
            let detector = Method::Average { delta }.detector(policy, hypotheses);
            average = Some(detector.map_err(Error::input)?);
        }

        Ok(Self {
            together: method.detector(policy, hypotheses).map_err(Error::input)?,
            alone: method
                .alone(policy.agents(), hypotheses)
                .map_err(Error::input)?,
            average,
            hosted: None,
            recall: None,
            place: Place::New,
            evidence: Vec::new(),
            evidence_alone: Vec::new(),
        })
    }

    /// Under a relay, the most rows by which any agent has another's scores late.
    pub fn lateness(&self) -> Option<usize> {
        self.together.lateness()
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
                && row.average.len() == saved.average.len()
                && self.together.check_agents(&row.together).is_ok();
            if !fits {
                return Err(file.damaged("a remembered row does not fit the agents"));
            }
        }

        let damaged = |error| file.damaged(error);
        self.together.restore(saved.together).map_err(damaged)?;
        self.alone.restore(saved.alone).map_err(damaged)?;
        if let Some(average) = &mut self.average {
            average.restore(saved.average).map_err(damaged)?;
        }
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

        // The baselines matter only to scores, which a later run of a state may be asked for.
        if rows.has_labels() || self.recall.is_some() {
            sensors.read_alone(&self.together, &self.evidence, &mut self.evidence_alone);
            self.alone
                .step(&self.evidence_alone)
                .map_err(Error::input)?;
            if let Some(average) = &mut self.average {
                average.step(&self.evidence).map_err(Error::input)?;
            }
        }
        Ok(())
    }

    fn remember(&mut self, rows: &SensorRows, fingerprint: u32) -> Result<()> {
        let Some(recall) = &mut self.recall else {
            return Ok(());
        };
        let agents = self.together.agents();
        let averaging = self.average.iter().flat_map(Detector::agents);
        let row = DecidedRow {
            fingerprint,
            together: agents.iter().map(Agent::without_memory).collect(),
            alone: self.alone.agents().iter().map(Agent::decision).collect(),
            average: averaging.map(Agent::decision).collect(),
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
    pub fn decisions_alone(&self) -> impl Iterator<Item = Option<usize>> + '_ {
        decisions_of(&self.alone, self.seen().map(|row| &row.alone))
    }

    /// Their decisions had they averaged, if they relay and filter.
    pub fn decisions_averaging(&self) -> Option<impl Iterator<Item = Option<usize>> + '_> {
        let average = self.average.as_ref()?;
        Some(decisions_of(average, self.seen().map(|row| &row.average)))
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
        choices: Choices,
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
            average: self
                .average
                .iter()
                .flat_map(Detector::agents)
                .cloned()
                .collect(),
            choices,
            log_end,
        }
    }
}

/// The decisions of a baseline: those that an earlier run made, if one did.
fn decisions_of<'a>(
    baseline: &'a Detector,
    seen: Option<&'a Vec<Option<usize>>>,
) -> impl Iterator<Item = Option<usize>> + 'a {
    let agents = baseline.agents();
    (0..agents.len()).map(move |index| match seen {
        Some(decisions) => decisions[index],
        None => agents[index].decision(),
    })
}

fn time_in_state(table: &Series) -> &str {
    table.time_in_state().unwrap_or(table.time())
}
