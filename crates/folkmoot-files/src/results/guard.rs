//! What a run may replace or remove: what the same command wrote, if nobody has edited it since.

use std::fs;
use std::path::{Path, PathBuf};

use folkmoot::{Setting, message};
use same_file::Handle;

use super::names::{FIGURES, is_figure, is_figure_called};
use super::record::{Occupant, Record, Written};
use crate::error::{Error, Result};

/// Keeps one run from the files in its folder that are not its own.
pub(super) struct Guard {
    folder: PathBuf,
    command: String,
    record: Record,
    inputs: Vec<Handle>,
}

/// What becomes of the files of earlier runs.
#[derive(Default)]
pub(super) struct Changes {
    pub replaced: Vec<Written>,
    /// The same command's results that this run has none for.
    pub removed: Vec<Written>,
    pub kept: Vec<Written>,
}

/// A name that a result cannot take.
struct Obstacle<'a> {
    name: &'a str,
    /// What is wrong.
    problem: String,
}

impl Guard {
    /// For a run of `command` that reads the `inputs`.
    pub fn new<'a>(
        folder: &Path,
        command: &str,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        Ok(Self {
            folder: folder.to_owned(),
            command: command.to_owned(),
            record: Record::read(folder)?,
            inputs: inputs.into_iter().filter_map(input_handle).collect(),
        })
    }

    /// Takes in what other runs have written since.
    pub fn refresh(&mut self) -> Result<()> {
        self.record = Record::read(&self.folder)?;
        Ok(())
    }

    pub fn command(&self) -> &str {
        &self.command
    }

    /// Fails unless results can take these names. Returns the files that they would replace.
    pub fn check(&self, names: &[&str]) -> Result<Vec<Written>> {
        if names.iter().any(|name| is_figure(name)) {
            check_folder_can_be_at(&self.folder.join(FIGURES))?;
        }

        let mut replaced = Vec::new();
        let mut obstacles = Vec::new();
        for &name in names {
            let path = self.folder.join(name);
            if self.is_input(&path) {
                let message = message!(
                    "this input would be overwritten by a result; choose another ",
                    Setting::named("out")
                );
                return Err(Error::in_file(&path, message));
            }

            let command = &self.command;
            let problem = match self.record.occupant(&self.folder, name, command)? {
                Occupant::Nothing => continue,
                Occupant::Unedited(file) => {
                    replaced.push(file);
                    continue;
                }
                Occupant::OtherCommand(other) => return Err(self.shared(&path, &other)),
                Occupant::Edited => format!("this has changed since `{command}` wrote it"),
                Occupant::Unknown => format!("there is no record that `{command}` wrote this"),
                Occupant::Folder => "this is a folder".to_owned(),
                Occupant::Special => "this is a link or a special file".to_owned(),
            };
            obstacles.push(Obstacle { name, problem });
        }

        match obstacles.split_first() {
            Some((first, others)) => Err(self.in_the_way(first, others)),
            None => Ok(replaced),
        }
    }

    /// Fails unless these figures can be written. It needs no list of those in a numbered set.
    pub fn check_figures(&self, figures: &[&str]) -> Result<()> {
        if figures.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(FIGURES);
        check_folder_can_be_at(&path)?;
        let Ok(entries) = fs::read_dir(&path) else {
            return Ok(());
        };

        let mut present = Vec::new();
        for entry in entries.flatten() {
            let name = format!("{FIGURES}/{}", entry.file_name().display());
            if figures.iter().any(|figure| is_figure_called(&name, figure)) {
                present.push(name);
            }
        }
        present.sort();
        let names: Vec<&str> = present.iter().map(String::as_str).collect();
        self.check(&names).map(drop)
    }

    /// What results with these names would do to the folder as it is now, if they may go there.
    pub fn changes(&self, names: &[&str]) -> Result<Changes> {
        let mut changes = Changes::default();
        for file in &self.record.files {
            if names.contains(&file.name.as_str()) {
                continue;
            }
            let is_input = self.is_input(&self.folder.join(&file.name));
            match self
                .record
                .occupant(&self.folder, &file.name, &self.command)?
            {
                Occupant::Nothing => {}
                Occupant::Unedited(_) if !is_input => changes.removed.push(file.clone()),
                _ => changes.kept.push(file.clone()),
            }
        }
        changes.replaced = self.check(names)?;
        Ok(changes)
    }

    fn shared(&self, path: &Path, other: &str) -> Error {
        let command = &self.command;
        let message = message!(
            "`{other}` wrote this, and `{command}` would replace it; \
             each command needs a folder of its own, so choose another ",
            Setting::named("out")
        );
        Error::in_file(path, message)
    }

    fn in_the_way(&self, first: &Obstacle, others: &[Obstacle]) -> Error {
        let problem = &first.problem;
        let mut also = String::new();
        if !others.is_empty() {
            let names: Vec<&str> = others.iter().map(|obstacle| obstacle.name).collect();
            also = format!(". Also in the way: {}", names.join(", "));
        }
        let message = message!(
            "{problem}, and a result would replace it; move it away, or choose another ",
            Setting::named("out"),
            also
        );
        Error::in_file(&self.folder.join(first.name), message)
    }

    fn is_input(&self, path: &Path) -> bool {
        file_handle(path).is_some_and(|handle| self.inputs.contains(&handle))
    }
}

/// Fails if a file or a link has the name of a folder that a run writes in.
pub(super) fn check_folder_can_be_at(folder: &Path) -> Result<()> {
    if fs::symlink_metadata(folder).is_ok_and(|entry| !entry.is_dir()) {
        let message = message!(
            "this is a file or a link, where results need a folder; \
             move it away, or choose another ",
            Setting::named("out")
        );
        return Err(Error::in_file(folder, message));
    }
    Ok(())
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
