//! Each agent's evidence at one step, under whichever hypothesis holds in each trial.

use std::collections::HashMap;

use fearless_simd::{Level, dispatch, prelude::*};

use super::settings::Variants;
use super::truth::{Holding, Truth};
use crate::simulate::random::{Streams, Variates, four};
use crate::simulate::reading::Reading;
use crate::simulate::row::{Lanes, Row};
use crate::simulate::sampler::Sampler;
use crate::theory::{Law, Population, Sensor};
use crate::vectors::real::Real;

/// A sensor, and the laws that its readings follow under each hypothesis.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub sensor: &'a Sensor,
    pub data: &'a [Law],
}

/// The distinct sources among the agents.
pub(super) struct Sources<'a> {
    pub kinds: Vec<Source<'a>>,
    /// Each agent's index among them.
    pub kind_of: Vec<usize>,
}

impl<'a> Sources<'a> {
    pub fn new(population: &'a Population, variants: &'a Variants) -> Self {
        let mut kinds = Vec::new();
        let mut kind_of = Vec::new();
        let mut known = HashMap::new();
        let group_of = variants.group_of(population.agents());
        for (&sensor_kind, group) in population.kind_of().iter().zip(group_of) {
            let sensor = &population.kinds()[sensor_kind];
            let own_data = group.and_then(|group| variants.groups[group].data.as_deref());
            let identity = (sensor_kind, own_data.and(group));
            let kind = *known.entry(identity).or_insert(kinds.len());
            if kind == kinds.len() {
                let data = own_data.unwrap_or(sensor.data());
                kinds.push(Source { sensor, data });
            }
            kind_of.push(kind);
        }
        Self { kinds, kind_of }
    }
}

/// One kind of source, while one hypothesis holds.
#[derive(Debug, Clone)]
struct Phase<R> {
    sampler: Sampler,
    reading: Reading<R>,
}

/// The sensors of a network.
#[derive(Debug, Clone)]
pub(super) struct Sensing<R> {
    /// By the hypothesis that holds, and then kind. It is empty for one that never holds.
    phases: Vec<Vec<Phase<R>>>,
    kind_of: Vec<usize>,
}

impl<R: Real> Sensing<R> {
    pub fn new(sources: &Sources, truth: &Truth, hypotheses: usize) -> Self {
        let mut phases = vec![Vec::new(); hypotheses];
        for holding in (0..hypotheses).filter(|&hypothesis| truth.can_be(hypothesis)) {
            for Source { sensor, data } in &sources.kinds {
                phases[holding].push(Phase {
                    sampler: Sampler::plain(&data[holding]),
                    reading: Reading::new(sensor, holding, &data[holding]),
                });
            }
        }
        Self {
            phases,
            kind_of: sources.kind_of.clone(),
        }
    }

    /// Draws an observation for each agent, and writes its evidence against each hypothesis θ:
    /// log L(truth) / L(θ).
    ///
    /// That keeps the scores of the truth and its closest rivals near 0, where they are precise.
    pub fn read(
        &self,
        level: Level,
        holdings: &[Holding],
        streams: &mut Streams,
        against: &mut [Lanes<R>],
    ) {
        dispatch!(level, simd => self.read_in(simd, holdings, streams, against));
    }

    #[inline(always)]
    fn read_in<S: Simd>(
        &self,
        simd: S,
        holdings: &[Holding],
        streams: &mut Streams,
        against: &mut [Lanes<R>],
    ) {
        let hypotheses = self.phases.len();
        let (first, others) = holdings.split_first().expect("some hypothesis holds");
        let first_phases = &self.phases[first.hypothesis][..];

        for (&kind, rows) in self
            .kind_of
            .iter()
            .zip(against.chunks_exact_mut(hypotheses))
        {
            // In standard form, a continuous law is the same whichever hypothesis holds. A discrete
            // one differs, so the same bits are read by each.
            let phase = &first_phases[kind];
            let drawn = match &phase.sampler {
                Sampler::Discrete(_) => {
                    let bits = streams.bits(simd);
                    four!(part => bits[part].bitcast())
                }
                continuous => continuous.sample(simd, streams),
            };

            // The first hypothesis that holds fills every lane, and the others then take their own.
            let observations = phase.observations(simd, drawn);
            Row::zero(simd).store(&mut rows[first.hypothesis]);
            for ratio in 0..hypotheses - 1 {
                let evidence = phase.reading.evidence(simd, ratio, &observations);
                evidence.store(&mut rows[rival(ratio, first.hypothesis)]);
            }

            for &Holding { hypothesis, lanes } in others {
                let phase = &self.phases[hypothesis][kind];
                let observations = phase.observations(simd, drawn);
                let row = &mut rows[hypothesis];
                Row::load(simd, row)
                    .with_lanes(lanes, Row::zero(simd))
                    .store(row);
                for ratio in 0..hypotheses - 1 {
                    let evidence = phase.reading.evidence(simd, ratio, &observations);
                    let row = &mut rows[rival(ratio, hypothesis)];
                    Row::load(simd, row).with_lanes(lanes, evidence).store(row);
                }
            }
        }
    }
}

impl<R> Phase<R> {
    /// What was drawn is the observations of a continuous law, or else random bits.
    #[inline(always)]
    fn observations<S: Simd>(&self, simd: S, drawn: Variates<S>) -> Variates<S> {
        match &self.sampler {
            Sampler::Discrete(law) => law.values(simd, four!(part => drawn[part].to_bits())),
            _ => drawn,
        }
    }
}

/// The hypothesis of a reading's ratio. The ratios skip the truth.
#[inline(always)]
fn rival(ratio: usize, truth: usize) -> usize {
    ratio + usize::from(ratio >= truth)
}
