//! From the rows of a table to the events of a series.
//!
//! A row holds a round's forecasts and its outcome together, although the outcome came later. A
//! replay takes rows in order of issue. It holds each outcome back until a forecast is due that may
//! use it. With a history of earlier runs, it also knows the rows that were issued before.

use std::sync::Arc;

use smallvec::SmallVec;

use super::bands::{BandCount, BandCounts};
use super::error::SessionError;
use super::history::History;
use super::learners::{Issued, Learners};
use super::pages::KeptRound;
use super::row::{Answer, Findings, Outliers, ReplayCounts, RowResult, TableRow};
use super::scorecard::Scorecard;
use super::screen::Screened;
use super::series::SeriesState;
use super::ticket::none_if_nan;
use super::timing::{Clock, Issue, Timing, Turn};
use super::waiting::{Answered, Origin, Queue, Waiting};
use super::weights::shares_of;
use crate::recall::Place;

/// What a row may be forecast from.
pub(super) enum Knowledge {
    /// All that the series has learnt.
    Present,
    /// What it had learnt before outcomes that lie in the row's future.
    Past(Box<Learners>),
    /// That is further back than its history goes.
    OutOfReach,
}

/// The reader of one series' rows.
pub struct Replay {
    pub(super) waiting: Queue,
    /// The rounds that share the time of the last new row.
    pub(super) turn: Turn,
    /// Those that share the time of the row above, if it was remembered.
    pub(super) seen_turn: Turn,
    /// The first of the rounds that this run issues for want of an issue time.
    first_of_now: Option<u64>,
    /// Whether any row has had one.
    pub(super) has_issue_times: bool,
    pub(super) history: Option<Box<History>>,
    pub(super) counts: ReplayCounts,
    pub(super) scorecard: Scorecard,
    pub(super) findings: Findings,
    /// Over this run's rows and all earlier runs'.
    pub(super) band_counts: BandCounts,
    /// `None` unless they were asked for.
    answers: Option<Vec<Answer>>,
    /// A round that has been learnt, whose memory serves for the next.
    spare: Option<Arc<Issued>>,
    gives_weights: bool,
    was_ever_behind: bool,
}

impl Replay {
    /// A replay that remembers nothing, and so takes every row as new.
    pub fn new(series: &SeriesState) -> Self {
        Self {
            waiting: Queue::default(),
            turn: Turn::default(),
            seen_turn: Turn::default(),
            first_of_now: None,
            has_issue_times: false,
            history: None,
            counts: ReplayCounts::default(),
            scorecard: Scorecard::new(series),
            findings: Findings::default(),
            band_counts: BandCounts::default(),
            answers: None,
            spare: None,
            gives_weights: false,
            was_ever_behind: false,
        }
    }

    /// Has each row that is issued come with its weights.
    pub fn give_weights(&mut self) {
        self.gives_weights = true;
    }

    /// Has it list each outcome that a round is given.
    pub fn list_answers(&mut self) {
        self.answers = Some(Vec::new());
    }

    /// Those so far, in the order in which they came.
    pub fn answers(&self) -> &[Answer] {
        self.answers.as_deref().unwrap_or_default()
    }

    /// How often the bands of each level have held their outcomes, in this run and earlier ones.
    pub fn band_counts(&self) -> &[BandCount] {
        &self.band_counts.0
    }

    /// The scores of the rows taken so far.
    pub fn scorecard(&self) -> &Scorecard {
        &self.scorecard
    }

    /// Whether some forecast was issued while an earlier row's outcome was held back.
    pub fn was_ever_behind(&self) -> bool {
        self.was_ever_behind
    }

    /// What it has come across since this was last called.
    pub fn take_findings(&mut self) -> Findings {
        std::mem::take(&mut self.findings)
    }

    /// The number of rounds in memory that are waiting or remembered.
    pub fn rounds_held(&self) -> usize {
        let history = self.history.as_ref();
        self.waiting.len() + history.map_or(0, |history| history.rows.recall.held())
    }

    /// Whether nothing is wanted of a round but its forecast and its scores.
    pub(super) fn needs_only_scores(&self) -> bool {
        self.history.is_none() && self.answers.is_none() && !self.gives_weights
    }

    /// Takes the series' next row: forecasts it or looks it up, and scores it. Returns `None` for a
    /// row that is too old to be remembered.
    pub fn take(
        &mut self,
        series: &mut SeriesState,
        row: TableRow,
    ) -> Result<Option<RowResult>, SessionError> {
        self.scorecard.count_row();
        self.has_issue_times |= matches!(row.timing, Timing::At(_));
        let place = match &mut self.history {
            Some(_) if row.timing == Timing::Now && !row.has_forecast() => {
                return self.take_outcome_alone(series, row).map(Some);
            }
            Some(history) => history.place(row)?,
            None => Place::New,
        };

        let mut result = match place {
            Place::New => self.take_new(series, row)?,
            Place::Seen(index) => self.take_seen(series, row, index)?,
            Place::Old => return Ok(None),
        };
        if row.timing == Timing::Now {
            self.answer_all_of_its_time(row, &mut result)?;
        }
        Ok(Some(result))
    }

