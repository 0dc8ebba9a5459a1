//! Times in fields of the calendar, times that have only an order, and rows with no time.

use crate::support::*;

const RUN: &str = "forecast t.csv --outcome y --no-report";

/// The cell or cells of a row's time.
type Spelling = fn(usize) -> String;

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
const ISO: Spelling = |row| format!("2024-01-{:02}", row + 1);
const YEAR_MONTH: Spelling = |row| format!("{},{}", 2024 + row / 12, row % 12 + 1);
const DATE_HOUR: Spelling = |row| format!("{},{}", ISO(row / 24), row % 24 + 1);
const WEEK: Spelling = |row| format!("Week {}", row + 1);

fn values(row: usize) -> [f64; 3] {
    let outcome = (10 + row * row % 37) as f64;
    [outcome, outcome + 0.5, outcome - (row % 5) as f64 - 0.25]
}

fn table(names: &str, spelling: Spelling, rows: impl Iterator<Item = usize>) -> String {
    let mut text = format!("{names},y,a,b\n");
    for row in rows {
        let [y, a, b] = values(row);
        text += &format!("{},{y},{a},{b}\n", spelling(row));
    }
    text
}

fn forecasts(sandbox: &Sandbox, flags: &str) -> Vec<f64> {
    sandbox.printed(&format!("{RUN} {flags}"));
    sandbox.column("results/forecast/forecasts.csv", "forecast")
}

/// Those of 30 rows with plain dates.
fn expected(sandbox: &Sandbox) -> Vec<f64> {
    sandbox.write("t.csv", table("date", ISO, 0..30));
    forecasts(sandbox, "")
}

fn notes(sandbox: &Sandbox) -> String {
    sandbox.summary(RUN)["notes"].to_string()
}

fn new_rows(sandbox: &Sandbox, flags: &str) -> f64 {
    number(&sandbox.summary(&format!("{RUN} --state s {flags}"))["state"]["new_rows"])
}

#[test]
fn newest_first_is_refused_and_can_be_sorted() {
    let cases: [(&str, Spelling); 17] = [
        ("year,month", YEAR_MONTH),
        ("Month,Year", |row| {
            format!("{},{}", MONTHS[row % 12], 2024 + row / 12)
        }),
        ("year,quarter", |row| {
            format!("{},Q{}", 2024 + row / 4, row % 4 + 1)
        }),
        ("year,week", |row| {
            format!("{},{}", 2025 + (row + 40) / 53, (row + 40) % 53 + 1)
        }),
        ("year,month,day,hour", |row| {
            format!("2024,2,{},{}", row / 24 + 1, row % 24)
        }),
        ("date,hour", DATE_HOUR),
        ("date,hour,minute", |row| {
            format!("2024-01-01,{},{}", row / 4, row % 4 * 15)
        }),
        ("Month", |row| {
            format!("{:02}.{}", row % 12 + 1, 2024 + row / 12)
        }),
        ("Month", |row| format!("{:.3}", 2024.0 + row as f64 / 12.0)),
        ("Quarter", |row| {
            format!("{}.{}", 2024 + row / 4, row % 4 + 1)
        }),
        ("week", |row| format!("2024-{:02}", row + 1)),
        ("date", WEEK),
        ("date", |row| format!("EW{}", 202_401 + row)),
        ("date", |row| {
            format!("{:02}-{}", row % 20 + 1, MONTHS[row / 20])
        }),
        ("t", |row| (row + 1).to_string()),
        ("season", |row| (row + 1990).to_string()),
        ("week_end,week_start", |row| {
            format!("2024-03-{:02},{}", row + 1, ISO(row))
        }),
    ];
    let sandbox = Sandbox::new();
    let expected = expected(&sandbox);
    for (names, spelling) in cases {
        sandbox.write("t.csv", table(names, spelling, 0..30));
        assert_eq!(forecasts(&sandbox, ""), expected, "{names}");
        sandbox.write("t.csv", table(names, spelling, (0..30).rev()));
        sandbox.assert_refused(RUN, "the times run backwards");
        assert_eq!(forecasts(&sandbox, "--sort"), expected, "{names}");
    }
}

