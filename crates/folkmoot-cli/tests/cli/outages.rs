//! Real processes under crashes, freezes, partitions and impostors.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::fleet::*;
use crate::support::*;

fn wiggle(round: usize, agent: usize) -> f64 {
    ((round * 7 + agent * 3) as f64).sin()
}

fn deploy(sandbox: &Sandbox, agents: usize, flags: &str) -> String {
    let host = hosts(sandbox, &NAMES[..agents]);
    sandbox.printed(&format!(
        "deploy detect --hypotheses x,y --addresses hosts.csv --out d {flags}"
    ));
    host
}

fn start<'a, const COUNT: usize>(sandbox: &'a Sandbox) -> [Running<'a>; COUNT] {
    std::array::from_fn(|agent| Running::start(sandbox, &format!("d/agents/{}", NAMES[agent])))
}

/// Gives each agent a row, and returns whom each heard.
fn play(agents: &mut [Running], round: &mut u64) -> Value {
    *round += 1;
    agents
        .iter_mut()
        .for_each(|agent| agent.feed(&format!("{{\"round\":{round},\"x\":0,\"y\":-1}}\n")));
    agents
        .iter()
        .map(|agent| agent.line(*round)["heard"].clone())
        .collect()
}

/// Kills and restarts processes at scattered moments, feeding each the whole table again. Returns each agent's
/// values under a key, by round.
fn run_with_kills(sandbox: &Sandbox, folders: &[&str], table: &str, key: &str) -> Vec<Vec<f64>> {
    let rows: Vec<&str> = table.split_inclusive('\n').collect();
    let mut all: Vec<Running> = folders
        .iter()
        .map(|folder| Running::start(sandbox, folder))
        .collect();
    let mut fed = 0;
    for kill in 1..=24_usize {
        let (victim, upto) = (
            (kill * kill + kill / 3) % folders.len(),
            rows.len() * kill / 25,
        );
        all[..3]
            .iter_mut()
            .for_each(|agent| agent.feed(&rows[fed..upto].concat()));
        // Most kills land among busy rounds, and the others in a start.
        if kill % 4 != 0 {
            all[victim % 3].line(fed as u64 + 1);
        }
        std::thread::sleep(Duration::from_micros((kill as u64 * 7919) % 4000));
        all[victim].child.kill().unwrap();
        all[victim].child.wait().unwrap();
        (all[victim], fed) = (Running::start(sandbox, folders[victim]), upto);
        all[victim].feed(&rows[..fed].concat());
    }
    all[..3].iter_mut().for_each(|agent| {
        (
            agent.feed(&rows[fed..].concat()),
            drop(agent.child.stdin.take()),
        )
            .0
    });
    let results = |agent: &mut Running| {
        assert!(agent.finish().success());
        let mut values = BTreeMap::new();
        for (line, value) in agent
            .lines()
            .iter()
            .filter_map(|line| Some((line, number(line.pointer(key)?))))
        {
            let earlier = values.insert(line["round"].as_u64(), value);
            assert!(
                earlier.is_none_or(|earlier| earlier == value && line["repeated"] == true),
                "{line}"
            );
        }
        values.into_values().collect()
    };
    all[..3].iter_mut().map(results).collect()
}

#[test]
fn killed_detectors_lose_no_round() {
    let sandbox = Sandbox::new();
    deploy(&sandbox, 3, "--graph path --deadline none");
    let row = |round: usize| {
        format!(
            "{round},0,{},0,{},0,{}\n",
            wiggle(round, 0),
            wiggle(round, 1),
            wiggle(round, 2)
        )
    };
    let table = format!(
        "step,a:x,a:y,b:x,b:y,c:x,c:y\n{}",
        (1..=500).map(row).collect::<String>()
    );
    sandbox.write("t.csv", &table);
    sandbox.printed("detect t.csv --evidence --graph path --beliefs --out r");
    let found = run_with_kills(
        &sandbox,
        &["d/agents/a", "d/agents/b", "d/agents/c"],
        &table,
        "/log_beliefs/y",
    );
    assert_eq!(
        found,
        ["a:y", "b:y", "c:y"].map(|column| sandbox.column("r/beliefs.csv", column))
    );
}

#[test]
fn nor_do_killed_forecasters_or_their_mixer() {
    let sandbox = Sandbox::new();
    let host = hosts(&sandbox, &NAMES[..3]);
    sandbox.printed(&format!("deploy forecast --addresses hosts.csv --mixer {host}:7400 --graph path --outcome y --deadline none --out d"));
    let row = |round: usize| {
        format!(
            "{round},{}\n",
            [0, 1, 2, 3]
                .map(|column| wiggle(round, column).to_string())
                .join(",")
        )
    };
    let table = format!("step,a,b,c,y\n{}", (1..=400).map(row).collect::<String>());
    sandbox.write("t.csv", &table);
    sandbox.printed("forecast t.csv --outcome y --graph path --out r");
    let found = run_with_kills(
        &sandbox,
        &["d/agents/a", "d/agents/b", "d/agents/c", "d/mixer"],
        &table,
        "/forecast",
    );
    for (found, recorded) in found.iter().zip(
        NAMES
            .iter()
            .map(|name| sandbox.column("r/forecasts.csv", name)),
    ) {
        assert!(
            found.len() == 400
                && found
                    .iter()
                    .zip(recorded)
                    .all(|(found, recorded)| (found - recorded).abs() < 1e-9)
        );
    }
}

