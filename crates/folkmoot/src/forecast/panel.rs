//! Every agent's S and V for a range of experts, and their exchange between neighbours.
//!
//! Averaging never mixes one expert's scores with another's. So a network's state splits into panels that
//! threads can work on without sharing memory, each narrow enough that an agent's neighbours stay in the cache.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use prefetch_index::prefetch_index;

use super::kernels::{self, Padded, Pair, Sums, blocks, pairs, pairs_mut};
use super::tally::add_own_signal;
use crate::network::Policy;

/// The most blocks of eight experts in a panel.
const WIDEST: usize = 16;

/// Where each agent's new row goes. A row whose last listener has heard it is reused at once, while it is
/// still in the cache. On a ring or a grid, that also halves the memory needed.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    /// For each agent and then each spare row: whose row it takes over in an exchange.
    inherits: Vec<usize>,
    /// For each agent: one that the next agent hears and it does not, whose row is worth fetching early.
    ahead: Vec<usize>,
}

impl Plan {
    pub fn new(policy: &Policy) -> Self {
        let agents = policy.agents();
        let heard = |to: usize| policy.heard_by(to).map(|(from, _)| from);
        let mut last_listener = vec![0; agents];
        policy.weights().for_each(|(from, to, _)| last_listener[from] = to);
        let (mut inherits, mut free, mut rows) = (Vec::new(), Vec::new(), agents);
        for to in 0..agents {
            inherits.push(free.pop().unwrap_or(rows));
            rows = rows.max(inherits[to] + 1);
            free.extend(heard(to).filter(|&from| last_listener[from] == to));
        }
        inherits.append(&mut free);
        let ahead =
            |to: usize| heard((to + 1) % agents).find(|&from| policy.weight(from, to) == 0.0).unwrap_or(to);
        Self { inherits, ahead: (0..agents).map(ahead).collect() }
    }
}

/// Aligned so that threads do not share a cache line through neighbouring panels.
#[derive(Debug, Clone)]
#[repr(align(128))]
pub(super) struct Panel {
    blocks: Range<usize>,
    rows: Padded,
    /// Where the row of each agent, and then each spare row, starts.
    starts: Vec<usize>,
    next_starts: Vec<usize>,
    /// Each agent's sums over these experts, from the last exchange.
    pub sums: Vec<Sums>,
}

impl Panel {
    /// Panels of nearly equal width. They depend on the number of agents alone, so results do not depend on
    /// the number of threads.
    pub fn covering(plan: &Plan) -> Vec<Self> {
        let agents = plan.ahead.len();
        let total = agents.div_ceil(8);
        let count = total.div_ceil(WIDEST).next_power_of_two();
        let panel = |index: usize| {
            let blocks = index * total / count..(index + 1) * total / count;
            let starts: Vec<usize> = (0..plan.inherits.len()).map(|row| row * blocks.len()).collect();
            let rows = kernels::zeros(16 * blocks.len() * starts.len());
            Self { blocks, rows, next_starts: starts.clone(), starts, sums: vec![Sums::default(); agents] }
        };
        (0..count).map(panel).collect()
    }

    pub fn row(&self, agent: usize) -> &[Pair] {
        &pairs(&self.rows)[self.starts[agent]..][..self.blocks.len()]
    }

    /// Takes an agent's row from its whole tally.
    pub fn set_row(&mut self, agent: usize, tally: &[Pair]) {
        pairs_mut(&mut self.rows)[self.starts[agent]..][..self.blocks.len()]
            .copy_from_slice(&tally[self.blocks.clone()]);
    }

    /// Adds each agent's signal to its own expert's entry, averages every row with those that it hears, and
    /// sums its `mlpol` weights, given each agent's B² in `floors`. One pass does all, so that the divisions
    /// overlap the loads.
    pub fn exchange(
        &mut self,
        policy: &Policy,
        plan: &Plan,
        signals: &[f64],
        floors: &[f64],
        forecasts: &[f64],
    ) {
        let Self { blocks: range, rows, starts, next_starts, sums } = self;
        let (rows, width, agents) = (pairs_mut(rows), range.len(), signals.len());
        for agent in 8 * range.start..agents.min(8 * range.end) {
            let [scores, squares] = &mut rows[starts[agent] + agent / 8 - range.start];
            add_own_signal(&mut scores[agent % 8], &mut squares[agent % 8], agents, signals[agent]);
        }
        next_starts.iter_mut().zip(&plan.inherits).for_each(|(start, &from)| *start = starts[from]);

        let rows = Cell::from_mut(rows).as_slice_of_cells();
        let row = |start: usize| &rows[start..][..width];
        let distinct = if policy.is_plain_average() { 1 } else { agents };
        dispatch!(Level::new(), simd => {
            let forecasts = &blocks(forecasts)[range.start..][..width];
            let mut many = Vec::new();
            for to in 0..distinct {
                let (target, ahead) = (row(next_starts[to]), row(starts[plan.ahead[to]]));
                let mut sources = policy.heard_by(to).map(|(from, weight)| (weight, row(starts[from])));
                // With their number known to the compiler, the sources stay in registers.
                macro_rules! unrolled {
                    ($([$($source:ident)+])+) => {
                        match sources.len() {
                            $(count if count == [$(stringify!($source)),+].len() => {
                                $(let Some($source) = sources.next() else { continue };)+
                                average(simd, &[$($source),+], target, ahead, floors[to], forecasts)
                            })+
                            _ => {
                                many.splice(.., sources);
                                average(simd, &many, target, ahead, floors[to], forecasts)
                            }
                        }
                    };
                }
                sums[to] = unrolled!([a b] [a b c] [a b c d] [a b c d e] [a b c d e f] [a b c d e f g]);
            }
        });
        for to in distinct..agents {
            row(next_starts[to])
                .iter()
                .zip(row(next_starts[0]))
                .for_each(|(copy, first)| copy.set(first.get()));
            sums[to] = sums[0];
        }
        std::mem::swap(starts, next_starts);
    }
}

/// target = Σ weight · source, and the sums of its `mlpol` weights given forecasts and a floor.
#[inline(always)]
fn average<S: Simd>(
    simd: S,
    sources: &[(f64, &[Cell<Pair>])],
    target: &[Cell<Pair>],
    ahead: &[Cell<Pair>],
    floor: f64,
    forecasts: &[[f64; 8]],
) -> Sums {
    let mut sums = Sums::new(simd);
    for index in 0..target.len() {
        let (mut score, mut square) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for &(weight, source) in sources {
            let [scores, squares] = source[index].get();
            score = f64x8::from_slice(simd, &scores).mul_add(weight, score);
            square = f64x8::from_slice(simd, &squares).mul_add(weight, square);
        }
        target[index].set([score.into(), square.into()]);
        (0..2).for_each(|line| prefetch_index(ahead[index].as_array_of_cells(), line));
        sums.add(simd, kernels::polynomial(score, square, floor), &forecasts[index]);
    }
    sums.reduce()
}
