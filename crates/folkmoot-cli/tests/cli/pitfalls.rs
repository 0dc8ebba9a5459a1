//! Times, logs and intervals that are easily misread in silence.

use crate::long::{notes, result, table};
use crate::support::*;

const FORECAST: &str = "forecast t.csv --outcome y";

/// Writes `t.csv` with a row for each of these times, which `|` separates.
fn write_times(sandbox: &Sandbox, times: &str) {
    let row = |(index, time)| format!("{time},{index}.5,7,{index}.25");
    let rows: Vec<String> = times.split('|').enumerate().map(row).collect();
    sandbox.write("t.csv", table("time,a,b,y", &rows));
}

/// The times of the forecasts, in the same form.
fn forecast_times(sandbox: &Sandbox, flags: &str) -> String {
    result(sandbox, &format!("{FORECAST} {flags}"));
    let rows = sandbox.rows("r/forecasts.csv");
    let times: Vec<&str> = rows[1..].iter().map(|row| row[0].as_str()).collect();
    times.join("|")
}

#[test]
fn a_new_year_does_not_show_that_the_day_comes_first() {
    let sandbox = Sandbox::new();
    let months = "20/12/01|21/01/01|21/02/01";
    write_times(&sandbox, months);
    sandbox.assert_refused(&format!("{FORECAST} --sort"), "--date-format %y/%m/%d");
    let sorted = forecast_times(&sandbox, "--sort --date-format %y/%m/%d");
    assert_eq!(sorted, months);

    write_times(&sandbox, "20/12/01|21/12/01");
    let days = forecast_times(&sandbox, "--period 1d");
    assert_eq!(days, "2001-12-20|2001-12-21");
}

#[test]
fn times_of_day_are_not_sorted_back_across_midnight() {
    let sandbox = Sandbox::new();
    for times in ["00:01|00:00|23:59", "00:00|23:59|23:58"] {
        write_times(&sandbox, times);
        sandbox.assert_refused(&format!("{FORECAST} --sort"), "need their dates");
    }
    write_times(&sandbox, "06:00|19:00|20:00");
    assert_eq!(forecast_times(&sandbox, "--sort"), "06:00|19:00|20:00");
}

#[test]
fn an_offset_wins_over_a_zone_s_name_and_is_no_period_s_end() {
    let sandbox = Sandbox::new();
    write_times(&sandbox, "2024-03-15 13:05:00 +0800 CST");
    let times = forecast_times(&sandbox, "--period 1min");
    assert_eq!(times, "2024-03-15T05:05:00Z");

    for day in ["15.03.2024", "2024-03-15"] {
        write_times(&sandbox, &format!("{day} 20:00-21:00|{day} 21:00-22:00"));
        sandbox.assert_refused(&format!("{FORECAST} --period 1h"), "is not a time");
    }
    write_times(&sandbox, "15.03.24T23:00-00:00|16.03.24T00:00-01:00");
    let times = forecast_times(&sandbox, "--period 1h --date-format %d.%m.%yT%H:%M-%H:%M");
    assert_eq!(times, "2024-03-15T23:00:00|2024-03-16T00:00:00");
}

#[test]
fn a_grid_tells_of_a_clock_that_was_put_back() {
    let sandbox = Sandbox::new();
    let notes_on = |clocks: [&str; 6]| {
        let times = clocks.map(|clock| format!("2024-10-27 {clock}"));
        write_times(&sandbox, &times.join("|"));
        notes(&sandbox.summary(&format!("{FORECAST} --period 5min")))
    };
    let mut clocks = ["02:10", "02:30", "02:50", "02:05", "02:25", "03:05"];
    assert!(notes_on(clocks).contains("steps back at row 5"));
    clocks.sort_by(|one, other| other.cmp(one));
    assert!(!notes_on(clocks).contains("steps back"));
}

