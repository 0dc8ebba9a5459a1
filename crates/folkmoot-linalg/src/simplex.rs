//! The minimum of a positive semidefinite quadratic form over the simplex.
//!
//! With H = G/c + 11ᵀ for any c > 0, the minimiser of wᵀGw is proportional to that of uᵀHu/2 − Σu
//! over u ≥ 0, which Lawson and Hanson's active-set method solves in finitely many steps.

use fearless_simd::{Level, dispatch};

use crate::growing_factor::GrowingFactor;
use crate::vector::{add_scaled, dot};

/// A rate of descent below this is rounding.
const MIN_DESCENT: f64 = 1e-13;
/// An index depends on the members if its Cholesky pivot is under this share of its entry in H.
const MIN_PIVOT: f64 = 1e-14;
/// The same for an index that enters beside the steepest. Its descent does not show that it is
/// independent of that one, so its pivot must be well clear of rounding.
const MIN_PIVOT_BESIDE: f64 = 1e-7;
/// One more index enters at a time for so many members.
/// To find them costs far more than to add one.
const MEMBERS_PER_ENTRANT: usize = 16;

/// The weights on the simplex that minimise wᵀGw, and that minimum.
pub(crate) fn minimise(gram: &[&[f64]]) -> (Vec<f64>, f64) {
    let order = gram.len();
    let best_vertex = (0..order)
        .min_by(|&a, &b| gram[a][a].total_cmp(&gram[b][b]))
        .unwrap_or(0);

    let mut weights = vec![0.0; order];
    weights[best_vertex] = 1.0;
    // The form is never negative, so a vertex at which it is zero cannot be beaten.
    if gram[best_vertex][best_vertex] > 0.0 {
        descend_from_vertex(gram, best_vertex, &mut weights);
    }

    let minimum: f64 = gram
        .iter()
        .zip(&weights)
        .map(|(row, weight)| weight * dot(row, &weights))
        .sum();
    (weights, minimum.max(0.0))
}

/// Brings in a few indices at a time, for as long as one lowers the objective.
fn descend_from_vertex(gram: &[&[f64]], vertex: usize, weights: &mut [f64]) {
    let mut active = ActiveSet {
        gram,
        // This c puts the two terms of H on one scale, whatever the units of G.
        scale: gram[vertex][vertex],
        members: Vec::new(),
        factor: GrowingFactor::default(),
    };
    active.try_insert(&[vertex]);
    active.minimise_over_members(weights);

    // An index that fails to enter would be picked again for ever, so it waits until another has.
    let mut rejected = vec![false; gram.len()];
    for _ in 0..5 * gram.len() {
        let entrants = active.steepest_outsiders(weights, &rejected);
        let Some(&steepest) = entrants.first() else {
            break;
        };
        if active.try_insert(&entrants) {
            active.minimise_over_members(weights);
        }
        if entrants.iter().any(|&entrant| weights[entrant] > 0.0) {
            rejected.fill(false);
        } else {
            rejected[steepest] = true;
        }
    }

    // w = u / Σu.
    let total: f64 = weights.iter().sum();
    for weight in weights {
        *weight /= total;
    }
}

/// The indices with positive weight.
struct ActiveSet<'a> {
    gram: &'a [&'a [f64]],
    /// The c in H = G/c + 11ᵀ.
    scale: f64,
    members: Vec<usize>,
    /// That of H on the members.
    factor: GrowingFactor,
}

/// The member whose weight reaches zero first, on the way to a target.
struct Blocker {
    /// Its place among the members.
    position: usize,
    /// The share of the way at which it does.
    step: f64,
}

