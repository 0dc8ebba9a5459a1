//! A detector and a forecaster that the caller steps, made from the commands' options and stored in
//! the state format.

use std::path::Path;

use folkmoot::detect::{self, Agent, Method};
use folkmoot::forecast::{self, ForecastError, Settings, State};
use folkmoot::message;
use folkmoot::network::Policy;
use folkmoot_files::{Error, Result, state};
use serde::{Deserialize, Serialize};

use crate::forecast::setup::build_forecaster;
use crate::tickets::{Ledger, Ticket};

/// What messages call the bytes that are loaded.
const SOURCE: &str = "pickle";

/// A network of detecting agents.
#[derive(Debug, Clone)]
pub struct Detector {
    /// What to step.
    pub network: detect::Detector,
    policy: Policy,
    /// `None` for classic social learning.
    delta: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct SavedDetector {
    policy: Policy,
    delta: Option<f64>,
    agents: Vec<Agent>,
}

impl Detector {
    /// Of the options, it takes the network and the step size.
    pub fn new(
        agents: &[String],
        hypotheses: usize,
        options: &crate::detect::Options,
    ) -> Result<Self> {
        let delta = crate::detect::step_size(options.delta, options.classic)?;
        let (policy, _) = options.network.policy(agents, None)?;
        Self::on(policy, hypotheses, delta)
    }

    fn on(policy: Policy, hypotheses: usize, delta: Option<f64>) -> Result<Self> {
        let network = Method::Average { delta }.detector(&policy, hypotheses);
        Ok(Self {
            network: network.map_err(Error::input)?,
            policy,
            delta,
        })
    }

    /// The step size, or `None` for classic social learning.
    pub fn delta(&self) -> Option<f64> {
        self.delta
    }

    /// Takes another step size for the rounds to come. The beliefs stay as they are.
    pub fn set_delta(&mut self, delta: f64) -> Result<()> {
        let is_classic = self.delta.is_none();
        let delta = crate::detect::step_size(Some(delta), is_classic)?;
        *self = Self::from_saved(SavedDetector {
            delta,
            ..self.to_saved()
        })?;
        Ok(())
    }

    /// Its whole state.
    pub fn save(&self) -> Result<Vec<u8>> {
        state::encode("Detector", &self.to_saved())
    }

    /// Goes on from what [`save`](Self::save) gave.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        Self::from_saved(state::decode(Path::new(SOURCE), "Detector", bytes)?)
    }

    fn to_saved(&self) -> SavedDetector {
        SavedDetector {
            policy: self.policy.clone(),
            delta: self.delta,
            agents: self.network.agents().to_vec(),
        }
    }

    fn from_saved(saved: SavedDetector) -> Result<Self> {
        let hypotheses = saved.agents.first().map_or(0, |agent| agent.scores.len());

        let mut loaded = Self::on(saved.policy, hypotheses, saved.delta)?;
        loaded.network.restore(saved.agents).map_err(Error::input)?;
        Ok(loaded)
    }
}

/// A central forecaster, or a network of them.
#[derive(Debug, Clone)]
pub struct Forecaster {
    /// What to step.
    pub network: forecast::Forecaster,
    experts: Vec<String>,
    ledger: Ledger,
}

#[derive(Serialize, Deserialize)]
struct SavedForecaster {
    experts: Vec<String>,
    settings: Settings,
    policy: Option<Policy>,
    states: Vec<State>,
    /// Release 0.1.0 kept none.
    ledger: Option<Ledger>,
}

impl Forecaster {
    /// Of the options, it takes the network and how to learn.
    pub fn new(experts: Vec<String>, options: &crate::forecast::options::Options) -> Result<Self> {
        let settings = options.learning.settings(options.network.is_given());
        let method = settings.method().map_err(Error::input)?;
        let (network, _) = build_forecaster(method, &experts, options)?;
        Ok(Self {
            network,
            experts,
            ledger: Ledger::new(),
        })
    }

    /// Mixes one forecast per expert, NaN for one that sleeps. Nothing is learnt.
    pub fn predict(&mut self, forecasts: &[f64]) -> Result<Ticket> {
        let issued = self.network.predict(forecasts);
        let issued = issued.map_err(|error| self.error(error))?;
        Ok(self.ledger.issue(issued))
    }

    /// Learns the outcome of one of its own tickets, once. Returns the experts that were outliers,
    /// which are all that were awake if the outcome was one.
    pub fn observe(&mut self, ticket: &mut Ticket, outcome: f64) -> Result<Vec<usize>> {
        self.ledger.check(ticket)?;
        let screened = self.network.observe(&ticket.issued, outcome);
        let screened = screened.map_err(|error| self.error(error))?;

        // A missing outcome taught nothing, so the real one may still come.
        if !outcome.is_nan() {
            self.ledger.record(ticket);
        }

        let issued = &ticket.issued;
        let mut outliers = [issued.left_out(), &screened.experts].concat();
        if screened.outcome {
            let is_awake = |&expert: &usize| !issued.experts()[expert].is_nan();
            outliers = (0..self.experts.len()).filter(is_awake).collect();
        }
        outliers.sort_unstable();
        Ok(outliers)
    }

    /// An error, with the name of the expert at fault if one is.
    fn error(&self, error: ForecastError) -> Error {
        let Some(expert) = error.expert() else {
            return Error::input(error);
        };
        let name = &self.experts[expert];
        Error::input(message!("expert `{name}`: ", error))
    }

    /// Its whole state.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        let saved = SavedForecaster {
            states: self.network.states(&self.experts).map_err(Error::input)?,
            experts: self.experts.clone(),
            settings: self.network.method().settings(),
            policy: self.network.policy().cloned(),
            ledger: Some(self.ledger.clone()),
        };
        state::encode("Forecaster", &saved)
    }

    /// Goes on from what [`save`](Self::save) gave.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let saved: SavedForecaster = state::decode(Path::new(SOURCE), "Forecaster", bytes)?;
        let experts = saved.experts;
        let method = saved.settings.method().map_err(Error::input)?;

        let fresh = match saved.policy {
            Some(policy) => forecast::Forecaster::networked(method, policy),
            None => forecast::Forecaster::central(method, experts.len()),
        };
        let mut network = fresh.map_err(Error::input)?;
        network
            .restore(&experts, &saved.states)
            .map_err(Error::input)?;
        let ledger = saved.ledger.unwrap_or_else(|| Ledger::for_saved(bytes));
        Ok(Self {
            network,
            experts,
            ledger,
        })
    }
}
