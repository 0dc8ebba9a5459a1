//! The header of an edge list, and the columns in which it puts an edge's ends.

use super::lines::{Kind, Line, Lines, SAMPLE_LINES, is_counter};

/// These make a line the header, even if nodes have the same names.
const SURE_NAMES: [(&str, &str); 3] = [("from", "to"), ("source", "target"), ("src", "dst")];

/// The names of the ends may differ just in one of these pairs of words, as `from_id` and `to_id`.
const END_WORDS: [(&str, &str); 12] = [
    ("from", "to"),
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("src", "dst"),
    ("src", "dest"),
    ("start", "end"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("tx", "rx"),
    ("parent", "child"),
    ("node", "neighbor"),
];

/// These are the whole names of the ends, in lower case and with only letters and digits.
const END_NAMES: [(&str, &str); 16] = [
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("node", "neighbour"),
    ("vertex1", "vertex2"),
    ("agent1", "agent2"),
    ("sensor1", "sensor2"),
    ("name1", "name2"),
    ("id1", "id2"),
    ("v1", "v2"),
    ("x1", "x2"),
    ("var1", "var2"),
    ("level0", "level1"),
    ("column0", "column1"),
    ("u", "v"),
    ("i", "j"),
    ("row", "col"),
];

/// The columns that are known not to be ends, spelt in the same way.
const OTHER_NAMES: [&str; 10] = [
    "", "unnamed0", "index", "id", "key", "weight", "value", "type", "label", "directed",
];

/// A header, and the columns of the two ends.
pub(super) struct Header<'a> {
    pub line: Line<'a>,
    pub from: usize,
    pub to: usize,
}

impl<'a> Header<'a> {
    /// A header that leaves no doubt. Only a title may come before it: after an edge that is
    /// written the same way, `source target` is another edge.
    pub fn sure(lines: Lines<'a>) -> Option<Self> {
        let mut separators_of_edges = Vec::new();
        for line in lines.iter().take(SAMPLE_LINES) {
            if !separators_of_edges.contains(&line.separator) {
                // These are also what nodes may be called, and then a matrix may have more.
                let numbered = || {
                    let header = Self::with_names(&line, &[("node1", "node2")])?;
                    let is_header = header.position("node3").is_none() && !header.is_edge(lines);
                    is_header.then_some(header)
                };
                if let Some(header) = Self::with_names(&line, &SURE_NAMES).or_else(numbered) {
                    return Some(header);
                }
            }
            if line.filled().count() >= 2 {
                separators_of_edges.push(line.separator);
            }
        }
        Self::in_comment(lines)
    }

    /// NumPy writes a header as a comment.
    fn in_comment(lines: Lines<'a>) -> Option<Self> {
        let line = lines.split(0, lines.opening_comments().last()?);
        let header = Self::with_names(&line, &SURE_NAMES)?;
        let has_same_width = lines.iter().next()?.cells.len() == line.cells.len();
        (has_same_width && header.other_names().next().is_none()).then_some(header)
    }

    /// A first line that names columns in some other way, and cannot be an edge of this graph.
    pub fn likely(lines: Lines<'a>) -> Result<Option<Self>, String> {
        let mut all = lines.iter();
        let (Some(first), Some(second)) = (all.next(), all.next()) else {
            return Ok(None);
        };
        if first.has_attributes || first.cells.len() < 2 {
            return Ok(None);
        }
        if let Some(header) = Self::numbered(&first, &second) {
            return Ok(Some(header));
        }

        let named = Self::with_names(&first, &END_NAMES)
            .or_else(|| Self::with_words(&first))
            .or_else(|| Self::with_neighbours(&first));
        if let Some(header) = named {
            header.check_has_no_lists(lines)?;
            return Ok((!header.is_edge(lines)).then_some(header));
        }

        // Words above numbers are a header, unless they name nodes.
        let is_word = |cell: &&str| Kind::of(cell) == Kind::Word;
        let fits = second.cells.len() <= first.cells.len();
        let is_all_words = fits && first.cells.iter().all(is_word);
        let recurs = |line: Line| line.filled().any(|cell| first.cells.contains(&cell));
        if !is_all_words || lines.below(first.number).iter().any(recurs) {
            return Ok(None);
        }
        if second.cells.iter().all(is_word) {
            // Of just two edges that do not meet, neither stands out.
            if all.next().is_none() {
                return Ok(None);
            }
            return Err(first.error(
                "seems to be a header, since no other line has its names; call the ends of an edge \
                 `from` and `to`, or if it is an edge, add links that join it to the rest",
            ));
        }
        let columns = 0..first.cells.len();
        let ends: Vec<usize> = columns
            .filter(|&column| !is_other(first.cell(column)))
            .collect();
        match ends[..] {
            [from, to] => Ok(Some(Self {
                line: first,
                from,
                to,
            })),
            _ => Err(first.error(
                "seems to be a header, but does not say which columns are the ends of an edge; \
                 call them `from` and `to`",
            )),
        }
    }

