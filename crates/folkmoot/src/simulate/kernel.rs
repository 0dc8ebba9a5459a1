//! The inner loop: 64 trials of a whole network, one to a lane.
//!
//! This is the one second copy of the update in [`crate::detect::Step`]. A test holds the two together.

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{Level, dispatch, prelude::*};
use prefetch_index::prefetch_index;

use super::program::{Phase, Program, Real};
use super::random::{Generator, LANES, Streams, Variates};
use super::reading::Reading;
use super::sampler::Sampler;

/// Up to this many symbols, selecting among all their values beats looking one up for each lane.
const FEW_SYMBOLS: usize = 12;
/// A state larger than this many bytes is out of the nearest caches, so its rows are fetched ahead.
const CACHED_BYTES: usize = 200_000;
/// How many links ahead.
const LOOK_AHEAD: usize = 8;

/// One ratio of one agent, in every trial.
type Row<R> = [R; LANES];

/// Trials that advance together. Between steps, it holds the ratios that the agents are about to exchange.
pub(super) struct Batch<R> {
    level: Level,
    streams: Streams,
    /// A bit for each lane whose trial is wanted.
    wanted: u64,
    sent: AVec<R, ConstAlign<64>>,
    next: AVec<R, ConstAlign<64>>,
}

/// What a sweep draws from.
#[derive(Clone, Copy)]
pub(super) enum Draw<'a> {
    /// The phase's own samplers.
    Plain,
    /// A sampler for each agent.
    Tilted(&'a [Sampler]),
    /// Nothing: the sweep only combines and counts, and leaves the state as it was.
    Nothing,
}

impl<R: Real> Batch<R> {
    /// Uniform beliefs in the first `trials` lanes of the streams.
    pub fn new(program: &Program<R>, level: Level, streams: Streams, trials: u64) -> Self {
        let zeros = || {
            AVec::from_iter(
                64,
                std::iter::repeat_n(
                    R::default(),
                    (program.listeners.len() + 1) * program.ratios * LANES,
                ),
            )
        };
        Self {
            level,
            streams,
            wanted: u64::MAX >> (LANES as u64).saturating_sub(trials),
            sent: zeros(),
            next: zeros(),
        }
    }

    /// Each ratio of an agent in each trial, after a sweep that drew nothing.
    pub fn ratios(&self, program: &Program<R>, agent: usize) -> &[Row<R>] {
        &self.next.as_chunks().0[agent * program.ratios..][..program.ratios]
    }

    /// Puts the hypothesis `new` on top of the ratios, in place of `old`.
    pub fn rebase(&mut self, program: &Program<R>, old: usize, new: usize) {
        let place = new - usize::from(new > old);
        for ratios in self
            .sent
            .as_chunks_mut::<LANES>()
            .0
            .chunks_mut(program.ratios)
        {
            let pivot = std::mem::replace(&mut ratios[place], [R::default(); LANES]);
            ratios.iter_mut().for_each(|row| {
                row.iter_mut()
                    .zip(pivot)
                    .for_each(|(ratio, pivot)| *ratio -= pivot)
            });
            if new > old {
                ratios[old..=place].rotate_right(1)
            } else {
                ratios[place..old].rotate_left(1)
            }
        }
    }

    /// Makes a sweep for each `program.columns` counts. A sweep ends one step, by combining and adding to its
    /// counts, and starts the next, by adapting to fresh observations.
    pub fn sweep(
        &mut self,
        program: &Program<R>,
        phase: &Phase<R>,
        draw: Draw,
        counts: &mut [u32],
    ) {
        if const { size_of::<R>() == 4 } {
            dispatch!(self.level, simd => self.sweep_in::<_, 4>(simd, program, phase, draw, counts));
        } else {
            dispatch!(self.level, simd => self.sweep_in::<_, 8>(simd, program, phase, draw, counts));
        }
    }

