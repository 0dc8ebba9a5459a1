//! Fitting Gaussians to labelled rows.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::laws::{Gaussian, GaussianColumn, GaussianLikelihood, add_log_likelihoods, is_far};
use crate::detect::calibration::best_factor;
use crate::detect::error::DetectError;
use crate::detect::likelihood::family::FromLabels;
use crate::detect::statistics::{Moments, largest, quantile};
use crate::detect::survey::Survey;
use crate::detect::training::{Findings, LabelledRow, Training, TrainingAgent};
use crate::detect::watch::FAR_WIDTHS;

/// A class's deviation is at least this share of its column's overall one.
const DEVIATION_FLOOR: f64 = 0.3;

impl FromLabels for GaussianLikelihood {
    fn fit(training: &Training, findings: &mut Findings) -> Result<Vec<Self>, DetectError> {
        let rows = training.labelled_rows();
        let agents = training.agents.par_iter();
        let fits: Vec<_> = agents
            .map(|agent| fit_agent(agent, &rows, training))
            .collect();

        let mut likelihoods = Vec::new();
        for (likelihood, found) in fits {
            likelihoods.push(likelihood);
            findings.extend(found);
        }
        Ok(likelihoods)
    }
}

fn fit_agent(
    agent: &TrainingAgent,
    rows: &[LabelledRow],
    training: &Training,
) -> (GaussianLikelihood, Findings) {
    let hypotheses = training.hypotheses();
    let mut findings = Findings::default();
    let mut columns = Vec::new();
    let mut held_out = vec![0.0; rows.len() * hypotheses];
    for column in &agent.columns {
        let name = column.name.clone();
        let limits = Survey::of(column, training, &mut findings).limits;
        let sound = |&reading: &f64| limits.without_code(reading);
        let readings: Vec<f64> = column.readings.iter().map(sound).collect();

        let ColumnFit { laws, outliers } = fit_column(&readings, rows.iter(), hypotheses);
        if outliers > 0 {
            findings.outliers.push((name.clone(), outliers));
        }
        if laws.is_empty() {
            findings.constant_columns.push(name.clone());
        }

        add_held_out(&readings, rows, hypotheses, &mut held_out);
        let limits = Some(limits);
        columns.push(GaussianColumn { name, laws, limits });
    }

    for sums in held_out.chunks_mut(hypotheses) {
        let best = largest(sums);
        for sum in sums {
            *sum -= best;
        }
    }
    let likelihood = GaussianLikelihood {
        name: agent.name.to_owned(),
        factor: best_factor(&held_out, training),
        columns,
    };
    (likelihood, findings)
}

/// Adds a column's log-likelihoods to each labelled row's, under laws fitted to the other folds.
fn add_held_out(readings: &[f64], rows: &[LabelledRow], hypotheses: usize, sums: &mut [f64]) {
    let mut without_fold = Vec::new();
    for fold in 0..Training::FOLDS {
        let others = rows.iter().filter(|row| row.fold != fold);
        without_fold.push(fit_column(readings, others, hypotheses).laws);
    }

    for (row, sums) in rows.iter().zip(sums.chunks_mut(hypotheses)) {
        // The factor is for readings that the laws describe.
        let laws = &without_fold[row.fold];
        if !is_far(laws, readings[row.row]) {
            add_log_likelihoods(laws, readings[row.row], 1.0, sums);
        }
    }
}

struct ColumnFit {
    /// Empty if the column never varies.
    laws: Vec<Gaussian>,
    /// The readings that were left out.
    outliers: usize,
}

/// Fits a law per class to some of the rows.
fn fit_column<'a>(
    readings: &[f64],
    rows: impl Iterator<Item = &'a LabelledRow> + Clone,
    hypotheses: usize,
) -> ColumnFit {
    let rows = rows.filter(|row| !readings[row.row].is_nan());
    let mut values = vec![Vec::new(); hypotheses];
    for row in rows.clone() {
        values[row.class].push(readings[row.row]);
    }
    let plausible = Plausible::of(&mut values);

    let mut overall = Moments::default();
    let mut by_class = vec![Moments::default(); hypotheses];
    let mut outliers = 0;
    for row in rows {
        let reading = readings[row.row];
        if plausible.contains(reading, row.class) {
            overall.add(reading);
            by_class[row.class].add(reading);
        } else {
            outliers += 1;
        }
    }

    // With no floor, a class that rested at one value would be ruled out by the least change.
    let floor = DEVIATION_FLOOR * overall.deviation();
    let mut laws = Vec::new();
    if floor > 0.0 {
        for class in &by_class {
            // A class that this column never saw gets the column's overall law.
            let moments = if class.count > 0 { class } else { &overall };
            laws.push(Gaussian::new(moments.mean, moments.deviation().max(floor)));
        }
    }
    ColumnFit { laws, outliers }
}

/// The readings that are no outliers: those near the column's central 95%, and those near the
/// central half of their own class, which may be too rare to reach into that 95%.
struct Plausible {
    overall: RangeInclusive<f64>,
    by_class: Vec<RangeInclusive<f64>>,
}

impl Plausible {
    /// Takes the readings of each class, and reorders them.
    fn of(values: &mut [Vec<f64>]) -> Self {
        let [low, high] = central(&mut values.concat(), 0.025);
        let width = high - low;
        let near = |[low, high]: [f64; 2]| {
            let margin = FAR_WIDTHS * width.max(high - low);
            low - margin..=high + margin
        };

        // A column that nearly always rests at one value has no width to judge the others by.
        let everything = f64::NEG_INFINITY..=f64::INFINITY;
        let by_class = values.iter_mut().map(|own| near(central(own, 0.25)));
        Self {
            overall: if width > 0.0 {
                near([low, high])
            } else {
                everything
            },
            by_class: by_class.collect(),
        }
    }

    fn contains(&self, reading: f64, class: usize) -> bool {
        self.overall.contains(&reading) || self.by_class[class].contains(&reading)
    }
}

/// The range that leaves this share of the values out on each side.
fn central(values: &mut [f64], tail: f64) -> [f64; 2] {
    if values.is_empty() {
        return [0.0; 2];
    }
    [quantile(values, tail), quantile(values, 1.0 - tail)]
}
