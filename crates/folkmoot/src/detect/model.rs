//! Likelihood models: from readings to evidence.

use std::collections::HashSet;

use super::DetectError;
use super::agent::largest;
use super::error::{check_hypotheses, check_length};

/// A column abstains when its reading is more than this many deviations from every class mean.
const ABSTAIN_DEVIATIONS: f64 = 6.0;
/// No hypothesis ends more than this many nats below an agent's best.
const CAP: f64 = 5.0;

/// A normal law.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gaussian {
    mean: f64,
    deviation: f64,
    log_deviation: f64,
}

impl Gaussian {
    /// The law with this mean and standard deviation. [`Model::new`] checks them.
    pub fn new(mean: f64, deviation: f64) -> Self {
        Self {
            mean,
            deviation,
            log_deviation: deviation.ln(),
        }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation.
    pub fn deviation(&self) -> f64 {
        self.deviation
    }

    /// How many deviations away a reading is, limited so that sums of squares stay finite.
    fn distance(&self, reading: f64) -> f64 {
        ((reading - self.mean) / self.deviation)
            .abs()
            .clamp(0.0, 1e100)
    }
}

/// What one column reads under each hypothesis.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnModel {
    /// The column's name.
    pub name: String,
    /// A law per hypothesis, or none at all for a column that gives no evidence.
    pub laws: Vec<Gaussian>,
}

/// Adds one reading's log-likelihoods to `sums`, unless it is missing or far from every law.
pub(super) fn add_log_likelihoods(laws: &[Gaussian], reading: f64, sums: &mut [f64]) {
    if laws
        .iter()
        .any(|law| law.distance(reading) <= ABSTAIN_DEVIATIONS)
    {
        for (sum, law) in sums.iter_mut().zip(laws) {
            *sum -= 0.5 * law.distance(reading).powi(2) + law.log_deviation;
        }
    }
}

/// One agent's part of a model. It depends on no other agent's columns.
#[derive(Debug, Clone, PartialEq)]
pub struct AgentModel {
    /// The agent's name.
    pub name: String,
    /// Multiplies the sum of the columns' log-likelihoods, which would otherwise be overconfident.
    pub factor: f64,
    /// The columns that the agent reads.
    pub columns: Vec<ColumnModel>,
}

impl AgentModel {
    /// Writes a log-likelihood per hypothesis, given a reading per column. A missing reading is NaN.
    pub fn evidence(&self, readings: &[f64], evidence: &mut [f64]) {
        evidence.fill(0.0);
        for (column, &reading) in self.columns.iter().zip(readings) {
            add_log_likelihoods(&column.laws, reading, evidence);
        }
        let best = largest(evidence);
        evidence
            .iter_mut()
            .for_each(|value| *value = (self.factor * (*value - best)).max(-CAP));
    }
}

/// Every agent's likelihoods for a list of hypotheses.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    hypotheses: Vec<String>,
    agents: Vec<AgentModel>,
}

impl Model {
    /// Checks that names are distinct, and that every law and factor can be used.
    pub fn new(hypotheses: Vec<String>, agents: Vec<AgentModel>) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses.len())?;
        if agents.is_empty() {
            return Err(DetectError::NoAgents);
        }
        let model = Self { hypotheses, agents };
        check_distinct("hypothesis", model.hypotheses.iter())?;
        check_distinct("agent", model.agents.iter().map(|agent| &agent.name))?;
        check_distinct("column", model.columns().map(|column| &column.name))?;
        if let Some(agent) = model
            .agents
            .iter()
            .find(|agent| !(0.0..f64::INFINITY).contains(&agent.factor))
        {
            return Err(DetectError::Factor {
                agent: agent.name.clone(),
                factor: agent.factor,
            });
        }
        for ColumnModel { name, laws } in model.columns() {
            if !laws.is_empty() && laws.len() != model.hypotheses.len() {
                let (expected, found) = (model.hypotheses.len(), laws.len());
                return Err(DetectError::LawCount {
                    column: name.clone(),
                    expected,
                    found,
                });
            }
            if !laws
                .iter()
                .all(|law| law.mean.is_finite() && law.log_deviation.is_finite())
            {
                return Err(DetectError::Law(name.clone()));
            }
        }
        Ok(model)
    }

    /// The hypotheses' names.
    pub fn hypotheses(&self) -> &[String] {
        &self.hypotheses
    }

    /// The agents' models.
    pub fn agents(&self) -> &[AgentModel] {
        &self.agents
    }

    /// Every column, agent by agent.
    pub fn columns(&self) -> impl Iterator<Item = &ColumnModel> {
        self.agents.iter().flat_map(|agent| &agent.columns)
    }

    /// Turns readings, in the order of [`columns`](Self::columns), into the evidence that
    /// [`Detector::step`](super::Detector::step) takes.
    pub fn evidence(
        &self,
        mut readings: &[f64],
        evidence: &mut Vec<f64>,
    ) -> Result<(), DetectError> {
        check_length(
            "readings",
            self.agents.iter().map(|agent| agent.columns.len()).sum(),
            readings.len(),
        )?;
        evidence.resize(self.agents.len() * self.hypotheses.len(), 0.0);
        for (agent, evidence) in self
            .agents
            .iter()
            .zip(evidence.chunks_mut(self.hypotheses.len()))
        {
            agent.evidence(readings, evidence);
            readings = &readings[agent.columns.len()..];
        }
        Ok(())
    }
}

fn check_distinct<'a>(
    kind: &'static str,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), DetectError> {
    let mut seen = HashSet::new();
    names
        .find(|&name| !seen.insert(name))
        .map_or(Ok(()), |name| {
            Err(DetectError::Repeated {
                kind,
                name: name.clone(),
            })
        })
}
