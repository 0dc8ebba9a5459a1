//! From an observation in standard form to its evidence against each wrong hypothesis.

use crate::theory::{Form, Law, Sensor};

/// For each wrong hypothesis, the coefficients of x as a function of the standard observation z.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Reading<Real> {
    /// `[a, b, c]` gives a z² + b z + c.
    Quadratic(Vec<[Real; 3]>),
    /// `[a, b, c]` gives a z + b, limited to ±c. This is Laplace with equal scales, whose ties it keeps exact.
    Clamped(Vec<[Real; 3]>),
    /// `[a, b, c, d, e]` gives |a z + b| − |c z + d| + e.
    Kinked(Vec<[Real; 5]>),
    /// A value per symbol.
    Table(Vec<Vec<Real>>),
}

impl<Real> Reading<Real> {
    /// The evidence for `favoured`, from data under `holding`. `round` converts each coefficient.
    pub fn new(sensor: &Sensor, favoured: usize, holding: usize, round: fn(f64) -> Real) -> Self {
        let (model, data) = (sensor.model(), &sensor.data()[holding]);
        let others = (0..model.len()).filter(|&other| other != favoured);
        match *data {
            Law::Laplace { location, scale } => {
                // Under a model, the standardised observation is stretch · z + offset.
                let line = |hypothesis: usize| {
                    let law = model[hypothesis].parameters();
                    (scale / law[1], (location - law[0]) / law[1])
                };
                let ((stretch, offset), lines) = (line(favoured), others.map(line));
                if lines
                    .clone()
                    .all(|(other_stretch, _)| other_stretch == stretch)
                {
                    let clamped = |(_, other): (f64, f64)| {
                        let sign = f64::signum(other - offset);
                        [
                            2.0 * sign * stretch,
                            sign * (other + offset),
                            (other - offset).abs(),
                        ]
                        .map(round)
                    };
                    Self::Clamped(lines.map(clamped).collect())
                } else {
                    Self::Kinked(
                        lines
                            .map(|(other, at)| {
                                [other, at, stretch, offset, (stretch / other).ln()].map(round)
                            })
                            .collect(),
                    )
                }
            }
            Law::Categorical { ref probabilities } => {
                let value = |other: usize, symbol: usize| {
                    round(sensor.floored(favoured, symbol) - sensor.floored(other, symbol))
                };
                Self::Table(
                    others
                        .map(|other| {
                            (0..probabilities.len())
                                .map(|symbol| value(other, symbol))
                                .collect()
                        })
                        .collect(),
                )
            }
            _ => {
                let coefficients =
                    |other: usize| match sensor.evidence(favoured, other, holding).form {
                        Form::Quadratic {
                            square,
                            linear,
                            constant,
                        } => [square, linear, constant],
                        Form::Counts { rate, jump, mean } => {
                            [0.0, jump, mean + jump * (rate.round() - rate)]
                        }
                        Form::Pieces(pieces) => [0.0, pieces[0].slope, pieces[0].start],
                    };
                Self::Quadratic(others.map(|other| coefficients(other).map(round)).collect())
            }
        }
    }
}
