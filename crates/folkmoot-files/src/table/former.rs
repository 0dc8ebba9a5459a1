//! The types of Parquet column that version 0.1.0 spelt otherwise, as a state may still have them.

use super::time::Period;
use crate::names::whole_decimal;

/// How a column's cells were spelt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum FormerSpelling {
    /// Whole numbers kept their point and zeros.
    Decimals,
    /// They were counts from 1970.
    Periods(Period),
    /// INT96 times lost their digits below the millisecond.
    Milliseconds,
}

impl FormerSpelling {
    /// What a saved cell is now, if it has the former spelling and that can be told.
    pub fn respell(self, saved: &str) -> Option<String> {
        match self {
            Self::Decimals => whole_decimal(saved).map(str::to_owned),
            Self::Periods(period) => period.spell(period.count_in(saved)?),
            Self::Milliseconds => None,
        }
    }
}
