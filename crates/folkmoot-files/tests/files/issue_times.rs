use std::io::Cursor;
use std::path::Path;

use folkmoot::recall::IssueTime;
use folkmoot_files::table::{
    Clock, Frame, IssueOptions, Issuing, Series, Table, TableOptions, TimeUnit, Uses, Values,
};
use folkmoot_files::{Input, Result, as_flag};
use jiff::{ToSpan, Zoned};

/// The settings that bear on issue times.
#[derive(Default)]
struct Asked {
    issue: IssueOptions,
    reading: TableOptions,
    by: Vec<String>,
    experts: Vec<String>,
    has_delay: bool,
}

#[derive(Debug)]
struct Read {
    time_name: String,
    issue_name: Option<String>,
    experts: Vec<String>,
    issues: Vec<Option<IssueTime>>,
    assumption: Option<String>,
    notes: Vec<String>,
}

impl Asked {
    /// Takes settings such as `known_after=1d sort=`.
    fn of(settings: &str) -> Self {
        let mut asked = Self::default();
        for setting in settings.split_whitespace() {
            let (name, value) = setting.split_once('=').unwrap();
            let list = value.split(',').map(String::from).collect();
            let value = Some(value.to_owned());
            match name {
                "issued" => asked.issue.issued = value,
                "issued_every" => asked.issue.issued_every = value,
                "known_after" => asked.issue.known_after = value,
                "time" => asked.reading.time = value,
                "date_format" => asked.reading.format.date_format = value,
                "period" => asked.reading.shape.period = value,
                "ignore" => asked.reading.ignore = list,
                "long" => asked.reading.shape.long = list,
                "by" => asked.by = list,
                "experts" => asked.experts = list,
                "sort" => asked.reading.shape.sort = true,
                "delay" => asked.has_delay = true,
                _ => panic!("{name}"),
            }
        }
        asked
    }

    fn read(&self, table: Table) -> Result<Read> {
        let uses = Uses {
            reserved: &["y"],
            outcome: Some("y"),
            keys: &self.by,
            data: &self.experts,
            issuing: Some(Issuing {
                options: &self.issue,
                has_delay: self.has_delay,
            }),
            ..Uses::default()
        };
        let mut series = Series::new(table, &self.reading, uses)?;
        let mut issues = Vec::new();
        while series.advance()? {
            issues.push(series.issue());
        }
        let notes = series.table.notes.iter();
        Ok(Read {
            time_name: series.time_name().to_owned(),
            issue_name: series.issue_name().map(String::from),
            experts: series.names(series.data()),
            issues,
            assumption: series.issue_assumption().map(|text| text.worded(as_flag)),
            notes: notes.map(|note| note.worded(as_flag)).collect(),
        })
    }
}

/// Takes lines that are separated by bars, and gives each an outcome and a forecast.
fn try_read(lines: &str, settings: &str) -> Result<Read> {
    let mut text = String::new();
    for (index, line) in lines.split('|').enumerate() {
        text += &match index {
            0 => format!("{line},y,a\n"),
            _ => format!("{line},1.5,2.5\n"),
        };
    }
    let asked = Asked::of(settings);
    let table = Table::from_reader(Path::new("t.csv"), Cursor::new(text), &asked.reading.format)?;
    asked.read(table)
}

#[track_caller]
fn read(lines: &str, settings: &str) -> Read {
    try_read(lines, settings).unwrap()
}

#[track_caller]
fn assert_refused(lines: &str, settings: &str, cause: &str) {
    let error = try_read(lines, settings).unwrap_err().worded(as_flag);
    assert!(error.contains(cause), "{error}");
}

impl Read {
    /// For each row, how many rows' outcomes its forecast may use.
    fn usable(&self) -> Vec<usize> {
        let issues: Vec<IssueTime> = self.issues.iter().map(|issue| issue.unwrap()).collect();
        assert!(issues.iter().all(|issue| issue.known > issue.issued));
        let count = |row: &IssueTime| issues.iter().filter(|at| at.known <= row.issued).count();
        issues.iter().map(count).collect()
    }
}

/// Two windows of three days, of which the second is issued on the first's second day.
const WINDOWS: &str = "2024-01-02,2024-01-01|2024-01-03,2024-01-01|2024-01-04,2024-01-01|\
                       2024-01-04,2024-01-03|2024-01-05,2024-01-03|2024-01-06,2024-01-03";