#[test]
fn a_long_table_s_clock_may_start_again() {
    let sandbox = Sandbox::new();
    let write_day = |level: u32| {
        let row = |hour: u32| format!("{hour}:00,a,{level},3\n{hour}:00,b,{hour},3");
        sandbox.write("t.csv", table("time,model,v,y", &[10, 11, 12].map(row)));
    };
    let run = format!("{FORECAST} --long model,v --state s");
    write_day(1);
    sandbox.printed(&run);
    write_day(2);
    sandbox.assert_refused(&run, "add a column of dates");
    sandbox.printed(&format!("{run} --time time"));
}

#[test]
fn a_source_holds_one_thing_in_each_series() {
    let sandbox = Sandbox::new();
    let mut rows = Vec::new();
    for (time, field) in [(0, "co2"), (60, "temp"), (120, "co2"), (180, "temp")] {
        for (site, device) in [("north", "n1"), ("south", "s1")] {
            for name in ["a", "b"] {
                rows.push(format!("{time},{name},{time}.5,{field},{site},{device},1"));
            }
        }
    }
    sandbox.write("t.csv", table("time,name,v,_field,site,device,y", &rows));

    let run = format!("{FORECAST} --long name,v --period 1min");
    let problem = "their `_field` is `co2` and `temp`";
    sandbox.assert_refused(&format!("{run} --by site"), problem);
    let both = "--where site=north --where _field=temp --where _field=co2";
    sandbox.assert_refused(&format!("{run} {both}"), problem);
    sandbox.printed(&format!("{run} --by site --where _field=co2"));
}

#[test]
fn one_interval_does_not_change_what_the_others_mean() {
    let sandbox = Sandbox::new();
    let row = |day: u32| format!("2024-01-{day:02},{}", day * day % 7);
    let rows: Vec<String> = (1..=12).map(row).collect();
    sandbox.write("t.csv", table("date,heat", &rows));
    let fit = "fit t.csv --labels l.csv";
    let write = |intervals: &[(u32, u32, char)]| {
        let row = |&(from, to, label): &(u32, u32, char)| {
            format!("2024-01-{from:02},2024-01-{to:02},{label}")
        };
        let rows: Vec<String> = intervals.iter().map(row).collect();
        sandbox.write("l.csv", table("start,end,label", &rows));
    };
    let label_rows = || numbers(&sandbox.summary(fit)["hypothesis_rows"]);

    write(&[(1, 5, 'p'), (6, 6, 'q'), (7, 12, 'q'), (6, 6, 'q')]);
    assert_eq!(label_rows(), [5.0, 7.0]);
    write(&[(1, 5, 'p'), (6, 6, 'q'), (7, 12, 'q'), (6, 6, 'p')]);
    sandbox.assert_refused(fit, "overlap");
    write(&[(1, 1, 'p'), (3, 3, 'p'), (5, 5, 'p'), (8, 10, 'q')]);
    assert_eq!(label_rows(), [3.0, 3.0]);
    write(&[(1, 4, 'p'), (7, 7, 'q'), (9, 12, 'q')]);
    assert_eq!(label_rows(), [3.0, 3.0]);
    assert!(notes(&sandbox.summary(fit)).contains("row 3 ends where it starts"));
}

#[test]
fn summer_time_shows_that_a_table_has_a_zone() {
    let sandbox = Sandbox::new();
    let (winter, summer) = ("2024-03-30T12:00+00:00", "2024-04-01T12:00+01:00");
    let fit = "fit t.csv --labels l.csv";
    write_times(&sandbox, &format!("{winter}|{summer}"));
    sandbox.write("l.csv", "start,end,label\n2024-04-01 08:00,,p\n");
    sandbox.assert_refused(fit, "which zone");
    sandbox.assert_refused(&format!("{fit} --period 1h"), "which zone");

    write_times(&sandbox, "2024-03-30T12:00|2024-04-01T12:00");
    sandbox.write("l.csv", format!("start,end,label\n{winter},{summer},p\n"));
    sandbox.assert_refused(fit, "which zone");
}

