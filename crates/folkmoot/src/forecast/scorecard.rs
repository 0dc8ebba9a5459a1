//! The running scores of one series' rows in one table.

use super::bounds::regret_bounds;
use super::evaluation::{Evaluation, Totals};
use super::experts::softened;
use super::forecaster::Forecaster;
use super::learners::Issued;
use super::loss::Loss;
use super::row::Scored;
use super::rules::Rule;
use super::running::RoundScore;
use super::scores::{AgentResult, Baselines, BestExpert, LastOutcome, Scores};
use super::series::SeriesState;

#[derive(Debug, Clone)]
struct Rival {
    rule: Rule,
    totals: Totals,
}

/// The running scores of one series' rows in one table.
#[derive(Debug, Clone)]
pub struct Scorecard {
    rows: u64,
    loss: Loss,
    evaluation: Evaluation,
    /// If so, the first rival is the central baseline.
    gossips: bool,
    rivals: Vec<Rival>,
    /// Over the rounds that had a last outcome.
    last_outcome: Totals,
    rounds_with_last_outcome: u64,
    /// `None` unless the rule has a correction.
    uncorrected: Option<Totals>,
}

impl Scorecard {
    pub(super) fn new(series: &SeriesState) -> Self {
        let forecaster = series.forecaster();
        let rival = |rival: &Forecaster| Rival {
            rule: rival.method().rule,
            totals: Totals::default(),
        };
        Self {
            rows: 0,
            loss: forecaster.method().loss,
            evaluation: Evaluation::new(forecaster),
            gossips: forecaster.gossips(),
            rivals: series.learners.rivals.iter().map(rival).collect(),
            last_outcome: Totals::default(),
            rounds_with_last_outcome: 0,
            uncorrected: None,
        }
    }

    /// Counts a row of the table, whether or not it will be scored.
    pub(super) fn count_row(&mut self) {
        self.rows += 1;
    }

    pub(super) fn add(&mut self, issued: &Issued, outcome: f64) {
        if !issued.ticket.experts.can_be_scored(outcome) {
            return;
        }
        self.evaluation.add(&issued.ticket, outcome);

        for (rival, ticket) in self.rivals.iter_mut().zip(&issued.rivals) {
            rival.totals.add(self.loss, ticket.forecasts()[0], outcome);
        }
        if let Some(repeated) = self.repeated(issued) {
            self.last_outcome.add(self.loss, repeated, outcome);
            self.rounds_with_last_outcome += 1;
        }
        if let Some(mix) = issued.ticket.uncorrected() {
            let totals = self.uncorrected.get_or_insert_default();
            totals.add(self.loss, mix, outcome);
        }
    }

    /// See [`Evaluation::settle`].
    pub(super) fn settle(&mut self) {
        self.evaluation.settle();
    }

    /// The forecast that repeats the last known outcome, if there was one.
    fn repeated(&self, issued: &Issued) -> Option<f64> {
        match self.loss {
            Loss::Log => issued.last_outcome.map(softened),
            _ => issued.last_outcome,
        }
    }

    /// A round's part in the running score. `time` is its row's.
    pub(super) fn scored(&self, issued: &Issued, outcome: f64, time: Option<f64>) -> Scored {
        let loss_of = |forecast: f64| self.loss.value(forecast, outcome);
        let forecasts = issued.ticket.forecasts();
        let total: f64 = forecasts.iter().copied().map(loss_of).sum();
        let loss = total / forecasts.len() as f64;
        let experts = issued.ticket.experts.softened(self.loss);
        let covers = |[lower, upper]: [f64; 2]| (lower..=upper).contains(&outcome);
        Scored {
            time: time.unwrap_or(issued.round as f64),
            score: RoundScore {
                loss,
                mean: loss_of(experts.mean()),
                screened_mean: loss_of(experts.without(issued.ticket.left_out()).mean()),
                // A round with no outcome to repeat counts as a draw.
                last_outcome: self.repeated(issued).map_or(loss, loss_of),
                is_covered: issued.ticket.interval().map(covers),
            },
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
        let rounds = self.evaluation.rounds();
        let repeats = self.rounds_with_last_outcome;

        // With no gossip, the forecaster is its own central baseline.
        let mut rivals = self.rivals.iter();
        let central = if self.gossips {
            rivals.next().map(|rival| rival.totals.over(rounds))
        } else {
            self.evaluation.agent(0).map(|result| result.performance)
        };
        let compared = rivals.map(|rival| (rival.rule.name(), rival.totals.over(rounds)));

        Baselines {
            mean: Some(found.mean),
            median: Some(found.median),
            best_expert: found.best_expert.map(|best| BestExpert {
                name: experts[best.expert].clone(),
                performance: best.performance,
            }),
            best_convex: found.best_convex,
            central,
            last_outcome: (repeats > 0).then(|| LastOutcome {
                performance: self.last_outcome.over(repeats),
                rounds: repeats,
            }),
            uncorrected: self.uncorrected.map(|totals| totals.over(rounds)),
            compared: compared.collect(),
        }
    }
}
