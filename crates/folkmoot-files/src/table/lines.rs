//! The stream under a table, with one kind of line end.

use std::io::{self, Read};

/// Ends every line, the last included, with a single `\n`, so that line numbers are an editor's.
pub(super) struct Lines<R> {
    inner: R,
    /// The last byte that came in, since a `\r\n` may be split between two reads.
    last_byte: u8,
}

impl<R> Lines<R> {
    pub fn new(inner: R) -> Self {
        Self {
            inner,
            last_byte: b'\n',
        }
    }

    /// Turns each `\r\n` and `\r` into `\n` in place, and returns the new length.
    fn normalise(&mut self, bytes: &mut [u8]) -> usize {
        let mut after_return = self.last_byte == b'\r';
        self.last_byte = bytes[bytes.len() - 1];

        let mut kept = 0;
        let mut start = 0;
        while start < bytes.len() {
            if after_return && bytes[start] == b'\n' {
                start += 1;
            }

            // Move up everything as far as the next return, which becomes a line feed.
            let next_return = memchr::memchr(b'\r', &bytes[start..]);
            let end = next_return.map_or(bytes.len(), |offset| start + offset + 1);
            bytes.copy_within(start..end, kept);
            kept += end - start;
            start = end;

            after_return = next_return.is_some();
            if after_return {
                bytes[kept - 1] = b'\n';
            }
        }
        kept
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }

        loop {
            let length = self.inner.read(buffer)?;
            if length == 0 {
                let line_is_open = !matches!(self.last_byte, b'\n' | b'\r');
                self.last_byte = b'\n';
                buffer[0] = b'\n';
                return Ok(usize::from(line_is_open));
            }

            // Nothing is kept of a lone `\n` after a `\r`, and to return 0 would end the stream.
            let kept = self.normalise(&mut buffer[..length]);
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
