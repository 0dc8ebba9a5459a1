//! The order of work in an exchange, fixed once for a policy.

use std::collections::BTreeSet;

use crate::network::Policy;

/// An agent that is heard, and its weight.
pub(super) type Link = (usize, f64);

/// Two consecutive agents, averaged together so that the part which they have in common is summed once.
#[derive(Debug, Clone)]
pub(super) struct Turn {
    /// The last agent of an odd number is its own partner.
    pub listeners: [usize; 2],
    /// The agents to whom both give the same weight.
    pub shared: Vec<Link>,
    /// The other links of each, the shorter list filled up with zero weights.
    pub own: Vec<[Link; 2]>,
    /// Agents that the next turn hears and this one does not, whose rows are worth fetching early.
    pub ahead: [usize; 2],
}

impl Turn {
    fn new(policy: &Policy, first: usize) -> Self {
        let listeners = [first, (first + 1).min(policy.agents() - 1)];
        let alike = |&(from, _): &Link| {
            policy.weight(from, listeners[0]) == policy.weight(from, listeners[1])
        };
        let others = listeners.map(|to| {
            policy
                .heard_by(to)
                .filter(|link| !alike(link))
                .collect::<Vec<_>>()
        });
        let at = |index: usize| {
            others
                .each_ref()
                .map(|links| links.get(index).copied().unwrap_or((first, 0.0)))
        };
        let own = (0..others[0].len().max(others[1].len())).map(at).collect();
        Self {
            listeners,
            shared: policy.heard_by(first).filter(alike).collect(),
            own,
            ahead: listeners,
        }
    }

    /// The agents whose rows it reads, in order.
    fn sources(&self) -> BTreeSet<usize> {
        self.shared
            .iter()
            .chain(self.own.as_flattened())
            .map(|&(from, _)| from)
            .collect()
    }
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub agents: usize,
    /// When every weight is 1/N there is one turn, whose result the other agents copy.
    pub turns: Vec<Turn>,
    /// For each agent and then each spare row: whose row it takes over. A row that its last listener has heard
    /// is reused at once, while it is still in the cache. On a ring or a grid, that also halves the memory.
    pub inherits: Vec<usize>,
}

impl Plan {
    pub fn new(policy: &Policy) -> Self {
        let agents = policy.agents();
        let distinct = if policy.is_plain_average() { 1 } else { agents };
        let mut turns: Vec<Turn> = (0..distinct)
            .step_by(2)
            .map(|first| Turn::new(policy, first))
            .collect();

        let mut last_turn = vec![usize::MAX; agents];
        for index in 0..turns.len() {
            turns[index]
                .sources()
                .into_iter()
                .for_each(|from| last_turn[from] = index);
            let next = turns
                .get(index + 1)
                .map(Turn::sources)
                .into_iter()
                .flatten();
            let fresh = next.filter(|&from| last_turn[from] != index);
            turns[index]
                .ahead
                .iter_mut()
                .zip(fresh)
                .for_each(|(ahead, from)| *ahead = from);
        }

        let (mut inherits, mut free, mut rows) = (Vec::new(), Vec::new(), agents);
        for to in 0..agents {
            inherits.push(free.pop().unwrap_or(rows));
            rows = rows.max(inherits[to] + 1);
            if let Some(turn) = turns.get(to / 2).filter(|turn| turn.listeners[1] == to) {
                free.extend(
                    turn.sources()
                        .into_iter()
                        .filter(|&from| last_turn[from] == to / 2),
                );
            }
        }
        inherits.append(&mut free);
        Self {
            agents,
            turns,
            inherits,
        }
    }
}
