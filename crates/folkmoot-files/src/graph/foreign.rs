//! Formats that are not read. They are known so that none is taken for a list of edges.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A format is told from this many lines.
const MAX_LINES: usize = 200;

const BY_SIGNATURE: [(&[u8], &str); 10] = [
    (b"\x80", "a Python pickle"),
    (b"\x93NUMPY", "a NumPy array"),
    (
        b"PK\x03\x04",
        "a workbook, an .npz file or another ZIP archive",
    ),
    (b"\x1f\x8b", "packed with gzip"),
    (b"BZh9", "packed with bzip2"),
    (b"PAR1", "Parquet"),
    (b"ARROW1", "Feather"),
    (b"MATLAB ", "a MATLAB file"),
    (b"\x89HDF", "HDF5"),
    (b"\xd0\xcf\x11\xe0", "a workbook"),
];

/// These have nothing in their text to tell them by.
const BY_EXTENSION: [(&str, &str); 7] = [
    ("g6", "graph6"),
    ("s6", "sparse6"),
    ("d6", "digraph6"),
    ("lgl", "LGL"),
    ("tgf", "TGF"),
    ("sif", "SIF"),
    ("p2g", "p2g"),
];

/// How the first line that is no comment starts, in lower case.
const BY_OPENING: [(&str, &str); 19] = [
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("*node data", "VNA"),
    ("nodedef>", "GDF"),
    ("leda.graph", "LEDA"),
    ("(tlp ", "Tulip"),
    ("dl n=", "UCINET DL"),
    ("dl n =", "UCINET DL"),
    (">>graph6<<", "graph6"),
    (">>sparse6<<", "sparse6"),
    (">>digraph6<<", "digraph6"),
    ("\\begin", "LaTeX"),
    ("\\documentclass", "LaTeX"),
    ("╙", "a drawing in text"),
    ("╟", "a drawing in text"),
    ("+-- ", "a drawing in text"),
    ("<compressed sparse", "a printed SciPy matrix"),
    ("<coordinate sparse", "a printed SciPy matrix"),
    ("ccopy_reg", "a Python pickle"),
];

/// The error for a file in such a format.
pub(super) fn refusal(format: &str) -> String {
    format!(
        "this is {format}, which is not read as a graph; save it as GraphML, or as lines of \
         `from,to`"
    )
}

/// The format of a file that is not text, if it is a known one.
pub(super) fn binary_format(path: &Path) -> Option<&'static str> {
    // A pipe cannot be opened again.
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    File::open(path)
        .ok()?
        .take(8)
        .read_to_end(&mut start)
        .ok()?;
    let mut formats = BY_SIGNATURE.into_iter();
    let (_, format) = formats.find(|(signature, _)| start.starts_with(signature))?;
    Some(format)
}

/// The format of a text, if it is a known one.
pub(super) fn text_format(path: &Path, text: &str) -> Option<&'static str> {
    let extension = path.extension().unwrap_or_default();
    let mut formats = BY_EXTENSION.into_iter();
    if let Some((_, format)) = formats.find(|(known, _)| extension.eq_ignore_ascii_case(known)) {
        return Some(format);
    }

    let all_lines = || text.lines().take(MAX_LINES).map(str::trim);
    let is_comment = |line: &str| {
        ["#", "%", "//", "/*"]
            .iter()
            .any(|sign| line.starts_with(sign))
    };
    let lines: Vec<&str> = all_lines()
        .filter(|line| !line.is_empty() && !is_comment(line))
        .collect();
    let first: String = lines.first()?.chars().take(MAX_LINES).collect();
    let first = first.to_lowercase();

    let mut formats = BY_OPENING.into_iter();
    if let Some((_, format)) = formats.find(|(opening, _)| first.starts_with(opening)) {
        return Some(format);
    }
    let checks = [
        (is_dot(&first, lines.get(1)), "DOT"),
        (is_json(&first), "JSON, or a printed list or array"),
        (lines.iter().all(|line| is_graph6(line)), "graph6"),
        (is_mermaid(&first), "Mermaid"),
        (first == "dl", "UCINET DL"),
        (is_dimacs(&lines), "DIMACS"),
        (is_harwell_boeing(&lines), "Harwell-Boeing"),
        (is_tgf(all_lines()), "TGF"),
    ];
    let (_, format) = checks.into_iter().find(|(is_it, _)| *is_it)?;
    Some(format)
}

fn is_dot(first: &str, second: Option<&&str>) -> bool {
    let keyword = first.split([' ', '\t', '{']).next().unwrap_or_default();
    // NetworkX writes `graph b {}` for an edge from a node of that name.
    let opens_body = match first.split_once('{') {
        Some((_, body)) => !body.starts_with(['}', '\'']),
        None => second.is_some_and(|second| second.starts_with('{')),
    };
    ["strict", "graph", "digraph"].contains(&keyword) && opens_body
}

/// `[0]` stands for the first agent, and opens no list.
fn is_json(first: &str) -> bool {
    let opens_list = first.strip_prefix('[').is_some_and(|rest| {
        let rest = rest.trim_start();
        rest.is_empty() || rest.starts_with(['[', '{', '(', '"', '\''])
    });
    first.starts_with('{') || first.starts_with("array([") || opens_list
}

/// Its first letter counts the nodes, and each of the others has six entries of a triangle.
fn is_graph6(line: &str) -> bool {
    let Some((&first, rest)) = line.as_bytes().split_first() else {
        return false;
    };
    if !line.bytes().all(|byte| (b'?'..=b'~').contains(&byte)) {
        return false;
    }
    let nodes = usize::from(first - b'?');
    first == b'~' || rest.len() == (nodes * nodes.saturating_sub(1) / 2).div_ceil(6)
}

fn is_mermaid(first: &str) -> bool {
    let words: Vec<&str> = first.trim_end_matches(';').split(' ').collect();
    matches!(
        words[..],
        ["graph" | "flowchart", "td" | "tb" | "bt" | "lr" | "rl"]
    )
}

/// After its comments, it has a line such as `p edge 4 5`.
fn is_dimacs(lines: &[&str]) -> bool {
    let is_comment = |line: &&&str| **line == "c" || line.starts_with("c ");
    let first = lines.iter().find(|line| !is_comment(line)).unwrap_or(&"");
    let words: Vec<&str> = first.split_whitespace().take(5).collect();
    matches!(
        words[..],
        [
            "p",
            "edge" | "edges" | "col" | "sp" | "max" | "min" | "tw",
            _,
            _
        ]
    )
}

/// Its fourth line has formats of Fortran, such as `(40I2) (40I2) (3E25.16)`.
fn is_harwell_boeing(lines: &[&str]) -> bool {
    let is_kind = |line: &str| {
        matches!(
            line.as_bytes(),
            [b'R' | b'I' | b'P' | b'C', _, b'A', b' ', ..]
        )
    };
    matches!(lines, [_, _, kind, formats, ..] if is_kind(kind) && formats.starts_with('('))
}

/// It has numbered nodes with their names, then a lone `#`, and then edges between the numbers.
fn is_tgf<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let is_whole = |word: &str| word.parse::<u64>().is_ok();
    let mut nodes = 0;
    for line in lines {
        match line.split_once(' ') {
            Some((number, name)) if is_whole(number) && name.starts_with(char::is_alphabetic) => {
                nodes += 1;
            }
            _ => return line == "#" && nodes > 1,
        }
    }
    false
}
