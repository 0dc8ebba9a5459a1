//! Which of a table's columns is the time, which hold data, and which are left out.

use folkmoot::{Setting, message};

use super::options::TableOptions;
use super::reader::Table;
use super::time::date;
use crate::error::Result;
use crate::names::quoted;

/// The names of a column of dates or times. In a table, `step` serves as the time too.
pub const TIME_NAMES: [&str; 4] = ["time", "date", "datetime", "timestamp"];

/// What each column is for.
pub(super) struct Roles {
    pub time: Option<usize>,
    /// For each column, whether the user asked to leave it out.
    pub ignored: Vec<bool>,
    pub data: Vec<usize>,
}

impl Roles {
    /// Sorts the columns of a table that is at its first row. The arguments are those of
    /// [`Series::open`](super::Series::open).
    pub fn assign(
        table: &Table,
        options: &TableOptions,
        reserved: &[&str],
        other: Option<&Table>,
    ) -> Result<Self> {
        let width = table.columns().len();
        let mut ignored = vec![false; width];
        for name in &options.ignore {
            if let Some(column) = named_by("ignore", name, table, other)? {
                ignored[column] = true;
            }
        }

        let reserved: Vec<usize> = reserved
            .iter()
            .filter_map(|name| table.find(name))
            .collect();
        let is_free = |column: &usize| !ignored[*column] && !reserved.contains(column);
        let mut free: Vec<usize> = (0..width).filter(is_free).collect();

        let mut time = None;
        if let Some(name) = &options.time {
            time = named_by("time", name, table, other)?;
        }
        if time.is_none() {
            time = guess_time(table, &free)?;
        }

        for &column in &reserved {
            if ignored[column] || time == Some(column) {
                let name = &table.columns()[column];
                return Err(table.error(message!(
                    "column `{name}` is needed, so it cannot be given to ",
                    Setting::named("time"),
                    " or ",
                    Setting::named("ignore"),
                )));
            }
        }

        free.retain(|&column| !is_index(table, column) && time != Some(column));
        Ok(Self {
            time,
            ignored,
            data: free,
        })
    }
}

/// The column that a setting names. The table may lack it only if the other table has it.
fn named_by(
    setting: &'static str,
    name: &str,
    table: &Table,
    other: Option<&Table>,
) -> Result<Option<usize>> {
    let other_has_it = other.is_some_and(|other| other.find(name).is_some());
    if other_has_it {
        return Ok(table.find(name));
    }
    let column = table.require(name, message!("for ", Setting::named(setting)))?;
    Ok(Some(column))
}

/// The one free column that has a time's name, or else an index that holds dates.
fn guess_time(table: &Table, free: &[usize]) -> Result<Option<usize>> {
    let names = table.columns();
    let has_time_name = |column: &usize| {
        let name = &names[*column];
        let mut time_names = TIME_NAMES.iter().chain(&["step"]);
        time_names.any(|time| name.eq_ignore_ascii_case(time))
    };
    let candidates: Vec<usize> = free.iter().copied().filter(has_time_name).collect();

    match candidates[..] {
        [] if !names.is_empty() && is_index(table, 0) && date(table.cell(0)).is_some() => {
            Ok(Some(0))
        }
        [] => Ok(None),
        [column] => Ok(Some(column)),
        _ => {
            let several = quoted(candidates.iter().map(|&column| &names[column]));
            Err(table.error(message!(
                "{several} could each be the time; choose with ",
                Setting::named("time"),
                ", and ",
                Setting::named("ignore"),
                " the rest",
            )))
        }
    }
}

/// Whether a column is a pandas index. That has no name, or the one that pandas makes up when it
/// reads its own file back.
fn is_index(table: &Table, column: usize) -> bool {
    let name = &table.columns()[column];
    name.is_empty() || (column == 0 && name.eq_ignore_ascii_case("Unnamed: 0"))
}
