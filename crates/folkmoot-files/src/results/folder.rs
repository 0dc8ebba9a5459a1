//! The folder that receives a run's results, all together or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use folkmoot::{Setting, message};
use same_file::Handle;
use serde::Deserialize;

use super::csv_writer::CsvWriter;
use super::sink::{Field, Sink, TableWriter};
use crate::error::{Error, Result};
use crate::state::folder_of;

const SUMMARY: &str = "summary.json";
const FIGURES: &str = "figures";
/// The folder in which files are written before they are moved into place.
const STAGING: &str = ".folkmoot-partial";
/// With figures, the only files that a run may remove, if an earlier summary lists them.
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

/// Whether a summary may list this name as a result.
fn is_result(name: &str) -> bool {
    RESULT_NAMES.contains(&name) || is_figure(name)
}

/// Whether the name is `figures/NAME.svg`, with nothing in NAME that could lead elsewhere.
fn is_figure(name: &str) -> bool {
    let Some(file) = name.strip_prefix("figures/") else {
        return false;
    };
    let Some(stem) = file.strip_suffix(".svg") else {
        return false;
    };
    stem.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// A folder being written. Dropping it before the commit leaves earlier results as they were.
pub struct ResultFolder {
    path: PathBuf,
    /// The results begun so far.
    files: Vec<String>,
    inputs: Vec<Handle>,
    /// The folders made for this run, deepest first, to be removed if it fails.
    made: Vec<PathBuf>,
    _lock: File,
}

impl ResultFolder {
    /// Prepares to write results. It fails if another run is writing there.
    ///
    /// No result may replace one of the `inputs`. That is checked at once for the `expected`
    /// names, so that a long run is not wasted, and for any other when it is written.
    pub fn open<'a>(
        path: &Path,
        expected: &[&str],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let inputs: Vec<Handle> = inputs.into_iter().filter_map(input_handle).collect();
        for name in expected.iter().chain([&SUMMARY]) {
            check_free(&path.join(name), &inputs)?;
        }

        let missing = path.ancestors().take_while(|folder| !folder.exists());
        let made = missing.map(Path::to_owned).collect();
        let failed = |error: io::Error| Error::io("write to", path, error);
        let staging = path.join(STAGING);
        fs::create_dir_all(staging.join(FIGURES)).map_err(failed)?;

        // Any other failure means a file system without locks, which is no reason to refuse.
        let lock = File::create(staging.join("lock")).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let path = path.display();
            return Err(Error::system(message!(
                "another run is writing to {path}; wait for it, or choose another ",
                Setting::named("out")
            )));
        }

        Ok(Self {
            path: path.to_owned(),
            files: Vec::new(),
            inputs,
            made,
            _lock: lock,
        })
    }

    /// Counts a name among the results, if it may be one.
    fn claim(&mut self, name: &str) -> Result<()> {
        if !is_result(name) {
            let message = format!("`{name}` is not the name of a result");
            return Err(Error::input(message));
        }
        check_free(&self.path.join(name), &self.inputs)?;
        self.files.push(name.to_owned());
        Ok(())
    }

    fn create_staged(&self, name: &str) -> Result<File> {
        let file = File::create(self.path.join(STAGING).join(name));
        file.map_err(|error| Error::io("write", &self.path.join(name), error))
    }

    fn write_staged(&self, name: &str, text: &str) -> Result<()> {
        let failed = |error| Error::io("write", &self.path.join(name), error);
        let mut file = self.create_staged(name)?;
        file.write_all(text.as_bytes()).map_err(failed)?;
        file.sync_all().map_err(failed)
    }

    /// The results that the summary in the folder lists. One that cannot be read lists none.
    fn earlier_files(&self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Listing {
            files: Vec<String>,
        }

        let Ok(json) = fs::read(self.path.join(SUMMARY)) else {
            return Vec::new();
        };
        let Ok(Listing { mut files }) = serde_json::from_slice(&json) else {
            return Vec::new();
        };
        files.retain(|name| is_result(name));
        files
    }

    /// Removes the earlier run's results that this one does not replace.
    fn remove_stale_files(&self) -> Result<()> {
        for name in self.earlier_files() {
            let path = self.path.join(&name);
            if self.files.contains(&name) || !path.is_file() || is_among(&path, &self.inputs) {
                continue;
            }
            fs::remove_file(&path).map_err(|error| Error::io("remove", &path, error))?;

            if is_figure(&name) && !self.has_figures() {
                // This succeeds only once the last figure has gone.
                let _ = fs::remove_dir(self.path.join(FIGURES));
            }
        }
        Ok(())
    }

    fn has_figures(&self) -> bool {
        self.files.iter().any(|name| is_figure(name))
    }
}

