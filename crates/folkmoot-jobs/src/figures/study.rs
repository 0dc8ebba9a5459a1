//! The figures of `analyze`, `design` and `simulate`. Errors are means over the agents, as logs to base 10.

use std::f64::consts::LN_10;

use folkmoot::theory::{Experiment, Exponents, Population, StepError};
use folkmoot_report::{Axis, Chart, Figure, INK, Mark, PALETTE, Series, Trace, bars, colour};

use super::only;
use crate::study::{NamedPolicy, StudyRun};

/// At most the nanoseconds that theory may take for a figure alone, over all runs.
const WORK: f64 = 3e10;

/// The log of the mean of numbers that are given as logs.
pub(crate) fn log10_mean(logs: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let (count, top) = (
        logs.len() as f64,
        logs.clone().fold(f64::NEG_INFINITY, f64::max),
    );
    if top.is_finite() {
        top + (logs.map(|log| 10_f64.powf(log - top)).sum::<f64>() / count).log10()
    } else {
        top
    }
}

/// The theory's upper limit at each step that it was worked out for.
pub(crate) fn theory_curve(errors: &[Vec<StepError>]) -> Vec<(f64, f64)> {
    let at = |index: usize| {
        (
            errors[0][index].step as f64,
            log10_mean(errors.iter().map(|curve| curve[index].log_upper() / LN_10)),
        )
    };
    (0..errors[0].len()).map(at).collect::<Trace>().points()
}

/// The same, worked out now unless it would take long. It is one of `runs` such curves.
pub(crate) fn quick_theory(
    experiment: &Experiment,
    agents: &[usize],
    steps: &[u64],
    runs: usize,
) -> Vec<(f64, f64)> {
    let affordable = experiment.work(steps.len()) * (agents.len() * runs) as f64 <= WORK;
    affordable
        .then(|| experiment.errors(agents, steps, &|| true).ok())
        .flatten()
        .map(|errors| theory_curve(&errors))
        .unwrap_or_default()
}

/// What is known of one run's error.
#[derive(Default)]
pub(crate) struct Curves {
    pub theory: Vec<(f64, f64)>,
    /// The step, the error and its standard error.
    pub simulated: Vec<(f64, f64, f64)>,
    /// The simulated error at every step, thinned. It is the line where theory would take too long.
    pub traced: Vec<(f64, f64)>,
}

impl Curves {
    /// Two standard errors either side of each point.
    fn dots(colour: &'static str, points: impl Iterator<Item = (f64, f64, f64)> + Clone) -> Series {
        let end = |error: f64, spread: f64, side: f64| {
            error
                + (1.0 + side * 2.0 * 10_f64.powf(spread - error))
                    .max(0.0)
                    .log10()
        };
        let spread = points
            .clone()
            .map(|(_, error, spread)| (end(error, spread, -1.0), end(error, spread, 1.0)))
            .collect();
        Series {
            spread,
            ..Series::new(
                "",
                colour,
                Mark::Dots,
                points.map(|(at, error, _)| (at, error)),
            )
        }
    }
}

/// The policies of a study, each with its runs.
pub(crate) struct StudyFigures<'a> {
    pub population: &'a Population,
    pub policies: &'a [NamedPolicy],
    /// Policies outermost, with the same number of runs for each.
    pub runs: &'a [StudyRun<'a>],
    pub curves: &'a [Curves],
    /// The log of an error to mark.
    pub target: Option<f64>,
}

