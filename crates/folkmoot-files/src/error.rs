//! The one error type of everything above the mathematics.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Why a job stopped.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Something that the user gave is at fault. The message says where, and what would mend it.
    #[error("{0}")]
    Input(String),
    /// The machine failed, as when a disk is full.
    #[error("{0}")]
    System(String),
    /// The caller asked to stop.
    #[error("cancelled")]
    Cancelled,
}

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input, with the message given.
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// Bad input in a file.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::Input(format!("{}: {message}", path.display()))
    }

    /// A failure to `act` on a path. It is the user's to mend if the path itself is wrong.
    pub fn io(act: &str, path: &Path, error: io::Error) -> Self {
        use ErrorKind::{
            AlreadyExists, InvalidData, InvalidFilename, IsADirectory, NotADirectory, NotFound,
        };
        let message = format!("cannot {act} {}: {error}", path.display());
        match error.kind() {
            NotFound | IsADirectory | NotADirectory | AlreadyExists | InvalidData
            | InvalidFilename => Self::Input(message),
            _ => Self::System(message),
        }
    }
}
