//! Times under a state: rows are known by their instants, however they are spelt.

use std::ops::Range;

use crate::support::*;

const FORECASTS: &str = "results/forecast/forecasts.csv";
const RUN: &str = "forecast t.csv --outcome y --state s";

/// A way to write a day of 2023, which is counted from 0.
type Spelling = fn(usize) -> String;

const ISO: Spelling = |day| format!("2023-{:02}-{:02}", month_of(day), day_of(day));
const US: Spelling = |day| format!("{}/{}/2023", month_of(day), day_of(day));
const GERMAN: Spelling = |day| format!("{:02}.{:02}.23", day_of(day), month_of(day));
const PACKED: Spelling = |day| ISO(day).replace('-', "");
const SECONDS: Spelling = |day| (1_672_531_200 + 86_400 * day).to_string();
const MILLISECONDS: Spelling = |day| SECONDS(day) + "000";

/// The first day of each month, up to September.
const MONTH_STARTS: [usize; 9] = [0, 31, 59, 90, 120, 151, 181, 212, 243];

fn month_of(day: usize) -> usize {
    MONTH_STARTS.partition_point(|&start| start <= day)
}

fn day_of(day: usize) -> usize {
    day + 1 - MONTH_STARTS[month_of(day) - 1]
}

fn write_named(sandbox: &Sandbox, name: &str, spelling: Spelling, days: Range<usize>) {
    let mut text = format!("{name},y,a,b\n");
    for day in days {
        let outcome = 10 + day * day % 7;
        let high = outcome + day % 3;
        let low = outcome - day % 5;
        text += &format!("{},{outcome},{high}.5,{low}.25\n", spelling(day));
    }
    sandbox.write("t.csv", text);
}

fn write(sandbox: &Sandbox, spelling: Spelling, days: Range<usize>) {
    write_named(sandbox, "date", spelling, days);
}

/// The rows that were skipped, seen and new.
fn counts(sandbox: &Sandbox, arguments: &str) -> [usize; 3] {
    let state = &sandbox.summary(arguments)["state"];
    ["skipped_rows", "seen_rows", "new_rows"].map(|key| number(&state[key]) as usize)
}

fn run(sandbox: &Sandbox, spelling: Spelling, days: Range<usize>) -> [usize; 3] {
    write(sandbox, spelling, days);
    counts(sandbox, RUN)
}

fn last_forecast(sandbox: &Sandbox) -> f64 {
    *sandbox.column(FORECASTS, "forecast").last().unwrap()
}

/// That of one run of ISO dates, with no state.
fn uncut_forecast(days: usize) -> f64 {
    uncut_forecast_of("auto", days)
}

fn uncut_forecast_of(rule: &str, days: usize) -> f64 {
    let sandbox = Sandbox::new();
    write(&sandbox, ISO, 0..days);
    sandbox.printed(&format!("forecast t.csv --outcome y --rule {rule}"));
    last_forecast(&sandbox)
}

#[test]
fn a_table_saved_again_in_another_spelling_has_one_new_row() {
    let sandbox = Sandbox::new();
    write(&sandbox, ISO, 0..60);
    sandbox.printed(&format!("{RUN} --remember 20"));

    let with_minutes: Spelling = |day| PACKED(day) + "0000";
    let spellings = [US, SECONDS, GERMAN, MILLISECONDS, PACKED, ISO, with_minutes];
    for (days, spelling) in (61..).zip(spellings) {
        assert_eq!(run(&sandbox, spelling, 0..days), [days - 21, 20, 1]);
        assert_eq!(sandbox.rows(FORECASTS)[21][0], spelling(days - 1));
    }
    assert_eq!(last_forecast(&sandbox), uncut_forecast(67));
}

#[test]
fn one_row_a_day_needs_no_format_from_the_first_day_on() {
    for spelling in [US, GERMAN] {
        let sandbox = Sandbox::new();
        write(&sandbox, spelling, 0..1);
        sandbox.printed(&format!("{RUN} --remember 5"));
        for day in 1..15 {
            assert_eq!(
                run(&sandbox, spelling, day..day + 1),
                [0, 0, 1],
                "{}",
                spelling(day)
            );
        }
        assert_eq!(run(&sandbox, ISO, 0..31), [10, 5, 16]);
        assert_eq!(run(&sandbox, spelling, 31..32), [0, 0, 1]);
        assert_eq!(last_forecast(&sandbox), uncut_forecast(32));
    }
}

