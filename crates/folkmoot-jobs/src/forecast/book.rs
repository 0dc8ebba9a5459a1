//! One series: its forecaster, the rounds that wait to be learnt from, and the rows that it remembers.

use std::collections::BTreeMap;

use folkmoot::forecast::{Evaluation, ForecastError, Forecaster, State, Ticket};
use serde::{Deserialize, Serialize};

use super::AVERAGED_AGENTS;
use super::scored::Scored;
use crate::figures::forecast::Recorder;
use crate::resume::{Likeness, Memory, Place, Recall, Resumed};

/// One row of the table.
pub(super) struct Row<'a> {
    /// `None` if there is no time column.
    pub time: Option<&'a str>,
    pub forecasts: &'a [f64],
    pub outcome: f64,
    pub delay: u64,
}

/// What became of a row.
#[derive(Default)]
pub(super) struct Shown {
    /// Each agent's forecast as first issued, or none for a row that was skipped.
    pub forecasts: Vec<f64>,
    pub softened: usize,
    /// The outcome that was taken for this row, if the table now has another.
    pub earlier_outcome: Option<f64>,
    /// The time of each round that was learnt meanwhile and had wild signals (`None` for this one), and whose.
    pub wild: Vec<(Option<String>, Vec<usize>)>,
}

pub(super) enum RowError {
    Value(ForecastError),
    Time(&'static str),
    /// An agent on a host failed.
    Host(crate::Error),
}

impl From<ForecastError> for RowError {
    fn from(error: ForecastError) -> Self {
        Self::Value(error)
    }
}

/// A round as it was issued. A missing value is `None`, and an expert that joined since has no entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Issued {
    /// Its number in the series, from 0.
    round: u64,
    experts: Vec<Option<f64>>,
    /// Each agent's forecast, and on a graph the central baseline's after them.
    mixed: Vec<Option<f64>>,
    outcome: Option<f64>,
}

/// What a state file holds of one series.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedBook {
    pub key: Vec<String>,
    /// Each agent's, and on a graph the central baseline's after them.
    states: Vec<State>,
    rounds: u64,
    /// The round after which each is learnt, with its time.
    waiting: Vec<(u64, Option<String>, Issued)>,
    memory: Memory<Issued>,
}

pub(super) struct Book {
    /// The forecaster, and on a graph the central baseline after it.
    pub scored: Vec<Scored>,
    rounds: u64,
    /// By the round after which each is learnt, and then its own.
    waiting: BTreeMap<(u64, u64), (Option<String>, Issued)>,
    recall: Option<Recall<Issued>>,
    /// The rows of this table, and how many of them were new.
    pub rows: u64,
    new_rows: u64,
    pub late_outcomes: u64,
    /// The rows that were forgotten without ever having an outcome.
    abandoned: u64,
    /// Set for the series that the report shows.
    pub recorder: Option<Recorder>,
}

fn present(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}

impl Book {
    /// A new series. With a state, it remembers `remember` rows.
    pub fn new(forecasters: &[Forecaster], remember: Option<usize>) -> Self {
        let scored = |(index, forecaster): (usize, &Forecaster)| Scored {
            forecaster: forecaster.clone(),
            hosted: None,
            evaluation: if index == 0 {
                Evaluation::new(forecaster)
            } else {
                Evaluation::without_baselines(forecaster)
            },
        };
        let (scored, recall) = (
            forecasters.iter().enumerate().map(scored).collect(),
            remember.map(|rows| Recall::new(Memory::default(), rows)),
        );
        Self {
            scored,
            rounds: 0,
            waiting: BTreeMap::new(),
            recall,
            rows: 0,
            new_rows: 0,
            late_outcomes: 0,
            abandoned: 0,
            recorder: None,
        }
    }

