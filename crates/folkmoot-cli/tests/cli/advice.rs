//! Tables that could be misread, and whether the advice on each ends well.

use crate::support::Sandbox;

const DETECT: &str = "detect t.csv --train train.csv --label state --no-report";
const FIT: &str = "fit t.csv --label state --no-report";

/// Twelve rows below a header. Each has its first cells from `start`, a reading, and a label.
fn table(header: &str, start: impl Fn(u32) -> String, labels: [&str; 2]) -> String {
    let mut text = format!("{header},a,state\n");
    for row in 0..12 {
        let class = row / 6;
        let reading = 100 * class + row * row % 7;
        text += &format!("{},{reading},{}\n", start(row), labels[class as usize]);
    }
    text
}

fn plain(header: &str, start: impl Fn(u32) -> String) -> String {
    table(header, start, ["calm", "busy"])
}

fn minute(row: u32) -> String {
    format!("2024-03-18 10:{row:02}:00")
}

#[test]
fn steps_that_start_again_are_not_taken_for_rows_seen() {
    for end in ["", ":00.0"] {
        let sandbox = Sandbox::new();
        let day = |revised| {
            plain("time,b", |row| {
                let reading = row * row % 5 + u32::from(row < revised);
                format!("{row}{end},{reading}.5")
            })
        };
        let run = format!("{DETECT} --state s");
        sandbox.write("train.csv", day(0));
        sandbox.write("t.csv", day(0));
        sandbox.printed(&run);

        sandbox.write("t.csv", day(3));
        assert_eq!(sandbox.summary(&run)["state"]["revised_rows"], 3);
        sandbox.write("t.csv", day(12));
        sandbox.assert_refused(&run, "--ignore time");
        let confirmed = sandbox.summary(&format!("{run} --time time"));
        assert_eq!(confirmed["state"]["revised_rows"], 12);
        let ignored = sandbox.summary(&format!("{run} --ignore time"));
        assert_eq!(ignored["state"]["new_rows"], 12);
    }
}

#[test]
fn devices_are_told_from_a_status_by_their_values() {
    let sandbox = Sandbox::new();
    let run = format!("{FIT} --long sensor,a --period 1min");
    let write = |time: fn(u32) -> u32, name: fn(u32) -> u32| {
        let start = |row| format!("{},co2,n{}", minute(time(row)), name(row));
        sandbox.write("t.csv", plain("time,sensor,box", start));
    };

    write(|row| row, |row| row % 2);
    sandbox.assert_refused(&run, "--where box=n0");
    sandbox.printed(&format!("{run} --where box=n0"));
    sandbox.printed(&format!("{run} --ignore box"));
    write(|row| 2 * (row % 6) + row / 6, |row| row / 6);
    sandbox.assert_refused(&run, "--where box=n0");
    write(|row| row, |row| row / 4 % 2);
    sandbox.printed(&run);
}

#[test]
fn a_spreadsheets_days_are_not_taken_as_seconds() {
    let sandbox = Sandbox::new();
    let run = format!("{FIT} --period 1min");
    let day = |row| (45369.5 + f64::from(row) / 1440.0).to_string();
    sandbox.write("t.csv", plain("time", day));
    sandbox.assert_refused(&run, "a spreadsheet's days");
    sandbox.write("t.csv", plain("time", |row| (45360 + 60 * row).to_string()));
    sandbox.printed(&run);
}

#[test]
fn a_date_is_joined_to_a_clock_with_dots_or_an_h() {
    let sandbox = Sandbox::new();
    let run = format!("{FIT} --period 1min");
    let dots = plain("Date,Time", |row| format!("18/03/2024,10.{row:02}.00"));
    sandbox.write("t.csv", dots);
    sandbox.assert_refused(&run, "--time Date,Time");
    sandbox.printed(&format!("{run} --time Date,Time"));

    let french = plain("Date,Heure", |row| format!("18/03/2024,10h{row:02}"));
    sandbox.write("t.csv", french);
    sandbox.printed(&run);
}

#[test]
fn the_labels_of_a_switch_match_however_they_are_spelt() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", table("time", minute, ["False", "True"]));
    let scores = ["False/True", "0/1", "off/on"].map(|labels| {
        let (off, on) = labels.split_once('/').unwrap();
        sandbox.write("t.csv", table("time", minute, [off, on]));
        sandbox.printed(DETECT).lines().next().unwrap().to_owned()
    });
    assert_eq!([&scores[1], &scores[2]], [&scores[0]; 2]);
}

#[test]
fn cells_that_are_not_read_get_advice_that_fits() {
    let sandbox = Sandbox::new();
    let good = plain("time,b", |row| format!("{},{}.5", minute(row), row % 5));
    let write = |from: &str, to: &str| sandbox.write("t.csv", good.replacen(from, to, 1));

    for (from, word) in [("2.5", "INF"), ("calm", "unavailable")] {
        write(from, word);
        sandbox.assert_refused(FIT, &format!("--missing {word}"));
        sandbox.printed(&format!("{FIT} --missing {word}"));
    }
    for cell in ["2.5 °C", "10:00:00.123 -> 514"] {
        write("2.5", cell);
        sandbox.assert_refused(FIT, "take the other text out of the column's cells\n");
    }
    write("\n", "\nUTC,1e-6,°C,-\n");
    sandbox.printed(FIT);

    sandbox.write("t.csv", " co2  hum  temp state\n 514 38.5 18.10  calm\n");
    sandbox.assert_refused(FIT, "lined up with spaces");
}
