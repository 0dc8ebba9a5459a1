//! From the rows of a table to the events of a series.
//!
//! A row holds a round's forecasts and its outcome together, although the outcome came later. A
//! replay issues the round at once, and holds the outcome back for as many rounds as it was late.
//! With a memory of earlier runs, it also knows the rows that were issued before.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::error::SessionError;
use super::scores::Scorecard;
use super::series::{Issued, SeriesState};
use super::ticket::{Ticket, none_if_nan};
use crate::recall::{Likeness, Place, Recall, Resumed};

/// One row of a series' table.
#[derive(Debug, Clone, Copy)]
pub struct TableRow<'a> {
    /// `None` if the table has no time column.
    pub time: Option<&'a str>,
    /// A forecast per expert, or NaN.
    pub forecasts: &'a [f64],
    /// NaN if it has not come.
    pub outcome: f64,
    /// How many more rounds were issued before the outcome became known.
    pub delay: u64,
}

/// What became of a row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowResult {
    /// Each agent's forecast as it was first issued.
    pub forecasts: Vec<f64>,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: usize,
    /// If the row's outcome has been revised, the one that was taken first.
    pub earlier_outcome: Option<f64>,
    /// The outliers in the rounds that were learnt from on reaching this row.
    pub outliers: Vec<Outliers>,
}

/// Signals that were left out of a round.
#[derive(Debug, Clone, PartialEq)]
pub struct Outliers {
    /// The round's time, or its number from 1, if its outcome had to wait. `None` means the round
    /// of this row.
    pub delayed_round: Option<String>,
    /// Whose signals they were.
    pub experts: Vec<usize>,
}

/// What became of the rows and outcomes of a replay with a memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReplayCounts {
    /// The rows.
    pub rows: Resumed,
    /// Remembered rows whose outcome came in this run.
    pub late_outcomes: u64,
    /// Rows that were forgotten before any outcome came.
    pub abandoned_rows: u64,
}

/// A round that is remembered or waiting.
#[derive(Debug, Clone)]
pub(super) struct KeptRound {
    pub issued: Issued,
    /// The first outcome that it was given.
    pub outcome: Option<f64>,
}

impl KeptRound {
    /// The round as the series now sees it. Experts that have joined since slept in it.
    fn for_series(&self, series: &SeriesState) -> Cow<'_, Issued> {
        let ticket = &self.issued.ticket;
        let experts = series.forecaster().experts();
        if ticket.experts().len() == experts {
            return Cow::Borrowed(&self.issued);
        }

        let mut forecasts = ticket.experts().to_vec();
        forecasts.resize(experts, f64::NAN);
        Cow::Owned(Issued {
            ticket: Ticket::new(&forecasts, ticket.forecasts().to_vec()),
            ..self.issued
        })
    }
}

/// When an outcome becomes known. Those that come together are learnt oldest round first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due {
    /// It is known once this round has been issued.
    pub after_round: u64,
    pub own_round: u64,
}

/// An outcome that is held back.
#[derive(Debug, Clone)]
pub(super) struct Waiting {
    pub time: Option<String>,
    pub round: KeptRound,
}

/// The reader of one series' rows.
pub struct Replay {
    pub(super) waiting: BTreeMap<Due, Waiting>,
    pub(super) recall: Option<Recall<KeptRound>>,
    pub(super) counts: ReplayCounts,
    pub(super) scorecard: Scorecard,
}

impl Replay {
    /// A replay that remembers nothing, and so takes every row as new.
    pub fn new(series: &SeriesState) -> Self {
        Self {
            waiting: BTreeMap::new(),
            recall: None,
            counts: ReplayCounts::default(),
            scorecard: Scorecard::new(series),
        }
    }

    /// The scores of the rows taken so far.
    pub fn scorecard(&self) -> &Scorecard {
        &self.scorecard
    }

    /// The number of rounds that are waiting or remembered.
    pub fn rounds_held(&self) -> usize {
        self.waiting.len() + self.recall.as_ref().map_or(0, Recall::held)
    }

    /// Takes the series' next row: forecasts it or looks it up, scores it, and learns from the
    /// outcomes that are then due. Returns `None` for a row that is too old to be remembered.
    pub fn take(
        &mut self,
        series: &mut SeriesState,
        row: TableRow,
    ) -> Result<Option<RowResult>, SessionError> {
        self.take_known_by(row.time, series, row)
    }

    /// The same for a row that the memory knows by another spelling of its time than results show.
    pub fn take_known_by(
        &mut self,
        time: Option<&str>,
        series: &mut SeriesState,
        row: TableRow,
    ) -> Result<Option<RowResult>, SessionError> {
        self.scorecard.count_row();

        // The row is looked up by its time. Its values tell whether it is the remembered round.
        let place = match &mut self.recall {
            Some(recall) => recall.place(time, |kept| likeness(kept, row))?,
            None => Place::New,
        };

        let mut result = match place {
            Place::New => self.take_new(time, series, row)?,
            Place::Seen(index) => self.take_seen(series, row, index)?,
            Place::Old => return Ok(None),
        };
        self.learn_what_is_due(series, &mut result.outliers)?;
        Ok(Some(result))
    }

