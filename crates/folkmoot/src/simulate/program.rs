//! An experiment in the form that the kernel runs.
//!
//! The kernel holds each agent's H − 1 log-belief ratios over δ, with the truth on top. That needs no exp and no
//! normalisation, and an agent errs when any of them is within the tie margin.

use std::collections::BTreeMap;

use fearless_simd::{f32x16, f64x8, prelude::*};

use super::random::Variates;
use super::reading::Reading;
use super::sampler::Sampler;
use crate::theory::{Experiment, Law};

/// Below this δ, and in classic runs, rounding in single precision would add up to more than a tie.
const LEAST_SINGLE_DELTA: f64 = 2e-4;

/// Whether an experiment must be run in `f64`.
pub(super) fn needs_double(experiment: &Experiment) -> bool {
    // Evidence shrinks at each agent that only passes it on, and over a long way would underflow.
    let repeats = |laws: &[Law]| (1..laws.len()).any(|index| laws[..index].contains(&laws[index]));
    let relayed = experiment.depth > 16
        && experiment
            .population
            .kinds()
            .iter()
            .any(|sensor| repeats(sensor.model()));
    relayed || 1.0 - experiment.step.memory() < LEAST_SINGLE_DELTA
}

/// The type in which ratios are kept. Observations are always drawn in `f32`.
pub(super) trait Real: fearless_simd::SimdFloatElement + Into<f64> {
    /// 64 bytes of them.
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    fn round(value: f64) -> Self;

    /// The variates of the trials in one vector.
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> Self::Vector<S>;
}

impl Real for f32 {
    type Vector<S: Simd> = f32x16<S>;

    fn round(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> f32x16<S> {
        variates[vector]
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;

    fn round(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> f64x8<S> {
        let (low, high) = variates[vector / 2].widen();
        if vector.is_multiple_of(2) { low } else { high }
    }
}

/// One agent's update: λ = Σ weight · row, and then λ − decay · λ + x.
#[derive(Debug, Clone)]
pub(super) struct Listener<R> {
    pub links: std::ops::Range<usize>,
    /// δ, corrected for the rounding of the weights' sum, which at a small δ would rival it.
    pub decay: R,
    pub kind: usize,
    /// Where its errors are counted, if they are.
    pub column: Option<usize>,
}

/// What each kind of agent observes while one hypothesis holds.
#[derive(Debug, Clone)]
pub(super) struct Phase<R> {
    pub samplers: Vec<Sampler>,
    pub readings: Vec<Reading<R>>,
    /// The tie margin of each agent and ratio.
    pub margins: Vec<R>,
}

#[derive(Debug, Clone)]
pub(super) struct Program<R> {
    pub ratios: usize,
    pub listeners: Vec<Listener<R>>,
    /// Each link's source, as the index of its first ratio, and its weight.
    pub links: Vec<(u32, R)>,
    /// If every weight is 1/N, the links of the one average that all agents then hear, from a row after theirs.
    pub average: Option<std::ops::Range<usize>>,
    /// By the hypothesis that holds.
    pub phases: BTreeMap<usize, Phase<R>>,
    pub columns: usize,
}

impl<R: Real> Program<R> {
    /// `counted` lists the agents whose errors are counted. The ratios have `favoured` on top throughout if it is
    /// given, and otherwise the truth at each step.
    pub fn new(experiment: &Experiment, counted: &[usize], favoured: Option<usize>) -> Self {
        let Experiment {
            population,
            policy,
            step,
            timeline,
            steps,
            ..
        } = *experiment;
        let (agents, ratios, mut links) =
            (population.agents(), population.hypotheses() - 1, Vec::new());
        let mut hear = |sources: &mut dyn Iterator<Item = (usize, f64)>| {
            let start = links.len();
            links.extend(sources.map(|(from, weight)| ((from * ratios) as u32, R::round(weight))));
            (
                start..links.len(),
                links[start..]
                    .iter()
                    .map(|&(_, weight)| weight.into())
                    .sum::<f64>(),
            )
        };
        let average = policy
            .is_plain_average()
            .then(|| hear(&mut policy.heard_by(0)));
        let listener = |(to, &kind): (usize, &usize)| {
            let (links, sum) = match &average {
                Some((_, sum)) => (hear(&mut [(agents, 1.0)].into_iter()).0, *sum),
                None => hear(&mut policy.heard_by(to)),
            };
            Listener {
                links,
                decay: R::round(1.0 - step.memory() / sum),
                kind,
                column: None,
            }
        };
        let mut listeners: Vec<_> = population
            .kind_of()
            .iter()
            .enumerate()
            .map(listener)
            .collect();
        counted
            .iter()
            .enumerate()
            .for_each(|(column, &agent)| listeners[agent].column = Some(column));

        let phase = |holding: usize| {
            let (favoured, kinds) = (favoured.unwrap_or(holding), population.kinds().iter());
            let margins: Vec<_> = population
                .others(favoured)
                .map(|other| experiment.tie_margins(favoured, other))
                .collect();
            Phase {
                samplers: kinds
                    .clone()
                    .map(|sensor| Sampler::plain(&sensor.data()[holding]))
                    .collect(),
                readings: kinds
                    .map(|sensor| Reading::new(sensor, favoured, holding, R::round))
                    .collect(),
                margins: (0..agents)
                    .flat_map(|agent| {
                        margins
                            .iter()
                            .map(move |by_agent| R::round(by_agent[agent]))
                    })
                    .collect(),
            }
        };
        let mut phases = BTreeMap::new();
        timeline.stretches(steps).for_each(|stretch| {
            let holding = stretch.truth;
            _ = phases.entry(holding).or_insert_with(|| phase(holding))
        });
        Self {
            ratios,
            listeners,
            links,
            average: average.map(|(links, _)| links),
            phases,
            columns: counted.len(),
        }
    }

    /// About the nanoseconds that one step of a batch takes.
    pub fn step_cost(&self) -> f64 {
        (15 * self.listeners.len()
            + self.ratios * (self.links.len() + 2 * self.listeners.len()) * size_of::<R>() / 4)
            as f64
    }
}
