//! Which hypothesis holds at each step.

use super::TheoryError;

/// A truth that changes at given steps, which count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timeline {
    changes: Vec<(u64, usize)>,
}

impl Timeline {
    /// Takes `(first step, hypothesis)` in order, starting at step 1.
    pub fn new(mut changes: Vec<(u64, usize)>) -> Result<Self, TheoryError> {
        if !matches!(changes[..], [(1, _), ..]) || !changes.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(TheoryError::Timeline);
        }
        changes.dedup_by_key(|(_, hypothesis)| *hypothesis);
        Ok(Self { changes })
    }

    /// One hypothesis that always holds.
    pub fn constant(hypothesis: usize) -> Self {
        Self {
            changes: vec![(1, hypothesis)],
        }
    }

    /// Each `(first step, hypothesis)`.
    pub fn changes(&self) -> &[(u64, usize)] {
        &self.changes
    }

    /// The truth at a step, with the first step of its stretch: `(first step, hypothesis)`.
    pub fn at(&self, step: u64) -> (u64, usize) {
        self.changes[self
            .changes
            .partition_point(|&(first, _)| first <= step)
            .max(1)
            - 1]
    }

    /// Each stretch within the first `steps`: `(first step, last step, hypothesis)`.
    pub fn stretches(&self, steps: u64) -> impl Iterator<Item = (u64, u64, usize)> + '_ {
        let lasts = self.changes[1..]
            .iter()
            .map(|(next, _)| next - 1)
            .chain([steps]);
        let stretches = self
            .changes
            .iter()
            .zip(lasts)
            .map(move |(&(first, hypothesis), last)| (first, last.min(steps), hypothesis));
        stretches.take_while(move |&(first, _, _)| first <= steps)
    }
}
