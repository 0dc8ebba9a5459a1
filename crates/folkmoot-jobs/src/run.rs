//! What every command does around its own work: the sink, the notes, the report and the summary.

use std::path::Path;

use folkmoot::{Message, Wording};
use folkmoot_files::results::{Both, Expected, Field, RECORD, ResultFolder, Sink, TableWriter};
use folkmoot_files::state::{StagedState, StateFile};
use folkmoot_files::{Error, Result};
use folkmoot_report::{Page, Part};
use serde::Serialize;
use serde_json::Value;

use crate::context::Context;
use crate::figures::names::drawn_by;
use crate::flags::Given;
use crate::notes::Notes;
use crate::summary::Summary;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const REPORT: &str = "report.html";

/// What a report shows besides the headline and the notes.
struct Report {
    parts: Vec<Part>,
    /// Each setting's name and value.
    settings: Vec<(String, String)>,
}

/// What a command is going to write, and where.
pub(crate) struct Outputs<'a> {
    pub command: &'static str,
    pub out: Option<&'a Path>,
    /// The results other than the summary, the report and the figures.
    pub files: &'a [&'a str],
    pub no_report: bool,
}

impl Outputs<'_> {
    fn open<'a>(
        &self,
        folder: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Box<ResultFolder>> {
        let mut files = self.files.to_vec();
        let mut figures: &[&str] = &[];
        if !self.no_report {
            files.push(REPORT);
            figures = drawn_by(self.command);
        }
        let expected = Expected {
            command: self.command,
            files: &files,
            figures,
        };
        Ok(Box::new(ResultFolder::open(folder, expected, inputs)?))
    }
}

/// One run of a command, from its empty sink to its summary.
pub(crate) struct Run {
    command: &'static str,
    sink: Box<dyn Sink>,
    wording: Wording,
    /// The names of the results, in the order in which they were begun.
    files: Vec<String>,
    report: Option<Report>,
    /// What the results take for granted, which the report says under the headline.
    pub assumed: Option<String>,
    pub notes: Notes,
    /// A state to put in place once the results are. If either fails, the run can be made again.
    pub state: Option<StagedState>,
}

impl Run {
    /// Takes the context's sink, and opens the folder if there is to be one. That fails at once if
    /// a result would replace one of the `inputs`, or any other file that is not the command's own.
    pub fn start<'a>(
        outputs: Outputs,
        context: Context,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let command = outputs.command;
        let sink: Box<dyn Sink> = match (context.sink, outputs.out) {
            (Some(sink), None) => sink,
            (Some(sink), Some(out)) => {
                // Such a caller may abandon a job that is slow to stop, and start another.
                let mut folder = outputs.open(out, inputs)?;
                folder.release();
                Box::new(Both(folder as Box<dyn Sink>, sink))
            }
            (None, Some(out)) => outputs.open(out, inputs)?,
            (None, None) => outputs.open(&Path::new("results").join(command), inputs)?,
        };
        let mut notes = Notes::default();
        notes.extend(context.notes);
        Ok(Self {
            command,
            sink,
            wording: context.wording,
            files: Vec::new(),
            report: None,
            assumed: None,
            notes,
            state: None,
        })
    }

    /// Fails if the state would be taken for a result, by this run or a later one.
    pub fn check_state_is_not_a_result(&self, state: Option<&StateFile>) -> Result<()> {
        match state {
            Some(file) => self.sink.check_not_a_result(file.path()),
            None => Ok(()),
        }
    }

    /// A message, with its settings spelt as the run's front spells them.
    pub fn worded(&self, message: &Message) -> String {
        message.worded(self.wording)
    }

    /// Starts a result table.
    pub fn table(&mut self, name: &str, fields: Vec<Field>) -> Result<Box<dyn TableWriter>> {
        // A table that was left unfinished may be started again.
        self.files.retain(|begun| begun != name);
        self.files.push(name.to_owned());
        self.sink.table(name, fields)
    }

    /// Writes a result that is not a table.
    pub fn document(&mut self, name: &str, text: &str) -> Result<()> {
        self.files.push(name.to_owned());
        self.sink.document(name, text)
    }

    /// Asks for a report, unless the options have `no_report`. It ends with the options, and with
    /// the defaults that the run `used`.
    pub fn report<Shown: Into<Part>>(
        &mut self,
        options: &impl Serialize,
        used: Value,
        parts: impl FnOnce() -> Vec<Option<Shown>>,
    ) {
        let Ok(Value::Object(mut values)) = serde_json::to_value(options) else {
            return;
        };
        if values["no_report"] == true {
            return;
        }
        if let Value::Object(used) = used {
            values.extend(used.into_iter().filter(|(_, value)| !value.is_null()));
        }

        let mut settings = vec![
            ("command".to_owned(), self.command.to_owned()),
            ("version".to_owned(), VERSION.to_owned()),
        ];
        for (key, value) in &values {
            let shown = match Given::of(value) {
                Given::No => continue,
                Given::Switch => "yes".to_owned(),
                Given::Word(word) => word,
            };
            settings.push((key.replace('_', "-"), shown));
        }

        let parts = parts().into_iter().flatten().map(Into::into).collect();
        self.report = Some(Report { parts, settings });
    }

    /// Writes the report and the summary, commits the results, and then the state.
    pub fn finish<Results: Serialize>(
        mut self,
        headline: String,
        results: Results,
    ) -> Result<Summary<Results>> {
        let notes = self.notes.worded(self.wording);
        if let Some(report) = self.report.take() {
            self.write_report(&report, &headline, &notes)?;
        }

        let summary = Summary {
            command: self.command,
            version: VERSION,
            headline,
            notes,
            results,
            files: self.files,
            record: RECORD,
            folder: self.sink.folder().map(Path::to_owned).unwrap_or_default(),
        };
        let json = serde_json::to_string_pretty(&summary)
            .map_err(|error| Error::system(format!("cannot write the summary: {error}")))?;

        // A state that outlasted its results would count rows as done whose results are lost.
        if self.state.is_some() {
            self.sink.make_lasting();
        }
        self.sink.commit(&(json + "\n"))?;

        if let Some(state) = self.state {
            state.commit()?;
        }
        Ok(summary)
    }

    fn write_report(&mut self, report: &Report, headline: &str, notes: &[String]) -> Result<()> {
        let page = Page {
            title: &format!("Folkmoot {}", self.command),
            answer: headline,
            assumed: self.assumed.as_deref(),
            notes,
            parts: &report.parts,
            settings: &report.settings,
        };
        self.document(REPORT, &page.html())?;
        for part in &report.parts {
            if let Part::Figure(figure) = part {
                self.document(&format!("figures/{}.svg", figure.name), &figure.svg)?;
            }
        }
        Ok(())
    }
}