    pub fn restore(
        forecasters: &[Forecaster],
        experts: &[String],
        remember: usize,
        saved: SavedBook,
    ) -> Result<Self, ForecastError> {
        let (mut book, mut states) = (Self::new(forecasters, None), saved.states.into_iter());
        for Scored { forecaster, .. } in &mut book.scored {
            forecaster.restore(
                experts,
                &states
                    .by_ref()
                    .take(forecaster.agents())
                    .collect::<Vec<_>>(),
            )?;
        }
        book.waiting = saved
            .waiting
            .into_iter()
            .map(|(due, time, issued)| ((due, issued.round), (time, issued)))
            .collect();
        Ok(Self {
            rounds: saved.rounds,
            recall: Some(Recall::new(saved.memory, remember)),
            ..book
        })
    }

    /// What became of the rows, how many were forgotten without an outcome, and what to save.
    pub fn save(
        mut self,
        key: Vec<String>,
        experts: &[String],
    ) -> Result<(Resumed, u64, SavedBook), ForecastError> {
        let states: Vec<_> = self
            .scored
            .iter_mut()
            .map(|scored| scored.forecaster.states(experts))
            .collect::<Result<_, _>>()?;
        let counts = Resumed {
            new_rows: self.new_rows,
            ..self
                .recall
                .as_ref()
                .map(|recall| recall.counts)
                .unwrap_or_default()
        };
        let (memory, forgotten) = self.recall.map(Recall::finish).unwrap_or_default();
        let abandoned = self.abandoned
            + forgotten
                .iter()
                .filter(|issued| issued.outcome.is_none())
                .count() as u64;
        let waiting = self
            .waiting
            .into_iter()
            .map(|((due, _), (time, issued))| (due, time, issued))
            .collect();
        Ok((
            counts,
            abandoned,
            SavedBook {
                key,
                states: states.concat(),
                rounds: self.rounds,
                waiting,
                memory,
            },
        ))
    }

    /// The rounds that are held in memory.
    pub fn held(&self) -> usize {
        self.waiting.len() + self.recall.as_ref().map_or(0, Recall::held)
    }

    /// Forecasts a new row or looks up a remembered one, scores it, and learns from whatever is then due.
    pub fn take(&mut self, row: &Row) -> Result<Shown, RowError> {
        self.rows += 1;
        let place = match (&mut self.recall, row.time) {
            (Some(recall), Some(time)) => recall
                .place(time, |issued| likeness(issued, row))
                .map_err(RowError::Time)?,
            _ => Place::New,
        };
        let remembered = if let Place::Seen(index) = place {
            self.recall
                .as_ref()
                .map(|recall| recall.saved.rows[index].1.clone())
        } else {
            None
        };
        let tickets = match (place, &remembered) {
            (Place::Old, _) => return Ok(Shown::default()),
            (_, Some(issued)) => self.tickets(issued)?,
            (_, None) => self
                .scored
                .iter_mut()
                .map(|scored| scored.predict(self.rounds, row.forecasts))
                .collect::<Result<_, _>>()?,
        };
        self.scored[0].forecaster.check(&tickets[0], row.outcome)?;
        self.scored
            .iter_mut()
            .zip(&tickets)
            .for_each(|(scored, ticket)| scored.evaluation.add(ticket, row.outcome));
        let (outcome, mut shown) = (
            present(row.outcome),
            Shown {
                forecasts: tickets[0].forecasts().to_vec(),
                softened: tickets[0].softened(),
                ..Shown::default()
            },
        );

        match (remembered, place, &mut self.recall) {
            (
                Some(Issued {
                    outcome: Some(earlier),
                    ..
                }),
                _,
                _,
            ) => {
                shown.earlier_outcome = outcome
                    .and(Some(earlier))
                    .filter(|_| outcome != Some(earlier))
            }
            (Some(issued), Place::Seen(index), Some(recall)) if outcome.is_some() => {
                recall.saved.rows[index].1.outcome = outcome;
                self.late_outcomes += 1;
                self.wait(row, Issued { outcome, ..issued });
            }
            (Some(_), _, _) => {}
            (None, _, recall) => {
                let round = self.rounds;
                (self.rounds, self.new_rows) = (round + 1, self.new_rows + 1);
                let mixed = || {
                    tickets
                        .iter()
                        .flat_map(Ticket::forecasts)
                        .copied()
                        .map(present)
                        .collect()
                };
                let issued = || Issued {
                    round,
                    experts: row.forecasts.iter().copied().map(present).collect(),
                    mixed: mixed(),
                    outcome,
                };
                let forgotten = recall
                    .as_mut()
                    .zip(row.time)
                    .and_then(|(recall, time)| recall.add(time, issued()));
                self.abandoned +=
                    u64::from(forgotten.is_some_and(|issued| issued.outcome.is_none()));
                if row.delay == 0 && self.waiting.is_empty() {
                    shown.wild.extend(
                        self.learn(round, &tickets, row.outcome)?
                            .map(|experts| (None, experts)),
                    );
                } else if outcome.is_some() {
                    self.wait(row, issued());
                }
            }
        }
        while let Some(due) = self
            .waiting
            .first_entry()
            .filter(|entry| entry.key().0 < self.rounds)
        {
            let (time, issued) = due.remove();
            let time = time.unwrap_or_else(|| (issued.round + 1).to_string());
            shown.wild.extend(
                self.learn(
                    issued.round,
                    &self.tickets(&issued)?,
                    issued.outcome.unwrap_or(f64::NAN),
                )?
                .map(|experts| (Some(time), experts)),
            );
        }
        if let (
            Some(recorder),
            Some((
                Scored {
                    forecaster,
                    evaluation,
                    hosted,
                },
                central,
            )),
        ) = (&mut self.recorder, self.scored.split_first_mut())
        {
            let shown_by = central
                .first_mut()
                .filter(|_| forecaster.agents() > AVERAGED_AGENTS)
                .map_or(forecaster, |central| &mut central.forecaster);
            recorder.add(&shown.forecasts, row.outcome, evaluation, || {
                let all = hosted
                    .as_ref()
                    .map_or_else(|| shown_by.weights(), |hosted| hosted.weights());
                (0..all[0].len())
                    .map(|expert| {
                        all.iter().map(|weights| weights[expert]).sum::<f64>() / all.len() as f64
                    })
                    .collect()
            });
        }
        Ok(shown)
    }