/// Fits a model of the sensors `a` and `b`, and gives the command for a log of them under a state.
fn detect_log(sandbox: &Sandbox) -> &'static str {
    sandbox.write(
        "w.csv",
        "a,b,label\n0,1,p\n1,0,p\n2,2,p\n3,2,q\n2,3,q\n1,1,q\n",
    );
    sandbox.printed("fit w.csv --label label --out fit");
    "detect t.csv --model fit/model.toml --long n,v --beliefs --out r --no-report"
}

#[test]
fn old_rows_do_not_revive_a_sensor() {
    let sandbox = Sandbox::new();
    let detect = detect_log(&sandbox);
    let last_beliefs = |state: &str, parts: &[&str]| {
        for part in parts {
            sandbox.write("t.csv", format!("time,n,v\n{part}\n"));
            sandbox.printed(&format!(
                "{detect} --period 10s --hold forever --state {state}"
            ));
        }
        sandbox.rows("r/beliefs.csv")
    };
    let (first, second, third) = ("0,a,3\n0,b,1", "10,a,unavailable\n20,b,2", "50,b,1.5");
    assert_eq!(
        last_beliefs("one", &[first, second, first, third]),
        last_beliefs("other", &[first, second, third]),
    );
}

#[test]
fn a_saved_format_is_not_for_a_grid_s_own_times() {
    let sandbox = Sandbox::new();
    let run = format!("{} --period 1d --state s", detect_log(&sandbox));
    let row = |day: u32| format!("2024-0{day}-03,a,1\n2024-0{day}-03,b,2");
    sandbox.write("t.csv", table("time,n,v", &[1, 2].map(row)));
    sandbox.printed(&format!("{run} --date-format %Y-%d-%m"));
    sandbox.write("t.csv", table("time,n,v", &[1, 2, 3, 4].map(row)));
    let counts = &sandbox.summary(&run)["state"];
    assert_eq!(counts["seen_rows"], 2, "{counts}");
    assert_eq!(counts["new_rows"], 2, "{counts}");
}

#[test]
fn a_format_may_count_minutes_and_seconds() {
    let sandbox = Sandbox::new();
    write_times(&sandbox, "59:59|60:00|60:01");
    let times = forecast_times(&sandbox, "--period 1s --date-format %M:%S");
    assert_eq!(times, "00:59:59|01:00:00|01:00:01");
}

#[test]
fn the_advised_period_is_in_the_column_s_unit() {
    let sandbox = Sandbox::new();
    let row = |index: usize| {
        let (name, label) = (["a", "b", "c", "d"][index % 4], ["p", "q"][index / 20]);
        format!("{},{name},{},{label}", 250 * index, index % 7)
    };
    let rows: Vec<String> = (0..40).map(row).collect();
    sandbox.write("t.csv", table("time_ms,name,v,label", &rows));
    let summary = sandbox.summary("fit t.csv --long name,v --label label");
    assert!(
        notes(&summary).contains("--period 1s --hold 2s"),
        "{summary}"
    );
}

#[test]
fn a_gap_in_a_grid_needs_no_delay() {
    let sandbox = Sandbox::new();
    let flags = "--delay lag --period 10s";
    sandbox.write("t.csv", "time,a,b,y,lag\n0,1,2,1,1\n20,1,2,2,1\n");
    assert_eq!(forecast_times(&sandbox, flags), "0|10|20");
    sandbox.write("t.csv", "time,a,b,y,lag\n0,1,2,1,1\n20,1,2,2,\n");
    sandbox.assert_refused(&format!("{FORECAST} {flags}"), "a delay must be");
}

#[cfg(unix)]
#[test]
fn a_pipe_s_copy_names_the_temporary_folder() {
    let sandbox = Sandbox::new();
    let row = format!("1,2,3,{}\n", "x".repeat(1000));
    sandbox.write("t.csv", format!("a,b,y,tag\n{}", row.repeat(9000)));
    let pipe = "export TMPDIR=/no/such/folder; \
                cat t.csv | \"$0\" forecast - --outcome y --where tag=z; exit";
    let error = String::from_utf8(sandbox.limited(pipe, "").stderr).unwrap();
    assert!(
        error.contains("temporary file in /no/such/folder"),
        "{error}"
    );
}
