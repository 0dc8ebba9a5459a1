//! What a fusion must provide: the moves that an agent makes in a round.

use std::fmt::Debug;

use crate::detect::agent::Agent;
use crate::detect::error::{DetectError, check_length};
use crate::detect::many_rows::Decided;
use crate::network::Policy;

/// A message that an agent has heard.
#[derive(Debug, Clone, Copy)]
pub struct Sent<'a> {
    /// The number of its sender.
    pub from: usize,
    /// The weight that the policy gives its sender.
    pub weight: f64,
    /// The message.
    pub numbers: &'a [f64],
}

/// The messages of one exchange. The agent's own is among them, unless its own weight is 0.
pub type Heard<'a, 'message> = &'a mut dyn Iterator<Item = Sent<'message>>;

/// A way for agents to pool their evidence.
///
/// In a round an agent calls [`adapt`](Self::adapt), then [`message`](Self::message) and
/// [`combine`](Self::combine) for each exchange, and then [`conclude`](Self::conclude). Agents are
/// numbered as in the policy.
///
/// It holds settings and never changes. What it needs of earlier rounds beside the scores goes in
/// [`Agent::fusion_memory`]: a fixed count of numbers that start at 0 and stay finite.
pub trait Fusion: Debug + Send + Sync {
    /// The count of numbers in an agent's memory.
    fn memory_len(&self, _hypotheses: usize) -> usize {
        0
    }

    /// The exchanges of messages in a round.
    fn exchanges(&self) -> usize {
        1
    }

    /// Whether a message makes up for any earlier ones that were lost.
    fn needs_no_repair(&self) -> bool {
        false
    }

    /// The agents of which it has no scores left, if it keeps each one's apart.
    fn lost(&self, _agent: &Agent) -> Vec<usize> {
        Vec::new()
    }

    /// Takes the evidence of the agent with this number, which has passed
    /// [`check_evidence`](crate::detect::check_evidence). A NaN among the log-likelihoods, or −∞
    /// in all, means that there is no reading.
    fn adapt(&self, agent: &mut Agent, number: usize, evidence: &[f64]);

    /// What the agent numbered `from` sends to one neighbour, or with `None` to them all.
    fn message(&self, agent: &Agent, from: usize, to: Option<usize>) -> Vec<f64>;

    /// Whether an agent could have sent a message. Only such messages may be combined.
    fn is_plausible(&self, hypotheses: usize, message: &[f64]) -> bool;

    /// Takes the messages of one exchange.
    fn combine(&self, agent: &mut Agent, heard: Heard);

    /// Ends a round, after which the agent's scores must be its log-beliefs up to a constant.
    fn conclude(&self, _agent: &mut Agent) {}

    /// Lets rounds pass in which the agent read nothing and heard nobody. There may be billions.
    fn idle(&self, agent: &mut Agent, rounds: u64);

    /// An agent before its first round.
    fn start(&self, hypotheses: usize) -> Result<Agent, DetectError> {
        let mut agent = Agent::new(hypotheses)?;
        agent.fusion_memory = vec![0.0; self.memory_len(hypotheses)];
        Ok(agent)
    }

    /// Fails unless a saved agent has the shape that [`start`](Self::start) gives.
    fn check_agent(&self, hypotheses: usize, agent: &Agent) -> Result<(), DetectError> {
        check_length("scores", hypotheses, agent.scores.len())?;
        check_length(
            "numbers in the fusion's memory",
            self.memory_len(hypotheses),
            agent.fusion_memory.len(),
        )
    }

    /// One exchange among all the agents of a network that runs in one process.
    ///
    /// This makes every message that real agents would. A fusion may replace it by a faster way to
    /// the same result. `scratch` is a buffer per agent for that, which is kept between calls.
    fn exchange_all(&self, policy: &Policy, agents: &mut [Agent], _scratch: &mut [Vec<f64>]) {
        // Every message is made before any is taken, or later agents would hear fresher news.
        let mut inboxes = Vec::new();
        for to in 0..agents.len() {
            let mut inbox = Vec::new();
            for (from, _) in policy.heard_by(to) {
                inbox.push(self.message(&agents[from], from, Some(to)));
            }
            inboxes.push(inbox);
        }

        for (to, agent) in agents.iter_mut().enumerate() {
            let links = policy.heard_by(to).zip(&inboxes[to]);
            let mut heard = links.map(|((from, weight), numbers)| Sent {
                from,
                weight,
                numbers,
            });
            self.combine(agent, &mut heard);
        }
    }

    /// Takes the first rows of unchecked evidence, if the fusion has a faster way through them, and
    /// returns their number. Every agent must have a decision in each of them.
    fn step_ordinary_rows(
        &self,
        _policy: &Policy,
        _agents: &mut [Agent],
        _evidence: &[f64],
        _decided: &mut Decided,
    ) -> usize {
        0
    }

    /// One round of all the agents, given each one's evidence in turn. With no policy, they hear
    /// nobody. It is here so that a round costs one dynamic call, however many agents there are.
    fn step_all(
        &self,
        policy: Option<&Policy>,
        agents: &mut [Agent],
        mut evidence: &[f64],
        scratch: &mut [Vec<f64>],
    ) {
        for (number, agent) in agents.iter_mut().enumerate() {
            let (own, rest) = evidence.split_at(agent.scores.len());
            self.adapt(agent, number, own);
            evidence = rest;
        }

        if let Some(policy) = policy {
            for _ in 0..self.exchanges() {
                self.exchange_all(policy, agents, scratch);
            }
        }

        for agent in agents {
            self.conclude(agent);
        }
    }
}
