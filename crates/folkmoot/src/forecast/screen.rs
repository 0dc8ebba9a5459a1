//! The screen against outliers, one of which would otherwise spoil a forecast and, through V and B,
//! the weights for ever.
//!
//! It knows only past outcomes and mixes, so each expert's owner can apply it alone.

use serde::{Deserialize, Serialize};

use super::kernels::{larger, smaller};

/// The limit is this many times D.
const FACTOR: f64 = 20.0;
/// Until so many outcomes are accepted, D may be small by chance.
const EARLY_ROUNDS: u64 = 10;
/// Until then, D counts as at least this share of the level.
const EARLY_SHARE: f64 = 0.25;

/// What the screen kept from being learnt in a round.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Screened {
    /// Whether the outcome was refused, by any agent. One that refuses it learns nothing from it.
    pub outcome: bool,
    /// The experts that were mixed, but proved so far from the outcome that they count as asleep.
    /// Those in [`Ticket::left_out`](super::Ticket::left_out) are not named again.
    pub experts: Vec<usize>,
}

impl Screened {
    /// Whether the screen found nothing.
    pub fn is_empty(&self) -> bool {
        !self.outcome && self.experts.is_empty()
    }

    /// Adds what the owner of an expert found.
    #[inline]
    pub(super) fn note(&mut self, expert: usize, finding: Finding) {
        match finding {
            Finding::Clean => {}
            Finding::FarForecast => self.experts.push(expert),
            Finding::RefusedOutcome => self.outcome = true,
        }
    }
}

/// What the screen of one expert's owner made of a round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    /// Nothing was an outlier.
    Clean,
    /// The expert was so far from the outcome that it counts as asleep.
    FarForecast,
    /// The outcome was refused.
    RefusedOutcome,
}

/// What became of a round's far forecasts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FarForecasts {
    /// Whether there were any.
    pub any: bool,
    /// The experts that sleep for the round.
    pub left_out: Vec<usize>,
}

impl FarForecasts {
    /// The `far` experts sleep, unless they are more than half of those `awake`: the series has
    /// then moved.
    pub fn among(mut far: Vec<usize>, awake: usize) -> Self {
        let any = !far.is_empty();
        if 2 * far.len() > awake {
            far.clear();
        }
        Self { any, left_out: far }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Screen {
    /// D: the largest |y − f| or |y − previous y| accepted.
    largest: f64,
    /// The number of outcomes accepted.
    accepted: u64,
    /// The number of those that were 0.
    zeros: u64,
    last_accepted: Option<f64>,
    last_refused: Option<f64>,
    /// Whether the last round's far forecasts had spoilt its mix.
    was_mix_spoilt: bool,
}

impl Screen {
    /// Whether a distance is beyond the limit for values near `level`. A limit of 0 is no limit.
    #[inline]
    fn is_beyond_limit(&self, distance: f64, level: f64) -> bool {
        let mut usual = self.largest;
        if self.accepted < EARLY_ROUNDS {
            usual = usual.max(EARLY_SHARE * level.abs());
        }
        distance > FACTOR * usual && usual > 0.0
    }

    /// Whether a forecast is far from the last outcome accepted. A sleeper's NaN is not.
    #[inline]
    pub fn is_far(&self, forecast: f64) -> bool {
        let last = self.last_accepted;
        last.is_some_and(|outcome| self.is_far_from(forecast, outcome))
    }

    #[inline]
    pub fn is_far_from(&self, forecast: f64, outcome: f64) -> bool {
        self.is_beyond_limit((forecast - outcome).abs(), outcome)
    }

    /// Takes the outcome of a round whose mix was `mixed`, and says whether to learn from it.
    #[inline(always)]
    pub fn accepts(&mut self, outcome: f64, mixed: f64, any_far: bool) -> bool {
        let error = (outcome - mixed).abs();
        let last = self.last_accepted;
        let step = last.map_or(error, |last| (outcome - last).abs());
        let level = outcome.abs().min(mixed.abs());

        let is_missed = self.is_beyond_limit(error, level);
        let has_leapt = self.is_beyond_limit(step, level);

        // Far forecasts were mixed as a shift that never came. Twice running, they are the norm.
        let is_mix_spoilt = any_far && is_missed && !has_leapt;
        let was_mix_spoilt = std::mem::replace(&mut self.was_mix_spoilt, is_mix_spoilt);
        if is_mix_spoilt && !was_mix_spoilt {
            return false;
        }

        if is_missed && has_leapt && !any_far && !self.is_credible(outcome) {
            // A real shift gets in after a few doublings, and a repeated error code never does.
            if self.last_refused != Some(outcome) {
                self.largest *= 2.0;
            }
            self.last_refused = Some(outcome);
            return false;
        }

        self.accept(outcome, error.max(step));
        true
    }

    /// `surprise` is the larger of |y − f| and |y − previous y|.
    #[inline(always)]
    fn accept(&mut self, outcome: f64, surprise: f64) {
        self.largest = larger(surprise, self.largest);
        self.accepted += 1;
        self.zeros += u64::from(outcome == 0.0);
        self.last_accepted = Some(outcome);
    }

    /// Takes a round and returns true if it plainly has no outlier, given the least and the
    /// greatest of its forecasts, between which the mix must be. Otherwise nothing changes.
    #[inline(always)]
    pub fn accepts_whole_round(&mut self, range: [f64; 2], mixed: f64, outcome: f64) -> bool {
        let [least, greatest] = range;
        let Some(last) = self.last_accepted else {
            return false;
        };
        // No limit is lower than this, and no forecast is further from either outcome.
        let limit = FACTOR * self.largest;
        let farthest = larger(
            greatest - smaller(last, outcome),
            larger(last, outcome) - least,
        );
        if farthest > limit {
            return false;
        }

        self.was_mix_spoilt = false;
        self.accept(
            outcome,
            larger((outcome - mixed).abs(), (outcome - last).abs()),
        );
        true
    }

    /// Whether the past speaks for an outcome that nobody foresaw.
    #[inline]
    fn is_credible(&self, outcome: f64) -> bool {
        let is_mostly_zero = self.accepted > 0 && 2 * self.zeros >= self.accepted;
        let is_rare_event = outcome > 0.0 && is_mostly_zero;

        // Doubling a D of 0 would never let in a series that all the experts miss from the start.
        let is_second_value = self.last_refused.is_some_and(|refused| refused != outcome);
        is_rare_event || (self.largest == 0.0 && is_second_value)
    }

    /// Takes an outcome as the owner of an expert that forecast `own`.
    #[inline]
    pub fn judge(&mut self, own: f64, mixed: f64, any_far: bool, outcome: f64) -> Finding {
        if !self.accepts(outcome, mixed, any_far) {
            Finding::RefusedOutcome
        } else if self.is_far_from(own, outcome) {
            Finding::FarForecast
        } else {
            Finding::Clean
        }
    }
}
