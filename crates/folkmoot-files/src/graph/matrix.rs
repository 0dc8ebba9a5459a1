//! Adjacency matrices, with or without names. A nonzero entry (i, j) is an edge from i to j.

use std::collections::{HashMap, HashSet};

use super::header::is_other;
use super::lines::{Kind, Line, Lines, is_counter, number};
use super::links::Links;
use crate::names::Names;
use crate::results::unescape;

/// An edge list with more columns than this, all of them numbers, is as unlikely as any matrix.
const MAX_COLUMNS_OF_EDGES: usize = 4;

/// A square block of numbers, which may be a matrix.
pub(super) struct Matrix {
    pub links: Links,
    /// Otherwise it could as well be a short list of edges.
    pub is_sure: bool,
}

/// The matrix that the lines may be. If the file says that it is one, its numbers are not judged.
pub(super) fn parse(lines: Lines, is_declared: bool) -> Result<Option<Matrix>, String> {
    let Some(first) = lines.iter().next() else {
        return Ok(None);
    };
    let width = first.cells.len();
    let height = lines.iter().take(width + 2).count();
    if height < 2 || height + 1 < width || height > width + 1 {
        return Ok(None);
    }

    let below = lines.below(first.number);
    let has_corner = width == height && Kind::of(first.cell(0)) == Kind::Word;
    if has_corner || width + 1 == height {
        let names = &first.cells[usize::from(has_corner)..];
        if let Some(block) = Block::read(below, names.len(), true) {
            return block.under_names(names, is_declared);
        }
        if !has_corner && let Some(block) = Block::read(below, names.len(), false) {
            return block.under_names(names, is_declared);
        }
    }

    let has_row_names = width == height + 1;
    let block = Block::read(lines, height, has_row_names);
    Ok(block.and_then(|block| block.without_header(is_declared)))
}

/// How far a block's numbers show it to be a matrix.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Matrix,
    Either,
    Edges,
}

/// A square of numbers.
struct Block<'a> {
    order: usize,
    /// It is empty if the rows have no names.
    row_names: Vec<&'a str>,
    /// The row, the column and the value of each entry that is not 0.
    entries: Vec<(usize, usize, f64)>,
    /// The first two numbers of each row, which in an edge list would be the ends.
    ends: Vec<[f64; 2]>,
}

impl<'a> Block<'a> {
    /// `None` unless each line has `order` numbers. After a name, empty cells will do for zeros.
    fn read(lines: Lines<'a>, order: usize, has_row_names: bool) -> Option<Self> {
        let mut block = Self {
            order,
            row_names: Vec::new(),
            entries: Vec::new(),
            ends: Vec::new(),
        };
        for line in lines.iter() {
            block.add_row(&line, has_row_names)?;
        }
        (order >= 2 && block.ends.len() == order).then_some(block)
    }

    fn add_row(&mut self, line: &Line<'a>, has_name: bool) -> Option<()> {
        let cells = &line.cells[usize::from(has_name)..];
        let separators = line.text.matches(line.separator).count();
        let has_empty_cells = line.separator != ' '
            && !line.text.contains('#')
            && separators + 1 == self.order + usize::from(has_name);
        let fits =
            cells.len() == self.order || (cells.len() < self.order && has_empty_cells && has_name);
        if !fits || line.has_attributes {
            return None;
        }
        if has_name {
            self.row_names.push(line.cell(0));
        }

        let row = self.ends.len();
        let mut ends = [0.0; 2];
        for (column, cell) in cells.iter().enumerate() {
            let value = entry(cell)?;
            if value != 0.0 {
                self.entries.push((row, column, value));
            }
            if let Some(end) = ends.get_mut(column) {
                *end = value;
            }
        }
        self.ends.push(ends);
        Some(())
    }

    /// The block below a line of names, which may be the header of an edge list instead.
    fn under_names(self, names: &[&str], is_declared: bool) -> Result<Option<Matrix>, String> {
        let place_of: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        if place_of.len() < names.len() || place_of.contains_key("") {
            return Ok(None);
        }
        let are_words = names.iter().any(|name| Kind::of(name) == Kind::Word);
        let places = self.row_names.iter().filter_map(|name| place_of.get(name));
        let places: Vec<usize> = places.copied().collect();
        let are_rows_alike = places.iter().collect::<HashSet<_>>().len() == self.order;

        let is_pair = self.order == 2 && are_words && self.is_binary();
        let verdict = if is_declared || is_pair || (are_rows_alike && are_words) {
            Verdict::Matrix
        } else if self.is_one_edge() && self.row_names.is_empty() {
            Verdict::Either
        } else {
            self.verdict()
        };

        // No node is called `id` or `weight`.
        if verdict == Verdict::Either && names.iter().any(|name| is_other(name)) {
            return Ok(None);
        }

        // R numbers the rows of a matrix that has only the names of its columns.
        let has_no_row_names = self.row_names.is_empty() || is_counter(self.row_names.clone());
        if are_rows_alike {
            Ok(self.matrix(verdict, names, |row| places[row]))
        } else if has_no_row_names {
            Ok(self.matrix(verdict, names, |row| row))
        } else if verdict == Verdict::Matrix {
            Err("this is a matrix whose rows do not have the names of its columns".into())
        } else {
            Ok(None)
        }
    }

