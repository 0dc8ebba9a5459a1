//! One round of scores between neighbours, which both jobs share.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::waiting::{Patience, SECOND, Wait};
use super::{Attendance, Body, Micros, Now, Output, Reason, micros};
use crate::config::Config;

/// The longest that an agent whose input has ended stays for neighbours that may still need its scores.
const LINGER: Micros = 10 * SECOND;

/// The scores of the latest rounds, in the order in which they came.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Recent(VecDeque<(u64, Vec<f64>)>);

impl Recent {
    fn get(&self, round: u64) -> Option<&[f64]> {
        self.0
            .iter()
            .rev()
            .find(|(held, _)| *held == round)
            .map(|(_, scores)| &scores[..])
    }

    fn push(&mut self, round: u64, scores: Vec<f64>, window: usize) {
        self.0.drain(..(self.0.len() + 1).saturating_sub(window));
        self.0.push_back((round, scores));
    }

    pub fn all(&self, check: impl Fn(&[f64]) -> bool) -> bool {
        self.0.iter().all(|(_, scores)| check(scores))
    }
}

#[derive(Debug)]
struct Neighbour {
    /// Its index among the peers, and its place among the agents.
    peer: usize,
    number: usize,
    weight: f64,
    listens: bool,
    inbox: Recent,
    absent: Range<u64>,
    patience: Patience,
    /// Whether it has said that it needs nothing more.
    released: bool,
}

#[derive(Debug)]
pub(super) struct Exchange {
    number: usize,
    own_weight: f64,
    window: usize,
    deadline: Option<Micros>,
    neighbours: Vec<Neighbour>,
    outbox: Recent,
    /// For the outbox's last round, while it is open.
    wait: Option<Wait>,
    leaving: Option<Wait>,
}

impl Exchange {
    /// If `open`, the outbox's last round was begun and not finished.
    pub fn new(config: &Config, outbox: Recent, open: bool, now: Now) -> Self {
        let deadline = micros(config.deadline);
        let linked = config
            .peers
            .iter()
            .enumerate()
            .filter(|(_, peer)| peer.weight > 0.0 || peer.listens);
        let neighbours = linked.map(|(index, peer)| Neighbour {
            peer: index,
            number: peer.number,
            weight: peer.weight,
            listens: peer.listens,
            inbox: Recent::default(),
            absent: 0..0,
            patience: Patience::new(deadline),
            released: false,
        });
        Self {
            number: config.number,
            own_weight: config.own_weight,
            window: config.window,
            deadline,
            neighbours: neighbours.collect(),
            outbox,
            wait: open.then(|| Wait::new(now, deadline, deadline)),
            leaving: None,
        }
    }

    pub fn outbox(&self) -> &Recent {
        &self.outbox
    }

    /// The round most recently begun.
    pub fn last(&self) -> Option<u64> {
        self.outbox.0.back().map(|(round, _)| *round)
    }

    /// Sends a round's scores, and waits for the neighbours' until the deadline, or for `at_most` if that is less.
    pub fn begin(
        &mut self,
        round: u64,
        scores: Vec<f64>,
        at_most: Micros,
        now: Now,
        out: &mut Output,
    ) {
        for neighbour in self
            .neighbours
            .iter_mut()
            .filter(|neighbour| neighbour.listens)
        {
            neighbour.released = false;
            out.send.push((
                neighbour.peer,
                Body::Scores {
                    round,
                    scores: scores.clone(),
                },
            ));
        }
        self.outbox.push(round, scores, self.window);
        self.wait = Some(Wait::new(
            now,
            self.deadline.map(|deadline| deadline.min(at_most)),
            self.deadline,
        ));
        out.changed = true;
    }

