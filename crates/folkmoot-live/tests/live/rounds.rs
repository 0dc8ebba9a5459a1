//! Deadlines, periods and absences, one node at a time.

use folkmoot::forecast::Settings;
use folkmoot_live::protocol::{Body, Line, Micros, Node, Reason, Row};

use crate::support::*;

const SECOND: Micros = 1000 * MILLISECOND;

/// A node under a clock that follows its wishes.
struct Driven {
    node: Node,
    now: Micros,
    sent: Vec<(usize, Body)>,
    dropped: Vec<Reason>,
}

impl Driven {
    fn new(config: &folkmoot_live::config::Config) -> Self {
        Self {
            node: Node::new(config, None, at(0)).unwrap(),
            now: 0,
            sent: Vec::new(),
            dropped: Vec::new(),
        }
    }

    /// The middle agent of three on a path, with δ = 0.5 and weights of a third.
    fn detector(deadline: &str, period: &str) -> Self {
        Self::new(
            &configs(
                &plan("path", 3, false, detecting(2, Some(0.5))),
                deadline,
                period,
            )[1],
        )
    }

    fn row(&mut self, round: u64, values: [f64; 2]) {
        self.node.handle_row(
            Row {
                round,
                values: values.into(),
            },
            at(self.now),
        );
    }

    fn hear(&mut self, peer: usize, body: Body) {
        self.node
            .handle_message(peer, &body.encode(DEPLOYMENT), at(self.now));
    }

    fn until(&mut self, end: Micros) -> Vec<(Micros, Line)> {
        let mut lines = Vec::new();
        loop {
            let out = self.node.poll(at(self.now));
            lines.extend(out.lines.into_iter().map(|line| (self.now, line)));
            self.sent.extend(out.send);
            self.dropped
                .extend(out.dropped.into_iter().map(|(reason, _)| reason));
            self.now = out.wake.unwrap_or(end).min(end);
            if out.done || out.wake.is_none_or(|wake| wake > end) {
                return lines;
            }
        }
    }

    /// Each round's time, number, log-belief ratio, whether it had a reading, and how many it heard.
    fn decided(&mut self, end: Micros) -> Vec<(Micros, u64, f64, bool, usize)> {
        let describe = |(time, line): (Micros, Line)| {
            let Line::Decided {
                round,
                agent,
                reading,
                attendance,
            } = line
            else {
                panic!("{line:?}")
            };
            (
                time,
                round,
                ((agent.scores[1] - agent.scores[0]) * 1e9).round() / 1e9,
                reading,
                attendance.heard.len(),
            )
        };
        self.until(end).into_iter().map(describe).collect()
    }
}

fn scores(round: u64, ratio: f64) -> Body {
    Body::Scores {
        round,
        scores: vec![0.0, ratio],
    }
}

#[test]
fn a_silent_neighbour_is_waited_for_only_while_that_builds_no_backlog() {
    let mut agent = Driven::detector("1s", "none");
    agent.row(1, [0.0, -6.0]);
    agent.hear(0, scores(1, -9.0));
    assert_eq!(agent.decided(SECOND), [(SECOND, 1, -5.0, true, 1)]);
    agent.row(2, [0.0, -1.0]);
    agent.hear(0, scores(2, -3.0));
    assert_eq!(agent.decided(3 * SECOND), [(SECOND, 2, -3.0, true, 1)]);
    // After a rest it is waited for again, and so it is once it speaks, even too late.
    agent.row(3, [0.0, -3.0]);
    agent.hear(0, scores(3, -3.0));
    assert_eq!(agent.decided(4 * SECOND), [(4 * SECOND, 3, -3.0, true, 1)]);
    agent.hear(1, scores(3, 0.0));
    agent.row(4, [0.0, -3.0]);
    agent.hear(0, scores(4, -3.0));
    assert_eq!(agent.decided(4 * SECOND + SECOND / 2), []);
    agent.hear(1, scores(4, 0.0));
    assert_eq!(
        agent.decided(9 * SECOND),
        [(4 * SECOND + SECOND / 2, 4, -2.0, true, 2)]
    );
}

