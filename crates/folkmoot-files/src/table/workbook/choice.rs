//! Which of a workbook's sheets is the table.

use std::path::Path;

use calamine::SheetVisible;
use folkmoot::{Message, Setting, message};

use super::book::Book;
use super::cell::Value;
use super::grid::{Cell, Grid};
use crate::error::{Error, Result};
use crate::names::{Names, quoted};
use crate::table::layout::is_value;

/// A sheet is judged by this many cells.
const JUDGED_CELLS: usize = 50_000;

/// The sheet that the user named, or else the only one in view that could be a table.
pub(super) fn choose_sheet(
    path: &Path,
    book: &mut Book,
    stated: Option<&str>,
    notes: &mut Vec<Message>,
) -> Result<String> {
    let sheets = book.worksheets();
    let names = Names::new(sheets.iter().map(|sheet| sheet.name.clone()));
    if let Some(stated) = stated {
        let Some(index) = names.find(stated) else {
            let all = quoted(names.list());
            let problem = message!(
                "there is no sheet `{stated}` for ",
                Setting::named("sheet"),
                "; the sheets are {all}",
            );
            return Err(Error::in_file(path, problem));
        };
        return Ok(sheets[index].name.clone());
    }
    if let [only] = names.list() {
        return Ok(only.clone());
    }

    let mut filled = Vec::new();
    let mut in_view = Vec::new();
    let mut tables = Vec::new();
    for sheet in &sheets {
        let grid = book.glance(&sheet.name, JUDGED_CELLS);
        let grid = grid.map_err(|error| Error::io("read", path, error))?;
        if grid.cells.is_empty() {
            continue;
        }
        filled.push(&sheet.name);
        if sheet.visible == SheetVisible::Visible {
            in_view.push(&sheet.name);
            tables.extend(could_be_table(&grid).then_some(&sheet.name));
        }
    }

    let chosen = match (&in_view[..], &tables[..]) {
        ([only], _) | (_, [only]) => *only,
        _ if filled.is_empty() => return Err(Error::in_file(path, "every sheet is empty")),
        _ => {
            let several = quoted(&filled);
            let problem = message!(
                "the table could be in any of the sheets {several}; choose with ",
                Setting::named("sheet"),
            );
            return Err(Error::in_file(path, problem));
        }
    };

    filled.retain(|name| *name != chosen);
    if !filled.is_empty() {
        let path = path.display();
        let others = quoted(filled);
        notes.push(message!(
            "{path}: the sheet `{chosen}` was read, and not {others}; ",
            Setting::named("sheet"),
            " chooses another.",
        ));
    }
    Ok(chosen.clone())
}

/// Whether a sheet has several values. A cover or a page of notes has at most its date.
fn could_be_table(grid: &Grid) -> bool {
    let is_data = |cell: &&Cell| match &cell.value {
        Value::Text(text) => is_value(text),
        _ => true,
    };
    grid.cells.iter().filter(is_data).nth(1).is_some()
}
