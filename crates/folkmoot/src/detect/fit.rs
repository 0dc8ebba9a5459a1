//! Fitting a model to labelled rows, in a way that survives real sensors.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::agent::largest;
use super::error::{check_hypotheses, check_length};
use super::model::add_log_likelihoods;
use super::{AgentModel, ColumnModel, DetectError, Gaussian, Model};
use crate::limits;

/// A class with fewer training rows than this is fitted, but poorly.
pub const FEW_ROWS: usize = 30;
const FOLDS: usize = 3;
/// A class's deviation is at least this share of its column's overall one.
const DEVIATION_FLOOR: f64 = 0.3;
/// Readings more than this many widths outside the central 95% of a column are left out.
const WILD_WIDTHS: f64 = 20.0;
const FACTORS: RangeInclusive<f64> = 0.01..=2.0;

/// One column of training data.
#[derive(Debug, Clone, PartialEq)]
pub struct TrainingColumn {
    /// The column's name.
    pub name: String,
    /// The agent that reads it.
    pub agent: String,
    /// A reading per row, NaN where there is none.
    pub readings: Vec<f64>,
}

/// A model, with what fitting it found in the data.
#[derive(Debug, Clone, PartialEq)]
pub struct Fitted {
    /// The model. Agents are in order of first appearance.
    pub model: Model,
    /// The training rows of each hypothesis.
    pub class_rows: Vec<usize>,
    /// Each column that had wild readings, with how many were left out.
    pub wild_readings: Vec<(String, usize)>,
}

/// Fits a Gaussian per column and class, and a factor per agent that minimises class-balanced log loss on
/// held-out rows. `labels` holds each row's index into `hypotheses`.
pub fn fit(
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[usize],
) -> Result<Fitted, DetectError> {
    check_hypotheses(hypotheses.len())?;
    let classes = Classes::new(&hypotheses, labels)?;
    let mut groups: Vec<Vec<&TrainingColumn>> = Vec::new();
    let mut group_of = std::collections::HashMap::new();
    for column in columns {
        check_length(
            "readings in each column",
            labels.len(),
            column.readings.len(),
        )?;
        if column
            .readings
            .iter()
            .any(|reading| reading.abs() > limits::MAGNITUDE)
        {
            return Err(DetectError::HugeReading(column.name.clone()));
        }
        let group = *group_of.entry(&column.agent).or_insert(groups.len());
        groups.resize(groups.len().max(group + 1), Vec::new());
        groups[group].push(column);
    }
    let (agents, wild): (Vec<_>, Vec<_>) = groups
        .par_iter()
        .map(|own| fit_agent(own, &classes))
        .unzip();
    Ok(Fitted {
        model: Model::new(hypotheses, agents)?,
        class_rows: classes.rows,
        wild_readings: wild.concat(),
    })
}

/// Each row's class and fold. A fold is a contiguous third of every class, since nearby rows are alike.
struct Classes<'a> {
    labels: &'a [usize],
    folds: Vec<usize>,
    rows: Vec<usize>,
}

impl<'a> Classes<'a> {
    fn new(hypotheses: &[String], labels: &'a [usize]) -> Result<Self, DetectError> {
        let mut rows = vec![0; hypotheses.len()];
        let mut ranks = Vec::with_capacity(labels.len());
        for &label in labels {
            let count = rows
                .get_mut(label)
                .ok_or(DetectError::UnknownLabel(label))?;
            ranks.push(*count);
            *count += 1;
        }
        if let Some((name, &rows)) = hypotheses
            .iter()
            .zip(&rows)
            .find(|(_, rows)| **rows < FOLDS)
        {
            return Err(DetectError::RareClass {
                name: name.clone(),
                rows,
            });
        }
        let folds = ranks
            .iter()
            .zip(labels)
            .map(|(rank, &label)| rank * FOLDS / rows[label])
            .collect();
        Ok(Self {
            labels,
            folds,
            rows,
        })
    }

    /// A law per class from the rows outside a fold, and the number of wild readings left out.
    fn laws(&self, readings: &[f64], held_out: Option<usize>) -> (Vec<Gaussian>, usize) {
        let rows = (0..readings.len())
            .filter(|&row| Some(self.folds[row]) != held_out && !readings[row].is_nan());
        let mut present: Vec<f64> = rows.clone().map(|row| readings[row]).collect();
        let plausible = plausible_range(&mut present);
        let (mut overall, mut by_class) = (
            Moments::default(),
            vec![Moments::default(); self.rows.len()],
        );
        for row in rows.filter(|&row| plausible.contains(&readings[row])) {
            overall.add(readings[row]);
            by_class[self.labels[row]].add(readings[row]);
        }
        let floor = DEVIATION_FLOOR * overall.deviation();
        // A class that this column never saw gets the column's overall law.
        let law = |class: &Moments| {
            let class = if class.count > 0 { class } else { &overall };
            Gaussian::new(class.mean, class.deviation().max(floor))
        };
        (
            if floor > 0.0 {
                by_class.iter().map(law).collect()
            } else {
                Vec::new()
            },
            present.len() - overall.count,
        )
    }
}

