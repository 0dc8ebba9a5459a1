//! Many rounds of averaging in one loop, with an agent's hypotheses in the lanes of a vector.
//!
//! It takes only *ordinary* rows: every agent has evidence to go by, and none of it is +∞. The
//! rest are left to [`Step`]'s own moves, and a test holds the two to the same bits.

use fearless_simd::{Level, dispatch, f64x4, f64x8, prelude::*};
use prefetch_index::prefetch_index;

use super::step::{EVIDENCE_FLOOR, FADED, Step};
use crate::detect::agent::Agent;
use crate::detect::many_rows::Decided;
use crate::network::Policy;

const MAX_LANES: usize = 8;
/// How many numbers ahead memory is asked for.
const PREFETCH: usize = 1024;

/// Takes rows until one is not ordinary, and returns their number.
pub(super) fn take_rows(
    step: Step,
    policy: &Policy,
    agents: &mut [Agent],
    evidence: &[f64],
    decided: &mut Decided,
) -> usize {
    let hypotheses = agents[0].scores.len();
    if hypotheses > MAX_LANES || !agents.iter().all(|agent| agent.informed) {
        return 0;
    }
    dispatch!(Level::new(), simd => {
        if hypotheses <= MAX_LANES / 2 {
            Network::<_, f64x4<_>>::new(simd, step, agents).take(policy, agents, evidence, decided)
        } else {
            Network::<_, f64x8<_>>::new(simd, step, agents).take(policy, agents, evidence, decided)
        }
    })
}

/// An agent's scores, with −∞ in the spare lanes, and the largest of them.
#[derive(Clone, Copy)]
struct Scores<V> {
    lanes: V,
    top: f64,
}

struct Network<S, V> {
    simd: S,
    step: Step,
    hypotheses: usize,
    scores: Vec<Scores<V>>,
    sent: Vec<V>,
}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Network<S, V> {
    #[inline(always)]
    fn new(simd: S, step: Step, agents: &[Agent]) -> Self {
        let mut scores = Vec::with_capacity(agents.len());
        for agent in agents {
            let mut lanes = [f64::NEG_INFINITY; MAX_LANES];
            lanes[..agent.scores.len()].copy_from_slice(&agent.scores);
            scores.push(Self::scores(V::from_slice(simd, &lanes[..V::LEN])));
        }
        Self {
            simd,
            step,
            hypotheses: agents[0].scores.len(),
            scores,
            sent: vec![V::splat(simd, 0.0); agents.len()],
        }
    }

    #[inline(always)]
    fn scores(lanes: V) -> Scores<V> {
        let top = lanes.reduce_max();
        Scores { lanes, top }
    }

    #[inline(always)]
    fn take(
        mut self,
        policy: &Policy,
        agents: &mut [Agent],
        evidence: &[f64],
        decided: &mut Decided,
    ) -> usize {
        let width = agents.len() * self.hypotheses;
        let mut taken = 0;
        while self.adapt(&evidence[taken * width..]) {
            self.combine(policy, decided);
            taken += 1;
        }

        for (agent, scores) in agents.iter_mut().zip(&self.scores) {
            agent
                .scores
                .copy_from_slice(&scores.lanes.as_slice()[..self.hypotheses]);
        }
        taken
    }

    /// Makes the messages of the row with which `evidence` starts, and says if that is ordinary.
    /// The last few numbers are too few to fill a vector, so their row is not.
    #[inline(always)]
    fn adapt(&mut self, evidence: &[f64]) -> bool {
        let simd = self.simd;
        let places = V::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0][..V::LEN]);
        let is_used = places.simd_lt(V::splat(simd, self.hypotheses as f64));
        let spare = V::splat(simd, f64::NEG_INFINITY);

        let mut start = 0;
        for (scores, sent) in self.scores.iter().zip(&mut self.sent) {
            prefetch_index(evidence, start + PREFETCH);
            let Some(own) = evidence.get(start..start + V::LEN) else {
                return false;
            };
            start += self.hypotheses;

            let own = is_used.select(V::from_slice(simd, own), spare);
            let top = own.reduce_max();
            let mut relative = (own - top).max(EVIDENCE_FLOOR);
            if !(own.simd_eq(own).all_true() && top.is_finite()) {
                if own.simd_eq(-spare).any_true() {
                    return false;
                }
                // The agent has no reading.
                relative = V::splat(simd, 0.0);
            }

            let faded = (scores.lanes - scores.top) * self.step.memory();
            let message = faded + relative * self.step.gain();
            let is_telling = message.abs().simd_ge(V::splat(simd, FADED));
            if !(is_used & is_telling).any_true() {
                return false;
            }
            *sent = is_used.select(message, spare);
        }
        true
    }

    #[inline(always)]
    fn combine(&mut self, policy: &Policy, decided: &mut Decided) {
        if policy.is_plain_average() {
            let scores = self.heard_by(0, policy);
            self.scores.fill(scores);
        } else {
            for agent in 0..self.scores.len() {
                self.scores[agent] = self.heard_by(agent, policy);
            }
        }

        decided.codes.extend(self.scores.iter().map(
            #[inline(always)]
            |scores| {
                scores
                    .lanes
                    .simd_eq(scores.top)
                    .to_bitmask()
                    .trailing_zeros()
                    + 1
            },
        ));
        for scores in &self.scores[..decided.agents_shown] {
            decided
                .scores
                .extend(&scores.lanes.as_slice()[..self.hypotheses]);
        }
    }

    #[inline(always)]
    fn heard_by(&self, agent: usize, policy: &Policy) -> Scores<V> {
        let mut sum = V::splat(self.simd, 0.0);
        for (from, weight) in policy.heard_by(agent) {
            sum += self.sent[from] * weight;
        }
        Self::scores(sum)
    }
}
