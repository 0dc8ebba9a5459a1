//! The correction of `auto`, which learns what all the experts get wrong together.
//!
//! A regression of the error e = y − f on the past gives g = f + β·u, and the forecast is a learnt
//! mix of f and g. It knows only mixes and outcomes, and no expert's forecast.

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};

use super::fading::{FadingMean, LASTING, RECENT};
use super::kernels::{Block, LANES, LEAST_LEAD, larger, polynomial_floor, smaller};
use super::loss::Loss;
use super::ridge::{Example, Features, Ridge, RidgeByEights};

/// What the correction made of a round's mix, and will need when the outcome comes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Proposal {
    /// f.
    pub mixed: f64,
    /// g.
    corrected: f64,
    /// u.
    features: Features,
    /// The rounds that had been issued since the newest one learnt.
    staleness: u64,
}

impl Proposal {
    /// One that leaves the mix as it is, and knows nothing of the past.
    pub fn of_mix(mixed: f64) -> Self {
        Self {
            mixed,
            corrected: mixed,
            features: [0.0; _],
            staleness: 0,
        }
    }

    /// Sets g from β·u, within the range of the past.
    #[inline(always)]
    fn correct(&mut self, fitted: f64, [least, greatest]: [f64; 2]) {
        let mixed = self.mixed;
        let above_least = larger(mixed + fitted, smaller(least, mixed));
        self.corrected = smaller(above_least, larger(greatest, mixed));
    }
}

/// A round whose outcome has come.
#[derive(Debug, Clone, Copy)]
pub(super) struct Review<'a> {
    pub proposal: &'a Proposal,
    /// What was issued.
    pub forecast: f64,
    pub outcome: f64,
    /// The round's number, from 1.
    pub number: u64,
    /// The rounds that have been issued since.
    pub late: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Correction {
    past: Past,
    regression: Ridge,
    /// σ, the recent mean of |e − β·u|.
    residual: FadingMean,
    /// P, the recent mean of e².
    power: FadingMean,
    choice: Choice,
    /// The number of the newest round learnt.
    newest: u64,
    /// The plain mean over the rounds learnt.
    staleness: FadingMean,
}

impl Correction {
    /// One that starts when so many rounds have been issued.
    pub fn starting_after(issued: u64) -> Self {
        Self {
            newest: issued,
            ..Self::default()
        }
    }

    /// Corrects the mix of the round that follows so many `issued`.
    pub fn propose(&self, mixed: f64, issued: u64) -> Proposal {
        let staleness = issued.saturating_sub(self.newest);
        let mut proposal = Proposal {
            staleness,
            ..Proposal::of_mix(mixed)
        };
        let Some(range) = self.past.range else {
            return proposal;
        };
        proposal.features = self.past.features(mixed);

        // What was learnt one step ahead must not be used twenty steps ahead.
        if staleness as f64 <= 2.0 * self.staleness.value() {
            proposal.correct(self.regression.fitted(&proposal.features), range);
        }
        proposal
    }

    /// The forecast to issue.
    #[inline(always)]
    pub fn forecast(&self, proposal: &Proposal) -> f64 {
        self.choice.mix([proposal.mixed, proposal.corrected])
    }

    pub fn learn(&mut self, loss: Loss, review: Review) {
        let proposal = review.proposal;
        self.newest = self.newest.max(review.number);
        self.staleness.add(1.0, proposal.staleness as f64);
        self.past.add(loss, proposal.mixed, review.outcome);
        let options = [proposal.mixed, proposal.corrected];
        self.choice
            .learn(loss, options, review.forecast, review.outcome);
        self.regress(loss, review);
    }

    /// Turns the mixes of the rounds that follow so many `issued` into their forecasts, and learns
    /// each one's outcome before the next.
    pub fn correct_all(&mut self, loss: Loss, mixes: &mut [f64], outcomes: &[f64], issued: u64) {
        let mut done = 0;
        while done < mixes.len() {
            if self.can_run_ahead(loss, issued + done as u64) && mixes.len() - done >= LANES {
                let blocks = mixes[done..].as_chunks_mut().0;
                let outcomes = outcomes[done..].as_chunks().0;
                dispatch!(Level::new(), simd => self.correct_blocks(simd, loss, blocks, outcomes));
                done += LANES * blocks.len();
                continue;
            }

            let proposal = self.propose(mixes[done], issued + done as u64);
            mixes[done] = self.forecast(&proposal);
            done += 1;
            let review = Review {
                proposal: &proposal,
                forecast: mixes[done - 1],
                outcome: outcomes[done - 1],
                number: issued + done as u64,
                late: 0,
            };
            self.learn(loss, review);
        }
    }

    /// Whether the regression's examples do not depend on its fits, and no round is still open.
    /// P then stays above 0, since it soon fades by less than half, and that much of the least
    /// number rounds to 0.
    fn can_run_ahead(&self, loss: Loss, issued: u64) -> bool {
        matches!(loss, Loss::Square | Loss::Log)
            && issued == self.newest
            && self.power.value().is_normal()
    }

