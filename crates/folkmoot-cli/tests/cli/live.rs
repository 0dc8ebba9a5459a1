//! `--live` against the recorded run.

use crate::support::*;

/// Runs a job both ways, and compares every cell of these files: numbers to 1e-9, and text exactly.
#[track_caller]
fn assert_same_live(sandbox: &Sandbox, arguments: &str, files: &[&str]) {
    let [recorded, live] = ["--out recorded", "--out live --live"]
        .map(|how| sandbox.summary(&format!("{arguments} {how}")));
    assert_eq!(
        (&recorded["files"], &recorded["headline"], &recorded["wild"]),
        (&live["files"], &live["headline"], &live["wild"])
    );
    for file in files {
        let [recorded, live] =
            ["recorded", "live"].map(|folder| sandbox.rows(&format!("{folder}/{file}")).concat());
        assert_eq!(recorded.len(), live.len());
        for (recorded, live) in recorded
            .iter()
            .zip(&live)
            .filter(|(recorded, live)| recorded != live)
        {
            let [recorded, live] = [recorded, live].map(|cell| cell.parse::<f64>().unwrap());
            assert!(
                (recorded - live).abs() <= 1e-9,
                "{arguments}: {file} has {live}, not {recorded}"
            );
        }
    }
}

const DECISIONS: &[&str] = &["decisions.csv", "beliefs.csv"];
const FORECASTS: &[&str] = &["forecasts.csv", "weights.csv"];

/// A table of scattered numbers, a tenth of them missing.
fn scattered(header: Vec<String>, rows: usize) -> Vec<Vec<String>> {
    let cell = |index: usize| ((index * index) as f64).sin() * 1e4 % 1.0;
    let text = |index: usize| {
        if cell(index).abs() < 0.1 {
            String::new()
        } else {
            (3.0 * cell(index)).to_string()
        }
    };
    let row = |row: usize| {
        (0..header.len())
            .map(|column| text(row * header.len() + column))
            .collect()
    };
    [header.clone()]
        .into_iter()
        .chain((0..rows).map(row))
        .collect()
}

#[test]
fn the_examples_give_the_recorded_results() {
    let (sandbox, watch) = (Sandbox::new(), "examples/smart-watch");
    let detect = format!(
        "detect {watch}/test.csv --train {watch}/train.csv --label activity --graph ring --beliefs"
    );
    assert_same_live(&sandbox, &detect, DECISIONS);
    assert_same_live(
        &sandbox,
        "forecast examples/polls/approval.csv --outcome average --graph ring",
        FORECASTS,
    );
    let paper = "--outcome outcome --graph star --weights laplacian --rule hedge --loss absolute --loss-bound 1 --horizon 2000";
    assert_same_live(
        &sandbox,
        &format!("forecast examples/ten-experts/rounds.csv {paper}"),
        FORECASTS,
    );
}

#[test]
fn so_do_32_processes() {
    let sandbox = Sandbox::new();
    let mut evidence = scattered(
        (0..96)
            .map(|column| format!("s{}:h{}", column / 3, column % 3))
            .collect(),
        60,
    );
    evidence[5][0] = "-inf".into();
    sandbox.write_rows("evidence.csv", &evidence);
    assert_same_live(
        &sandbox,
        "detect evidence.csv --evidence --graph ring --directed --beliefs",
        DECISIONS,
    );
    sandbox.write_rows(
        "experts.csv",
        &scattered((0..33).map(|column| format!("x{column}")).collect(), 60),
    );
    assert_same_live(
        &sandbox,
        "forecast experts.csv --outcome x32 --graph grid",
        FORECASTS,
    );
}

#[test]
fn so_do_late_outcomes_wild_values_and_awkward_names() {
    let sandbox = Sandbox::new();
    let mut rows = scattered(
        ["round", "outcome", "forecast", "y", "wait"]
            .map(Into::into)
            .into(),
        80,
    );
    (1..=80).for_each(|row| rows[row][4] = (row * 7 % 13).to_string());
    (rows[40][0], rows[40][3]) = ("1e6".into(), "1".into());
    rows[50][..3].fill(String::new());
    sandbox.write_rows("t.csv", &rows);
    assert_same_live(
        &sandbox,
        "forecast t.csv --outcome y --delay wait --graph path --rule hedge --signal regret",
        FORECASTS,
    );
    assert!(sandbox.read("live/summary.json").contains("Outliers were"));
}

#[test]
fn what_cannot_run_live_is_refused() {
    let (sandbox, polls) = (
        Sandbox::new(),
        "forecast examples/polls/monday.csv --outcome average --live",
    );
    sandbox.assert_refused(polls, "--live needs a --graph");
    sandbox.assert_refused(
        &format!("{polls} --graph ring --state s.json"),
        "drop --state and --by",
    );
    sandbox.write_rows(
        "wide.csv",
        &scattered((0..102).map(|column| format!("x{column}")).collect(), 1),
    );
    sandbox.assert_refused(
        "forecast wide.csv --outcome x0 --graph ring --live",
        "the limit is 100",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_or_file_is_left_however_the_run_ends() {
    use crate::fleet::{signal, wait_until};
    use std::io::Write;
    use std::process::Stdio;

    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("temporary")).unwrap();
    for ending in [
        "the input ends",
        "a bad row",
        "an agent is killed",
        "the program is killed",
    ] {
        let mut command = sandbox.command("detect - --evidence --live");
        command
            .env("TMPDIR", sandbox.path("temporary"))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut run = command.spawn().unwrap();
        let (mut input, id) = (run.stdin.take().unwrap(), run.id());
        input
            .write_all(format!("a:x,a:y,b:x,b:y\n{}", "0,1,1,0\n".repeat(300)).as_bytes())
            .unwrap();
        let children =
            || std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        let tidy = || sandbox.path("temporary").read_dir().unwrap().count() == 0;
        wait_until("the agents have started", || {
            children().split_whitespace().count() == 2 && tidy()
        });
        let agents: Vec<u32> = children()
            .split_whitespace()
            .map(|id| id.parse().unwrap())
            .collect();
        match ending {
            "a bad row" => input.write_all(b"0,1,oops,0\n").unwrap(),
            "an agent is killed" => {
                signal(agents[1], "KILL");
                let _ = input.write_all(b"0,1,1,0\n");
            }
            "the program is killed" => run.kill().unwrap(),
            _ => {}
        }
        drop(input);
        let output = run.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            output.status.success(),
            ending == "the input ends",
            "{said}"
        );
        assert_eq!(
            said.contains("agent `b` stopped"),
            ending == "an agent is killed",
            "{said}"
        );
        // An orphan stays a zombie where nothing reaps it.
        let runs = |id: &u32| {
            std::fs::read_to_string(format!("/proc/{id}/stat"))
                .is_ok_and(|stat| !stat.contains(") Z "))
        };
        wait_until("the agents have gone", || !agents.iter().any(runs));
    }
}