#[test]
fn a_cutoff_includes_its_own_time_and_other_issue_times_do_not() {
    for (name, settings, known) in [
        ("cutoff", "", 2),
        ("CUTOFF", "ignore=cutoff", 2),
        ("cutoff", "by=cutoff", 2),
        ("cutoff", "experts=a", 2),
        ("cutoff", "issued=cutoff sort=", 2),
        ("cutoff", "known_after=1d", 1),
        ("issued", "", 1),
        ("Reference_Date", "", 1),
        ("origin_date", "known_after=0", 2),
        ("forecast_date", "known_after=25h", 0),
        ("made", "issued=made", 1),
    ] {
        let found = read(&format!("ds,{name}|{WINDOWS}"), settings);
        assert_eq!(
            found.usable(),
            [0, 0, 0, known, known, known],
            "{name} {settings}"
        );
        assert_eq!(found.time_name, "ds");
        assert_eq!(found.issue_name.unwrap(), name);
        assert_eq!(found.experts, ["a"]);
        assert_eq!(found.notes, [""; 0]);
    }
}

#[test]
fn the_assumption_is_one_sentence() {
    let sentence = |lines: &str, settings| read(lines, settings).assumption.unwrap();
    assert_eq!(
        sentence(&format!("ds,cutoff|{WINDOWS}"), ""),
        "Each forecast used only the outcomes up to and including its `cutoff`."
    );
    assert_eq!(
        sentence("date|2024-01-01", "issued_every=1d known_after=2h"),
        "Each forecast used only the outcomes from at least 2h before the start of its period (1d)."
    );
}

#[test]
fn an_outcome_is_not_known_at_its_own_issue() {
    let lines = "issued,date|2024-01-08,2024-01-01|2024-01-08,2024-01-08|2024-01-15,2024-01-15";
    assert_eq!(read(lines, "known_after=0").usable(), [0, 0, 2]);
}

#[test]
fn a_delay_only_carries_the_column_and_alone_it_is_the_time() {
    let delayed = read(&format!("ds,cutoff|{WINDOWS}"), "delay=");
    assert_eq!(delayed.issue_name.unwrap(), "cutoff");
    assert_eq!(delayed.issues, [None; 6]);
    assert_eq!(delayed.assumption, None);

    let lines = "issued|2024-01-01|2024-01-02|2024-01-03";
    let alone = read(lines, "");
    assert_eq!(alone.time_name, "issued");
    assert_eq!(alone.issues, [None; 3]);
    assert_eq!(read(lines, "issued=issued").usable(), [0, 1, 2]);
    assert_eq!(read(lines, "known_after=2d").usable(), [0, 0, 1]);
}

#[test]
fn times_of_every_kind_are_compared() {
    for lines in [
        "ds,cutoff|98,97|99,97|99,98|100,98",
        "ds,cutoff|2023Q4,2023Q3|2024Q1,2023Q3|2024Q1,2023Q4|2024Q2,2023Q4",
        "date,cutoff|20231231,20231230|20240101,20231230|20240101,20231231|20240102,20231231",
        "ds,cutoff|2024-01-01 02:00+01:00,2024-01-01T00:00Z|2024-01-01 03:00+01:00,\
         2024-01-01T00:00Z|2024-01-01 03:00+01:00,2024-01-01T01:00Z|2024-01-01 04:00+01:00,\
         2024-01-01T01:00Z",
        // Only the times show that the day comes first.
        "ds,cutoff|12/1/2024,11/1/2024|13/1/2024,11/1/2024|13/1/2024,12/1/2024|14/1/2024,12/1/2024",
    ] {
        let found = read(lines, "");
        assert_eq!(found.usable(), [0, 0, 1, 1], "{lines}");
        assert_eq!(found.notes, [""; 0]);
    }

    let iso = read("ds,cutoff|2024-01-14,2024-01-13", "");
    let other = read("ds,cutoff|14 Jan 2024 00:00,1/13/2024", "");
    assert_eq!(iso.issues, other.issues);
}

