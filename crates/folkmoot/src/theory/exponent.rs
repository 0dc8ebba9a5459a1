//! The error exponent Φ: the error falls as exp(−Φ/δ) when δ → 0.

use std::collections::BTreeMap;

use super::cumulants::Cumulants;
use super::evidence::{Evidence, Side};
use super::numerics::{NewtonStep, increasing_root, integrate, minimum};
use super::population::Population;
use crate::text::keywords;

/// A drift within this share of the evidence's size is rounding, and counts as none.
const NO_DRIFT: f64 = 1e-13;

/// How fast the chance of preferring one wrong hypothesis falls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exponent {
    /// Φ(θ) = −min over t ≤ 0 of Σ φ_k(π_k t), where φ(t) = ∫₀ᵗ Λ(s)/s ds. It is 0 if the truth
    /// cannot be learnt, and ∞ if the error falls faster than any exponential.
    pub value: f64,
    /// The minimiser t, which is the negative root of Σ Λ_k(π_k t).
    pub tilt: f64,
    /// Σ π_k E x_k. If it is negative the wrong hypothesis wins, and if it is 0 the two tie.
    pub drift: f64,
}

/// The wrong hypothesis that is hardest to rule out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limiting {
    /// Which one it is.
    pub hypothesis: usize,
    /// Its exponent, which is the least, and so the network's.
    pub exponent: Exponent,
}

/// What an agent's own evidence does for the truth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It favours the truth over some hypothesis, and no hypothesis over the truth.
    Informative,
    /// It is always zero.
    Silent,
    /// It is not zero, and on average does not favour the truth over some hypothesis.
    Misleading,
}

keywords!(Role { Informative => "informative", Silent => "silent", Misleading => "misleading" });

/// One kind of agent on its own, against one wrong hypothesis.
#[derive(Debug, Clone)]
pub(super) struct Solo {
    pub evidence: Evidence,
    pub exponent: Exponent,
}

impl Solo {
    fn new(evidence: Evidence) -> Self {
        let exponent = exponent(&[Term {
            evidence: &evidence,
            share: 1.0,
            count: 1.0,
        }]);
        Self { evidence, exponent }
    }
}

/// The exponents of a population while one hypothesis is true.
#[derive(Debug, Clone)]
pub struct Exponents<'a> {
    population: &'a Population,
    truth: usize,
    /// By hypothesis and then kind.
    solos: Vec<Vec<Solo>>,
}

impl<'a> Exponents<'a> {
    /// Works out each kind of agent alone.
    pub fn new(population: &'a Population, truth: usize) -> Self {
        let against = |other: usize| {
            let kinds = population.kinds().iter();
            kinds
                .map(|sensor| Solo::new(sensor.evidence(truth, other, truth)))
                .collect()
        };
        Self {
            population,
            truth,
            solos: (0..population.hypotheses()).map(against).collect(),
        }
    }

    /// Each kind of agent alone, against one hypothesis.
    pub(super) fn solos(&self, other: usize) -> &[Solo] {
        &self.solos[other]
    }

    /// Φ(θ) for a Perron vector.
    pub fn of(&self, perron: &[f64], other: usize) -> Exponent {
        // Agents of one kind with one share make one term. Most policies have few of those.
        let mut counts = BTreeMap::new();
        for (&kind, share) in self.population.kind_of().iter().zip(perron) {
            *counts.entry((kind, share.to_bits())).or_insert(0.0) += 1.0;
        }

        let mut terms = Vec::with_capacity(counts.len());
        for ((kind, share_bits), count) in counts {
            terms.push(Term {
                evidence: &self.solos[other][kind].evidence,
                share: f64::from_bits(share_bits),
                count,
            });
        }
        exponent(&terms)
    }

    /// The wrong hypothesis with the least exponent.
    pub fn limiting(&self, perron: &[f64]) -> Limiting {
        let each = self.population.others(self.truth).map(|other| Limiting {
            hypothesis: other,
            exponent: self.of(perron, other),
        });
        // Among several that cannot be ruled out, the one that wins by most is the worst.
        let worst = each.min_by(|a, b| {
            let by_value = a.exponent.value.total_cmp(&b.exponent.value);
            by_value.then(a.exponent.drift.total_cmp(&b.exponent.drift))
        });
        worst.expect("there are two hypotheses")
    }