    /// At the end of the table, learns the outcomes that a next forecast could use: all of them,
    /// unless the rows had delays. The scores are then made ready to be read.
    pub fn catch_up(
        &mut self,
        series: &mut SeriesState,
        has_delays: bool,
    ) -> Result<(), SessionError> {
        self.scorecard.settle();
        let next = Clock::issuing_round(series.rounds_issued());
        self.learn_what_is_known(series, if has_delays { next } else { Clock::END })
    }

    /// Issues and scores a new round, and holds its outcome back.
    fn take_new(
        &mut self,
        series: &mut SeriesState,
        row: TableRow,
    ) -> Result<RowResult, SessionError> {
        let issue = self.issue_of_new(row, series.rounds_issued());
        let history = self.history.as_ref();
        let is_out_of_turn = match row.timing {
            Timing::InTurn => history.is_some_and(|history| history.is_out_of_turn(row)),
            timing => timing == Timing::Now,
        };
        let knowledge = self.knowledge_at(series, row, issue, is_out_of_turn)?;
        self.counts.untaught_rows += u64::from(matches!(knowledge, Knowledge::OutOfReach));

        let mut result = RowResult::default();
        let issued = self.issue(series, row, knowledge, None, &mut result)?;
        self.show(series, &issued, row.outcome, &mut result)?;

        if !row.outcome.is_nan() && issued.has_forecast() {
            result.score = Some(self.scorecard.scored(&issued, row.outcome, row.moment));
            self.band_counts.add(&issued.bands, row.outcome, 1);
            self.hold_back(row, &issued, issue);
        }
        if let (Some(history), Some(time)) = (&mut self.history, row.time_in_state) {
            let outcome = none_if_nan(row.outcome);
            let kept = KeptRound {
                issued,
                issue,
                delay: row.timing.delay(),
                outcome,
            };
            let forgotten = history.rows.add(time, kept);
            if forgotten.is_some_and(|round| round.outcome.is_none()) {
                self.counts.abandoned_rows += 1;
            }
        }
        Ok(result)
    }

    /// When a new row was issued. It will be the round with this number.
    pub(super) fn issue_of_new(&mut self, row: TableRow, round: u64) -> Issue {
        let time = row.time_in_state;
        match row.timing {
            Timing::At(times) => Issue::At(times),
            Timing::Delay(_) => Issue::WithRound(round),
            Timing::Now => Issue::WithRound(*self.first_of_now.get_or_insert(round)),
            Timing::InTurn if self.seen_turn.has(time, row.moment) => {
                Issue::WithRound(self.seen_turn.first_round)
            }
            Timing::InTurn => {
                if !self.turn.has(time, row.moment) {
                    self.turn.set(round, time, row.moment);
                    self.seen_turn.clear();
                }
                Issue::WithRound(self.turn.first_round)
            }
        }
    }

    /// Learns what was known at a row's issue, and finds what the row may be forecast from. One
    /// that is out of turn may use nothing from its own time on, whenever it was issued.
    pub(super) fn knowledge_at(
        &mut self,
        series: &mut SeriesState,
        row: TableRow,
        issue: Issue,
        is_out_of_turn: bool,
    ) -> Result<Knowledge, SessionError> {
        if !row.has_forecast() {
            return Ok(Knowledge::Present);
        }
        let now = issue.now().before(row.moment.filter(|_| is_out_of_turn));

        // To forecast a time that has passed shows that its outcome had not come.
        if let Issue::At(times) = issue
            && let Some(time) = row.moment.filter(|&time| time <= times.issued)
        {
            self.waiting.postpone(time, times.issued);
        }

        // An outcome that waits in turn must not hold up the rest, even if its date is mistyped.
        let learn_until = if row.timing == Timing::InTurn {
            issue.now()
        } else {
            now
        };
        self.learn_what_is_known(series, learn_until)?;
        self.was_ever_behind |= self.waiting.len() > 0;

        let Some(history) = &mut self.history else {
            return Ok(Knowledge::Present);
        };
        let journal = &mut history.journal;
        if journal.known_by().has_come_by(now) {
            return Ok(Knowledge::Present);
        }
        let mut past = Box::new(series.blank());
        if journal.wind_back(now, &mut past, &history.names, &*history.archive)? {
            Ok(Knowledge::Past(past))
        } else {
            Ok(Knowledge::OutOfReach)
        }
    }

