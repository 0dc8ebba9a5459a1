//! Sensors' logs on a grid, against tables that are prepared here in the plainest way.

use crate::long::{Dice, notes, result, table};
use crate::support::*;

/// A row of a log. Times are seconds from the start of a day.
#[derive(Clone)]
struct Entry {
    time: u64,
    sensor: String,
    state: String,
}

/// For a time in the 31 days from the start of this month.
fn stamp(month: &str, seconds: u64) -> String {
    let (day, hour) = (seconds / 86_400 + 1, seconds / 3600 % 24);
    let (minute, second) = (seconds / 60 % 60, seconds % 60);
    format!("{month}-{day:02}T{hour:02}:{minute:02}:{second:02}")
}

fn time(seconds: u64) -> String {
    stamp("2031-01", seconds)
}

fn log_table(log: &[Entry], spell: impl Fn(u64) -> String) -> String {
    let row = |entry: &Entry| format!("{},{},{}", entry.sensor, entry.state, spell(entry.time));
    table(
        "entity_id,state,time",
        &log.iter().map(row).collect::<Vec<_>>(),
    )
}

/// A row for each multiple of the period, with each sensor's last reading at most `hold` before.
/// The log must be in order of time.
fn on_grid(log: &[Entry], sensors: &[&str], period: u64, hold: u64) -> Vec<(u64, String)> {
    let first = log[0].time.div_ceil(period);
    let last = log[log.len() - 1].time.div_ceil(period);
    let row_at = |time: u64| {
        let so_far = &log[..log.partition_point(|entry| entry.time <= time)];
        let cell = |sensor: &&str| {
            let recent = so_far.iter().rev();
            let mut recent = recent.take_while(|entry| time - entry.time <= hold);
            let latest = recent.find(|entry| entry.sensor == *sensor);
            match latest.map_or("", |entry| &entry.state) {
                "unavailable" => "",
                "on" => "1",
                "off" => "0",
                state => state,
            }
        };
        (time, sensors.iter().map(cell).collect::<Vec<_>>().join(","))
    };
    (first..=last).map(|step| row_at(step * period)).collect()
}

const SENSORS: [&str; 3] = ["co2", "door", "heat"];

/// The room is in use in every second quarter of an hour.
fn label_at(time: u64) -> &'static str {
    ["empty", "busy"][(time / 900 % 2) as usize]
}

/// Sensors of unequal rates with jitter and outages, and an entity of free text.
fn made_up_log(seed: u64, seconds: u64) -> Vec<Entry> {
    let mut dice = Dice(seed);
    let mut log = Vec::new();
    for (sensor, step) in [("co2", 100), ("door", 200), ("heat", 25), ("sky", 500)] {
        let mut time = dice.below(30);
        while time < seconds {
            let busy = u64::from(label_at(time) == "busy");
            let state = match sensor {
                "sky" => ["off", "sunny"][log.len() % 2].to_owned(),
                _ if dice.below(15) == 0 => "unavailable".to_owned(),
                "door" => ["off", "on"][usize::from(dice.below(4) < 1 + 2 * busy)].to_owned(),
                _ => (400 + 8 * busy + dice.below(20)).to_string(),
            };
            let sensor = sensor.to_owned();
            log.push(Entry {
                time,
                sensor,
                state,
            });
            time += 5 * (1 + dice.below(2 * step / 5));
        }
    }
    log.sort_by_key(|entry| entry.time);
    log
}

/// Writes `log.csv`, `labels.csv`, and `wide.csv` for a period of a minute.
fn prepare(sandbox: &Sandbox, hold: u64) -> Vec<Entry> {
    let log = made_up_log(1, 7200);
    sandbox.write("log.csv", log_table(&log, time));

    let interval = |quarter: u64| {
        let start = 900 * quarter;
        format!("{},{},{}", time(start), time(start + 900), label_at(start))
    };
    let intervals: Vec<String> = (0..7).map(interval).collect();
    sandbox.write("labels.csv", table("start,end,label", &intervals));

    let mut readings = log.clone();
    readings.retain(|entry| entry.sensor != "sky");
    let row = |(at, cells): (u64, String)| {
        let label = if at < 7 * 900 { label_at(at) } else { "" };
        format!("{},{cells},{label}", time(at))
    };
    let rows: Vec<String> = on_grid(&readings, &SENSORS, 60, hold)
        .into_iter()
        .map(row)
        .collect();
    sandbox.write("wide.csv", table("time,co2,door,heat,label", &rows));
    log
}

