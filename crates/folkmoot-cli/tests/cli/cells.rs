//! Signs, words and missing values in cells, and commas in names.

use serde_json::json;

use crate::support::*;

const FORECASTS: &str = "results/forecast/forecasts.csv";

/// Writes an outcome and two experts that cross 1,000, each spelt by its function.
fn write_sales(sandbox: &Sandbox, outcome: fn(u32) -> String, expert: fn(u32) -> String) {
    let mut text = "date;y;a;b\n".to_owned();
    for day in 1..=20 {
        let sales = 900 + 37 * (day % 7);
        let cells = [outcome(sales), expert(sales + day), expert(sales - 30)];
        text += &format!("2026-01-{day:02};{}\n", cells.join(";"));
    }
    sandbox.write("sales.csv", text);
}

fn grouped(value: u32, grouper: char) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{thousands}{grouper}{:03}", value % 1000),
    }
}

#[test]
fn money_thousands_and_percentages_give_the_plain_forecasts() {
    let sandbox = Sandbox::new();
    let forecasts = |flags: &str| {
        sandbox.printed(&format!(
            "forecast sales.csv --outcome y --no-report {flags}"
        ));
        sandbox.read(FORECASTS)
    };
    let plain = |value: u32| value.to_string();
    write_sales(&sandbox, plain, plain);
    let expected = forecasts("");

    let dollars = |value| format!("${}.00", grouped(value, ','));
    write_sales(&sandbox, dollars, dollars);
    assert_eq!(forecasts(""), expected);

    let german = |value| grouped(value, '.');
    write_sales(&sandbox, german, german);
    sandbox.assert_refused("forecast sales.csv --outcome y", "--decimal comma");
    assert_eq!(forecasts("--decimal comma"), expected);

    write_sales(&sandbox, |value| format!("{value}%"), plain);
    sandbox.assert_refused("forecast sales.csv --outcome y", "--percent points");
    assert_eq!(forecasts("--percent points"), expected);
}

#[test]
fn an_outcome_of_words_is_forecast_by_chances() {
    let sandbox = Sandbox::new();
    sandbox.write("rain.csv", "y,a,b\nyes,70%,50%\nno,20%,50%\nyes,90%,50%\n");
    sandbox.printed("forecast rain.csv --outcome y --no-report");
    assert_eq!(sandbox.column(FORECASTS, "forecast")[0], 0.6);
}

#[test]
fn the_advice_on_a_word_among_numbers_works() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "log.csv",
        "y,a,b\n1.5,no signal,2.5\n2.5,-999.0,3.5\n3.5,3.25,4.5\n",
    );
    sandbox.assert_refused("forecast log.csv --outcome y", "--missing 'no signal'");

    let mut command = sandbox.command("forecast --missing -999 log.csv --outcome y --no-report");
    command.args(["--missing", "no signal"]);
    assert!(command.output().unwrap().status.success());
    assert_eq!(sandbox.column(FORECASTS, "forecast")[..2], [2.5, 3.5]);
}

/// Writes a sensor and a switch that follow these labels in turn.
fn write_room(sandbox: &Sandbox, name: &str, header: &str, labels: &[&str]) {
    let mut text = format!("{header}\n");
    for row in 0..40 * labels.len() {
        let class = row / 40;
        let reading = (10 * class) as f64 + (row as f64).sin();
        let switch = ["off", "on", "unavailable"][if row % 9 == 0 { 2 } else { class % 2 }];
        text += &format!("{reading:.2},{switch},{}\n", labels[class]);
    }
    sandbox.write(name, text);
}

#[test]
fn a_label_such_as_unknown_is_a_class_until_it_is_called_missing() {
    let sandbox = Sandbox::new();
    write_room(
        &sandbox,
        "train.csv",
        "heat,pir,state",
        &["none", "busy", "-1"],
    );
    write_room(
        &sandbox,
        "test.csv",
        "heat,pir,state",
        &["none", "busy", "unknown"],
    );
    let detect = "detect test.csv --train train.csv --label state --no-report";

    let summary = sandbox.summary(detect);
    assert_eq!(summary["hypotheses"], json!(["none", "busy", "-1"]));
    let notes = summary["notes"].to_string();
    assert!(notes.contains("--missing none"), "{notes}");
    assert!(notes.contains("not scored: `unknown`"), "{notes}");

    let summary = sandbox.summary(&format!("{detect} --missing -1.0"));
    assert_eq!(summary["hypotheses"], json!(["none", "busy"]));
}

