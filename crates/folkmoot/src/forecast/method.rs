//! What a user may choose about learning, and the checked form of those choices.

use serde::{Deserialize, Serialize};

use super::{ForecastError, Loss};
use crate::text::keywords;

/// How scores S, sums of squares V and the scale B become weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Rule {
    /// max(S, 0) / (V + B²): ML-Poly, which has no rate to tune (Gaillard, Stoltz and van Erven).
    #[default]
    MlPol,
    /// exp(η S): exponential weights, the rule of the distributed sequence prediction paper.
    Hedge,
    /// Bernstein online aggregation (Wintenberger). Central only.
    Boa,
    /// Exponential weights that give a share α back to every expert each round (Herbster and Warmuth).
    /// Central only.
    FixedShare,
}

keywords!(Rule { MlPol => "mlpol", Hedge => "hedge", Boa => "boa", FixedShare => "fixed-share" });

/// The number that an expert with forecast x earns in a round in which the mix was f.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// −ℓ(x, y), or −ℓ(f, y) if it slept.
    Loss,
    /// ℓ(f, y) − ℓ(x, y), which competes with the best expert.
    Regret,
    /// ℓ′(f, y)(f − x), which competes with the best convex combination.
    Gradient,
}

keywords!(Signal { Loss => "loss", Regret => "regret", Gradient => "gradient" });

/// A user's choices. What is left out takes the rule's default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The rule.
    pub rule: Rule,
    /// By default `Loss` for `Hedge`, and `Gradient` for the others, which cannot take `Loss`.
    pub signal: Option<Signal>,
    /// The loss.
    pub loss: Loss,
    /// A fixed learning rate η. `FixedShare` needs it, and `Hedge` may take it.
    pub eta: Option<f64>,
    /// The share α of `FixedShare`, 0.01 by default.
    pub alpha: Option<f64>,
    /// For `Hedge`, a bound on every expert's loss, which is checked each round and replaces the scale B.
    pub loss_bound: Option<f64>,
    /// For `Hedge`, the number of rounds, if known. It fixes the rate.
    pub horizon: Option<u64>,
}

impl Settings {
    /// Checks the settings against each other, and fills in the defaults.
    pub fn method(self) -> Result<Method, ForecastError> {
        let Self {
            rule,
            eta,
            loss_bound,
            ..
        } = self;
        let (hedge, fixed_share) = (rule == Rule::Hedge, rule == Rule::FixedShare);
        let level = if let Loss::Pinball(level) = self.loss {
            Some(level)
        } else {
            None
        };
        let positive = ("from 1e-100 to 1e100", 1e-100..=1e100);
        for (flag, value, applies, (range, accepted)) in [
            ("--eta", eta, hedge || fixed_share, positive.clone()),
            ("--loss-bound", loss_bound, hedge, positive),
            (
                "--alpha",
                self.alpha,
                fixed_share,
                ("from 0 to 1", 0.0..=1.0),
            ),
            (
                "--horizon",
                self.horizon.map(|rounds| rounds as f64),
                hedge,
                ("1 or more", 1.0..=f64::MAX),
            ),
            (
                "the pinball level",
                level,
                true,
                ("between 0 and 1", f64::MIN_POSITIVE..=1_f64.next_down()),
            ),
        ] {
            match value {
                Some(_) if !applies => return Err(ForecastError::UnusedSetting { flag, rule }),
                Some(value) if !accepted.contains(&value) => {
                    return Err(ForecastError::OutOfRange { flag, range, value });
                }
                _ => {}
            }
        }
        let signal = self.signal.unwrap_or(if hedge {
            Signal::Loss
        } else {
            Signal::Gradient
        });
        if signal == Signal::Loss && !hedge {
            return Err(ForecastError::WrongSignal { rule, signal });
        } else if fixed_share && eta.is_none() {
            return Err(ForecastError::NeedsRate);
        } else if eta.is_some() && self.horizon.is_some() {
            return Err(ForecastError::TwoRates);
        }
        let alpha = self.alpha.or(fixed_share.then_some(0.01));
        Ok(Method {
            settings: Self {
                signal: Some(signal),
                alpha,
                ..self
            },
            signal,
            mixing_rate: 0.0,
        })
    }
}

/// Settings that fit together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Method {
    pub(super) settings: Settings,
    pub(super) signal: Signal,
    /// The policy's r, where the rate depends on it, and otherwise 0.
    pub(super) mixing_rate: f64,
}

impl Method {
    /// The settings, with the defaults filled in.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Fails if the loss does not allow an outcome, or some forecast's loss is above the bound.
    pub(super) fn check_outcome(
        &self,
        forecasts: &[f64],
        outcome: f64,
    ) -> Result<(), ForecastError> {
        let (allowed, domain) = self.settings.loss.domain();
        if !allowed.contains(&outcome) {
            return Err(ForecastError::BadOutcome {
                value: outcome,
                domain,
            });
        }
        let Some(bound) = self.settings.loss_bound else {
            return Ok(());
        };
        let mut losses = forecasts
            .iter()
            .map(|&forecast| self.settings.loss.value(forecast, outcome))
            .enumerate();
        // The margin lets through a loss such as |1.1 − 0.1|, which rounding lifts above 1.
        let above = losses.find(|&(_, loss)| loss > bound * (1.0 + 1e-12));
        above.map_or(Ok(()), |(expert, loss)| {
            Err(ForecastError::LossAboveBound {
                expert,
                loss,
                bound,
            })
        })
    }

    /// The signal r of an expert that forecast `own` (NaN if it slept), when the mix was `mixed`.
    #[inline]
    pub(super) fn reward(&self, mixed: f64, own: f64, outcome: f64) -> f64 {
        let loss = self.settings.loss;
        match (self.signal, own.is_nan()) {
            (Signal::Loss, asleep) => -loss.value(if asleep { mixed } else { own }, outcome),
            (_, true) => 0.0,
            (Signal::Regret, false) => loss.value(mixed, outcome) - loss.value(own, outcome),
            (Signal::Gradient, false) => loss.slope(mixed, outcome) * (mixed - own),
        }
    }

    /// Hedge's η in round t: the one given, or else √(8 ln N / t) / B. A known horizon T puts
    /// (T + 2Nr) / (1 − r) in place of t.
    pub(super) fn hedge_rate(&self, experts: usize, round: u64, scale: f64) -> f64 {
        let Settings {
            eta,
            loss_bound,
            horizon,
            ..
        } = self.settings;
        let (experts, mixing) = (experts as f64, self.mixing_rate);
        let span = horizon.map_or(round as f64, |rounds| {
            (rounds as f64 + 2.0 * experts * mixing) / (1.0 - mixing)
        });
        let scale = loss_bound.unwrap_or(scale);
        eta.unwrap_or(if scale > 1e-300 {
            (8.0 * experts.ln() / span).sqrt() / scale
        } else {
            0.0
        })
    }
}
