//! A likelihood with memory, which exists only to test that memory is handled rightly.

use folkmoot::detect::{
    DetectError, Family, Findings, FromLabels, Likelihood, Training, TrainingColumn,
};
use serde::{Deserialize, Serialize};

/// The share of its memory that is left after a row. It is high enough that a row which is read
/// twice, or forgotten, shows in the evidence for a long time.
const KEPT: f64 = 0.75;

/// Scores each class by how far a moving mean of the readings is from the class's mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MovingMean {
    name: String,
    columns: Vec<String>,
    /// By column, then class.
    means: Vec<Vec<f64>>,
}

impl Likelihood for MovingMean {
    fn agent(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> Vec<String> {
        self.columns.clone()
    }

    fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        if self.means.iter().any(|means| means.len() != hypotheses) {
            return Err(DetectError::Parameter("each class needs a mean".into()));
        }
        Ok(())
    }

    /// For each column, a fading sum of its readings and a fading count of them.
    fn memory_len(&self) -> usize {
        2 * self.columns.len()
    }

    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]) {
        self.idle(memory, 1);
        evidence.fill(0.0);
        for (column, [sum, count]) in memory.as_chunks_mut().0.iter_mut().enumerate() {
            if !readings[column].is_nan() {
                *sum += readings[column];
                *count += 1.0;
            }
            for (value, mean) in evidence.iter_mut().zip(&self.means[column]) {
                *value -= (*sum - *count * mean).abs();
            }
        }
    }

    fn idle(&self, memory: &mut [f64], rows: u64) {
        for value in memory {
            *value *= KEPT.powf(rows as f64);
        }
    }
}

impl Family for MovingMean {
    const NAME: &'static str = "moving-mean";
    const DESCRIPTION: &'static str = "Each column has a mean per hypothesis.";
}

impl FromLabels for MovingMean {
    fn fit(training: &Training, _: &mut Findings) -> Result<Vec<Self>, DetectError> {
        let mut likelihoods = Vec::new();
        for agent in &training.agents {
            let mut likelihood = Self {
                name: agent.name.to_owned(),
                columns: Vec::new(),
                means: Vec::new(),
            };
            for column in &agent.columns {
                likelihood.columns.push(column.name.clone());
                likelihood.means.push(class_means(column, training));
            }
            likelihoods.push(likelihood);
        }
        Ok(likelihoods)
    }
}

fn class_means(column: &TrainingColumn, training: &Training) -> Vec<f64> {
    let mut means = vec![0.0; training.hypotheses()];
    let mut counts = vec![0.0; training.hypotheses()];
    for (&reading, &label) in column.readings.iter().zip(training.labels) {
        if let Some(label) = label
            && !reading.is_nan()
        {
            counts[label] += 1.0;
            means[label] += (reading - means[label]) / counts[label];
        }
    }
    means
}