    fn wait(&mut self, row: &Row, issued: Issued) {
        self.waiting.insert(
            (issued.round.saturating_add(row.delay), issued.round),
            (row.time.map(Into::into), issued),
        );
    }

    fn tickets(&self, issued: &Issued) -> Result<Vec<Ticket>, ForecastError> {
        let values = |stored: &[Option<f64>]| {
            stored
                .iter()
                .map(|value| value.unwrap_or(f64::NAN))
                .collect::<Vec<f64>>()
        };
        let (mut experts, mut mixed) = (values(&issued.experts), values(&issued.mixed).into_iter());
        experts.resize(self.scored[0].forecaster.experts(), f64::NAN);
        self.scored
            .iter()
            .map(|Scored { forecaster, .. }| {
                forecaster.reissue(&experts, mixed.by_ref().take(forecaster.agents()).collect())
            })
            .collect()
    }

    /// Returns the experts whose signals the forecaster found wild, if any.
    fn learn(
        &mut self,
        round: u64,
        tickets: &[Ticket],
        outcome: f64,
    ) -> Result<Option<Vec<usize>>, RowError> {
        let mut wild = Vec::new();
        for (scored, ticket) in self.scored.iter_mut().zip(tickets).rev() {
            wild = scored.observe(round, ticket, outcome)?;
        }
        Ok(Some(wild).filter(|wild| !wild.is_empty()))
    }
}

/// Only values that both have are compared, since experts come and go, and a late outcome may come alone.
fn likeness(issued: &Issued, row: &Row) -> Likeness {
    let agrees = |(then, now): (&Option<f64>, &f64)| {
        then.zip(present(*now))
            .is_none_or(|(then, now)| (then - now).abs() <= 1e-12 * then.abs())
    };
    if issued.experts.iter().zip(row.forecasts).all(agrees) {
        Likeness::Same
    } else if issued.outcome.is_none_or(|outcome| outcome == row.outcome) {
        Likeness::Akin
    } else {
        Likeness::Different
    }
}
