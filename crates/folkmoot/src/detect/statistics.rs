//! Summaries of a list of numbers, for any likelihood or fusion to use.

/// The largest value that is not NaN, or −∞ if there is none.
#[inline(always)]
pub(crate) fn largest(values: &[f64]) -> f64 {
    // A comparison is one instruction, and `f64::max` is several.
    let mut best = f64::NEG_INFINITY;
    for &value in values {
        if value > best {
            best = value;
        }
    }
    best
}

/// Whether all the values are equal.
#[inline]
pub(crate) fn is_flat(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

/// Takes their mean off the values.
#[inline(always)]
pub(super) fn centre(values: &mut [f64]) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    for value in values {
        *value -= mean;
    }
}

/// Moves an average this share of the way to a value.
#[inline]
pub(super) fn moved(average: f64, value: f64, share: f64) -> f64 {
    let next = average + share * (value - average);
    // An average of zeros would sink into the subnormal numbers, where arithmetic is very slow.
    if next.abs() < 1e-150 {
        // As a branch, this is no part of the chain from one average to the next.
        std::hint::cold_path();
        return 0.0;
    }
    next
}

/// A value with so many decimals, as a person would write it.
pub(super) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals.abs());
    let rounded = if decimals >= 0 {
        (value * scale).round() / scale
    } else {
        (value / scale).round() * scale
    };
    // Adding 0 turns −0 into 0.
    if rounded.is_finite() {
        rounded + 0.0
    } else {
        value
    }
}

/// The decimals that keep values of about this spread to a part in ten million of it.
pub(super) fn decimals_for(spread: f64) -> i32 {
    7 - spread.max(1e-290).log10().floor() as i32
}

/// The quantile at a level below 1, interpolated between the two nearest values. It reorders them.
pub(super) fn quantile(values: &mut [f64], level: f64) -> f64 {
    let position = level * (values.len() - 1) as f64;
    let (_, &mut below, greater) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = greater.iter().copied().reduce(f64::min).unwrap_or(below);
    below + position.fract() * (above - below)
}

/// A value, and how much it counts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Weighted {
    pub value: f64,
    pub weight: f64,
}

/// For each of some rising levels, the smallest value at which the running weight reaches that
/// share of the total. The values are in order. With no weight at all, there are no quantiles.
pub(super) fn weighted_quantiles(sorted: &[Weighted], levels: &[f64]) -> Vec<f64> {
    // Where a level falls just between two classes, rounding must not choose the side.
    let total = sorted.iter().map(|each| each.weight).sum::<f64>() * (1.0 - 1e-9);
    let mut quantiles = Vec::new();
    let mut running = 0.0;
    for each in sorted {
        running += each.weight;
        while let Some(level) = levels.get(quantiles.len())
            && running > level * total
        {
            quantiles.push(each.value);
        }
    }
    quantiles
}

/// Welford's running mean and variance, which is exactly 0 for a constant.
#[derive(Debug, Clone, Default)]
pub(super) struct Moments {
    pub count: usize,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let from_old_mean = value - self.mean;
        self.mean += from_old_mean / self.count as f64;
        self.squares += from_old_mean * (value - self.mean);
    }

    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.max(1) as f64).sqrt()
    }
}
