//! What a node refuses.

use folkmoot::forecast::Settings;
use folkmoot_live::protocol::{Body, MOST_BYTES, Node, Reason, Row};
use rand::{RngExt, SeedableRng};

use crate::support::*;

/// A node in its first round.
fn busy(config: &folkmoot_live::config::Config, values: Vec<f64>) -> Node {
    let mut node = Node::new(config, None, at(0)).unwrap();
    if node.wants_row() {
        node.handle_row(Row { round: 1, values }, at(0));
    }
    node.poll(at(1));
    node
}

#[track_caller]
fn assert_dropped(node: &mut Node, peer: usize, bytes: &[u8], reason: Reason) {
    let before = format!("{node:?}");
    node.handle_message(peer, bytes, at(1));
    let out = node.poll(at(1));
    assert_eq!(
        out.dropped
            .iter()
            .map(|(reason, _)| *reason)
            .collect::<Vec<_>>(),
        [reason]
    );
    assert!(!out.changed && out.send.is_empty());
    assert_eq!(format!("{node:?}"), before);
}

#[test]
fn a_detector_counts_and_drops_bad_messages() {
    let node = &mut busy(
        &configs(
            &plan("ring", 3, true, detecting(2, Some(0.1))),
            "1s",
            "none",
        )[0],
        vec![0.0, -1.0],
    );
    let (listener, speaker, scores) = (0, 1, |scores: &[f64]| Body::Scores {
        round: 1,
        scores: scores.to_vec(),
    });
    for absurd in [
        &[0.0][..],
        &[0.0, -1.0, -1.0],
        &[f64::NAN, 0.0],
        &[f64::NEG_INFINITY, 0.0],
        &[1.0, 0.0],
        &[0.0, -800.0],
    ] {
        assert_dropped(
            node,
            speaker,
            &scores(absurd).encode(DEPLOYMENT),
            Reason::Absurd,
        );
    }
    let good = scores(&[0.0, -1.0]).encode(DEPLOYMENT);
    assert_dropped(
        node,
        speaker,
        &scores(&[0.0, -1.0]).encode("0badcafe"),
        Reason::Foreign,
    );
    assert_dropped(node, speaker, &[&[2], &good[1..]].concat(), Reason::Version);
    assert_dropped(node, speaker, &[], Reason::Version);
    assert_dropped(node, speaker, &[&good[..], &[0]].concat(), Reason::Shape);
    (1..good.len())
        .for_each(|length| assert_dropped(node, speaker, &good[..length], Reason::Shape));
    assert_dropped(
        node,
        speaker,
        &scores(&vec![0.0; MOST_BYTES / 8]).encode(DEPLOYMENT),
        Reason::TooLarge,
    );
    // On a one-way link, the listener's scores count for nothing, and the speaker cannot ask for this agent's.
    assert_dropped(node, listener, &good, Reason::Shape);
    assert_dropped(
        node,
        speaker,
        &Body::Want { round: 1 }.encode(DEPLOYMENT),
        Reason::Shape,
    );
    node.handle_message(speaker, &good, at(2));
    assert_eq!(node.poll(at(2)).lines.len(), 1);
}

#[test]
fn a_forecaster_and_the_mixer_drop_bad_messages() {
    let configs = configs(
        &plan("path", 2, false, forecasting(Settings::default())),
        "1s",
        "none",
    );
    let (agent, mixer) = (
        &mut busy(&configs[0], vec![1.0, f64::NAN]),
        &mut busy(&configs[2], Vec::new()),
    );
    for scores in [
        vec![1.0; 4],
        vec![1.0, 1.0, -1.0, 1.0, 1.0],
        vec![1.0, 1e30, 1.0, 1.0, 1.0],
        vec![1e200; 5],
        vec![f64::NAN; 5],
    ] {
        assert_dropped(
            agent,
            0,
            &Body::Scores { round: 1, scores }.encode(DEPLOYMENT),
            Reason::Absurd,
        );
    }
    let mix = |forecast: f64| {
        Body::Mix {
            round: 1,
            forecast: Some(forecast),
            experts: 2,
        }
        .encode(DEPLOYMENT)
    };
    assert_dropped(agent, 0, &mix(1.0), Reason::Shape);
    assert_dropped(agent, 1, &mix(f64::INFINITY), Reason::Absurd);
    for (forecast, trust) in [
        (1e60, vec![1.0; 2]),
        (f64::NAN, vec![1.0; 2]),
        (1.0, vec![1.0]),
        (1.0, vec![-1.0, 2.0]),
        (1.0, vec![1e308; 2]),
    ] {
        assert_dropped(
            mixer,
            0,
            &Body::Offer {
                round: 1,
                forecast: Some(forecast),
                trust,
            }
            .encode(DEPLOYMENT),
            Reason::Absurd,
        );
    }
    assert_dropped(
        mixer,
        0,
        &Body::Want { round: 1 }.encode(DEPLOYMENT),
        Reason::Shape,
    );
}

