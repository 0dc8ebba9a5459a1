//! Where a table's rows come from. A new file format is recognised and opened here.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folkmoot::message;

use super::batches::Batches;
use super::cells::clean;
use super::delimited::Delimited;
use super::frame::Frame;
use super::number::NumberReader;
use super::options::TableFormat;
use super::parquet::{self, ParquetFile};
use super::pipe::Pipe;
use super::records::RecordError;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::text::{STANDARD_INPUT, not_utf8};

/// Rows, of which one is current.
pub(super) enum Rows {
    Delimited(Box<Delimited>),
    Typed(Batches),
}

impl Rows {
    /// Moves to the next row, and says whether there is one. `path` names the table in an error.
    #[inline]
    pub fn advance(&mut self, path: &Path) -> Result<bool> {
        let advanced = match self {
            Self::Delimited(text) => text.advance(),
            Self::Typed(batches) => batches.advance().map_err(RecordError::Io),
        };
        advanced.map_err(|error| match error {
            RecordError::Io(error) => Error::io("read", path, error),
            RecordError::NotUtf8 => {
                let row = self.row();
                Error::in_file(path, message!("row {row}: ", not_utf8()))
            }
        })
    }

    /// The current row's number in messages.
    pub fn row(&self) -> u64 {
        match self {
            Self::Delimited(text) => text.line(),
            Self::Typed(batches) => batches.row(),
        }
    }

    /// The number of cells in the current row.
    pub fn width(&self) -> usize {
        match self {
            Self::Delimited(text) => text.record.len(),
            Self::Typed(batches) => batches.batch.columns.len(),
        }
    }

    pub fn is_frame(&self) -> bool {
        matches!(self, Self::Typed(batches) if !batches.is_file())
    }

    /// A cell as text, without the spaces around it.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        clean(match self {
            Self::Delimited(text) => text.record.get(column),
            Self::Typed(batches) => batches.column(column).text(batches.index()),
        })
    }

    /// A cell's value, if it is held as a number.
    #[inline]
    pub fn typed_number(&self, column: usize) -> Option<f64> {
        match self {
            Self::Delimited(_) => None,
            Self::Typed(batches) => batches.column(column).number(batches.index()),
        }
    }
}

/// A table that has been opened, and is at its header.
pub(super) struct Source {
    /// What messages call it.
    pub path: PathBuf,
    /// The header's cells.
    pub names: Vec<String>,
    pub rows: Rows,
    /// How to read the cells that are text.
    pub numbers: NumberReader,
}

/// Opens one table, as often as it is called.
pub(super) type Origin = Arc<dyn Fn() -> Result<Source> + Send + Sync>;

/// The origin of a frame, a file, or standard input for `-`. A file's first bytes tell its format.
pub(super) fn origin_of(input: &Input<Frame>, format: &TableFormat) -> Result<Origin> {
    let format = format.clone();
    let path = match input.clone() {
        Input::Named(path) => path,
        Input::Memory { name, value } => {
            return Ok(Arc::new(move || {
                Ok(Source::of_frame(&name, &value, &format))
            }));
        }
    };
    if path == Path::new("-") {
        return Ok(origin_of_pipe(
            Path::new(STANDARD_INPUT),
            io::stdin(),
            &format,
        ));
    }

    let failed = |error| Error::io("read", &path, error);
    let file = File::open(&path).map_err(failed)?;
    if !file.metadata().map_err(failed)?.is_file() {
        return Ok(origin_of_pipe(&path, file, &format));
    }
    Ok(Arc::new(move || Source::of_file(&path, &format)))
}

/// The origin of bytes that can be read only once. `path` names them in messages.
pub(super) fn origin_of_pipe(
    path: &Path,
    bytes: impl Read + Send + 'static,
    format: &TableFormat,
) -> Origin {
    let path = path.to_owned();
    let pipe = Pipe::new(bytes);
    let format = format.clone();
    Arc::new(move || Source::of_pipe(&path, pipe.clone(), &format))
}

impl Source {
    fn of_frame(name: &Path, frame: &Frame, format: &TableFormat) -> Self {
        Self {
            path: name.to_owned(),
            names: frame.names.clone(),
            rows: Rows::Typed(Batches::of_frame(frame)),
            numbers: NumberReader::new(format.decimal, None),
        }
    }

    fn of_file(path: &Path, format: &TableFormat) -> Result<Self> {
        let failed = |error| Error::io("read", path, error);
        let mut file = File::open(path).map_err(failed)?;
        let length = file.metadata().map_err(failed)?.len();

        let start = read_start(&mut file).map_err(failed)?;
        if parquet::has_signature(&start) {
            return Self::of_parquet(path, file);
        }
        let bytes = Cursor::new(start).chain(file);
        Self::of_text(path, bytes, Some(length), format)
    }

    fn of_pipe(
        path: &Path,
        mut pipe: impl Read + Send + 'static,
        format: &TableFormat,
    ) -> Result<Self> {
        let failed = |error| Error::io("read", path, error);
        let start = read_start(&mut pipe).map_err(failed)?;
        let is_parquet = parquet::has_signature(&start);
        let mut bytes = Cursor::new(start).chain(pipe);
        if !is_parquet {
            return Self::of_text(path, bytes, None, format);
        }

        // Parquet is read from its end, so the pipe is first copied to a file.
        let mut copy = tempfile::tempfile().map_err(failed)?;
        io::copy(&mut bytes, &mut copy).map_err(failed)?;
        Self::of_parquet(path, copy)
    }

    fn of_parquet(path: &Path, file: File) -> Result<Self> {
        let file = ParquetFile::open(file).map_err(|error| Error::io("read", path, error))?;
        let names = file.names.clone();
        let total_rows = file.rows;
        Ok(Self {
            path: path.to_owned(),
            names,
            rows: Rows::Typed(Batches::of_file(Box::new(file), total_rows)),
            numbers: NumberReader::POINT,
        })
    }

    fn of_text(
        path: &Path,
        bytes: impl Read + Send + 'static,
        total_bytes: Option<u64>,
        format: &TableFormat,
    ) -> Result<Self> {
        let mut text = Delimited::open(path, bytes, format)?;
        text.total_bytes = total_bytes;
        let numbers = NumberReader::new(format.decimal, text.dialect.decimal);

        let mut rows = Rows::Delimited(Box::new(text));
        if !rows.advance(path)? {
            return Err(Error::in_file(path, "the file is empty"));
        }
        let header = (0..rows.width()).map(|column| rows.cell(column).to_owned());
        Ok(Self {
            path: path.to_owned(),
            names: header.collect(),
            rows,
            numbers,
        })
    }
}

/// The first few bytes, which tell a format.
fn read_start(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    let mut limited = bytes.take(parquet::SIGNATURE_BYTES as u64);
    limited.read_to_end(&mut start)?;
    Ok(start)
}
