//! The newest forecasts, after the outcomes that led up to them.

use folkmoot_report::{Figure, INK, Mark, PALETTE, Series, Table};

use super::subject::{Heading, Subject};
use crate::forecast::course::Point;
use crate::forecast::newest::NewestRow;
use crate::phrases::significant;

/// The outcomes drawn are this many for each of the newest forecasts, and at least `MIN_PAST`.
const PAST_PER_FORECAST: usize = 3;
const MIN_PAST: usize = 18;
/// More dots than this would run together.
const MAX_DOTS: usize = 30;
const MAX_ROWS: usize = 12;

/// The name of the intervals, if there are any.
fn interval_name(subject: &Subject) -> Option<String> {
    let level = subject.results.method.interval?;
    Some(format!("{}% interval", significant(100.0 * level)))
}

pub(super) fn figure(subject: &Subject) -> Option<Figure> {
    let all = subject.recorder.latest();
    let last_known = all.iter().rposition(|point| !point.outcome.is_nan());
    let first_upcoming = last_known.map_or(0, |index| index + 1);
    let mut upcoming = all[first_upcoming..].to_vec();
    upcoming.retain(|point| !point.forecast.is_nan());

    let newest = subject.results.newest.iter();
    let issued_last = newest.filter(|row| row.series == subject.key).count();
    let past = MIN_PAST.max(PAST_PER_FORECAST * issued_last);
    let shown = &all[first_upcoming.saturating_sub(past)..];

    let curve = |points: &[Point], value: fn(&Point) -> f64| -> Vec<(f64, f64)> {
        let place = |point: &Point| (subject.x(point.place), value(point));
        points.iter().map(place).collect()
    };
    let forecasts = curve(shown, |point| point.forecast);
    let outcomes = curve(shown, |point| point.outcome);
    let mut lines = Vec::new();
    if let Some(name) = interval_name(subject) {
        let band = Series::new(name, PALETTE[1], Mark::Band, forecasts.clone());
        lines.push(band.with_spread(shown.iter().map(|point| point.interval)));
    }
    let name = subject.forecast_name();
    lines.push(Series::new(name, PALETTE[1], Mark::Line, forecasts));
    if last_known.is_some() {
        lines.push(Series::new("outcome", INK, Mark::Line, outcomes));
    }
    if upcoming.len() <= MAX_DOTS {
        let ahead = curve(&upcoming, |point| point.forecast);
        let dots = Series::new("", PALETTE[1], Mark::Dots, ahead);
        lines.push(dots.with_spread(upcoming.iter().map(|point| point.interval)));
    }

    let (title, caption) = if upcoming.is_empty() {
        ("The latest forecasts", "All have their outcomes.")
    } else {
        (
            "What comes next",
            "The last forecasts await their outcomes.",
        )
    };
    let heading = Heading {
        name: "latest",
        title,
        caption: &format!("{caption}{}", subject.which_forecasts()),
        axis: &subject.results.settings.outcome,
    };
    subject.over_time(heading, lines)
}

pub(super) fn table(subject: &Subject) -> Option<Table> {
    let newest = &subject.results.newest;
    let shown = &newest[..newest.len().min(MAX_ROWS)];
    if shown.is_empty() {
        return None;
    }

    let mut header = subject.table.key_names();
    header.push(subject.table.time_name().to_owned());
    let keys = header.len();
    let mut rows = Vec::new();
    for row in shown {
        let mut cells = row.series.clone();
        cells.push(row.time.clone());
        rows.push(cells);
    }

    let mut add_column = |name: &str, value: fn(&NewestRow) -> Option<f64>| {
        if shown.iter().any(|row| value(row).is_some()) {
            header.push(name.to_owned());
            for (cells, row) in rows.iter_mut().zip(shown) {
                cells.push(value(row).map(significant).unwrap_or_default());
            }
        }
    };
    add_column(subject.forecast_name(), |row| Some(row.forecast));
    add_column("lower", |row| row.lower);
    add_column("upper", |row| row.upper);
    add_column("outcome", |row| row.outcome);

    let mut caption = if shown.len() < newest.len() {
        format!("The first {MAX_ROWS} of the rows issued last. All are in forecasts.csv.")
    } else {
        "The rows issued last.".to_owned()
    };
    if let Some(name) = interval_name(subject) {
        caption += &format!(" Lower and upper are the ends of the {name}.");
    }
    Some(Table {
        title: "Newest forecasts".to_owned(),
        caption,
        header,
        keys,
        rows,
    })
}
