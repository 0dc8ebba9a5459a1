//! Labelled rows, checked and grouped by agent, as every family of likelihoods is given them.

use std::collections::HashMap;

use super::error::{DetectError, check_length};
use crate::limits;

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

/// One agent's part of the training data.
#[derive(Debug)]
pub struct TrainingAgent<'a> {
    /// The agent's name.
    pub name: &'a str,
    /// The columns that it reads.
    pub columns: Vec<&'a TrainingColumn>,
}

/// What a family is fitted to. The rows are in the order in which they were given.
#[derive(Debug)]
pub struct Training<'a> {
    /// The agents, in order of first appearance. No reading is beyond [`limits::MAGNITUDE`].
    pub agents: Vec<TrainingAgent<'a>>,
    /// Each row's hypothesis. A row with none still belongs to the past of those after it.
    pub labels: &'a [Option<usize>],
    /// The rows of each hypothesis, which has at least one in each fold.
    pub class_rows: Vec<usize>,
    /// Each row's weight, by which every class counts alike. They sum to 1.
    pub weights: Vec<f64>,
    /// How often the label differs from the one before it.
    pub changes: usize,
    /// Whether each agent's fit must depend on its own columns alone.
    pub is_private: bool,
}

impl<'a> Training<'a> {
    /// The number of folds.
    pub const FOLDS: usize = 3;

    pub(super) fn new(
        columns: &'a [TrainingColumn],
        hypotheses: &[String],
        labels: &'a [Option<usize>],
    ) -> Result<Self, DetectError> {
        let class_rows = count_class_rows(hypotheses, labels)?;
        for column in columns {
            check_column(column, labels.len())?;
        }

        let weight_of = |class: usize| 1.0 / (class_rows.len() * class_rows[class]) as f64;
        let weights = labels.iter().map(|label| label.map_or(0.0, weight_of));
        let labelled = labels.iter().flatten();
        let pairs = labelled.clone().zip(labelled.skip(1));

        Ok(Self {
            agents: group_by_agent(columns),
            labels,
            weights: weights.collect(),
            changes: pairs.filter(|(before, after)| before != after).count(),
            class_rows,
            is_private: false,
        })
    }

    /// The number of hypotheses.
    pub fn hypotheses(&self) -> usize {
        self.class_rows.len()
    }

    /// The rows that have a label. A fold is a contiguous third of every class, since nearby rows
    /// are alike.
    pub fn labelled_rows(&self) -> Vec<LabelledRow> {
        let mut rows_so_far = vec![0; self.hypotheses()];
        let mut rows = Vec::new();
        for (row, label) in self.labels.iter().enumerate() {
            if let Some(class) = *label {
                let fold = rows_so_far[class] * Self::FOLDS / self.class_rows[class];
                rows_so_far[class] += 1;
                rows.push(LabelledRow { row, class, fold });
            }
        }
        rows
    }

    /// Whether the label changes more than half as often as it would in a shuffle of the rows.
    /// Their order then says nothing of time.
    pub fn looks_shuffled(&self) -> bool {
        // Of n rows in a shuffle, n − Σ n_h²/n are expected to differ from the one before.
        let rows = self.class_rows.iter().sum::<usize>() as f64;
        let squares: f64 = self.class_rows.iter().map(|&n| (n as f64).powi(2)).sum();
        self.changes as f64 > 0.5 * (rows - squares / rows)
    }

    /// The chance that the label changes from one row to the next.
    pub fn switch_rate(&self) -> f64 {
        let first = self.labels.iter().position(Option::is_some).unwrap_or(0);
        let last = self.labels.iter().rposition(Option::is_some).unwrap_or(0);
        let rate = self.changes.max(1) as f64 / (last - first) as f64;
        let hypotheses = self.hypotheses() as f64;
        rate.min((hypotheses - 1.0) / hypotheses)
    }
}

/// A training row that has a label.
#[derive(Debug, Clone, Copy)]
pub struct LabelledRow {
    /// Its index among all the rows.
    pub row: usize,
    /// Its hypothesis.
    pub class: usize,
    /// Its fold, for a fit that holds rows out.
    pub fold: usize,
}

/// A value that a column has in place of a reading.
#[derive(Debug, Clone, PartialEq)]
pub struct ErrorCode {
    /// The column's name.
    pub column: String,
    /// The value.
    pub value: f64,
    /// The training rows that have it.
    pub rows: usize,
}

/// What a fit noticed in the data, for the user to be told.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// Each column that had outliers, with how many were left out.
    pub outliers: Vec<(String, usize)>,
    /// The columns that never vary, and so give no evidence.
    pub constant_columns: Vec<String>,
    /// The values that count as missing.
    pub error_codes: Vec<ErrorCode>,
    /// Whether the rows [look shuffled](Training::looks_shuffled).
    pub is_shuffled: bool,
    /// Whether there were too many columns to fit together, so that each agent was fitted alone.
    pub is_too_wide: bool,
    /// For an alarm, its share of false alarms on the last third of the rows when it is fitted to
    /// the rest. Drift raises this above the rate that was asked for.
    pub late_false_alarms: Option<f64>,
    /// The spells that those false alarms came in.
    pub late_alarm_spells: u64,
}

impl Findings {
    /// Adds what was found in some more columns.
    pub fn extend(&mut self, other: Self) {
        self.outliers.extend(other.outliers);
        self.constant_columns.extend(other.constant_columns);
        self.error_codes.extend(other.error_codes);
    }
}

fn count_class_rows(
    hypotheses: &[String],
    labels: &[Option<usize>],
) -> Result<Vec<usize>, DetectError> {
    let mut class_rows = vec![0; hypotheses.len()];
    for &label in labels.iter().flatten() {
        if label >= hypotheses.len() {
            return Err(DetectError::UnknownLabel(label));
        }
        class_rows[label] += 1;
    }

    for (name, &rows) in hypotheses.iter().zip(&class_rows) {
        if rows < Training::FOLDS {
            let name = name.clone();
            return Err(DetectError::RareClass { name, rows });
        }
    }
    Ok(class_rows)
}

fn check_column(column: &TrainingColumn, rows: usize) -> Result<(), DetectError> {
    check_length("readings in each column", rows, column.readings.len())?;
    let is_huge = |reading: &f64| reading.abs() > limits::MAGNITUDE;
    if column.readings.iter().any(is_huge) {
        return Err(DetectError::HugeReading(column.name.clone()));
    }
    Ok(())
}

fn group_by_agent(columns: &[TrainingColumn]) -> Vec<TrainingAgent<'_>> {
    let mut agents = Vec::new();
    let mut index_of = HashMap::new();
    for column in columns {
        let index = *index_of.entry(&column.agent).or_insert(agents.len());
        if index == agents.len() {
            agents.push(TrainingAgent {
                name: &column.agent,
                columns: Vec::new(),
            });
        }
        agents[index].columns.push(column);
    }
    agents
}
