//! One agent per expert, each hearing only its neighbours, run in one process.

use rayon::prelude::*;

use super::Method;
use super::guard::Guard;
use super::kernels;
use super::round::Round;
use super::tally::Tally;
use crate::network::Policy;

/// The multiplications in a round below which threads cost more than they save.
const PARALLEL_WORK: usize = 100_000;

#[derive(Debug, Clone)]
pub(super) struct Networked {
    pub policy: Policy,
    pub tallies: Vec<Tally>,
    pub guards: Vec<Guard>,
    next: Vec<Tally>,
    /// Whether the last round's exchange has yet to happen. It waits for the next forecast, so that each
    /// tally is read out while it is still in the cache.
    exchange_due: bool,
}

impl Networked {
    pub fn new(policy: Policy) -> Self {
        let agents = policy.agents();
        let tallies = vec![Tally::new(agents); agents];
        Self {
            policy,
            next: tallies.clone(),
            tallies,
            guards: vec![Guard::default(); agents],
            exchange_due: false,
        }
    }

    pub fn predict(&mut self, method: &Method, number: u64, round: &Round) -> Vec<f64> {
        self.read_out(|tally, weights| {
            tally.weigh(method, number, &round.padded, weights);
            round.mix(weights)
        })
    }

    /// Learns the round, and returns the agents that left out a wild signal.
    pub fn learn(
        &mut self,
        method: &Method,
        number: u64,
        round: &Round,
        mixed: &[f64],
        outcome: f64,
    ) -> Vec<usize> {
        self.exchange();
        let mut wild = Vec::new();
        for (agent, (tally, guard)) in self.tallies.iter_mut().zip(&mut self.guards).enumerate() {
            let signal = method.reward(mixed[agent], round.padded[agent], outcome);
            if guard.admits(signal.abs(), Guard::limit(method, number, tally.scale)) {
                tally.add_own(agent, signal);
            } else {
                wild.push(agent);
            }
        }
        self.exchange_due = true;
        wild
    }

    /// Makes the exchange that is due, if one is.
    pub fn exchange(&mut self) {
        if self.exchange_due {
            self.read_out(|_, _| 0.0);
        }
    }

    /// Gives `read(tally, working space)` for each agent, after the exchange that is due.
    fn read_out(&mut self, read: impl Fn(&Tally, &mut [f64]) -> f64 + Sync) -> Vec<f64> {
        let Self { policy, tallies, next, exchange_due, .. } = self;
        let (agents, exchange) = (tallies.len(), std::mem::take(exchange_due));
        let work = |first: usize, next: &mut [Tally], results: &mut [f64]| {
            let (mut weights, mut sources) = (kernels::zeros(kernels::padded_length(agents)), Vec::new());
            for (to, (next, result)) in (first..).zip(next.iter_mut().zip(results)) {
                if exchange {
                    next.combine(
                        policy.heard_by(to).map(|(from, weight)| (weight, &tallies[from])),
                        &mut sources,
                    );
                }
                *result = read(if exchange { next } else { &tallies[to] }, &mut weights);
            }
        };
        let mut results = vec![0.0; agents];
        if exchange && policy.is_plain_average() {
            work(0, &mut next[..1], &mut results[..1]);
            let (first, rest) = next.split_at_mut(1);
            rest.iter_mut().for_each(|tally| tally.combine([(1.0, &first[0])].into_iter(), &mut Vec::new()));
            results = vec![results[0]; agents];
        } else if policy.links() * agents < PARALLEL_WORK {
            work(0, next, &mut results);
        } else {
            let share = agents.div_ceil(rayon::current_num_threads());
            let shares = next.par_chunks_mut(share).zip(results.par_chunks_mut(share)).enumerate();
            shares.for_each(|(index, (next, results))| work(index * share, next, results));
        }
        if exchange {
            std::mem::swap(tallies, next);
        }
        results
    }
}