#[test]
fn a_frozen_neighbour_costs_one_deadline_and_then_catches_up() {
    let sandbox = Sandbox::new();
    deploy(&sandbox, 3, "--deadline 2s");
    let (mut agents, round, everyone) = (
        start::<3>(&sandbox),
        &mut 0,
        json!([["b", "c"], ["a", "c"], ["a", "b"]]),
    );
    wait_until("all are heard", || play(&mut agents, round) == everyone);
    signal(agents[2].child.id(), "STOP");
    // A deadline for each of these would outlast the wait for the last.
    let rows: String = (*round + 1..=*round + 300)
        .map(|round| format!("{{\"round\":{round}}}\n"))
        .collect();
    agents.iter_mut().for_each(|agent| agent.feed(&rows));
    *round += 300;
    assert_eq!(
        (
            &agents[0].line(*round)["silent"],
            &agents[1].line(*round)["heard"]
        ),
        (&json!(["c"]), &json!(["a"]))
    );
    signal(agents[2].child.id(), "CONT");
    wait_until("all are heard again", || {
        play(&mut agents, round) == everyone
    });
    assert_eq!(agents[2].lines().len() as u64, *round);
}

/// Passes bytes between two ends, except while the link is cut: then they vanish, and nobody is told.
fn relay(listener: TcpListener, target: String, cut: Arc<AtomicBool>) {
    for near in listener.incoming().take(1000).flatten() {
        let Ok(far) = TcpStream::connect(&target) else {
            continue;
        };
        for (mut from, mut to) in [
            (near.try_clone().unwrap(), far.try_clone().unwrap()),
            (far, near),
        ] {
            let (cut, mut bytes, mut broken) = (cut.clone(), [0; 4096], false);
            std::thread::spawn(move || {
                while let Ok(length @ 1..) = from.read(&mut bytes) {
                    broken |= cut.load(Ordering::Relaxed);
                    let _ = (!broken).then(|| to.write_all(&bytes[..length]));
                }
            });
        }
    }
}

#[test]
fn a_partition_heals_by_itself() {
    let sandbox = Sandbox::new();
    let host = deploy(&sandbox, 2, "--deadline 300ms");
    let (listener, cut) = (
        TcpListener::bind(format!("{host}:7500")).unwrap(),
        Arc::new(AtomicBool::new(false)),
    );
    sandbox.write(
        "d/agents/b/agent.toml",
        sandbox
            .read("d/agents/b/agent.toml")
            .replace(":7401", ":7500"),
    );
    std::thread::spawn({
        let cut = cut.clone();
        move || relay(listener, format!("{host}:7401"), cut)
    });
    let (mut agents, round) = (start::<2>(&sandbox), &mut 0);
    wait_until("both are heard", || {
        play(&mut agents, round) == json!([["b"], ["a"]])
    });
    let reports = agents[0].said().matches("`b` is not connected").count();
    cut.store(true, Ordering::Relaxed);
    wait_until("the link is given up", || {
        assert_eq!(play(&mut agents, round), json!([[], []]));
        agents[0].said().matches("`b` is not connected").count() > reports
    });
    cut.store(false, Ordering::Relaxed);
    wait_until("both are heard again", || {
        play(&mut agents, round) == json!([["b"], ["a"]])
    });
}

/// Here packets really vanish, unacknowledged, which a relay cannot make them do.
#[test]
#[ignore = "needs a network namespace of its own, and `ip`"]
fn in_a_namespace_one_cut_link_spares_the_others() {
    let run = |line: &str| {
        assert!(
            Command::new("sh")
                .args(["-ec", line])
                .status()
                .unwrap()
                .success(),
            "{line}"
        )
    };
    if std::env::var_os("FOLKMOOT_IN_NAMESPACE").is_none() {
        let mut inside = Command::new("unshare");
        inside
            .args(["--map-root-user", "--net"])
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "in_a_namespace"]);
        return assert!(
            inside
                .env("FOLKMOOT_IN_NAMESPACE", "1")
                .status()
                .unwrap()
                .success()
        );
    }
    // What `b` sends to `a` comes from its own address, and during the cut is routed to where nobody takes it.
    let link = "ip route replace local 10.0.0.1 dev lo table local src 10.0.0.2";
    run("ip link set lo up; ip address add 10.0.0.2 dev lo; ip address add 10.0.0.3 dev lo");
    run(
        "ip link add void arp off up type veth peer name end; ip link set end up; ip route add 10.0.0.1 dev void",
    );
    run(link);
    let sandbox = Sandbox::new();
    sandbox.write(
        "hosts.csv",
        "agent,address\na,10.0.0.1:7447\nb,10.0.0.2:7447\nc,10.0.0.3:7447\n",
    );
    sandbox.printed(
        "deploy detect --hypotheses x,y --addresses hosts.csv --graph path --deadline 1s --out d",
    );
    let (mut agents, round, everyone) = (
        start::<3>(&sandbox),
        &mut 0,
        json!([["b"], ["a", "c"], ["b"]]),
    );
    wait_until("all are heard", || play(&mut agents, round) == everyone);
    run("ip route del local 10.0.0.1 table local");
    let cut = Instant::now();
    while cut.elapsed() < Duration::from_secs(6) {
        assert_eq!(play(&mut agents, round), json!([[], ["c"], ["b"]]));
    }
    run(link);
    wait_until("all are heard again", || {
        play(&mut agents, round) == everyone
    });
}

