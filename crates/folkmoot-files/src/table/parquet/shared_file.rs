//! An open file that several threads read, each at a place of its own.
//!
//! `parquet` reads a plain `File` through copies of its handle, which all share one position.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::table::file_reader::FileReader;

/// Enough for most headers of pages, which are all that is read piecemeal.
const HEADER_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct SharedFile {
    file: Arc<Mutex<File>>,
    length: u64,
}

impl SharedFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len(),
            file: Arc::new(Mutex::new(file)),
        })
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<FileReader<File>>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(
            HEADER_BYTES,
            FileReader::at(&self.file, start),
        ))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        // A damaged file may ask for any length.
        if length as u64 > self.length.saturating_sub(start) {
            return Err(ParquetError::EOF("a page goes past the file's end".into()));
        }
        let mut bytes = vec![0; length];
        FileReader::at(&self.file, start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
