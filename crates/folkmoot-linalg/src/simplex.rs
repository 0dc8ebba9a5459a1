//! The minimum of a positive semidefinite quadratic form over the simplex.
//!
//! With H = G/c + 11ᵀ for any c > 0, the minimiser of wᵀGw is proportional to that of uᵀHu/2 − Σu
//! over u ≥ 0, which Lawson and Hanson's active-set method solves in finitely many steps.
//! Their method drops one index for each solve. This one first drops them in bulk, and turns to
//! their step once that stops lowering the objective.

use crate::growing_factor::{Candidate, GrowingFactor};
use crate::triangle::Triangle;
use crate::vector::dot;

/// A rate of descent below this is rounding.
const MIN_DESCENT: f64 = 1e-13;
/// An index depends on the members if its Cholesky pivot is under this share of its entry in H.
const MIN_PIVOT: f64 = 1e-14;
/// The same for an index that enters beside the steepest. Its descent does not show that it is
/// independent of that one, so its pivot must be well clear of rounding.
const MIN_PIVOT_BESIDE: f64 = 1e-7;
/// Indices enter in groups, since to find them costs far more than to add one. See [`next_count`].
const MIN_ENTRANTS: usize = 8;
const MEMBERS_PER_ENTRANT: usize = 32;

/// The weights on the simplex that minimise wᵀGw, and that minimum.
pub(crate) fn minimise(gram: &Triangle) -> (Vec<f64>, f64) {
    let order = gram.order();
    let best_vertex = (0..order)
        .min_by(|&a, &b| gram.get(a, a).total_cmp(&gram.get(b, b)))
        .unwrap_or(0);

    let mut weights = vec![0.0; order];
    weights[best_vertex] = 1.0;
    // The form is never negative, so a vertex at which it is zero cannot be beaten.
    if gram.get(best_vertex, best_vertex) > 0.0 {
        descend_from_vertex(gram, best_vertex, &mut weights);
    }

    let minimum = dot(&weights, &gram.times(&weights));
    (weights, minimum.max(0.0))
}

