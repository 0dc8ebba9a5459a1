//! What each column of the user's file is for.

use folkmoot::{Setting, message};

use crate::error::{Error, Result};
use crate::table::options::TableOptions;
use crate::table::reader::Table;
use crate::table::roles::{Roles, Timing, Uses};
use crate::table::sample::Sample;
use crate::table::time::{Hints, TimeColumn};

/// The two columns that make a table long.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub name: usize,
    pub value: usize,
}

impl Pair {
    /// The columns that the options name. A table may lack them, and so be wide, only if the
    /// other table has them.
    pub fn find(table: &Table, pieces: &[String], uses: Uses) -> Result<Option<Self>> {
        let names = table.listed(pieces, uses.other);
        let (name, value) = match &names[..] {
            [] => return Ok(None),
            [name, value] if !name.eq_ignore_ascii_case(value) => (name, value),
            _ => {
                return Err(Error::input(message!(
                    Setting::named("long"),
                    " takes two columns: that of the sources' names, and that of their values",
                )));
            }
        };

        // A wide table's label may well be called `state`, as a long table's values are.
        let is_free = |column: usize| !reserved_columns(table, uses).contains(&column);
        let has_values = table.find(value).is_some_and(is_free);
        if !has_values && table.named_by("long", name, uses.other)?.is_none() {
            return Ok(None);
        }

        let purpose = || message!("for ", Setting::named("long"));
        Ok(Some(Self {
            name: table.require(name, purpose())?,
            value: table.require(value, purpose())?,
        }))
    }
}

/// The columns of a file that is to be reshaped.
pub(super) struct Layout {
    pub time: TimeColumn,
    /// Those that, with the time, say which row of the wide table a value belongs to.
    pub keys: Vec<usize>,
    /// How many of those tell series apart. One more may have the issue times.
    pub series_keys: usize,
    /// `None` if the file is wide.
    pub pair: Option<Pair>,
    /// Those that are sources under their own names, such as an outcome on each expert's row.
    pub own: Vec<usize>,
    /// Those of a long file that have no use.
    pub unused: Vec<usize>,
}

impl Layout {
    /// The columns that the wide table has too.
    pub fn kept(&self) -> Vec<usize> {
        [self.time.columns(), &self.keys, &self.own].concat()
    }

    /// For a long table that is at its header.
    pub fn of_long(
        table: &mut Table,
        pair: Pair,
        options: &TableOptions,
        uses: Uses,
    ) -> Result<Self> {
        let mut keys = uses.key_columns(table)?;
        if keys.contains(&pair.name) || keys.contains(&pair.value) {
            return Err(table.error(message!(
                "a column cannot be given to both ",
                Setting::named("long"),
                " and ",
                Setting::named("by"),
            )));
        }

        let mut free: Vec<usize> = (0..table.columns().len()).collect();
        free.retain(|column| ![pair.name, pair.value].contains(column) && !keys.contains(column));
        let mut own = reserved_columns(table, uses);
        own.extend(columns_named(table, uses.data));
        own.extend(columns_named(table, &options.include));
        own.sort_unstable();
        own.dedup();
        own.retain(|column| free.contains(column));
        let ignored = columns_named(table, &options.ignore);
        free.retain(|column| !own.contains(column) && !ignored.contains(column));

        if !table.look_ahead()?.advance()? {
            return Err(table.error("there are no rows below the header"));
        }
        let sample = Sample::of(table)?;
        let hints = Hints {
            other: uses.other,
            reads_named_data: false,
            mixes_series: true,
            needs_time: true,
            is_forecast: uses.is_forecast(),
            saved: uses.saved_times,
        };
        let timing = Timing::find(table, &sample, options, &free, hints, uses)?;
        let mut time = required(timing.time, table, "long")?;
        match options.shape.period {
            Some(_) => time.require_instants(table)?,
            None => time.require_order(table)?,
        }

        let series_keys = keys.len();
        let is_taken = |column: &usize| time.columns().contains(column) || keys.contains(column);
        let issue_column = timing.issue_column.filter(|_| timing.issues.is_some());
        keys.extend(issue_column.filter(|column| !is_taken(column)));
        let is_left = |column: &usize| !time.columns().contains(column) && !keys.contains(column);
        own.retain(is_left);
        free.retain(is_left);
        free.retain(|&column| !table.is_index(column) && !table.filter.fixes(column));

        Ok(Self {
            time,
            keys,
            series_keys,
            pair: Some(pair),
            own,
            unused: free,
        })
    }

    /// For a wide table that is at its header.
    pub fn of_wide(table: &mut Table, options: &TableOptions, uses: Uses) -> Result<Self> {
        let roles = Roles::assign(table, options, uses)?;
        let mut own = roles.data;
        own.extend(reserved_columns(table, uses));
        own.sort_unstable();
        own.dedup();
        own.retain(|column| !roles.keys.contains(column));

        let mut time = required(roles.time, table, "period")?;
        time.require_instants(table)?;
        Ok(Self {
            time,
            series_keys: roles.keys.len(),
            keys: roles.keys,
            pair: None,
            own,
            unused: Vec::new(),
        })
    }
}

fn reserved_columns(table: &Table, uses: Uses) -> Vec<usize> {
    let names = uses.reserved.iter();
    names.filter_map(|name| table.find(name)).collect()
}

/// The columns in a setting's list, which may name sources too.
fn columns_named(table: &Table, pieces: &[String]) -> Vec<usize> {
    let names = table.listed(pieces, None);
    names.iter().filter_map(|name| table.find(name)).collect()
}

fn required(time: Option<TimeColumn>, table: &Table, setting: &'static str) -> Result<TimeColumn> {
    time.ok_or_else(|| {
        table.error(message!(
            Setting::named(setting),
            " needs a column of times or step numbers, to know which values belong together; \
             name it with ",
            Setting::named("time"),
        ))
    })
}
