//! What a node refuses.

use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianColumn, GaussianLikelihood};
use folkmoot::detect::{Method, Model, Readout, Relay};
use folkmoot::forecast::{Rule, Settings};
use folkmoot_protocol::Party::{Mixer, Peer};
use folkmoot_protocol::{Body, Job, MAX_MESSAGE_BYTES, Node, Party, Reason, SECOND, Setup};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// A node in its first round.
fn busy(setup: &Setup, values: &[f64]) -> Node {
    let mut node = Node::new(setup, None, at(0)).unwrap();
    if node.wants_row() {
        node.handle_row(row(1, values), at(0));
    }
    node.poll(at(1));
    node
}

#[track_caller]
fn assert_bytes_dropped(node: &mut Node, from: Party, bytes: &[u8], reason: Reason) {
    let before = format!("{node:?}");
    node.handle_message(from, bytes, at(1));
    let out = node.poll(at(1));

    let reasons: Vec<Reason> = out.dropped.iter().map(|dropped| dropped.reason).collect();
    assert_eq!(reasons, [reason]);
    assert!(!out.changed && out.send.is_empty());
    assert_eq!(format!("{node:?}"), before);
}

#[track_caller]
fn assert_dropped(node: &mut Node, from: Party, body: Body, reason: Reason) {
    assert_bytes_dropped(node, from, &body.encode(DEPLOYMENT), reason);
}

#[test]
fn a_detector_counts_and_drops_bad_messages() {
    let setups = agents(&policy("ring", 3, true), detecting(2, 0.1), Some(SECOND));
    let node = &mut busy(&setups[0], &[0.0, -1.0]);
    let listener = Peer(0);
    let speaker = Peer(1);

    for absurd in [
        &[0.0][..],
        &[0.0, -1.0, -1.0],
        &[f64::NAN, 0.0],
        &[f64::NEG_INFINITY, 0.0],
        &[1.0, 0.0],
        &[0.0, -800.0],
    ] {
        assert_dropped(node, speaker, scores(1, absurd), Reason::Absurd);
    }
    let huge = scores(1, &vec![0.0; MAX_MESSAGE_BYTES / 8]);
    assert_dropped(node, speaker, huge, Reason::TooLarge);

    let good = scores(1, &[0.0, -1.0]).encode(DEPLOYMENT);
    for (bytes, reason) in [
        (scores(1, &[0.0, -1.0]).encode("0badcafe"), Reason::Foreign),
        ([&[2], &good[1..]].concat(), Reason::Version),
        (Vec::new(), Reason::Version),
        ([&good[..], &[0]].concat(), Reason::Shape),
        ([&good[..], &[1]].concat(), Reason::Shape),
    ] {
        assert_bytes_dropped(node, speaker, &bytes, reason);
    }
    for length in 1..good.len() {
        assert_bytes_dropped(node, speaker, &good[..length], Reason::Shape);
    }

    // On a one-way link the listener's scores count for nothing, and the speaker cannot ask for
    // this agent's.
    assert_bytes_dropped(node, listener, &good, Reason::Shape);
    assert_dropped(node, speaker, want(1), Reason::Shape);
    assert_bytes_dropped(node, Mixer, &good, Reason::Shape);

    node.handle_message(speaker, &good, at(2));
    assert_eq!(node.poll(at(2)).lines.len(), 1);
}

#[test]
fn a_relay_counts_and_drops_bad_messages() {
    let relay = Relay::new(2, 2, Readout::Filter { switch_rate: 0.1 });
    let mut setups = agents(&policy("path", 2, false), detecting(2, 0.1), Some(SECOND));
    if let Job::Detect(job) = &mut setups[0].job {
        job.fusion = Method::Relay(relay).fusion().unwrap();
    }
    let node = &mut busy(&setups[0], &[0.0, -1.0]);

    // An entry is a life and the scores. Those of this agent's come first.
    let table = |entry: &[f64]| scores(1, &[&[0.0; 3], entry].concat());
    for absurd in [
        &[][..],
        &[13.0, 1.0, -1.0, 0.0],
        &[14.0, 1.0, -1.0],
        &[-1.0, 1.0, -1.0],
        &[1.5, 1.0, -1.0],
        &[13.0, f64::NAN, -1.0],
        &[13.0, 1e4, -1e4],
    ] {
        assert_dropped(node, Peer(0), table(absurd), Reason::Absurd);
    }

    let good = table(&[13.0, 1.0, -1.0]).encode(DEPLOYMENT);
    node.handle_message(Peer(0), &good, at(2));
    assert_eq!(node.poll(at(2)).lines.len(), 1);
}

#[test]
fn a_forecaster_drops_bad_messages() {
    let agent = &mut busy(&two_forecasters(Some(SECOND))[0], &[1.0, f64::NAN]);
    for absurd in [
        &[1.0; 4][..],
        &[1.0, 1.0, -1.0, 1.0, 1.0],
        &[1.0, 1e30, 1.0, 1.0, 1.0],
        &[1e200; 5],
        &[f64::NAN; 5],
    ] {
        assert_dropped(agent, Peer(0), scores(1, absurd), Reason::Absurd);
    }
    assert_dropped(agent, Peer(0), mix_of_two(1, 1.0), Reason::Shape);
    assert_dropped(agent, Mixer, scores(1, &[1.0; 5]), Reason::Shape);
    assert_dropped(agent, Mixer, mix_of_two(1, f64::INFINITY), Reason::Absurd);
}

