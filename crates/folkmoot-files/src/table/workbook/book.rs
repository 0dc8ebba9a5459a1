//! The sheets of a workbook in any of its formats.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Seek};

use calamine::{
    Data, Dimensions, Ods, OdsError, Reader, Sheet, SheetType, Sheets, Xls, XlsError, Xlsx,
    XlsxError,
};

use super::cell::Value;
use super::grid::{Grid, too_many_cells};
use super::ods_merges::merged_ranges;
use crate::table::guard::guarded;
use crate::table::packed::{Archive, invalid};
use crate::table::words::UNSAVED_FORMULA;

const WHAT: &str = "workbook";

/// A workbook's format.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::table) enum BookKind {
    Xlsx,
    Xlsb,
    Xls,
    Ods,
}

impl BookKind {
    /// The format of a zip archive that is a workbook.
    pub fn of(archive: &Archive) -> Option<Self> {
        if archive.has("xl/workbook.bin") {
            Some(Self::Xlsb)
        } else if archive.has("[Content_Types].xml") || archive.has("xl/workbook.xml") {
            Some(Self::Xlsx)
        } else if archive.has("mimetype") {
            Some(Self::Ods)
        } else {
            None
        }
    }
}

/// An open workbook.
pub(super) struct Book {
    sheets: Sheets<BufReader<File>>,
    file: File,
    /// Whether a program may have written a stand-in for the value of each formula. XlsxWriter
    /// writes 0, and asks for all to be worked out on loading. xlwt writes empty text.
    may_have_stand_ins: bool,
}

/// A cell that has a formula, and no value but perhaps a stand-in.
struct Doubtful {
    row: u32,
    column: u32,
    data: Data,
}

/// What a sheet's formulas have for values.
#[derive(Default)]
struct Formulas {
    doubtful: Vec<Doubtful>,
    any_was_worked_out: bool,
}

impl Formulas {
    /// Returns the value of a formula's cell, unless it has to wait for the other formulas.
    fn sift(&mut self, row: u32, column: u32, data: Data) -> Option<Data> {
        let is_doubtful = match &data {
            Data::Empty => true,
            Data::Float(number) => *number == 0.0,
            Data::DateTime(serial) => serial.as_f64() == 0.0,
            Data::String(text) => text.is_empty(),
            _ => false,
        };
        if !is_doubtful {
            self.any_was_worked_out = true;
            return Some(data);
        }
        self.doubtful.push(Doubtful { row, column, data });
        None
    }
}

impl Book {
    pub fn open(file: File, kind: BookKind) -> io::Result<Self> {
        let may_have_stand_ins = match kind {
            BookKind::Xlsx => {
                let settings = Archive::open(&file)?.text("xl/workbook.xml");
                settings.is_some_and(|xml| xml.contains("fullCalcOnLoad=\"1\""))
            }
            _ => kind == BookKind::Xls,
        };
        Ok(Self {
            sheets: guarded(WHAT, || open_sheets(&file, kind))??,
            file,
            may_have_stand_ins,
        })
    }

    /// The sheets that have cells, and not charts or macros.
    pub fn worksheets(&self) -> Vec<Sheet> {
        let mut sheets = self.sheets.sheets_metadata().to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets
    }

    /// A sheet's first cells, enough to judge it by.
    pub fn glance(&mut self, name: &str, cells: usize) -> io::Result<Grid> {
        guarded(WHAT, || self.read(name, cells))?
    }

    /// A whole sheet, with its merged cells filled.
    pub fn load(&mut self, name: &str) -> io::Result<Grid> {
        let mut grid = self.glance(name, usize::MAX)?;
        grid.spread(&guarded(WHAT, || self.merged(name))?)?;
        Ok(grid)
    }

    /// The outer error is the decoder's, and the inner one is for a limit.
    fn read(&mut self, name: &str, most: usize) -> Result<io::Result<Grid>, Box<dyn Error>> {
        let mut grid = Grid::default();
        let mut formulas = Formulas::default();
        let mut added = Ok(());
        self.each_cell(name, &mut |row, column, data, has_formula| {
            let data = match has_formula {
                true => formulas.sift(row, column, data),
                false => Some(data),
            };
            added = grid.add(row, column, data.and_then(Value::of));
            added.is_ok() && grid.cells.len() + formulas.doubtful.len() < most
        })?;

        let finished = added.and_then(|()| self.add_doubtful(&mut grid, formulas));
        grid.sort();
        Ok(finished.map(|()| grid))
    }

