//! The hypothesis that holds in each trial: by a timeline, or by a Markov chain.

use fearless_simd::{Level, dispatch, prelude::*};

use super::settings::Variants;
use crate::simulate::discrete::Discrete;
use crate::simulate::random::Streams;
use crate::simulate::row::{LaneSet, Row};
use crate::theory::{Experiment, Timeline};

/// How the truth moves.
#[derive(Debug, Clone)]
pub(super) enum Truth {
    Timeline(Timeline),
    /// The law of the next hypothesis, by the one that holds.
    Chain(Vec<Discrete>),
}

/// A hypothesis, and the trials in which it holds. There is at least one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Holding {
    pub hypothesis: usize,
    pub lanes: LaneSet,
}

impl Truth {
    pub fn new(experiment: &Experiment, variants: &Variants) -> Self {
        let Some(chain) = &variants.chain else {
            return Self::Timeline(experiment.timeline.clone());
        };
        let laws = chain.rows().iter().map(|row| Discrete::new(0.0, row));
        Self::Chain(laws.collect())
    }

    /// Whether a hypothesis may ever hold.
    pub fn can_be(&self, hypothesis: usize) -> bool {
        match self {
            Self::Timeline(timeline) => {
                let mut changes = timeline.changes().iter();
                changes.any(|&(_, truth)| truth == hypothesis)
            }
            Self::Chain(_) => true,
        }
    }

    /// Moves from what held at the step before to what holds at `step`.
    pub fn advance(
        &self,
        level: Level,
        step: u64,
        streams: &mut Streams,
        holdings: &mut Vec<Holding>,
    ) {
        let hypothesis = match self {
            Self::Timeline(timeline) => timeline.truth_at(step),
            Self::Chain(_) if step == 1 => 0,
            Self::Chain(laws) => {
                return dispatch!(level, simd => draw_next(simd, laws, streams, holdings));
            }
        };
        holdings.clear();
        holdings.push(Holding {
            hypothesis,
            lanes: LaneSet::MAX,
        });
    }
}

#[inline(always)]
fn draw_next<S: Simd>(
    simd: S,
    laws: &[Discrete],
    streams: &mut Streams,
    holdings: &mut Vec<Holding>,
) {
    let bits = streams.bits(simd);

    let mut next = Row::<S, f32>::zero(simd);
    for holding in holdings.iter() {
        let drawn = laws[holding.hypothesis].values(simd, bits);
        next = next.with_lanes(holding.lanes, Row::of_variates(simd, &drawn));
    }

    holdings.clear();
    let mut placed = 0;
    for hypothesis in 0..laws.len() {
        let lanes = next.at_most(next.filled(hypothesis as f32)) & !placed;
        if lanes != 0 {
            holdings.push(Holding { hypothesis, lanes });
            placed |= lanes;
        }
    }
}
