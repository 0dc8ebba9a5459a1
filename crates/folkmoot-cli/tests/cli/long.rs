//! Long tables, against the wide tables that they stand for.

use std::fs::File;

use crate::support::*;

/// The same numbers in every run.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) % limit
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.below(index as u64 + 1) as usize);
        }
    }
}

pub fn table(header: &str, rows: &[String]) -> String {
    format!("{header}\n{}\n", rows.join("\n"))
}

/// The table of results that a command writes.
#[track_caller]
pub fn result(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.printed(&format!("{arguments} --out r --no-report"));
    let is_forecast = arguments.starts_with("forecast");
    sandbox.read(if is_forecast {
        "r/forecasts.csv"
    } else {
        "r/decisions.csv"
    })
}

pub fn notes(summary: &serde_json::Value) -> String {
    let notes = summary["notes"].as_array().unwrap().iter();
    notes.map(|note| note.as_str().unwrap()).collect()
}

const MODELS: [&str; 4] = ["ash", "birch", "cedar", "damson"];

/// Writes `wide.csv` with these sites, and gives its cells as `date,site,model,predicted,observed`.
/// Some experts sleep, and the last outcomes have not come.
fn forecasts(sandbox: &Sandbox, sites: &[&str]) -> Vec<String> {
    let mut dice = Dice(1);
    let mut wide = Vec::new();
    let mut long = Vec::new();
    for day in 1..=25 {
        for site in sites {
            let level = 100 + dice.below(30);
            let observed = if day < 25 {
                level.to_string()
            } else {
                "".into()
            };
            let mut row = format!("2031-01-{day:02},{site},{observed}");
            for (place, model) in MODELS.iter().enumerate() {
                row.push(',');
                if place == 0 || dice.below(6) > 0 {
                    let predicted = level + dice.below(5 * place as u64 + 5);
                    row += &predicted.to_string();
                    long.push(format!(
                        "2031-01-{day:02},{site},{model},{predicted},{observed}"
                    ));
                }
            }
            wide.push(row);
        }
    }
    let header = format!("date,site,observed,{}", MODELS.join(","));
    sandbox.write("wide.csv", table(&header, &wide));
    long
}

const HEADER: &str = "date,site,model,predicted,observed";
const LONG: &str = "forecast long.csv --outcome observed --long model,predicted";

fn cell(row: &str, column: usize) -> String {
    row.split(',').nth(column).unwrap().to_owned()
}

#[test]
fn every_order_of_rows_gives_the_forecasts_of_the_wide_table() {
    let sandbox = Sandbox::new();
    let by_time = forecasts(&sandbox, &["north"]);
    let mut by_model = by_time.clone();
    by_model.sort_by_key(|row| cell(row, 2));
    let newest_first: Vec<String> = by_time.iter().rev().cloned().collect();
    let mut shuffled_with_copies = [&by_time[..], &by_time[..20]].concat();
    Dice(2).shuffle(&mut shuffled_with_copies);

    for flags in ["", "--graph ring", "--experts cedar,ash --delay 2"] {
        let wide = format!("forecast wide.csv --outcome observed --ignore site {flags}");
        let expected = result(&sandbox, &wide);
        for rows in [&by_time, &by_model, &newest_first, &shuffled_with_copies] {
            sandbox.write("long.csv", table(HEADER, rows));
            assert_eq!(result(&sandbox, &format!("{LONG} {flags}")), expected);
        }
    }
    assert!(notes(&sandbox.summary(LONG)).contains("other columns were left out: `site`"));

    let expected = result(
        &sandbox,
        "forecast wide.csv --outcome observed --ignore site,birch",
    );
    let mut piped = sandbox.command(&format!("{LONG} --ignore birch").replace("long.csv", "-"));
    piped.stdin(File::open(sandbox.path("long.csv")).unwrap());
    assert!(piped.output().unwrap().status.success());
    assert_eq!(sandbox.read("results/forecast/forecasts.csv"), expected);
}

