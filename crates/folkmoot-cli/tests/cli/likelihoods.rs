//! Every family of likelihoods, through a model file, a state and live agents.

#[path = "../../../folkmoot/tests/core/moving_mean.rs"]
mod moving_mean;

use std::ops::Range;

use folkmoot::detect::likelihood::FAMILIES;
use folkmoot::detect::{Model, Recipe, TrainingColumn, fit, fit_family};
use folkmoot_jobs::{Input, ModelFile, Monitor, detect};

use self::moving_mean::MovingMean;
use crate::support::Sandbox;

const ROWS: usize = 120;
/// Each column's name, after its agent's.
const COLUMNS: [(&str, &str); 4] = [("a", "a1"), ("a", "a2"), ("b", "b1"), ("c", "c1")];
const HYPOTHESES: [&str; 2] = ["calm", "leak"];

fn label(row: usize) -> usize {
    row / 20 % 2
}

/// A noisy copy of the label. Some are missing, and rows 50 to 52 have none at all.
fn reading(row: usize, column: usize) -> f64 {
    let noise = (((row * COLUMNS.len() + column).pow(2)) as f64).sin();
    if noise.abs() < 0.1 || (50..53).contains(&row) {
        return f64::NAN;
    }
    label(row) as f64 + noise
}

fn training_columns() -> Vec<TrainingColumn> {
    let mut columns = Vec::new();
    for (column, (agent, name)) in COLUMNS.into_iter().enumerate() {
        columns.push(TrainingColumn {
            name: name.into(),
            agent: agent.into(),
            readings: (0..ROWS).map(|row| reading(row, column)).collect(),
        });
    }
    columns
}

fn hypotheses() -> Vec<String> {
    HYPOTHESES.map(String::from).to_vec()
}

fn labels() -> Vec<Option<usize>> {
    (0..ROWS).map(label).map(Some).collect()
}

fn built_in_models() -> Vec<Model> {
    let mut models = Vec::new();
    for family in FAMILIES {
        let recipe = Recipe {
            family: Some(family),
            is_private: false,
        };
        let fitted = fit(&training_columns(), hypotheses(), &labels(), recipe);
        models.push(fitted.unwrap().model);
    }
    models
}

fn model_with_memory(columns: &[TrainingColumn]) -> Model {
    let fitted = fit_family::<MovingMean>(columns, hypotheses(), &labels());
    fitted.unwrap().model
}

fn file_of(model: &Model) -> ModelFile {
    ModelFile {
        label: Some("state".into()),
        ..ModelFile::new(model.clone())
    }
}

fn write_table(sandbox: &Sandbox, rows: Range<usize>) {
    let mut text = "time,state,a1,a2,b1,c1\n".to_owned();
    for row in rows {
        text += &format!("{row},{}", HYPOTHESES[label(row)]);
        for column in 0..COLUMNS.len() {
            text += &format!(",{}", reading(row, column));
        }
        text += "\n";
    }
    sandbox.write("table.csv", text);
}

/// Runs `detect` on some rows with a state and a model in memory, and returns their beliefs.
fn resume(
    sandbox: &Sandbox,
    model: &Model,
    rows: Range<usize>,
) -> folkmoot_jobs::Result<Vec<Vec<String>>> {
    write_table(sandbox, rows);
    let mut options = detect::Options {
        table: sandbox.path("table.csv").into(),
        out: Some(sandbox.path("out")),
        beliefs: true,
        no_report: true,
        ..Default::default()
    };
    options.likelihoods.model = Some(Input::memory("<model>", file_of(model)));
    options.network.graph = Some("path".into());
    options.resuming.state = Some(sandbox.path("state"));

    detect::run(&options, Monitor::SILENT)?;
    Ok(sandbox.rows("out/beliefs.csv").split_off(1))
}

#[test]
fn overlapping_runs_of_a_state_equal_one_run() {
    let mut models = built_in_models();
    models.push(model_with_memory(&training_columns()));

    for model in models {
        let uncut = resume(&Sandbox::new(), &model, 0..ROWS).unwrap();

        // The agents of the model may also come in another order.
        let reversed = model.select(&[2, 1, 0]).unwrap();
        let sandbox = Sandbox::new();
        for (model, rows) in [
            (&model, 0..30),
            (&model, 30..51),
            (&model, 40..70),
            (&reversed, 60..90),
            (&model, 0..ROWS),
        ] {
            let beliefs = resume(&sandbox, model, rows.clone()).unwrap();
            assert_eq!(beliefs, uncut[rows], "{}", model.family());
        }
    }
}

#[test]
fn a_model_of_another_family_is_refused() {
    let sandbox = Sandbox::new();
    resume(&sandbox, &model_with_memory(&training_columns()), 0..30).unwrap();

    for other in built_in_models() {
        let error = resume(&sandbox, &other, 30..40).unwrap_err().to_string();
        assert!(error.contains("have used a `moving-mean` model"), "{error}");
    }
}

#[test]
fn a_column_keeps_its_memory_when_the_model_has_it_in_another_place() {
    let mut columns = training_columns();
    let model = model_with_memory(&columns);
    let uncut = resume(&Sandbox::new(), &model, 0..40).unwrap();

    let sandbox = Sandbox::new();
    resume(&sandbox, &model, 0..30).unwrap();
    columns.swap(0, 1);
    let swapped = resume(&sandbox, &model_with_memory(&columns), 30..40).unwrap();
    assert_eq!(swapped, uncut[30..]);
}

#[test]
fn live_agents_equal_the_recorded_run() {
    let job = "detect table.csv --model model.toml --graph path --beliefs --no-report";
    for model in built_in_models() {
        let sandbox = Sandbox::new();
        write_table(&sandbox, 0..ROWS);
        sandbox.write("model.toml", file_of(&model).to_toml().unwrap());
        sandbox.printed(&format!("{job} --out recorded"));
        sandbox.printed(&format!("{job} --out live --live"));

        for column in ["a:leak", "b:leak", "c:leak"] {
            let recorded = sandbox.column("recorded/beliefs.csv", column);
            let live = sandbox.column("live/beliefs.csv", column);
            assert_eq!(live.len(), ROWS);
            for (recorded, live) in recorded.iter().zip(live) {
                assert!((recorded - live).abs() <= 1e-9, "{}", model.family());
            }
        }
    }
}
