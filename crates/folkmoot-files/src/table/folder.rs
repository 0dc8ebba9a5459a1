//! The files of a folder that is one table, whatever their formats.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::limits;
use crate::results::SUMMARY;

/// Deeper folders are taken for a loop of links.
const MAX_DEPTH: usize = 32;

/// What Hive, Spark, Arrow and DuckDB call the folder for the rows whose key is missing.
const MISSING_KEYS: [&str; 2] = ["__HIVE_DEFAULT_PARTITION__", "NULL"];

/// A file within the folder.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub path: PathBuf,
    /// What the folders above it say of all its rows, outermost first.
    pub keys: Vec<Key>,
}

/// A folder's name of the form `name=value`.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Key {
    pub name: String,
    /// It is empty if it is missing.
    pub value: String,
}

impl Key {
    fn of(folder_name: &str) -> Option<Self> {
        let (name, value) = folder_name.split_once('=')?;
        let is_missing = MISSING_KEYS.contains(&value);
        let value = if is_missing { "" } else { value };
        (!name.is_empty()).then(|| Self {
            name: unescaped(name),
            value: unescaped(value),
        })
    }
}

/// The files within a folder, with `part-2` before `part-10`. Left out are those whose names start
/// with `.` or `_`, which are a writer's own, and the results of earlier runs.
pub(super) fn parts_of(folder: &Path) -> Result<Vec<Part>> {
    let mut walk = Walk {
        root: folder,
        parts: Vec::new(),
        entries: 0,
    };
    walk.enter(folder, &[], 0)?;
    Ok(walk.parts)
}

struct Walk<'a> {
    root: &'a Path,
    parts: Vec<Part>,
    /// The files and folders seen so far.
    entries: usize,
}

impl Walk<'_> {
    fn enter(&mut self, folder: &Path, keys: &[Key], depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            let problem = format!("its folders are nested more than {MAX_DEPTH} deep");
            return Err(Error::in_file(self.root, problem));
        }

        let results = results_in(folder);
        for path in self.list(folder)? {
            let name = name_of(&path);
            self.check_is_not_versioned(&name)?;
            let key = Key::of(&name).filter(|_| path.is_dir());
            let is_hidden = name.starts_with('.') || (name.starts_with('_') && key.is_none());
            if is_hidden || results.iter().any(|result| result.starts_with(&name)) {
                continue;
            }

            let mut keys = keys.to_vec();
            keys.extend(key);
            if path.is_dir() {
                self.enter(&path, &keys, depth + 1)?;
            } else {
                self.parts.push(Part { path, keys });
            }
        }
        Ok(())
    }

    fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let failed = |error| Error::io("read", folder, error);
        let mut paths = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed)? {
            paths.push(entry.map_err(failed)?.path());
            self.entries += 1;
            if self.entries > limits::FOLDER_ENTRIES {
                let limit = limits::FOLDER_ENTRIES;
                let problem = format!("it holds more than the limit of {limit} files and folders");
                return Err(Error::in_file(self.root, problem));
            }
        }
        paths.sort_by_cached_key(|path| (pieces(&unescaped(&name_of(path))), path.clone()));
        Ok(paths)
    }

    /// Such tables keep the files of their earlier versions, whose rows would be read as well.
    fn check_is_not_versioned(&self, name: &str) -> Result<()> {
        let format = match name {
            "_delta_log" => "a Delta Lake",
            ".hoodie" => "a Hudi",
            _ if name.ends_with(".metadata.json") => "an Iceberg",
            _ => return Ok(()),
        };
        let problem = format!(
            "this is {format} table, whose files include deleted rows; export it as plain Parquet"
        );
        Err(Error::in_file(self.root, problem))
    }
}

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// The files that an earlier run left in a folder, by its summary.
fn results_in(folder: &Path) -> Vec<PathBuf> {
    #[derive(Deserialize)]
    struct Listing {
        files: Vec<PathBuf>,
        #[serde(rename = "headline")]
        _headline: String,
    }

    let json = fs::read(folder.join(SUMMARY)).unwrap_or_default();
    let Ok(Listing { mut files, .. }) = serde_json::from_slice(&json) else {
        return Vec::new();
    };
    files.push(SUMMARY.into());
    files
}

/// A name with each `%2F` and the like turned back into its byte.
fn unescaped(name: &str) -> String {
    let mut pieces = name.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let code = piece.get(..2).filter(|code| !code.starts_with('+'));
        match code.and_then(|code| u8::from_str_radix(code, 16).ok()) {
            Some(byte) => {
                bytes.push(byte);
                bytes.extend(piece[2..].bytes());
            }
            None => {
                bytes.push(b'%');
                bytes.extend(piece.bytes());
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A run of digits or of other characters in a name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Number(Number),
    Text(String),
}

struct Number(f64);

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

/// What a name is sorted by. A key's value may be negative or a fraction.
fn pieces(name: &str) -> Vec<Piece> {
    if let Some((key, value)) = name.split_once('=')
        && let Ok(number) = value.parse()
    {
        let mut pieces = pieces(key);
        pieces.push(Piece::Number(Number(number)));
        return pieces;
    }

    let letters: Vec<char> = name.chars().collect();
    let runs = letters.chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    let piece = |run: &[char]| {
        let text = String::from_iter(run);
        match text.parse() {
            Ok(number) if run[0].is_ascii_digit() => Piece::Number(Number(number)),
            _ => Piece::Text(text),
        }
    };
    runs.map(piece).collect()
}
