//! Matrix Market, with nodes named 1 to N. A nonzero entry (i, j) is an edge from i to j.

use folkmoot::limits;

use super::Parsed;
use crate::names::Names;
use crate::text::excerpt;

pub(super) fn parse(text: &str) -> Result<Parsed, String> {
    let mut lines = (1_u64..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty());
    let banner = lines
        .next()
        .map(|(_, line)| line.to_lowercase())
        .unwrap_or_default();
    let [_, "matrix", layout @ ("coordinate" | "array"), _, symmetry] =
        banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err(
            "the first line must be like `%%MatrixMarket matrix coordinate pattern symmetric`"
                .into(),
        );
    };
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let bad = |(number, line): (u64, &str), wanted: &str| {
        format!("line {number}: {} is not {wanted}", excerpt(line))
    };
    let header = lines
        .next()
        .ok_or("the line with the matrix's size is missing")?;
    let sizes: Vec<usize> = header
        .1
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()
        .unwrap_or_default();
    let (order, declared) = match (layout, &sizes[..]) {
        ("coordinate", &[rows, columns, entries]) if rows == columns => (rows, Some(entries)),
        ("array", &[rows, columns]) if rows == columns => (rows, None),
        _ => return Err(bad(header, "the size of a square matrix")),
    };
    // Each entry takes a few bytes and joins two nodes, which bounds the size of any connected graph here.
    if order > limits::AGENTS.min(text.len()) {
        return Err(format!(
            "{order} nodes are more than the file can connect, or than the limit of {}",
            limits::AGENTS
        ));
    }

    // An array lists its columns in turn, each from the diagonal (or just below it) if it is symmetric.
    let first_row = |column: usize| match symmetry {
        "general" => 0,
        "skew-symmetric" => column + 1,
        _ => column,
    };
    let mut places =
        (0..order).flat_map(|column| (first_row(column)..order).map(move |row| (row, column)));
    let expected =
        declared.unwrap_or_else(|| (0..order).map(|column| order - first_row(column)).sum());
    let (mut parsed, mut found) = (Parsed::default(), 0);
    for line in lines {
        let mut words = line.1.split_whitespace();
        let mut node = || {
            words
                .next()?
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&node| node < order)
        };
        let place = if declared.is_some() {
            node().zip(node())
        } else {
            places.next()
        };
        let values: Option<Vec<f64>> = words
            .map(|word| word.parse().ok().filter(|value: &f64| !value.is_nan()))
            .collect();
        let ((from, to), values) = place
            .zip(values)
            .ok_or_else(|| bad(line, &format!("an entry of a matrix of order {order}")))?;
        if values.is_empty() || values.iter().any(|&value| value != 0.0) {
            parsed.add(from, to, symmetry != "general");
        }
        found += 1;
    }
    if found != expected {
        return Err(format!(
            "there are {found} entries, and the header promises {expected}; is the file cut short?"
        ));
    }
    Ok(Parsed {
        nodes: Names::new((1..=order).map(|node| node.to_string())),
        ..parsed
    })
}
