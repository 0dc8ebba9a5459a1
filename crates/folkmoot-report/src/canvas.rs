//! SVG elements. Lengths are in pixels, from the top left corner.

use crate::colours::INK;
use crate::text::{escape, shortened, text_width};

/// The width of every figure.
pub(crate) const WIDTH: f64 = 520.0;
/// How far below the middle of a line of text its baseline is. SVG places text by its baseline.
pub(crate) const BASELINE: f64 = 4.0;

/// `(x, y)`.
pub(crate) type Point = (f64, f64);

/// How a line is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Stroke<'a> {
    colour: &'a str,
    width: f64,
    dashed: bool,
}

impl<'a> Stroke<'a> {
    /// The faint line at each tick.
    pub const GRID: Self = Self::solid("#e4e4e4", 1.0);

    pub const fn solid(colour: &'a str, width: f64) -> Self {
        Self {
            colour,
            width,
            dashed: false,
        }
    }

    pub const fn dashed(colour: &'a str, width: f64) -> Self {
        Self {
            colour,
            width,
            dashed: true,
        }
    }
}

/// A name in a legend, with a sample of its colour.
pub(crate) struct LegendEntry<'a> {
    name: &'a str,
    sample: Sample<'a>,
}

enum Sample<'a> {
    Line(Stroke<'a>),
    /// An area of this colour.
    Area(&'a str),
}

impl<'a> LegendEntry<'a> {
    pub fn solid(name: &'a str, colour: &'a str) -> Self {
        let sample = Sample::Line(Stroke::solid(colour, 5.0));
        Self { name, sample }
    }

    pub fn dashed(name: &'a str, colour: &'a str) -> Self {
        let sample = Sample::Line(Stroke::dashed(colour, 2.5));
        Self { name, sample }
    }

    pub fn area(name: &'a str, colour: &'a str) -> Self {
        let sample = Sample::Area(colour);
        Self { name, sample }
    }
}

/// An SVG image being drawn.
#[derive(Default)]
pub(crate) struct Canvas {
    elements: String,
}

impl Canvas {
    /// Adds markup as it is, with no escaping.
    pub fn raw(&mut self, markup: &str) {
        self.elements += markup;
    }

    /// `anchor` is the part of the text that is at the point: `start`, `middle` or `end`.
    pub fn text(&mut self, at: Point, anchor: &str, text: &str) {
        self.styled_text(at, anchor, text, "");
    }

    /// Text with more attributes, each after a space.
    pub fn styled_text(&mut self, (x, y): Point, anchor: &str, text: &str, attributes: &str) {
        let text = escape(text);
        self.raw(&format!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{attributes}>{text}</text>"#
        ));
    }

    /// Text that reads upwards.
    pub fn vertical_text(&mut self, (x, y): Point, anchor: &str, text: &str) {
        let rotation = format!(r#" transform="rotate(-90 {x:.1} {y:.1})""#);
        self.styled_text((x, y), anchor, text, &rotation);
    }

    pub fn rectangle(&mut self, (x, y): Point, width: f64, height: f64, fill: &str) {
        let size = format!(r#"width="{width:.1}" height="{height:.1}""#);
        self.raw(&format!(
            r#"<rect x="{x:.1}" y="{y:.1}" {size} fill="{fill}"/>"#
        ));
    }

    pub fn circle(&mut self, (x, y): Point, radius: f64, fill: &str, stroke: &str) {
        self.raw(&format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}" stroke="{stroke}"/>"#
        ));
    }

    pub fn line(&mut self, points: &[Point], stroke: Stroke) {
        let Stroke { colour, width, .. } = stroke;
        let mut style = format!(r#"fill="none" stroke="{colour}" stroke-width="{width:.1}""#);
        if stroke.dashed {
            style += r#" stroke-dasharray="5 3""#;
        }
        let points = coordinates(points);
        self.raw(&format!(r#"<polyline points="{points}" {style}/>"#));
    }

    /// A translucent polygon.
    pub fn area(&mut self, points: &[Point], colour: &str) {
        let points = coordinates(points);
        self.raw(&format!(
            r#"<polygon points="{points}" fill="{colour}" fill-opacity="0.3"/>"#
        ));
    }

    /// Lays out the entries that have a name in rows below `top`, and returns where they end.
    pub fn legend(&mut self, top: f64, entries: &[LegendEntry]) -> f64 {
        const SAMPLE_LENGTH: f64 = 19.0;
        const NAME_OFFSET: f64 = 24.0;
        const GAP: f64 = 12.0;
        const ROW_HEIGHT: f64 = 19.0;

        // Starting at the right edge makes the first entry open a row.
        let mut x = WIDTH;
        let mut y = top;
        for entry in entries {
            if entry.name.is_empty() {
                continue;
            }
            let name = shortened(entry.name, 210.0);
            let fits = x + NAME_OFFSET + text_width(&name) <= WIDTH - 4.0;
            if !fits {
                x = GAP;
                y += ROW_HEIGHT;
            }

            let middle = y - BASELINE;
            let end = x + SAMPLE_LENGTH;
            match entry.sample {
                Sample::Line(stroke) => self.line(&[(x, middle), (end, middle)], stroke),
                Sample::Area(colour) => {
                    let top = y - 2.0 * BASELINE;
                    self.area(&[(x, top), (end, top), (end, y), (x, y)], colour);
                }
            }
            self.text((x + NAME_OFFSET, y), "start", &name);
            x += NAME_OFFSET + GAP + text_width(&name);
        }
        y + 9.0
    }

    /// The whole image, on white so that it reads on a dark page too.
    pub fn finish(self, height: f64) -> String {
        let elements = self.elements;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height:.0}\" \
             width=\"{WIDTH}\" height=\"{height:.0}\" role=\"img\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"{INK}\" \
             stroke-linejoin=\"round\">\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>{elements}</svg>"
        )
    }
}

fn coordinates(points: &[Point]) -> String {
    points
        .iter()
        .map(|(x, y)| format!("{x:.1},{y:.1} "))
        .collect()
}
