//! From an observation in standard form to its evidence against each wrong hypothesis.

use fearless_simd::prelude::*;

use super::random::{LANES, Variates, four};
use super::real::Real;
use crate::theory::{Form, Law, Sensor};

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
    fn at<S: Simd>(self, z: R::Vector<S>) -> R::Vector<S> {
        z.mul_add(self.slope, self.offset)
    }
}

impl<R: Real> Reading<R> {
    /// The evidence for `favoured`, from data under `holding`.
    pub fn new(sensor: &Sensor, favoured: usize, holding: usize) -> Self {
        let hypotheses = 0..sensor.model().len();
        let others = hypotheses.filter(|&other| other != favoured);
        match &sensor.data()[holding] {
            &Law::Laplace { location, scale } => {
                // The observation is location + scale · z, which each model standardises anew.
                let standardised = |hypothesis: usize| {
                    let model = sensor.model()[hypothesis].parameters();
                    let model_location = model[0];
                    let model_scale = model[1];
                    Line {
                        slope: scale / model_scale,
                        offset: (location - model_location) / model_scale,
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
                let forms = others.map(|other| sensor.evidence(favoured, other, holding).form);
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

    /// One ratio's evidence in every trial, as a row of `WIDTH` vectors.
    #[inline(always)]
    pub fn evidence<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        ratio: usize,
        observations: &Variates<S>,
    ) -> [R::Vector<S>; WIDTH] {
        let mut values = [R::Vector::<S>::splat(simd, R::default()); WIDTH];
        match self {
            Self::Quadratic(by_ratio) => {
                let form = by_ratio[ratio];
                for (index, value) in values.iter_mut().enumerate() {
                    let z = R::widen(observations, index);
                    *value = z
                        .mul_add(form.square, form.linear)
                        .mul_add(z, form.constant);
                }
            }
            Self::Clamped(by_ratio) => {
                let Clamped { line, limit } = by_ratio[ratio];
                for (index, value) in values.iter_mut().enumerate() {
                    let z = R::widen(observations, index);
                    *value = line.at::<S>(z).max(-limit).min(limit);
                }
            }
            Self::Kinked(by_ratio) => {
                let form = by_ratio[ratio];
                for (index, value) in values.iter_mut().enumerate() {
                    let z = R::widen(observations, index);
                    let difference = form.other.at::<S>(z).abs() - form.favoured.at::<S>(z).abs();
                    *value = difference + form.constant;
                }
            }
            Self::Table(by_ratio) => read_table(simd, &by_ratio[ratio], observations, &mut values),
        }
        values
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

/// Sets each lane of `values` to the table's entry for that lane's symbol.
#[inline(always)]
fn read_table<S: Simd, R: Real, const WIDTH: usize>(
    simd: S,
    table: &[R],
    symbols: &Variates<S>,
    values: &mut [R::Vector<S>; WIDTH],
) {
    if table.len() <= MAX_SELECTED_SYMBOLS {
        for (symbol, &entry) in table.iter().enumerate() {
            let symbol = R::round(symbol as f64);
            let entry = R::Vector::<S>::splat(simd, entry);
            for (index, value) in values.iter_mut().enumerate() {
                let seen = R::widen(symbols, index).simd_eq(symbol);
                *value = seen.select(entry, *value);
            }
        }
    } else {
        let entries = look_up(table, &four!(part => symbols[part].into()));
        for (value, lanes) in values.iter_mut().zip(entries.chunks_exact(LANES / WIDTH)) {
            *value = R::Vector::<S>::from_slice(simd, lanes);
        }
    }
}

fn look_up<R: Real>(table: &[R], symbols: &[[f32; 16]; 4]) -> [R; LANES] {
    std::array::from_fn(|lane| table[symbols.as_flattened()[lane] as usize])
}
