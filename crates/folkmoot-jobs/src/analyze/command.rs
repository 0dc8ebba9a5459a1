//! The steps of `analyze`: load a study, work out each run, and present them.

use std::f64::consts::LN_10;
use std::path::PathBuf;

use folkmoot::theory::{Exponents, StepError, optimal_perron};
use folkmoot_files::Result;
use folkmoot_files::results::{Field, TableWriter};
use folkmoot_files::study::Study;

use super::notes::{note_exponent, note_study};
use super::options::Options;
use super::results::{Results, RunExponents, RunResult};
use crate::context::Context;
use crate::figures::study::{Curves, StudyFigures, theory_curve};
use crate::monitor::Monitor;
use crate::run::{Outputs, Run};
use crate::study::{OpenStudy, StudyRun};
use crate::summary::Summary;

const TABLE: &str = "theory.csv";

/// Writes `theory.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;

    let open = OpenStudy::read(&options.study, options.encoding.as_deref())?;
    let truth = open.last_truth()?;
    let chosen = open.chosen_agents(&options.agents)?;
    let policies = open.policies(&[truth])?;
    let study_runs = open.runs(&policies)?;
    let outputs = Outputs {
        command: "analyze",
        out: options.out.as_deref(),
        files: &[TABLE],
        no_report: options.no_report,
    };
    let mut run = Run::start(outputs, context, open.files().iter().map(PathBuf::as_path))?;

    let analysis = analyse_runs(&open, &study_runs, &chosen, monitor, &mut run)?;
    let results = summarise(options, &open.study, truth, &chosen, analysis.results);

    note_study(&mut run.notes, &open, &study_runs, &results);
    let figures = StudyFigures {
        population: &open.study.population,
        policies: &policies,
        runs: &study_runs,
        curves: &analysis.curves,
        target: None,
    };
    let used = serde_json::json!({ "seed": open.study.seed });
    run.report(options, used, || figures.figures());
    run.finish(results.headline(), results)
}

/// What is kept of each run.
#[derive(Default)]
struct Analysis {
    results: Vec<RunResult>,
    curves: Vec<Curves>,
}

/// Works out the chosen agents' errors. Each run's go to the table at once, so that only one run's
/// are ever in memory.
fn analyse_runs(
    open: &OpenStudy,
    study_runs: &[StudyRun],
    chosen: &[usize],
    monitor: Monitor,
    run: &mut Run,
) -> Result<Analysis> {
    let study = &open.study;
    let mut table = run.table(TABLE, fields())?;
    let proceed = monitor.counter(Some((study_runs.len() * chosen.len()) as u64));

    let mut analysis = Analysis::default();
    for study_run in study_runs {
        let experiment = &study_run.experiment;
        let errors = experiment
            .errors(chosen, &experiment.landmarks(), &proceed)
            .map_err(|error| open.theory_error(error))?;
        write_rows(table.as_mut(), study, study_run, chosen, &errors)?;

        let exponents = RunExponents::new(study, study_run);
        note_exponent(&mut run.notes, study, study_run.name, &exponents);
        let result = RunResult::new(study, study_run, exponents, &errors);
        analysis.results.push(result);
        analysis.curves.push(Curves {
            theory: theory_curve(&errors),
            ..Curves::default()
        });
    }
    table.finish()?;
    Ok(analysis)
}

fn fields() -> Vec<Field> {
    StudyRun::fields([
        Field::number("error_lower"),
        Field::number("error_upper"),
        Field::number("log10_error_lower"),
        Field::number("log10_error_upper"),
        Field::flag("reliable"),
    ])
}

/// One run's rows, by step and then by agent.
fn write_rows(
    table: &mut dyn TableWriter,
    study: &Study,
    study_run: &StudyRun,
    chosen: &[usize],
    errors: &[Vec<StepError>],
) -> Result<()> {
    let points = errors[0].len();
    for point in 0..points {
        for (&agent, curve) in chosen.iter().zip(errors) {
            let error = &curve[point];
            let log_lower = error.log_lower();
            let log_upper = error.log_upper();

            study_run.start_row(table, error.step, &study.agents[agent])?;
            table.number(log_lower.exp())?;
            table.number(log_upper.exp())?;
            table.number(log_lower / LN_10)?;
            table.number(log_upper / LN_10)?;
            table.flag(error.is_reliable())?;
            table.end_row()?;
        }
    }
    Ok(())
}

/// Puts the runs together with what holds for the study under any policy.
fn summarise(
    options: &Options,
    study: &Study,
    truth: usize,
    chosen: &[usize],
    runs: Vec<RunResult>,
) -> Results {
    let exponents = Exponents::new(&study.population, truth);
    let roles = (0..study.agents.len()).map(|agent| exponents.role(agent));
    let chosen_names = chosen.iter().map(|&agent| study.agents[agent].clone());
    Results {
        hypotheses: study.hypotheses.clone(),
        truth: study.hypotheses[truth].clone(),
        exponent_ceiling: exponents.ceiling(),
        optimal_perron: optimal_perron(&study.population, &[truth]),
        roles: roles.collect(),
        agents: study.agents.clone(),
        chosen_agents: chosen_names.collect(),
        runs,
        settings: options.clone(),
    }
}
