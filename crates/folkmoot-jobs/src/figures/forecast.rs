//! The figures of `forecast`.

use folkmoot::forecast::Evaluation;
use folkmoot_report::{
    Axis, Chart, Figure, INK, MUTED, Mark, PALETTE, Series, Trace, bars, colour,
};

use super::only;
use crate::forecast::{Results, Scores};

const SAMPLES: usize = 256;
const EXPERTS_SHOWN: usize = 8;

/// What the figures need of one series' rows.
#[derive(Default)]
pub(crate) struct Recorder {
    rows: u64,
    outcomes: Trace,
    forecasts: Trace,
    spreads: Trace,
    /// The row, the least and greatest regret among the agents, and the weights. They are 2^`shift` rows apart.
    samples: Vec<(f64, [f64; 2], Vec<f64>)>,
    shift: u32,
}

impl Recorder {
    /// `weights` is asked for only now and then.
    pub fn add(
        &mut self,
        forecasts: &[f64],
        outcome: f64,
        evaluation: &Evaluation,
        weights: impl FnOnce() -> Vec<f64>,
    ) {
        self.rows += 1;
        let row = self.rows as f64;
        let (low, high) = forecasts
            .iter()
            .fold((f64::NAN, f64::NAN), |(low, high), &value| {
                (low.min(value), high.max(value))
            });
        self.outcomes.add(row, outcome);
        self.forecasts
            .add(row, forecasts.iter().sum::<f64>() / forecasts.len() as f64);
        self.spreads.add(row, high - low);
        if self.rows.is_multiple_of(1 << self.shift) {
            // A regret costs N for each agent, so a large network is sampled.
            let regrets = super::spread(forecasts.len(), 100)
                .filter_map(|agent| Some(evaluation.agent(agent)?.regret));
            self.samples.push((
                row,
                [f64::min, f64::max].map(|pick| regrets.clone().fold(f64::NAN, pick)),
                weights(),
            ));
        }
        if self.samples.len() == SAMPLES {
            self.shift += 1;
            self.samples
                .retain(|(row, _, _)| (*row as u64).is_multiple_of(1 << self.shift));
        }
    }

    /// `series` names this one, if there are several, and `experts` are all those that have weights.
    pub fn figures(
        &self,
        results: &Results,
        scores: &Scores,
        experts: &[String],
        series: Option<String>,
    ) -> Vec<Option<Figure>> {
        let (row, networked) = (|| Axis::linear("row"), results.network.is_some());
        let of = series
            .map(|series| format!(" This is the first series, {series}."))
            .unwrap_or_default();
        let lines = [
            Series::new("outcome", INK, Mark::Line, self.outcomes.points()),
            Series::new(
                if networked {
                    "agents' mean forecast"
                } else {
                    "forecast"
                },
                PALETTE[1],
                Mark::Line,
                self.forecasts.points(),
            ),
        ];
        let tracking = Chart::new(
            row(),
            Axis::linear(&results.settings.outcome),
            lines.into_iter().rev(),
        );

        let total = |expert: usize| {
            self.samples
                .iter()
                .map(|sample| sample.2[expert])
                .sum::<f64>()
        };
        let mut ranked: Vec<(f64, usize)> = (0..experts.len())
            .map(|expert| (total(expert), expert))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(EXPERTS_SHOWN);
        ranked.sort_by_key(|&(_, expert)| expert);
        let weight = |(index, &(_, expert)): (usize, &(f64, usize))| {
            Series::new(
                &experts[expert],
                colour(index),
                Mark::Line,
                self.samples
                    .iter()
                    .map(|sample| (sample.0, sample.2[expert])),
            )
        };
        let weights = Chart::new(
            row(),
            Axis::linear("weight"),
            ranked.iter().enumerate().map(weight),
        );
        let whose = match (networked, experts.len() <= crate::forecast::AVERAGED_AGENTS) {
            (false, _) => "The trust in each expert.",
            (true, true) => "The trust in each expert, averaged over the agents.",
            (true, false) => "The central baseline's trust in each expert.",
        };

        let worst = Series::new(
            if networked { "worst agent" } else { "" },
            PALETTE[0],
            Mark::Line,
            self.samples.iter().map(|sample| (sample.0, sample.1[1])),
        );
        let band = Series {
            name: String::new(),
            mark: Mark::Band,
            spread: self.samples.iter().map(|sample| sample.1.into()).collect(),
            ..worst.clone()
        };
        let bounds = scores
            .bounds
            .iter()
            .filter(|bound| !bound.vacuous)
            .enumerate()
            .filter_map(|(index, bound)| {
                let name = format!("bound: {}", bound.name.replace('_', " "));
                bound.value.map(|value| {
                    Series::new(
                        name,
                        colour(index + 1),
                        Mark::Dashed,
                        [1.0, self.rows as f64].map(|row| (row, value)),
                    )
                })
            });
        let regret = Chart::new(
            row(),
            Axis::linear("cumulative regret"),
            [band, worst].into_iter().chain(bounds),
        );
        let spread = Chart::new(
            row(),
            Axis::linear("highest less lowest forecast"),
            [Series::new(
                "",
                PALETTE[0],
                Mark::Line,
                self.spreads.points(),
            )],
        );
        vec![
            Figure::new(
                "forecast",
                "Outcome and forecast",
                &format!("Each forecast was made before its outcome was known.{of}"),
                tracking.svg(),
            ),
            Figure::new(
                "losses",
                "Loss against the baselines",
                "Shorter is better. The best expert and the best mix are chosen in hindsight.",
                losses(results),
            ),
            Figure::new(
                "weights",
                "Weights over time",
                &format!(
                    "{whose}{}{of}",
                    only(
                        ranked.len(),
                        experts.len(),
                        "experts, those with most weight"
                    )
                ),
                weights.svg(),
            ),
            Figure::new(
                "regret",
                "Regret",
                &format!(
                    "The loss so far, less the best expert's. Below 0, the mix beats every expert.{of}"
                ),
                regret.svg(),
            ),
            Figure::new(
                "spread",
                "Spread among the agents",
                &format!("How far the agents are from agreeing.{of}"),
                spread.svg().filter(|_| networked),
            ),
        ]
    }
}

fn losses(results: &Results) -> Option<String> {
    let Scores {
        agents, baselines, ..
    } = &results.overall;
    let ours =
        [f64::min, f64::max].map(|pick| agents.iter().filter_map(|agent| agent.loss).reduce(pick));
    let ours = if results.network.is_some() {
        vec![("best agent", ours[0]), ("worst agent", ours[1])]
    } else {
        vec![("forecast", ours[0])]
    };
    let others = [
        (
            "central",
            baselines.central.filter(|_| results.network.is_some()),
        ),
        ("plain mean", baselines.mean),
        ("median", baselines.median),
        (
            "best expert",
            baselines.best_expert.as_ref().map(|best| best.performance),
        ),
        (
            "best fixed mix",
            baselines.best_convex.as_ref().map(|best| best.performance),
        ),
    ];
    let all = ours
        .into_iter()
        .map(|(name, loss)| (name, loss, PALETTE[1]))
        .chain(others.map(|(name, found)| (name, found.map(|found| found.loss), MUTED)));
    let rows: Vec<_> = all
        .filter_map(|(name, loss, fill)| Some((name.to_owned(), vec![(loss?, fill)])))
        .collect();
    bars(
        &format!("mean {} loss", results.method.loss),
        &rows,
        &[],
        None,
    )
}
