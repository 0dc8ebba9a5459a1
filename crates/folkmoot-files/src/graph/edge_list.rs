//! Edge lists: `from to` on each line, with anything after the two names left unread.

use super::links::Links;
use crate::results::unescape;
use crate::text::excerpt;

/// In order of preference. A space separates only where none of these does.
const SEPARATORS: [char; 3] = ['\t', ';', ','];

/// What a header may call the two columns.
const HEADERS: [(&str, &str); 4] = [
    ("from", "to"),
    ("source", "target"),
    ("src", "dst"),
    ("node1", "node2"),
];

/// A header must be among this many lines.
const MAX_TITLE_LINES: usize = 200;

/// Where in the text the edges are.
struct Layout {
    lines_to_skip: usize,
    from_column: usize,
    to_column: usize,
}

pub(super) fn parse(text: &str) -> Result<Links, String> {
    let layout = layout_under_header(text).unwrap_or(Layout {
        lines_to_skip: usize::from(text.starts_with("sep=")),
        from_column: 0,
        to_column: 1,
    });

    let mut links = Links::default();
    for (index, text) in text.lines().enumerate().skip(layout.lines_to_skip) {
        let line = Line::split(text);
        if line.filled() == 0 {
            continue;
        }

        let from = line.name(layout.from_column);
        let to = line.name(layout.to_column);
        let Some((from, to)) = from.zip(to) else {
            return Err(format!(
                "line {}: {} is not two names with a space or a comma between",
                index + 1,
                excerpt(text)
            ));
        };
        let from = links.nodes.intern(from);
        let to = links.nodes.intern(to);
        links.add(from, to, false);
    }
    Ok(links)
}

/// The layout that a header gives, if there is one. Only a title may come before it: after an edge
/// that is written the same way, `source target` is another edge.
fn layout_under_header(text: &str) -> Option<Layout> {
    let mut separators_of_edges = Vec::new();
    for (index, text) in text.lines().take(MAX_TITLE_LINES).enumerate() {
        let line = Line::split(text);
        let may_be_header = !separators_of_edges.contains(&line.separator);
        for (from, to) in HEADERS {
            if may_be_header
                && let Some(from_column) = line.position(from)
                && let Some(to_column) = line.position(to)
            {
                return Some(Layout {
                    lines_to_skip: index + 1,
                    from_column,
                    to_column,
                });
            }
        }

        if line.filled() >= 2 {
            separators_of_edges.push(line.separator);
        }
    }
    None
}

/// A line's cells. Each line has a separator of its own.
struct Line<'a> {
    cells: Vec<&'a str>,
    separator: char,
}

impl<'a> Line<'a> {
    fn split(text: &'a str) -> Self {
        let content = without_comment(text);
        let inner = content.trim();
        let separates = |separator: &char| unquoted(inner).any(|(_, letter)| letter == *separator);
        let separator = SEPARATORS.into_iter().find(separates).unwrap_or(' ');

        let mut cells = Vec::new();
        let mut start = 0;
        for (offset, letter) in unquoted(content) {
            if letter == separator {
                cells.push(without_quotes(&content[start..offset]));
                start = offset + 1;
            }
        }
        cells.push(without_quotes(&content[start..]));

        // Columns may be lined up with several spaces or tabs.
        if separator.is_whitespace() {
            cells.retain(|cell| !cell.is_empty());
        }
        Self { cells, separator }
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn position(&self, word: &str) -> Option<usize> {
        self.cells
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(word))
    }

    fn name(&self, column: usize) -> Option<&'a str> {
        match *self.cells.get(column)? {
            "" => None,
            name => Some(unescape(name)),
        }
    }
}

/// The characters that are not inside quotes, with their offsets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut in_quotes = false;
    text.char_indices().filter(move |&(_, letter)| {
        in_quotes ^= letter == '"';
        !in_quotes
    })
}

/// A line up to a comment or NetworkX's `{attributes}`. Inside a name, `#` and `{` are letters.
fn without_comment(line: &str) -> &str {
    let ends_cell = |letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter);
    for (offset, letter) in unquoted(line) {
        if letter == '#' || letter == '{' {
            let before = &line[..offset];
            if before.is_empty() || before.ends_with(ends_cell) {
                return before;
            }
        }
    }
    line
}

fn without_quotes(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}
