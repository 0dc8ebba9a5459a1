//! Rows that sum up the others, as a spreadsheet's last row may.

use crate::table::sample::Sample;
use crate::table::words::is_missing;

/// What a spreadsheet has in place of a time in such a row.
const SUMMARY_WORDS: [&str; 7] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
];

/// For rounding: a share of a sum, or of the range that a mean lies in.
const TOLERANCE: f64 = 0.002;

pub fn is_summary_word(time: &str) -> bool {
    let word = time.trim_end_matches(':');
    SUMMARY_WORDS
        .iter()
        .any(|known| word.eq_ignore_ascii_case(known))
}

/// Whether a short table's last row has no time, and only sums or means of the rows above.
pub fn ends_in_totals(sample: &Sample, time: usize, width: usize) -> bool {
    if !sample.is_whole || sample.len() < 4 || !is_missing(sample.text(sample.len() - 1, time)) {
        return false;
    }

    let mut has_totals = false;
    for column in 0..width {
        let numbers = sample.numbers(column);
        let mut above: Vec<f64> = numbers.map(|each| each.unwrap_or(f64::NAN)).collect();
        let Some(last) = above.pop().filter(|last| !last.is_nan()) else {
            continue;
        };
        above.retain(|number| !number.is_nan());
        if !sums_up(last, &above) {
            return false;
        }
        has_totals |= above.iter().any(|&number| number != last);
    }
    has_totals
}

fn sums_up(last: f64, above: &[f64]) -> bool {
    let sum: f64 = above.iter().sum();
    let mean = sum / above.len() as f64;
    let least = above.iter().copied().fold(f64::INFINITY, f64::min);
    let most = above.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    (last - sum).abs() <= TOLERANCE * sum.abs() || (last - mean).abs() <= TOLERANCE * (most - least)
}
