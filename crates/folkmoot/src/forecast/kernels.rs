//! The loops over experts, vectorised for the processor found at run time.
//!
//! Each takes [`Padded`] vectors and works eight lanes wide on every instruction set, so all
//! processors with a fused multiply-add give the same bits. NaN is the only value that is not equal
//! to itself, so `value.simd_eq(value)` marks the experts that are awake.

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// The experts in a block.
pub(super) const LANES: usize = 8;
/// The bytes in a cache line, and in a block.
const ALIGNMENT: usize = 64;

/// A vector that starts on a cache line and holds whole blocks.
pub(super) type Padded = AVec<f64, ConstAlign<ALIGNMENT>>;
/// A number for each of eight experts.
pub(super) type Block = [f64; LANES];
/// The scores S and the sums of squares V of eight experts.
pub(super) type Pair = [Block; 2];

/// The length of a [`Padded`] vector with an entry per expert.
pub(super) fn padded_length(experts: usize) -> usize {
    experts.next_multiple_of(LANES)
}

pub(super) fn with_capacity(length: usize) -> Padded {
    AVec::with_capacity(ALIGNMENT, length)
}

pub(super) fn zeros(length: usize) -> Padded {
    AVec::from_iter(ALIGNMENT, std::iter::repeat_n(0.0, length))
}

/// A copy of the values, padded with NaN: experts that always sleep.
pub(super) fn pad_asleep(values: &[f64]) -> Padded {
    let mut padded = with_capacity(padded_length(values.len()));
    pad_asleep_into(values, &mut padded);
    padded
}

/// The same in a vector that is there.
#[inline]
pub(super) fn pad_asleep_into(values: &[f64], padded: &mut Padded) {
    padded.resize(padded_length(values.len()), f64::NAN);
    if let Some(last) = padded.last_chunk_mut() {
        *last = [f64::NAN; LANES];
    }
    padded[..values.len()].copy_from_slice(values);
}

#[inline(always)]
pub(super) fn as_blocks(values: &[f64]) -> &[Block] {
    values.as_chunks().0
}

#[inline(always)]
fn as_blocks_mut(values: &mut [f64]) -> &mut [Block] {
    values.as_chunks_mut().0
}

#[inline(always)]
pub(super) fn pairs(values: &[f64]) -> &[Pair] {
    as_blocks(values).as_chunks().0
}

#[inline(always)]
pub(super) fn pairs_mut(values: &mut [f64]) -> &mut [Pair] {
    as_blocks_mut(values).as_chunks_mut().0
}

/// Totals over the values that are not NaN. If there are none, `least` is ∞ and `greatest` −∞.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Survey {
    pub count: usize,
    pub sum: f64,
    pub least: f64,
    pub greatest: f64,
}

pub(super) fn survey(values: &[f64]) -> Survey {
    dispatch!(Level::new(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let infinity = f64x8::splat(simd, f64::INFINITY);

        let mut count = zero;
        let mut sum = zero;
        let mut least = infinity;
        let mut greatest = -infinity;
        for block in as_blocks(values) {
            let value = f64x8::from_slice(simd, block);
            let awake = value.simd_eq(value);
            count += awake.select(one, zero);
            sum += awake.select(value, zero);
            least = least.min(awake.select(value, infinity));
            greatest = greatest.max(awake.select(value, -infinity));
        }

        Survey {
            count: count.reduce_sum() as usize,
            sum: sum.reduce_sum(),
            least: least.reduce_min(),
            greatest: greatest.reduce_max(),
        }
    })
}

/// `f64::max`, for a second value that is not NaN. It is one instruction, and that is three.
#[inline(always)]
pub(super) fn larger(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}

/// The same for `f64::min`.
#[inline(always)]
pub(super) fn smaller(first: f64, second: f64) -> f64 {
    if first < second { first } else { second }
}

/// B², kept above zero so that an untried expert's weight is 0 and not 0/0.
#[inline(always)]
pub(super) fn polynomial_floor(scale: f64) -> f64 {
    larger(scale * scale, 1e-300)
}

/// The weight of `mlpol` where each agent has a floor of its own: max(S, 0) / (V + floor).
#[inline(always)]
pub(super) fn polynomial<S: Simd>(score: f64x8<S>, squares: f64x8<S>, floor: f64) -> f64x8<S> {
    score.max(0.0) / (squares + floor)
}

/// The least that a score with its head start counts as, in units of B.
pub(super) const LEAST_LEAD: f64 = 1e-6;

