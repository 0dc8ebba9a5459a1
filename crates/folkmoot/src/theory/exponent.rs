//! The error exponent Φ: the error falls as exp(−Φ/δ) when δ → 0.

use std::collections::BTreeMap;

use super::numerics::{increasing_root, integrate};
use super::{Cumulants, Evidence, Population};
use crate::text::keywords;

/// A drift within this share of the evidence's size is rounding, and counts as none.
const NO_DRIFT: f64 = 1e-13;

/// How fast the chance of preferring one wrong hypothesis falls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exponent {
    /// Φ(θ) = −min over t ≤ 0 of Σ φ_k(π_k t), where φ(t) = ∫₀ᵗ Λ(s)/s ds. It is 0 if the truth cannot be learnt,
    /// and ∞ if the error falls faster than any exponential.
    pub value: f64,
    /// The minimiser t, which is the negative root of Σ Λ_k(π_k t).
    pub tilt: f64,
    /// Σ π_k E x_k. If it is negative the wrong hypothesis wins, and if it is 0 the two tie.
    pub drift: f64,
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

/// `count` agents that each have this evidence and Perron share.
pub(super) type Term<'a> = (&'a Evidence, f64, f64);

/// The exponents of a population while one hypothesis is true.
#[derive(Debug, Clone)]
pub struct Exponents<'a> {
    population: &'a Population,
    truth: usize,
    /// By hypothesis and then kind: the evidence against it, and that kind's exponent alone.
    alone: Vec<Vec<(Evidence, Exponent)>>,
}

impl<'a> Exponents<'a> {
    /// Works out each kind of agent alone.
    pub fn new(population: &'a Population, truth: usize) -> Self {
        let alone = |evidence: Evidence| (evidence.clone(), exponent(&[(&evidence, 1.0, 1.0)]));
        let against = |other: usize| {
            population
                .kinds()
                .iter()
                .map(|sensor| alone(sensor.evidence(truth, other, truth)))
                .collect()
        };
        Self {
            population,
            truth,
            alone: (0..population.hypotheses()).map(against).collect(),
        }
    }

    pub(super) fn by_kind(&self, other: usize) -> &[(Evidence, Exponent)] {
        &self.alone[other]
    }

    /// Φ(θ) for a Perron vector.
    pub fn of(&self, perron: &[f64], other: usize) -> Exponent {
        let mut counts = BTreeMap::new();
        for (kind, share) in self.population.kind_of().iter().zip(perron) {
            *counts.entry((kind, share.to_bits())).or_insert(0.0) += 1.0;
        }
        let terms = counts.into_iter().map(|((&kind, share), count)| {
            (&self.alone[other][kind].0, f64::from_bits(share), count)
        });
        exponent(&terms.collect::<Vec<_>>())
    }

    /// The wrong hypothesis with the least exponent, which is the network's, and that exponent.
    pub fn limiting(&self, perron: &[f64]) -> (usize, Exponent) {
        let all = self
            .population
            .others(self.truth)
            .map(|other| (other, self.of(perron, other)));
        all.min_by(|(_, a), (_, b)| {
            a.value
                .total_cmp(&b.value)
                .then(a.drift.total_cmp(&b.drift))
        })
        .expect("there are two hypotheses")
    }

    /// Each agent's term −φ_k(π_k t) of Φ(θ). One that does harm has a negative term. `None` if Φ is infinite.
    pub fn contributions(&self, perron: &[f64], other: usize) -> Option<Vec<f64>> {
        let tilt = Some(self.of(perron, other).tilt).filter(|tilt| tilt.is_finite())?;
        let mut known = BTreeMap::new();
        let term = |(&kind, share): (&usize, &f64)| {
            *known
                .entry((kind, share.to_bits()))
                .or_insert_with(|| gain(&self.alone[other][kind].0, share * tilt))
        };
        Some(
            self.population
                .kind_of()
                .iter()
                .zip(perron)
                .map(term)
                .collect(),
        )
    }

    /// The most that any policy can reach: the least, over θ, of the sum of the agents' exponents alone.
    pub fn ceiling(&self) -> f64 {
        let counts = self.population.counts();
        let sum = |other: usize| {
            self.alone[other]
                .iter()
                .zip(counts)
                .map(|((_, alone), &count)| alone.value * count as f64)
                .sum()
        };
        self.population
            .others(self.truth)
            .map(sum)
            .fold(f64::INFINITY, f64::min)
    }

    /// An agent's role.
    pub fn role(&self, agent: usize) -> Role {
        let own = self
            .alone
            .iter()
            .map(|by_kind| &by_kind[self.population.kind_of()[agent]]);
        match own
            .filter(|(evidence, _)| !evidence.is_silent())
            .map(|(_, alone)| alone.drift)
            .reduce(f64::min)
        {
            None => Role::Silent,
            Some(drift) if drift > 0.0 => Role::Informative,
            Some(_) => Role::Misleading,
        }
    }
}

/// −φ(t).
fn gain(evidence: &Evidence, tilt: f64) -> f64 {
    if tilt == 0.0 || evidence.is_silent() {
        0.0
    } else {
        integrate(&|point| evidence.at(point).value / point, tilt, 0.0)
    }
}

pub(super) fn exponent(terms: &[Term]) -> Exponent {
    let weighted = |value: &dyn Fn(&Evidence) -> f64| {
        terms
            .iter()
            .map(|(evidence, share, count)| count * share * value(evidence))
            .sum::<f64>()
    };
    let (drift, rounding) = (
        weighted(&Evidence::mean),
        NO_DRIFT * weighted(&|evidence| evidence.mean().abs() + evidence.variance().sqrt()),
    );
    if drift <= rounding {
        return Exponent {
            value: 0.0,
            tilt: 0.0,
            drift: if drift < -rounding { drift } else { 0.0 },
        };
    } else if weighted(&|evidence| evidence.end(-1.0).value) >= -rounding {
        return Exponent {
            value: f64::INFINITY,
            tilt: f64::NEG_INFINITY,
            drift,
        };
    }
    let sum = |tilt: f64| {
        let mut sum = Cumulants::default();
        terms
            .iter()
            .for_each(|&(evidence, share, count)| sum.add(count, share, evidence.at(share * tilt)));
        sum
    };
    // Σ Λ / t increases with t, and has the same negative root.
    let newton = |tilt: f64| {
        let Cumulants { value, slope, .. } = sum(tilt);
        let correction = -value * tilt / (slope * tilt - value);
        (value / tilt, correction, correction.abs() <= -1e-12 * tilt)
    };
    let gaussian_root = -2.0 * drift / sum(0.0).curvature;
    let tilt = increasing_root(newton, gaussian_root, 0.0, 0.0);
    // The root may lie closer to the edge of the domain than a float can show.
    let tilt = if sum(tilt).value.is_finite() {
        tilt
    } else {
        tilt * (1.0 - 1e-14)
    };
    Exponent {
        value: terms
            .iter()
            .map(|&(evidence, share, count)| count * gain(evidence, share * tilt))
            .sum(),
        tilt,
        drift,
    }
}