const WIDE: &str = "detect wide.csv --train wide.csv --label label --graph ring --beliefs";
const LOG: &str = "detect log.csv --train log.csv --labels labels.csv --graph ring --beliefs \
                   --long entity_id,state --period 1min";

/// The beliefs of a run, which show any change in a reading, and its scores.
#[track_caller]
fn beliefs(sandbox: &Sandbox, arguments: &str) -> (String, serde_json::Value) {
    let summary = sandbox.summary(&format!("{arguments} --out r --no-report"));
    (sandbox.read("r/beliefs.csv"), summary["agents"].clone())
}

#[test]
fn a_log_in_any_order_equals_the_last_readings_at_each_time_of_the_grid() {
    let sandbox = Sandbox::new();
    let holds = [
        ("", 59),
        ("--hold 30", 30),
        ("--hold 3min", 180),
        ("--hold forever", 9999),
    ];
    for (flag, hold) in holds {
        let mut log = prepare(&sandbox, hold);
        let expected = beliefs(&sandbox, WIDE);
        assert_eq!(beliefs(&sandbox, &format!("{LOG} {flag}")), expected);

        Dice(hold).shuffle(&mut log);
        sandbox.write("log.csv", log_table(&log, time));
        assert_eq!(beliefs(&sandbox, &format!("{LOG} {flag}")), expected);
    }

    // The training table may be wide, with its labels under the name of the log's values.
    prepare(&sandbox, 59);
    let wide = sandbox.read("wide.csv").replacen("label", "state", 1);
    sandbox.write("train.csv", wide);
    let unlike = "detect log.csv --train train.csv --label state --long entity_id,state \
                  --period 1min --graph ring --beliefs";
    assert_eq!(beliefs(&sandbox, unlike).0, beliefs(&sandbox, WIDE).0);

    let said = notes(&sandbox.summary(LOG));
    assert!(
        said.contains("without --hold, a reading counts only for"),
        "{said}"
    );
    assert!(
        said.contains("do not hold numbers were left out: `sky`"),
        "{said}"
    );
    let said = notes(&sandbox.summary(&LOG.replace("--period 1min", "")));
    assert!(said.contains("as with --period 30s --hold 5min"), "{said}");
}

#[test]
fn a_wide_table_with_gaps_is_held_alike() {
    let sandbox = Sandbox::new();
    let mut log = prepare(&sandbox, 180);
    let expected = beliefs(&sandbox, WIDE);

    log.retain(|entry| entry.sensor != "sky");
    let row = |entry: &Entry| {
        let cells = SENSORS.map(|sensor| {
            if sensor == entry.sensor {
                &entry.state
            } else {
                ""
            }
        });
        format!("{},{}", time(entry.time), cells.join(","))
    };
    let rows: Vec<String> = log.iter().map(row).collect();
    sandbox.write("log.csv", table("time,co2,door,heat", &rows));
    let arguments = LOG.replace("--long entity_id,state", "--hold 3min");
    assert_eq!(beliefs(&sandbox, &arguments), expected);
}

