//! Results that are kept in memory, and touch no file.

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::folder::{Expected, ResultFolder};
use super::held::HeldTable;
use super::sink::{Field, Sink, TableWriter};
use crate::error::{Error, Result};

/// One result, which a folder would hold as a file.
#[derive(Debug, Clone, PartialEq)]
pub enum HeldFile {
    /// A table.
    Table(Arc<HeldTable>),
    /// A model, a study, a report or a figure.
    Document(String),
}

/// All the results of a run.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldResults {
    /// Each one with its file's name, in the order in which they were begun.
    pub files: Vec<(String, HeldFile)>,
    /// The summary, as JSON.
    pub summary: String,
}

impl HeldResults {
    /// Writes them to a folder, as their command does. None may replace one of the `inputs`.
    pub fn save<'a>(
        &self,
        folder: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<()> {
        #[derive(Deserialize)]
        struct Author {
            command: String,
        }

        let author: Author = serde_json::from_str(&self.summary)
            .map_err(|error| Error::input(format!("the summary is damaged: {error}")))?;
        let names: Vec<&str> = self.files.iter().map(|(name, _)| name.as_str()).collect();
        let expected = Expected {
            command: &author.command,
            files: &names,
            figures: &[],
        };
        self.write_to(Box::new(ResultFolder::open(folder, expected, inputs)?))
    }

    /// Gives them all to another sink, as the job did.
    pub fn write_to(&self, mut sink: Box<dyn Sink>) -> Result<()> {
        for (name, file) in &self.files {
            match file {
                HeldFile::Table(table) => {
                    let writer = sink.table(name, table.fields().to_vec())?;
                    table.write_to(writer)?;
                }
                HeldFile::Document(text) => sink.document(name, text)?,
            }
        }
        sink.commit(&self.summary)
    }
}

/// A place for a file, which is filled once the file is whole.
type Slot = Arc<OnceLock<HeldFile>>;

/// A sink that keeps what it is given.
pub struct MemorySink {
    slots: Vec<(String, Slot)>,
    owner: Sender<HeldResults>,
}

impl MemorySink {
    /// A sink for a job, and where its results arrive if the job succeeds.
    pub fn new() -> (Self, Receiver<HeldResults>) {
        let (owner, results) = channel();
        let slots = Vec::new();
        (Self { slots, owner }, results)
    }
}

impl Sink for MemorySink {
    fn table(&mut self, name: &str, fields: Vec<Field>) -> Result<Box<dyn TableWriter>> {
        let slot = Slot::default();
        self.slots.push((name.to_owned(), slot.clone()));
        let table = HeldTable::new(fields);
        Ok(Box::new(SlotWriter { table, slot }))
    }

    fn document(&mut self, name: &str, text: &str) -> Result<()> {
        let document = HeldFile::Document(text.to_owned());
        self.slots
            .push((name.to_owned(), Arc::new(document.into())));
        Ok(())
    }

    fn commit(self: Box<Self>, summary: &str) -> Result<()> {
        let mut files = Vec::new();
        for (name, slot) in self.slots {
            if let Some(file) = Arc::into_inner(slot).and_then(OnceLock::into_inner) {
                files.push((name, file));
            }
        }

        // A caller that dropped its end does not want the results.
        let summary = summary.to_owned();
        let _ = self.owner.send(HeldResults { files, summary });
        Ok(())
    }
}

/// Builds a table, and puts it in its slot when it is finished.
struct SlotWriter {
    table: HeldTable,
    slot: Slot,
}

impl TableWriter for SlotWriter {
    fn text(&mut self, text: &str) -> Result<()> {
        self.table.text(text)
    }

    fn number(&mut self, value: f64) -> Result<()> {
        self.table.number(value)
    }

    fn count(&mut self, value: u64) -> Result<()> {
        self.table.count(value)
    }

    fn flag(&mut self, value: bool) -> Result<()> {
        self.table.flag(value)
    }

    fn end_row(&mut self) -> Result<()> {
        self.table.end_row()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { table, slot } = *self;
        slot.get_or_init(|| HeldFile::Table(Arc::new(table)));
        Ok(())
    }
}
