//! What `forecast` tells the user besides its results.

use folkmoot::{Setting, message, short_list};
use folkmoot_files::names::quoted;
use folkmoot_files::table::Series;

use super::experts::Experts;
use super::results::{Results, ResumedForecast};
use super::scale::Scales;
use super::setup::Setup;
use crate::notes::Notes;
use crate::phrases::counted;
use crate::resume;

pub(super) fn add_all(notes: &mut Notes, results: &Results, setup: &Setup, table: &Series) {
    if let Some(state) = &results.state {
        resume::add_notes(notes, state.rows, table.has_time());
    }
    notes.extend(table.table.notes.iter().cloned());
    on_experts(notes, &setup.experts);
    on_unscored_rows(notes, results);
    if let Some(state) = &results.state {
        on_outcomes(notes, state);
    }
    on_values(notes, results);
    on_the_method(notes, results);
}

pub(super) fn on_scales(notes: &mut Notes, scales: &Scales, experts: &Experts) {
    let strays = quoted(scales.strays().map(|expert| &experts.names[expert]));
    if !strays.is_empty() {
        notes.push(message!(
            "These experts are nowhere near the outcome's scale, which makes the plain mean easy \
             to beat: {strays}. Correct their units, or if they are no forecasts give them to \
             ",
            Setting::named("ignore"),
            "."
        ));
    }
}

fn on_experts(notes: &mut Notes, experts: &Experts) {
    let joining = quoted(experts.joining());
    if !joining.is_empty() {
        notes.push(format!("These experts join: {joining}."));
    }
    let absent = quoted(experts.absent());
    if !absent.is_empty() {
        notes.push(format!("These experts are absent, and sleep: {absent}."));
    }
}

fn on_unscored_rows(notes: &mut Notes, results: &Results) {
    // Rows that were too old have a note of their own.
    let state = results.state.as_ref();
    let too_old = state.map_or(0, |state| state.rows.skipped_rows);
    let unscored = results.overall.rows - results.overall.scored_rows - too_old;
    if unscored > 0 {
        let rows = counted(unscored, "row");
        notes.push(format!(
            "Did not learn from {rows} with no outcome or no forecasts."
        ));
    }
}

fn on_outcomes(notes: &mut Notes, state: &ResumedForecast) {
    if state.late_outcomes > 0 {
        let rows = counted(state.late_outcomes, "row");
        notes.push(format!(
            "Outcomes have now come for {rows} forecast earlier."
        ));
    }
    if state.abandoned_rows > 0 {
        let rows = counted(state.abandoned_rows, "row");
        notes.push(format!("Forgot {rows} that never got an outcome."));
    }
    if state.changed_outcomes.rows > 0 {
        let changed = state.changed_outcomes.first.iter();
        let changes = short_list(changed.map(|change| {
            let row = change.row;
            format!("row {row} from {} to {}", change.learnt, change.now)
        }));
        notes.push(format!(
            "These outcomes were revised, and learning keeps their first values: {changes}."
        ));
    }
}

fn on_values(notes: &mut Notes, results: &Results) {
    if results.outliers.rows > 0 {
        let times = short_list(results.outliers.first.iter().map(|row| &row.time));
        notes.push(message!(
            "Outliers were scored but not learnt from, at {times}. If they are a code for no \
             value, such as -999, give it to ",
            Setting::named("missing"),
            ".",
        ));
    }
    if results.softened > 0 {
        let cells = counted(results.softened, "cell");
        notes.push(format!(
            "Forecasts of exactly 0 or 1 were mixed as 0.01 or 0.99 in {cells}."
        ));
    }
}

fn on_the_method(notes: &mut Notes, results: &Results) {
    let each_series = results.series.iter().map(|series| &series.scores);

    let lengths = each_series.clone().map(|scores| scores.scored_rows);
    let longest = lengths.max().unwrap_or(results.overall.scored_rows);
    if let Some(horizon) = results.method.horizon
        && longest > horizon
    {
        notes.push(message!(
            "There were {longest} rounds, past ",
            Setting::number("horizon", horizon),
            ", so the rate was too high."
        ));
    }

    let mut all_scores = each_series.chain([&results.overall]);
    let has_no_bound = all_scores.all(|scores| scores.bounds.is_empty());
    if results.method.loss_bound.is_some() && has_no_bound {
        notes.push(message!(
            "No regret bound applies: they need ",
            Setting::text("signal", "loss"),
            ", one run with no delay or sleeping, and symmetric weights or a fixed rate."
        ));
    }
}