    /// `WIDTH` is the number of vectors in a row.
    #[inline(always)]
    fn sweep_in<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        program: &Program<R>,
        phase: &Phase<R>,
        draw: Draw,
        counts: &mut [u32],
    ) {
        let (ratios, lanes, wanted) = (program.ratios, LANES / WIDTH, self.wanted);
        let distant = size_of_val(&self.sent[..]) > CACHED_BYTES;
        let mut generator = Generator::load(simd, &self.streams);
        let (mut sent, mut next) = (
            self.sent.as_chunks_mut::<LANES>().0,
            self.next.as_chunks_mut::<LANES>().0,
        );
        for counts in counts.chunks_mut(program.columns) {
            if let Some(links) = &program.average {
                for ratio in 0..ratios {
                    let average =
                        combine::<S, R, WIDTH>(simd, &program.links[links.clone()], &sent[ratio..]);
                    store::<S, R, WIDTH>(
                        average,
                        &mut sent[program.listeners.len() * ratios + ratio],
                    );
                }
            }
            for (agent, (listener, own)) in program
                .listeners
                .iter()
                .zip(next.chunks_exact_mut(ratios))
                .enumerate()
            {
                let sampler = match draw {
                    Draw::Plain => Some(&phase.samplers[listener.kind]),
                    Draw::Tilted(samplers) => Some(&samplers[agent]),
                    Draw::Nothing => None,
                };
                let variates = match sampler {
                    Some(sampler) => sampler.sample(&mut generator),
                    None => [fearless_simd::f32x16::splat(simd, 0.0); 4],
                };
                let (links, reading, mut errors) = (
                    &program.links[listener.links.clone()],
                    &phase.readings[listener.kind],
                    0_u64,
                );
                for (ratio, (row, &margin)) in own
                    .iter_mut()
                    .zip(&phase.margins[agent * ratios..])
                    .enumerate()
                {
                    if distant {
                        fetch(
                            program.links.get(
                                listener.links.start + LOOK_AHEAD..listener.links.end + LOOK_AHEAD,
                            ),
                            &sent[ratio..],
                        );
                    }
                    let mut vectors = combine::<S, R, WIDTH>(simd, links, &sent[ratio..]);
                    for (index, vector) in vectors.iter().enumerate() {
                        errors |= vector.simd_le(margin).to_bitmask() << (index * lanes);
                    }
                    if sampler.is_some() {
                        for (vector, evidence) in vectors
                            .iter_mut()
                            .zip(evidence::<S, R, WIDTH>(simd, reading, ratio, &variates))
                        {
                            *vector += vector.mul_add(-listener.decay, evidence);
                        }
                    }
                    store::<S, R, WIDTH>(vectors, row);
                }
                if let Some(column) = listener.column {
                    counts[column] += (errors & wanted).count_ones();
                }
            }
            std::mem::swap(&mut sent, &mut next);
        }
        generator.store(&mut self.streams);
        if !matches!(draw, Draw::Nothing) && counts.len() / program.columns % 2 == 1 {
            std::mem::swap(&mut self.sent, &mut self.next);
        }
    }
}

#[inline(always)]
fn fetch<R: Real>(links: Option<&[(u32, R)]>, rows: &[Row<R>]) {
    for &(source, _) in links.unwrap_or_default() {
        for line in 0..size_of::<R>() {
            prefetch_index(
                rows.as_flattened(),
                source as usize * LANES + line * LANES / size_of::<R>(),
            );
        }
    }
}

#[inline(always)]
fn combine<S: Simd, R: Real, const WIDTH: usize>(
    simd: S,
    links: &[(u32, R)],
    rows: &[Row<R>],
) -> [R::Vector<S>; WIDTH] {
    let mut sums = [R::Vector::<S>::splat(simd, R::default()); WIDTH];
    for &(source, weight) in links {
        for (sum, lanes) in sums
            .iter_mut()
            .zip(rows[source as usize].chunks_exact(LANES / WIDTH))
        {
            *sum = R::Vector::<S>::from_slice(simd, lanes).mul_add(weight, *sum);
        }
    }
    sums
}

#[inline(always)]
fn store<S: Simd, R: Real, const WIDTH: usize>(vectors: [R::Vector<S>; WIDTH], row: &mut Row<R>) {
    for (vector, lanes) in vectors.iter().zip(row.chunks_exact_mut(LANES / WIDTH)) {
        vector.store_slice(lanes);
    }
}

#[inline(always)]
fn evidence<S: Simd, R: Real, const WIDTH: usize>(
    simd: S,
    reading: &Reading<R>,
    ratio: usize,
    variates: &Variates<S>,
) -> [R::Vector<S>; WIDTH] {
    let mut values = [R::Vector::<S>::splat(simd, R::default()); WIDTH];
    macro_rules! each {
        ($z:ident => $value:expr) => {
            for (index, value) in values.iter_mut().enumerate() {
                let $z = R::widen(variates, index);
                *value = $value;
            }
        };
    }
    match reading {
        Reading::Quadratic(all) => {
            let [a, b, c] = all[ratio];
            each!(z => z.mul_add(a, b).mul_add(z, c));
        }
        Reading::Clamped(all) => {
            let [a, b, c] = all[ratio];
            each!(z => z.mul_add(a, b).max(-c).min(c));
        }
        Reading::Kinked(all) => {
            let [a, b, c, d, e] = all[ratio];
            each!(z => z.mul_add(a, b).abs() - z.mul_add(c, d).abs() + e);
        }
        Reading::Table(all) if all[ratio].len() <= FEW_SYMBOLS => {
            for (symbol, &entry) in all[ratio].iter().enumerate() {
                let (symbol, entry, earlier) = (
                    R::round(symbol as f64),
                    R::Vector::<S>::splat(simd, entry),
                    values,
                );
                for (index, value) in values.iter_mut().enumerate() {
                    *value = R::widen(variates, index)
                        .simd_eq(symbol)
                        .select(entry, earlier[index]);
                }
            }
        }
        Reading::Table(all) => {
            let found = look_up(
                &all[ratio],
                &[
                    variates[0].into(),
                    variates[1].into(),
                    variates[2].into(),
                    variates[3].into(),
                ],
            );
            for (value, lanes) in values.iter_mut().zip(found.chunks_exact(LANES / WIDTH)) {
                *value = R::Vector::<S>::from_slice(simd, lanes);
            }
        }
    }
    values
}

fn look_up<R: Real>(table: &[R], symbols: &[[f32; 16]; 4]) -> Row<R> {
    std::array::from_fn(|lane| table[symbols.as_flattened()[lane] as usize])
}