    /// Each agent's term −φ_k(π_k t) of Φ(θ). One that does harm has a negative term. `None` if Φ
    /// is infinite.
    pub fn contributions(&self, perron: &[f64], other: usize) -> Option<Vec<f64>> {
        let tilt = self.of(perron, other).tilt;
        if !tilt.is_finite() {
            return None;
        }

        // Each term is an integral, which agents of one kind with one share have in common.
        let mut known = BTreeMap::new();
        let mut contributions = Vec::with_capacity(perron.len());
        for (&kind, share) in self.population.kind_of().iter().zip(perron) {
            let evidence = &self.solos[other][kind].evidence;
            let term = known
                .entry((kind, share.to_bits()))
                .or_insert_with(|| contribution(evidence, share * tilt));
            contributions.push(*term);
        }
        Some(contributions)
    }

    /// The most that any policy can reach: the least, over θ, of the sum of the agents' exponents
    /// alone.
    pub fn ceiling(&self) -> f64 {
        let total = |other: usize| {
            self.solos[other]
                .iter()
                .zip(self.population.counts())
                .map(|(solo, &count)| solo.exponent.value * count as f64)
                .sum()
        };
        minimum(self.population.others(self.truth).map(total))
    }

    /// An agent's role.
    pub fn role(&self, agent: usize) -> Role {
        let kind = self.population.kind_of()[agent];
        let least_drift = self
            .solos
            .iter()
            .map(|by_kind| &by_kind[kind])
            .filter(|solo| !solo.evidence.is_silent())
            .map(|solo| solo.exponent.drift)
            .reduce(f64::min);
        match least_drift {
            None => Role::Silent,
            Some(drift) if drift > 0.0 => Role::Informative,
            Some(_) => Role::Misleading,
        }
    }
}

/// `count` agents that each have this evidence and this Perron share.
pub(super) struct Term<'a> {
    pub evidence: &'a Evidence,
    pub share: f64,
    pub count: f64,
}

/// Φ against one wrong hypothesis.
pub(super) fn exponent(terms: &[Term]) -> Exponent {
    let drift = weighted_sum(terms, Evidence::mean);
    let size = weighted_sum(terms, |x| x.mean().abs() + x.variance().sqrt());
    let rounding = NO_DRIFT * size;

    // If the evidence does not favour the truth on average, no δ makes the error small.
    if drift <= rounding {
        return Exponent {
            value: 0.0,
            tilt: 0.0,
            drift: if drift < -rounding { drift } else { 0.0 },
        };
    }

    // If even the worst evidence does not oppose the truth, Σ Λ has no negative root.
    let worst_case = weighted_sum(terms, |x| x.extreme(Side::Least).value);
    if worst_case >= -rounding {
        return Exponent {
            value: f64::INFINITY,
            tilt: f64::NEG_INFINITY,
            drift,
        };
    }

    let tilt = negative_root(terms, drift);
    let value = terms
        .iter()
        .map(|term| term.count * contribution(term.evidence, term.share * tilt))
        .sum();
    Exponent { value, tilt, drift }
}

/// Σ π_k · quantity(x_k).
fn weighted_sum(terms: &[Term], quantity: impl Fn(&Evidence) -> f64) -> f64 {
    terms
        .iter()
        .map(|term| term.count * term.share * quantity(term.evidence))
        .sum()
}

/// K(t) = Σ Λ_k(π_k t).
fn total_cumulants(terms: &[Term], tilt: f64) -> Cumulants {
    let mut total = Cumulants::default();
    for term in terms {
        total.add(term.count, term.share, term.evidence.at(term.share * tilt));
    }
    total
}

/// The t < 0 with K(t) = 0.
fn negative_root(terms: &[Term], drift: f64) -> f64 {
    // K(t)/t has the same root without the one at 0, and increases since K is convex. Its slope
    // is (t K′ − K) / t².
    let newton = |tilt: f64| {
        let Cumulants { value, slope, .. } = total_cumulants(terms, tilt);
        let correction = -value * tilt / (slope * tilt - value);
        NewtonStep {
            value: value / tilt,
            correction,
            converged: correction.abs() <= -1e-12 * tilt,
        }
    };
    // For Gaussian evidence K(t) = drift · t + variance · t²/2, and this start is exact.
    let start = -2.0 * drift / total_cumulants(terms, 0.0).curvature;
    let root = increasing_root(newton, start, 0.0, 0.0);

    if total_cumulants(terms, root).value.is_finite() {
        root
    } else {
        // The root lies closer to the edge of the domain than a float can show.
        root * (1.0 - 1e-14)
    }
}

/// −φ(t) = ∫ₜ⁰ Λ(s)/s ds.
fn contribution(evidence: &Evidence, tilt: f64) -> f64 {
    if tilt == 0.0 || evidence.is_silent() {
        return 0.0;
    }
    integrate(&|point| evidence.at(point).value / point, tilt, 0.0)
}