impl StudyFigures<'_> {
    pub fn figures(&self) -> Vec<Option<Figure>> {
        let each = self.runs.len() / self.policies.len();
        let shown = || {
            self.runs
                .chunks(each)
                .zip(self.curves.chunks(each))
                .take(PALETTE.len())
                .enumerate()
        };
        let mark = |run: &StudyRun| {
            if run.policy.check_doubly_stochastic().is_ok() {
                Mark::Line
            } else {
                Mark::Dashed
            }
        };
        let simulated = self
            .curves
            .iter()
            .any(|curves| !curves.simulated.is_empty());
        let key = |theory: bool| {
            let marks = match (simulated, theory) {
                (true, true) => {
                    "Dots are simulated, with two standard errors; lines are the theory's upper limit."
                }
                (true, false) => {
                    "This is simulated, and dots have two standard errors; `analyze` gives the theory."
                }
                (false, _) => "This is the theory's upper limit.",
            };
            format!(
                "{marks} Solid lines are doubly stochastic policies, which often coincide.{}",
                only(PALETTE.len(), self.policies.len(), "policies")
            )
        };

        let steady = shown().flat_map(|(index, (runs, curves))| {
            let mut points: Vec<_> = runs
                .iter()
                .zip(curves)
                .filter_map(|(run, curves)| {
                    Some((run.experiment.steady_from().and(run.delta)?.recip(), curves))
                })
                .collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let theory = points
                .iter()
                .filter_map(|(at, curves)| Some((*at, curves.theory.last()?.1)));
            let dots = points.iter().filter_map(|(at, curves)| {
                curves
                    .simulated
                    .last()
                    .map(|&(_, error, spread)| (*at, error, spread))
            });
            [
                Series::new(runs[0].name, colour(index), mark(&runs[0]), theory),
                Curves::dots(colour(index), dots),
            ]
        });
        let mut steady = Chart::new(
            Axis::linear("1/δ"),
            Axis::log10("steady error, mean over agents"),
            steady,
        );
        let span = steady.series[0].points.clone();
        steady.series.extend(self.target.map(|target| {
            Series::new(
                "target for the worst agent",
                INK,
                Mark::Dashed,
                span.iter().map(|point| (point.0, target)),
            )
        }));

        let longest = (0..each)
            .max_by_key(|&index| {
                (
                    self.curves[index].theory.len().min(2),
                    self.runs[index].experiment.steps(),
                )
            })
            .unwrap_or(0);
        let run = &self.runs[longest];
        let over_time = shown().flat_map(|(index, (runs, curves))| {
            let Curves {
                theory,
                simulated,
                traced,
            } = &curves[longest];
            let line = if theory.is_empty() { traced } else { theory }.clone();
            [
                Series::new(runs[0].name, colour(index), mark(&runs[0]), line),
                Curves::dots(colour(index), simulated.iter().copied()),
            ]
        });
        let over_time = Chart {
            events: run
                .experiment
                .changes()
                .take(100)
                .map(|step| step as f64)
                .collect(),
            ..Chart::new(
                Axis::linear("step"),
                Axis::log10("error, mean over agents"),
                over_time,
            )
        };
        let title = run.delta.map_or("Error over time".to_owned(), |delta| {
            format!("Error over time at δ = {delta}")
        });
        let changes = if over_time.events.is_empty() {
            ""
        } else {
            " Upright lines mark changes of the truth."
        };

        let exponents = Exponents::new(self.population, run.experiment.last_stretch().truth);
        let bar = |(index, named): (usize, &NamedPolicy)| {
            (
                named.name.clone(),
                vec![(
                    exponents
                        .limiting(&named.policy.perron().shares)
                        .exponent
                        .value,
                    colour(index),
                )],
            )
        };
        let rows: Vec<_> = self
            .policies
            .iter()
            .take(PALETTE.len())
            .enumerate()
            .map(bar)
            .collect();
        vec![
            Figure::new(
                "steady-error",
                "Steady error against 1/δ",
                &key(self.curves.iter().any(|curves| !curves.theory.is_empty())),
                steady
                    .svg()
                    .filter(|_| steady.series.iter().any(|series| series.points.len() > 1)),
            ),
            Figure::new(
                "error-over-time",
                &title,
                &(key(!self.curves[longest].theory.is_empty()) + changes),
                over_time.svg(),
            ),
            Figure::new(
                "exponents",
                "Exponents against the ceiling",
                "The error falls as exp(−Φ/δ), so longer is better.",
                bars(
                    "error exponent Φ",
                    &rows,
                    &[],
                    Some(("ceiling", exponents.ceiling())),
                ),
            ),
        ]
    }
}
