//! Error probabilities by simulation.
//!
//! - [`Plain`] counts each agent's errors at each step.
//! - [`Rare`] estimates the error at the last step by importance sampling, however small it is.
//!
//! A trial's random numbers depend only on the seed and its number. So any range of trials can be run anywhere,
//! on any number of `rayon`'s threads, and merging the results gives exactly the result of one run. Policies and
//! step sizes that are given one seed see the same observations.
//!
//! ```
//! use folkmoot::detect::Step;
//! use folkmoot::network::{Topology, Weighting};
//! use folkmoot::simulate::Plain;
//! use folkmoot::theory::{Experiment, Law, Population, Sensor, Timeline};
//!
//! let laws = [0.0, 0.3].map(|location| Law::Laplace { location, scale: 1.0 });
//! let population = Population::new([(Sensor::accurate(laws.to_vec())?, 5)])?;
//! let policy = Weighting::Metropolis.policy(&Topology::Ring.build(5, false, 1)?, 1)?;
//! let truth = Timeline::constant(0);
//! let experiment = Experiment::new(&population, &policy, Step::adaptive(0.1)?, &truth, 100)?;
//! let plain = Plain::new(experiment, &[0, 1], 7)?;
//!
//! let mut counts = plain.run(0..300);
//! counts.merge(&plain.run(300..1000))?;
//! assert_eq!(counts, plain.run(0..1000));
//! assert!(counts.estimate(100, 0).error < counts.estimate(1, 0).error);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod discrete;
mod error;
mod kernel;
mod plain;
mod program;
mod random;
mod rare;
mod reading;
mod sampler;
#[cfg(test)]
mod tests;

pub use error::SimulateError;
pub use plain::{Counts, Estimate, Plain};
pub use rare::{Rare, RareEstimate, Weights};

/// The trials that a result holds, as ranges in order that do not touch.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct Trials(Vec<std::ops::Range<u64>>);

impl Trials {
    fn of(range: std::ops::Range<u64>) -> Self {
        Self(
            Some(range)
                .into_iter()
                .filter(|range| !range.is_empty())
                .collect(),
        )
    }

    fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    fn merged(&self, other: &Self) -> Result<Self, SimulateError> {
        let mut ranges = [&self.0[..], &other.0].concat();
        ranges.sort_by_key(|range| range.start);
        if let Some([_, later]) = ranges
            .array_windows()
            .find(|[earlier, later]| later.start < earlier.end)
        {
            return Err(SimulateError::Overlap(later.start));
        }
        ranges.dedup_by(|later, earlier| {
            let touching = earlier.end == later.start;
            earlier.end = if touching { later.end } else { earlier.end };
            touching
        });
        Ok(Self(ranges))
    }
}