fn fit_agent(own: &[&TrainingColumn], classes: &Classes) -> (AgentModel, Vec<(String, usize)>) {
    let hypotheses = classes.rows.len();
    let mut held_out = vec![0.0; classes.labels.len() * hypotheses];
    let (mut columns, mut wild_readings) = (Vec::new(), Vec::new());
    for TrainingColumn { name, readings, .. } in own {
        let by_fold: Vec<_> = (0..FOLDS)
            .map(|fold| classes.laws(readings, Some(fold)).0)
            .collect();
        for (row, sums) in held_out.chunks_mut(hypotheses).enumerate() {
            add_log_likelihoods(&by_fold[classes.folds[row]], readings[row], sums);
        }
        let (laws, wild) = classes.laws(readings, None);
        columns.push(ColumnModel {
            name: name.clone(),
            laws,
        });
        wild_readings.extend((wild > 0).then(|| (name.clone(), wild)));
    }
    for sums in held_out.chunks_mut(hypotheses) {
        let best = largest(sums);
        sums.iter_mut().for_each(|sum| *sum -= best);
    }
    (
        AgentModel {
            name: own[0].agent.clone(),
            factor: best_factor(&held_out, classes),
            columns,
        },
        wild_readings,
    )
}

/// The loss is convex in the factor, so Newton's method finds its least value, kept inside a bracket.
fn best_factor(held_out: &[f64], classes: &Classes) -> f64 {
    // Per row, the slope is E[s] − s(label) and the curvature is Var[s], under softmax(factor · s).
    let derivatives = |factor: f64| {
        let (mut slope, mut curvature) = (0.0, 0.0);
        for (sums, &label) in held_out.chunks(classes.rows.len()).zip(classes.labels) {
            let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
            for &sum in sums {
                let weight = (factor * sum).exp();
                (total, first, second) = (
                    total + weight,
                    first + weight * sum,
                    second + weight * sum * sum,
                );
            }
            slope += (first / total - sums[label]) / classes.rows[label] as f64;
            curvature += (second / total - (first / total).powi(2)) / classes.rows[label] as f64;
        }
        (slope, curvature)
    };
    let (mut low, mut high) = FACTORS.into_inner();
    if derivatives(low).0 >= 0.0 {
        return low;
    } else if derivatives(high).0 <= 0.0 {
        return high;
    }
    let mut factor = (low * high).sqrt();
    for _ in 0..100 {
        let (slope, curvature) = derivatives(factor);
        if slope > 0.0 {
            high = factor
        } else {
            low = factor
        }
        let newton = factor - slope / curvature;
        if (newton - factor).abs() <= 1e-12 {
            break;
        }
        factor = if low < newton && newton < high {
            newton
        } else {
            0.5 * (low + high)
        };
    }
    factor
}

/// The readings that fitting believes. It reorders its argument.
fn plausible_range(readings: &mut [f64]) -> RangeInclusive<f64> {
    let everything = f64::NEG_INFINITY..=f64::INFINITY;
    if readings.len() < 2 {
        return everything;
    }
    let mut quantile = |level: f64| {
        let position = level * (readings.len() - 1) as f64;
        let (_, below, above) = readings.select_nth_unstable_by(position as usize, f64::total_cmp);
        *below + position.fract() * (above.iter().copied().fold(f64::INFINITY, f64::min) - *below)
    };
    let (low, high) = (quantile(0.025), quantile(0.975));
    let margin = WILD_WIDTHS * (high - low);
    if margin > 0.0 {
        low - margin..=high + margin
    } else {
        everything
    }
}

/// Welford's running mean and variance, which is exactly 0 for a constant.
#[derive(Debug, Clone, Default)]
struct Moments {
    count: usize,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        self.count += 1;
        let before = value - self.mean;
        self.mean += before / self.count as f64;
        self.squares += before * (value - self.mean);
    }

    fn deviation(&self) -> f64 {
        (self.squares / self.count.max(1) as f64).sqrt()
    }
}
