//! What `detect` reports.

use folkmoot::detect::Score;
use serde::Serialize;

use super::Options;
use crate::phrases::counted;
use crate::{NetworkUsed, Resumed, percent, span};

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
    /// Its decision at the last row.
    pub last_decision: String,
    /// Its score in the network, if there were labels.
    #[serde(flatten)]
    pub score: Option<Score>,
    /// Its score had it heard nobody.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alone: Option<Score>,
}

impl Results {
    pub(super) fn headline(&self) -> String {
        let range = |score: fn(&AgentResult) -> &Option<Score>| {
            let values = self
                .agents
                .iter()
                .filter_map(|agent| Some(score(agent).as_ref()?.balanced_accuracy));
            values.clone().reduce(f64::min).zip(values.reduce(f64::max))
        };
        if let Some(((worst, best), (worst_alone, best_alone))) =
            range(|agent| &agent.score).zip(range(|agent| &agent.alone))
        {
            let [together, alone] =
                [[worst, best], [worst_alone, best_alone]].map(|ends| span(ends.map(percent)));
            return format!(
                "Balanced accuracy is {together} in the network, against {alone} alone."
            );
        }
        let votes = |hypothesis: &String| {
            self.agents
                .iter()
                .filter(|agent| agent.last_decision == *hypothesis)
                .count()
        };
        let favourite = self
            .hypotheses
            .iter()
            .rev()
            .max_by_key(|hypothesis| votes(hypothesis))
            .unwrap_or(&self.hypotheses[0]);
        format!(
            "After {}, the decision is `{favourite}` at {} of {}.",
            counted(self.rows, "row"),
            votes(favourite),
            counted(self.agents.len(), "agent")
        )
    }
}
