//! What `detect` and `fit` tell an engineer: events, health, alarms and held-out figures.

use serde_json::{Value, json};

use crate::support::*;

const WATCH: &str = "examples/smart-watch";

/// A row a minute from three noisy sensors. `b` is raised by `shift` during a leak.
fn plant(rows: usize, seed: u64, shift: f64, is_leak: fn(usize) -> bool) -> Vec<Vec<String>> {
    let mut state = seed;
    let mut noise = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 54) as f64 / 1024.0
    };
    let mut table = vec![["time", "a", "b", "c", "state"].map(String::from).to_vec()];
    for row in 0..rows {
        let (label, raised) = if is_leak(row) {
            ("leak", shift)
        } else {
            ("ok", 0.0)
        };
        table.push(vec![
            format!("2031-01-01T{:02}:{:02}:00", row / 60, row % 60),
            noise().to_string(),
            (noise() + raised).to_string(),
            noise().to_string(),
            label.to_owned(),
        ]);
    }
    table
}

fn now_and_then(row: usize) -> bool {
    row % 100 >= 70
}

fn has_note(summary: &Value, words: &str) -> bool {
    summary["notes"].to_string().contains(words)
}

#[test]
fn events_are_those_counted_by_hand_and_a_gap_is_not_watched() {
    // The leak is caught an hour late, and the burst is missed. One alarm is false.
    let labels = "ok ok leak leak leak ok ok burst ok ok ok ok ok";
    let decided = "ok ok ok leak leak leak ok ok ok ok burst burst ok";
    let mut text = "time,s:ok,s:leak,s:burst,state\n".to_owned();
    for (row, (label, decision)) in labels.split(' ').zip(decided.split(' ')).enumerate() {
        let month = if row < 9 { 1 } else { 6 };
        let cells = ["ok", "leak", "burst"].map(|name| if name == decision { "0" } else { "-9" });
        text += &format!(
            "2031-0{month}-01T{row:02}:00:00,{},{label}\n",
            cells.join(",")
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("e.csv", text);

    let command = "detect e.csv --evidence --label state --delta 1";
    let expected = json!({
        "resting": "ok", "watched_seconds": 43_200.0, "agent": "s", "caught": 1, "missed": 1,
        "false_alarms": 1, "false_alarms_per_day": 2.0, "false_alarm_rate": 3.0 / 9.0,
        "delay_rows": 1.0, "delay_seconds": 3600.0,
    });
    assert_eq!(sandbox.summary(command)["events"], expected);
    let printed = sandbox.printed(command);
    assert!(
        printed.contains("1 caught, 1 missed; mean delay 1 row (60 min)"),
        "{printed}"
    );
    assert!(
        printed.contains("False alarms: 1 in 12 h, or 2 a day"),
        "{printed}"
    );

    // Thirteen hours would not show on an axis of five months.
    assert!(
        sandbox
            .read("results/detect/figures/decisions.svg")
            .contains(">row<")
    );
}

#[test]
fn the_baseline_is_what_averaging_gives_and_the_exchanges_suggested_are_enough() {
    let sandbox = Sandbox::new();
    let command =
        format!("detect {WATCH}/test.csv --train {WATCH}/train.csv --label activity --graph path");
    let relayed = sandbox.summary(&format!("{command} --switch-rate 0.04"));
    let averaged = sandbox.summary(&format!("{command} --fusion average"));
    let accuracies = per_agent(&averaged, "/balanced_accuracy");
    let baseline = &relayed["baselines"]["average"];
    assert_eq!(per_agent(baseline, "/balanced_accuracy"), accuracies);
    assert_eq!(baseline["worst_balanced_accuracy"], least(&accuracies));
    assert_eq!(
        [&relayed["fusion"], &relayed["likelihood"]],
        ["relay", "tables"]
    );
    assert!(averaged.get("baselines").is_none());

    // Five links in three exchanges are one row late, which is within 0.05 / 0.04.
    assert!(has_note(&relayed, "--exchanges 3"));
    let sooner = sandbox.summary(&format!("{command} --switch-rate 0.04 --exchanges 3"));
    assert!(!has_note(&sooner, "--exchanges"));
}

#[test]
fn sensors_that_fail_are_named_with_their_rows() {
    let sandbox = Sandbox::new();
    sandbox.write_rows("train.csv", &plant(600, 1, 1.0, now_and_then));
    let mut rows = plant(120, 2, 1.0, now_and_then);
    for row in &mut rows[61..] {
        row[1] = "0.5001".to_owned();
        row[3].clear();
    }
    rows[6][2] = "9".to_owned();
    sandbox.write_rows("test.csv", &rows);

    let summary = sandbox.summary("detect test.csv --train train.csv --label state");
    let found = |name: &str, condition: &str, rows: u64, first: &str, last: &str| {
        let [first, last] = [first, last].map(|time| format!("2031-01-01T{time}:00"));
        json!({"name": name, "condition": condition, "rows": rows, "agent": name,
            "first": first, "last": last})
    };
    let expected = [
        found("a", "stuck", 40, "01:20", "01:59"),
        found("c", "silent", 50, "01:10", "01:59"),
        found("b", "out_of_range", 1, "00:05", "00:05"),
    ];
    assert_eq!(summary["health"].as_array().unwrap()[..3], expected);
    for words in ["stuck: `a` in 40 rows", "silent: `c`", "out of range: `b`"] {
        assert!(has_note(&summary, words), "{words}");
    }
    assert!(
        sandbox
            .read("results/detect/report.html")
            .contains("<h2>Health</h2>")
    );

    assert!(
        sandbox
            .read("results/detect/figures/decisions.svg")
            .contains(">01:00<")
    );

    for row in &mut rows[1..] {
        row[1..4].fill(String::new());
    }
    sandbox.write_rows("empty.csv", &rows);
    let summary = sandbox.summary("detect empty.csv --train train.csv --label state");
    assert!(summary["headline"].to_string().contains("no decisions"));
    assert_eq!(summary["undecided_rows"], 120);
    for figure in ["decisions", "confusion"] {
        let svg = sandbox.read(&format!("results/detect/figures/{figure}.svg"));
        assert!(svg.contains("no decision"), "{figure}");
    }
}

#[test]
fn an_alarm_lists_the_spells_of_its_decisions_and_their_suspect() {
    let sandbox = Sandbox::new();
    let normal = plant(900, 1, 0.0, |_| false);
    sandbox.write_rows("normal.csv", &normal);
    let mut rows = plant(400, 2, 3.0, now_and_then);
    for row in &mut rows[86..=100] {
        row[4] = "burst".to_owned();
    }
    sandbox.write_rows("test.csv", &rows);
    let summary = sandbox.summary("detect test.csv --train normal.csv --normal --label state");

    let decisions = sandbox.rows("results/detect/decisions.csv");
    let spells = decisions[1..].chunk_by(|a, b| a[1] == b[1]);
    let spells: Vec<_> = spells.filter(|spell| spell[0][1] == "abnormal").collect();
    let alarms = sandbox.rows("results/detect/alarms.csv");
    assert_eq!(alarms[0], ["start", "end", "rows", "suspect"]);
    assert_eq!(alarms.len() - 1, spells.len());
    for (line, spell) in alarms[1..].iter().zip(&spells) {
        let rows = spell.len();
        assert_eq!(
            line[..3],
            [&*spell[0][0], &spell[rows - 1][0], &rows.to_string()]
        );
        assert!(rows < 30 || line[3] == "b");
    }
    assert_eq!(summary["alarm_rows"], spells.concat().len());
    assert_eq!(summary["suspects"][0]["name"], "b");
    assert_eq!(
        [&summary["events"]["caught"], &summary["events"]["missed"]],
        [5, 0]
    );

    // The held-out figures are those of a cut by hand.
    sandbox.write_rows("early.csv", &normal[..=600]);
    sandbox.write_rows("late.csv", &[&normal[..1], &normal[601..]].concat());
    let options = "--normal --label state --false-alarms 0.1";
    let by_hand = sandbox.summary(&format!("detect late.csv --train early.csv {options}"));
    let fitted = sandbox.summary(&format!("fit normal.csv {options}"));
    for key in ["false_alarm_rate", "false_alarms", "false_alarms_per_day"] {
        assert_eq!(fitted["held_out"][key], by_hand["events"][key], "{key}");
    }
}

#[test]
fn held_out_figures_are_those_of_a_cut_by_hand() {
    let sandbox = Sandbox::new();
    let in_one_spell = |row| row >= 600;
    let by_time: fn(&usize) -> bool = |&row| row >= 600;
    let by_class: fn(&usize) -> bool = |&row| (450..600).contains(&row) || row >= 750;
    for (rows, is_held, part) in [
        (plant(800, 1, 0.3, now_and_then), by_time, "last_quarter"),
        (
            plant(800, 1, 0.3, in_one_spell),
            by_class,
            "last_quarter_of_each_class",
        ),
    ] {
        let (held, rest): (Vec<_>, Vec<_>) = (0..800).partition(is_held);
        for (name, kept) in [("held.csv", held), ("rest.csv", rest)] {
            let mut table = vec![rows[0].clone()];
            table.extend(kept.iter().map(|row| rows[row + 1].clone()));
            sandbox.write_rows(name, &table);
        }
        sandbox.write_rows("all.csv", &rows);

        for family in ["tables", "gaussian"] {
            let options = format!("--label state --likelihood {family} --no-report");
            let mut by_hand =
                sandbox.summary(&format!("detect held.csv --train rest.csv {options}"));
            let fitted = sandbox.summary(&format!("fit all.csv {options}"));
            let held_out = &fitted["held_out"];
            assert_eq!(held_out["part"], part);
            assert_eq!(
                held_out["balanced_accuracy"],
                by_hand["agents"][0]["balanced_accuracy"]
            );
            by_hand["events"].as_object_mut().unwrap().remove("agent");
            assert_eq!(held_out["events"], by_hand["events"], "{part} {family}");
            assert_eq!(
                fitted["hypothesis_rows"][0],
                if part == "last_quarter" { 560 } else { 600 }
            );
        }
    }

    sandbox.write_rows("few.csv", &plant(100, 1, 1.0, now_and_then));
    sandbox.write_rows("shuffled.csv", &plant(400, 1, 1.0, |row| row % 3 == 0));
    for (name, reason) in [
        ("few", "`leak` has 30"),
        ("shuffled", "none of them come later"),
    ] {
        let summary = sandbox.summary(&format!("fit {name}.csv --label state"));
        assert!(
            summary["held_out"].is_null() && has_note(&summary, reason),
            "{name}"
        );
    }
}

#[test]
fn scoring_on_training_rows_is_pointed_out_wherever_they_are() {
    let sandbox = Sandbox::new();
    let mut all = plant(1000, 1, 1.0, now_and_then);
    sandbox.write_rows("train.csv", &[&all[..1], &all[108..700]].concat());
    sandbox.write_rows("new.csv", &plant(1000, 2, 1.0, now_and_then));
    sandbox.write_rows("half.csv", &all[..400]);
    all.iter_mut().for_each(|row| row.reverse());
    sandbox.write_rows("all.csv", &all);
    let unlabelled: Vec<_> = all.iter().map(|row| row[1..].to_vec()).collect();
    sandbox.write_rows("unlabelled.csv", &unlabelled);
    sandbox.printed("fit train.csv --label state --out m");

    let says = |command: &str, words: &str| has_note(&sandbox.summary(command), words);
    for source in ["--train train.csv --label state", "--model m/model.toml"] {
        assert!(says(
            &format!("detect all.csv {source}"),
            "holds the training rows"
        ));
        assert!(says(
            &format!("tune half.csv {source}"),
            "some of the training rows"
        ));
        assert!(!says(&format!("detect new.csv {source}"), "training rows"));
        assert!(!says(
            &format!("detect unlabelled.csv {source}"),
            "training rows"
        ));
    }

    // Two recordings of a contact have long stretches in common.
    for (name, period) in [("monday.csv", 90), ("tuesday.csv", 70)] {
        let rows = (0..900).map(|row| ["0,shut\n", "1,open\n"][row / period % 2]);
        sandbox.write(name, format!("door,state\n{}", rows.collect::<String>()));
    }
    assert!(!says(
        "detect tuesday.csv --train monday.csv --label state",
        "training rows"
    ));
}
