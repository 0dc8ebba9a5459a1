//! What the figures need of one series, gathered in memory that does not grow with its rows.

use folkmoot::forecast::{Evaluation, SeriesState};
use folkmoot_report::Trace;

use crate::figures::selection::spread;

/// When there are this many samples, every other one is dropped.
const MAX_SAMPLES: usize = 256;
/// A regret costs N for each agent, so only this many of a network's agents are asked.
const MAX_SAMPLED_AGENTS: usize = 100;
/// Above this many agents, averaging all their weights would cost as much as the run.
pub(crate) const MAX_AVERAGED_AGENTS: usize = 100;

/// What is too costly to record at every row.
pub(crate) struct Sample {
    pub row: u64,
    pub least_regret: f64,
    pub greatest_regret: f64,
    /// A weight for each expert.
    pub weights: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub rows: u64,
    pub outcomes: Trace,
    /// The agents' mean forecast.
    pub forecasts: Trace,
    /// Their highest forecast less their lowest.
    pub spreads: Trace,
    pub samples: Vec<Sample>,
    /// How often the samples have been thinned. They are 2 to this power rows apart.
    thinnings: u32,
}

impl Recorder {
    /// Records a row, once the series has taken it.
    pub fn add(
        &mut self,
        forecasts: &[f64],
        outcome: f64,
        evaluation: &Evaluation,
        series: &mut SeriesState,
    ) {
        self.rows += 1;
        let row = self.rows as f64;
        let mean = forecasts.iter().sum::<f64>() / forecasts.len() as f64;
        let [lowest, highest] = extremes(forecasts.iter().copied());
        self.outcomes.add(row, outcome);
        self.forecasts.add(row, mean);
        self.spreads.add(row, highest - lowest);

        if self.rows.is_multiple_of(self.rows_per_sample()) {
            self.sample(evaluation, series);
        }
    }

    fn rows_per_sample(&self) -> u64 {
        1 << self.thinnings
    }

    fn sample(&mut self, evaluation: &Evaluation, series: &mut SeriesState) {
        let agents = spread(series.forecaster().agents(), MAX_SAMPLED_AGENTS);
        let results = agents.filter_map(|agent| evaluation.agent(agent));
        let [least_regret, greatest_regret] = extremes(results.map(|result| result.regret));
        self.samples.push(Sample {
            row: self.rows,
            least_regret,
            greatest_regret,
            weights: typical_weights(series),
        });

        if self.samples.len() == MAX_SAMPLES {
            self.thinnings += 1;
            let step = self.rows_per_sample();
            self.samples
                .retain(|sample| sample.row.is_multiple_of(step));
        }
    }
}

/// The least and the greatest, or NaN if there are no values.
fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let mut least = f64::NAN;
    let mut greatest = f64::NAN;
    for value in values {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    [least, greatest]
}

/// The agents' mean weights, or in a large network those of the central baseline.
fn typical_weights(series: &mut SeriesState) -> Vec<f64> {
    if series.forecaster().agents() > MAX_AVERAGED_AGENTS
        && let Some(weights) = series.baseline_weights()
    {
        return weights;
    }

    let experts = series.forecaster().experts();
    let by_agent = series.weights_among(&vec![true; experts]);
    let mean = |expert: usize| {
        let total: f64 = by_agent.iter().map(|weights| weights[expert]).sum();
        total / by_agent.len() as f64
    };
    (0..experts).map(mean).collect()
}
