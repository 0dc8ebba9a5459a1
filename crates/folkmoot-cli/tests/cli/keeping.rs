//! Nothing of the user's is lost to a run's results.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::support::*;

const FIT: &str = "fit examples/smart-watch/train.csv --label activity";
const NETWORK: &str = "network ring --agents 5";
const DESIGN: &str = "design examples/pipeline.toml --error 1e-2";
/// It would take days, so it ends only by being refused at its start.
const ENDLESS: &str = "simulate examples/pipeline.toml --trials 1000000000";
const MONDAY: &str = "forecast examples/polls/monday.csv --outcome average";
const TUESDAY: &str = "forecast examples/polls/tuesday.csv --outcome average";

/// Each file's contents, and each link's target, under a folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if let Ok(target) = fs::read_link(&path) {
            found.insert(path, target.into_os_string().into_encoded_bytes());
        } else if path.is_dir() {
            found.extend(contents(&path));
            found.insert(path, Vec::new());
        } else {
            found.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    found
}

#[track_caller]
fn assert_refused_untouched(sandbox: &Sandbox, arguments: &str, message: &str) {
    let before = contents(&sandbox.path("."));
    sandbox.assert_refused(arguments, message);
    assert!(contents(&sandbox.path(".")) == before, "{arguments}");
}

fn put(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    sandbox.write(name, text);
}

fn set_time(path: &Path, time: SystemTime) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(time).unwrap();
}

/// Changes one letter, and leaves the size and the time as they were.
fn edit(sandbox: &Sandbox, name: &str) {
    let path = sandbox.path(name);
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    sandbox.write(name, sandbox.read(name).replacen('a', "b", 1));
    set_time(&path, time);
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", "# mine");
    let design = format!("{DESIGN} --out .");
    assert_refused_untouched(&sandbox, &design, "study.toml: there is no record");
    fs::rename(sandbox.path("study.toml"), sandbox.path("mine.toml")).unwrap();
    sandbox.printed(&design);

    for name in [
        "errors.csv",
        "summary.json",
        "report.html",
        "figures",
        "figures/exponents.svg",
        "errors.csv/notes.txt",
        ".folkmoot-files.json",
    ] {
        let sandbox = Sandbox::new();
        put(&sandbox, &format!("r/{name}"), r#"{"files": []}"#);
        let named = format!("r/{}: ", name.trim_end_matches("/notes.txt"));
        assert_refused_untouched(&sandbox, &format!("{ENDLESS} --out r"), &named);
    }
}

#[test]
fn a_copy_without_the_hidden_record_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.printed(&format!("{FIT} --out r"));
    edit(&sandbox, "r/model.toml");
    fs::remove_file(sandbox.path("r/.folkmoot-files.json")).unwrap();
    let named = "r/.folkmoot-files.json: this hidden file is missing";
    assert_refused_untouched(&sandbox, &format!("{FIT} --out r"), named);
}

#[test]
fn files_that_are_not_in_the_way_are_left_alone() {
    let sandbox = Sandbox::new();
    let mine = ["r/model.toml", "r/figures/mine.svg", "r/report.html"];
    for name in &mine[..2] {
        put(&sandbox, name, "mine");
    }
    sandbox.printed(&format!("{NETWORK} --out r"));
    sandbox.write("r/report.html", "mine");
    for _ in 0..2 {
        sandbox.printed(&format!("{NETWORK} --out r --no-report"));
    }
    assert_eq!(mine.map(|name| sandbox.read(name)), ["mine"; 3]);
    assert!(!sandbox.path("r/figures/graph.svg").exists());
    assert_refused_untouched(&sandbox, &format!("{NETWORK} --out r"), "has changed since");
}

#[test]
fn another_command_is_refused_the_folder() {
    let sandbox = Sandbox::new();
    sandbox.printed(&format!("{FIT} --out r"));
    sandbox.write("hosts.csv", "agent,address\na,192.0.2.1:1\nb,192.0.2.2:1\n");
    for other in [
        NETWORK,
        ENDLESS,
        "detect examples/smart-watch/test.csv --model r/model.toml --no-report",
        "deploy detect --hypotheses x,y --addresses hosts.csv --deadline none",
    ] {
        assert_refused_untouched(&sandbox, &format!("{other} --out r"), "`fit` wrote this");
    }
    sandbox.printed(&format!("{FIT} --out r"));

    // With the summary gone, the two have no name in common, and the model is still `fit`'s.
    fs::remove_file(sandbox.path("r/summary.json")).unwrap();
    let model = sandbox.read("r/model.toml");
    sandbox.printed(&format!("{NETWORK} --out r --no-report"));
    assert_refused_untouched(&sandbox, &format!("{FIT} --out r"), "`network` wrote this");
    assert_eq!(sandbox.read("r/model.toml"), model);
}

