//! Events, as `detect` and `fit` report them.

use folkmoot::detect::{Events, per_day};
use serde::Serialize;

use crate::phrases::{counted, duration, percent, rough};
use crate::training::is_normal_label;

/// The events of a table, and how one agent followed them.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct EventSummary {
    /// The label that is no event.
    pub resting: String,
    /// The time that the labelled rows cover, less any long gaps, if their times are dates.
    pub watched_seconds: Option<f64>,
    /// The agent that missed most, and then had most false alarms. `None` if all must agree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Events,
}

impl EventSummary {
    /// A line on the events, and one on the false alarms.
    pub fn lines(&self) -> [String; 2] {
        let Events { caught, missed, .. } = self.figures;
        let resting = &self.resting;
        let mut events = format!("Events (spells other than `{resting}`): ");
        if caught + missed == 0 {
            events += "none";
        } else {
            events += &format!("{caught} caught, {missed} missed");
        }
        if let Some(delay) = delay(&self.figures) {
            events += &format!("; mean delay {delay}");
        }

        // One false alarm may last for days, which a count would hide.
        let mut false_alarms = false_alarm_line(self.figures.false_alarms, self.watched_seconds);
        if let Some(rate) = self.figures.false_alarm_rate.filter(|&rate| rate > 0.0) {
            false_alarms += &format!(
                "; {} of the `{resting}` rows were taken for events",
                percent(rate)
            );
        }
        [events, false_alarms]
    }
}

/// Such as "False alarms: 3 in 36 h, or 2 a day".
pub(crate) fn false_alarm_line(count: u64, watched_seconds: Option<f64>) -> String {
    let watched = watched_seconds.unwrap_or(0.0);
    match per_day(count, watched) {
        Some(_) if count == 0 => format!("False alarms: 0 in {}", duration(watched)),
        Some(rate) => format!(
            "False alarms: {count} in {}, or {} a day",
            duration(watched),
            rough(rate)
        ),
        None => format!("False alarms: {count}"),
    }
}

/// Such as "2.5 rows (75 s)", if any event was caught.
pub(crate) fn delay(events: &Events) -> Option<String> {
    let rows = match events.delay_rows? {
        1.0 => counted(1, "row"),
        rows => format!("{} rows", rough(rows)),
    };
    match events.delay_seconds {
        Some(seconds) => Some(format!("{rows} ({})", duration(seconds))),
        None => Some(rows),
    }
}

/// The label that is no event: one that says all is well, or else the first of the commonest.
pub(crate) fn resting_label(labels: &[String], rows_of: impl Fn(usize) -> u64) -> usize {
    let rank = |&label: &usize| (is_normal_label(&labels[label], &[]), rows_of(label));
    (0..labels.len()).rev().max_by_key(rank).unwrap_or(0)
}
