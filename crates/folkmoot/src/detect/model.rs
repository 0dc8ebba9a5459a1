//! A model: the hypotheses, and a likelihood for each agent.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::agent::Agent;
use super::error::{DetectError, check_hypotheses, check_length};
use super::fusion::{Guard, Readout};
use super::likelihood::{Family, Likelihood};
use super::many_rows::OwnRows;
use super::training::TrainingColumn;

/// Every agent's likelihood for a list of hypotheses. They are all of one [`Family`].
#[derive(Debug, Clone)]
pub struct Model {
    family: &'static str,
    hypotheses: Vec<String>,
    agents: Vec<AgentModel>,
    /// How a relay decides, if the model says.
    readout: Option<Readout>,
    /// One for each agent, or none at all.
    guards: Vec<Guard>,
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
            readout: None,
            guards: Vec::new(),
        };
        model.check_agents()?;
        Ok(model)
    }

    /// The same with what a relay needs of it: how to decide, and a guard for each agent or none.
    pub fn for_relay(
        mut self,
        readout: Option<Readout>,
        guards: Vec<Guard>,
    ) -> Result<Self, DetectError> {
        let hypotheses = self.hypotheses.len();
        if let Some(readout) = readout {
            readout.check(hypotheses)?;
        }
        if !guards.is_empty() {
            check_length("guards", self.agents.len(), guards.len())?;
        }
        for (guard, agent) in guards.iter().zip(&self.agents) {
            if let Err(error) = guard.check(hypotheses) {
                let name = agent.name();
                return Err(DetectError::Parameter(format!("agent `{name}`: {error}")));
            }
        }

        self.readout = readout;
        self.guards = guards;
        Ok(self)
    }

    /// The model of just the agents with these indices, in this order.
    ///
    /// # Panics
    /// If an index is past the last agent.
    pub fn select(&self, indices: &[usize]) -> Result<Self, DetectError> {
        let agents = indices.iter().map(|&index| self.agents[index].clone());
        let guards = indices.iter().filter_map(|&index| self.guards.get(index));
        let model = Self {
            family: self.family,
            hypotheses: self.hypotheses.clone(),
            agents: agents.collect(),
            readout: self.readout,
            guards: guards.cloned().collect(),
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

    /// Where each of these names is among its hypotheses, if they are those in any order.
    pub fn order_of(&self, names: &[String]) -> Option<Vec<usize>> {
        let index = |name| self.hypotheses.iter().position(|own| own == name);
        let has_each = self.hypotheses.iter().all(|own| names.contains(own));
        if !has_each || names.len() != self.hypotheses.len() {
            return None;
        }
        names.iter().map(index).collect()
    }

    /// The agents' models.
    pub fn agents(&self) -> &[AgentModel] {
        &self.agents
    }

    /// How a relay decides, if the model says.
    pub fn readout(&self) -> Option<Readout> {
        self.readout
    }

    /// Whether it was fitted to normal rows alone. Its hypotheses are then normal and abnormal.
    pub fn is_alarm(&self) -> bool {
        matches!(self.readout, Some(Readout::Alarm { .. }))
    }

    /// What each agent's scores were like in training. It is empty if that is not known.
    pub fn guards(&self) -> &[Guard] {
        &self.guards
    }

    /// The name of every column, agent by agent.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let columns = self.agents.iter().flat_map(AgentModel::columns);
        columns.map(String::as_str)
    }

    /// The readings of training columns, in the order of [`columns`](Self::columns).
    ///
    /// # Panics
    /// If one of its columns is not among them.
    pub fn in_order<'a>(&self, columns: &'a [TrainingColumn]) -> Vec<&'a [f64]> {
        let mut by_name = HashMap::new();
        for column in columns {
            by_name.insert(column.name.as_str(), column.readings.as_slice());
        }
        self.columns().map(|name| by_name[name]).collect()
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
    /// The likelihood's index of each hypothesis, if they are read in another order.
    order: Option<Vec<usize>>,
}

impl AgentModel {
    fn new(likelihood: Arc<dyn Likelihood>, hypotheses: usize) -> Result<Self, DetectError> {
        likelihood.check(hypotheses)?;
        Ok(Self {
            hypotheses,
            columns: likelihood.columns(),
            memory_len: likelihood.memory_len(),
            likelihood,
            order: None,
        })
    }

    /// The same, but it [reads](Self::read) for the hypotheses in an order that
    /// [`Model::order_of`] gave.
    pub fn reading_in_order(&self, order: &[usize]) -> Self {
        Self {
            order: (!order.is_sorted()).then(|| order.to_vec()),
            ..self.clone()
        }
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
        if let Some(order) = &self.order {
            let unordered = evidence.to_vec();
            for (value, &index) in evidence.iter_mut().zip(order) {
                *value = unordered[index];
            }
        }
        self.note_faults(agent);
        Ok(())
    }

    /// The same for many rows, in the model's own order of hypotheses.
    pub(super) fn read_rows(&self, agent: &mut Agent, rows: OwnRows) -> Result<(), DetectError> {
        self.likelihood.take_rows(rows, self.memory_of(agent)?);
        self.note_faults(agent);
        Ok(())
    }

    fn note_faults(&self, agent: &mut Agent) {
        agent.faults.clear();
        self.likelihood
            .faults(&agent.likelihood_memory, &mut agent.faults);
    }

    /// Gives an agent that has read other columns the memory for these. A column that it had keeps
    /// its part, and a new one starts afresh. The memory must come from the same family.
    pub fn carry_over(&self, agent: &mut Agent, earlier: &[String]) -> Result<(), DetectError> {
        if agent.likelihood_memory.is_empty() || earlier == self.columns {
            return self.check_memory(agent);
        }
        let part = self.memory_len / self.columns.len().max(1);
        if agent.likelihood_memory.len() != part * earlier.len() {
            return Err(DetectError::OtherModel(self.name().to_owned()));
        }

        let mut memory = Vec::new();
        for column in &self.columns {
            match earlier.iter().position(|name| name == column) {
                Some(index) => memory.extend(&agent.likelihood_memory[index * part..][..part]),
                None => memory.resize(memory.len() + part, 0.0),
            }
        }
        agent.likelihood_memory = memory;
        agent.faults.clear();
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
