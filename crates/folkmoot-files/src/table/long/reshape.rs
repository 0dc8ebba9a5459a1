//! From a long table or a log to a [`Table`] with a row for each time.

use std::io;
use std::iter;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use folkmoot::{Setting, message};

use super::choice::choose_sources;
use super::collect::{Collected, collect};
use super::conflict::Conflicts;
use super::grid::Grid;
use super::layout::{Layout, Pair};
use super::notes;
use super::pace::{MICROS_PER_SECOND, Pace};
use super::pivot::Pivot;
use super::span::GridPlan;
use super::wide::Wide;
use crate::error::Result;
use crate::limits;
use crate::names::Names;
use crate::table::batches::Batches;
use crate::table::frame::Batch;
use crate::table::number::NumberReader;
use crate::table::options::TableOptions;
use crate::table::reader::Table;
use crate::table::reshaped::Reshaped;
use crate::table::roles::Uses;
use crate::table::source::{Origin, Source};
use crate::table::time::TimeKind;

/// The numbers by which a spreadsheet counts the days from 1970 to 2099.
const SERIAL_DAYS: Range<f64> = 25_569.0..73_051.0;
/// Days that are taken as seconds put far more times than this in each row of a grid.
const MAX_TIMES_PER_ROW: f64 = 1000.0;

/// Makes the wide table's batches, in order.
enum Maker {
    Pivot(Pivot),
    Grid(Grid),
}

impl Maker {
    fn new(wide: &Arc<Wide>, plan: Option<&Arc<GridPlan>>) -> Result<Self> {
        Ok(match plan {
            None => Self::Pivot(Pivot::new(wide.clone())?),
            Some(plan) => Self::Grid(Grid::new(wide.clone(), plan.clone())?),
        })
    }

    fn next_batch(&mut self) -> Result<Option<Batch>> {
        match self {
            Self::Pivot(pivot) => pivot.next_batch(),
            Self::Grid(grid) => grid.next_batch(),
        }
    }
}

/// Takes a table at its header. One that is wide and needs no grid comes back as it is.
pub(in crate::table) fn reshape(
    mut table: Table,
    options: &TableOptions,
    pace: Option<Pace>,
    uses: Uses,
) -> Result<Table> {
    let mut layout = match Pair::find(&table, &options.shape.long, uses)? {
        Some(pair) => Layout::of_long(&mut table, pair, options, uses)?,
        None if pace.is_some() => Layout::of_wide(&mut table, options, uses)?,
        None => return Ok(table),
    };
    let collected = collect(&mut table, &mut layout, pace.is_some(), uses)?;
    let chosen = choose_sources(&mut table, &layout, &collected.sources, options, uses)?;
    check_open_cells(&table, &collected, chosen.len())?;

    let wide = Arc::new(Wide {
        time_columns: time_names(&table, &layout, pace.is_some()).len(),
        places: places(&collected, &chosen),
        conflicts: Mutex::new(conflicts(&table, &layout, pace, uses)?),
        collected,
        chosen,
    });
    let mut plan = None;
    if let Some(pace) = pace {
        check_times_are_no_days(&table, &layout, &wide.collected, pace)?;
        let later_row_wins = options.format.keep_order;
        let grid = GridPlan::new(&table, &wide, pace, uses.continuation, later_row_wins)?;
        plan = Some(Arc::new(grid));
    }

    // A fault in the first rows is reported here, before anything is made of a sample of them.
    let first = Maker::new(&wide, plan.as_ref())?.next_batch()?;
    let sources = &wide.collected.sources;
    wide.collected.mixing.check(&table, sources, &wide.chosen)?;

    let mut notes = notes::on_names(&table, &layout, &wide);
    if let Some(plan) = &plan {
        notes.extend(notes::on_grid(&table, &wide, plan.pace, first.as_ref()));
        notes.extend(notes::on_repeated_hour(&table, &wide));
        notes.extend(plan.notes.iter().cloned());
    } else if !uses.is_forecast() {
        notes.extend(notes::on_unequal_rates(&table, &wide, first.as_ref()));
    }
    table.notes.extend(notes);

    open_wide(table, &layout, wide, plan, options)
}

