//! The loops over experts, vectorised for the processor found at run time.
//!
//! Each takes [`Padded`] vectors, and works eight lanes wide with no fused multiply-add, so every
//! instruction set gives the same bits.

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// A vector that starts on a cache line and whose length is a multiple of 16.
pub(super) type Padded = AVec<f64, ConstAlign<64>>;

/// The length of a [`Padded`] vector with an entry per expert.
pub(super) fn padded_length(experts: usize) -> usize {
    experts.next_multiple_of(16)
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

fn blocks(values: &[f64]) -> &[[f64; 8]] {
    values.as_chunks().0
}

fn blocks_mut(values: &mut [f64]) -> &mut [[f64; 8]] {
    values.as_chunks_mut().0
}

#[inline(always)]
fn sum_lanes<S: Simd>(vector: f64x8<S>) -> f64 {
    let lanes = vector.as_slice();
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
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
        Survey { count: sum_lanes(count) as usize, sum: sum_lanes(sum), least, greatest }
    })
}

/// weights = max(S, 0) / (V + floor).
pub(super) fn polynomial_weights(scores: &[f64], squares: &[f64], floor: f64, weights: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        for ((weight, score), square) in blocks_mut(weights).iter_mut().zip(blocks(scores)).zip(blocks(squares)) {
            (f64x8::from_slice(simd, score).max(0.0) / (f64x8::from_slice(simd, square) + floor)).store_slice(weight);
        }
    });
}

/// Σ w x, Σ w and the largest w, over the values x that are not NaN.
pub(super) fn weighted_sums(weights: &[f64], values: &[f64]) -> (f64, f64, f64) {
    dispatch!(Level::new(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut products, mut total, mut largest) = (zero, zero, zero);
        for (weight, value) in blocks(weights).iter().zip(blocks(values)) {
            let value = f64x8::from_slice(simd, value);
            let awake = value.simd_eq(value);
            let weight = awake.select(f64x8::from_slice(simd, weight), zero);
            products += awake.select(weight * value, zero);
            total += weight;
            largest = largest.max(weight);
        }
        (sum_lanes(products), sum_lanes(total), largest.reduce_max())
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
pub(super) fn accumulate(scores: &mut [f64], squares: &mut [f64], signals: &[f64]) {
    dispatch!(Level::new(), simd => {
        for ((score, square), signal) in blocks_mut(scores).iter_mut().zip(blocks_mut(squares)).zip(blocks(signals)) {
            let signal = f64x8::from_slice(simd, signal);
            (f64x8::from_slice(simd, score) + signal).store_slice(score);
            (f64x8::from_slice(simd, square) + signal * signal).store_slice(square);
        }
    });
}

/// target = Σ weight · source, for lengths that are a multiple of 32.
pub(super) fn weighted_average(sources: &[(f64, &[f64])], target: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        // Four vectors at a time stay in registers while the sources go by.
        for (index, tile) in blocks_mut(target).as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut sums = [f64x8::splat(simd, 0.0); 4];
            for &(weight, source) in sources {
                for (sum, block) in sums.iter_mut().zip(&blocks(source).as_chunks::<4>().0[index]) {
                    *sum += f64x8::from_slice(simd, block) * weight;
                }
            }
            for (sum, block) in sums.iter().zip(tile) {
                sum.store_slice(block);
            }
        }
    });
}