/// The weight max(S + head start, least) / (V + floor), which `mlpol` and `auto` both have.
#[derive(Debug, Clone, Copy)]
pub(super) struct Polynomial {
    head_start: f64,
    least: f64,
    floor: f64,
}

impl Polynomial {
    /// That of `mlpol` at a scale B: max(S, 0) / (V + B²).
    pub fn plain(scale: f64) -> Self {
        Self {
            head_start: 0.0,
            least: 0.0,
            floor: polynomial_floor(scale),
        }
    }

    /// That of `auto`: max(S + head start · B, 1e-6 B) / (V + B²).
    pub fn with_head_start(head_start: f64, scale: f64) -> Self {
        Self {
            head_start: head_start * scale,
            least: LEAST_LEAD * scale,
            floor: polynomial_floor(scale),
        }
    }

    #[inline(always)]
    pub fn weights<S: Simd>(self, scores: f64x8<S>, squares: f64x8<S>) -> f64x8<S> {
        (scores + self.head_start).max(self.least) / (squares + self.floor)
    }

    /// Writes the weight of each expert in a tally.
    pub fn weigh(self, tally: &[Pair], weights: &mut [f64]) {
        dispatch!(Level::new(), simd => {
            for (weight, [scores, squares]) in as_blocks_mut(weights).iter_mut().zip(tally) {
                let scores = f64x8::from_slice(simd, scores);
                let squares = f64x8::from_slice(simd, squares);
                self.weights(scores, squares).store_slice(weight);
            }
        });
    }
}

/// What a weighted mean needs, over the values x that are not NaN.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums<T = f64> {
    /// Σ w x.
    pub products: T,
    /// Σ w.
    pub total: T,
    /// max w.
    pub largest: T,
}

impl Sums {
    /// The sums over the experts of both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            products: self.products + other.products,
            total: self.total + other.total,
            largest: larger(other.largest, self.largest),
        }
    }
}

/// The same sums while they are made, one in each lane.
impl<S: Simd> Sums<f64x8<S>> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self {
            products: zero,
            total: zero,
            largest: zero,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, simd: S, weight: f64x8<S>, values: &Block) {
        self.add_lanes(weight, f64x8::from_slice(simd, values));
    }

    #[inline(always)]
    pub fn add_lanes(&mut self, weight: f64x8<S>, value: f64x8<S>) {
        let awake = value.simd_eq(value);
        self.products = awake.select(weight.mul_add(value, self.products), self.products);
        self.total = awake.select(self.total + weight, self.total);
        self.largest = awake.select(self.largest.max(weight), self.largest);
    }

    #[inline(always)]
    pub fn reduce(self) -> Sums {
        Sums {
            products: self.products.reduce_sum(),
            total: self.total.reduce_sum(),
            largest: self.largest.reduce_max(),
        }
    }
}

pub(super) fn weighted_sums(weights: &[f64], values: &[f64]) -> Sums {
    dispatch!(Level::new(), simd => {
        let mut sums = Sums::new(simd);
        for (weight, value) in as_blocks(weights).iter().zip(as_blocks(values)) {
            sums.add(simd, f64x8::from_slice(simd, weight), value);
        }
        sums.reduce()
    })
}

/// r = slope · (mixed − x), or 0 where x is NaN.
pub(super) fn gradient_signals(values: &[f64], slope: f64, mixed: f64, signals: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let mixed = f64x8::splat(simd, mixed);
        for (signal, value) in as_blocks_mut(signals).iter_mut().zip(as_blocks(values)) {
            let value = f64x8::from_slice(simd, value);
            let awake = value.simd_eq(value);
            awake.select((mixed - value) * slope, zero).store_slice(signal);
        }
    });
}

pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    dispatch!(Level::new(), simd => {
        let mut largest = f64x8::splat(simd, 0.0);
        for block in as_blocks(values) {
            largest = largest.max(f64x8::from_slice(simd, block).abs());
        }
        largest.reduce_max()
    })
}

/// S += r and V += r².
pub(super) fn accumulate(tally: &mut [Pair], signals: &[f64]) {
    dispatch!(Level::new(), simd => {
        for ([score, squares], signal) in tally.iter_mut().zip(as_blocks(signals)) {
            let signal = f64x8::from_slice(simd, signal);
            (f64x8::from_slice(simd, score) + signal).store_slice(score);
            (f64x8::from_slice(simd, squares) + signal * signal).store_slice(squares);
        }
    });
}
