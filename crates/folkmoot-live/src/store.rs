//! `store/`: a node's state, its outbox and its last lines, replaced in one durable commit.
//!
//! Commits overwrite two state files in turn, so one that is cut off leaves the commit before it whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use folkmoot_files::names::quoted;
use folkmoot_files::{Error, Result, limits, state};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::journal::note;
use crate::protocol::{Line, Saved};

const COMMAND: &str = "agent";
const COPIES: [&str; 2] = ["0.json", "1.json"];
/// Files grow by whole blocks and never shrink, so most commits need not sync a new length.
const BLOCK: usize = 4096;

/// The name on an agent's certificate, and what its scores are for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Owner(String, Vec<String>);

/// What is stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    commit: u64,
    owner: Owner,
    /// The node.
    pub saved: Saved,
    /// The lines that may not have been printed.
    pub lines: Vec<Line>,
}

/// One of the two files.
struct Slot {
    path: PathBuf,
    file: File,
    length: usize,
}

impl Slot {
    fn open(path: PathBuf) -> Result<Self> {
        match File::options().read(true).write(true).open(&path) {
            Ok(file) => Ok(Self {
                path,
                file,
                length: 0,
            }),
            Err(error) => Err(Error::io("open", &path, error)),
        }
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        // A process that was killed may have written it without syncing.
        self.file.sync_data()?;
        let mut bytes = Vec::new();
        self.length = (&self.file)
            .take(limits::STATE_BYTES)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn overwrite(&mut self, mut json: Vec<u8>) -> io::Result<()> {
        self.length = self.length.max(json.len().next_multiple_of(BLOCK));
        json.resize(self.length, b' ');
        self.file.rewind()?;
        self.file.write_all(&json)?;
        self.file.sync_data()
    }
}

/// A store that no other process can open until this is dropped.
pub struct Store {
    /// The one to overwrite next comes first.
    slots: [Slot; 2],
    commit: u64,
    owner: Owner,
}

/// Makes a whole store or none, whose files both hold `empty`.
fn create(folder: &Path, empty: &[u8]) -> io::Result<()> {
    let partial = tempfile::tempdir_in(folder)?;
    for name in COPIES {
        // As a temporary file, it is readable by its owner alone.
        let mut file =
            tempfile::NamedTempFile::new_in(&partial)?.persist(partial.path().join(name))?;
        file.write_all(empty)?;
        file.sync_all()?;
    }
    // Not every system can sync a folder.
    let sync = |folder: &Path| _ = File::open(folder).and_then(|folder| folder.sync_all());
    sync(partial.path());
    fs::rename(&partial, folder.join(Store::FOLDER)).map(|()| sync(folder))
}

impl Store {
    /// Its name in an agent's folder.
    pub const FOLDER: &str = "store";

    /// Opens or creates a folder's store, and gives what it holds.
    pub fn open(folder: &Path, config: &Config) -> Result<(Self, Option<Record>)> {
        let path = folder.join(Self::FOLDER);
        if !path.exists() {
            create(folder, &state::encode(COMMAND, &None::<Record>)?)
                .map_err(|error| Error::io("write to", folder, error))?;
        }
        let [first, second] = COPIES.map(|name| Slot::open(path.join(name)));
        let mut slots = [first?, second?];
        slots[0].file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Error::system(format!("another agent is running on {}", folder.display()))
            }
            TryLockError::Error(error) => Error::io("lock", &path, error),
        })?;
        let mut whole: Vec<(usize, Option<Record>)> = Vec::new();
        for (index, slot) in slots.iter_mut().enumerate() {
            let bytes = slot
                .read()
                .map_err(|error| Error::io("read", &slot.path, error))?;
            if !state::is_torn(&bytes) {
                whole.push((index, state::decode(&slot.path, COMMAND, &bytes)?));
            }
        }
        let (has_torn, commit) = (whole.len() < 2, |record: &Option<Record>| {
            record.as_ref().map_or(0, |record| record.commit)
        });
        let Some((latest, record)) = whole.into_iter().max_by_key(|(_, record)| commit(record))
        else {
            return Err(Error::in_file(
                &path,
                "the store is damaged; restore it, or remove it to start afresh",
            ));
        };
        slots.swap(latest, 1);
        let owner = Owner(config.common_name(config.number), config.options().to_vec());
        if let Some(other) = record
            .as_ref()
            .map(|record| &record.owner)
            .filter(|other| **other != owner)
        {
            let [other, owner] = [other, &owner]
                .map(|Owner(name, options)| format!("{name} with [{}]", quoted(options)));
            return Err(Error::in_file(
                &path,
                format!(
                    "this store is that of {other}, not {owner}; restore agent.toml, or move the store away"
                ),
            ));
        }
        if has_torn {
            let [torn, other] = [0, 1].map(|index| slots[index].path.display());
            note(&format!(
                "{torn} was cut off or is damaged, so the agent goes on from {other}"
            ));
        }
        Ok((
            Self {
                slots,
                commit: commit(&record),
                owner,
            },
            record,
        ))
    }

    /// Returns once the record is on the disk.
    pub fn save(&mut self, saved: Saved, lines: &[Line]) -> Result<()> {
        self.commit += 1;
        let record = Record {
            commit: self.commit,
            owner: self.owner.clone(),
            saved,
            lines: lines.to_vec(),
        };
        let slot = &mut self.slots[0];
        slot.overwrite(state::encode(COMMAND, &record)?)
            .map_err(|error| {
                Error::system(format!("cannot write {}: {error}", slot.path.display()))
            })?;
        self.slots.swap(0, 1);
        Ok(())
    }
}
