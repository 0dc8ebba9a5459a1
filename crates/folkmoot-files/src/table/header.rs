//! The names of a table's columns.

use std::collections::HashMap;

use ahash::RandomState;
use compact_str::CompactString;
use folkmoot::{Message, Setting, message};

use super::cells::clean;
use crate::limits;
use crate::names::Names;
use crate::text::excerpt;

/// Column names that have been checked. No two are the same, unless they are empty.
pub(super) struct Header {
    pub names: Names,
    /// The columns that have no name, and so must be empty. Those at the start are not among
    /// them, since pandas gives the levels of its index no names.
    pub unnamed: Vec<usize>,
}

impl Header {
    /// Checks the cells of a header that is in this `row`.
    pub fn new(cells: &[String], row: u64, number_duplicates: bool) -> Result<Self, Message> {
        if cells.len() > limits::COLUMNS {
            let count = cells.len();
            let limit = limits::COLUMNS;
            return Err(message!(
                "there are {count} columns, and the limit is {limit}"
            ));
        }

        // Spreadsheets leave separators at the ends of lines.
        let mut names: Vec<String> = cells.iter().map(|cell| clean(cell).to_owned()).collect();
        while names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        make_distinct(&mut names, number_duplicates)
            .map_err(|problem| message!("row {row}: ", problem))?;

        let index_levels = names.iter().take_while(|name| name.is_empty()).count();
        let unnamed = (index_levels..names.len()).filter(|&column| names[column].is_empty());
        Ok(Self {
            unnamed: unnamed.collect(),
            names: Names::new(names),
        })
    }
}

/// Fails on a name that is too long. A repeated one is numbered if that is allowed.
fn make_distinct(names: &mut [String], number_duplicates: bool) -> Result<(), Message> {
    let mut times_seen: HashMap<CompactString, usize, _> =
        HashMap::with_capacity_and_hasher(names.len(), RandomState::new());
    for name in names.iter_mut().filter(|name| !name.is_empty()) {
        if name.len() > limits::TEXT_BYTES {
            let shown = excerpt(name);
            let limit = limits::TEXT_BYTES;
            return Err(message!(
                "the name {shown} is over the limit of {limit} bytes"
            ));
        }

        // The numbered name may be taken too.
        while let Some(count) = times_seen.get_mut(name.as_str()) {
            if !number_duplicates {
                let shown = excerpt(name);
                return Err(message!(
                    "two columns are named {shown}; rename one, or give ",
                    Setting::switch("number_duplicates"),
                    " to call the second `{name}.2`",
                ));
            }
            *count += 1;
            *name = format!("{name}.{count}");
        }
        times_seen.insert(name.as_str().into(), 1);
    }
    Ok(())
}
