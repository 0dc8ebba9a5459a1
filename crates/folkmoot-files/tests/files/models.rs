use std::path::Path;

use folkmoot::detect::likelihood::FAMILIES;
use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianLikelihood};
use folkmoot::detect::{Recipe, TrainingColumn, fit, fit_normal};
use folkmoot_files::model::ModelFile;

/// A model in the first format, which every later version must open.
const FIRST_FORMAT: &str = include_str!("../fixtures/model-1.toml");

fn parse(text: &str) -> Result<ModelFile, String> {
    ModelFile::parse(Path::new("m.toml"), text).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_reads_back_exactly(file: &ModelFile) {
    let read_back = parse(&file.to_toml().unwrap()).unwrap();
    // The debug form has every field, and every number to its last digit.
    assert_eq!(format!("{read_back:?}"), format!("{file:?}"));
}

#[test]
fn the_first_format_opens_and_reads_back_exactly() {
    let file = parse(FIRST_FORMAT).unwrap();
    assert_eq!(file.label.as_deref(), Some("state"));
    assert_eq!(file.group_by_prefix.as_deref(), Some("_"));
    assert_eq!(file.model.hypotheses(), ["calm", "leak"]);

    let agent = file.model.likelihoods::<GaussianLikelihood>().unwrap()[0];
    assert_eq!(agent.name, "pump");
    assert_eq!(agent.factor, 0.25);
    assert_eq!(
        agent.columns[0].laws,
        [Gaussian::new(1.5, 0.1), Gaussian::new(3.0, 0.1 + 0.2)]
    );
    assert_eq!(agent.columns[1].laws, []);

    assert_reads_back_exactly(&file);
}

#[test]
fn gaussians_need_not_be_named() {
    let named = format!("likelihood = \"gaussian\"\n{FIRST_FORMAT}");
    let written = parse(&named).unwrap().to_toml().unwrap();
    assert_eq!(written, parse(FIRST_FORMAT).unwrap().to_toml().unwrap());
}

/// A model of each family, and last an alarm. The names are as awkward as a header's can be.
fn fitted_models() -> Vec<ModelFile> {
    let labels: Vec<usize> = (0..200).map(|row| row / 50 % 2).collect();
    let mut columns = Vec::new();
    for (name, pace) in [
        ("pump_flow", 1.0),
        ("x = [[1], [2]]\ny = [[1], [2]]\n", 0.3),
    ] {
        let reading = |(row, &label)| label as f64 + (pace * row as f64).sin();
        columns.push(TrainingColumn {
            name: name.into(),
            agent: name.into(),
            readings: labels.iter().enumerate().map(reading).collect(),
        });
    }
    let labels: Vec<_> = labels.into_iter().map(Some).collect();

    let mut fits = Vec::new();
    for family in FAMILIES {
        let recipe = Recipe {
            family: Some(family),
            is_private: false,
        };
        fits.push(fit(
            &columns,
            vec!["calm".into(), "leak".into()],
            &labels,
            recipe,
        ));
    }
    fits.push(fit_normal(&columns, 0.01));
    fits.into_iter()
        .map(|fit| ModelFile::new(fit.unwrap().model))
        .collect()
}

#[test]
fn every_family_reads_back_exactly() {
    for mut file in fitted_models() {
        file.label = Some("state".into());
        assert_reads_back_exactly(&file);
    }
}

#[test]
fn a_table_is_written_with_a_line_for_each_knot() {
    let text = fitted_models()[0].to_toml().unwrap();
    let lines = text.lines().skip_while(|line| *line != "level = [").skip(1);
    let rows: Vec<&str> = lines.take_while(|line| *line != "]").collect();
    assert_eq!(rows.len(), 7);
    assert!(rows.iter().all(|row| row.len() < 45), "{rows:?}");
}

#[test]
fn bad_edits_to_tables_and_alarms_are_named() {
    let models = fitted_models();
    let tables = models[0].to_toml().unwrap();
    let alarm = models.last().unwrap().to_toml().unwrap();
    for (text, old, new, message) in [
        (
            &tables,
            "level = [",
            "level = [[1, 2],",
            "needs a knot and a score",
        ),
        (&tables, "level = [", "level = [[99, 1, 2],", "must rise"),
        (
            &tables,
            "spread = [",
            "spread = [[-9, nan, 2],",
            "must be within",
        ),
        (
            &tables,
            "clamp = [",
            "clamp = [9, 1] #",
            "`clamp` must be two finite numbers",
        ),
        (
            &tables,
            "stuck_after",
            "stuck_afer",
            "did you mean `stuck_after`?",
        ),
        (
            &tables,
            "switch_rate = ",
            "switch_rate = 0 #",
            "switch_rate",
        ),
        (&tables, "switch_rate = ", "threshold = ", "only an alarm"),
        (
            &tables,
            "[guards.pump_flow]",
            "[guards.pump]",
            "`pump_flow` has no guard",
        ),
        (&tables, "usual = ", "usual = 0 #", "a guard needs `usual`"),
        (&alarm, "threshold = ", "# ", "an alarm needs a `threshold`"),
        (&alarm, "precision = [", "precision = [[1],", "4 rows of 4"),
    ] {
        let error = parse(&text.replace(old, new)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn text_in_memory_goes_by_its_name() {
    let input = ModelFile::input("<model>", FIRST_FORMAT).unwrap();
    assert_eq!(input.name(), Path::new("<model>"));
    assert_eq!(input.path(), None);

    let error = ModelFile::input("<model>", "format = 1").unwrap_err();
    assert!(error.to_string().starts_with("<model>: "), "{error}");
}

#[test]
fn bad_edits_are_named() {
    for (old, new, message) in [
        ("factor", "facter", "line 8: unknown key `facter`"),
        ("factor", "facter", "did you mean `factor`?"),
        ("format = 1", "format = 3\nnovelty = 1", "upgrade"),
        ("format = 1", "format = 3\nlikelihood = 'new'", "upgrade"),
        ("label", "likelihood", "no likelihood `state`"),
        ("0.25", "-1.0", "agent `pump`"),
        ("[0.1,", "[0,", "column `pump_flow`"),
        ("[1.5, 3]", "[1.5, nan]", "column `pump_flow`"),
        ("[1.5, 3]", "[1.5]", "differ in length"),
        ("\"leak\"", "'leak', 'burst'", "each of the 3 hypotheses"),
        ("pump_spare", "pump_flow", "appears twice"),
    ] {
        let error = parse(&FIRST_FORMAT.replace(old, new)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
