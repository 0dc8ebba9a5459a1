//! Fitting an alarm to normal rows alone.

use rayon::prelude::*;

use super::detector::Detector;
use super::error::DetectError;
use super::fit::Fitted;
use super::fusion::{Readout, Relay};
use super::likelihood::normal::{HYPOTHESES, NormalFit, fit_agent};
use super::model::Model;
use super::statistics::{decimals_for, quantile, rounded};
use super::training::{Findings, Training, TrainingColumn};
use crate::limits;

/// The share of normal rows on which an alarm may sound, unless another is asked for.
pub const DEFAULT_FALSE_ALARMS: f64 = 0.01;

/// The normal rows that an alarm needs.
const MIN_ROWS: usize = 30;

/// Fits an alarm that sounds on about this share of rows like these, which are in order of time.
pub fn fit_normal(columns: &[TrainingColumn], false_alarms: f64) -> Result<Fitted, DetectError> {
    if !(false_alarms > 0.0 && false_alarms < 1.0) {
        return Err(DetectError::FalseAlarms(false_alarms));
    }
    let rows = columns.first().map_or(0, |column| column.readings.len());
    let mut fitted = fit_rows(columns, rows, false_alarms)?;

    // The threshold came from all the folds, so none of them can show how it holds up later.
    let early_rows = rows - rows / Training::FOLDS;
    let mut early = columns.to_vec();
    for column in &mut early {
        column.readings.truncate(early_rows);
    }
    if let Ok(early) = fit_rows(&early, early_rows, false_alarms) {
        try_late_rows(&early.model, columns, early_rows, &mut fitted.findings)?;
    }
    Ok(fitted)
}

fn fit_rows(
    columns: &[TrainingColumn],
    rows: usize,
    false_alarms: f64,
) -> Result<Fitted, DetectError> {
    let too_few = |rows| DetectError::FewNormalRows {
        rows,
        needed: MIN_ROWS,
    };
    if rows < MIN_ROWS {
        return Err(too_few(rows));
    }
    let labels = vec![Some(0); rows];
    let training = Training::new(columns, &[HYPOTHESES[0].to_owned()], &labels)?;
    for agent in &training.agents {
        if agent.columns.len() > limits::ALARM_COLUMNS {
            let columns = agent.columns.len();
            let agent = agent.name.to_owned();
            return Err(DetectError::AlarmColumns { agent, columns });
        }
    }

    let agents = training.agents.par_iter();
    let fits = agents.map(|agent| fit_agent(agent, &training, false_alarms));
    let fits: Vec<NormalFit> = fits.collect::<Result<_, _>>()?;

    let mut sums = held_out_sums(&fits, rows);
    if sums.len() < MIN_ROWS {
        return Err(too_few(sums.len()));
    }
    // Agents that are silent, or whose columns never vary, add 1 each, and that must not sound it.
    let least = fits.len() as f64 + 0.01;
    let threshold = quantile(&mut sums, 1.0 - false_alarms).max(least);
    let threshold = rounded(threshold, decimals_for(threshold));

    let mut findings = Findings::default();
    let mut likelihoods = Vec::new();
    for fit in fits {
        likelihoods.push(fit.likelihood);
        findings.extend(fit.findings);
    }
    let model = Model::new(HYPOTHESES.map(str::to_owned).to_vec(), likelihoods)?;
    Ok(Fitted {
        model: model.for_relay(Some(Readout::Alarm { threshold }), Vec::new())?,
        class_rows: vec![rows, 0],
        findings,
    })
}

/// The sum of the agents' distances at each row where any has one. A silent agent adds its usual 1.
fn held_out_sums(fits: &[NormalFit], rows: usize) -> Vec<f64> {
    let mut sums = Vec::new();
    for row in 0..rows {
        let distances = fits.iter().map(|fit| fit.held_out[row]);
        if !distances.clone().all(f64::is_nan) {
            sums.push(
                distances
                    .map(|own| if own.is_nan() { 1.0 } else { own })
                    .sum(),
            );
        }
    }
    sums
}

/// Finds how many of the decided rows from `start` on are abnormal to agents who hear everyone.
fn try_late_rows(
    model: &Model,
    columns: &[TrainingColumn],
    start: usize,
    findings: &mut Findings,
) -> Result<(), DetectError> {
    let Some(readout) = model.readout() else {
        return Ok(());
    };
    let relay = Relay::new(model.agents().len(), HYPOTHESES.len(), readout);
    let mut detector = Detector::relaying_at_once(relay)?;

    let in_order = model.in_order(columns);

    let mut decided = [0_u32; HYPOTHESES.len()];
    let mut evidence = Vec::new();
    let mut was_sounding = false;
    for row in start..in_order[0].len() {
        let readings: Vec<f64> = in_order.iter().map(|column| column[row]).collect();
        detector.read(model, &readings, &mut evidence)?;
        detector.step(&evidence)?;
        let decision = detector.agents()[0].decision();
        if let Some(decision) = decision {
            decided[decision] += 1;
        }
        let is_sounding = decision == Some(1);
        findings.late_alarm_spells += u64::from(is_sounding && !was_sounding);
        was_sounding = is_sounding;
    }

    let [normal, abnormal] = decided.map(f64::from);
    findings.late_false_alarms = (normal + abnormal > 0.0).then(|| abnormal / (normal + abnormal));
    Ok(())
}
