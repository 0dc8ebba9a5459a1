//! What a column's training readings show of its sensor: its error codes, range and longest run.

use super::statistics::{Weighted, largest, weighted_quantiles};
use super::training::{ErrorCode, Findings, Training, TrainingColumn};
use super::watch::{FAR_WIDTHS, Limits, is_beyond};

/// The error codes that are looked for at each end of a column's values.
const MAX_CODES_A_SIDE: usize = 2;
/// A value is an error code only beside at least this many distinct others.
const MIN_DISTINCT: usize = 10;
/// A column is stuck past this multiple of its longest run in training, but not within `MIN_RUN`.
const RUN_FACTOR: u32 = 3;
const MIN_RUN: u32 = 20;

/// One column, as training shows it.
pub(super) struct Survey {
    pub limits: Limits,
    /// Its 1% and 99% quantiles, with every class counting alike. They are 0 if it has no readings.
    pub central: [f64; 2],
}

/// All the rows that have one value.
#[derive(Clone, Copy)]
struct Distinct {
    value: f64,
    weight: f64,
    rows: usize,
}

impl Survey {
    /// Adds the column's error codes to the findings.
    pub fn of(column: &TrainingColumn, training: &Training, findings: &mut Findings) -> Self {
        let all = distinct_values(&column.readings, &training.weights);
        let [below, above] = count_codes(&all, &column.readings, training);
        let values = &all[below..all.len() - above];

        let mut limits = Limits::default();
        for code in all[..below].iter().chain(&all[all.len() - above..]) {
            limits.error_codes.push(code.value);
            findings.error_codes.push(ErrorCode {
                column: column.name.clone(),
                value: code.value,
                rows: code.rows,
            });
        }

        // One wild reading in training must not hide all later ones.
        let central = central(values);
        let is_usual =
            |value: &f64| central[0] == central[1] || !is_beyond(*value, central, FAR_WIDTHS);
        let mut usual = values.iter().map(|each| each.value).filter(is_usual);
        if let Some(least) = usual.next() {
            limits.range = Some([least, usual.next_back().unwrap_or(least)]);
        }

        // Shuffled rows do not show how long a sound sensor may rest.
        if !training.looks_shuffled() {
            let runs = Runs::of(&column.readings, &limits);
            limits.stuck_after = Some(runs.longest.saturating_mul(RUN_FACTOR).max(MIN_RUN));
            limits.rests_at = resting_values(values, &column.readings, runs.changes, training);
        }
        Self { limits, central }
    }
}

/// In rising order.
fn distinct_values(readings: &[f64], weights: &[f64]) -> Vec<Distinct> {
    let mut sorted = Vec::with_capacity(readings.len());
    for (&value, &weight) in readings.iter().zip(weights) {
        if !value.is_nan() {
            sorted.push(Weighted { value, weight });
        }
    }
    sorted.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));

    let groups = sorted.chunk_by(|a, b| a.value == b.value);
    let distinct = groups.map(|group| Distinct {
        value: group[0].value,
        weight: group.iter().map(|each| each.weight).sum(),
        rows: group.len(),
    });
    distinct.collect()
}

fn central(values: &[Distinct]) -> [f64; 2] {
    let weighted = |&Distinct { value, weight, .. }| Weighted { value, weight };
    let values: Vec<Weighted> = values.iter().map(weighted).collect();
    let quantiles = weighted_quantiles(&values, &[0.01, 0.99]);
    quantiles.try_into().unwrap_or_default()
}

/// How many of the least values, and how many of the greatest, are error codes.
///
/// A code is one exact value other than 0 that is repeated, lies far outside the rest, and marks
/// no class. Codes hide each other, so several are tried together, the most first.
fn count_codes(values: &[Distinct], readings: &[f64], training: &Training) -> [usize; 2] {
    let could_be_code = |each: &&Distinct| {
        each.rows > 1 && each.value != 0.0 && !marks_a_class(each.value, readings, training)
    };
    let lowest = values.iter().take(MAX_CODES_A_SIDE);
    let highest = values.iter().rev().take(MAX_CODES_A_SIDE);
    let most_below = lowest.take_while(could_be_code).count();
    let most_above = highest.take_while(could_be_code).count();

    let mut best = [0, 0];
    for below in 0..=most_below {
        for above in 0..=most_above {
            let is_more = below + above > best[0] + best[1];
            if !is_more || values.len() < below + above + MIN_DISTINCT {
                continue;
            }
            let end = values.len() - above;
            let rest = central(&values[below..end]);
            let mut codes = values[..below].iter().chain(&values[end..]);
            if rest[0] < rest[1] && codes.all(|code| is_beyond(code.value, rest, FAR_WIDTHS)) {
                best = [below, above];
            }
        }
    }
    best
}

/// Whether a value may be what some class really reads: only one class of several has it, or one
/// has it on most of its rows and another hardly ever.
fn marks_a_class(value: f64, readings: &[f64], training: &Training) -> bool {
    let shares = shares_by_class(value, readings, training);
    let is_confined = shares.len() > 1 && shares.iter().filter(|&&share| share > 0.0).count() == 1;
    let most = largest(&shares);
    is_confined || (most > 0.5 && shares.iter().any(|&share| share < 0.1 * most))
}

/// The share of each class's rows that have a value.
fn shares_by_class(value: f64, readings: &[f64], training: &Training) -> Vec<f64> {
    let mut shares = vec![0.0; training.hypotheses()];
    for (&reading, label) in readings.iter().zip(training.labels) {
        if let Some(class) = *label
            && reading == value
        {
            shares[class] += 1.0 / training.class_rows[class] as f64;
        }
    }
    shares
}

/// The stretches in which a column repeats one reading.
#[derive(Default)]
struct Runs {
    longest: u32,
    changes: usize,
}

impl Runs {
    fn of(readings: &[f64], limits: &Limits) -> Self {
        let mut runs = Self::default();
        let mut last = f64::NAN;
        let mut run = 0;
        for &reading in readings {
            if limits.without_code(reading).is_nan() {
                continue;
            }
            if reading != last && run > 0 {
                runs.changes += 1;
                run = 0;
            }
            run += 1;
            runs.longest = runs.longest.max(run);
            last = reading;
        }
        runs
    }
}

/// A column of two values, such as a door contact, may rightly rest at either for weeks. But if it
/// changes far more often than the label, as a motion sensor does, its rarer value is a pulse.
fn resting_values(
    values: &[Distinct],
    readings: &[f64],
    changes: usize,
    training: &Training,
) -> Vec<f64> {
    match values {
        [first, second] if changes > 2 * training.changes => {
            let commoner = if first.rows >= second.rows {
                first
            } else {
                second
            };
            vec![commoner.value]
        }
        [_] | [_, _] => values.iter().map(|each| each.value).collect(),
        _ => fault_values(values, readings, training),
    }
}

/// The values that mark a class, as a flow of exactly 0 marks a tripped pump. Such a fault may last
/// far longer than it did in training. The commonest class is taken to be no fault.
fn fault_values(values: &[Distinct], readings: &[f64], training: &Training) -> Vec<f64> {
    let class_rows = &training.class_rows;
    let commonest = (0..class_rows.len())
        .rev()
        .max_by_key(|&class| class_rows[class]);
    let half_a_class = 0.5 / class_rows.len() as f64;

    let mut marks = Vec::new();
    for candidate in values.iter().filter(|each| each.weight > half_a_class) {
        let shares = shares_by_class(candidate.value, readings, training);
        if largest(&shares) > 0.5 && commonest.is_none_or(|class| shares[class] <= 0.5) {
            marks.push(candidate.value);
        }
    }
    marks
}
