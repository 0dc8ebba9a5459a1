//! A pipe whose start can be read more than once.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

/// A longer copy moves from memory to a temporary file.
const MAX_COPY_IN_MEMORY: usize = 8 << 20;

/// One reader's place in a pipe. A clone goes on from the same place by itself.
///
/// What is read is copied for as long as there is a clone that may want it.
#[derive(Clone)]
pub(super) struct Pipe {
    shared: Arc<Mutex<Shared>>,
    position: u64,
}

struct Shared {
    bytes: Box<dyn Read + Send>,
    /// The first `copied` bytes.
    copy: SpooledTempFile,
    copied: u64,
}

impl Pipe {
    pub fn new(bytes: impl Read + Send + 'static) -> Self {
        let shared = Shared {
            bytes: Box::new(bytes),
            copy: SpooledTempFile::new(MAX_COPY_IN_MEMORY),
            copied: 0,
        };
        Self {
            shared: Arc::new(Mutex::new(shared)),
            position: 0,
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let has_clones = Arc::strong_count(&self.shared) > 1;
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);

        let length;
        if self.position < shared.copied {
            shared.copy.seek(SeekFrom::Start(self.position))?;
            length = shared.copy.read(buffer)?;
        } else {
            length = shared.bytes.read(buffer)?;
            if has_clones {
                shared.copy.seek(SeekFrom::End(0))?;
                shared.copy.write_all(&buffer[..length])?;
                shared.copied += length as u64;
            }
        }
        self.position += length as u64;
        Ok(length)
    }
}