#[test]
fn a_frame_has_issue_times_too() {
    let clock = Clock {
        unit: TimeUnit::Day,
        utc: false,
    };
    let columns = [
        ("ds", Values::Times(vec![2, 3, 3, 4], clock)),
        ("cutoff", Values::Times(vec![1, 1, 2, 2], clock)),
        ("y", Values::Integers(vec![5, 3, 3, 4])),
        ("a", Values::Integers(vec![4, 4, 2, 5])),
    ];
    let columns = columns.map(|(name, values)| (name.to_owned(), values));
    let frame = Frame::new(Path::new("table"), columns.into()).unwrap();
    let asked = Asked::of("");
    let input = Input::Memory {
        name: "table".into(),
        value: frame.into(),
    };
    let table = Table::open(&input, &asked.reading.format).unwrap();
    assert_eq!(asked.read(table).unwrap().usable(), [0, 0, 1, 1]);
}

#[test]
fn a_column_of_hours_counts_though_the_experts_are_named() {
    let lines = "date,hour,issued|2024-01-01,6,2024-01-01 00:00|2024-01-01,18,2024-01-01 00:00|\
                 2024-01-02,6,2024-01-01 12:00";
    assert_eq!(read(lines, "experts=a").usable(), [0, 0, 1]);
}

#[test]
fn forecasts_under_an_issue_time_s_name_stay_forecasts() {
    for (lines, settings) in [
        ("date,cutoff|2024-01-01,3|2024-01-02,7", ""),
        ("step,cutoff|1,0.5|2,1.5", ""),
        ("step,cutoff|1,4|2,2|3,5|4,1|5,3|6,2", ""),
        ("step,cutoff|1,1|2,1", "experts=a,cutoff"),
    ] {
        let found = read(lines, settings);
        assert_eq!(found.issue_name, None, "{lines}");
        assert_eq!(found.experts, ["cutoff", "a"]);
    }
}

#[test]
fn a_row_may_lack_its_issue_time() {
    let found = read("ds,cutoff|2024-01-02,|2024-01-03,2024-01-02", "");
    assert_eq!(found.issues[0], None);
    assert!(found.issues[1].is_some());
}

#[test]
fn doubtful_times_are_refused() {
    let swapped = "date,forecast_date|2024-01-01,2024-01-03|2024-01-04,2024-01-05";
    assert_refused(swapped, "", "--time forecast_date and --issued date");
    assert_eq!(
        read(swapped, "time=forecast_date issued=date").usable(),
        [0, 1]
    );
    assert_eq!(read(swapped, "issued=forecast_date").usable(), [0, 1]);

    let open = "ds,cutoff|2024-02-05,1/2/2024|2024-03-05,1/3/2024";
    assert_refused(open, "", "--date-format");
    assert_eq!(read(open, "date_format=%d/%m/%Y").usable(), [0, 1]);

    let dated = "date|2024-01-01";
    let both = "ds,cutoff|2024-01-02,2024-01-01";
    for (lines, settings, cause) in [
        ("step,issued|1,2024-01-01", "", "only one of them is a date"),
        (
            "ds,cutoff|2024-01-02 00:00+02:00,2024-01-01",
            "",
            "which zone",
        ),
        ("ds,cutoff|2024-01-02,day 1 of x", "", "is not a time"),
        (
            "ds,cutoff|2024-01-02,2024-01-01|2024-01-03,2024-01-01|,2024-01-01",
            "",
            "and no time",
        ),
        (
            "ds,cutoff,issued|2024-01-02,2024-01-01,2024-01-01",
            "",
            "choose with --issued",
        ),
        (both, "issued_every=1d", "drop --issued-every"),
        (both, "period=1d", "drop --period"),
        (both, "issued=y", "is the outcome"),
        (both, "issued=made", "no column `made` for --issued"),
        ("b|0.5", "issued_every=1d", "name it with --time"),
        ("time|10:00|11:00", "issued_every=1h", "only a time of day"),
        ("step|1|2", "issued_every=1d", "a number with no unit"),
        (dated, "known_after=2", "needs a unit"),
        (dated, "known_after=-1d", "takes a length"),
        (dated, "known_after=soon", "takes a length"),
        (dated, "issued_every=2weeks", "where the periods"),
        (dated, "issued_every=7h", "where the periods"),
        (dated, "issued_every=0", "where the periods"),
        (dated, "issued_every=0h", "where the periods"),
    ] {
        assert_refused(lines, settings, cause);
    }
}

