//! What is written and counted for each decided row.

use folkmoot::detect::{Agent, EventCounter, Scorer, Step, log_beliefs};
use folkmoot_files::Result;
use folkmoot_files::results::{Field, Kind, TableWriter, Words};

use super::block::Block;
use super::results::{AgentResult, AgentScore, Averaging};
use super::sensors::Sensors;
use crate::events::{EventSummary, resting_label};
use crate::run::Run;

const DECISIONS: &str = "decisions.csv";
const BELIEFS: &str = "beliefs.csv";

/// The result tables, which have a row for each decided row.
pub(super) struct Tables {
    decisions: Box<dyn TableWriter>,
    beliefs: Option<Box<dyn TableWriter>>,
    /// What each code of a decision stands for.
    words: Words,
    agents: usize,
    hypotheses: usize,
}

impl Tables {
    pub fn names(with_beliefs: bool) -> &'static [&'static str] {
        if with_beliefs {
            &[DECISIONS, BELIEFS]
        } else {
            &[DECISIONS]
        }
    }

    pub fn start(
        run: &mut Run,
        sensors: &Sensors,
        time_name: &str,
        with_beliefs: bool,
    ) -> Result<Self> {
        let time = Field::new("time", Kind::Text, [time_name]);
        let by_agent = Field::new("decisions", Kind::Text, &sensors.agents);
        let decisions = run.table(DECISIONS, vec![time.clone(), by_agent])?;

        let mut beliefs = None;
        if with_beliefs {
            let mut columns = Vec::new();
            for agent in &sensors.agents {
                for hypothesis in &sensors.hypotheses {
                    columns.push(format!("{agent}:{hypothesis}"));
                }
            }
            let log_beliefs = Field::new("log_beliefs", Kind::Number, columns);
            beliefs = Some(run.table(BELIEFS, vec![time, log_beliefs])?);
        }
        Ok(Self {
            decisions,
            beliefs,
            words: Words::new([&[String::new()], &sensors.hypotheses[..]].concat()),
            agents: sensors.agents.len(),
            hypotheses: sensors.hypotheses.len(),
        })
    }

    pub fn add(&mut self, block: &Block) -> Result<()> {
        for row in 0..block.rows.len() {
            let time = block.times.get(row);
            self.decisions.text(time)?;
            self.decisions
                .words(&self.words, block.together.codes(row, self.agents))?;
            self.decisions.end_row()?;

            if let Some(beliefs) = &mut self.beliefs {
                beliefs.text(time)?;
                let by_agent = block.part(&block.scores, row).chunks(self.hypotheses);
                beliefs.number_row(by_agent.flat_map(log_beliefs))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.decisions.finish()?;
        if let Some(beliefs) = self.beliefs {
            beliefs.finish()?;
        }
        Ok(())
    }
}

/// Each agent's decisions against the labels: in the network, alone, and had it averaged.
pub(super) struct Scores {
    agents: usize,
    together: Scorer,
    alone: Scorer,
    averaging: Scorer,
    events: EventCounter,
}

impl Scores {
    pub fn new(agents: usize) -> Self {
        Self {
            agents,
            together: Scorer::new(agents),
            alone: Scorer::new(agents),
            averaging: Scorer::new(agents),
            events: EventCounter::new(agents),
        }
    }

    /// Counts the rows of a table that has labels.
    pub fn add(&mut self, block: &Block) {
        for (index, row) in block.rows.iter().enumerate() {
            let decisions = block.together.of_row(index, self.agents);
            if row.is_another_fault {
                self.events.end_event();
            }
            self.events.add(row.label, row.date(), decisions.clone());

            let Some(label) = row.label else {
                continue;
            };
            self.together.add(label, decisions);
            self.alone
                .add(label, block.alone.of_row(index, self.agents));
            if !block.averaging.0.is_empty() {
                self.averaging
                    .add(label, block.averaging.of_row(index, self.agents));
            }
        }
    }

    pub fn labelled_rows(&self) -> u64 {
        self.together.rows()
    }

    /// The label that is no event, if any row had a label.
    fn resting(&self, labels: &[String]) -> Option<usize> {
        let rows_of = |label| self.events.rows_of(label);
        (self.labelled_rows() > 0).then(|| resting_label(labels, rows_of))
    }

    /// Each agent's result, given all the labels, and the agents after the last row.
    pub fn by_agent(
        &self,
        sensors: &Sensors,
        labels: &[String],
        last: &[Agent],
    ) -> Vec<AgentResult> {
        let resting = self.resting(labels);
        let mut results = Vec::new();
        for (index, name) in sensors.agents.iter().enumerate() {
            let decision = last[index].decision();
            results.push(AgentResult {
                name: name.clone(),
                last_decision: decision.map(|hypothesis| sensors.hypotheses[hypothesis].clone()),
                score: self.together.score(index),
                alone: self.alone.score(index),
                events: resting.map(|resting| self.events.events(index, resting)),
            });
        }
        results
    }

    /// The events of the agent that missed most, then had most false alarms, and then was slowest.
    pub fn worst_events(&self, agents: &[String], labels: &[String]) -> Option<EventSummary> {
        let resting = self.resting(labels)?;
        let by_agent = (0..agents.len()).map(|index| (index, self.events.events(index, resting)));
        let (worst, figures) = by_agent.rev().max_by(|(_, a), (_, b)| {
            let errors = (a.missed, a.false_alarms).cmp(&(b.missed, b.false_alarms));
            let delays = a
                .delay_rows
                .unwrap_or(0.0)
                .total_cmp(&b.delay_rows.unwrap_or(0.0));
            errors.then(delays)
        })?;
        Some(EventSummary {
            resting: labels[resting].clone(),
            watched_seconds: self.events.watched_seconds(),
            agent: Some(agents[worst].clone()),
            figures,
        })
    }

    /// How the paper's recursion did, if it ran beside a relay on labelled rows.
    pub fn averaging(&self, names: &[String]) -> Option<Averaging> {
        let mut agents = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let score = self.averaging.score(index)?;
            let name = name.clone();
            agents.push(AgentScore { name, score });
        }

        let accuracies = agents.iter().map(|agent| agent.score.balanced_accuracy);
        Some(Averaging {
            delta: Step::DEFAULT_DELTA,
            worst_balanced_accuracy: accuracies.clone().fold(1.0, f64::min),
            mean_balanced_accuracy: accuracies.sum::<f64>() / names.len() as f64,
            agents,
        })
    }
}
