//! The session of a run, with a reader of rows for each of its series.

use std::collections::BTreeMap;
use std::sync::Arc;

use folkmoot::forecast::{
    Findings, Keeping, RemoteAgents, Replay, ReplayCounts, Rescored, RowResult, RunningScore,
    SeriesState, Session, SessionError, TableRow, Timing, shares_of,
};
use folkmoot::recall::RecallSettings;
use folkmoot_files::state::Database;
use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};
use rayon::prelude::*;

use super::copies::Copies;
use super::line::Line;
use super::newest::{MAX_NEWEST, Newest, NewestRow};
use super::recorder::Recorder;
use super::remote::unboxed;
use super::setup::Setup;
use super::state::{Earlier, Pages, Store, write_series};
use super::table::Delay;
use super::truth::Join;
use crate::handed_list::HandedList;
use crate::resume::{recall_settings, respell_for};

/// What takes the rows of one series, and what watches them.
struct Follower {
    replay: Replay,
    /// The replay's, when they were last counted.
    rounds_held: usize,
    copies: Copies,
    /// `None` for a series so far down that its rows would not be listed.
    newest: Option<Newest>,
}

/// What the series of a run with a state need in order to remember rows.
struct Remembering {
    names: Arc<[String]>,
    settings: RecallSettings,
    database: Option<Arc<Database>>,
}

impl Remembering {
    fn for_series(&self, series: usize) -> Keeping {
        let database = self.database.clone();
        Keeping {
            names: self.names.clone(),
            settings: self.settings,
            archive: Box::new(Pages { database, series }),
        }
    }
}

/// Every series, numbered as the table numbers their keys.
pub(super) struct Tracks {
    session: Session,
    followers: Vec<Follower>,
    remembering: Option<Remembering>,
    delay: Option<Delay>,
    gives_weights: bool,
    lists_answers: bool,
    /// The weights for a next round, up to a factor, if all the series share them.
    pub shared_weights: Option<Vec<f64>>,
    /// The series that have had rows since their findings were last taken.
    touched: Vec<usize>,
    /// The sum of the followers'.
    rounds_held: usize,
    /// How many series have their newest rows noted.
    listed: usize,
    /// The series that the recorder watches, if there is to be a report.
    recorded: Option<usize>,
    recorder: Recorder,
}

/// One series, which can take its rows on any thread.
pub(super) struct Track<'a> {
    series: &'a mut SeriesState,
    follower: &'a mut Follower,
    recorder: Option<&'a mut Recorder>,
}

/// A row that could not be taken.
pub(super) struct Failure {
    /// Its index among the lines.
    pub index: usize,
    pub error: SessionError,
}

impl Track<'_> {
    /// The most rows that [`take`](Self::take) may be given next. A sample shows the series as
    /// it is after a row, so that row must be the last.
    pub fn room(&self) -> usize {
        let recorder = self.recorder.as_deref();
        recorder.map_or(usize::MAX, Recorder::rows_to_sample)
    }

    /// Takes rows, which have these indices among their lines. What becomes of each is added to
    /// `taken`, unless it is too old.
    pub fn take(
        &mut self,
        rows: &[TableRow],
        indices: &[usize],
        taken: &mut HandedList<(usize, RowResult)>,
    ) -> std::result::Result<(), Failure> {
        let Follower { replay, copies, .. } = &mut *self.follower;
        let mut done = 0;
        let mut is_time_to_sample = false;
        let outcome = replay.take_all(self.series, rows, &mut |result| {
            copies.add(&rows[done]);
            if let Some(result) = result {
                if let Some(recorder) = &mut self.recorder {
                    is_time_to_sample = recorder.add(&rows[done], &result);
                }
                taken.push((indices[done], result));
            }
            done += 1;
        });
        outcome.map_err(|error| Failure {
            index: indices[done],
            error,
        })?;

        if is_time_to_sample && let Some((recorder, last)) = self.recorder.as_mut().zip(rows.last())
        {
            recorder.sample(replay.scorecard().evaluation(), self.series, last.weights);
        }
        Ok(())
    }

    /// Takes note of the last of the rows that it has just taken.
    pub fn note_newest(&mut self, taken: &[(usize, RowResult)], lines: &[Line]) {
        if let Some(newest) = &mut self.follower.newest {
            newest.add(taken, lines);
        }
    }
}

/// An error of the session that no row of the table caused.
fn unplaced(error: SessionError) -> Error {
    match error {
        SessionError::Value(error) => Error::input(error),
        SessionError::Time(error) => Error::input(error.message()),
        SessionError::Remote(error) => unboxed(error),
    }
}