    /// Issues and scores a new round, and learns its outcome now or holds it back.
    fn take_new(
        &mut self,
        time: Option<&str>,
        series: &mut SeriesState,
        row: TableRow,
    ) -> Result<RowResult, SessionError> {
        let issued = series.issue(row.forecasts)?;
        let mut result = self.score(series, &issued, row.outcome)?;
        let round = KeptRound {
            issued,
            outcome: none_if_nan(row.outcome),
        };
        self.remember(time, &round);

        // An outcome that is on time needs no queue, unless older ones there must go first.
        // A missing one teaches nothing, so it does no harm here and is not worth queueing.
        if row.delay == 0 && self.waiting.is_empty() {
            let outlying = series.learn(&round.issued, row.outcome)?;
            if !outlying.is_empty() {
                result.outliers.push(Outliers {
                    delayed_round: None,
                    experts: outlying,
                });
            }
        } else if round.outcome.is_some() {
            self.hold_back(row, round);
        }
        Ok(result)
    }

    /// A remembered row is shown and scored as it was first issued, and is learnt from only once.
    fn take_seen(
        &mut self,
        series: &SeriesState,
        row: TableRow,
        index: usize,
    ) -> Result<RowResult, SessionError> {
        let mut round = self.remembered_mut(index).clone();
        let mut result = self.score(series, &round.for_series(series), row.outcome)?;
        let Some(outcome) = none_if_nan(row.outcome) else {
            return Ok(result);
        };

        match round.outcome {
            // The outcome has come since the last run. The memory notes it, and the copy is queued.
            None => {
                round.outcome = Some(outcome);
                self.remembered_mut(index).outcome = Some(outcome);
                self.counts.late_outcomes += 1;
                self.hold_back(row, round);
            }
            // The outcome was revised. The first one stands in what was learnt.
            Some(earlier) if earlier != outcome => result.earlier_outcome = Some(earlier),
            Some(_) => {}
        }
        Ok(result)
    }

    /// Checks and scores a round. An outcome is scored with its row, however late it is learnt.
    fn score(
        &mut self,
        series: &SeriesState,
        issued: &Issued,
        outcome: f64,
    ) -> Result<RowResult, SessionError> {
        let forecaster = series.forecaster();
        forecaster.check(&issued.ticket, outcome)?;
        self.scorecard.add(issued, outcome);
        Ok(RowResult {
            forecasts: issued.ticket.forecasts().to_vec(),
            softened: issued.ticket.softened(forecaster.method().loss),
            ..RowResult::default()
        })
    }

    fn remember(&mut self, time: Option<&str>, round: &KeptRound) {
        let (Some(recall), Some(time)) = (&mut self.recall, time) else {
            return;
        };
        let forgotten = recall.add(time, round.clone());
        if forgotten.is_some_and(|round| round.outcome.is_none()) {
            self.counts.abandoned_rows += 1;
        }
    }

    fn remembered_mut(&mut self, index: usize) -> &mut KeptRound {
        let recall = self.recall.as_mut().expect("only a memory has seen rows");
        recall.seen_mut(index)
    }

    fn hold_back(&mut self, row: TableRow, round: KeptRound) {
        let own_round = round.issued.round;
        let due = Due {
            after_round: own_round.saturating_add(row.delay),
            own_round,
        };
        let time = row.time.map(str::to_owned);
        self.waiting.insert(due, Waiting { time, round });
    }

    fn learn_what_is_due(
        &mut self,
        series: &mut SeriesState,
        outliers: &mut Vec<Outliers>,
    ) -> Result<(), SessionError> {
        while let Some(next) = self.waiting.first_entry()
            && next.key().after_round < series.rounds_issued()
        {
            let Waiting { time, round } = next.remove();
            let outcome = round.outcome.unwrap_or(f64::NAN);
            let issued = round.for_series(series);
            let outlying = series.learn(&issued, outcome)?;
            if !outlying.is_empty() {
                let time = time.unwrap_or_else(|| (round.issued.round + 1).to_string());
                outliers.push(Outliers {
                    delayed_round: Some(time),
                    experts: outlying,
                });
            }
        }
        Ok(())
    }
}

/// How a row compares with a remembered round of its time.
fn likeness(kept: &KeptRound, row: TableRow) -> Likeness {
    // Only values that both have count, since experts come and go, and an outcome may come alone.
    // The tolerance allows for a table that was saved again with fewer digits.
    let agrees = |(then, now): (&f64, &f64)| {
        then.is_nan() || now.is_nan() || (then - now).abs() <= 1e-12 * then.abs()
    };
    let earlier_forecasts = kept.issued.ticket.experts();
    if earlier_forecasts.iter().zip(row.forecasts).all(agrees) {
        return Likeness::Same;
    }

    match kept.outcome {
        Some(outcome) if outcome != row.outcome => Likeness::Different,
        _ => Likeness::Akin,
    }
}
