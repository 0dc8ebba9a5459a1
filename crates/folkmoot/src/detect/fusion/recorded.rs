//! A relay in one process, where no message is lost and so none need be made.
//!
//! With x exchanges a row, agent k holds the entry that agent l made ⌈hops/x⌉ − 1 rows ago. So each
//! agent keeps only its own last few entries, after the readout's memory and the newest first, and
//! the others look them up. The result is exactly that of sending the messages.

use super::relay::{Pooled, Relay};
use crate::detect::agent::Agent;
use crate::detect::error::{DetectError, check_length};
use crate::limits;
use crate::network::Policy;

/// Which entries each agent holds.
#[derive(Debug)]
enum Reach {
    /// Its own.
    Alone,
    /// Everyone's newest, so that one sum serves them all.
    AtOnce,
    /// By holder and then maker, the rows by which an entry is late.
    Late(Vec<u16>),
}

#[derive(Debug)]
pub(crate) struct RecordedRelay {
    relay: Relay,
    reach: Reach,
    most_late: usize,
}

impl RecordedRelay {
    /// Scores travel along the links to which the policy gives any weight.
    pub fn on(relay: Relay, policy: &Policy) -> Result<Self, DetectError> {
        let agents = policy.agents();
        check_length("agents", relay.agents, agents)?;
        let mut recorded = Self::at_once(relay)?;
        if policy.links() == agents * agents {
            return Ok(recorded);
        }
        if agents > limits::RELAYING_AGENTS {
            return Err(DetectError::RelayingAgents(agents));
        }

        let mut late = Vec::with_capacity(agents * agents);
        for hops in (0..agents).flat_map(|holder| policy.hops_to(holder)) {
            let rows = hops.div_ceil(recorded.relay.exchanges).saturating_sub(1);
            recorded.most_late = recorded.most_late.max(rows);
            late.push(rows as u16);
        }
        if recorded.most_late > 0 {
            recorded.reach = Reach::Late(late);
        }
        Ok(recorded)
    }

    /// Every agent hears every other.
    pub fn at_once(relay: Relay) -> Result<Self, DetectError> {
        relay.check()?;
        Ok(Self {
            relay,
            reach: Reach::AtOnce,
            most_late: 0,
        })
    }

    /// Each agent has only its own evidence, which needs no guard.
    pub fn alone(mut relay: Relay) -> Result<Self, DetectError> {
        relay.guards.clear();
        Ok(Self {
            reach: Reach::Alone,
            ..Self::at_once(relay)?
        })
    }

    pub fn agents(&self) -> usize {
        self.relay.agents
    }

    pub fn hypotheses(&self) -> usize {
        self.relay.hypotheses
    }

    pub fn most_late(&self) -> usize {
        self.most_late
    }

    /// Where the entry that is so many rows old starts in its maker's memory.
    #[inline]
    fn start_of(&self, rows_old: usize) -> usize {
        self.hypotheses() + rows_old * (self.hypotheses() + 1)
    }

    fn memory_len(&self) -> usize {
        self.start_of(self.most_late + 1)
    }

    pub fn start(&self) -> Result<Agent, DetectError> {
        let mut agent = Agent::new(self.hypotheses())?;
        agent.fusion_memory = vec![0.0; self.memory_len()];
        Ok(agent)
    }

    pub fn check_agent(&self, agent: &Agent) -> Result<(), DetectError> {
        check_length("scores", self.hypotheses(), agent.scores.len())?;
        let found = agent.fusion_memory.len();
        check_length("numbers in the relay's memory", self.memory_len(), found)
    }

    /// One round, given each agent's evidence in turn. `sum` is a buffer.
    pub fn step(&self, agents: &mut [Agent], evidence: &[f64], sum: &mut Vec<f64>) {
        let relay = &self.relay;
        let newest = self.start_of(0)..self.start_of(1);
        let by_agent = evidence.chunks(self.hypotheses());
        for (number, (agent, own)) in agents.iter_mut().zip(by_agent).enumerate() {
            // Every entry grows a row older. The newest stays too, for its oddness to go on from.
            let memory = &mut agent.fusion_memory;
            memory.copy_within(newest.start..self.start_of(self.most_late), newest.end);
            relay.enter_own(number, own, &mut memory[newest.clone()]);
        }

        sum.resize(self.hypotheses(), 0.0);
        match &self.reach {
            Reach::Alone => {
                for agent in agents {
                    sum.copy_from_slice(&agent.fusion_memory[newest.start..newest.end - 1]);
                    relay.decide(agent, sum, Pooled::default());
                }
            }
            Reach::AtOnce => {
                let pooled = relay.pool(|maker| &agents[maker].fusion_memory[newest.clone()], sum);
                if let [first, others @ ..] = agents {
                    relay.decide(first, sum, pooled);
                    for other in others {
                        copy_belief(first, other);
                    }
                }
            }
            Reach::Late(late) => {
                for (holder, late) in late.chunks(relay.agents).enumerate() {
                    let entry = |maker: usize| {
                        &agents[maker].fusion_memory[self.start_of(late[maker].into())..]
                    };
                    let pooled = relay.pool(entry, sum);
                    relay.decide(&mut agents[holder], sum, pooled);
                }
            }
        }
    }
}

fn copy_belief(from: &Agent, to: &mut Agent) {
    let hypotheses = from.scores.len();
    to.scores.copy_from_slice(&from.scores);
    to.fusion_memory[..hypotheses].copy_from_slice(&from.fusion_memory[..hypotheses]);
    to.informed = from.informed;
    to.muted = from.muted;
    to.suspect = from.suspect;
}
