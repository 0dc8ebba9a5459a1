//! The Perron vector with the largest error exponent.

use folkmoot_linalg::minimise;

use super::exponent::{Term, exponent};
use super::{Evidence, Exponent, Exponents, Population};

/// A misleading agent keeps this share of 1/N, because it must still pass messages on.
const MISLEADING_FLOOR: f64 = 0.05;

/// The Perron vector that maximises the least exponent over the given truths.
///
/// An agent's best share is in proportion to its own tilt |t_k|, which reaches the ceiling. Where that depends
/// on the hypothesis, or some agents mislead, it is only the start of a numerical search. A silent agent gets 1/N.
pub fn optimal_perron(population: &Population, truths: &[usize]) -> Vec<f64> {
    let all: Vec<Exponents> = truths
        .iter()
        .map(|&truth| Exponents::new(population, truth))
        .collect();
    let contests = all.iter().zip(truths).flat_map(|(exponents, &truth)| {
        population
            .others(truth)
            .map(|other| exponents.by_kind(other))
    });
    // No policy helps where nobody has evidence.
    let contests: Vec<_> = contests
        .filter(|contest| contest.iter().any(|(evidence, _)| !evidence.is_silent()))
        .collect();
    let counts: Vec<f64> = population
        .counts()
        .iter()
        .map(|&count| count as f64)
        .collect();
    let even = 1.0 / population.agents() as f64;

    let finite_tilts = contests
        .iter()
        .copied()
        .flatten()
        .map(|(_, alone)| -alone.tilt)
        .filter(|tilt| tilt.is_finite() && *tilt > 0.0);
    // An agent that never errs would take everything, though it may seldom speak. It counts as the best other.
    let certain = finite_tilts.reduce(f64::max).unwrap_or(1.0);
    let (mut floors, mut logs, mut settled) = (Vec::new(), Vec::new(), true);
    for kind in 0..counts.len() {
        let own = contests
            .iter()
            .map(|contest| &contest[kind])
            .filter(|(evidence, _)| !evidence.is_silent());
        let tilts: Vec<f64> = own.map(|(_, alone)| certain.min(-alone.tilt)).collect();
        let helpful: Vec<f64> = tilts
            .iter()
            .filter(|&&tilt| tilt > 0.0)
            .map(|tilt| tilt.ln())
            .collect();
        let misleads = helpful.len() < tilts.len();
        floors.push(if tilts.is_empty() {
            even
        } else {
            f64::from(misleads) * MISLEADING_FLOOR * even
        });
        logs.push(
            (!helpful.is_empty()).then(|| helpful.iter().sum::<f64>() / helpful.len() as f64),
        );
        settled &= !misleads && helpful.iter().all(|log| (log - helpful[0]).abs() < 1e-9);
    }
    let free: Vec<usize> = (0..counts.len())
        .filter(|&kind| logs[kind].is_some())
        .collect();
    if free.is_empty() {
        return vec![even; population.agents()];
    }
    let budget = 1.0
        - floors
            .iter()
            .zip(&counts)
            .map(|(floor, count)| floor * count)
            .sum::<f64>();
    let search = Search {
        contests,
        counts,
        floors,
        free,
        budget,
    };
    let mut logs: Vec<f64> = logs.into_iter().flatten().collect();
    if !settled {
        search.improve(
            &mut logs,
            all.iter()
                .map(Exponents::ceiling)
                .fold(f64::INFINITY, f64::min),
        );
    }
    let shares = search.shares(&logs);
    population
        .kind_of()
        .iter()
        .map(|&kind| shares[kind])
        .collect()
}

/// Φ is quasi-concave, so agents of one kind may share a value. Each `free` kind has its floor, and a part of the
/// `budget` in proportion to the exponential of its coordinate.
struct Search<'a> {
    contests: Vec<&'a [(Evidence, Exponent)]>,
    counts: Vec<f64>,
    floors: Vec<f64>,
    free: Vec<usize>,
    budget: f64,
}

impl Search<'_> {
    fn shares(&self, logs: &[f64]) -> Vec<f64> {
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // The limit keeps every share within what `hastings` weights can hold.
        let part = |log: f64| (log - top).max(-20.0).exp();
        let total: f64 = self
            .free
            .iter()
            .zip(logs)
            .map(|(&kind, &log)| self.counts[kind] * part(log))
            .sum();
        let mut shares = self.floors.clone();
        self.free
            .iter()
            .zip(logs)
            .for_each(|(&kind, &log)| shares[kind] += self.budget * part(log) / total);
        shares
    }

    /// Each contest's Φ with its derivative in each kind's share. Where Φ = 0, the drift leads the way instead.
    fn scores(&self, shares: &[f64]) -> Vec<(f64, Vec<f64>)> {
        let score = |contest: &&[(Evidence, Exponent)]| {
            let terms: Vec<Term> = (0..shares.len())
                .map(|kind| (&contest[kind].0, shares[kind], self.counts[kind]))
                .collect();
            let found = Some(exponent(&terms)).filter(|found| found.value.is_finite())?;
            let slope = |&(evidence, share, count): &Term| {
                count
                    * if found.value > 0.0 {
                        -evidence.at(share * found.tilt).value / share
                    } else {
                        evidence.mean()
                    }
            };
            Some((
                if found.value > 0.0 {
                    found.value
                } else {
                    found.drift
                },
                terms.iter().map(slope).collect(),
            ))
        };
        self.contests.iter().filter_map(score).collect()
    }

    /// Maximises a soft minimum of the scores, which is made harder in stages.
    fn improve(&self, logs: &mut Vec<f64>, ceiling: f64) {
        let least = |scores: &[(f64, Vec<f64>)]| {
            scores
                .iter()
                .map(|(score, _)| *score)
                .fold(f64::INFINITY, f64::min)
        };
        let (start, start_score) = (logs.clone(), least(&self.scores(&self.shares(logs))));
        let unit = if ceiling.is_normal() {
            ceiling
        } else {
            start_score.abs()
        };
        if !unit.is_normal() {
            return;
        }
        for softness in [3e-2, 3e-3, 3e-4, 3e-5, 3e-6] {
            let mut cost = |logs: &[f64], gradient: &mut [f64]| {
                let shares = self.shares(logs);
                let scores = self.scores(&shares);
                let lowest = least(&scores);
                let weights: Vec<f64> = scores
                    .iter()
                    .map(|(score, _)| ((lowest - score) / (unit * softness)).exp())
                    .collect();
                let total: f64 = weights.iter().sum();
                let slope = |kind: usize| {
                    scores
                        .iter()
                        .zip(&weights)
                        .map(|((_, slopes), weight)| slopes[kind] * weight)
                        .sum::<f64>()
                        / (total * unit)
                };
                let part = |kind: usize| shares[kind] - self.floors[kind];
                let mean_slope = self
                    .free
                    .iter()
                    .map(|&kind| part(kind) * slope(kind))
                    .sum::<f64>()
                    / self.budget;
                gradient
                    .iter_mut()
                    .zip(&self.free)
                    .for_each(|(entry, &kind)| {
                        *entry = part(kind) * (self.counts[kind] * mean_slope - slope(kind))
                    });
                if scores.is_empty() {
                    f64::MIN
                } else {
                    softness * total.ln() - lowest / unit
                }
            };
            minimise(&mut cost, logs, 200, 1e-11);
        }
        if least(&self.scores(&self.shares(logs))) <= start_score + 1e-10 * unit {
            *logs = start;
        }
    }
}
