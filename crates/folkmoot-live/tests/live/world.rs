//! A network of nodes under a virtual clock, with faults that a seed draws.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use folkmoot_live::config::Config;
use folkmoot_live::protocol::{Line, Micros, Node, Reason, Row, Saved};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// The time between rounds.
pub const PACE: Micros = 100 * MILLISECOND;

/// What goes wrong before `until`.
#[derive(Debug, Default)]
pub struct Faults {
    until: Micros,
    loss: f64,
    duplication: f64,
    /// The share of messages that are held up, and so reordered, and the longest delay.
    late: (f64, Micros),
    /// From whom, to whom and when nothing passes.
    partitions: Vec<(usize, usize, Range<Micros>)>,
    /// Who is down, when, and whether its rows are fed again from the first or are lost meanwhile.
    crashes: Vec<(usize, Range<Micros>, bool)>,
}

impl Faults {
    pub fn draw(rng: &mut ChaCha8Rng, configs: &[Config], until: Micros) -> Self {
        let spell = |rng: &mut ChaCha8Rng| {
            let start = rng.random_range(0..until);
            start..until.min(start + rng.random_range(1..until / 4))
        };
        let partition = |rng: &mut ChaCha8Rng| {
            let from = &configs[rng.random_range(0..configs.len())];
            (
                from.number,
                from.peers[rng.random_range(0..from.peers.len())].number,
                spell(rng),
            )
        };
        // Without a deadline, a row that is lost would be waited for for ever.
        let crash = |rng: &mut ChaCha8Rng| {
            (
                rng.random_range(0..configs.len()),
                spell(rng),
                configs[0].deadline.0.is_none() || rng.random(),
            )
        };
        Self {
            until,
            loss: rng.random_range(0.0..=0.3),
            duplication: rng.random_range(0.0..0.2),
            late: (rng.random_range(0.0..0.2), rng.random_range(1..4 * PACE)),
            partitions: (0..rng.random_range(0..=4))
                .map(|_| partition(rng))
                .collect(),
            crashes: (0..rng.random_range(0..=4)).map(|_| crash(rng)).collect(),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Message(usize, Vec<u8>),
    Row,
    Wake,
    Crash,
    Restart(bool),
}

struct Host {
    node: Option<Node>,
    disk: Option<Saved>,
    /// The rows that have been fed, and those that have come.
    fed: usize,
    come: usize,
    wake: Option<Micros>,
    /// Whether it dies right after its next commit, before anything is sent.
    doomed: bool,
    committed: Vec<Line>,
}

pub struct World<'a> {
    configs: &'a [Config],
    /// Each agent's rows, with their times.
    rows: &'a [Vec<(Micros, Row)>],
    faults: Faults,
    rng: ChaCha8Rng,
    hosts: Vec<Host>,
    events: BinaryHeap<Reverse<(Micros, usize, Event)>>,
    now: Micros,
}

impl<'a> World<'a> {
    /// Runs until `end`, and gives each node's lines as they were committed.
    pub fn run(
        configs: &'a [Config],
        rows: &'a [Vec<(Micros, Row)>],
        faults: Faults,
        rng: ChaCha8Rng,
        end: Micros,
    ) -> Vec<Vec<Line>> {
        let host = |_| Host {
            node: None,
            disk: None,
            fed: 0,
            come: 0,
            wake: None,
            doomed: false,
            committed: Vec::new(),
        };
        let (hosts, events) = (configs.iter().map(host).collect(), BinaryHeap::new());
        let mut world = Self {
            configs,
            rows,
            faults,
            rng,
            hosts,
            events,
            now: 0,
        };
        (0..configs.len()).for_each(|host| world.schedule(0, host, Event::Restart(true)));
        (0..rows.len()).for_each(|agent| world.schedule(rows[agent][0].0, agent, Event::Row));
        for (host, down, replays) in world.faults.crashes.clone() {
            world.schedule(down.start, host, Event::Crash);
            world.schedule(down.end, host, Event::Restart(replays));
        }
        let mut inspect_at = 0;
        while let Some(Reverse((now, host, event))) =
            world.events.pop().filter(|Reverse((time, ..))| *time < end)
        {
            world.now = now;
            world.handle(host, event);
            if now >= inspect_at {
                inspect_at = now + end / 8;
                world.inspect();
            }
        }
        world.hosts.into_iter().map(|host| host.committed).collect()
    }

