use std::io::Cursor;
use std::path::Path;

use folkmoot_files::as_flag;
use folkmoot_files::table::{SavedTimes, Series, Table, TableOptions, Uses, date};
use proptest::prelude::*;

/// A table's time column, and each row's time as a state would hold it.
#[derive(Debug)]
struct Times {
    name: String,
    in_state: Vec<String>,
    data: Vec<String>,
}

fn read_with(text: &str, options: &TableOptions) -> Result<Times, String> {
    let read = || -> folkmoot_files::Result<Times> {
        let bytes = Cursor::new(text.to_owned());
        let table = Table::from_reader(Path::new("t.csv"), bytes, &options.format)?;
        let saved = SavedTimes::default();
        let uses = Uses {
            saved_times: Some(&saved),
            ..Uses::default()
        };
        let mut series = Series::new(table, options, uses)?;
        let mut in_state = Vec::new();
        while series.advance()? {
            in_state.push(series.time_in_state().unwrap_or(series.time()).to_owned());
        }
        Ok(Times {
            name: series.time_name().to_owned(),
            data: series.names(series.data()),
            in_state,
        })
    };
    read().map_err(|error| error.worded(as_flag))
}

fn read(text: &str) -> Result<Times, String> {
    read_with(text, &TableOptions::default())
}

fn with_format(format: &str) -> TableOptions {
    let mut options = TableOptions::default();
    options.format.date_format = Some(format.to_owned());
    options
}

/// A table with these columns, whose cells are separated by bars, and then a column of data.
fn table(columns: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (name, _) in columns {
        text += &format!("\"{name}\",");
    }
    text += "a\n";
    for row in 0..columns[0].1.split('|').count() {
        for (_, cells) in columns {
            text += &format!("\"{}\",", cells.split('|').nth(row).unwrap());
        }
        text += &format!("{}.5\n", row * 7 % 5);
    }
    text
}

#[test]
fn each_spelling_is_its_instant() {
    let afternoon = "2024-03-15T13:05:00";
    let midnight = "2024-03-15T00:00:00";
    let in_berlin = "2024-03-15T12:05:00";
    let spellings: [(&str, &[&str]); 11] = [
        (
            afternoon,
            &[
                "15/03/2024 13:05",
                "3/15/2024 1:05 PM",
                "03-15-2024 01:05:00 pm",
                "15.03.2024, 13:05",
                "2024/03/15 13:05:00.000",
                "2024.3.15 13.05",
                "15-Mar-24 13:05",
                "15MAR2024:13:05:00",
                "March 15th, 2024 at 1:05 p.m.",
                "Fri Mar 15 13:05:00 UTC 2024",
                "15 März 2024 13:05",
                "20240315T130500Z",
                "20240315 1305",
                "20240315_130500",
                "202403151305",
                "20240315130500",
                "2024-03-15_13-05-00",
                "2024-03-15T13-05-00",
                "13:05 15/03/2024",
                "2024-03-15 13:05:00 UTC",
                "2024年3月15日 13:05",
                "3/15/2024 1:05\u{202f}PM",
                "2024-03-15 08:05:00 EST",
                "2024-03-15 08:05 GMT-5",
                "15/Mar/2024:06:05:00 -0700",
            ],
        ),
        (
            in_berlin,
            &[
                "2024-03-15 13:05:00 +0100",
                "2024-03-15 13:05:00 CET",
                "20240315T130500+01",
                "Fri, 15 Mar 2024 13:05:00 +01:00",
                "Fri Mar 15 2024 13:05:00 GMT+0100 (Berlin)",
            ],
        ),
        (
            midnight,
            &[
                "20240315",
                "2024-3-15",
                "15 mars 2024",
                "2024-W11-5",
                "2024W115",
                "3/15/2024 12:00 AM",
                "14.03.2024 24:00",
                "Friday, March 15, 2024",
                "2024-03-15/2024-03-21",
                "2024031500",
            ],
        ),
        (
            "2024-03-15T12:00:00",
            &["3/15/2024 12:00:00 PM", "15 Mar 2024 12 PM"],
        ),
        (
            "2024-03-15T13:05:00.25",
            &["15/03/2024 13:05:00,25", "20240315T130500.250"],
        ),
        ("2024-12-30T00:00:00", &["2025-W01", "2025W01", "W01 2025"]),
        (
            "2024-04-01T00:00:00",
            &[
                "2024Q2", "2024-Q2", "Q2 2024", "2024 Q2", "2Q24", "2024/04", "04/2024", "2024M04",
                "Apr 2024", "Apr-24", "2024 Apr",
            ],
        ),
        ("1999-12-31T00:00:00", &["12/31/99", "31-Dec-99"]),
        (
            "1710507900",
            &[
                "1710507900",
                "1710507900000",
                "1710507900000000",
                "1710507900000000000",
            ],
        ),
        ("13:05:00", &["13:05", "1:05 PM", "0 days 13:05:00"]),
        ("2024", &["2024"]),
    ];
    assert_eq!(date(afternoon), Some(1_710_507_900.0));
    for (standard, texts) in spellings {
        for text in texts {
            let times = read(&table(&[("time", text)])).unwrap();
            assert_eq!(times.in_state, [standard], "{text}");
        }
    }
}

