//! Edge lists: an edge on each line, with its two ends in two of the columns.

use std::collections::HashSet;

use super::header::Header;
use super::lines::{Kind, Line, Lines, is_counter, number};
use super::links::{Links, Reading};

/// What people and programs put between two names, where it would be taken for a third.
const ARROWS: [&str; 10] = ["->", "-->", "<-", "<->", "--", "-", "=>", "→", "↔", "–"];

pub(super) const SPACES_IN_NAMES: &str =
    "if names have spaces, put them in quotes or put commas between them";

/// Where in a line its parts are.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    from: usize,
    to: usize,
    weight: usize,
    /// One that says `true` of a directed edge.
    is_directed: Option<usize>,
}

impl Columns {
    /// The ends are in this column and the next, and any weight follows them.
    pub fn starting_at(from: usize) -> Self {
        Self {
            from,
            to: from + 1,
            weight: from + 2,
            is_directed: None,
        }
    }

    /// As a header has them, with so many more columns at the left.
    fn under(header: &Header, shift: usize) -> Self {
        let after_ends = header.from.max(header.to) + 1;
        Self {
            from: header.from + shift,
            to: header.to + shift,
            weight: header.position("weight").unwrap_or(after_ends) + shift,
            is_directed: header.position("directed").map(|column| column + shift),
        }
    }

    /// The cells of a line that are not ends.
    fn others<'a>(self, line: &Line<'a>) -> impl Iterator<Item = &'a str> {
        let columns = 0..line.cells.len();
        let others = columns.filter(move |&column| column != self.from && column != self.to);
        others.map(|column| line.cell(column))
    }
}

/// What a line says of its edge's direction, as in Gephi's column `Type`.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Directed,
    Undirected,
    /// Among directions it is both ways. Alone, it may be any attribute.
    Mutual,
}

impl Direction {
    fn of(line: &Line, columns: Columns) -> Option<Self> {
        let is_among =
            |cell: &str, words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
        if let Some(column) = columns.is_directed {
            if is_among(line.cell(column), &["true", "1", "yes"]) {
                return Some(Self::Directed);
            } else if is_among(line.cell(column), &["false", "0", "no"]) {
                return Some(Self::Undirected);
            }
        }

        let named = [
            ("directed", Self::Directed),
            ("undirected", Self::Undirected),
            ("mutual", Self::Mutual),
        ];
        let has = |word| columns.others(line).any(|cell| is_among(cell, &[word]));
        let (_, direction) = named.into_iter().find(|&(word, _)| has(word))?;
        Some(direction)
    }
}

/// Reads each line as an edge.
pub(super) fn parse(lines: Lines, columns: Columns) -> Result<Links, String> {
    let mut links = Links::default();
    let mut edges_back = Vec::new();
    let mut weightless = HashSet::new();
    let mut first_without_direction = None;

    for line in lines.iter() {
        let (from, to) = ends(&line, columns)?;
        let edge = (links.nodes.intern(from), links.nodes.intern(to));
        links.edges.push(edge);
        if number(line.cell(columns.weight)) == Some(0.0) {
            weightless.insert(edge);
        }

        let direction = Direction::of(&line, columns);
        links.states_directions |= direction.is_some_and(|stated| stated != Direction::Mutual);
        match direction {
            Some(Direction::Directed) => {}
            Some(_) => edges_back.push((edge.1, edge.0)),
            None if first_without_direction.is_none() => first_without_direction = Some(line),
            None => {}
        }
    }
    check_ends_are_alike(lines, columns)?;

    // A list of all the pairs of nodes is a matrix, in which 0 says that there is no edge.
    if !weightless.is_empty() && has_every_pair(&links) {
        links.edges.retain(|edge| !weightless.contains(edge));
    }
    if links.states_directions {
        if let Some(line) = first_without_direction {
            return Err(line.error("does not say whether it is directed, as other edges do"));
        }
        links.edges.extend(edges_back);
    }
    links.respell_whole_numbers();
    Ok(links)
}

fn ends<'a>(line: &Line<'a>, columns: Columns) -> Result<(&'a str, &'a str), String> {
    let Some((from, to)) = line.name(columns.from).zip(line.name(columns.to)) else {
        return Err(line.error("is not two names with a space or a comma between"));
    };
    if line.cells.len() > 2 && ARROWS.contains(&to) {
        return Err(line.error("has a sign between its names; write just `from to`"));
    }
    // NetworkX writes just two names before an edge's attributes.
    if line.has_attributes && line.cells.len() > columns.from.max(columns.to) + 1 {
        return Err(line.error(&format!("is more than two names; {SPACES_IN_NAMES}")));
    }
    Ok((from, to))
}

