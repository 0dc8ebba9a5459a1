//! `store.redb`: a node's state, its outbox and its last lines, replaced in one durable commit.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use folkmoot_files::names::quoted;
use folkmoot_files::{Error, Result};
use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, TableDefinition, TableError};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::protocol::{Line, Saved};

/// The version of the record's format. Every earlier one must still be read.
const FORMAT: u32 = 1;
/// One record, as JSON, under its format's version.
const RECORD: TableDefinition<u32, &[u8]> = TableDefinition::new("record");
const CACHE_BYTES: usize = 1 << 20;

/// The name on an agent's certificate, and what its scores are for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Owner(String, Vec<String>);

/// What is stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    owner: Owner,
    /// The node.
    pub saved: Saved,
    /// The lines that may not have been printed.
    pub lines: Vec<Line>,
}

/// A store that no other process can open until this is dropped.
pub struct Store {
    database: Database,
    path: PathBuf,
    owner: Owner,
}

impl Store {
    /// The file's name in an agent's folder.
    pub const FILE: &str = "store.redb";

    /// Opens or creates a folder's store, and gives what it holds.
    pub fn open(folder: &Path, config: &Config) -> Result<(Self, Option<Record>)> {
        let path = folder.join(Self::FILE);
        let damaged = |error: &dyn Display| {
            Error::in_file(
                &path,
                format!("the store is damaged ({error}); restore it, or remove it to start afresh"),
            )
        };
        let builder = |path: &Path| {
            Database::builder().set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true).create(path)
        };
        if !path.exists() {
            // A store that was cut off as it was being made could not be opened again.
            let failed = |error| Error::io("write to", folder, error);
            let partial = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
            builder(partial.path())
                .map_err(|error| Error::System(format!("cannot write {}: {error}", path.display())))?;
            partial.persist_noclobber(&path).map_err(|error| failed(error.error))?;
            let _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
        }
        let database = builder(&path).map_err(|error| match error {
            DatabaseError::DatabaseAlreadyOpen => {
                Error::System(format!("another agent is running on {}", folder.display()))
            }
            DatabaseError::Storage(redb::StorageError::Io(error)) if error.raw_os_error().is_some() => {
                Error::io("open", &path, error)
            }
            other => damaged(&other),
        })?;
        let (record, owner) = (
            Self::last(&database).map_err(|error| damaged(&error))?,
            Owner(config.common_name(config.number), config.options().to_vec()),
        );
        let record = match record {
            None => None,
            Some((FORMAT, bytes)) => {
                Some(serde_json::from_slice::<Record>(&bytes).map_err(|error| damaged(&error))?)
            }
            Some((format, _)) => {
                return Err(Error::in_file(
                    &path,
                    format!("the store has format {format}; upgrade Folkmoot"),
                ));
            }
        };
        if let Some(other) = record.as_ref().map(|record| &record.owner).filter(|other| **other != owner) {
            let [other, owner] =
                [other, &owner].map(|Owner(name, options)| format!("{name} with [{}]", quoted(options)));
            return Err(Error::in_file(
                &path,
                format!(
                    "this store is that of {other}, not {owner}; restore agent.toml, or move the store away"
                ),
            ));
        }
        Ok((Self { database, path, owner }, record))
    }

    fn last(database: &Database) -> std::result::Result<Option<(u32, Vec<u8>)>, redb::Error> {
        match database.begin_read()?.open_table(RECORD) {
            Err(TableError::TableDoesNotExist(_)) => Ok(None),
            table => Ok(table?.last()?.map(|(format, bytes)| (format.value(), bytes.value().to_vec()))),
        }
    }

    /// Returns once the record is on the disk.
    pub fn save(&self, saved: Saved, lines: &[Line]) -> Result<()> {
        let record = Record { owner: self.owner.clone(), saved, lines: lines.to_vec() };
        let commit = || -> std::result::Result<(), Box<dyn std::error::Error>> {
            let transaction = self.database.begin_write()?;
            transaction.open_table(RECORD)?.insert(FORMAT, &serde_json::to_vec(&record)?[..])?;
            Ok(transaction.commit()?)
        };
        commit().map_err(|error| Error::System(format!("cannot write {}: {error}", self.path.display())))
    }
}
