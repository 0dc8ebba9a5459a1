//! Lines with no header, which may be an edge list or an adjacency list.
//!
//! The two differ only in what follows the second name: an edge's attributes, or more neighbours.

use std::collections::{HashMap, HashSet};

use super::adjacency_list::{self, has_line_for_each_node};
use super::edge_list::{self, Columns, SPACES_IN_NAMES};
use super::foreign::refusal;
use super::lines::{Kind, Line, Lines, is_counter, number};
use super::links::{Links, Reading};

const TWO_LISTS: &str = "this may be an edge list with attributes, or an adjacency list; say which \
                         with a first line of `# edge list` or `# adjacency list`";

pub(super) fn parse(lines: Lines) -> Result<Reading, String> {
    let shape = Shape::of(lines);
    if let Some(reading) = below_default_names(lines, shape) {
        return Ok(reading);
    }
    if let Some(reading) = below_counts(lines, shape)? {
        return Ok(reading);
    }
    if shape.has_attributes || (shape.narrowest == 2 && shape.widest == 2) {
        return Ok(Reading::Sure(edges(lines)?));
    }

    check_is_no_matrix(lines, shape)?;
    check_no_word_repeats(lines, shape)?;
    check_no_word_links(lines)?;
    if let Some(reading) = after_index(lines, shape)? {
        return Ok(reading);
    }
    check_is_not_transposed(lines, shape)?;

    let extras = Extras::of(lines);
    match extras.form(lines, shape) {
        Form::Edges => {
            let links = edges(lines)?;
            check_names_are_whole(&links, shape)?;
            Ok(Reading::Sure(links))
        }
        Form::Adjacency => Ok(Reading::Sure(adjacency_list::parse(lines))),
        Form::Either => {
            let mut problem = TWO_LISTS.to_owned();
            if shape.has_spaces {
                problem += &format!(", and {SPACES_IN_NAMES}");
            }
            // With a lone name on a line it is no edge list, but names may still have been cut up.
            let links = edges(lines).unwrap_or_default();
            Ok(Reading::either(
                links,
                adjacency_list::parse(lines),
                problem,
            ))
        }
    }
}

fn edges(lines: Lines) -> Result<Links, String> {
    edge_list::parse(lines, Columns::starting_at(0))
}

/// The lines' sizes.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    cells: usize,
    narrowest: usize,
    widest: usize,
    has_attributes: bool,
    /// Whether spaces separate the cells of a line that has more than two.
    has_spaces: bool,
}

impl Shape {
    fn of(lines: Lines) -> Self {
        let mut shape = Self {
            rows: 0,
            cells: 0,
            narrowest: usize::MAX,
            widest: 0,
            has_attributes: false,
            has_spaces: false,
        };
        for line in lines.iter() {
            let width = line.cells.len();
            shape.rows += 1;
            shape.cells += width;
            shape.narrowest = shape.narrowest.min(width);
            shape.widest = shape.widest.max(width);
            shape.has_attributes |= line.has_attributes;
            shape.has_spaces |= width > 2 && line.separator == ' ';
        }
        shape
    }

    fn is_even(self) -> bool {
        self.narrowest == self.widest
    }
}

/// The graph below a first line of `0,1`, which is how pandas heads columns that have no names, if
/// no other edge has the node 0.
fn below_default_names(lines: Lines, shape: Shape) -> Option<Reading> {
    let first = lines.iter().next()?;
    let is_default = matches!(first.cells[..], ["0", "1"] | ["0", "1", "2"]);
    if !is_default || first.separator == ' ' || shape.rows == 1 || !shape.is_even() {
        return None;
    }
    if first.has_attributes || matches!(after_index(lines, shape), Ok(Some(_))) {
        return None;
    }

    // The path 0, 1, 2 and so on is far commoner than a header that happens to continue one.
    let is_next_link = |(line, node): (Line, u32)| {
        let ends = [line.cell(0), line.cell(1)].map(number);
        ends == [node, node + 1].map(|end| Some(f64::from(end)))
    };
    if first.cells.len() == 2 && lines.iter().zip(0..).all(is_next_link) {
        return None;
    }

    let below = edges(lines.below(first.number)).ok()?;
    if below.nodes.find("0").is_some() {
        return None;
    }
    let problem = first.error(
        "may be an edge, or a header that numbers the columns; if it is a header, delete it, and \
         if not, put a line of `# edge list` above it",
    );
    Some(Reading::either(edges(lines).ok()?, below, problem))
}