#[test]
fn an_agent_that_is_behind_does_not_wait_for_what_its_neighbours_no_longer_have() {
    let mut agent = Driven::detector("none", "none");
    agent.row(5, [0.0, -2.0]);
    assert_eq!(agent.decided(100 * MILLISECOND), []);
    assert_eq!(
        agent.sent[2..],
        [(0, Body::Want { round: 5 }), (1, Body::Want { round: 5 })]
    );
    (0..2).for_each(|peer| agent.hear(peer, Body::Absent { from: 5, until: 90 }));
    agent.row(89, [0.0, -2.0]);
    agent.node.handle_end();
    let lines = agent.decided(SECOND);
    assert_eq!(
        (lines.len(), lines[1], lines[84]),
        (
            85,
            (100_000, 6, -0.5, false, 0),
            (100_000, 89, -1.0, true, 0)
        )
    );
    agent.sent.clear();
    agent.hear(0, Body::Want { round: 3 });
    agent.until(agent.now);
    assert_eq!(
        (agent.sent.len(), &agent.sent[0].1),
        (9, &Body::Absent { from: 3, until: 82 })
    );
}

#[test]
fn old_rows_and_a_mistyped_round_change_nothing() {
    let mut agent = Driven::detector("1ms", "none");
    for round in [1, 1, 20, 2, 1_800_000_000, 1_800_000_001] {
        agent.row(round, [0.0, -2.0]);
        agent.until(agent.now + SECOND);
    }
    assert_eq!(agent.dropped, [Reason::OldRow, Reason::FarRow]);
    let begun = agent.sent.iter().filter_map(|sent| {
        if let (0, Body::Scores { round, scores }) = sent {
            Some((*round, scores[1]))
        } else {
            None
        }
    });
    assert_eq!(
        begun.collect::<Vec<_>>(),
        [
            (1, -1.0),
            (2, -1.5),
            (1_800_000_000, -1.0),
            (1_800_000_001, -1.5)
        ]
    );
}

#[test]
fn a_period_takes_its_last_reading_and_runs_without_one() {
    let (mut agent, first) = (
        Driven::detector("400ms", "10s"),
        (EPOCH / (10 * SECOND)) as u64,
    );
    agent.row(first, [0.0, -100.0]);
    assert_eq!(agent.decided(10 * SECOND + 50 * MILLISECOND), []);
    agent.row(first, [0.0, -4.0]);
    agent.row(first + 2, [0.0, -2.0]);
    agent.row(first + 360, [0.0, -2.0]);
    let lines = agent.decided(45 * SECOND);
    let flat = |index: u64, ratio: f64| {
        (
            (index as Micros + 1) * 10 * SECOND + 500_000,
            first + index,
            ratio,
            false,
            0,
        )
    };
    assert_eq!(
        lines,
        [
            (10_500_000, first, -2.0, true, 0),
            flat(1, -1.0),
            (30_500_000, first + 2, -1.5, true, 0),
            flat(3, -0.75)
        ]
    );
    agent.row(first + 3, [0.0, -2.0]);
    agent.until(46 * SECOND);
    assert_eq!(agent.dropped, [Reason::FarRow, Reason::OldRow]);
    // The end of the input does not hurry a period that has yet to begin.
    agent.row(first + 5, [0.0, -2.0]);
    agent.node.handle_end();
    assert_eq!(agent.decided(50 * SECOND), []);
    assert_eq!(agent.decided(51 * SECOND).len(), 2);
}

#[test]
fn old_readings_are_replayed_in_their_own_time() {
    let mut agent = Driven::detector("1ms", "10s");
    [7, 7, 9]
        .into_iter()
        .for_each(|round| agent.row(round, [0.0, -2.0]));
    let rounds = |agent: &mut Driven, end: Micros| {
        agent
            .decided(end)
            .iter()
            .map(|line| (line.1, line.3))
            .collect::<Vec<_>>()
    };
    assert_eq!(rounds(&mut agent, SECOND / 2), [(7, true), (8, false)]);
    agent.node.handle_end();
    assert_eq!(rounds(&mut agent, 60 * SECOND), [(9, true)]);
}

#[test]
fn an_expert_that_the_mixer_missed_neither_gains_nor_loses() {
    let mut agent = Driven::new(
        &configs(
            &plan("path", 2, false, forecasting(Settings::default())),
            "1s",
            "none",
        )[0],
    );
    agent.row(1, [3.0, f64::NAN]);
    agent.row(1, [f64::NAN, 10.0]);
    assert_eq!(
        agent.until(SECOND),
        [(
            SECOND,
            Line::Mixed {
                round: 1,
                forecast: Some(3.0),
                experts: 1,
                mixer: false
            }
        )]
    );
    assert_eq!(
        agent.sent.last(),
        Some(&(
            0,
            Body::Scores {
                round: 1,
                scores: vec![0.0; 5]
            }
        ))
    );
}