#[test]
fn an_edit_is_told_by_content_alone() {
    let sandbox = Sandbox::new();
    let fit = format!("{FIT} --out r");
    sandbox.printed(&fit);
    for name in [
        "r/model.toml",
        "r/summary.json",
        "r/report.html",
        "r/figures/scores-2.svg",
    ] {
        let written = sandbox.read(name);
        edit(&sandbox, name);
        assert_refused_untouched(&sandbox, &fit, &format!("{name}: this has changed since"));
        sandbox.write(name, written);
    }

    // The model is now newer than the summary, as it may be in a copy or a checkout.
    fs::rename(sandbox.path("r"), sandbox.path("copy")).unwrap();
    let later = SystemTime::now() + Duration::from_secs(100);
    set_time(&sandbox.path("copy/model.toml"), later);
    let printed = sandbox.printed(&format!("{FIT} --out copy --json"));
    assert_eq!(printed, sandbox.read("copy/summary.json"));
}

#[test]
fn an_edit_during_the_run_is_seen_and_the_state_stays() {
    let sandbox = Sandbox::new();
    let run = "forecast - --outcome y --state s --out r";
    let start = || {
        let mut command = sandbox.command(run);
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        command.stderr(Stdio::piped()).spawn().unwrap()
    };

    let mut first = start();
    let mut input = first.stdin.take().unwrap();
    input.write_all(b"y,a,b\n1,2,3\n").unwrap();
    drop(input);
    assert!(first.wait().unwrap().success());
    let state = sandbox.bytes("s");

    let mut second = start();
    let mut input = second.stdin.take().unwrap();
    input.write_all(b"y,a,b\n").unwrap();
    while !sandbox.path("r/.folkmoot-partial/forecasts.csv").exists() {
        input.write_all(&b"1,2,3\n".repeat(1000)).unwrap();
    }
    sandbox.write("r/weights.csv", "mine");
    drop(input);

    let output = second.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!(sandbox.read("r/weights.csv"), "mine");
    assert_eq!(sandbox.rows("r/forecasts.csv").len(), 2);
    assert_eq!(sandbox.bytes("s"), state);
}

#[cfg(unix)]
#[test]
fn links_are_neither_replaced_nor_followed() {
    use std::os::unix::fs::symlink;

    for (name, target) in [
        ("weights.csv", "../mine/graph.svg"),
        ("weights.csv", "nowhere"),
        ("summary.json", "../mine/graph.svg"),
        ("figures", "../mine"),
        (".folkmoot-partial", "../mine"),
    ] {
        let sandbox = Sandbox::new();
        put(&sandbox, "mine/graph.svg", "mine");
        fs::create_dir(sandbox.path("r")).unwrap();
        symlink(target, sandbox.path("r").join(name)).unwrap();
        assert_refused_untouched(&sandbox, &format!("{NETWORK} --out r"), "a link");
    }

    // Figures that were moved elsewhere are no longer the folder's. The folder may be a link.
    let sandbox = Sandbox::new();
    sandbox.printed(&format!("{NETWORK} --out r"));
    fs::rename(sandbox.path("r/figures"), sandbox.path("paper")).unwrap();
    symlink("../paper", sandbox.path("r/figures")).unwrap();
    symlink("r", sandbox.path("latest")).unwrap();
    sandbox.printed(&format!("{NETWORK} --out latest --no-report"));
    assert!(sandbox.path("paper/graph.svg").exists() && !sandbox.path("r/report.html").exists());
}

/// A folder as version 0.1.0 left it, with `weights.csv` this many seconds after the summary.
fn first_version_folder(weights_after: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    let summary = include_str!("../fixtures/results-1/summary.json");
    let weights = include_str!("../fixtures/results-1/weights.csv");
    let at = |seconds: i64| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
    put(&sandbox, "r/summary.json", summary);
    put(&sandbox, "r/weights.csv", weights);
    set_time(&sandbox.path("r/summary.json"), at(1000));
    set_time(&sandbox.path("r/weights.csv"), at(1000 + weights_after));
    sandbox
}

#[test]
fn what_a_first_version_summary_lists_is_unedited_unless_it_is_newer() {
    let network = format!("{NETWORK} --out r");
    for weights_after in [-1, 0] {
        let sandbox = first_version_folder(weights_after);
        assert_refused_untouched(&sandbox, &format!("{FIT} --out r"), "`network` wrote this");
        sandbox.printed(&network);
        assert_eq!(sandbox.rows("r/weights.csv").len(), 1 + 5 * 3);
    }
    let sandbox = first_version_folder(1);
    assert_refused_untouched(&sandbox, &network, "r/weights.csv: this has changed since");
}

