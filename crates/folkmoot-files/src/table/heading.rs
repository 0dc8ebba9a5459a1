//! What a header and the rows just below it say: units, further levels of names, and R's row names.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use folkmoot::{Message, Setting, message};

use super::former::FormerSpelling;
use super::layout::{JUDGED_ROWS, SampleRow, is_value};
use super::lower_rows::{could_name_index, count_lower_rows, names_from};
use super::missing::MissingValues;
use super::number::{is_missing, is_number};
use super::options::TableFormat;
use super::time::TIME_NAMES;
use crate::error::{Error, Result};
use crate::names::quoted;

/// The columns that InfluxDB puts first in the result of every query.
const INFLUX_START: [&str; 3] = ["", "result", "table"];
/// Its columns that describe the query, and not the readings.
const INFLUX_KEYS: [&str; 5] = ["result", "table", "_start", "_stop", "_measurement"];

/// What is known of the order of a table's files.
#[derive(Debug, Clone, Default)]
pub(super) enum FileOrder {
    /// There is just one, or the user or pandas' index has given it.
    #[default]
    Known,
    /// It is right if the column of this name is the time.
    By(String),
    Unknown,
}

/// The rows of a table that name its columns.
#[derive(Debug, Clone, Default)]
pub(super) struct Heading {
    /// The rows between the header and the data.
    pub lower_rows: Vec<SampleRow>,
    /// The names, if they are not simply the header's cells.
    pub names: Option<Vec<String>>,
    /// The named columns that are an index.
    pub index_columns: Vec<usize>,
    /// By column, for those that a state may have in another spelling.
    pub former_spellings: HashMap<usize, FormerSpelling>,
    /// Whether InfluxDB wrote it, which starts each of its tables with a header.
    pub is_influx: bool,
    pub file_order: FileOrder,
    pub notes: Vec<Message>,
}

impl Heading {
    /// Says that the rows above the header were taken for a title.
    pub fn note_title(&mut self, path: &Path, header_row: u64) {
        let path = path.display();
        let note = message!(
            "{path}: row {header_row} was taken as the header; ",
            Setting::named("skip_rows"),
            " chooses another.",
        );
        self.notes.insert(0, note);
    }

    /// Judges a table's first rows, which start with its header.
    pub fn of(path: &Path, rows: &[SampleRow], format: &TableFormat) -> Result<Self> {
        let mut heading = Self::default();
        let Some((header, below)) = rows.split_first() else {
            return Ok(heading);
        };
        if format.is_side_file {
            return Ok(heading);
        }
        if format.skip_rows.is_none() {
            heading.check_is_not_data(path, header, below)?;
        }

        let missing = MissingValues::new(&format.missing, None);
        let (lower_rows, data) = below.split_at(count_lower_rows(header, below, &missing));
        heading.lower_rows = lower_rows.to_vec();
        if !lower_rows.is_empty() {
            heading.take_lower_rows(path, header);
        } else if has_row_names(header, data) {
            heading.take_row_names(path, header);
        } else if starts_with_lone_hash(header, data) {
            heading.names = Some(header.names().split_off(1));
        } else {
            // pandas may have an index with no name after one that has a name.
            let is_index = |&column: &usize| header.cell(column).is_empty() && counts(column, data);
            heading.index_columns = (0..header.extent()).filter(is_index).collect();
        }

        heading.is_influx = is_influx_header(header.cells.iter().map(|cell| cell.as_str()));
        if heading.is_influx {
            let is_key = |column: &usize| INFLUX_KEYS.contains(&header.cell(*column));
            heading.index_columns = (0..header.cells.len()).filter(is_key).collect();
        }
        Ok(heading)
    }

    /// Fails if the header is really the first row of data.
    fn check_is_not_data(
        &mut self,
        path: &Path,
        header: &SampleRow,
        below: &[SampleRow],
    ) -> Result<()> {
        let could_be_data = |column: usize| {
            let cell = header.cell(column);
            is_missing(cell) || is_value(cell) || header.recurs(column, below)
        };
        if !(0..header.cells.len()).all(could_be_data) || !header.has_values() {
            return Ok(());
        }

        if has_default_names(header) {
            return Ok(());
        }

        let row = header.number;
        let cells = quoted(header.filled_cells());
        if are_numbers_for_names(header, below) {
            let path = path.display();
            let note = message!("{path}: the numbers in row {row} ({cells}) were taken as names.");
            self.notes.push(note);
            return Ok(());
        }
        Err(Error::in_file(
            path,
            message!(
                "there is no header, since row {row} holds data ({cells}); add a row of names \
                 above it, or if these are the names, give ",
                Setting::number("skip_rows", row - 1),
            ),
        ))
    }

    fn take_row_names(&mut self, path: &Path, header: &SampleRow) {
        let mut names = header.names();
        names.insert(0, String::new());
        self.names = Some(names);

        let path = path.display();
        self.notes.push(message!(
            "{path}: the header is one cell short, so each row's first cell was taken as its \
             name, as R writes it."
        ));
    }

