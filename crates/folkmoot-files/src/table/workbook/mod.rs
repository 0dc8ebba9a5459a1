//! Workbooks: `.xlsx`, `.xlsm`, `.xls` and `.ods`. One sheet is loaded whole, as a typed batch.

mod book;
mod cell;
mod choice;
mod columns;
mod grid;
mod ods_merges;
mod sheet;

pub(super) use book::BookKind;
pub(super) use cell::unsaved_formula;
pub(super) use sheet::origin_of;