#[test]
fn a_state_takes_no_file_of_the_users() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine");
    let mistaken = format!("{MONDAY} --state notes.txt");
    assert_refused_untouched(&sandbox, &mistaken, "is not one");

    for name in ["s.partial", "s.lock", "settings.json"] {
        sandbox.write(name, r#"{"mine": 1}"#);
    }
    sandbox.assert_refused(&format!("{MONDAY} --state settings.json"), "is not one");
    for day in [MONDAY, TUESDAY, TUESDAY] {
        sandbox.printed(&format!("{day} --state s --out ."));
    }
    for name in ["s.partial", "s.lock", "settings.json"] {
        assert_eq!(sandbox.read(name), r#"{"mine": 1}"#);
    }

    for name in [".folkmoot-files.json", "figures/losses.svg", "figures"] {
        let inside = format!("{MONDAY} --state new/{name} --out new");
        sandbox.assert_refused(&inside, "a result's name");
        fs::remove_dir_all(sandbox.path("new")).unwrap();
    }
}

#[test]
fn deploy_writes_no_key_into_a_folder_that_it_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", "agent,address\na,192.0.2.1:1\nb,192.0.2.2:1\n");
    let deploy = "deploy detect --hypotheses x,y --addresses hosts.csv --deadline none --out d";
    for name in ["d/report.html", "d/weights.csv", "d/agents/notes.txt"] {
        put(&sandbox, name, "mine");
        assert_refused_untouched(&sandbox, deploy, "--out");
        fs::remove_dir_all(sandbox.path("d")).unwrap();
    }

    sandbox.printed(deploy);
    sandbox.write("d/agents/a/agent.partial", "mine");
    sandbox.printed("deploy renew d");
    assert_eq!(sandbox.read("d/agents/a/agent.partial"), "mine");
}

/// Runs the program under strace, which logs to `calls`. Returns whether the run succeeded.
fn traced(sandbox: &Sandbox, filter: &str, arguments: &str) -> bool {
    let mut command = Command::new("strace");
    command.args(["-f", "-y", "-o", "calls", "-e", filter]);
    command.arg(env!("CARGO_BIN_EXE_folkmoot"));
    command.args(arguments.split_whitespace());
    let output = command.current_dir(sandbox.path(".")).output().unwrap();
    output.status.success()
}

#[test]
#[ignore = "needs strace"]
fn strace_shows_files_then_folders_then_the_state_synced() {
    let sandbox = Sandbox::new();
    let filter = "trace=/sync|rename";
    assert!(traced(&sandbox, filter, MONDAY));
    assert!(sandbox.read("calls").contains("/forecasts.csv>"));

    let run = format!("{MONDAY} --state s --out new/r");
    assert!(traced(&sandbox, filter, &run));
    let log = sandbox.read("calls");
    let last = |call: &str, path: &str| {
        let is_it = |line: &&str| line.contains(call) && line.contains(path);
        let lines: Vec<&str> = log.lines().collect();
        let found = lines.iter().rposition(is_it);
        found.unwrap_or_else(|| panic!("no {call} of {path} in {log}"))
    };

    let summary: serde_json::Value =
        serde_json::from_str(&sandbox.read("new/r/summary.json")).unwrap();
    let mut names: Vec<String> = serde_json::from_value(summary["files"].clone()).unwrap();
    names.extend(["summary.json".into(), ".folkmoot-files.json".into()]);
    let state_moved = last("rename", "\"s\"");
    for name in names {
        let moved = last("rename", &format!("\"new/r/{name}\""));
        let folder = Path::new("new/r").join(&name);
        let folder_synced = last("fsync", &format!("{}>", folder.parent().unwrap().display()));
        assert!(last("fsync", &format!("/{name}>")) < moved, "{name}");
        assert!(moved < folder_synced && folder_synced < state_moved);
    }
    assert!(last("fsync", "/new>") < state_moved);
    assert!(last("fsync", "/s.folkmoot-partial>") < state_moved);
    let top = sandbox.path(".").canonicalize().unwrap();
    assert!(state_moved < last("fsync", &format!("{}>", top.display())));
}

#[test]
#[ignore = "needs strace"]
fn strace_kills_at_each_step_of_the_commit_and_the_next_run_goes_on() {
    let after = format!("{TUESDAY} --state s --out r");
    for (call, flags) in [
        ("/rename", ""),
        ("fsync", ""),
        ("pwrite64", "--no-report"),
        ("/rename", "--no-report"),
        ("/unlink", "--no-report"),
    ] {
        for step in 1.. {
            let sandbox = Sandbox::new();
            sandbox.printed(&format!("{MONDAY} --state s --out r"));
            sandbox.write("r/figures/mine.svg", "mine");
            let kill = format!("inject={call}:signal=KILL:when={step}");
            let has_survived = traced(&sandbox, &kill, &format!("{after} {flags}"));

            let state = &sandbox.summary(&after)["state"];
            assert_eq!(state["new_rows"], state["late_outcomes"]);
            assert_eq!(sandbox.read("r/figures/mine.svg"), "mine");
            if has_survived {
                assert!(step > 3, "{call} was never killed");
                break;
            }
        }
    }
}