    fn take_lower_rows(&mut self, path: &Path, header: &SampleRow) {
        let mut levels = vec![header];
        levels.extend(&self.lower_rows);
        let last = levels[levels.len() - 1];
        let names_index = could_name_index(last, &levels[..levels.len() - 1]);
        let index_levels = if names_index { last.extent() } else { 0 };
        if names_index {
            levels.pop();
        }

        let mut names = names_from(&levels, index_levels);
        names.resize(names.len().max(index_levels), String::new());
        names[..index_levels].clone_from_slice(&last.names()[..index_levels]);
        self.index_columns = (0..index_levels).collect();

        let path = path.display();
        let first = self.lower_rows[0].number;
        let rows = match self.lower_rows.len() {
            1 => format!("row {first} was"),
            _ => format!("rows {first} to {} were", last.number),
        };
        let cells = quoted(self.lower_rows[0].filled_cells());
        let mut note = message!("{path}: {rows} taken as units or names, not as data ({cells})");
        if names != header.cells {
            let shown = quoted(names.iter().filter(|name| !name.is_empty()));
            note.push(format!("; the columns are {shown}"));
        }
        note.push(".");
        self.notes.push(note);
        self.names = Some(names);
    }

    /// Advice for a column that was not found, if a row below the header has its name.
    pub fn advice_for(&self, name: &str) -> Option<Message> {
        let has_name = |row: &&SampleRow| row.filled_cells().any(|cell| cell == name);
        let row = self.lower_rows.iter().find(has_name)?;
        if row.has_repeats() {
            return None;
        }
        let number = row.number;
        Some(message!(
            "; to take the names from row {number}, give ",
            Setting::number("skip_rows", number - 1),
        ))
    }
}

/// Whether these cells start as those of a header from InfluxDB do.
pub(super) fn is_influx_header<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    cells.take(INFLUX_START.len()).eq(INFLUX_START)
}

/// Whether a header is 0, 1, 2 and so on, as pandas names an array's columns. A shorter one could
/// well be data.
fn has_default_names(header: &SampleRow) -> bool {
    let mut cells = header.filled_cells().enumerate();
    header.filled() > 3 && cells.all(|(place, cell)| cell.parse() == Ok(place))
}

/// Whether a header of numbers is told from the data: its cells are whole and distinct, and either
/// they rise in equal steps or the row below has mostly fractions.
fn are_numbers_for_names(header: &SampleRow, below: &[SampleRow]) -> bool {
    let whole = |cell: &str| cell.parse::<i32>().ok().map(i64::from);
    let Some(numbers) = header.filled_cells().map(whole).collect::<Option<Vec<_>>>() else {
        return false;
    };
    if header.has_repeats() {
        return false;
    }

    let step = match numbers[..] {
        [first, second, _, ..] => (second - first).max(1),
        _ => 1,
    };
    let is_regular = numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
    let counts = is_regular && (numbers.len() > 1 || numbers[0] == 0);

    let is_fraction = |cell: &&str| is_number(cell) && whole(cell).is_none();
    let fractions = |row: &SampleRow| row.filled_cells().filter(is_fraction).count();
    let first_rows = &below[..below.len().min(JUDGED_ROWS)];
    let found: usize = first_rows.iter().map(fractions).sum();
    counts || 2 * found > numbers.len() * first_rows.len()
}

/// Whether the header is NumPy's `# a b c`, whose hash is cut off by the spaces between cells.
fn starts_with_lone_hash(header: &SampleRow, data: &[SampleRow]) -> bool {
    let is_shorter = |row: &SampleRow| row.cells.len() + 1 == header.cells.len();
    header.cell(0) == "#" && !data.is_empty() && data.iter().all(is_shorter)
}

/// Whether a column holds whole numbers, most of which are one more than the one above.
fn counts(column: usize, data: &[SampleRow]) -> bool {
    let numbers = data.iter().map(|row| row.cell(column).parse().ok());
    let numbers: Vec<u32> = numbers.collect::<Option<_>>().unwrap_or_default();
    let is_step = |pair: &&[u32]| pair[0].checked_add(1) == Some(pair[1]);
    let steps = numbers.windows(2).filter(is_step).count();
    steps > 0 && 2 * steps >= numbers.len()
}

/// Whether each row has one cell more than the header, and starts with a name of its own.
fn has_row_names(header: &SampleRow, data: &[SampleRow]) -> bool {
    let is_shifted = |row: &&SampleRow| row.cells.len() == header.cells.len() + 1;
    let shifted: Vec<&SampleRow> = data.iter().filter(is_shifted).collect();
    if shifted.len() < 2 || 4 * shifted.len() < 3 * data.len() || header.cell(0).is_empty() {
        return false;
    }

    // Rows that merely end in a separator have nothing in their last cell.
    let fills_last = |row: &&&SampleRow| !row.cell(header.extent()).is_empty();
    if 2 * shifted.iter().filter(fills_last).count() <= shifted.len() {
        return false;
    }

    // R's names are distinct, and a reading or the header's own time is none.
    let mut seen = HashSet::new();
    let mut names = shifted.iter().map(|row| row.cell(0));
    let is_reading = |cell: &&str| is_number(cell) && cell.contains(['.', ',']);
    let readings = names.clone().filter(is_reading).count();
    let are_distinct = names.all(|name| !name.is_empty() && seen.insert(name));
    let are_names = are_distinct && 2 * readings < shifted.len();
    let is_date = |cell: &str| is_value(cell) && !is_number(cell);
    let starts_with_time = TIME_NAMES.contains(&header.cell(0).to_lowercase().as_str())
        && is_date(shifted[0].cell(0))
        && !is_date(shifted[0].cell(1));
    are_names && !starts_with_time
}
