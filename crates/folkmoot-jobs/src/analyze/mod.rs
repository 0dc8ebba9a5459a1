//! `analyze`: error exponents, error probabilities and adaptation times, without simulating.

mod results;

use std::f64::consts::LN_10;
use std::path::PathBuf;

use clap::Args;
use folkmoot::short_list;
use folkmoot::theory::{Exponents, Role, StepError, adaptation_time, optimal_perron};
use folkmoot_files::Input;
use folkmoot_files::names::quoted;
use folkmoot_files::results::TableWriter;
use folkmoot_files::study::Study;
use serde::{Deserialize, Serialize};

pub use self::results::{Results, RunResult};
use crate::context::Context;
use crate::figures::study::{Curves, StudyFigures, theory_curve};
use crate::run::Run;
use crate::study::{OpenStudy, StudyRun};
use crate::summary::ByName;
use crate::{Result, Summary};
use folkmoot_files::results::Field;

/// The options of `analyze`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The study file
    pub study: Input<Study>,
    /// Work out the errors of these agents only, which is quicker on a large network
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub agents: Vec<String>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/analyze)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// Writes `theory.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let open = OpenStudy::read(&options.study, options.encoding.as_deref())?;
    let (study, truth, chosen) = (
        &open.study,
        open.last_truth()?,
        open.chosen_agents(&options.agents)?,
    );
    let policies = open.policies(&[truth])?;
    let runs = open.runs(&policies)?;
    let mut run = Run::start(
        "analyze",
        context,
        options.out.as_deref(),
        &["theory.csv"],
        open.files().iter().map(PathBuf::as_path),
    )?;
    let mut table = run.table(
        "theory.csv",
        vec![
            Field::text("policy"),
            Field::number("delta"),
            Field::count("step"),
            Field::text("agent"),
            Field::number("error_lower"),
            Field::number("error_upper"),
            Field::number("log10_error_lower"),
            Field::number("log10_error_upper"),
            Field::flag("reliable"),
        ],
    )?;

    let counter = monitor.counter(Some((runs.len() * chosen.len()) as u64));
    let (mut results, mut doubtful, mut curves) = (Vec::new(), Vec::new(), Vec::new());
    for study_run in &runs {
        let errors = study_run
            .experiment
            .errors(&chosen, &study_run.experiment.landmarks(), &counter)
            .map_err(|error| open.theory_error(error))?;
        write_curves(table.as_mut(), study, study_run, &chosen, &errors)?;
        let result = run_result(study, study_run, &errors, &mut run.notes);
        doubtful.extend(result.reliable.contains(&false).then(|| study_run.label()));
        results.push(result);
        curves.push(Curves {
            theory: theory_curve(&errors),
            ..Curves::default()
        });
    }
    table.finish()?;

    let exponents = Exponents::new(&study.population, truth);
    let roles: Vec<Role> = (0..study.agents.len())
        .map(|agent| exponents.role(agent))
        .collect();
    let with_role = |role: Role| {
        quoted(
            study
                .agents
                .iter()
                .zip(&roles)
                .filter(|(_, own)| **own == role)
                .map(|(name, _)| name),
        )
    };
    for (opening, list) in [
        (
            "These agents mislead, since on average their evidence does not favour the truth",
            with_role(Role::Misleading),
        ),
        (
            "These agents have no evidence of their own, and only pass messages on",
            with_role(Role::Silent),
        ),
        (
            "Do not trust the errors of these runs, where few observations carry the decision or ties matter",
            short_list(doubtful),
        ),
    ] {
        run.notes
            .extend((!list.is_empty()).then(|| format!("{opening}: {list}.")));
    }
    run.notes.extend(exponents.ceiling().is_infinite().then(
        || "Some agent's evidence never opposes the truth, so the ceiling is infinite (null).",
    ));
    run.notes.extend(open.schedule_notes(&runs));
    run.notes.extend(study.classic.then(|| {
        "Exponents describe adaptive learning as delta tends to 0; the errors are the classic run's."
    }));
    let results = Results {
        hypotheses: study.hypotheses.clone(),
        truth: study.hypotheses[truth].clone(),
        exponent_ceiling: exponents.ceiling(),
        optimal_perron: optimal_perron(&study.population, &[truth]),
        agents: study.agents.clone(),
        chosen_agents: chosen
            .iter()
            .map(|&agent| study.agents[agent].clone())
            .collect(),
        runs: results,
        settings: options.clone(),
        roles,
    };
    let figures = StudyFigures {
        population: &study.population,
        policies: &policies,
        runs: &runs,
        curves: &curves,
        target: None,
    };
    run.report(options, serde_json::json!({ "seed": study.seed }), || {
        figures.figures()
    });
    run.finish(results.headline(), results)
}

