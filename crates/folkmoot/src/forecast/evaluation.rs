//! Losses, regrets and baselines, gathered while streaming.

use folkmoot_linalg::{Gram, add_scaled};
use serde::Serialize;

use super::{Forecaster, Loss, Ticket};
use crate::limits;

/// How good a series of forecasts was.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Performance {
    /// The mean loss.
    pub loss: f64,
    /// The root mean square error, whatever the loss.
    pub rmse: f64,
}

/// How good one agent's forecasts were.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AgentResult {
    /// The mean loss and error.
    pub performance: Performance,
    /// The largest, over experts, of the agent's excess loss summed over the rounds that expert was awake.
    pub regret: f64,
}

/// The expert with the least loss, in hindsight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BestExpert {
    /// Its index.
    pub expert: usize,
    /// Its loss and error.
    pub performance: Performance,
}

/// The fixed convex combination with the least square loss, in hindsight.
#[derive(Debug, Clone, PartialEq)]
pub struct BestConvex {
    /// A weight per expert.
    pub weights: Vec<f64>,
    /// Its loss and error.
    pub performance: Performance,
}

/// What could have been had without learning, or with hindsight.
#[derive(Debug, Clone, PartialEq)]
pub struct Baselines {
    /// The plain mean of the experts awake.
    pub mean: Performance,
    /// Their median.
    pub median: Performance,
    /// `None` if any expert slept.
    pub best_expert: Option<BestExpert>,
    /// `None` if any expert slept, the loss is not `Square`, or there are more experts than
    /// [`limits::CONVEX_EXPERTS`].
    pub best_convex: Option<BestConvex>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Totals {
    loss: f64,
    squared_error: f64,
}

impl Totals {
    /// Adds a forecast, and returns its loss.
    #[inline(always)]
    fn add(&mut self, loss: Loss, forecast: f64, outcome: f64) -> f64 {
        let value = loss.value(forecast, outcome);
        self.loss += value;
        self.squared_error += (forecast - outcome).powi(2);
        value
    }

    fn over(self, rounds: u64) -> Performance {
        Performance {
            loss: self.loss / rounds as f64,
            rmse: (self.squared_error / rounds as f64).sqrt(),
        }
    }
}

/// Scores a forecaster's tickets against their outcomes, in memory that does not grow with the rounds.
#[derive(Debug, Clone)]
pub struct Evaluation {
    loss: Loss,
    rounds: u64,
    agents: Vec<Totals>,
    experts: Vec<Totals>,
    /// Whether each has ever been awake.
    woken: Vec<bool>,
    /// Each agent's loss over the rounds in which nobody slept.
    full_rounds: Vec<f64>,
    /// By agent, then expert: its loss over the other rounds in which that expert was awake.
    partial_rounds: Vec<f64>,
    /// `None` for an evaluation without baselines.
    plain: Option<[Totals; 2]>,
    errors: Option<Gram>,
    scratch: Vec<f64>,
}

impl Evaluation {
    /// An evaluation of the forecaster's agents, and of the baselines.
    pub fn new(forecaster: &Forecaster) -> Self {
        let agents_only = Self::without_baselines(forecaster);
        let convex =
            agents_only.loss == Loss::Square && forecaster.experts() <= limits::CONVEX_EXPERTS;
        Self {
            plain: Some(Default::default()),
            errors: convex.then(|| Gram::new(forecaster.experts())),
            ..agents_only
        }
    }

    /// An evaluation of the agents alone, which is cheaper.
    pub fn without_baselines(forecaster: &Forecaster) -> Self {
        let (agents, experts) = (forecaster.agents(), forecaster.experts());
        Self {
            loss: forecaster.method().settings.loss,
            rounds: 0,
            agents: vec![Totals::default(); agents],
            experts: vec![Totals::default(); experts],
            woken: vec![false; experts],
            full_rounds: vec![0.0; agents],
            partial_rounds: Vec::new(),
            plain: None,
            errors: None,
            scratch: Vec::new(),
        }
    }