#[test]
fn series_keep_the_order_of_an_ordered_file_and_are_otherwise_sorted() {
    let sandbox = Sandbox::new();
    let mut rows = forecasts(&sandbox, &["east", "north", "west"]);
    let wide = "forecast wide.csv --outcome observed --by site";
    let long = format!("{LONG} --by site");
    let by_time = result(&sandbox, wide);

    rows.sort_by_key(|row| (cell(row, 0), cell(row, 2)));
    sandbox.write("long.csv", table(HEADER, &rows));
    assert_eq!(result(&sandbox, &long), by_time);

    rows.sort_by_key(|row| cell(row, 1));
    sandbox.write("long.csv", table(HEADER, &rows));
    let mut by_site: Vec<&str> = by_time.lines().collect();
    by_site[1..].sort_by_key(|row| cell(row, 1));
    assert_eq!(result(&sandbox, &long).lines().collect::<Vec<_>>(), by_site);

    Dice(3).shuffle(&mut rows);
    sandbox.write("long.csv", table(HEADER, &rows));
    assert_eq!(result(&sandbox, &long), by_time);
}

#[test]
fn the_outcome_may_be_a_source_or_be_on_only_some_rows() {
    let sandbox = Sandbox::new();
    let rows = forecasts(&sandbox, &["north"]);
    let expected = result(
        &sandbox,
        "forecast wide.csv --outcome observed --ignore site",
    );

    let mut as_source = Vec::new();
    let mut on_some = Vec::new();
    for row in &rows {
        let (start, observed) = row.rsplit_once(',').unwrap();
        as_source.push(start.to_owned());
        on_some.push(format!("{start},"));
        if row.contains("ash") {
            as_source.push(format!("{},north,Observed,{observed}", cell(row, 0)));
            on_some.last_mut().unwrap().push_str(observed);
        }
    }
    sandbox.write("long.csv", table("date,site,model,predicted", &as_source));
    assert_eq!(result(&sandbox, LONG), expected);
    sandbox.write("long.csv", table(HEADER, &on_some));
    assert_eq!(result(&sandbox, LONG), expected);
}

#[test]
fn a_day_at_a_time_equals_one_run_though_experts_and_the_outcome_have_no_rows() {
    let sandbox = Sandbox::new();
    let days = [
        "1,a,1\n1,b,5\n1,c,3\n1,y,2\n",
        "2,c,4\n2,y,3\n2,a,2\n",
        "3,b,6\n3,a,3\n",
    ];
    let forecast = "forecast t.csv --long model,value --outcome y --graph path";
    sandbox.write("t.csv", format!("step,model,value\n{}", days.concat()));
    let whole = result(&sandbox, forecast);

    for (day, expected) in days.iter().zip(whole.lines().skip(1)) {
        sandbox.write("t.csv", format!("step,model,value\n{day}"));
        let found = result(&sandbox, &format!("{forecast} --state s"));
        assert_eq!(found.lines().nth(1), Some(expected));
    }
}

#[test]
fn two_values_for_one_time_are_refused_with_advice_that_works() {
    let sandbox = Sandbox::new();
    let rows = forecasts(&sandbox, &["east", "north"]);
    let numbered: Vec<String> = (1..)
        .zip(&rows)
        .map(|(id, row)| format!("{id},{row}"))
        .collect();
    sandbox.write("long.csv", table(&format!("id,{HEADER}"), &numbered));
    let advice = "they differ in `site`, so run each as a series with --by site, or keep one with \
                  --where site=east";
    sandbox.assert_refused(LONG, advice);
    sandbox.assert_refused(&format!("{LONG} --ignore site"), advice);

    let both = result(&sandbox, "forecast wide.csv --outcome observed --by site");
    assert_eq!(result(&sandbox, &format!("{LONG} --by site")), both);
    let east = both.lines().filter(|row| !row.contains("north"));
    let east: String = east
        .map(|row| format!("{},{}\n", cell(row, 0), cell(row, 2)))
        .collect();
    assert_eq!(result(&sandbox, &format!("{LONG} --where site=EAST")), east);
    let wide = "forecast wide.csv --outcome observed --where site=east";
    assert_eq!(result(&sandbox, wide), east);

    let fit = "fit long.csv --label observed --long model,predicted";
    sandbox.assert_refused(
        fit,
        "they differ in `site`, so keep one with --where site=east",
    );
}

