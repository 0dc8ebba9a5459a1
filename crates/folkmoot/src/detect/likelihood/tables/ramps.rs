//! A training column as ramps: φ = clamp((feature − k)/(k′ − k), 0, 1) for adjacent knots k < k′.

use super::lookup::{TableColumn, Tables};
use super::table::Table;
use crate::detect::features::Features;
use crate::detect::statistics::{Weighted, centre, decimals_for, rounded, weighted_quantiles};
use crate::detect::survey::Survey;
use crate::detect::training::{Findings, Training, TrainingColumn};

const FEATURES: usize = 3;
/// The knots of a feature are its quantiles at so many even levels, from 1% to 99%.
const KNOTS: usize = 7;
/// Knots that are closer than this share of the column's width are one knot.
const MIN_KNOT_GAP: f64 = 1e-6;
/// Scores are written with so many decimals, which is far finer than they are known.
const SCORE_DECIMALS: i32 = 6;

/// The most ramps that a column can have.
pub(super) const MAX_RAMPS: usize = FEATURES * (KNOTS - 1);

struct Ramp {
    feature: usize,
    start: f64,
    end: f64,
    slope: f64,
}

/// One column's ramps, and their means in each class.
pub(super) struct Ramps {
    /// The index of the agent that reads the column.
    pub agent: usize,
    /// The column's part of the model, with no tables yet.
    pub column: TableColumn,
    /// By feature, and then in rising order.
    ramps: Vec<Ramp>,
    /// Each row's level, spread and change. They are NaN where the column is not live.
    features: Vec<[f64; FEATURES]>,
    /// By class, then ramp.
    means: Vec<Vec<f64>>,
}

impl Ramps {
    pub fn of(
        agent: usize,
        column: &TrainingColumn,
        training: &Training,
        findings: &mut Findings,
    ) -> Self {
        let Survey { limits, central } = Survey::of(column, training, findings);
        let [low, high] = central;
        let width = high - low;
        let decimals = decimals_for(width);
        let model = TableColumn {
            name: column.name.clone(),
            clamp: Some([low - width, high + width].map(|end| rounded(end, decimals))),
            limits,
            scores: Tables::default(),
            alone: None,
        };

        let mut ramps = Self {
            agent,
            features: features_by_row(&model, &column.readings),
            column: model,
            ramps: Vec::new(),
            means: Vec::new(),
        };
        for feature in 0..FEATURES {
            ramps.add_ramps(feature, width, training);
        }
        ramps.means = ramps.class_means(training);

        if ramps.len() == 0 {
            findings.constant_columns.push(column.name.clone());
        }
        ramps
    }

    pub fn len(&self) -> usize {
        self.ramps.len()
    }

    fn add_ramps(&mut self, feature: usize, width: f64, training: &Training) {
        let mut values = Vec::with_capacity(self.features.len());
        for (features, &weight) in self.features.iter().zip(&training.weights) {
            let value = features[feature];
            if weight > 0.0 && !value.is_nan() {
                values.push(Weighted { value, weight });
            }
        }
        values.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));

        let level = |knot: usize| 0.01 + 0.98 * knot as f64 / (KNOTS - 1) as f64;
        let levels: [f64; KNOTS] = std::array::from_fn(level);
        let mut knots = weighted_quantiles(&values, &levels);
        for knot in &mut knots {
            *knot = rounded(*knot, decimals_for(width));
        }
        let least_gap = (MIN_KNOT_GAP * width).max(f64::MIN_POSITIVE);
        knots.dedup_by(|knot, kept| *knot - *kept <= least_gap);

        for pair in knots.windows(2) {
            self.ramps.push(Ramp {
                feature,
                start: pair[0],
                end: pair[1],
                slope: 1.0 / (pair[1] - pair[0]),
            });
        }
    }

    /// The ramps' values at a row, or `None` if the column is not live there.
    #[inline]
    pub fn at(&self, row: usize) -> Option<impl Iterator<Item = f64>> {
        let features = &self.features[row];
        let value =
            |ramp: &Ramp| ((features[ramp.feature] - ramp.start) * ramp.slope).clamp(0.0, 1.0);
        (!features[0].is_nan()).then(|| self.ramps.iter().map(value))
    }

    fn class_means(&self, training: &Training) -> Vec<Vec<f64>> {
        let mut sums = vec![vec![0.0; self.len()]; training.hypotheses()];
        let mut weights = vec![0.0; training.hypotheses()];
        for (row, label) in training.labels.iter().enumerate() {
            if let (Some(class), Some(values)) = (*label, self.at(row)) {
                let weight = training.weights[row];
                weights[class] += weight;
                for (sum, value) in sums[class].iter_mut().zip(values) {
                    *sum += weight * value;
                }
            }
        }

        // A class in which the column was never live gets the column's overall mean.
        let total_weight: f64 = weights.iter().sum();
        for ramp in 0..self.len() {
            let overall = sums.iter().map(|own| own[ramp]).sum::<f64>() / total_weight;
            for (own, &weight) in sums.iter_mut().zip(&weights) {
                own[ramp] = if weight > 0.0 {
                    own[ramp] / weight
                } else {
                    overall
                };
            }
        }
        sums
    }

    /// μ_h: each ramp's mean in a class.
    #[inline]
    pub fn means(&self, class: usize) -> &[f64] {
        &self.means[class]
    }

    /// c: the mean of a ramp's class means.
    pub fn centre(&self, ramp: usize) -> f64 {
        self.means.iter().map(|own| own[ramp]).sum::<f64>() / self.means.len() as f64
    }

    /// The tables for `score[h] = Σ W[i,h] (φ_i − (μ_h[i] + c[i])/2)`, less its mean over h.
    /// `weight(i, h)` gives W.
    pub fn tables(&self, weight: impl Fn(usize, usize) -> f64) -> Tables {
        let [level, spread, change] = std::array::from_fn(|feature| self.table(feature, &weight));
        Tables {
            level,
            spread,
            change,
        }
    }

    fn table(&self, feature: usize, weight: impl Fn(usize, usize) -> f64) -> Table {
        let own: Vec<usize> = (0..self.len())
            .filter(|&ramp| self.ramps[ramp].feature == feature)
            .collect();
        let Some(&first) = own.first() else {
            return Table::default();
        };

        // At the first knot every ramp is 0, and at each later one another has reached 1.
        let mut scores = vec![0.0; self.means.len()];
        for &ramp in &own {
            let centre = self.centre(ramp);
            for (class, score) in scores.iter_mut().enumerate() {
                *score -= weight(ramp, class) * (self.means[class][ramp] + centre) / 2.0;
            }
        }
        let mut table = Table::default();
        table.push(self.ramps[first].start, &as_written(&scores));
        for &ramp in &own {
            for (class, score) in scores.iter_mut().enumerate() {
                *score += weight(ramp, class);
            }
            table.push(self.ramps[ramp].end, &as_written(&scores));
        }
        table
    }
}

fn features_by_row(column: &TableColumn, readings: &[f64]) -> Vec<[f64; FEATURES]> {
    let mut features = Features::default();
    let mut rows = Vec::with_capacity(readings.len());
    for &reading in readings {
        column.take(reading, &mut features);
        if features.watch.is_fresh() {
            rows.push([features.level, features.spread, features.change]);
        } else {
            rows.push([f64::NAN; FEATURES]);
        }
    }
    rows
}

fn as_written(scores: &[f64]) -> Vec<f64> {
    let mut scores = scores.to_vec();
    centre(&mut scores);
    scores
        .iter()
        .map(|&score| rounded(score, SCORE_DECIMALS))
        .collect()
}