/// Brings in a few indices at a time, for as long as one lowers the objective.
fn descend_from_vertex(gram: &Triangle, vertex: usize, weights: &mut [f64]) {
    let mut active = ActiveSet {
        gram,
        // This c puts the two terms of H on one scale, whatever the units of G.
        scale: gram.get(vertex, vertex),
        members: Vec::new(),
        factor: GrowingFactor::default(),
        is_hasty: true,
    };
    active.try_insert(&[vertex]);
    active.minimise_over_members(weights);

    // An index that fails to enter would be picked again for ever, so it waits until another has.
    let mut rejected = vec![false; gram.order()];
    let mut count = 1;
    for _ in 0..5 * gram.order() {
        let entrants = active.steepest_outsiders(weights, &rejected, count);
        let Some(&steepest) = entrants.first() else {
            break;
        };
        let members_before = active.members.len();
        let total_before: f64 = weights.iter().sum();
        if active.try_insert(&entrants) {
            active.minimise_over_members(weights);
        }
        count = next_count(members_before, active.members.len());

        // At the minimum on a set, the objective is −Σu/2. So haste ends once Σu fails to rise, and
        // any index that it turned away gets another chance.
        let total: f64 = weights.iter().sum();
        let has_entered = entrants.iter().any(|&entrant| weights[entrant] > 0.0);
        if active.is_hasty && total <= total_before {
            active.is_hasty = false;
            rejected.fill(false);
        } else if has_entered {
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

/// How many indices enter next: half as many again as the set has just gained. A set that gains
/// little still gets a few, and a small one gets about as many as it has.
fn next_count(members_before: usize, members: usize) -> usize {
    let gained = members.saturating_sub(members_before);
    let least = MIN_ENTRANTS.max(members / MEMBERS_PER_ENTRANT);
    (gained + gained / 2).max(least).min(members + 1)
}

/// The indices with positive weight.
struct ActiveSet<'a> {
    gram: &'a Triangle,
    /// The c in H = G/c + 11ᵀ.
    scale: f64,
    members: Vec<usize>,
    /// That of H on the members.
    factor: GrowingFactor,
    /// Whether every member whose target is below zero leaves at once, and not just the first to
    /// reach zero. That takes a fifth of the solves, but may go round in circles.
    is_hasty: bool,
}

/// The member whose weight reaches zero first, on the way to a target.
struct Blocker {
    /// Its place among the members.
    position: usize,
    /// The share of the way at which it does.
    step: f64,
}

impl ActiveSet<'_> {
    /// So many indices outside the set along which the objective falls fastest, steepest first.
    fn steepest_outsiders(&self, weights: &[f64], rejected: &[bool], count: usize) -> Vec<usize> {
        let total: f64 = weights.iter().sum();
        let is_open = |index: &usize| weights[*index] == 0.0 && !rejected[*index];

        let product = self.gram.times(weights);

        // The negative gradient is 1 − Hu = 1 − Σu − Gu/c.
        let descends = |index: &usize| 1.0 - total - product[*index] / self.scale > MIN_DESCENT;
        let mut outsiders: Vec<usize> = (0..weights.len())
            .filter(is_open)
            .filter(descends)
            .collect();
        outsiders.sort_unstable_by(|&a, &b| product[a].total_cmp(&product[b]).then(b.cmp(&a)));
        outsiders.truncate(count);
        outsiders
    }

    /// Adds the entrants that do not depend on the members. If the first does, it adds none and
    /// returns false.
    fn try_insert(&mut self, entrants: &[usize]) -> bool {
        let candidate = |(rank, &index)| Candidate {
            index,
            min_pivot: if rank == 0 {
                MIN_PIVOT
            } else {
                MIN_PIVOT_BESIDE
            },
        };
        let candidates = Vec::from_iter(entrants.iter().enumerate().map(candidate));
        let entry = |row, column| self.gram.get(row, column) / self.scale + 1.0;

        let earlier = self.members.len();
        self.factor.grow(&mut self.members, &candidates, &entry);
        self.members.len() > earlier
    }

    /// Drops the members at some positions, which must be in order.
    fn remove(&mut self, positions: &[usize], weights: &mut [f64]) {
        for &position in positions.iter().rev() {
            weights[self.members.remove(position)] = 0.0;
        }
        self.factor.remove(positions);
    }

    /// Moves the weights to the minimum on the set, dropping members that reach zero on the way.
    fn minimise_over_members(&mut self, weights: &mut [f64]) {
        loop {
            // Without the bounds, the minimum solves Hu = 1.
            let target = self.factor.solution();
            let blocked = Vec::from_iter((0..target.len()).filter(|&at| target[at] <= 0.0));
            if blocked.is_empty() {
                self.move_towards(weights, &target, 1.0);
                return;
            }

            let has_no_weight = |&position: &usize| weights[self.members[position]] == 0.0;
            let entrants = Vec::from_iter(blocked.iter().copied().filter(has_no_weight));
            if !entrants.is_empty() {
                // They would have to go below zero at once, so no step can be taken.
                self.remove(&entrants, weights);
            } else if self.is_hasty {
                self.remove(&blocked, weights);
            } else {
                let blocker = self.first_blocker(&blocked, weights, &target);
                self.move_towards(weights, &target, blocker.step);
                self.remove(&[blocker.position], weights);
            }
        }
    }

    /// The first to reach zero, among the members at some positions whose target is not above it.
    fn first_blocker(&self, positions: &[usize], weights: &[f64], target: &[f64]) -> Blocker {
        let blocker = |&position: &usize| {
            let weight = weights[self.members[position]];
            let step = weight / (weight - target[position]).max(f64::MIN_POSITIVE);
            Blocker { position, step }
        };
        let blockers = positions.iter().map(blocker);
        let first = blockers.min_by(|a, b| a.step.total_cmp(&b.step));
        first.expect("there is a position")
    }

    fn move_towards(&self, weights: &mut [f64], target: &[f64], step: f64) {
        for (&member, target) in self.members.iter().zip(target) {
            let moved = (1.0 - step) * weights[member] + step * target;
            // A weight of exactly zero marks an index that is outside the set.
            weights[member] = moved.max(f64::MIN_POSITIVE);
        }
    }
}
