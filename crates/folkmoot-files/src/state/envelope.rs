//! A state as JSON, with a version and a checksum.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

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

pub(super) fn damaged(path: &Path, reason: impl Display) -> Error {
    let message = format!(
        "this state file is damaged or is not one ({reason}); restore it, or name a new file"
    );
    Error::in_file(path, message)
}

pub(super) fn too_new(path: &Path, format: u32) -> Error {
    let message =
        format!("the state has format {format}, from a newer version than this; upgrade Folkmoot");
    Error::in_file(path, message)
}

pub(super) fn for_another(path: &Path, command: &str, wanted: &str) -> Error {
    let message = format!("this state is for `{command}`, not `{wanted}`");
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
        return Err(too_new(path, format));
    }

    let envelope: Envelope = serde_json::from_slice(bytes).map_err(unreadable)?;
    if !envelope.is_intact() {
        return Err(damaged(path, "its checksum is wrong"));
    }
    if envelope.command != wanted {
        return Err(for_another(path, envelope.command, wanted));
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
