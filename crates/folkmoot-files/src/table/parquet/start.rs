//! One file as the origin of a table, whose readers all share its first batch.
//!
//! A table is read ahead before it is read. To give its first batch, a reader unpacks a page of
//! every column, which may be most of the file. So that is done only once.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::file::{ParquetFile, former_spellings};
use super::parts::read_all;
use crate::error::Error;
use crate::table::batches::{BatchStream, Batches};
use crate::table::frame::Batch;
use crate::table::heading::Heading;
use crate::table::number::NumberReader;
use crate::table::source::{Origin, Source};

/// The origin of one file. `path` names it in messages.
pub(in crate::table) fn origin_of_file(path: &Path, file: File) -> crate::Result<Origin> {
    let path = path.to_owned();
    let file = ParquetFile::open(file).and_then(ParquetFile::with_codes);
    let file = file.map_err(|error| Error::io("read", &path, error))?;
    let heading = Arc::new(Heading {
        index_columns: (0..file.index_levels()).collect(),
        former_spellings: former_spellings(&file.columns),
        ..Heading::default()
    });

    let start = Start::of(file).map_err(|error| Error::io("read", &path, error))?;
    Ok(Arc::new(move || {
        let file = &start.file;
        let batches = start.clone().batches();
        let names = file
            .columns
            .iter()
            .map(|column| column.shown_name().to_owned());
        let mut source = Source::typed(&path, Vec::from_iter(names), batches, NumberReader::POINT);
        source.heading = heading.clone();
        Ok(source)
    }))
}

struct Start {
    file: ParquetFile,
    /// It is empty if the file has no rows.
    first: Arc<Batch>,
    /// The reader that gave it, until some reader of the table goes further.
    rest: Mutex<Option<BatchStream>>,
}

impl Start {
    fn of(file: ParquetFile) -> io::Result<Arc<Self>> {
        let mut rest = read_all(&file)?;
        let first = Arc::new(rest.next().transpose()?.unwrap_or_default());
        let rest = Mutex::new(Some(rest));
        Ok(Arc::new(Self { file, first, rest }))
    }

    /// All the file's batches.
    fn batches(self: Arc<Self>) -> Batches {
        let first = self.first.clone();
        let total = self.file.rows;
        let mut rest = None;
        let later = std::iter::from_fn(move || match rest.get_or_insert_with(|| self.rest()) {
            Ok(batches) => batches.next(),
            Err(error) => Some(Err(io::Error::new(error.kind(), error.to_string()))),
        });
        Batches::of_started_file(first, Box::new(later), total)
    }

    fn rest(&self) -> io::Result<BatchStream> {
        if let Some(rest) = self.rest.lock().ok().and_then(|mut rest| rest.take()) {
            return Ok(rest);
        }
        let mut rest = read_all(&self.file)?;
        rest.next().transpose()?;
        Ok(rest)
    }
}
