//! A whole network of detecting agents, run in one process.

use std::sync::Arc;

use super::agent::{Agent, check_evidence};
use super::error::{DetectError, check_length};
use super::fusion::{Fusion, RecordedRelay, Relay};
use super::many_rows::{Decided, OwnRows, Sensed};
use super::model::Model;
use crate::network::Policy;

/// After a row that is not ordinary, so many are taken one by one before the quick way is tried again.
const ROWS_BETWEEN_TRIES: usize = 32;

/// Agents that step together.
///
/// For a row of log-likelihoods, call [`step`](Self::step). For a row of readings, call
/// [`read`](Self::read), and then `step` with what it gave.
#[derive(Debug, Clone)]
pub struct Detector {
    rounds: Rounds,
    hypotheses: usize,
    agents: Vec<Agent>,
    /// A buffer per agent, so that a step need not allocate.
    scratch: Vec<Vec<f64>>,
}

/// How a row's evidence gets from agent to agent.
#[derive(Debug, Clone)]
enum Rounds {
    Messages {
        fusion: Arc<dyn Fusion>,
        /// `None` leaves each agent alone, as A = I would.
        policy: Option<Policy>,
    },
    Relay(Arc<RecordedRelay>),
}

impl Detector {
    /// One agent per node of the policy, each with a uniform belief.
    pub fn new(
        policy: Policy,
        hypotheses: usize,
        fusion: impl Fusion + 'static,
    ) -> Result<Self, DetectError> {
        let agents = vec![fusion.start(hypotheses)?; policy.agents()];
        let fusion = Arc::new(fusion);
        let policy = Some(policy);
        Ok(Self::with(
            Rounds::Messages { fusion, policy },
            hypotheses,
            agents,
        ))
    }

    /// Agents that hear nobody: the baseline that shows what the network adds.
    pub fn alone(
        agents: usize,
        hypotheses: usize,
        fusion: impl Fusion + 'static,
    ) -> Result<Self, DetectError> {
        let agents = vec![fusion.start(hypotheses)?; agents];
        let fusion = Arc::new(fusion);
        let policy = None;
        Ok(Self::with(
            Rounds::Messages { fusion, policy },
            hypotheses,
            agents,
        ))
    }

    /// A relay on the complete graph, which need not be built.
    pub fn relaying_at_once(relay: Relay) -> Result<Self, DetectError> {
        Self::relaying(RecordedRelay::at_once(relay)?)
    }

    pub(super) fn relaying(relay: RecordedRelay) -> Result<Self, DetectError> {
        let hypotheses = relay.hypotheses();
        let agents = vec![relay.start()?; relay.agents()];
        Ok(Self::with(
            Rounds::Relay(Arc::new(relay)),
            hypotheses,
            agents,
        ))
    }

    fn with(rounds: Rounds, hypotheses: usize, agents: Vec<Agent>) -> Self {
        Self {
            rounds,
            hypotheses,
            scratch: vec![Vec::new(); agents.len()],
            agents,
        }
    }

    /// Under a relay, the most rows by which any agent has another's scores late.
    pub fn lateness(&self) -> Option<usize> {
        match &self.rounds {
            Rounds::Messages { .. } => None,
            Rounds::Relay(relay) => Some(relay.most_late()),
        }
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
        check_length("readings", self.check_model(model)?, readings.len())?;

        evidence.resize(self.agents.len() * self.hypotheses, 0.0);
        let by_agent = evidence.chunks_mut(self.hypotheses);
        for ((agent, own_model), own) in self.agents.iter_mut().zip(model.agents()).zip(by_agent) {
            let (own_readings, rest) = readings.split_at(own_model.columns().len());
            own_model.read(agent, own_readings, own)?;
            readings = rest;
        }
        Ok(())
    }

    /// The same for `count` rows, whose evidence replaces what was `sensed`. It is faster than
    /// [`read`](Self::read) in a loop.
    pub fn read_rows(
        &mut self,
        model: &Model,
        count: usize,
        readings: &[f64],
        with_alone: bool,
        sensed: &mut Sensed,
    ) -> Result<(), DetectError> {
        let readings_width = self.check_model(model)?;
        check_length("readings", count * readings_width, readings.len())?;

        let evidence_width = self.agents.len() * self.hypotheses;
        sensed.clear();
        if count == 0 {
            return Ok(());
        }
        sensed.evidence.resize(count * evidence_width, 0.0);
        if with_alone {
            sensed.alone.resize(count * evidence_width, 0.0);
        }

        let mut first_column = 0;
        for (index, (agent, own_model)) in self.agents.iter_mut().zip(model.agents()).enumerate() {
            let start = index * self.hypotheses;
            let rows = OwnRows {
                count,
                agent: index,
                columns: own_model.columns().len(),
                hypotheses: self.hypotheses,
                readings: &readings[first_column..],
                readings_width,
                evidence: &mut sensed.evidence[start..],
                alone: with_alone.then(|| &mut sensed.alone[start..]),
                evidence_width,
                faults: &mut sensed.faults,
            };
            first_column += rows.columns;
            own_model.read_rows(agent, rows)?;
        }
        Ok(())
    }