#[test]
fn the_label_may_be_a_source_and_the_other_commands_read_logs_too() {
    let sandbox = Sandbox::new();
    let mut log = prepare(&sandbox, 9999);
    let flags = "--long entity_id,state --period 1min --hold forever";
    sandbox.printed("fit wide.csv --label label --out wide");
    sandbox.printed(&format!(
        "fit log.csv --labels labels.csv {flags} --out log"
    ));
    assert_eq!(
        sandbox.read("log/model.toml"),
        sandbox.read("wide/model.toml")
    );

    let tune = |arguments: &str| sandbox.summary(&format!("tune {arguments}"))["runs"].clone();
    assert_eq!(
        tune(&format!(
            "log.csv --model log/model.toml --labels labels.csv {flags}"
        )),
        tune("wide.csv --model log/model.toml")
    );
    let expected = result(&sandbox, "detect wide.csv --model log/model.toml");
    let live = format!("detect log.csv --model log/model.toml {flags} --live");
    assert_eq!(result(&sandbox, &live), expected);

    for quarter in 0..8 {
        let time = 900 * quarter;
        let state = if quarter < 7 {
            label_at(time)
        } else {
            "unavailable"
        };
        let (sensor, state) = ("label".to_owned(), state.to_owned());
        log.push(Entry {
            time,
            sensor,
            state,
        });
    }
    sandbox.write("log.csv", log_table(&log, time));
    let mixed = format!("detect log.csv --train log.csv --label label {flags} --graph ring");
    assert_eq!(
        beliefs(&sandbox, &format!("{mixed} --beliefs")),
        beliefs(&sandbox, WIDE)
    );
}

#[test]
fn a_log_that_is_cut_anywhere_gives_the_rows_of_the_whole() {
    let sandbox = Sandbox::new();
    let log = prepare(&sandbox, 180);
    sandbox.printed("fit wide.csv --label label --out fit");
    let detect = "detect part.csv --model fit/model.toml --long entity_id,state --beliefs --out r \
                  --no-report --period 1min";
    let run = |part: &[Entry], flags: &str| {
        sandbox.write("part.csv", log_table(part, time));
        let summary = sandbox.summary(&format!("{detect} --hold 3min {flags}"));
        assert!(!notes(&summary).contains("Ignored changes"), "{summary}");
        sandbox.rows("r/beliefs.csv").split_off(1)
    };
    let whole = run(&log, "");

    // Some parts have only a row or two, and some overlap the part before.
    for (seed, overlap) in [(1, 0), (2, 0), (3, 40)] {
        let mut dice = Dice(seed);
        let state = format!("--state {seed}.state");
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut cut = 0;
        while cut < log.len() {
            let start = cut.saturating_sub(overlap);
            cut = (cut + 1 + dice.below(2) as usize * dice.below(90) as usize).min(log.len());
            let part = run(&log[start..cut], &state);
            let new = part.into_iter().filter(|row| !rows.contains(row));
            rows.extend(new.collect::<Vec<_>>());
        }
        // The last period is not over.
        assert_eq!(rows, whole[..whole.len() - 1]);
        assert_eq!(run(&log, &state), rows);
    }

    let other_hold = format!("{detect} --state 1.state");
    sandbox.assert_refused(&other_hold, "made with --period 1min and --hold 3min");
}

#[test]
fn intervals_are_half_open_unless_they_stop_a_row_short() {
    let sandbox = Sandbox::new();
    let rows: Vec<String> = (0..12)
        .map(|row| format!("{},{}", time(21_600 * row), row % 5))
        .collect();
    sandbox.write("t.csv", table("time,heat", &rows));
    let fit = "fit t.csv --labels l.csv";
    let label_rows = |intervals: &str| {
        sandbox.write("l.csv", format!("start,end,label\n{intervals}\n"));
        numbers(&sandbox.summary(fit)["hypothesis_rows"])
    };
    let hours = |hours: u64| time(3600 * hours);
    let pair = |[a, b, c]: [u64; 3]| format!("{},{},x\n{},,y", hours(a), hours(b), hours(c));
    assert_eq!(label_rows(&pair([0, 24, 24])), [4.0, 8.0]);
    assert_eq!(label_rows(&pair([6, 24, 42])), [3.0, 5.0]);
    assert_eq!(label_rows(&pair([0, 18, 24])), [4.0, 8.0]);
    assert_eq!(
        label_rows("2031-01-03,2031-01-03,y\n2031-01-01,2031-01-02,x"),
        [8.0, 4.0]
    );

    let refused = |intervals: &str, message: &str| {
        sandbox.write("l.csv", format!("start,end,label\n{intervals}\n"));
        sandbox.assert_refused(fit, message);
    };
    refused(&pair([0, 30, 24]), "row 2 (`x`) and row 3 (`y`) overlap");
    refused(
        &pair([30, 24, 40]),
        "row 2: the interval ends before it starts",
    );
    refused("1,5,x\n5,9,y", "cannot be compared");
    refused("2031-01-01T00:00+02:00,,x", "which zone");
    refused("2032-01-01,,x", "the rows have 0 labels");

    std::fs::create_dir(sandbox.path("r")).unwrap();
    sandbox.write(
        "r/decisions.csv",
        format!("start,end,label\n{}\n", pair([0, 24, 24])),
    );
    let detect = "detect t.csv --train t.csv --labels r/decisions.csv --out r";
    sandbox.assert_refused(detect, "decisions.csv");
}

