//! One reader's place in a file that others read too.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct FileReader<F> {
    file: Arc<Mutex<F>>,
    position: u64,
}

impl<F> FileReader<F> {
    /// A reader that starts at a position.
    pub fn at(file: &Arc<Mutex<F>>, position: u64) -> Self {
        let file = file.clone();
        Self { file, position }
    }
}

impl<F: Read + Seek> Read for FileReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let length = file.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}
