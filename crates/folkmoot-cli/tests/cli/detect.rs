use serde_json::{Value, json};

use crate::support::*;

const TRAINED: &str =
    "detect examples/smart-watch/test.csv --train examples/smart-watch/train.csv --label activity";

#[test]
fn on_the_smart_watch_the_worst_agent_of_a_ring_beats_the_best_alone() {
    let sandbox = Sandbox::new();
    let summary = sandbox.summary(&format!("{TRAINED} --graph ring"));
    let together = per_agent(&summary, "/balanced_accuracy");
    let alone = per_agent(&summary, "/alone/balanced_accuracy");
    assert!(least(&together) > most(&alone));

    let written = sandbox.read("results/detect/summary.json");
    assert_eq!(summary, serde_json::from_str::<Value>(&written).unwrap());

    // The table has the time, six sensors and the label. The decisions have all but the label.
    let decisions = sandbox.rows("results/detect/decisions.csv");
    let table = sandbox.rows("examples/smart-watch/test.csv");
    assert_eq!(decisions[0], table[0][..7]);
    let mut right = 0;
    for (decided, row) in decisions.iter().zip(&table) {
        assert_eq!(decided[0], row[0]);
        if decided[1] == row[7] {
            right += 1;
        }
    }
    assert_eq!(
        per_agent(&summary, "/accuracy")[0],
        f64::from(right) / 4000.0
    );

    let classic = sandbox.summary(&format!("{TRAINED} --graph ring --classic"));
    assert!(most(&per_agent(&classic, "/balanced_accuracy")) < 0.5);
}

#[test]
fn a_saved_model_gives_the_same_beliefs_with_columns_in_any_order() {
    let sandbox = Sandbox::new();
    let trained = sandbox.summary(&format!(
        "{TRAINED} --group-by-prefix _ --beliefs --out trained"
    ));
    let fitted =
        sandbox.summary("fit examples/smart-watch/train.csv --label activity --group-by-prefix _");
    assert_eq!(
        fitted["agents"][1]["columns"],
        json!(["gyro_x", "gyro_y", "gyro_z"])
    );

    let mut rows = sandbox.rows("examples/smart-watch/test.csv");
    for row in &mut rows {
        row.reverse();
    }
    sandbox.write_rows("reversed.csv", &rows);
    let saved =
        sandbox.summary("detect reversed.csv --model results/fit/model.toml --beliefs --out saved");
    assert_eq!(saved["agents"], trained["agents"]);
    assert_eq!(
        sandbox.read("saved/beliefs.csv"),
        sandbox.read("trained/beliefs.csv")
    );

    // Without a label there are decisions and no scores. The earlier run's beliefs are gone.
    for row in &mut rows {
        row.remove(0);
    }
    sandbox.write_rows("unlabelled.csv", &rows);
    let unlabelled =
        sandbox.summary("detect unlabelled.csv --model results/fit/model.toml --out saved");
    assert!(unlabelled["agents"][0].get("accuracy").is_none());
    assert!(!sandbox.path("saved/beliefs.csv").exists());
    assert_eq!(
        sandbox.read("saved/decisions.csv"),
        sandbox.read("trained/decisions.csv")
    );
}

#[test]
fn evidence_and_a_weight_file_give_beliefs_worked_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "e.csv",
        "a:1:off,a:1:on,b:on,b:off,truth\n0,-4,-inf,0,OFF\n,3,-inf,-inf,new\n",
    );
    sandbox.write(
        "w.csv",
        "from,to,weight\na:1,a:1,0.75\nb,a:1,0.25\na:1,b,1\n",
    );
    let summary = sandbox
        .summary("detect e.csv --evidence --label truth --weights w.csv --delta 0.5 --beliefs");
    assert_eq!(
        sandbox.rows("results/detect/beliefs.csv")[0],
        ["step", "a:1:off", "a:1:on", "b:off", "b:on"]
    );

    // The log-ratios of `on` start at δ(−4) and δ(−700), and the second row is flat.
    let beliefs = |name: &str| sandbox.column("results/detect/beliefs.csv", name);
    assert_eq!(beliefs("a:1:on")[0], -89.0);
    assert_relative(beliefs("b:on")[0] - beliefs("b:off")[0], -2.0, 1e-14);
    assert_relative(beliefs("b:on")[1], -44.5, 1e-14);
    assert_eq!(per_agent(&summary, "/balanced_accuracy"), [0.5, 0.5]);
    assert!(summary["notes"].to_string().contains("zero recall: `new`"));
}

#[test]
fn standard_input_is_a_table() {
    let sandbox = Sandbox::new();
    let table = std::fs::File::open(sandbox.path("examples/smart-watch/test.csv")).unwrap();
    let piped = sandbox
        .command("detect - --train examples/smart-watch/train.csv --label activity")
        .stdin(table)
        .output();
    assert_eq!(
        String::from_utf8(piped.unwrap().stdout).unwrap(),
        sandbox.printed(TRAINED)
    );
}

#[test]
fn bad_requests_say_what_would_fix_them_and_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("rare.csv", "x,y\n1,a\n2,a\n3,a\n4,b\n");
    sandbox.write("e.csv", "a:x,a:y,b:x\n0,0,0\n");
    sandbox.write("inf.csv", "a:x,a:y\n0,0\n0,inf\n");
    sandbox.write("g.txt", "accel_x accel_y\n");
    for (arguments, message) in [
        ("detect e.csv", "exactly one of"),
        ("detect missing.csv --evidence", "cannot read missing.csv"),
        ("detect e.csv --evidence", "`b:y` is missing"),
        ("detect inf.csv --evidence", "row 3, column `a:y`"),
        ("detect e.csv --train rare.csv", "needs --label"),
        ("fit rare.csv --label y", "`b` has 1 training rows"),
        (
            "fit examples/smart-watch/train.csv --label activty",
            "did you mean `activity`?",
        ),
        (&format!("{TRAINED} --delta 0"), "--delta must be above 0"),
        (&format!("{TRAINED} --graph rng"), "no such file"),
        (
            &format!("{TRAINED} --graph g.txt"),
            "agents that are not nodes: `accel_z`",
        ),
        (
            &format!("{TRAINED} --graph ring --directed --weights metropolis"),
            "undirected",
        ),
        (
            &format!("{TRAINED} --ignore nothing"),
            "no column `nothing` for --ignore",
        ),
    ] {
        sandbox.assert_refused(arguments, message);
    }
    assert!(!sandbox.path("results").exists());
}
