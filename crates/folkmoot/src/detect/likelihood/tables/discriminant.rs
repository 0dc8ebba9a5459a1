//! Linear discriminant analysis on the ramps of some columns.
//!
//! With row weights w, and e = φ − μ of the row's class:
//!
//! ```text
//! ρ += (e − ρ)/4        S = Σ w ρρᵀ        W_h = 0.1 (S + ridge)⁻¹ (μ_h − c)
//! ```
//!
//! Smoothing the residual makes slow wander cost more than noise, which the filter averages away.

use fearless_simd::{Level, dispatch};
use folkmoot_linalg::{Gram, Symmetric};

use super::lookup::Tables;
use super::ramps::Ramps;
use crate::detect::error::DetectError;
use crate::detect::statistics::moved;
use crate::detect::training::Training;

const SMOOTHING: f64 = 0.25;
/// Scores are scaled down by this, because successive rows repeat each other's evidence.
const SCALE: f64 = 0.1;
/// The share of the covariance between two agents' ramps that is believed.
const BETWEEN_AGENTS: f64 = 0.9;
/// The ridge is `RIDGE + RIDGE_ROWS / T`, for T labelled rows.
const RIDGE: f64 = 0.002;
const RIDGE_ROWS: f64 = 5.0;

/// The scatter S of some columns' ramps within the classes.
pub(super) struct Scatter<'a> {
    columns: &'a [Ramps],
    /// The index of each column's first ramp, and last the number of ramps.
    starts: Vec<usize>,
    sum: Symmetric,
    ridge: f64,
    hypotheses: usize,
}

impl<'a> Scatter<'a> {
    pub fn of(columns: &'a [Ramps], training: &Training) -> Self {
        let mut starts = vec![0];
        let mut order = 0;
        for column in columns {
            order += column.len();
            starts.push(order);
        }

        let mut sum = Gram::new(order);
        let mut residuals = vec![0.0; order];
        let mut smoothed = vec![0.0; order];
        let mut weighted = vec![0.0; order];
        for (row, label) in training.labels.iter().enumerate() {
            let Some(class) = *label else {
                continue;
            };
            // The matrix product leaves the vector registers in a state that makes plain SSE code
            // several times slower.
            dispatch!(Level::new(), _ => {
                for (column, &start) in columns.iter().zip(&starts) {
                    write_residuals(column, row, class, &mut residuals[start..][..column.len()]);
                }
                for (smoothed, &residual) in smoothed.iter_mut().zip(&residuals) {
                    *smoothed = moved(*smoothed, residual, SMOOTHING);
                }

                let root_weight = training.weights[row].sqrt();
                for (weighted, residual) in weighted.iter_mut().zip(&smoothed) {
                    *weighted = root_weight * residual;
                }
            });
            sum.add(&weighted, 0.0);
        }

        let rows: usize = training.class_rows.iter().sum();
        Self {
            columns,
            starts,
            sum: sum.finish(),
            ridge: RIDGE + RIDGE_ROWS / rows as f64,
            hypotheses: training.hypotheses(),
        }
    }

    /// The tables of a range of its columns, fitted together and without regard to the rest.
    pub fn tables(&self, range: std::ops::Range<usize>) -> Result<Vec<Tables>, DetectError> {
        let first_ramp = self.starts[range.start];
        let columns = &self.columns[range];
        let mut agents = Vec::new();
        for column in columns {
            agents.resize(agents.len() + column.len(), column.agent);
        }
        let order = agents.len();

        let matrix = Symmetric::from_entries(order, &|row, column| {
            let entry = self.sum.get(first_ramp + row, first_ramp + column);
            if row == column {
                entry + self.ridge
            } else if agents[row] == agents[column] {
                entry
            } else {
                BETWEEN_AGENTS * entry
            }
        });

        // The right-hand sides 0.1 (μ_h − c) become the weights, by class and then ramp.
        let mut weights = Vec::with_capacity(self.hypotheses * order);
        let mut centres = Vec::with_capacity(order);
        for column in columns {
            centres.extend((0..column.len()).map(|ramp| column.centre(ramp)));
        }
        for class in 0..self.hypotheses {
            let means = columns.iter().flat_map(|column| column.means(class));
            weights.extend(
                means
                    .zip(&centres)
                    .map(|(mean, centre)| SCALE * (mean - centre)),
            );
        }
        if !matrix.solve(&mut weights) {
            return Err(DetectError::Singular);
        }

        let mut tables = Vec::new();
        let mut start = 0;
        for column in columns {
            tables.push(column.tables(|ramp, class| weights[class * order + start + ramp]));
            start += column.len();
        }
        Ok(tables)
    }
}

/// Writes a row's residuals e, which are 0 where the column is not live.
#[inline(always)]
fn write_residuals(column: &Ramps, row: usize, class: usize, residuals: &mut [f64]) {
    let Some(values) = column.at(row) else {
        residuals.fill(0.0);
        return;
    };
    for ((residual, value), mean) in residuals.iter_mut().zip(values).zip(column.means(class)) {
        *residual = value - mean;
    }
}
