//! What `detect`'s report shows, and its tables.

use folkmoot::detect::Events;
use folkmoot_report::{Figure, Part, Table};

use super::health::SENSORS_NAMED;
use super::results::{AgentResult, Results};
use crate::events::delay;
use crate::figures::selection::only;
use crate::phrases::{duration, percent, rough};

const ROWS_SHOWN: usize = 12;

/// The first figure leads, and then come the tables, which are what a reader acts on.
pub(super) fn parts(results: &Results, figures: Vec<Option<Figure>>) -> Vec<Option<Part>> {
    let mut figures = figures.into_iter().map(|figure| figure.map(Part::Figure));
    let tables = [events(results), suspects(results), health(results)];

    let mut parts = vec![figures.next().flatten()];
    parts.extend(tables.map(|table| table.map(Part::Table)));
    parts.extend(figures);
    parts
}

fn table(
    title: &str,
    caption: String,
    header: &[&str],
    keys: usize,
    rows: Vec<Vec<String>>,
) -> Table {
    Table {
        title: title.to_owned(),
        caption,
        header: header.iter().map(|&name| name.to_owned()).collect(),
        keys,
        rows,
    }
}

/// The worst agent, and then the others.
fn events(results: &Results) -> Option<Table> {
    let summary = results.events.as_ref().filter(|_| results.has_decisions)?;
    let mut agents: Vec<&AgentResult> = results.agents.iter().collect();
    agents.sort_by_key(|agent| Some(&agent.name) != summary.agent.as_ref());
    let rows = agents.iter().take(ROWS_SHOWN);
    let rows = rows.filter_map(|agent| Some(events_row(&agent.name, agent.events.as_ref()?)));

    let mut caption = format!(
        "An event is a spell of one label other than {}, and is caught if it is decided at some \
         row. A false alarm is a spell of deciding such a label that meets no row with it. The \
         worst agent is first.",
        summary.resting
    );
    if let Some(watched) = summary.watched_seconds {
        caption += &format!(" The rows cover {}.", duration(watched));
    }
    caption += &only(ROWS_SHOWN, agents.len(), "agents");
    let header = ["agent", "caught", "missed", "false alarms", "mean delay"];
    Some(table("Events", caption, &header, 1, rows.collect()))
}

fn events_row(name: &str, events: &Events) -> Vec<String> {
    let mut false_alarms = events.false_alarms.to_string();
    if let Some(rate) = events.false_alarms_per_day {
        false_alarms += &format!(" ({} a day)", rough(rate));
    }
    vec![
        name.to_owned(),
        events.caught.to_string(),
        events.missed.to_string(),
        false_alarms,
        delay(events).unwrap_or_default(),
    ]
}

fn health(results: &Results) -> Option<Table> {
    if results.health.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    let by_condition = results.health.chunk_by(|a, b| a.condition == b.condition);
    for ailment in by_condition.flat_map(|alike| alike.iter().take(SENSORS_NAMED)) {
        rows.push(vec![
            ailment.name.clone(),
            ailment.condition.name().replace('_', " "),
            ailment.rows.to_string(),
            ailment.first.clone(),
            ailment.last.clone(),
        ]);
    }

    let caption = format!(
        "The sensors that were not sound. The notes say what was done about each.{}",
        only(rows.len(), results.health.len(), "findings")
    );
    let header = ["sensor", "condition", "rows", "first", "last"];
    Some(table("Health", caption, &header, 2, rows))
}

fn suspects(results: &Results) -> Option<Table> {
    let alarm = results
        .alarm
        .as_ref()
        .filter(|alarm| alarm.alarm_rows > 0)?;
    let mut rows = Vec::new();
    for suspect in alarm.suspects.iter().take(ROWS_SHOWN) {
        let share = percent(suspect.rows as f64 / alarm.alarm_rows as f64);
        rows.push(vec![suspect.name.clone(), suspect.rows.to_string(), share]);
    }

    let caption = format!(
        "The rows of alarm at which each agent was farthest from normal.{}",
        only(rows.len(), alarm.suspects.len(), "agents")
    );
    Some(table(
        "Who contributes most",
        caption,
        &["agent", "rows", "share"],
        1,
        rows,
    ))
}
