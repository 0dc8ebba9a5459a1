//! A series and its replay between runs, in the form that a state file holds.

use serde::{Deserialize, Serialize};

use super::error::ForecastError;
use super::replay::{Due, KeptRound, Replay, ReplayCounts, Waiting};
use super::series::{Issued, SeriesState};
use super::state::State;
use super::ticket::{Ticket, from_stored, none_if_nan, to_stored};
use crate::recall::{Memory, Recall, RecallSettings, Respelling, Times};

/// All that a later run needs of one series.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedSeries {
    /// What tells it from the other series.
    pub key: Vec<String>,
    /// Each agent's, and on a graph the central baseline's after them.
    states: Vec<State>,
    /// The rounds issued.
    rounds: u64,
    waiting: Vec<StoredWaiting>,
    memory: Memory<StoredRound>,
}

impl SavedSeries {
    /// The times of its remembered rows.
    pub fn times(&self) -> Times<'_> {
        self.memory.times()
    }

    /// Spells those times anew.
    pub fn respell(&mut self, change: Respelling) {
        self.memory.respell(change);
    }
}

/// The round after which an outcome is learnt, its row's time, and its own round.
#[derive(Debug, Serialize, Deserialize)]
struct StoredWaiting(u64, Option<String>, StoredRound);

#[derive(Debug, Serialize, Deserialize)]
struct StoredRound {
    round: u64,
    experts: Vec<Option<f64>>,
    /// Each agent's forecast, and on a graph the central baseline's after them.
    mixed: Vec<Option<f64>>,
    outcome: Option<f64>,
}

impl StoredRound {
    fn new(kept: KeptRound) -> Self {
        let issued = kept.issued;
        let mut mixed = to_stored(issued.ticket.forecasts());
        mixed.extend(issued.baseline.map(none_if_nan));
        Self {
            round: issued.round,
            experts: to_stored(issued.ticket.experts()),
            mixed,
            outcome: kept.outcome,
        }
    }

    fn open(self, series: &SeriesState) -> KeptRound {
        let experts = from_stored(&self.experts);
        let mut mixed = from_stored(&self.mixed);
        let baseline = match series.baseline() {
            Some(_) => mixed.pop(),
            None => None,
        };
        let issued = Issued {
            round: self.round,
            ticket: Ticket::new(&experts, mixed),
            baseline,
        };
        KeptRound {
            issued,
            outcome: self.outcome,
        }
    }
}

impl Replay {
    /// A replay that remembers rows for a later run, and has none from an earlier one.
    pub fn remembering(series: &SeriesState, settings: RecallSettings) -> Self {
        Self {
            recall: Some(Recall::new(Memory::default(), settings)),
            ..Self::new(series)
        }
    }

    /// Brings a new series to where a saved one stood, and gives the replay that goes on from
    /// there. `names` are the experts', the saved ones first and in their order.
    pub fn resume(
        series: &mut SeriesState,
        names: &[String],
        saved: SavedSeries,
        settings: RecallSettings,
    ) -> Result<Self, ForecastError> {
        series.restore(names, &saved.states, saved.rounds)?;

        let mut replay = Self::new(series);
        for StoredWaiting(after_round, time, round) in saved.waiting {
            let due = Due {
                after_round,
                own_round: round.round,
            };
            let round = round.open(series);
            replay.waiting.insert(due, Waiting { time, round });
        }

        let memory = saved.memory.map(|round| round.open(series));
        replay.recall = Some(Recall::new(memory, settings));
        Ok(replay)
    }

    /// Ends the replay. Returns what to save under this key, and what became of the rows.
    pub fn save(
        self,
        series: &mut SeriesState,
        names: &[String],
        key: Vec<String>,
    ) -> Result<(SavedSeries, ReplayCounts), ForecastError> {
        let mut counts = self.counts;
        let mut memory = Memory::default();
        if let Some(recall) = self.recall {
            let finished = recall.finish();
            let forgotten = finished.forgotten.iter();
            let abandoned = forgotten.filter(|round| round.outcome.is_none()).count();
            counts.abandoned_rows += abandoned as u64;
            counts.rows = finished.counts;
            memory = finished.memory.map(StoredRound::new);
        }

        let mut waiting = Vec::new();
        for (due, Waiting { time, round }) in self.waiting {
            let round = StoredRound::new(round);
            waiting.push(StoredWaiting(due.after_round, time, round));
        }

        let saved = SavedSeries {
            key,
            states: series.states(names)?,
            rounds: series.rounds_issued(),
            waiting,
            memory,
        };
        Ok((saved, counts))
    }
}