#[test]
fn a_long_table_is_matched_by_such_times() {
    let sandbox = Sandbox::new();
    let expected = expected(&sandbox);
    for (names, spelling) in [
        ("year,month", YEAR_MONTH),
        ("date,hour", DATE_HOUR),
        ("date", WEEK),
    ] {
        let mut text = format!("{names},y,model,value\n");
        for (model, place) in [("a", 1), ("b", 2)] {
            for row in 0..30 {
                let values = values(row);
                text += &format!(
                    "{},{},{model},{}\n",
                    spelling(row),
                    values[0],
                    values[place]
                );
            }
        }
        sandbox.write("t.csv", text);
        assert_eq!(
            forecasts(&sandbox, "--long model,value"),
            expected,
            "{names}"
        );
    }
}

#[test]
fn a_state_knows_rows_by_joined_fields_unless_it_began_without_them() {
    for (names, spelling, first_flags, new) in [
        ("year,month", YEAR_MONTH, "", 1.0),
        ("year,month", YEAR_MONTH, "--time month,year", 1.0),
        ("year,month", YEAR_MONTH, "--ignore year,month", 81.0),
        ("date,hour", DATE_HOUR, "", 1.0),
        ("date,hour", DATE_HOUR, "--ignore hour", 1.0),
        ("date,hour", DATE_HOUR, "--include hour", 1.0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("t.csv", table(names, spelling, 0..80));
        new_rows(&sandbox, first_flags);
        sandbox.write("t.csv", table(names, spelling, 0..81));
        assert_eq!(new_rows(&sandbox, ""), new, "{names} {first_flags}");
    }
}

#[test]
fn a_state_with_dates_refuses_a_table_whose_rows_it_would_learn_again() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("date", ISO, 0..8));
    new_rows(&sandbox, "");

    let cases: [(&str, Spelling, &str); 2] = [
        (
            "date",
            |row| format!("0{}-Jan", row + 1),
            "cannot be compared with `01-Jan`",
        ),
        (
            "date",
            |row| ISO(row) + " 00:00+01:00",
            "remembered rows at other times",
        ),
    ];
    for (name, spelling, problem) in cases {
        sandbox.write("t.csv", table(name, spelling, 0..9));
        sandbox.assert_refused(&format!("{RUN} --state s"), problem);
    }
    assert_eq!(new_rows(&sandbox, "--ignore date"), 9.0);
}

#[test]
fn weeks_that_come_round_again_are_taken_in_file_order_and_not_sorted() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("date", |row| WEEK(row % 52), 45..60));
    assert!(notes(&sandbox).contains("could not be checked"));
    sandbox.assert_refused(&format!("{RUN} --sort"), "may come round again");

    sandbox.write(
        "t.csv",
        table("date", |row| format!("01/0{}", row + 1), 0..8),
    );
    assert!(notes(&sandbox).contains("could not be checked"));
}

#[test]
fn totals_and_footers_are_not_learnt_in_silence() {
    let sandbox = Sandbox::new();
    let rows = table("date", ISO, 0..30);
    let sums = [0, 1, 2].map(|place| (0..30).map(|row| values(row)[place]).sum::<f64>());
    for [y, a, b] in [sums, sums.map(|sum| sum / 30.0)] {
        sandbox.write("t.csv", format!("{rows},{y:.2},{a:.2},{b:.2}\n"));
        sandbox.assert_refused(RUN, "sums up the rows above");
    }
    sandbox.write("t.csv", format!("{rows},11,12,13\n"));
    assert!(notes(&sandbox).contains("rows with no time were taken as data: 1"));
    sandbox.write("t.csv", format!("{rows}\nSource: ONS\n"));
    sandbox.assert_refused(RUN, "1 cell, `Source: ONS`, and the header has 4; delete");
}

#[test]
fn a_time_that_starts_again_is_not_advised_to_be_sorted() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        table("step", |row| (row % 1100).to_string(), 0..2200),
    );
    let notes = notes(&sandbox);
    assert!(
        notes.contains("steps back once") && notes.contains("several series"),
        "{notes}"
    );
    assert!(!notes.contains("--sort"), "{notes}");
}
