//! The filters of a relay's agents over a [tile](super::tiles) of rows, with an agent in each lane.

use fearless_simd::{f64x8, i64x8, prelude::*};
use folkmoot_linalg::transposed;

use super::readout::TEMPER;
use crate::detect::agent::Agent;
use crate::detect::many_rows::Decided;
use crate::vectors::elementary::{DOUBLES as LANES, ln, ln_all};

/// The rows in a whole tile. Any tile has a multiple of eight.
pub(super) const TILE: usize = 32;
/// A probability that is over this share of a larger one might round to the same score.
const NEAR_TIE: f64 = 1.0 - 1e-9;

/// The holders' filters. They come in *groups* of eight, one to a lane.
pub(super) struct Filters<S: Simd> {
    simd: S,
    rate: f64,
    hypotheses: usize,
    holders: usize,
    /// p, by group and then hypothesis.
    probabilities: Vec<f64x8<S>>,
    /// By group, then eight rows, then hypothesis. Each has a vector of those rows for each holder,
    /// and the spare ones stay at 1.
    given: Vec<[f64x8<S>; LANES]>,
    /// By group, then row, then hypothesis: the likelihoods, which are replaced by p after the row.
    after: Vec<f64x8<S>>,
}

impl<S: Simd> Filters<S> {
    #[inline(always)]
    pub fn of(simd: S, rate: f64, hypotheses: usize, holders: &[Agent]) -> Self {
        let one = f64x8::splat(simd, 1.0);
        let vectors = holders.len().div_ceil(LANES) * hypotheses;
        let mut probabilities = vec![one; vectors];
        for (holder, agent) in holders.iter().enumerate() {
            let group = &mut probabilities[holder / LANES * hypotheses..][..hypotheses];
            for (lanes, &own) in group.iter_mut().zip(&agent.fusion_memory) {
                lanes[holder % LANES] = own;
            }
        }
        Self {
            simd,
            rate,
            hypotheses,
            holders: holders.len(),
            probabilities,
            given: vec![[one; LANES]; vectors * TILE / LANES],
            after: vec![one; vectors * TILE],
        }
    }

    /// Where a holder's group starts in a row of `after`.
    #[inline(always)]
    fn start(&self, holder: usize, row: usize) -> usize {
        (holder / LANES * TILE + row) * self.hypotheses
    }

    /// Takes a holder's likelihood of a hypothesis in eight rows, from the `first`.
    #[inline(always)]
    pub fn give(&mut self, holder: usize, hypothesis: usize, first: usize, by_row: f64x8<S>) {
        let eight_rows = (holder / LANES * TILE + first) / LANES;
        self.given[eight_rows * self.hypotheses + hypothesis][holder % LANES] = by_row;
    }

    /// Goes through so many rows. Each makes p ∝ prior · likelihood, as in the readout.
    #[inline(always)]
    pub fn run(&mut self, hypotheses: usize, rows: usize) {
        let by_eight_rows = self.after.chunks_exact_mut(LANES * hypotheses);
        for (after, given) in by_eight_rows.zip(self.given.chunks_exact(hypotheses)) {
            for (hypothesis, &by_holder) in given.iter().enumerate() {
                for (row, likelihoods) in transposed(by_holder).into_iter().enumerate() {
                    after[row * hypotheses + hypothesis] = likelihoods;
                }
            }
        }

        let rate = self.rate;
        let to_each_other = rate / (hypotheses - 1) as f64;
        let one = f64x8::splat(self.simd, 1.0);
        let groups = self.probabilities.chunks_exact_mut(hypotheses);
        for (probabilities, after) in groups.zip(self.after.chunks_exact_mut(TILE * hypotheses)) {
            for row in after[..rows * hypotheses].chunks_exact_mut(hypotheses) {
                let mut total = f64x8::splat(self.simd, 0.0);
                for (own, &likelihood) in probabilities.iter_mut().zip(&*row) {
                    *own = likelihood * (*own * (1.0 - rate) + (one - *own) * to_each_other);
                    total += *own;
                }
                for (own, kept) in probabilities.iter_mut().zip(row) {
                    *own /= total;
                    *kept = *own;
                }
            }
        }
    }