#[test]
fn the_mixer_drops_bad_messages() {
    let mixer = &mut busy(&two_forecasters(Some(SECOND))[2], &[]);
    for (forecast, trust) in [
        (1e60, &[1.0; 2][..]),
        (f64::NAN, &[1.0; 2]),
        (1.0, &[1.0]),
        (1.0, &[-1.0, 2.0]),
        (1.0, &[1e308; 2]),
    ] {
        let absurd = offer(1, Some(forecast), trust);
        assert_dropped(mixer, Peer(0), absurd, Reason::Absurd);
    }
    assert_dropped(mixer, Peer(0), want(1), Reason::Shape);
}

#[test]
fn the_mixer_answers_one_set_of_weights_a_round_even_across_a_restart() {
    let setup = &two_forecasters(Some(SECOND))[2];
    let offer = |forecast, trust: [f64; 2]| offer(1, Some(forecast), &trust).encode(DEPLOYMENT);
    let answer = |agent, mix| (Peer(agent), mix_of_two(1, mix));

    let mut mixer = Node::new(setup, None, at(0)).unwrap();
    mixer.handle_message(Peer(0), &offer(10.0, [3.0, 1.0]), at(0));
    mixer.handle_message(Peer(1), &offer(30.0, [1.0, 1.0]), at(0));
    let out = mixer.poll(at(0));
    assert!(out.changed);
    assert_eq!(out.send, [answer(0, 15.0), answer(1, 20.0)]);

    let mut mixer = Node::new(setup, Some(mixer.snapshot()), at(0)).unwrap();
    mixer.handle_message(Peer(0), &offer(10.0, [0.0, 1.0]), at(0));
    assert_eq!(mixer.poll(at(0)).send, [answer(0, 15.0)]);
}

/// A message of any kind, with one byte of its body replaced.
fn mangled(rng: &mut ChaCha8Rng, round: u64) -> Vec<u8> {
    let bodies = [
        scores(round, &[-1.0; 2]),
        scores(round, &[1.0; 5]),
        want(round),
        Body::Absent {
            from: 0,
            until: round,
        },
        Body::Leaving { round },
        offer(round, Some(1.0), &[1.0; 2]),
        mix_of_two(round, 1.0),
    ];
    let mut bytes = bodies[rng.random_range(0..bodies.len())].encode(DEPLOYMENT);
    let header = 2 + DEPLOYMENT.len();
    let place = rng.random_range(header..bytes.len());
    bytes[place] = rng.random();
    bytes
}

#[test]
fn mangled_messages_never_panic_or_spoil_the_state() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let deadline = Some(MILLISECOND);
    let forecasters = two_forecasters(deadline);
    let detectors = agents(&policy("ring", 3, false), detecting(2, 0.1), deadline);

    for (setup, senders) in [
        (&detectors[0], [Peer(0), Peer(1)]),
        (&forecasters[0], [Peer(0), Mixer]),
        (&forecasters[2], [Peer(0), Peer(1)]),
    ] {
        let mut node = Node::new(setup, None, at(0)).unwrap();
        for step in 0..30_000 {
            let now = at(step as i64 * MILLISECOND);
            let round = step / 4;
            let is_extreme = rng.random_bool(0.01);
            let bytes = mangled(rng, if is_extreme { u64::MAX } else { round });

            if step % 4 == 0 && node.wants_row() {
                node.handle_row(row(round, &[rng.random(), rng.random()]), now);
            }
            node.handle_message(senders[rng.random_range(0..2)], &bytes, now);
            node.poll(now);
        }

        let memory = format!("{node:?}");
        assert!(memory.len() < 10_000, "{memory}");
        assert!(is_finite(&format!("{:?}", node.snapshot())), "{memory}");
    }
}

#[test]
fn the_loss_signal_needs_endless_patience() {
    let hedge = Settings {
        rule: Rule::Hedge,
        ..Settings::default()
    };
    let start = |deadline| {
        let setups = forecasters(&policy("path", 2, false), hedge, deadline);
        Node::new(&setups[0], None, at(0))
    };

    assert!(start(None).is_ok());
    let error = start(Some(SECOND)).unwrap_err();
    assert!(error.to_string().contains("`deadline = \"none\"`"));
}

#[test]
fn reasons_can_index_a_table_of_counts() {
    for (index, reason) in Reason::ALL.into_iter().enumerate() {
        assert_eq!(reason as usize, index);
    }
}

#[test]
fn a_row_that_does_not_fit_the_model_is_dropped_and_begins_no_round() {
    let likelihood = GaussianLikelihood {
        name: "a0".into(),
        factor: 1.0,
        columns: vec![GaussianColumn {
            limits: None,
            name: "x".into(),
            laws: vec![Gaussian::new(0.0, 1.0), Gaussian::new(1.0, 1.0)],
        }],
    };
    let model = Model::new(vec!["dry".into(), "wet".into()], vec![likelihood]).unwrap();
    let mut setups = agents(&policy("path", 2, false), detecting(2, 0.1), Some(SECOND));
    if let Job::Detect(job) = &mut setups[0].job {
        job.model = Some(model.agents()[0].clone());
    }

    let mut node = Node::new(&setups[0], None, at(0)).unwrap();
    node.handle_row(row(1, &[0.5, 0.5]), at(0));
    let out = node.poll(at(1));
    let reasons: Vec<Reason> = out.dropped.iter().map(|dropped| dropped.reason).collect();
    assert_eq!(reasons, [Reason::BadRow]);
    assert!(!out.changed && out.send.is_empty());
}
