//! SVG figures with a named row for each thing: bars, ribbons over time, and grids of numbers.

use std::ops::Range;

use crate::axis::{Axis, Panel};
use crate::canvas::{BASELINE, Canvas, LegendEntry, Stroke, WIDTH};
use crate::colours::{INK, PALETTE, colour, shade};
use crate::text::{max_width, shortened};
use crate::thinning::Ribbon;

/// Writes each name at the middle of its row, and returns the x at which the rows can start.
fn draw_row_names(canvas: &mut Canvas, names: &[&str], top: f64, row_height: f64) -> f64 {
    let names: Vec<String> = names.iter().map(|name| shortened(name, 175.0)).collect();
    let left = 14.0 + max_width(&names);
    for (row, name) in names.iter().enumerate() {
        let middle = top + row_height * (row as f64 + 0.5);
        canvas.text((left - 8.0, middle + BASELINE), "end", name);
    }
    left
}

/// Writes the names of some `(name, contents)`, and returns the panel beside them.
fn draw_names_beside_panel<T>(canvas: &mut Canvas, rows: &[(String, T)], row_height: f64) -> Panel {
    let names: Vec<&str> = rows.iter().map(|(name, _)| name.as_str()).collect();
    let top = 8.0;
    Panel {
        left: draw_row_names(canvas, &names, top, row_height),
        top,
        bottom: top + row_height * rows.len() as f64,
    }
}

/// Horizontal bars from zero, or `None` if no value is finite.
///
/// Each row has a name and the same number of bars, as `(value, colour)`, with NaN for one that is
/// missing. The legend is a list of `(name, colour)`. A `level`, as `(name, value)`, is a dashed
/// line across all rows.
pub fn bars(
    axis_label: &str,
    rows: &[(String, Vec<(f64, &str)>)],
    legend: &[(&str, &str)],
    level: Option<(&str, f64)>,
) -> Option<String> {
    const BAR_HEIGHT: f64 = 10.0;
    const BAR_PITCH: f64 = 11.0;
    const PADDING: f64 = 5.0;

    let all_bars = rows.iter().flat_map(|(_, bars)| bars);
    let mut values: Vec<f64> = all_bars.map(|&(value, _)| value).collect();
    if !values.iter().any(|value| value.is_finite()) {
        return None;
    }
    let level = level.filter(|(_, value)| value.is_finite());
    values.push(0.0);
    values.extend(level.map(|(_, value)| value));
    let scale = Axis::linear(axis_label).fitted(values);

    let mut canvas = Canvas::default();
    let (_, first_bars) = &rows[0];
    let row_height = 2.0 * PADDING + BAR_PITCH * first_bars.len() as f64;
    let panel = draw_names_beside_panel(&mut canvas, rows, row_height);
    panel.draw_x_axis(&mut canvas, &scale);

    let zero = panel.x(&scale, 0.0);
    for (row, (_, bars)) in rows.iter().enumerate() {
        let row_top = panel.top + PADDING + row_height * row as f64;
        for (index, &(value, fill)) in bars.iter().enumerate() {
            if value.is_finite() {
                let end = panel.x(&scale, value);
                let corner = (zero.min(end), row_top + BAR_PITCH * index as f64);
                // A zero still gets a sliver, to tell it from a missing value.
                canvas.rectangle(corner, (end - zero).abs().max(1.0), BAR_HEIGHT, fill);
            }
        }
    }

    let mut entries = Vec::new();
    for &(name, fill) in legend {
        entries.push(LegendEntry::solid(name, fill));
    }
    if let Some((name, value)) = level {
        let x = panel.x(&scale, value);
        let line = [(x, panel.top - 4.0), (x, panel.bottom)];
        canvas.line(&line, Stroke::dashed(INK, 1.4));
        entries.push(LegendEntry::dashed(name, INK));
    }
    let figure_height = canvas.legend(panel.legend_top(), &entries);
    Some(canvas.finish(figure_height))
}

