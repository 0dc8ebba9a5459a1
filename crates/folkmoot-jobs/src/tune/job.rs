//! `tune` from its options to its summary.

use folkmoot::{Setting, message};
use folkmoot_files::results::Field;
use folkmoot_files::table::Continuation;
use folkmoot_files::{Error, Result};
use serde_json::json;

use super::options::Options;
use super::results::{Best, Results, RunResult};
use super::trials::{self, Trial};
use crate::context::Context;
use crate::detect::load::Inputs;
use crate::detect::rows::SensorRows;
use crate::figures::tune::figures;
use crate::flags;
use crate::run::{Outputs, Run};
use crate::summary::Summary;

const TUNING: &str = "tuning.csv";

/// Writes `tuning.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    trials::check(options)?;

    let context = context.into();
    let monitor = context.monitor;
    let outputs = Outputs {
        command: "tune",
        out: options.out.as_deref(),
        files: &[TUNING],
        no_report: options.no_report,
    };
    let mut run = Run::start(outputs, context, options.files())?;

    let inputs = Inputs {
        table: &options.table,
        likelihoods: &options.likelihoods,
        reading: &options.reading,
        saved_agents: &[],
        continuation: Continuation::Whole,
        saved_times: None,
    };
    let (sensors, mut rows) = inputs.load(monitor, &mut run.notes)?;
    if !rows.has_labels() {
        return Err(no_labels(&rows));
    }

    let mut trials = trials::set_up(options, &sensors)?;
    trials::run_all(&mut trials, &sensors, &mut rows, monitor)?;

    present(options, &trials, &rows, run)
}

fn no_labels(rows: &SensorRows) -> Error {
    rows.series.table.error(message!(
        "tuning needs labelled rows; name their column with ",
        Setting::named("label")
    ))
}

/// Writes the table, the report and the summary.
fn present(
    options: &Options,
    trials: &[Trial],
    rows: &SensorRows,
    mut run: Run,
) -> Result<Summary<Results>> {
    let mut runs = Vec::new();
    for trial in trials {
        runs.push(trial.result().ok_or_else(|| no_labels(rows))?);
    }
    write_table(&runs, &mut run)?;

    let results = Results {
        best: best(options, trials, &runs),
        runs,
        labelled_rows: trials[0].labelled_rows(),
        columns: rows.columns.clone(),
        settings: options.clone(),
    };

    let notes = &mut run.notes;
    rows.add_closing_notes(notes);
    if results.best.run.mean_delay.is_none() {
        notes.push(
            "The label never changes in these rows, which favours the smallest delta or \
             switching rate.",
        );
    }
    notes.push(
        "The best of many runs looks a little better on these rows than it will on new ones.",
    );

    run.report(options, json!({ "seed": options.seed() }), || {
        let points: Vec<_> = results.runs.iter().map(RunResult::point).collect();
        figures(&points, &results.best.run.point())
    });
    run.finish(results.headline(), results)
}

fn write_table(results: &[RunResult], run: &mut Run) -> Result<()> {
    let fields = vec![
        Field::text("policy"),
        Field::number("delta"),
        Field::number("worst_balanced_accuracy"),
        Field::number("mean_balanced_accuracy"),
        Field::number("mean_delay"),
        Field::text("fusion"),
        Field::number("switch_rate"),
    ];
    let mut table = run.table(TUNING, fields)?;
    for result in results {
        table.text(&result.policy)?;
        table.number(result.delta.unwrap_or(f64::NAN))?;
        table.number(result.worst_balanced_accuracy)?;
        table.number(result.mean_balanced_accuracy)?;
        table.number(result.mean_delay.unwrap_or(f64::NAN))?;
        table.text(result.fusion.word())?;
        table.number(result.switch_rate.unwrap_or(f64::NAN))?;
        table.end_row()?;
    }
    table.finish()
}

/// The first trial that no other beats, and the command line that repeats it.
fn best(options: &Options, trials: &[Trial], results: &[RunResult]) -> Best {
    let mut winner = 0;
    for (index, result) in results.iter().enumerate() {
        if result.beats(&results[winner]) {
            winner = index;
        }
    }

    let flags = trials[winner].flags.clone();
    let mut command = vec![
        "folkmoot detect".to_owned(),
        flags::path(options.table.name()),
        flags::of(&options.likelihoods),
        flags::of(&options.reading),
        flags.clone(),
    ];
    command.retain(|part| !part.is_empty());

    Best {
        run: results[winner].clone(),
        flags,
        command: command.join(" "),
    }
}
