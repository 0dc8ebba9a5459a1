//! The median of a round's forecasts, which is a baseline and so is found in every round.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::kernels::{Survey, as_blocks};

/// Up to so many values, counting is the quickest way.
const MAX_COUNTED: usize = 32;
/// Narrowing usually takes about five passes. Values of very unlike sizes could take one each.
const MAX_PASSES: usize = 12;

/// The median of the values that are not NaN, given their survey. They must fill whole blocks.
pub(super) fn of_awake(values: &[f64], awake: Survey) -> f64 {
    if values.len() <= MAX_COUNTED {
        return by_counting(values, awake.count);
    }
    by_narrowing(values, awake).unwrap_or_else(|| {
        let mut values = values.to_vec();
        values.retain(|value| !value.is_nan());
        median(&mut values)
    })
}

/// It reorders the values, which is quicker than sorting them.
pub(super) fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    let (lower_half, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        return middle;
    }
    let below_middle = lower_half.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    0.5 * (middle + below_middle)
}

/// Counts how many values lie below each. That has no branch to mispredict, but takes time in
/// proportion to the square of their number.
fn by_counting(values: &[f64], awake: usize) -> f64 {
    dispatch!(Level::new(), simd => {
        let one = f64x8::splat(simd, 1.0);
        let lower_rank = f64x8::splat(simd, ((awake - 1) / 2) as f64);
        let upper_rank = f64x8::splat(simd, (awake / 2) as f64);
        let mut lower = f64x8::splat(simd, f64::NEG_INFINITY);
        let mut upper = lower;
        for block in as_blocks(values) {
            let own = f64x8::from_slice(simd, block);
            let mut below = f64x8::splat(simd, 0.0);
            for &other in values {
                below = own.simd_gt(f64x8::splat(simd, other)).select(below + one, below);
            }

            // The value of rank k is the greatest that has at most k below it.
            lower = (below.simd_le(lower_rank) & own.simd_gt(lower)).select(own, lower);
            upper = (below.simd_le(upper_rank) & own.simd_gt(upper)).select(own, upper);
        }
        0.5 * (lower.reduce_max() + upper.reduce_max())
    })
}

/// Narrows a range of values that holds the middle one. Each pass splits the range where that would
/// be if the values in it were evenly spread. It is `None` if that takes too long.
fn by_narrowing(values: &[f64], awake: Survey) -> Option<f64> {
    let middle = awake.count / 2;
    dispatch!(Level::new(), simd => {
        // The range starts at the one split, and ends at the other.
        let mut start = Split {
            count: 0,
            last: f64::NEG_INFINITY,
            next: awake.least,
        };
        let mut end = Split {
            count: awake.count,
            last: awake.greatest,
            next: f64::INFINITY,
        };

        let mut pivot = awake.sum / awake.count as f64;
        for _ in 0..MAX_PASSES {
            let split = Split::at(simd, values, pivot);
            if split.count <= middle {
                start = split;
            } else {
                end = split;
            }

            if start.count == middle && awake.count.is_multiple_of(2) {
                return Some(0.5 * (start.last + start.next));
            }
            if start.count == middle || start.next == end.last {
                return Some(start.next);
            }
            // Evenly spread, the value of rank r in the range lies r / (count − 1) of the way along.
            // The pivot goes half a rank below the middle one.
            let share = ((middle - start.count) as f64 - 0.5) / (end.count - start.count - 1) as f64;
            pivot = (start.next + share * (end.last - start.next)).max(start.next.next_up());
        }
        None
    })
}

/// How a pivot splits some values.
struct Split {
    /// The number below it.
    count: usize,
    /// The greatest of those.
    last: f64,
    /// The least of the others.
    next: f64,
}

impl Split {
    #[inline(always)]
    fn at<S: Simd>(simd: S, values: &[f64], pivot: f64) -> Self {
        let mut count = 0;
        let mut next = f64x8::splat(simd, f64::INFINITY);
        let mut last = -next;
        for block in as_blocks(values) {
            let value = f64x8::from_slice(simd, block);
            let is_below = value.simd_lt(pivot);
            count += is_below.to_bitmask().count_ones() as usize;
            last = is_below.select(last.max(value), last);
            next = value.simd_ge(pivot).select(next.min(value), next);
        }
        Self {
            count,
            last: last.reduce_max(),
            next: next.reduce_min(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::forecast::kernels::{pad_asleep, survey};

    #[test]
    fn it_is_the_middle_of_the_sorted_values() {
        let shapes: [fn(f64) -> f64; 6] = [
            |even| even,
            |even| (4.0 * even).round(),
            |even| even.powi(-9),
            |even| (200.0 * even).exp(),
            |even| 0.1 + 1e-16 * even,
            |_| 0.1,
        ];
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for count in (1..130).chain([1000, 1001]) {
            for shape in shapes {
                let mut values = Vec::new();
                for _ in 0..count {
                    values.push(shape(rng.random_range(-0.5..0.5)));
                    values.extend(rng.random_bool(0.2).then_some(f64::NAN));
                }
                let padded = pad_asleep(&values);

                values.retain(|value| !value.is_nan());
                values.sort_by(f64::total_cmp);
                let expected = 0.5 * (values[(count - 1) / 2] + values[count / 2]);
                assert_eq!(of_awake(&padded, survey(&padded)), expected, "{values:?}");
            }
        }
    }
}
