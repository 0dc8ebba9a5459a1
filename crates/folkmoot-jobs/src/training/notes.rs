//! What the user is told of a fit.

use folkmoot::detect::likelihood::DEFAULT_FAMILY;
use folkmoot::detect::{FEW_ROWS, Findings, Fitted, MIN_TABLE_ROWS};
use folkmoot::{Setting, message, short_list};
use folkmoot_files::names::quoted;
use folkmoot_files::table::is_missing;

use crate::notes::Notes;
use crate::phrases::percent;

/// False alarms are far above the rate that was asked for when they are this many times it.
const DRIFT_FACTOR: f64 = 3.0;

/// `is_family_given` is whether the user chose the kind of model.
pub(super) fn note_findings(
    fitted: &Fitted,
    is_family_given: bool,
    false_alarms: f64,
    notes: &mut Notes,
) {
    if fitted.model.is_alarm() {
        note_false_alarms(fitted, false_alarms, notes);
    } else {
        note_classes(fitted, notes);
    }

    let findings = &fitted.findings;
    if findings.is_shuffled && is_family_given {
        notes.push(
            "The label changes so often that the training rows look shuffled. Tables need rows in \
             order of time, and so do the relay and the check for stuck sensors.",
        );
    } else if findings.is_shuffled {
        notes.push(
            "The label changes so often that the training rows look shuffled, so Gaussians were \
             fitted. Rows in order of time give a more accurate model.",
        );
    } else if !is_family_given
        && fitted.model.family() != DEFAULT_FAMILY
        && !fitted.model.is_alarm()
    {
        let is_small = fitted.class_rows.iter().sum::<usize>() < MIN_TABLE_ROWS;
        let size = if is_small { "small" } else { "large" };
        notes.push(format!(
            "The training data are too {size} for tables, so Gaussians were fitted."
        ));
    }
    if findings.is_too_wide {
        notes.push(message!(
            "There are too many columns to fit together, so each agent was fitted alone, as by ",
            Setting::switch("private"),
            "."
        ));
    }
    note_columns(findings, notes);
}

fn note_false_alarms(fitted: &Fitted, asked: f64, notes: &mut Notes) {
    let rows = fitted.class_rows[0];
    if asked * (rows as f64) < 1.0 {
        notes.push(format!(
            "{rows} normal rows are too few to show a rate of false alarms as low as {asked}."
        ));
    }

    let Some(late) = fitted.findings.late_false_alarms else {
        return;
    };
    if late > DRIFT_FACTOR * asked {
        notes.push(format!(
            "False alarms in the last third of the normal rows are far above the {} asked for. \
             These rows drift, so expect as many, or train on rows that cover all normal \
             conditions.",
            percent(asked)
        ));
    }
}

/// An alarm's rate on held-out rows, for a command that does not show it otherwise.
pub(crate) fn late_rate_note(findings: &Findings) -> Option<String> {
    let late = percent(findings.late_false_alarms?);
    Some(format!(
        "Fitted to the first two thirds of the normal rows, the alarm sounds on {late} of the rest."
    ))
}

fn note_classes(fitted: &Fitted, notes: &mut Notes) {
    for name in fitted.model.hypotheses() {
        if is_missing(name) {
            notes.push(message!(
                "The label `{name}` was taken as a class; if it means that a row has no label, \
                 give ",
                Setting::text("missing", name),
                "."
            ));
        }
    }

    let mut rare = Vec::new();
    for (name, &rows) in fitted.model.hypotheses().iter().zip(&fitted.class_rows) {
        if rows < FEW_ROWS {
            rare.push(format!("`{name}` ({rows})"));
        }
    }
    if !rare.is_empty() {
        notes.push(format!(
            "Labels with under {FEW_ROWS} training rows are fitted poorly: {}.",
            short_list(rare)
        ));
    }
}

fn note_columns(findings: &Findings, notes: &mut Notes) {
    if !findings.error_codes.is_empty() {
        let codes = findings
            .error_codes
            .iter()
            .map(|code| format!("{} in `{}` ({} rows)", code.value, code.column, code.rows));
        let codes = short_list(codes);
        notes.push(format!(
            "These look like error codes, and count as missing: {codes}."
        ));
    }

    let constant = &findings.constant_columns;
    if !constant.is_empty() {
        notes.push(format!(
            "Columns that never vary in training give no evidence: {}.",
            quoted(constant)
        ));
    }

    let outliers = &findings.outliers;
    if !outliers.is_empty() {
        let counts = outliers
            .iter()
            .map(|(column, count)| format!("{count} in `{column}`"));
        let counts = short_list(counts);
        notes.push(format!("Training left out outliers: {counts}."));
    }
}
