//! The laws that an observation can follow.

use super::TheoryError;
use crate::limits;

/// The law of one observation.
#[derive(Debug, Clone, PartialEq)]
#[allow(
    missing_docs,
    reason = "the fields are named in each variant's description"
)]
pub enum Law {
    /// Normal, with mean `location` and standard deviation `scale`.
    Gaussian { location: f64, scale: f64 },
    /// Density exp(−|y − `location`| / `scale`) / (2 `scale`).
    Laplace { location: f64, scale: f64 },
    /// Density `rate` · exp(−`rate` · y) for y ≥ 0.
    Exponential { rate: f64 },
    /// Counts with mean `rate`, which is at most a million.
    Poisson { rate: f64 },
    /// Symbol i, from 0, with chance `probabilities[i]`. Zeros are allowed.
    Categorical { probabilities: Vec<f64> },
}

impl Law {
    /// The log of the density, or of the probability, at an observation in the law's range.
    pub fn log_likelihood(&self, observation: f64) -> f64 {
        match *self {
            Self::Gaussian { location, scale } => {
                -0.5 * (((observation - location) / scale).powi(2) + std::f64::consts::TAU.ln())
                    - scale.ln()
            }
            Self::Laplace { location, scale } => {
                -(observation - location).abs() / scale - (2.0 * scale).ln()
            }
            Self::Exponential { rate } => rate.ln() - rate * observation,
            Self::Poisson { rate } => {
                observation * rate.ln() - rate - libm::lgamma(observation + 1.0)
            }
            Self::Categorical { ref probabilities } => probabilities
                .get(observation as usize)
                .map_or(f64::NEG_INFINITY, |chance| chance.ln()),
        }
    }

    /// Checks the parameters, and scales probabilities to sum to 1.
    pub(super) fn checked(mut self) -> Result<Self, TheoryError> {
        let check = |name, value: f64, low: f64, high: f64, range| {
            if (low..=high).contains(&value) {
                Ok(())
            } else {
                Err(TheoryError::Parameter { name, range, value })
            }
        };
        match &mut self {
            Self::Gaussian { location, scale } | Self::Laplace { location, scale } => {
                check("location", *location, -1e50, 1e50, "within ±1e50")?;
                check("scale", *scale, 1e-50, 1e50, "from 1e-50 to 1e50")?;
            }
            Self::Exponential { rate } => check("rate", *rate, 1e-50, 1e50, "from 1e-50 to 1e50")?,
            Self::Poisson { rate } => check("rate", *rate, 1e-50, 1e6, "from 1e-50 to 1e6")?,
            Self::Categorical { probabilities } => {
                check(
                    "probabilities",
                    probabilities.len() as f64,
                    1.0,
                    limits::SYMBOLS as f64,
                    "1 to 1000 in number",
                )?;
                probabilities.iter().try_for_each(|&chance| {
                    check("probabilities", chance, 0.0, 1.0, "from 0 to 1")
                })?;
                let sum: f64 = probabilities.iter().sum();
                if (sum - 1.0).abs() > 1e-6 {
                    return Err(TheoryError::ProbabilitySum(sum));
                } else if (sum - 1.0).abs() > 1e-12 {
                    probabilities.iter_mut().for_each(|chance| *chance /= sum);
                }
            }
        }
        Ok(self)
    }

    /// The parameters in order: location and scale, the rate, or the probabilities.
    pub(crate) fn parameters(&self) -> Vec<f64> {
        match self {
            Self::Gaussian { location, scale } | Self::Laplace { location, scale } => {
                vec![*location, *scale]
            }
            Self::Exponential { rate } | Self::Poisson { rate } => vec![*rate],
            Self::Categorical { probabilities } => probabilities.clone(),
        }
    }

    /// The family and the number of parameters.
    pub(super) fn shape(&self) -> (std::mem::Discriminant<Self>, usize) {
        (std::mem::discriminant(self), self.parameters().len())
    }
}
