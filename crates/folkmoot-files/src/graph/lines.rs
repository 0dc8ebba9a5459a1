//! Text as lines of cells, which edge lists, adjacency lists and matrices all are.

use crate::results::unescape;
use crate::text::excerpt;

/// In order of preference. A space separates only where none of these does.
const SEPARATORS: [char; 3] = ['\t', ';', ','];

/// What holds of a whole file is judged from this many lines.
pub(super) const SAMPLE_LINES: usize = 200;

/// What a cell looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Digits, which may name a node or be a weight.
    Whole,
    /// Any other number, which is seldom a name.
    Decimal,
    Word,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if cell.parse::<i64>().is_ok() {
            Self::Whole
        } else if number(cell).is_some_and(f64::is_finite) {
            Self::Decimal
        } else {
            Self::Word
        }
    }
}

/// A cell's value, under either decimal mark.
pub(super) fn number(cell: &str) -> Option<f64> {
    match cell.split_once(',') {
        Some((whole, fraction)) => format!("{whole}.{fraction}").parse().ok(),
        None => cell.parse().ok(),
    }
}

/// Whether cells count up from 0 or from 1, as an index does.
pub(super) fn is_counter<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let mut numbers = cells.into_iter().map(|cell| cell.parse::<u64>().ok());
    let Some(Some(first @ (0 | 1))) = numbers.next() else {
        return false;
    };
    numbers
        .zip(first + 1..)
        .all(|(number, expected)| number == Some(expected))
}

/// Some of a file's lines. They are cut into cells anew at each pass, so that no more than the
/// text is held.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    text: &'a str,
    /// The lines at the top that are left out.
    skipped: usize,
    /// Whether bars are the separator.
    has_bars: bool,
    /// Whether each tab ends a cell. Otherwise tabs may line columns up, as spaces do.
    has_single_tabs: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let contents = text.lines().take(SAMPLE_LINES).map(without_comment);
        let sample: Vec<&str> = contents.filter(|line| !line.trim().is_empty()).collect();
        Self {
            text,
            skipped: usize::from(text.starts_with("sep=")),
            has_bars: has_bars(&sample),
            has_single_tabs: has_single_tabs(&sample),
        }
    }

    /// Those below the line of this number.
    pub fn below(self, number: usize) -> Self {
        Self {
            skipped: number,
            ..self
        }
    }

    /// Those that have a cell.
    pub fn iter(self) -> impl Iterator<Item = Line<'a>> + Clone {
        let numbered = (1..).zip(self.text.lines()).skip(self.skipped);
        let lines = numbered.map(move |(number, text)| self.split(number, text));
        lines.filter(|line| !line.cells.is_empty())
    }

    /// The comments above the first cell, without their `#`.
    pub fn opening_comments(self) -> impl Iterator<Item = &'a str> {
        let lines = self.text.lines().take(SAMPLE_LINES).map(str::trim);
        let filled = lines.filter(|line| !line.is_empty());
        filled.map_while(|line| Some(line.strip_prefix('#')?.trim()))
    }

    /// Cuts any text as a line of this file would be cut.
    pub fn split(self, number: usize, text: &'a str) -> Line<'a> {
        let content = without_comment(text);
        let separator = if self.has_bars {
            '|'
        } else {
            separator_of(content.trim())
        };

        let mut cells = Vec::new();
        let mut start = 0;
        for (offset, letter) in unenclosed(content) {
            if letter == separator {
                cells.push(without_quotes(&content[start..offset]));
                start = offset + 1;
            }
        }
        cells.push(without_quotes(&content[start..]));

        if separator == ' ' || (separator == '\t' && !self.has_single_tabs) {
            cells.retain(|cell| !cell.is_empty());
        }
        while cells.last() == Some(&"") {
            cells.pop();
        }
        Line {
            number,
            text,
            cells,
            separator,
            has_attributes: text[content.len()..].starts_with('{'),
        }
    }
}

/// A line's cells, up to the last that has something in it. Each line has a separator of its own.
#[derive(Clone)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub cells: Vec<&'a str>,
    pub separator: char,
    /// Whether NetworkX's `{attributes}` follow the cells.
    pub has_attributes: bool,
}

