//! From an observation in standard form to its evidence against each wrong hypothesis.

use fearless_simd::prelude::*;

use super::random::{LANES, Variates, four};
use super::row::Row;
use crate::theory::{Form, Law, Sensor};
use crate::vectors::real::Real;

/// Up to this many symbols, selecting among all their values beats looking one up for each lane.
const MAX_SELECTED_SYMBOLS: usize = 12;

/// For each ratio, the evidence x as a function of the standard observation z.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Reading<R> {
    /// Gaussian, exponential and Poisson laws.
    Quadratic(Vec<Quadratic<R>>),
    /// Laplace laws of one scale.
    Clamped(Vec<Clamped<R>>),
    /// Laplace laws whose scales differ.
    Kinked(Vec<Kinked<R>>),
    /// Categorical laws, with a value for each symbol.
    Table(Vec<Vec<R>>),
}

/// `square` z² + `linear` z + `constant`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Quadratic<R> {
    square: R,
    linear: R,
    constant: R,
}

/// A line that is limited to ±`limit`.
///
/// [`Kinked`] could describe it too, but its flat parts would be rounded and no longer tie.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Clamped<R> {
    line: Line<R>,
    limit: R,
}

/// |`other`| − |`favoured`| + `constant`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Kinked<R> {
    other: Line<R>,
    favoured: Line<R>,
    constant: R,
}

/// `slope` z + `offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Line<R> {
    slope: R,
    offset: R,
}

impl Line<f64> {
    fn rounded<R: Real>(self) -> Line<R> {
        Line {
            slope: R::round(self.slope),
            offset: R::round(self.offset),
        }
    }
}

impl<R: Real> Line<R> {
    #[inline(always)]
    fn at<S: Simd>(self, z: Row<S, R>) -> Row<S, R> {
        z.filled(self.offset).add_scaled(self.slope, z)
    }
}

impl<R: Real> Reading<R> {
    /// The evidence for `favoured`, from observations that follow `data`.
    pub fn new(sensor: &Sensor, favoured: usize, data: &Law) -> Self {
        let hypotheses = 0..sensor.model().len();
        let others = hypotheses.filter(|&other| other != favoured);
        match &sensor.model()[favoured] {
            Law::Laplace { .. } => {
                // The observation is offset + stretch · z, which each model standardises anew.
                let (offset, stretch) = data.standard_form();
                let standardised = |hypothesis: usize| {
                    let (location, scale) = sensor.model()[hypothesis].standard_form();
                    Line {
                        slope: stretch / scale,
                        offset: (offset - location) / scale,
                    }
                };
                let others: Vec<_> = others.map(standardised).collect();
                Self::laplace(standardised(favoured), &others)
            }
            Law::Categorical { probabilities } => {
                let table = |other| symbol_table(sensor, favoured, other, probabilities.len());
                Self::Table(others.map(table).collect())
            }
            _ => {
                let forms = others.map(|other| sensor.polynomial(favoured, other, data));
                Self::Quadratic(forms.map(Quadratic::new).collect())
            }
        }
    }

    /// Each line gives the observation as one Laplace model standardises it.
    fn laplace(favoured: Line<f64>, others: &[Line<f64>]) -> Self {
        let one_scale = others.iter().all(|other| other.slope == favoured.slope);
        let others = others.iter();
        if one_scale {
            Self::Clamped(others.map(|&other| Clamped::new(favoured, other)).collect())
        } else {
            Self::Kinked(others.map(|&other| Kinked::new(favoured, other)).collect())
        }
    }

    /// Whether no evidence changes where |z| is over this `reach`.
    pub fn is_flat_beyond(&self, reach: f64) -> bool {
        let Self::Clamped(by_ratio) = self else {
            return false;
        };
        by_ratio.iter().all(|&Clamped { line, limit }| {
            let [slope, offset, limit]: [f64; 3] = [line.slope, line.offset, limit].map(Into::into);
            limit == 0.0 || offset.abs() + limit <= slope.abs() * reach
        })
    }

