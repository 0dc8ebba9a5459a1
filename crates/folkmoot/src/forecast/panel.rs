//! Every agent's S and V for a range of experts, and their exchange between neighbours.
//!
//! Averaging never mixes one expert's scores with another's. So a network's state splits into panels that
//! threads can work on without sharing memory, each narrow enough that an agent's neighbours stay in the cache.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use prefetch_index::prefetch_index;

use super::kernels::{self, Padded, Pair, Sums, blocks, pairs, pairs_mut};
use super::plan::{Link, Plan};
use super::tally::add_own_signal;

/// The most blocks of eight experts in a panel.
const WIDEST: usize = 16;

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
    /// The same as they are made. Another thread has read `sums`, so each store there would stall the loop.
    next_sums: Vec<Sums>,
}

impl Panel {
    /// Panels of nearly equal width. They depend on the number of agents alone, so results do not depend on
    /// the number of threads.
    pub fn covering(plan: &Plan) -> Vec<Self> {
        let agents = plan.agents;
        let total = agents.div_ceil(8);
        let count = total.div_ceil(WIDEST).next_power_of_two();
        let panel = |index: usize| {
            let blocks = index * total / count..(index + 1) * total / count;
            let starts: Vec<usize> = (0..plan.inherits.len())
                .map(|row| row * blocks.len())
                .collect();
            let rows = kernels::zeros(16 * blocks.len() * starts.len());
            let sums = vec![Sums::default(); agents];
            Self {
                blocks,
                rows,
                next_starts: starts.clone(),
                starts,
                next_sums: sums.clone(),
                sums,
            }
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
    pub fn exchange(&mut self, plan: &Plan, signals: &[f64], floors: &[f64], forecasts: &[f64]) {
        let Self {
            blocks: range,
            rows,
            starts,
            next_starts,
            sums: published,
            next_sums: sums,
        } = self;
        let (rows, width, agents) = (pairs_mut(rows), range.len(), signals.len());
        for agent in 8 * range.start..agents.min(8 * range.end) {
            let [scores, squares] = &mut rows[starts[agent] + agent / 8 - range.start];
            add_own_signal(
                &mut scores[agent % 8],
                &mut squares[agent % 8],
                agents,
                signals[agent],
            );
        }
        next_starts
            .iter_mut()
            .zip(&plan.inherits)
            .for_each(|(start, &from)| *start = starts[from]);

        let rows = Cell::from_mut(rows).as_slice_of_cells();
        let row = |start: usize| &rows[start..][..width];
        dispatch!(Level::new(), simd => {
            let forecasts = &blocks(forecasts)[range.start..][..width];
            let (mut all_shared, mut all_own) = (Vec::new(), Vec::new());
            let heard = |&(from, weight): &Link| (row(starts[from]), weight);
            for turn in &plan.turns {
                let ([first, second], [ahead, further]) = (turn.listeners, turn.ahead);
                let work = Work {
                    targets: [row(next_starts[first]), row(next_starts[second])],
                    ahead: [row(starts[ahead]), row(starts[further])],
                    floors: [floors[first], floors[second]],
                    forecasts,
                };
                // With their number known to the compiler, the sources stay in registers.
                macro_rules! unrolled {
                    ($([$($shared:ident)+; $($own:ident)+])+) => {
                        match (&turn.shared[..], &turn.own[..]) {
                            $(([$($shared),+], [$($own),+]) => {
                                work.average(simd, &[$(heard($shared)),+], &[$([heard(&$own[0]), heard(&$own[1])]),+])
                            })+
                            (shared, own) => {
                                all_shared.splice(.., shared.iter().map(heard));
                                all_own.splice(.., own.iter().map(|[first, second]| [heard(first), heard(second)]));
                                work.average(simd, &all_shared, &all_own)
                            }
                        }
                    };
                }
                // Rings with one, two and three neighbours on each side, and grids.
                [sums[first], sums[second]] = unrolled!([a b; x] [a b c d; x] [a b c d e f; x] [a b; x y z]);
            }
        });
        for to in 2 * plan.turns.len()..agents {
            row(next_starts[to])
                .iter()
                .zip(row(next_starts[0]))
                .for_each(|(copy, first)| copy.set(first.get()));
            sums[to] = sums[0];
        }
        published.copy_from_slice(sums);
        std::mem::swap(starts, next_starts);
    }
}

type Row<'a> = &'a [Cell<Pair>];

/// One turn's rows in one panel. They all have the same length.
struct Work<'a> {
    targets: [Row<'a>; 2],
    ahead: [Row<'a>; 2],
    floors: [f64; 2],
    forecasts: &'a [[f64; 8]],
}

impl Work<'_> {
    /// Sets each target to Σ weight · source, and sums its `mlpol` weights.
    #[inline(always)]
    fn average<S: Simd>(
        &self,
        simd: S,
        shared: &[(Row, f64)],
        own: &[[(Row, f64); 2]],
    ) -> [Sums; 2] {
        let mut sums = [Sums::new(simd); 2];
        for index in 0..self.forecasts.len() {
            let mut common = [f64x8::splat(simd, 0.0); 2];
            for &(source, weight) in shared {
                add_scaled(simd, &mut common, weight, &source[index]);
            }
            let mut averages = [common; 2];
            for [first, second] in own {
                add_scaled(simd, &mut averages[0], first.1, &first.0[index]);
                add_scaled(simd, &mut averages[1], second.1, &second.0[index]);
            }
            for (listener, [score, square]) in averages.into_iter().enumerate() {
                self.targets[listener][index].set([score.into(), square.into()]);
                (0..2).for_each(|line| {
                    prefetch_index(self.ahead[listener][index].as_array_of_cells(), line)
                });
                sums[listener].add(
                    simd,
                    kernels::polynomial(score, square, self.floors[listener]),
                    &self.forecasts[index],
                );
            }
        }
        [sums[0].reduce(), sums[1].reduce()]
    }
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, target: &mut [f64x8<S>; 2], weight: f64, source: &Cell<Pair>) {
    let [score, square] = source.get();
    target[0] = f64x8::from_slice(simd, &score).mul_add(weight, target[0]);
    target[1] = f64x8::from_slice(simd, &square).mul_add(weight, target[1]);
}
