use std::path::Path;

use folkmoot::detect::likelihood::FAMILIES;
use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianLikelihood};
use folkmoot::detect::{TrainingColumn, fit_named};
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
fn gaussians_may_be_named_but_are_written_with_no_name() {
    let named = format!("likelihood = \"gaussian\"\n{FIRST_FORMAT}");
    let written = parse(&named).unwrap().to_toml().unwrap();
    assert_eq!(written, parse(FIRST_FORMAT).unwrap().to_toml().unwrap());
    assert!(!written.contains("likelihood ="));
}

#[test]
fn every_family_reads_back_exactly() {
    let labels: Vec<usize> = (0..200).map(|row| row / 50 % 2).collect();
    let mut readings = Vec::new();
    for (row, &label) in labels.iter().enumerate() {
        readings.push(label as f64 + (row as f64).sin());
    }
    let columns = [TrainingColumn {
        name: "pump_flow".into(),
        agent: "pump".into(),
        readings,
    }];

    for family in FAMILIES {
        let hypotheses = vec!["calm".into(), "leak".into()];
        let fitted = fit_named(family, &columns, hypotheses, &labels).unwrap();
        assert_reads_back_exactly(&ModelFile {
            model: fitted.model,
            label: Some("state".into()),
            group_by_prefix: None,
        });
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
        ("format = 1", "format = 2\nnovelty = 1", "upgrade"),
        ("format = 1", "format = 2\nlikelihood = 'new'", "upgrade"),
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
