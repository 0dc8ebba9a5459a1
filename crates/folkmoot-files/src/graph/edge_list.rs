//! Edge lists: `from to` on each line, with anything after the two names left unread.

use super::Parsed;
use crate::results::unescape;
use crate::text::excerpt;

const SEPARATORS: [char; 3] = ['\t', ';', ','];
const HEADERS: [[&str; 2]; 4] = [
    ["from", "to"],
    ["source", "target"],
    ["src", "dst"],
    ["node1", "node2"],
];

pub(super) fn parse(text: &str) -> Result<Parsed, String> {
    let (first_edge, columns) =
        header(text).unwrap_or((usize::from(text.starts_with("sep=")), [0, 1]));
    let mut parsed = Parsed::default();
    for (index, line) in text.lines().enumerate().skip(first_edge) {
        let (cells, _) = cells(line);
        if cells.iter().all(|cell| cell.is_empty()) {
            continue;
        }
        let [Some(from), Some(to)] =
            columns.map(|column| cells.get(column).filter(|name| !name.is_empty()))
        else {
            return Err(format!(
                "line {}: {} is not two names with a space or a comma between",
                index + 1,
                excerpt(line)
            ));
        };
        let [from, to] = [from, to].map(|name| parsed.nodes.intern(unescape(name)));
        parsed.add(from, to, false);
    }
    Ok(parsed)
}

/// The lines up to the end of a header, if there is one, and its two columns. Only a title may come before it:
/// after an edge written the same way, `source target` is another edge.
fn header(text: &str) -> Option<(usize, [usize; 2])> {
    let mut used_by_edges = Vec::new();
    for (index, (cells, separator)) in text.lines().take(200).map(cells).enumerate() {
        let place = |name: &str| {
            cells
                .iter()
                .position(|cell| cell.eq_ignore_ascii_case(name))
        };
        let columns = HEADERS
            .iter()
            .find_map(|&[from, to]| Some([place(from)?, place(to)?]));
        if let Some(columns) = columns.filter(|_| !used_by_edges.contains(&separator)) {
            return Some((index + 1, columns));
        }
        used_by_edges.extend(
            cells
                .iter()
                .filter(|cell| !cell.is_empty())
                .nth(1)
                .map(|_| separator),
        );
    }
    None
}

/// A line's cells and their separator, up to a comment or NetworkX's `{attributes}`. Spaces separate them only if nothing else does.
fn cells(line: &str) -> (Vec<&str>, char) {
    let (mut quoted, mut previous, mut end) = (false, ' ', line.len());
    let mut marks = Vec::new();
    for (offset, letter) in line.char_indices() {
        quoted ^= letter == '"';
        if !quoted
            && (letter == '#' || letter == '{')
            && (previous.is_whitespace() || SEPARATORS.contains(&previous))
        {
            end = offset;
            break;
        } else if !quoted && (letter == ' ' || SEPARATORS.contains(&letter)) {
            marks.push((offset, letter));
        }
        previous = letter;
    }
    let content = line[..end].trim_end().len();
    let leading = line.len() - line.trim_start().len();
    let separates = |separator: &char| {
        marks
            .iter()
            .any(|&(offset, letter)| letter == *separator && (leading..content).contains(&offset))
    };
    let separator = SEPARATORS.into_iter().find(separates).unwrap_or(' ');
    let blank = separator.is_whitespace();
    let cuts = marks
        .iter()
        .filter(|(_, letter)| *letter == separator)
        .map(|&(offset, _)| offset)
        .chain([end]);
    let mut start = 0;
    let cell = |cut: usize| {
        line[std::mem::replace(&mut start, cut + 1)..cut]
            .trim()
            .trim_matches('"')
            .trim()
    };
    (
        cuts.map(cell)
            .filter(|cell| !(blank && cell.is_empty()))
            .collect(),
        separator,
    )
}
