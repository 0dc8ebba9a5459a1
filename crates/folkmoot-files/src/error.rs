//! The one error type of everything above the mathematics.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;

use folkmoot::{Message, Setting, Wording, message};

/// Why a job stopped.
///
/// Its `Display` names settings as the fields of the options. A front with names of its own for
/// them calls [`worded`](Self::worded).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// Something that the user gave is at fault. The message says where, and what would fix it.
    Input(Message),
    /// The machine failed, as when a disk is full.
    System(Message),
    /// The caller asked to stop.
    Cancelled,
}

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input.
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(message.into())
    }

    /// A failure of the machine.
    pub fn system(message: impl Into<Message>) -> Self {
        Self::System(message.into())
    }

    /// Bad input in a file, or in a value in memory that goes by this name.
    pub fn in_file(path: &Path, message: impl Into<Message>) -> Self {
        let path = path.display();
        Self::Input(message!("{path}: ", message))
    }

    /// A failure to `act` on a path. It counts as bad input if the path itself is wrong.
    pub fn io(act: &str, path: &Path, error: io::Error) -> Self {
        // A reader may pass on an error of ours, which says all that there is to say.
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        let message = format!("cannot {act} {}: {error}", path.display());
        match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::IsADirectory
            | ErrorKind::NotADirectory
            | ErrorKind::AlreadyExists
            | ErrorKind::InvalidData
            | ErrorKind::InvalidFilename => Self::input(message),
            _ => Self::system(message),
        }
    }

    /// The message, with its settings spelt as a front spells them.
    pub fn worded(&self, wording: Wording) -> String {
        match self {
            Self::Input(message) | Self::System(message) => message.worded(wording),
            Self::Cancelled => "cancelled".to_owned(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(Setting::as_field))
    }
}

impl std::error::Error for Error {}

impl From<Error> for Message {
    /// For an error that is the cause of another.
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) | Error::System(message) => message,
            Error::Cancelled => "cancelled".into(),
        }
    }
}