    /// Ends the open round if it can. `combine` gets the weights and scores in the agents' order, as in a recorded run.
    pub fn finish(
        &mut self,
        now: Now,
        out: &mut Output,
        combine: impl FnOnce(&mut dyn Iterator<Item = (f64, &[f64])>),
    ) -> Option<(u64, Attendance)> {
        let (wait, (round, own)) = self.wait.as_mut().zip(self.outbox.0.back())?;
        let (round, speakers) = (
            *round,
            self.neighbours
                .iter()
                .filter(|neighbour| neighbour.weight > 0.0),
        );
        let began = wait.began;
        let awaited = speakers.clone().filter(|speaker| {
            speaker.inbox.get(round).is_none()
                && !speaker.absent.contains(&round)
                && speaker.patience.lasts(began)
        });
        if !wait.is_over(now) && awaited.clone().next().is_some() {
            if wait.go_on(now, out) {
                out.send
                    .extend(awaited.map(|speaker| (speaker.peer, Body::Want { round })));
            }
            return None;
        }
        let (mut attendance, mut heard) = (
            Attendance::default(),
            vec![(self.number, self.own_weight, &own[..])],
        );
        for speaker in speakers {
            if let Some(scores) = speaker.inbox.get(round) {
                attendance.heard.push(speaker.peer);
                heard.push((speaker.number, speaker.weight, scores));
            } else {
                attendance.silent.push(speaker.peer);
                heard[0].1 += speaker.weight;
            }
        }
        heard.sort_by_key(|(number, ..)| *number);
        combine(
            &mut heard
                .into_iter()
                .map(|(_, weight, scores)| (weight, scores)),
        );
        for neighbour in &mut self.neighbours {
            neighbour
                .patience
                .end_round(neighbour.inbox.get(round).is_some(), now);
            neighbour.inbox.0.retain(|(held, _)| *held != round);
        }
        self.wait = None;
        Some((round, attendance))
    }

    fn finished(&self) -> impl Iterator<Item = u64> + '_ {
        self.outbox
            .0
            .iter()
            .rev()
            .skip(usize::from(self.wait.is_some()))
            .map(|(round, _)| *round)
    }

    /// `upcoming` gives the first round from a given one that this agent may yet begin.
    pub fn handle(
        &mut self,
        peer: usize,
        body: Body,
        is_plausible: impl Fn(&[f64]) -> bool,
        upcoming: impl Fn(u64) -> u64,
        out: &mut Output,
    ) -> Result<(), Reason> {
        let index = self
            .neighbours
            .iter()
            .position(|neighbour| neighbour.peer == peer)
            .ok_or(Reason::Shape)?;
        let (speaks, listens) = (
            self.neighbours[index].weight > 0.0,
            self.neighbours[index].listens,
        );
        match body {
            Body::Scores { ref scores, .. } if speaks && !is_plausible(scores) => {
                return Err(Reason::Absurd);
            }
            Body::Scores { round, scores } if speaks => {
                let stale = self.finished().any(|done| done == round);
                let neighbour = &mut self.neighbours[index];
                neighbour.patience.spoke();
                if neighbour.absent.contains(&round) {
                    neighbour.absent = 0..0;
                }
                if !stale && neighbour.inbox.get(round).is_none() {
                    neighbour.inbox.push(round, scores, self.window);
                }
            }
            Body::Absent { from, until } if speaks => self.neighbours[index].absent = from..until,
            Body::Want { round: wanted } if listens => {
                let held = self.outbox.0.iter().filter(|(round, _)| *round >= wanted);
                let until = held
                    .clone()
                    .map(|(round, _)| *round)
                    .fold(upcoming(wanted), u64::min);
                out.send.extend((until > wanted).then_some((
                    peer,
                    Body::Absent {
                        from: wanted,
                        until,
                    },
                )));
                out.send.extend(
                    held.cloned()
                        .map(|(round, scores)| (peer, Body::Scores { round, scores })),
                );
                self.neighbours[index].released = false;
            }
            Body::Leaving { round } => {
                self.neighbours[index].released = true;
                if self.leaving.is_some() || self.finished().any(|done| done >= round) {
                    out.send.push((peer, Body::Released { round }));
                }
            }
            Body::Released { round } => {
                self.neighbours[index].released |= self.last() == Some(round)
            }
            _ => return Err(Reason::Shape),
        }
        Ok(())
    }

    /// After the last round, stays until no neighbour needs its scores.
    pub fn leave(&mut self, now: Now, out: &mut Output) {
        let Some(round) = self.last() else {
            return out.done = true;
        };
        let linger = self
            .deadline
            .map_or(LINGER, |deadline| deadline.min(LINGER));
        let wait = self
            .leaving
            .get_or_insert(Wait::new(now, Some(linger), self.deadline).asking_now());
        if wait.go_on(now, out) {
            out.send.extend(
                self.neighbours
                    .iter()
                    .map(|neighbour| (neighbour.peer, Body::Leaving { round })),
            );
        }
        out.done = wait.is_over(now)
            || self
                .neighbours
                .iter()
                .all(|neighbour| neighbour.released || !neighbour.listens);
    }
}