/// Fails if the second column has values where the first has nodes, as in `a 0.5` or `(0, 1) 1`.
fn check_ends_are_alike(lines: Lines, columns: Columns) -> Result<(), String> {
    let has_value = |line: Line| {
        let from = line.cell(columns.from);
        match Kind::of(line.cell(columns.to)) {
            Kind::Decimal => Kind::of(from) == Kind::Word,
            Kind::Whole => from.starts_with('('),
            Kind::Word => false,
        }
    };
    match lines.iter().next() {
        Some(first) if lines.iter().all(has_value) => {
            Err(first.error("is a name and a value, and not the two ends of an edge"))
        }
        _ => Ok(()),
    }
}

fn has_every_pair(links: &Links) -> bool {
    let pairs = links.nodes.list().len().pow(2);
    links.edges.len() == pairs && links.edges.iter().collect::<HashSet<_>>().len() == pairs
}

/// Reads the lines below a header.
pub(super) fn parse_under(all: Lines, header: &Header) -> Result<Reading, String> {
    let lines = all.below(header.line.number);
    let columns = Columns::under(header, 0);
    if !may_have_row_names(lines, header) {
        let links = parse(lines, columns)?;
        check_rows_fit(lines, header, &links)?;
        return Ok(Reading::Sure(links));
    }

    // R quotes its header, and pandas leaves a space for its index.
    let shifted = parse(lines, Columns::under(header, 1))?;
    let is_word = |name: &String| Kind::of(name) == Kind::Word;
    if header.line.text.starts_with(['"', ' ', '\t']) || shifted.nodes.list().iter().any(is_word) {
        return Ok(Reading::Sure(shifted));
    }

    let links = parse(lines, columns)?;
    let has_index = is_counter(lines.iter().map(|line| line.cell(0)));
    let has_one_end = shifted.edges.windows(2).all(|pair| pair[0].1 == pair[1].1);
    let is_shift_likely = has_index && !has_one_end && has_no_gaps(&shifted);
    if has_self_loop(&shifted) || !(is_shift_likely || has_self_loop(&links)) {
        return Ok(Reading::Sure(links));
    }
    let problem = "the rows have one cell more than the header, which may be a row's name at the \
                   left or a weight at the right; give that column a name";
    Ok(Reading::either(links, shifted, problem))
}

fn has_self_loop(links: &Links) -> bool {
    links.edges.iter().any(|(from, to)| from == to)
}

/// Whether the nodes are all the numbers from 0 or 1 up to some other.
fn has_no_gaps(links: &Links) -> bool {
    let mut names: Vec<&str> = links.nodes.list().iter().map(String::as_str).collect();
    names.sort_by_key(|name| name.parse::<u64>().ok());
    is_counter(names)
}

/// Whether each row has a number of its own at the left, for which the header has no name.
fn may_have_row_names(lines: Lines, header: &Header) -> bool {
    let mut row_names = HashSet::new();
    let mut ends = [HashSet::new(), HashSet::new()];
    for line in lines.iter() {
        let has_row_name = Kind::of(line.cell(0)) == Kind::Whole && row_names.insert(line.cell(0));
        if line.cells.len() != header.line.cells.len() + 1 || !has_row_name {
            return false;
        }
        for (kinds, column) in ends.iter_mut().zip([header.from, header.to]) {
            kinds.insert(Kind::of(line.cell(column + 1)));
        }
    }

    // Weights and attributes do not look like the nodes beside them.
    let [from, to] = ends;
    let are_numbers = !from.contains(&Kind::Word) && !to.contains(&Kind::Word);
    let are_words = from.contains(&Kind::Word) && to.contains(&Kind::Word);
    !row_names.is_empty() && (are_words || (are_numbers && !to.contains(&Kind::Decimal)))
}

/// Fails if a row that is wider than the header has more nodes than an edge has.
fn check_rows_fit(lines: Lines, header: &Header, links: &Links) -> Result<(), String> {
    let columns = Columns::under(header, 0);
    let is_node = |cell: &str| Kind::of(cell) == Kind::Word && links.nodes.find(cell).is_some();
    for line in lines.iter() {
        if line.cells.len() > header.line.cells.len() && columns.others(&line).any(is_node) {
            return Err(line.error(&format!(
                "has more names than the header has columns; write one edge to a line, and \
                 {SPACES_IN_NAMES}"
            )));
        }
    }
    Ok(())
}
