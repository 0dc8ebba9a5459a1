//! Matrix Market, with nodes named 1 to N. A nonzero entry (i, j) is an edge from i to j.

use folkmoot::limits;

use super::links::Links;
use crate::names::Names;
use crate::text::excerpt;

const BANNER: &str = "%%MatrixMarket";

/// Whether text that starts like this is Matrix Market.
pub(super) fn is_opening(start: &str) -> bool {
    let opening = start.get(..BANNER.len());
    opening.is_some_and(|opening| opening.eq_ignore_ascii_case(BANNER))
}

pub(super) fn parse(text: &str) -> Result<Links, String> {
    let mut lines = NumberedLine::all_in(text);
    let banner = Banner::parse(lines.next().map_or("", |line| line.text))?;
    let mut lines = lines.filter(|line| !line.text.starts_with('%'));

    let size_line = lines
        .next()
        .ok_or("the line with the matrix's size is missing")?;
    let Size { order, entries } = banner.size(size_line)?;
    // An entry takes a few bytes and joins two nodes, so a connected graph cannot be larger.
    if order > limits::AGENTS.min(text.len()) {
        return Err(format!(
            "{order} nodes are more than the file can connect, or than the limit of {}",
            limits::AGENTS
        ));
    }
    let expected = entries.unwrap_or_else(|| banner.array_length(order));

    let mut links = Links::default();
    let mut array_places = banner.array_places(order);
    let mut found = 0;
    for line in lines {
        let mut words = line.text.split_whitespace();
        let place = if banner.has_coordinates {
            coordinates(&mut words, order)
        } else {
            array_places.next()
        };
        let Some(((from, to), is_edge)) = place.zip(is_nonzero(words)) else {
            return Err(line.is_not(&format!("an entry of a matrix of order {order}")));
        };

        if is_edge {
            links.add(from, to, banner.symmetry != Symmetry::General);
        }
        found += 1;
    }
    if found != expected {
        return Err(format!(
            "there are {found} entries, and the header promises {expected}; is the file cut short?"
        ));
    }

    links.nodes = Names::new((1..=order).map(|node| node.to_string()));
    Ok(links)
}

/// A line that has something in it.
#[derive(Clone, Copy)]
struct NumberedLine<'a> {
    number: usize,
    text: &'a str,
}

impl<'a> NumberedLine<'a> {
    fn all_in(text: &'a str) -> impl Iterator<Item = Self> {
        let numbered = (1..).zip(text.lines().map(str::trim));
        let lines = numbered.map(|(number, text)| Self { number, text });
        lines.filter(|line| !line.text.is_empty())
    }

    fn is_not(self, wanted: &str) -> String {
        format!(
            "line {}: {} is not {wanted}",
            self.number,
            excerpt(self.text)
        )
    }
}

/// Which part of the matrix a file lists.
#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    /// All of it.
    General,
    /// The diagonal and below.
    Symmetric,
    /// Below the diagonal.
    Skew,
}

/// What the first line says.
#[derive(Clone, Copy)]
struct Banner {
    /// Whether each entry gives its row and column. Otherwise the file is an array.
    has_coordinates: bool,
    symmetry: Symmetry,
}

struct Size {
    order: usize,
    /// An array does not say.
    entries: Option<usize>,
}

impl Banner {
    fn parse(line: &str) -> Result<Self, String> {
        let line = line.to_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, "matrix", layout @ ("coordinate" | "array"), _, symmetry] = words[..] else {
            return Err(format!(
                "the first line must be like `{BANNER} matrix coordinate pattern symmetric`"
            ));
        };

        Ok(Self {
            has_coordinates: layout == "coordinate",
            symmetry: match symmetry {
                "general" => Symmetry::General,
                "skew-symmetric" => Symmetry::Skew,
                _ => Symmetry::Symmetric,
            },
        })
    }

    fn size(self, line: NumberedLine) -> Result<Size, String> {
        let words = line.text.split_whitespace();
        let numbers: Result<Vec<usize>, _> = words.map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[order, columns, entries]) if self.has_coordinates && order == columns => {
                let entries = Some(entries);
                Ok(Size { order, entries })
            }
            Ok(&[order, columns]) if !self.has_coordinates && order == columns => {
                let entries = None;
                Ok(Size { order, entries })
            }
            _ => Err(line.is_not("the size of a square matrix")),
        }
    }

    /// The first row that an array lists of a column.
    fn first_row(self, column: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => column,
            Symmetry::Skew => column + 1,
        }
    }

    fn array_length(self, order: usize) -> usize {
        (0..order)
            .map(|column| order - self.first_row(column))
            .sum()
    }

    /// The row and column of each of an array's entries. It lists its columns in turn.
    fn array_places(self, order: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..order).flat_map(move |column| {
            let rows = self.first_row(column)..order;
            rows.map(move |row| (row, column))
        })
    }
}

/// Takes a row and a column, which the file counts from 1.
fn coordinates<'a>(
    words: &mut impl Iterator<Item = &'a str>,
    order: usize,
) -> Option<(usize, usize)> {
    let row: usize = words.next()?.parse().ok()?;
    let column: usize = words.next()?.parse().ok()?;
    let nodes = 1..=order;
    if !nodes.contains(&row) || !nodes.contains(&column) {
        return None;
    }
    Some((row - 1, column - 1))
}

/// Whether an entry's value is not zero, or `None` if it is not a number. A complex value has two
/// words, and the entries of a pattern have none.
fn is_nonzero<'a>(words: impl Iterator<Item = &'a str>) -> Option<bool> {
    let mut is_pattern = true;
    let mut nonzero = false;
    for word in words {
        let part: f64 = word.parse().ok()?;
        if part.is_nan() {
            return None;
        }
        is_pattern = false;
        nonzero |= part != 0.0;
    }
    Some(is_pattern || nonzero)
}
