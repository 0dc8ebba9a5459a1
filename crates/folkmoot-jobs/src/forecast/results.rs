//! What `forecast` reports.

use folkmoot::forecast::{Bound, Evaluation, Loss, Performance, Settings};
use serde::Serialize;

use super::Options;
use crate::summary::counted;
use crate::{NetworkUsed, percent, significant, span};

/// What `forecast` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The rows forecast.
    pub rows: u64,
    /// Those of them that had an outcome and an expert awake.
    pub scored_rows: u64,
    /// The experts' columns.
    pub experts: Vec<String>,
    /// The agents, named as the columns of `forecasts.csv` are.
    pub agents: Vec<AgentResult>,
    /// What there is to compare them with.
    pub baselines: Baselines,
    /// Whether some agent's loss is above the plain mean's.
    pub worse_than_mean: bool,
    /// The regret bounds that hold for this run.
    pub bounds: Vec<Bound>,
    /// The signals that the guard left out.
    pub wild: Wild,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: u64,
    /// The method, with its defaults filled in.
    pub method: Settings,
    /// The network, or `None` for a central forecaster.
    pub network: Option<NetworkUsed>,
    /// The options as they were given.
    pub settings: Options,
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

/// The rows in which the guard left out a wild signal.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Wild {
    /// How many there were.
    pub rows: u64,
    /// The first hundred.
    pub first: Vec<WildRow>,
}

/// A row with a wild signal.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WildRow {
    /// Its number in the file.
    pub row: u64,
    /// Its time.
    pub time: String,
    /// The experts whose signals were wild. When many are, the outcome or a trusted expert is at fault.
    pub experts: Vec<String>,
}

impl AgentResult {
    pub(super) fn new(name: String, evaluation: &Evaluation, agent: usize) -> Self {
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
        self.loss.zip(baseline).is_some_and(|(loss, baseline)| loss > baseline.loss * (1.0 + 1e-9))
    }
}

impl Baselines {
    pub(super) fn new(evaluation: &Evaluation, central: &Evaluation, experts: &[String]) -> Self {
        let Some(found) = evaluation.baselines() else { return Self::default() };
        Self {
            mean: Some(found.mean),
            median: Some(found.median),
            best_expert: found
                .best_expert
                .map(|best| BestExpert { name: experts[best.expert].clone(), performance: best.performance }),
            best_convex: found
                .best_convex
                .map(|best| BestConvex { performance: best.performance, weights: best.weights }),
            central: central.agent(0).map(|result| result.performance),
        }
    }
}

impl Results {
    pub(super) fn headline(&self) -> String {
        let Some(mean) = self.baselines.mean else {
            return format!(
                "Forecast {}. None has both an outcome and a forecast, so nothing was learnt.",
                counted(self.rows, "row")
            );
        };
        let square = self.method.loss == Loss::Square;
        let (measure, plain) = if square {
            ("RMSE".to_owned(), mean.rmse)
        } else {
            (format!("mean {} loss", self.method.loss), mean.loss)
        };
        let values = self.agents.iter().filter_map(|agent| if square { agent.rmse } else { agent.loss });
        let (least, most) = (values.clone().fold(f64::INFINITY, f64::min), values.fold(0.0, f64::max));
        let span = span([least, most].map(significant));
        let worse = self.agents.iter().filter(|agent| agent.is_worse_than(Some(mean))).count();
        let verdict = match worse {
            0 if most >= plain * (1.0 - 1e-9) => "Learning did as well as the plain mean".to_owned(),
            0 => format!(
                "Learning beat the plain mean by {}{}",
                if self.agents.len() > 1 { "at least " } else { "" },
                percent(1.0 - most / plain)
            ),
            _ if worse == self.agents.len() => "Learning did worse than the plain mean".to_owned(),
            _ => format!("Learning did worse than the plain mean at {worse} of {} agents", self.agents.len()),
        };
        format!("{verdict}: the {measure} is {span}, against {}.", significant(plain))
    }
}
