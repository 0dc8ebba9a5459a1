//! One kind of agent: what it believes about its data, and what is so.

use super::error::TheoryError;
use super::evidence::Evidence;
use super::form::{Form, LocationScale};
use super::law::Law;
use super::numerics::maximum;
use crate::detect::EVIDENCE_FLOOR;
use crate::limits;

/// The typical size of evidence must stay under this, so that a simulation's sums fit in single
/// precision.
const MAX_MAGNITUDE: f64 = 1e18;

/// One kind of agent.
#[derive(Debug, Clone, PartialEq)]
pub struct Sensor {
    model: Vec<Law>,
    data: Vec<Law>,
}

impl Sensor {
    /// A sensor that uses the likelihoods `model`, while its data follow `data`. Each has a law per
    /// hypothesis.
    pub fn new(model: Vec<Law>, data: Vec<Law>) -> Result<Self, TheoryError> {
        if !(2..=limits::STUDY_HYPOTHESES).contains(&model.len()) {
            return Err(TheoryError::HypothesisCount);
        }
        let shape = model[0].shape();
        let one_family = model.iter().chain(&data).all(|law| law.shape() == shape);
        if model.len() != data.len() || !one_family {
            return Err(TheoryError::MixedLaws);
        }

        let sensor = Self {
            model: check_each(model)?,
            data: check_each(data)?,
        };
        sensor.check_magnitudes()?;
        Ok(sensor)
    }

    /// A sensor whose data follow its model.
    pub fn accurate(model: Vec<Law>) -> Result<Self, TheoryError> {
        Self::new(model.clone(), model)
    }

    fn check_magnitudes(&self) -> Result<(), TheoryError> {
        // Categorical evidence is floored, so it is never too large.
        if matches!(self.model[0], Law::Categorical { .. }) {
            return Ok(());
        }
        // Every other ratio is the difference of two ratios to hypothesis 0.
        for other in 0..self.model.len() {
            for holding in 0..self.model.len() {
                let magnitude = self.evidence(0, other, holding).magnitude();
                if !(0.0..MAX_MAGNITUDE).contains(&magnitude) {
                    return Err(TheoryError::Overflow);
                }
            }
        }
        Ok(())
    }

    /// The likelihood of each hypothesis.
    pub fn model(&self) -> &[Law] {
        &self.model
    }

    /// The real law under each hypothesis.
    pub fn data(&self) -> &[Law] {
        &self.data
    }

    /// The law of x = log L(`favoured`) / L(`other`), while the hypothesis `holding` is true.
    pub fn evidence(&self, favoured: usize, other: usize, holding: usize) -> Evidence {
        let a = &self.model[favoured];
        let b = &self.model[other];
        if a == b {
            return Evidence::new(Form::silent());
        }

        let data = &self.data[holding];
        Evidence::new(match data {
            Law::Gaussian { .. } => {
                Form::gaussian(location_scale(a), location_scale(b), location_scale(data))
            }
            Law::Laplace { .. } => {
                Form::laplace(location_scale(a), location_scale(b), location_scale(data))
            }
            Law::Exponential { .. } => Form::exponential(rate(a), rate(b), rate(data)),
            Law::Poisson { .. } => Form::poisson(rate(a), rate(b), rate(data)),
            Law::Categorical { probabilities } => Form::categorical(probabilities, |symbol| {
                self.floored(favoured, symbol) - self.floored(other, symbol)
            }),
        })
    }

    /// A categorical symbol's log-likelihood, relative to its best and floored as a detecting agent
    /// floors it.
    pub(crate) fn floored(&self, hypothesis: usize, symbol: usize) -> f64 {
        let log_likelihood = |law: &Law| law.log_likelihood(symbol as f64);
        let best = maximum(self.model.iter().map(log_likelihood));
        if best.is_finite() {
            (log_likelihood(&self.model[hypothesis]) - best).max(EVIDENCE_FLOOR)
        } else {
            // A symbol that every model rules out says nothing.
            0.0
        }
    }
}

fn check_each(laws: Vec<Law>) -> Result<Vec<Law>, TheoryError> {
    laws.into_iter().map(Law::checked).collect()
}

fn location_scale(law: &Law) -> LocationScale {
    match *law {
        Law::Gaussian { location, scale } | Law::Laplace { location, scale } => {
            LocationScale { location, scale }
        }
        _ => unreachable!("a sensor's laws are of one family"),
    }
}

fn rate(law: &Law) -> f64 {
    match *law {
        Law::Exponential { rate } | Law::Poisson { rate } => rate,
        _ => unreachable!("a sensor's laws are of one family"),
    }
}