    /// Appends the decisions of so many rows. Agents beyond the holders have the first one's.
    #[inline(always)]
    pub fn show(&self, rows: usize, agents: usize, decided: &mut Decided) {
        let first_score = decided.scores.len();
        for row in 0..rows {
            // A whole vector is quicker to append than a part of one, so spare lanes are cut off after.
            let start = decided.codes.len();
            for first in (0..self.holders).step_by(LANES) {
                let codes = self.codes(first, row);
                decided.codes.extend(codes.map(|code| code as u32));
            }
            decided.codes.truncate(start + self.holders);
            decided.codes.resize(start + agents, decided.codes[start]);

            for agent in 0..decided.agents_shown {
                decided.scores.extend(self.probabilities_after(agent, row));
            }
        }
        self.make_scores(decided.scores, first_score);
    }

    /// The [codes](Agent::decision_code) in a row, of the group that starts with a holder.
    #[inline(always)]
    fn codes(&self, first: usize, row: usize) -> [i64; LANES] {
        let group = &self.after[self.start(first, row)..][..self.hypotheses];
        let mut by_probability = Ranking::new(self.simd);
        for &probabilities in group {
            by_probability.add(probabilities);
        }

        // Scores rise with p, so their logarithms are needed only where rounding could tie them.
        let is_near_tie = by_probability.second.simd_gt(by_probability.top * NEAR_TIE);
        let used_lanes = (1 << LANES.min(self.holders - first)) - 1;
        if is_near_tie.to_bitmask() & used_lanes == 0 {
            return by_probability.codes.into();
        }
        let mut by_score = Ranking::new(self.simd);
        for &probabilities in group {
            by_score.add(ln::<S, f64>(probabilities) * TEMPER);
        }
        by_score.codes.into()
    }

    #[inline(always)]
    fn probabilities_after(&self, agent: usize, row: usize) -> impl Iterator<Item = f64> {
        let holder = agent.min(self.holders - 1);
        let group = &self.after[self.start(holder, row)..][..self.hypotheses];
        group.iter().map(move |lanes| lanes[holder % LANES])
    }

    /// Turns the probabilities from the `first` on into scores.
    #[inline(always)]
    fn make_scores(&self, values: &mut Vec<f64>, first: usize) {
        let end = values.len();
        values.resize(first + (end - first).next_multiple_of(LANES), 1.0);
        ln_all(self.simd, &mut values[first..]);
        values.truncate(end);
        for value in &mut values[first..] {
            *value *= TEMPER;
        }
    }

    /// Leaves the agents as they are after a row, which was the last to be run.
    #[inline(always)]
    pub fn store(&self, row: usize, agents: &mut [Agent]) {
        for (number, agent) in agents.iter_mut().enumerate() {
            agent.scores.clear();
            agent.scores.extend(self.probabilities_after(number, row));
            agent.fusion_memory[..self.hypotheses].copy_from_slice(&agent.scores);
            self.make_scores(&mut agent.scores, 0);
            agent.informed = true;
            agent.muted = None;
            agent.suspect = None;
        }
    }
}

/// In each lane, the two largest values so far, and which came first with the largest.
struct Ranking<S: Simd> {
    top: f64x8<S>,
    second: f64x8<S>,
    /// From 1.
    codes: i64x8<S>,
    count: i64,
}

impl<S: Simd> Ranking<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let least = f64x8::splat(simd, f64::NEG_INFINITY);
        Self {
            top: least,
            second: least,
            codes: i64x8::splat(simd, 1),
            count: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, values: f64x8<S>) {
        self.count += 1;
        let own_code = i64x8::splat(values.simd, self.count);
        self.codes = values.simd_gt(self.top).select(own_code, self.codes);
        self.second = self.second.max(self.top.min(values));
        self.top = self.top.max(values);
    }
}
