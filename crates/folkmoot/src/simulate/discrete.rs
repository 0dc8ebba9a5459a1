//! Laws on whole numbers, sampled by inverting their distribution to a resolution of 2⁻³².

use fearless_simd::{f32x16, prelude::*, u32x16};

/// Up to this many thresholds, comparing with all of them beats looking one up for each lane.
const FEW: usize = 96;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Discrete {
    /// The least value, to which each threshold at or below the random bits adds 1.
    first: f32,
    thresholds: Vec<u32>,
    /// For each value of the leading bits, the number of thresholds that they pass. Empty if there are few.
    guide: Vec<u32>,
}

impl Discrete {
    /// The values `first`, `first + 1`, … with chances in proportion to `weights`.
    pub fn new(first: f64, weights: &[f64]) -> Self {
        let (scale, mut sum) = (4_294_967_296.0 / weights.iter().sum::<f64>(), 0.0);
        let cumulative = weights.iter().map(|weight| {
            sum += weight;
            (sum * scale).round() as u64
        });
        let mut thresholds: Vec<u32> = cumulative
            .map_while(|threshold| u32::try_from(threshold).ok())
            .collect();
        let skipped = thresholds
            .drain(..thresholds.partition_point(|&threshold| threshold == 0))
            .count();
        let cells = if thresholds.len() > FEW {
            (4 * thresholds.len()).next_power_of_two() as u64
        } else {
            0
        };
        let mut passed = 0;
        let guide = (0..cells).map(|cell| {
            passed += thresholds[passed..]
                .iter()
                .take_while(|&&threshold| u64::from(threshold) <= (cell << 32) / cells)
                .count();
            passed as u32
        });
        Self {
            first: (first + skipped as f64) as f32,
            guide: guide.collect(),
            thresholds,
        }
    }

    /// A Poisson count, less `origin`.
    pub fn poisson(rate: f64, origin: f64) -> Self {
        let (mode, reach) = (rate.floor(), (7.0 * rate.sqrt() + 12.0).floor());
        let (first, centre) = ((mode - reach).max(0.0), mode.min(reach) as usize);
        let mut weights = vec![1.0; centre + reach as usize];
        (0..centre).rev().for_each(|index| {
            weights[index] = weights[index + 1] * (first + index as f64 + 1.0) / rate
        });
        (centre + 1..weights.len())
            .for_each(|index| weights[index] = weights[index - 1] * rate / (first + index as f64));
        Self::new(first - origin, &weights)
    }

    #[inline(always)]
    pub fn values<S: Simd>(&self, simd: S, bits: [u32x16<S>; 4]) -> [f32x16<S>; 4] {
        let mut values = [f32x16::splat(simd, self.first); 4];
        if self.guide.is_empty() {
            for &threshold in &self.thresholds {
                for (value, bits) in values.iter_mut().zip(bits) {
                    *value = bits.simd_ge(threshold).select(*value + 1.0, *value);
                }
            }
        } else {
            for (value, bits) in values.iter_mut().zip(bits) {
                *value += f32x16::from_slice(simd, &self.look_up(bits.into()));
            }
        }
        values
    }

    fn look_up(&self, bits: [u32; 16]) -> [f32; 16] {
        bits.map(|bits| {
            let mut passed =
                self.guide[((u64::from(bits) * self.guide.len() as u64) >> 32) as usize] as usize;
            let passes = |index: usize| {
                self.thresholds
                    .get(index)
                    .is_some_and(|&threshold| threshold <= bits)
            };
            // One step without a branch settles nearly every lane.
            passed += usize::from(passes(passed));
            while passes(passed) {
                passed += 1;
            }
            passed as i32 as f32
        })
    }
}
