//! The stream under a table: one kind of line end, and a limit on the size of a row.

use std::io::{self, Read};

use crate::limits;

/// Ends every line, the last included, with a single `\n`, so that line numbers are an editor's.
pub(super) struct Lines<R> {
    inner: R,
    last_byte: u8,
}

impl<R> Lines<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, last_byte: b'\n' }
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let length = self.inner.read(buffer)?;
            if length == 0 {
                buffer[0] = b'\n';
                return Ok(usize::from(!matches!(
                    std::mem::replace(&mut self.last_byte, b'\n'),
                    b'\n' | b'\r'
                )));
            }
            let mut start = usize::from(self.last_byte == b'\r' && buffer[0] == b'\n');
            let mut kept = 0;
            self.last_byte = buffer[length - 1];
            while start < length {
                let end =
                    memchr::memchr(b'\r', &buffer[start..length]).map_or(length, |offset| start + offset + 1);
                let returned = buffer[end - 1] == b'\r';
                buffer.copy_within(start..end, kept);
                kept += end - start;
                if returned {
                    buffer[kept - 1] = b'\n';
                }
                start = end + usize::from(returned && end < length && buffer[end] == b'\n');
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
        Ok(0)
    }
}

/// Fails once more than a row's worth of bytes has been read since `unparsed` was last set to zero.
pub(super) struct Limited<R> {
    pub inner: R,
    pub unparsed: usize,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unparsed > limits::ROW_BYTES {
            let message = format!(
                "a row is longer than the limit of {} MiB; is a quote left open?",
                limits::ROW_BYTES >> 20
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        self.inner.read(buffer).inspect(|length| self.unparsed += length)
    }
}
