//! What an agent's scores were like in training, so that others need not believe anything it says.
//!
//! A receiver clamps each score to the sender's range. It also keeps the sender's *oddness*: a
//! moving mean of the squared distance from its scores to the nearest of its typical ones, or to
//! any weaker copy of them. Saying less than usual is not odd, since a mild fault does that. Nor
//! is disagreeing with the others, since a sensor is most useful when it does.

use fearless_simd::{f64x8, prelude::*};
use folkmoot_linalg::add_scaled;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::detect::error::DetectError;
use crate::detect::statistics::{decimals_for, largest, moved, quantile, rounded};

/// The share of the way that the oddness moves with each new entry.
const ODDNESS_RATE: f64 = 0.02;
/// The usual oddness is at least this share of the largest squared distance between typical scores.
const USUAL_FLOOR: f64 = 0.01;
/// An agent is muted when its oddness is this many times both its usual one and the agents' median.
const MUTE_RATIO: f64 = 1.5;
/// With fewer agents than this, there is no majority to judge one by.
const MIN_AGENTS: usize = 3;
const DECIMALS: i32 = 6;

/// One agent's scores in training. Scores here sum to 0 over the hypotheses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// Its least score for each hypothesis, which is at most 0.
    pub least: Vec<f64>,
    /// Its greatest, which is at least 0.
    pub greatest: Vec<f64>,
    /// Its mean scores under each hypothesis.
    pub typical: Vec<Vec<f64>>,
    /// Its largest oddness.
    pub usual: f64,
}

impl Guard {
    /// Takes the scores of each training row in turn.
    pub(crate) fn fit(scores: &[f64], labels: &[Option<usize>], class_rows: &[usize]) -> Self {
        let hypotheses = class_rows.len();
        let mut guard = Self {
            least: vec![0.0; hypotheses],
            greatest: vec![0.0; hypotheses],
            typical: vec![vec![0.0; hypotheses]; hypotheses],
            usual: 0.0,
        };
        for (own, label) in scores.chunks(hypotheses).zip(labels) {
            for (index, &score) in own.iter().enumerate() {
                guard.least[index] = guard.least[index].min(score);
                guard.greatest[index] = guard.greatest[index].max(score);
            }
            if let Some(class) = *label {
                add_scaled(
                    &mut guard.typical[class],
                    1.0 / class_rows[class] as f64,
                    own,
                );
            }
        }
        let ranges = [&mut guard.least, &mut guard.greatest];
        for number in guard.typical.iter_mut().chain(ranges).flatten() {
            *number = rounded(*number, DECIMALS);
        }

        // It is never 0, since oddness is divided by it.
        let mut usual: f64 = 1e-9;
        for first in &guard.typical {
            for second in &guard.typical {
                usual = usual.max(USUAL_FLOOR * squared_distance(first, second));
            }
        }
        let mut oddness = 0.0;
        for own in scores.chunks(hypotheses) {
            oddness = guard.next_oddness(oddness, own);
            usual = usual.max(oddness);
        }
        guard.usual = rounded(usual, decimals_for(usual));
        guard
    }

    pub(crate) fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        let is_score = |score: &f64| score.abs() <= 1e9;
        let is_whole =
            |scores: &Vec<f64>| scores.len() == hypotheses && scores.iter().all(is_score);
        let mut lists = self.typical.iter().chain([&self.least, &self.greatest]);
        let holds_zero = |(least, greatest): (&f64, &f64)| *least <= 0.0 && 0.0 <= *greatest;

