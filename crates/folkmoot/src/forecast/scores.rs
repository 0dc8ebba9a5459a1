//! How well the agents and the baselines did, by name, in one series or pooled over many.

use serde::Serialize;

use super::bounds::{Bound, regret_bounds};
use super::evaluation::{BestConvex, Evaluation, Performance};
use super::forecaster::Forecaster;
use super::series::{Issued, SeriesState};

/// The running scores of one series.
#[derive(Debug, Clone)]
pub struct Scorecard {
    rows: u64,
    evaluation: Evaluation,
    /// Of the central baseline, if there is a graph.
    baseline: Option<Evaluation>,
}

impl Scorecard {
    pub(super) fn new(series: &SeriesState) -> Self {
        Self {
            rows: 0,
            evaluation: Evaluation::new(series.forecaster()),
            baseline: series.baseline().map(Evaluation::without_baselines),
        }
    }

    /// Counts a row of the table, whether or not it will be scored.
    pub(super) fn count_row(&mut self) {
        self.rows += 1;
    }

    pub(super) fn add(&mut self, issued: &Issued, outcome: f64) {
        self.evaluation.add(&issued.ticket, outcome);
        if let (Some(baseline), Some(mixed)) = (&mut self.baseline, issued.baseline) {
            baseline.add_round(&issued.ticket.experts, &[mixed], outcome);
        }
    }

    /// The rows so far, whether or not they could be scored.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The evaluation of the agents.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// The scores, under the names of the agents and the experts.
    ///
    /// Regret bounds hold only for a run from the start with no delay. For such a run, give its
    /// forecaster as `bounded`.
    pub fn scores(
        &self,
        agents: &[String],
        experts: &[String],
        bounded: Option<&Forecaster>,
    ) -> Scores {
        let mut results = Vec::new();
        for (agent, name) in agents.iter().enumerate() {
            let result = self.evaluation.agent(agent);
            let performance = result.map(|result| result.performance);
            let regret = result.map(|result| result.regret);
            results.push(AgentResult::new(name, performance, regret));
        }

        let scored_rows = self.evaluation.rounds();
        let mut scores = Scores::new(self.rows, scored_rows, results, self.baselines(experts));
        if let Some(forecaster) = bounded {
            scores.bounds = regret_bounds(forecaster, &self.evaluation);
        }
        scores
    }

    fn baselines(&self, experts: &[String]) -> Baselines {
        let Some(found) = self.evaluation.baselines() else {
            return Baselines::default();
        };

        // With no graph, the forecaster is its own central baseline.
        let central = self.baseline.as_ref().unwrap_or(&self.evaluation);
        Baselines {
            mean: Some(found.mean),
            median: Some(found.median),
            best_expert: found.best_expert.map(|best| BestExpert {
                name: experts[best.expert].clone(),
                performance: best.performance,
            }),
            best_convex: found.best_convex,
            central: central.agent(0).map(|result| result.performance),
        }
    }
}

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
    fn new(name: &str, performance: Option<Performance>, regret: Option<f64>) -> Self {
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
    fn new(rows: u64, scored_rows: u64, agents: Vec<AgentResult>, baselines: Baselines) -> Self {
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
    Baselines {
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

/// One performance over the rows of all the series, or `None` if some series lacks it.
fn pool(scored: &[&Scores], pick: impl Fn(&Scores) -> Option<Performance>) -> Option<Performance> {
    if scored.is_empty() {
        return None;
    }

    let mut rows = 0.0;
    let mut loss = 0.0;
    let mut squared_error = 0.0;
    for series in scored {
        let own = pick(series)?;
        let own_rows = series.scored_rows as f64;
        rows += own_rows;
        loss += own_rows * own.loss;
        squared_error += own_rows * own.rmse.powi(2);
    }
    Some(Performance {
        loss: loss / rows,
        rmse: (squared_error / rows).sqrt(),
    })
}