    /// Takes blocks of eight rounds, with the regression's lessons a block ahead of the forecasts.
    /// Each forecast waits for the one before, and the lessons fill that time.
    #[inline(always)]
    fn correct_blocks<S: Simd>(
        &mut self,
        simd: S,
        loss: Loss,
        mixes: &mut [Block],
        outcomes: &[Block],
    ) {
        // Copies stay in registers.
        let mut past = self.past;
        let mut power = self.power;
        let mut choice = self.choice;
        let mut staleness = self.staleness;
        let mut regression = RidgeByEights::new(simd, &mut self.regression);
        let mut features = [Features::default(); LANES];
        let mut ranges = [[0.0; 2]; LANES];

        for block in 0..=mixes.len() {
            // The last turn only forecasts the last block.
            let has_lessons = block < mixes.len();
            for round in 0..LANES {
                if let Some(earlier) = block.checked_sub(1) {
                    let mut proposal = Proposal::of_mix(mixes[earlier][round]);
                    proposal.correct(
                        regression.fitted_before(round, &features[round]),
                        ranges[round],
                    );
                    let options = [proposal.mixed, proposal.corrected];
                    let forecast = choice.mix(options);
                    choice.learn(loss, options, forecast, outcomes[earlier][round]);
                    staleness.add(1.0, 0.0);
                    mixes[earlier][round] = forecast;
                }

                // The lesson skips σ, which these losses do not use.
                if has_lessons {
                    let mixed = mixes[block][round];
                    let error = outcomes[block][round] - mixed;
                    power.add(RECENT, error * error);
                    let example = Example {
                        features: past.features(mixed),
                        target: error,
                        error,
                        weight: example_weight(loss, power),
                    };
                    regression.add(round, example);
                    features[round] = example.features;
                    ranges[round] = past.range.unwrap_or_default();
                    past.add(loss, mixed, outcomes[block][round]);
                }
            }
            if has_lessons {
                regression.solve();
            }
        }

        regression.finish();
        self.past = past;
        self.power = power;
        self.choice = choice;
        self.staleness = staleness;
        self.newest += (LANES * mixes.len()) as u64;
    }

    fn regress(&mut self, loss: Loss, review: Review) {
        let features = review.proposal.features;
        let error = review.outcome - review.proposal.mixed;
        let fitted = self.regression.fitted(&features);
        self.residual.add(RECENT, (error - fitted).abs());
        self.power.add(RECENT, error * error);
        if self.power.value() == 0.0 {
            return;
        }

        let example = Example {
            features,
            target: self.target(loss, error, fitted),
            error,
            weight: example_weight(loss, self.power),
        };
        self.regression.learn(example, 1.0 + review.late as f64);
    }

    /// What the regression chases: the error itself, or a step towards the loss's quantile of it.
    fn target(&self, loss: Loss, error: f64, fitted: f64) -> f64 {
        let level = match loss {
            Loss::Square | Loss::Log => return error,
            _ if error == fitted => return error,
            Loss::Absolute => 0.5,
            Loss::Pinball(level) => level,
        };
        fitted + 3.0 * self.residual.value() * (level - f64::from(error < fitted))
    }
}

/// A stormy spell must not drown the calm ones. Probabilities have a scale of their own.
#[inline(always)]
fn example_weight(loss: Loss, power: FadingMean) -> f64 {
    match loss {
        Loss::Log => 1.0,
        _ => 1.0 / power.value().sqrt(),
    }
}

/// The errors and outcomes learnt so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Past {
    last_error: f64,
    recent_error: FadingMean,
    lasting_error: FadingMean,
    last_outcome: f64,
    lasting_outcome: FadingMean,
    recent_magnitude: FadingMean,
    /// The least and the greatest f or y. A correction stays within them, so counts stay counts.
    range: Option<[f64; 2]>,
}

impl Past {
    #[inline(always)]
    fn features(&self, mixed: f64) -> Features {
        [
            self.last_error,
            self.recent_error.value(),
            self.lasting_error.value(),
            self.last_outcome - mixed,
            self.lasting_outcome.value() - mixed,
            self.recent_magnitude.value(),
        ]
    }

    #[inline(always)]
    fn add(&mut self, loss: Loss, mixed: f64, outcome: f64) {
        let error = outcome - mixed;
        self.last_error = error;
        self.recent_error.add(RECENT, error);
        self.lasting_error.add(LASTING, error);
        self.last_outcome = outcome;
        self.lasting_outcome.add(LASTING, outcome);
        self.recent_magnitude.add(RECENT, error.abs());

        // A probability must not be taken to an outcome of 0 or 1.
        let seen = if loss == Loss::Log { mixed } else { outcome };
        let [least, greatest] = self.range.unwrap_or([mixed; 2]);
        self.range = Some([
            smaller(smaller(mixed, seen), least),
            larger(larger(mixed, seen), greatest),
        ]);
    }
}

/// The weights of f and g, as `auto` weighs experts but with a head start of B.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Choice {
    /// S.
    scores: [f64; 2],
    /// V.
    squares: [f64; 2],
    /// B.
    scale: f64,
}

impl Choice {
    #[inline(always)]
    fn weight(&self, option: usize) -> f64 {
        let lead = larger(self.scores[option] + self.scale, LEAST_LEAD * self.scale);
        lead / (self.squares[option] + polynomial_floor(self.scale))
    }

    #[inline(always)]
    fn mix(&self, [mixed, corrected]: [f64; 2]) -> f64 {
        let total = self.weight(0) + self.weight(1);
        let share = if total > 0.0 {
            self.weight(1) / total
        } else {
            0.5
        };

        // Rounding must not take it past either, since one may be a probability just above 0.
        let forecast = mixed + share * (corrected - mixed);
        let above_least = larger(forecast, smaller(mixed, corrected));
        smaller(above_least, larger(mixed, corrected))
    }

    #[inline(always)]
    fn learn(&mut self, loss: Loss, options: [f64; 2], forecast: f64, outcome: f64) {
        let slope = loss.slope(forecast, outcome);
        for (option, value) in options.into_iter().enumerate() {
            let signal = slope * (forecast - value);
            self.scores[option] += signal;
            self.squares[option] += signal * signal;
            self.scale = larger(signal.abs(), self.scale);
        }

        // While f and g differ only by rounding, their signals must not set the scale.
        self.scale = larger(0.001 * loss.value(forecast, outcome), self.scale);
    }
}
