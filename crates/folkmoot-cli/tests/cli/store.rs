//! What an agent keeps between runs.

use crate::deploy::alone;
use crate::fleet::*;
use crate::support::*;

#[test]
fn sigterm_stops_an_agent_cleanly_and_its_store_is_its_own() {
    let sandbox = alone("");
    let mut agent = Running::start(&sandbox, "d/agents/a");
    agent.feed("{\"round\":1}\n");
    agent.line(1);
    let second = sandbox.command("agent d/agents/a").output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("another agent is running"));
    signal(agent.child.id(), "TERM");
    wait_until("it stopped", || agent.child.try_wait().unwrap().is_some());
    assert!(agent.finish().success());
    assert!(Running::start(&sandbox, "d/agents/a").finish().success());
    assert_eq!(agent.lines().len(), 1);

    let other = alone("");
    std::fs::rename(
        sandbox.path("d/agents/a/store"),
        other.path("d/agents/a/store"),
    )
    .unwrap();
    other.assert_refused("agent d/agents/a", "this store is that of");
}

#[test]
fn a_store_outlasts_a_torn_commit_and_is_left_alone_if_it_cannot_be_read() {
    let (sandbox, files) = (
        alone(""),
        ["d/agents/a/store/0.json", "d/agents/a/store/1.json"],
    );
    let killed_after = |round: u64| {
        ["d/agents/a.out", "d/agents/a.err"]
            .iter()
            .for_each(|log| sandbox.write(log, ""));
        let mut agent = Running::start(&sandbox, "d/agents/a");
        agent.feed(&format!("{{\"round\":{round},\"dry\":-1,\"wet\":0}}\n"));
        let line = agent.line(round);
        agent
            .child
            .kill()
            .and_then(|()| agent.child.wait())
            .unwrap();
        (line, agent.said())
    };
    let stored = || files.map(|file| sandbox.read(file));
    let restore =
        |texts: &[String; 2]| (0..2).for_each(|index| sandbox.write(files[index], &texts[index]));
    killed_after(1);
    // A round is two commits and a clean stop is one, so the last commit moves to the other file.
    for (round, last) in [(2, 1), (3, 0)] {
        let (before, line, mut after) = (stored(), killed_after(round).0, stored());
        assert!(after[last].contains("Decided") && !after[1 - last].contains("Decided"));
        after[last].replace_range(150.., &before[last][150..]);
        restore(&after);
        let (again, said) = killed_after(round);
        assert_eq!(again, line);
        assert!(said.contains(&format!("{last}.json was cut off")), "{said}");
        assert!(Running::start(&sandbox, "d/agents/a").finish().success());
    }
    let [first, second] = stored();
    let newer = second.replace("\"folkmoot_state\":1", "\"folkmoot_state\":2");
    for (texts, message) in [
        ([first.clone(), newer], "upgrade Folkmoot"),
        (
            [first.replace("wet", "wit"), second[..100].into()],
            "the store is damaged",
        ),
        ([String::new(), String::new()], "the store is damaged"),
    ] {
        restore(&texts);
        sandbox.assert_refused("agent d/agents/a", message);
        assert_eq!(stored(), texts);
    }
}

#[test]
fn configurations_and_stores_in_the_first_format_open() {
    use folkmoot_live::{config::Config, protocol::*, store::Store};

    let sandbox = Sandbox::new();
    let now = |steady: i64| Now { steady, wall: 0 };
    let resume = |role: &str| {
        let (fixture, folder) = (
            root()
                .join("crates/folkmoot-cli/tests/fixtures/deployed-1")
                .join(role),
            sandbox.path(role),
        );
        std::fs::create_dir_all(folder.join(Store::FOLDER)).unwrap();
        [Config::FILE, "store/0.json", "store/1.json"]
            .iter()
            .for_each(|file| _ = std::fs::copy(fixture.join(file), folder.join(file)).unwrap());
        let config = Config::read(&folder).unwrap();
        let record = Store::open(&folder, &config).unwrap().1.unwrap();
        (
            Node::new(&config, Some(record.saved), now(0)).unwrap(),
            record.lines,
            config.deployment,
        )
    };

    // It had finished round 1 with a ratio of -2, at δ = 0.5.
    let (mut detector, lines, _) = resume("detect");
    detector.handle_row(
        Row {
            round: 2,
            values: vec![0.0, -4.0],
        },
        now(0),
    );
    assert!(matches!(&lines[..], [Line::Decided { round: 1, .. }]));
    assert_eq!(
        detector.poll(now(0)).send,
        [(
            0,
            Body::Scores {
                round: 2,
                scores: vec![0.0, -3.0]
            }
        )]
    );

    // Experts that say 1 and 3 had an outcome of 1 in round 1, and round 2 was mixed as 1.
    let (mut forecaster, ..) = resume("forecast");
    forecaster.handle_row(
        Row {
            round: 2,
            values: vec![f64::NAN, 1.0],
        },
        now(0),
    );
    assert_eq!(
        forecaster.poll(now(0)).send,
        [(
            0,
            Body::Scores {
                round: 2,
                scores: vec![2.0, 2.0, 4.0, -2.0, 4.0]
            }
        )]
    );
    let (mut mixer, _, deployment) = resume("mixer");
    mixer.handle_message(
        0,
        &Body::Offer {
            round: 2,
            forecast: None,
            trust: vec![0.0, 1.0],
        }
        .encode(&deployment),
        now(0),
    );
    assert_eq!(
        mixer.poll(now(0)).send,
        [(
            0,
            Body::Mix {
                round: 2,
                forecast: Some(1.0),
                experts: 2
            }
        )]
    );
}
