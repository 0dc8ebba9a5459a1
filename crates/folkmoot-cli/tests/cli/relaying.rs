//! The relay, alarms and health among real processes, and models that are replaced.

use folkmoot::detect::Agent;
use folkmoot::network::{Topology, Weighting};
use folkmoot_jobs::ModelFile;
use folkmoot_jobs::detect::{Fusing, FusionOptions};
use folkmoot_jobs::hosts::{Hosts, Plan, Task};
use folkmoot_live::Loopback;
use serde_json::{Value, json};

use crate::fleet::*;
use crate::support::*;

const HEADER: &str = "round,state,a,b,c,d\n";

/// A noisy copy of the state for each of `NAMES`. `shift` is what a leak adds.
fn readings(round: usize, shift: f64) -> [f64; 4] {
    let noise = |column: usize| (((4 * round + column).pow(2)) as f64).sin();
    [0, 1, 2, 3].map(|column| shift * (round / 25 % 2) as f64 + noise(column))
}

fn line(round: usize, [a, b, c, d]: [f64; 4]) -> String {
    let state = ["calm", "leak"][round / 25 % 2];
    format!("{round},{state},{a},{b},{c},{d}\n")
}

fn table(rounds: std::ops::Range<usize>, shift: f64) -> String {
    let lines = rounds.map(|round| line(round, readings(round, shift)));
    HEADER.to_owned() + &lines.collect::<String>()
}

/// Writes `NAME/model.toml`.
fn fit(sandbox: &Sandbox, name: &str, shift: f64, flags: &str) {
    sandbox.write("train.csv", table(1000..1600, shift));
    sandbox.printed(&format!("fit train.csv --no-report --out {name} {flags}"));
}

const TABLES: &str = "--label state";
const GAUSSIANS: &str = "--label state --likelihood gaussian";
const ALARM: &str = "--normal --ignore state";

/// A sandbox with a ring `d`, deployed from the model `m`.
fn deployed(shift: f64, fitting: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    hosts(&sandbox, &NAMES);
    fit(&sandbox, "m", shift, fitting);
    sandbox.printed(&format!(
        "deploy detect --model m/model.toml --graph ring --addresses hosts.csv --out d {flags}"
    ));
    sandbox
}

fn give_model(sandbox: &Sandbox, agent: &str, model: &str) {
    let text = sandbox.read(&format!("{model}/model.toml"));
    sandbox.write(&format!("d/agents/{agent}/model.toml"), text);
}

/// Runs these agents through a table, and returns each one's lines.
fn run(sandbox: &Sandbox, names: &[&str], table: &str) -> Vec<Vec<Value>> {
    let mut agents = Vec::new();
    for name in names {
        sandbox.write(&format!("d/agents/{name}.out"), "");
        let mut agent = Running::start(sandbox, &format!("d/agents/{name}"));
        agent.feed(table);
        agent.close_input();
        agents.push(agent);
    }
    for agent in &mut agents {
        assert!(agent.finish().success());
    }
    agents.iter().map(Running::lines).collect()
}

fn beliefs(lines: &[Value], hypothesis: &str) -> Vec<f64> {
    let belief = |line: &Value| number(&line["log_beliefs"][hypothesis]);
    lines.iter().map(belief).collect()
}

/// From round 20 on `a` is stuck, `b` is silent for a while, and `c` swings wildly.
fn broken_readings(round: usize, shift: f64) -> [f64; 4] {
    let mut row = readings(round, shift);
    if round >= 20 {
        row[0] = 0.5;
        row[2] = row[2] * 30.0 - 40.0;
    }
    if (20..40).contains(&round) {
        row[1] = f64::NAN;
    }
    row
}

/// Compares all that the agents show in each round, and returns it.
fn assert_hosted_as_recorded(file: &ModelFile, directed: bool, exchanges: usize) -> Vec<Agent> {
    let model = &file.model;
    let graph = Topology::Ring.build(4, directed, 1).unwrap();
    let policy = Weighting::default_for(&graph).policy(&graph, 1).unwrap();
    let options = FusionOptions {
        fusing: &Fusing {
            exchanges: Some(exchanges),
            ..Fusing::default()
        },
        delta: None,
        classic: false,
        has_weights: false,
    };
    let method = options.method(Some(model), &policy, 2).unwrap();
    let mut recorded = method.detector(&policy, 2).unwrap();

    let plan = Plan {
        agents: NAMES.map(String::from).to_vec(),
        policy,
        task: Task::Detect {
            hypotheses: model.hypotheses().to_vec(),
            method,
            model: Some(model.clone()),
        },
    };
    let program = env!("CARGO_BIN_EXE_folkmoot").into();
    let mut hosted = Loopback { program }.detector(&plan).unwrap();

    let mut shown = Vec::new();
    let mut evidence = Vec::new();
    for round in 0..150 {
        let row = broken_readings(round, 1.0);
        recorded.read(model, &row, &mut evidence).unwrap();
        recorded.step(&evidence).unwrap();
        let expected = Vec::from_iter(recorded.agents().iter().map(Agent::without_memory));
        assert_eq!(hosted.step(&row).unwrap(), expected, "round {round}");
        shown.extend(expected);
    }
    shown
}

