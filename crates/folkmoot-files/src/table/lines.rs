//! The stream under a table, with one kind of line end.

use std::io::{self, Read};

/// Ends every line, the last included, with a single `\n`, so that line numbers are an editor's.
pub(super) struct Lines<R> {
    inner: R,
    last_byte: u8,
}

impl<R> Lines<R> {
    pub fn new(inner: R) -> Self {
        Self {
            inner,
            last_byte: b'\n',
        }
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
                let end = memchr::memchr(b'\r', &buffer[start..length])
                    .map_or(length, |offset| start + offset + 1);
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
