//! Every agent's tally for a range of experts, and its exchange between neighbours.
//!
//! A tally has S and V for each expert: the sum of its signals, and of their squares. A *pair* is
//! a block of eight experts' S, followed by a block of their V.
//!
//! Averaging never mixes one expert's S with another's. So a network's state splits into panels
//! that threads can work on without sharing memory, each narrow enough that an agent's neighbours
//! stay in the cache. An agent's *row* is the part of its tally that lies in a panel.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use prefetch_index::prefetch_index;

use super::kernels::{self, Block, LANES, Padded, Pair, Sums, as_blocks, pairs, pairs_mut};
use super::plan::{Link, Plan};
use super::tally::add_own_signal;

/// The most blocks of eight experts in a panel.
const MAX_BLOCKS: usize = 16;

/// Aligned so that threads do not share a cache line through neighbouring panels.
#[derive(Debug, Clone)]
#[repr(align(128))]
pub(super) struct Panel {
    /// The blocks of experts that it covers.
    blocks: Range<usize>,
    rows: Padded,
    /// Where the row of each agent, and then each spare row, starts. It counts in pairs.
    starts: Vec<usize>,
    /// The same after the exchange that is under way.
    next_starts: Vec<usize>,
    /// Each agent's Σ w · forecast, Σ w and max w over these experts, from the last exchange.
    pub sums: Vec<Sums>,
    /// The same as they are made. Another thread has read `sums`, so each store there would stall.
    next_sums: Vec<Sums>,
}

impl Panel {
    /// Panels of nearly equal width. They depend on the number of agents alone, so results do not
    /// depend on the number of threads.
    pub fn covering(plan: &Plan) -> Vec<Self> {
        let blocks = plan.agents.div_ceil(LANES);

        // A power of two splits evenly among the usual numbers of threads.
        let count = blocks.div_ceil(MAX_BLOCKS).next_power_of_two();
        let boundary = |index: usize| index * blocks / count;
        let panel = |index: usize| Self::new(plan, boundary(index)..boundary(index + 1));
        (0..count).map(panel).collect()
    }

    fn new(plan: &Plan, blocks: Range<usize>) -> Self {
        let width = blocks.len();
        let rows = plan.inherits.len();
        let starts: Vec<usize> = (0..rows).map(|row| row * width).collect();
        let sums = vec![Sums::default(); plan.agents];
        Self {
            blocks,
            rows: kernels::zeros(2 * LANES * width * rows),
            next_starts: starts.clone(),
            starts,
            next_sums: sums.clone(),
            sums,
        }
    }

    pub fn row(&self, agent: usize) -> &[Pair] {
        &pairs(&self.rows)[self.starts[agent]..][..self.blocks.len()]
    }

    /// Takes an agent's row from its whole tally.
    pub fn set_row(&mut self, agent: usize, tally: &[Pair]) {
        let row = &mut pairs_mut(&mut self.rows)[self.starts[agent]..][..self.blocks.len()];
        row.copy_from_slice(&tally[self.blocks.clone()]);
    }

    /// Adds each agent's signal to its own expert's entry, and averages every row with those that
    /// it hears. It also fills `sums` for `mlpol`, given the forecasts and each agent's B².
    pub fn exchange(&mut self, plan: &Plan, signals: &[f64], floors: &[f64], forecasts: &[f64]) {
        self.add_signals(signals);

        // Each new row goes where the plan has found one that nobody will read again.
        for (start, &from) in self.next_starts.iter_mut().zip(&plan.inherits) {
            *start = self.starts[from];
        }
        self.take_turns(plan, floors, forecasts);
        self.copy_to_agents_without_a_turn(plan);

        self.sums.copy_from_slice(&self.next_sums);
        std::mem::swap(&mut self.starts, &mut self.next_starts);
    }

    /// Adds the signals of the agents whose own experts are in this panel.
    fn add_signals(&mut self, signals: &[f64]) {
        let agents = signals.len();
        let rows = pairs_mut(&mut self.rows);
        let owners = LANES * self.blocks.start..agents.min(LANES * self.blocks.end);
        for agent in owners {
            let block = agent / LANES - self.blocks.start;
            let pair = &mut rows[self.starts[agent] + block];
            add_own_signal(pair, agent % LANES, agents, signals[agent]);
        }
    }

