//! The Perron vector with the largest error exponent.
//!
//! Φ is quasi-concave in the Perron vector, so agents of one kind may have one share.

use folkmoot_linalg::minimise;

use super::exponent::{Exponents, Solo, Term, exponent};
use super::numerics::{maximum, minimum};
use super::population::Population;

/// A misleading agent keeps this share of 1/N, because it must still pass messages on.
const MISLEADING_FLOOR: f64 = 0.05;
/// The log of the least ratio of two shares. It keeps them within what `hastings` weights can hold.
const MIN_LOG_RATIO: f64 = -20.0;
/// The width of the soft minimum at each stage of the search, as a share of the ceiling.
const SOFTNESS: [f64; 5] = [3e-2, 3e-3, 3e-4, 3e-5, 3e-6];

/// Each kind of agent alone, for one truth against one wrong hypothesis.
type Contest<'a> = &'a [Solo];

/// The Perron vector that maximises the least exponent over the given truths.
///
/// An agent's best share is in proportion to its own tilt |t_k|, which reaches the ceiling. Where
/// that depends on the hypothesis, or some agents mislead, it is only the start of a numerical
/// search. A silent agent gets 1/N.
pub fn optimal_perron(population: &Population, truths: &[usize]) -> Vec<f64> {
    let by_truth: Vec<Exponents> = truths
        .iter()
        .map(|&truth| Exponents::new(population, truth))
        .collect();
    let mut contests = Vec::new();
    for (exponents, &truth) in by_truth.iter().zip(truths) {
        contests.extend(population.others(truth).map(|other| exponents.solos(other)));
    }
    // No policy helps where nobody has evidence.
    contests.retain(|contest| contest.iter().any(|solo| !solo.evidence.is_silent()));

    let equal_share = 1.0 / population.agents() as f64;
    let max_tilt = largest_finite_tilt(&contests);
    let starts: Vec<Start> = (0..population.kinds().len())
        .map(|kind| Start::new(&contests, kind, max_tilt, equal_share))
        .collect();
    let mut coordinates: Vec<f64> = starts.iter().filter_map(|start| start.log_tilt).collect();
    if coordinates.is_empty() {
        return vec![equal_share; population.agents()];
    }

    let search = Search::new(population, contests, &starts);
    if !starts.iter().all(|start| start.suits_every_contest) {
        let ceiling = minimum(by_truth.iter().map(Exponents::ceiling));
        coordinates = search.improve(coordinates, ceiling);
    }
    let shares = search.shares(&coordinates);
    let kind_of = population.kind_of();
    kind_of.iter().map(|&kind| shares[kind]).collect()
}

/// The largest |t| of any agent that can both learn and err, or 1 if none can.
fn largest_finite_tilt(contests: &[Contest]) -> f64 {
    let solos = contests.iter().copied().flatten();
    solos
        .map(|solo| -solo.exponent.tilt)
        .filter(|&tilt| tilt.is_finite() && tilt > 0.0)
        .reduce(f64::max)
        .unwrap_or(1.0)
}

/// What one kind's own tilts say about its share.
struct Start {
    /// The share that it keeps whatever happens.
    floor: f64,
    /// The mean of log |t| over the contests in which it helps, if there are any.
    log_tilt: Option<f64>,
    /// Whether it helps with the same tilt in every contest in which it has evidence.
    suits_every_contest: bool,
}

impl Start {
    fn new(contests: &[Contest], kind: usize, max_tilt: f64, equal_share: f64) -> Self {
        let mut log_tilts = Vec::new();
        let mut misleads = false;
        for contest in contests {
            let solo = &contest[kind];
            if solo.evidence.is_silent() {
                continue;
            }
            // An agent that never errs has an infinite tilt, and would take everything, though it
            // may seldom speak. It counts as the best other.
            let tilt = max_tilt.min(-solo.exponent.tilt);
            if tilt > 0.0 {
                log_tilts.push(tilt.ln());
            } else {
                misleads = true;
            }
        }

        let helps = !log_tilts.is_empty();
        let floor = if misleads {
            MISLEADING_FLOOR * equal_share
        } else if helps {
            0.0
        } else {
            equal_share
        };
        let log_tilt = if helps {
            Some(log_tilts.iter().sum::<f64>() / log_tilts.len() as f64)
        } else {
            None
        };
        let one_tilt = log_tilts
            .iter()
            .all(|log| (log - log_tilts[0]).abs() < 1e-9);
        Self {
            floor,
            log_tilt,
            suits_every_contest: one_tilt && !misleads,
        }
    }
}

/// The shares as a function of unconstrained coordinates, one for each kind that ever helps.
///
/// Every kind has its floor. Those with a coordinate split the rest in proportion to its
/// exponential.
struct Search<'a> {
    contests: Vec<Contest<'a>>,
    /// The number of agents, by kind.
    counts: Vec<f64>,
    floors: Vec<f64>,
    /// The kind of each coordinate.
    free_kinds: Vec<usize>,
    /// What the floors leave of 1.
    budget: f64,
}

