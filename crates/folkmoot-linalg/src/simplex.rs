//! The minimum of a positive semidefinite quadratic form over the simplex.
//!
//! With H = G/c + 11ᵀ for any c > 0, the minimiser of wᵀGw is proportional to that of uᵀHu/2 − Σu
//! over u ≥ 0, which Lawson and Hanson's active-set method solves in finitely many steps.

use crate::vector::{add_scaled, dot};

/// A rate of descent below this is rounding.
const MIN_DESCENT: f64 = 1e-13;
/// An index depends on the members if its Cholesky pivot is under this share of its entry in H.
const MIN_PIVOT: f64 = 1e-14;

/// The weights on the simplex that minimise wᵀGw, and that minimum.
pub(crate) fn minimise(gram: &[Vec<f64>]) -> (Vec<f64>, f64) {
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

/// Brings in one index at a time, for as long as one lowers the objective.
fn descend_from_vertex(gram: &[Vec<f64>], vertex: usize, weights: &mut [f64]) {
    let mut active = ActiveSet {
        gram,
        // This c puts the two terms of H on one scale, whatever the units of G.
        scale: gram[vertex][vertex],
        members: Vec::new(),
        factor: Vec::new(),
    };
    active.try_insert(vertex);
    active.minimise_over_members(weights);

    // An index that fails to enter would be picked again for ever, so it waits until another has.
    let mut rejected = vec![false; gram.len()];
    for _ in 0..5 * gram.len() {
        let Some(entering) = active.steepest_outsider(weights, &rejected) else {
            break;
        };
        if active.try_insert(entering) {
            active.minimise_over_members(weights);
        }
        if weights[entering] > 0.0 {
            rejected.fill(false);
        } else {
            rejected[entering] = true;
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
    gram: &'a [Vec<f64>],
    /// The c in H = G/c + 11ᵀ.
    scale: f64,
    members: Vec<usize>,
    /// The rows of the lower triangular L, where LLᵀ is H on the members.
    factor: Vec<Vec<f64>>,
}

/// The member whose weight reaches zero first, on the way to a target.
struct Blocker {
    /// Its place among the members.
    position: usize,
    /// The share of the way at which it does.
    step: f64,
}

impl ActiveSet<'_> {
    /// The index outside the set along which the objective falls fastest, if it falls at all.
    fn steepest_outsider(&self, weights: &[f64], rejected: &[bool]) -> Option<usize> {
        let total: f64 = weights.iter().sum();
        // The negative gradient is 1 − Hu = 1 − Σu − Gu/c.
        let descent = |index: usize| 1.0 - total - dot(&self.gram[index], weights) / self.scale;

        let (steepest, rate) = (0..weights.len())
            .filter(|&index| weights[index] == 0.0 && !rejected[index])
            .map(|index| (index, descent(index)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        if rate > MIN_DESCENT {
            Some(steepest)
        } else {
            None
        }
    }

    /// vector ← L⁻¹ vector.
    fn substitute_forwards(&self, vector: &mut [f64]) {
        for (index, row) in self.factor.iter().enumerate() {
            vector[index] = (vector[index] - dot(&row[..index], &vector[..index])) / row[index];
        }
    }

    /// vector ← L⁻ᵀ vector.
    fn substitute_backwards(&self, vector: &mut [f64]) {
        for (index, row) in self.factor.iter().enumerate().rev() {
            vector[index] /= row[index];
            let solved = vector[index];
            add_scaled(&mut vector[..index], -solved, row);
        }
    }

    /// Adds an index and returns true, unless it depends on the members.
    fn try_insert(&mut self, index: usize) -> bool {
        let entry = |other: usize| self.gram[index][other] / self.scale + 1.0;

        // For a new column h of H, the new row of L is r = L⁻¹h, followed by √(H_ii − rᵀr).
        let mut row: Vec<f64> = self.members.iter().map(|&member| entry(member)).collect();
        self.substitute_forwards(&mut row);
        let pivot = entry(index) - dot(&row, &row);

        let independent = pivot > MIN_PIVOT * entry(index);
        if independent {
            row.push(pivot.sqrt());
            self.factor.push(row);
            self.members.push(index);
        }
        independent
    }

    /// Drops the member at a position.
    fn remove(&mut self, position: usize) {
        self.members.remove(position);
        self.factor.remove(position);

        // Each later row has one entry above the diagonal. A Givens rotation of two columns
        // clears it, and leaves LLᵀ as it is.
        for pivot in position..self.factor.len() {
            let diagonal = self.factor[pivot][pivot];
            let above = self.factor[pivot][pivot + 1];
            let length = diagonal.hypot(above);
            let cos = diagonal / length;
            let sin = above / length;
            for row in &mut self.factor[pivot..] {
                let left = row[pivot];
                let right = row[pivot + 1];
                row[pivot] = cos * left + sin * right;
                row[pivot + 1] = cos * right - sin * left;
            }
            self.factor[pivot].pop();
        }
    }

    /// Moves the weights to the minimum on the set, dropping members that reach zero on the way.
    fn minimise_over_members(&mut self, weights: &mut [f64]) {
        loop {
            // Without the bounds, the minimum solves Hu = 1.
            let mut target = vec![1.0; self.members.len()];
            self.substitute_forwards(&mut target);
            self.substitute_backwards(&mut target);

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
