use std::fs;
use std::path::Path;

use folkmoot_files::Error;
use folkmoot_files::results::{
    Field, HeldFile, HeldTable, Kind, MemorySink, ResultFolder, Sink, unescape,
};

fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn run(folder: &Path, files: &[&str], inputs: &[&Path]) -> Result<(), Error> {
    let mut results = ResultFolder::open(folder, files, inputs.iter().copied())?;
    for name in files {
        results.document(name, "new")?;
    }
    Box::new(results).commit(&serde_json::json!({ "files": files }).to_string())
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
    let mut unfinished = ResultFolder::open(&out, &["model.toml"], []).unwrap();
    unfinished.document("model.toml", "half").unwrap();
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
    let mut results = ResultFolder::open(folder.path(), &["weights.csv"], []).unwrap();
    let texts = [
        "=1+1", "@x", "-2+3", "+A1", "'=x", "-1.5", "o'clock", "'tis",
    ];
    let mut table = results
        .table("weights.csv", vec![Field::new("all", Kind::Number, texts)])
        .unwrap();
    table
        .number_row([-1.5, 0.1 + 0.2, 1e-300, f64::NAN, 1.0, 0.0, 1e21, 5e-324])
        .unwrap();
    table.finish().unwrap();
    Box::new(results).commit("{}").unwrap();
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

fn fields() -> Vec<Field> {
    vec![
        Field::text("agent"),
        Field::new("none", Kind::Text, [""; 0]),
        Field::count("step"),
        Field::new("errors", Kind::Number, ["=a", "b"]),
        Field::flag("reliable"),
    ]
}

fn fill(mut sink: Box<dyn Sink>) {
    let mut table = sink.table("errors.csv", fields()).unwrap();
    for (step, agent) in ["@x", "y, z", "@x"].into_iter().enumerate() {
        table.text(agent).unwrap();
        table.count(step as u64).unwrap();
        table.number(0.1 * step as f64).unwrap();
        table.number(f64::NEG_INFINITY).unwrap();
        table.flag(step == 1).unwrap();
        table.end_row().unwrap();
    }
    table.finish().unwrap();
    sink.document("report.html", "page").unwrap();
    sink.commit("{}").unwrap();
}

#[test]
fn results_held_in_memory_are_those_that_a_folder_gets() {
    let folder = tempfile::tempdir().unwrap();
    let open = |name| Box::new(ResultFolder::open(&folder.path().join(name), &[], []).unwrap());
    let read = |path: String| fs::read(folder.path().join(path)).unwrap();
    fill(open("direct"));
    let (sink, results) = MemorySink::new();
    fill(Box::new(sink));
    let held = results.try_recv().unwrap();
    held.write_to(open("later")).unwrap();
    for name in ["errors.csv", "report.html", "summary.json"] {
        assert_eq!(
            read(format!("direct/{name}")),
            read(format!("later/{name}"))
        );
    }

    let HeldFile::Table(table) = &held.files[0].1 else {
        panic!("the table comes first");
    };
    let csv = table.to_csv().unwrap();
    assert_eq!(csv, read("direct/errors.csv".into()));
    assert_eq!(HeldTable::from_csv(&csv, fields()).unwrap(), **table);
}

#[test]
fn a_row_that_does_not_fit_its_fields_is_refused() {
    let (mut sink, _) = MemorySink::new();
    let mut table = sink.table("errors.csv", fields()).unwrap();
    assert!(table.number(1.0).is_err());
    assert!(table.end_row().is_err());
}
