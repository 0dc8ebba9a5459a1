//! Ticks at round numbers.

/// A log axis of up to this many decades has ticks at 2 and 5 too.
const MAX_DIVIDED_DECADES: f64 = 2.5;

pub(crate) struct Tick {
    pub value: f64,
    pub text: String,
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

pub(crate) fn linear_ticks(low: f64, high: f64) -> Vec<Tick> {
    let mut ticks = Vec::new();
    for value in multiples(round_step(high - low), low, high) {
        let text = number(value);
        ticks.push(Tick { value, text });
    }
    ticks
}

pub(crate) fn log_ticks(low: f64, high: f64) -> Vec<Tick> {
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

pub(crate) fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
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