/// The table that takes the place of the user's.
fn open_wide(
    table: Table,
    layout: &Layout,
    wide: Arc<Wide>,
    plan: Option<Arc<GridPlan>>,
    options: &TableOptions,
) -> Result<Table> {
    let mut names = time_names(&table, layout, plan.is_some());
    let time = names.join(",");
    names.extend(layout.keys.iter().map(|&key| table.columns()[key].clone()));
    let mut faults = vec![None; names.len()];
    names.extend(wide.sources().map(|source| source.name.clone()));
    faults.extend(wide.sources().map(|source| source.fault.clone()));

    let all_sources = wide.collected.sources.list.iter();
    let all_sources = all_sources.map(|source| &source.name);
    let habits = layout.time.state().map(|state| state.habits.clone());
    let reshaped = Reshaped {
        habits: habits.unwrap_or_default(),
        is_long: layout.pair.is_some(),
        is_grid: plan.is_some(),
        former_names: Names::new(table.columns().iter().chain(all_sources).cloned()),
        time,
        time_choice: layout.time.choice(),
        is_zoned: wide.collected.kind == TimeKind::Zoned,
        faults,
        log_end: plan.as_ref().and_then(|plan| plan.log_end.clone()),
    };

    // The cells have been read, and a 0 that was `off` must not now be taken for a missing value.
    let mut format = options.format.clone();
    format.missing.clear();
    if plan.is_some() {
        format.date_format = None;
    }
    let mut wide_table = Table::new(origin(&table, names, wide, plan), &format)?;
    wide_table.reshaped = Some(Arc::new(reshaped));
    wide_table.notes = table.notes;
    Ok(wide_table)
}

/// A grid has one column of times, however many the file has.
fn time_names(table: &Table, layout: &Layout, is_grid: bool) -> Vec<String> {
    let columns = layout.time.columns();
    if is_grid || columns.len() == 1 {
        return vec![layout.time.name().to_owned()];
    }
    let names = columns.iter().map(|&column| &table.columns()[column]);
    names.cloned().collect()
}

/// Each source's place among the chosen.
fn places(collected: &Collected, chosen: &[usize]) -> Vec<Option<usize>> {
    let mut places = vec![None; collected.sources.list.len()];
    for (place, &source) in chosen.iter().enumerate() {
        places[source] = Some(place);
    }
    places
}

/// Every series may have a row open at once.
fn check_open_cells(table: &Table, collected: &Collected, sources: usize) -> Result<()> {
    let series = collected.keys.len();
    if series * sources <= limits::OPEN_CELLS {
        return Ok(());
    }
    let limit = limits::OPEN_CELLS;
    Err(table.error(message!(
        "{series} series of {sources} sources are over the limit of {limit} in all; check ",
        Setting::named("by"),
        ", or split the table",
    )))
}

/// Fails if bare numbers, which a grid takes as seconds, look like a spreadsheet's days.
fn check_times_are_no_days(
    table: &Table,
    layout: &Layout,
    collected: &Collected,
    pace: Pace,
) -> Result<()> {
    let Some(Some(extent)) = collected.extents.first() else {
        return Ok(());
    };
    let is_day = |micros: f64| SERIAL_DAYS.contains(&(micros / MICROS_PER_SECOND as f64));
    let are_days = is_day(extent.first.time) && is_day(extent.last.time);
    let step = (extent.last.time - extent.first.time) / collected.max_rows as f64;
    let collapse = step > 0.0 && step * MAX_TIMES_PER_ROW < pace.period as f64;
    if collected.kind != TimeKind::Number || !are_days || !collapse {
        return Ok(());
    }
    let name = layout.time.name();
    Err(table.error(message!(
        "the numbers in `{name}` look like a spreadsheet's days, and ",
        Setting::named("period"),
        " would take them as seconds; format them as dates and save the table again, or if they \
         are seconds, call the column `time_s`",
    )))
}

fn conflicts(table: &Table, layout: &Layout, pace: Option<Pace>, uses: Uses) -> Result<Conflicts> {
    let mut taken = layout.kept();
    if let Some(pair) = layout.pair {
        taken.extend([pair.name, pair.value]);
    }

    let mut candidates: Vec<usize> = (0..table.columns().len()).collect();
    candidates.retain(|column| !taken.contains(column) && !table.columns()[*column].is_empty());
    let name = |&column: &usize| table.columns()[column].clone();
    Ok(Conflicts {
        table: table.look_ahead()?,
        candidates,
        name_column: layout.pair.map(|pair| pair.name),
        has_by: uses.is_forecast(),
        by: layout.keys[..layout.series_keys].iter().map(name).collect(),
        is_grid: pace.is_some(),
    })
}

/// Opens the wide table, under the name of the user's `table`.
fn origin(
    table: &Table,
    names: Vec<String>,
    wide: Arc<Wide>,
    plan: Option<Arc<GridPlan>>,
) -> Origin {
    let path = table.path().to_owned();
    let rows = match &plan {
        Some(plan) => plan.rows(),
        None => wide.collected.max_rows,
    };
    Arc::new(move || {
        let mut maker = Maker::new(&wide, plan.as_ref())?;
        let batches =
            iter::from_fn(move || maker.next_batch().map_err(io::Error::other).transpose());
        let batches = Batches::of_file(Box::new(batches), rows);
        Ok(Source::typed(
            &path,
            names.clone(),
            batches,
            NumberReader::POINT,
        ))
    })
}
