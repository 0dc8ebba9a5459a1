//! One round's expert forecasts, and their weighted mean.

use std::borrow::Cow;

use super::error::ForecastError;
use super::kernels::{self, Padded, Sums, Survey};
use super::loss::Loss;
use super::median;

/// A forecast per expert. NaN marks one that sleeps.
#[derive(Debug, Clone)]
pub(super) struct ExpertForecasts {
    padded: Padded,
    experts: usize,
    awake: Survey,
}

/// Whether a probability is exactly 0 or 1, which would risk an infinite log loss.
pub(super) fn is_certain(probability: f64) -> bool {
    probability == 0.0 || probability == 1.0
}

/// A probability as log loss takes it: 0 and 1 become 0.01 and 0.99.
pub(super) fn softened(probability: f64) -> f64 {
    if is_certain(probability) {
        probability.clamp(0.01, 0.99)
    } else {
        probability
    }
}

impl ExpertForecasts {
    pub fn new(forecasts: &[f64]) -> Self {
        let padded = kernels::pad_asleep(forecasts);
        Self {
            awake: kernels::survey(&padded),
            padded,
            experts: forecasts.len(),
        }
    }

    /// Makes them another round's, in the same memory.
    #[inline]
    pub fn refill(&mut self, forecasts: &[f64]) {
        kernels::pad_asleep_into(forecasts, &mut self.padded);
        self.awake = kernels::survey(&self.padded);
        self.experts = forecasts.len();
    }

    /// One forecast as it is mixed, if the loss allows it.
    pub fn admit(forecast: f64, loss: Loss) -> Result<f64, ForecastError> {
        let own = Self::new(&[forecast]);
        own.check(loss)?;
        Ok(own.softened(loss).values()[0])
    }

    /// Fails if the loss does not allow some forecast.
    pub fn check(&self, loss: Loss) -> Result<(), ForecastError> {
        let domain = loss.domain();
        if self.awake.least >= *domain.start() && self.awake.greatest <= *domain.end() {
            return Ok(());
        }

        for (expert, &value) in self.values().iter().enumerate() {
            if !value.is_nan() && !domain.contains(&value) {
                return Err(ForecastError::BadForecast {
                    expert,
                    value,
                    loss,
                });
            }
        }
        Ok(())
    }

    /// The forecasts as they are mixed and scored: under log loss, 0 and 1 become 0.01 and 0.99.
    #[inline]
    pub fn softened(&self, loss: Loss) -> Cow<'_, Self> {
        if !self.needs_softening(loss) {
            return Cow::Borrowed(self);
        }

        let values: Vec<f64> = self.values().iter().copied().map(softened).collect();
        Cow::Owned(Self::new(&values))
    }

    /// Whether [`softened`](Self::softened) changes any of them.
    #[inline]
    pub fn needs_softening(&self, loss: Loss) -> bool {
        loss == Loss::Log && (self.awake.least == 0.0 || self.awake.greatest == 1.0)
    }

    /// The experts whose forecasts are far, by a test of their distance from some centre.
    #[inline]
    pub fn far(&self, is_far: impl Fn(f64) -> bool) -> Vec<usize> {
        if !is_far(self.awake.least) && !is_far(self.awake.greatest) {
            return Vec::new();
        }
        let experts = 0..self.experts;
        experts
            .filter(|&expert| is_far(self.padded[expert]))
            .collect()
    }

    /// The same forecasts with these experts asleep.
    #[inline]
    pub fn without(&self, sleepers: &[usize]) -> Cow<'_, Self> {
        if sleepers.is_empty() {
            return Cow::Borrowed(self);
        }

        let mut values = self.values().to_vec();
        for &expert in sleepers {
            values[expert] = f64::NAN;
        }
        Cow::Owned(Self::new(&values))
    }

    pub fn values(&self) -> &[f64] {
        &self.padded[..self.experts]
    }

    /// The values, and then NaN up to a multiple of 8.
    pub fn padded(&self) -> &[f64] {
        &self.padded
    }

    /// The number of experts awake.
    pub fn awake(&self) -> usize {
        self.awake.count
    }

    /// Whether there is anything to learn or score with this outcome, which is NaN if missing.
    pub fn can_be_scored(&self, outcome: f64) -> bool {
        !outcome.is_nan() && self.awake() > 0
    }

    /// The plain mean of the experts awake, or NaN if there are none.
    pub fn mean(&self) -> f64 {
        self.within_range(self.awake.sum / self.awake.count as f64)
    }

    /// Their median, if any is awake.
    pub fn median(&self) -> f64 {
        median::of_awake(&self.padded, self.awake)
    }

    /// Σ w x / Σ w over the experts awake, or their mean if none of them has weight.
    ///
    /// It is exact when one expert has all the weight or all agree. Otherwise rounding would give a
    /// perfect mix an error, whose sign the absolute and pinball losses would learn from.
    pub fn mix(&self, weights: &[f64]) -> f64 {
        let sums = kernels::weighted_sums(weights, &self.padded);
        if let Some(mixed) = self.mix_sums(sums) {
            return mixed;
        }

        for (&weight, &forecast) in weights.iter().zip(self.values()) {
            if weight == sums.total && !forecast.is_nan() {
                return forecast;
            }
        }
        f64::NAN
    }

    /// The same from its sums, or `None` if one expert has all the weight and must be looked up.
    #[inline]
    pub fn mix_sums(&self, sums: Sums) -> Option<f64> {
        if sums.total == 0.0 {
            Some(self.mean())
        } else if sums.total == sums.largest {
            None
        } else {
            Some(self.within_range(sums.products / sums.total))
        }
    }

    /// Undoes any rounding that took a mean outside the forecasts' range.
    fn within_range(&self, mixed: f64) -> f64 {
        if self.awake.count == 0 {
            f64::NAN
        } else {
            mixed.clamp(self.awake.least, self.awake.greatest)
        }
    }
}
