//! A whole network of detecting agents, run in one process.

use std::sync::Arc;

use super::agent::{Agent, check_evidence};
use super::error::{DetectError, check_length};
use super::fusion::Fusion;
use super::model::Model;
use crate::network::Policy;

/// Agents that step together.
///
/// For a row of log-likelihoods, call [`step`](Self::step). For a row of readings, call
/// [`read`](Self::read), and then `step` with what it gave.
#[derive(Debug, Clone)]
pub struct Detector {
    /// `None` leaves each agent alone, as A = I would.
    policy: Option<Policy>,
    fusion: Arc<dyn Fusion>,
    hypotheses: usize,
    agents: Vec<Agent>,
    /// A buffer per agent, so that a step need not allocate.
    scratch: Vec<Vec<f64>>,
}

impl Detector {
    /// One agent per node of the policy, each with a uniform belief.
    pub fn new(
        policy: Policy,
        hypotheses: usize,
        fusion: impl Fusion + 'static,
    ) -> Result<Self, DetectError> {
        let mut detector = Self::alone(policy.agents(), hypotheses, fusion)?;
        detector.scratch = vec![Vec::new(); policy.agents()];
        detector.policy = Some(policy);
        Ok(detector)
    }

    /// Agents that hear nobody: the baseline that shows what the network adds.
    pub fn alone(
        agents: usize,
        hypotheses: usize,
        fusion: impl Fusion + 'static,
    ) -> Result<Self, DetectError> {
        Ok(Self {
            policy: None,
            agents: vec![fusion.start(hypotheses)?; agents],
            fusion: Arc::new(fusion),
            hypotheses,
            scratch: Vec::new(),
        })
    }

    /// Has each agent read its columns of a row, and writes the evidence that [`step`](Self::step)
    /// takes. The readings are in the order of [`Model::columns`], and a missing one is NaN.
    ///
    /// The row enters the agents' memories, so each row must be read just once. Other detectors
    /// may step by the same evidence. After an error, the agents have not changed.
    pub fn read(
        &mut self,
        model: &Model,
        mut readings: &[f64],
        evidence: &mut Vec<f64>,
    ) -> Result<(), DetectError> {
        self.check_row(model, readings)?;

        evidence.resize(self.agents.len() * self.hypotheses, 0.0);
        let by_agent = evidence.chunks_mut(self.hypotheses);
        for ((agent, own_model), own) in self.agents.iter_mut().zip(model.agents()).zip(by_agent) {
            let (own_readings, rest) = readings.split_at(own_model.columns().len());
            own_model.read(agent, own_readings, own)?;
            readings = rest;
        }
        Ok(())
    }

    fn check_row(&self, model: &Model, readings: &[f64]) -> Result<(), DetectError> {
        check_length("agents", self.agents.len(), model.agents().len())?;
        check_length("hypotheses", self.hypotheses, model.hypotheses().len())?;

        let mut columns = 0;
        for (agent, own_model) in self.agents.iter().zip(model.agents()) {
            own_model.check_memory(agent)?;
            columns += own_model.columns().len();
        }
        check_length("readings", columns, readings.len())
    }

    /// Runs one step. `evidence` holds each agent's log-likelihoods in turn. A NaN among an
    /// agent's, or −∞ in all, means that it has no reading. After an error, nothing has changed.
    pub fn step(&mut self, evidence: &[f64]) -> Result<(), DetectError> {
        check_evidence(self.agents.len() * self.hypotheses, evidence)?;
        let policy = self.policy.as_ref();
        self.fusion
            .step_all(policy, &mut self.agents, evidence, &mut self.scratch);
        Ok(())
    }

    /// The agents, in the policy's order.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// Each agent's decision.
    pub fn decisions(&self) -> impl Iterator<Item = usize> + '_ {
        self.agents.iter().map(Agent::decision)
    }

    /// Fails unless there is a state for each agent, with a score for each hypothesis.
    pub fn check_agents(&self, agents: &[Agent]) -> Result<(), DetectError> {
        check_length("agents", self.agents.len(), agents.len())?;
        for agent in agents {
            check_length("scores", self.hypotheses, agent.scores.len())?;
        }
        Ok(())
    }

    /// Goes on from states that [`agents`](Self::agents) gave.
    pub fn restore(&mut self, agents: Vec<Agent>) -> Result<(), DetectError> {
        check_length("agents", self.agents.len(), agents.len())?;
        for agent in &agents {
            self.fusion.check_agent(self.hypotheses, agent)?;
        }
        self.agents = agents;
        Ok(())
    }
}
