//! `agent.toml`: all that one process knows of its deployment.

use std::collections::HashSet;
use std::path::Path;

use folkmoot::forecast::Settings;
use folkmoot_files::addresses::Address;
use folkmoot_files::{Error, Result, limits, toml_file};
use folkmoot_jobs::deploy::Span;
use folkmoot_jobs::hosts::{Plan, Task};
use serde::{Deserialize, Serialize};

/// The version of the format that is written. Every earlier one must still be read.
const FORMAT: u32 = 1;
/// The rounds whose messages are kept. Without faults, neighbours that hear each other are within two.
const WINDOW: usize = 8;

const PREAMBLE: &str = "\
# One Folkmoot agent. `listen`, `dial` and `deadline` may be edited; the rest must fit the other agents'.

";

/// One agent's part of a deployment, or the mixer's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    format: u32,
    /// Random hexadecimal digits that every message and certificate of the deployment carries.
    pub deployment: String,
    /// Its name.
    pub name: String,
    /// Its place among the agents, from 0. The mixer's follows theirs.
    pub number: usize,
    /// The one address on which it accepts connections.
    pub listen: Address,
    /// How long a round waits.
    pub deadline: Span,
    /// The length of a round, if rows carry times.
    pub period: Span,
    /// The rounds whose messages it keeps for neighbours that are behind.
    pub window: usize,
    /// The weight that it gives itself.
    pub own_weight: f64,
    /// What it does.
    pub job: Job,
    /// Everyone that it talks to.
    #[serde(default)]
    pub peers: Vec<Peer>,
}

/// What a process does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Job {
    /// It tracks which hypothesis holds.
    Detect {
        /// Their names.
        hypotheses: Vec<String>,
        /// The step size, or `None` for classic social learning.
        delta: Option<f64>,
        /// Whether its rows hold readings for `model.toml`, and not log-likelihoods.
        model: bool,
    },
    /// It owns one expert.
    Forecast {
        /// Every expert's name.
        experts: Vec<String>,
        /// The name of the outcome in its rows.
        outcome: String,
        /// The policy's, where a horizon needs it.
        mixing_rate: f64,
        /// How it learns.
        learning: Settings,
    },
    /// It is the mixer, whose peers are the experts' owners, in order.
    Mix {
        /// How they learn.
        learning: Settings,
    },
}

/// A neighbour, or the mixer, or to the mixer an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    /// Its name.
    pub name: String,
    /// Its place among the agents.
    pub number: usize,
    /// The weight given to its scores, which is 0 if it is not heard.
    pub weight: f64,
    /// Whether it hears this agent.
    pub listens: bool,
    /// Its address, if this side makes the connection. An agent dials the mixer and those before it.
    pub dial: Option<Address>,
}

impl Config {
    /// The file's name in an agent's folder.
    pub const FILE: &str = "agent.toml";

