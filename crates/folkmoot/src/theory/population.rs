//! The agents of a study.

use std::collections::HashMap;

use super::error::TheoryError;
use super::law::Law;
use super::sensor::Sensor;
use crate::limits;

/// Agents in order, each of some kind. Work that depends only on the kind is done once.
#[derive(Debug, Clone, PartialEq)]
pub struct Population {
    kinds: Vec<Sensor>,
    kind_of: Vec<usize>,
    counts: Vec<usize>,
}

impl Population {
    /// Takes each sensor with the number of consecutive agents that have it.
    pub fn new(groups: impl IntoIterator<Item = (Sensor, usize)>) -> Result<Self, TheoryError> {
        let mut population = Self {
            kinds: Vec::new(),
            kind_of: Vec::new(),
            counts: Vec::new(),
        };
        let mut known_kinds = HashMap::new();
        for (sensor, count) in groups {
            population.check_group(&sensor, count)?;

            let identity = (sensor.model()[0].shape(), parameter_bits(&sensor));
            let next_kind = population.kinds.len();
            let kind = *known_kinds.entry(identity).or_insert(next_kind);
            if kind == next_kind {
                population.kinds.push(sensor);
                population.counts.push(0);
            }
            population.counts[kind] += count;
            population.kind_of.extend(std::iter::repeat_n(kind, count));
        }

        if population.kinds.is_empty() {
            return Err(TheoryError::AgentCount);
        }
        Ok(population)
    }

    fn check_group(&self, sensor: &Sensor, count: usize) -> Result<(), TheoryError> {
        if count == 0 || count > limits::AGENTS - self.agents() {
            return Err(TheoryError::AgentCount);
        }
        if !self.kinds.is_empty() && sensor.model().len() != self.hypotheses() {
            return Err(TheoryError::HypothesisCount);
        }
        Ok(())
    }

    /// The number of agents.
    pub fn agents(&self) -> usize {
        self.kind_of.len()
    }

    /// The number of hypotheses.
    pub fn hypotheses(&self) -> usize {
        self.kinds[0].model().len()
    }

    /// The hypotheses other than one, in order.
    pub fn others(&self, truth: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..self.hypotheses()).filter(move |&other| other != truth)
    }

    /// The distinct sensors.
    pub fn kinds(&self) -> &[Sensor] {
        &self.kinds
    }

    /// Each agent's index into [`kinds`](Self::kinds).
    pub fn kind_of(&self) -> &[usize] {
        &self.kind_of
    }

    /// The number of agents of each kind.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }
}

/// Every parameter of a sensor, as bits, since floats cannot be hashed.
fn parameter_bits(sensor: &Sensor) -> Vec<u64> {
    let laws = sensor.model().iter().chain(sensor.data());
    laws.flat_map(Law::parameters).map(f64::to_bits).collect()
}
