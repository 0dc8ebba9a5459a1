//! Adjacency lists: a node on each line, and then the nodes to which it has edges.

use std::collections::HashSet;

use super::edge_list::SPACES_IN_NAMES;
use super::lines::{Line, Lines, SAMPLE_LINES};
use super::links::Links;
use crate::results::unescape;

pub(super) fn parse(lines: Lines) -> Links {
    let mut links = Links::default();
    for line in lines.iter() {
        add(&mut links, line.filled());
    }
    links
}

/// Adds an edge from the first of these nodes to each of the others.
fn add<'a>(links: &mut Links, names: impl Iterator<Item = &'a str>) {
    let mut first = None;
    for name in names {
        let node = links.nodes.intern(unescape(name));
        match first {
            Some(from) => links.add(from, node, false),
            None => first = Some(node),
        }
    }
}

/// Whether each node is at the start of exactly one line.
pub(super) fn has_line_for_each_node(lines: Lines, links: &Links) -> bool {
    let mut heads = HashSet::new();
    lines.iter().all(|line| heads.insert(line.cell(0))) && heads.len() == links.nodes.list().len()
}

/// Whether the file starts as NetworkX's adjacency lists do, with the time of writing.
pub(super) fn is_from_networkx(lines: Lines) -> bool {
    let second = lines.opening_comments().nth(1);
    second.is_some_and(|comment| comment.starts_with("GMT "))
}

/// NetworkX gives every node a line, and quotes no name.
pub(super) fn parse_from_networkx(lines: Lines) -> Result<Links, String> {
    let links = parse(lines);
    if !has_line_for_each_node(lines, &links) {
        return Err(format!(
            "this adjacency list of NetworkX's does not have one line for each node; \
             {SPACES_IN_NAMES}"
        ));
    }
    Ok(links)
}

/// Whether it is NetworkX's other form, in which each neighbour has a line with its attributes.
pub(super) fn is_multiline(lines: Lines) -> bool {
    let is_count = |line: &Line| {
        let last = line.cells.last().copied().unwrap_or_default();
        !line.has_attributes && last.parse::<usize>().is_ok()
    };
    let mut all = lines.iter().peekable();
    if !all.peek().is_some_and(is_count) {
        return false;
    }
    let neighbour = all.take(SAMPLE_LINES).find(|line| !is_count(line));
    neighbour.is_some_and(|line| {
        line.has_attributes && (line.cells.len() == 1 || is_from_networkx(lines))
    })
}

/// Reads lines such as `a: b, c` or `0: [1, 2]`, if all are so.
pub(super) fn parse_with_colons(lines: Lines) -> Option<Links> {
    let mut has_spaces_in_names = false;
    for line in lines.iter() {
        let (head, _) = split_at_colon(&line)?;
        has_spaces_in_names |= head.contains(' ');
    }

    let mut links = Links::default();
    for line in lines.iter() {
        let (head, rest) = split_at_colon(&line)?;
        let mut neighbours = lines.split(line.number, rest);
        if has_spaces_in_names && neighbours.separator == ' ' {
            neighbours.cells = vec![rest];
        }
        let names = [head].into_iter().chain(neighbours.filled());
        add(&mut links, names.map(|name| name.trim_matches(['"', '\''])));
    }
    Some(links)
}

/// A line's node, and its neighbours without any square brackets around them.
fn split_at_colon<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (head, rest) = line.text.trim().split_once(':')?;
    let is_apart = rest.is_empty() || rest.starts_with(char::is_whitespace);
    let is_one_name = head.starts_with('(') || !head.contains(['#', '{', ',', ';', '\t']);
    let neighbours = rest.trim().trim_start_matches('[').trim_end_matches(']');
    (is_apart && is_one_name && !rest.contains('{')).then_some((head.trim(), neighbours))
}