impl Tracks {
    /// No series yet.
    pub fn new(setup: &Setup, table: &Series, store: Option<&Store>) -> Result<Self> {
        let remembering = store.map(|store| Remembering {
            names: setup.experts.names.as_slice().into(),
            settings: recall_settings(setup.header.remember, table),
            database: store.database.clone(),
        });
        let session = Session::comparing(setup.forecaster.clone(), &setup.compared);
        Ok(Self {
            session: session.map_err(Error::input)?,
            followers: Vec::new(),
            remembering,
            delay: setup.delay,
            gives_weights: setup.gives_weights,
            lists_answers: false,
            shared_weights: None,
            touched: Vec::new(),
            rounds_held: 0,
            listed: 0,
            recorded: None,
            recorder: Recorder::default(),
        })
    }

    /// Makes them series that only find out what becomes of each row and each outcome.
    pub fn for_rehearsal(self) -> Self {
        Self {
            gives_weights: false,
            lists_answers: true,
            ..self
        }
    }

    fn follow(&mut self, mut replay: Replay) {
        if self.gives_weights {
            replay.give_weights();
        }
        if self.lists_answers {
            replay.list_answers();
        }
        self.rounds_held += replay.rounds_held();
        self.followers.push(Follower {
            rounds_held: replay.rounds_held(),
            replay,
            copies: Copies::default(),
            newest: None,
        });
    }

    /// Takes up the saved series, and tells the table their keys. Returns their running score.
    pub fn resume(&mut self, earlier: Earlier, table: &mut Series) -> Result<RunningScore> {
        let Earlier { saved, file } = earlier;
        let lacks_score = saved.score.is_none();
        let mut score = saved.score.unwrap_or_default();

        for (index, mut series) in saved.series.into_iter().enumerate() {
            if table.add_saved_key(series.key.clone()) != index {
                return Err(file.damaged("a series is there twice"));
            }
            let remembering = self.remembering.as_ref().expect("there is a state");
            let keeping = remembering.for_series(index);
            let read_time = keeping.settings.read_time;
            let mut respelt = Ok(());
            respell_for(table, |change| {
                respelt = series.respell(change, &*keeping.archive);
            });
            respelt.map_err(unplaced)?;

            let replay = Replay::resume(self.session.series_mut(index), series, keeping);
            let replay = replay.map_err(|error| file.damaged(error))?;
            if lacks_score {
                for scored in replay.remembered_scores(read_time) {
                    score.add(index, scored.time, scored.score);
                }
            }
            self.follow(replay);
        }
        Ok(score)
    }

    /// Gives the rows that the saved series remember their outcomes from the truth. Returns what
    /// that changes in each series' score.
    pub fn take_truth(&mut self, join: &mut Join, table: &Series) -> Result<Vec<Vec<Rescored>>> {
        let timing = |own_delay| match self.delay {
            Some(Delay::Rounds(rounds)) => Timing::Delay(rounds),
            Some(Delay::Column(_)) => Timing::Delay(own_delay),
            None => Timing::Now,
        };
        // The series of a run on hosts has started before it has a key.
        let saved = self.followers.iter_mut().take(table.keys().len());
        let mut rescored = Vec::new();
        for (index, follower) in saved.enumerate() {
            let outcomes = join.outcomes(table, index);
            let from = outcomes.first().map_or(f64::INFINITY, |first| first.time);
            let outcome_at = |time| join.latest(outcomes, time);
            let series = self.session.series_mut(index);
            let taken = follower
                .replay
                .take_outcomes(series, from, outcome_at, timing);
            rescored.push(taken.map_err(unplaced)?);
        }
        Ok(rescored)
    }

    /// Starts the one series of a run on hosts.
    pub fn run_on(&mut self, agents: Box<dyn RemoteAgents>) -> Result<()> {
        self.start_up_to(1)?;
        self.session.series_mut(0).run_on(agents);
        Ok(())
    }

    /// Starts new series until there are this many.
    pub fn start_up_to(&mut self, count: usize) -> Result<()> {
        for index in self.followers.len()..count {
            let series = self.session.series_mut(index);
            let replay = match &self.remembering {
                Some(remembering) => {
                    Replay::remembering(series, remembering.for_series(index)).map_err(unplaced)?
                }
                None => Replay::new(series),
            };
            self.follow(replay);
        }
        Ok(())
    }

    /// The number of series.
    pub fn count(&self) -> usize {
        self.followers.len()
    }

