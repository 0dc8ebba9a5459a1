//! The figures of `forecast`.

use folkmoot::forecast::Performance;
use folkmoot::forecast::scores::Scores;
use folkmoot_report::{Axis, Chart, Figure, INK, MUTED, Mark, PALETTE, Series, bars, colour};

use super::selection::only;
use crate::forecast::recorder::{MAX_AVERAGED_AGENTS, Recorder, Sample};
use crate::forecast::results::Results;

const MAX_EXPERTS_SHOWN: usize = 8;

/// The figures of a run. All but the losses are of one series.
pub(crate) struct Figures<'a> {
    results: &'a Results,
    recorder: &'a Recorder,
    /// All that have weights.
    experts: &'a [String],
    /// The series' own.
    scores: &'a Scores,
    /// A caption's last sentence, if there are other series.
    which_series: String,
}

impl<'a> Figures<'a> {
    /// `key` is that of the series that was recorded.
    pub fn new(
        results: &'a Results,
        recorder: &'a Recorder,
        experts: &'a [String],
        key: &[String],
    ) -> Self {
        let mut figures = Self {
            results,
            recorder,
            experts,
            scores: &results.overall,
            which_series: String::new(),
        };
        if let Some(series) = results.series.iter().find(|series| series.has_key(key)) {
            figures.scores = &series.scores;
            figures.which_series = format!(" This is the first series, {}.", key.join(", "));
        }
        figures
    }

    pub fn all(&self) -> Vec<Option<Figure>> {
        vec![
            self.tracking(),
            self.losses(),
            self.weights(),
            self.regret(),
            self.spread(),
        ]
    }

    fn is_networked(&self) -> bool {
        self.results.network.is_some()
    }

    /// A chart over the rows, as a figure.
    fn over_rows(&self, heading: Heading, lines: Vec<Series>) -> Option<Figure> {
        let chart = Chart::new(Axis::linear("row"), Axis::linear(heading.axis), lines);
        let caption = format!("{}{}", heading.caption, self.which_series);
        Figure::new(heading.name, heading.title, &caption, chart.svg())
    }

    /// A line through one value of each sample.
    fn sampled(&self, value: impl Fn(&Sample) -> f64) -> Vec<(f64, f64)> {
        let point = |sample: &Sample| (sample.row as f64, value(sample));
        self.recorder.samples.iter().map(point).collect()
    }

    fn tracking(&self) -> Option<Figure> {
        let name = if self.is_networked() {
            "agents' mean forecast"
        } else {
            "forecast"
        };
        let forecasts = self.recorder.forecasts.points();
        let outcomes = self.recorder.outcomes.points();
        let lines = vec![
            Series::new(name, PALETTE[1], Mark::Line, forecasts),
            Series::new("outcome", INK, Mark::Line, outcomes),
        ];

        let heading = Heading {
            name: "forecast",
            title: "Outcome and forecast",
            caption: "Each forecast was made before its outcome was known.",
            axis: &self.results.settings.outcome,
        };
        self.over_rows(heading, lines)
    }

    fn losses(&self) -> Option<Figure> {
        let mut rows = Vec::new();
        let mut add = |name: &str, loss: Option<f64>, fill| {
            if let Some(loss) = loss {
                rows.push((name.to_owned(), vec![(loss, fill)]));
            }
        };
        let loss_of = |found: Option<Performance>| found.map(|found| found.loss);

        let overall = &self.results.overall;
        let losses = overall.agents.iter().filter_map(|agent| agent.loss);
        let baselines = &overall.baselines;
        if self.is_networked() {
            add("best agent", losses.clone().reduce(f64::min), PALETTE[1]);
            add("worst agent", losses.reduce(f64::max), PALETTE[1]);
            add("central", loss_of(baselines.central), MUTED);
        } else {
            add("forecast", losses.reduce(f64::min), PALETTE[1]);
        }

        let best_expert = baselines.best_expert.as_ref().map(|best| best.performance);
        let best_convex = baselines.best_convex.as_ref().map(|best| best.performance);
        add("plain mean", loss_of(baselines.mean), MUTED);
        add("median", loss_of(baselines.median), MUTED);
        add("best expert", loss_of(best_expert), MUTED);
        add("best fixed mix", loss_of(best_convex), MUTED);

        let axis = format!("mean {} loss", self.results.method.loss);
        Figure::new(
            "losses",
            "Loss against the baselines",
            "Shorter is better. The best expert and the best mix are chosen in hindsight.",
            bars(&axis, &rows, &[], None),
        )
    }

