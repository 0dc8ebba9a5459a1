//! `deploy`, and what an agent makes of its folder and its input.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::fleet::*;
use crate::support::*;

const SENSORS: [&str; 6] = [
    "gyro_z", "gyro_y", "gyro_x", "accel_z", "accel_y", "accel_x",
];

#[test]
fn deployed_sensors_hold_only_their_own_part_and_decide_as_recorded() {
    let sandbox = Sandbox::new();
    hosts(&sandbox, &SENSORS);
    sandbox.printed("fit examples/smart-watch/train.csv --label activity --out m");
    let deploy = "deploy detect --model m/model.toml --graph ring --addresses hosts.csv --period 100ms --deadline none --out d";
    sandbox.printed(deploy);
    let authority = sandbox.read("d/authority/authority.key");
    sandbox.assert_refused(deploy, "no key is ever overwritten");
    assert_eq!(sandbox.read("d/authority/authority.key"), authority);
    for sensor in SENSORS {
        let folder = sandbox.path(&format!("d/agents/{sensor}"));
        let files: Vec<_> = folder
            .read_dir()
            .unwrap()
            .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
            .collect();
        assert_eq!(
            (
                files.len(),
                files.concat().matches("BEGIN PRIVATE KEY").count()
            ),
            (5, 1)
        );
        assert!(!files.contains(&authority));
        assert_eq!(
            folder
                .join("agent.key")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        let model = sandbox.read(&format!("d/agents/{sensor}/model.toml"));
        assert!(
            SENSORS
                .iter()
                .all(|other| model.contains(other) == (*other == sensor))
        );
    }

    let rows: String = sandbox
        .read("examples/smart-watch/test.csv")
        .split_inclusive('\n')
        .take(201)
        .collect();
    sandbox.write("t.csv", &rows);
    sandbox.printed("detect t.csv --model m/model.toml --graph ring --beliefs --out r");
    let mut agents = SENSORS.map(|sensor| Running::start(&sandbox, &format!("d/agents/{sensor}")));
    agents
        .iter_mut()
        .for_each(|agent| (agent.feed(&rows), drop(agent.child.stdin.take())).0);
    for (agent, sensor) in agents.iter_mut().zip(SENSORS) {
        assert!(agent.finish().success());
        let beliefs: Vec<f64> = agent
            .lines()
            .iter()
            .map(|line| number(&line["log_beliefs"]["walking"]))
            .collect();
        assert_eq!(
            beliefs,
            sandbox.column("r/beliefs.csv", &format!("{sensor}:walking"))
        );
    }
}

#[test]
fn bad_deployments_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    let (detect, forecast) = (
        "deploy detect --hypotheses x,y --addresses h.csv",
        "deploy forecast --addresses h.csv --mixer m:1",
    );
    for (rows, arguments, message) in [
        (
            "a,h:1\nb,h:1",
            detect,
            "row 3, column `address`: another agent has `h:1`",
        ),
        ("a,h:1\na,h:2", detect, "a name of its own"),
        ("a,h", detect, "is not HOST:PORT"),
        ("a,h#iface=x:1", detect, "is not HOST:PORT"),
        ("a,0.0.0.0:1", detect, "cannot be dialled"),
        (
            "a,h:1",
            &format!("{detect} --deadline soon"),
            "is not `none` or a time",
        ),
        ("a,m:1", forecast, "give --mixer another port"),
        (
            "a,h:1",
            &format!("{forecast} --rule hedge"),
            "--deadline none",
        ),
        ("a,h:1", &format!("{forecast} --rule boa"), "central only"),
        (
            "a,h:1\nb,h:2\nc,h:3",
            &format!("{forecast} --graph star --weights uniform"),
            "doubly stochastic",
        ),
    ] {
        sandbox.write("h.csv", format!("agent,address\n{rows}\n"));
        sandbox.assert_refused(arguments, message);
        assert!(!sandbox.path("results").exists());
    }
    sandbox.write(
        "h.csv",
        "agent,address\n../up,h:1\n___UP,[::1]:2\n-温度,h:3\n",
    );
    let folders = sandbox.summary(detect)["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| agent["folder"].clone())
        .collect::<Vec<_>>();
    assert_eq!(
        folders,
        ["___up", "___UP-2", "___"].map(|name| json!(format!("results/deploy/agents/{name}")))
    );
}

#[test]
fn renewal_needs_no_agents_key_and_old_and_new_certificates_work_together() {
    let sandbox = Sandbox::new();
    hosts(&sandbox, &NAMES[..2]);
    sandbox.printed(
        "deploy detect --hypotheses x,y --addresses hosts.csv --days 1 --deadline none --out d",
    );
    let [key, old] =
        ["a/agent.key", "b/agent.pem"].map(|file| sandbox.read(&format!("d/agents/{file}")));
    std::fs::remove_file(sandbox.path("d/agents/a/agent.key")).unwrap();
    sandbox.printed("deploy renew d");
    sandbox.write("d/agents/a/agent.key", key);
    sandbox.write("d/agents/b/agent.pem", old);
    let mut agents = ["a", "b"].map(|name| Running::start(&sandbox, &format!("d/agents/{name}")));
    agents
        .iter_mut()
        .for_each(|agent| agent.feed("{\"round\": 1}\n"));
    assert_eq!(agents[0].line(1)["heard"], json!(["b"]));
    assert_eq!(
        agents
            .each_ref()
            .map(|agent| agent.said().contains("expires in 1 day")),
        [false, true]
    );
}

#[test]
fn rows_are_read_as_people_send_them() {
    for input in [
        "round,dry,wet\n1,0,-1.5\n2,,\n4,-2.5,0\n",
        "\u{feff}Pump 7\r\n\r\nRound;note;\"a:dry\";a:wet\r\n1;\"x;y\";0;-1,5\r\n2;;NA;\r\nRound;note;\"a:dry\";a:wet\r\n4,0;;-2,5;0",
        "{\"round\":1,\"dry\":0,\"wet\":-1.5,\"more\":[NaN,\"\\\"NaN\"]}\n{\"round\":\"2\",\"dry\":null,\"wet\":-Infinity}\n\n {\"wet\":0,\"dry\":\"-2.5\",\"round\":4.0}",
    ] {
        let sandbox = alone("");
        let mut agent = Running::start(&sandbox, "d/agents/a");
        agent.feed(input);
        assert!(agent.finish().success(), "{input}");
        let ratio = |line: &serde_json::Value| {
            (1e9 * (number(&line["log_beliefs"]["wet"]) - number(&line["log_beliefs"]["dry"])))
                .round()
                / 1e9
        };
        let lines: Vec<_> = agent
            .lines()
            .iter()
            .map(|line| json!([line["round"], line["reading"], ratio(line)]))
            .collect();
        assert_eq!(
            json!(lines),
            json!([
                [1, true, -1.5],
                [2, false, 0.0],
                [3, false, 0.0],
                [4, true, 2.5]
            ]),
            "{input}"
        );
    }
}

#[test]
fn a_bad_line_is_named_and_costs_only_itself() {
    let sandbox = alone("");
    let mut agent = Running::start(&sandbox, "d/agents/a");
    let long = format!("{{\"round\":\"{}\"}}", "9".repeat(1 << 20));
    let bad = [
        "{\"round\":2,",
        "{\"dry\":1}",
        "{\"round\":2,\"drry\":1}",
        "{\"round\":\"2026-01-01\"}",
        "{\"round\":2,\"dry\":\"\\u001b\",\"wet\":0}",
        "2,1,1",
        &long,
    ];
    agent.feed(&format!(
        "{{\"round\":1}}\n{}\n{{\"round\":2}}\n{{\"round\":1}}\n",
        bad.join("\n")
    ));
    assert_eq!((agent.finish().code(), agent.lines().len()), (Some(2), 2));
    for message in [
        "line 2: it is not JSON",
        "line 3: it has no `round`",
        "line 4: it has none of",
        "times need `deploy --period`",
        "line 6: `dry`: `\\u{1b}` is not a number",
        "line 7: it is not a JSON object",
        "line 8: it is longer than the limit",
        "1 × a row whose round has been run",
        "7 of the rows could not be used",
    ] {
        assert!(agent.said().contains(message), "{message}");
    }
    for (input, message) in [
        ("round,dry\n", "no column `a:wet` or `wet`"),
        ("1,0,1\n", "no header names a column `round`"),
    ] {
        let mut agent = Running::start(&sandbox, "d/agents/a");
        agent.feed(input);
        assert!(
            agent.finish().code() == Some(2) && agent.said().contains(message),
            "{message}"
        );
    }
}

#[test]
fn likely_mistakes_are_pointed_out() {
    let sandbox = alone("--period 1h");
    let mut agent = Running::start(&sandbox, "d/agents/a");
    agent.feed("y\":0}\n{\"time\":20260301}\n{\"time\":\"2020-01-01\",\"dry\":0,\"wett\":1}\n");
    agent.feed("{\"time\":\"2020-01-01 10:30\",\"dry\":0,\"wet\":1,\"damp\":1}\n");
    assert_eq!(
        (agent.finish().code(), &agent.lines()[0]["time"]),
        (Some(2), &json!("2020-01-01T10:00:00Z"))
    );
    for message in [
        "above the first row",
        "`20260301` is not a time",
        "it has no `wet`",
        "`damp` is not used",
        "s behind this host's clock",
    ] {
        assert!(agent.said().contains(message), "{message}");
    }
    sandbox.write(
        "d/agents/a/agent.toml",
        sandbox
            .read("d/agents/a/agent.toml")
            .replace("\"dry\", \"wet\"", "\"wet\", \"dry\""),
    );
    sandbox.assert_refused("agent d/agents/a", "restore agent.toml");
    sandbox.assert_refused("agent d", "name one agent's folder");
}

#[test]
fn with_a_period_agents_line_up_and_a_silent_sensor_still_takes_part() {
    let sandbox = Sandbox::new();
    hosts(&sandbox, &NAMES[..2]);
    sandbox.printed(
        "deploy detect --hypotheses dry,wet --addresses hosts.csv --period 200ms --deadline 5s --out d",
    );
    let silent = Running::start(&sandbox, "d/agents/a");
    silent.wait_to_say("is not connected");
    let mut reading = Running::start(&sandbox, "d/agents/b");
    wait_until("the silent agent has heard of the rain", || {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        reading.feed(&format!("{{\"time\": {now}, \"dry\": -3, \"wet\": 0}}\n"));
        silent.lines().iter().any(|line| line["decision"] == "wet")
    });
    let line = silent
        .lines()
        .into_iter()
        .find(|line| line["decision"] == "wet")
        .unwrap();
    assert_eq!(
        (&line["reading"], &line["heard"]),
        (&json!(false), &json!(["b"]))
    );
    assert_eq!(
        reading.line(line["round"].as_u64().unwrap())["time"],
        line["time"]
    );
}