    fn without_header(self, is_declared: bool) -> Option<Matrix> {
        let mut verdict = if is_declared {
            Verdict::Matrix
        } else {
            self.verdict()
        };
        if !self.row_names.is_empty() {
            let are_distinct = self.row_names.iter().collect::<HashSet<_>>().len() == self.order;
            let is_sure = are_distinct && verdict == Verdict::Matrix;
            return self
                .matrix(verdict, &self.row_names, |row| row)
                .filter(|_| is_sure);
        }

        // Nodes are not called 0.5, and no list has one self-loop twice and nothing else.
        let is_constant = self.ends.iter().all(|ends| *ends == [self.ends[0][0]; 2]);
        if !self.has_whole_ends() || is_constant {
            verdict = Verdict::Matrix;
        }
        let numbers: Vec<String> = (1..=self.order).map(|node| node.to_string()).collect();
        let names: Vec<&str> = numbers.iter().map(String::as_str).collect();
        let mut matrix = self.matrix(verdict, &names, |row| row)?;
        let places = (0..self.order).map(|place| format!("[{place}]"));
        matrix.links.other_names.push(places.collect());
        Some(matrix)
    }

    /// `node_of` gives the place of a row's node among the `names`.
    fn matrix(
        &self,
        verdict: Verdict,
        names: &[&str],
        node_of: impl Fn(usize) -> usize,
    ) -> Option<Matrix> {
        if verdict == Verdict::Edges {
            return None;
        }
        let edges = self
            .entries
            .iter()
            .map(|&(row, column, _)| (node_of(row), column));
        let edges: Vec<(usize, usize)> = edges.collect();

        // One triangle of a matrix is a way to write an undirected graph.
        let has_upper = edges.iter().any(|(from, to)| from < to);
        let has_lower = edges.iter().any(|(from, to)| from > to);
        let links = Links {
            nodes: Names::new(names.iter().map(|name| unescape(name).to_owned())),
            other_names: Vec::new(),
            edges,
            states_directions: has_upper && has_lower,
        };
        let is_sure = verdict == Verdict::Matrix;
        Some(Matrix { links, is_sure })
    }

    fn verdict(&self) -> Verdict {
        // Any two edges between numbers make such a block, but not after names.
        if self.order == 2 {
            let is_matrix = self.is_one_edge() && !self.row_names.is_empty();
            return if is_matrix {
                Verdict::Matrix
            } else {
                Verdict::Edges
            };
        }

        let has_empty_diagonal = self.entries.iter().all(|(row, column, _)| row != column);
        let later_entries = self.entries.iter().filter(|(_, column, _)| *column >= 2);
        let has_later_zero = later_entries.count() < self.order * (self.order - 2);
        let is_wide = self.order > MAX_COLUMNS_OF_EDGES;
        let may_be_edges = self.has_whole_ends() && self.has_distinct_edges();

        let is_matrix = if may_be_edges {
            (has_empty_diagonal || is_wide) && self.is_symmetric()
        } else {
            self.is_binary() || has_empty_diagonal || self.is_symmetric()
        };
        if is_matrix {
            Verdict::Matrix
        } else if may_be_edges && !has_later_zero && !is_wide && !self.is_symmetric() {
            Verdict::Edges
        } else {
            Verdict::Either
        }
    }

    fn is_one_edge(&self) -> bool {
        self.order == 2 && matches!(self.entries[..], [(0, 1, up), (1, 0, down)] if up == down)
    }

    fn is_binary(&self) -> bool {
        self.entries.iter().all(|&(_, _, value)| value == 1.0)
    }

    fn is_symmetric(&self) -> bool {
        // The entries are in order of their rows, and then of their columns.
        self.entries.iter().all(|&(row, column, value)| {
            let place_of = |&(row, column, _): &(usize, usize, f64)| (row, column);
            let mirror = self.entries.binary_search_by_key(&(column, row), place_of);
            mirror.is_ok_and(|mirror| self.entries[mirror].2 == value)
        })
    }

    fn has_whole_ends(&self) -> bool {
        self.ends.iter().flatten().all(|end| end.fract() == 0.0)
    }

    /// Whether as edges the rows would have no self-loop and no repeat.
    fn has_distinct_edges(&self) -> bool {
        let mut seen = HashSet::new();
        let mut edges = self.ends.iter();
        edges.all(|[from, to]| from != to && seen.insert([from.to_bits(), to.to_bits()]))
    }
}

/// A cell's value. The ways to write that there is no edge give 0.
fn entry(cell: &str) -> Option<f64> {
    if let Some(value) = number(cell) {
        return Some(if value.is_finite() { value } else { 0.0 });
    }
    match cell.to_ascii_lowercase().as_str() {
        "true" => Some(1.0),
        "" | "false" | "na" => Some(0.0),
        _ => None,
    }
}
