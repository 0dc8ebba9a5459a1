//! Fitting one agent's picture of normal rows.

use std::ops::Range;

use folkmoot_linalg::{Gram, Symmetric};

use super::distance::{
    FEATURES, NormalColumn, NormalLikelihood, scaled, squared_distance, values_of,
};
use crate::detect::error::DetectError;
use crate::detect::features::Features;
use crate::detect::statistics::{Moments, decimals_for, quantile, rounded};
use crate::detect::survey::Survey;
use crate::detect::training::{Findings, Training, TrainingAgent, TrainingColumn};
use crate::detect::watch::{FAR_WIDTHS, is_beyond};

/// It is added to the diagonal of the correlation matrix.
const RIDGE: f64 = 0.001;
/// A fold's deviation is at least this share of that of all the rows. Otherwise one rare event in
/// a column that rests would be infinitely far out, and no later fault could exceed it.
const FOLD_FLOOR: f64 = 0.1;
/// The deviation of a column that never varied, as a share of its value or of 1. Any real change
/// is then abnormal, as it should be for a leak contact.
const CONSTANT_DEVIATION: f64 = 1e-6;
/// A feature's deviation is at least this share of its column's.
const FEATURE_FLOOR: f64 = 1e-3;
/// An agent's scale is raised until its distance is above `TAIL_DISTANCE` on only this share of
/// normal rows, as it is for Gaussian readings. Otherwise a door that opens now and then would set
/// the threshold, and hide every other agent's faults.
const TAIL_SHARE: f64 = 0.002;
const TAIL_DISTANCE: f64 = 7.0;
/// An offset brings the mean distance up to this. Exactly 1 would be no evidence at all.
const USUAL_DISTANCE: f64 = 0.9999;
const PRECISION_DECIMALS: i32 = 8;

/// An agent's likelihood, with what fitting it showed.
pub(crate) struct NormalFit {
    pub likelihood: NormalLikelihood,
    /// Each row's distance under a fit that did not see it, or NaN if it has none.
    pub held_out: Vec<f64>,
    pub findings: Findings,
}

/// Each row's features, for one column.
type Rows = Vec<[f64; FEATURES]>;

/// Fits an agent to training rows that are all normal.
pub(crate) fn fit_agent(
    agent: &TrainingAgent,
    training: &Training,
    false_alarms: f64,
) -> Result<NormalFit, DetectError> {
    let mut findings = Findings::default();
    let mut columns = Vec::new();
    let mut features = Vec::new();
    for column in &agent.columns {
        let (column, rows) = fit_column(column, training, &mut findings);
        columns.push(column);
        features.push(rows);
    }

    let rows = training.labels.len();
    let mut distances = Vec::with_capacity(rows);
    for fold in 0..Training::FOLDS {
        let held = fold * rows / Training::FOLDS..(fold + 1) * rows / Training::FOLDS;
        distances.extend(held_out_distances(&columns, &features, held)?);
    }

    // The mean of squared / scale + missing / features must come to 1.
    let order = FEATURES * columns.len();
    let mut sum = 0.0;
    let mut shares = 0.0;
    for &(squared, missing) in distances.iter().flatten() {
        sum += squared;
        shares += 1.0 - missing as f64 / order as f64;
    }
    // Only an agent whose columns never vary has a mean below 1.
    let mut scale = if sum > shares { sum / shares } else { 1.0 };
    let mut squares: Vec<f64> = distances
        .iter()
        .flatten()
        .map(|(squared, _)| *squared)
        .collect();
    if !squares.is_empty() {
        scale = scale.max(quantile(&mut squares, 1.0 - TAIL_SHARE) / TAIL_DISTANCE);
    }
    let scale = rounded(scale, decimals_for(scale));
    let offset = rounded(
        (USUAL_DISTANCE - sum / (scale * shares.max(1.0))).max(0.0),
        6,
    );

    let distance =
        |(squared, missing)| scaled(squared, missing as f64 / order as f64, scale, offset);
    let held_out = distances.iter().map(|row| row.map_or(f64::NAN, distance));
    let mut present: Vec<f64> = held_out.clone().filter(|value| !value.is_nan()).collect();
    let mut threshold_alone = 1.0;
    if !present.is_empty() {
        threshold_alone = quantile(&mut present, 1.0 - false_alarms).max(1.0);
    }

    let likelihood = NormalLikelihood {
        name: agent.name.to_owned(),
        scale,
        offset,
        threshold_alone: rounded(threshold_alone, decimals_for(threshold_alone)),
        precision: precision(&columns, &features, 0..0)?,
        columns,
    };
    Ok(NormalFit {
        likelihood,
        held_out: held_out.collect(),
        findings,
    })
}