#[test]
fn what_is_no_time_stays_text() {
    for text in [
        "week A",
        "31/31/2024",
        "2024-13",
        "2024Q5",
        "10.1.20.3",
        "Jan 24",
        "2024-W54",
    ] {
        assert_eq!(read(&table(&[("time", text)])).unwrap().in_state, [text]);
        assert_eq!(date(text), None);
    }
    // Alone, a time is read only if every time of its spelling can be.
    for text in ["15/03/2024", "13:05", "20240315", "2024.03"] {
        assert_eq!(date(text), None, "{text}");
    }
}

#[test]
fn a_format_reads_what_nothing_else_can() {
    for (format, text, standard) in [
        ("%d/%m/%Y", "3/4/2023", "2023-04-03T00:00:00"),
        ("%m/%d/%Y", "3/4/2023", "2023-03-04T00:00:00"),
        ("%d/%m/%Y", "03.04.23 10:30", "2023-04-03T10:30:00"),
        (
            "%y/%m/%d %I:%M:%S %p",
            "05/01/31 01:00:00 PM",
            "2005-01-31T13:00:00",
        ),
        ("%d%m%Y", "03042023", "2023-04-03T00:00:00"),
        ("%Y-%d-%m", "2023-03-04", "2023-04-03T00:00:00"),
        ("%Y%m", "202304", "2023-04-01T00:00:00"),
        ("%Y-%j", "2023-093", "2023-04-03T00:00:00"),
        ("%Y week %W", "2023 week 14", "2023-04-03T00:00:00"),
        ("%Hh%M", "10h30", "10:30:00"),
        ("%d/%m/%Y", "2023-04-03", "2023-04-03"),
    ] {
        let times = read_with(&table(&[("time", text)]), &with_format(format));
        assert_eq!(times.unwrap().in_state, [standard], "{format}");
    }

    for (format, text, problem) in [
        (
            "%d/%m/%Y",
            "3/14/2023",
            "`3/14/2023` does not fit --date-format",
        ),
        ("%d/%m/%Y", "soon", "`soon` does not fit"),
        ("dd/mm/yyyy", "3/4/2023", "is not a format for dates"),
    ] {
        let error = read_with(&table(&[("time", text)]), &with_format(format)).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

const DAYS: &str = "2024-01-01|2024-01-02|2024-01-03|2024-01-04";
const LATER: &str = "2024-02-01|2024-02-02|2024-02-03|2024-02-04";
const ONE_DAY: &str = "2024-01-01|2024-01-01|2024-01-01|2024-01-01";
const HOURS: &str = "2024-01-01T00:00Z|2024-01-01T01:00Z|2024-01-01T02:00Z|2024-01-01T03:00Z";
const EPOCHS: &str = "1704067200000|1704070800000|1704074400000|1704078000000";
const CLOCK: &str = "00:00|01:00|02:00|03:00";
const RISING: &str = "0|0.5|1|1.5";
const READINGS: &str = "20.5|21.5|19.5|22.5";

#[test]
fn the_time_is_found_by_its_name_or_its_cells() {
    for (name, cells) in [
        ("ds", DAYS),
        ("Date/Time", HOURS),
        ("When, GMT+01:00", HOURS),
        ("Zeitstempel", EPOCHS),
        ("ts", EPOCHS),
        ("created_at", EPOCHS),
        ("anything", DAYS),
        ("MESS", "20240101|20240102|20240103"),
        ("Time (s)", RISING),
        ("time_ms", "17|520|1033|1539"),
        ("Uhrzeit", CLOCK),
        ("t", RISING),
        ("Day", "45000|45001|45004"),
        ("year", "2021|2022|2023"),
    ] {
        let times = read(&table(&[(name, cells)])).unwrap();
        assert_eq!(
            (times.name.as_str(), times.data),
            (name, vec!["a".to_owned()])
        );
    }
}

#[test]
fn a_sensor_with_a_name_like_a_time_s_is_not_the_time() {
    for (name, cells) in [
        ("response time (ms)", READINGS),
        ("response time (ms)", "11.5|12.75|17.25|30.5"),
        ("t", READINGS),
        ("t", "20.1|20.2|20.3|20.4"),
        ("Ts", READINGS),
        ("t_min", READINGS),
        ("period", "7.5|8.25|8.5|9.75"),
        ("time_ms", READINGS),
    ] {
        let times = read(&table(&[(name, cells)])).unwrap();
        assert_eq!(times.name, "step", "{name}");
    }
    assert_eq!(
        read(&table(&[("month", "11|12|1|2")])).unwrap().name,
        "step"
    );
}

#[test]
fn of_several_the_clearly_best_is_the_time() {
    let cases: [(&[(&str, &str)], &str); 10] = [
        (
            &[("_start", ONE_DAY), ("_stop", ONE_DAY), ("_time", HOURS)],
            "_time",
        ),
        (
            &[("last_updated", HOURS), ("last_changed", HOURS)],
            "last_changed",
        ),
        (&[("cutoff", DAYS), ("ds", LATER)], "ds"),
        (
            &[("forecast_date", DAYS), ("target_end_date", LATER)],
            "target_end_date",
        ),
        (&[("step", "1|2|3|4"), ("date", DAYS)], "date"),
        (&[("step", "1|2|3|4"), ("ds", DAYS)], "ds"),
        (&[("date", ONE_DAY), ("timestamp", EPOCHS)], "timestamp"),
        (&[("start_time", ONE_DAY), ("Time (s)", RISING)], "Time (s)"),
        (&[("step", "1|2|3|4"), ("Time (s)", RISING)], "step"),
        (&[("", DAYS), ("step", "1|2|3|4")], "step"),
    ];
    for (columns, best) in cases {
        let times = read(&table(columns)).unwrap();
        assert_eq!(
            (times.name.as_str(), times.data),
            (best, vec!["a".to_owned()])
        );
    }

    let error = read(&table(&[("ordered", DAYS), ("shipped", LATER)])).unwrap_err();
    assert!(error.contains("`ordered`, `shipped` could each be the time"));
}

#[test]
fn a_date_is_joined_to_its_time_of_day() {
    let expected = ["00", "01", "02", "03"].map(|hour| format!("2024-01-01T{hour}:00:00"));
    let midnights = ONE_DAY.replace("01-01", "01-01 00:00:00");
    let unnamed: [&[(&str, &str)]; 3] = [
        &[("Date", ONE_DAY), ("Time", CLOCK)],
        &[
            ("Uhrzeit", CLOCK),
            ("Datum", "1.1.2024|1.1.2024|1.1.2024|1.1.2024"),
        ],
        &[
            ("day", &midnights),
            ("time", "12:00 AM|1:00 AM|2:00 AM|3:00 AM"),
        ],
    ];
    let instants = |times: Times| -> Vec<_> {
        let in_iso = |text: &String| date(&text.replace("01/01/2024", "2024-01-01"));
        times.in_state.iter().map(in_iso).collect()
    };
    let expected: Vec<_> = expected.iter().map(|text| date(text)).collect();
    for columns in unnamed {
        assert_eq!(
            instants(read(&table(columns)).unwrap()),
            expected,
            "{columns:?}"
        );
    }

    let named: [(&[(&str, &str)], &str); 3] = [
        (&[("date", ONE_DAY), ("hour", "0|1|2|3")], "date,hour"),
        (&[("date", ONE_DAY), ("time", "0|100|200|300")], "time,date"),
        (
            &[("Day, local", ONE_DAY), ("At, local", CLOCK)],
            "Day, local,At, local",
        ),
    ];
    for (columns, setting) in named {
        let options = TableOptions {
            time: Some(setting.to_owned()),
            ..TableOptions::default()
        };
        let times = read_with(&table(columns), &options).unwrap();
        assert_eq!(instants(times), expected, "{setting}");
    }

    let error = read(&table(named[1].0)).unwrap_err();
    assert!(
        error.contains("join the two with --time date,time"),
        "{error}"
    );
}

#[test]
fn newest_first_is_refused_in_any_spelling() {
    for cells in [
        "02/04/2024|02/03/2024|02/02/2024",
        "15.01.24|14.01.24|13.01.24",
        "20240610T000000Z|20240603T000000Z",
        "2024-W24|2024-W23",
        "Q1 2024|Q4 2023",
        "Jan-24|Dec-23",
        "1:00 PM|12:00 PM|11:00 AM",
    ] {
        let error = read(&table(&[("time", cells)])).unwrap_err();
        assert!(
            error.contains("the times run backwards"),
            "{cells}: {error}"
        );
    }
    let error = read(&table(&[("Day", "45002|45001|45000")])).unwrap_err();
    assert!(error.contains("the times run backwards"));

    for cells in [
        "23:00|00:00",
        "31/12/23|01/01/24|02/01/24",
        "1/1/2024|2/1/2024|3/1/2024",
    ] {
        assert!(read(&table(&[("time", cells)])).is_ok(), "{cells}");
    }
}

#[test]
fn a_format_is_asked_for_where_it_decides_the_direction() {
    let text = table(&[("time", "1/12/2023|2/1/2023")]);
    let error = read(&text).unwrap_err();
    assert!(
        error.contains("%d/%m/%Y") && error.contains("1 December 2023"),
        "{error}"
    );
    assert!(read_with(&text, &with_format("%m/%d/%Y")).is_ok());
    let error = read_with(&text, &with_format("%d/%m/%Y")).unwrap_err();
    assert!(error.contains("the times run backwards"));
}

#[test]
fn a_row_far_down_settles_the_order() {
    let mut text = String::from("time,a\n");
    for minute in 0..1440 {
        text += &format!("12/01/2024 {}:{:02},0.5\n", minute / 60, minute % 60);
    }
    let first = |last: &str| read(&format!("{text}{last},1\n")).unwrap().in_state[0].clone();
    assert_eq!(first("13/01/2024"), "2024-01-12T00:00:00");
    assert_eq!(first("12/13/2024"), "2024-12-01T00:00:00");

    let error = read(&format!("{text}13/01/2024,1\n01/14/2024,1\n")).unwrap_err();
    assert!(error.contains("write all the dates one way"));
}

proptest! {
    #[test]
    fn a_plain_iso_time_is_the_same_as_with_its_zone(
        text in "[12][09][0-9]{2}-[01][0-9]-[0-3][0-9]T[01][0-9]:[0-6][0-9]:[0-6][0-9]",
    ) {
        prop_assert_eq!(date(&text), date(&format!("{text}Z")));
    }

    #[test]
    fn no_text_makes_a_reader_panic(
        text in "([0-9]{1,9}|[-+:/., TZWQ]|PM|Jan|days|GMT|é){1,12}",
    ) {
        prop_assert!(date(&text).is_none_or(f64::is_finite));
        let _ = read(&table(&[("time", &text), ("hour", &text)]));
    }
}
