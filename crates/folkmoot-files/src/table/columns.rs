//! Which of a table's columns is the time, which hold data, and which are left out.

use folkmoot::{Setting, message};

use super::options::TableOptions;
use super::reader::Table;
use super::sample::Sample;
use super::time_column::TimeColumn;
use crate::error::Result;

/// What a job wants of a table's columns, by their names.
#[derive(Clone, Copy, Default)]
pub struct Uses<'a> {
    /// Those that are neither time nor data, such as an outcome or a label.
    pub reserved: &'a [&'a str],
    /// Those that tell several interleaved series apart.
    pub keys: &'a [String],
    /// Those that are data whatever they look like, since the user, a model or a state names them.
    pub data: &'a [String],
    /// A table that the same options apply to. They may name a column that only it has.
    pub other: Option<&'a Table>,
}

/// What each column is for.
pub(super) struct Roles {
    pub time: Option<TimeColumn>,
    pub keys: Vec<usize>,
    /// For each column, whether the user asked to leave it out.
    pub ignored: Vec<bool>,
    pub data: Vec<usize>,
}

impl Roles {
    /// Sorts the columns of a table that is at its header.
    pub fn assign(table: &mut Table, options: &TableOptions, uses: Uses) -> Result<Self> {
        let width = table.columns().len();
        let mut ignored = vec![false; width];
        for name in &table.listed(&options.ignore, uses.other) {
            if let Some(column) = table.named_by("ignore", name, uses.other)? {
                ignored[column] = true;
            }
        }

        let mut keys = Vec::new();
        for name in &table.listed(uses.keys, None) {
            keys.push(table.require(name, message!("for ", Setting::named("by")))?);
        }
        let mut reserved = keys.clone();
        reserved.extend(uses.reserved.iter().filter_map(|name| table.find(name)));
        let is_free = |column: &usize| !ignored[*column] && !reserved.contains(column);
        let mut free: Vec<usize> = (0..width).filter(is_free).collect();

        let sample = Sample::of(table)?;
        let time = TimeColumn::find(table, &sample, options, &free, uses.other)?;
        let time_columns = time.as_ref().map_or(&[][..], TimeColumn::columns);

        for column in &reserved {
            if ignored[*column] || time_columns.contains(column) {
                let name = &table.columns()[*column];
                return Err(table.error(message!(
                    "column `{name}` is needed, so it cannot be given to ",
                    Setting::named("time"),
                    " or ",
                    Setting::named("ignore"),
                )));
            }
        }

        free.retain(|column| !table.is_index(*column) && !time_columns.contains(column));
        Ok(Self {
            time,
            keys,
            ignored,
            data: free,
        })
    }
}