impl Sink for ResultFolder {
    fn table(&mut self, name: &str, fields: Vec<Field>) -> Result<Box<dyn TableWriter>> {
        self.claim(name)?;
        let file = self.create_staged(name)?;
        let writer = CsvWriter::new(file, self.path.join(name), &fields)?;
        Ok(Box::new(writer))
    }

    fn document(&mut self, name: &str, text: &str) -> Result<()> {
        self.claim(name)?;
        self.write_staged(name, text)
    }

    /// Removes the results of the run before, and moves this run's into place.
    fn commit(self: Box<Self>, summary: &str) -> Result<()> {
        self.write_staged(SUMMARY, summary)?;
        if self.has_figures() {
            let figures = self.path.join(FIGURES);
            fs::create_dir_all(&figures).map_err(|error| Error::io("write to", &figures, error))?;
        }
        self.remove_stale_files()?;

        // The summary goes last, so that every file that it lists is there.
        for name in self.files.iter().map(String::as_str).chain([SUMMARY]) {
            let target = self.path.join(name);
            fs::rename(self.path.join(STAGING).join(name), &target)
                .map_err(|error| Error::io("write", &target, error))?;
        }
        Ok(())
    }

    fn check_not_a_result(&self, file: &Path) -> Result<()> {
        let name = file.file_name().unwrap_or_default();
        let has_result_name = name == SUMMARY || RESULT_NAMES.iter().any(|result| name == *result);
        let is_here = same_file::is_same_file(folder_of(file), &self.path).unwrap_or(false);

        if has_result_name && is_here {
            let message = message!(
                "this is a result's name in the ",
                Setting::named("out"),
                " folder; choose another"
            );
            return Err(Error::in_file(file, message));
        }
        Ok(())
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl Drop for ResultFolder {
    fn drop(&mut self) {
        // Tidying is best effort, and `remove_dir` leaves a folder that has results in it.
        let _ = fs::remove_dir_all(self.path.join(STAGING));
        for folder in &self.made {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }
}

/// Fails unless a result can go to this path.
fn check_free(target: &Path, inputs: &[Handle]) -> Result<()> {
    let obstacle = if is_among(target, inputs) {
        "this input would be overwritten by a result"
    } else if target.is_dir() {
        "a folder stands where a result would go"
    } else {
        return Ok(());
    };
    let message = message!("{obstacle}; choose another ", Setting::named("out"));
    Err(Error::in_file(target, message))
}

/// What tells an input from other files, whatever path leads to it.
fn input_handle(input: &Path) -> Option<Handle> {
    if input == Path::new("-") {
        Handle::stdin().ok()
    } else {
        file_handle(input)
    }
}

fn file_handle(path: &Path) -> Option<Handle> {
    // Opening a pipe a second time could block or drain it, and no result can be one.
    if !path.is_file() {
        return None;
    }
    Handle::from_path(path).ok()
}

fn is_among(path: &Path, handles: &[Handle]) -> bool {
    file_handle(path).is_some_and(|handle| handles.contains(&handle))
}
