//! Numbers as a person reads them.

/// A share as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A number to about six digits.
pub fn significant(value: f64) -> String {
    // Going through text rounds to significant digits, whatever the size.
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// A number to two digits, or whole if it has more.
pub(crate) fn rough(value: f64) -> String {
    if value >= 10.0 {
        return format!("{value:.0}");
    }
    let rounded: f64 = format!("{value:.1e}").parse().unwrap_or(value);
    rounded.to_string()
}

/// Seconds in the largest unit of which they make at least two.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "h"), (60.0, "min")];
    let fitting = units.into_iter().find(|(size, _)| seconds >= 2.0 * size);
    let (size, unit) = fitting.unwrap_or((1.0, "s"));
    format!("{} {unit}", rough(seconds / size))
}

/// A probability to three digits, from its log to base 10. It may be too small for an `f64`.
pub fn probability(log10: f64) -> String {
    if log10 >= -3.0 || log10 == f64::NEG_INFINITY {
        let value = 10_f64.powf(log10);
        let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
        return rounded.to_string();
    }

    // A mantissa above 9.995 would be shown as 10.00. The shift, log10(10 / 9.995), carries it.
    let exponent = (log10 + 2.2e-4).floor();
    let mantissa = 10_f64.powf(log10 - exponent);
    format!("{mantissa:.2}e{exponent}")
}

/// "low to high", or one of them if they read the same.
pub fn span([low, high]: [String; 2]) -> String {
    if low == high {
        low
    } else {
        format!("{low} to {high}")
    }
}

/// A count with its noun, as in "1 row" and "2 rows".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