#[test]
fn hosted_agents_show_exactly_what_recorded_ones_do() {
    let sandbox = Sandbox::new();
    let mut shown = Vec::new();
    for fitting in [TABLES, GAUSSIANS, ALARM] {
        fit(&sandbox, "m", 1.0, fitting);
        let file = ModelFile::read(&sandbox.path("m/model.toml"), None).unwrap();
        for (directed, exchanges) in [(false, 1), (true, 1), (true, 2)] {
            shown.extend(assert_hosted_as_recorded(&file, directed, exchanges));
        }
    }
    assert!(shown.iter().any(|agent| !agent.faults.is_empty()));
    assert!(shown.iter().any(|agent| agent.muted.is_some()));
    assert!(shown.iter().any(|agent| agent.suspect.is_some()));
}

#[test]
fn lines_name_faults_and_the_muted_agent() {
    let sandbox = deployed(1.0, TABLES, "--deadline none");
    let lines = (1..150).map(|round| line(round, broken_readings(round, 1.0)));
    let rows = HEADER.to_owned() + "0,calm,,,,\n" + &lines.collect::<String>();
    let lines = run(&sandbox, &NAMES, &rows);

    let fault = |name, condition| json!({ "name": name, "condition": condition });
    assert_eq!(lines[0][0]["decision"], Value::Null);
    assert_eq!(lines[0][10]["decision"], "calm");
    assert_eq!(lines[0][10]["health"], json!([]));
    assert_eq!(lines[0][10].get("suspect"), None);
    assert_eq!(lines[0][60]["health"][0], fault("a", "stuck"));
    assert_eq!(lines[1][35]["health"][0], fault("b", "silent"));
    assert_eq!(lines[2][35]["health"][0], fault("c", "out_of_range"));
    assert_eq!(lines[3][149]["health"], json!([fault("c", "muted")]));
}

#[test]
fn an_alarm_names_its_suspect_and_a_repeated_line_keeps_all_its_names() {
    let sandbox = deployed(0.0, ALARM, "--deadline 10ms");
    let mut agent = Running::start(&sandbox, "d/agents/a");
    agent.feed("round,a\n1,0.1\n2,90\n");
    let mut alarmed = agent.line(2);
    agent.kill();
    assert_eq!(agent.line(1)["decision"], "normal");
    assert_eq!(agent.line(1).get("suspect"), Some(&Value::Null));
    assert_eq!(alarmed["decision"], "abnormal");
    assert_eq!(alarmed["suspect"], "a");
    assert_eq!(alarmed["health"][0]["name"], "a");

    alarmed["repeated"] = true.into();
    assert_eq!(run(&sandbox, &["a"], ""), [[alarmed]]);
}

#[test]
fn a_refit_that_every_agent_gets_decides_as_its_recorded_run() {
    for (fitting, flags, hypothesis) in [
        (TABLES, "", "leak"),
        (TABLES, "--switch-rate 0.2", "leak"),
        (ALARM, "", "normal"),
    ] {
        let sandbox = deployed(0.3, fitting, &format!("--deadline none {flags}"));
        // Without its last rows, the refit has another switch rate too.
        sandbox.write("train.csv", table(1000..1310, 3.0));
        sandbox.printed(&format!("fit train.csv --out refit {fitting}"));
        for name in NAMES {
            give_model(&sandbox, name, "refit");
        }

        let rows = table(0..60, 3.0);
        sandbox.write("t.csv", &rows);
        sandbox.printed(&format!(
            "detect t.csv --model refit/model.toml --graph ring --beliefs --out r {flags}"
        ));
        for (lines, name) in run(&sandbox, &NAMES, &rows).iter().zip(NAMES) {
            let recorded = sandbox.column("r/beliefs.csv", &format!("{name}:{hypothesis}"));
            assert_eq!(beliefs(lines, hypothesis), recorded);
        }
    }
}

