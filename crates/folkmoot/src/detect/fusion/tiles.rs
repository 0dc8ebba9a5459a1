//! Many rounds of a [recorded](super::recorded) relay that filters, a *tile* of rows at a time.
//!
//! Entries and their sums do not depend on beliefs, so they are worked out with a row in each lane
//! of a vector. The [filters](super::filters) then go through the rows in order.
//!
//! It takes only tiles in which no agent is odd enough to be muted, every sum favours some
//! hypothesis, and no evidence is +∞. The rest are left to the relay's own moves, and a test holds
//! the two to the same bits.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use folkmoot_linalg::transpose;

use super::filters::{Filters, TILE};
use super::guard::oddness_after;
use super::reach::{Reach, start_of};
use super::readout::CAP;
use super::relay::Relay;
use super::step::EVIDENCE_FLOOR;
use crate::detect::agent::Agent;
use crate::detect::many_rows::Decided;
use crate::vectors::elementary::{DOUBLES as LANES, exp};
use crate::vectors::unrolled::{fixed_or, unrolled};

/// Takes rows until a tile is refused or fewer than eight are left, and returns their number.
pub(super) fn take_rows(
    relay: &Relay,
    reach: &Reach,
    most_late: usize,
    agents: &mut [Agent],
    evidence: &[f64],
    decided: &mut Decided,
) -> usize {
    let width = relay.agents * relay.hypotheses;
    let rows = evidence.len() / width / LANES * LANES;
    let Some(rate) = relay.readout.switch_rate() else {
        // An alarm has no filter.
        return 0;
    };
    if rows == 0 {
        return 0;
    }
    let holders = reach.holders(relay.agents);

    dispatch!(Level::new(), simd => {
        let mut entries = Entries::of(simd, relay, most_late, agents);
        let mut filters = Filters::of(simd, rate, relay.hypotheses, &agents[..holders]);
        let mut taken = 0;
        for tile in evidence[..rows * width].chunks(TILE * width) {
            if !unrolled!(relay.hypotheses, entries.take(tile, reach, &mut filters)) {
                break;
            }
            filters.show(entries.rows, agents.len(), decided);
            entries.move_on();
            taken += entries.rows;
        }

        if taken > 0 {
            entries.store(agents);
            filters.store((taken - 1) % TILE, agents);
        }
        taken
    })
}

/// The agents' entries in a tile, and in the rows before it.
struct Entries<'a, S: Simd> {
    simd: S,
    relay: &'a Relay,
    /// The number of those earlier rows.
    past: usize,
    /// The rows in the tile.
    rows: usize,
    /// For each agent, a *line* for each of its scores and one for its oddness. A line has room for
    /// the earlier rows and a whole tile, oldest first.
    lines: Vec<f64>,
    /// The tile's evidence, by agent, then hypothesis, then row.
    evidence: Vec<f64>,
    /// A vector for each hypothesis.
    scratch: Vec<f64x8<S>>,
}

impl<'a, S: Simd> Entries<'a, S> {
    #[inline(always)]
    fn of(simd: S, relay: &'a Relay, most_late: usize, agents: &[Agent]) -> Self {
        let hypotheses = relay.hypotheses;
        let past = most_late + 1;
        let mut lines = Vec::with_capacity(agents.len() * (hypotheses + 1) * (past + TILE));
        for agent in agents {
            for number in 0..=hypotheses {
                let earlier =
                    |rows_old| agent.fusion_memory[start_of(rows_old, hypotheses) + number];
                lines.extend((0..past).rev().map(earlier));
                lines.extend([0.0; TILE]);
            }
        }
        Self {
            simd,
            relay,
            past,
            rows: 0,
            lines,
            evidence: vec![0.0; agents.len() * hypotheses * TILE],
            scratch: vec![f64x8::splat(simd, 0.0); hypotheses],
        }
    }

    fn store(&self, agents: &mut [Agent]) {
        let hypotheses = self.relay.hypotheses;
        let mut lines = self.lines.chunks(self.past + TILE);
        for agent in agents {
            for (number, line) in (0..=hypotheses).zip(&mut lines) {
                for (rows_old, &value) in line[..self.past].iter().rev().enumerate() {
                    agent.fusion_memory[start_of(rows_old, hypotheses) + number] = value;
                }
            }
        }
    }

    /// Makes the tile's rows the earlier ones.
    fn move_on(&mut self) {
        for line in self.lines.chunks_mut(self.past + TILE) {
            line.copy_within(self.rows..self.rows + self.past, 0);
        }
    }

    /// Runs the filters through a tile's evidence, and says whether it could be taken.
    #[inline(always)]
    fn take<const FIXED: usize>(
        &mut self,
        tile: &[f64],
        reach: &Reach,
        filters: &mut Filters<S>,
    ) -> bool {
        let hypotheses = fixed_or::<FIXED>(self.relay.hypotheses);
        let is_taken = self.enter(hypotheses, tile) && self.pool(hypotheses, reach, filters);
        if is_taken {
            filters.run(hypotheses, self.rows);
        }
        is_taken
    }