#[test]
fn open_dates_are_settled_by_the_stretch_of_rows_that_they_repeat() {
    for (first, second) in [(ISO, US), (US, ISO), (ISO, GERMAN), (GERMAN, ISO), (US, US)] {
        let sandbox = Sandbox::new();
        run(&sandbox, first, 0..10);
        assert_eq!(run(&sandbox, second, 0..11), [0, 10, 1]);
    }
}

#[test]
fn a_format_is_asked_for_once_where_it_decides_what_was_seen() {
    // The 4th to the 7th of August could be the 8th of April to July, which the state has.
    let sandbox = Sandbox::new();
    run(&sandbox, ISO, 0..215);
    write(&sandbox, US, 215..219);
    sandbox.assert_refused(RUN, "for 4 August 2023");
    assert_eq!(
        counts(&sandbox, &format!("{RUN} --date-format %m/%d/%Y")),
        [0, 0, 4]
    );
    assert_eq!(run(&sandbox, US, 219..220), [0, 0, 1]);
    assert_eq!(last_forecast(&sandbox), uncut_forecast(220));

    // The open date may be the state's own.
    let sandbox = Sandbox::new();
    run(&sandbox, US, 1..2);
    write(&sandbox, ISO, 1..3);
    sandbox.assert_refused(RUN, "the state's time `01/02/2023");
    assert_eq!(
        counts(&sandbox, &format!("{RUN} --date-format %m/%d/%Y")),
        [0, 1, 1]
    );
}

#[test]
fn states_that_hold_times_as_they_were_written_go_on() {
    for (name, spelling) in [
        ("us", US),
        ("packed", PACKED),
        ("milliseconds", MILLISECONDS),
    ] {
        let fixture = format!("crates/folkmoot-cli/tests/fixtures/times-1/{name}.state");
        let state = std::fs::read(root().join(fixture)).unwrap();

        // Each has learnt 33 days, and remembers the 1st and the 2nd of February and two before.
        for (spelling, days, expected) in [
            (spelling, 0..35, [29, 4, 2]),
            (ISO, 20..35, [9, 4, 2]),
            (|day| PACKED(day) + "0000", 30..35, [0, 3, 2]),
            (spelling, 33..35, [0, 0, 2]),
        ] {
            let sandbox = Sandbox::new();
            sandbox.write("s", &state);
            assert_eq!(run(&sandbox, spelling, days), expected, "{name}");
            assert_eq!(last_forecast(&sandbox), uncut_forecast_of("mlpol", 35));
            assert_eq!(run(&sandbox, spelling, 0..36), [31, 4, 1]);
        }
    }
}

#[test]
fn a_counter_does_not_become_a_date_or_an_epoch() {
    let near_a_date: Spelling = |day| (20_230_099 + day).to_string();
    let near_epochs: Spelling = |day| (99_999_999_998 + day).to_string();
    for spelling in [near_a_date, near_epochs] {
        let sandbox = Sandbox::new();
        run(&sandbox, spelling, 0..2);
        assert_eq!(run(&sandbox, spelling, 2..3), [0, 0, 1]);
        assert_eq!(run(&sandbox, spelling, 0..4), [0, 3, 1]);
    }
}

#[test]
fn numbers_are_not_taken_for_new_rows_where_the_state_has_dates() {
    let sandbox = Sandbox::new();
    run(&sandbox, ISO, 0..5);
    write(&sandbox, |day| (44_927 + day).to_string(), 0..6);
    sandbox.assert_refused(RUN, "cannot be compared with `44927`");
}

#[test]
fn a_guessed_time_is_noted_kept_and_not_allowed_to_start_again() {
    let sandbox = Sandbox::new();
    let count: Spelling = |day| day.to_string();
    write_named(&sandbox, "t", count, 0..30);
    assert!(sandbox.printed(RUN).contains("`t` was taken as the time"));
    write_named(&sandbox, "t", count, 30..31);
    assert_eq!(counts(&sandbox, RUN), [0, 0, 1]);
    assert_eq!(last_forecast(&sandbox), uncut_forecast(31));

    write_named(&sandbox, "t", |day| (day - 31).to_string(), 31..40);
    sandbox.assert_refused(RUN, "give --ignore t, and every row is new");
    assert_eq!(counts(&sandbox, &format!("{RUN} --ignore t")), [0, 0, 9]);
    assert_eq!(last_forecast(&sandbox), uncut_forecast(40));
}