        let problem = if self.typical.len() != hypotheses || !lists.all(is_whole) {
            format!(
                "lists of {hypotheses} scores within ±1e9, and {hypotheses} of them in `typical`"
            )
        } else if !self.least.iter().zip(&self.greatest).all(holds_zero) {
            "`least` at most 0, and `greatest` at least 0".to_owned()
        } else if !(1e-12..f64::INFINITY).contains(&self.usual) {
            "`usual` finite and at least 1e-12".to_owned()
        } else {
            return Ok(());
        };
        Err(DetectError::Parameter(format!("a guard needs {problem}")))
    }

    /// The same for hypotheses that are taken in the order of these indices.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let picked = |scores: &[f64]| order.iter().map(|&index| scores[index]).collect();
        Self {
            least: picked(&self.least),
            greatest: picked(&self.greatest),
            typical: order
                .iter()
                .map(|&class| picked(&self.typical[class]))
                .collect(),
            usual: self.usual,
        }
    }

    /// Clamps a new entry's scores, and moves the oddness by them.
    #[inline(always)]
    pub(super) fn admit(&self, scores: &mut [f64], oddness: &mut f64) {
        let ranges = self.least[..scores.len()]
            .iter()
            .zip(&self.greatest[..scores.len()]);
        for (score, (least, greatest)) in scores.iter_mut().zip(ranges) {
            *score = score.max(*least).min(*greatest);
        }
        *oddness = self.next_oddness(*oddness, scores);
    }

    #[inline(always)]
    fn next_oddness(&self, oddness: f64, scores: &[f64]) -> f64 {
        let length: f64 = scores.iter().map(|score| score * score).sum();
        let mut nearest = length;
        for typical in &self.typical[..scores.len()] {
            let mut along = 0.0;
            let mut typical_length = 0.0;
            for (score, own) in scores.iter().zip(&typical[..scores.len()]) {
                along += score * own;
                typical_length += own * own;
            }

            // With scores e and typical ones t, this is the least |e − kt|² for k from 0 to 1.
            let share = (along / typical_length.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            let distance = length - share * (2.0 * along - share * typical_length);
            nearest = if distance < nearest {
                distance
            } else {
                nearest
            };
        }
        oddness_after(oddness, nearest)
    }

    /// Clamps the scores of eight entries, one to a lane. Returns the squared distance by which
    /// each [moves the oddness](oddness_after).
    #[inline(always)]
    pub(super) fn admit_eight<S: Simd>(&self, simd: S, scores: &mut [f64x8<S>]) -> f64x8<S> {
        let zero = f64x8::splat(simd, 0.0);
        let hypotheses = scores.len();
        let ranges = self.least[..hypotheses]
            .iter()
            .zip(&self.greatest[..hypotheses]);
        let mut length = zero;
        for (score, (&least, &greatest)) in scores.iter_mut().zip(ranges) {
            *score = score.max(least).min(greatest);
            length += *score * *score;
        }

        let mut nearest = length;
        for typical in &self.typical {
            let mut along = zero;
            let mut typical_length = 0.0;
            for (&score, &own) in scores.iter().zip(&typical[..hypotheses]) {
                along += score * own;
                typical_length += own * own;
            }
            let share = (along / f64::max(typical_length, f64::MIN_POSITIVE))
                .max(0.0)
                .min(1.0);
            nearest = nearest.min(length - share * (along * 2.0 - share * typical_length));
        }
        nearest
    }

    /// Whether its agent might be muted at this oddness, in a network of so many.
    #[inline(always)]
    pub(super) fn is_odd(&self, oddness: f64, agents: usize) -> bool {
        agents >= MIN_AGENTS && oddness > MUTE_RATIO * self.usual
    }
}

/// The oddness after an entry at this squared distance from the nearest typical scores.
#[inline(always)]
pub(super) fn oddness_after(oddness: f64, distance: f64) -> f64 {
    moved(oddness, distance.max(0.0), ODDNESS_RATE)
}

#[inline]
fn squared_distance(first: &[f64], second: &[f64]) -> f64 {
    first
        .iter()
        .zip(second)
        .map(|(a, b)| (a - b) * (a - b))
        .sum()
}

/// The one agent to mute, if any, given each one's oddness.
#[inline(always)]
pub(super) fn odd_one_out(guards: &[Guard], oddness: impl Fn(usize) -> f64) -> Option<usize> {
    let agents = 0..guards.len();
    let is_odd = |agent: usize| guards[agent].is_odd(oddness(agent), guards.len());
    if !agents.clone().any(is_odd) {
        return None;
    }

    let ratios = agents.map(|agent| oddness(agent) / guards[agent].usual);
    far_above_the_median(&mut SmallVec::<[f64; 16]>::from_iter(ratios))
}

#[inline(never)]
fn far_above_the_median(ratios: &mut [f64]) -> Option<usize> {
    let most = largest(ratios);
    let oddest = ratios.iter().position(|&ratio| ratio == most);
    oddest.filter(|_| most > MUTE_RATIO * quantile(ratios, 0.5))
}