impl<'a> Line<'a> {
    /// A cell, which is empty if there are not that many.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    /// The cells that have something in them.
    pub fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub fn name(&self, column: usize) -> Option<&'a str> {
        match self.cell(column) {
            "" => None,
            name => Some(unescape(name)),
        }
    }

    /// The line's number and text, and then what is wrong with it.
    pub fn error(&self, problem: &str) -> String {
        format!("line {}: {} {problem}", self.number, excerpt(self.text))
    }
}

/// Whether every line has bars and no other separator. In `a|1 b|2`, they are letters of two names.
fn has_bars(sample: &[&str]) -> bool {
    let has_only_bars = |line: &&str| {
        line.contains('|') && !unenclosed(line).any(|(_, letter)| SEPARATORS.contains(&letter))
    };
    let has_two_names = |line: &&str| {
        let words: Vec<&str> = line.split_whitespace().take(3).collect();
        let has_bar = |word: &&str| word.contains('|') && *word != "|";
        words.len() == 2 || (words.len() == 3 && words[..2].iter().all(has_bar))
    };
    sample.iter().all(has_only_bars) && !sample.iter().all(has_two_names)
}

/// Whether the lines with tabs are a table: of one width, and with no empty column at the left.
fn has_single_tabs(sample: &[&str]) -> bool {
    let rows = sample.iter().filter(|line| line.contains('\t'));
    let mut widths = rows.clone().map(|row| row.matches('\t').count());
    let width = widths.next();
    let is_used = |column| {
        let mut cells = rows.clone().filter_map(|row| row.split('\t').nth(column));
        cells.any(|cell| !cell.trim().is_empty())
    };
    widths.all(|other| Some(other) == width) && is_used(0) && is_used(1)
}

fn separator_of(line: &str) -> char {
    let separates = |separator: &char| {
        line.contains(*separator) && unenclosed(line).any(|(_, letter)| letter == *separator)
    };
    match SEPARATORS.into_iter().find(separates) {
        Some(',') if has_decimal_commas(line) => ' ',
        Some(separator) => separator,
        None => ' ',
    }
}

/// Whether a line is like `a b 0,5`.
fn has_decimal_commas(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let names: Vec<&str> = words.by_ref().take(2).collect();
    let is_number = |word: &str| !word.ends_with(',') && Kind::of(word) != Kind::Word;
    !names.iter().any(|name| name.contains(',')) && words.all(is_number)
}

/// The characters that are not inside quotes, with their offsets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut in_quotes = false;
    text.char_indices().filter(move |&(_, letter)| {
        in_quotes ^= letter == '"';
        !in_quotes
    })
}

/// Those that are not inside round brackets either, as in NetworkX's name `(0, 1)`.
fn unenclosed(text: &str) -> impl Iterator<Item = (usize, char)> {
    let are_paired = text.contains('(') && text.matches('(').count() == text.matches(')').count();
    let mut depth = 0_usize;
    unquoted(text).filter(move |&(_, letter)| {
        match letter {
            '(' if are_paired => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    })
}

/// A line up to a comment or NetworkX's `{attributes}`. Inside a name, `#` and `{` are letters.
fn without_comment(line: &str) -> &str {
    // Collections of graphs that come from MATLAB start their comments so.
    if line == "%" || line.starts_with("% ") {
        return "";
    }

    let ends_cell =
        |letter: char| letter.is_whitespace() || letter == '|' || SEPARATORS.contains(&letter);
    for (offset, letter) in unquoted(line) {
        if letter == '#' || letter == '{' {
            let (before, rest) = line.split_at(offset);
            if before.is_empty() || (before.ends_with(ends_cell) && !is_numbering(before, rest)) {
                return before;
            }
        }
    }
    line
}

/// Whether the `#` at the start of the `rest` of a line is as in `hall,Room #2`.
fn is_numbering(before: &str, rest: &str) -> bool {
    let after_sign = rest.strip_prefix('#').unwrap_or_default();
    let digits = after_sign.bytes().take_while(u8::is_ascii_digit).count();
    let after_digits = after_sign[digits..].trim_start_matches(' ');
    let ends_cell = after_digits.is_empty() || after_digits.starts_with(SEPARATORS);
    let has_separator = before.contains(SEPARATORS) || after_digits.starts_with(SEPARATORS);
    digits > 0 && ends_cell && has_separator && before.ends_with(' ') && !before.trim().is_empty()
}

fn without_quotes(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}
