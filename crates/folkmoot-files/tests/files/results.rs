use std::fs;
use std::path::Path;

use folkmoot_files::Error;
use folkmoot_files::results::{ResultFolder, unescape};

fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn run(folder: &Path, files: &[&str], inputs: &[&Path]) -> Result<(), Error> {
    let results = ResultFolder::open(folder, files, inputs.iter().copied())?;
    files
        .iter()
        .try_for_each(|name| results.write(name, "new"))?;
    results.commit(&serde_json::json!({ "files": files }))
}

#[test]
fn a_run_replaces_earlier_results_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("weights.csv"), "the user's own").unwrap();
    run(folder, &["decisions.csv", "beliefs.csv", "model.toml"], &[]).unwrap();
    run(folder, &["decisions.csv"], &[&folder.join("./model.toml")]).unwrap();
    assert_eq!(
        listing(folder),
        ["decisions.csv", "model.toml", "summary.json", "weights.csv"]
    );
    assert!(matches!(
        run(folder, &["weights.csv"], &[&folder.join("weights.csv")]),
        Err(Error::Input(_))
    ));
    assert_eq!(
        fs::read_to_string(folder.join("weights.csv")).unwrap(),
        "the user's own"
    );
}

#[test]
fn a_summary_cannot_order_other_files_removed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "").unwrap();
    fs::write(
        folder.path().join("summary.json"),
        r#"{"files": ["notes.txt"]}"#,
    )
    .unwrap();
    run(folder.path(), &["model.toml"], &[]).unwrap();
    assert_eq!(
        listing(folder.path()),
        ["model.toml", "notes.txt", "summary.json"]
    );
}

#[test]
fn a_failed_run_leaves_things_as_they_were_and_a_second_writer_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("deep/out");
    drop(ResultFolder::open(&out, &["model.toml"], []).unwrap());
    assert!(listing(folder.path()).is_empty());

    run(&out, &["model.toml"], &[]).unwrap();
    let unfinished = ResultFolder::open(&out, &["model.toml"], []).unwrap();
    unfinished.write("model.toml", "half").unwrap();
    assert!(
        run(&out, &["model.toml"], &[])
            .unwrap_err()
            .to_string()
            .contains("another run")
    );
    drop(unfinished);
    assert_eq!(listing(&out), ["model.toml", "summary.json"]);
    assert_eq!(fs::read_to_string(out.join("model.toml")).unwrap(), "new");
}

#[test]
fn text_cannot_run_as_a_formula_and_numbers_stay_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let results = ResultFolder::open(folder.path(), &["weights.csv"], []).unwrap();
    let texts = [
        "=1+1", "@x", "-2+3", "+A1", "'=x", "-1.5", "o'clock", "'tis",
    ];
    let mut table = results.csv("weights.csv").unwrap();
    table.text_row(texts).unwrap();
    table
        .number_row([-1.5, 0.1 + 0.2, 1e-300, f64::NAN, 1.0, 0.0, 1e21, 5e-324])
        .unwrap();
    table.finish().unwrap();
    results.commit(&()).unwrap();
    let written = fs::read_to_string(folder.path().join("weights.csv")).unwrap();
    assert_eq!(
        written,
        "'=1+1,'@x,'-2+3,'+A1,''=x,-1.5,o'clock,'tis\n-1.5,0.30000000000000004,1e-300,,1.0,0.0,1e21,5e-324\n"
    );
    assert_eq!(
        written
            .lines()
            .next()
            .unwrap()
            .split(',')
            .map(unescape)
            .collect::<Vec<_>>(),
        texts
    );
}
