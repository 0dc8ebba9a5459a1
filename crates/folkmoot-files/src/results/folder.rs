//! The folder that receives a run's results, all together or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::CsvWriter;
use crate::{Error, Result};

const SUMMARY: &str = "summary.json";
/// The folder in which files are written before they are moved into place.
const STAGING: &str = ".folkmoot-partial";
/// The only files that a run may remove, if an earlier summary lists them.
const RESULT_NAMES: &[&str] = &[
    "decisions.csv",
    "beliefs.csv",
    "model.toml",
    "forecasts.csv",
    "weights.csv",
    "theory.csv",
    "study.toml",
    "tuning.csv",
    "errors.csv",
    "report.html",
];

const FIGURES: &str = "figures";

/// Whether a summary may list this name as a result.
fn is_result(name: &str) -> bool {
    let figure = name
        .strip_prefix("figures/")
        .and_then(|name| name.strip_suffix(".svg"));
    RESULT_NAMES.contains(&name)
        || figure.is_some_and(|stem| {
            stem.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        })
}

/// A folder being written. Dropping it before [`commit`](Self::commit) leaves earlier results as they were.
pub struct ResultFolder {
    path: PathBuf,
    files: Vec<String>,
    inputs: Vec<Handle>,
    /// The folders made for this run, deepest first, to be removed if it fails.
    made: Vec<PathBuf>,
    _lock: File,
}

impl ResultFolder {
    /// Prepares to write `files` and a summary. It fails if one of them would replace one of the `inputs`, or
    /// if another run is writing there.
    pub fn open<'a>(
        path: &Path,
        files: &[&str],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        debug_assert!(files.iter().all(|name| RESULT_NAMES.contains(name)));
        // Opening a pipe a second time could block or drain it, and no result can be one.
        let handle = |input: &Path| {
            if input == Path::new("-") {
                Handle::stdin().ok()
            } else {
                file_handle(input)
            }
        };
        let inputs: Vec<Handle> = inputs.into_iter().filter_map(handle).collect();
        files
            .iter()
            .chain([&SUMMARY])
            .try_for_each(|name| check_free(&path.join(name), &inputs))?;
        let made = path
            .ancestors()
            .take_while(|folder| !folder.exists())
            .map(Path::to_owned)
            .collect();
        let failed = |error: io::Error| Error::io("write to", path, error);
        fs::create_dir_all(path.join(STAGING).join(FIGURES)).map_err(failed)?;
        let lock = File::create(path.join(STAGING).join("lock")).map_err(failed)?;
        // A file system without locks is no reason to refuse the run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::system(format!(
                "another run is writing to {}; wait for it, or choose another --out",
                path.display()
            )));
        }
        Ok(Self {
            path: path.to_owned(),
            files: files.iter().map(|&name| name.to_owned()).collect(),
            inputs,
            made,
            _lock: lock,
        })
    }

    /// Fails if a file that must be kept is in this folder, under a result's name.
    pub fn check_not_a_result(&self, file: &Path) -> Result<()> {
        let named = file.file_name().is_some_and(|name| {
            RESULT_NAMES
                .iter()
                .chain([&SUMMARY])
                .any(|result| name == *result)
        });
        let here = same_file::is_same_file(
            Path::new(".").join(file.parent().unwrap_or(Path::new(""))),
            &self.path,
        )
        .unwrap_or(false);
        if named && here {
            Err(Error::in_file(
                file,
                "this is a result's name in the --out folder; choose another",
            ))
        } else {
            Ok(())
        }
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of the result files. The summary must list them under `files`.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    fn create(&self, name: &str) -> Result<File> {
        File::create(self.path.join(STAGING).join(name))
            .map_err(|error| Error::io("write", &self.path.join(name), error))
    }

    /// Starts a table.
    pub fn csv(&self, name: &str) -> Result<CsvWriter> {
        Ok(CsvWriter::new(self.create(name)?, self.path.join(name)))
    }

    /// Writes a whole file.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let mut file = self.create(name)?;
        file.write_all(text.as_bytes())
            .and_then(|()| file.sync_all())
            .map_err(|error| Error::io("write", &self.path.join(name), error))
    }

    /// Writes a result that was not known when the folder was opened, such as the report or `figures/NAME.svg`.
    pub fn add(&mut self, name: &str, text: &str) -> Result<()> {
        if !is_result(name) {
            return Err(Error::input(format!(
                "`{name}` is not the name of a result"
            )));
        }
        check_free(&self.path.join(name), &self.inputs)?;
        self.files.push(name.to_owned());
        self.write(name, text)
    }

    /// Removes the results of the run before, and moves this run's into place, the summary last.
    pub fn commit(self, summary: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string_pretty(summary)
            .map_err(|error| Error::system(format!("cannot write the summary: {error}")))?;
        self.write(SUMMARY, &(json + "\n"))?;
        let figures = self.path.join(FIGURES);
        if self.files.iter().any(|name| name.starts_with(FIGURES)) {
            fs::create_dir_all(&figures).map_err(|error| Error::io("write to", &figures, error))?;
        }
        for stale in self
            .earlier_files()
            .iter()
            .filter(|name| !self.files.contains(name))
            .map(|name| self.path.join(name))
        {
            if stale.is_file() && !is_among(&stale, &self.inputs) {
                fs::remove_file(&stale).map_err(|error| Error::io("remove", &stale, error))?;
                // This succeeds only once the last figure has gone and no new one is coming.
                let _ = (stale.starts_with(&figures)
                    && !self.files.iter().any(|name| name.starts_with(FIGURES)))
                .then(|| fs::remove_dir(&figures));
            }
        }
        for name in self.files.iter().map(String::as_str).chain([SUMMARY]) {
            let target = self.path.join(name);
            fs::rename(self.path.join(STAGING).join(name), &target)
                .map_err(|error| Error::io("write", &target, error))?;
        }
        Ok(())
    }

    fn earlier_files(&self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Listing {
            files: Vec<String>,
        }
        let listing = fs::read(self.path.join(SUMMARY))
            .ok()
            .and_then(|json| serde_json::from_slice::<Listing>(&json).ok());
        listing
            .into_iter()
            .flat_map(|listing| listing.files)
            .filter(|name| is_result(name))
            .collect()
    }
}

impl Drop for ResultFolder {
    fn drop(&mut self) {
        // Tidying is best effort, and `remove_dir` leaves a folder that has results in it.
        let _ = fs::remove_dir_all(self.path.join(STAGING));
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

fn check_free(target: &Path, inputs: &[Handle]) -> Result<()> {
    if is_among(target, inputs) {
        Err(Error::in_file(
            target,
            "this input would be overwritten by a result; choose another --out",
        ))
    } else if target.is_dir() {
        Err(Error::in_file(
            target,
            "a folder stands where a result would go; choose another --out",
        ))
    } else {
        Ok(())
    }
}

fn file_handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn is_among(path: &Path, handles: &[Handle]) -> bool {
    file_handle(path).is_some_and(|handle| handles.contains(&handle))
}
