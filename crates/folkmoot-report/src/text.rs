//! Escaping, measuring and shortening text.

/// No figure has room for more letters than this, so longer cuts are not tried.
const MAX_LETTERS: usize = 120;

/// Text as it must be written in HTML or XML.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_markup = matches!(letter, '&' | '<' | '>' | '"' | '\'');
        // XML cannot hold most of these at all, even as references.
        let is_forbidden = letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        if is_markup {
            escaped += &format!("&#{};", letter as u32);
        } else if is_forbidden {
            escaped.push(char::REPLACEMENT_CHARACTER);
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// A generous width for text at 13 pixels, since the reader's font is not known.
pub(crate) fn text_width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

fn letter_width(letter: char) -> f64 {
    match letter {
        'i' | 'j' | 'l' | '.' | ',' | ' ' | '\'' => 4.3,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 13.0,
        'A'..='Z' | '&' | '<' | '>' | '=' | '+' | '#' => 10.5,
        // The wide East Asian scripts start here.
        '\u{1100}'.. => 14.0,
        _ => 8.3,
    }
}

/// The width of the widest of some texts, or 0 if there are none.
pub(crate) fn max_width<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    let widths = texts.into_iter().map(|text| text_width(text));
    widths.fold(0.0, f64::max)
}

/// The text, cut down if it would be wider than `room`.
///
/// The cut is in the middle, because names often differ only at their ends.
pub(crate) fn shortened(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.to_owned();
    }

    let letters: Vec<char> = text.chars().collect();
    for kept in (0..letters.len().min(MAX_LETTERS)).rev() {
        let mut cut = String::from_iter(&letters[..kept.div_ceil(2)]);
        cut.push('…');
        cut.extend(&letters[letters.len() - kept / 2..]);
        if text_width(&cut) <= room {
            return cut;
        }
    }
    String::new()
}
