//! A folder's record of what runs wrote there, which tells their files from the user's.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, ErrorKind};
use std::path::Path;

use folkmoot::{Setting, message};
use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::names::{FIGURES, RECORD, SUMMARY, is_figure, is_result};
use crate::error::{Error, Result};

const FORMAT: u32 = 1;

/// A file as a run wrote it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Written {
    pub name: String,
    pub command: String,
    /// There is none for a file that had been edited before its folder got a record.
    #[serde(flatten)]
    pub fingerprint: Option<Fingerprint>,
}

/// What stands at a result's name.
pub(super) enum Occupant {
    Nothing,
    /// A file as a run of this command left it.
    Unedited(Written),
    /// A file that a run of this command wrote, and that has changed since.
    Edited,
    /// A file of the command that is named.
    OtherCommand(String),
    /// A file that no run is known to have written.
    Unknown,
    Folder,
    /// A link, a pipe or a device.
    Special,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(rename = "folkmoot_files")]
    format: u32,
    /// While results are being replaced, a name is here twice, with its old contents and its new.
    pub files: Vec<Written>,
}

/// What a summary says of its run's files.
#[derive(Deserialize)]
struct Listing {
    command: String,
    #[serde(rename = "version")]
    _version: String,
    files: Vec<String>,
    /// Only version 0.1.0 names none.
    record: Option<String>,
}

impl Record {
    pub fn new(files: Vec<Written>) -> Self {
        Self {
            format: FORMAT,
            files,
        }
    }

    /// The record in a folder, or else what its summary shows.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD);
        let failed = |error| Error::io("read", &path, error);
        let Some(metadata) = entry_at(&path).map_err(failed)? else {
            return Self::from_summary(folder);
        };
        if !metadata.is_file() {
            return Err(unreadable(&path));
        }

        let file = BufReader::new(File::open(&path).map_err(failed)?);
        let mut record: Self = serde_json::from_reader(file).map_err(|_| unreadable(&path))?;
        if record.format != FORMAT {
            return Err(unreadable(&path));
        }
        record.files.retain(|file| is_result(&file.name));
        Ok(record)
    }

    /// Version 0.1.0 kept no record. It wrote its summary last, so a newer file has been edited.
    fn from_summary(folder: &Path) -> Result<Self> {
        let mut files = Vec::new();
        let Some(summary) = plain_file(folder, SUMMARY) else {
            return Ok(Self::new(files));
        };
        let path = folder.join(SUMMARY);
        let failed = |error| Error::io("read", &path, error);
        let json = BufReader::new(File::open(&path).map_err(failed)?);
        let Ok(listing) = serde_json::from_reader::<_, Listing>(json) else {
            return Ok(Self::new(files));
        };
        if listing.record.is_some() {
            return Err(absent(&folder.join(RECORD)));
        }
        let finished = summary.modified().map_err(failed)?;

        let mut names = listing.files;
        names.retain(|name| is_result(name));
        names.push(SUMMARY.to_owned());
        for name in names {
            let Some(metadata) = plain_file(folder, &name) else {
                continue;
            };
            let mut fingerprint = None;
            if metadata.modified().is_ok_and(|time| time <= finished) {
                fingerprint = Some(fingerprint_of(&folder.join(&name))?);
            }
            files.push(Written {
                name,
                command: listing.command.clone(),
                fingerprint,
            });
        }
        Ok(Self::new(files))
    }

    pub fn to_json(&self) -> Result<String> {
        let json = serde_json::to_string_pretty(self)
            .map_err(|error| Error::system(format!("cannot write {RECORD}: {error}")))?;
        Ok(json + "\n")
    }

    /// What a run of `command` finds at a name, now.
    pub fn occupant(&self, folder: &Path, name: &str, command: &str) -> Result<Occupant> {
        if is_behind_a_link(folder, name) {
            return Ok(Occupant::Special);
        }
        let path = folder.join(name);
        let entry = entry_at(&path).map_err(|error| Error::io("read", &path, error))?;
        let Some(metadata) = entry else {
            return Ok(Occupant::Nothing);
        };
        if metadata.is_dir() {
            return Ok(Occupant::Folder);
        }
        if !metadata.is_file() {
            return Ok(Occupant::Special);
        }

        let mut versions: Vec<&Written> = self.files.iter().collect();
        versions.retain(|file| file.name == name);
        let Some(&last) = versions.last() else {
            return Ok(Occupant::Unknown);
        };
        if last.command != command {
            return Ok(Occupant::OtherCommand(last.command.clone()));
        }

        let found = Some(fingerprint_of(&path)?);
        match versions.iter().find(|file| file.fingerprint == found) {
            Some(&file) => Ok(Occupant::Unedited(file.clone())),
            None => Ok(Occupant::Edited),
        }
    }
}

fn unreadable(path: &Path) -> Error {
    let message = message!(
        "this record of the folder's results is damaged, or from a newer version; \
         restore it, or choose another ",
        Setting::named("out")
    );
    Error::in_file(path, message)
}

fn absent(path: &Path) -> Error {
    let message = message!(
        "this hidden file is missing, and only it shows which of the folder's results were \
         edited; copy it here too, move the results away, or choose another ",
        Setting::named("out")
    );
    Error::in_file(path, message)
}

fn fingerprint_of(path: &Path) -> Result<Fingerprint> {
    Fingerprint::of_file(path).map_err(|error| Error::io("read", path, error))
}

/// What is at a path, if anything is. A link is not followed.
fn entry_at(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotADirectory => Ok(None),
        Err(error) => Err(error),
    }
}

fn plain_file(folder: &Path, name: &str) -> Option<Metadata> {
    let metadata = fs::symlink_metadata(folder.join(name)).ok()?;
    metadata.is_file().then_some(metadata)
}

/// Whether the name leads out of the folder, by way of a link in the place of `figures`.
fn is_behind_a_link(folder: &Path, name: &str) -> bool {
    is_figure(name) && folder.join(FIGURES).is_symlink()
}