    /// pandas calls columns 0, 1 and so on, if they have no names.
    fn numbered(first: &Line<'a>, second: &Line) -> Option<Self> {
        let from = usize::from(first.cell(0).is_empty());
        let counts = first.cell(from) == "0" && is_counter(first.filled());
        let is_word = |column| Kind::of(second.cell(column)) == Kind::Word;
        let is_no_edge = from == 1 || (is_word(0) && is_word(1));
        (counts && is_no_edge).then(|| Self {
            line: first.clone(),
            from,
            to: from + 1,
        })
    }

    fn with_names(line: &Line<'a>, pairs: &[(&str, &str)]) -> Option<Self> {
        let names = plain_names(line)?;
        let position = |wanted| names.iter().position(|name| name == wanted);
        pairs.iter().find_map(|(from, to)| {
            Some(Self {
                from: position(from)?,
                to: position(to)?,
                line: line.clone(),
            })
        })
    }

    fn with_words(line: &Line<'a>) -> Option<Self> {
        let names = plain_names(line)?;
        for (from_word, to_word) in END_WORDS {
            for (from, name) in names.iter().enumerate() {
                let partner = name.replacen(from_word, to_word, 1);
                let is_partner = |other: &String| *other == partner && other != name;
                if let Some(to) = names.iter().position(is_partner) {
                    let line = line.clone();
                    return Some(Self { line, from, to });
                }
            }
        }
        None
    }

    /// As in `sensor,neighbour`.
    fn with_neighbours(line: &Line<'a>) -> Option<Self> {
        let name = plain_name(line.cell(1));
        let is_neighbour = matches!(name.trim_end_matches('s'), "neighbour" | "neighbor");
        (is_neighbour && line.cells.len() == 2).then(|| Self {
            line: line.clone(),
            from: 0,
            to: 1,
        })
    }

    /// Fails if a column of `neighbours` has several in a row, which would be taken for one name.
    fn check_has_no_lists(&self, lines: Lines) -> Result<(), String> {
        let name = plain_name(self.line.cell(self.to));
        let has_list = |line: Line| {
            let is_too_wide = line.cells.len() > self.line.cells.len();
            is_too_wide || line.cell(self.to).contains([' ', ',', ';', '|', '['])
        };
        let is_plural = matches!(name.as_str(), "neighbours" | "neighbors");
        if is_plural && lines.below(self.line.number).iter().any(has_list) {
            return Err(self.line.error(
                "seems to be the header of an adjacency list; delete it and write each line as \
                 `a: b, c`, or if each line is one edge, call the columns `from` and `to`",
            ));
        }
        Ok(())
    }

    /// The names of the columns that are neither ends nor known to be something else.
    fn other_names(&self) -> impl Iterator<Item = &&'a str> {
        let ends = [self.line.cell(self.from), self.line.cell(self.to)];
        let names = self.line.cells.iter();
        names.filter(move |name| !ends.contains(name) && !is_other(name))
    }

    /// Whether it is rather an edge, since nodes below it are named as its ends are. `node1 node2`
    /// is one if there is a `node3`.
    fn is_edge(&self, lines: Lines) -> bool {
        let stem = |name: &'a str| name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let stems = [self.from, self.to].map(|column| stem(self.line.cell(column)));
        let is_alike = |cell: &str| {
            let mut rests = stems.iter().filter_map(|stem| cell.strip_prefix(stem));
            rests.any(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let mut below = lines.below(self.line.number).iter().peekable();
        below.peek().is_none() || below.any(|line| line.filled().any(is_alike))
    }

    /// The column of a name, which is given in lower case.
    pub fn position(&self, name: &str) -> Option<usize> {
        let mut cells = self.line.cells.iter();
        cells.position(|cell| cell.eq_ignore_ascii_case(name))
    }
}

/// A name in lower case, with only its letters and digits.
fn plain_name(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// `None` if the line is too wide to be the header of an edge list.
fn plain_names(line: &Line) -> Option<Vec<String>> {
    const MAX_COLUMNS: usize = 1000;
    let names = line.cells.iter().map(|cell| plain_name(cell));
    (line.cells.len() <= MAX_COLUMNS).then(|| names.collect())
}

/// Whether a column of this name is known not to hold ends.
pub(super) fn is_other(name: &str) -> bool {
    OTHER_NAMES.contains(&plain_name(name).as_str())
}
