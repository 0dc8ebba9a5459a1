//! Losses, regrets and baselines, gathered while streaming.

use folkmoot_linalg::{Gram, add_scaled};
use serde::Serialize;

use super::experts::ExpertForecasts;
use super::forecaster::Forecaster;
use super::loss::Loss;
use super::ticket::Ticket;
use crate::limits;

/// How good a series of forecasts was.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Performance {
    /// The mean loss.
    pub loss: f64,
    /// The root mean square error, whatever the loss.
    pub rmse: f64,
}

impl Performance {
    /// The performance over several sets of rounds, each with its number of them. `None` if there
    /// are no rounds.
    pub fn pooled(parts: impl IntoIterator<Item = (Self, u64)>) -> Option<Self> {
        let mut rounds = 0;
        let mut totals = Totals::default();
        for (part, own_rounds) in parts {
            rounds += own_rounds;
            totals.loss += own_rounds as f64 * part.loss;
            totals.squared_error += own_rounds as f64 * part.rmse.powi(2);
        }
        (rounds > 0).then(|| totals.over(rounds))
    }
}

/// How good one agent's forecasts were.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AgentResult {
    /// The mean loss and error.
    pub performance: Performance,
    /// The largest, over experts, of the agent's excess loss summed over the rounds in which that
    /// expert was awake.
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
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BestConvex {
    /// Its loss and error.
    #[serde(flatten)]
    pub performance: Performance,
    /// A weight per expert.
    pub weights: Vec<f64>,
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
pub(super) struct Totals {
    loss: f64,
    squared_error: f64,
}

impl Totals {
    /// Adds a forecast, and returns its loss.
    #[inline(always)]
    pub fn add(&mut self, loss: Loss, forecast: f64, outcome: f64) -> f64 {
        let value = loss.value(forecast, outcome);
        self.loss += value;
        self.squared_error += (forecast - outcome).powi(2);
        value
    }

    pub fn over(self, rounds: u64) -> Performance {
        Performance {
            loss: self.loss / rounds as f64,
            rmse: (self.squared_error / rounds as f64).sqrt(),
        }
    }
}

/// The baselines that need no learning.
#[derive(Debug, Clone, Copy, Default)]
struct PlainTotals {
    mean: Totals,
    median: Totals,
}

/// Scores a forecaster's tickets against their outcomes, in memory that does not grow with time.
#[derive(Debug, Clone)]
pub struct Evaluation {
    loss: Loss,
    rounds: u64,
    agents: Vec<Totals>,
    /// Each expert's, over the rounds in which it was awake.
    experts: Vec<Totals>,
    /// The rounds in which each expert slept.
    rounds_asleep: Vec<u64>,
    /// Each agent's loss over the rounds in which nobody slept.
    full_rounds: Vec<f64>,
    /// By agent, then expert: the agent's loss over the other rounds in which that expert was
    /// awake. It takes N² numbers, so it stays empty until somebody sleeps.
    partial_rounds: Vec<f64>,
    plain: PlainTotals,
    /// The products of the experts' errors, while the best convex combination can be found.
    errors: Option<Gram>,
    scratch: Vec<f64>,
}

impl Evaluation {
    /// An evaluation of the forecaster's agents, and of the baselines.
    pub fn new(forecaster: &Forecaster) -> Self {
        let agents = forecaster.agents();
        let experts = forecaster.experts();
        let loss = forecaster.method().loss;
        let has_best_convex = loss == Loss::Square && experts <= limits::CONVEX_EXPERTS;
        Self {
            loss,
            rounds: 0,
            agents: vec![Totals::default(); agents],
            experts: vec![Totals::default(); experts],
            rounds_asleep: vec![0; experts],
            full_rounds: vec![0.0; agents],
            partial_rounds: Vec::new(),
            plain: PlainTotals::default(),
            errors: has_best_convex.then(|| Gram::new(experts)),
            scratch: Vec::new(),
        }
    }

    /// Scores a ticket with an outcome that [`Forecaster::observe`] accepts. A round with a NaN
    /// outcome or with nobody awake does not count.
    pub fn add(&mut self, ticket: &Ticket, outcome: f64) {
        let Ticket { experts, mixed, .. } = ticket;
        if !experts.can_be_scored(outcome) {
            return;
        }
        let experts = experts.softened(self.loss);

        self.rounds += 1;
        if experts.awake() == self.experts.len() {
            self.add_full_round(experts.values(), mixed, outcome);
        } else {
            self.add_partial_round(experts.values(), mixed, outcome);
        }
        self.add_plain_baselines(&experts, outcome);
    }

    /// Scores the experts and the agents in a round in which nobody slept.
    fn add_full_round(&mut self, forecasts: &[f64], mixed: &[f64], outcome: f64) {
        let experts = self.experts.iter_mut().zip(forecasts);
        if self.loss == Loss::Square {
            // With the usual loss known to the compiler, the loop vectorises.
            for (totals, &forecast) in experts {
                totals.add(Loss::Square, forecast, outcome);
            }
        } else {
            for (totals, &forecast) in experts {
                totals.add(self.loss, forecast, outcome);
            }
        }

        for (agent, &forecast) in mixed.iter().enumerate() {
            self.full_rounds[agent] += self.agents[agent].add(self.loss, forecast, outcome);
        }
        if let Some(errors) = &mut self.errors {
            errors.add(forecasts, outcome);
        }
    }

    /// The same in a round in which some expert slept.
    fn add_partial_round(&mut self, forecasts: &[f64], mixed: &[f64], outcome: f64) {
        // 1 for an expert that is awake, and otherwise 0.
        let awake = &mut self.scratch;
        awake.clear();
        for (expert, &forecast) in forecasts.iter().enumerate() {
            awake.push(f64::from(!forecast.is_nan()));
            if forecast.is_nan() {
                self.rounds_asleep[expert] += 1;
            } else {
                self.experts[expert].add(self.loss, forecast, outcome);
            }
        }

        // An agent's loss counts against just the experts that were awake.
        let experts = forecasts.len();
        self.partial_rounds.resize(mixed.len() * experts, 0.0);
        for (agent, against) in self.partial_rounds.chunks_mut(experts).enumerate() {
            let loss = self.agents[agent].add(self.loss, mixed[agent], outcome);
            add_scaled(against, loss, awake);
        }

        // No fixed combination has a forecast for this round.
        self.errors = None;
    }

    fn add_plain_baselines(&mut self, experts: &ExpertForecasts, outcome: f64) {
        let plain = &mut self.plain;
        plain.mean.add(self.loss, experts.mean(), outcome);
        plain.median.add(self.loss, experts.median(), outcome);
    }

    /// Says that no rounds follow for now, which makes the baselines quicker to find.
    pub(super) fn settle(&mut self) {
        if let Some(errors) = &mut self.errors {
            errors.settle();
        }
    }

    /// The number of rounds scored.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Those of them in which an expert was awake.
    pub fn rounds_awake(&self, expert: usize) -> u64 {
        self.rounds - self.rounds_asleep[expert]
    }

    /// How an expert did in those rounds, if there were any.
    pub fn expert(&self, expert: usize) -> Option<Performance> {
        match self.rounds_awake(expert) {
            0 => None,
            rounds => Some(self.experts[expert].over(rounds)),
        }
    }

    fn anyone_slept(&self) -> bool {
        !self.partial_rounds.is_empty()
    }

    /// An agent's result, or `None` before the first round.
    pub fn agent(&self, agent: usize) -> Option<AgentResult> {
        let experts = (0..self.experts.len()).filter(|&expert| self.rounds_awake(expert) > 0);
        let excesses = experts.map(|expert| self.excess_loss(agent, expert));
        let regret = excesses.reduce(f64::max)?;
        Some(AgentResult {
            performance: self.agents[agent].over(self.rounds),
            regret,
        })
    }

    /// An agent's loss less an expert's, over the rounds in which that expert was awake.
    fn excess_loss(&self, agent: usize, expert: usize) -> f64 {
        let mut loss = self.full_rounds[agent];
        if self.anyone_slept() {
            loss += self.partial_rounds[agent * self.experts.len() + expert];
        }
        loss - self.experts[expert].loss
    }

    /// The best expert, or `None` before the first round or if any expert slept.
    pub fn best_expert(&self) -> Option<BestExpert> {
        // Losses over different rounds cannot be compared.
        if self.rounds == 0 || self.anyone_slept() {
            return None;
        }
        let loss = |expert: &usize| self.experts[*expert].loss;
        let expert = (0..self.experts.len()).min_by(|a, b| loss(a).total_cmp(&loss(b)))?;
        Some(BestExpert {
            expert,
            performance: self.experts[expert].over(self.rounds),
        })
    }

    fn best_convex(&self) -> Option<BestConvex> {
        let (weights, loss) = self.errors.as_ref()?.least_convex_combination();
        let totals = Totals {
            loss,
            squared_error: loss,
        };
        Some(BestConvex {
            weights,
            performance: totals.over(self.rounds),
        })
    }

    /// The baselines, or `None` before the first round.
    pub fn baselines(&self) -> Option<Baselines> {
        if self.rounds == 0 {
            return None;
        }
        Some(Baselines {
            mean: self.plain.mean.over(self.rounds),
            median: self.plain.median.over(self.rounds),
            best_expert: self.best_expert(),
            best_convex: self.best_convex(),
        })
    }
}