    /// One ratio's evidence in every trial.
    #[inline(always)]
    pub fn evidence<S: Simd>(
        &self,
        simd: S,
        ratio: usize,
        observations: &Variates<S>,
    ) -> Row<S, R> {
        let z = Row::of_variates(simd, observations);
        match self {
            Self::Quadratic(by_ratio) => {
                let form = by_ratio[ratio];
                let slope = z.filled(form.linear).add_scaled(form.square, z);
                slope.mul_add(z, z.filled(form.constant))
            }
            // A sensor often cannot tell two hypotheses apart at all.
            Self::Clamped(by_ratio) if by_ratio[ratio].limit.into() == 0.0 => Row::zero(simd),
            Self::Clamped(by_ratio) => {
                let Clamped { line, limit } = by_ratio[ratio];
                line.at(z).max(z.filled(-limit)).min(z.filled(limit))
            }
            Self::Kinked(by_ratio) => {
                let form = by_ratio[ratio];
                form.other.at(z).abs() - form.favoured.at(z).abs() + z.filled(form.constant)
            }
            Self::Table(by_ratio) => read_table(simd, &by_ratio[ratio], observations),
        }
    }
}

impl<R: Real> Quadratic<R> {
    fn new(form: Form) -> Self {
        let rounded = |square, linear, constant| Self {
            square: R::round(square),
            linear: R::round(linear),
            constant: R::round(constant),
        };
        match form {
            Form::Quadratic {
                square,
                linear,
                constant,
            } => rounded(square, linear, constant),
            // The form is centred on the rate, and z on the rounded rate.
            Form::Counts { rate, jump, mean } => {
                rounded(0.0, jump, mean + jump * (rate.round() - rate))
            }
            // An exponential law has one piece, as do two laws that are equal.
            Form::Pieces(pieces) => rounded(0.0, pieces[0].slope, pieces[0].start),
        }
    }
}

impl<R: Real> Clamped<R> {
    /// With one slope s, |s z + b| − |s z + a| is sign(b − a) (2 s z + a + b) between the kinks,
    /// and ±|b − a| beyond them.
    fn new(favoured: Line<f64>, other: Line<f64>) -> Self {
        let gap = other.offset - favoured.offset;
        let line = Line {
            slope: 2.0 * gap.signum() * favoured.slope,
            offset: gap.signum() * (other.offset + favoured.offset),
        };
        Self {
            line: line.rounded(),
            limit: R::round(gap.abs()),
        }
    }
}

impl<R: Real> Kinked<R> {
    fn new(favoured: Line<f64>, other: Line<f64>) -> Self {
        Self {
            other: other.rounded(),
            favoured: favoured.rounded(),
            // The log of the ratio of the densities' heights, which go as one over the scale.
            constant: R::round((favoured.slope / other.slope).ln()),
        }
    }
}

/// Each symbol's log-likelihood ratio.
fn symbol_table<R: Real>(sensor: &Sensor, favoured: usize, other: usize, symbols: usize) -> Vec<R> {
    (0..symbols)
        .map(|symbol| R::round(sensor.floored(favoured, symbol) - sensor.floored(other, symbol)))
        .collect()
}

/// The table's entry for each lane's symbol.
#[inline(always)]
fn read_table<S: Simd, R: Real>(simd: S, table: &[R], symbols: &Variates<S>) -> Row<S, R> {
    if table.len() > MAX_SELECTED_SYMBOLS {
        return Row::load(simd, &look_up(table, &four!(part => symbols[part].into())));
    }
    let symbols = Row::of_variates(simd, symbols);
    let mut values = Row::zero(simd);
    for (symbol, &entry) in table.iter().enumerate() {
        values = values.where_equal(symbols, R::round(symbol as f64), values.filled(entry));
    }
    values
}

fn look_up<R: Real>(table: &[R], symbols: &[[f32; 16]; 4]) -> [R; LANES] {
    std::array::from_fn(|lane| table[symbols.as_flattened()[lane] as usize])
}
