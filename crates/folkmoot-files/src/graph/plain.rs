//! Tells edge lists, adjacency lists and adjacency matrices apart.

use std::path::Path;

use super::edge_list::{self, Columns};
use super::foreign::refusal;
use super::header::Header;
use super::lines::Lines;
use super::links::Reading;
use super::matrix::{self, Matrix};
use super::{adjacency_list, headless};

const MATRIX_OR_EDGES: &str = "this may be an adjacency matrix or an edge list; say which with a \
                               first line of `# adjacency matrix` or `# edge list`";

pub(super) fn parse(path: &Path, text: &str) -> Result<Reading, String> {
    let lines = Lines::new(text);
    let declares = |form: &str| {
        let mut comments = lines.opening_comments();
        comments.any(|comment| comment.eq_ignore_ascii_case(form))
    };

    if declares("adjacency matrix") {
        let problem = "this is not a square of numbers, as an adjacency matrix is";
        return Ok(Reading::Sure(
            matrix::parse(lines, true)?.ok_or(problem)?.links,
        ));
    }
    if adjacency_list::is_multiline(lines) {
        return Err(refusal("a multiline adjacency list"));
    }
    if adjacency_list::is_from_networkx(lines) {
        return Ok(Reading::Sure(adjacency_list::parse_from_networkx(lines)?));
    }
    if let Some(header) = Header::sure(lines) {
        return edge_list::parse_under(lines, &header);
    }
    if declares("edge list") {
        return match Header::likely(lines)? {
            Some(header) => edge_list::parse_under(lines, &header),
            None => edge_list::parse(lines, Columns::starting_at(0)).map(Reading::Sure),
        };
    }
    if let Some(links) = adjacency_list::parse_with_colons(lines) {
        return Ok(Reading::Sure(links));
    }
    if declares("adjacency list") || path.extension().is_some_and(|end| end == "adjlist") {
        return Ok(Reading::Sure(adjacency_list::parse(lines)));
    }

    match matrix::parse(lines, false)? {
        Some(Matrix {
            links,
            is_sure: true,
        }) => Ok(Reading::Sure(links)),
        Some(Matrix { links, .. }) => match list(lines) {
            Ok(Reading::Sure(listed)) => Ok(Reading::either(listed, links, MATRIX_OR_EDGES)),
            _ => Err(MATRIX_OR_EDGES.into()),
        },
        None => list(lines),
    }
}

fn list(lines: Lines) -> Result<Reading, String> {
    match Header::likely(lines)? {
        Some(header) => edge_list::parse_under(lines, &header),
        None => headless::parse(lines),
    }
}
