//! The order of work in an exchange, fixed once for a policy.

use std::collections::BTreeSet;

use crate::network::Policy;

/// An agent that is heard, and its weight.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub from: usize,
    pub weight: f64,
}

/// Two consecutive agents, averaged together so that what they have in common is summed once.
#[derive(Debug, Clone)]
pub(super) struct Turn {
    /// The last agent of an odd number is its own partner.
    pub listeners: [usize; 2],
    /// The agents to whom both give the same weight.
    pub shared: Vec<Link>,
    /// The other links of each, the shorter list filled up with zero weights.
    pub unshared: Vec<[Link; 2]>,
    /// Agents that the next turn hears and this one does not, whose rows are worth fetching early.
    pub prefetch: [usize; 2],
}

impl Turn {
    fn new(policy: &Policy, first: usize) -> Self {
        let second = (first + 1).min(policy.agents() - 1);
        let links = |to: usize| {
            policy
                .heard_by(to)
                .map(|(from, weight)| Link { from, weight })
        };
        let is_shared =
            |link: &Link| policy.weight(link.from, first) == policy.weight(link.from, second);

        let (shared, mut of_first): (Vec<Link>, Vec<Link>) = links(first).partition(is_shared);
        let mut of_second: Vec<Link> = links(second).filter(|link| !is_shared(link)).collect();

        let length = of_first.len().max(of_second.len());
        let filler = Link {
            from: first,
            weight: 0.0,
        };
        of_first.resize(length, filler);
        of_second.resize(length, filler);

        Self {
            listeners: [first, second],
            shared,
            unshared: of_first
                .into_iter()
                .zip(of_second)
                .map(Into::into)
                .collect(),
            prefetch: [first, second],
        }
    }

    /// The agents whose rows it reads, in order.
    fn sources(&self) -> BTreeSet<usize> {
        let links = self.shared.iter().chain(self.unshared.as_flattened());
        links.map(|link| link.from).collect()
    }
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub agents: usize,
    /// When every weight is 1/N there is one turn, whose result the other agents copy.
    pub turns: Vec<Turn>,
    /// For each agent and then each spare row: whose row it takes over in an exchange.
    pub inherits: Vec<usize>,
}

impl Plan {
    pub fn new(policy: &Policy) -> Self {
        let agents = policy.agents();
        let listeners = if policy.is_plain_average() { 1 } else { agents };
        let mut turns = Vec::new();
        for first in (0..listeners).step_by(2) {
            turns.push(Turn::new(policy, first));
        }

        choose_rows_to_fetch(&mut turns);
        let inherits = reuse_rows(&turns, agents);
        Self {
            agents,
            turns,
            inherits,
        }
    }
}

/// Fills in each turn's `prefetch`.
fn choose_rows_to_fetch(turns: &mut [Turn]) {
    for next in 1..turns.len() {
        let heard_now = turns[next - 1].sources();
        let heard_next = turns[next].sources();
        let fresh = heard_next.difference(&heard_now);
        for (prefetch, &agent) in turns[next - 1].prefetch.iter_mut().zip(fresh) {
            *prefetch = agent;
        }
    }
}

/// Chooses where each agent's new row goes, and then lists the rows that are left spare.
///
/// A row that its last listener has heard is reused at once, while it is still in the cache. On a
/// ring or a grid, that also halves the memory.
fn reuse_rows(turns: &[Turn], agents: usize) -> Vec<usize> {
    let mut last_heard_in = vec![usize::MAX; agents];
    for (index, turn) in turns.iter().enumerate() {
        for agent in turn.sources() {
            last_heard_in[agent] = index;
        }
    }

    let mut inherits = Vec::new();
    let mut free = Vec::new();
    let mut next_spare = agents;
    for agent in 0..agents {
        if let Some(row) = free.pop() {
            inherits.push(row);
        } else {
            inherits.push(next_spare);
            next_spare += 1;
        }

        // A turn's sources come free only once both its listeners have their places.
        let index = agent / 2;
        if let Some(turn) = turns.get(index)
            && turn.listeners[1] == agent
        {
            let sources = turn.sources().into_iter();
            free.extend(sources.filter(|&source| last_heard_in[source] == index));
        }
    }

    inherits.append(&mut free);
    inherits
}
