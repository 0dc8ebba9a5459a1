//! The inner loop: 64 trials of a whole network, one to a lane.
//!
//! This is a second copy of the update in [`crate::detect::Agent`]. A test holds the two together.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use prefetch_index::prefetch_index;

use super::program::{Link, Listener, Phase, Program};
use super::random::{LANES, Streams, Variates};
use super::reading::Reading;
use super::row::{CACHE_LINE_BYTES, LaneSet, Lanes, Row, Rows, first_lanes, zeros};
use super::sampler::Sampler;
use crate::vectors::real::Real;

/// A state of more bytes than this is out of the nearest caches, so its rows are prefetched.
const MAX_CACHED_BYTES: usize = 200_000;
/// The number of links by which prefetching runs ahead.
const PREFETCH_DISTANCE: usize = 8;

/// Trials that advance together.
///
/// Each buffer has a row of [`Lanes`] for each agent and ratio, and then rows for
/// [`Program::average`].
pub(super) struct Batch<R> {
    level: Level,
    streams: Streams,
    /// The trials that are counted. The last batch of a range may not be full.
    used_lanes: LaneSet,
    /// The ratios that the agents are about to exchange.
    sent: Rows<R>,
    /// Where a sweep writes, while it reads `sent`.
    next: Rows<R>,
}

/// Where a sweep's observations come from.
#[derive(Clone, Copy)]
pub(super) enum Draw<'a> {
    /// The phase's own samplers.
    Plain,
    /// A sampler for each agent.
    Tilted(&'a [Sampler]),
    /// There are none. The sweep only combines and counts, and leaves `sent` as it was.
    Nothing,
}

impl<R: Real> Batch<R> {
    /// Uniform beliefs. Only the first `trials` lanes are counted.
    pub fn new(program: &Program<R>, level: Level, streams: Streams, trials: u64) -> Self {
        let rows = (program.listeners.len() + 1) * program.ratios;
        Self {
            level,
            streams,
            used_lanes: first_lanes(trials),
            sent: zeros(rows),
            next: zeros(rows),
        }
    }

    /// The number of trials that are counted.
    pub fn trials(&self) -> usize {
        self.used_lanes.count_ones() as usize
    }

    /// Each ratio of an agent in each trial, after a sweep with [`Draw::Nothing`].
    pub fn ratios(&self, program: &Program<R>, agent: usize) -> &[Lanes<R>] {
        &self.next[agent * program.ratios..][..program.ratios]
    }

    /// Makes the ratios favour the hypothesis `new` in place of `old`.
    pub fn rebase(&mut self, program: &Program<R>, old: usize, new: usize) {
        // The ratios skip the favoured hypothesis, so those after it are one place early.
        let place_of_new = if new > old { new - 1 } else { new };

        for ratios in self.sent.chunks_mut(program.ratios) {
            // λ(new, θ) = λ(old, θ) − λ(old, new). The row of `new` is reused for θ = old, and
            // starts from λ(old, old) = 0.
            let old_to_new = std::mem::replace(&mut ratios[place_of_new], [R::default(); LANES]);
            for row in ratios.iter_mut() {
                for (ratio, shift) in row.iter_mut().zip(old_to_new) {
                    *ratio -= shift;
                }
            }

            // Move that row to where `old` belongs in the order of the hypotheses.
            if new > old {
                ratios[old..=place_of_new].rotate_right(1);
            } else {
                ratios[place_of_new..old].rotate_left(1);
            }
        }
    }

    /// Makes one sweep over the agents for each `program.columns` counts.
    ///
    /// A sweep ends one step, by combining and adding the errors to its counts. It also starts the
    /// next, by adapting to fresh observations. That way a step reads and writes the state once.
    pub fn sweep(
        &mut self,
        program: &Program<R>,
        phase: &Phase<R>,
        draw: Draw,
        counts: &mut [u32],
    ) {
        dispatch!(self.level, simd => self.sweep_in(simd, program, phase, draw, counts));
    }