#[test]
fn periods_follow_the_local_calendar_through_changes_of_the_clocks() {
    type Name = fn(&Zoned) -> i64;
    let periods: [(&str, Name); 8] = [
        ("30min", |time| {
            time.timestamp().as_second().div_euclid(1800)
        }),
        ("6h", |time| (time.hour() / 6).into()),
        ("1d", |time| time.day().into()),
        ("24h", |time| time.day().into()),
        ("week", |time| time.date().iso_week_date().week().into()),
        ("1month", |time| time.month().into()),
        ("quarter", |time| ((time.month() - 1) / 3).into()),
        ("1year", |time| time.year().into()),
    ];
    let starts = [
        "2024-03-29T20:00[Europe/Berlin]",
        "2024-10-31T20:00[America/New_York]",
        "1969-12-29T20:00[Asia/Kolkata]",
    ];
    for start in starts {
        let start: Zoned = start.parse().unwrap();
        let times: Vec<Zoned> = (0..400).map(|row| &start + (15 * row).minutes()).collect();
        let mut lines = "time".to_owned();
        for time in &times {
            lines += &time.strftime("|%F %T%:z").to_string();
        }

        for (length, name) in periods {
            // A row may use the outcomes of all the rows above its period's first.
            let mut expected = vec![0];
            for row in 1..times.len() {
                let starts_period = name(&times[row]) != name(&times[row - 1]);
                expected.push(if starts_period {
                    row
                } else {
                    expected[row - 1]
                });
            }
            let found = read(&lines, &format!("issued_every={length}"));
            assert_eq!(found.usable(), expected, "{start} {length}");
            let mut issued: Vec<f64> = found.issues.iter().map(|at| at.unwrap().issued).collect();
            issued.dedup();
            expected.dedup();
            assert_eq!(issued.len(), expected.len(), "{start} {length}");
        }
    }
}

#[test]
fn lengths_may_be_months_or_plain_numbers() {
    let months = "date|2023-01-01|2023-02-01|2023-03-01|2023-04-01|2023-05-01";
    assert_eq!(
        read(months, "known_after=2months").usable(),
        [0, 0, 1, 2, 3]
    );
    let steps = "step|1|2|3|4|5|6";
    assert_eq!(read(steps, "issued_every=3").usable(), [0, 0, 2, 2, 2, 5]);
    assert_eq!(read(steps, "known_after=2").usable(), [0, 0, 1, 2, 3, 4]);
}

/// Windows of four days, one a day, each for these `names`, which are the slowest to change.
fn rolling(header: &str, days: i32, names: &[&str]) -> Vec<String> {
    let day = |count: i32| jiff::civil::date(2024, 1, 1) + count.days();
    let mut lines = vec![header.to_owned()];
    for name in names {
        for issued in 0..days {
            for horizon in 1..5 {
                lines.push(format!(
                    "{},{},{horizon},{name}",
                    day(issued + horizon),
                    day(issued)
                ));
            }
        }
    }
    lines
}

#[test]
fn windows_may_overlap_and_come_in_any_order() {
    let mut lines = rolling("ds,cutoff,horizon,shop", 300, &["north"]);
    let forwards = read(&lines.join("|"), "by=shop");
    lines[1..].reverse();
    let mut backwards = read(&lines.join("|"), "by=shop");
    backwards.issues.reverse();
    assert_eq!(forwards.issues, backwards.issues);
    for notes in [forwards.notes, backwards.notes] {
        assert!(
            notes.iter().all(|note| note.starts_with("Left out")),
            "{notes:?}"
        );
    }
}

#[test]
fn rows_that_share_an_issue_and_a_time_still_get_advice() {
    // In the longer table, the second series starts below the rows that are judged.
    for days in [10, 300] {
        let lines = rolling("ds,cutoff,horizon,store_id", days, &["north", "south"]);
        let text = format!("b,{}|3.5,{}", lines[0], lines[1..].join("|3.5,"));
        assert_refused(&text, "", "give --by store_id");
    }

    let long = rolling("ds,cutoff,horizon,model", 10, &["ash", "birch"]).join("|");
    assert_refused(&long, "", "give --long model,a");
    let found = read(&long, "long=model,a");
    assert_eq!(found.experts, ["ash", "birch"]);

    let wide = rolling("ds,cutoff,horizon,shop", 10, &["north"]).join("|");
    let mut expected = read(&wide, "by=shop").usable();
    let mut usable = found.usable();
    expected.sort_unstable();
    usable.sort_unstable();
    assert_eq!(usable, expected);
}
