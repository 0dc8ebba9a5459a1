//! SVG elements, text and colours.

/// Paul Tol's muted scheme, which people with any common colour blindness can tell apart, and black.
pub const PALETTE: [&str; 10] = [
    "#332288", "#cc6677", "#117733", "#88ccee", "#882255", "#ddcc77", "#44aa99", "#aa4499",
    "#999933", "#000000",
];
/// Text, and what really happened.
pub const INK: &str = "#222222";
/// Baselines, and whatever the palette has no colour left for.
pub const MUTED: &str = "#999999";

pub(crate) const WIDTH: f64 = 520.0;
pub(crate) const RULE: &str = "#e4e4e4";

/// The colour of the hypothesis, policy or expert with this index.
pub fn colour(index: usize) -> &'static str {
    PALETTE.get(index).unwrap_or(&MUTED)
}

/// Text as it must be written in HTML or XML, which cannot hold most control characters at all.
pub(crate) fn escape(text: &str) -> String {
    let letter = |letter: char| match letter {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", letter as u32),
        _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => {
            "\u{fffd}".to_owned()
        }
        _ => letter.to_string(),
    };
    text.chars().map(letter).collect()
}

/// A generous width for text at 13 pixels, since the reader's font is not known.
pub(crate) fn text_width(text: &str) -> f64 {
    let letter = |letter: char| match letter {
        'i' | 'j' | 'l' | '.' | ',' | ' ' | '\'' => 4.3,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 13.0,
        'A'..='Z' | '&' | '<' | '>' | '=' | '+' | '#' => 10.5,
        _ if letter >= '\u{1100}' => 14.0,
        _ => 8.3,
    };
    text.chars().map(letter).sum()
}

/// The text, with its middle cut out if it would be wider than `room`. Names often differ only at their ends.
pub(crate) fn shortened(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.to_owned();
    }
    let letters: Vec<char> = text.chars().collect();
    let cut = |kept: usize| {
        letters[..kept - kept / 2]
            .iter()
            .chain(&['…'])
            .chain(&letters[letters.len() - kept / 2..])
            .collect::<String>()
    };
    (0..letters.len().min(120))
        .rev()
        .map(cut)
        .find(|text| text_width(text) <= room)
        .unwrap_or_default()
}

/// An SVG image being drawn.
#[derive(Default)]
pub(crate) struct Canvas(String);

impl Canvas {
    pub fn raw(&mut self, element: String) {
        self.0 += &element;
    }

    pub fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str, extra: &str) {
        self.raw(format!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{extra}>{}</text>"#,
            escape(text)
        ));
    }

    /// Text that reads upwards.
    pub fn upright_text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        self.text(
            (x, y),
            anchor,
            text,
            &format!(r#" transform="rotate(-90 {x:.1} {y:.1})""#),
        );
    }

    pub fn rectangle(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), fill: &str) {
        self.raw(format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{fill}"/>"#
        ));
    }

    pub fn circle(&mut self, (x, y): (f64, f64), radius: f64, fill: &str, stroke: &str) {
        self.raw(format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}" stroke="{stroke}"/>"#
        ));
    }

    pub fn line(&mut self, points: &[(f64, f64)], colour: &str, width: f64, dashed: bool) {
        let dashes = if dashed {
            r#" stroke-dasharray="5 3""#
        } else {
            ""
        };
        self.raw(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width:.1}"{dashes}/>"#,
            coordinates(points)
        ));
    }

    pub fn area(&mut self, points: &[(f64, f64)], colour: &str) {
        self.raw(format!(
            r#"<polygon points="{}" fill="{colour}" fill-opacity="0.3"/>"#,
            coordinates(points)
        ));
    }

    /// Lays out `(name, colour, dashed)` in rows from `top`, and returns where they end.
    pub fn legend<'a>(
        &mut self,
        top: f64,
        entries: impl IntoIterator<Item = (&'a str, &'a str, bool)>,
    ) -> f64 {
        let (mut x, mut y) = (WIDTH, top);
        for (name, colour, dashed) in entries.into_iter().filter(|(name, _, _)| !name.is_empty()) {
            let name = shortened(name, 210.0);
            if x + 24.0 + text_width(&name) > WIDTH - 4.0 {
                (x, y) = (12.0, y + 19.0);
            }
            self.line(
                &[(x, y - 4.0), (x + 19.0, y - 4.0)],
                colour,
                if dashed { 2.5 } else { 5.0 },
                dashed,
            );
            self.text((x + 24.0, y), "start", &name, "");
            x += 36.0 + text_width(&name);
        }
        y + 9.0
    }

    pub fn finish(self, height: f64) -> String {
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0}" width="{WIDTH}" height="{height:.0}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}" stroke-linejoin="round"><rect width="100%" height="100%" fill="white"/>{}</svg>"#,
            self.0
        )
    }
}

fn coordinates(points: &[(f64, f64)]) -> String {
    points
        .iter()
        .map(|(x, y)| format!("{x:.1},{y:.1} "))
        .collect()
}
