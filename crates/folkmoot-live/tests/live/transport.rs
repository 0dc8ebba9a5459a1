//! Who can say what to whom over Zenoh, on loopback.

use std::time::{Duration, Instant};

use folkmoot_live::certificates::{Authority, Credentials};
use folkmoot_live::config::Config;
use folkmoot_live::transport::{Transport, key, settings};
use serde_json::json;
use zenoh::Wait;

use crate::support::*;

/// A path of three, in which only the second is the first's neighbour.
fn path_of_three(authority: &Authority) -> Vec<(Config, Credentials)> {
    let member = |mut config: Config| {
        config.deployment = authority.deployment.clone();
        let credentials = authority.admit(&config, 1).unwrap();
        (config, credentials)
    };
    configs(
        &plan("path", 3, false, detecting(2, Some(0.1))),
        "1s",
        "none",
    )
    .into_iter()
    .map(member)
    .collect()
}

fn zenoh_config(config: &Config, credentials: &Credentials) -> zenoh::Config {
    zenoh::Config::from_json5(&settings(config, credentials).to_string()).unwrap()
}

#[test]
fn zenoh_is_told_to_open_only_what_the_configuration_names() {
    let (mut config, credentials) = path_of_three(&Authority::generate().unwrap()).remove(1);
    (config.listen.port, config.peers[0].dial) = (7001, Some("localhost:7000".parse().unwrap()));
    let parsed = zenoh_config(&config, &credentials);
    for (setting, value) in [
        ("listen/endpoints", json!(["tls/127.0.0.1:7001"])),
        ("connect/endpoints", json!(["tls/localhost:7000"])),
        ("scouting/multicast/enabled", json!(false)),
        ("scouting/gossip/enabled", json!(false)),
        ("adminspace/enabled", json!(false)),
        ("transport/link/protocols", json!(["tls"])),
        ("transport/link/tls/enable_mtls", json!(true)),
        ("transport/link/tls/close_link_on_expiration", json!(true)),
        ("transport/link/tx/lease", json!(2000)),
        ("transport/link/rx/max_message_size", json!(65536)),
        ("access_control/enabled", json!(true)),
        ("access_control/default_permission", json!("deny")),
    ] {
        assert_eq!(
            parsed.get_json(setting).unwrap(),
            value.to_string(),
            "{setting}"
        );
    }
}

#[test]
fn only_a_neighbour_is_heard_or_hears_and_only_under_its_own_name() {
    let authority = Authority::generate().unwrap();
    let (members, others) = (
        path_of_three(&authority),
        path_of_three(&Authority::generate().unwrap()),
    );
    let mut first = members[0].clone();
    // A second neighbour that never comes, whose name the others try.
    first.0.peers.push(folkmoot_live::config::Peer {
        number: 7,
        ..first.0.peers[0].clone()
    });
    let agent = Transport::open(&first.0, &first.1).unwrap();

    // Sessions with no access control of their own, which write to every key and read all.
    let foreigner = Credentials {
        authority: authority.certificate.clone(),
        ..others[1].1.clone()
    };
    let callers = [
        ("neighbour", &members[1].1),
        ("stranger", &members[2].1),
        ("foreigner", &foreigner),
    ]
    .map(|(name, credentials)| {
        let mut config = members[1].0.clone();
        config.peers[0].dial.as_mut().unwrap().port = agent.port().unwrap();
        let mut config = zenoh_config(&config, credentials);
        config
            .insert_json5("access_control/enabled", "false")
            .unwrap();
        let session = zenoh::open(config).wait().unwrap();
        let heard = [key(0, 1), key(0, 7), "**".into()]
            .map(|key| session.declare_subscriber(key).wait().unwrap());
        (name, session, heard)
    });
    let (began, mut received) = (Instant::now(), Vec::new());
    let linked = |index: usize| callers[index].1.info().peers_zid().wait().count() == 1;
    let mut rounds_linked = 0;
    while rounds_linked < 30 {
        assert!(
            began.elapsed() < Duration::from_secs(30),
            "the sessions never connected"
        );
        rounds_linked += u32::from(linked(0) && linked(1) && agent.is_heard_by(0));
        for (name, session, _) in &callers {
            [1, 2, 7].into_iter().for_each(|from| {
                session
                    .put(key(from, 0), format!("{name} as {from}"))
                    .wait()
                    .unwrap()
            });
        }
        (0..2)
            .filter(|_| rounds_linked > 0)
            .for_each(|peer| agent.send(peer, vec![peer as u8]));
        std::thread::sleep(Duration::from_millis(20));
        received.extend(
            agent
                .messages
                .try_iter()
                .map(|(peer, bytes)| (peer, String::from_utf8(bytes).unwrap())),
        );
    }
    received.dedup();
    assert_eq!(received, [(0, "neighbour as 1".to_owned())]);
    assert!(!linked(2) && !agent.is_heard_by(1));
    for (name, _, heard) in &callers {
        let samples = heard.iter().flat_map(|subscriber| subscriber.drain());
        let mut keys: Vec<_> = samples
            .map(|sample| sample.key_expr().to_string())
            .filter(|key| key.starts_with("folkmoot/0/"))
            .collect();
        keys.dedup();
        assert_eq!(
            keys,
            Vec::from_iter((*name == "neighbour").then(|| key(0, 1))),
            "{name}"
        );
    }
}
