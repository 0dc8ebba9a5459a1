//! The figures of `tune`.

use folkmoot_report::{Axis, Chart, Figure, Mark, PALETTE, Series, colour};

use crate::tune::{Results, RunResult};

pub(crate) fn figures(results: &Results) -> Vec<Option<Figure>> {
    let chart = |label: &str, value: fn(&RunResult) -> f64| {
        let line = |(index, runs): (usize, &[RunResult])| {
            let mut points: Vec<_> = runs
                .iter()
                .map(|run| (run.delta.log10(), value(run)))
                .collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            [
                Series::new(&runs[0].policy, colour(index), Mark::Line, points.clone()),
                Series::new("", colour(index), Mark::Dots, points),
            ]
        };
        let lines = results
            .runs
            .chunk_by(|a, b| a.policy == b.policy)
            .take(PALETTE.len())
            .enumerate()
            .flat_map(line);
        Chart {
            events: vec![results.best.run.delta.log10()],
            ..Chart::new(Axis::log10("step size δ"), Axis::linear(label), lines)
        }
        .svg()
    };
    let accuracy = chart("balanced accuracy, %", |run| {
        100.0 * run.worst_balanced_accuracy
    });
    vec![
        Figure::new(
            "accuracy",
            "Accuracy against the step size",
            "This is the worst agent's. The dashed line marks the best step size.",
            accuracy,
        ),
        Figure::new(
            "delay",
            "Delay against the step size",
            "Rows from a change to the first right decision, averaged over agents.",
            chart("delay in rows", |run| run.mean_delay.unwrap_or(f64::NAN)),
        ),
    ]
}