/// The graph below a first line such as `4 5`, if that counts its nodes and edges.
fn below_counts(lines: Lines, shape: Shape) -> Result<Option<Reading>, String> {
    let Some(first) = lines.iter().next() else {
        return Ok(None);
    };
    let counts: Option<Vec<usize>> = first.filled().map(|cell| cell.parse().ok()).collect();
    let Some(&[nodes, edge_count]) = counts.as_deref() else {
        return Ok(None);
    };

    // There a line has just the neighbours of its node, so each edge is in two lines.
    let below = lines.below(first.number);
    let rows_below = shape.rows - 1;
    let has_each_edge_twice = edge_count.checked_mul(2) == Some(shape.cells - 2);
    if nodes == rows_below && has_each_edge_twice && is_metis(below) {
        return Err(refusal("METIS"));
    }
    if edge_count != rows_below || first.has_attributes {
        return Ok(None);
    }
    match edges(below) {
        Ok(links) if links.nodes.list().len() == nodes => {
            let problem = first.error(
                "may be an edge, or the counts of the nodes and the edges; delete it, or put a \
                 line of `from to` above it",
            );
            Ok(Some(Reading::either(edges(lines)?, links, problem)))
        }
        _ => Ok(None),
    }
}

/// Whether line k names l just if line l names k.
fn is_metis(lines: Lines) -> bool {
    let mut pairs = HashSet::new();
    for (node, line) in (1..).zip(lines.iter()) {
        pairs.extend(
            line.filled()
                .map(|cell| (node, cell.parse().unwrap_or(0_usize))),
        );
    }
    pairs
        .iter()
        .all(|&(from, to)| from != to && pairs.contains(&(to, from)))
}

/// Fails for a matrix that is cut short, or is of nodes by edges.
fn check_is_no_matrix(lines: Lines, shape: Shape) -> Result<(), String> {
    if let Some(header) = lines.iter().find(|line| line.cell(0).is_empty()) {
        return Err(header.error(
            "starts with an empty cell, as the header of a matrix does, but the file is not a \
             square of numbers",
        ));
    }

    let is_numeric = |line: Line| line.cells.iter().all(|cell| Kind::of(cell) != Kind::Word);
    let is_entry = |cell: &&str| number(cell).is_some_and(|value| value.abs() <= 1.0);
    let starts_with_entries = |line: Line| line.cells.iter().take(2).all(is_entry);
    let starts_with_zeros =
        |line: Line| [0, 1].iter().all(|&at| number(line.cell(at)) == Some(0.0));
    if shape.rows > 2 && shape.widest > 2 && lines.iter().all(is_numeric) {
        let is_sparse = shape.is_even() && shape.widest > 4 && lines.iter().any(starts_with_zeros);
        if is_sparse || lines.iter().all(starts_with_entries) {
            return Err("this is a matrix, but not a square one, as an adjacency matrix is".into());
        }
    }
    Ok(())
}

/// Fails for two rows of whole numbers that may have an edge in each column, like an `edge_index`.
fn check_is_not_transposed(lines: Lines, shape: Shape) -> Result<(), String> {
    if shape.rows != 2 || !shape.is_even() || shape.widest < 3 {
        return Ok(());
    }
    let whole = |cell: &str| number(cell).filter(|value| value.fract() == 0.0);
    let row = |line: Line| line.filled().map(whole).collect::<Option<Vec<f64>>>();
    let rows: Vec<Vec<f64>> = lines.iter().filter_map(row).collect();
    let [from, to] = &rows[..] else {
        return Ok(());
    };

    // Three columns are more often two edges with weights, unless the third is a new edge too.
    if let (&[a, b, c], &[x, y, z]) = (&from[..], &to[..]) {
        let is_new_edge = c != z && ![(a, x), (b, y)].contains(&(c, z));
        let is_joined = [a, b, x, y].iter().any(|node| [c, z].contains(node));
        if a == x || b == y || !is_new_edge || !is_joined {
            return Ok(());
        }
    }
    Err(
        "these two rows may have an edge in each column; write one edge to a line, or if each row \
         is an edge, put a line of `# edge list` above them"
            .into(),
    )
}