fn write_curves(
    table: &mut dyn TableWriter,
    study: &Study,
    run: &StudyRun,
    chosen: &[usize],
    errors: &[Vec<StepError>],
) -> Result<()> {
    for index in 0..errors[0].len() {
        for (&agent, error) in chosen.iter().zip(errors.iter().map(|curve| &curve[index])) {
            let (lower, upper) = (error.log_lower(), error.log_upper());
            run.start_row(table, error.step, &study.agents[agent])?;
            [lower.exp(), upper.exp(), lower / LN_10, upper / LN_10]
                .into_iter()
                .try_for_each(|value| table.number(value))?;
            table.flag(error.is_reliable())?;
            table.end_row()?;
        }
    }
    Ok(())
}

fn run_result(
    study: &Study,
    run: &StudyRun,
    errors: &[Vec<StepError>],
    notes: &mut crate::notes::Notes,
) -> RunResult {
    let (population, experiment) = (&study.population, &run.experiment);
    let (truth, perron) = (experiment.last_stretch().truth, run.policy.perron().shares);
    let exponents = Exponents::new(population, truth);
    let folkmoot::theory::Limiting {
        hypothesis: limiting,
        exponent,
    } = exponents.limiting(&perron);
    let (truth_name, limiting_name) = (&study.hypotheses[truth], &study.hypotheses[limiting]);
    let note = match (exponent.value, exponent.drift < 0.0) {
        (0.0, true) => Some(format!(
            "Under `{}`, `{truth_name}` cannot be learnt: `{limiting_name}` wins.",
            run.name
        )),
        (0.0, false) => Some(format!(
            "Under `{}`, `{truth_name}` cannot be learnt: `{limiting_name}` ties with it.",
            run.name
        )),
        (f64::INFINITY, _) => Some(format!(
            "Under `{}`, no evidence can outweigh the truth, so the exponent is infinite (null).",
            run.name
        )),
        _ => None,
    };
    if let Some(note) = note {
        notes.push_once(note);
    }

    let steady = experiment.steady_from().is_some();
    let each = |value: &dyn Fn(&StepError) -> f64| {
        errors
            .iter()
            .filter_map(|curve| curve.last())
            .map(value)
            .collect::<Vec<f64>>()
    };
    let wrong = || {
        population
            .others(truth)
            .map(|other| study.hypotheses[other].clone())
    };
    let pairwise = |convert: fn(f64) -> f64| {
        ByName(
            wrong()
                .enumerate()
                .map(|(index, name)| {
                    (
                        name,
                        each(&|error| convert(error.pairwise[index].log_probability)),
                    )
                })
                .collect(),
        )
    };
    RunResult {
        policy: run.name.to_owned(),
        delta: run.delta,
        steps: experiment.steps(),
        truth: truth_name.clone(),
        mixing_rate: run.policy.mixing_rate().value,
        learnable: exponent.value > 0.0,
        exponent: exponent.value,
        exponents: ByName(
            wrong()
                .zip(
                    population
                        .others(truth)
                        .map(|other| exponents.of(&perron, other).value),
                )
                .collect(),
        ),
        limiting_hypothesis: limiting_name.clone(),
        contributions: exponents.contributions(&perron, limiting),
        share_of_ceiling: Some(exponents.ceiling())
            .filter(|ceiling| ceiling.is_normal())
            .map(|ceiling| exponent.value / ceiling),
        adaptation_time: run.delta.map(|delta| adaptation_time(delta, study.epsilon)),
        measured_adaptation_time: experiment
            .adaptation_time_of(errors, study.epsilon)
            .filter(|_| exponent.value > 0.0),
        pairwise_error: pairwise(f64::exp),
        log10_pairwise_error: pairwise(|log| log / LN_10),
        error_lower: each(&|error| error.log_lower().exp()),
        error_upper: each(&|error| error.log_upper().exp()),
        log10_error_lower: each(&|error| error.log_lower() / LN_10),
        log10_error_upper: each(&|error| error.log_upper() / LN_10),
        reliable: errors
            .iter()
            .filter_map(|curve| curve.last())
            .map(StepError::is_reliable)
            .collect(),
        steady,
        perron,
    }
}