/// Each named ribbon's classes over time, or `None` if all are empty.
///
/// Where a stretch has several classes, the commonest has the top and the next one the foot.
/// `spans` gives the parts of the axis that a range of the ribbons' rows covers.
pub fn ribbons(
    axis: &Axis,
    spans: impl Fn(Range<u64>) -> Vec<Range<f64>>,
    rows: &[(String, &Ribbon)],
    classes: &[String],
) -> Option<String> {
    const UNDECIDED_FILL: &str = "#dddddd";
    const ROW_HEIGHT: f64 = 22.0;
    const RIBBON_HEIGHT: f64 = 18.0;
    const FOOT_HEIGHT: f64 = 6.0;

    let length = rows.iter().map(|(_, ribbon)| ribbon.length()).max()?;
    if length == 0 {
        return None;
    }
    let scale = axis.fitted(
        spans(0..length)
            .into_iter()
            .flat_map(|span| [span.start, span.end]),
    );
    let mut canvas = Canvas::default();
    let panel = draw_names_beside_panel(&mut canvas, rows, ROW_HEIGHT);
    panel.draw_x_axis(&mut canvas, &scale);

    // Crisp edges and a slight overlap keep white seams from showing between the runs.
    canvas.raw(r#"<g shape-rendering="crispEdges">"#);
    let mut has_undecided = false;
    let mut draw_runs = |runs: Vec<(Range<u64>, usize)>, bottom: f64, height: f64| {
        for (stretch, class) in runs {
            let is_undecided = class == Ribbon::UNDECIDED;
            has_undecided |= is_undecided;
            let fill = if is_undecided {
                UNDECIDED_FILL
            } else {
                colour(class)
            };
            for span in spans(stretch) {
                let start = panel.x(&scale, span.start);
                let width = panel.x(&scale, span.end) - start + 0.1;
                canvas.rectangle((start, bottom - height), width, height, fill);
            }
        }
    };
    for (row, (_, ribbon)) in rows.iter().enumerate() {
        let middle = panel.top + ROW_HEIGHT * (row as f64 + 0.5);
        let bottom = middle + 0.5 * RIBBON_HEIGHT;
        draw_runs(ribbon.commonest_runs(), bottom, RIBBON_HEIGHT);
        draw_runs(ribbon.next_commonest_runs(), bottom, FOOT_HEIGHT);
    }
    canvas.raw("</g>");

    let mut entries = Vec::new();
    for (name, fill) in classes.iter().zip(PALETTE) {
        entries.push(LegendEntry::solid(name, fill));
    }
    if classes.len() > PALETTE.len() {
        entries.push(LegendEntry::solid("others", colour(PALETTE.len())));
    }
    if has_undecided {
        entries.push(LegendEntry::solid("no decision", UNDECIDED_FILL));
    }
    let figure_height = canvas.legend(panel.legend_top(), &entries);
    Some(canvas.finish(figure_height))
}

/// To the right of a grid.
const RIGHT_MARGIN: f64 = 8.0;
const MAX_COLUMN_NAME_WIDTH: f64 = 150.0;
const LINE_HEIGHT: f64 = 14.0;
/// The columns' title has this much room above its baseline, and this much below.
const ABOVE_TITLE: f64 = 24.0;
const BELOW_TITLE: f64 = 9.0;

/// A table of shaded cells, with a title for its rows and one for its columns.
///
/// `cell` takes a row and a column, and gives a darkness from 0 to 1 and a text.
pub fn grid(
    [row_title, column_title]: [&str; 2],
    rows: &[String],
    columns: &[String],
    cell: impl Fn(usize, usize) -> (f64, String),
) -> String {
    const TOP: f64 = 4.0;
    const ROW_HEIGHT: f64 = 25.0;
    /// From the top of a row to the baseline of its text.
    const TEXT_OFFSET: f64 = 17.0;

    // The rows' title is drawn as one more name, below the last row.
    let mut canvas = Canvas::default();
    let mut row_names: Vec<&str> = rows.iter().map(String::as_str).collect();
    row_names.push(row_title);
    let left = draw_row_names(&mut canvas, &row_names, TOP, ROW_HEIGHT);
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;

    let column_width = (WIDTH - RIGHT_MARGIN - left) / columns.len() as f64;
    let shorten = |name: &String| shortened(name, MAX_COLUMN_NAME_WIDTH);
    let names: Vec<String> = columns.iter().map(shorten).collect();
    let name_width = max_width(&names);
    let names_fit_across = name_width < column_width;

    for (column, name) in names.iter().enumerate() {
        let middle = left + column_width * (column as f64 + 0.5);
        if names_fit_across {
            canvas.text((middle, bottom + TEXT_OFFSET), "middle", name);
        } else {
            // Text that reads upwards has its baseline to the right of its middle.
            canvas.vertical_text((middle + BASELINE, bottom + 6.0), "end", name);
        }

        for row in 0..rows.len() {
            let (darkness, text) = cell(row, column);
            let top = TOP + ROW_HEIGHT * row as f64;
            let corner = (middle - 0.5 * column_width, top);
            let fill = shade(darkness);
            canvas.rectangle(corner, column_width - 1.0, ROW_HEIGHT - 1.0, &fill);

            let style = if darkness > 0.55 {
                r#" fill="white""#
            } else {
                ""
            };
            canvas.styled_text((middle, top + TEXT_OFFSET), "middle", &text, style);
        }
    }

    let names_height = if names_fit_across {
        LINE_HEIGHT
    } else {
        name_width
    };
    let title_y = bottom + ABOVE_TITLE + names_height;
    canvas.text((0.5 * (left + WIDTH), title_y), "middle", column_title);
    canvas.finish(title_y + BELOW_TITLE)
}