    /// Makes the entries of a tile's evidence, and says whether they can be taken.
    #[inline(always)]
    fn enter(&mut self, hypotheses: usize, evidence: &[f64]) -> bool {
        let agents = self.relay.agents;
        if evidence.contains(&f64::INFINITY) {
            return false;
        }
        let by_row = Vec::from_iter(evidence.chunks(agents * hypotheses));
        self.rows = by_row.len();
        transpose(&by_row, &mut self.evidence);

        let scratch = &mut self.scratch[..hypotheses];
        let length = self.past + TILE;
        let tile = self.past..self.past + self.rows;
        for (maker, own) in self.lines.chunks_mut((hypotheses + 1) * length).enumerate() {
            let (scores, oddness) = own.split_at_mut(hypotheses * length);
            let guard = self.relay.guards.get(maker);
            for first in (0..self.rows).step_by(LANES) {
                for (hypothesis, values) in scratch.iter_mut().enumerate() {
                    let start = (maker * hypotheses + hypothesis) * self.rows + first;
                    *values = f64x8::from_slice(self.simd, &self.evidence[start..start + LANES]);
                }
                level(self.simd, scratch);

                let place = self.past + first;
                if let Some(guard) = guard {
                    let distances = guard.admit_eight(self.simd, scratch);
                    distances.store_slice(&mut oddness[place..][..LANES]);
                }
                for (hypothesis, values) in scratch.iter().enumerate() {
                    values.store_slice(&mut scores[hypothesis * length + place..][..LANES]);
                }
            }

            // Each distance becomes the oddness after it. Some holder may still have an earlier one.
            let Some(guard) = guard else {
                continue;
            };
            let mut latest = oddness[self.past - 1];
            for value in &mut oddness[tile.clone()] {
                latest = oddness_after(latest, *value);
                *value = latest;
            }
            let is_odd = |any, &value: &f64| any | guard.is_odd(value, agents);
            if oddness[..tile.end].iter().fold(false, is_odd) {
                return false;
            }
        }
        true
    }

    /// Gives the filters each holder's likelihoods, and says whether they can be taken.
    #[inline(always)]
    fn pool(&mut self, hypotheses: usize, reach: &Reach, filters: &mut Filters<S>) -> bool {
        let agents = self.relay.agents;
        let length = self.past + TILE;
        let per_maker = (hypotheses + 1) * length;
        let scratch = &mut self.scratch[..hypotheses];

        let mut starts = Vec::new();
        for holder in 0..reach.holders(agents) {
            // Where the first score of each entry that it holds is, in the tile's first row.
            let start = |maker: usize, rows_old: usize| maker * per_maker + self.past - rows_old;
            starts.clear();
            match reach {
                Reach::Alone => starts.push(start(holder, 0)),
                Reach::AtOnce => starts.extend((0..agents).map(|maker| start(maker, 0))),
                Reach::Late(late) => {
                    let late = late[holder * agents..][..agents].iter().enumerate();
                    starts.extend(late.map(|(maker, &rows_old)| start(maker, rows_old.into())));
                }
            }

            for first in (0..self.rows).step_by(LANES) {
                scratch.fill(f64x8::splat(self.simd, 0.0));
                for &start in &starts {
                    let own = &self.lines[start + first..][..(hypotheses - 1) * length + LANES];
                    for (hypothesis, sum) in scratch.iter_mut().enumerate() {
                        *sum += f64x8::from_slice(self.simd, &own[hypothesis * length..][..LANES]);
                    }
                }

                let mut best = f64x8::splat(self.simd, f64::NEG_INFINITY);
                let mut worst = -best;
                for &sum in &*scratch {
                    best = best.max(sum);
                    worst = worst.min(sum);
                }
                if best.simd_eq(worst).any_true() {
                    return false;
                }

                for (hypothesis, &sum) in scratch.iter().enumerate() {
                    let likelihoods = exp::<S, f64>((sum - best).max(-CAP));
                    filters.give(holder, hypothesis, first, likelihoods);
                }
            }
        }
        true
    }
}

/// As [`level_scores`](super::relay::level_scores) in each lane, with a vector for each hypothesis.
#[inline(always)]
fn level<S: Simd>(simd: S, values: &mut [f64x8<S>]) {
    let zero = f64x8::splat(simd, 0.0);
    let mut top = values[0];
    let mut has_reading = top.simd_eq(top);
    for &value in &values[1..] {
        top = top.max(value);
        has_reading &= value.simd_eq(value);
    }
    has_reading &= top.simd_gt(f64::NEG_INFINITY);

    let mut sum = zero;
    for value in &mut *values {
        *value = has_reading.select((*value - top).max(EVIDENCE_FLOOR), zero);
        sum += *value;
    }
    let mean = sum / values.len() as f64;
    for value in values {
        *value -= mean;
    }
}