#[test]
fn a_grid_that_makes_no_sense_is_refused() {
    let sandbox = Sandbox::new();
    let refused = |first: &str, flags: &str, message: &str| {
        let rows = format!("time,y,a\n{first},1,1\n2031-01-01T00:00:00,1,1\n");
        sandbox.write("t.csv", rows);
        sandbox.assert_refused(&format!("forecast t.csv --outcome y {flags}"), message);
    };
    refused(
        "1970-01-01T00:00:09",
        "--period 1h",
        "before the clock was set",
    );
    refused(
        "2030-12-01T00:00:00",
        "--period 1ms",
        "give a longer period",
    );
    refused(
        "2030-12-01",
        "--period 1month",
        "--period takes a time from",
    );
    refused("2030-12-01", "--hold 1h", "--hold needs --period");
    refused(
        "2030-12-01",
        "--period 1d --state s",
        "drop --period or --state",
    );

    sandbox.write("t.csv", "time,y,a\n0,1,2\n0,1,3\n20,1,4\n");
    let forecast = "forecast t.csv --outcome y --period 10 --hold 10 --out r";
    sandbox.assert_refused(forecast, "give --keep-order to take the later row");
    let summary = sandbox.summary(&format!("{forecast} --keep-order"));
    assert_eq!(
        sandbox.column("r/forecasts.csv", "forecast"),
        [3.0, 3.0, 4.0]
    );
    assert!(
        notes(&summary).contains("Did not learn from 1 row"),
        "an outcome is never held"
    );
}

