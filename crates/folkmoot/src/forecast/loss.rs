//! Loss functions.

use std::ops::RangeInclusive;
use std::{fmt, str::FromStr};

use crate::limits;
use crate::message::{Message, Setting};
use crate::text::{ParseError, serde_as_text};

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
    /// `log`: −y ln f − (1 − y) ln(1 − f), for probabilities. A forecast of 0 or 1 is taken as
    /// 0.01 or 0.99.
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

    /// Whether `Pinball` can have this level.
    pub(super) fn is_level(level: f64) -> bool {
        (f64::MIN_POSITIVE..1.0).contains(&level)
    }

    /// The values that forecasts and outcomes may take.
    pub(super) fn domain(self) -> RangeInclusive<f64> {
        match self {
            Self::Log => 0.0..=1.0,
            _ => -limits::MAGNITUDE..=limits::MAGNITUDE,
        }
    }

    /// The same, for a message.
    pub(super) fn domain_in_words(self) -> Message {
        match self {
            Self::Log => crate::message!(
                "a probability from 0 to 1, as ",
                Setting::text("loss", self),
                " needs"
            ),
            _ => "a number within ±1e50".into(),
        }
    }
}

impl FromStr for Loss {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        if let Some(level) = lower.strip_prefix("pinball:")
            && let Ok(level) = level.parse()
            && Self::is_level(level)
        {
            return Ok(Self::Pinball(level));
        }

        match lower.as_str() {
            "square" => Ok(Self::Square),
            "absolute" => Ok(Self::Absolute),
            "log" => Ok(Self::Log),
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