/// Fails if every line of more than three words has one twice, as `Room 1 Room 2` has.
fn check_no_word_repeats(lines: Lines, shape: Shape) -> Result<(), String> {
    let repeats_a_word = |line: Line| {
        let is_word = |cell: &&str| Kind::of(cell) == Kind::Word;
        let (names, rest) = line.cells.split_at(2);
        names
            .iter()
            .any(|name| is_word(name) && rest.contains(name))
    };
    let mut wide_lines = lines.iter().filter(|line| line.cells.len() > 3).peekable();
    if shape.has_spaces
        && let Some(first) = wide_lines.peek().cloned()
        && wide_lines.all(repeats_a_word)
    {
        return Err(first.error(&format!("has a word twice; {SPACES_IN_NAMES}")));
    }
    Ok(())
}

/// Fails if the word between two names is always the same. It is the kind of link, and no node.
fn check_no_word_links(lines: Lines) -> Result<(), String> {
    let firsts: HashSet<&str> = lines.iter().map(|line| line.cell(0)).collect();
    let mut seconds = lines.iter().map(|line| line.cell(1));
    let second = seconds.next().unwrap_or_default();
    let is_link = Kind::of(second) == Kind::Word && !firsts.contains(second);
    let is_before_node = |line: Line| firsts.contains(line.cell(2));
    if is_link && seconds.all(|other| other == second) && lines.iter().any(is_before_node) {
        return Err(format!(
            "every line has `{second}` between two names; write just `from to`, and \
             {SPACES_IN_NAMES}"
        ));
    }
    Ok(())
}

/// The graph to the right of a first column that counts the rows, if there may be such a column.
fn after_index(lines: Lines, shape: Shape) -> Result<Option<Reading>, String> {
    let has_index = is_counter(lines.iter().map(|line| line.cell(0)));
    if shape.narrowest < 3 || !has_index {
        return Ok(None);
    }
    let has_ends_of = |kind| {
        let mut pairs = HashSet::new();
        lines.iter().all(|line| {
            let ends = [line.cell(1), line.cell(2)];
            ends.map(Kind::of) == [kind; 2] && pairs.insert(ends)
        })
    };
    let shifted = || edge_list::parse(lines, Columns::starting_at(1));
    if has_ends_of(Kind::Word) {
        return Ok(Some(Reading::Sure(shifted()?)));
    }

    // The edges of a path count up too, but then none is a self-loop.
    let has_loop = lines.iter().any(|line| line.cell(0) == line.cell(1));
    if has_loop && has_ends_of(Kind::Whole) {
        let problem = "the first column may be an index, or one end of each edge; add a header \
                       that has `from` and `to` above the ends";
        return Ok(Some(Reading::either(edges(lines)?, shifted()?, problem)));
    }
    Ok(None)
}

/// Fails if many lines came to one edge, as `hub Room 1` and `hub Room 2` do.
fn check_names_are_whole(links: &Links, shape: Shape) -> Result<(), String> {
    let is_one_edge = links.edges.iter().all(|edge| *edge == links.edges[0]);
    if shape.has_spaces && shape.rows > 1 && is_one_edge {
        return Err(format!(
            "every line starts with the same two words; {SPACES_IN_NAMES}"
        ));
    }
    Ok(())
}

enum Form {
    Edges,
    Adjacency,
    Either,
}

/// What the cells after the second of each line are like.
struct Extras {
    /// Whether each is of a kind that the names in the first two columns have.
    are_like_names: bool,
    has_words: bool,
    /// Whether one is a name in the first two columns, and whether that name is a word.
    has_name: bool,
    has_named_word: bool,
    /// Whether no node starts two lines, and none is twice among a line's neighbours.
    are_lines_distinct: bool,
}