/// A table of the room as a log in which each kind of sensor has its own rate and offset, with the
/// label of each time.
fn room_log(sandbox: &Sandbox, name: &str) -> (Vec<Entry>, Vec<(u64, String)>) {
    let rows = sandbox.rows(name);
    let mut log = Vec::new();
    let mut labels = Vec::new();
    for (index, row) in rows[1..].iter().enumerate() {
        let field = |start: usize| row[0][start..start + 2].parse::<u64>().unwrap();
        let day = field(8) - 1 + if row[0].starts_with("2018") { 31 } else { 0 };
        let time = ((24 * day + field(11)) * 60 + field(14)) * 60 + field(17);
        labels.push((time, row[row.len() - 1].clone()));

        for (sensor, state) in rows[0].iter().zip(row).take(row.len() - 1).skip(1) {
            let (every, offset, state) = match &sensor[3..] {
                "temp" => (4, 3, state.as_str()),
                "light" => (2, 7, state.as_str()),
                "sound" => (1, 0, state.as_str()),
                "pir" => (1, 11, if state == "1" { "on" } else { "off" }),
                _ => (6, 5, state.as_str()),
            };
            if index % every == 0 {
                let (time, sensor, state) = (time + offset, sensor.clone(), state.to_owned());
                log.push(Entry {
                    time,
                    sensor,
                    state,
                });
            }
        }
    }
    log.sort_by_key(|entry| entry.time);
    (log, labels)
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_room_as_a_log_equals_the_table_prepared_from_it() {
    let sandbox = Sandbox::with_reference();
    let spell = |time: u64| match time.checked_sub(31 * 86_400) {
        Some(time) => stamp("2018-01", time),
        None => stamp("2017-12", time),
    };
    let (train, mut labels) = room_log(&sandbox, "data/room_train.csv");
    let (test, test_labels) = room_log(&sandbox, "data/room_test.csv");
    labels.extend(test_labels);

    // Each row's label lasts until the next row, or for a minute where the recording stops.
    let mut intervals: Vec<(u64, u64, &str)> = Vec::new();
    for (index, (start, label)) in labels.iter().enumerate() {
        let end = labels
            .get(index + 1)
            .map_or(u64::MAX, |next| next.0)
            .min(start + 60);
        match intervals.last_mut() {
            Some(last) if last.1 == *start && last.2 == label => last.1 = end,
            _ => intervals.push((*start, end, label)),
        }
    }
    let row = |&(start, end, label): &(u64, u64, &str)| {
        format!("{},{},{label}", spell(start), spell(end))
    };
    let rows: Vec<String> = intervals.iter().map(row).collect();
    sandbox.write("labels.csv", table("start,end,label", &rows));

    for (name, mut log) in [("train", train), ("test", test)] {
        let mut sensors: Vec<&str> = log.iter().map(|entry| entry.sensor.as_str()).collect();
        sensors.sort_unstable();
        sensors.dedup();
        let row = |(time, cells): (u64, String)| {
            let inside = intervals
                .iter()
                .find(|each| (each.0..each.1).contains(&time));
            format!(
                "{},{cells},{}",
                spell(time),
                inside.map_or("", |each| each.2)
            )
        };
        let rows: Vec<String> = on_grid(&log, &sensors, 60, 300)
            .into_iter()
            .map(row)
            .collect();
        let header = format!("time,{},label", sensors.join(","));
        sandbox.write(&format!("wide-{name}.csv"), table(&header, &rows));

        log.sort_by(|one, other| one.sensor.cmp(&other.sensor));
        sandbox.write(&format!("{name}.csv"), log_table(&log, spell));
    }

    let common = "--group-by-prefix _ --graph ring --beliefs";
    let wide = format!("detect wide-test.csv --train wide-train.csv --label label {common}");
    let long = format!(
        "detect test.csv --train train.csv --labels labels.csv --long entity_id,state \
         --period 1min --hold 5min {common}"
    );
    assert!(beliefs(&sandbox, &long) == beliefs(&sandbox, &wide));
}

#[test]
fn a_source_that_holds_two_quantities_is_refused_with_the_column_to_choose_by() {
    let sandbox = Sandbox::new();
    let heading = "#group,false,false,false,true,true\n#datatype,long,dateTime,double,string,string\n\
                   #default,,,,,\n,table,_time,_value,_field,room\n";
    let write = |humidity_second: u64| {
        let mut text = String::new();
        for (room, first_table) in [("attic", 0), ("barn", 2)] {
            text += heading;
            for (field, level, second) in [("temp", 20, 0), ("hum", 50, humidity_second)] {
                let table = first_table + level / 50;
                for minute in 0..4 {
                    let time = time(60 * minute + second);
                    text += &format!(",{table},{time}Z,{},{field},{room}\n", level + minute);
                }
            }
            text += "\n";
        }
        sandbox.write("t.csv", text);
    };
    let forecast = "forecast t.csv --long room,_value --outcome barn --period 1min --out r";

    write(0);
    sandbox.assert_refused(forecast, "keep one with --where _field=temp");
    write(7);
    sandbox.assert_refused(
        forecast,
        "several series; keep one with --where _field=temp",
    );
    sandbox.printed(&format!("{forecast} --where _field=temp"));
    assert_eq!(
        sandbox.column("r/forecasts.csv", "forecast"),
        [20.0, 21.0, 22.0, 23.0]
    );
}

#[test]
fn a_grid_spells_its_times_as_the_same_kind_of_time() {
    let sandbox = Sandbox::new();
    let cases = [
        (
            "time",
            "2031-01-01 10:00:00.2+02:00",
            "2031-01-01T08:00:00.5Z",
        ),
        ("timestamp", "1924992000123", "2031-01-01T00:00:00.5Z"),
        ("date", "13/01/2031 10:00", "2031-01-13T10:00:00"),
        ("time", "09:05:01.1", "09:05:01.5"),
        ("time_ms", "1200", "1500"),
    ];
    for (name, time, expected) in cases {
        sandbox.write("t.csv", format!("{name},y,a\n{time},1,2\n"));
        let forecast = format!("forecast t.csv --outcome y --time {name} --period 500ms");
        assert_eq!(
            result(&sandbox, &forecast),
            format!("{name},forecast\n{expected},2.0\n")
        );
    }
}