    /// Turns the evidence that [`read`](Self::read) last gave into what each agent would go by if
    /// it heard nobody.
    pub fn make_private(&self, model: &Model, evidence: &mut [f64]) {
        let by_agent = evidence.chunks_mut(self.hypotheses);
        for ((agent, own_model), own) in self.agents.iter().zip(model.agents()).zip(by_agent) {
            let likelihood = own_model.likelihood();
            likelihood.evidence_alone(&agent.likelihood_memory, own);
        }
    }

    /// Fails unless its agents can read by a model. Returns the number of readings in a row.
    fn check_model(&self, model: &Model) -> Result<usize, DetectError> {
        check_length("agents", self.agents.len(), model.agents().len())?;
        check_length("hypotheses", self.hypotheses, model.hypotheses().len())?;

        let mut columns = 0;
        for (agent, own_model) in self.agents.iter().zip(model.agents()) {
            own_model.check_memory(agent)?;
            columns += own_model.columns().len();
        }
        Ok(columns)
    }

    /// Runs one step. `evidence` holds each agent's log-likelihoods in turn. A NaN among an
    /// agent's, or −∞ in all, means that it has no reading. After an error, nothing has changed.
    pub fn step(&mut self, evidence: &[f64]) -> Result<(), DetectError> {
        check_evidence(self.agents.len() * self.hypotheses, evidence)?;
        match &self.rounds {
            Rounds::Messages { fusion, policy } => {
                fusion.step_all(
                    policy.as_ref(),
                    &mut self.agents,
                    evidence,
                    &mut self.scratch,
                );
            }
            Rounds::Relay(relay) => relay.step(&mut self.agents, evidence, &mut self.scratch[0]),
        }
        Ok(())
    }

    /// Runs a step for each of many rows of evidence, and appends each agent's
    /// [code](Agent::decision_code) after it. It is faster than [`step`](Self::step) in a loop.
    pub fn step_rows(&mut self, evidence: &[f64], codes: &mut Vec<u32>) -> Result<(), DetectError> {
        let decided = Decided {
            codes,
            agents_shown: 0,
            scores: &mut Vec::new(),
        };
        self.step_rows_watched(evidence, decided, &mut |_, _| {})
    }

    /// The same with some agents' scores. `watch` is given a row's index and the agents after it,
    /// but may be spared an *ordinary* row: one that every agent decides, and in which none mutes
    /// or suspects another.
    pub fn step_rows_watched(
        &mut self,
        evidence: &[f64],
        mut decided: Decided,
        watch: &mut dyn FnMut(usize, &[Agent]),
    ) -> Result<(), DetectError> {
        let width = self.agents.len() * self.hypotheses;
        let mut done = 0;
        while done * width < evidence.len() {
            done += self.step_ordinary_rows(&evidence[done * width..], &mut decided);
            for row in evidence[done * width..]
                .chunks(width)
                .take(ROWS_BETWEEN_TRIES)
            {
                self.step(row)?;
                decided.add(&self.agents);
                watch(done, &self.agents);
                done += 1;
            }
        }
        Ok(())
    }

    fn step_ordinary_rows(&mut self, evidence: &[f64], decided: &mut Decided) -> usize {
        let agents = &mut self.agents;
        match &self.rounds {
            Rounds::Messages { policy: None, .. } => 0,
            Rounds::Messages {
                fusion,
                policy: Some(policy),
            } => fusion.step_ordinary_rows(policy, agents, evidence, decided),
            Rounds::Relay(relay) => relay.step_ordinary_rows(agents, evidence, decided),
        }
    }

    /// The agents, in the policy's order.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// Each agent's likeliest hypothesis. [`Agent::decision`] also tells whether it has any
    /// evidence.
    pub fn decisions(&self) -> impl Iterator<Item = usize> + '_ {
        self.agents.iter().map(Agent::likeliest)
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
            match &self.rounds {
                Rounds::Messages { fusion, .. } => fusion.check_agent(self.hypotheses, agent)?,
                Rounds::Relay(relay) => relay.check_agent(agent)?,
            }
        }
        self.agents = agents;
        Ok(())
    }
}
