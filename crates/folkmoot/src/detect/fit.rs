//! Fitting a model to labelled rows.

use super::error::DetectError;
use super::likelihood::{DEFAULT_FAMILY, Family, FamilyTask, with_family};
use super::model::Model;
use super::training::{Findings, Training, TrainingColumn};

/// A class with fewer training rows than this is fitted, but poorly.
pub const FEW_ROWS: usize = 30;

/// A model, with what fitting it found in the data.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// The model. Agents are in order of first appearance.
    pub model: Model,
    /// The training rows of each hypothesis.
    pub class_rows: Vec<usize>,
    /// What the user should be told of the data.
    pub findings: Findings,
}

/// Fits the default family of likelihoods. `labels` holds each row's index into `hypotheses`.
pub fn fit(
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[usize],
) -> Result<Fitted, DetectError> {
    fit_named(DEFAULT_FAMILY, columns, hypotheses, labels)
}

/// Fits one of [`FAMILIES`](super::likelihood::FAMILIES).
pub fn fit_named(
    family: &str,
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[usize],
) -> Result<Fitted, DetectError> {
    let task = FitTask {
        columns,
        hypotheses,
        labels,
    };
    with_family(family, task)?
}

/// Fits any family, which may be one of the caller's own.
pub fn fit_family<F: Family>(
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[usize],
) -> Result<Fitted, DetectError> {
    let training = Training::new(columns, &hypotheses, labels)?;
    let mut findings = Findings::default();
    let likelihoods = F::fit(&training, &mut findings)?;

    Ok(Fitted {
        model: Model::new(hypotheses, likelihoods)?,
        class_rows: training.class_rows,
        findings,
    })
}

struct FitTask<'a> {
    columns: &'a [TrainingColumn],
    hypotheses: Vec<String>,
    labels: &'a [usize],
}

impl FamilyTask for FitTask<'_> {
    type Output = Result<Fitted, DetectError>;

    fn run<F: Family>(self) -> Self::Output {
        fit_family::<F>(self.columns, self.hypotheses, self.labels)
    }
}