#[test]
fn where_takes_several_conditions_and_lists_what_there_is() {
    let sandbox = Sandbox::new();
    let rows = "date,city,horizon,y,a,b\n1,\"Washington, DC\",1.0,1,1,3\n1,Oslo,1.0,1,5,7\n\
                1,Oslo,2.0,1,9,11\n1,Lima,3.0,1,0,0\n";
    sandbox.write("t.csv", rows);
    let forecasts = |flags: &[&str]| {
        let mut command = sandbox.command("forecast t.csv --outcome y --out r");
        assert!(command.args(flags).output().unwrap().status.success());
        sandbox.column("r/forecasts.csv", "forecast")
    };
    assert_eq!(
        forecasts(&["--where", "city=oslo", "--where", "horizon=2"]),
        [10.0]
    );
    assert_eq!(
        forecasts(&["--where", "city=Washington, DC,horizon=1"]),
        [2.0]
    );
    let either = [
        "--where=city=Oslo",
        "--where=city=Lima",
        "--where=horizon=3",
    ];
    assert_eq!(forecasts(&either), [0.0]);

    let refused = |flags: &str, message: &str| {
        sandbox.assert_refused(&format!("forecast t.csv --outcome y {flags}"), message);
    };
    refused("--where city=Rome", "`Washington, DC`, `Oslo`, `Lima`");
    refused(
        "--where city=Oslo --where horizon=3",
        "in those rows include `1.0`, `2.0`",
    );
    refused("--where town=Oslo", "no column `town` for --where");
    refused("--where Oslo", "takes COL=VALUE");
}

#[test]
fn errors_name_the_row_of_the_file() {
    let sandbox = Sandbox::new();
    let refused = |rows: &str, flags: &str, message: &str| {
        sandbox.write("t.csv", format!("date,model,p,y\n{rows}"));
        sandbox.assert_refused(&format!("forecast t.csv --outcome y {flags}"), message);
    };
    let long = "--long model,p";
    let typo = "2,a,1,1\n2,b,1,1\n1,a,1,1\n1,b,1.2.3,1\n";
    refused(typo, long, "row 5, column `p`: `1.2.3` is not a number");
    refused(typo, long, "--ignore b");
    sandbox.printed("forecast t.csv --outcome y --long model,p --experts a");

    refused(
        "1,a,1,1\n1,b,1,2\n",
        long,
        "rows 2 and 3 give `y` two values",
    );
    refused(
        "1,a,1,1\n2,a,1,1\n1,a,2,1\n",
        long,
        "rows 2 and 4 give `a` two values",
    );
    refused("1,a,1,1\n,b,1,1\n", long, "row 3, column `date`");
    refused("1,a,1,1\n1,,1,1\n", long, "row 3, column `model`");
    refused(
        "1,a,1,1\n1,y,1,1\n",
        long,
        "`y` is both a column and a source",
    );
    refused(
        "1,a,1,1\n2,a,7,1\n",
        "--long model,p --loss log",
        "`a` at the time of row 3",
    );
    refused(
        "1,a,1,1\n",
        "--long p,model",
        "the column of names and then",
    );
    refused("1,a,1,1\n", "--long model", "takes two columns");
    refused(
        "1,a,1,1\n",
        "--long model,p --ignore date",
        "needs a column of times",
    );
    refused(
        "1,a,1,1\n",
        "--long model,p --ignore z",
        "no source or column `z`",
    );
    refused("1,a,inf,1\n2,a,1,1\n", long, "`inf` is not within");
    refused("", long, "no rows");
}

/// Held whole, the readings of either order would take over 48 MB.
#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_in_any_order() {
    use std::fmt::Write;

    let sandbox = Sandbox::new();
    let (steps, models) = (20_000, 100);
    let mut results = Vec::new();
    for stride in [1, 7919] {
        let mut text = String::from("step,model,value\n");
        for index in 0..steps * models {
            let place: u64 = index * stride % (steps * models);
            let (step, model) = (place / models, place % models);
            writeln!(text, "{step},m{model},{}", place * place % 97).unwrap();
        }
        sandbox.write("t.csv", text);

        let limits = "ulimit -d 49152; export RAYON_NUM_THREADS=2";
        let arguments = "forecast t.csv --long model,value --outcome m0 --experts m1,m2 --out r";
        let output = sandbox.limited(limits, arguments);
        assert!(output.status.success(), "{output:?}");
        results.push(sandbox.read("r/forecasts.csv"));
    }
    assert_eq!(results[0].lines().count() as u64, steps + 1);
    assert!(results[0] == results[1]);
}
