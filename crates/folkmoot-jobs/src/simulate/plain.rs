//! The plain estimator over a study's runs.

use folkmoot::limits;
use folkmoot::simulate::{Counts, Estimate, Plain, SimulateError};
use folkmoot_report::Trace;

use super::{Job, PlainDetail, RunResult};
use crate::figures::study::Curves;
use crate::run::Run;
use crate::{Result, probability};
use folkmoot_files::results::Field;

/// Returns the number of trials done, and each run's result. `curves` get some of the steps before the last.
pub(super) fn run(
    job: &Job,
    run: &mut Run,
    curves: &mut [Curves],
) -> Result<(u64, Vec<RunResult>)> {
    let (study, places) = (&job.open.study, 0..job.chosen.len());
    if job
        .runs
        .iter()
        .map(|run| run.experiment.steps())
        .sum::<u64>()
        .saturating_mul(places.len() as u64)
        > limits::SIMULATED_CELLS
    {
        return Err(job.error(SimulateError::TooLarge));
    }
    let build = job.runs.iter().map(|run| {
        Plain::new(run.experiment, job.chosen, job.seed).map_err(|error| job.error(error))
    });
    let estimators: Vec<Plain> = build.collect::<Result<_>>()?;

    // Several batches a thread in each wave keep the threads evenly busy.
    let grain = 4 * estimators[0].grain() * rayon::current_num_threads() as u64;
    let cost = estimators.iter().map(Plain::trial_cost).sum();
    let (done, counts) = job.gather(
        grain,
        cost,
        |run, trials| estimators[run].run(trials),
        Counts::merge,
    )?;

    let (mut table, mut results) = (
        run.table(
            "errors.csv",
            vec![
                Field::text("policy"),
                Field::number("delta"),
                Field::count("step"),
                Field::text("agent"),
                Field::number("error"),
                Field::number("standard_error"),
                Field::number("upper_limit"),
            ],
        )?,
        Vec::new(),
    );
    for ((study_run, plain), counts) in job.runs.iter().zip(&estimators).zip(&counts) {
        let steps = study_run.experiment.steps();
        for (step, place) in
            (1..=steps).flat_map(|step| places.clone().map(move |place| (step, place)))
        {
            let Estimate {
                error,
                standard_error,
                upper_limit,
            } = counts.estimate(step, place);
            study_run.start_row(table.as_mut(), step, &study.agents[job.chosen[place]])?;
            table.number_row([error, standard_error, upper_limit])?;
        }
        let log_mean = |step: u64, value: fn(Estimate) -> f64| {
            (places
                .clone()
                .map(|place| value(counts.estimate(step, place)))
                .sum::<f64>()
                / places.len() as f64)
                .log10()
        };
        let point = |step: u64| {
            (
                step as f64,
                log_mean(step, |estimate| estimate.error),
                log_mean(step, |estimate| estimate.standard_error),
            )
        };
        curves[results.len()].simulated = (1..steps)
            .step_by(steps.div_ceil(30) as usize)
            .map(point)
            .collect();
        let traced =
            (1..=steps).map(|step| (step as f64, log_mean(step, |estimate| estimate.error)));
        curves[results.len()].traced = traced.collect::<Trace>().points();
        let last = |value: fn(Estimate) -> f64| {
            places
                .clone()
                .map(|place| value(counts.estimate(steps, place)))
                .collect::<Vec<f64>>()
        };
        results.push(RunResult {
            error: last(|estimate| estimate.error),
            standard_error: last(|estimate| estimate.standard_error),
            log10_error: last(|estimate| estimate.error.log10()),
            log10_standard_error: last(|estimate| estimate.standard_error.log10()),
            measured_adaptation_time: plain.measured_adaptation_time(counts, study.epsilon),
            plain: Some(PlainDetail {
                upper_limit: last(|estimate| estimate.upper_limit),
            }),
            ..RunResult::empty(study, study_run)
        });
    }
    table.finish()?;
    let unseen = results.iter().find_map(|result| {
        Some(
            result.plain.as_ref()?.upper_limit
                [result.error.iter().position(|&error| error == 0.0)?],
        )
    });
    run.notes.extend(unseen.map(|limit| {
        format!(
            "Where no error was seen, it is below {} with 95% confidence. --method rare can measure it.",
            probability(limit.log10())
        )
    }));
    Ok((done, results))
}
