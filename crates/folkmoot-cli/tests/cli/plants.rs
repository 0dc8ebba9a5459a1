//! What real plants do that training rows did not show.

use serde_json::Value;

use crate::support::*;

/// Even noise from −1 to 1.
fn noise(row: usize, column: usize) -> f64 {
    let seed = (row * 8 + column) as f64;
    2.0 * (43_758.545 * (12.9898 * seed).sin()).rem_euclid(1.0) - 1.0
}

/// Writes rows that are so many minutes apart, each from its readings and its label.
fn write(
    sandbox: &Sandbox,
    name: &str,
    rows: usize,
    minutes: usize,
    row_at: impl Fn(usize) -> ([f64; 4], &'static str),
) {
    let mut text = "time,a,b,c,d,state\n".to_owned();
    for row in 0..rows {
        let ([a, b, c, d], label) = row_at(row);
        let minute = row * minutes;
        let day = 1 + minute / 1440;
        let time = format!(
            "2031-01-{day:02}T{:02}:{:02}:00",
            minute / 60 % 24,
            minute % 60
        );
        text += &format!("{time},{a:.3},{b:.3},{c:.3},{d:.3},{label}\n");
    }
    sandbox.write(name, text);
}

fn quiet(row: usize) -> [f64; 4] {
    std::array::from_fn(|column| 5.0 + noise(row, column))
}

/// Training has short faults, which only `a` sees. In use there is one of 1,500 rows.
fn long_fault(in_training: impl Fn(f64) -> f64, in_use: impl Fn(f64) -> f64) -> Value {
    let sandbox = Sandbox::new();
    let row_at = |row: usize, is_fault: bool, fault: &dyn Fn(f64) -> f64| {
        let mut readings = quiet(row);
        if is_fault {
            readings[0] = fault(readings[0]);
        }
        (readings, if is_fault { "fault" } else { "normal" })
    };
    write(&sandbox, "train.csv", 4000, 1, |row| {
        row_at(row, row % 200 >= 150, &in_training)
    });
    write(&sandbox, "test.csv", 2000, 1, |row| {
        row_at(row + 4000, row >= 500, &in_use)
    });
    sandbox.summary("detect test.csv --train train.csv --label state --no-report")
}

#[test]
fn a_fault_with_a_constant_reading_may_last() {
    let summary = long_fault(|_| 0.0, |_| 0.0);
    assert_eq!(summary["health"][0]["condition"], "stuck");
    assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.99);
}

#[test]
fn the_one_sensor_that_sees_a_stronger_fault_decides_though_it_is_muted() {
    let summary = long_fault(|reading| reading + 0.6, |reading| reading + 3.0);
    assert!(summary["health"].to_string().contains("muted"));
    assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.97);
}

#[test]
fn a_milder_fault_than_in_training_mutes_nobody() {
    let summary = long_fault(
        |reading| 4.0 * reading + 40.0,
        |reading| 4.0 * reading + 30.0,
    );
    assert_eq!(summary["health"], serde_json::json!([]));
    assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.99);
}

#[test]
fn a_sensor_that_saturates_in_a_fault_still_shows_it() {
    for ceiling in [8.9, 20.0] {
        let summary = long_fault(|reading| reading + 3.0, |_| ceiling);
        assert_eq!(summary["health"][0]["condition"], "stuck");
        assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.99);
    }
}

#[test]
fn a_faults_own_reading_is_no_error_code_for_one_wrong_label() {
    let sandbox = Sandbox::new();
    write(&sandbox, "train.csv", 1000, 1, |row| {
        let [a, b, c, d] = quiet(row);
        let a = if row % 200 >= 149 { 1023.0 } else { a };
        (
            [a, b, c, d],
            if row % 200 >= 150 { "leak" } else { "normal" },
        )
    });
    let summary = sandbox.summary("fit train.csv --label state --no-report");
    assert!(number(&summary["held_out"]["balanced_accuracy"]) > 0.98);
}

#[test]
fn an_alarm_on_a_ring_sounds_as_seldom_as_was_asked() {
    let sandbox = Sandbox::new();
    for (name, start) in [("train.csv", 0), ("test.csv", 20_000)] {
        let mut rows = vec![Vec::from_iter((0..24).map(|column| format!("s{column}")))];
        for row in 0..3000 {
            let cell = |column: usize| format!("{:.4}", noise(start + 3 * row, column));
            rows.push((0..24).map(cell).collect());
        }
        sandbox.write_rows(name, &rows);
    }
    let summary =
        sandbox.summary("detect test.csv --train train.csv --normal --graph ring --no-report");
    assert!(
        number(&summary["alarm_rows"]) < 60.0,
        "{}",
        summary["alarm_rows"]
    );
}

