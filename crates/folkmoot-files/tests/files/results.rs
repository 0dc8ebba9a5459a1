use std::fs;
use std::path::Path;

use folkmoot_files::Error;
use folkmoot_files::results::{
    Both, Expected, Field, HeldFile, HeldTable, Kind, MemorySink, ResultFolder, Sink, unescape,
};
use serde_json::json;

fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

const RECORD: &str = ".folkmoot-files.json";

fn expecting<'a>(files: &'a [&'a str]) -> Expected<'a> {
    Expected {
        command: "fit",
        files,
        figures: &[],
    }
}

fn run(folder: &Path, files: &[&str], inputs: &[&Path]) -> Result<(), Error> {
    let mut results = ResultFolder::open(folder, expecting(files), inputs.iter().copied())?;
    for name in files {
        results.document(name, "new")?;
    }
    Box::new(results).commit(&json!({ "files": files }).to_string())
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
        [
            RECORD,
            "decisions.csv",
            "model.toml",
            "summary.json",
            "weights.csv"
        ]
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
fn neither_a_summary_nor_a_record_can_order_other_files_removed() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join("out");
    fs::create_dir_all(folder.join("figures")).unwrap();
    let outside = top.path().join("model.toml");
    let names = [
        "notes.txt",
        "../model.toml",
        "figures/../../x.svg",
        outside.to_str().unwrap(),
    ];
    for name in names {
        fs::write(folder.join(name), "new").unwrap();
    }

    let summary = json!({ "command": "fit", "version": "0.1.0", "files": names });
    fs::write(folder.join("summary.json"), summary.to_string()).unwrap();
    run(&folder, &["model.toml"], &[]).unwrap();

    for name in names {
        fs::remove_file(folder.join("model.toml")).unwrap();
        run(&folder, &["model.toml"], &[]).unwrap();
        let record = fs::read_to_string(folder.join(RECORD)).unwrap();
        let forged = record.replace("\"model.toml\"", &json!(name).to_string());
        fs::write(folder.join(RECORD), forged).unwrap();
        run(&folder, &[], &[]).unwrap();
        assert!(names.iter().all(|name| folder.join(name).exists()));
    }
}

#[test]
fn a_commit_that_stops_at_any_file_leaves_a_folder_that_the_next_run_takes() {
    let names = ["model.toml", "figures/laws-1.svg", "report.html"];
    let earlier_runs: [&[&str]; 3] = [&[], &names, &["weights.csv", "report.html"]];
    for earlier in earlier_runs {
        for stop in names {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path();
            if !earlier.is_empty() {
                run(folder, earlier, &[]).unwrap();
            }

            // Twice over, so that the folder can hold files of three runs.
            for text in ["second", "third"] {
                let mut results = ResultFolder::open(folder, expecting(&names), []).unwrap();
                for name in names {
                    results.document(name, text).unwrap();
                }
                fs::remove_file(folder.join(".folkmoot-partial").join(stop)).unwrap();
                assert!(Box::new(results).commit("{}").is_err());
            }

            run(folder, &["model.toml"], &[]).unwrap();
            let mut left = listing(folder);
            left.retain(|name| name != "figures" || !listing(&folder.join(name)).is_empty());
            assert_eq!(left, [RECORD, "model.toml", "summary.json"]);
        }
    }
}

#[test]
fn a_released_folder_is_free_until_its_first_result() {
    let top = tempfile::tempdir().unwrap();
    let out = top.path().join("out");
    let mut late = ResultFolder::open(&out, expecting(&["model.toml"]), []).unwrap();
    late.release();
    assert!(!out.exists());

    run(&out, &["model.toml"], &[]).unwrap();
    late.document("model.toml", "late").unwrap();
    assert!(run(&out, &["model.toml"], &[]).is_err());
    Box::new(late).commit("{}").unwrap();
    assert_eq!(fs::read_to_string(out.join("model.toml")).unwrap(), "late");
}

#[test]
fn a_failed_run_leaves_things_as_they_were_and_a_second_writer_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("deep/out");
    drop(ResultFolder::open(&out, expecting(&["model.toml"]), []).unwrap());
    assert!(listing(folder.path()).is_empty());

    run(&out, &["model.toml"], &[]).unwrap();
    let mut unfinished = ResultFolder::open(&out, expecting(&["model.toml"]), []).unwrap();
    unfinished.document("model.toml", "half").unwrap();
    assert!(
        run(&out, &["model.toml"], &[])
            .unwrap_err()
            .to_string()
            .contains("another run")
    );
    drop(unfinished);
    assert_eq!(listing(&out), [RECORD, "model.toml", "summary.json"]);
    assert_eq!(fs::read_to_string(out.join("model.toml")).unwrap(), "new");
}

#[test]
fn text_cannot_run_as_a_formula_and_numbers_stay_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let mut results = ResultFolder::open(folder.path(), expecting(&["weights.csv"]), []).unwrap();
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
    let open =
        |name| Box::new(ResultFolder::open(&folder.path().join(name), expecting(&[]), []).unwrap());
    let read = |path: String| fs::read(folder.path().join(path)).unwrap();
    let (sink, results) = MemorySink::new();
    let both: Both<Box<dyn Sink>> = Both(open("direct"), Box::new(sink));
    fill(Box::new(both));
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
