//! Which hypothesis holds at each step.

use super::error::TheoryError;

/// A truth that changes at given steps, which count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timeline {
    changes: Vec<(u64, usize)>,
}

/// Consecutive steps during which one hypothesis holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stretch {
    /// The first step.
    pub first: u64,
    /// The last step.
    pub last: u64,
    /// The hypothesis that holds.
    pub truth: usize,
}

impl Timeline {
    /// Takes `(first step, hypothesis)` in order, starting at step 1.
    pub fn new(mut changes: Vec<(u64, usize)>) -> Result<Self, TheoryError> {
        let starts_at_one = matches!(changes.first(), Some((1, _)));
        let increasing = changes.is_sorted_by(|(earlier, _), (later, _)| earlier < later);
        if !starts_at_one || !increasing {
            return Err(TheoryError::Timeline);
        }
        // A change to the hypothesis that already holds is no change.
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

    /// The hypothesis that holds at a step.
    pub fn truth_at(&self, step: u64) -> usize {
        self.stretch_up_to(step).truth
    }

    /// The stretch that a step is in, cut off at that step.
    pub fn stretch_up_to(&self, step: u64) -> Stretch {
        let (first, truth) = self.changes[self.begun_by(step).saturating_sub(1)];
        Stretch {
            first,
            last: step,
            truth,
        }
    }

    /// Each stretch within the first `steps`.
    pub fn stretches(&self, steps: u64) -> impl Iterator<Item = Stretch> + '_ {
        let begun = &self.changes[..self.begun_by(steps)];
        (0..begun.len()).map(move |index| {
            let (first, truth) = begun[index];
            let last = match begun.get(index + 1) {
                Some((next_first, _)) => next_first - 1,
                None => steps,
            };
            Stretch { first, last, truth }
        })
    }

    /// The number of stretches that start at or before a step.
    fn begun_by(&self, step: u64) -> usize {
        self.changes.partition_point(|&(first, _)| first <= step)
    }
}