#[test]
fn among_contacts_that_never_moved_any_change_sounds_and_silence_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "train.csv",
        "a,b,c\n".to_owned() + &"0,0,101325\n".repeat(100),
    );
    for (row, alarm_rows) in [
        ("0,0,101325\n", 0),
        (",0,101325\n", 0),
        ("0,0,101330\n", 50),
    ] {
        sandbox.write("test.csv", "a,b,c\n".to_owned() + &row.repeat(50));
        let summary = sandbox.summary("detect test.csv --train train.csv --normal --no-report");
        assert_eq!(summary["alarm_rows"], alarm_rows);
        assert_eq!(summary["undecided_rows"], 0);
    }
    sandbox.assert_refused("fit train.csv --normal --label d", "no column `d`");
}

/// An alarm's summary, for a fault in `a` during every fifth hundred rows. `d` is given.
fn alarm(sandbox: &Sandbox, d: impl Fn(usize) -> f64) -> Value {
    let row_at = |row: usize, is_fault: bool| {
        let [a, b, c, _] = quiet(row);
        let shift = if is_fault { 2.0 } else { 0.0 };
        (
            [a + shift, b, c, d(row)],
            if is_fault { "leak" } else { "normal" },
        )
    };
    write(sandbox, "train.csv", 6000, 1, |row| row_at(row, false));
    write(sandbox, "test.csv", 3000, 1, |row| {
        row_at(row + 6000, row % 500 >= 400)
    });
    sandbox.summary("detect test.csv --train train.csv --normal --label state --no-report")
}

#[test]
fn a_door_that_opens_now_and_then_does_not_blind_an_alarm() {
    let summary = alarm(&Sandbox::new(), |row| f64::from(row % 470 < 3));
    assert_eq!(summary["events"]["missed"], 0);
    assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.9);
}

#[test]
fn a_meter_is_left_out_of_an_alarm() {
    let summary = alarm(&Sandbox::new(), |row| 3.0 * row as f64 + noise(row, 3));
    assert_eq!(summary["columns"], serde_json::json!(["a", "b", "c"]));
    assert!(number(&summary["events"]["false_alarm_rate"]) < 0.04);
}

#[test]
fn an_alarm_takes_the_rows_outside_a_log_of_faults_as_normal() {
    let sandbox = Sandbox::new();
    write(&sandbox, "plant.csv", 1400, 1, |row| {
        let shift = if (600..720).contains(&row) { 3.0 } else { 0.0 };
        (quiet(row).map(|reading| reading + shift), "")
    });
    sandbox.write(
        "log.csv",
        "start,end,label\n2031-01-01T10:00:00,2031-01-01T12:00:00,leak\n",
    );
    let summary = sandbox
        .summary("detect plant.csv --train plant.csv --normal --labels log.csv --ignore state");
    assert_eq!(summary["labelled_rows"], 1400);
    assert_eq!(summary["events"]["caught"], 1);
    assert!(least(&per_agent(&summary, "/balanced_accuracy")) > 0.97);
}

#[test]
fn an_alarms_normal_label_is_that_of_its_training_rows() {
    let sandbox = Sandbox::new();
    write(&sandbox, "train.csv", 300, 1, |row| (quiet(row), "1"));
    write(&sandbox, "test.csv", 100, 1, |_| ([9.0; 4], "0"));
    let summary = sandbox.summary("detect test.csv --train train.csv --normal --label state");
    assert_eq!(per_agent(&summary, "/accuracy"), [1.0; 4]);
}

#[test]
fn rows_at_another_rate_are_pointed_out() {
    let sandbox = Sandbox::new();
    let row_at = |row: usize| (quiet(row), ["x", "y"][row / 50 % 2]);
    write(&sandbox, "train.csv", 200, 1, row_at);
    sandbox.printed("fit train.csv --label state");
    for (minutes, is_noted) in [(1, false), (15, true)] {
        write(&sandbox, "test.csv", 50, minutes, row_at);
        let printed = sandbox.printed("detect test.csv --model results/fit/model.toml");
        assert_eq!(
            printed.contains("apart, and the training rows were"),
            is_noted
        );
    }
}