#[test]
fn a_model_is_not_applied_to_percentages_in_another_unit() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "train.csv",
        format!(
            "a,b,state\n{}",
            "40%,2,dry\n42%,3,dry\n80%,5,damp\n83%,7,damp\n".repeat(3)
        ),
    );
    sandbox.write("test.csv", "a,b\n41,2\n");
    sandbox.assert_refused(
        "detect test.csv --train train.csv --label state",
        "--percent",
    );
}

#[test]
fn names_with_commas_can_be_listed() {
    let sandbox = Sandbox::new();
    let header = r#"y,"Shop, town","Temp, C (1, 2)","Temp, C","Button (unit 1, probe 1)""#;
    sandbox.write(
        "log.csv",
        format!("{header}\n1.5,x,2.5,4.5,\n2.5,z,3.5,4.5,Logged\n"),
    );
    for flags in [
        ["--ignore", "Button (unit 1, probe 1)"],
        ["--experts", "Temp, C,Temp, C (1, 2)"],
    ] {
        let mut command = sandbox.command("forecast log.csv --outcome y --no-report");
        command.args(flags).args(["--by", "Shop, town"]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(sandbox.column(FORECASTS, "forecast"), [3.5, 4.0]);
    }
}

#[test]
fn the_command_that_tune_prints_keeps_its_lists() {
    let sandbox = Sandbox::new();
    write_room(
        &sandbox,
        "room.csv",
        r#"heat,"pir, hall",state"#,
        &["idle", "busy"],
    );
    let flags = "--train room.csv --label state --missing -999 --missing 9";
    let mut command = sandbox.command(&format!("tune room.csv {flags} --delta 0.5 --no-report"));
    let output = command.args(["--ignore", "pir, hall"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("--ignore 'pir, hall'"), "{printed}");
    assert!(printed.contains("--missing=-999 --missing 9"), "{printed}");
}

#[test]
fn each_source_of_a_long_table_has_its_own_spelling() {
    let sandbox = Sandbox::new();
    let mut text = "time,sensor,value\n".to_owned();
    for time in 0..20 {
        let [pir, state] = [["off", "idle"], ["on", "busy"]][time / 10];
        text += &format!("{time},damp,{}%\n{time},heat,2{time}.5\n", 40 + time);
        text += &format!("{time},pir,{pir}\n{time},state,{state}\n");
    }
    sandbox.write("log.csv", text);
    let summary = sandbox.summary("fit log.csv --long sensor,value --label state --no-report");
    assert!(summary["notes"].to_string().contains("`12%` is read as"));

    // Forecasts of one outcome have one unit, though.
    sandbox.write("hub.csv", "time,model,value,y\n1,a,12,11%\n1,b,14,11%\n");
    let forecast = "forecast hub.csv --long model,value --outcome y --no-report";
    sandbox.assert_refused(forecast, "--percent points");
    sandbox.printed(&format!("{forecast} --percent points"));
}

#[test]
fn whole_outcomes_may_have_forecasts_with_three_decimals() {
    let sandbox = Sandbox::new();
    let plain = "y,a,b\n97,95.125,96.480\n2,1.875,2.250\n";
    let late = format!("y,a,b\n{}1.125,1.5,2\n", "100,101,99\n".repeat(300));
    for table in [plain, &late] {
        sandbox.write("t.csv", table);
        let stated = sandbox.summary("forecast t.csv --outcome y --decimal point");
        let found = sandbox.summary("forecast t.csv --outcome y");
        assert_eq!(found["headline"], stated["headline"]);
    }

    for separator in [",", "\t", ";"] {
        let german = "y,a,b\n977,1.012,1.035\n940,1.022,1.086\n";
        sandbox.write("t.csv", german.replace(',', separator));
        sandbox.assert_refused("forecast t.csv --outcome y", "--decimal comma");
    }
}
