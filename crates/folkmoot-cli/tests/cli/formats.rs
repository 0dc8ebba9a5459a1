//! Workbooks, packed files and Parquet, as `fixtures/formats/make.py` had real programs write them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use crate::support::{Sandbox, per_agent};

const FORECASTS: &str = "results/forecast/forecasts.csv";

fn copy_all(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_all(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats");
    copy_all(&fixtures, &sandbox.path(""));
    sandbox
}

/// What a run of `forecast` gave.
struct Run {
    times: Vec<String>,
    forecasts: Vec<String>,
    notes: String,
}

fn texts(sandbox: &Sandbox, file: &str, column: &str) -> Vec<String> {
    let rows = sandbox.rows(file);
    let index = rows[0].iter().position(|name| name == column).unwrap();
    rows[1..].iter().map(|row| row[index].clone()).collect()
}

fn forecast(sandbox: &Sandbox, table: &str) -> Run {
    let summary = sandbox.summary(&format!("forecast {table} --outcome y --no-report"));
    let time_name = &sandbox.rows(FORECASTS)[0][0];
    Run {
        times: texts(sandbox, FORECASTS, time_name),
        forecasts: texts(sandbox, FORECASTS, "forecast"),
        notes: summary["notes"].to_string(),
    }
}

#[track_caller]
fn assert_plain(sandbox: &Sandbox, table: &str) -> Run {
    let expected = forecast(sandbox, "plain.csv").forecasts;
    let run = forecast(sandbox, table);
    assert_eq!(run.forecasts, expected, "{table}");
    run
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, table: &str, message: &str) {
    sandbox.assert_refused(&format!("forecast {table} --outcome y"), message);
}

fn bytes(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    fs::read(sandbox.path(name)).unwrap()
}

fn place_of(wanted: &[u8], bytes: &[u8]) -> usize {
    let mut windows = bytes.windows(wanted.len());
    windows.position(|window| window == wanted).unwrap()
}

#[test]
fn pandas_index_is_no_expert_and_its_times_are_as_it_shows_them() {
    let sandbox = sandbox();
    for name in ["berlin", "offset", "int96", "months", "range"] {
        let run = assert_plain(&sandbox, &format!("{name}.parquet"));
        assert_eq!(run.times, texts(&sandbox, "times.csv", name));
    }
    let local = assert_plain(&sandbox, "hours.parquet").times;
    assert_eq!(local[1..3], ["2024-03-30T23:00:00", "2024-03-31"]);
    assert_plain(&sandbox, "levels.parquet");
    assert_plain(&sandbox, "duckdb.parquet --ignore id,i,k");
}

#[test]
fn whole_decimals_are_the_labels_of_whole_numbers() {
    let sandbox = sandbox();
    sandbox.write(
        "train.csv",
        "y,k\n39.4,0\n39.6,0\n39.9,0\n40.1,1\n40.4,1\n40.6,1\n",
    );
    let flags = "--train train.csv --label k --ignore a,b,id,i --delta 1";
    let summary = sandbox.summary(&format!("detect duckdb.parquet {flags}"));
    assert!(per_agent(&summary, "/accuracy")[0] > 0.8, "{summary}");
}

#[test]
fn a_page_that_fails_its_checksum_is_refused() {
    let sandbox = sandbox();
    assert_plain(&sandbox, "checksums.parquet");
    let mut file = bytes(&sandbox, "checksums.parquet");
    let place = place_of(&39.96_f64.to_le_bytes(), &file);
    file[place + 5] ^= 1;
    sandbox.write("flipped.parquet", file);
    assert_refused(&sandbox, "flipped.parquet", "damaged");
}

#[test]
fn a_folder_is_one_table_in_the_order_that_its_rows_had() {
    let sandbox = sandbox();
    sandbox.write("in_turn/_SUCCESS", "");
    sandbox.write("in_turn/k=2/.0.parquet.crc", "crc");
    assert!(assert_plain(&sandbox, "in_turn").notes.contains("by name"));
    assert!(assert_plain(&sandbox, "by_index").notes.contains("merged"));
    assert!(assert_plain(&sandbox, "by_time").times.is_sorted());

    forecast(&sandbox, "by_time --by k");
    assert_eq!(texts(&sandbox, FORECASTS, "k")[..2], ["a b", ""]);

    let plain = forecast(&sandbox, "plain.csv").forecasts;
    let panel = forecast(&sandbox, "panel --by store").forecasts;
    assert_eq!(panel, [&plain[..], &plain].concat());

    // Each file has every other day of both stores.
    let panel = forecast(&sandbox, "by_day --by store").forecasts;
    assert_eq!(Vec::from_iter(panel.into_iter().step_by(2)), plain);
}

#[test]
fn a_folder_goes_by_the_tables_own_time_or_is_refused() {
    let sandbox = sandbox();
    for table in [
        "updated --time step",
        "updated --ignore updated",
        "updated --sort",
        "two_columns --time date,time --sort",
        "days",
        "dates --time date,time",
        "runs --keep-order",
    ] {
        assert_plain(&sandbox, table);
    }
    assert_refused(&sandbox, "two_columns --time date,time", "--sort");
    assert_refused(&sandbox, "two_columns", "--sort");
    assert_refused(&sandbox, "runs", "--keep-order");
}

#[test]
fn results_in_a_folder_are_not_read_back() {
    let sandbox = sandbox();
    for out in ["in_turn", "in_turn/out", "in_turn"] {
        sandbox.summary(&format!("forecast in_turn --outcome y --out {out}"));
    }
    assert!(
        !assert_plain(&sandbox, "in_turn")
            .notes
            .contains("passed over")
    );
}

#[test]
fn a_folder_that_is_not_one_table_is_refused() {
    let sandbox = sandbox();
    sandbox.write("in_turn/more.csv", "a,b,y\n1,2,3\n");
    assert_refused(&sandbox, "in_turn", "unlike `more.csv`");
    sandbox.write("by_time/other.parquet", bytes(&sandbox, "levels.parquet"));
    assert_refused(&sandbox, "by_time", "not of one table");
    fs::create_dir(sandbox.path("panel/_delta_log")).unwrap();
    assert_refused(&sandbox, "panel", "Delta Lake");
}

#[test]
fn a_row_with_nothing_in_it_is_a_row() {
    let sandbox = sandbox();
    let plain = sandbox.read("plain.csv");
    sandbox.write("gap.csv", plain.replace("39.9,", ",,\n39.9,") + ",,\n,,\n");
    let mut expected = forecast(&sandbox, "plain.csv").forecasts;
    expected.insert(2, String::new());
    for table in ["gap.csv", "gap.xlsx", "gap.parquet"] {
        assert_eq!(forecast(&sandbox, table).forecasts, expected, "{table}");
    }

    // A state knows rows by their times, and this one has none.
    assert_plain(&sandbox, "gap.parquet --state s");
}

#[test]
fn workbooks_of_each_format_are_read() {
    let sandbox = sandbox();
    let hours = texts(&sandbox, "times.csv", "hours");
    for table in ["hours.xlsx", "hours.ods", "hours.xls --ignore formula"] {
        assert_eq!(assert_plain(&sandbox, table).times, hours, "{table}");
    }

    let report = assert_plain(&sandbox, "report.xlsx");
    assert_eq!(report.times, hours);
    for note in ["sheet `Data`", "row 4 was taken as the header", "`kW`"] {
        assert!(report.notes.contains(note), "{}", report.notes);
    }
    assert_plain(&sandbox, "report.xlsx --sheet data --skip-rows 3");
    assert_refused(&sandbox, "report.xlsx --sheet Old", "row 3, column `a`");
}

#[test]
fn a_sheet_is_chosen_only_where_it_is_clear() {
    let sandbox = sandbox();
    assert_refused(&sandbox, "two.xlsx", "`Sheet`, `Copy`; choose with --sheet");
    assert_refused(&sandbox, "two.xlsx --sheet Cpy", "the sheets are `Sheet`");
    assert_plain(&sandbox, "two.xlsx --sheet Copy");
}

#[test]
fn merged_cells_hold_their_value_throughout() {
    let sandbox = sandbox();
    let plain = forecast(&sandbox, "plain.csv").forecasts;
    for table in ["merged.xlsx", "merged.ods"] {
        let panel = forecast(&sandbox, &format!("{table} --by store")).forecasts;
        assert_eq!(panel, [&plain[..], &plain].concat(), "{table}");
    }
    let levels = assert_plain(&sandbox, "levels.xlsx --experts m_a,m_b");
    assert_eq!(levels.times[0], "2024-03-28");
}

#[test]
fn cells_are_read_by_their_types() {
    let sandbox = sandbox();
    let run = forecast(&sandbox, "cells.xlsx --time clock --experts flag,na");
    assert_eq!(run.times, ["00:30:00", "01:30:00", "02:30:00"]);
    assert_eq!(sandbox.column(FORECASTS, "forecast"), [0.0, 1.0, 1.0]);
    let run = forecast(&sandbox, "cells.xlsx --time lap --experts flag");
    assert_eq!(run.times, ["00:00:00", "13:00:00", "26:00:00"]);

    for table in ["cells.xlsx", "zeros.xlsx", "hours.xls"] {
        let message = "row 2, column `formula`: the cell holds a formula with no saved value";
        assert_refused(&sandbox, &format!("{table} --experts formula"), message);
    }
}

#[test]
fn a_first_row_of_unsaved_formulas_is_not_taken_for_units() {
    assert_refused(
        &sandbox(),
        "first_row.xlsx",
        "a formula with no saved value",
    );
}

#[test]
fn a_workbook_that_is_too_large_locked_or_damaged_is_refused() {
    let sandbox = sandbox();
    assert_refused(&sandbox, "stray.xlsx", "from A1 to XFD1048576");

    // The archive's list of files gives each one's size 24 bytes into its entry.
    let intact = bytes(&sandbox, "hours.xlsx");
    let size_at = place_of(b"PK\x01\x02", &intact) + 24;
    for (size, message) in [(u32::MAX - 1, "limit of 1 GiB"), (1, "damaged")] {
        let mut file = intact.clone();
        file[size_at..size_at + 4].copy_from_slice(&size.to_le_bytes());
        sandbox.write("sized.xlsx", file);
        assert_refused(&sandbox, "sized.xlsx", message);
    }
    sandbox.write("cut.xlsx", &intact[..intact.len() / 2]);
    assert_refused(&sandbox, "cut.xlsx", "damaged");

    // The record after the first becomes the one that says that the rest are encrypted.
    let mut file = bytes(&sandbox, "hours.xls");
    let record = place_of(b"\xe1\x00\x02\x00\xb0\x04", &file);
    file[record..record + 6].copy_from_slice(b"\x2f\x00\x02\x00\x01\x00");
    sandbox.write("locked.xls", file);
    assert_refused(&sandbox, "locked.xls", "password");
}

#[test]
fn packed_text_is_read_or_refused_by_name() {
    let sandbox = sandbox();
    assert_plain(&sandbox, "plain.csv.gz");
    assert_plain(&sandbox, "plain.csv.zip");
    assert_refused(&sandbox, "plain.csv.bz2", "bzip2");

    let packed = bytes(&sandbox, "plain.csv.gz");
    sandbox.write("joined.gz", packed.repeat(2));
    assert_eq!(forecast(&sandbox, "joined.gz").forecasts.len(), 12);
    sandbox.write("cut.gz", &packed[..packed.len() - 12]);
    assert_refused(&sandbox, "cut.gz", "cut short");
}

#[test]
fn every_format_can_come_from_a_pipe() {
    let sandbox = sandbox();
    let expected = forecast(&sandbox, "plain.csv").forecasts;
    for name in ["plain.csv.gz", "hours.xlsx", "hours.ods", "berlin.parquet"] {
        let mut command = sandbox.command("forecast - --outcome y --no-report");
        let command = command.stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(&bytes(&sandbox, name)).unwrap();
        drop(pipe);
        assert!(child.wait().unwrap().success(), "{name}");
        assert_eq!(texts(&sandbox, FORECASTS, "forecast"), expected, "{name}");
    }
}
