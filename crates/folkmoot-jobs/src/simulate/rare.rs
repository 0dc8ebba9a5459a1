//! The rare-event estimator over a study's runs.

use std::f64::consts::LN_10;

use folkmoot::short_list;
use folkmoot::simulate::{Rare, RareEstimate, Weights};

use super::{Job, RareDetail, RunResult};
use crate::run::Run;
use crate::{Error, Result};
use folkmoot_files::results::Field;

/// A wave gives each tilt this many batches, which share the work of tilting each step's laws.
const BATCHES_PER_WAVE: u64 = 8;

/// Returns the number of trials done, and each run's result.
pub(super) fn run(job: &Job, run: &mut Run) -> Result<(u64, Vec<RunResult>)> {
    let (study, proceed) = (&job.open.study, job.monitor.counter(None));
    let build = job.runs.iter().map(|run| {
        Rare::new(run.experiment, job.chosen, job.seed, &proceed).map_err(|error| job.error(error))
    });
    let estimators: Vec<Rare> = build.collect::<Result<_>>()?;
    let least = estimators.iter().map(Rare::least_trials).max().unwrap_or(0);
    let too_few = || {
        Error::input(format!(
            "--method rare needs at least {least} trials here; give more, or name a few agents with --agents"
        ))
    };
    if job.trials < least {
        return Err(too_few());
    }

    let grain = BATCHES_PER_WAVE * estimators.iter().map(Rare::grain).max().unwrap_or(1);
    let cost = estimators.iter().map(Rare::trial_cost).sum();
    let (done, weights) = job.gather(
        grain,
        cost,
        |run, trials| estimators[run].run(trials),
        Weights::merge,
    )?;

    let (mut table, mut results, mut doubtful) = (
        run.table(
            "errors.csv",
            vec![
                Field::text("policy"),
                Field::number("delta"),
                Field::count("step"),
                Field::text("agent"),
                Field::number("error"),
                Field::number("standard_error"),
                Field::number("log10_error"),
                Field::number("effective_sample_size"),
            ],
        )?,
        Vec::new(),
        Vec::new(),
    );
    for (study_run, weights) in job.runs.iter().zip(&weights) {
        let estimates: Vec<RareEstimate> = (0..job.chosen.len())
            .map(|place| weights.estimate(place))
            .collect::<Option<_>>()
            .ok_or_else(too_few)?;
        for (
            &agent,
            &RareEstimate {
                log_error,
                log_standard_error,
                effective_sample_size,
                ..
            },
        ) in job.chosen.iter().zip(&estimates)
        {
            study_run.start_row(
                table.as_mut(),
                study_run.experiment.steps(),
                &study.agents[agent],
            )?;
            table.number_row([
                log_error.exp(),
                log_standard_error.exp(),
                log_error / LN_10,
                effective_sample_size,
            ])?;
        }
        let each =
            |value: fn(&RareEstimate) -> f64| estimates.iter().map(value).collect::<Vec<f64>>();
        let reliable: Vec<bool> = estimates.iter().map(|estimate| estimate.reliable).collect();
        doubtful.extend(reliable.contains(&false).then(|| study_run.label()));
        results.push(RunResult {
            error: each(|estimate| estimate.log_error.exp()),
            standard_error: each(|estimate| estimate.log_standard_error.exp()),
            log10_error: each(|estimate| estimate.log_error / LN_10),
            log10_standard_error: each(|estimate| estimate.log_standard_error / LN_10),
            rare: Some(RareDetail {
                effective_sample_size: each(|estimate| estimate.effective_sample_size),
                reliable,
            }),
            ..RunResult::empty(study, study_run)
        });
    }
    table.finish()?;
    run.notes.extend((!doubtful.is_empty()).then(|| {
        format!("Do not trust these runs, where some estimate rests on under 100 effective trials; give more, unless `analyze` finds that error impossible: {}.", short_list(doubtful))
    }));
    Ok((done, results))
}
