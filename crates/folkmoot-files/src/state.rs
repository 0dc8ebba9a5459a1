//! Saved state: JSON with a version and a checksum, locked while in use and replaced in one step.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use folkmoot::{Setting, message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::disk::{folder_of, missing_folders, sync_folder, sync_new_folders};
use crate::error::{Error, Result};
use crate::limits;

/// The version of the format that is written. Every earlier one must still be read.
const FORMAT: u32 = 1;

/// The one key that every version will have.
#[derive(Deserialize)]
struct Version {
    #[serde(rename = "folkmoot_state")]
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "folkmoot_state")]
    format: u32,
    command: &'a str,
    /// Of the text of `state`.
    crc32: u32,
    #[serde(borrow)]
    state: &'a RawValue,
}

impl Envelope<'_> {
    fn is_intact(&self) -> bool {
        self.format > 0 && self.crc32 == checksum(self.state)
    }
}

fn checksum(state: &RawValue) -> u32 {
    crc32fast::hash(state.get().as_bytes())
}

fn damaged(path: &Path, reason: impl Display) -> Error {
    let message = format!(
        "this state file is damaged or is not one ({reason}); restore it, or name a new file"
    );
    Error::in_file(path, message)
}

/// A state's bytes. `command` says whose it is.
pub fn encode(command: &str, state: &impl Serialize) -> Result<Vec<u8>> {
    let unwritable = |error| Error::system(format!("cannot write the state: {error}"));
    let state = serde_json::value::to_raw_value(state).map_err(unwritable)?;
    let envelope = Envelope {
        format: FORMAT,
        command,
        crc32: checksum(&state),
        state: &state,
    };
    serde_json::to_vec(&envelope).map_err(unwritable)
}

/// The state in such bytes, which must be for the `wanted` command. `path` names them in messages.
pub fn decode<T: DeserializeOwned>(path: &Path, wanted: &str, bytes: &[u8]) -> Result<T> {
    let unreadable = |error| damaged(path, error);

    // The version comes first, since a newer one may have another envelope.
    let Version { format } = serde_json::from_slice(bytes).map_err(unreadable)?;
    if format > FORMAT {
        let message = format!(
            "the state has format {format}, from a newer version than this; upgrade Folkmoot"
        );
        return Err(Error::in_file(path, message));
    }

    let envelope: Envelope = serde_json::from_slice(bytes).map_err(unreadable)?;
    if !envelope.is_intact() {
        return Err(damaged(path, "its checksum is wrong"));
    }
    if envelope.command != wanted {
        let message = format!("this state is for `{}`, not `{wanted}`", envelope.command);
        return Err(Error::in_file(path, message));
    }
    serde_json::from_str(envelope.state.get()).map_err(unreadable)
}

/// Whether bytes are not those that were written. A newer version's state is taken to be whole.
pub fn is_torn(bytes: &[u8]) -> bool {
    let is_newer = serde_json::from_slice(bytes).is_ok_and(|Version { format }| format > FORMAT);
    if is_newer {
        return false;
    }
    !serde_json::from_slice(bytes).is_ok_and(|envelope: Envelope| envelope.is_intact())
}

/// A state file that no other run can use until this is dropped.
pub struct StateFile {
    path: PathBuf,
    command: &'static str,
    _lock: File,
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Fails if there is a file, and its start shows that it is not a state.
fn check_could_be_a_state(path: &Path) -> Result<()> {
    // Loading reports a file that cannot be read, or is too large.
    let Ok(file) = File::open(path) else {
        return Ok(());
    };
    if file
        .metadata()
        .is_ok_and(|about| about.len() > limits::STATE_BYTES)
    {
        return Ok(());
    }
    let mut bytes = BufReader::new(file).bytes().map_while(io::Result::ok);
    if bytes.find(|byte| !byte.is_ascii_whitespace()) != Some(b'{') {
        return Err(damaged(path, "it does not begin like one"));
    }
    Ok(())
}

impl StateFile {
    /// Takes the lock. The state itself need not exist yet.
    pub fn lock(path: &Path, command: &'static str) -> Result<Self> {
        // A link is followed, so that it stays a link and every name for the file has one lock.
        let path = if path.is_symlink() {
            fs::canonicalize(path).map_err(|error| Error::io("follow", path, error))?
        } else {
            path.to_owned()
        };
        if path.exists() && !path.is_file() {
            let message = message!(Setting::named("state"), " must name a file");
            return Err(Error::in_file(&path, message));
        }
        // This comes first, so that a file named by mistake gets no lock beside it.
        check_could_be_a_state(&path)?;

        // The state is replaced by a new file at each run, so the lock is on another that stays.
        let failed = |error| Error::io("lock", &path, error);
        let folder = folder_of(&path);
        let made = missing_folders(&folder);
        fs::create_dir_all(&folder).map_err(failed)?;
        sync_new_folders(&made).map_err(failed)?;
        let lock_path = with_suffix(&path, ".lock");
        let lock = File::options().create(true).append(true).open(lock_path);
        let lock = lock.map_err(failed)?;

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
    pub fn damaged(&self, reason: impl Display) -> Error {
        damaged(&self.path, reason)
    }

    /// The saved state, or `None` if there is no file yet.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let failed = |error| Error::io("read", &self.path, error);
        let size = match fs::metadata(&self.path) {
            Ok(metadata) => metadata.len(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(failed(error)),
        };
        if size > limits::STATE_BYTES {
            return Err(self.damaged("it is over the limit of 2 GiB"));
        }

        let bytes = fs::read(&self.path).map_err(failed)?;
        Ok(Some(decode(&self.path, self.command, &bytes)?))
    }

    /// Puts the new state on the disk, beside the old.
    pub fn stage(self, state: &impl Serialize) -> Result<StagedState> {
        let bytes = encode(self.command, state)?;
        if bytes.len() as u64 > limits::STATE_BYTES {
            let message = message!(
                "the state would be over the limit of 2 GiB; lower ",
                Setting::named("remember")
            );
            return Err(Error::in_file(&self.path, message));
        }

        let staged = StagedState {
            // Whatever has this name is removed, so it is one that no user would choose.
            partial: with_suffix(&self.path, ".folkmoot-partial"),
            file: self,
        };
        let written = staged.write(&bytes);
        written.map_err(|error| Error::io("write", &staged.file.path, error))?;
        Ok(staged)
    }
}

/// A new state that has yet to replace the old. Dropping it keeps the old.
pub struct StagedState {
    file: StateFile,
    partial: PathBuf,
}

impl StagedState {
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        // A killed run may have left one. Making it anew also means that no link is followed.
        let _ = fs::remove_file(&self.partial);
        let mut partial = File::create_new(&self.partial)?;

        // A private state stays private, from its first byte.
        if let Ok(old) = fs::metadata(&self.file.path) {
            partial.set_permissions(old.permissions())?;
        }
        partial.write_all(bytes)?;
        partial.sync_all()
    }

    /// Replaces the old state.
    pub fn commit(self) -> Result<()> {
        let path = &self.file.path;
        let failed = |error| Error::io("write", path, error);
        fs::rename(&self.partial, path).map_err(failed)?;
        sync_folder(&folder_of(path)).map_err(failed)
    }
}

impl Drop for StagedState {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.partial);
    }
}