#[test]
fn an_agent_cannot_escape_its_guard_by_changing_its_own_model() {
    let sandbox = deployed(0.3, TABLES, "--deadline none --exchanges 2");
    run(&sandbox, &NAMES, &table(0..10, 0.3));
    sandbox.write("train.csv", table(1000..1310, 3.0));
    sandbox.printed("fit train.csv --label state --ignore b,c,d --out refit");
    give_model(&sandbox, "a", "refit");

    let rounds = (10..150).map(|round| {
        let mut row = readings(round, 0.3);
        row[0] = readings(round, 3.0)[0];
        line(round, row)
    });
    let rows = HEADER.to_owned() + &rounds.collect::<String>();
    let lines = run(&sandbox, &NAMES, &rows);

    // Only `a` has the new guard, and to the others its scores are now far too strong.
    let muted = json!([{ "name": "a", "condition": "muted" }]);
    assert_eq!(lines[2][139]["health"], muted);
    assert_eq!(lines[0][139]["health"], json!([]));
    let said = sandbox.read("d/agents/a.err");
    assert!(said.contains("other guards") && said.contains("stays that of agent.toml"));
}

#[test]
fn a_model_that_does_not_fit_is_refused_and_nothing_is_lost() {
    for (fitting, other, advice) in [
        (TABLES, GAUSSIANS, "--likelihood tables"),
        (GAUSSIANS, TABLES, "--likelihood gaussian"),
        (ALARM, TABLES, "--normal"),
    ] {
        let sandbox = deployed(1.0, fitting, "--deadline 10ms");
        let uncut = run(&sandbox, &["a"], &table(0..20, 1.0));
        std::fs::remove_dir_all(sandbox.path("d/agents/a/store")).unwrap();
        run(&sandbox, &["a"], &table(0..10, 1.0));

        fit(&sandbox, "other", 1.0, other);
        give_model(&sandbox, "a", "other");
        sandbox.assert_refused("agent d/agents/a", advice);
        let renamed = sandbox.read("m/model.toml").replace("\"leak\"", "\"x\"");
        sandbox.write(
            "d/agents/a/model.toml",
            renamed.replace("\"abnormal\"", "\"x\""),
        );
        sandbox.assert_refused("agent d/agents/a", "put the earlier model back");

        give_model(&sandbox, "a", "m");
        assert_eq!(run(&sandbox, &["a"], &table(0..20, 1.0))[0], uncut[0][10..]);
    }
}

#[test]
fn a_model_may_be_replaced_by_one_with_other_columns() {
    let sandbox = deployed(1.0, GAUSSIANS, "--deadline 10ms");
    assert!(sandbox.read("d/agents/a/agent.toml").contains("format = 1"));
    run(&sandbox, &["a"], &table(0..10, 1.0));

    let renamed = |table: String| table.replace(HEADER, "round,state,a_1,a_2,c,d\n");
    sandbox.write("train.csv", renamed(table(1000..1600, 1.0)));
    sandbox.printed(&format!(
        "fit train.csv {GAUSSIANS} --group-by-prefix _ --out refit"
    ));
    give_model(&sandbox, "a", "refit");
    let lines = run(&sandbox, &["a"], &renamed(table(0..20, 1.0)));
    assert_eq!(lines[0].len(), 10);
    assert_eq!(lines[0][9]["decision"], "calm");
}

#[test]
fn a_relay_too_large_for_a_message_is_refused_or_gives_way_to_averaging() {
    let sandbox = Sandbox::new();
    let names = Vec::from_iter((0..41).map(|agent| format!("s{agent}")));
    let mut rows = format!("state,{}\n", names.join(","));
    for round in 0..1010 {
        let cells = (0..41).map(|agent| readings(41 * round + agent, 0.0)[0].to_string());
        rows += &format!("h{},{}\n", round / 10, Vec::from_iter(cells).join(","));
    }
    sandbox.write("train.csv", rows);
    sandbox.printed("fit train.csv --label state --no-report --out m");
    hosts(&sandbox, &Vec::from_iter(names.iter().map(String::as_str)));

    let deploy = "deploy detect --model m/model.toml --addresses hosts.csv --no-report";
    for job in [deploy, "detect train.csv --model m/model.toml --live"] {
        sandbox.assert_refused(&format!("{job} --fusion relay"), "or --fusion average");
    }
    let summary = sandbox.summary(deploy);
    assert_eq!(summary["fusion"], "average");
    assert!(summary["notes"].to_string().contains("4182 numbers"));
}
