//! Where a table's rows come from. A new file format is recognised and opened here.
//!
//! What is costly, such as judging a dialect or loading a workbook, is done when the origin is
//! made. Opening the table is then cheap, however often it is read ahead.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::batches::Batches;
use super::cells::clean;
use super::delimited::{Delimited, TextPlan};
use super::frame::Frame;
use super::number::NumberReader;
use super::options::{TableFormat, TableOptions};
use super::packed::{Archive, Bytes, Kind};
use super::source::{Origin, Rows, Source};
use super::workbook::BookKind;
use super::{parquet, workbook};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::text::STANDARD_INPUT;

/// A table may be packed this many times over, as a gzip file in a zip archive is twice.
const MAX_WRAPPINGS: usize = 2;

/// The origin of a frame, a file, a folder, or standard input for `-`.
pub(super) fn origin_of(input: &Input<Frame>, options: &TableOptions) -> Result<Origin> {
    let format = &options.format;
    let path = match input.clone() {
        Input::Named(path) => path,
        Input::Memory { name, value } => {
            let format = format.clone();
            return Ok(Arc::new(move || Ok(open_frame(&name, &value, &format))));
        }
    };
    if path == Path::new("-") {
        return origin_of_pipe(Path::new(STANDARD_INPUT), io::stdin(), format);
    }
    if path.is_dir() {
        return parquet::origin_of_folder(&path, options);
    }

    let failed = |error| Error::io("read", &path, error);
    let file = File::open(&path).map_err(failed)?;
    if !file.metadata().map_err(failed)?.is_file() {
        return origin_of_pipe(&path, file, format);
    }
    origin_of_bytes(&path, Bytes::of_file(file), format)
}

/// The origin of bytes that can be read only once. `path` names them in messages.
pub(super) fn origin_of_pipe(
    path: &Path,
    bytes: impl Read + Send + 'static,
    format: &TableFormat,
) -> Result<Origin> {
    origin_of_bytes(path, Bytes::of_pipe(bytes), format)
}

/// The first bytes tell the format, whatever the file is called.
fn origin_of_bytes(path: &Path, mut bytes: Bytes, format: &TableFormat) -> Result<Origin> {
    let failed = |error| Error::io("read", path, error);
    for _ in 0..=MAX_WRAPPINGS {
        match Kind::of(bytes.reader()).map_err(failed)? {
            Kind::Text => return origin_of_text(path, bytes, format),
            Kind::Gzip => bytes = Bytes::Gzip(Box::new(bytes)),
            Kind::Parquet => {
                let file = bytes.into_file(u64::MAX).map_err(failed)?;
                return parquet::origin_of_file(path, file);
            }
            Kind::Compound => {
                let file = bytes.into_file(limits::UNPACKED_BYTES).map_err(failed)?;
                return workbook::origin_of(path, file, BookKind::Xls, format);
            }
            Kind::Zip => {
                let file = bytes.into_file(limits::UNPACKED_BYTES).map_err(failed)?;
                let mut archive = Archive::open(&file).map_err(failed)?;
                if let Some(kind) = BookKind::of(&archive) {
                    archive.check().map_err(failed)?;
                    return workbook::origin_of(path, file, kind, format);
                }
                bytes = Bytes::of_file(archive.only_file().map_err(failed)?);
            }
            Kind::Unread(problem) => return Err(Error::in_file(path, problem)),
        }
    }
    let problem = "the file is packed several times over; unpack it first";
    Err(Error::in_file(path, problem))
}

fn open_frame(name: &Path, frame: &Frame, format: &TableFormat) -> Source {
    let numbers = NumberReader::new(format.decimal, None);
    let mut source = Source::typed(name, frame.names.clone(), Batches::of_frame(frame), numbers);
    Arc::make_mut(&mut source.heading).index_columns = frame.index_columns.clone();
    source
}

fn origin_of_text(path: &Path, bytes: Bytes, format: &TableFormat) -> Result<Origin> {
    let plan = TextPlan::judge(path, bytes.reader(), format)?;
    let path = path.to_owned();
    let format = format.clone();
    Ok(Arc::new(move || open_text(&path, &bytes, &plan, &format)))
}

fn open_text(path: &Path, bytes: &Bytes, plan: &TextPlan, format: &TableFormat) -> Result<Source> {
    let mut text = Delimited::open(path, bytes.reader(), plan)?;
    text.total_bytes = bytes.length();
    text.is_piped = matches!(bytes, Bytes::Pipe(_));
    let advance = |text: &mut Delimited| {
        let advanced = text.advance_in_heading();
        advanced.map_err(|error| error.at(path, text.line()))
    };

    if !advance(&mut text)? {
        return Err(Error::in_file(path, "the file is empty"));
    }
    let header_row = text.line();
    let names = match &plan.heading.names {
        Some(names) => names.clone(),
        None => text.record.iter().map(clean).map(String::from).collect(),
    };
    for _ in &plan.heading.lower_rows {
        advance(&mut text)?;
    }

    Ok(Source {
        path: path.to_owned(),
        names: names.into(),
        rows: Rows::Delimited(Box::new(text)),
        numbers: NumberReader::new(format.decimal, plan.dialect.decimal),
        header_row,
        heading: plan.heading.clone(),
    })
}
