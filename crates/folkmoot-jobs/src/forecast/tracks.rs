//! The session of a run, with a reader of rows for each of its series.

use std::collections::BTreeMap;

use folkmoot::forecast::scores::Scorecard;
use folkmoot::forecast::{
    RemoteAgents, Replay, RowResult, SeriesState, Session, SessionError, TableRow,
};
use folkmoot::recall::RecallSettings;
use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};

use super::recorder::Recorder;
use super::results::ResumedForecast;
use super::setup::Setup;
use super::state::{Earlier, SavedForecast};
use crate::resume::{recall_settings, respell_for};

/// Every series, numbered as the table numbers their keys.
pub(super) struct Tracks {
    session: Session,
    replays: Vec<Replay>,
    /// `None` without a state.
    recall: Option<RecallSettings>,
    /// The series that the recorder watches, if there is to be a report.
    pub recorded: Option<usize>,
    recorder: Recorder,
}

/// One series, which can take its rows on any thread.
pub(super) struct Track<'a> {
    series: &'a mut SeriesState,
    replay: &'a mut Replay,
    recorder: Option<&'a mut Recorder>,
}

/// What became of a row. It is `None` if the row was too old.
pub(super) type Taken = std::result::Result<Option<RowResult>, SessionError>;

impl Track<'_> {
    pub fn take(&mut self, row: TableRow, time_in_state: Option<&str>) -> Taken {
        let time = time_in_state.or(row.time);
        let taken = self.replay.take_known_by(time, self.series, row)?;
        if let (Some(recorder), Some(result)) = (&mut self.recorder, &taken) {
            let evaluation = self.replay.scorecard().evaluation();
            recorder.add(&result.forecasts, row.outcome, evaluation, self.series);
        }
        Ok(taken)
    }
}

impl Tracks {
    /// No series yet.
    pub fn new(setup: &Setup, table: &Series, keeps_state: bool) -> Result<Self> {
        let mut recall = None;
        if keeps_state {
            recall = Some(recall_settings(setup.header.remember, table));
        }
        Ok(Self {
            session: Session::new(setup.forecaster.clone()).map_err(Error::input)?,
            replays: Vec::new(),
            recall,
            recorded: None,
            recorder: Recorder::default(),
        })
    }

    /// Takes up the saved series, and tells the table their keys.
    pub fn resume(&mut self, earlier: Earlier, setup: &Setup, table: &mut Series) -> Result<()> {
        let Earlier { saved, file } = earlier;
        let settings = recall_settings(setup.header.remember, table);
        for (index, mut series) in saved.series.into_iter().enumerate() {
            if table.add_saved_key(series.key.clone()) != index {
                return Err(file.damaged("a series is there twice"));
            }
            respell_for(table, |change| series.respell(change));
            let state = self.session.series_mut(index);
            let replay = Replay::resume(state, &setup.experts.names, series, settings);
            let replay = replay.map_err(|error| file.damaged(error))?;
            self.replays.push(replay);
        }
        Ok(())
    }

    /// Starts the one series of a run on hosts.
    pub fn run_on(&mut self, agents: Box<dyn RemoteAgents>) {
        self.start_up_to(1);
        self.session.series_mut(0).run_on(agents);
    }

    /// Starts new series until there are this many.
    pub fn start_up_to(&mut self, count: usize) {
        for index in self.replays.len()..count {
            let series = self.session.series_mut(index);
            self.replays.push(match self.recall {
                Some(settings) => Replay::remembering(series, settings),
                None => Replay::new(series),
            });
        }
    }

    /// The number of series.
    pub fn count(&self) -> usize {
        self.replays.len()
    }

    /// Pairs each piece of work, which is keyed by its series, with that series.
    pub fn assign<Work>(&mut self, mut work: BTreeMap<usize, Work>) -> Vec<(Track<'_>, Work)> {
        let mut unassigned_recorder = Some(&mut self.recorder);
        let all = self.session.all_series_mut().iter_mut();

        let mut assigned = Vec::new();
        for (index, (series, replay)) in all.zip(&mut self.replays).enumerate() {
            let Some(own_work) = work.remove(&index) else {
                continue;
            };
            let mut track = Track {
                series,
                replay,
                recorder: None,
            };
            if self.recorded == Some(index) {
                track.recorder = unassigned_recorder.take();
            }
            assigned.push((track, own_work));
        }
        assigned
    }

    /// The rounds that are waiting or remembered, in all series.
    pub fn rounds_held(&self) -> usize {
        self.replays.iter().map(Replay::rounds_held).sum()
    }

    pub fn scorecard(&self, series: usize) -> &Scorecard {
        self.replays[series].scorecard()
    }

    /// Each agent's weights in a series, among the experts marked.
    pub fn weights(&mut self, series: usize, awake: &[bool]) -> Vec<Vec<f64>> {
        self.session.series_mut(series).weights_among(awake)
    }

    /// The series that was recorded, and its recorder.
    pub fn recorder(&self) -> Option<(usize, &Recorder)> {
        Some((self.recorded?, &self.recorder))
    }

    /// What to save, and what became of the rows.
    pub fn save(
        mut self,
        setup: &Setup,
        keys: &[Vec<String>],
    ) -> Result<(SavedForecast, ResumedForecast)> {
        let mut saved = SavedForecast {
            header: setup.header.clone(),
            experts: setup.experts.names.clone(),
            series: Vec::new(),
        };
        let mut resumed = ResumedForecast::default();

        for (index, replay) in self.replays.into_iter().enumerate() {
            let state = self.session.series_mut(index);
            let ended = replay.save(state, &saved.experts, keys[index].clone());
            let (series, counts) = ended.map_err(Error::input)?;
            saved.series.push(series);
            resumed.rows += counts.rows;
            resumed.late_outcomes += counts.late_outcomes;
            resumed.abandoned_rows += counts.abandoned_rows;
        }
        Ok((saved, resumed))
    }
}
