//! Ranges, and the panel that they span.

use crate::calendar::{self, DAY};
use crate::canvas::{BASELINE, Canvas, Stroke, WIDTH};
use crate::text::{max_width, shortened, text_width};
use crate::ticks::{Tick, linear_ticks, log_ticks};

/// How far a tick sticks out of its panel.
const TICK_LENGTH: f64 = 4.0;
/// The fewest decades on a log axis. That is enough to hold two ticks.
const MIN_DECADES: f64 = 0.8;

/// An axis of a chart.
#[derive(Debug, Clone)]
pub struct Axis {
    label: String,
    kind: Kind,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    Linear,
    Logarithmic,
    Time,
}

impl Axis {
    /// An ordinary axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            kind: Kind::Linear,
        }
    }

    /// An axis whose values are given as logs to base 10, so that it has no floor.
    ///
    /// A zero is −∞, and is left out.
    pub fn log10(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            kind: Kind::Logarithmic,
        }
    }

    /// An axis whose values are seconds since 1970, and whose ticks are dates and times in UTC.
    pub fn time(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            kind: Kind::Time,
        }
    }

    /// A range that holds the finite values, with round ticks.
    pub(crate) fn fitted(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let (low, high) = finite_range(values).unwrap_or((0.0, 1.0));
        let length = high - low;

        // Values that differ only by rounding are one value, which needs a range around it.
        let min_length = match self.kind {
            Kind::Logarithmic => MIN_DECADES,
            // Ticks are at least a second apart.
            Kind::Time if length > 0.0 => 2.0,
            Kind::Time => 3.0 * DAY,
            Kind::Linear if length > 1e-9 * high.abs() => 0.0,
            Kind::Linear => (0.2 * high.abs()).max(1e-3),
        };
        let margin = (0.03 * length).max(0.5 * (min_length - length));
        let low = low - margin;
        let high = high + margin;

        let ticks = match self.kind {
            Kind::Linear => linear_ticks(low, high),
            Kind::Logarithmic => log_ticks(low, high),
            Kind::Time => calendar::ticks(low, high),
        };
        let label = match (self.kind, calendar::only_day(low, high)) {
            (Kind::Time, Some(day)) => format!("{}, on {day}", self.label),
            _ => self.label.clone(),
        };
        Scale {
            label,
            low,
            high,
            ticks,
        }
    }
}

/// The least and the greatest of the finite values, if there are any.
pub(crate) fn finite_range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let mut finite = values.into_iter().filter(|value| value.is_finite());
    let mut low = finite.next()?;
    let mut high = low;
    for value in finite {
        low = low.min(value);
        high = high.max(value);
    }
    Some((low, high))
}

/// An axis that has been fitted to some values.
pub(crate) struct Scale {
    label: String,
    low: f64,
    high: f64,
    ticks: Vec<Tick>,
}

impl Scale {
    /// The width of the widest tick's text.
    pub fn tick_width(&self) -> f64 {
        max_width(self.ticks.iter().map(|tick| &tick.text))
    }

    /// Where a value falls between the pixels of the two ends.
    fn place(&self, value: f64, start: f64, end: f64) -> f64 {
        start + (end - start) * (value - self.low) / (self.high - self.low)
    }
}

/// The part of a figure in which data are drawn.
pub(crate) struct Panel {
    pub left: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Panel {
    /// Every panel ends here, which leaves room for half of the last tick's text.
    pub const RIGHT: f64 = WIDTH - 20.0;

    /// Where a value falls on a horizontal scale.
    pub fn x(&self, scale: &Scale, value: f64) -> f64 {
        scale.place(value, self.left, Self::RIGHT)
    }

    /// Where a value falls on a vertical scale.
    pub fn y(&self, scale: &Scale, value: f64) -> f64 {
        scale.place(value, self.bottom, self.top)
    }

    /// Where a legend can start, below the horizontal axis and its label.
    pub fn legend_top(&self) -> f64 {
        self.bottom + 39.0
    }

    /// Draws a horizontal scale's grid lines, and its ticks and label below the panel.
    pub fn draw_x_axis(&self, canvas: &mut Canvas, scale: &Scale) {
        let mut free_from = 0.0;
        for tick in &scale.ticks {
            let x = self.x(scale, tick.value);
            let line = [(x, self.top), (x, self.bottom + TICK_LENGTH)];
            canvas.line(&line, Stroke::GRID);

            // A text that would touch the one before it, or the edge, is left out.
            let half_width = 0.5 * text_width(&tick.text);
            if x - half_width >= free_from && x + half_width <= WIDTH {
                canvas.text((x, self.bottom + 18.0), "middle", &tick.text);
                free_from = x + half_width + 6.0;
            }
        }

        let label = shortened(&scale.label, Self::RIGHT - self.left);
        let middle = 0.5 * (self.left + Self::RIGHT);
        canvas.text((middle, self.bottom + 37.0), "middle", &label);
    }

    /// Draws a vertical scale's grid lines, and its ticks to the left of the panel.
    pub fn draw_y_ticks(&self, canvas: &mut Canvas, scale: &Scale) {
        for tick in &scale.ticks {
            let y = self.y(scale, tick.value);
            let line = [(self.left - TICK_LENGTH, y), (Self::RIGHT, y)];
            canvas.line(&line, Stroke::GRID);
            canvas.text((self.left - 7.0, y + BASELINE), "end", &tick.text);
        }
    }

    /// Writes a vertical scale's label at the figure's left edge.
    pub fn draw_y_label(&self, canvas: &mut Canvas, scale: &Scale) {
        let label = shortened(&scale.label, self.bottom - self.top + 10.0);
        let middle = 0.5 * (self.top + self.bottom);
        canvas.vertical_text((15.0, middle), "middle", &label);
    }
}
