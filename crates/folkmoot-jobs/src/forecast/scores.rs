//! How well the agents and the baselines did, in one series or over many.

use folkmoot::forecast::{Bound, Evaluation, Performance, regret_bounds};
use serde::Serialize;

use super::book::Book;
use super::scored::Scored;

/// The scores over the rows of this table.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    /// The rows.
    pub rows: u64,
    /// Those of them that had an outcome and an expert awake.
    pub scored_rows: u64,
    /// The agents, named as the columns of `forecasts.csv` are.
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

/// The best fixed mix in hindsight.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BestConvex {
    /// Its loss and error.
    #[serde(flatten)]
    pub performance: Performance,
    /// Its weight on each expert.
    pub weights: Vec<f64>,
}

impl AgentResult {
    fn new(name: String, evaluation: &Evaluation, agent: usize) -> Self {
        let result = evaluation.agent(agent);
        let performance = result.map(|result| result.performance);
        Self {
            name,
            loss: performance.map(|found| found.loss),
            rmse: performance.map(|found| found.rmse),
            regret: result.map(|found| found.regret),
        }
    }

    /// Whether its loss is above a baseline's by more than rounding.
    pub(super) fn is_worse_than(&self, baseline: Option<Performance>) -> bool {
        self.loss
            .zip(baseline)
            .is_some_and(|(loss, baseline)| loss > baseline.loss * (1.0 + 1e-9))
    }
}

impl Baselines {
    fn new(evaluation: &Evaluation, central: &Evaluation, experts: &[String]) -> Self {
        let Some(found) = evaluation.baselines() else {
            return Self::default();
        };
        Self {
            mean: Some(found.mean),
            median: Some(found.median),
            best_expert: found.best_expert.map(|best| BestExpert {
                name: experts[best.expert].clone(),
                performance: best.performance,
            }),
            best_convex: found.best_convex.map(|best| BestConvex {
                performance: best.performance,
                weights: best.weights,
            }),
            central: central.agent(0).map(|result| result.performance),
        }
    }
}

impl Scores {
    /// The bounds are given only if `bounded`: for one run from the start, with no delay.
    pub(super) fn new(book: &Book, agents: &[String], experts: &[String], bounded: bool) -> Self {
        let Scored {
            forecaster,
            evaluation,
            ..
        } = &book.scored[0];
        let baselines = Baselines::new(
            evaluation,
            &book.scored[book.scored.len() - 1].evaluation,
            experts,
        );
        let agents = agents
            .iter()
            .enumerate()
            .map(|(agent, name)| AgentResult::new(name.clone(), evaluation, agent))
            .collect();
        Self::of(
            book.rows,
            evaluation.rounds(),
            agents,
            baselines,
            if bounded {
                regret_bounds(forecaster, evaluation)
            } else {
                Vec::new()
            },
        )
    }

    fn of(
        rows: u64,
        scored_rows: u64,
        agents: Vec<AgentResult>,
        baselines: Baselines,
        bounds: Vec<Bound>,
    ) -> Self {
        let worse_than_mean = agents
            .iter()
            .any(|agent| agent.is_worse_than(baselines.mean));
        Self {
            rows,
            scored_rows,
            agents,
            baselines,
            worse_than_mean,
            bounds,
        }
    }

    /// The scores over the rows of one or more series. Regrets add up, and hindsight chooses in each series.
    pub(super) fn pooled(all: &[&Self]) -> Self {
        if let [only] = all {
            return (*only).clone();
        }
        let (scored, total) = (
            all.iter().filter(|one| one.scored_rows > 0),
            all.iter().map(|one| one.scored_rows).sum::<u64>(),
        );
        let pool = |pick: &dyn Fn(&Self) -> Option<Performance>| {
            let mean = |value: fn(Performance) -> f64| {
                let sum = scored
                    .clone()
                    .map(|one| Some(one.scored_rows as f64 * value(pick(one)?)))
                    .sum::<Option<f64>>();
                sum.filter(|_| total > 0).map(|sum| sum / total as f64)
            };
            Some(Performance {
                loss: mean(|found| found.loss)?,
                rmse: mean(|found| found.rmse.powi(2))?.sqrt(),
            })
        };
        let agent = |(index, first): (usize, &AgentResult)| {
            let found = pool(&|one| {
                Some(Performance {
                    loss: one.agents[index].loss?,
                    rmse: one.agents[index].rmse?,
                })
            });
            let regret = found.and(scored.clone().map(|one| one.agents[index].regret).sum());
            AgentResult {
                name: first.name.clone(),
                loss: found.map(|found| found.loss),
                rmse: found.map(|found| found.rmse),
                regret,
            }
        };
        let best_expert = pool(&|one| Some(one.baselines.best_expert.as_ref()?.performance));
        let best_convex = pool(&|one| Some(one.baselines.best_convex.as_ref()?.performance));
        let baselines = Baselines {
            mean: pool(&|one| one.baselines.mean),
            median: pool(&|one| one.baselines.median),
            best_expert: best_expert.map(|performance| BestExpert {
                name: "each series' own".into(),
                performance,
            }),
            best_convex: best_convex.map(|performance| BestConvex {
                performance,
                weights: Vec::new(),
            }),
            central: pool(&|one| one.baselines.central),
        };
        let agents = all
            .iter()
            .take(1)
            .flat_map(|first| &first.agents)
            .enumerate()
            .map(agent)
            .collect();
        Self::of(
            all.iter().map(|one| one.rows).sum(),
            total,
            agents,
            baselines,
            Vec::new(),
        )
    }
}
