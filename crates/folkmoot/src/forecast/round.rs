//! One round's expert forecasts, and the mixer that averages them.

use super::kernels::{self, Padded, Sums, Survey};
use super::{ForecastError, Loss};

/// Forecasts that lie in the loss's domain. NaN marks an expert that sleeps.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Round {
    pub padded: Padded,
    experts: usize,
    awake: Survey,
    /// The probabilities of exactly 0 or 1 that were moved inwards.
    pub softened: usize,
}

impl Round {
    pub fn new(forecasts: &[f64], loss: Loss) -> Result<Self, ForecastError> {
        let mut padded = kernels::pad_asleep(forecasts);
        let mut awake = kernels::survey(&padded);
        let (allowed, domain) = loss.domain();
        if awake.least < *allowed.start() || awake.greatest > *allowed.end() {
            let expert = forecasts
                .iter()
                .take_while(|value| value.is_nan() || allowed.contains(value))
                .count();
            return Err(ForecastError::BadForecast {
                expert,
                value: forecasts[expert],
                domain,
            });
        }
        let mut softened = 0;
        if loss == Loss::Log && (awake.least == 0.0 || awake.greatest == 1.0) {
            for certain in padded
                .iter_mut()
                .filter(|value| **value == 0.0 || **value == 1.0)
            {
                *certain = certain.clamp(0.01, 0.99);
                softened += 1;
            }
            awake = kernels::survey(&padded);
        }
        Ok(Self {
            padded,
            experts: forecasts.len(),
            awake,
            softened,
        })
    }

    pub fn values(&self) -> &[f64] {
        &self.padded[..self.experts]
    }

    /// The number of experts awake.
    pub fn awake(&self) -> usize {
        self.awake.count
    }

    /// The plain mean of the experts awake, or NaN if there are none.
    pub fn mean(&self) -> f64 {
        self.within_range(self.awake.sum / self.awake.count as f64)
    }

    /// Σ w x / Σ w over the experts awake, or their mean if none of them has weight.
    ///
    /// It is exact when one expert has all the weight or all agree. Otherwise rounding would give a perfect
    /// mix an error, whose sign the absolute and pinball losses would learn from.
    pub fn mix(&self, weights: &[f64]) -> f64 {
        let sums = kernels::weighted_sums(weights, &self.padded);
        self.mix_sums(sums).unwrap_or_else(|| {
            let only = weights
                .iter()
                .zip(self.values())
                .find(|(w, x)| **w == sums.total && !x.is_nan());
            only.map_or(f64::NAN, |(_, forecast)| *forecast)
        })
    }

    /// The same from its sums, or `None` if one expert has all the weight and must be looked up.
    #[inline]
    pub fn mix_sums(
        &self,
        Sums {
            products,
            total,
            largest,
        }: Sums,
    ) -> Option<f64> {
        if total == 0.0 {
            Some(self.mean())
        } else {
            (total != largest).then(|| self.within_range(products / total))
        }
    }

    fn within_range(&self, mixed: f64) -> f64 {
        if self.awake.count == 0 {
            f64::NAN
        } else {
            mixed.clamp(self.awake.least, self.awake.greatest)
        }
    }
}