    fn add_doubtful(&self, grid: &mut Grid, formulas: Formulas) -> io::Result<()> {
        let is_xls = matches!(self.sheets, Sheets::Xls(_));
        let are_stand_ins = self.may_have_stand_ins && !formulas.any_was_worked_out;
        for Doubtful { row, column, data } in formulas.doubtful {
            let is_stand_in = are_stand_ins && is_xls == matches!(data, Data::String(_));
            let value = match is_stand_in || data == Data::Empty {
                true => Value::text(UNSAVED_FORMULA),
                false => Value::of(data),
            };
            grid.add(row, column, value)?;
        }
        Ok(())
    }

    /// Gives each cell's row, column and value, and whether it has a formula, while `take` is true.
    fn each_cell(
        &mut self,
        name: &str,
        take: &mut dyn FnMut(u32, u32, Data, bool) -> bool,
    ) -> Result<(), Box<dyn Error>> {
        // These cells are streamed, so that no room is made for the gaps between them.
        if let Sheets::Xlsx(book) = &mut self.sheets {
            let mut cells = book.worksheet_cells_reader(name)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata()? {
                let (row, column) = cell.pos;
                if !take(row, column, cell.value.into(), cell.formula.is_some()) {
                    break;
                }
            }
            return Ok(());
        }

        let values = self.sheets.worksheet_range(name)?;
        let formulas = self.sheets.worksheet_formula(name)?;
        let has_formula = |place| {
            formulas
                .get_value(place)
                .is_some_and(|text| !text.is_empty())
        };
        let at = |start: Option<(u32, u32)>, row: usize, column: usize| {
            let (first_row, first_column) = start.unwrap_or_default();
            (first_row + row as u32, first_column + column as u32)
        };
        let of_values = values
            .used_cells()
            .map(|cell| at(values.start(), cell.0, cell.1));
        let of_formulas = formulas
            .used_cells()
            .map(|cell| at(formulas.start(), cell.0, cell.1));
        let data_at = |place| values.get_value(place).cloned().unwrap_or_default();
        let without_values = of_formulas.filter(|&place| data_at(place) == Data::Empty);

        for place in of_values.chain(without_values) {
            if !take(place.0, place.1, data_at(place), has_formula(place)) {
                break;
            }
        }
        Ok(())
    }

    fn merged(&mut self, name: &str) -> Result<Vec<Dimensions>, Box<dyn Error>> {
        Ok(match &mut self.sheets {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name)?,
            _ => {
                let content = Archive::open(&self.file)?.text("content.xml");
                merged_ranges(&content.unwrap_or_default(), name)?
            }
        })
    }
}

/// The outer error is the decoder's, and the inner one is for a workbook that is not damaged.
fn open_sheets(
    file: &File,
    kind: BookKind,
) -> Result<io::Result<Sheets<BufReader<File>>>, Box<dyn Error>> {
    let from_start = || -> io::Result<BufReader<File>> {
        let mut file = file.try_clone()?;
        file.rewind()?;
        Ok(BufReader::new(file))
    };
    let refused = |problem: &str| Ok(Err(invalid(problem.to_owned())));
    let has_password = || refused("the workbook has a password; save a copy without one");

    match kind {
        BookKind::Xlsx => Ok(Ok(Sheets::Xlsx(Xlsx::new(from_start()?)?))),
        BookKind::Xlsb => refused("this is a binary workbook (.xlsb); save it as .xlsx"),
        // An `.xlsx` file with a password is wrapped in the container of an `.xls` file.
        BookKind::Xls if matches!(Xlsx::new(from_start()?), Err(XlsxError::Password)) => {
            has_password()
        }
        BookKind::Xls => match Xls::new(from_start()?) {
            Err(XlsError::Password) => has_password(),
            book => Ok(Ok(Sheets::Xls(book?))),
        },
        BookKind::Ods => match Ods::new(from_start()?) {
            Err(OdsError::Password) => has_password(),
            Err(OdsError::CellLimitExceeded { requested, .. }) => {
                Ok(Err(too_many_cells(&format!("spans {requested} cells"))))
            }
            book => Ok(Ok(Sheets::Ods(book?))),
        },
    }
}
