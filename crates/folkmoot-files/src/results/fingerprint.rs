//! What tells a file's contents from an edit of them, wherever the file has been copied to.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

const BUFFER_BYTES: usize = 1 << 17;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    bytes: u64,
    crc32: u32,
}

impl Fingerprint {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        let mut counter = Fingerprinting::new(io::sink());
        io::copy(&mut file, &mut counter)?;
        Ok(counter.fingerprint())
    }
}

/// A writer that works out the fingerprint of what passes through it.
pub(super) struct Fingerprinting<To> {
    to: To,
    bytes: u64,
    hasher: Hasher,
}

impl<To> Fingerprinting<To> {
    pub fn new(to: To) -> Self {
        Self {
            to,
            bytes: 0,
            hasher: Hasher::new(),
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            bytes: self.bytes,
            crc32: self.hasher.clone().finalize(),
        }
    }
}

impl<To: Write> Write for Fingerprinting<To> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.to.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}
