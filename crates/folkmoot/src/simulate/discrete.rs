//! Laws on whole numbers, sampled by inverting their distribution to a resolution of 2⁻³².

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::variates::BIT_PATTERNS;

/// Up to this many thresholds, comparing with all of them beats looking one up for each lane.
const MAX_COMPARED_THRESHOLDS: usize = 96;

/// A draw is `first`, plus the number of thresholds that are at or below 32 random bits.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Discrete {
    first: f32,
    /// The cumulative chances times 2³², without those that round to 0 or to 2³².
    thresholds: Vec<u32>,
    /// For each value of the leading bits, the number of thresholds that they are sure to pass.
    /// It is empty if there are few enough thresholds to compare with them all.
    guide: Vec<u32>,
}

impl Discrete {
    /// The values `first`, `first + 1`, … with chances in proportion to `weights`.
    pub fn new(first: f64, weights: &[f64]) -> Self {
        let scale = BIT_PATTERNS / weights.iter().sum::<f64>();
        let mut thresholds = Vec::new();
        let mut never_drawn = 0_usize;
        let mut cumulative = 0.0;
        for weight in weights {
            cumulative += weight;
            match u32::try_from((cumulative * scale).round() as u64) {
                Ok(0) => never_drawn += 1,
                Ok(threshold) => thresholds.push(threshold),
                // No bits reach 2³², so this is the largest value that is drawn.
                Err(_) => break,
            }
        }

        let guide = if thresholds.len() > MAX_COMPARED_THRESHOLDS {
            guide_table(&thresholds)
        } else {
            Vec::new()
        };
        Self {
            first: (first + never_drawn as f64) as f32,
            thresholds,
            guide,
        }
    }

    /// A Poisson count, less `origin`.
    pub fn poisson(rate: f64, origin: f64) -> Self {
        // Counts farther than this from the mode are rarer than the resolution.
        let reach = (7.0 * rate.sqrt() + 12.0).floor();
        let mode = rate.floor();
        let first = (mode - reach).max(0.0);
        let mode_index = mode.min(reach) as usize;

        // P(n) / P(n − 1) = rate / n. Working outwards from 1 at the mode, nothing overflows.
        let mut weights = vec![1.0; mode_index + reach as usize];
        for index in (0..mode_index).rev() {
            weights[index] = weights[index + 1] * (first + index as f64 + 1.0) / rate;
        }
        for index in mode_index + 1..weights.len() {
            weights[index] = weights[index - 1] * rate / (first + index as f64);
        }
        Self::new(first - origin, &weights)
    }

    /// The value that each lane's bits stand for.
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

    /// The number of thresholds that each lane passes, found through the guide.
    fn look_up(&self, lanes: [u32; 16]) -> [f32; 16] {
        lanes.map(|bits| {
            let passes = |index: usize| self.thresholds.get(index).is_some_and(|&at| at <= bits);
            let cell = (u64::from(bits) * self.guide.len() as u64) >> 32;
            let mut passed = self.guide[cell as usize] as usize;

            // One step without a branch settles nearly every lane.
            passed += usize::from(passes(passed));
            while passes(passed) {
                passed += 1;
            }

            // A signed 32-bit integer converts in one instruction, and a `usize` does not.
            passed as i32 as f32
        })
    }
}

/// Divides the 32-bit numbers into equal cells, and counts the thresholds up to each one's start.
fn guide_table(thresholds: &[u32]) -> Vec<u32> {
    // With four cells to a threshold, few draws land in a cell that has one.
    let cells = (4 * thresholds.len()).next_power_of_two();
    let mut guide = Vec::with_capacity(cells);
    let mut passed = 0;
    for cell in 0..cells as u64 {
        let start = (cell << 32) / cells as u64;
        while passed < thresholds.len() && u64::from(thresholds[passed]) <= start {
            passed += 1;
        }
        guide.push(passed as u32);
    }
    guide
}