#[test]
fn an_outcome_does_not_wait_for_the_mix_of_a_later_round() {
    let mut agent = Driven::new(
        &configs(
            &plan("path", 2, false, forecasting(Settings::default())),
            "none",
            "none",
        )[0],
    );
    agent.row(1, [3.0, f64::NAN]);
    agent.until(1);
    agent.hear(
        1,
        Body::Mix {
            round: 1,
            forecast: Some(4.0),
            experts: 2,
        },
    );
    agent.row(2, [3.0, f64::NAN]);
    agent.row(1, [f64::NAN, 3.0]);
    agent.until(2);
    // r = 2 (4 − 3)(4 − 3), and S and V gain N r and N r².
    assert_eq!(
        agent.sent.last(),
        Some(&(
            0,
            Body::Scores {
                round: 1,
                scores: vec![2.0, 4.0, 8.0, 0.0, 0.0]
            }
        ))
    );
}

#[test]
fn a_forecaster_and_its_mixer_come_back_from_a_mistyped_round() {
    let configs = configs(
        &plan("path", 2, false, forecasting(Settings::default())),
        "1s",
        "none",
    );
    let (mut agent, mut mixer) = (Driven::new(&configs[0]), Driven::new(&configs[2]));
    let mut mix = |round: u64, other: Option<u64>| {
        agent.row(round, [1.0, f64::NAN]);
        agent.until(agent.now);
        agent
            .sent
            .drain(..)
            .for_each(|(_, offer)| mixer.hear(0, offer));
        other.into_iter().for_each(|round| {
            mixer.hear(
                1,
                Body::Offer {
                    round,
                    forecast: Some(3.0),
                    trust: vec![0.0; 2],
                },
            )
        });
        mixer.until(mixer.now + SECOND);
        mixer
            .sent
            .drain(..)
            .filter(|(to, _)| *to == 0)
            .for_each(|(_, answer)| agent.hear(1, answer));
        let lines = agent.until(agent.now + SECOND);
        lines.into_iter().find_map(|(_, line)| {
            if let Line::Mixed { forecast, .. } = line {
                forecast
            } else {
                None
            }
        })
    };
    assert_eq!(
        [
            mix(10, Some(10)),
            mix(110, None),
            mix(10, None),
            mix(12, Some(12)),
            mix(11, None)
        ],
        [Some(2.0), Some(1.0), None, Some(2.0), None]
    );
    // Leaping and coming back gives no second look at a round.
    for (round, answers) in [(500, 1), (12, 0)] {
        mixer.hear(
            0,
            Body::Offer {
                round,
                forecast: None,
                trust: vec![0.0, 1.0],
            },
        );
        mixer.until(mixer.now + SECOND);
        assert_eq!(mixer.sent.drain(..).count(), answers);
    }
}

#[test]
fn a_round_that_seemed_mistyped_is_issued_again_only_for_another_forecast() {
    let configs = configs(
        &plan("path", 2, false, forecasting(Settings::default())),
        "1s",
        "none",
    );
    for (again, expected) in [(3.0, &[1, 20, 2][..]), (4.0, &[1, 20, 2, 20])] {
        let (mut agent, mut lines) = (Driven::new(&configs[0]), Vec::new());
        let forecasts = [(1, 1.0), (20, 3.0), (1, 1.0), (2, 2.0), (20, again)];
        let rows = forecasts.map(|(round, forecast)| (round, [forecast, f64::NAN]));
        for (round, values) in rows.into_iter().chain([(20, [f64::NAN, 5.0])]) {
            agent.row(round, values);
            lines.extend(
                agent
                    .until(agent.now + 2 * SECOND)
                    .into_iter()
                    .map(|(_, line)| line),
            );
        }
        let issued = lines.iter().filter_map(|line| {
            if let Line::Mixed { round, .. } = line {
                Some(*round)
            } else {
                None
            }
        });
        assert_eq!(issued.collect::<Vec<_>>(), expected);
        assert!(matches!(lines.last(), Some(Line::Learnt { round: 20, .. })));
    }
}
