//! A relay in one process, where no message is lost and so none need be made.
//!
//! With x exchanges a row, agent k holds the entry that agent l made ⌈hops/x⌉ − 1 rows ago. So each
//! agent keeps only its own last few entries, after the readout's memory and the newest first, and
//! the others look them up. The result is exactly that of sending the messages.

use fearless_simd::{Level, Simd, dispatch};

use super::reach::{Reach, start_of};
use super::readout::{part, sums_len};
use super::relay::{Pooled, Relay};
use super::tiles;
use crate::detect::agent::Agent;
use crate::detect::error::{DetectError, check_length};
use crate::detect::many_rows::Decided;
use crate::limits;
use crate::network::Policy;
use crate::vectors::unrolled::{fixed_or, unrolled};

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

    fn memory_len(&self) -> usize {
        start_of(self.most_late + 1, self.hypotheses())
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

    /// Takes the first rows, for as long as [tiles](super::tiles) can. Returns their number.
    pub fn step_ordinary_rows(
        &self,
        agents: &mut [Agent],
        evidence: &[f64],
        decided: &mut Decided,
    ) -> usize {
        let relay = &self.relay;
        tiles::take_rows(
            relay,
            &self.reach,
            self.most_late,
            agents,
            evidence,
            decided,
        )
    }

    /// One round, given each agent's evidence in turn. `sums` is a buffer.
    pub fn step(&self, agents: &mut [Agent], evidence: &[f64], sums: &mut Vec<f64>) {
        dispatch!(Level::new(), simd => {
            unrolled!(self.hypotheses(), self.step_with(simd, agents, evidence, sums))
        });
    }

    #[inline(always)]
    fn step_with<const FIXED: usize>(
        &self,
        simd: impl Simd,
        agents: &mut [Agent],
        evidence: &[f64],
        sums: &mut Vec<f64>,
    ) {
        let hypotheses = fixed_or::<FIXED>(self.hypotheses());
        let relay = &self.relay;
        // A closure that borrowed `hypotheses` would hide that it is a constant.
        let start_of = move |rows_old: usize| start_of(rows_old, hypotheses);
        let newest = start_of(0)..start_of(1);
        for (number, agent) in agents.iter_mut().enumerate() {
            let own = &evidence[number * hypotheses..][..hypotheses];

            // Every entry grows a row older. The newest stays too, for its oddness to go on from.
            let memory = &mut agent.fusion_memory;
            for rows_old in (0..self.most_late).rev() {
                let (newer, older) = memory[start_of(rows_old)..].split_at_mut(newest.len());
                older[..newest.len()].copy_from_slice(newer);
            }
            relay.enter_own(number, own, &mut memory[newest.clone()]);
        }

        let holders = self.reach.holders(agents.len());
        sums.resize(sums_len(holders, hypotheses), 0.0);
        for holder in 0..holders {
            let sum = part(sums, holder, hypotheses);
            let makers = &*agents;
            let entry =
                move |maker: usize, rows_old| &makers[maker].fusion_memory[start_of(rows_old)..];
            let pooled = match &self.reach {
                Reach::Alone => {
                    sum.copy_from_slice(&entry(holder, 0)[..hypotheses]);
                    Pooled::default()
                }
                Reach::AtOnce => relay.pool(move |maker| entry(maker, 0), sum),
                Reach::Late(late) => {
                    let late = &late[holder * relay.agents..][..relay.agents];
                    relay.pool(move |maker| entry(maker, late[maker].into()), sum)
                }
            };
            pooled.note(&mut agents[holder]);
        }

        let (holders, others) = agents.split_at_mut(holders);
        relay.decide(simd, holders, sums, hypotheses);
        for other in others {
            copy_belief(&holders[0], other, hypotheses);
        }
    }
}

#[inline(always)]
fn copy_belief(from: &Agent, to: &mut Agent, hypotheses: usize) {
    to.scores[..hypotheses].copy_from_slice(&from.scores[..hypotheses]);
    to.fusion_memory[..hypotheses].copy_from_slice(&from.fusion_memory[..hypotheses]);
    to.informed = from.informed;
    to.muted = from.muted;
    to.suspect = from.suspect;
}
