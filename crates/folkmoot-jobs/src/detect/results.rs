//! What `detect` reports.

use folkmoot::detect::Score;
use folkmoot::recall::Resumed;
use serde::Serialize;

use super::options::Options;
use crate::figures::detect::Accuracy;
use crate::network_options::NetworkUsed;
use crate::phrases::{counted, percent, span};

/// What `detect` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The rows decided.
    pub rows: u64,
    /// Those of them that had a label.
    pub labelled_rows: u64,
    /// The columns used.
    pub columns: Vec<String>,
    /// The hypotheses.
    pub hypotheses: Vec<String>,
    /// The agents.
    pub agents: Vec<AgentResult>,
    /// The step size, or `None` for classic social learning.
    pub delta: Option<f64>,
    /// The network.
    pub network: NetworkUsed,
    /// With a state, what became of the rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Resumed>,
    /// The options as they were given.
    pub settings: Options,
}

/// How one agent did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgentResult {
    /// Its name.
    pub name: String,
    /// Its decision at the last row, unless it had had no evidence.
    pub last_decision: Option<String>,
    /// Its score in the network, if there were labels.
    #[serde(flatten)]
    pub score: Option<Score>,
    /// Its score had it heard nobody.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alone: Option<Score>,
}

impl Results {
    /// Each agent's balanced accuracy. It is empty if no row had a label.
    pub(super) fn accuracies(&self) -> Vec<Accuracy> {
        let mut accuracies = Vec::new();
        for agent in &self.agents {
            if let (Some(together), Some(alone)) = (&agent.score, &agent.alone) {
                accuracies.push(Accuracy {
                    together: together.balanced_accuracy,
                    alone: alone.balanced_accuracy,
                });
            }
        }
        accuracies
    }

    pub(super) fn headline(&self) -> String {
        let accuracies = self.accuracies();
        if accuracies.is_empty() {
            return self.last_vote();
        }

        let together = worst_to_best(accuracies.iter().map(|accuracy| accuracy.together));
        let alone = worst_to_best(accuracies.iter().map(|accuracy| accuracy.alone));
        format!("Balanced accuracy is {together} in the network, against {alone} alone.")
    }

    /// Says which hypothesis most agents ended on. A tie goes to the first.
    fn last_vote(&self) -> String {
        let mut favourite = "";
        let mut most_votes = 0;
        for hypothesis in &self.hypotheses {
            let agrees = |agent: &&AgentResult| agent.last_decision.as_ref() == Some(hypothesis);
            let votes = self.agents.iter().filter(agrees).count();
            if votes > most_votes {
                favourite = hypothesis;
                most_votes = votes;
            }
        }

        format!(
            "After {}, the decision is `{favourite}` at {most_votes} of {}.",
            counted(self.rows, "row"),
            counted(self.agents.len(), "agent")
        )
    }
}

fn worst_to_best(accuracies: impl Iterator<Item = f64> + Clone) -> String {
    let worst = accuracies.clone().fold(1.0, f64::min);
    let best = accuracies.fold(0.0, f64::max);
    span([percent(worst), percent(best)])
}
