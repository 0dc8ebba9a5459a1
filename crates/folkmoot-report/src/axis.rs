//! Ranges and ticks, and the panel that they span.

use crate::canvas::{BASELINE, Canvas, Stroke, WIDTH};
use crate::text::{max_width, shortened, text_width};

/// How far a tick sticks out of its panel.
const TICK_LENGTH: f64 = 4.0;
/// The fewest decades on a log axis. That is enough to hold two ticks.
const MIN_DECADES: f64 = 0.8;
/// A log axis of up to this many decades has ticks at 2 and 5 too.
const MAX_DIVIDED_DECADES: f64 = 2.5;

/// An axis of a chart.
#[derive(Debug, Clone)]
pub struct Axis {
    label: String,
    logarithmic: bool,
}

impl Axis {
    /// An ordinary axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            logarithmic: false,
        }
    }

    /// An axis whose values are given as logs to base 10, so that it has no floor.
    ///
    /// A zero is −∞, and is left out.
    pub fn log10(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            logarithmic: true,
        }
    }

    /// A range that holds the finite values, with round ticks.
    pub(crate) fn fitted(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let (low, high) = finite_range(values).unwrap_or((0.0, 1.0));
        let length = high - low;

        // Values that differ only by rounding are one value, which needs a range around it.
        let min_length = if self.logarithmic {
            MIN_DECADES
        } else if length > 1e-9 * high.abs() {
            0.0
        } else {
            (0.2 * high.abs()).max(1e-3)
        };
        let margin = (0.03 * length).max(0.5 * (min_length - length));
        let low = low - margin;
        let high = high + margin;

        let ticks = if self.logarithmic {
            log_ticks(low, high)
        } else {
            linear_ticks(low, high)
        };
        Scale {
            label: self.label.clone(),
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

struct Tick {
    value: f64,
    text: String,
}

impl Tick {
    /// The tick at `digit` × 10^`power` on a log axis.
    fn logarithmic(digit: f64, power: f64) -> Self {
        let text = if (-3.0..=4.0).contains(&power) {
            number(digit * 10_f64.powf(power))
        } else {
            format!("{digit}e{power}")
        };
        let value = power + digit.log10();
        Self { value, text }
    }
}

fn linear_ticks(low: f64, high: f64) -> Vec<Tick> {
    let mut ticks = Vec::new();
    for value in multiples(round_step(high - low), low, high) {
        let text = number(value);
        ticks.push(Tick { value, text });
    }
    ticks
}

fn log_ticks(low: f64, high: f64) -> Vec<Tick> {
    if high - low > MAX_DIVIDED_DECADES {
        let powers = multiples(round_step(high - low).max(1.0), low, high);
        return powers.map(|power| Tick::logarithmic(1.0, power)).collect();
    }

    let mut ticks = Vec::new();
    for power in low.floor() as i64..=high as i64 {
        for digit in [1.0, 2.0, 5.0] {
            let tick = Tick::logarithmic(digit, power as f64);
            if (low..=high).contains(&tick.value) {
                ticks.push(tick);
            }
        }
    }
    ticks
}

/// The least 1, 2 or 5 times a power of ten that divides a length into at most about six steps.
fn round_step(length: f64) -> f64 {
    let decade = 10_f64.powf((length / 6.0).log10().floor());
    for digit in [1.0, 2.0, 5.0, 10.0] {
        let step = digit * decade;
        if length / step <= 6.5 {
            return step;
        }
    }
    decade
}

fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let first = (low / step).ceil() as i64;
    let last = (high / step).floor() as i64;
    (first..=last).map(move |index| index as f64 * step)
}

/// A tick's value as text.
fn number(value: f64) -> String {
    // Twelve digits drop the noise in 3 × 0.1, and adding zero turns −0 into 0.
    let rounded = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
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
