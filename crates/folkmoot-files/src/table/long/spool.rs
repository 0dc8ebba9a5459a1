//! Readings on disk, which come back in the order given or in order of time.
//!
//! Consecutive readings of one time make a record: a header, the time's spelling, and the readings.
//! Records are written in chunks. To sort them, each chunk is sorted where it lies, and the chunks
//! are merged as they are read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use super::reading::Reading;
use crate::error::Result;
use crate::table::file_reader::FileReader;
use crate::table::pipe::temporary_file_error;

/// A smaller spool stays in memory.
const CHUNK_BYTES: usize = 4 << 20;
/// A merge holds a buffer and a record for each chunk, so both are small.
const BUFFER_BYTES: usize = 16 << 10;
const MAX_RECORD_BYTES: usize = 16 << 10;

/// The start of a record.
#[derive(Clone, Copy)]
struct Header {
    time: f64,
    spelling_bytes: usize,
    /// Those of the spelling and the readings.
    body_bytes: usize,
}

impl Header {
    const BYTES: usize = 12;

    fn write(self, bytes: &mut [u8]) {
        bytes[..8].copy_from_slice(&self.time.to_ne_bytes());
        bytes[8..10].copy_from_slice(&(self.spelling_bytes as u16).to_ne_bytes());
        bytes[10..12].copy_from_slice(&(self.body_bytes as u16).to_ne_bytes());
    }

    fn read(bytes: &[u8]) -> Self {
        Self {
            time: f64::from_ne_bytes(bytes.as_chunks().0[0]),
            spelling_bytes: u16::from_ne_bytes([bytes[8], bytes[9]]).into(),
            body_bytes: u16::from_ne_bytes([bytes[10], bytes[11]]).into(),
        }
    }

    /// A whole number that sorts as the time does.
    fn rank(self) -> i64 {
        let bits = self.time.to_bits() as i64;
        if bits < 0 { i64::MIN - bits } else { bits }
    }
}

/// A spool that is being filled.
pub(super) struct SpoolWriter {
    file: SpooledTempFile,
    /// Where each chunk lies in the file.
    chunks: Vec<Range<u64>>,
    /// The chunk that is still to be written.
    chunk: Vec<u8>,
    /// Its last record, and where in it that starts.
    open: Option<(Header, usize)>,
}

impl SpoolWriter {
    pub fn new() -> Self {
        Self {
            file: SpooledTempFile::new(CHUNK_BYTES),
            chunks: Vec::new(),
            chunk: Vec::new(),
            open: None,
        }
    }

    /// The bytes in the chunks that have been written.
    pub fn bytes(&self) -> u64 {
        self.chunks.last().map_or(0, |chunk| chunk.end)
    }

    /// Adds a reading. `spell` writes its time, and is called only where that starts a record.
    #[inline]
    pub fn push(
        &mut self,
        time: f64,
        reading: Reading,
        spell: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let fits = |(header, start): (Header, usize)| {
            header.time == time && self.chunk.len() - start < MAX_RECORD_BYTES
        };
        if !self.open.is_some_and(fits) {
            self.close_record();
            if self.chunk.len() >= CHUNK_BYTES {
                self.write_chunk().map_err(temporary_file_error)?;
            }

            let start = self.chunk.len();
            self.chunk.extend_from_slice(&[0; Header::BYTES]);
            spell(&mut self.chunk);
            let header = Header {
                time,
                spelling_bytes: self.chunk.len() - start - Header::BYTES,
                body_bytes: 0,
            };
            self.open = Some((header, start));
        }
        self.chunk.extend_from_slice(&reading.to_bytes());
        Ok(())
    }

    fn close_record(&mut self) {
        if let Some((mut header, start)) = self.open.take() {
            header.body_bytes = self.chunk.len() - start - Header::BYTES;
            header.write(&mut self.chunk[start..]);
        }
    }

    fn write_chunk(&mut self) -> io::Result<()> {
        self.file.write_all(&self.chunk)?;
        let start = self.bytes();
        self.chunks.push(start..start + self.chunk.len() as u64);
        self.chunk.clear();
        Ok(())
    }

    /// Ends the spool. If it is to be sorted, readings of one time keep their order.
    pub fn finish(mut self, sort: bool) -> Result<Spool> {
        self.close_record();
        self.write_chunk().map_err(temporary_file_error)?;

        let mut runs = Vec::new();
        if sort {
            self.sort_chunks().map_err(temporary_file_error)?;
            runs = self.chunks;
        } else {
            runs.push(0..self.bytes());
        }
        Ok(Spool {
            file: Arc::new(Mutex::new(self.file)),
            runs,
        })
    }

