//! A detector and a forecaster that the caller steps, made from the commands' options and stored in the state format.

use folkmoot::detect::{self, Agent};
use folkmoot::forecast::{self, Settings, State};
use folkmoot::network::Policy;
use folkmoot_files::state;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A network of detecting agents.
#[derive(Debug, Clone)]
pub struct Detector {
    /// What to step.
    pub network: detect::Detector,
    policy: Policy,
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
        let (delta, _) = crate::detect::step(options.delta, options.classic)?;
        Self::on(options.network.policy(agents, None)?.0, hypotheses, delta)
    }

    fn on(policy: Policy, hypotheses: usize, delta: Option<f64>) -> Result<Self> {
        let (_, step) = crate::detect::step(delta, delta.is_none())?;
        Ok(Self {
            network: detect::Detector::new(policy.clone(), hypotheses, step)
                .map_err(Error::input)?,
            policy,
            delta,
        })
    }

    /// Its whole state.
    pub fn save(&self) -> Result<Vec<u8>> {
        let agents = self.network.agents().to_vec();
        state::encode(
            "Detector",
            &SavedDetector {
                policy: self.policy.clone(),
                delta: self.delta,
                agents,
            },
        )
    }

    /// Goes on from what [`save`](Self::save) gave.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let SavedDetector {
            policy,
            delta,
            agents,
        } = state::decode("pickle".as_ref(), "Detector", bytes)?;
        let mut loaded = Self::on(
            policy,
            agents.first().map_or(0, |agent| agent.scores.len()),
            delta,
        )?;
        loaded
            .network
            .restore(agents)
            .map_err(Error::input)
            .map(|()| loaded)
    }
}

/// A central forecaster, or a network of them.
#[derive(Debug, Clone)]
pub struct Forecaster {
    /// What to step.
    pub network: forecast::Forecaster,
    experts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SavedForecaster {
    experts: Vec<String>,
    settings: Settings,
    policy: Option<Policy>,
    states: Vec<State>,
}

impl Forecaster {
    /// Of the options, it takes the network and how to learn.
    pub fn new(experts: Vec<String>, options: &crate::forecast::Options) -> Result<Self> {
        let method = options.learning.settings().method().map_err(Error::input)?;
        Ok(Self {
            network: crate::forecast::build(method, &experts, options)?
                .0
                .swap_remove(0),
            experts,
        })
    }

    /// An error, with the name of the expert at fault if one is.
    pub fn error(&self, error: forecast::ForecastError) -> Error {
        let whose = error
            .expert()
            .map(|expert| format!("expert `{}`: ", self.experts[expert]));
        Error::input(format!("{}{error}", whose.unwrap_or_default()))
    }

    /// Its whole state.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        let saved = SavedForecaster {
            states: self.network.states(&self.experts).map_err(Error::input)?,
            experts: self.experts.clone(),
            settings: self.network.method().settings(),
            policy: self.network.policy().cloned(),
        };
        state::encode("Forecaster", &saved)
    }

    /// Goes on from what [`save`](Self::save) gave.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let SavedForecaster {
            experts,
            settings,
            policy,
            states,
        } = state::decode("pickle".as_ref(), "Forecaster", bytes)?;
        let restored = settings.method().and_then(|method| {
            let mut network = match policy {
                Some(policy) => forecast::Forecaster::networked(method, policy)?,
                None => forecast::Forecaster::central(method, experts.len())?,
            };
            network.restore(&experts, &states).map(|()| network)
        });
        Ok(Self {
            network: restored.map_err(Error::input)?,
            experts,
        })
    }
}