    /// Pairs each piece of work, which is keyed by its series, with that series.
    pub fn assign<Work>(&mut self, work: BTreeMap<usize, Work>) -> Vec<(Track<'_>, Work)> {
        self.touched.extend(work.keys());
        let mut unassigned_recorder = Some(&mut self.recorder);
        let mut all_series = self.session.all_series_mut().iter_mut();
        let mut followers = self.followers.iter_mut();

        let mut assigned = Vec::with_capacity(work.len());
        let mut passed = 0;
        for (index, own_work) in work {
            let skipped = index - passed;
            passed = index + 1;
            let found = all_series.nth(skipped).zip(followers.nth(skipped));
            let (series, follower) = found.expect("every series has been started");
            if follower.newest.is_none() && self.listed < MAX_NEWEST {
                follower.newest = Some(Newest::default());
                self.listed += 1;
            }
            let mut track = Track {
                series,
                follower,
                recorder: None,
            };
            if self.recorded == Some(index) {
                track.recorder = unassigned_recorder.take();
            }
            assigned.push((track, own_work));
        }
        assigned
    }

    /// What the series have found since this was last called, each after its key.
    pub fn take_findings<'a>(
        &mut self,
        keys: &'a [Vec<String>],
    ) -> impl Iterator<Item = (&'a [String], Findings)> {
        let followers = &mut self.followers;
        let touched = self.touched.drain(..);
        touched.map(|index| (&keys[index][..], followers[index].replay.take_findings()))
    }

    /// The rounds in memory that are waiting or remembered, in all series. Only those that are
    /// touched are counted afresh, so it must come before their findings are taken.
    pub fn count_rounds_held(&mut self) -> usize {
        for &index in &self.touched {
            let follower = &mut self.followers[index];
            self.rounds_held -= follower.rounds_held;
            follower.rounds_held = follower.replay.rounds_held();
            self.rounds_held += follower.rounds_held;
        }
        self.rounds_held
    }

    pub fn replay(&self, series: usize) -> &Replay {
        &self.followers[series].replay
    }

    /// The rows that repeat another.
    pub fn copies(&self) -> u64 {
        let followers = self.followers.iter();
        followers.map(|follower| follower.copies.count).sum()
    }

    /// The last rows that were issued, in as many series as a summary lists.
    pub fn newest(&self, keys: &[Vec<String>]) -> Vec<NewestRow> {
        let mut rows = Vec::new();
        for (follower, key) in self.followers.iter().zip(keys) {
            for row in follower.newest.iter().flat_map(|newest| &newest.rows) {
                let series = key.clone();
                rows.push(NewestRow {
                    series,
                    ..row.clone()
                });
            }
        }
        rows.truncate(MAX_NEWEST);
        rows
    }

    /// Each agent's weights in a series, among the experts marked.
    pub fn weights(&mut self, series: usize, awake: &[bool]) -> Vec<Vec<f64>> {
        match &self.shared_weights {
            Some(shared) => vec![shares_of(shared, awake)],
            None => self.session.series_mut(series).weights_among(awake),
        }
    }

    /// Has the recorder watch the series that begins with this row.
    pub fn record(&mut self, first: &Line) {
        self.recorded = Some(first.series);
        self.recorder = Recorder::new(first);

        let resumed = self.followers.get(first.series);
        let Some((follower, remembering)) = resumed.zip(self.remembering.as_ref()) else {
            return;
        };
        for (time, ticket, outcome) in follower.replay.remembered_rows() {
            if let Some(moment) = (remembering.settings.read_time)(time) {
                let outcome = outcome.unwrap_or(f64::NAN);
                self.recorder.add_earlier(moment.value, ticket, outcome);
            }
        }
    }

    /// The series that was recorded, and its recorder.
    pub fn recorder(&self) -> Option<(usize, &Recorder)> {
        Some((self.recorded?, &self.recorder))
    }

    /// Writes every series to the state, and says what became of the rows.
    pub fn save(&mut self, database: &Database, keys: &[Vec<String>]) -> Result<ReplayCounts> {
        self.remembering = None;
        let mut counts = ReplayCounts::default();
        for (index, follower) in self.followers.iter_mut().enumerate() {
            let series = self.session.series_mut(index);
            let saving = follower
                .replay
                .save(series, keys[index].clone(), self.delay.is_some());
            if let Some(saving) = saving.map_err(unplaced)? {
                write_series(database, index, &saving)?;
                counts += saving.counts;
            }
        }
        Ok(counts)
    }

    /// Has every series learn what a next forecast could use. A state must be saved first.
    pub fn catch_up(&mut self) -> Result<()> {
        let has_delays = self.delay.is_some();
        let all = self.session.all_series_mut().par_iter_mut();
        let failure = all
            .zip(&mut self.followers)
            .find_map_first(|(series, follower)| {
                follower.replay.catch_up(series, has_delays).err()
            });
        self.touched = (0..self.count()).collect();
        failure.map(unplaced).map_or(Ok(()), Err)
    }

    /// Frees the series without waiting, since for many that takes a fifth of a run. It is not for
    /// those that hold a state's file or agents open.
    pub fn drop_aside(self) {
        let Self {
            session, followers, ..
        } = self;
        rayon::spawn(move || drop((session, followers)));
    }
}
