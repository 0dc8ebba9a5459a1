//! The network and its agents alone, stepping through rows and going on from a saved state.

use folkmoot::detect::{Agent, Detector, Step};
use folkmoot::network::Policy;
use folkmoot_files::state::StateFile;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::hosts::HostedDetector;
use crate::resume::{Header, Likeness, MOST_REMEMBERED, Memory, Place, Recall, Resumed};
use crate::{Error, Result};

/// What a state file holds for `detect`. Lists are in the order of `agents` and `hypotheses`.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub header: Header,
    pub agents: Vec<String>,
    pub hypotheses: Vec<String>,
    together: Vec<Agent>,
    alone: Vec<Agent>,
    memory: Memory<Row>,
}

/// A row as it was first decided.
#[derive(Serialize, Deserialize)]
struct Row {
    fingerprint: u32,
    together: Vec<Agent>,
    alone: Vec<usize>,
}

pub(super) struct Replay {
    together: Detector,
    /// Where the steps of `together` are taken, if not here.
    hosted: Option<Box<dyn HostedDetector>>,
    alone: Detector,
    /// `None` without a state.
    recall: Option<Recall<Row>>,
    place: Place,
}

impl Replay {
    /// `resume` has the state file, the rows to remember, and what the file held.
    pub fn new(
        policy: Policy,
        hosted: Option<Box<dyn HostedDetector>>,
        hypotheses: usize,
        step: Step,
        resume: Option<(&StateFile, usize, Option<Saved>)>,
    ) -> Result<Self> {
        let agents = policy.agents();
        let mut alone = Detector::alone(agents, hypotheses, step).map_err(Error::input)?;
        let mut together = Detector::new(policy, hypotheses, step).map_err(Error::input)?;
        let recall = match resume {
            Some((file, remember, Some(saved))) => {
                let fits = |(_, row): &(String, Row)| {
                    row.alone.len() == agents && together.check_agents(&row.together).is_ok()
                };
                if !saved.memory.rows.iter().all(fits) {
                    return Err(file.damaged("a remembered row does not fit the agents"));
                }
                together
                    .restore(saved.together)
                    .and_then(|()| alone.restore(saved.alone))
                    .map_err(|error| file.damaged(error))?;
                Some(Recall::new(saved.memory, remember))
            }
            other => other.map(|(_, remember, _)| Recall::new(Memory::default(), remember)),
        };
        Ok(Self {
            together,
            hosted,
            alone,
            recall,
            place: Place::New,
        })
    }

    /// Takes the current row, and says whether there is anything to show for it.
    pub fn step(&mut self, evidence: &Evidence) -> Result<bool> {
        let (series, keeps_state) = (&evidence.series, self.recall.is_some());
        let fingerprint = if keeps_state {
            evidence.fingerprint()
        } else {
            0
        };
        let likeness = |row: &Row| {
            if row.fingerprint == fingerprint {
                Likeness::Same
            } else {
                Likeness::Different
            }
        };
        let mut recall = self.recall.as_mut().filter(|_| series.has_time());
        self.place = recall
            .as_mut()
            .map_or(Ok(Place::New), |recall| {
                recall.place(series.time(), likeness)
            })
            .map_err(|message| series.table.row_error(message))?;
        if self.place == Place::New {
            match &mut self.hosted {
                Some(hosted) => self.together.restore(hosted.step(&evidence.cells)?),
                None => self.together.step(evidence.values()),
            }
            .map_err(Error::input)?;
            if keeps_state || evidence.has_labels() {
                self.alone.step(evidence.values()).map_err(Error::input)?;
            }
            if let Some(recall) = recall {
                recall.add(
                    series.time(),
                    Row {
                        fingerprint,
                        together: self.together.agents().to_vec(),
                        alone: self.alone.decisions().collect(),
                    },
                );
                if recall.held() * (evidence.values().len() + 4 * evidence.agents.len())
                    > MOST_REMEMBERED
                {
                    return Err(series.table.row_error(format!(
                        "the state would hold over {MOST_REMEMBERED} numbers; lower --remember"
                    )));
                }
            }
        }
        Ok(self.place != Place::Old)
    }

    fn seen(&self) -> Option<&Row> {
        let Place::Seen(index) = self.place else {
            return None;
        };
        Some(&self.recall.as_ref()?.saved.rows[index].1)
    }

    /// The agents after the current row.
    pub fn agents(&self) -> &[Agent] {
        self.seen()
            .map_or(self.together.agents(), |row| &row.together)
    }

    /// Their decisions had they heard nobody.
    pub fn alone(&self) -> impl Iterator<Item = usize> + '_ {
        let seen = self.seen();
        self.alone
            .agents()
            .iter()
            .enumerate()
            .map(move |(index, agent)| {
                seen.map_or_else(|| agent.decision(), |row| row.alone[index])
            })
    }

    /// What became of the rows, and what to save, if there is a state.
    pub fn finish(self, header: Header, evidence: &Evidence) -> Option<(Resumed, Saved)> {
        let recall = self.recall?;
        let counts = if evidence.series.has_time() {
            recall.counts
        } else {
            Resumed {
                new_rows: evidence.series.rows(),
                ..Resumed::default()
            }
        };
        let (together, alone) = (
            self.together.agents().to_vec(),
            self.alone.agents().to_vec(),
        );
        Some((
            counts,
            Saved {
                header,
                agents: evidence.agents.clone(),
                hypotheses: evidence.hypotheses.clone(),
                together,
                alone,
                memory: recall.finish().0,
            },
        ))
    }
}
