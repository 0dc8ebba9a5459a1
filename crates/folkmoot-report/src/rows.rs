//! Figures with a named row for each thing: bars, ribbons over time, and grids of numbers.

use crate::canvas::{Canvas, INK, PALETTE, WIDTH, colour, shortened, text_width};
use crate::{Axis, Ribbon};

/// Writes each name at the middle of its row, and returns where the rows start.
fn row_names<'a>(
    canvas: &mut Canvas,
    names: impl Iterator<Item = &'a str>,
    top: f64,
    pitch: f64,
) -> f64 {
    let names: Vec<String> = names.map(|name| shortened(name, 175.0)).collect();
    let left = 14.0
        + names
            .iter()
            .map(|name| text_width(name))
            .fold(0.0, f64::max);
    for (row, name) in names.iter().enumerate() {
        canvas.text(
            (left - 8.0, top + pitch * (row as f64 + 0.5) + 4.0),
            "end",
            name,
            "",
        );
    }
    left
}

/// Each row's bars, as `(value, colour)`, from zero. `legend` names the colours, and `level` is a dashed line.
/// `None` if no value is finite.
pub fn bars(
    label: &str,
    rows: &[(String, Vec<(f64, &str)>)],
    legend: &[(&str, &str)],
    level: Option<(&str, f64)>,
) -> Option<String> {
    let values = rows
        .iter()
        .flat_map(|(_, bars)| bars)
        .map(|bar| bar.0)
        .filter(|value| value.is_finite());
    values.clone().next()?;
    let level = level.filter(|(_, value)| value.is_finite());
    let (scale, mut canvas) = (
        Axis::linear(label).fitted(values.chain([0.0]).chain(level.map(|level| level.1))),
        Canvas::default(),
    );
    let pitch = 10.0 + 11.0 * rows[0].1.len() as f64;
    let across = [
        row_names(
            &mut canvas,
            rows.iter().map(|(name, _)| name.as_str()),
            8.0,
            pitch,
        ),
        WIDTH - 20.0,
    ];
    let bottom = 8.0 + pitch * rows.len() as f64;
    scale.draw_across(&mut canvas, label, across, [bottom, 8.0]);
    for (row, (_, bars)) in rows.iter().enumerate() {
        for (index, &(value, fill)) in bars.iter().enumerate().filter(|(_, bar)| bar.0.is_finite())
        {
            let [zero, end] = [0.0, value].map(|value| scale.place(value, across));
            canvas.rectangle(
                (
                    zero.min(end),
                    13.0 + pitch * row as f64 + 11.0 * index as f64,
                ),
                ((end - zero).abs().max(1.0), 10.0),
                fill,
            );
        }
    }
    level.into_iter().for_each(|(_, value)| {
        canvas.line(
            &[4.0, bottom].map(|y| (scale.place(value, across), y)),
            INK,
            1.4,
            true,
        )
    });
    let entries = legend
        .iter()
        .map(|&(name, fill)| (name, fill, false))
        .chain(level.map(|(name, _)| (name, INK, true)));
    let height = canvas.legend(bottom + 39.0, entries);
    Some(canvas.finish(height))
}

/// Each row's classes over time. Where a stretch has several, the commonest has the top and a rarer one the foot.
pub fn ribbons(label: &str, rows: &[(String, &Ribbon)], classes: &[String]) -> Option<String> {
    let length = rows
        .iter()
        .map(|(_, ribbon)| ribbon.length())
        .max()
        .filter(|&length| length > 0)?;
    let (scale, mut canvas) = (
        Axis::linear(label).fitted([0.0, length as f64].into_iter()),
        Canvas::default(),
    );
    let across = [
        row_names(
            &mut canvas,
            rows.iter().map(|(name, _)| name.as_str()),
            8.0,
            22.0,
        ),
        WIDTH - 20.0,
    ];
    let bottom = 8.0 + 22.0 * rows.len() as f64;
    scale.draw_across(&mut canvas, label, across, [bottom, 8.0]);
    canvas.raw(r#"<g shape-rendering="crispEdges">"#.into());
    for (row, (_, ribbon)) in rows.iter().enumerate() {
        for (rare, offset, height) in [(false, 10.0, 18.0), (true, 22.0, 6.0)] {
            for (rows, class) in ribbon.runs(rare) {
                let [start, end] =
                    [rows.start, rows.end].map(|row| scale.place(row as f64, across));
                canvas.rectangle(
                    (start, offset + 22.0 * row as f64),
                    (end - start + 0.1, height),
                    colour(class),
                );
            }
        }
    }
    canvas.raw("</g>".into());
    let named = classes
        .iter()
        .map(String::as_str)
        .take(PALETTE.len())
        .chain((classes.len() > PALETTE.len()).then_some("others"));
    let height = canvas.legend(
        bottom + 39.0,
        named
            .enumerate()
            .map(|(class, name)| (name, colour(class), false)),
    );
    Some(canvas.finish(height))
}

/// A table of `(shade from 0 to 1, text)`, with a title for its rows and one for its columns.
pub fn grid(
    titles: [&str; 2],
    rows: &[String],
    columns: &[String],
    cell: impl Fn(usize, usize) -> (f64, String),
) -> String {
    let mut canvas = Canvas::default();
    let left = row_names(
        &mut canvas,
        rows.iter().map(String::as_str).chain([titles[0]]),
        4.0,
        25.0,
    );
    let (pitch, bottom) = (
        (WIDTH - 8.0 - left) / columns.len() as f64,
        4.0 + 25.0 * rows.len() as f64,
    );
    let names: Vec<String> = columns.iter().map(|name| shortened(name, 150.0)).collect();
    let widest = names
        .iter()
        .map(|name| text_width(name))
        .fold(0.0, f64::max);
    for (column, name) in names.iter().enumerate() {
        let middle = left + pitch * (column as f64 + 0.5);
        if widest < pitch {
            canvas.text((middle, bottom + 17.0), "middle", name, "");
        } else {
            canvas.upright_text((middle + 4.0, bottom + 6.0), "end", name);
        }
        for row in 0..rows.len() {
            let ((shade, text), top) = (cell(row, column), 4.0 + 25.0 * row as f64);
            let [red, green, blue] = [0x33, 0x22, 0x88]
                .map(|dark| (245.0 + (f64::from(dark) - 245.0) * shade.clamp(0.0, 1.0)) as u8);
            canvas.rectangle(
                (middle - 0.5 * pitch, top),
                (pitch - 1.0, 24.0),
                &format!("#{red:02x}{green:02x}{blue:02x}"),
            );
            canvas.text(
                (middle, top + 17.0),
                "middle",
                &text,
                if shade > 0.55 { r#" fill="white""# } else { "" },
            );
        }
    }
    let foot = bottom + 24.0 + if widest < pitch { 14.0 } else { widest };
    canvas.text((0.5 * (left + WIDTH), foot), "middle", titles[1], "");
    canvas.finish(foot + 9.0)
}