    /// Forecasts a row, as a new round or in place of an earlier one.
    pub(super) fn issue(
        &mut self,
        series: &mut SeriesState,
        row: TableRow,
        knowledge: Knowledge,
        earlier: Option<&Issued>,
        result: &mut RowResult,
    ) -> Result<Arc<Issued>, SessionError> {
        let mut past = match knowledge {
            Knowledge::Present => None,
            Knowledge::Past(learners) => Some(learners),
            Knowledge::OutOfReach => Some(Box::new(series.blank())),
        };
        let mut round = self
            .spare
            .take()
            .unwrap_or_else(|| Arc::new(Issued::blank()));
        let issued = Arc::make_mut(&mut round);
        match (earlier, past.as_deref_mut()) {
            (None, None) => series.issue_into(issued, row.forecasts, row.weights)?,
            (earlier, past) => {
                *issued = series.issue_otherwise(row.forecasts, row.weights, earlier, past)?;
            }
        }
        result.is_issued = true;

        let has_bands = !row.bands.levels.is_empty();
        if self.gives_weights || has_bands {
            let mixed = issued.mixed_experts();
            let weights = match (row.weights, &mut past) {
                (Some(given), _) => vec![shares_of(given, &mixed)],
                (None, Some(learners)) => learners.forecaster.weights_among(&mixed),
                (None, None) => series.weights_among(&mixed),
            };
            if has_bands {
                let loss = series.forecaster().method().loss;
                issued.bands = row.bands.mix(&issued.ticket, &weights[0], loss);
            }
            if self.gives_weights {
                result.weights = weights.into();
            }
        }

        let left_out = issued.ticket.left_out();
        if !left_out.is_empty() {
            let outliers = Outliers::new(row.origin(), issued, None, left_out.to_vec());
            self.findings.outliers.push(outliers);
        } else if issued.ticket.any_far() && row.outcome.is_nan() {
            self.findings.far_mixes.push(row.origin());
        }
        Ok(round)
    }

    /// Checks and scores a round. An outcome is scored with its row, however late it is learnt.
    pub(super) fn show(
        &mut self,
        series: &SeriesState,
        issued: &Issued,
        outcome: f64,
        result: &mut RowResult,
    ) -> Result<(), SessionError> {
        let forecaster = series.forecaster();
        forecaster.check(&issued.ticket, outcome)?;
        self.scorecard.add(issued, outcome);
        self.findings.softened += issued.ticket.softened(forecaster.method().loss) as u64;
        result.forecasts = SmallVec::from_slice(issued.ticket.forecasts());
        result.interval = issued.ticket.interval();
        result.bands = issued.bands[..].into();
        result.round = Some(issued.round);
        Ok(())
    }

    pub(super) fn hold_back(&mut self, row: TableRow, issued: &Arc<Issued>, issue: Issue) {
        let due = issue.due(issued.round, row.timing, row.moment);
        let due = due.not_before(row.as_of);
        self.note_answer(issued.round, row.outcome, due);

        let answered = Answered {
            issued: issued.clone(),
            outcome: row.outcome,
            due,
        };
        self.waiting.push(Waiting {
            answered,
            time: row.moment,
            origin: Some(row.origin()),
        });
    }

    pub(super) fn note_answer(&mut self, round: u64, outcome: f64, due: Clock) {
        if let Some(answers) = &mut self.answers {
            answers.push(Answer {
                round,
                outcome,
                due,
            });
        }
    }

    /// Learns the outcomes that are known by now, after putting right any that were revised.
    pub(super) fn learn_what_is_known(
        &mut self,
        series: &mut SeriesState,
        now: Clock,
    ) -> Result<(), SessionError> {
        self.relearn(series)?;
        while let Some(Waiting {
            answered, origin, ..
        }) = self.waiting.pop_known(now)
        {
            let screened = series.learn(&answered.issued, answered.outcome)?;
            if let Some(origin) = origin {
                self.note_outliers(origin, &answered, screened);
            }
            if let Some(history) = &mut self.history {
                let rounds = series.rounds_issued();
                let journal = &mut history.journal;
                journal.add(answered, &mut series.learners, &history.names, rounds)?;
                history.trim_journal(self.waiting.len());
            } else {
                self.spare = Some(answered.issued);
            }
        }
        Ok(())
    }

    pub(super) fn relearn(&mut self, series: &mut SeriesState) -> Result<(), SessionError> {
        let Some(history) = &mut self.history else {
            return Ok(());
        };
        let journal = &mut history.journal;
        for each in journal.relearn(&mut series.learners, &history.names)? {
            self.note_outliers(each.origin, &each.answered, each.screened);
        }
        Ok(())
    }

    fn note_outliers(&mut self, origin: Origin, answered: &Answered, screened: Screened) {
        if screened.is_empty() {
            return;
        }
        let outcome = screened.outcome.then_some(answered.outcome);
        let outliers = Outliers::new(origin, &answered.issued, outcome, screened.experts);
        self.findings.outliers.push(outliers);
    }
}
