//! The figures of `tune`.

use folkmoot_report::{Axis, Chart, Figure, Mark, PALETTE, Series, colour};

/// How one policy did at one step size, or the relay at one switching rate.
pub(crate) struct TuningPoint<'a> {
    pub policy: &'a str,
    pub is_relay: bool,
    /// The step size or the switching rate. Either says how soon the past is forgotten.
    pub pace: f64,
    /// The worst agent's balanced accuracy, from 0 to 1.
    pub accuracy: f64,
    /// The mean delay in rows, if the label ever changes.
    pub delay: Option<f64>,
}

/// The points of one policy must be next to each other.
pub(crate) fn figures(points: &[TuningPoint], best: &TuningPoint) -> Vec<Option<Figure>> {
    let accuracy = |point: &TuningPoint| 100.0 * point.accuracy;
    let delay = |point: &TuningPoint| point.delay.unwrap_or(f64::NAN);
    vec![
        Figure::new(
            "accuracy",
            "Accuracy against the step size",
            "This is the worst agent's. The dashed line marks the best run.",
            against_delta("balanced accuracy, %", accuracy, points, best),
        ),
        Figure::new(
            "delay",
            "Delay against the step size",
            "Rows from a change to the first right decision, averaged over agents.",
            against_delta("delay in rows", delay, points, best),
        ),
    ]
}

/// A dotted line for each policy.
fn against_delta(
    label: &str,
    value: fn(&TuningPoint) -> f64,
    points: &[TuningPoint],
    best: &TuningPoint,
) -> Option<String> {
    let by_policy = points.chunk_by(|a, b| a.policy == b.policy);
    let mut series = Vec::new();
    for (index, own) in by_policy.take(PALETTE.len()).enumerate() {
        let mut curve: Vec<(f64, f64)> = own
            .iter()
            .map(|point| (point.pace.log10(), value(point)))
            .collect();
        // The user may list step sizes in any order.
        curve.sort_by(|(a, _), (b, _)| a.total_cmp(b));

        let colour = colour(index);
        series.push(Series::new(
            own[0].policy,
            colour,
            Mark::Line,
            curve.clone(),
        ));
        series.push(Series::new("", colour, Mark::Dots, curve));
    }

    let has_relay = points.iter().any(|point| point.is_relay);
    let across = if has_relay {
        "step size δ, or the relay's switching rate"
    } else {
        "step size δ"
    };
    let mut chart = Chart::new(Axis::log10(across), Axis::linear(label), series);
    chart.events = vec![best.pace.log10()];
    chart.svg()
}
