//! Study files: agents with known laws, on a network.

mod laws;
mod stored;

use std::collections::HashSet;
use std::path::Path;

use folkmoot::theory::{Population, TheoryError, Timeline};

pub use self::stored::{NetworkEntry, PolicyEntry, Shares};
use self::stored::{Numbers, Stored, Truth};
use crate::names::{Names, quoted};
use crate::text::read_whole;
use crate::{Error, Result, limits, toml_file};

/// The runs in a study: policies times step sizes.
const MOST_RUNS: usize = 10_000;

/// A study that has been checked, with its defaults filled in. Its graphs and weights are still only named.
#[derive(Debug, Clone, PartialEq)]
pub struct Study {
    /// The hypotheses' names.
    pub hypotheses: Vec<String>,
    /// The agents' names.
    pub agents: Vec<String>,
    /// Their laws.
    pub population: Population,
    /// Which hypothesis holds when.
    pub timeline: Timeline,
    /// The step sizes, which may be none.
    pub deltas: Vec<f64>,
    /// The length of a run, if it is given.
    pub steps: Option<u64>,
    /// The number of simulated trials.
    pub trials: u64,
    /// The seed.
    pub seed: u64,
    /// The ε of the adaptation time.
    pub epsilon: f64,
    /// Whether the agents never forget.
    pub classic: bool,
    /// The graph.
    pub network: NetworkEntry,
    /// The policies, of which there is at least one.
    pub policies: Vec<PolicyEntry>,
    stored: Stored,
}

impl Study {
    /// Reads and checks a file.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::parse(path, &read_whole(path, encoding, limits::TOML_BYTES)?)
    }

    /// The same for text that has been read. `path` names it in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        Self::checked(toml_file::parse(path, text)?)
            .map_err(|message| Error::in_file(path, message))
    }

    fn checked(stored: Stored) -> std::result::Result<Self, String> {
        let hypotheses = stored.hypotheses.clone();
        if !(2..=folkmoot::limits::STUDY_HYPOTHESES).contains(&hypotheses.len()) {
            return Err(format!(
                "`hypotheses` must list 2 to {} names",
                folkmoot::limits::STUDY_HYPOTHESES
            ));
        }
        check_names("hypothesis", &hypotheses)?;
        let group = |(index, group): (usize, &stored::Group)| {
            let sensor = laws::sensor(group, hypotheses.len())
                .map_err(|message| format!("[[agents]] number {}: {message}", index + 1))?;
            Ok((sensor, group.count.unwrap_or(1)))
        };
        let groups: Vec<_> = stored
            .agents
            .iter()
            .enumerate()
            .map(group)
            .collect::<std::result::Result<_, String>>()?;
        let population = Population::new(groups)
            .map_err(|error| format!("[[agents]]: {error}, and each `count` must be 1 or more"))?;
        let mut agents = Vec::new();
        for group in &stored.agents {
            for number in 1..=group.count.unwrap_or(1) {
                agents.push(match &group.name {
                    None => (agents.len() + 1).to_string(),
                    Some(name) if group.count > Some(1) && name.len() <= 64 => {
                        format!("{name}-{number}")
                    }
                    Some(name) if group.count > Some(1) => {
                        return Err(format!(
                            "the name of a group has at most 64 bytes, not {}",
                            name.len()
                        ));
                    }
                    Some(name) => name.clone(),
                });
            }
        }
        check_names("agent", &agents)?;

        let deltas = match stored.delta.clone() {
            None => Vec::new(),
            Some(Numbers::One(delta)) => vec![delta],
            Some(Numbers::Many(deltas)) => deltas,
        };
        let (epsilon, trials) = (
            stored.epsilon.unwrap_or(0.1),
            stored.trials.unwrap_or(100_000),
        );
        let policies = if stored.policies.is_empty() {
            vec![PolicyEntry::default()]
        } else {
            stored.policies.clone()
        };
        if let Some(delta) = deltas.iter().find(|&&delta| !(delta > 0.0 && delta <= 1.0)) {
            return Err(format!(
                "`delta` must be above 0 and at most 1, not {delta}"
            ));
        } else if !(epsilon > 0.0 && epsilon < 1.0) {
            return Err(format!("`epsilon` must be between 0 and 1, not {epsilon}"));
        } else if trials == 0 {
            return Err("`trials` must be 1 or more".into());
        } else if policies.len() * deltas.len().max(1) > MOST_RUNS {
            return Err(format!(
                "policies times deltas is over the limit of {MOST_RUNS}"
            ));
        }
        Ok(Self {
            timeline: timeline(&stored.truth, &hypotheses)?,
            steps: stored.steps,
            seed: stored.seed.unwrap_or(1),
            classic: stored.classic.unwrap_or(false),
            network: stored.network.clone().unwrap_or_default(),
            hypotheses,
            agents,
            population,
            deltas,
            trials,
            epsilon,
            policies,
            stored,
        })
    }

    /// The text of a study with the same agents, one step size, one policy and one truth, that runs until steady.
    pub fn to_toml_with(&self, delta: f64, policy: PolicyEntry, truth: usize) -> Result<String> {
        let truth = vec![Truth {
            from: 1,
            hypothesis: self.hypotheses[truth].clone(),
        }];
        let stored = Stored {
            delta: Some(Numbers::One(delta)),
            steps: None,
            truth,
            network: None,
            policies: vec![policy],
            ..self.stored.clone()
        };
        to_toml(&stored)
    }

    /// The text of this study.
    pub fn to_toml(&self) -> Result<String> {
        to_toml(&self.stored)
    }
}

fn to_toml(stored: &Stored) -> Result<String> {
    toml::to_string(stored)
        .map_err(|error| Error::system(format!("cannot write the study: {error}")))
}

/// Names go into tables and come back from them, so they must survive trimming.
fn check_names(kind: &str, names: &[String]) -> std::result::Result<(), String> {
    let mut seen = HashSet::new();
    let usable = |name: &str| {
        !name.is_empty()
            && name == name.trim()
            && name.len() <= limits::TEXT_BYTES
            && !name.contains(['\n', '\r'])
    };
    match names
        .iter()
        .find(|&name| !usable(name) || !seen.insert(name))
    {
        Some(name) if usable(name) => Err(format!("the {kind} {} appears twice", quoted([name]))),
        Some(name) => Err(format!(
            "the {kind} name {} must be one short line, with no spaces at its ends",
            quoted([name])
        )),
        None => Ok(()),
    }
}

fn timeline(truth: &[Truth], hypotheses: &[String]) -> std::result::Result<Timeline, String> {
    let known = Names::new(hypotheses.iter().cloned());
    let change = |Truth { from, hypothesis }: &Truth| {
        let unknown = || {
            format!(
                "[[truth]]: `{hypothesis}` is not one of the hypotheses {}",
                quoted(hypotheses)
            )
        };
        known
            .find(hypothesis)
            .map(|index| (*from, index))
            .ok_or_else(unknown)
    };
    let mut changes: Vec<_> = truth
        .iter()
        .map(change)
        .collect::<std::result::Result<_, _>>()?;
    changes.sort_unstable();
    if changes.first().is_none_or(|&(from, _)| from > 1) {
        changes.insert(0, (1, 0));
    }
    Timeline::new(changes).map_err(|_: TheoryError| {
        "[[truth]]: steps count from 1, and each `from` must be different".into()
    })
}
