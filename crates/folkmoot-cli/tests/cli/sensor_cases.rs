//! Sensors that misbehave, and training rows that mislead, under each family of likelihoods.

use serde_json::Value;

use crate::support::*;

const FAMILIES: [&str; 2] = ["tables", "gaussian"];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.link(
        &root().join("crates/folkmoot-cli/tests/fixtures/sensors"),
        "cases",
    );
    sandbox
}

fn detect(sandbox: &Sandbox, test: &str, train: &str, family: &str) -> Value {
    sandbox.summary(&format!(
        "detect cases/{test} --train cases/{train} --label state --likelihood {family} --no-report"
    ))
}

fn worst(summary: &Value) -> f64 {
    least(&per_agent(summary, "/balanced_accuracy"))
}

fn named(summary: &Value, condition: &str) -> Vec<String> {
    let health = summary["health"].as_array().unwrap().iter();
    let with_condition = health.filter(|entry| entry["condition"] == condition);
    with_condition
        .map(|entry| entry["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_rare_class_is_no_outlier() {
    let sandbox = sandbox();
    for family in FAMILIES {
        let rare = worst(&detect(
            &sandbox,
            "fire_test.csv",
            "fire_train_2pct.csv",
            family,
        ));
        let commoner = worst(&detect(
            &sandbox,
            "fire_test.csv",
            "fire_train_5pct.csv",
            family,
        ));
        assert!(rare > 0.93 && rare >= commoner - 0.01, "{family}: {rare}");
        assert!(family == "gaussian" || rare > 0.94);
    }
}

#[test]
fn a_reading_beyond_the_fault_is_the_fault() {
    let sandbox = sandbox();
    for family in FAMILIES {
        for (test, train, fault) in [
            ("fire_test_hotter.csv", "fire_train_5pct.csv", "fire"),
            ("overheat/test.csv", "overheat/train.csv", "overheat"),
        ] {
            let summary = detect(&sandbox, test, train, family);
            assert_eq!(named(&summary, "out_of_range").len(), 3, "{family} {test}");
            assert!(summary["notes"].to_string().contains("out of range"));

            let decisions = sandbox.rows("results/detect/decisions.csv");
            let last_rows = &decisions[decisions.len() - 40..];
            assert!(
                last_rows.iter().all(|row| row[1..] == [fault; 3]),
                "{family} {test}"
            );
        }
    }
}

#[test]
fn with_no_readings_nothing_is_decided() {
    let sandbox = sandbox();
    for family in FAMILIES {
        let summary = detect(&sandbox, "test_empty.csv", "train.csv", family);
        assert_eq!(summary["agents"][0]["last_decision"], Value::Null);
        assert_eq!(named(&summary, "silent").len(), 3);
        let decisions = sandbox.rows("results/detect/decisions.csv");
        assert!(decisions[1..].iter().all(|row| row[1..] == [""; 3]));
    }
}

#[test]
fn error_codes_in_training_are_named_and_cost_little() {
    let sandbox = sandbox();
    for family in FAMILIES {
        for (test, train, clean, code) in [
            (
                "test.csv",
                "train_sentinel4.csv",
                "train.csv",
                "-999 in `s0`",
            ),
            (
                "test.csv",
                "train_sentinel10.csv",
                "train.csv",
                "-999 in `s2`",
            ),
            (
                "error-code-run/test.csv",
                "error-code-run/train.csv",
                "stuck-sensor/train.csv",
                "327.7 in `attic`",
            ),
        ] {
            let summary = detect(&sandbox, test, train, family);
            assert!(
                summary["notes"].to_string().contains(code),
                "{family} {train}"
            );
            let clean = worst(&detect(&sandbox, test, clean, family));
            assert!(worst(&summary) >= clean - 0.03, "{family} {train}");
        }
    }
}

#[test]
fn a_door_may_rest_but_a_stuck_motion_sensor_is_named_and_costs_little() {
    let sandbox = sandbox();
    for family in FAMILIES {
        assert!(worst(&detect(&sandbox, "door/test.csv", "door/train.csv", family)) > 0.99);

        let [test, train] = ["stuck-sensor/test.csv", "stuck-sensor/train.csv"];
        let stuck = detect(&sandbox, test, train, family);
        let without = detect(&sandbox, test, train, &format!("{family} --ignore pir"));
        assert_eq!(named(&stuck, "stuck"), ["pir"]);
        assert!(worst(&stuck) >= worst(&without) - 0.03, "{family}");
    }
}

#[test]
fn shuffled_training_rows_are_sorted_by_their_times() {
    let sandbox = sandbox();
    let mut rows = sandbox.rows("cases/stuck-sensor/train.csv");
    let body = rows.split_off(1);
    rows.extend((0..body.len()).map(|row| body[row * 71 % body.len()].clone()));
    sandbox.write_rows("shuffled.csv", &rows);

    sandbox.printed("fit cases/stuck-sensor/train.csv --label state --out ordered");
    let printed = sandbox.printed("fit shuffled.csv --label state --out shuffled");
    assert!(printed.contains("sorted by their times"), "{printed}");
    assert_eq!(
        sandbox.read("shuffled/model.toml"),
        sandbox.read("ordered/model.toml")
    );

    let printed = sandbox.printed("fit shuffled.csv --label state --keep-order --out shuffled");
    assert!(printed.contains("so Gaussians were fitted"), "{printed}");
}

#[test]
fn the_fusion_follows_the_model_and_the_flags() {
    let sandbox = sandbox();
    let job = "detect cases/test.csv --train cases/train.csv --label state --no-report";
    for (flags, fusion) in [
        ("", "relay"),
        ("--private --exchanges 2", "relay"),
        ("--delta 0.1", "average"),
        ("--classic", "average"),
        ("--weights uniform", "average"),
        ("--weights uniform --fusion relay", "relay"),
        ("--likelihood gaussian", "average"),
        ("--likelihood gaussian --fusion relay", "relay"),
    ] {
        assert_eq!(
            sandbox.summary(&format!("{job} {flags}"))["fusion"],
            fusion,
            "{flags}"
        );
    }

    sandbox.write("e.csv", "a:x,a:y\n0,1\n");
    sandbox.printed("detect e.csv --evidence --switch-rate 0.01");
    for (arguments, message) in [
        (
            format!("{job} --fusion relay --delta 0.2"),
            "--delta is for averaging",
        ),
        (
            format!("{job} --fusion average --exchanges 2"),
            "--exchanges is for the relay",
        ),
        (format!("{job} --exchanges 0"), "from 1 to 255"),
        (format!("{job} --switch-rate 0.7"), "at most 2/3"),
        (format!("{job} --false-alarms 0.1"), "needs --normal"),
        (format!("{job} --normal"), "not clear which are normal"),
        (
            "fit cases/train.csv --normal --ignore state --false-alarms 5".into(),
            "below 1",
        ),
        (
            format!("{job} --normal --where state=calm --delta 0.1"),
            "an alarm",
        ),
        (
            "detect e.csv --evidence --fusion relay".into(),
            "give --switch-rate",
        ),
        (
            "detect e.csv --evidence --private".into(),
            "goes with --train",
        ),
    ] {
        sandbox.assert_refused(&arguments, message);
    }
}

#[test]
fn tune_tries_both_fusions_and_its_best_command_repeats_its_figure() {
    let sandbox = sandbox();
    let job = "tune cases/test.csv --train cases/train.csv --label state --graph path";
    for (flags, fusions) in [
        ("", vec!["average", "relay"]),
        ("--delta 0.1,0.3", vec!["average"]),
        (
            "--fusion relay --exchanges 2 --switch-rate 0.001,0.1",
            vec!["relay"],
        ),
    ] {
        let summary = sandbox.summary(&format!("{job} {flags}"));
        let runs = summary["runs"].as_array().unwrap();
        let mut tried: Vec<_> = runs
            .iter()
            .map(|run| run["fusion"].as_str().unwrap())
            .collect();
        tried.dedup();
        assert_eq!(tried, fusions);

        let command = summary["best"]["command"].as_str().unwrap();
        let repeated = sandbox.summary(command.strip_prefix("folkmoot ").unwrap());
        assert_eq!(
            worst(&repeated),
            number(&summary["best"]["worst_balanced_accuracy"])
        );
    }
}