impl Extras {
    fn of(lines: Lines) -> Self {
        let mut names = HashSet::new();
        let mut heads = HashSet::new();
        let mut are_lines_distinct = true;
        for line in lines.iter() {
            names.extend(line.filled().take(2));
            are_lines_distinct = are_lines_distinct && heads.insert(line.cell(0));
        }
        let kinds: HashSet<Kind> = names.iter().map(|name| Kind::of(name)).collect();

        let mut extras = Self {
            are_like_names: true,
            has_words: false,
            has_name: false,
            has_named_word: false,
            are_lines_distinct,
        };
        for line in lines.iter() {
            for cell in line.filled().skip(2) {
                let kind = Kind::of(cell);
                let is_name = kind != Kind::Decimal && names.contains(cell);
                extras.are_like_names &= kind != Kind::Decimal && kinds.contains(&kind);
                extras.has_words |= kind == Kind::Word;
                extras.has_name |= is_name;
                extras.has_named_word |= is_name && kind == Kind::Word;
            }
            if extras.are_lines_distinct {
                let mut seen: HashSet<&str> = line.filled().take(2).collect();
                extras.are_lines_distinct = line.filled().skip(2).all(|cell| seen.insert(cell));
            }
        }
        extras
    }

    fn form(&self, lines: Lines, shape: Shape) -> Form {
        if shape.has_spaces && lines.iter().all(starts_with_numbered_name) {
            return Form::Either;
        }
        if !self.are_like_names || !self.are_lines_distinct {
            // An attribute is seldom a node's name, so names may have been cut at their spaces.
            return if self.has_named_word {
                Form::Either
            } else {
                Form::Edges
            };
        }

        let links = adjacency_list::parse(lines);
        let is_complete = has_line_for_each_node(lines, &links);
        if shape.narrowest == 1 && shape.widest > 1 && is_complete {
            return Form::Adjacency;
        }
        if shape.widest <= 2 {
            return Form::Edges;
        }
        if is_symmetric(&links) {
            return Form::Adjacency;
        }

        // Every edge of a list has the same attributes, as a rule.
        let may_be_attributes = shape.is_even() && (shape.rows > 1 || shape.widest == 3);
        if self.has_words {
            let may_be_cut = shape.has_spaces && has_inseparable_words(lines);
            match (self.has_name, may_be_attributes) {
                (true, _) if !may_be_cut => Form::Adjacency,
                (false, true) => Form::Edges,
                _ => Form::Either,
            }
        } else if may_be_attributes {
            // Whole weights are often the numbers of nodes too, but seldom of every node once.
            let thirds: HashSet<&str> = lines.iter().map(|line| line.cell(2)).collect();
            let is_like_neighbours = thirds.len() == shape.rows || shape.widest > 3;
            if is_complete && is_like_neighbours {
                Form::Either
            } else {
                Form::Edges
            }
        } else if self.has_name && shape.widest > 3 {
            Form::Adjacency
        } else {
            Form::Either
        }
    }
}

/// Whether a line is like `room 1 hall`, whose first two cells may be one name.
fn starts_with_numbered_name(line: Line) -> bool {
    let kinds = line.filled().take(3).map(Kind::of);
    kinds.eq([Kind::Word, Kind::Whole, Kind::Word])
}

/// Whether every edge is listed from both of its ends.
fn is_symmetric(links: &Links) -> bool {
    let edges: HashSet<(usize, usize)> = links.edges.iter().copied().collect();
    edges.iter().all(|&(from, to)| edges.contains(&(to, from)))
}

/// Whether two words are never seen but one after the other, as those of `living room` would be.
fn has_inseparable_words(lines: Lines) -> bool {
    let mut words: HashMap<&str, usize> = HashMap::new();
    let mut pairs: HashMap<[&str; 2], usize> = HashMap::new();
    for line in lines.iter() {
        for word in &line.cells {
            *words.entry(word).or_default() += 1;
        }
        for pair in line.cells.windows(2).filter(|_| line.cells.len() > 2) {
            *pairs.entry([pair[0], pair[1]]).or_default() += 1;
        }
    }
    let mut pairs = pairs.into_iter();
    pairs.any(|(pair, count)| pair.iter().all(|word| words[word] == count))
}
