//! What `detect` reports.

use folkmoot::detect::{Events, Score};
use folkmoot::recall::Resumed;
use serde::Serialize;

use super::alarms::Sounded;
use super::fusing::FusionName;
use super::health::Ailment;
use super::options::Options;
use crate::events::EventSummary;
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
    /// Those at which some agent had no evidence, and so decided nothing.
    pub undecided_rows: u64,
    /// Whether any agent decided any row, in this run or an earlier one of its state.
    #[serde(skip)]
    pub has_decisions: bool,
    /// The columns used.
    pub columns: Vec<String>,
    /// The hypotheses.
    pub hypotheses: Vec<String>,
    /// The agents.
    pub agents: Vec<AgentResult>,
    /// With labels, the events and how the worst agent followed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<EventSummary>,
    /// With labels, what another method makes of the same evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baselines: Option<Baselines>,
    /// For an alarm, how much it sounded.
    #[serde(flatten)]
    pub alarm: Option<Sounded>,
    /// What was wrong with the sensors.
    pub health: Vec<Ailment>,
    /// The model's family, or `None` if the table held log-likelihoods.
    pub likelihood: Option<&'static str>,
    /// How the agents pooled their evidence.
    pub fusion: FusionName,
    /// The step size of averaging. Classic social learning and the relay have none.
    pub delta: Option<f64>,
    /// A relay's exchanges in a row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchanges: Option<usize>,
    /// The rate of a relay's filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch_rate: Option<f64>,
    /// An alarm's threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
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
    /// How it followed the events, if there were labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Events>,
}

/// Other methods, on the same evidence and network.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Baselines {
    /// The paper's recursion.
    pub average: Averaging,
}

/// How the paper's recursion did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Averaging {
    /// Its step size.
    pub delta: f64,
    /// The least of the agents' balanced accuracies.
    pub worst_balanced_accuracy: f64,
    /// Their mean.
    pub mean_balanced_accuracy: f64,
    /// The agents.
    pub agents: Vec<AgentScore>,
}

/// How one agent did under a baseline.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgentScore {
    /// Its name.
    pub name: String,
    /// Its score.
    #[serde(flatten)]
    pub score: Score,
}

impl Results {
    /// Each agent's balanced accuracy. It is empty if no row had a label, or none a decision.
    pub(super) fn accuracies(&self) -> Vec<Accuracy> {
        let mut accuracies = Vec::new();
        if !self.has_decisions {
            return accuracies;
        }
        let averaging = self
            .baselines
            .as_ref()
            .map(|baselines| &baselines.average.agents);
        for (index, agent) in self.agents.iter().enumerate() {
            if let (Some(together), Some(alone)) = (&agent.score, &agent.alone) {
                accuracies.push(Accuracy {
                    together: together.balanced_accuracy,
                    alone: alone.balanced_accuracy,
                    averaging: averaging.map(|agents| agents[index].score.balanced_accuracy),
                });
            }
        }
        accuracies
    }

    pub(super) fn headline(&self) -> String {
        if !self.has_decisions {
            let rows = counted(self.rows, "row");
            return format!("There are no decisions: in {rows}, no agent had any evidence.");
        }
        if let Some(alarm) = &self.alarm {
            return self.alarm_headline(alarm);
        }

        let accuracies = self.accuracies();
        if accuracies.is_empty() {
            return self.last_vote();
        }

        let together = worst_to_best(accuracies.iter().map(|accuracy| accuracy.together));
        let alone = worst_to_best(accuracies.iter().map(|accuracy| accuracy.alone));
        format!("Balanced accuracy is {together} in the network, against {alone} alone.")
    }

    fn alarm_headline(&self, alarm: &Sounded) -> String {
        // A state passes over the rows that are too old for it to remember.
        let skipped_rows = self.state.map_or(0, |state| state.skipped_rows);
        let rows = counted(self.rows - skipped_rows, "row");
        match alarm.suspects.first() {
            Some(suspect) => format!(
                "The alarm sounded on {} of {rows}, and `{}` contributed most on {} of those.",
                alarm.alarm_rows, suspect.name, suspect.rows
            ),
            None => format!("The alarm did not sound in {rows}."),
        }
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
