//! A row of a table, and what becomes of it.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::bands::{ExpertBands, MixedBand};
use super::learners::Issued;
use super::running::RoundScore;
use super::timing::{Clock, Timing};
use super::waiting::Origin;
use crate::recall::Resumed;

/// One row of a series' table.
#[derive(Debug, Clone, Copy)]
pub struct TableRow<'a> {
    /// Its number in the file, by which outliers are named, if it is from one.
    pub number: Option<u64>,
    /// Its time as it is written, or `None` if the table has no time column.
    pub time: Option<&'a str>,
    /// The same as a state spells it.
    pub time_in_state: Option<&'a str>,
    /// The same as a number, if it has an order.
    pub moment: Option<f64>,
    /// A forecast per expert, or NaN.
    pub forecasts: &'a [f64],
    /// The experts' own intervals, if they give any.
    pub bands: ExpertBands<'a>,
    /// A weight per expert, up to a factor, to mix with in place of the series' own.
    pub weights: Option<&'a [f64]>,
    /// NaN if it has not come.
    pub outcome: f64,
    /// No forecast that was issued before this time may use that value. It is −∞ if not known.
    pub as_of: f64,
    /// If its cell holds a number that stands for no outcome, such as −999, that number.
    pub missing_code: Option<f64>,
    /// When it was issued, and when its outcome became known.
    pub timing: Timing,
}

impl<'a> TableRow<'a> {
    /// A row with no time, whose outcome is known before the next.
    pub fn new(forecasts: &'a [f64], outcome: f64) -> Self {
        Self {
            number: None,
            time: None,
            time_in_state: None,
            moment: None,
            forecasts,
            bands: ExpertBands::default(),
            weights: None,
            outcome,
            as_of: f64::NEG_INFINITY,
            missing_code: None,
            timing: Timing::InTurn,
        }
    }

    /// Whether any expert is awake.
    pub fn has_forecast(&self) -> bool {
        self.forecasts.iter().any(|forecast| !forecast.is_nan())
    }

    pub(super) fn origin(&self) -> Origin {
        Origin {
            row: self.number,
            time: self.time.map(Into::into),
        }
    }
}

/// What became of a row. Its lists are mostly empty, and are thin so that it is quick to hand on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowResult {
    /// The number of the round that it shows, unless it has only an outcome that fits none.
    pub round: Option<u64>,
    /// Whether that round was issued from it, for the first time or again.
    pub is_issued: bool,
    /// Each agent's forecast as it was issued.
    pub forecasts: SmallVec<[f64; 1]>,
    /// Its lower and upper end.
    pub interval: Option<[f64; 2]>,
    /// The mixes of the experts' own intervals as they were issued, by rising level.
    pub bands: ThinVec<MixedBand>,
    /// Each agent's weights, if they were asked for and the row was issued in this run.
    pub weights: ThinVec<Vec<f64>>,
    /// What it adds to the running score, if it is new and has an outcome.
    pub score: Option<Scored>,
    /// What it changes there, if it brought the outcome of rounds that were issued before.
    pub rescored: ThinVec<Rescored>,
}

/// The outcome that a round has been given.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Answer {
    pub(super) round: u64,
    /// NaN if it was taken back.
    pub(super) outcome: f64,
    /// When it becomes known.
    pub(super) due: Clock,
}

/// A round's part in the running score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scored {
    /// Its time as a number, or else its round's.
    pub time: f64,
    /// Its losses.
    pub score: RoundScore,
}

/// An earlier round that has a new outcome.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rescored {
    /// With the outcome that it had, if any.
    pub before: Option<Scored>,
    /// With the new one, unless it now has none.
    pub after: Option<Scored>,
}

/// The values that were left out of a round.
#[derive(Debug, Clone, PartialEq)]
pub struct Outliers {
    /// Where the round stood.
    pub origin: Origin,
    /// Its number in the series, from 0.
    pub round: u64,
    /// The outcome, if that was refused.
    pub outcome: Option<f64>,
    /// The experts whose forecasts were left out.
    pub experts: Vec<usize>,
    /// Those forecasts.
    pub values: Vec<f64>,
}

impl Outliers {
    pub(super) fn new(
        origin: Origin,
        issued: &Issued,
        outcome: Option<f64>,
        experts: Vec<usize>,
    ) -> Self {
        let forecasts = issued.ticket.experts();
        Self {
            origin,
            round: issued.round,
            outcome,
            values: experts.iter().map(|&expert| forecasts[expert]).collect(),
            experts,
        }
    }
}

/// A remembered row that has another outcome than before.
#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    /// Where it stands now.
    pub origin: Origin,
    /// The outcome that it had.
    pub before: f64,
    /// The one that it has, or NaN if that was a code for none.
    pub now: f64,
}

/// What a replay has come across.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// The values that were left out.
    pub outliers: Vec<Outliers>,
    /// The rows with no outcome yet in which far forecasts were the most, and so were mixed.
    pub far_mixes: Vec<Origin>,
    /// The outcomes that were revised.
    pub revisions: Vec<Revision>,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: u64,
}

/// What became of the rows and outcomes of a replay with a memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct ReplayCounts {
    /// The rows.
    #[serde(flatten)]
    pub rows: Resumed,
    /// Rows that had no outcome, and were issued again because their forecasts had changed.
    pub reissued_rows: u64,
    /// Rows whose forecasts had changed too late for that.
    pub ignored_changes: u64,
    /// Remembered rows whose outcome came in this run.
    pub late_outcomes: u64,
    /// Revised outcomes whose first lessons were too old to be undone.
    pub unlearnt_revisions: u64,
    /// Rows that brought only an outcome, for a time that no remembered round has.
    pub unmatched_outcomes: u64,
    /// New rows that were issued before all that the state can go back to, and so learnt nothing.
    pub untaught_rows: u64,
    /// Rows that were forgotten before any outcome came.
    pub abandoned_rows: u64,
}

impl std::ops::AddAssign for ReplayCounts {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.reissued_rows += other.reissued_rows;
        self.ignored_changes += other.ignored_changes;
        self.late_outcomes += other.late_outcomes;
        self.unlearnt_revisions += other.unlearnt_revisions;
        self.unmatched_outcomes += other.unmatched_outcomes;
        self.untaught_rows += other.untaught_rows;
        self.abandoned_rows += other.abandoned_rows;
    }
}
