//! Decisions against labels.

use serde::Serialize;

/// How well one agent followed the labels.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    /// The share of labelled rows decided rightly.
    pub accuracy: f64,
    /// The mean recall over the classes that occur, which a rare class counts in as much as a common one.
    pub balanced_accuracy: f64,
    /// The mean number of labelled rows from a change of label to the first right decision. A change that is
    /// never followed counts its whole length. `None` if the label never changes.
    pub mean_delay: Option<f64>,
}

/// Counts the hits of several agents over a stream of labelled rows.
#[derive(Debug, Clone)]
pub struct Scorer {
    class_rows: Vec<u64>,
    /// By class, then agent.
    hits: Vec<u64>,
    last_label: Option<usize>,
    changes: u64,
    /// Whether each agent has yet to follow the latest change.
    lagging: Vec<bool>,
    rows_lagging: Vec<u64>,
}

impl Scorer {
    /// A scorer that has seen no rows.
    pub fn new(agents: usize) -> Self {
        let (lagging, rows_lagging) = (vec![false; agents], vec![0; agents]);
        Self {
            class_rows: Vec::new(),
            hits: Vec::new(),
            last_label: None,
            changes: 0,
            lagging,
            rows_lagging,
        }
    }

    /// Counts a row. A label that is no hypothesis takes an index after them, and scores zero recall.
    pub fn add(&mut self, label: usize, decisions: impl Iterator<Item = usize>) {
        let agents = self.lagging.len();
        if label >= self.class_rows.len() {
            self.class_rows.resize(label + 1, 0);
            self.hits.resize((label + 1) * agents, 0);
        }
        self.class_rows[label] += 1;
        if self
            .last_label
            .replace(label)
            .is_some_and(|last| last != label)
        {
            self.changes += 1;
            self.lagging.fill(true);
        }
        for (agent, decision) in (0..agents).zip(decisions) {
            self.hits[label * agents + agent] += u64::from(decision == label);
            self.lagging[agent] &= decision != label;
            self.rows_lagging[agent] += u64::from(self.lagging[agent]);
        }
    }

    /// The number of rows counted.
    pub fn rows(&self) -> u64 {
        self.class_rows.iter().sum()
    }

    /// An agent's score, or `None` before the first row.
    pub fn score(&self, agent: usize) -> Option<Score> {
        self.last_label?;
        let hits = self.hits.iter().skip(agent).step_by(self.lagging.len());
        let occurring = hits
            .clone()
            .zip(&self.class_rows)
            .filter(|(_, rows)| **rows > 0);
        let recalls: Vec<f64> = occurring
            .map(|(&hits, &rows)| hits as f64 / rows as f64)
            .collect();
        Some(Score {
            accuracy: hits.sum::<u64>() as f64 / self.rows() as f64,
            balanced_accuracy: recalls.iter().sum::<f64>() / recalls.len() as f64,
            mean_delay: (self.changes > 0)
                .then(|| self.rows_lagging[agent] as f64 / self.changes as f64),
        })
    }
}