impl ActiveSet<'_> {
    /// The few indices outside the set along which the objective falls fastest, steepest first.
    fn steepest_outsiders(&self, weights: &[f64], rejected: &[bool]) -> Vec<usize> {
        let total: f64 = weights.iter().sum();
        let is_open = |index: &usize| weights[*index] == 0.0 && !rejected[*index];

        // Gu takes a row for each member or for each outsider, whichever are fewer.
        let mut product = vec![0.0; weights.len()];
        dispatch!(Level::new(), _ => {
            if 2 * self.members.len() < weights.len() {
                for &member in &self.members {
                    add_scaled(&mut product, weights[member], self.gram[member]);
                }
            } else {
                for index in (0..weights.len()).filter(is_open) {
                    product[index] = dot(self.gram[index], weights);
                }
            }
        });

        // The negative gradient is 1 − Hu = 1 − Σu − Gu/c.
        let descends = |index: &usize| 1.0 - total - product[*index] / self.scale > MIN_DESCENT;
        let mut outsiders: Vec<usize> = (0..weights.len())
            .filter(is_open)
            .filter(descends)
            .collect();
        outsiders.sort_unstable_by(|&a, &b| product[a].total_cmp(&product[b]).then(b.cmp(&a)));
        outsiders.truncate(1 + self.members.len() / MEMBERS_PER_ENTRANT);
        outsiders
    }

    /// Adds the entrants that do not depend on the members. If the first does, it adds none and
    /// returns false.
    fn try_insert(&mut self, entrants: &[usize]) -> bool {
        let earlier = self.members.len();
        let row = |&entrant: &usize| self.entries(entrant, &self.members);
        let mut rows: Vec<Vec<f64>> = entrants.iter().map(row).collect();
        self.factor.start_rows(&mut rows);

        for (rank, (&entrant, row)) in entrants.iter().zip(rows).enumerate() {
            let since = self.entries(entrant, &self.members[earlier..]);
            let min_pivot = if rank == 0 {
                MIN_PIVOT
            } else {
                MIN_PIVOT_BESIDE
            };
            if self
                .factor
                .try_push(row, &since, self.entry(entrant, entrant), min_pivot)
            {
                self.members.push(entrant);
            } else if rank == 0 {
                return false;
            }
        }
        true
    }

    /// An entry of H.
    fn entry(&self, row: usize, column: usize) -> f64 {
        self.gram[row][column] / self.scale + 1.0
    }

    fn entries(&self, row: usize, columns: &[usize]) -> Vec<f64> {
        columns
            .iter()
            .map(|&column| self.entry(row, column))
            .collect()
    }

    /// Drops the member at a position.
    fn remove(&mut self, position: usize) {
        self.members.remove(position);
        self.factor.remove(position);
    }

    /// Drops the entrants that would have to go below zero at once, and says whether there
    /// were any.
    fn turn_back_entrants(&mut self, weights: &[f64], target: &[f64]) -> bool {
        for position in (0..target.len()).rev() {
            if weights[self.members[position]] == 0.0 && target[position] <= 0.0 {
                self.remove(position);
            }
        }
        self.members.len() < target.len()
    }

    /// Moves the weights to the minimum on the set, dropping members that reach zero on the way.
    fn minimise_over_members(&mut self, weights: &mut [f64]) {
        loop {
            // Without the bounds, the minimum solves Hu = 1.
            let target = self.factor.solution();
            if self.turn_back_entrants(weights, &target) {
                continue;
            }

            let Some(blocker) = self.first_blocker(weights, &target) else {
                self.move_towards(weights, &target, 1.0);
                return;
            };
            self.move_towards(weights, &target, blocker.step);
            weights[self.members[blocker.position]] = 0.0;
            self.remove(blocker.position);
        }
    }

    fn first_blocker(&self, weights: &[f64], target: &[f64]) -> Option<Blocker> {
        let blocker = |position: usize| {
            let weight = weights[self.members[position]];
            let step = weight / (weight - target[position]).max(f64::MIN_POSITIVE);
            Blocker { position, step }
        };
        (0..target.len())
            .filter(|&position| target[position] <= 0.0)
            .map(blocker)
            .min_by(|a, b| a.step.total_cmp(&b.step))
    }

    fn move_towards(&self, weights: &mut [f64], target: &[f64], step: f64) {
        for (&member, target) in self.members.iter().zip(target) {
            let moved = (1.0 - step) * weights[member] + step * target;
            // A weight of exactly zero marks an index that is outside the set.
            weights[member] = moved.max(f64::MIN_POSITIVE);
        }
    }
}
