//! From the sum Z of the scores that an agent holds to its belief.

use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

use crate::detect::agent::Agent;
use crate::detect::error::{DetectError, check_length};
use crate::detect::statistics::{is_flat, largest};
use crate::vectors::elementary::{DOUBLES, exp_all, ln_all};

/// One row can put no hypothesis more than this many nats below the best.
pub(super) const CAP: f64 = 5.0;
/// The filter takes rows as independent, and they are not. So the belief shown is p to this power.
pub(super) const TEMPER: f64 = 0.4;
/// A belief that is nearer to uniform than this has faded away.
const FADED: f64 = 1e-9;
/// A smaller switching rate could let a probability underflow.
const MIN_RATE: f64 = 1e-100;

/// How an agent of a relay decides.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Readout {
    /// A hidden Markov filter. With switching rate r, and from a uniform p:
    ///
    /// ```text
    /// p[h] ← ((1 − r) p[h] + r (1 − p[h])/(H − 1)) · exp(max(Z[h] − max Z, −5)), normalised
    /// ```
    Filter {
        /// The chance that the truth changes from one row to the next.
        switch_rate: f64,
    },
    /// Abnormal when the agents' distances from normal add up to more than a threshold. An agent
    /// that is not heard adds its usual 1. The odds shown are the sum over the threshold.
    Alarm {
        /// The threshold.
        threshold: f64,
    },
}

impl Readout {
    /// The filter's rate, if it is one.
    pub fn switch_rate(self) -> Option<f64> {
        match self {
            Self::Filter { switch_rate } => Some(switch_rate),
            Self::Alarm { .. } => None,
        }
    }

    /// The alarm's threshold, if it is one.
    pub fn threshold(self) -> Option<f64> {
        match self {
            Self::Filter { .. } => None,
            Self::Alarm { threshold } => Some(threshold),
        }
    }

    pub(crate) fn check(self, hypotheses: usize) -> Result<(), DetectError> {
        match self {
            Self::Filter { switch_rate: rate } => {
                // The rate of a truth that is drawn afresh at each row, as it may be written.
                let most = 1.0 - 1.0 / hypotheses as f64 + 1e-6;
                if !(MIN_RATE..=most).contains(&rate) {
                    return Err(DetectError::SwitchRate { rate, hypotheses });
                }
                Ok(())
            }
            Self::Alarm { threshold } => {
                if !(1e-6..f64::INFINITY).contains(&threshold) {
                    let problem =
                        format!("the threshold must be finite and above 0, not {threshold}");
                    return Err(DetectError::Parameter(problem));
                }
                check_length("hypotheses for an alarm", 2, hypotheses)
            }
        }
    }

    /// Sets some agents' scores, given the sums of each in turn over a network of so many agents.
    /// `sums` must be [long enough](sums_len), and is spoilt.
    #[inline(always)]
    pub(super) fn decide<S: Simd>(
        self,
        simd: S,
        holders: &mut [Agent],
        sums: &mut [f64],
        hypotheses: usize,
        agents: usize,
    ) {
        match self {
            Self::Filter { switch_rate } => filter(simd, switch_rate, holders, sums, hypotheses),
            Self::Alarm { threshold } => {
                for (agent, sum) in holders.iter_mut().zip(sums.chunks_exact(hypotheses)) {
                    sound_alarm(agent, sum, threshold, agents);
                }
            }
        }
    }

    /// Lets rows pass in which an agent's sum was 0.
    pub(super) fn idle(self, agent: &mut Agent, rows: u64) {
        let Self::Filter { switch_rate } = self else {
            return;
        };
        let hypotheses = agent.scores.len();
        let probabilities = &mut agent.fusion_memory[..hypotheses];
        if rows == 0 || is_flat(probabilities) {
            return;
        }

        // Each row multiplies p's distance from uniform by 1 − rH/(H − 1).
        let uniform = 1.0 / hypotheses as f64;
        let kept = (1.0 - switch_rate / (1.0 - uniform))
            .max(0.0)
            .powf(rows as f64);
        for probability in probabilities {
            *probability = kept * *probability + (1.0 - kept) * uniform;
        }
    }
}

/// The room for the sums of so many agents, which is whole vectors.
pub(super) fn sums_len(holders: usize, hypotheses: usize) -> usize {
    (holders * hypotheses).next_multiple_of(DOUBLES)
}

/// One agent's part of those. Cut like this, its length is a constant where `hypotheses` is.
#[inline(always)]
pub(super) fn part(sums: &mut [f64], holder: usize, hypotheses: usize) -> &mut [f64] {
    &mut sums[holder * hypotheses..][..hypotheses]
}

/// The filter keeps p at the start of an agent's memory, where zeros act as a uniform p. All the
/// agents' exponentials are taken together, in vectors, and then their logarithms.
#[inline(always)]
fn filter<S: Simd>(simd: S, rate: f64, holders: &mut [Agent], sums: &mut [f64], hypotheses: usize) {
    let used = holders.len() * hypotheses;
    for (holder, agent) in holders.iter_mut().enumerate() {
        let sum = part(sums, holder, hypotheses);
        agent.informed = !is_flat(sum);
        let best = largest(sum);
        for score in sum {
            *score = (*score - best).max(-CAP);
        }
    }
    sums[used..].fill(0.0);
    exp_all(simd, sums);

    let to_each_other = rate / (hypotheses - 1) as f64;
    let uniform = 1.0 / hypotheses as f64;
    for (holder, agent) in holders.iter_mut().enumerate() {
        // Each likelihood becomes a probability.
        let probabilities = part(sums, holder, hypotheses);
        let earlier = &mut agent.fusion_memory[..hypotheses];
        let mut total = 0.0;
        for index in 0..hypotheses {
            let prior = (1.0 - rate) * earlier[index] + to_each_other * (1.0 - earlier[index]);
            probabilities[index] *= prior;
            total += probabilities[index];
        }
        for probability in &mut *probabilities {
            *probability /= total;
        }

        // After a long silence, rounding and not evidence would pick the decision.
        agent.informed = agent.informed || largest(probabilities) - uniform > FADED;
        if !agent.informed {
            probabilities.fill(uniform);
        }
        earlier.copy_from_slice(probabilities);
    }

    ln_all(simd, sums);
    for (holder, agent) in holders.iter_mut().enumerate() {
        let logs = part(sums, holder, hypotheses);
        let scores = &mut agent.scores[..hypotheses];
        for index in 0..hypotheses {
            scores[index] = TEMPER * logs[index];
        }
    }
}

fn sound_alarm(agent: &mut Agent, sum: &[f64], threshold: f64, agents: usize) {
    // An alarm has no memory, so with no evidence now it cannot say that all is well.
    agent.informed = !is_flat(sum);
    agent.scores.fill(0.0);
    if agent.informed {
        // Each agent's scores differ by its distance less 1.
        let distance = sum[1] - sum[0] + agents as f64;
        agent.scores[1] = (distance / threshold).max(1e-12).ln();
    }
}