    fn schedule(&mut self, time: Micros, host: usize, event: Event) {
        self.events.push(Reverse((time, host, event)));
    }

    /// A node's whole debug text stands for its memory. A forecast that never gets its outcome takes up to 70
    /// characters, for at most 1,000 of them.
    fn inspect(&self) {
        for host in &self.hosts {
            let (memory, disk) = (format!("{:?}", host.node), format!("{:?}", host.disk));
            assert!(
                memory.len() < 100_000,
                "a node has grown to {} characters",
                memory.len()
            );
            assert!(is_finite(&disk), "{disk}");
        }
    }

    fn handle(&mut self, number: usize, event: Event) {
        let (now, host, rows) = (
            self.now,
            &mut self.hosts[number],
            self.rows.get(number).map_or(&[][..], |rows| rows),
        );
        match (event, &mut host.node) {
            (Event::Message(peer, bytes), Some(node)) => node.handle_message(peer, &bytes, at(now)),
            (Event::Row, _) => {
                host.come += 1;
                self.events.extend(
                    rows.get(host.come)
                        .map(|(time, _)| Reverse((*time, number, Event::Row))),
                );
            }
            (Event::Wake, _) if host.wake == Some(now) => host.wake = None,
            (Event::Crash, Some(_)) if self.rng.random() => host.doomed = true,
            (Event::Crash, _) => host.node = None,
            (Event::Restart(replays), _) => {
                let saved =
                    serde_json::from_str(&serde_json::to_string(&host.disk).unwrap()).unwrap();
                host.node = Some(Node::new(&self.configs[number], saved, at(now)).unwrap());
                (host.fed, host.doomed, host.wake) =
                    (if replays { 0 } else { host.come }, false, None);
            }
            _ => return,
        }
        while let Host {
            node: Some(node),
            fed,
            come,
            disk,
            doomed,
            committed,
            wake,
        } = &mut self.hosts[number]
        {
            while *fed < *come && node.wants_row() {
                node.handle_row(rows[*fed].1.clone(), at(now));
                *fed += 1;
            }
            let out = node.poll(at(now));
            assert!(
                out.dropped
                    .iter()
                    .all(|(reason, _)| *reason > Reason::BadRow),
                "{:?}",
                out.dropped
            );
            assert!(out.changed || out.lines.is_empty());
            if out.changed {
                *disk = Some(node.save());
                committed.extend(out.lines);
                if *doomed {
                    return self.hosts[number].node = None;
                }
            }
            let again =
                out.wake.is_some_and(|time| time <= now) || (*fed < *come && node.wants_row());
            if let Some(time) = out
                .wake
                .filter(|time| *time > now && wake.is_none_or(|earlier| *time < earlier))
            {
                *wake = Some(time);
                self.schedule(time, number, Event::Wake);
            }
            out.send
                .into_iter()
                .for_each(|(peer, body)| self.send(number, peer, body.encode(DEPLOYMENT)));
            if !again {
                break;
            }
        }
    }

    fn send(&mut self, from: usize, peer: usize, bytes: Vec<u8>) {
        let (to, now, rng, faults) = (
            self.configs[from].peers[peer].number,
            self.now,
            &mut self.rng,
            &self.faults,
        );
        let back = self.configs[to]
            .peers
            .iter()
            .position(|peer| peer.number == from)
            .unwrap();
        let faulty = now < faults.until;
        let cut = faults
            .partitions
            .iter()
            .any(|(a, b, when)| (*a, *b) == (from, to) && when.contains(&now));
        if cut || (faulty && rng.random_bool(faults.loss)) {
            return;
        }
        for bytes in std::iter::repeat_n(
            bytes,
            1 + usize::from(faulty && rng.random_bool(faults.duplication)),
        ) {
            let held = if faulty && rng.random_bool(faults.late.0) {
                rng.random_range(0..faults.late.1)
            } else {
                0
            };
            self.events.push(Reverse((
                now + rng.random_range(100..MILLISECOND) + held,
                to,
                Event::Message(back, bytes),
            )));
        }
    }
}