    /// The experts with the most weight over the run, in the table's order.
    fn leading_experts(&self) -> Vec<usize> {
        let total = |expert: usize| {
            let samples = self.recorder.samples.iter();
            samples.map(|sample| sample.weights[expert]).sum::<f64>()
        };
        let totals: Vec<f64> = (0..self.experts.len()).map(total).collect();

        let mut experts: Vec<usize> = (0..totals.len()).collect();
        experts.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        experts.truncate(MAX_EXPERTS_SHOWN);
        experts.sort_unstable();
        experts
    }

    fn weights(&self) -> Option<Figure> {
        let mut lines = Vec::new();
        for (index, expert) in self.leading_experts().into_iter().enumerate() {
            let name = &self.experts[expert];
            let points = self.sampled(|sample| sample.weights[expert]);
            lines.push(Series::new(name, colour(index), Mark::Line, points));
        }

        let experts = self.experts.len();
        let whose = if !self.is_networked() {
            "The trust in each expert."
        } else if experts <= MAX_AVERAGED_AGENTS {
            "The trust in each expert, averaged over the agents."
        } else {
            "The central baseline's trust in each expert."
        };
        let which = only(lines.len(), experts, "experts, those with most weight");

        let heading = Heading {
            name: "weights",
            title: "Weights over time",
            caption: &format!("{whose}{which}"),
            axis: "weight",
        };
        self.over_rows(heading, lines)
    }

    fn regret(&self) -> Option<Figure> {
        let name = if self.is_networked() {
            "worst agent"
        } else {
            ""
        };
        let points = self.sampled(|sample| sample.greatest_regret);
        let worst = Series::new(name, PALETTE[0], Mark::Line, points);

        // Behind it, the range over the agents.
        let samples = self.recorder.samples.iter();
        let ranges = samples.map(|sample| (sample.least_regret, sample.greatest_regret));
        let band = Series {
            name: String::new(),
            mark: Mark::Band,
            spread: ranges.collect(),
            ..worst.clone()
        };
        let mut lines = vec![band, worst];

        // A vacuous bound would flatten the other lines.
        let bounds = self.scores.bounds.iter().filter(|bound| !bound.vacuous);
        for (index, bound) in bounds.enumerate() {
            let Some(value) = bound.value else {
                continue;
            };
            let name = format!("bound: {}", bound.name.replace('_', " "));
            let ends = [(1.0, value), (self.recorder.rows as f64, value)];
            lines.push(Series::new(name, colour(index + 1), Mark::Dashed, ends));
        }

        let heading = Heading {
            name: "regret",
            title: "Regret",
            caption: "The loss so far, less the best expert's. \
                      Below 0, the mix beats every expert.",
            axis: "cumulative regret",
        };
        self.over_rows(heading, lines)
    }

    fn spread(&self) -> Option<Figure> {
        if !self.is_networked() {
            return None;
        }
        let points = self.recorder.spreads.points();
        let line = Series::new("", PALETTE[0], Mark::Line, points);

        let heading = Heading {
            name: "spread",
            title: "Spread among the agents",
            caption: "How far the agents are from agreeing.",
            axis: "highest less lowest forecast",
        };
        self.over_rows(heading, vec![line])
    }
}

/// The words around a chart.
struct Heading<'a> {
    /// Its file's name.
    name: &'static str,
    title: &'static str,
    caption: &'a str,
    /// What the vertical axis shows.
    axis: &'a str,
}
