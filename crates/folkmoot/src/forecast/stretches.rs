//! Many rows of a table at once, where they are a plain backtest.
//!
//! In a *stretch* of rows, each outcome is learnt before the next row is issued. The
//! [ordinary](super::ordinary) rounds of a stretch are forecast in one loop, and scored afterwards.
//! A test holds that to the same bits as taking the rows one by one.

use super::error::SessionError;
use super::learners::Issued;
use super::ordinary::Rounds;
use super::replay::Replay;
use super::row::{RowResult, TableRow};
use super::series::SeriesState;
use super::timing::{Clock, Timing};

/// Fewer rows than this are taken one by one, which needs no memory of its own.
const MIN_STRETCH: usize = 16;

/// Is given what became of each row in turn, or `None` for one that was too old.
type Taken<'a> = &'a mut dyn FnMut(Option<RowResult>);

/// Whether a row says nothing but its time, its forecasts and its outcome.
fn is_plain(row: &TableRow, experts: usize) -> bool {
    row.timing == Timing::InTurn
        && row.forecasts.len() == experts
        && row.weights.is_none()
        && row.bands.levels.is_empty()
        && row.as_of == f64::NEG_INFINITY
}

/// Whether two rows are surely not issued together.
fn are_apart(row: &TableRow, next: &TableRow) -> bool {
    match (row.moment, next.moment) {
        (Some(own), Some(other)) => own != other,
        _ => row.time_in_state.is_none() || row.time_in_state != next.time_in_state,
    }
}

/// The number of rows that make a stretch at the start. The last row is never in it, since an
/// unseen one may share its time.
fn stretch_length(rows: &[TableRow], experts: usize) -> usize {
    let follows = |[row, next]: &&[TableRow; 2]| {
        let next_learns_it = next.timing == Timing::InTurn && next.has_forecast();
        is_plain(row, experts) && next_learns_it && are_apart(row, next)
    };
    rows.array_windows().take_while(follows).count()
}

impl Replay {
    /// The same as [`take`](Self::take) for each row in turn, and about twice as fast. It
    /// stops at the first row that fails.
    pub fn take_all(
        &mut self,
        series: &mut SeriesState,
        mut rows: &[TableRow],
        taken: Taken,
    ) -> Result<(), SessionError> {
        let experts = series.forecaster().experts();
        let may_hurry = self.needs_only_scores() && series.is_alone();
        while !rows.is_empty() {
            let length = if may_hurry {
                stretch_length(rows, experts)
            } else {
                0
            };
            let (first, rest) = rows.split_at(length.max(1));
            rows = rest;

            if length >= MIN_STRETCH {
                self.take_stretch(series, first, taken)?;
                continue;
            }
            for &row in first {
                taken(self.take(series, row)?);
            }
        }
        Ok(())
    }

    fn take_stretch(
        &mut self,
        series: &mut SeriesState,
        rows: &[TableRow],
        taken: Taken,
    ) -> Result<(), SessionError> {
        let experts = series.forecaster().experts();
        let outcomes: Vec<f64> = rows.iter().map(|row| row.outcome).collect();
        let mut forecasts = Vec::with_capacity(rows.len() * experts);
        for row in rows {
            forecasts.extend_from_slice(row.forecasts);
        }

        let mut issued = Issued::blank();
        let mut rounds = Rounds::default();
        let mut done = 0;
        while done < rows.len() {
            if self.catch_up_for(series, &rows[done])? {
                let forecaster = &mut series.learners.forecaster;
                forecaster.take_ordinary(
                    &forecasts[done * experts..],
                    &outcomes[done..],
                    &mut rounds,
                );
                for (index, row) in rows[done..][..rounds.len()].iter().enumerate() {
                    series.issue_as_taken(&mut issued, row, &rounds, index);
                    taken(Some(self.score_taken(row, &issued)));
                }
                done += rounds.len();
                if rounds.len() > 0 {
                    let last = &rows[done - 1];
                    self.turn.set(issued.round, last.time_in_state, last.moment);
                }
            }

            // This one is not ordinary.
            if let Some(&row) = rows.get(done) {
                taken(self.take(series, row)?);
                done += 1;
            }
        }
        Ok(())
    }

    /// Learns what a row may use, and says whether that was all the outcomes so far.
    fn catch_up_for(
        &mut self,
        series: &mut SeriesState,
        row: &TableRow,
    ) -> Result<bool, SessionError> {
        if !row.has_forecast() || self.turn.has(row.time_in_state, row.moment) {
            return Ok(false);
        }
        self.learn_what_is_known(series, Clock::issuing_round(series.rounds_issued()))?;
        Ok(self.waiting.len() == 0)
    }

    /// Scores a round that has been issued and learnt. It was ordinary, so it has no findings.
    #[inline]
    fn score_taken(&mut self, row: &TableRow, issued: &Issued) -> RowResult {
        self.scorecard.count_row();
        self.scorecard.add(issued, row.outcome);
        RowResult {
            round: Some(issued.round),
            is_issued: true,
            forecasts: [issued.ticket.forecasts()[0]].into(),
            interval: issued.ticket.interval(),
            score: Some(self.scorecard.scored(issued, row.outcome, row.moment)),
            ..RowResult::default()
        }
    }
}
