//! A large file's columns in several parts, each of which is decoded on a thread of its own.
//!
//! All the columns need their next pages at about the same row. One thread would unpack those one
//! after another, while the rest of the job waited.

use std::hint::black_box;
use std::io;
use std::num::NonZero;
use std::thread::available_parallelism;

use super::file::ParquetFile;
use crate::table::batches::{BatchStream, aside};
use crate::table::frame::Batch;

/// A file with fewer cells is not worth a thread.
const MIN_CELLS: u64 = 100_000;
/// More threads would only wait for the one that takes the rows.
const MAX_PARTS: usize = 4;
/// A short, wide file is read so many columns at a time.
const COLUMNS_PER_STRIP: usize = 32;
const LARGE_BLOCK_BYTES: usize = 16 << 20;

/// The batches of all the columns.
pub(super) fn read_all(file: &ParquetFile) -> io::Result<BatchStream> {
    let columns = Vec::from_iter(0..file.columns.len());
    if file.rows.saturating_mul(columns.len() as u64) < MIN_CELLS {
        return Ok(Box::new(file.read(&columns)?));
    }

    have_freed_pages_reused();
    let cores = available_parallelism().map_or(1, NonZero::get);
    let mut parts = Vec::new();
    for own in columns.chunks(columns.len().div_ceil(cores.min(MAX_PARTS))) {
        parts.push(aside(read_part(file, own)?)?);
    }
    Ok(side_by_side(parts))
}

/// glibc gives the memory of freed pages back to the system, which must clear it again for the next
/// ones. Once it has freed one large block, it keeps up to twice as much: see mallopt(3).
fn have_freed_pages_reused() {
    drop(black_box(Vec::<u8>::with_capacity(LARGE_BLOCK_BYTES)));
}

fn read_part(file: &ParquetFile, columns: &[usize]) -> io::Result<BatchStream> {
    if !file.is_short_and_wide() {
        return Ok(Box::new(file.read(columns)?));
    }

    let mut strips: Vec<BatchStream> = Vec::new();
    for own in columns.chunks(COLUMNS_PER_STRIP) {
        let mut batches = file.read(own)?.fuse().peekable();
        strips.push(Box::new(std::iter::from_fn(move || {
            let batch = batches.next();
            // On seeing the end, `fuse` drops the decoders. The next strip's reuse their memory.
            batches.peek();
            batch
        })));
    }
    Ok(side_by_side(strips))
}

fn side_by_side(mut parts: Vec<BatchStream>) -> BatchStream {
    Box::new(std::iter::from_fn(move || {
        next_batch(&mut parts).transpose()
    }))
}

/// The next batch of each part, side by side.
fn next_batch(parts: &mut [BatchStream]) -> io::Result<Option<Batch>> {
    let mut whole = Batch::default();
    for (index, part) in parts.iter_mut().enumerate() {
        let own = part.next().transpose()?.unwrap_or_default();
        if index > 0 && own.rows != whole.rows {
            let problem = "the Parquet file is damaged: its columns differ in length";
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        whole.rows = own.rows;
        whole.columns.extend(own.columns);
    }
    Ok((whole.rows > 0).then_some(whole))
}
