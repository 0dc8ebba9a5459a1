//! The agents of a study: what each believes about its data, and what is so.

use std::collections::HashMap;

use super::{Evidence, Law, TheoryError};
use crate::detect::EVIDENCE_FLOOR;
use crate::limits;

/// One kind of agent.
#[derive(Debug, Clone, PartialEq)]
pub struct Sensor {
    model: Vec<Law>,
    data: Vec<Law>,
}

impl Sensor {
    /// A sensor that uses the likelihoods `model`, while its data follow `data`. Each has a law per hypothesis.
    pub fn new(model: Vec<Law>, data: Vec<Law>) -> Result<Self, TheoryError> {
        if !(2..=limits::STUDY_HYPOTHESES).contains(&model.len()) {
            return Err(TheoryError::HypothesisCount);
        } else if model.len() != data.len()
            || model
                .iter()
                .chain(&data)
                .any(|law| law.shape() != model[0].shape())
        {
            return Err(TheoryError::MixedLaws);
        }
        let checked = |laws: Vec<Law>| {
            laws.into_iter()
                .map(Law::checked)
                .collect::<Result<Vec<_>, _>>()
        };
        let sensor = Self {
            model: checked(model)?,
            data: checked(data)?,
        };
        // Categorical evidence is floored. The others must leave room for sums in single precision.
        let hypotheses = if matches!(sensor.model[0], Law::Categorical { .. }) {
            0
        } else {
            sensor.model.len()
        };
        let mut all =
            (0..hypotheses).flat_map(|other| (0..hypotheses).map(move |holding| (other, holding)));
        if all.any(|(other, holding)| {
            !(0.0..1e18).contains(&sensor.evidence(0, other, holding).magnitude())
        }) {
            return Err(TheoryError::Overflow);
        }
        Ok(sensor)
    }

    /// A sensor whose data follow its model.
    pub fn accurate(model: Vec<Law>) -> Result<Self, TheoryError> {
        Self::new(model.clone(), model)
    }

    /// The likelihood of each hypothesis.
    pub fn model(&self) -> &[Law] {
        &self.model
    }

    /// The real law under each hypothesis.
    pub fn data(&self) -> &[Law] {
        &self.data
    }

    /// The law of x = log L(`favoured`) / L(`other`), while the hypothesis `holding` is true.
    pub fn evidence(&self, favoured: usize, other: usize, holding: usize) -> Evidence {
        Evidence::new(self, favoured, other, holding)
    }

    /// A categorical symbol's log-likelihood, relative to its best and floored as a detecting agent floors it.
    pub(crate) fn floored(&self, hypothesis: usize, symbol: usize) -> f64 {
        let log_likelihood = |law: &Law| law.log_likelihood(symbol as f64);
        let best = self
            .model
            .iter()
            .map(log_likelihood)
            .fold(f64::NEG_INFINITY, f64::max);
        if best.is_finite() {
            (log_likelihood(&self.model[hypothesis]) - best).max(EVIDENCE_FLOOR)
        } else {
            0.0
        }
    }
}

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
        let (mut all, mut known) = (
            Self {
                kinds: Vec::new(),
                kind_of: Vec::new(),
                counts: Vec::new(),
            },
            HashMap::new(),
        );
        for (sensor, count) in groups {
            if count == 0 || count > limits::AGENTS - all.kind_of.len() {
                return Err(TheoryError::AgentCount);
            } else if all
                .kinds
                .first()
                .is_some_and(|first| first.model.len() != sensor.model.len())
            {
                return Err(TheoryError::HypothesisCount);
            }
            let bits: Vec<u64> = sensor
                .model
                .iter()
                .chain(&sensor.data)
                .flat_map(Law::parameters)
                .map(f64::to_bits)
                .collect();
            let kind = *known
                .entry((sensor.model[0].shape(), bits))
                .or_insert(all.kinds.len());
            if kind == all.kinds.len() {
                all.kinds.push(sensor);
                all.counts.push(0);
            }
            all.counts[kind] += count;
            all.kind_of.extend(std::iter::repeat_n(kind, count));
        }
        if all.kinds.is_empty() {
            Err(TheoryError::AgentCount)
        } else {
            Ok(all)
        }
    }

    /// The number of agents.
    pub fn agents(&self) -> usize {
        self.kind_of.len()
    }

    /// The number of hypotheses.
    pub fn hypotheses(&self) -> usize {
        self.kinds[0].model.len()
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
