//! Rows that come from typed batches.

use std::sync::{Arc, mpsc};
use std::{io, thread};

use super::frame::{Batch, Column, Frame};

/// A file's batches, in order.
pub(super) type BatchStream = Box<dyn Iterator<Item = io::Result<Batch>> + Send>;

/// In a file, rows have the numbers that they would have in a spreadsheet, below a header.
const FIRST_ROW_OF_FILE: u64 = 2;

/// The most batches that are decoded before they are wanted.
const BATCHES_AHEAD: usize = 4;

/// The same batches, decoded a few ahead on another thread.
pub(super) fn aside(stream: BatchStream) -> io::Result<BatchStream> {
    let (sender, decoded) = mpsc::sync_channel(BATCHES_AHEAD);
    let thread = thread::Builder::new().spawn(move || {
        for batch in stream {
            if sender.send(batch).is_err() {
                break;
            }
        }
    })?;

    // A thread that died must not pass for the end of the file.
    let ending = std::iter::once_with(move || {
        let died = thread.join().is_err();
        died.then(|| Err(io::Error::other("the thread that decodes it failed")))
    });
    Ok(Box::new(decoded.into_iter().chain(ending.flatten())))
}

/// A place in a sequence of batches, of which only the current one is held.
pub(super) struct Batches {
    /// The batch that holds the current row.
    pub batch: Arc<Batch>,
    /// The rows of that batch that have been passed, the current one included.
    passed_in_batch: usize,
    /// The same over all batches.
    pub passed: u64,
    /// The rows in all batches.
    pub total: u64,
    /// The batches still to come from a file. A frame is one batch, and has no stream.
    stream: Option<BatchStream>,
    /// Whether the stream needs no thread besides those that it has.
    is_aside: bool,
    pub is_sheet: bool,
    /// Whether a row with nothing in it is a row. A frame's is, so that the results line up with
    /// its index.
    pub keeps_blank_rows: bool,
}

impl Batches {
    pub fn of_frame(frame: &Frame) -> Self {
        Self {
            batch: frame.batch.clone(),
            passed_in_batch: 0,
            passed: 0,
            total: frame.batch.rows as u64,
            stream: None,
            is_aside: false,
            is_sheet: false,
            keeps_blank_rows: true,
        }
    }

    pub fn of_file(stream: BatchStream, total: u64) -> Self {
        Self {
            batch: Arc::default(),
            passed_in_batch: 0,
            passed: 0,
            total,
            stream: Some(stream),
            is_aside: false,
            is_sheet: false,
            keeps_blank_rows: false,
        }
    }

    /// A file whose first batch is at hand, and whose stream starts any threads that it needs.
    pub fn of_started_file(first: Arc<Batch>, later: BatchStream, total: u64) -> Self {
        Self {
            batch: first,
            is_aside: true,
            ..Self::of_file(later, total)
        }
    }

    /// A file that is held whole.
    pub fn of_whole(batch: Arc<Batch>) -> Self {
        let total = batch.rows as u64;
        Self::of_started_file(batch, Box::new(std::iter::empty()), total)
    }

    /// Has the batches still to come decoded on another thread.
    pub fn decode_aside(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_aside, true) {
            self.stream = self.stream.take().map(aside).transpose()?;
        }
        Ok(())
    }

    pub fn is_file(&self) -> bool {
        self.stream.is_some()
    }

    /// Moves to the next row, and says whether there is one.
    #[inline]
    pub fn advance(&mut self) -> io::Result<bool> {
        while self.step()? {
            if self.keeps_blank_rows || !self.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn step(&mut self) -> io::Result<bool> {
        while self.passed_in_batch == self.batch.rows {
            let Some(next) = self.stream.as_mut().and_then(Iterator::next) else {
                return Ok(false);
            };
            self.batch = Arc::new(next?);
            self.passed_in_batch = 0;
        }

        self.passed_in_batch += 1;
        self.passed += 1;
        Ok(true)
    }

    /// Moves on by so many rows of the current batch.
    pub fn pass(&mut self, rows: usize) {
        self.passed_in_batch += rows;
        self.passed += rows as u64;
    }

    pub fn is_blank(&self) -> bool {
        let mut columns = self.batch.columns.iter();
        columns.all(|column| column.is_blank(self.index()))
    }

    /// The current row's place in its batch.
    #[inline]
    pub fn index(&self) -> usize {
        self.passed_in_batch - 1
    }

    /// The current row's number in messages.
    pub fn row(&self) -> u64 {
        if !self.batch.row_numbers.is_empty() && self.passed > 0 {
            return self.batch.row_numbers[self.index()];
        }
        let first_row = if self.is_file() { FIRST_ROW_OF_FILE } else { 0 };
        (first_row + self.passed).saturating_sub(1)
    }

    #[inline]
    pub fn column(&self, column: usize) -> &Column {
        &self.batch.columns[column]
    }
}