#[test]
fn each_day_of_a_date_and_a_time_column_is_new() {
    let sandbox = Sandbox::new();
    let write_day = |name: &str, day: usize| {
        let mut text = String::from("Date,Time,lux,co2,state\n");
        for hour in 0..24 {
            let is_busy = usize::from((8..18).contains(&hour));
            let lux = 30 + 300 * is_busy + (hour * day) % 17;
            let co2 = 420 + 200 * is_busy + (hour * hour + day) % 23;
            let state = ["empty", "busy"][is_busy];
            text += &format!("2031/03/{day:02},{hour:02}:00:00,{lux},{co2},{state}\n");
        }
        sandbox.write(name, text);
    };
    write_day("train.csv", 2);
    let detect = "detect t.csv --train train.csv --label state --state s";
    for (day, expected) in [(3, [0, 0, 24]), (4, [0, 0, 24]), (3, [0, 24, 0])] {
        write_day("t.csv", day);
        assert_eq!(counts(&sandbox, detect), expected);
    }
    let decisions = sandbox.rows("results/detect/decisions.csv");
    assert_eq!(
        [&decisions[0][0], &decisions[2][0]],
        ["Date Time", "2031/03/03 01:00:00"]
    );
}

#[test]
fn a_logger_s_open_dates_need_no_format() {
    let sandbox = Sandbox::new();
    let mut text = String::from("\"When, GMT+01:00\",y,a,b\n");
    for hour in 1..5 {
        text += &format!(
            "05/01/31 0{hour}:00:00 AM,1{hour}.5,1{hour},1{}\n",
            hour + 2
        );
    }
    sandbox.write("t.csv", text);
    assert_eq!(counts(&sandbox, RUN), [0, 0, 4]);
    assert_eq!(counts(&sandbox, RUN), [0, 4, 0]);
    assert!(sandbox.read(FORECASTS).contains("05/01/31 04:00:00 AM"));
}

#[test]
fn a_long_table_needs_a_format_only_if_the_readings_sort_it_differently() {
    let sandbox = Sandbox::new();
    let write_long = |dates: [&str; 3]| {
        let mut text = String::from("date,model,value,y\n");
        for (model, error) in [("ash", 1), ("birch", 5)] {
            for (date, outcome) in dates.iter().zip([10, 14, 11]) {
                text += &format!("{date},{model},{},{outcome}\n", outcome + error);
            }
        }
        sandbox.write("t.csv", text);
    };
    let forecast = "forecast t.csv --outcome y --long model,value";
    let times = || -> Vec<String> {
        let rows = sandbox.rows(FORECASTS);
        rows[1..].iter().map(|row| row[0].clone()).collect()
    };

    write_long(["3/1/2023", "1/1/2023", "2/1/2023"]);
    sandbox.printed(forecast);
    assert_eq!(times(), ["1/1/2023", "2/1/2023", "3/1/2023"]);

    write_long(["1/1/2023", "2/1/2023", "1/2/2023"]);
    sandbox.assert_refused(forecast, "which changes the order of the rows");
    sandbox.printed(&format!("{forecast} --date-format %m/%d/%Y"));
    assert_eq!(times(), ["1/1/2023", "1/2/2023", "2/1/2023"]);
}

#[test]
fn a_log_on_a_grid_needs_its_format_once() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "train.csv",
        "lux,state\n1,empty\n2.5,empty\n1.5,empty\n9,busy\n7.5,busy\n8,busy\n",
    );
    sandbox.printed("fit train.csv --label state");
    let write_day = |day: usize| {
        let mut text = String::from("Datum,Uhrzeit,lux\n");
        for hour in 0..24 {
            text += &format!("{day:02}.03.2024,{hour:02}:00,{}.5\n", hour * day % 7);
        }
        sandbox.write("t.csv", text);
    };
    let detect = "detect t.csv --model results/fit/model.toml --period 1h --state s";

    write_day(4);
    sandbox.assert_refused(detect, "for 4 March 2024");
    sandbox.printed(&format!("{detect} --date-format %d.%m.%Y"));
    write_day(5);
    assert_eq!(counts(&sandbox, detect), [0, 0, 24]);
    assert!(
        sandbox
            .read("results/detect/decisions.csv")
            .contains("2024-03-05T12:00")
    );
}
