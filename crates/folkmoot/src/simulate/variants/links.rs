//! Who hears whom, and which links are down in each trial.

use std::collections::HashMap;

use fearless_simd::{Level, dispatch, prelude::*};

use crate::network::Policy;
use crate::simulate::random::Streams;
use crate::simulate::row::LaneSet;
use crate::simulate::variates::BIT_PATTERNS;
use crate::vectors::real::Real;

/// A link from another agent.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link<R> {
    pub source: u32,
    /// The source's first row in a table by agent and then hypothesis.
    pub first_row: u32,
    /// Its index among the things that can fail. The two ways of an undirected edge share one.
    pub edge: u32,
    pub weight: R,
}

/// A policy, with each agent's own weight set apart.
#[derive(Debug, Clone)]
pub(super) struct Links<R> {
    /// By agent.
    pub own_weights: Vec<R>,
    links: Vec<Link<R>>,
    /// Where each agent's links start, and then where the last one's end.
    starts: Vec<usize>,
    /// The number of things that can fail, which is 0 if none ever does.
    pub edges: usize,
    /// An edge is down if its 32 random bits are at most this.
    last_failing: u32,
}

impl<R: Real> Links<R> {
    pub fn new(policy: &Policy, hypotheses: usize, failure: f64) -> Self {
        let failing_patterns = (failure * BIT_PATTERNS).round().max(1.0);
        let mut links = Self {
            own_weights: Vec::new(),
            links: Vec::new(),
            starts: vec![0],
            edges: 0,
            last_failing: (failing_patterns - 1.0) as u32,
        };

        let is_undirected = !policy.has_one_way_link();
        let mut edge_of = HashMap::new();
        for to in 0..policy.agents() {
            links.own_weights.push(R::round(policy.weight(to, to)));
            for (from, weight) in policy.heard_by(to).filter(|&(from, _)| from != to) {
                let mut edge = 0;
                if failure > 0.0 {
                    let is_way_back = is_undirected && from < to;
                    let ends = if is_way_back { (to, from) } else { (from, to) };
                    let next_edge = edge_of.len() as u32;
                    edge = *edge_of.entry(ends).or_insert(next_edge);
                }
                links.links.push(Link {
                    source: from as u32,
                    first_row: (from * hypotheses) as u32,
                    edge,
                    weight: R::round(weight),
                });
            }
            links.starts.push(links.links.len());
        }
        links.edges = edge_of.len();
        links
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    pub fn can_fail(&self) -> bool {
        self.edges > 0
    }

    #[inline(always)]
    pub fn heard_by(&self, agent: usize) -> &[Link<R>] {
        &self.links[self.starts[agent]..self.starts[agent + 1]]
    }

    /// Each agent's own weight, and the links into it.
    #[inline(always)]
    pub fn by_agent(&self) -> impl Iterator<Item = (R, &[Link<R>])> {
        let links = self
            .starts
            .windows(2)
            .map(|ends| &self.links[ends[0]..ends[1]]);
        self.own_weights.iter().copied().zip(links)
    }

    /// Draws, for each edge, the trials in which it is down at this step.
    pub fn draw_failures(&self, level: Level, streams: &mut Streams, down: &mut [LaneSet]) {
        if self.can_fail() {
            dispatch!(level, simd => draw(simd, self.last_failing, streams, down));
        }
    }
}

#[inline(always)]
fn draw<S: Simd>(simd: S, last_failing: u32, streams: &mut Streams, down: &mut [LaneSet]) {
    for lanes in down {
        let mut failed = 0;
        for (part, bits) in streams.bits(simd).into_iter().enumerate() {
            failed |= bits.simd_le(last_failing).to_bitmask() << (16 * part);
        }
        *lanes = failed;
    }
}
