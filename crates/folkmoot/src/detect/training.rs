//! Labelled rows, checked and grouped by agent, as every family of likelihoods is given them.

use std::collections::HashMap;

use super::error::{DetectError, check_hypotheses, check_length};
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
    /// Each row's hypothesis.
    pub labels: &'a [usize],
    /// The rows of each hypothesis, which has at least one in each fold.
    pub class_rows: Vec<usize>,
    /// Each row's fold, for a fit that holds rows out. A fold is a contiguous third of every
    /// class, since nearby rows are alike.
    pub folds: Vec<usize>,
}

impl<'a> Training<'a> {
    /// The number of folds.
    pub const FOLDS: usize = 3;

    pub(super) fn new(
        columns: &'a [TrainingColumn],
        hypotheses: &[String],
        labels: &'a [usize],
    ) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses.len())?;
        let class_rows = count_class_rows(hypotheses, labels)?;
        for column in columns {
            check_column(column, labels.len())?;
        }

        Ok(Self {
            agents: group_by_agent(columns),
            labels,
            folds: assign_folds(labels, &class_rows),
            class_rows,
        })
    }

    /// The number of hypotheses.
    pub fn hypotheses(&self) -> usize {
        self.class_rows.len()
    }
}

/// What a fit noticed in the data, for the user to be told.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// Each column that had outliers, with how many were left out.
    pub outliers: Vec<(String, usize)>,
    /// The columns that never vary, and so give no evidence.
    pub constant_columns: Vec<String>,
}

fn count_class_rows(hypotheses: &[String], labels: &[usize]) -> Result<Vec<usize>, DetectError> {
    let mut class_rows = vec![0; hypotheses.len()];
    for &label in labels {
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

fn assign_folds(labels: &[usize], class_rows: &[usize]) -> Vec<usize> {
    let mut rows_so_far = vec![0; class_rows.len()];
    let mut folds = Vec::with_capacity(labels.len());
    for &label in labels {
        folds.push(rows_so_far[label] * Training::FOLDS / class_rows[label]);
        rows_so_far[label] += 1;
    }
    folds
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
