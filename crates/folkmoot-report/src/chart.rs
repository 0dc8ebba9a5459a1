//! Lines, points and bands on two axes.

use crate::axis::{Axis, Panel, Scale};
use crate::canvas::{Canvas, LegendEntry, Point, Stroke};
use crate::colours::MUTED;

const DOT_RADIUS: f64 = 2.6;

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
    /// The low and high end at each point, or nothing. A point with a NaN there has no spread.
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

    /// The same series with a low and a high end at each point.
    pub fn with_spread(mut self, spread: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.spread = spread.into_iter().collect();
        self
    }

    fn finite_points(&self) -> impl Iterator<Item = Point> {
        self.points.iter().copied().filter(is_finite)
    }

    fn legend_entry(&self) -> LegendEntry<'_> {
        match self.mark {
            Mark::Dashed => LegendEntry::dashed(&self.name, self.colour),
            Mark::Band => LegendEntry::area(&self.name, self.colour),
            Mark::Line | Mark::Dots => LegendEntry::solid(&self.name, self.colour),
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
        let plot = self.fitted()?;
        let mut canvas = Canvas::default();

        plot.draw_axes(&mut canvas);
        for &event in &self.events {
            plot.draw_event(&mut canvas, event);
        }
        for series in &self.series {
            plot.draw_series(&mut canvas, series);
        }

        let entries: Vec<_> = self.series.iter().map(Series::legend_entry).collect();
        let height = canvas.legend(plot.panel.legend_top(), &entries);
        Some(canvas.finish(height))
    }

    /// Scales that hold every point and spread, or `None` if there is no point to draw.
    fn fitted(&self) -> Option<Plot> {
        let mut xs = Vec::new();
        let mut ys = Vec::new();
        for series in &self.series {
            for (x, y) in series.finite_points() {
                xs.push(x);
                ys.push(y);
            }
            for &(low, high) in &series.spread {
                ys.extend([low, high]);
            }
        }
        if xs.is_empty() {
            return None;
        }

        let x = self.x.fitted(xs);
        let y = self.y.fitted(ys);
        let panel = Panel {
            left: 32.0 + y.tick_width(),
            top: 12.0,
            bottom: 262.0,
        };
        Some(Plot { panel, x, y })
    }
}

fn is_finite(&(x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}

/// A panel with its two scales.
struct Plot {
    panel: Panel,
    x: Scale,
    y: Scale,
}

impl Plot {
    /// From values to pixels.
    fn place(&self, (x, y): Point) -> Point {
        (self.panel.x(&self.x, x), self.panel.y(&self.y, y))
    }

    fn draw_axes(&self, canvas: &mut Canvas) {
        self.panel.draw_y_ticks(canvas, &self.y);
        self.panel.draw_x_axis(canvas, &self.x);
        self.panel.draw_y_label(canvas, &self.y);

        let Panel { left, top, bottom } = self.panel;
        let frame = [(left, top), (left, bottom), (Panel::RIGHT, bottom)];
        canvas.line(&frame, Stroke::solid(MUTED, 1.0));
    }

    fn draw_event(&self, canvas: &mut Canvas, event: f64) {
        let x = self.panel.x(&self.x, event);
        let line = [(x, self.panel.bottom), (x, self.panel.top)];
        canvas.line(&line, Stroke::dashed(MUTED, 1.2));
    }

    fn draw_series(&self, canvas: &mut Canvas, series: &Series) {
        let colour = series.colour;
        match series.mark {
            Mark::Line => self.draw_curve(canvas, series, Stroke::solid(colour, 1.4)),
            Mark::Dashed => self.draw_curve(canvas, series, Stroke::dashed(colour, 1.4)),
            Mark::Dots => {
                for bar in self.spread_bars(series) {
                    canvas.line(&bar, Stroke::solid(colour, 1.2));
                }
                for point in series.finite_points() {
                    canvas.circle(self.place(point), DOT_RADIUS, colour, "none");
                }
            }
            Mark::Band => {
                // The outline goes out along the low ends, and back along the high ones.
                let bars = self.spread_bars(series);
                let mut outline: Vec<Point> = bars.iter().map(|&[low, _]| low).collect();
                outline.extend(bars.iter().rev().map(|&[_, high]| high));
                canvas.area(&outline, colour);
            }
        }
    }

    fn draw_curve(&self, canvas: &mut Canvas, series: &Series, stroke: Stroke) {
        for unbroken in series.points.split(|point| !is_finite(point)) {
            let pixels: Vec<Point> = unbroken.iter().map(|&point| self.place(point)).collect();
            match pixels[..] {
                [] => {}
                // A line through one point would not show.
                [alone] => canvas.circle(alone, DOT_RADIUS, "none", series.colour),
                _ => canvas.line(&pixels, stroke),
            }
        }
    }

    /// The pixels of the low and the high end of the spread, at each point that is drawn.
    fn spread_bars(&self, series: &Series) -> Vec<[Point; 2]> {
        // Zero is infinitely far down a log axis, so a bar that reaches it stops at the edge.
        let place_end = |at: f64, value: f64| {
            let (x, y) = self.place((at, value));
            (x, y.min(self.panel.bottom))
        };

        let mut bars = Vec::new();
        for (point, &(low, high)) in series.points.iter().zip(&series.spread) {
            if is_finite(point) && !low.is_nan() && !high.is_nan() {
                let (at, _) = *point;
                bars.push([place_end(at, low), place_end(at, high)]);
            }
        }
        bars
    }
}