/// How well some shares do in one contest.
struct Score {
    value: f64,
    /// Its derivative in each kind's share.
    slopes: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(population: &Population, contests: Vec<Contest<'a>>, starts: &[Start]) -> Self {
        let counts: Vec<f64> = population.counts().iter().map(|&n| n as f64).collect();
        let floors: Vec<f64> = starts.iter().map(|start| start.floor).collect();
        let free_kinds = (0..starts.len())
            .filter(|&kind| starts[kind].log_tilt.is_some())
            .collect();
        let reserved: f64 = (0..starts.len())
            .map(|kind| floors[kind] * counts[kind])
            .sum();
        Self {
            contests,
            counts,
            floors,
            free_kinds,
            budget: 1.0 - reserved,
        }
    }

    /// One agent's share, by kind.
    fn shares(&self, coordinates: &[f64]) -> Vec<f64> {
        let top = maximum(coordinates.iter().copied());
        let part = |coordinate: f64| (coordinate - top).max(MIN_LOG_RATIO).exp();
        let mut total = 0.0;
        for (&kind, &coordinate) in self.free_kinds.iter().zip(coordinates) {
            total += self.counts[kind] * part(coordinate);
        }

        let mut shares = self.floors.clone();
        for (&kind, &coordinate) in self.free_kinds.iter().zip(coordinates) {
            shares[kind] += self.budget * part(coordinate) / total;
        }
        shares
    }

    /// The score of each contest whose Φ is finite.
    fn scores(&self, shares: &[f64]) -> Vec<Score> {
        let contests = self.contests.iter();
        contests
            .filter_map(|contest| self.score(contest, shares))
            .collect()
    }

    fn score(&self, contest: Contest, shares: &[f64]) -> Option<Score> {
        let term = |kind: usize| Term {
            evidence: &contest[kind].evidence,
            share: shares[kind],
            count: self.counts[kind],
        };
        let terms: Vec<Term> = (0..shares.len()).map(term).collect();
        let found = exponent(&terms);
        if !found.value.is_finite() {
            return None;
        }

        if found.value > 0.0 {
            // The tilt is at an optimum, so it may be held fixed: ∂Φ/∂π_k = −Λ_k(π_k t) / π_k.
            let slope = |term: &Term| {
                let cumulant = term.evidence.at(term.share * found.tilt).value;
                term.count * (-cumulant / term.share)
            };
            Some(Score {
                value: found.value,
                slopes: terms.iter().map(slope).collect(),
            })
        } else {
            // Φ is flat at 0, so the drift Σ π_k E x_k leads the way instead.
            let slope = |term: &Term| term.count * term.evidence.mean();
            Some(Score {
                value: found.drift,
                slopes: terms.iter().map(slope).collect(),
            })
        }
    }

    fn least_score(&self, coordinates: &[f64]) -> f64 {
        let scores = self.scores(&self.shares(coordinates));
        minimum(scores.iter().map(|score| score.value))
    }

    /// Maximises a soft minimum of the scores, which is made harder in stages.
    fn improve(&self, start: Vec<f64>, ceiling: f64) -> Vec<f64> {
        let start_score = self.least_score(&start);
        let unit = if ceiling.is_normal() {
            ceiling
        } else {
            start_score.abs()
        };
        if !unit.is_normal() {
            return start;
        }

        let mut coordinates = start.clone();
        for softness in SOFTNESS {
            let mut cost =
                |point: &[f64], gradient: &mut [f64]| self.cost(unit, softness, point, gradient);
            minimise(&mut cost, &mut coordinates, 200, 1e-11);
        }

        // The soft minimum's optimum is slightly off, so a start that was already best stays.
        if self.least_score(&coordinates) <= start_score + 1e-10 * unit {
            start
        } else {
            coordinates
        }
    }

    /// softness · log Σ exp(−score / (unit · softness)), with its gradient. It tends to minus the
    /// least score, in units.
    fn cost(&self, unit: f64, softness: f64, coordinates: &[f64], gradient: &mut [f64]) -> f64 {
        let shares = self.shares(coordinates);
        let scores = self.scores(&shares);
        let least = minimum(scores.iter().map(|score| score.value));
        let weights: Vec<f64> = scores
            .iter()
            .map(|score| ((least - score.value) / (unit * softness)).exp())
            .collect();
        let total_weight: f64 = weights.iter().sum();

        // The soft minimum's slope in a share is the weighted mean of the scores' slopes.
        let slope = |kind: usize| {
            let weighted = scores.iter().zip(&weights);
            let sum: f64 = weighted.map(|(score, w)| score.slopes[kind] * w).sum();
            sum / (total_weight * unit)
        };

        // Raising a coordinate gives its kind more, and takes that from all kinds in proportion to
        // what they have above their floors.
        let above_floor = |kind: usize| shares[kind] - self.floors[kind];
        let kinds = self.free_kinds.iter();
        let total_slope: f64 = kinds.map(|&kind| above_floor(kind) * slope(kind)).sum();
        let mean_slope = total_slope / self.budget;
        for (entry, &kind) in gradient.iter_mut().zip(&self.free_kinds) {
            *entry = above_floor(kind) * (self.counts[kind] * mean_slope - slope(kind));
        }

        if scores.is_empty() {
            // Every Φ is infinite, and nothing can beat that.
            return f64::MIN;
        }
        softness * total_weight.ln() - least / unit
    }
}
