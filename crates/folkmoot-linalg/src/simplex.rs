//! The minimum of a positive semidefinite quadratic form over the simplex.
//!
//! With H = G/c + 11ᵀ, the minimiser of wᵀGw is proportional to that of uᵀHu/2 − Σu over u ≥ 0, which
//! Lawson and Hanson's active-set method solves in finitely many steps.

use crate::{add_scaled, dot};

/// The weights on the simplex that minimise wᵀGw, and that minimum.
pub(crate) fn minimise(gram: &[Vec<f64>]) -> (Vec<f64>, f64) {
    let order = gram.len();
    let best_vertex = (0..order)
        .min_by(|&a, &b| gram[a][a].total_cmp(&gram[b][b]))
        .unwrap_or(0);
    let scale = gram[best_vertex][best_vertex];
    let mut weights = vec![0.0; order];
    weights[best_vertex] = 1.0;
    if scale > 0.0 {
        let mut active = ActiveSet {
            gram,
            scale,
            members: Vec::new(),
            factor: Vec::new(),
        };
        active.admit(best_vertex);
        active.settle(&mut weights);
        let mut dependent = vec![false; order];
        for _ in 0..5 * order {
            let Some(entering) = active.steepest(&weights, &dependent) else {
                break;
            };
            if active.admit(entering) {
                active.settle(&mut weights);
            }
            if weights[entering] > 0.0 {
                dependent.fill(false)
            } else {
                dependent[entering] = true
            }
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    let minimum: f64 = gram
        .iter()
        .zip(&weights)
        .map(|(row, weight)| weight * dot(row, &weights))
        .sum();
    (weights, minimum.max(0.0))
}

/// The indices with positive weight, and the rows of the Cholesky factor of H on them.
struct ActiveSet<'a> {
    gram: &'a [Vec<f64>],
    scale: f64,
    members: Vec<usize>,
    factor: Vec<Vec<f64>>,
}

impl ActiveSet<'_> {
    /// The index outside the set along which the objective falls fastest, if it falls at all.
    fn steepest(&self, weights: &[f64], barred: &[bool]) -> Option<usize> {
        let total: f64 = weights.iter().sum();
        let descent = |index: usize| 1.0 - total - dot(&self.gram[index], weights) / self.scale;
        let candidates =
            (0..weights.len()).filter(|&index| weights[index] == 0.0 && !barred[index]);
        let steepest = candidates
            .map(|index| (index, descent(index)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        steepest
            .filter(|&(_, descent)| descent > 1e-13)
            .map(|(index, _)| index)
    }

    fn substitute_forwards(&self, vector: &mut [f64]) {
        for (index, row) in self.factor.iter().enumerate() {
            vector[index] = (vector[index] - dot(&row[..index], &vector[..index])) / row[index];
        }
    }

    /// Adds an index, unless it depends on the members.
    fn admit(&mut self, index: usize) -> bool {
        let entry = |other: usize| self.gram[index][other] / self.scale + 1.0;
        let mut row: Vec<f64> = self.members.iter().map(|&member| entry(member)).collect();
        self.substitute_forwards(&mut row);
        let pivot = entry(index) - dot(&row, &row);
        let independent = pivot > 1e-14 * entry(index);
        if independent {
            row.push(pivot.sqrt());
            self.factor.push(row);
            self.members.push(index);
        }
        independent
    }

    /// Drops the member at a position, and restores the triangle by Givens rotations.
    fn dismiss(&mut self, position: usize) {
        self.members.remove(position);
        self.factor.remove(position);
        for pivot in position..self.factor.len() {
            let (a, b) = (self.factor[pivot][pivot], self.factor[pivot][pivot + 1]);
            let (cos, sin) = (a / a.hypot(b), b / a.hypot(b));
            for row in &mut self.factor[pivot..] {
                (row[pivot], row[pivot + 1]) = (
                    cos * row[pivot] + sin * row[pivot + 1],
                    cos * row[pivot + 1] - sin * row[pivot],
                );
            }
            self.factor[pivot].pop();
        }
    }

    /// Moves the weights to the minimum on the set, dropping members that reach zero on the way.
    fn settle(&mut self, weights: &mut [f64]) {
        loop {
            let mut target = vec![1.0; self.members.len()];
            self.substitute_forwards(&mut target);
            for (index, row) in self.factor.iter().enumerate().rev() {
                target[index] /= row[index];
                let solved = target[index];
                add_scaled(&mut target[..index], -solved, row);
            }
            let blocking = (self.members.iter().zip(&target).enumerate())
                .filter(|(_, (_, target))| **target <= 0.0)
                .map(|(position, (&member, target))| {
                    (
                        position,
                        weights[member] / (weights[member] - target).max(f64::MIN_POSITIVE),
                    )
                })
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let step = blocking.map_or(1.0, |(_, step)| step);
            for (&member, target) in self.members.iter().zip(&target) {
                weights[member] =
                    ((1.0 - step) * weights[member] + step * target).max(f64::MIN_POSITIVE);
            }
            let Some((position, _)) = blocking else {
                return;
            };
            weights[self.members[position]] = 0.0;
            self.dismiss(position);
        }
    }
}
