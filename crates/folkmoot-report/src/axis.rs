//! Ranges and ticks.

use crate::canvas::{Canvas, RULE, WIDTH, shortened, text_width};

/// An axis of a chart.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(crate) label: String,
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

    /// An axis whose values are given as logs to base 10, so that it has no floor. A zero is −∞, and is left out.
    pub fn log10(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            logarithmic: true,
        }
    }

    /// A range that holds the finite values, with round ticks.
    pub(crate) fn fitted(&self, values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) = values
            .filter(|value| value.is_finite())
            .fold((f64::MAX, f64::MIN), |(low, high), value| {
                (low.min(value), high.max(value))
            });
        let (low, high) = if low > high { (0.0, 1.0) } else { (low, high) };
        let least = if self.logarithmic {
            0.8
        } else if high - low > 1e-9 * high.abs() {
            0.0
        } else {
            (0.2 * high.abs()).max(1e-3)
        };
        let margin = (0.03 * (high - low)).max(0.5 * (least - (high - low)));
        let (low, high) = (low - margin, high + margin);
        let decade = 10_f64.powf(((high - low) / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|digit| digit * decade)
            .into_iter()
            .find(|step| (high - low) / step <= 6.5)
            .unwrap_or(decade);
        let multiples = |step: f64| {
            ((low / step).ceil() as i64..=(high / step).floor() as i64)
                .map(move |index| index as f64 * step)
        };
        let ticks = if !self.logarithmic {
            multiples(step)
                .map(|value| (value, number(value)))
                .collect()
        } else if high - low > 2.5 {
            multiples(step.max(1.0))
                .map(|power| (power, power_of_ten(1.0, power)))
                .collect()
        } else {
            let all = (low.floor() as i64..=high as i64)
                .flat_map(|power| [1.0_f64, 2.0, 5.0].map(|digit| (digit, power as f64)));
            all.map(|(digit, power)| (power + digit.log10(), power_of_ten(digit, power)))
                .filter(|(at, _)| (low..=high).contains(at))
                .collect()
        };
        Scale { low, high, ticks }
    }
}

fn power_of_ten(digit: f64, power: f64) -> String {
    if (-3.0..=4.0).contains(&power) {
        number(digit * 10_f64.powf(power))
    } else {
        format!("{digit}e{power}")
    }
}

/// A tick's value without the digits that rounding added.
pub(crate) fn number(value: f64) -> String {
    let rounded = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

pub(crate) struct Scale {
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Where a value falls between the pixels of the two ends.
    pub fn place(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        start + (end - start) * (value - self.low) / (self.high - self.low)
    }

    /// Draws it below a panel, leaving out any label that would touch the one before.
    pub fn draw_across(
        &self,
        canvas: &mut Canvas,
        label: &str,
        across: [f64; 2],
        [bottom, top]: [f64; 2],
    ) {
        let mut free = 0.0;
        for (value, text) in &self.ticks {
            let (x, half) = (self.place(*value, across), 0.5 * text_width(text));
            canvas.line(&[(x, top), (x, bottom + 4.0)], RULE, 1.0, false);
            if x - half >= free && x + half <= WIDTH {
                canvas.text((x, bottom + 18.0), "middle", text, "");
                free = x + half + 6.0;
            }
        }
        canvas.text(
            (0.5 * (across[0] + across[1]), bottom + 37.0),
            "middle",
            &shortened(label, across[1] - across[0]),
            "",
        );
    }
}
