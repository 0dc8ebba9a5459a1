//! One series of a session: what it has learnt, and the two events that move it on.

use std::sync::Arc;

use super::correction::Proposal;
use super::error::{ForecastError, RemoteError, SessionError};
use super::forecaster::Forecaster;
use super::learners::{Checkpoint, Issued, Learners};
use super::ordinary::Rounds;
use super::row::TableRow;
use super::screen::Screened;
use super::ticket::Ticket;
use super::weights::shares_of;

/// Agents that run elsewhere, such as in processes of their own. Rounds count from 0.
pub trait RemoteAgents: Send + Sync {
    /// Gives each agent its own expert's forecast, and returns their mixes and who was left out.
    fn predict(&mut self, round: u64, forecasts: &[f64]) -> Result<Ticket, RemoteError>;

    /// Gives every agent a round's outcome, and returns what their screens found.
    fn observe(&mut self, round: u64, outcome: f64) -> Result<Screened, RemoteError>;

    /// Each agent's weights up to a factor, or under a joint rule the one list that they share.
    fn weights(&self) -> Vec<Vec<f64>>;
}

/// All that one series has learnt.
pub struct SeriesState {
    /// If there are remote agents, their forecasts replace the forecaster's, and it learns nothing.
    pub(super) learners: Learners,
    remote: Option<Box<dyn RemoteAgents>>,
    /// What it started as.
    blank: Arc<Learners>,
    rounds_issued: u64,
}

impl SeriesState {
    pub(super) fn new(blank: Arc<Learners>) -> Self {
        Self {
            learners: Learners::clone(&blank),
            remote: None,
            blank,
            rounds_issued: 0,
        }
    }

    /// Leaves the forecasting and the learning to agents elsewhere.
    pub fn run_on(&mut self, agents: Box<dyn RemoteAgents>) {
        self.remote = Some(agents);
    }

    /// The event that the experts' forecasts for the next round are in. Nothing is learnt.
    pub fn issue(&mut self, forecasts: &[f64]) -> Result<Issued, SessionError> {
        let mut issued = Issued::blank();
        self.issue_into(&mut issued, forecasts, None)?;
        Ok(issued)
    }

    /// The same in the memory of an old round, with any `weights` that are given in place of the
    /// forecaster's own.
    #[inline]
    pub(super) fn issue_into(
        &mut self,
        issued: &mut Issued,
        forecasts: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<(), SessionError> {
        let round = self.rounds_issued;
        self.learners
            .issue_into(issued, round, forecasts, weights)?;
        if let Some(remote) = &mut self.remote {
            let ticket = remote.predict(round, forecasts);
            issued.ticket = ticket.map_err(SessionError::Remote)?;
        }
        self.rounds_issued += 1;
        Ok(())
    }

    /// The same in place of an `earlier` round, or from what was learnt at some point in the
    /// `past`, or both.
    pub(super) fn issue_otherwise(
        &mut self,
        forecasts: &[f64],
        weights: Option<&[f64]>,
        earlier: Option<&Issued>,
        past: Option<&mut Learners>,
    ) -> Result<Issued, ForecastError> {
        // The series' own count of forecasts never goes back, whichever one this is issued under.
        let position = self.learners.position();
        let learners = past.unwrap_or(&mut self.learners);
        if let Some(earlier) = earlier {
            learners.set_position(earlier.position);
        }
        let round = earlier.map_or(self.rounds_issued, |earlier| earlier.round);
        let issued = learners.issue(round, forecasts, weights)?;

        let reached = learners.position();
        self.learners.set_position(position.max(reached));
        self.rounds_issued = self.rounds_issued.max(round + 1);
        Ok(issued)
    }

    /// Whether its forecaster runs here, and has no rivals.
    pub(super) fn is_alone(&self) -> bool {
        self.remote.is_none() && self.learners.rivals.is_empty()
    }

    /// Fills in and counts the next of some `rounds` that its forecaster has already taken.
    #[inline]
    pub(super) fn issue_as_taken(
        &mut self,
        issued: &mut Issued,
        row: &TableRow,
        rounds: &Rounds,
        index: usize,
    ) {
        let forecaster = &mut self.learners.forecaster;
        issued.round = self.rounds_issued;
        issued.last_outcome = self.learners.last_outcome.replace(row.outcome);
        issued.ticket.refill(row.forecasts);
        issued.ticket.mixed.push(rounds.forecasts[index]);
        issued.ticket.proposal = rounds.uncorrected.get(index).copied().map(Proposal::of_mix);
        issued.ticket.band = forecaster.follow_interval(rounds.forecasts[index], row.outcome);
        self.rounds_issued += 1;
    }

    /// The event that the outcome of a round has become known. It is learnt against what was issued
    /// then. Returns what was left out as outliers.
    pub fn learn(&mut self, issued: &Issued, outcome: f64) -> Result<Screened, SessionError> {
        let issued = issued.widened(self.forecaster().experts());
        self.forecaster().check(&issued.ticket, outcome)?;

        let Some(remote) = &mut self.remote else {
            return Ok(self.learners.learn(&issued, outcome));
        };
        let screened = remote.observe(issued.round, outcome);
        let screened = screened.map_err(SessionError::Remote)?;
        self.learners.teach_baselines(&issued, outcome, &screened);
        Ok(screened)
    }

    /// The number of rounds issued.
    pub fn rounds_issued(&self) -> u64 {
        self.rounds_issued
    }

    /// The forecaster.
    pub fn forecaster(&self) -> &Forecaster {
        &self.learners.forecaster
    }

    /// Each agent's weights for a next round in which only the experts marked are awake.
    pub fn weights_among(&mut self, awake: &[bool]) -> Vec<Vec<f64>> {
        let Some(remote) = &self.remote else {
            return self.learners.forecaster.weights_among(awake);
        };
        let among_awake = |all: &Vec<f64>| shares_of(all, awake);
        remote.weights().iter().map(among_awake).collect()
    }

    /// Under gossip, the central baseline's weights for a next round in which every expert
    /// is awake.
    pub fn baseline_weights(&mut self) -> Option<Vec<f64>> {
        if !self.forecaster().gossips() {
            return None;
        }
        self.learners.rivals.first_mut()?.weights().pop()
    }

    /// Forecasters like its own that have learnt nothing.
    pub(super) fn blank(&self) -> Learners {
        Learners::clone(&self.blank)
    }

    /// Goes on from a checkpoint, which was made when so many rounds had been issued.
    pub(super) fn restore(
        &mut self,
        names: &[String],
        saved: &Checkpoint,
        rounds_issued: u64,
    ) -> Result<(), ForecastError> {
        self.learners.restore(names, saved)?;
        self.rounds_issued = rounds_issued;
        Ok(())
    }
}
