//! A whole network of detecting agents, run in one process.

use super::agent::check_evidence;
use super::error::check_length;
use super::{Agent, DetectError, Step};
use crate::network::Policy;

/// Agents that step together.
#[derive(Debug, Clone)]
pub struct Detector {
    /// `None` leaves each agent alone, as A = I would.
    policy: Option<Policy>,
    step: Step,
    hypotheses: usize,
    agents: Vec<Agent>,
    next: Vec<Agent>,
}

impl Detector {
    /// One agent per node of the policy, each with a uniform belief.
    pub fn new(policy: Policy, hypotheses: usize, step: Step) -> Result<Self, DetectError> {
        let alone = Self::alone(policy.agents(), hypotheses, step)?;
        Ok(Self {
            policy: Some(policy),
            next: alone.agents.clone(),
            ..alone
        })
    }

    /// Agents that hear nobody: the baseline that shows what the network adds.
    pub fn alone(agents: usize, hypotheses: usize, step: Step) -> Result<Self, DetectError> {
        Ok(Self {
            policy: None,
            step,
            hypotheses,
            agents: vec![Agent::new(hypotheses)?; agents],
            next: Vec::new(),
        })
    }

    /// Runs one step. `evidence` holds each agent's log-likelihoods in turn, as [`Agent::adapt`] takes them.
    /// After an error, nothing has changed.
    pub fn step(&mut self, evidence: &[f64]) -> Result<(), DetectError> {
        check_evidence(self.agents.len() * self.hypotheses, evidence)?;
        for (agent, own) in self.agents.iter_mut().zip(evidence.chunks(self.hypotheses)) {
            agent.adapt(self.step, own)?;
        }
        let Some(policy) = &self.policy else {
            return Ok(());
        };
        for to in 0..self.agents.len() {
            let (earlier, rest) = self.next.split_at_mut(to);
            match earlier.first() {
                Some(first) if policy.is_plain_average() => {
                    rest[0].combine([(1.0, first.message())].into_iter())
                }
                _ => rest[0].combine(
                    policy
                        .heard_by(to)
                        .map(|(from, weight)| (weight, self.agents[from].message())),
                ),
            }
        }
        std::mem::swap(&mut self.agents, &mut self.next);
        Ok(())
    }

    /// The agents, in the policy's order.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// Fails unless there is a state for each agent, with a score for each hypothesis.
    pub fn check_agents(&self, agents: &[Agent]) -> Result<(), DetectError> {
        check_length("agents", self.agents.len(), agents.len())?;
        agents
            .iter()
            .try_for_each(|agent| check_length("scores", self.hypotheses, agent.message().len()))
    }

    /// Goes on from states that [`agents`](Self::agents) gave.
    pub fn restore(&mut self, agents: Vec<Agent>) -> Result<(), DetectError> {
        self.check_agents(&agents).map(|()| self.agents = agents)
    }

    /// Each agent's decision.
    pub fn decisions(&self) -> impl Iterator<Item = usize> + '_ {
        self.agents.iter().map(Agent::decision)
    }
}
