//! How well the agents and the baselines did, by name, in one series or pooled over many.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bounds::Bound;
use super::evaluation::{BestConvex, Performance};

/// The scores over the rows of a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    /// The rows.
    pub rows: u64,
    /// Those of them that had an outcome and an expert awake.
    pub scored_rows: u64,
    /// The agents.
    pub agents: Vec<AgentResult>,
    /// What there is to compare them with.
    pub baselines: Baselines,
    /// Whether some agent's loss is above the plain mean's.
    pub worse_than_mean: bool,
    /// The regret bounds that hold for this run.
    pub bounds: Vec<Bound>,
}

/// How one agent did. The figures are `None` if no row was scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgentResult {
    /// Its name.
    pub name: String,
    /// Its mean loss.
    pub loss: Option<f64>,
    /// Its root mean square error.
    pub rmse: Option<f64>,
    /// Its largest summed excess loss over any expert, on the rows where that expert was awake.
    pub regret: Option<f64>,
}

/// Other ways to have forecast the same rows. All are `None` if no row was scored.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Baselines {
    /// The plain mean of the experts awake.
    pub mean: Option<Performance>,
    /// Their median.
    pub median: Option<Performance>,
    /// The best expert in hindsight, unless any slept.
    pub best_expert: Option<BestExpert>,
    /// The best fixed mix in hindsight, for square loss and unless any expert slept.
    pub best_convex: Option<BestConvex>,
    /// The same rule with no graph.
    pub central: Option<Performance>,
    /// Repeating the last known outcome, unless none was ever known.
    pub last_outcome: Option<LastOutcome>,
    /// The mix before its correction, if the rule has one.
    pub uncorrected: Option<Performance>,
    /// The rules that it was compared with, whose names stand beside these.
    #[serde(flatten)]
    pub compared: BTreeMap<&'static str, Performance>,
}

/// Repeating the last known outcome.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct LastOutcome {
    /// Its loss and error.
    #[serde(flatten)]
    pub performance: Performance,
    /// The scored rows that had one, which are all that count.
    pub rounds: u64,
}

/// The best expert in hindsight.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BestExpert {
    /// Its name.
    pub name: String,
    /// Its loss and error.
    #[serde(flatten)]
    pub performance: Performance,
}

impl AgentResult {
    pub(super) fn new(name: &str, performance: Option<Performance>, regret: Option<f64>) -> Self {
        Self {
            name: name.to_owned(),
            loss: performance.map(|found| found.loss),
            rmse: performance.map(|found| found.rmse),
            regret,
        }
    }

    fn performance(&self) -> Option<Performance> {
        Some(Performance {
            loss: self.loss?,
            rmse: self.rmse?,
        })
    }

    /// Whether its loss is above a baseline's by more than rounding.
    pub fn is_worse_than(&self, baseline: Performance) -> bool {
        let threshold = baseline.loss * (1.0 + 1e-9);
        self.loss.is_some_and(|loss| loss > threshold)
    }
}

impl Scores {
    pub(super) fn new(
        rows: u64,
        scored_rows: u64,
        agents: Vec<AgentResult>,
        baselines: Baselines,
    ) -> Self {
        let some_are_worse = |mean| agents.iter().any(|agent| agent.is_worse_than(mean));
        Self {
            rows,
            scored_rows,
            worse_than_mean: baselines.mean.is_some_and(some_are_worse),
            agents,
            baselines,
            bounds: Vec::new(),
        }
    }

    /// The scores over the rows of all these series, which have the same agents.
    ///
    /// Each row counts alike. Regrets add up, and hindsight chooses separately in each series.
    pub fn pooled(all: &[&Self]) -> Self {
        if let [only] = all {
            return (*only).clone();
        }
        let mut scored = all.to_vec();
        scored.retain(|series| series.scored_rows > 0);

        let mut agents = Vec::new();
        if let Some(first) = all.first() {
            for (agent, result) in first.agents.iter().enumerate() {
                agents.push(pooled_agent(&scored, agent, &result.name));
            }
        }

        let rows = all.iter().map(|series| series.rows).sum();
        let scored_rows = all.iter().map(|series| series.scored_rows).sum();
        Self::new(rows, scored_rows, agents, pooled_baselines(&scored))
    }
}

fn pooled_agent(scored: &[&Scores], agent: usize, name: &str) -> AgentResult {
    let performance = pool(scored, |series| series.agents[agent].performance());
    if performance.is_none() {
        return AgentResult::new(name, None, None);
    }
    let regrets = scored.iter().map(|series| series.agents[agent].regret);
    AgentResult::new(name, performance, regrets.sum())
}

fn pooled_baselines(scored: &[&Scores]) -> Baselines {
    let best_expert = pool(scored, |series| {
        Some(series.baselines.best_expert.as_ref()?.performance)
    });
    let best_convex = pool(scored, |series| {
        Some(series.baselines.best_convex.as_ref()?.performance)
    });
    let mut compared = BTreeMap::new();
    if let Some(first) = scored.first() {
        for &rule in first.baselines.compared.keys() {
            let pooled = pool(scored, |series| {
                series.baselines.compared.get(rule).copied()
            });
            compared.extend(pooled.map(|performance| (rule, performance)));
        }
    }
    Baselines {
        last_outcome: pooled_last_outcome(scored),
        uncorrected: pool(scored, |series| series.baselines.uncorrected),
        compared,
        mean: pool(scored, |series| series.baselines.mean),
        median: pool(scored, |series| series.baselines.median),
        best_expert: best_expert.map(|performance| BestExpert {
            name: "each series' own".into(),
            performance,
        }),
        best_convex: best_convex.map(|performance| BestConvex {
            performance,
            weights: Vec::new(),
        }),
        central: pool(scored, |series| series.baselines.central),
    }
}

fn pooled_last_outcome(scored: &[&Scores]) -> Option<LastOutcome> {
    let all = scored
        .iter()
        .filter_map(|series| series.baselines.last_outcome);
    let parts = all.clone().map(|each| (each.performance, each.rounds));
    Some(LastOutcome {
        performance: Performance::pooled(parts)?,
        rounds: all.map(|each| each.rounds).sum(),
    })
}

/// One performance over the rows of all the series, or `None` if some series lacks it.
fn pool(scored: &[&Scores], pick: impl Fn(&Scores) -> Option<Performance>) -> Option<Performance> {
    let mut parts = Vec::new();
    for series in scored {
        parts.push((pick(series)?, series.scored_rows));
    }
    Performance::pooled(parts)
}