    /// Scores a ticket with an outcome that [`Forecaster::observe`] accepted. A round with a NaN outcome or
    /// with nobody awake does not count.
    pub fn add(&mut self, ticket: &Ticket, outcome: f64) {
        let (round, loss) = (&ticket.round, self.loss);
        if outcome.is_nan() || round.awake() == 0 {
            return;
        }
        self.rounds += 1;
        if loss == Loss::Square && round.awake() == self.experts.len() {
            // The usual case, in a form that vectorises.
            self.experts
                .iter_mut()
                .zip(round.values())
                .for_each(|(totals, &forecast)| _ = totals.add(Loss::Square, forecast, outcome));
            self.woken.fill(true);
        } else {
            for ((totals, woken), &forecast) in self
                .experts
                .iter_mut()
                .zip(&mut self.woken)
                .zip(round.values())
                .filter(|(_, forecast)| !forecast.is_nan())
            {
                totals.add(loss, forecast, outcome);
                *woken = true;
            }
        }
        let experts = self.experts.len();
        let anyone_asleep = round.awake() < experts;
        if anyone_asleep {
            self.errors = None;
            self.partial_rounds.resize(self.agents.len() * experts, 0.0);
            self.scratch.clear();
            self.scratch.extend(
                round
                    .values()
                    .iter()
                    .map(|forecast| f64::from(!forecast.is_nan())),
            );
        }
        for (agent, (totals, &forecast)) in
            self.agents.iter_mut().zip(ticket.forecasts()).enumerate()
        {
            let value = totals.add(loss, forecast, outcome);
            if anyone_asleep {
                add_scaled(
                    &mut self.partial_rounds[agent * experts..][..experts],
                    value,
                    &self.scratch,
                );
            } else {
                self.full_rounds[agent] += value;
            }
        }
        if let Some([mean, median]) = &mut self.plain {
            mean.add(loss, round.mean(), outcome);
            self.scratch.clear();
            self.scratch.extend_from_slice(round.values());
            if anyone_asleep {
                self.scratch.retain(|forecast| !forecast.is_nan());
            }
            median.add(loss, median_of(&mut self.scratch), outcome);
        }
        if let Some(errors) = &mut self.errors {
            errors.add(round.values(), outcome);
        }
    }

    /// The number of rounds scored.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// An agent's result, or `None` before the first round.
    pub fn agent(&self, agent: usize) -> Option<AgentResult> {
        let experts = self.experts.len();
        let excess = |expert: usize| {
            let partial = self
                .partial_rounds
                .get(agent * experts + expert)
                .unwrap_or(&0.0);
            self.full_rounds[agent] + partial - self.experts[expert].loss
        };
        let regret = (0..experts)
            .filter(|&expert| self.woken[expert])
            .map(excess)
            .reduce(f64::max)?;
        Some(AgentResult {
            performance: self.agents[agent].over(self.rounds),
            regret,
        })
    }

    /// The best expert, or `None` before the first round or if any expert slept.
    pub fn best_expert(&self) -> Option<BestExpert> {
        let (expert, totals) = self
            .experts
            .iter()
            .enumerate()
            .min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))?;
        let comparable = self.rounds > 0 && self.partial_rounds.is_empty();
        comparable.then(|| BestExpert {
            expert,
            performance: totals.over(self.rounds),
        })
    }

    /// The baselines, or `None` before the first round or if they were not asked for.
    pub fn baselines(&self) -> Option<Baselines> {
        let [mean, median] = self
            .plain
            .filter(|_| self.rounds > 0)?
            .map(|totals| totals.over(self.rounds));
        let best_convex = self.errors.clone().map(|errors| {
            let (weights, loss) = errors.least_convex_combination();
            BestConvex {
                weights,
                performance: Totals {
                    loss,
                    squared_error: loss,
                }
                .over(self.rounds),
            }
        });
        Some(Baselines {
            mean,
            median,
            best_expert: self.best_expert(),
            best_convex,
        })
    }
}

fn median_of(values: &mut [f64]) -> f64 {
    let (count, middle) = (values.len(), values.len() / 2);
    let (below, upper, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    if count % 2 == 1 {
        *upper
    } else {
        0.5 * (*upper + below.iter().copied().fold(f64::NEG_INFINITY, f64::max))
    }
}