#[test]
fn the_mixer_answers_one_set_of_weights_a_round_even_across_a_restart() {
    let config = &configs(
        &plan("path", 2, false, forecasting(Settings::default())),
        "1s",
        "none",
    )[2];
    let offer = |forecast: f64, trust: [f64; 2]| {
        Body::Offer {
            round: 1,
            forecast: Some(forecast),
            trust: trust.into(),
        }
        .encode(DEPLOYMENT)
    };
    let mix = |forecast: f64| Body::Mix {
        round: 1,
        forecast: Some(forecast),
        experts: 2,
    };
    let mut mixer = Node::new(config, None, at(0)).unwrap();
    mixer.handle_message(0, &offer(10.0, [3.0, 1.0]), at(0));
    mixer.handle_message(1, &offer(30.0, [1.0, 1.0]), at(0));
    let out = mixer.poll(at(0));
    assert_eq!(
        (out.changed, out.send),
        (true, vec![(0, mix(15.0)), (1, mix(20.0))])
    );
    let mut mixer = Node::new(config, Some(mixer.save()), at(0)).unwrap();
    mixer.handle_message(0, &offer(10.0, [0.0, 1.0]), at(0));
    assert_eq!(mixer.poll(at(0)).send, [(0, mix(15.0))]);
}

#[test]
fn mangled_messages_never_panic_or_spoil_the_state() {
    let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let forecasters = configs(
        &plan("path", 2, false, forecasting(Settings::default())),
        "1ms",
        "none",
    );
    let detector = &configs(
        &plan("ring", 3, false, detecting(2, Some(0.1))),
        "1ms",
        "none",
    )[0];
    for config in [detector, &forecasters[0], &forecasters[2]] {
        let mut node = Node::new(config, None, at(0)).unwrap();
        for step in 0..30_000 {
            let (round, now) = (
                if rng.random_bool(0.01) {
                    u64::MAX
                } else {
                    step / 4
                },
                at(step as i64 * MILLISECOND),
            );
            let bodies = [
                Body::Scores {
                    round,
                    scores: vec![-1.0; 2],
                },
                Body::Scores {
                    round,
                    scores: vec![1.0; 5],
                },
                Body::Want { round },
                Body::Absent {
                    from: 0,
                    until: round,
                },
                Body::Leaving { round },
                Body::Offer {
                    round,
                    forecast: Some(1.0),
                    trust: vec![1.0; 2],
                },
                Body::Mix {
                    round,
                    forecast: Some(1.0),
                    experts: 2,
                },
            ];
            let mut bytes = bodies[rng.random_range(0..bodies.len())].encode(DEPLOYMENT);
            let place = rng.random_range(10..bytes.len());
            bytes[place] = rng.random();
            if step % 4 == 0 && node.wants_row() {
                node.handle_row(
                    Row {
                        round: step / 4,
                        values: vec![rng.random(), rng.random()],
                    },
                    now,
                );
            }
            node.handle_message(rng.random_range(0..2), &bytes, now);
            node.poll(now);
        }
        let (memory, disk) = (format!("{node:?}"), format!("{:?}", node.save()));
        assert!(memory.len() < 10_000 && is_finite(&disk), "{memory}");
    }
}

#[test]
fn the_loss_signal_needs_endless_patience() {
    let plan = plan(
        "path",
        2,
        false,
        forecasting(Settings {
            rule: folkmoot::forecast::Rule::Hedge,
            ..Settings::default()
        }),
    );
    assert!(Node::new(&configs(&plan, "none", "none")[0], None, at(0)).is_ok());
    let error = Node::new(&configs(&plan, "1s", "none")[0], None, at(0)).unwrap_err();
    assert!(error.to_string().contains("--deadline none"));
}
