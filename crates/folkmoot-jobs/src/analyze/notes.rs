//! What `analyze` tells a user besides its numbers.

use folkmoot::short_list;
use folkmoot::theory::Role;
use folkmoot_files::names::quoted;
use folkmoot_files::study::Study;

use super::results::{Results, RunExponents};
use crate::notes::Notes;
use crate::study::{OpenStudy, StudyRun};

/// Explains a policy's exponent, if it is 0 or infinite.
pub(super) fn note_exponent(
    notes: &mut Notes,
    study: &Study,
    policy: &str,
    exponents: &RunExponents,
) {
    let exponent = exponents.limiting.exponent;
    // Exponents do not depend on δ, so each of a policy's runs would say the same.
    if exponent.value == 0.0 {
        let truth = &study.hypotheses[exponents.truth];
        let rival = &study.hypotheses[exponents.limiting.hypothesis];
        let outcome = if exponent.drift < 0.0 {
            "wins"
        } else {
            "ties with it"
        };
        notes.push_once(format!(
            "Under `{policy}`, `{truth}` cannot be learnt: `{rival}` {outcome}."
        ));
    } else if exponent.value == f64::INFINITY {
        notes.push_once(format!(
            "Under `{policy}`, no evidence can outweigh the truth, so the exponent is infinite \
             (null)."
        ));
    }
}

/// Adds the notes on the study as a whole.
pub(super) fn note_study(
    notes: &mut Notes,
    open: &OpenStudy,
    runs: &[StudyRun],
    results: &Results,
) {
    note_roles(notes, results);
    note_unreliable_runs(notes, runs, results);
    if results.exponent_ceiling.is_infinite() {
        notes.push(
            "Some agent's evidence never opposes the truth, so the ceiling is infinite (null).",
        );
    }
    notes.extend(open.schedule_notes(runs));
    if open.study.classic {
        notes.push(
            "Exponents describe adaptive learning as delta tends to 0; the errors are the classic \
             run's.",
        );
    }
}

fn note_roles(notes: &mut Notes, results: &Results) {
    let mut misleading = Vec::new();
    let mut silent = Vec::new();
    for (name, role) in results.agents.iter().zip(&results.roles) {
        match role {
            Role::Misleading => misleading.push(name),
            Role::Silent => silent.push(name),
            Role::Informative => {}
        }
    }

    if !misleading.is_empty() {
        notes.push(format!(
            "These agents mislead, since on average their evidence does not favour the truth: {}.",
            quoted(misleading)
        ));
    }
    if !silent.is_empty() {
        notes.push(format!(
            "These agents have no evidence of their own, and only pass messages on: {}.",
            quoted(silent)
        ));
    }
}

fn note_unreliable_runs(notes: &mut Notes, runs: &[StudyRun], results: &Results) {
    let mut unreliable = Vec::new();
    for (run, result) in runs.iter().zip(&results.runs) {
        if !result.is_reliable() {
            unreliable.push(run.label());
        }
    }
    if !unreliable.is_empty() {
        notes.push(format!(
            "Do not trust the errors of these runs, where few observations carry the decision or \
             ties matter: {}.",
            short_list(unreliable)
        ));
    }
}
