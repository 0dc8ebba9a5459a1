//! The gain over the plain mean, and how sure it is.

use serde::Serialize;

/// Losses whose ratio is this close to 1 differ only by rounding.
pub(super) const ROUNDING: f64 = 1e-9;

/// The 97.5% points of Student's t, from 1 degree of freedom up.
const STUDENT: [f64; 16] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160,
    2.145, 2.131, 2.120,
];

/// Our loss and the plain mean's, each summed over the same rounds.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Losses {
    pub ours: f64,
    pub mean: f64,
}

impl Losses {
    fn sum(parts: &[Self]) -> Self {
        Self {
            ours: parts.iter().map(|part| part.ours).sum(),
            mean: parts.iter().map(|part| part.mean).sum(),
        }
    }

    /// Ours over the mean's, which is 1 if neither lost anything.
    pub fn ratio(self) -> f64 {
        if self.ours == self.mean {
            return 1.0;
        }
        self.ours / self.mean
    }
}

/// The share of the plain mean's loss that was saved, with a 95% interval.
///
/// There is no interval with fewer than eight times, or if the plain mean lost nothing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Gain {
    /// 1 − our loss / the plain mean's. It is −∞ if only the plain mean was perfect.
    pub value: f64,
    /// The interval's lower end.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
}

impl Gain {
    /// The gain over these successive times, each with the losses of all its series.
    pub(super) fn over(times: &[Losses]) -> Self {
        let total = Losses::sum(times);
        let ratio = total.ratio();
        let factor = log_radius(&stretches(times), total).map(libm::exp);
        let factor = factor.filter(|factor| (ratio * factor).is_finite());
        Self {
            value: 1.0 - ratio,
            lower: factor.map(|factor| 1.0 - ratio * factor),
            upper: factor.map(|factor| 1.0 - ratio / factor),
        }
    }

    /// Whether the whole interval is above zero.
    pub fn is_clear_gain(&self) -> bool {
        self.lower.is_some_and(|lower| lower > ROUNDING)
    }

    /// Whether the whole interval is below zero.
    pub fn is_clear_loss(&self) -> bool {
        self.upper.is_some_and(|upper| upper < -ROUNDING)
    }
}

/// Cuts T times into √(T/2) stretches, which are long enough to be nearly independent.
fn stretches(times: &[Losses]) -> Vec<Losses> {
    let count = (times.len() / 2).isqrt();
    let start = |stretch: usize| stretch * times.len() / count;
    (0..count)
        .map(|stretch| Losses::sum(&times[start(stretch)..start(stretch + 1)]))
        .collect()
}

/// Half the width of the interval for the logarithm of the losses' ratio.
///
/// It is the jackknife over G stretches, linearised so that it stays finite when one stretch has
/// all of our loss. With a and b a stretch's shares of the two losses and w its share of their sum,
/// the variance is (G − 1)/G Σ ((a − b)/(1 − w))². Stretches with little loss say little, so the
/// degrees of freedom are the effective number of stretches less one, 1/Σ w² − 1. Without a floor
/// of √(G − 1), one burst would give an interval that covers 99% and is too wide to be of use.
fn log_radius(stretches: &[Losses], total: Losses) -> Option<f64> {
    if stretches.len() < 2 || total.mean == 0.0 {
        return None;
    }

    let mut squares = 0.0;
    let mut concentration = 0.0;
    for stretch in stretches {
        let our_share = stretch.ours / total.ours.max(f64::MIN_POSITIVE);
        let mean_share = stretch.mean / total.mean;
        let weight = (stretch.ours + stretch.mean) / (total.ours + total.mean);
        squares += ((our_share - mean_share) / (1.0 - weight)).powi(2);
        concentration += weight * weight;
    }
    let count = stretches.len() as f64;
    let variance = squares * (count - 1.0) / count;
    let freedom = (1.0 / concentration - 1.0).max((count - 1.0).sqrt());
    Some(student(freedom) * variance.sqrt())
}

/// The 97.5% point of Student's t. Its reciprocal is nearly straight between the table's entries.
fn student(freedom: f64) -> f64 {
    let place = freedom.clamp(1.0, STUDENT.len() as f64) - 1.0;
    let below = (place as usize).min(STUDENT.len() - 2);
    let part = place - below as f64;
    1.0 / ((1.0 - part) / STUDENT[below] + part / STUDENT[below + 1])
}