#[test]
fn impostors_change_nothing_and_are_told_why() {
    let sandbox = Sandbox::new();
    let host = deploy(&sandbox, 3, "--graph path --deadline 300ms");
    sandbox.printed(
        "deploy detect --hypotheses x,y --addresses hosts.csv --graph path --deadline 300ms --out other",
    );
    // `c` claims `a` for a neighbour, and another deployment's `b` takes the place of the real one.
    let claim = sandbox
        .read("d/agents/c/agent.toml")
        .replace("name = \"b\"\nnumber = 1", "name = \"a\"\nnumber = 0");
    sandbox.write(
        "d/agents/c/agent.toml",
        claim.replace(&format!("{host}:7402"), &format!("{host}:7401")),
    );
    let mut agents = ["d/agents/a", "other/agents/b", "d/agents/c"]
        .map(|folder| Running::start(&sandbox, folder));
    agents[0].wait_to_say(
        "no TLS link with a caller: the two sides' certificates are not of the same deployment",
    );
    agents[1].wait_to_say(&format!(
        "no TLS link with {host}:7401: the two sides' certificates are not of the same deployment"
    ));
    agents[0].wait_to_say(".internal, which is not a neighbour");
    agents[2].wait_to_say("`a` refuses this agent");
    (0..3).for_each(|mut round| assert_eq!(play(&mut agents, &mut round), json!([[], [], []])));
    let beliefs = &agents[0].line(3)["log_beliefs"];
    assert_relative(
        number(&beliefs["x"]) - number(&beliefs["y"]),
        1.0 - 0.9_f64.powi(3),
        1e-12,
    );

    for (from, files, message) in [
        (
            "d/agents/c",
            &["agent.key"][..],
            "agent.key is not the key of this certificate",
        ),
        (
            "d/agents/c",
            &["agent.pem"],
            "this certificate is another agent's",
        ),
        (
            "other/agents/b",
            &["agent.pem", "agent.key"],
            "the authority in authority.pem did not sign it",
        ),
        (
            "other/agents/b",
            &["authority.pem"],
            "this certificate is another deployment's: it names",
        ),
    ] {
        files.iter().for_each(|file| {
            sandbox.write(
                &format!("d/agents/b/{file}"),
                sandbox.read(&format!("{from}/{file}")),
            )
        });
        sandbox.assert_refused("agent d/agents/b", message);
    }
}

#[test]
fn an_agent_opens_only_the_sockets_that_its_configuration_names() {
    let sandbox = Sandbox::new();
    let host: std::net::Ipv4Addr = deploy(&sandbox, 3, "--graph path").parse().unwrap();
    let agents = start::<3>(&sandbox);
    ["`a` is connected", "`c` is connected"]
        .iter()
        .for_each(|text| agents[1].wait_to_say(text));
    let process = format!("/proc/{}", agents[1].child.id());
    let targets = std::fs::read_dir(format!("{process}/fd"))
        .unwrap()
        .filter_map(|fd| std::fs::read_link(fd.ok()?.path()).ok());
    let table = std::fs::read_to_string(format!("{process}/net/tcp")).unwrap();
    let describe = |inode: &str| {
        // The columns are the local and remote ends, the state (0A is listening) and, tenth, the inode.
        let row = table
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .find(|row| row[9] == inode);
        let at = |port: usize| format!("{:08X}:{port:04X}", u32::from_ne_bytes(host.octets()));
        match row.as_deref() {
            Some([_, local, _, "0A", ..]) if *local == at(7402) => "listening",
            Some([_, local, _, "01", ..]) if *local == at(7402) => "accepted",
            Some([_, _, remote, "01", ..]) if *remote == at(7401) => "dialled",
            _ => "unnamed",
        }
    };
    let mut sockets: Vec<_> = targets
        .filter_map(|target| {
            Some(describe(
                target
                    .to_str()?
                    .strip_prefix("socket:[")?
                    .trim_end_matches(']'),
            ))
        })
        .collect();
    sockets.sort();
    assert_eq!(sockets, ["accepted", "dialled", "listening"]);
}