    /// The part of a plan that falls to one agent, or to the mixer. `places` has their addresses, in order.
    pub fn of(
        plan: &Plan,
        deployment: &str,
        number: usize,
        places: &[Address],
        timing: (Span, Span),
    ) -> Self {
        let (
            Plan {
                agents,
                policy,
                task,
            },
            mixer,
        ) = (plan, plan.agents.len());
        let name = |number: usize| agents.get(number).cloned().unwrap_or("mixer".into());
        let weight = |from: usize, to: usize| {
            if from.max(to) < mixer {
                policy.weight(from, to)
            } else {
                0.0
            }
        };
        let peer = |other: usize| Peer {
            name: name(other),
            number: other,
            weight: weight(other, number),
            listens: weight(number, other) > 0.0,
            dial: (number != mixer && (other < number || other == mixer))
                .then(|| places[other].clone()),
        };
        let peers = (0..places.len()).filter(|&other| other != number).map(peer);
        let peers: Vec<Peer> = peers
            .filter(|peer| peer.weight > 0.0 || peer.listens || peer.number.max(number) == mixer)
            .collect();
        // Where a link is one-way, the speaker can be as many rounds ahead as the way back is long.
        let one_way = peers.iter().any(|peer| peer.listens != (peer.weight > 0.0));
        let job = match task {
            Task::Detect {
                hypotheses,
                delta,
                model,
            } => Job::Detect {
                hypotheses: hypotheses.clone(),
                delta: *delta,
                model: model.is_some(),
            },
            Task::Forecast { settings, .. } if number == mixer => Job::Mix {
                learning: *settings,
            },
            Task::Forecast { settings, outcome } => Job::Forecast {
                experts: agents.clone(),
                outcome: outcome.clone(),
                mixing_rate: settings.horizon.map_or(0.0, |_| policy.mixing_rate().value),
                learning: *settings,
            },
        };
        Self {
            format: FORMAT,
            deployment: deployment.to_owned(),
            name: name(number),
            number,
            listen: places[number].clone(),
            deadline: timing.0,
            period: timing.1,
            window: WINDOW + if one_way { agents.len() } else { 0 },
            own_weight: if number == mixer {
                1.0
            } else {
                weight(number, number)
            },
            job,
            peers,
        }
    }

    /// Reads and checks the file in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        if !path.exists() && folder.join("agents").is_dir() {
            return Err(Error::in_file(
                folder,
                "this is a whole deployment; name one agent's folder, agents/NAME",
            ));
        }
        let config: Self = toml_file::read(&path, "configuration", FORMAT)?;
        config
            .check()
            .map_err(|message| Error::in_file(&path, message))?;
        Ok(config)
    }

    fn check(&self) -> std::result::Result<(), &'static str> {
        let weights = self
            .peers
            .iter()
            .map(|peer| peer.weight)
            .chain([self.own_weight]);
        let mut numbers = HashSet::from([self.number]);
        let in_order = self
            .peers
            .iter()
            .enumerate()
            .all(|(index, peer)| peer.number == index);
        let problem = match &self.job {
            _ if self.deployment.is_empty()
                || !self.deployment.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
            {
                "`deployment` must be as `deploy` wrote it"
            }
            _ if !(2..=WINDOW + limits::DEPLOYED_AGENTS).contains(&self.window) => {
                "`window` must be from 2 to 1008"
            }
            _ if !(weights.clone().all(|weight| weight >= 0.0)
                && (weights.sum::<f64>() - 1.0).abs() < 1e-6) =>
            {
                "`own_weight` and the peers' weights must be 0 or more, and sum to 1"
            }
            _ if !self.peers.iter().all(|peer| numbers.insert(peer.number)) => {
                "each peer needs a number of its own"
            }
            Job::Forecast { experts, .. } if !numbers.contains(&experts.len()) => {
                "the mixer must be among the peers"
            }
            Job::Forecast { mixing_rate, .. } if !(0.0..1.0).contains(mixing_rate) => {
                "`mixing_rate` must be below 1"
            }
            Job::Mix { .. } if !in_order => "the mixer's peers must be numbered in order from 0",
            _ => return Ok(()),
        };
        Err(problem)
    }

    /// The file's text.
    pub fn to_toml(&self) -> Result<String> {
        let failed = |error| Error::system(format!("cannot write the configuration: {error}"));
        Ok(format!(
            "{PREAMBLE}{}",
            toml::to_string(self).map_err(failed)?
        ))
    }

    /// The names of what it keeps scores for: the hypotheses, or the experts. The mixer has none.
    pub fn options(&self) -> &[String] {
        match &self.job {
            Job::Detect { hypotheses, .. } => hypotheses,
            Job::Forecast { experts, .. } => experts,
            Job::Mix { .. } => &[],
        }
    }

    /// The name on an agent's certificate. No public authority can issue one under `.internal`.
    pub fn common_name(&self, number: usize) -> String {
        format!("agent-{number}.{}.internal", self.deployment)
    }
}
