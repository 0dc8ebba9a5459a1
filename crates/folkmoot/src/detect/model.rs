//! A model: the hypotheses, and a likelihood for each agent.

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;

use super::agent::Agent;
use super::error::{DetectError, check_hypotheses, check_length};
use super::likelihood::{Family, Likelihood};

/// Every agent's likelihood for a list of hypotheses. They are all of one [`Family`].
#[derive(Debug, Clone)]
pub struct Model {
    family: &'static str,
    hypotheses: Vec<String>,
    agents: Vec<AgentModel>,
}

impl Model {
    /// Checks that names are distinct, and that every likelihood can be used.
    pub fn new<F: Family>(
        hypotheses: Vec<String>,
        likelihoods: Vec<F>,
    ) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses.len())?;
        check_distinct("hypothesis", hypotheses.iter().map(String::as_str))?;

        let mut agents = Vec::new();
        for likelihood in likelihoods {
            agents.push(AgentModel::new(Arc::new(likelihood), hypotheses.len())?);
        }

        let model = Self {
            family: F::NAME,
            hypotheses,
            agents,
        };
        model.check_agents()?;
        Ok(model)
    }

    /// The model of just the agents with these indices, in this order.
    ///
    /// # Panics
    /// If an index is past the last agent.
    pub fn select(&self, indices: &[usize]) -> Result<Self, DetectError> {
        let agents = indices.iter().map(|&index| self.agents[index].clone());
        let model = Self {
            family: self.family,
            hypotheses: self.hypotheses.clone(),
            agents: agents.collect(),
        };
        model.check_agents()?;
        Ok(model)
    }

    fn check_agents(&self) -> Result<(), DetectError> {
        if self.agents.is_empty() {
            return Err(DetectError::NoAgents);
        }
        check_distinct("agent", self.agents.iter().map(AgentModel::name))?;
        check_distinct("column", self.columns())
    }

    /// The name of its family.
    pub fn family(&self) -> &'static str {
        self.family
    }

    /// The hypotheses' names.
    pub fn hypotheses(&self) -> &[String] {
        &self.hypotheses
    }

    /// The agents' models.
    pub fn agents(&self) -> &[AgentModel] {
        &self.agents
    }

    /// The name of every column, agent by agent.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let columns = self.agents.iter().flat_map(AgentModel::columns);
        columns.map(String::as_str)
    }

    /// The agents' likelihoods with their parameters, if the model is of this family.
    pub fn likelihoods<F: Family>(&self) -> Option<Vec<&F>> {
        let mut likelihoods = Vec::new();
        for agent in &self.agents {
            let likelihood: &dyn Any = agent.likelihood();
            likelihoods.push(likelihood.downcast_ref()?);
        }
        Some(likelihoods)
    }
}

/// One agent's part of a model: a likelihood that has passed its check.
#[derive(Debug, Clone)]
pub struct AgentModel {
    likelihood: Arc<dyn Likelihood>,
    hypotheses: usize,
    // These two are needed for every row, so the likelihood is asked for them once.
    columns: Vec<String>,
    memory_len: usize,
}

impl AgentModel {
    fn new(likelihood: Arc<dyn Likelihood>, hypotheses: usize) -> Result<Self, DetectError> {
        likelihood.check(hypotheses)?;
        Ok(Self {
            hypotheses,
            columns: likelihood.columns(),
            memory_len: likelihood.memory_len(),
            likelihood,
        })
    }

    /// The agent's name.
    pub fn name(&self) -> &str {
        self.likelihood.agent()
    }

    /// The names of the columns that it reads.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Its likelihood.
    pub fn likelihood(&self) -> &dyn Likelihood {
        self.likelihood.as_ref()
    }

    /// Fails if an agent remembers something that this likelihood cannot have left there.
    pub fn check_memory(&self, agent: &Agent) -> Result<(), DetectError> {
        let memory = &agent.likelihood_memory;
        if !memory.is_empty() && memory.len() != self.memory_len {
            return Err(DetectError::OtherModel(self.name().to_owned()));
        }
        Ok(())
    }

    /// Fails unless there is a reading for each column.
    pub fn check_readings(&self, readings: &[f64]) -> Result<(), DetectError> {
        check_length("readings", self.columns.len(), readings.len())
    }

    /// Has an agent take a reading per column, NaN where there is none, and writes a log-likelihood
    /// per hypothesis. The row enters the agent's memory, so each row must be read just once.
    /// After an error, nothing has changed.
    pub fn read(
        &self,
        agent: &mut Agent,
        readings: &[f64],
        evidence: &mut [f64],
    ) -> Result<(), DetectError> {
        self.check_readings(readings)?;
        check_length("log-likelihoods", self.hypotheses, evidence.len())?;
        let memory = self.memory_of(agent)?;
        self.likelihood.evidence(readings, memory, evidence);
        Ok(())
    }

    /// Lets rows pass in which an agent read nothing.
    pub fn idle(&self, agent: &mut Agent, rows: u64) -> Result<(), DetectError> {
        let memory = self.memory_of(agent)?;
        self.likelihood.idle(memory, rows);
        Ok(())
    }

    /// An agent is made without a model, so it gets its memory when it first needs it.
    fn memory_of<'a>(&self, agent: &'a mut Agent) -> Result<&'a mut [f64], DetectError> {
        if agent.likelihood_memory.len() != self.memory_len {
            self.check_memory(agent)?;
            agent.likelihood_memory = vec![0.0; self.memory_len];
        }
        Ok(&mut agent.likelihood_memory)
    }
}

fn check_distinct<'a>(
    kind: &'static str,
    names: impl Iterator<Item = &'a str>,
) -> Result<(), DetectError> {
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name) {
            let name = name.to_owned();
            return Err(DetectError::Repeated { kind, name });
        }
    }
    Ok(())
}