    /// Sets each agent's new row to the average of those that it hears, two agents at a time.
    ///
    /// The same pass makes what the next `mlpol` forecast needs. With the weights
    /// w = max(S, 0) / (V + floor), it leaves Σ w · forecast, Σ w and max w in `next_sums`.
    /// `floors` holds each agent's B².
    fn take_turns(&mut self, plan: &Plan, floors: &[f64], forecasts: &[f64]) {
        let width = self.blocks.len();
        let first_block = self.blocks.start;
        let starts = &self.starts[..];
        let next_starts = &self.next_starts[..];
        let sums = &mut self.next_sums[..];

        // Cells let one buffer be read and written at once. The plan keeps those rows apart.
        let rows = Cell::from_mut(pairs_mut(&mut self.rows)).as_slice_of_cells();
        let row = |start: usize| &rows[start..][..width];

        dispatch!(Level::new(), simd => {
            let forecasts = &as_blocks(forecasts)[first_block..][..width];
            let heard = |link: &Link| Heard { row: row(starts[link.from]), weight: link.weight };
            let both_heard = |[first, second]: &[Link; 2]| [heard(first), heard(second)];

            // Only the last arm below needs these, and it reuses them from turn to turn.
            let mut all_shared = Vec::new();
            let mut all_unshared = Vec::new();

            for turn in &plan.turns {
                let [first, second] = turn.listeners;
                let work = Work {
                    targets: [row(next_starts[first]), row(next_starts[second])],
                    prefetch: [row(starts[turn.prefetch[0]]), row(starts[turn.prefetch[1]])],
                    floors: [floors[first], floors[second]],
                    forecasts,
                };

                // Every arm does the same. Where the compiler knows the number of links, they stay
                // in registers, so the common shapes are spelt out.
                [sums[first], sums[second]] = match (&turn.shared[..], &turn.unshared[..]) {
                    // Rings with one, two and three neighbours on each side.
                    ([a, b], [x]) => work.average(simd, &[heard(a), heard(b)], &[both_heard(x)]),
                    ([a, b, c, d], [x]) => {
                        let shared = [heard(a), heard(b), heard(c), heard(d)];
                        work.average(simd, &shared, &[both_heard(x)])
                    }
                    ([a, b, c, d, e, f], [x]) => {
                        let shared = [heard(a), heard(b), heard(c), heard(d), heard(e), heard(f)];
                        work.average(simd, &shared, &[both_heard(x)])
                    }
                    // Grids.
                    ([a, b], [x, y, z]) => {
                        let unshared = [both_heard(x), both_heard(y), both_heard(z)];
                        work.average(simd, &[heard(a), heard(b)], &unshared)
                    }
                    (shared, unshared) => {
                        all_shared.clear();
                        all_shared.extend(shared.iter().map(heard));
                        all_unshared.clear();
                        all_unshared.extend(unshared.iter().map(both_heard));
                        work.average(simd, &all_shared, &all_unshared)
                    }
                };
            }
        });
    }

    /// When every weight is 1/N, the plan has one turn, and the other agents copy its result.
    fn copy_to_agents_without_a_turn(&mut self, plan: &Plan) {
        let rows = pairs_mut(&mut self.rows);
        let first_row = self.next_starts[0]..self.next_starts[0] + self.blocks.len();
        for agent in 2 * plan.turns.len()..plan.agents {
            rows.copy_within(first_row.clone(), self.next_starts[agent]);
            self.next_sums[agent] = self.next_sums[0];
        }
    }
}

type SharedRow<'a> = &'a [Cell<Pair>];

/// A row that a listener hears, and the weight that it gives it.
#[derive(Clone, Copy)]
struct Heard<'a> {
    row: SharedRow<'a>,
    weight: f64,
}

/// One turn's rows in one panel, for each of its two listeners. They all have the same length.
struct Work<'a> {
    /// Where their averages go.
    targets: [SharedRow<'a>; 2],
    /// Rows to fetch for the next turn.
    prefetch: [SharedRow<'a>; 2],
    floors: [f64; 2],
    forecasts: &'a [Block],
}

impl Work<'_> {
    /// Sets each target to Σ weight · row, and sums its `mlpol` weights. One pass does both, so
    /// that the divisions overlap the loads.
    #[inline(always)]
    fn average<S: Simd>(&self, simd: S, shared: &[Heard], unshared: &[[Heard; 2]]) -> [Sums; 2] {
        let mut sums = [Sums::new(simd); 2];
        for block in 0..self.forecasts.len() {
            let mut common = [f64x8::splat(simd, 0.0); 2];
            for heard in shared {
                add_heard(simd, &mut common, heard, block);
            }

            let mut averages = [common; 2];
            for [first, second] in unshared {
                add_heard(simd, &mut averages[0], first, block);
                add_heard(simd, &mut averages[1], second, block);
            }

            for (listener, [score, squares]) in averages.into_iter().enumerate() {
                self.targets[listener][block].set([score.into(), squares.into()]);

                // A pair takes two cache lines.
                let prefetch = self.prefetch[listener][block].as_array_of_cells();
                prefetch_index(prefetch, 0);
                prefetch_index(prefetch, 1);

                let weight = kernels::polynomial(score, squares, self.floors[listener]);
                sums[listener].add(simd, weight, &self.forecasts[block]);
            }
        }
        [sums[0].reduce(), sums[1].reduce()]
    }
}

/// Adds weight · S and weight · V of one block of a row.
#[inline(always)]
fn add_heard<S: Simd>(simd: S, target: &mut [f64x8<S>; 2], heard: &Heard, block: usize) {
    let [score, squares] = heard.row[block].get();
    target[0] = f64x8::from_slice(simd, &score).mul_add(heard.weight, target[0]);
    target[1] = f64x8::from_slice(simd, &squares).mul_add(heard.weight, target[1]);
}
