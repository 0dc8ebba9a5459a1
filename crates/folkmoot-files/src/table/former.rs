//! The types of Parquet column that version 0.1.0 spelt otherwise, as a state may still have them.

use std::iter::once;

use jiff::Timestamp;

use super::time::{Period, TimeStyle, TimeUnit};
use crate::names::whole_decimal;

/// How a column's cells were spelt.
#[derive(Debug, Clone)]
pub(super) enum FormerSpelling {
    /// Whole numbers kept their point and zeros.
    Decimals,
    /// They were counts from 1970.
    Periods(Period),
    /// They were in UTC. `style` is the one that they have now, if it is another.
    Times {
        style: Option<TimeStyle>,
        was_cut: bool,
    },
}

impl FormerSpelling {
    /// Whether times lost their digits below the millisecond.
    pub fn was_cut(&self) -> bool {
        matches!(self, Self::Times { was_cut: true, .. })
    }

    /// What a saved cell is now, if it has the former spelling.
    pub fn respell(&self, saved: &str) -> Option<String> {
        match self {
            Self::Decimals => whole_decimal(saved).map(str::to_owned),
            Self::Periods(period) => period.spell(period.count_in(saved)?),
            Self::Times { style, .. } => {
                let instant: Timestamp = saved.parse().ok()?;
                let ticks = i64::try_from(instant.as_nanosecond()).ok()?;
                let texts = style
                    .as_ref()?
                    .spell(once(Some(ticks)), TimeUnit::Nanosecond);
                Some(texts.get(0).to_owned())
            }
        }
    }
}
