//! Saved state: JSON with a version and a checksum, locked while in use and replaced in one step.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result, limits};

/// The version of the format that is written. Every earlier one must still be read.
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Version {
    folkmoot_state: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    folkmoot_state: u32,
    command: &'a str,
    /// Of the text of `state`.
    crc32: u32,
    #[serde(borrow)]
    state: &'a RawValue,
}

impl Envelope<'_> {
    fn is_intact(&self) -> bool {
        self.folkmoot_state > 0 && self.crc32 == crc32fast::hash(self.state.get().as_bytes())
    }
}

fn damaged(path: &Path, reason: impl std::fmt::Display) -> Error {
    Error::in_file(
        path,
        format!(
            "this state file is damaged or is not one ({reason}); restore it, or name a new file"
        ),
    )
}

/// A state's bytes. `command` says whose it is.
pub fn encode(command: &str, state: &impl Serialize) -> Result<Vec<u8>> {
    let unwritable =
        |error: serde_json::Error| Error::system(format!("cannot write the state: {error}"));
    let state = serde_json::value::to_raw_value(state).map_err(unwritable)?;
    let crc32 = crc32fast::hash(state.get().as_bytes());
    serde_json::to_vec(&Envelope {
        folkmoot_state: FORMAT,
        command,
        crc32,
        state: &state,
    })
    .map_err(unwritable)
}

/// The state in such bytes. `path` names them in messages.
pub fn decode<T: DeserializeOwned>(path: &Path, wanted: &str, bytes: &[u8]) -> Result<T> {
    let Version {
        folkmoot_state: format,
    } = serde_json::from_slice(bytes).map_err(|error| damaged(path, error))?;
    if format > FORMAT {
        return Err(Error::in_file(
            path,
            format!(
                "the state has format {format}, from a newer version than this; upgrade Folkmoot"
            ),
        ));
    }
    let envelope @ Envelope { command, state, .. } =
        serde_json::from_slice(bytes).map_err(|error| damaged(path, error))?;
    if !envelope.is_intact() {
        return Err(damaged(path, "its checksum is wrong"));
    } else if command != wanted {
        return Err(Error::in_file(
            path,
            format!("this state is for `{command}`, not `{wanted}`"),
        ));
    }
    serde_json::from_str(state.get()).map_err(|error| damaged(path, error))
}

/// Whether bytes are not those that were written. A newer version's state is taken to be whole.
pub fn is_torn(bytes: &[u8]) -> bool {
    !serde_json::from_slice(bytes).is_ok_and(|Version { folkmoot_state }| folkmoot_state > FORMAT)
        && !serde_json::from_slice(bytes).is_ok_and(|envelope: Envelope| envelope.is_intact())
}

/// A state file that no other run can use until this is dropped.
pub struct StateFile {
    path: PathBuf,
    command: &'static str,
    _lock: File,
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl StateFile {
    /// Takes the lock, which is on an empty file `PATH.lock`. The state itself need not exist yet.
    pub fn lock(path: &Path, command: &'static str) -> Result<Self> {
        // A link is followed, so that it stays a link and every name for the file has one lock.
        let path = if path.is_symlink() {
            fs::canonicalize(path).map_err(|error| Error::io("follow", path, error))?
        } else {
            path.to_owned()
        };
        if path.exists() && !path.is_file() {
            return Err(Error::in_file(&path, "--state must name a file"));
        }
        let failed = |error: std::io::Error| Error::io("lock", &path, error);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).map_err(failed)?;
        let lock = File::options()
            .create(true)
            .append(true)
            .open(beside(&path, ".lock"))
            .map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self {
                path,
                command,
                _lock: lock,
            }),
            Err(TryLockError::WouldBlock) => Err(Error::system(format!(
                "another run is using {}; wait for it to end",
                path.display()
            ))),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An error for a state that does not hold together.
    pub fn damaged(&self, reason: impl std::fmt::Display) -> Error {
        damaged(&self.path, reason)
    }

    /// The saved state, or `None` if there is no file yet.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let bytes = match fs::metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(metadata) if metadata.len() > limits::STATE_BYTES => {
                return Err(self.damaged("it is over the limit of 2 GiB"));
            }
            _ => fs::read(&self.path).map_err(|error| Error::io("read", &self.path, error))?,
        };
        decode(&self.path, self.command, &bytes).map(Some)
    }

    /// Puts the new state on the disk, beside the old.
    pub fn stage(self, state: &impl Serialize) -> Result<StagedState> {
        let bytes = encode(self.command, state)?;
        if bytes.len() as u64 > limits::STATE_BYTES {
            return Err(Error::in_file(
                &self.path,
                "the state would be over the limit of 2 GiB; lower --remember",
            ));
        }
        let staged = StagedState {
            partial: beside(&self.path, ".partial"),
            file: self,
        };
        let write = |mut file: File| {
            fs::metadata(&staged.file.path)
                .map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
            file.write_all(&bytes)?;
            file.sync_all()
        };
        let _ = fs::remove_file(&staged.partial);
        File::create_new(&staged.partial)
            .and_then(write)
            .map_err(|error| Error::io("write", &staged.file.path, error))?;
        Ok(staged)
    }
}

/// A new state that has yet to replace the old. Dropping it keeps the old.
pub struct StagedState {
    file: StateFile,
    partial: PathBuf,
}

impl StagedState {
    /// Replaces the old state.
    pub fn commit(self) -> Result<()> {
        let path = &self.file.path;
        fs::rename(&self.partial, path).map_err(|error| Error::io("write", path, error))?;
        // Syncing the folder makes the rename outlast a power cut, where the system allows it.
        let _ = File::open(Path::new(".").join(path.parent().unwrap_or(Path::new(""))))
            .and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for StagedState {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.partial);
    }
}