fn fit_column(
    column: &TrainingColumn,
    training: &Training,
    findings: &mut Findings,
) -> (NormalColumn, Rows) {
    let Survey { limits, central } = Survey::of(column, training, findings);

    // One wild reading would widen the picture of normal until nothing was abnormal.
    let mut readings = column.readings.clone();
    let mut outliers = 0;
    for reading in &mut readings {
        *reading = limits.without_code(*reading);
        if central[0] < central[1] && is_beyond(*reading, central, FAR_WIDTHS) {
            *reading = f64::NAN;
            outliers += 1;
        }
    }
    if outliers > 0 {
        findings.outliers.push((column.name.clone(), outliers));
    }

    let mut fitted = NormalColumn {
        name: column.name.clone(),
        mean: [0.0; FEATURES],
        deviation: [f64::INFINITY; FEATURES],
        limits,
    };
    // The features start from their means, so a first pass finds those.
    let mut rows = Vec::new();
    for _ in 0..2 {
        rows = features_by_row(&fitted, &readings);
        describe(&mut fitted, rows.iter());
    }
    if fitted.deviation[0] == 0.0 {
        findings.constant_columns.push(column.name.clone());
    }
    (fitted, rows)
}

fn features_by_row(column: &NormalColumn, readings: &[f64]) -> Rows {
    let mut features = Features::default();
    let mut rows = Vec::with_capacity(readings.len());
    for &reading in readings {
        column.take(reading, &mut features);
        rows.push(values_of(&features));
    }
    rows
}

/// Sets a column's means and deviations to those of some rows.
fn describe<'a>(column: &mut NormalColumn, rows: impl Iterator<Item = &'a [f64; FEATURES]>) {
    let mut moments: [Moments; FEATURES] = Default::default();
    for row in rows.filter(|row| !row[0].is_nan()) {
        for (moments, &value) in moments.iter_mut().zip(row) {
            moments.add(value);
        }
    }

    let level = &moments[0];
    let least = if level.count == 0 {
        0.0
    } else if level.deviation() == 0.0 {
        CONSTANT_DEVIATION * level.mean.abs().max(1.0)
    } else {
        // A column that climbs in equal steps has a change that never varies.
        FEATURE_FLOOR * level.deviation()
    };
    for (index, moments) in moments.iter().enumerate() {
        let deviation = moments.deviation().max(least);
        column.mean[index] = rounded(moments.mean, decimals_for(deviation));
        column.deviation[index] = rounded(deviation, decimals_for(deviation));
    }
}

/// The squared distance of each row in a range, with its missing features, under a fit to the rest.
fn held_out_distances(
    columns: &[NormalColumn],
    features: &[Rows],
    held: Range<usize>,
) -> Result<Vec<Option<(f64, usize)>>, DetectError> {
    let mut refitted = columns.to_vec();
    for (column, rows) in refitted.iter_mut().zip(features) {
        let overall = column.deviation;
        describe(column, rows[..held.start].iter().chain(&rows[held.end..]));
        let has_rows = column.deviation[0] > 0.0;
        if has_rows {
            for (deviation, overall) in column.deviation.iter_mut().zip(overall) {
                *deviation = deviation.max(FOLD_FLOOR * overall);
            }
        }
    }

    let precision = precision(&refitted, features, held.clone())?;
    let distance = |row| squared_distance(&precision, &mut standardised(&refitted, features, row));
    Ok(held.map(distance).collect())
}

fn standardised(columns: &[NormalColumn], features: &[Rows], row: usize) -> Vec<f64> {
    let mut z = Vec::with_capacity(FEATURES * columns.len());
    for (column, rows) in columns.iter().zip(features) {
        z.extend(column.standardised(rows[row]));
    }
    z
}

/// The inverse of the features' correlation matrix and the ridge, over the rows that are not held.
fn precision(
    columns: &[NormalColumn],
    features: &[Rows],
    held: Range<usize>,
) -> Result<Vec<Vec<f64>>, DetectError> {
    let order = FEATURES * columns.len();
    let mut sum = Gram::new(order);
    for row in (0..features[0].len()).filter(|row| !held.contains(row)) {
        let mut z = standardised(columns, features, row);
        for value in z.iter_mut().filter(|value| value.is_nan()) {
            *value = 0.0;
        }
        sum.add(&z, 0.0);
    }
    let sum = sum.finish();

    let correlation = Symmetric::from_entries(order, &|row, column| {
        // A feature that never varies has a sum of squares far below 1, and no correlation.
        let squares = sum.get(row, row).max(1.0) * sum.get(column, column).max(1.0);
        if row == column {
            1.0 + RIDGE
        } else {
            sum.get(row, column) / squares.sqrt()
        }
    });
    let mut inverse = vec![0.0; order * order];
    for index in 0..order {
        inverse[index * order + index] = 1.0;
    }
    if !correlation.solve(&mut inverse) {
        return Err(DetectError::Singular);
    }

    let written = |row: &[f64]| {
        row.iter()
            .map(|&x| rounded(x, PRECISION_DECIMALS))
            .collect()
    };
    Ok(inverse.chunks(order).map(written).collect())
}
