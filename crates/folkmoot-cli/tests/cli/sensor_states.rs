//! A state of `detect` under each likelihood and fusion.

use std::ops::Range;

use crate::support::*;

const TRAINED: &str = "--train train.csv --label activity --graph ring --beliefs --no-report";

/// One of the smart watch's tables, in which walking is normal.
fn rows_of(sandbox: &Sandbox, table: &str) -> Vec<Vec<String>> {
    let text = sandbox.read(&format!("examples/smart-watch/{table}.csv"));
    sandbox.write("renamed.csv", text.replace("walking", "normal"));
    sandbox.rows("renamed.csv")
}

/// Training rows, and a test table in which one sensor sticks and another falls silent.
fn sandbox() -> (Sandbox, Vec<Vec<String>>) {
    let sandbox = Sandbox::new();
    let train = rows_of(&sandbox, "train");
    sandbox.write_rows("train.csv", &train[..1200]);

    let mut test = rows_of(&sandbox, "test");
    test.truncate(200);
    for row in &mut test[40..150] {
        row[1] = "0.5".into();
        row[2].clear();
    }
    (sandbox, test)
}

/// The beliefs for some rows, counted from 1.
fn run(
    sandbox: &Sandbox,
    test: &[Vec<String>],
    rows: Range<usize>,
    flags: &str,
) -> Vec<Vec<String>> {
    sandbox.write_rows("part.csv", &[&test[..1], &test[rows]].concat());
    sandbox.printed(&format!("detect part.csv {TRAINED} {flags}"));
    sandbox.rows("results/detect/beliefs.csv").split_off(1)
}

#[test]
fn cutting_a_file_changes_nothing_and_the_flags_are_kept() {
    for flags in [
        "",
        "--private --exchanges 2 --switch-rate 0.001",
        "--fusion average",
        "--likelihood gaussian --delta 0.3",
        "--normal --false-alarms 0.2",
    ] {
        let (sandbox, test) = sandbox();
        let uncut = run(&sandbox, &test, 1..200, flags);
        let summary = || {
            let text = sandbox.read("results/detect/summary.json");
            let summary: serde_json::Value = serde_json::from_str(&text).unwrap();
            ["agents", "health", "events", "baselines"].map(|key| summary[key].clone())
        };
        let uncut_summary = summary();

        let mut flags = flags;
        for rows in [1..2, 2..45, 30..70, 70..71, 71..155, 1..200] {
            let beliefs = run(&sandbox, &test, rows.clone(), &format!("{flags} --state s"));
            assert_eq!(beliefs, uncut[rows.start - 1..rows.end - 1], "{rows:?}");
            flags = "";
        }
        assert_eq!(summary(), uncut_summary);
    }
}

#[test]
fn another_fusion_or_likelihood_is_refused_with_the_way_forward() {
    let (sandbox, test) = sandbox();
    run(&sandbox, &test, 1..20, "--state s");
    let saved = sandbox.bytes("s");
    for (flags, message) in [
        ("--delta 0.1", "have used --fusion relay"),
        (
            "--likelihood gaussian",
            "Fit the model with --likelihood tables",
        ),
        ("--exchanges 2", "--exchanges was 1 and is now 2"),
    ] {
        sandbox.assert_refused(
            &format!("detect part.csv {TRAINED} --state s {flags}"),
            message,
        );
    }
    assert_eq!(sandbox.bytes("s"), saved);
}

#[test]
fn a_refit_whose_classes_come_in_another_order_keeps_its_guards() {
    let (sandbox, test) = sandbox();
    let mut train = sandbox.rows("train.csv");
    let second_class = train[1..]
        .iter()
        .position(|row| row[7] != train[1][7])
        .unwrap();
    run(&sandbox, &test, 1..2, "--state s");

    train.drain(1..=second_class);
    train.extend(rows_of(&sandbox, "train").split_off(1200));
    sandbox.write_rows("train.csv", &train);
    let of_state = run(&sandbox, &test, 2..200, "--state s");
    let header = sandbox.rows("results/detect/beliefs.csv").remove(0);
    let fresh = run(&sandbox, &test, 1..200, "");
    assert_ne!(header, sandbox.rows("results/detect/beliefs.csv")[0]);

    // The first row has long been forgotten.
    for (name, found) in header.iter().zip(of_state.last().unwrap()).skip(1) {
        let expected = sandbox.column("results/detect/beliefs.csv", name)[fresh.len() - 1];
        assert!(
            (found.parse::<f64>().unwrap() - expected).abs() < 1e-6,
            "{name}"
        );
    }
}
