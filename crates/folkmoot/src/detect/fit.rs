//! Fitting a model to labelled rows.

use rayon::prelude::*;

use super::error::{DetectError, check_hypotheses};
use super::fusion::{EVIDENCE_FLOOR, Guard, Readout, level_scores};
use super::likelihood::gaussian::GaussianLikelihood;
use super::likelihood::{DEFAULT_FAMILY, Family, FamilyTask, FromLabels, Likelihood, with_family};
use super::model::{AgentModel, Model};
use super::statistics::{decimals_for, rounded};
use super::training::{Findings, Training, TrainingAgent, TrainingColumn};

/// A class with fewer training rows than this is fitted, but poorly.
pub const FEW_ROWS: usize = 30;

/// With fewer labelled rows than this, tables say so little that Gaussians are the default.
pub const MIN_TABLE_ROWS: usize = 50;
/// So they are with more readings than this, since fitting tables takes 32 bytes for each.
const MAX_TABLE_READINGS: usize = 100_000_000;
/// And with more columns times hypotheses than this, since the model would be too large to store.
const MAX_TABLE_SCORES: usize = 50_000;

/// With more hypotheses than this there are no guards, since each holds their square in numbers.
const MAX_GUARDED_HYPOTHESES: usize = 100;

/// How to fit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recipe<'a> {
    /// One of [`FAMILIES`](super::likelihood::FAMILIES). With none it is the default, or Gaussians
    /// if the rows are too few or too many, or [look shuffled](Training::looks_shuffled).
    pub family: Option<&'a str>,
    /// Whether each agent's fit must depend on its own columns alone.
    pub is_private: bool,
}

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

/// Fits a model to rows in order of time. `labels` holds each row's index into `hypotheses`.
pub fn fit(
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[Option<usize>],
    recipe: Recipe,
) -> Result<Fitted, DetectError> {
    let mut task = FitTask::new(columns, hypotheses, labels)?;
    task.training.is_private = recipe.is_private;

    let rows: usize = task.training.class_rows.iter().sum();
    let suits_tables = rows >= MIN_TABLE_ROWS
        && columns.len() * labels.len() <= MAX_TABLE_READINGS
        && columns.len() * (1 + task.hypotheses.len()) <= MAX_TABLE_SCORES
        && !task.training.looks_shuffled();
    let family = match recipe.family {
        Some(family) => family,
        None if suits_tables => DEFAULT_FAMILY,
        None => GaussianLikelihood::NAME,
    };
    with_family(family, task)?
}

/// Fits any family, which may be one of the caller's own.
pub fn fit_family<F: FromLabels>(
    columns: &[TrainingColumn],
    hypotheses: Vec<String>,
    labels: &[Option<usize>],
) -> Result<Fitted, DetectError> {
    FitTask::new(columns, hypotheses, labels)?.run::<F>()
}

struct FitTask<'a> {
    training: Training<'a>,
    hypotheses: Vec<String>,
}

impl<'a> FitTask<'a> {
    fn new(
        columns: &'a [TrainingColumn],
        hypotheses: Vec<String>,
        labels: &'a [Option<usize>],
    ) -> Result<Self, DetectError> {
        check_hypotheses(hypotheses.len())?;
        let training = Training::new(columns, &hypotheses, labels)?;
        Ok(Self {
            training,
            hypotheses,
        })
    }
}

impl FamilyTask for FitTask<'_> {
    type Output = Result<Fitted, DetectError>;

    fn run<F: FromLabels>(self) -> Self::Output {
        let Self {
            training,
            hypotheses,
        } = self;
        let mut findings = Findings {
            is_shuffled: training.looks_shuffled(),
            ..Findings::default()
        };
        let likelihoods = F::fit(&training, &mut findings)?;
        let model = Model::new(hypotheses, likelihoods)?;

        // Shuffled rows show neither how often the label changes nor how long scores stay odd.
        let mut readout = None;
        let mut guards = Vec::new();
        if !findings.is_shuffled {
            let rate = training.switch_rate();
            let switch_rate = rounded(rate, decimals_for(rate));
            readout = Some(Readout::Filter { switch_rate });
        }
        if !findings.is_shuffled && training.hypotheses() <= MAX_GUARDED_HYPOTHESES {
            let agents = model.agents().par_iter().zip(&training.agents);
            let guard =
                |(own, agent): (&AgentModel, _)| fit_guard(own.likelihood(), agent, &training);
            guards = agents.map(guard).collect();
        }

        Ok(Fitted {
            model: model.for_relay(readout, guards)?,
            class_rows: training.class_rows,
            findings,
        })
    }
}

/// Runs an agent's likelihood over the training rows, to see what its scores are like.
fn fit_guard(likelihood: &dyn Likelihood, agent: &TrainingAgent, training: &Training) -> Guard {
    let hypotheses = training.hypotheses();
    let mut memory = vec![0.0; likelihood.memory_len()];
    let mut readings = Vec::new();
    let mut scores = vec![0.0; training.labels.len() * hypotheses];
    for (row, own) in scores.chunks_mut(hypotheses).enumerate() {
        readings.clear();
        readings.extend(agent.columns.iter().map(|column| column.readings[row]));
        likelihood.evidence(&readings, &mut memory, own);
        level_scores(own, EVIDENCE_FLOOR);
    }
    Guard::fit(&scores, training.labels, &training.class_rows)
}
