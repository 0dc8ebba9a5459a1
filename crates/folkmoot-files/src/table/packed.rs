//! A file's bytes: what format they are in, and how to unpack them.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::file_reader::FileReader;
use super::pipe::Pipe;
use crate::limits;
use crate::names::quoted;

/// Where a tar archive has its signature, which is later than any other format's.
const TAR_SIGNATURE_AT: usize = 257;
const START_BYTES: u64 = 265;

/// The formats that are not read: how each starts, what it is, and what to do about it.
const UNREAD: [(&[u8], &str, &str); 16] = [
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\x04\x22\x4d\x18", "compressed with LZ4", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (b"ARROW1\0", "a Feather or Arrow file", CONVERT),
    (b"FEA1\0", "a Feather file", CONVERT),
    (b"\xff\xff\xff\xff", "an Arrow stream", CONVERT),
    (b"X\n\0\0\0", "an RDS file from R", CONVERT),
    (b"RDX2\n", "an RData file from R", CONVERT),
    (b"RDX3\n", "an RData file from R", CONVERT),
    (b"SQLite format 3\0", "an SQLite database", CONVERT),
    (b"\x89HDF\r\n", "an HDF5 or NetCDF file", CONVERT),
    (b"\x93NUMPY", "a NumPy array", CONVERT),
    (b"Obj\x01", "an Avro file", CONVERT),
    (b"%PDF-", "a PDF document", CONVERT),
];
const UNPACK: &str = "unpack it first";
const CONVERT: &str = "save the table as CSV or Parquet";

/// A file's format.
#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Text,
    Gzip,
    Parquet,
    /// Microsoft's older container, which holds an `.xls` workbook, or any one with a password.
    Compound,
    Zip,
    /// One that is not read, with a message that names it.
    Unread(String),
}

impl Kind {
    /// Tells it from the first bytes.
    pub fn of(bytes: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        bytes.take(START_BYTES).read_to_end(&mut start)?;
        let unread = |what: &str, advice: &str| Self::Unread(format!("this is {what}; {advice}"));

        let is_tar = start
            .get(TAR_SIGNATURE_AT..)
            .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
        let known = UNREAD.iter().find(|(first, ..)| start.starts_with(first));
        Ok(match start[..] {
            // What follows the magic is a Thrift field's header, which tells it from a column
            // named PAR1.
            [b'P', b'A', b'R', b'1', 0x15 | 0x19 | 0x26, ..] => Self::Parquet,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, ..] => Self::Compound,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => unread("compressed with bzip2", UNPACK),
            [0x80, 2..=5, ..] => unread("a Python pickle", CONVERT),
            _ if is_tar => unread("a tar archive", UNPACK),
            _ => known.map_or(Self::Text, |(_, what, advice)| unread(what, advice)),
        })
    }
}

/// Bytes that can be read from their start any number of times.
pub(super) enum Bytes {
    File(Arc<Mutex<File>>),
    /// What is read of it is copied for as long as this is kept.
    Pipe(Pipe),
    Gzip(Box<Self>),
}

impl Bytes {
    pub fn of_file(file: File) -> Self {
        Self::File(Arc::new(Mutex::new(file)))
    }

    pub fn of_pipe(bytes: impl Read + Send + 'static) -> Self {
        Self::Pipe(Pipe::new(bytes))
    }

    pub fn reader(&self) -> Box<dyn Read + Send> {
        match self {
            Self::File(file) => Box::new(FileReader::at(file, 0)),
            Self::Pipe(pipe) => Box::new(pipe.clone()),
            Self::Gzip(packed) => Box::new(Gunzipped(MultiGzDecoder::new(packed.reader()))),
        }
    }

    /// How many there are, if that is known.
    pub fn length(&self) -> Option<u64> {
        let Self::File(file) = self else {
            return None;
        };
        Some(file.lock().ok()?.metadata().ok()?.len())
    }

    /// The bytes as a file, for a format that is read from its end. It fails past the limit.
    pub fn into_file(self, limit: u64) -> io::Result<File> {
        if let Self::File(file) = &self {
            if self.length().is_some_and(|length| length > limit) {
                return Err(too_large());
            }
            let file = file.lock().unwrap_or_else(PoisonError::into_inner);
            return file.try_clone();
        }

        // With no other reader left, a pipe keeps no second copy.
        let reader = self.reader();
        drop(self);
        temporary_copy(reader, limit)
    }
}

fn temporary_copy(bytes: impl Read, limit: u64) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut bytes.take(limit.saturating_add(1)), &mut copy)? > limit {
        return Err(too_large());
    }
    Ok(copy)
}

/// Blames the input for what the decoder has against it.
struct Gunzipped<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::InvalidInput => {
                invalid(format!("the gzip file is damaged or cut short: {error}"))
            }
            _ => error,
        })
    }
}

/// A zip archive, which is what most workbooks are. It is within the limit on unpacked bytes.
pub(super) struct Archive(ZipArchive<BufReader<File>>);

impl Archive {
    pub fn open(file: &File) -> io::Result<Self> {
        let mut zip = ZipArchive::new(BufReader::new(file.try_clone()?)).map_err(damaged_zip)?;
        let mut unpacked = 0_u64;
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged_zip)?;
            unpacked = unpacked.saturating_add(entry.size());
        }
        if unpacked > limits::UNPACKED_BYTES {
            return Err(too_large());
        }
        Ok(Self(zip))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    /// Fails unless each file has the size and the checksum that the archive states. A workbook's
    /// parser stops before the end of a file, and so would see neither.
    pub fn check(&mut self) -> io::Result<()> {
        for index in 0..self.0.len() {
            let entry = self.0.by_index(index).map_err(damaged_zip)?;
            let stated = entry.size();
            let found = io::copy(&mut entry.take(stated + 1), &mut io::sink());
            if found.map_err(damaged_zip)? != stated {
                return Err(damaged_zip(
                    "a file in it is not of the size that it states",
                ));
            }
        }
        Ok(())
    }

    /// The text of one file, if it is there.
    pub fn text(&mut self, name: &str) -> Option<String> {
        io::read_to_string(self.0.by_name(name).ok()?).ok()
    }

    /// A copy of the one file in the archive, apart from hidden ones such as macOS adds.
    pub fn only_file(&mut self) -> io::Result<File> {
        let is_hidden = |name: &str| name.starts_with('.') || name.contains("/.");
        let mut names: Vec<String> = self.0.file_names().flatten().map(String::from).collect();
        names.retain(|name| !name.ends_with('/') && !is_hidden(name));
        let [name] = &names[..] else {
            let held = match names.len() {
                0 => "no files".to_owned(),
                _ => quoted(&names),
            };
            return Err(invalid(format!(
                "this is a zip archive of {held}; unpack it, and name the table"
            )));
        };

        self.check()?;
        let entry = self.0.by_name(name).map_err(damaged_zip)?;
        temporary_copy(entry, limits::UNPACKED_BYTES)
    }
}

fn damaged_zip(reason: impl Display) -> io::Error {
    invalid(format!(
        "the workbook or zip archive is damaged or unsupported: {reason}"
    ))
}

fn too_large() -> io::Error {
    let limit = limits::UNPACKED_BYTES >> 30;
    invalid(format!(
        "unpacked, the file is larger than the limit of {limit} GiB; {CONVERT}"
    ))
}

/// An error that blames the input.
pub(super) fn invalid(problem: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem)
}