    fn sort_chunks(&mut self) -> io::Result<()> {
        let mut sorted = Vec::new();
        let mut records: Vec<(i64, Range<u32>)> = Vec::new();
        for place in &self.chunks {
            self.chunk.resize((place.end - place.start) as usize, 0);
            self.file.seek(SeekFrom::Start(place.start))?;
            self.file.read_exact(&mut self.chunk)?;

            records.clear();
            let mut start = 0;
            while start < self.chunk.len() {
                let header = Header::read(&self.chunk[start..]);
                let end = start + Header::BYTES + header.body_bytes;
                records.push((header.rank(), start as u32..end as u32));
                start = end;
            }
            records.sort_by_key(|(rank, _)| *rank);

            sorted.clear();
            for (_, record) in &records {
                sorted.extend_from_slice(&self.chunk[record.start as usize..record.end as usize]);
            }
            self.file.seek(SeekFrom::Start(place.start))?;
            self.file.write_all(&sorted)?;
        }
        Ok(())
    }
}

/// Readings that can be replayed any number of times.
pub(super) struct Spool {
    file: Arc<Mutex<SpooledTempFile>>,
    /// The stretches of the file that a replay merges.
    runs: Vec<Range<u64>>,
}

impl Spool {
    /// Starts at the first reading.
    pub fn replay(&self) -> Result<Replay> {
        let mut replay = Replay {
            runs: Vec::new(),
            waiting: BinaryHeap::new(),
            current: 0,
            place: 0,
        };
        for place in &self.runs {
            let length = place.end - place.start;
            let stretch = FileReader::at(&self.file, place.start).take(length);
            let mut run = Run::new(stretch, length);
            if run.advance().map_err(temporary_file_error)? {
                let index = replay.runs.len();
                replay.waiting.push(Reverse((run.header.rank(), index)));
                replay.runs.push(run);
            }
        }
        replay.start_earliest();
        Ok(replay)
    }
}

/// A part of a file that others read too.
type Stretch = io::Take<FileReader<SpooledTempFile>>;

/// Records that are read in turn.
struct Run {
    bytes: BufReader<Stretch>,
    bytes_left: u64,
    header: Header,
    body: Vec<u8>,
}

impl Run {
    fn new(stretch: Stretch, bytes_left: u64) -> Self {
        Self {
            bytes: BufReader::with_capacity(BUFFER_BYTES, stretch),
            bytes_left,
            header: Header::read(&[0; Header::BYTES]),
            body: Vec::new(),
        }
    }

    /// Moves to the next record, and says whether there is one.
    fn advance(&mut self) -> io::Result<bool> {
        if self.bytes_left == 0 {
            return Ok(false);
        }
        let mut header = [0; Header::BYTES];
        self.bytes.read_exact(&mut header)?;
        self.header = Header::read(&header);

        self.body.resize(self.header.body_bytes, 0);
        self.bytes.read_exact(&mut self.body)?;
        self.bytes_left -= (Header::BYTES + self.body.len()) as u64;
        Ok(true)
    }
}

/// A place among a spool's readings.
pub(super) struct Replay {
    runs: Vec<Run>,
    /// The runs that have a record left, by its time and then in their order.
    waiting: BinaryHeap<Reverse<(i64, usize)>>,
    /// The first of those.
    current: usize,
    /// Where in its record's body the current reading starts.
    place: usize,
}

impl Replay {
    /// The current reading with its time, unless all have been passed.
    #[inline]
    pub fn reading(&self) -> Option<(f64, Reading)> {
        if self.waiting.is_empty() {
            return None;
        }
        let run = &self.runs[self.current];
        let reading = Reading::from_bytes(&run.body[self.place..]);
        Some((run.header.time, reading))
    }

    /// How the file spelt the current reading's time.
    pub fn spelling(&self) -> &str {
        let run = &self.runs[self.current];
        str::from_utf8(&run.body[..run.header.spelling_bytes]).unwrap_or_default()
    }

    /// Passes the current reading.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.place += Reading::BYTES;
        if self.place < self.runs[self.current].body.len() {
            return Ok(());
        }

        if let Some(mut earliest) = self.waiting.peek_mut() {
            let run = &mut self.runs[self.current];
            if run.advance().map_err(temporary_file_error)? {
                *earliest = Reverse((run.header.rank(), self.current));
            } else {
                PeekMut::pop(earliest);
            }
        }
        self.start_earliest();
        Ok(())
    }

    fn start_earliest(&mut self) {
        if let Some(&Reverse((_, index))) = self.waiting.peek() {
            self.current = index;
            self.place = self.runs[index].header.spelling_bytes;
        }
    }
}
