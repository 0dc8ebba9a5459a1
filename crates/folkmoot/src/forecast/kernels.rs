//! The loops over experts, vectorised for the processor found at run time.
//!
//! Each takes [`Padded`] vectors and works eight lanes wide on every instruction set, so all processors with
//! a fused multiply-add give the same bits.

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// A vector that starts on a cache line and whose length is a multiple of 8.
pub(super) type Padded = AVec<f64, ConstAlign<64>>;

/// The length of a [`Padded`] vector with an entry per expert.
pub(super) fn padded_length(experts: usize) -> usize {
    experts.next_multiple_of(8)
}

pub(super) fn zeros(length: usize) -> Padded {
    AVec::from_iter(64, std::iter::repeat_n(0.0, length))
}

/// A copy of the values, padded with NaN: experts that always sleep.
pub(super) fn pad_asleep(values: &[f64]) -> Padded {
    let mut padded = AVec::with_capacity(64, padded_length(values.len()));
    padded.extend_from_slice(values);
    padded.resize(padded_length(values.len()), f64::NAN);
    padded
}

#[inline(always)]
pub(super) fn blocks(values: &[f64]) -> &[[f64; 8]] {
    values.as_chunks().0
}

#[inline(always)]
fn blocks_mut(values: &mut [f64]) -> &mut [[f64; 8]] {
    values.as_chunks_mut().0
}

/// The scores S and the sums of squares V of eight experts.
pub(super) type Pair = [[f64; 8]; 2];

#[inline(always)]
pub(super) fn pairs(values: &[f64]) -> &[Pair] {
    blocks(values).as_chunks().0
}

#[inline(always)]
pub(super) fn pairs_mut(values: &mut [f64]) -> &mut [Pair] {
    blocks_mut(values).as_chunks_mut().0
}

/// Totals over the values that are not NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Survey {
    pub count: usize,
    pub sum: f64,
    pub least: f64,
    pub greatest: f64,
}

pub(super) fn survey(values: &[f64]) -> Survey {
    dispatch!(Level::new(), simd => {
        let splat = |value: f64| f64x8::splat(simd, value);
        let (zero, one, infinity) = (splat(0.0), splat(1.0), splat(f64::INFINITY));
        let (mut count, mut sum, mut least, mut greatest) = (zero, zero, infinity, -infinity);
        for block in blocks(values) {
            let value = f64x8::from_slice(simd, block);
            let awake = value.simd_eq(value);
            count += awake.select(one, zero);
            sum += awake.select(value, zero);
            least = least.min(awake.select(value, infinity));
            greatest = greatest.max(awake.select(value, -infinity));
        }
        let (least, greatest) = (least.reduce_min(), greatest.reduce_max());
        Survey { count: count.reduce_sum() as usize, sum: sum.reduce_sum(), least, greatest }
    })
}

/// max(S, 0) / (V + floor).
#[inline(always)]
pub(super) fn polynomial<S: Simd>(score: f64x8<S>, square: f64x8<S>, floor: f64) -> f64x8<S> {
    score.max(0.0) / (square + floor)
}

pub(super) fn polynomial_weights(tally: &[Pair], floor: f64, weights: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        for (weight, [score, square]) in blocks_mut(weights).iter_mut().zip(tally) {
            polynomial(f64x8::from_slice(simd, score), f64x8::from_slice(simd, square), floor).store_slice(weight);
        }
    });
}

/// Σ w x, Σ w and the largest w, over the values x that are not NaN.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums<T = f64> {
    pub products: T,
    pub total: T,
    pub largest: T,
}

impl Sums {
    /// The sums over the experts of both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        let largest = if other.largest > self.largest {
            other.largest
        } else {
            self.largest
        };
        Self {
            products: self.products + other.products,
            total: self.total + other.total,
            largest,
        }
    }
}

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
    pub fn add(&mut self, simd: S, weight: f64x8<S>, values: &[f64; 8]) {
        let value = f64x8::from_slice(simd, values);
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
        for (weight, value) in blocks(weights).iter().zip(blocks(values)) {
            sums.add(simd, f64x8::from_slice(simd, weight), value);
        }
        sums.reduce()
    })
}

/// signals = slope · (mixed − x), or 0 where x is NaN.
pub(super) fn gradient_signals(values: &[f64], slope: f64, mixed: f64, signals: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        let (zero, mixed) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, mixed));
        for (signal, value) in blocks_mut(signals).iter_mut().zip(blocks(values)) {
            let value = f64x8::from_slice(simd, value);
            value.simd_eq(value).select((mixed - value) * slope, zero).store_slice(signal);
        }
    });
}

pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    dispatch!(Level::new(), simd => {
        let mut largest = f64x8::splat(simd, 0.0);
        for block in blocks(values) {
            largest = largest.max(f64x8::from_slice(simd, block).abs());
        }
        largest.reduce_max()
    })
}

/// S += r and V += r².
pub(super) fn accumulate(tally: &mut [Pair], signals: &[f64]) {
    dispatch!(Level::new(), simd => {
        for ([score, square], signal) in tally.iter_mut().zip(blocks(signals)) {
            let signal = f64x8::from_slice(simd, signal);
            (f64x8::from_slice(simd, score) + signal).store_slice(score);
            (f64x8::from_slice(simd, square) + signal * signal).store_slice(square);
        }
    });
}
