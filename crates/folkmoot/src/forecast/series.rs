//! One series of a session: what it has learnt, and the two events that move it on.

use super::error::{ForecastError, RemoteError, SessionError};
use super::forecaster::Forecaster;
use super::screen::Screened;
use super::state::State;
use super::ticket::Ticket;

/// Agents that run elsewhere, such as in processes of their own. Rounds count from 0.
pub trait RemoteAgents: Send + Sync {
    /// Gives each agent its own expert's forecast, and returns their mixes and who was left out.
    fn predict(&mut self, round: u64, forecasts: &[f64]) -> Result<Ticket, RemoteError>;

    /// Gives every agent a round's outcome, and returns what their screens found.
    fn observe(&mut self, round: u64, outcome: f64) -> Result<Screened, RemoteError>;

    /// Each agent's weights.
    fn weights(&self) -> Vec<Vec<f64>>;
}

/// A round of a series, as it was issued.
#[derive(Debug, Clone, PartialEq)]
pub struct Issued {
    /// Its number in the series, from 0.
    pub round: u64,
    /// The experts' forecasts and the agents'.
    pub ticket: Ticket,
    /// On a graph, what the central baseline forecast.
    pub baseline: Option<f64>,
}

/// All that one series has learnt.
pub struct SeriesState {
    /// If there are remote agents, their forecasts replace this one's, and it learns nothing.
    forecaster: Forecaster,
    remote: Option<Box<dyn RemoteAgents>>,
    /// On a graph, the same rule with no graph, to show what the graph costs.
    baseline: Option<Forecaster>,
    rounds_issued: u64,
}

impl SeriesState {
    pub(super) fn new(forecaster: Forecaster, baseline: Option<Forecaster>) -> Self {
        Self {
            forecaster,
            remote: None,
            baseline,
            rounds_issued: 0,
        }
    }

    /// Leaves the forecasting and the learning to agents elsewhere.
    pub fn run_on(&mut self, agents: Box<dyn RemoteAgents>) {
        self.remote = Some(agents);
    }

    /// The event that the experts' forecasts for the next round are in. Nothing is learnt.
    pub fn issue(&mut self, forecasts: &[f64]) -> Result<Issued, SessionError> {
        let round = self.rounds_issued;
        let mut ticket = self.forecaster.predict(forecasts)?;
        if let Some(remote) = &mut self.remote {
            ticket = remote
                .predict(round, forecasts)
                .map_err(SessionError::Remote)?;
        }

        let baseline = match &mut self.baseline {
            Some(central) => Some(central.predict(forecasts)?.mixed[0]),
            None => None,
        };
        self.rounds_issued += 1;
        Ok(Issued {
            round,
            ticket,
            baseline,
        })
    }

    /// The event that the outcome of a round has become known. It is learnt against what was issued
    /// then. Returns the experts whose signals were left out as outliers.
    pub fn learn(&mut self, issued: &Issued, outcome: f64) -> Result<Vec<usize>, SessionError> {
        let ticket = &issued.ticket;
        self.forecaster.check(ticket, outcome)?;

        if let (Some(central), Some(mixed)) = (&mut self.baseline, issued.baseline) {
            let own = Ticket {
                mixed: vec![mixed],
                ..ticket.clone()
            };
            central.learn(&own, outcome);
        }
        let Some(remote) = &mut self.remote else {
            return Ok(self.forecaster.learn(ticket, outcome).experts);
        };
        let screened = remote.observe(issued.round, outcome);
        Ok(screened.map_err(SessionError::Remote)?.experts)
    }

    /// The number of rounds issued.
    pub fn rounds_issued(&self) -> u64 {
        self.rounds_issued
    }

    /// The forecaster.
    pub fn forecaster(&self) -> &Forecaster {
        &self.forecaster
    }

    /// The central baseline, if there is a graph.
    pub fn baseline(&self) -> Option<&Forecaster> {
        self.baseline.as_ref()
    }

    /// Each agent's weights for a next round in which only the experts marked are awake. Remote
    /// agents give theirs for all experts.
    pub fn weights_among(&mut self, awake: &[bool]) -> Vec<Vec<f64>> {
        match &self.remote {
            Some(remote) => remote.weights(),
            None => self.forecaster.weights_among(awake),
        }
    }

    /// The central baseline's weights for a next round in which every expert is awake.
    pub fn baseline_weights(&mut self) -> Option<Vec<f64>> {
        self.baseline.as_mut()?.weights().pop()
    }

    /// Each agent's state, and then the baseline's if there is one.
    pub(super) fn states(&mut self, names: &[String]) -> Result<Vec<State>, ForecastError> {
        let mut states = self.forecaster.states(names)?;
        if let Some(central) = &mut self.baseline {
            states.extend(central.states(names)?);
        }
        Ok(states)
    }

    /// Takes up such states.
    pub(super) fn restore(
        &mut self,
        names: &[String],
        states: &[State],
        rounds_issued: u64,
    ) -> Result<(), ForecastError> {
        let agents = self.forecaster.agents().min(states.len());
        let (of_agents, of_baseline) = states.split_at(agents);

        self.forecaster.restore(names, of_agents)?;
        if let Some(central) = &mut self.baseline {
            central.restore(names, of_baseline)?;
        }
        self.rounds_issued = rounds_issued;
        Ok(())
    }
}