    #[inline(always)]
    fn sweep_in<S: Simd>(
        &mut self,
        simd: S,
        program: &Program<R>,
        phase: &Phase<R>,
        draw: Draw,
        counts: &mut [u32],
    ) {
        let used_lanes = self.used_lanes;
        let sweep = Sweep {
            simd,
            program,
            phase,
            draw,
            prefetches: size_of_val(&self.sent[..]) > MAX_CACHED_BYTES,
        };
        let mut sent = &mut self.sent[..];
        let mut next = &mut self.next[..];

        for step_counts in counts.chunks_mut(program.columns) {
            sweep.store_average(sent);

            let own_rows = next.chunks_exact_mut(program.ratios);
            for (agent, (listener, own)) in program.listeners.iter().zip(own_rows).enumerate() {
                let errors = sweep.update(agent, listener, &mut self.streams, sent, own);
                if let Some(column) = listener.column {
                    step_counts[column] += (errors & used_lanes).count_ones();
                }
            }
            std::mem::swap(&mut sent, &mut next);
        }

        // The loop swaps only its views, so an odd number of sweeps ends in `self.next`.
        let sweeps = counts.len() / program.columns;
        if sweeps % 2 == 1 && !matches!(draw, Draw::Nothing) {
            std::mem::swap(&mut self.sent, &mut self.next);
        }
    }
}

/// What stays the same over the agents of a sweep.
struct Sweep<'a, S, R> {
    simd: S,
    program: &'a Program<R>,
    phase: &'a Phase<R>,
    draw: Draw<'a>,
    prefetches: bool,
}

impl<S: Simd, R: Real> Sweep<'_, S, R> {
    /// Works out the average that all agents hear, if the program has one.
    #[inline(always)]
    fn store_average(&self, sent: &mut [Lanes<R>]) {
        let program = self.program;
        let Some(links) = &program.average else {
            return;
        };
        let first_row = program.listeners.len() * program.ratios;
        for ratio in 0..program.ratios {
            let average = self.combine(&program.links[links.clone()], &sent[ratio..]);
            average.store(&mut sent[first_row + ratio]);
        }
    }

    /// Writes one agent's next ratios to `own`. Returns the trials in which it erred, if its
    /// errors are counted.
    #[inline(always)]
    fn update(
        &self,
        agent: usize,
        listener: &Listener<R>,
        streams: &mut Streams,
        sent: &[Lanes<R>],
        own: &mut [Lanes<R>],
    ) -> LaneSet {
        let sampler = match self.draw {
            Draw::Plain => Some(&self.phase.samplers[listener.kind]),
            Draw::Tilted(samplers) => Some(&samplers[agent]),
            Draw::Nothing => None,
        };
        let observations: Variates<S> = match sampler {
            Some(sampler) => sampler.sample(self.simd, streams),
            None => [f32x16::splat(self.simd, 0.0); 4],
        };

        let links = &self.program.links[listener.links.clone()];
        let reading: &Reading<R> = &self.phase.readings[listener.kind];
        let margins = &self.phase.margins[agent * self.program.ratios..];
        let mut errors = 0;
        for (ratio, (row, &margin)) in own.iter_mut().zip(margins).enumerate() {
            // A link names its source's first row, so this offset selects the ratio.
            let heard = &sent[ratio..];
            if self.prefetches {
                self.prefetch(listener, heard);
            }

            // End the step: λ = Σ weight · source, which errs at or below the margin.
            let mut value = self.combine(links, heard);
            if listener.column.is_some() {
                errors |= value.at_most(value.filled(margin));
            }

            // Start the next: λ + (x − decay · λ). In this form a small δ keeps all its digits,
            // which 1 − δ would not.
            if sampler.is_some() {
                let evidence = reading.evidence(self.simd, ratio, &observations);
                value = value + evidence.add_scaled(-listener.decay, value);
            }
            value.store(row);
        }
        errors
    }

    /// Asks for the rows that later agents will hear, as many as this agent hears.
    #[inline(always)]
    fn prefetch(&self, listener: &Listener<R>, rows: &[Lanes<R>]) {
        let links = &listener.links;
        let ahead = links.start + PREFETCH_DISTANCE..links.end + PREFETCH_DISTANCE;
        let lanes_per_line = CACHE_LINE_BYTES / size_of::<R>();
        for link in self.program.links.get(ahead).unwrap_or_default() {
            let row_start = link.source as usize * LANES;
            for line in 0..LANES / lanes_per_line {
                prefetch_index(rows.as_flattened(), row_start + line * lanes_per_line);
            }
        }
    }

    /// Σ weight · `rows[source]` over the links.
    #[inline(always)]
    fn combine(&self, links: &[Link<R>], rows: &[Lanes<R>]) -> Row<S, R> {
        let mut sum = Row::zero(self.simd);
        for &Link { source, weight } in links {
            sum = sum.add_scaled(weight, Row::load(self.simd, &rows[source as usize]));
        }
        sum
    }
}
