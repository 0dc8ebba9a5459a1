//! Which trials a result holds, so that none is counted twice.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::error::SimulateError;

/// A set of trial numbers, as sorted ranges that are not empty and do not touch.
///
/// A set has only one such form, so results compare equal however their trials were divided.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Trials(Vec<Range<u64>>);

impl Trials {
    pub fn of(range: Range<u64>) -> Self {
        if range.is_empty() {
            Self::default()
        } else {
            Self(vec![range])
        }
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    /// The union of two sets, which must have no trial in common.
    pub fn merged(&self, other: &Self) -> Result<Self, SimulateError> {
        let mut ranges = self.0.clone();
        ranges.extend_from_slice(&other.0);
        ranges.sort_by_key(|range| range.start);

        let mut union: Vec<Range<u64>> = Vec::new();
        for range in ranges {
            match union.last_mut() {
                Some(last) if range.start < last.end => {
                    return Err(SimulateError::Overlap(range.start));
                }
                Some(last) if range.start == last.end => last.end = range.end,
                _ => union.push(range),
            }
        }
        Ok(Self(union))
    }
}
