//! Lines, points and bands on two axes.

use crate::Axis;
use crate::canvas::{Canvas, MUTED, RULE, WIDTH, shortened, text_width};

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// A line.
    Line,
    /// A dashed line.
    Dashed,
    /// Dots, each with a bar if it has a spread.
    Dots,
    /// The area of its spread.
    Band,
}

/// One thing in a chart. A point that is not finite is left out, and breaks a line.
#[derive(Debug, Clone)]
pub struct Series {
    /// Its name in the legend, or empty to leave it out.
    pub name: String,
    /// Its colour.
    pub colour: &'static str,
    /// How it is drawn.
    pub mark: Mark,
    /// Its points.
    pub points: Vec<(f64, f64)>,
    /// The low and high end at each point, or nothing.
    pub spread: Vec<(f64, f64)>,
}

impl Series {
    /// A series with no spread.
    pub fn new(
        name: impl Into<String>,
        colour: &'static str,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self {
            name: name.into(),
            colour,
            mark,
            points: points.into_iter().collect(),
            spread: Vec::new(),
        }
    }
}

/// Series on two axes.
#[derive(Debug, Clone)]
pub struct Chart {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The series, back to front.
    pub series: Vec<Series>,
    /// Where to draw upright dashed lines.
    pub events: Vec<f64>,
}

fn is_finite(&(x, y): &(f64, f64)) -> bool {
    x.is_finite() && y.is_finite()
}

impl Chart {
    /// A chart with no events.
    pub fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self {
            x,
            y,
            series: series.into_iter().collect(),
            events: Vec::new(),
        }
    }

    /// The image, or `None` if it would be empty.
    pub fn svg(&self) -> Option<String> {
        let points = self
            .series
            .iter()
            .flat_map(|series| &series.points)
            .filter(|point| is_finite(point));
        points.clone().next()?;
        let ends = self
            .series
            .iter()
            .flat_map(|series| &series.spread)
            .flat_map(|&(low, high)| [low, high]);
        let (x, y) = (
            self.x.fitted(points.clone().map(|point| point.0)),
            self.y.fitted(points.map(|point| point.1).chain(ends)),
        );
        let left = 32.0
            + y.ticks
                .iter()
                .map(|(_, text)| text_width(text))
                .fold(0.0, f64::max);
        let (across, up, mut canvas) = ([left, WIDTH - 20.0], [262.0, 12.0], Canvas::default());
        for (value, text) in &y.ticks {
            canvas.line(
                &[
                    (left - 4.0, y.place(*value, up)),
                    (across[1], y.place(*value, up)),
                ],
                RULE,
                1.0,
                false,
            );
            canvas.text((left - 7.0, y.place(*value, up) + 4.0), "end", text, "");
        }
        x.draw_across(&mut canvas, &self.x.label, across, up);
        canvas.upright_text((15.0, 137.0), "middle", &shortened(&self.y.label, 260.0));
        canvas.line(
            &[(left, up[1]), (left, up[0]), (across[1], up[0])],
            MUTED,
            1.0,
            false,
        );
        self.events.iter().for_each(|&at| {
            canvas.line(&up.map(|end| (x.place(at, across), end)), MUTED, 1.2, true)
        });

        let place = |(at, value): (f64, f64)| (x.place(at, across), y.place(value, up));
        for Series {
            colour,
            mark,
            points,
            spread,
            ..
        } in &self.series
        {
            // A bar that reaches zero on a log axis runs to the edge.
            let spans = points
                .iter()
                .zip(spread)
                .filter(|(point, _)| is_finite(point));
            let spans: Vec<_> = spans
                .map(|(&(at, _), &(low, high))| {
                    [low, high]
                        .map(|end| place((at, end)))
                        .map(|(x, y)| (x, y.min(up[0])))
                })
                .collect();
            match mark {
                Mark::Band => canvas.area(
                    &spans
                        .iter()
                        .map(|span| span[0])
                        .chain(spans.iter().rev().map(|span| span[1]))
                        .collect::<Vec<_>>(),
                    colour,
                ),
                Mark::Dots => {
                    spans
                        .iter()
                        .for_each(|span| canvas.line(span, colour, 1.2, false));
                    points
                        .iter()
                        .filter(|point| is_finite(point))
                        .for_each(|&point| canvas.circle(place(point), 2.6, colour, "none"));
                }
                Mark::Line | Mark::Dashed => {
                    for run in points.split(|point| !is_finite(point)) {
                        match &run.iter().copied().map(place).collect::<Vec<_>>()[..] {
                            [] => {}
                            &[alone] => canvas.circle(alone, 2.6, "none", colour),
                            run => canvas.line(run, colour, 1.4, *mark == Mark::Dashed),
                        }
                    }
                }
            }
        }
        let height = canvas.legend(
            301.0,
            self.series.iter().map(|series| {
                (
                    series.name.as_str(),
                    series.colour,
                    series.mark == Mark::Dashed,
                )
            }),
        );
        Some(canvas.finish(height))
    }
}
