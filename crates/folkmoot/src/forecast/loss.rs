//! Loss functions.

use std::ops::RangeInclusive;
use std::{fmt, str::FromStr};

use crate::text::serde_as_text;
use crate::{ParseError, limits};

/// The cost of forecasting f when the outcome is y. Each is convex in f.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Loss {
    /// `square`: (f − y)².
    #[default]
    Square,
    /// `absolute`: |f − y|.
    Absolute,
    /// `pinball:τ`: (1\[y < f\] − τ)(f − y), which the τ-quantile minimises. 0 < τ < 1.
    Pinball(f64),
    /// `log`: −y ln f − (1 − y) ln(1 − f), for probabilities. A forecast of 0 or 1 is taken as 0.01 or 0.99.
    Log,
}

impl Loss {
    /// ℓ(f, y).
    #[inline]
    pub fn value(self, forecast: f64, outcome: f64) -> f64 {
        let error = forecast - outcome;
        match self {
            Self::Square => error * error,
            Self::Absolute => error.abs(),
            Self::Pinball(_) => self.slope(forecast, outcome) * error,
            Self::Log => -outcome * forecast.ln() - (1.0 - outcome) * (-forecast).ln_1p(),
        }
    }

    /// ∂ℓ/∂f.
    #[inline]
    pub fn slope(self, forecast: f64, outcome: f64) -> f64 {
        let error = forecast - outcome;
        match self {
            Self::Square => 2.0 * error,
            Self::Absolute => f64::from(error > 0.0) - f64::from(error < 0.0),
            Self::Pinball(level) => f64::from(error > 0.0) - level,
            // The floor keeps the slope's square finite.
            Self::Log => error / (forecast * (1.0 - forecast)).max(1e-100),
        }
    }

    /// The values that forecasts and outcomes may take, and the same in words.
    pub(super) fn domain(self) -> (RangeInclusive<f64>, &'static str) {
        match self {
            Self::Log => (0.0..=1.0, "a probability from 0 to 1, as --loss log needs"),
            _ => (
                -limits::MAGNITUDE..=limits::MAGNITUDE,
                "a number within ±1e50",
            ),
        }
    }
}

impl FromStr for Loss {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        let level = lower
            .strip_prefix("pinball:")
            .and_then(|level| level.parse().ok());
        match (lower.as_str(), level) {
            ("square", _) => Ok(Self::Square),
            ("absolute", _) => Ok(Self::Absolute),
            ("log", _) => Ok(Self::Log),
            (_, Some(level)) if 0.0 < level && level < 1.0 => Ok(Self::Pinball(level)),
            _ => Err(ParseError::new(
                text,
                "one of square, absolute, log, pinball:LEVEL with 0 < LEVEL < 1",
            )),
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Square => write!(formatter, "square"),
            Self::Absolute => write!(formatter, "absolute"),
            Self::Pinball(level) => write!(formatter, "pinball:{level}"),
            Self::Log => write!(formatter, "log"),
        }
    }
}

serde_as_text!(Loss);
